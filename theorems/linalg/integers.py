"""Object arrays of Python integers, and their products by whichever exact route is quickest."""

from operator import attrgetter, methodcaller
from typing import Any

import numpy as np
from flint import fmpq, fmpz, fmpz_mat

from theorems.linalg.numbers import Floats, Numbers, vector

_DIGIT_BITS = 16
_FEW_DIGITS = 24
_FLOATS_AT_ONCE = 1 << 22
LONG_BITS = 4000
"""Past this length FLINT multiplies faster than Python, the conversions included."""


def bit_lengths(integers: Numbers) -> Numbers:
    return vector(map(int.bit_length, integers.flat)).reshape(integers.shape)


def integer_parts(values: Numbers) -> tuple[Numbers, Numbers]:
    """The numerators and denominators of a flat array of fractions, as Python integers."""
    return vector(map(int, map(attrgetter("p"), values))), vector(map(int, map(attrgetter("q"), values)))


def all_rational(values: Numbers) -> bool:
    return set(map(type, values.flat)) <= {fmpq}


def peak_bits(integers: Numbers) -> int:
    return int(max(integers.max(initial=0), -integers.min(initial=0))).bit_length()


def column_peaks(integers: Numbers) -> Numbers:
    return np.maximum(integers.max(axis=0, keepdims=True, initial=0), -integers.min(axis=0, keepdims=True, initial=0))


def to_flint(integers: Numbers) -> fmpz_mat:
    return fmpz_mat(len(integers), integers.shape[1], integers.ravel().tolist())


def from_flint(matrix: fmpz_mat) -> Numbers:
    return vector(map(int, matrix.entries())).reshape(matrix.nrows(), matrix.ncols())


def integer_product(left: Numbers, right: Numbers) -> Numbers:
    left_bits, right_bits = peak_bits(left), peak_bits(right)
    if max(left_bits, right_bits, left_bits + right_bits + len(right).bit_length()) <= 53:
        # Every partial sum is an integer below 2⁵³, so this float product is exact.
        return (left.astype(float) @ right.astype(float)).astype(np.int64).astype(object)
    if (
        min(left.size, right.size)
        and left.size + right.size > 500
        and max(left_bits, right_bits) < _FEW_DIGITS * _DIGIT_BITS
    ):
        return _product_by_digits(left.T, right, left_bits // _DIGIT_BITS + 1, right_bits // _DIGIT_BITS + 1)
    return from_flint(to_flint(left) * to_flint(right))


def _digits(integers: Numbers, count: int) -> Floats:
    """Each row as `count` digits for each entry, lowest first. Only the last digit carries a sign."""
    if count <= 4:
        packed = integers.astype("<i8").tobytes()
    else:
        packed = b"".join(map(methodcaller("to_bytes", 2 * count, "little", signed=True), integers.flat))
    words = np.frombuffer(packed, dtype="<u2").reshape(*integers.shape, -1)[..., :count]
    digits = words.astype(float)
    digits[..., -1] = words[..., -1].astype(np.int16)
    return digits.reshape(len(integers), -1)


def _product_by_digits(left: Numbers, right: Numbers, left_count: int, right_count: int) -> Numbers:
    """leftᵀ @ right. Sums of up to 2²⁰ products of 16-bit digits are exact in floats, where BLAS is fast."""
    sums = np.zeros((left_count + right_count - 1, left.shape[1], right.shape[1]), dtype=np.int64)
    rows = min(max(_FLOATS_AT_ONCE // (left.shape[1] * left_count + right.shape[1] * right_count + 1), 256), 1 << 20)
    for first in range(0, len(right), rows):
        theirs = _digits(right[first : first + rows], right_count)
        own = _digits(left[first : first + rows], left_count)
        for place in range(left_count):
            partial = np.ascontiguousarray(own[:, place::left_count]).T @ theirs
            sums[place : place + right_count] += (
                partial.reshape(left.shape[1], -1, right_count).transpose(2, 0, 1).astype(np.int64)
            )
    total = sums[-1].astype(object)
    for lower in sums[-2::-1]:
        total = (total << _DIGIT_BITS) + lower.astype(object)
    return total


def scaled_floats(integers: Numbers, shift: Any) -> Floats:
    """integers / 2^shift, for a shift (one, or one per column) that brings them into the range of floats."""
    dropped = np.maximum(np.asarray(shift) - 900, 0)
    kept = integers >> dropped.astype(object) if dropped.any() else integers
    return np.ldexp(kept.astype(float), (dropped - shift).astype(np.int64))


def times(left: Any, right: Any) -> Any:
    """The elementwise product of integer arrays or integers."""
    left, right = np.asarray(left, dtype=object), np.asarray(right, dtype=object)
    if right.size == 1 and right.flat[0] == 1 and right.ndim <= left.ndim:
        return left[()]
    if min(peak_bits(part.ravel()[:50]) for part in (left, right)) < LONG_BITS:
        return left * right
    return np.frompyfunc(lambda a, b: int(fmpz(a) * b), 2, 1)(left, right)
