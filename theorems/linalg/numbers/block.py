"""The bottom layer: a vector or matrix held as numerators over one denominator, with an optional error radius.

Each true entry lies within (numerator ± radius) / denominator. With no radius the block is exact. All arithmetic is
on integers, so a radius is a proof and not an estimate. A *symbolic* block has rational functions or algebraic numbers
for numerators. Formulas written on blocks therefore serve fractions, enclosures and parameters alike.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq, fmpz

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import Floats, Indices, Number, Numbers, filled, vector
from theorems.linalg.numbers.integers import (
    LONG_BITS,
    all_rational,
    bit_lengths,
    column_peaks,
    integer_parts,
    integer_product,
    peak_bits,
    product_from_above,
    scaled_floats,
    times,
)
from theorems.linalg.numbers.repeats import distinct

_GUARD_BITS = 6
_NEGLIGIBLE_RADIUS = 256
"""Radii below this are merged into one, which makes products much cheaper."""


Selection: TypeAlias = Any
"""Whatever NumPy takes between brackets, if it leaves at least one axis."""
Rearrangement: TypeAlias = Callable[[Numbers], Numbers]
"""A function that moves the entries of an array about, or selects some, and changes none."""


@dataclass(frozen=True, eq=False)
class Block:
    """The numbers (numerators ± radius) / denominator. Operators are NumPy's, and each result contains the true one."""

    numerators: Numbers
    denominator: int = 1
    radius: Numbers | None = None
    """Broadcasts against the numerators: tall blocks keep one radius for each column."""
    symbolic: bool = False

    @classmethod
    def of(cls, values: Numbers, bits: int | None = None) -> "Block":
        """From an array of numbers. It is exact, unless `bits` is given and the common denominator is far longer."""
        kinds, positions = distinct(values := np.asarray(values))
        if not all_rational(kinds):
            return cls(values, symbolic=True)
        tops, bottoms = integer_parts(kinds)
        common = fmpz(1)
        for bottom in set(bottoms):
            common = common.lcm(bottom)
            if bits is not None and common.bit_length() > 2 * bits:
                shift = bits + max(0, *(bit_lengths(bottoms) - bit_lengths(tops)))
                return cls(((tops << shift) // bottoms)[positions], 1 << shift, filled((1,) * values.ndim, 1))
        return cls((tops * (int(common) // bottoms))[positions], int(common))

    @classmethod
    def from_floats(cls, values: Floats, bits: int = 52) -> "Block":
        """An exact block near the floats, with `bits` binary digits in its largest entry."""
        exponent = int(np.frexp(np.abs(values).max(initial=0))[1])
        return cls(np.rint(np.ldexp(values, bits - exponent)).astype(np.int64).astype(object)).shifted(exponent - bits)

    @classmethod
    def identity(cls, size: int) -> "Block":
        return cls(np.eye(size, dtype=np.int64).astype(object))

    @classmethod
    def beside(cls, blocks: Sequence["Block"]) -> "Block":
        """Vectors and matrices side by side."""
        columns = [block.column if len(block.shape) == 1 else block for block in blocks]
        return next((block for block in columns if type(block) is not Block), columns[0])._beside(columns)

    def _beside(self, blocks: Sequence["Block"]) -> "Block":
        parts = _aligned(blocks)
        radius = None
        if not all(part.exact for part in parts):
            radius = np.hstack([part.radii for part in parts])
        symbolic = any(part.symbolic for part in parts)
        return Block(np.hstack([part.numerators for part in parts]), parts[0].denominator, radius, symbolic)

    @property
    def exact(self) -> bool:
        return self.radius is None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.numerators.shape

    @cached_property
    def peaks(self) -> Numbers:
        """The largest size of a numerator in each column."""
        return column_peaks(self.numerators)

    @cached_property
    def length(self) -> int:
        """The number of bits in the longest numerator."""
        return peak_bits(self.peaks)

    @property
    def row_lengths(self) -> Indices:
        """The number of bits in the longest numerator of each row."""
        return bit_lengths(column_peaks(self.numerators.T)[0]).astype(np.int64)

    @property
    def radii(self) -> Numbers:
        """The radius of each entry, in the shape of the numerators."""
        return np.broadcast_to(np.array(0, dtype=object) if self.radius is None else self.radius, self.shape)

    @property
    def column(self) -> "Block":
        """A vector as a matrix with one column."""
        return self._rearranged(lambda part: part.reshape(-1, 1))

    @property
    def T(self) -> "Block":
        return self._rearranged(np.transpose)

    def _rearranged(self, change: Rearrangement) -> "Block":
        radius = None if self.radius is None else change(self.radius)
        return Block(change(self.numerators), self.denominator, radius, self.symbolic)

    def __len__(self) -> int:
        return len(self.numerators)

    def __getitem__(self, index: Selection) -> "Block":
        numerators, radius = self.numerators[index], self.radius
        if radius is not None and radius.size == 1:
            radius = radius.reshape((1,) * numerators.ndim)
        elif radius is not None:
            radius = self.radii[index]
            # An axis along which the radius was only broadcast stays short.
            radius = radius[tuple(slice(None, None if stride else 1) for stride in radius.strides)]
        return Block(numerators, self.denominator, radius, self.symbolic)

    def __neg__(self) -> "Block":
        return Block(-self.numerators, self.denominator, self.radius, self.symbolic)

    def __add__(self, other: "Block") -> "Block":
        left, right = _aligned([self, other])
        radius = _total(left.radius, right.radius)
        return Block(left.numerators + right.numerators, left.denominator, radius, left.symbolic or right.symbolic)

    def __sub__(self, other: "Block") -> "Block":
        return self + -other

    def __mul__(self, other: "Block") -> "Block":
        """Elementwise, with NumPy's broadcasting. The radius of (a ± r)(b ± s) is r(|b| + s) + s|a|."""
        denominator = times(self.denominator, other.denominator)
        if self.symbolic or other.symbolic:
            return Block(self.numerators * other.numerators, denominator, symbolic=True)
        radius = _total(
            None if self.radius is None else self.radius * _total(other.peaks, other.radius),
            None if other.radius is None else other.radius * self.peaks,
        )
        return Block(times(self.numerators, other.numerators), denominator, radius)

    def __matmul__(self, other: "Block") -> "Block":
        """The matrix product. The radius of (A ± R)(B ± S) is R|B| + |A|S + RS."""
        if other.numerators.ndim == 1:
            return (self @ other.column)._rearranged(np.ravel)
        denominator = times(self.denominator, other.denominator)
        if self.symbolic or other.symbolic:
            return Block(self.numerators @ other.numerators, denominator, symbolic=True)
        inner = len(other)
        radius = _total(
            None if self.radius is None else _spread(self.radius, abs(other.numerators), inner),
            None if other.radius is None else _spread(abs(self.numerators), other.radius, inner),
            None if self.radius is None or other.radius is None else _spread(self.radius, other.radius, inner),
        )
        return Block(
            integer_product(self.numerators, other.numerators, (self.length, other.length)), denominator, radius
        )

    def shifted(self, exponent: int) -> "Block":
        """This block times 2^exponent."""
        if exponent >= 0:
            return self * Block(vector([1 << exponent]))
        return Block(self.numerators, self.denominator << -exponent, self.radius, self.symbolic)

    def scaled_exactly(self, factors: Numbers) -> "Block":
        """Times an array of positive integers. Unlike `*`, it widens each radius by its own factor only."""
        return Block(self.numerators * factors, self.denominator, None if self.exact else self.radii * factors)

    def normalized(self) -> "Block":
        """A vector whose true entries are non-negative, divided by their sum."""
        total = self.numerators.sum()
        if self.symbolic:
            return Block(self.numerators / total, symbolic=True)
        if self.radius is None:
            return Block(self.numerators, total)
        if total <= 0:
            raise UndecidedError("the size of a sum that its enclosure cannot tell from 0")
        # The true sum is total ± Σ radii, and no true entry exceeds the true sum.
        return Block(self.numerators, total, self.radius + self.radii.sum())

    def reduced(self) -> "Block":
        """An exact block in lowest terms."""
        if self.symbolic or not self.exact:
            return self
        common = fmpz(self.denominator)
        for numerator in self.numerators.flat:
            common = common.gcd(numerator)
            if common == 1:
                return self
        return Block(
            np.frompyfunc(lambda top: int(top // common), 1, 1)(self.numerators), int(self.denominator // common)
        )

    @property
    def magnitude(self) -> int:
        """An integer within 1 of log₂ of the largest entry."""
        return self.length - self.denominator.bit_length()

    def rounded(self, bits: int) -> "Block":
        """An enclosure whose largest numerator has about `bits` binary digits; unchanged if it is no longer."""
        longest = max(self.length, 0 if self.radius is None else peak_bits(self.radius))
        if min(longest, self.denominator.bit_length()) <= bits:
            return self
        shift = max(bits + self.denominator.bit_length() - longest, 0)

        def scaled(integers: Numbers) -> Numbers:
            if self.denominator.bit_length() < LONG_BITS:
                return (integers << shift) // self.denominator
            bottom = fmpz(self.denominator)
            return vector(int((fmpz(integer) << shift) // bottom) for integer in integers.flat).reshape(integers.shape)

        radius = filled((1,) * len(self.shape), 1) if self.radius is None else scaled(self.radius) + 2
        if radius.max() < _NEGLIGIBLE_RADIUS:
            radius = filled((1,) * len(self.shape), radius.max())
        return Block(scaled(self.numerators), 1 << shift, radius)

    def trimmed(self) -> "Block":
        """Without the low digits that its radius makes meaningless."""
        if self.radius is None or not self.radius.all():
            return self
        twos = (self.denominator & -self.denominator).bit_length() - 1
        dropped = min(self.radius.min().bit_length() - _GUARD_BITS, twos)
        if dropped <= 0:
            return self
        return Block(self.numerators >> dropped, self.denominator >> dropped, (self.radius >> dropped) + 2)

    def midpoint(self) -> "Block":
        """The exact block at the centre of an enclosure."""
        return Block(self.numerators, self.denominator)

    def values(self) -> Numbers:
        """The entries of an exact block, or the midpoints of an enclosure."""
        if self.symbolic:
            return self.numerators * fmpq(1, self.denominator)
        bottom = fmpz(self.denominator)
        return vector(fmpq(top, bottom) for top in self.numerators.flat).reshape(self.shape)

    def texts(self) -> list[str]:
        """The entries of an exact block in lowest terms, as `str` of `values` would give them, row after row."""
        if self.symbolic or self.denominator.bit_length() < LONG_BITS:
            return list(map(str, self.values().flat))
        # A product costs far less than a gcd, and all that any entry can cancel divides this one's, which is short.
        tops, bottom, product = list(map(fmpz, self.numerators.flat)), fmpz(self.denominator), fmpz(1)
        for top in filter(None, tops):
            product = product * top % bottom
        shared = product.gcd(bottom)
        divisors = [top.gcd(shared) if top else bottom for top in tops]
        endings = {divisor: "" if divisor == bottom else f"/{bottom // divisor}" for divisor in set(divisors)}
        return [f"{top // divisor}{endings[divisor]}" for top, divisor in zip(tops, divisors, strict=True)]

    def bounds(self) -> tuple[Numbers, Numbers]:
        """The least and the greatest value that each entry can have, as fractions."""
        low, high = (Block(self.numerators + sign * self.radii, self.denominator) for sign in (-1, 1))
        return low.values(), high.values()

    def floats(self, exponent: int = 0) -> Floats:
        """Floats near the entries divided by 2^exponent. They propose and draw; they never decide."""
        top_bits, bottom_bits = self.length, self.denominator.bit_length()
        ratios = scaled_floats(self.numerators, top_bits) / scaled_floats(vector([self.denominator]), bottom_bits)[0]
        with np.errstate(over="ignore"):
            return np.ldexp(ratios, top_bits - bottom_bits - exponent)

    def may_be_zero(self) -> bool:
        """Whether an enclosure contains the zero block. For an exact block, whether it is zero."""
        if self.radius is None:
            return not self.numerators.astype(bool).any()
        return bool((abs(self.numerators) <= self.radius).all())


def scalar(value: Number) -> Block:
    """A block with one entry, which broadcasts against any other."""
    return Block.of(vector([value]))


def _total(*radii: Numbers | None) -> Numbers | None:
    """The sum of the radii that are not None, or None if there is none."""
    present = [radius for radius in radii if radius is not None]
    return sum(present[1:], present[0]) if present else None


def _spread(left: Numbers, right: Numbers, inner: int) -> Numbers:
    """A bound on left @ right for non-negative matrices, either of which may be constant along the inner dimension."""
    if left.shape[1] == 1:
        return left * (right.sum(axis=0, keepdims=True) if len(right) == inner else right * inner)
    return left.sum(axis=1, keepdims=True) * right if len(right) == 1 else product_from_above(left, right)


def _aligned(blocks: Sequence[Block]) -> list[Block]:
    """The same blocks over their least common denominator."""
    common = fmpz(1)
    for block in blocks:
        common = common.lcm(block.denominator)
    aligned = []
    for block in blocks:
        factor = int(common // block.denominator)
        numerators = block.numerators * factor if block.symbolic else times(block.numerators, factor)
        radius = None if block.radius is None else block.radius * factor
        aligned.append(Block(numerators, int(common), radius, block.symbolic))
    return aligned
