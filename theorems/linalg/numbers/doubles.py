"""Enclosures in machine floats: a midpoint and a radius for each entry, in dense or sparse arrays.

The bounds rest on IEEE 754 arithmetic with rounding to nearest. With u = 2⁻⁵³, one operation errs by at most u times
its result, and a sum of k products, in any order and with or without fused operations, by at most ku / (1 − ku) times
the sum of their sizes. Every radius is then widened by more than the rounding of its own computation.

An entry is either exactly 0 or has |midpoint| + radius ≥ FLOOR. So each term of a product adds at least u · FLOOR² to
the radius, and that widening also covers the 2⁻¹⁰⁷⁴ that an underflow can lose. An overflow raises.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from theorems.errors import ScaleError, UndecidedError
from theorems.linalg.numbers.arrays import Floats, Indices, Numbers, nonzero, to_floats
from theorems.linalg.numbers.block import Block, Rearrangement
from theorems.linalg.numbers.entrywise import Entrywise, SparseLike
from theorems.linalg.numbers.tables import SparseTable

UNIT_ROUNDOFF = 2.0**-53
FLOOR = 2.0**-450
UP = 1 + 8 * UNIT_ROUNDOFF
"""Covers a handful of roundings in a formula of non-negative terms."""
_LOG_TWO = 0.6931471805599453
_GUARD_BITS = 6
_DENSE_FROM = 0.25
"""The share of stored entries from which a sparse array is slower than a dense one."""


FloatArray: TypeAlias = Any
"""A NumPy array of floats, or one of SciPy's sparse arrays, which share their operators but no type."""


def sum_error(terms: int | Indices) -> FloatArray:
    """A bound on the relative error of a sum of so many products, for fewer than 10¹³."""
    return 1.01 * UNIT_ROUNDOFF * (terms + 1)


def without_tiny(floats: Floats) -> Floats:
    """A copy with 0 for each entry below FLOOR. Products of such entries could underflow, which is also very slow."""
    return np.where((floats < FLOOR) & (floats > -FLOOR), 0.0, floats)


def residual_row_sums(target: Floats, left: Floats, right: FloatArray) -> Floats:
    """Upper bounds on the row sums of |target − left @ right|, for exact floats. They are NaN or ∞ on overflow.

    The product's rounding is at most ε|left||right|, whose row sums need only a matrix times a vector. So this costs
    one product, where an enclosure of each entry costs two.
    """
    error = sum_error(max(right.shape) + 1)
    with np.errstate(all="ignore"):
        rounding = error * (np.abs(left) @ abs(right).sum(axis=1))
        residual = left @ right
        residual -= target
        sums = np.abs(residual, out=residual).sum(axis=1)
        # FLOOR covers whatever underflows.
        return (sums + rounding) * ((1 + 3 * error) * UP) + FLOOR


