"""Object arrays of Python integers: their lengths, their exact products, and conversions to FLINT and to floats."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np
from flint import fmpq, fmpz, fmpz_mat

from theorems.linalg.numbers.arrays import Floats, Indices, Numbers, vector
from theorems.linalg.numbers.repeats import few_twice

_FEW_ENTRIES, _MANY_PRODUCTS = 64, 100_000
PRIME = 2**61 - 1
"""The modulus of quick tests in modular arithmetic. It fits in one machine word."""
LONG_BITS = 4000
"""Past this length FLINT multiplies faster than Python, the conversions included."""


def bit_lengths(integers: Numbers) -> Numbers:
    """The number of binary digits of each entry."""
    return vector(map(int.bit_length, integers.flat)).reshape(integers.shape)


def integer_parts(values: Numbers) -> tuple[Numbers, Numbers]:
    """The numerators and denominators of a flat array of fractions, as Python integers."""
    return vector(map(int, map(attrgetter("p"), values))), vector(map(int, map(attrgetter("q"), values)))


def all_rational(values: Numbers) -> bool:
    """Whether every entry is a fraction, and none a function of parameters."""
    return set(map(type, few_twice(values))) <= {fmpq}


def peak_bits(integers: Numbers) -> int:
    """The number of binary digits of the longest entry."""
    if integers.size <= _FEW_ENTRIES:
        return int(max(map(abs, integers.ravel().tolist()), default=0)).bit_length()
    return int(max(integers.max(initial=0), -integers.min(initial=0))).bit_length()


def column_peaks(integers: Numbers) -> Numbers:
    """max |entry| in each column, as a row."""
    return np.maximum(integers.max(axis=0, keepdims=True, initial=0), -integers.min(axis=0, keepdims=True, initial=0))


def to_flint(integers: Numbers) -> fmpz_mat:
    return fmpz_mat(len(integers), integers.shape[1], integers.ravel().tolist())


def from_flint(matrix: fmpz_mat) -> Numbers:
    return vector(map(int, matrix.entries())).reshape(matrix.nrows(), matrix.ncols())


def integer_product(left: Numbers, right: Numbers, lengths: tuple[int, int] | None = None) -> Numbers:
    """left @ right, exactly. `lengths` are the operands' `peak_bits`, if those are known."""
    left_bits, right_bits = lengths or (peak_bits(left), peak_bits(right))
    if max(left_bits, right_bits, left_bits + right_bits + len(right).bit_length()) <= 53:
        # Every partial sum is an integer below 2⁵³, so this float product is exact.
        return (left.astype(float) @ right.astype(float)).astype(np.int64).astype(object)
    return from_flint(to_flint(left) * to_flint(right))


def product_from_above(left: Numbers, right: Numbers) -> Numbers:
    """At least left @ right, for entries that are not negative. A large product has only the digits of a float."""
    if left.size * right.shape[1] < _MANY_PRODUCTS:
        return integer_product(left, right)
    # A long row on the left, or column on the right, is rounded up to fit the range of floats.
    drops = [np.maximum(bit_lengths(column_peaks(part)) - 480, 0) for part in (left.T, right)]
    first, second = (-(-left >> drops[0].T)).astype(float), (-(-right >> drops[1])).astype(float)
    # Each term is rounded in two conversions, one product and the sums, and nothing can cancel or underflow.
    bound = first @ second * (1 + (len(right) + 4) * 2.0**-52)
    return vector(map(int, np.ceil(bound).flat)).reshape(bound.shape) << (drops[0].T + drops[1])


def weighted_product(short: Numbers, weights: Numbers, right: Numbers) -> Numbers:
    """shortᵀ diag(weights) right, with one product of long numbers for each entry of `right`."""
    in_flint: Callable[[Numbers], Numbers] = np.frompyfunc(fmpz, 1, 1)
    return from_flint(to_flint(short.T) * to_flint(in_flint(weights)[:, None] * in_flint(right)))


def scaled_floats(integers: Numbers, shift: int | Indices) -> Floats:
    """integers / 2^shift, for a shift (one, or one per column) that brings them into the range of floats."""
    dropped = np.maximum(np.asarray(shift) - 900, 0)
    kept = integers >> dropped.astype(object) if dropped.any() else integers
    return np.ldexp(kept.astype(float), (dropped - shift).astype(np.int64))


def times(left: Any, right: Any) -> Any:
    """The elementwise product of integers or arrays of them, in FLINT where both are long enough to gain by it."""
    if (
        type(right) is int
        and right.bit_length() < LONG_BITS
        and (type(left) is int or np.asarray(left).dtype == object)
    ):
        return left if right == 1 else left * right
    left, right = np.asarray(left, dtype=object), np.asarray(right, dtype=object)
    if right.size == 1 and right.flat[0] == 1 and right.ndim <= left.ndim:
        return left[()]
    if min(peak_bits(part.ravel()[:50]) for part in (left, right)) < LONG_BITS:
        return left * right
    return np.frompyfunc(lambda a, b: int(fmpz(a) * b), 2, 1)(left, right)
