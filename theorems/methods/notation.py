"""A rule's update in the symbols of the papers, so that a reader can see what was made of its function."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

from theorems.errors import TdverifyError
from theorems.methods.expression import STEP_SIZE, TIME, Node, attribute, field, in_order
from theorems.methods.rule import Rule, ratio_looks_ahead
from theorems.methods.step_fields import ACTION_ROWS, FIELDS
from theorems.methods.tracing import Program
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
    """The new value of each trace and then of each weight. What is marked ⁺ is already updated."""
    reads_lambda: bool
    starts: Mapping[str, str]
    """For each weight that starts as a copy of another, that other."""


def readings(
    rules: Mapping[str, Rule], model: FiniteModel | CompactModel, varied: Collection[str] = ()
) -> tuple[RuleReading, ...]:
    """For those of the rules that are not built in, as they run on a model. Parameters in `varied` keep their names."""
    found, action_values = [], ratio_looks_ahead(model.form)
    for key, rule in rules.items():
        # A rule that cannot be read has no verdict, and its refusal is reported where that would stand.
        with suppress(TdverifyError):
            if not rule.built_in and not rule.unfit(model.form, model.criterion):
                rule = rule.suited_to(model)
                written = equations(rule, action_values, model.criterion, varied)
                starts = {_letter(copy): _letter(original) for copy, original in rule.starts.items()}
                found.append(RuleReading(key, written, rule.program(action_values).reads_lambda, starts))
    return tuple(found)


def ignored_by_mean(rules: Mapping[str, Rule], model: FiniteModel | CompactModel) -> dict[str, str]:
    """For each rule whose mean update holds only for small steps, what that leaves out of account."""
    found = {}
    for key, rule in rules.items():
        with suppress(TdverifyError):
            reduced = None if rule.unfit(model.form, model.criterion) else rule.small_steps(model.form, model.criterion)
            if reduced is not None and rule.affine(ratio_looks_ahead(model.form)).increments is None:
                lag = f"the lag in {' and '.join(reduced.fast)}" if reduced.fast else "the terms in α²"
                # A target that never moves is a slow weight, and so the verdict does take it into account.
                device = rule.device if reduced.fast or len(rule.weights) == 1 else ""
                found[key] = device or lag
    return found


def leaves_out_lambda(rule: Rule, model: FiniteModel | CompactModel, given: bool | None = None) -> bool:
    """Whether it is a built-in method that never reads λ, although it is `given` one that is not 0.

    By default that λ is the model's.
    """
    if given is None:
        given = model.finite is not None and bool(model.finite.lambda_.any())
    return rule.built_in and given and not rule.program(ratio_looks_ahead(model.form)).reads_lambda


def mean_equations(rule: Rule, model: FiniteModel) -> dict[str, str]:
    """Those of the linear rule that has the method's mean update: its own, or those of its slow weights."""
    reduced = rule.small_steps(model.form, model.criterion)
    return equations(rule, ratio_looks_ahead(model.form)) if reduced is None else _equations(reduced.program, {})


def equations(
    rule: Rule, action_values: bool, criterion: str = "discounted", varied: Collection[str] = ()
) -> dict[str, str]:
    """The new value of each trace and then of each weight. What is marked ⁺ is already updated."""
    values = {Node("parameter", value=name): name if name in varied else str(x) for name, x in rule.parameters.items()}
    if criterion != "average":
        values[attribute("average_reward")] = "0"
    return _equations(rule.program(action_values), values)


def _equations(program: Program, values: Mapping[Node, str]) -> dict[str, str]:
    """`values` has the text of each parameter, and of any field that is not to have its symbol."""
    names = {attribute(name): own.symbol for name, own in FIELDS.items()} | {STEP_SIZE: "α", TIME: "t", **values}
    names |= {field(name, "next"): f"φ′[{action}]" for action, name in enumerate(ACTION_ROWS)}
    names |= {program.before(name): _letter(name) for name in program.shapes}
    outputs = {**program.traces, **program.weights}
    # A weight that keeps something of the last step, such as an old value, is clearer written out where it is reused.
    reused = {
        name: node for name, node in outputs.items() if name in program.traces or program.before(name) in node.leaves
    }
    updated = {node: f"{_letter(name)}⁺" for name, node in reversed(reused.items()) if node.arguments}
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
