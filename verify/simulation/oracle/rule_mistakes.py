"""The usual mistakes in code for a target network, momentum or a period, each as a change to a rule's program."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from theorems.methods.expression import TIME, Node, constant, substituted
from theorems.methods.rule import Rule
from theorems.methods.tracing import Program
from theorems.methods.variants import rewriter, rewritten


def _plus(node: Node, shift: int) -> Node:
    return Node("add", (node, constant(shift)))


def _changed(program: Program, name: str, changes: Mapping[Node, Node]) -> Program:
    """The program with some subexpressions replaced in the update of one weight."""
    new = rewriter([program.weights[name]], changes)(program.weights[name])
    return replace(program, weights={**program.weights, name: new})


def copying_first(program: Program, copy: str, shift: int) -> Program:
    """The weight `copy` follows θ at the start of a step, by the time plus `shift`, and θ's update then reads it."""
    theta, new_theta = next(iter(program.weights.items()))
    early = _changed(program, copy, {new_theta: program.before(theta)}).weights[copy]
    early = substituted(early, lambda leaf: _plus(TIME, shift) if leaf is TIME and shift else leaf)
    return _changed(replace(program, weights={**program.weights, copy: early}), theta, {program.before(copy): early})


def rule_mistakes(rule: Rule, program: Program) -> Iterator[tuple[str, Program]]:
    """Each mistake in words, with the program of code that makes it. One that would change nothing is left out."""
    mistakes = [*_of_copies(rule, program), *_of_order(program), *_of_numbers(rule, program)]
    return ((words, mistaken) for words, mistaken in mistakes if mistaken != program)


def _of_copies(rule: Rule, program: Program) -> Iterator[tuple[str, Program]]:
    theta, new_theta = next(iter(program.weights.items()))
    for copy in rule.copies_of_theta:
        old = program.before(copy)
        online = _changed(program, theta, {old: program.before(theta)}).weights[theta]
        for words, new in (
            (f"{copy} is never updated", old),
            (f"{copy} is set to {theta} after every step", new_theta),
        ):
            yield words, replace(program, weights={**program.weights, copy: new})
        yield f"{copy} is updated before the step, which then uses it, and not after", copying_first(program, copy, 0)
        yield f"the step reads {theta} where it should read {copy}", rewritten(program, {new_theta: online})


def _of_order(program: Program) -> Iterator[tuple[str, Program]]:
    for name in program.weights:
        for other, new in program.weights.items():
            if other != name:
                words = f"{name} takes {other} as it was before this step's update, and not after"
                yield words, _changed(program, name, {new: program.before(other)})


def _of_numbers(rule: Rule, program: Program) -> Iterator[tuple[str, Program]]:
    yield "the steps are counted from 0, and not from 1", rewritten(program, {TIME: _plus(TIME, -1)})
    yield "it acts one step early, as if the steps were counted from 2", rewritten(program, {TIME: _plus(TIME, 1)})
    periods = {remainder.arguments[1] for remainder in program.remainders}
    for period in sorted(periods, key=str):
        length = rule.parameters[period.value] if period.operation == "parameter" else period.value
        for shift, word in ((1, "long"), (-1, "short")):
            own = [remainder for remainder in program.remainders if remainder.arguments[1] is period]
            changes = {x: Node("modulo", (x.arguments[0], _plus(period, shift))) for x in own}
            if length != 1 or shift > 0:
                yield f"the period is one step too {word}", rewritten(program, changes)
    for name, value in rule.parameters.items():
        if 0 < value < 1:
            leaf = Node("parameter", value=name)
            yield (
                f"{name} is swapped with 1 − {name}",
                rewritten(program, {leaf: Node("subtract", (constant(1), leaf))}),
            )
