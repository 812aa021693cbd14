"""The stand-ins that an update function is run on. They compute nothing, and record what is done to them."""

import math
import sys
from collections.abc import Callable, Mapping
from fractions import Fraction
from numbers import Rational, Real
from types import FrameType
from typing import Any, NoReturn

import numpy as np
from flint import fmpq

from theorems.errors import InputError, LimitError, TdverifyError
from theorems.methods.expression import FIXED, TIME, Node, Operation, constant

_HIGHEST_POWER = 64
_SHORT_DENOMINATOR = 10**6
_MOST_CONDITIONS = 128
_MAY_TEST_TYPES = ("theorems.methods.symbols", "fractions", "copy")
"""Fraction(1, 2) * x asks whether x is a number, and then hands the product to x."""


class Branch:
    """One run of a function on symbols. `answers` says how some conditions come out, and any others are taken to hold.

    The function runs inside a `with` block. A refusal that its own `except` swallows is raised again at the end of
    that, because on numbers the `except` would not have been reached.
    """

    def __init__(self, answers: Mapping[Node, bool]) -> None:
        self.answers = answers
        self.assumed: list[Node] = []
        self._refusal: TdverifyError | None = None

    def __enter__(self) -> "Branch":
        return self

    def __exit__(self, *_: object) -> None:
        if self._refusal is not None:
            raise self._refusal

    def refuse(self, reason: str, kind: type[TdverifyError] = InputError) -> NoReturn:
        self._refusal = self._refusal or kind(reason)
        raise self._refusal

    def holds(self, condition: Node) -> bool:
        if condition in self.answers:
            return self.answers[condition]
        if condition not in self.assumed:
            self.assumed.append(condition)
        if len(self.assumed) + len(self.answers) > _MOST_CONDITIONS:
            self.refuse(f"it tests more than {_MOST_CONDITIONS} conditions in one step", LimitError)
        return True


def exact_constant(value: object) -> fmpq:
    """A number in a rule's text. A float is the short fraction that it rounds from, or else its shortest decimal."""
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    if isinstance(value, fmpq):
        return value
    if isinstance(value, Rational | np.bool_):
        fraction = Fraction(int(value)) if isinstance(value, np.bool_) else value
        return fmpq(int(fraction.numerator), int(fraction.denominator))
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"it computes with {type(value).__name__} {value!r:.40}, which is not a finite number")
    short = Fraction(float(value)).limit_denominator(_SHORT_DENOMINATOR)
    return exact_constant(short if float(short) == value else Fraction(str(value)))


def node_of(value: object) -> Node:
    return value.node if isinstance(value, Symbol) else constant(exact_constant(value))


def _is_shifted_time(node: Node) -> bool:
    """Whether it is the time, plus or minus numbers that never change."""
    if node.operation not in ("add", "subtract"):
        return node is TIME
    left, right = node.arguments
    if node.operation == "add" and left.reads <= FIXED:
        return _is_shifted_time(right)
    return right.reads <= FIXED and _is_shifted_time(left)


def _settled_from_the_start(operation: Operation, nodes: tuple[Node, ...]) -> int | None:
    """The value of a test such as time > 0, which is the same on every step because the time counts from 1."""
    bounds = [node.value for node in nodes if node.operation == "constant"]
    if operation not in ("less", "equal") or TIME not in nodes or not bounds:
        return None
    if operation == "less" and nodes[0] is TIME:
        return 0 if bounds[0] <= 1 else None
    return int(operation == "less") if bounds[0] < 1 else None


def _binary(operation: Operation, reflected: bool = False) -> Callable[["Symbol", object], "Symbol"]:
    return lambda self, other: self.made(operation, *((other, self) if reflected else (self, other)))


def _in_place(operation: Operation) -> Callable[["Symbol", object], "Symbol"]:
    def apply(self: "Symbol", other: object) -> "Symbol":
        result = self.made(operation, self, other)
        if not self.node.vector:
            return result
        # An array changes under every name that it has.
        self.node = result.node
        return self

    return apply


