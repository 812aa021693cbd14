"""A program to the first order in the step size α.

Each expression f becomes f₀ + αf₁, by the rules of differentiation. So does each trace, and its two parts are traces
that do not read α. A part that stays 0 from the start is dropped, as the first of a trace that α multiplies is.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from theorems.errors import InputError
from theorems.methods.evaluation import ON_FRACTIONS
from theorems.methods.expression import STEP_SIZE, Node, Operation, constant, describe, in_order, number
from theorems.methods.tracing import Program

NIL, UNITY = constant(0), constant(1)
Series = tuple[Node, Node]
"""f₀ and f₁."""


class NotSmoothError(InputError):
    """The update has no first order at α = 0. The message is a clause that says why."""


@dataclass(frozen=True, eq=False)
class FirstOrder:
    """x′ = `at_zero` + α · `slopes`, but for terms in α²."""

    at_zero: Program
    """Its traces are the parts of those of the rule."""
    slopes: Mapping[str, Node]


def folded(operation: Operation, *arguments: Node) -> Node:
    """The node for an operation, with constants worked out, and with no factor 1 or term 0."""
    first, last = arguments[0], arguments[-1]
    if operation in ("multiply", "dot") and NIL in arguments:
        return NIL
    if operation == "divide" and last is NIL:
        return Node(operation, arguments)
    if operation != "dot" and all(part.operation == "constant" for part in arguments):
        return number(ON_FRACTIONS[operation](*(part.value for part in arguments)))
    if operation == "where" and (first.operation == "constant" or arguments[1] is last):
        return last if first is NIL else arguments[1]
    if (operation == "subtract" and first is last) or (operation == "divide" and first is NIL):
        return NIL
    if (operation in ("add", "subtract") and last is NIL) or (operation in ("multiply", "divide") and last is UNITY):
        return first
    if (operation == "add" and first is NIL) or (operation == "multiply" and first is UNITY):
        return last
    return Node(operation, arguments)


def folder(roots: Iterable[Node], change: Callable[[Node], Node]) -> Callable[[Node], Node]:
    """Returns a function that gives any part of the roots, folded, with `change` applied to each leaf."""
    made: dict[Node, Node] = {}
    for node in in_order(roots):
        made[node] = folded(node.operation, *(made[x] for x in node.arguments)) if node.arguments else change(node)
    return made.__getitem__


def folded_program(program: Program, change: Callable[[Node], Node]) -> Program:
    """The same for all the weights and traces of a program."""
    new = folder([*program.weights.values(), *program.traces.values()], change)
    weights, traces = ({name: new(node) for name, node in part.items()} for part in (program.weights, program.traces))
    return replace(program, weights=weights, traces=traces)


def first_order(program: Program) -> FirstOrder:
    """No trace of the program may read a weight."""
    # Every part starts at 0. One counts as present once the parts found so far can make it otherwise.
    names: dict[tuple[str, int], str] = {}
    for order in (0, 1):
        while True:
            series = _series(program, names)
            found = [
                x for x, new in program.traces.items() if (x, order) not in names and series[new][order] is not NIL
            ]
            if not found:
                break
            names |= {(name, order): f"∂{name}" if (name, 0) in names else name for name in found}
    at_zero = replace(
        program,
        weights={name: series[node][0] for name, node in program.weights.items()},
        traces={part: series[program.traces[name]][order] for (name, order), part in names.items()},
        shapes={**program.shapes, **{part: program.shapes[name] for (name, _), part in names.items()}},
    )
    _require_no_pole(series)
    return FirstOrder(at_zero, {name: series[node][1] for name, node in program.weights.items()})


def _series(program: Program, names: Mapping[tuple[str, int], str]) -> dict[Node, Series]:
    """Of every part of the program. `names` has each part of a trace that is not 0, under its trace and its order."""

    def part(leaf: Node, order: int) -> Node:
        name = names.get((leaf.value, order))
        return NIL if name is None else Node("trace", value=name, vector=leaf.vector)

    series: dict[Node, Series] = {}
    for node in in_order([*program.weights.values(), *program.traces.values()]):
        if node.arguments:
            values, slopes = zip(*(series[argument] for argument in node.arguments), strict=True)
            value = folded(node.operation, *values)
            series[node] = value, NIL if set(slopes) == {NIL} else _slope(node, value, values, slopes)
        elif node.operation == "trace":
            series[node] = part(node, 0), part(node, 1)
        else:
            series[node] = (NIL, UNITY) if node is STEP_SIZE else (node, NIL)
    return series


def _slope(node: Node, value: Node, values: tuple[Node, ...], slopes: tuple[Node, ...]) -> Node:
    """f₁ of a node, from its own f₀ and both parts of its arguments."""
    operation = node.operation
    if operation in ("add", "subtract"):
        return folded(operation, *slopes)
    if operation in ("multiply", "dot"):
        return folded("add", folded(operation, slopes[0], values[1]), folded(operation, values[0], slopes[1]))
    if operation == "divide":
        return folded("divide", folded("subtract", slopes[0], folded("multiply", value, slopes[1])), values[1])
    if operation == "where" and slopes[0] is NIL:
        return folded("where", values[0], slopes[1], slopes[2])
    raise NotSmoothError(f"its term {describe(node)} branches on the step size")


def _require_no_pole(series: Mapping[Node, Series]) -> None:
    for node in series:
        if node.operation == "divide" and series[node.arguments[1]][0] is NIL and node.arguments[1] is not NIL:
            raise NotSmoothError(f"its term {describe(node)} divides by 0 when the step size is 0")