class Doubles(Entrywise):
    """A block whose true entries lie within `rad` of `mid`."""

    mid: FloatArray
    rad: FloatArray

    def __init__(self, mid: FloatArray, rad: FloatArray) -> None:
        vars(self).update(mid=mid, rad=rad)

    @classmethod
    def _result(cls, mid: FloatArray, rad: FloatArray) -> Self:
        """The result of an operation, with radii raised to FLOOR. `rad` must be a new array, and 0 only where exact."""
        if _is_sparse(mid) != _is_sparse(rad) or (_is_sparse(rad) and rad.nnz > _DENSE_FROM * np.prod(rad.shape)):
            mid, rad = _dense(mid), _dense(rad)
        radii = rad.data if _is_sparse(rad) else rad
        if not radii.max(initial=0) < 2.0**960:
            raise ScaleError("a number too large for floats")
        if radii.min(initial=1) < FLOOR:
            radii[(radii > 0) & (radii < FLOOR)] = FLOOR
        return cls(mid, rad)

    @classmethod
    def near(cls, floats: Floats) -> Self:
        """A point, with no error: the floats themselves, with 0 for those below FLOOR."""
        return cls(without_tiny(floats), np.zeros(floats.shape))

    @classmethod
    def enclosing(cls, values: Numbers | Block) -> Self:
        if isinstance(values, cls):
            return values
        if isinstance(values, SparseTable):
            kinds = cls.enclosing(values.kinds)
            return cls(values.holding(kinds.mid), values.holding(kinds.rad))
        if not isinstance(values, Block):
            return cls._rounded_from(values, to_floats(values))
        try:
            found = cls._rounded_from(values.numerators, (values.numerators / values.denominator).astype(float))
            if values.radius is None:
                return found
            radius = cls._rounded_from(values.radius, (values.radius / values.denominator).astype(float))
        except OverflowError:
            raise ScaleError("a number too large for floats") from None
        return found.widened(radius.sizes)

    @classmethod
    def _rounded_from(cls, exact: Numbers, floats: Floats) -> Self:
        """A conversion is good to one unit in the last place, unless it underflows."""
        rad = 2 * UNIT_ROUNDOFF * np.abs(floats)
        tiny = rad < FLOOR
        rad[tiny] = FLOOR * nonzero(exact[tiny])
        return cls._result(floats, rad)

    @classmethod
    def joined(cls, columns: Sequence[Self]) -> Self:
        return cls(np.hstack([x.dense.mid for x in columns]), np.hstack([x.dense.rad for x in columns]))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.mid.shape)

    @property
    def dense(self) -> Self:
        return type(self)(_dense(self.mid), _dense(self.rad))

    @property
    def sizes(self) -> FloatArray:
        """An upper bound on the size of each entry."""
        return (abs(self.mid) + self.rad) * UP

    def largest(self, axis: int) -> Floats:
        """The largest of `sizes` in each column (axis 0) or row (axis 1)."""
        return _dense(self.sizes.max(axis=axis)).ravel()

    def widened(self, radius: FloatArray) -> Self:
        """The same midpoints, with this added to the radii."""
        return self._result(self.mid, (self.rad + radius) * UP)

    def _rearranged(self, change: Rearrangement) -> Self:
        mid, rad = change(self.mid), change(self.rad)
        return type(self)(mid, rad) if len(mid.shape) == 2 else type(self)(_dense(mid), _dense(rad))

    def __neg__(self) -> Self:
        return type(self)(-self.mid, self.rad)

    @np.errstate(all="ignore")
    def __add__(self, other: Block) -> Self:
        """The radius of (a ± r) + (b ± s) is r + s + u|a + b|."""
        left, right = self, self.enclosing(other)
        if left.shape != right.shape:
            left, right = left.dense, right.dense
        mid = left.mid + right.mid
        return self._result(mid, (left.rad + right.rad + UNIT_ROUNDOFF * abs(mid)) * UP)

    @np.errstate(all="ignore")
    def __mul__(self, other: Block) -> Self:
        """The radius of (a ± r)(b ± s) is |a|(s + u|b|) + r(|b| + s)."""
        left, right = self, self.enclosing(other)
        left, right = (right, left) if _is_sparse(right.mid) else (left, right)
        size = abs(right.mid)
        rad = _times(abs(left.mid), right.rad + UNIT_ROUNDOFF * size) + _times(left.rad, size + right.rad)
        return self._result(_times(left.mid, right.mid), rad * UP)

    @np.errstate(all="ignore")
    def __matmul__(self, other: Block) -> Self:
        """The radius of (A ± R)(B ± S) is |A|(S + ε|B|) + R(|B| + S), where ε is `sum_error`."""
        right = self.enclosing(other)
        error = sum_error(self._terms)
        if not _has_nonzero(self.rad):
            rad = abs(self.mid) @ (error * abs(right.mid) + right.rad)
        elif not _has_nonzero(right.rad):
            rad = (error * abs(self.mid) + self.rad) @ abs(right.mid)
        else:
            rad = abs(self.mid) @ (error * abs(right.mid) + right.rad) + self.rad @ (abs(right.mid) + right.rad)
        rad *= (1 + 2 * error) * UP
        return self._result(self.mid @ right.mid, rad)

    @cached_property
    def _terms(self) -> int:
        """The most products in one entry of a matrix product. Exact zeros add no error."""
        if _is_sparse(self.mid):
            return max(int(np.diff(part.tocsr().indptr).max(initial=0)) for part in (self.mid, self.rad))
        return int(((self.mid != 0) | (self.rad != 0)).sum(axis=-1).max(initial=0))

    def moved_by(self, matrix: SparseLike) -> Self:
        return self.enclosing(matrix.doubles @ self)

    def scaled(self, exponents: int | NDArray[np.integer]) -> Self:
        """This block times 2^exponents, which broadcast against it."""
        if _is_sparse(self.mid):
            places = self.sizes.nonzero()
            entries = self[places].scaled(np.broadcast_to(exponents, self.shape)[places])
            return type(self)(*(type(self.mid)((part, places), self.shape) for part in (entries.mid, entries.rad)))
        with np.errstate(all="ignore"):
            mid = np.ldexp(self.mid, exponents)
            # Zeros that are never written take no memory.
            rad = np.ldexp(self.rad, exponents) if self.rad.any() else np.zeros(mid.shape)
        # Only an underflow is inexact.
        lost = ((mid < FLOOR) & (mid > -FLOOR) & (self.mid != 0)) | ((rad < FLOOR) & (self.rad != 0))
        rad[lost] = (rad[lost] + FLOOR) * UP
        rad[~np.isfinite(mid)] = np.inf
        return self._result(mid, rad)

    def exp(self) -> Self:
        """eˣ for each entry of a dense block, computed here because no library promises its own accuracy.

        With x = n log 2 + t and 0 ≤ t < 0.7, it is 2ⁿ times a Taylor sum in t. The sum has positive terms, so its 18
        steps err by less than 2⁻⁴⁶ with what they leave out.
        """
        mid = np.maximum(self.mid, -700)
        slack = (self.rad + 4 * UNIT_ROUNDOFF * (np.abs(mid) + 1)) * UP
        if not (slack.max(initial=0) < 0.5 and mid.max(initial=0) < 600):
            raise ScaleError("a number too large for floats")
        twos = np.floor(mid / _LOG_TWO)
        rest, total = np.maximum(mid - twos * _LOG_TWO, 0), np.ones(mid.shape)
        for term in range(18, 0, -1):
            total = total * rest / term + 1
        # eˣ − 1 ≤ 2x up to 1/2. What was raised to −700 ends within FLOOR of 0 either way.
        return self._result(total, total * (2 * slack + 2.0**-44)).scaled(twos.astype(np.int64))

    def summed_by(self, groups: Indices, count: int) -> Self:
        """The sum of a vector's entries in each group."""
        error = sum_error(np.bincount(groups, minlength=count))
        mid, rad, size = (np.bincount(groups, part, count) for part in (self.mid, self.rad, np.abs(self.mid)))
        return self._result(mid, (rad + error * size) * ((1 + 2 * error) * UP))

    def shifted(self, exponent: int) -> Self:
        return self.dense.scaled(exponent)

    def normalized(self) -> Self:
        # Summing in pairs errs far less than one long sum.
        padding = np.zeros((1 << len(self).bit_length()) - len(self))
        total = self._rearranged(lambda part: np.append(part, padding))
        while len(total) > 1:
            total = total[::2] + total[1::2]
        if not (2 * total.rad < total.mid).all():
            raise UndecidedError("the size of a sum that its enclosure cannot tell from 0")
        # |1/x − 1/m| ≤ r / (m (m − r)) where |x − m| ≤ r.
        return self * self._result(
            1 / total.mid, (total.rad / (total.mid - total.rad) + UNIT_ROUNDOFF) / total.mid * UP
        )

    @property
    def magnitude(self) -> int:
        return int(np.frexp(np.abs(self.dense.mid).max(initial=0))[1])

    def floats(self, exponent: int = 0) -> Floats:
        return np.ldexp(self.dense.mid, -exponent)

    def may_be_zero(self) -> bool:
        return bool((np.abs(self.dense.mid) <= self.dense.rad).all())

    def norm(self) -> float:
        """An upper bound on the 2-norm of a dense matrix, from max (AᵀAv) / v for A = |matrix| and any v > 0."""
        sizes, guess = self.sizes, np.ones(self.shape[1])
        for _ in range(4):
            guess = guess / guess.max() + 2.0**-20
            image = (sizes @ guess) @ sizes + FLOOR
            square, guess = (image / guess).max(), image
        return float(np.sqrt(square * (1 + 2 * sum_error(sum(self.shape)))) * UP)

    def _in_integers(self) -> Block:
        mid, rad = self.dense.mid, self.dense.rad
        present = (mid != 0) | (rad != 0)
        steps = np.maximum(rad, UNIT_ROUNDOFF * np.abs(mid))[present]
        shift = max(_GUARD_BITS - int(np.frexp(steps.min(initial=1))[1]), 0)
        return Block(_floors(mid, shift), 1 << shift, _floors(rad, shift) + 2 * present.astype(np.int64))


def _floors(floats: Floats, shift: int) -> Numbers:
    """⌊floats · 2^shift⌋, exactly."""
    fractions, exponents = np.frexp(floats)
    places = exponents.astype(np.int64) + shift - 53
    digits = np.ldexp(fractions, 53).astype(np.int64) >> np.clip(-places, 0, 63)
    return digits.astype(object) << np.maximum(places, 0).astype(object)


def _is_sparse(array: FloatArray) -> bool:
    return hasattr(array, "nnz")


def _has_nonzero(array: FloatArray) -> bool:
    return bool((array.data if _is_sparse(array) else array).any())


def _dense(array: FloatArray) -> Floats:
    return array.toarray() if _is_sparse(array) else array


def _times(left: FloatArray, right: FloatArray) -> FloatArray:
    return left.multiply(right).tocsr() if _is_sparse(left) else left * right
