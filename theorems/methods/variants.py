"""Other ways to write a rule, worked out from its program: with the ratio outside the trace, or replacing traces."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from theorems.methods.expression import Node, attribute, constant, in_order
from theorems.methods.tracing import Program

_RATIO = attribute("ratio")


def rewriter(roots: Iterable[Node], changes: Mapping[Node, Node]) -> Callable[[Node], Node]:
    """Returns a function that gives any part of the roots with `changes` made, and with no factor 1 or term 0 left."""
    made: dict[Node, Node] = {}
    for node in in_order(roots):
        arguments = tuple(made[part] for part in node.arguments)
        made[node] = changes.get(node) or (_tidied(Node(node.operation, arguments)) if arguments else node)
    return made.__getitem__


def _tidied(node: Node) -> Node:
    """x in place of x + 0, 0 + x, x − 0, x · 1 and 1 · x."""
    if node.operation not in ("add", "subtract", "multiply"):
        return node
    neutral, (left, right) = constant(int(node.operation == "multiply")), node.arguments
    return left if right is neutral else right if left is neutral and node.operation != "subtract" else node


def rewritten(program: Program, changes: Mapping[Node, Node]) -> Program:
    """The program with some subexpressions replaced by others."""
    parts = (program.weights, program.traces, program.shown)
    new = rewriter([node for part in parts for node in part.values()], changes)
    weights, traces, shown = ({name: new(node) for name, node in part.items()} for part in parts)
    return replace(program, weights=weights, traces=traces, shown=shown)


def vector_traces(program: Program) -> list[str]:
    return [name for name in program.traces if program.shapes[name] == "vector"]


def _without_ratio(node: Node) -> Node:
    """x in place of ρx. Any other expression stays as it is."""
    others = [part for part in node.arguments if part is not _RATIO]
    return others[0] if node.operation == "multiply" and len(others) == 1 else node


def ratio_outside(program: Program) -> Program:
    """A vector trace z = ρ(…) is kept as e = (…), so that z = ρe. The weights follow the same path."""
    inside = [
        name for name in vector_traces(program) if _without_ratio(program.traces[name]) is not program.traces[name]
    ]
    leaves = map(program.before, inside)
    program = rewritten(program, {leaf: Node("multiply", (attribute("previous_ratio"), leaf)) for leaf in leaves})
    return replace(program, traces={**program.traces, **{x: _without_ratio(program.traces[x]) for x in inside}})


def with_trace_renamed(program: Program, old: str, new: str) -> Program:
    leaf = program.before(old)
    program = rewritten(program, {leaf: Node("trace", value=new, vector=leaf.vector)})
    traces = {new if name == old else name: node for name, node in program.traces.items()}
    return replace(program, traces=traces, shapes={new if x == old else x: y for x, y in program.shapes.items()})


def replacing(program: Program) -> Program | None:
    """Where a feature is not 0, what enters a vector trace takes the place of what was carried.

    None unless each vector trace is a sum of those two, perhaps times the ratio.
    """
    changes = {}
    for name in vector_traces(program):
        total, own = _without_ratio(program.traces[name]), program.before(name)
        carried = [part for part in total.arguments if part is own or own in part.leaves]
        if total.operation != "add" or len(carried) != 1:
            return None
        entering = next(part for part in total.arguments if part is not carried[0])
        changes[total] = Node("where", (attribute("features"), entering, carried[0]))
    return rewritten(program, changes) if changes else None
