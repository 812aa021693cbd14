"""Arrays of exact numbers: NumPy object arrays whose entries are FLINT fractions.

The functions that use only field operations also carry symbolic and algebraic numbers.
"""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq, fmpz
from numpy.typing import NDArray

from theorems.linalg.numbers.repeats import addresses, distinct, few_twice, is_repetitive, once_each

Number: TypeAlias = Any
"""An element of an ordered field: an `fmpq`, or a symbolic or algebraic stand-in for one."""
Numbers: TypeAlias = NDArray[Any]
"""An object array of such numbers, or of Python integers."""
Indices: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]

ZERO = fmpq(0)
ONE = fmpq(1)
_LARGE_TABLE = 4096


def vector(values: Iterable[object]) -> Numbers:
    """An object array of the values. `np.array` would look inside each one, or convert it."""
    return np.fromiter(values, dtype=object)


def filled(shape: int | tuple[int, ...], value: Number = ZERO) -> Numbers:
    """An object array with one value in every place."""
    result = np.empty(shape, dtype=object)
    result.fill(value)
    return result


def nonzero(values: Numbers) -> Mask:
    """Where the entries are not 0."""
    return once_each(lambda kinds: kinds.astype(bool), values)


def sparing_zeros(operation: Callable[[Any, Any], Any], left: Number | Numbers, right: Number | Numbers) -> Any:
    """A sum, difference or product. In a large table of sparse features, the zeros are passed over."""
    masks = [mask for mask in map(_beside_the_zeros, (left, right)) if mask is not None]
    if len(masks) < (1 if operation is operator.mul else 2):
        return operation(left, right)
    left, right, *masks = np.broadcast_arrays(left, right, *masks)
    places = np.nonzero(masks[0] if operation is operator.mul else masks[0] | masks[1])
    result = filled(left.shape)
    result[places] = operation(left[places], right[places])
    return result


def _beside_the_zeros(table: Number | Numbers) -> Mask | None:
    """If most entries of a large table are one and the same fraction 0, the others."""
    if not isinstance(table, np.ndarray) or table.size < _LARGE_TABLE or table.ndim != 2 or table.dtype != object:
        return None
    zero = next((x for x in table.flat[:16] if type(x) is fmpq and not x), None)
    others = addresses(table).reshape(table.shape) != id(zero)
    return others if zero is not None and 2 * others.sum() < others.size else None


def multiplied(left: Number | Numbers, right: Number | Numbers) -> Number | Numbers:
    """left * right, for long arrays that may repeat their entries."""
    return once_each(operator.mul, left, right)


def equal(left: Numbers, right: Number | Numbers) -> Mask:
    """left == right, for long arrays that may repeat their entries."""
    return once_each(operator.eq, left, right)


def stable_order(keys: Indices) -> Indices:
    """`np.argsort(keys, kind="stable")` for keys ≥ 0, but several times quicker on a long array."""
    if len(keys) < 1000 or int(keys.max()).bit_length() + (places := len(keys).bit_length()) > 62:
        return np.argsort(keys, kind="stable")
    if (keys[1:] >= keys[:-1]).all():
        return np.arange(len(keys))
    # Each key carries its own place in its low bits, and sorting numbers is quicker than sorting their places.
    return np.sort(keys.astype(np.int64) << places | np.arange(len(keys))) & ((1 << places) - 1)


def sum_by(groups: Indices, values: Numbers, count: int, zero: Number = ZERO) -> Numbers:
    """The sum of the values (or rows) in each of `count` groups."""
    totals = filled((count, *values.shape[1:]), zero)
    if len(groups):
        order = stable_order(groups)
        ordered = groups[order]
        starts = np.concatenate([[True], ordered[1:] != ordered[:-1]]).nonzero()[0]
        totals[ordered[starts]] = sums_of_runs(values[order], starts)
    return totals


def sums_of_runs(values: Numbers, starts: Indices) -> Numbers:
    """The sum of the values (or rows) from each start to the next. A few short fractions add up as machine integers."""
    if values.ndim == 1 and is_repetitive(values):
        kinds, positions = distinct(values)
        if 8 * len(kinds) < len(values) and (common := _short_denominator(kinds)):
            tops = [int(kind * common) for kind in kinds]
            if max(map(abs, tops)) * len(values) < 2**63:
                sums, which = np.unique(np.add.reduceat(np.array(tops)[positions], starts), return_inverse=True)
                return vector(fmpq(top, common) for top in sums.tolist())[which]
    return np.add.reduceat(values, starts)


def _short_denominator(values: Numbers) -> int | None:
    """The least common denominator, if all the values are fractions and it fits in a machine integer."""
    common = 1
    for value in values:
        if type(value) is not fmpq or (common := math.lcm(common, int(value.q))) >= 2**63:
            return None
    return common


def occurring(indices: Indices) -> Indices:
    """The distinct indices, in order. `np.unique` is slower, and its first call imports all of `numpy.ma`."""
    return np.flatnonzero(np.bincount(indices))


def is_constant(values: Numbers) -> bool:
    """Whether all the entries are equal."""
    return values.size == 0 or bool((few_twice(values) == values.flat[0]).all())


def power_of_two(exponent: int) -> fmpq:
    return fmpq(fmpz(1) << exponent) if exponent >= 0 else fmpq(1, fmpz(1) << -exponent)


def magnitude(value: fmpq) -> int:
    """An integer within 1 of log₂|value|."""
    return value.p.bit_length() - value.q.bit_length()


def round_down(value: fmpq, bits: int) -> fmpq:
    """The largest number not above `value` with about `bits` significant binary digits."""
    unit = power_of_two(magnitude(value) - bits)
    return (value / unit).floor() * unit


def round_up(value: fmpq, bits: int) -> fmpq:
    """The smallest number not below `value` with about `bits` significant binary digits."""
    return -round_down(-value, bits)


def from_float(value: float) -> fmpq:
    """The exact binary value of a float."""
    return fmpq(*float(value).as_integer_ratio())


def to_float(value: fmpq) -> float:
    """The nearest float, which is infinite for a fraction out of range."""
    try:
        return float(value)
    except OverflowError:
        return np.inf if value > 0 else -np.inf


def to_floats(values: Numbers) -> Floats:
    """`to_float` of each entry."""
    try:
        return once_each(lambda kinds: kinds.astype(float), values)
    except OverflowError:
        return np.array([to_float(value) for value in values.flat]).reshape(values.shape)
