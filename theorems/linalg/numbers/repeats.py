"""Finds the entries of an object array that are one and the same object, without looking inside any.

Models repeat a few numbers many times, and the readers give equal entries one object. An operation on a fraction costs
ten times as much as finding that it was done before.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LONG_FROM = 2048
_SAMPLE = 1024
_SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)
"""2⁶⁴ over the golden ratio, the multiplier of Fibonacci hashing."""


def addresses(values: NDArray[Any]) -> NDArray[np.uint64]:
    """The `id` of each entry of an object array, in one row. Those are what its bytes hold."""
    return np.frombuffer(values.ravel().tobytes(), dtype=np.uintp).astype(np.uint64, copy=False)


def distinct(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The distinct *objects* in an array, in order of appearance, and the position of each entry among them."""
    flat = values.ravel().astype(object, copy=False)
    examples, positions = _classes([addresses(flat)])
    return flat[examples], positions.reshape(values.shape)


def is_repetitive(*arrays: NDArray[Any]) -> bool:
    """Whether object arrays of one shape are long, and a stretch of them already repeats many combinations."""
    if (size := arrays[0].size) < _LONG_FROM or any(x.dtype != object or x.shape != arrays[0].shape for x in arrays):
        return False
    stretch = slice(size // 2, size // 2 + _SAMPLE)
    return 4 * len(_classes([addresses(x.flat[stretch]) for x in arrays])[0]) <= 3 * _SAMPLE


def few_twice(values: NDArray[Any]) -> NDArray[Any]:
    """Every entry of an array, in one row, and without the repeats if there are many."""
    return distinct(values)[0] if is_repetitive(values) else values.ravel()


def once_each(function: Callable[..., Any], *operands: Any) -> Any:
    """function(*operands), for a function that acts entry by entry on arrays and single numbers.

    Where the arrays repeat their objects, it is applied once to each combination, and so its results repeat too.
    """
    arrays = [x for x in operands if isinstance(x, np.ndarray)]
    if not (arrays and is_repetitive(*arrays)):
        return function(*operands)
    examples, positions = _classes([addresses(x) for x in arrays])
    results = function(*(x.ravel()[examples] if isinstance(x, np.ndarray) else x for x in operands))
    return results[positions].reshape(arrays[0].shape)


def _classes(columns: Sequence[NDArray[np.uint64]]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The first row with each combination in the columns, and the position of each row's combination among those."""
    count = len(columns[0])
    if not (varying := [column for column in columns if (column != column[:1]).any()]):
        return np.zeros(min(count, 1), dtype=np.int64), np.zeros(count, dtype=np.int64)
    hashes = varying[0] * _SCRAMBLER
    for column in varying[1:]:
        hashes = (hashes ^ column) * _SCRAMBLER
    rows = np.arange(count)
    alike = _representatives(varying, hashes, rows)
    examples = np.flatnonzero(alike == rows)
    rows[examples] = np.arange(len(examples))
    return examples, rows[alike]


def _representatives(
    columns: Sequence[NDArray[np.uint64]], hashes: NDArray[np.uint64], rows: NDArray[np.int64]
) -> NDArray[np.int64]:
    """For each of the rows 0, 1, …, the first that equals it.

    Each slot of a hash table keeps the first of the rows that fall in it. Rows that differ from that one try again.
    """
    bits = len(rows).bit_length() + (4 if len(rows) < _LONG_FROM else 0)
    slots, table = (hashes >> np.uint64(64 - bits)).view(np.int64), np.empty(1 << bits, dtype=np.int64)
    table[slots[::-1]] = rows[::-1]
    found = table[slots]
    left = np.flatnonzero(np.logical_or.reduce([column[found] != column for column in columns]))
    if len(left):
        found[left] = left[_representatives([x[left] for x in columns], hashes[left] * _SCRAMBLER, rows[: len(left)])]
    return found
