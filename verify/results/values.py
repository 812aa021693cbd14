"""The numbers in results: exact fractions, enclosures, and arrays of either."""

import numbers
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partialmethod
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from flint import fmpq, fmpz
from numpy.typing import ArrayLike, DTypeLike, NDArray

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import to_float, vector
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import Doubles
from theorems.linalg.numbers.integers import peak_bits
from verify.results.display import Displayed
from verify.results.records import Json

if TYPE_CHECKING:
    import sympy

_ENCLOSURE_BITS = 128
_LONG_BITS = 70_000


@numbers.Rational.register
@dataclass
class _InLowestTerms:
    """`Fraction` copies from a Rational without the gcd, which takes seconds on long numbers."""

    numerator: int
    denominator: int


class _FloatFunctions:
    """NumPy looks for these on an object that it does not know, so `np.sqrt(error)` gives a float."""

    __slots__ = ()

    def _on_float(self, function: Callable[[float], np.float64]) -> np.float64:
        return function(float(self))  # type: ignore[arg-type]

    sqrt, exp, log, log2, log10 = (
        partialmethod(_on_float, np.sqrt),
        partialmethod(_on_float, np.exp),
        partialmethod(_on_float, np.log),
        partialmethod(_on_float, np.log2),
        partialmethod(_on_float, np.log10),
    )


class Exact(Fraction, _FloatFunctions):
    """A `Fraction` that prints at any length; Python's own refuses more than 4,300 digits."""

    __slots__ = ()

    @classmethod
    def of(cls, value: fmpq) -> "Exact":
        return cls(_InLowestTerms(int(value.p), int(value.q)))  # type: ignore[call-overload]

    @classmethod
    def parse(cls, text: str) -> "Exact":
        """Read a number of tdverify's JSON, of any length."""
        top, slash, bottom = text.partition("/")
        return (
            cls.of(fmpq(fmpz(top), fmpz(bottom if slash else 1))) if "." not in text and "e" not in text else cls(text)
        )

    def __str__(self) -> str:
        return str(fmpz(self.numerator)) + ("" if self.denominator == 1 else f"/{fmpz(self.denominator)}")

    def __repr__(self) -> str:
        return f"Exact('{self}')"

    def __format__(self, specification: str) -> str:
        return (
            format(float(self), specification)
            if specification[-1:] in tuple("eEfFgG%")
            else format(str(self), specification)
        )

    def __reduce__(self) -> tuple[type["Exact"], tuple[int, int]]:
        return Exact, (self.numerator, self.denominator)

    def to_sympy(self) -> "sympy.Rational":
        import sympy

        return sympy.Rational(self.numerator, self.denominator)

    def to_json(self) -> str:
        return str(self)


@dataclass(frozen=True)
class Enclosure(_FloatFunctions):
    """A number that is proved to lie in [low, high]."""

    low: Exact
    high: Exact

    @classmethod
    def of(cls, low: fmpq, high: fmpq) -> "Enclosure":
        return cls(Exact.of(low), Exact.of(high))

    def __contains__(self, value: Fraction | float) -> bool:
        return bool(self.low <= value <= self.high)

    def __float__(self) -> float:
        return to_float((as_flint(self.low) + as_flint(self.high)) / 2)

    def __format__(self, specification: str) -> str:
        return format(float(self), specification) if specification else str(self)

    def __str__(self) -> str:
        return "[{low}, {high}]".format(**self.to_json())

    def to_json(self) -> dict[str, str]:
        """Decimals, rounded outwards."""
        if self.low == self.high:
            return {"low": str(self.low), "high": str(self.high)}
        ends = Block.of(vector([as_flint(self.low), as_flint(self.high)]))
        low, high = ends.numerators
        return _decimal_enclosures(Block(vector([low + high]), 2 * ends.denominator, vector([high - low])))[0]


Value: TypeAlias = Exact | Enclosure


def as_flint(value: Fraction) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def value_of(block: Block) -> Value:
    """The one entry of a block."""
    return Exact.of(block.values().flat[0]) if block.exact else Enclosure.of(*(end.flat[0] for end in block.bounds()))


def value_between(low: fmpq, high: fmpq) -> Value:
    return Exact.of(low) if low == high else Enclosure.of(low, high)


