"""The value of an expression, for one step or for an array of steps at once."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial, reduce
from typing import TypeAlias

import numpy as np

from theorems.linalg.numbers.arrays import ONE, ZERO, Floats, Number, Numbers, sparing_zeros
from theorems.methods.expression import Node, constant, in_order

Values: TypeAlias = Number | Numbers | Floats


def _elementwise(function: Callable[..., Number], arguments: int) -> Callable[..., Values]:
    return np.frompyfunc(function, arguments, 1)


Operations = Mapping[str, Callable[..., Values]]
"""What each operation of an expression does. Each kind of number has its own way of dividing and of branching."""

ON_FRACTIONS: Operations = {
    "add": partial(sparing_zeros, operator.add),
    "subtract": partial(sparing_zeros, operator.sub),
    "multiply": partial(sparing_zeros, operator.mul),
    # Both sides of a `where` are worked out, so division is total. `LinearRule.undefined` says where that matters.
    "divide": _elementwise(lambda top, bottom: top / bottom if bottom else ZERO, 2),
    "dot": lambda left, right: (left * right).sum(axis=-1),
    "minimum": _elementwise(min, 2),
    "maximum": _elementwise(max, 2),
    "absolute": abs,
    "less": _elementwise(lambda left, right: ONE if left < right else ZERO, 2),
    "equal": _elementwise(lambda left, right: ONE if left == right else ZERO, 2),
    "modulo": _elementwise(lambda top, bottom: top - bottom * (top / bottom).floor() if bottom else ZERO, 2),
    "where": _elementwise(lambda condition, chosen, other: chosen if condition else other, 3),
}
ON_FLOATS: Operations = {
    **ON_FRACTIONS,
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": lambda top, bottom: np.where(bottom, top / np.where(bottom, bottom, 1), 0),
    "minimum": np.minimum,
    "maximum": np.maximum,
    "less": lambda left, right: np.less(left, right) * 1.0,
    "equal": lambda left, right: np.equal(left, right) * 1.0,
    "modulo": np.mod,
    "where": np.where,
}


def evaluate(
    roots: Iterable[Node],
    leaf: Callable[[Node], Values],
    known: dict[Node, Values] | None = None,
    operations: Operations = ON_FRACTIONS,
) -> list[Values]:
    """The value of each root. `leaf` gives that of a leaf, and `known` keeps values from one call to the next.

    A value is a number, or an array with a row for each step. A vector has the features along its last axis.
    """
    roots, values = list(roots), {} if known is None else known
    for node in in_order(roots):
        if node in values:
            continue
        if not node.arguments:
            values[node] = node.value if node.operation == "constant" else leaf(node)
            continue
        operands = [
            values[part][..., None] if node.vector and not part.vector and np.ndim(values[part]) else values[part]
            for part in node.arguments
        ]
        values[node] = operations[node.operation](*operands)
    return [values[root] for root in roots]


def divides_by_zero(roots: Sequence[Node]) -> Node | None:
    """A number that is not 0 on a step where a division by 0 is used. None if nothing is divided."""
    found: dict[Node, Node | None] = {}
    for node in in_order(roots):
        parts = [found[argument] for argument in node.arguments]
        if node.operation == "where" and (parts[1] or parts[2]):
            parts = [parts[0], Node("where", (node.arguments[0], *(part or constant(0) for part in parts[1:])))]
        elif node.operation == "divide":
            parts.append(Node("equal", (node.arguments[1], constant(0))))
        total = _any_of(parts)
        found[node] = Node("dot", (total, total)) if total and total.vector and not node.vector else total
    total = _any_of([found[root] for root in roots])
    return Node("dot", (total, total)) if total and total.vector else total


def _any_of(faults: list[Node | None]) -> Node | None:
    """An expression that is not 0 where any of these is not."""
    distinct = list(dict.fromkeys(filter(None, faults)))
    return reduce(lambda left, right: Node("maximum", (left, right)), distinct) if distinct else None
