"""A rule's update in the symbols of the papers, so that a reader can see what was made of its function."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

from theorems.errors import TdverifyError
from theorems.methods.expression import STEP_SIZE, TIME, Node, attribute, in_order
from theorems.methods.rule import Rule, ratio_looks_ahead
from theorems.methods.step_fields import FIELDS
from theorems.model.finite import FiniteModel
from theorems.model.interval import CompactModel

_LONGEST = 20_000
"""Written out, an expression that reuses its parts can double in length with each line of the function."""
_SIGNS = {
    "add": " + ", "subtract": " − ", "multiply": " ", "divide": "/", "dot": "ᵀ", "less": " < ", "equal": " = ",
    "modulo": " mod ",
}  # fmt: skip
_SUM, _INNER, _PRODUCT, _QUOTIENT, _ATOM = range(1, 6)
_BINDING = {
    "add": (_SUM, _SUM, _SUM), "subtract": (_SUM, _SUM, _INNER), "dot": (_INNER, _ATOM, _ATOM),
    "multiply": (_PRODUCT, _PRODUCT, _PRODUCT), "divide": (_QUOTIENT, _QUOTIENT, _ATOM),
    "modulo": (0, _ATOM, _ATOM),
}  # fmt: skip
"""How tightly each operation binds, and how tightly its left and right parts must, to go without brackets."""
_CALLS = {"minimum": "min", "maximum": "max", "absolute": "abs", "where": "if"}


@dataclass(frozen=True)
class RuleReading:
    """What was read from a user's function. A verdict on the rule is a verdict on these equations."""

    method: str
    equations: Mapping[str, str]
    """The new value of each trace and then of each weight. A trace marked ⁺ is already updated."""
    reads_lambda: bool


def readings(
    rules: Mapping[str, Rule], model: FiniteModel | CompactModel, varied: Collection[str] = ()
) -> tuple[RuleReading, ...]:
    """For those of the rules that are not built in, as they run on a model. Parameters in `varied` keep their names."""
    found, action_values = [], ratio_looks_ahead(model.form)
    for key, rule in rules.items():
        # A rule that cannot be read has no verdict, and its refusal is reported where that would stand.
        with suppress(TdverifyError):
            if not rule.built_in and not rule.unfit(model.form, model.criterion):
                written = equations(rule.suited_to(model), action_values, model.criterion, varied)
                found.append(RuleReading(key, written, rule.program(action_values).reads_lambda))
    return tuple(found)


def equations(
    rule: Rule, action_values: bool, criterion: str = "discounted", varied: Collection[str] = ()
) -> dict[str, str]:
    """The new value of each trace and then of each weight. A trace marked ⁺ is already updated."""
    program = rule.program(action_values)
    names = {attribute(name): own.symbol for name, own in FIELDS.items()} | {STEP_SIZE: "α", TIME: "t"}
    if criterion != "average":
        names[attribute("average_reward")] = "0"
    names |= {Node("parameter", value=name): name if name in varied else str(x) for name, x in rule.parameters.items()}
    names |= {program.before(name): _letter(name) for name in program.shapes}
    updated = {node: f"{_letter(name)}⁺" for name, node in program.traces.items() if node.arguments}
    outputs = {**program.traces, **program.weights}
    return {
        _letter(name): _written(root, names | {node: text for node, text in updated.items() if node is not root})
        for name, root in outputs.items()
    }


def _letter(name: str) -> str:
    return "θ" if name == "theta" else name


def _written(root: Node, names: Mapping[Node, str]) -> str:
    """An expression with only the brackets that it needs. `names` stand for leaves and for whole subexpressions."""
    texts: dict[Node, tuple[str, int]] = {}

    def inside(node: Node, binding: int) -> str:
        text, own = texts[node]
        return text if own >= binding else f"({text})"

    for node in in_order([root]):
        operation, parts = node.operation, node.arguments
        if node in names or not parts:
            text = names.get(node, str(node.value))
            texts[node] = text, 0 if text.startswith("-") else _INNER if "/" in text else _ATOM
        elif operation in _CALLS:
            texts[node] = f"{_CALLS[operation]}({', '.join(texts[part][0] for part in parts)})", _ATOM
        elif operation in ("less", "equal"):
            texts[node] = f"[{_SIGNS[operation].join(texts[part][0] for part in parts)}]", _ATOM
        elif operation == "multiply" and (ones := [part for part in parts if texts[part][0] == "1"]):
            texts[node] = texts[parts[1] if ones[0] is parts[0] else parts[0]]
        elif operation == "subtract" and texts[parts[1]][0] == "0":
            texts[node] = texts[parts[0]]
        else:
            binding, *needed = _BINDING[operation]
            left, right = map(inside, parts, needed)
            # Side by side, two numbers would read as one.
            sign = " · " if operation == "multiply" and right[0].isdigit() else _SIGNS[operation]
            texts[node] = left + sign + right, binding
        if len(texts[node][0]) > _LONGEST:
            texts[node] = "…", _ATOM
    return texts[root][0]