class Array(Displayed):
    """A read-only vector or matrix of exact numbers or of enclosures. It equals a list of the same fractions.

    Arithmetic with other arrays, integers and fractions stays exact, or enclosed. With floats, `**` or `abs` it
    gives a NumPy array. It is no `Sequence`, because pandas would then make columns of objects, which it cannot plot.
    """

    def __init__(self, block: Block) -> None:
        self.block = block

    @property
    def exact(self) -> bool:
        return self.block.exact

    @property
    def shape(self) -> tuple[int, ...]:
        return self.block.shape

    def __len__(self) -> int:
        return len(self.block)

    def __getitem__(self, index: Any) -> Any:
        """It takes any index that NumPy does, and gives an `Array` or one `Value`."""
        picked = self.block.numerators[index]
        if isinstance(picked, np.ndarray):
            return Array(self.block[index])
        radius = None if self.exact else vector([self.block.radii[index]])
        return value_of(Block(vector([picked]), self.block.denominator, radius))

    @property
    def T(self) -> "Array":
        return Array(self.block.T)

    def __neg__(self) -> "Array":
        return Array(-self.block)

    def _combined(self, operation: Callable[[Any, Any], Any], other: object, reflected: bool = False) -> Any:
        """`self` and `other` under an operator: an Array or a number if both are exact or enclosed, or else floats."""
        block = _block_of(other)
        if block is None:
            floats = (self.to_numpy(), np.asarray(other, dtype=float))
            return operation(*reversed(floats)) if reflected else operation(*floats)
        left, right = (block, self.block) if reflected else (self.block, block)
        # NumPy says which shapes go together, and what shape comes of them.
        shape = operation(np.zeros(left.shape), np.zeros(right.shape)).shape
        if operation is operator.matmul:
            left = left.column.T if len(left.shape) == 1 else left
        else:
            left, right = (_stretched(part, shape) for part in (left, right))
        result = operation(left, right).reduced()
        return Array(_stretched(result, result.shape, shape)) if shape else value_of(result)

    __add__, __radd__ = partialmethod(_combined, operator.add), partialmethod(_combined, operator.add, reflected=True)
    __sub__, __rsub__ = partialmethod(_combined, operator.sub), partialmethod(_combined, operator.sub, reflected=True)
    __mul__, __rmul__ = partialmethod(_combined, operator.mul), partialmethod(_combined, operator.mul, reflected=True)
    __matmul__ = partialmethod(_combined, operator.matmul)
    __rmatmul__ = partialmethod(_combined, operator.matmul, reflected=True)

    def __truediv__(self, other: Any) -> Any:
        return (
            self * (1 / Fraction(other))
            if isinstance(other, numbers.Rational)
            else self.to_numpy() / np.asarray(other, float)
        )

    def __pow__(self, exponent: ArrayLike) -> NDArray[np.float64]:
        return self.to_numpy() ** np.asarray(exponent, float)

    def __abs__(self) -> NDArray[np.float64]:
        return abs(self.to_numpy())

    def for_display(self, index: int) -> Value:
        """An entry of a vector, enclosed if merely reducing its fraction would take a noticeable time."""
        entry = self.block[index : index + 1]
        return value_of(
            entry.rounded(_ENCLOSURE_BITS)
            if entry.denominator.bit_length() > _LONG_BITS and entry.numerators[0]
            else entry
        )

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Array | Sequence | np.ndarray):
            return NotImplemented
        return len(other) == len(self) and all(own == theirs for own, theirs in zip(self, other, strict=True))

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return (
            np.array(self.tolist(), dtype=object)
            if dtype is not None and np.dtype(dtype) == object
            else self.to_numpy()
        )

    def tolist(self) -> list[Any]:
        return [entry.tolist() if isinstance(entry, Array) else entry for entry in self]

    def to_numpy(self) -> NDArray[np.float64]:
        """The nearest floats; for enclosures, to their midpoints."""
        if isinstance(self.block, Doubles):
            return self.block.floats()
        bottom = self.block.denominator
        try:
            return (self.block.numerators / bottom).astype(float)
        except OverflowError:
            return np.array([to_float(value) for value in self.block.values().flat]).reshape(self.shape)

    def to_sympy(self) -> "sympy.Matrix":
        """A SymPy matrix; a vector becomes a column."""
        import sympy

        if not self.exact:
            raise InputError("these are enclosures, which have no SymPy form. Check with exact=True for fractions.")
        return sympy.Matrix(
            len(self),
            self.shape[1] if len(self.shape) > 1 else 1,
            [Exact.of(v).to_sympy() for v in self.block.values().flat],
        )

    def enclosed(self) -> "Array":
        """Short enclosures of long fractions."""
        return Array(self.block.rounded(_ENCLOSURE_BITS))

    def to_json(self) -> list[Json]:
        flat = vector(self.block.texts() if self.exact else _decimal_enclosures(self.block))
        return flat.reshape(self.shape).tolist()


def optional_array(block: Block | None) -> Array | None:
    return None if block is None else Array(block)


def _block_of(value: object) -> Block | None:
    """None unless every entry is exact or enclosed."""
    if isinstance(value, Array):
        return value.block
    entries = np.array(value, dtype=object, ndmin=1)
    if not all(isinstance(entry, numbers.Rational) for entry in entries.flat):
        return None
    return Block.of(vector(fmpq(int(x.numerator), int(x.denominator)) for x in entries.flat).reshape(entries.shape))


def _stretched(block: Block, shape: tuple[int, ...], final: tuple[int, ...] | None = None) -> Block:
    """Broadcast to a shape, with a radius for every entry, and then reshaped."""

    def shaped(entries: Any) -> Any:
        return np.broadcast_to(entries, shape).reshape(final or shape)

    return Block(shaped(block.numerators), block.denominator, None if block.exact else shaped(block.radii))


def _decimal_enclosures(block: Block) -> list[dict[str, str]]:
    """The ends of each entry, rounded outwards at about three decimal places past the smallest radius."""
    finest = min(filter(None, () if block.radius is None else block.radius.flat), default=1)
    places = max((block.denominator.bit_length() - peak_bits(vector([finest]))) * 3 // 10 + 3, 0)
    scale = 10**places
    lows = (block.numerators - block.radii) * scale // block.denominator
    highs = -(-(block.numerators + block.radii) * scale // block.denominator)
    return [
        {"low": _decimal(low, places), "high": _decimal(high, places)}
        for low, high in zip(lows.flat, highs.flat, strict=True)
    ]


def _decimal(integer: int, places: int) -> str:
    """The text of integer / 10^places."""
    digits = str(fmpz(abs(integer)) if integer.bit_length() > 10_000 else abs(integer))
    sign, exponent = "-" if integer < 0 else "", len(digits) - 1 - places
    if not integer or not places:
        return sign + digits
    if exponent < -4:
        return f"{sign}{digits[0]}.{digits[1:] or 0}e{exponent}"
    digits = digits.rjust(places + 1, "0")
    return f"{sign}{digits[:-places]}.{digits[-places:]}"
