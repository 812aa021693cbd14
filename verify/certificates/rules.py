"""A rule as a certificate holds it, and the built-in method that a name there claims to be."""

import re
from collections.abc import Iterable
from dataclasses import replace

from theorems.errors import InputError, TdverifyError
from theorems.methods.expression import Node, attribute_name, in_order
from theorems.methods.library import RULES
from theorems.methods.linear import NotLinearError
from theorems.methods.rule import Rule
from theorems.methods.tracing import Program
from verify.certificates import checker
from verify.certificates.encoding import JsonObject
from verify.models.methods import Choice, read_methods

_OPERATIONS = {
    "add": "+", "subtract": "-", "multiply": "*", "divide": "/", "dot": "@", "minimum": "min", "maximum": "max",
    "absolute": "abs", "less": "<", "equal": "==", "where": "where", "modulo": "%",
}  # fmt: skip


SMALL_STEPS = "small-steps-of-"
"""Begins the name of the linear rule that a method follows for small steps, which is not the method itself."""
UNCHECKED_REDUCTION = f"that a method follows, for small steps, the rule that is called {SMALL_STEPS[:-1]} it"
_BATCH = re.compile(r", (batch [0-9]+|trajectory)$")
"""Ends the name of a method that is there with several sizes of batch. The claims themselves give the size."""


def reduced_name(key: str, rule: Rule, action_values: bool) -> str:
    """The name under which a certificate or a proof holds the mean update of a method."""
    return key if rule.linear(action_values) is not None else SMALL_STEPS + key


def encoded_mean(rule: Rule, action_values: bool, varied: str | None = None) -> JsonObject:
    """The linear rule that has the method's mean update: the method itself, or the rule of its slow weights."""
    # As for any rule, the average reward stays in the equations. It is 0 in a discounted model.
    reduced = rule.small_steps("action values" if action_values else "state values", "average")
    if reduced is None:
        return encoded_rule(rule, action_values, varied)
    if varied in rule.parameters:
        raise InputError(
            f"method {rule.name} cannot be certified over a range of {varied}: a certificate holds the rule that it "
            f"follows for small steps, which is worked out for one value of {varied} at a time."
        )
    return _encoded(rule, reduced.program, [trace.name for trace in reduced.linear.traces], varied)


def encoded_rule(rule: Rule, action_values: bool, varied: str | None = None) -> JsonObject:
    """The update as it was written, with the values of its parameters, and t for one that is varied."""
    program = rule.program(action_values)
    try:
        linear = rule.linear(action_values)
    except NotLinearError:
        return _encoded(rule, program, list(program.traces), varied)
    if linear is not None:
        return _encoded(rule, program, [trace.name for trace in linear.traces], varied)
    program = rule.affine(action_values).program
    return _encoded(rule, program, list(program.traces), varied, rule.copies_of_theta)


def _encoded(
    rule: Rule, program: Program, traces: list[str], varied: str | None, copies: Iterable[str] = ()
) -> JsonObject:
    """`traces` has their names, in the order in which they are updated. `copies` start as θ does."""
    names, new = _plain_names([*program.weights, *traces], varied), {**program.weights, **program.traces}
    operands: dict[Node, str | int] = {}
    terms: list[list[str | int]] = []
    for node in in_order(new[name] for name in (*traces, *program.weights)):
        if node.arguments:
            operands[node] = len(terms)
            terms.append([_OPERATIONS[node.operation], *(operands[argument] for argument in node.arguments)])
        elif node.operation == "constant":
            operands[node] = str(node.value)
        elif node.operation == "parameter":
            operands[node] = "(t)" if node.value == varied else str(rule.parameters[node.value])
        elif node.operation == "field":
            operands[node] = name = attribute_name(node)
            if name not in checker.FIELDS:
                raise InputError(f"method {rule.name}: the format of certificates has no field called {name}.")
        else:
            operands[node] = node.operation if node.operation in ("step_size", "time") else names[node.value]

    def rows(memory: Iterable[str]) -> list[list[str | int]]:
        return [[names[name], program.shapes[name], operands[new[name]]] for name in memory]

    encoded = {"weights": rows(program.weights), "traces": rows(traces), "terms": terms}
    return {**encoded, "copies": [names[name] for name in copies]} if copies else encoded


def _plain_names(names: list[str], varied: str | None) -> dict[str, str]:
    """A name that could be misread in the printed equations gives way to a numbered one."""
    taken = {*names, *checker.FIELDS, *checker.ARITY}
    spare = (name for number in range(1, 2 * len(names) + 1) if (name := f"m{number}") not in taken)
    reserved = checker.FIELDS | checker.ARITY.keys() | ({"t"} if varied else set()) | {"time"}
    return {name: name if re.fullmatch(checker.NAME, name) and name not in reserved else next(spare) for name in names}


def reads_behavior(encoded: JsonObject) -> bool:
    """Whether a rule reads the probabilities of actions, which the model must then hold."""
    operands = {x for key in ("weights", "traces", "terms") for row in encoded[key] for x in row[1:]}
    return not operands.isdisjoint(checker.OF_BEHAVIOR)


def claimed_by(name: str) -> Choice | None:
    """The built-in method, with its settings, that a name stands for."""
    # `read_methods` runs the file in FILE.py:NAME, and nothing in a certificate may cause that.
    method = _BATCH.sub("", name.removeprefix(SMALL_STEPS))
    if method.partition(":")[0].strip().lower() not in RULES or ".py" in name or not name.isprintable():
        return None
    try:
        return replace(read_methods(method)[0], key=name)
    except TdverifyError:
        return None


def true_name(name: str, choice: Choice, varied: str | None) -> str:
    """The name of a built-in method, with t for any of its parameters that a range varies."""
    _, _, written = _BATCH.sub("", name).partition(":")
    settings = [setting.strip() for setting in written.split(",") if setting.strip()]
    if varied in choice.rule.parameters:
        settings = [setting for setting in settings if setting.partition("=")[0].strip() != varied]
        settings.append(f"{varied}=t")
    method = SMALL_STEPS + choice.rule.name if name.startswith(SMALL_STEPS) else choice.rule.name
    return f"{method}:{','.join(settings)}" if settings else method


def is_method(choice: Choice, method: JsonObject, model: checker.Model, varied: str | None = None) -> bool:
    """Whether a certificate's method has the equations, λ and discount that the built-in one has on its model."""
    rule, looks_ahead = choice.rule, model.has_pairs or not model.is_mdp
    changes = {"lambda_": method["lambda"], "discount": method["discount"] and method["discount"]["value"]}
    if {key: x for key, x in changes.items() if x} != {key: str(x) for key, x in choice.overrides.items()}:
        return False
    if model.partial and rule.program(looks_ahead).reads_weight:
        rule = rule.weighted_by_interest()
    encoded = encoded_mean if choice.key.startswith(SMALL_STEPS) else encoded_rule
    try:
        return bool(method["rule"] == encoded(rule, looks_ahead, varied))
    except InputError:
        return False
