"""Reads rows of probabilities, and mends those that miss 1 by rounding alone.

The rules are specified in docs/reference/floats.md.
"""

from collections.abc import Sequence

import numpy as np
from flint import fmpq

from theorems.errors import InputError
from theorems.linalg.graphs import split_by
from theorems.linalg.numbers.arrays import Indices, Numbers, equal, nonzero, sum_by, to_floats, vector
from verify.models.parse.entries import EntryReader, Place
from verify.models.parse.expressions import Expression
from verify.models.parse.floats import PRECISIONS, Digits, as_rounded_float, precision_of, printed_text
from verify.models.parse.raw import Raw

_LARGEST_RESCALING = 0.02
_PRINTED_DIGITS = 4
"""From this length on, a row's digits say how it was printed."""
_USUAL_DIGITS = 6


def read_probabilities(
    reader: EntryReader, raw: Sequence[Raw] | Numbers, rows: Indices, width: int, place: Place, row_place: Place
) -> Numbers:
    """Read entries that should sum to 1 in each row. Entry i belongs to row rows[i].

    A row may have up to `width` entries, and leave out those that are 0.
    """
    values = reader.numbers(raw, place)
    known = np.ones(len(values), dtype=bool)
    if reader.expressions:
        known = ~np.isin(rows, rows[[isinstance(value, Expression) for value in values]])
    totals = sum_by(rows[known], values[known], int(rows.max(initial=0)) + 1)
    suspects = np.flatnonzero((~equal(totals, 1) & nonzero(totals))[rows])
    if not len(suspects):
        return values
    rounded = np.full(len(values), None, dtype=object)
    rounded[suspects] = vector(as_rounded_float(raw[position]) for position in suspects.tolist())
    floats = suspects[[entry is not None for entry in rounded[suspects]]]
    values = values.copy()
    values[floats] = reader.numbers(rounded[floats], lambda at: place(floats[at]))
    for row in split_by(rows[suspects], suspects):
        if values[row].sum() != 1 and all(0 <= value < 2 for value in values[row]):
            given, where = [raw[position] for position in row.tolist()], row_place(rows[row[0]])
            values[row] = _mended(reader, values[row], given, rounded[row], width, where)
    return values


def _mended(reader: EntryReader, values: Numbers, raw: list[Raw], rounded: Numbers, width: int, where: str) -> Numbers:
    """Make a row sum to 1 if rounding explains the gap. Any other row is left for `require_sums` to refuse."""
    total = values.sum()
    if (taker := _taker_of_gap(values, raw, rounded)) is not None:
        values[taker] += 1 - total
        reader.changes.add(f"{where}: one entry moved by {float(1 - total):.1e} so that the row sums to 1")
    elif abs(float(1 - total)) <= _printing_error(values, raw, width):
        if not reader.rescale:
            raise InputError(
                f"{where}: the probabilities sum to {_sum_as_text(total)}, not 1. If they were rounded in "
                "printing, add `rescale: true` (in Python, rescale=True) to divide such rows by their sums. Otherwise "
                "write repeating decimals as fractions, such as 1/3."
            )
        values = values / total
        reader.changes.add(f"{where}: the row summed to {_sum_as_text(total)}, and was rescaled to 1")
    return values


def _sum_as_text(total: fmpq) -> str:
    gap = float(total - 1)
    return f"{float(total):.15g}" if abs(gap) >= 1e-14 else f"1 {'+' if gap > 0 else '-'} {abs(gap):.2g}"


def _taker_of_gap(values: Numbers, raw: list[Raw], rounded: Numbers) -> int | None:
    """The entry that takes up a gap of the size of float noise, so that zeros, small and typed entries keep theirs."""
    gap, spread = float(1 - values.sum()), np.sqrt(len(values))
    by_size = np.argsort(to_floats(values), kind="stable")[::-1].tolist()
    floats = [at for at in by_size if rounded[at] is not None]
    precision = max(map(precision_of, [*rounded[floats], *raw]), key=lambda found: found.noise, default=PRECISIONS[8])
    if floats and abs(gap) <= spread * precision.noise and 2 * abs(gap) < float(values[floats[0]]):
        return int(floats[0])
    # In a saturated row such as (4.2e-18, 1.0), the entry that lost the gap to rounding shows no sign of it.
    allowed = precision.row_noise if floats else precision.noise * (gap < 0)
    return int(by_size[0]) if abs(gap) <= spread * allowed and printed_text(raw[by_size[0]]) else None


def _printing_error(values: Numbers, raw: list[Raw], width: int) -> float:
    """How far from 1 the sum can be if each entry was rounded to as many digits as the longest shows."""
    texts = {at: text for at, entry in enumerate(raw) if (text := printed_text(entry))}
    if not texts:
        return 0
    digits = Digits.longest(map(Digits.of, texts.values()))
    if digits.significant < _PRINTED_DIGITS:
        digits = Digits(digits.decimals, _USUAL_DIGITS)
    if digits.decimals < 2:
        return 0
    error = digits.errors(to_floats(values[list(texts)])).sum()
    if values.sum() < 1 and digits.decimals >= _PRINTED_DIGITS:
        # Entries that were rounded down to 0 may not be listed at all.
        error += max(width - len(raw), 0) * digits.errors(np.zeros(1))[0]
    return min(float(error) * (1 + 1e-9), _LARGEST_RESCALING)