class Symbol:
    """A number or a vector of the features' length. Its branch answers when Python needs the truth of a condition."""

    def __init__(self, node: Node, branch: Branch) -> None:
        self.node, self.branch = node, branch

    def made(self, operation: Operation, *operands: object) -> "Symbol":
        try:
            nodes = tuple(map(node_of, operands))
        except InputError as error:
            self.branch.refuse(str(error))
        if operation == "dot" and not all(node.vector for node in nodes):
            self.branch.refuse(f"it takes the inner product of {nodes[0]} and {nodes[1]}, which are not both vectors")
        if operation == "modulo" and not (_is_shifted_time(nodes[0]) and nodes[1].reads <= FIXED):
            self.branch.refuse(
                f"it takes the remainder {Node(operation, nodes)}. Only step.time, with a whole number added or not, "
                "can be divided so, as in step.time % 100 == 0"
            )
        settled = _settled_from_the_start(operation, nodes)
        return Symbol(Node(operation, nodes) if settled is None else constant(settled), self.branch)

    __add__, __radd__, __iadd__ = _binary("add"), _binary("add", True), _in_place("add")
    __sub__, __rsub__, __isub__ = _binary("subtract"), _binary("subtract", True), _in_place("subtract")
    __mul__, __rmul__, __imul__ = _binary("multiply"), _binary("multiply", True), _in_place("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _binary("divide"), _binary("divide", True), _in_place("divide")
    __mod__, __rmod__ = _binary("modulo"), _binary("modulo", True)
    __matmul__ = dot = _binary("dot")
    __lt__, __gt__ = _binary("less"), _binary("less", True)

    def __le__(self, other: object) -> "Symbol":
        return 1 - (self > other)

    def __ge__(self, other: object) -> "Symbol":
        return 1 - (self < other)

    def __eq__(self, other: object) -> Any:
        return self.made("equal", self, other)

    def __ne__(self, other: object) -> Any:
        return 1 - (self == other)

    def __neg__(self) -> "Symbol":
        return -1 * self

    def __abs__(self) -> "Symbol":
        return self.made("absolute", self)

    def __pow__(self, exponent: object) -> "Symbol":
        power = node_of(exponent)
        if power.operation != "constant" or power.value.q != 1 or abs(power.value) > _HIGHEST_POWER:
            self.branch.refuse(f"it raises {self.node} to the power {power}, and only small whole powers stay exact")
        result = math.prod([self] * abs(int(power.value)), start=Symbol(constant(1), self.branch))
        return 1 / result if power.value < 0 else result

    def __bool__(self) -> bool:
        node = self.node
        if node.vector:
            self.branch.refuse(f"it asks for the truth of the vector {node}. Use np.minimum, np.maximum or np.where")
        if node.operation == "constant":
            return bool(node.value)
        return (
            self.branch.holds(node) if node.operation in ("less", "equal") else not self.branch.holds((self == 0).node)
        )

    def copy(self) -> "Symbol":
        return Symbol(self.node, self.branch)

    __pos__ = __copy__ = copy

    def __deepcopy__(self, _memo: object) -> "Symbol":
        return self.copy()

    @property
    def T(self) -> "Symbol":
        return self

    def sum(self) -> "Symbol":
        """Of an elementwise product, which makes it an inner product."""
        if self.node.operation != "multiply":
            self.branch.refuse(f"it sums the entries of {self.node}, and only inner products can be followed")
        return self.made("dot", *(Symbol(part, self.branch) for part in self.node.arguments))

    def _needs_a_value(self, *_: object, **__: object) -> NoReturn:
        self.branch.refuse(
            f"it converts or indexes {self.node}. Use arithmetic, @, min, max, abs and `if`, on whole vectors"
        )

    __float__ = __int__ = __index__ = __len__ = __iter__ = __getitem__ = __array__ = __rpow__ = _needs_a_value
    __round__ = __floordiv__ = __rfloordiv__ = __hash__ = _needs_a_value

    def __getattr__(self, name: str) -> NoReturn:
        if not name.startswith("_") and (hasattr(np.ndarray, name) or hasattr(float, name)):
            self.branch.refuse(f"it uses .{name} of {self.node}, which cannot be followed exactly")
        raise AttributeError(f"{self.node} has no attribute {name!r}")

    @property  # type: ignore[misc]
    def __class__(self) -> type["Symbol"]:
        """`isinstance` looks here before it answers no. A number might have answered yes, so it is refused."""
        caller: FrameType | None = sys._getframe(1)
        while caller is not None and caller.f_globals.get("__name__") == "abc":
            caller = caller.f_back
        if caller is not None and caller.f_globals.get("__name__") not in _MAY_TEST_TYPES:
            self.branch.refuse(
                f"it tests the type of {self.node}, which cannot be followed. Test values and not types, with == or <"
            )
        return Symbol

    def __setitem__(self, index: object, value: object) -> None:
        if not self.node.vector or not (index is Ellipsis or (isinstance(index, slice) and index == slice(None))):
            self._needs_a_value()
        self.node = node_of(value if node_of(value).vector else 0 * self + value)

    def __array_ufunc__(
        self, function: Callable[..., object], method: str, *operands: object, **keywords: object
    ) -> "Symbol":
        return self.__array_function__(function, (), operands, keywords if method == "__call__" else {method: True})

    def __array_function__(
        self,
        function: Callable[..., object],
        _types: object,
        operands: tuple[object, ...],
        keywords: Mapping[str, object],
    ) -> "Symbol":
        if function.__name__ not in _NUMPY or keywords:
            how = f" with {', '.join(keywords)}" if keywords else ""
            self.branch.refuse(f"it calls np.{function.__name__}{how}, which cannot be followed exactly")
        return _NUMPY[function.__name__](
            *(x if isinstance(x, Symbol) else Symbol(node_of(x), self.branch) for x in operands)
        )


_NUMPY: dict[str, Callable[..., Symbol]] = {
    **{
        name: _binary(name) for name in ("add", "subtract", "multiply", "divide", "minimum", "maximum", "less", "equal")
    },
    **dict.fromkeys(("dot", "inner", "vdot", "matmul"), _binary("dot")),
    "remainder": Symbol.__mod__,
    "greater": Symbol.__gt__,
    "less_equal": Symbol.__le__,
    "greater_equal": Symbol.__ge__,
    "not_equal": Symbol.__ne__,
    "negative": Symbol.__neg__,
    "absolute": Symbol.__abs__,
    "power": Symbol.__pow__,
    "square": lambda value: value * value,
    "sum": Symbol.sum,
    "copy": Symbol.copy,
    "zeros_like": lambda value: 0 * value,
    "clip": lambda value, low, high: value.made("minimum", value.made("maximum", value, low), high),
    "where": lambda condition, chosen, other: condition.made("where", condition, chosen, other),
}
