"""Finds how a table of features was rounded, as far as its digits show.

`build/dependence.py` uses that to tell real directions from rounding.
The rule is specified in docs/reference/floats.md.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from theorems.linalg.numbers.arrays import Floats, Mask
from theorems.linalg.numbers.repeats import distinct
from verify.models.parse.floats import PRECISIONS, Digits, as_rounded_float, is_print_of, precision_of, printed_text
from verify.models.parse.raw import Raw, as_array

_SAMPLE = 4096
_LEAST_SAMPLE_OF_A_COLUMN = 32
_MANY_ENTRIES = 10
_FLOAT_DIGITS = 17
_NEARLY_FULL_DIGITS = 13
_AS_SAVED = re.compile(r"-?[0-9]\.[0-9]{0,11}[1-9]")


class Printing(NamedTuple):
    """How some numbers came to be inexact."""

    noise: float
    """The relative error of the floats that they were computed in."""
    digits: Digits | None = None
    """Where they were then cut off, if that shows."""
    clear: bool = True
    """If not, the numbers are short enough to have been typed, and only their count suggests otherwise."""
    noise_shows: bool = True
    """If not, there are too few digits to tell the width of the floats, and the narrower one is assumed."""

    @property
    def cut_short(self) -> bool:
        return self.digits is not None and self.digits.significant < _NEARLY_FULL_DIGITS

    def errors(self, values: Floats) -> Floats:
        """A bound on what each value lost in being cut off."""
        return self.digits.errors(values) if self.digits else np.zeros(values.shape)


@dataclass(frozen=True, eq=False)
class Rounding:
    """Two accounts of how a table was rounded. None stands for no sign of rounding."""

    table: Printing | None
    """If one program printed the whole table."""
    columns: Sequence[Printing | None]
    """If each column has a source of its own."""
    cut: Mask
    """The columns that could have lost digits in printing, unlike a bias or an indicator."""


@dataclass(frozen=True)
class _PrintedEntry:
    """An entry as it was given, with its text and its digits."""

    raw: Raw
    text: str
    digits: Digits

    @cached_property
    def as_float(self) -> np.floating | None:
        return as_rounded_float(self.raw)

    @cached_property
    def irregular_digits(self) -> int:
        """The count of digits other than 0 and 9, which is low in what people type, such as 1.0001 or 0.9999.

        A multiple of a power of 1/2, such as 0.125, counts as having none.
        """
        if 0 < self.digits.decimals < 16 and (float(self.text) * 2**self.digits.decimals).is_integer():
            return 0
        return sum(digit in "12345678" for digit in self.text.lower().partition("e")[0])


def rounding_of(flat: Raw, width: int, maybe_saved: bool) -> Rounding | None:
    """How a table was rounded, from its entries row after row.

    It is None if nothing shows a sign of rounding, or if `Model.save` wrote the table.
    """
    if isinstance(flat, np.ndarray) and flat.dtype.kind in "iub":
        return None
    size = max(_SAMPLE // width, _LEAST_SAMPLE_OF_A_COLUMN)
    columns = [_sample(flat[column::width], size) for column in range(width)]
    entries = list({entry.text: entry for column in columns for entry in column}.values())
    if maybe_saved and all(type(entry.raw) is str and _AS_SAVED.fullmatch(entry.text) for entry in entries):
        return None
    # No float has more digits than this to show, so they are exact, or else rounded far below what floats can test.
    beyond_floats = [entry for entry in entries if entry.digits.significant > _FLOAT_DIGITS]
    table = _printing(entries)
    if table is None:
        return None
    if any(entry.as_float is None for entry in beyond_floats) and table.digits:
        table = None
    cut = np.array([any(entry.digits.significant > 1 for entry in column) for column in columns])
    return Rounding(table, [_printing(column) for column in columns], cut)


def _sample(column: Raw, size: int) -> list[_PrintedEntry]:
    """Distinct entries that are not plainly whole, from all along the column."""
    if isinstance(column, np.ndarray) and column.dtype != object:
        kinds = list(np.unique(column[column != np.rint(column)] if column.dtype.kind == "f" else column))
    else:
        column = distinct(as_array(column))[0]
        kinds = list(dict.fromkeys(entry for entry in column if isinstance(entry, str | float | np.floating)))
        kinds = [entry for entry in kinds if not isinstance(entry, str) or "." in entry or "e" in entry.lower()]
    entries = [
        _PrintedEntry(raw, text, Digits.of(text))
        for raw in kinds[:: 1 + len(kinds) // size]
        if (text := printed_text(raw))
    ]
    return [entry for entry in entries if entry.digits.decimals > 0 or "e" in entry.text.lower()]


def _printing(entries: Sequence[_PrintedEntry]) -> Printing | None:
    """How these entries came to be inexact, or None if they could all have been typed."""
    if not entries:
        return None
    noises = [precision_of(entry.as_float).noise for entry in entries if entry.as_float is not None]
    digits = Digits.longest(entry.digits for entry in entries)
    longest = [e for e in entries if e.digits.decimals == digits.decimals or e.digits.significant == digits.significant]
    # One entry such as 0.5774 is enough; so are three such as 0.5704.
    irregular = sum(3 if entry.irregular_digits > 3 else entry.irregular_digits == 3 for entry in longest)
    clear = irregular >= 3 and (digits.decimals >= 4 or digits.significant >= 6)
    many = digits.decimals >= 2 and sum(entry.irregular_digits >= 2 for entry in longest) >= _MANY_ENTRIES
    if noises:
        return Printing(sorted(noises)[len(noises) // 2], digits if clear else None)
    if not (clear or many):
        return None
    width = 4 if all(is_print_of(entry.text, np.float32) for entry in entries) else 8
    return Printing(PRECISIONS[width].noise, digits, clear, noise_shows=digits.significant > PRECISIONS[4].typed_digits)
