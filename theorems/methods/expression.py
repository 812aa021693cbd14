"""The expressions that an update is made of.

An expression is a graph of `Node`s, whose leaves are constants, fields of the step, parameters, traces and weights.
Equal expressions are one object, so they are compared with `is`, and work that is shared is done once.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import count
from typing import Any, Literal
from weakref import WeakValueDictionary

from flint import fmpq

from theorems.linalg.numbers.arrays import Number
from theorems.methods.step_fields import FIELDS, QUANTITIES, When

Operation = Literal[
    "constant", "field", "parameter", "step_size", "time", "trace", "weight", "updated",
    "add", "subtract", "multiply", "divide", "dot", "minimum", "maximum", "absolute", "less", "equal", "where",
    "modulo",
]  # fmt: skip
"""The first eight are leaves. `trace` and `weight` are values before the step, and `updated` is a trace after it.
`less` and `equal` are 1 or 0, and `where` takes its second argument if its first is not 0. `modulo` is the
remainder of the time, plus a whole number, on division by a whole number."""
FIXED = frozenset({"constant", "parameter"})
"""The kinds of leaf that are the same on every step."""

_ATTRIBUTES = {(own.quantity.name, own.when): name for name, own in FIELDS.items()}
_SIGNS = {
    "add": "+", "subtract": "-", "multiply": "*", "divide": "/", "dot": "@", "less": "<", "equal": "==", "modulo": "%",
}  # fmt: skip
_BINDING = {"less": 0, "equal": 0, "add": 1, "subtract": 1, "multiply": 2, "divide": 2, "dot": 2, "modulo": 2}
_CALLS = {"minimum": "min", "maximum": "max", "absolute": "abs", "where": "where"}
_DEPTH_SHOWN = 8

_known: "WeakValueDictionary[tuple[object, ...], Node]" = WeakValueDictionary()
_serials = count()


class Node:
    """`value` is a constant's fraction, a field's (quantity, when), or the name of a parameter, trace or weight."""

    operation: Operation
    arguments: tuple["Node", ...]
    value: Any
    vector: bool
    serial: int
    """Greater than that of every argument."""
    leaves: frozenset["Node"]

    def __new__(
        cls, operation: Operation, arguments: tuple["Node", ...] = (), value: Any = None, vector: bool = False
    ) -> "Node":
        vector = operation != "dot" and (vector or any(argument.vector for argument in arguments))
        key = (operation, arguments, str(value), vector)
        if (node := _known.get(key)) is None:
            node = super().__new__(cls)
            node.operation, node.arguments, node.value, node.vector = operation, arguments, value, vector
            node.serial = next(_serials)
            node.leaves = frozenset(leaf for part in arguments for leaf in (part.leaves if part.arguments else [part]))
            node = _known.setdefault(key, node)
        return node

    def __reduce__(self) -> tuple[object, ...]:
        return Node, (self.operation, self.arguments, self.value, self.vector)

    @cached_property
    def reads(self) -> frozenset[str]:
        """The kinds of leaf in it, with a field counted as its `When`."""
        return frozenset(
            leaf.value[1] if leaf.operation == "field" else leaf.operation for leaf in self.leaves or [self]
        )

    def __repr__(self) -> str:
        return describe(self)


STEP_SIZE, TIME = Node("step_size"), Node("time")


def constant(value: int | fmpq) -> Node:
    return Node("constant", value=fmpq(value))


def field(quantity: str, when: When) -> Node:
    """The leaf that reads a quantity of the model at one place of the step."""
    return Node("field", value=(quantity, when), vector=QUANTITIES[quantity].vector)


def attribute(name: str) -> Node:
    """The field that `step.<name>` is."""
    return field(FIELDS[name].quantity.name, FIELDS[name].when)


def moved(places: Mapping[When, When]) -> Callable[[Node], Node]:
    """A change of leaves that reads the same quantities at other places."""
    return lambda leaf: field(leaf.value[0], places[leaf.value[1]]) if leaf.reads <= places.keys() else leaf


class Unknown:
    """The value of a parameter that is being varied, which has no text to tell it from another."""

    def __init__(self, number: Number) -> None:
        self.number = number


def number(value: Number) -> Node:
    """The leaf for a fraction, or for a number that depends on a parameter that is being varied."""
    return constant(value) if isinstance(value, int | fmpq) else Node("parameter", value=Unknown(value))


def attribute_name(node: Node) -> str:
    """The name under which a rule reads a field."""
    return _ATTRIBUTES.get(node.value, node.value[0])


def in_order(roots: Iterable[Node]) -> list[Node]:
    """All that the roots are built from, each after its arguments. The order depends only on the expressions."""
    ordered: dict[Node, None] = {}
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        node, ready = pending.pop()
        if ready:
            ordered[node] = None
        elif node not in ordered:
            pending += [(node, True), *((argument, False) for argument in reversed(node.arguments))]
    return list(ordered)


def outermost(roots: Iterable[Node], chosen: Callable[[Node], bool]) -> list[Node]:
    """The largest subexpressions that are chosen."""
    roots = list(roots)
    reached = set(roots)
    for node in reversed(order := in_order(roots)):
        if node in reached and not chosen(node):
            reached.update(node.arguments)
    return [node for node in order if node in reached and chosen(node)]


def substituted(root: Node, change: Callable[[Node], Node]) -> Node:
    """The expression with `change` applied to each of its leaves."""
    made: dict[Node, Node] = {}
    for node in in_order([root]):
        arguments = tuple(made[argument] for argument in node.arguments)
        made[node] = Node(node.operation, arguments) if arguments else change(node)
    return made[root]


def describe(node: Node, names: Mapping[Node, str] | None = None, depth: int = _DEPTH_SHOWN, binding: int = -1) -> str:
    """As a user would have typed it. `names` stand for whole subexpressions."""
    if names and node in names:
        return names[node]
    if not node.arguments:
        if node.operation == "field":
            return attribute_name(node)
        return node.operation if node in (STEP_SIZE, TIME) else str(node.value)
    if not depth:
        return "…"
    if node.operation in _CALLS:
        return f"{_CALLS[node.operation]}({', '.join(describe(part, names, depth - 1) for part in node.arguments)})"
    own = _BINDING[node.operation]
    left, right = (describe(part, names, depth - 1, own + side - 1) for side, part in enumerate(node.arguments))
    text = f"{left} {_SIGNS[node.operation]} {right}"
    return f"({text})" if own <= binding else text
