"""What `sweep` returns: a table with a row for each cell."""

import csv
import io
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import to_float
from theorems.mean.dynamics import MeanVerdict
from theorems.methods.notation import RuleReading
from verify.results.display import Displayed
from verify.results.records import Json, Record, to_json
from verify.results.values import Enclosure, Exact, Value, as_flint
from verify.support.text import printable
from verify.support.writing import write_whole

if TYPE_CHECKING:
    import pandas

FORMAT = "tdverify-sweep/1"
ERRORS = ("error", "best_error", "final_error")


@dataclass(frozen=True)
class RunOutcome(Record):
    """Of sampled runs with one batch and one choice of step sizes."""

    mean_square_stable: bool | None = None
    """None if it is undecided, the steps diminish, or the method learns nothing."""
    final_error: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Outcome(Record):
    stability: MeanVerdict | None = None
    """None if the cell failed, and then `note` says why."""
    error: Value | None = None
    """At the limit, and None without one."""
    best_error: Value | None = None
    note: str = ""
    runs: tuple[RunOutcome, ...] = ()
    """For each batch and step size, if any were given. Each gets a row of its own."""


@dataclass(frozen=True, repr=False)
class Sweep(Displayed, Record, Sequence[Mapping[str, Any]]):
    """Each row maps `columns` to its settings, and to the fields of its `Outcome`. Numbers are exact or enclosed."""

    format: str
    name: str
    columns: tuple[str, ...]
    rows: tuple[Mapping[str, Any], ...]
    feature_sets: Mapping[Any, Any] = field(compare=False)
    """By their entries in the column `features`."""
    readings: tuple[RuleReading, ...] = field(default=(), kw_only=True)
    """The equations that were read from any rules of your own."""
    ignores: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    """For each method whose mean update holds only for small steps, what that leaves out of account."""
    without_lambda: tuple[str, ...] = field(default=(), kw_only=True, compare=False)
    """The built-in methods that never read λ, although they were given one that is not 0."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int | slice | str) -> Any:
        """A row or several by position, or an attribute by name."""
        return Record.__getitem__(self, index) if isinstance(index, str) else self.rows[index]

    def __iter__(self) -> Iterator[Mapping[str, Any]]:
        return iter(self.rows)

    @property
    def failures(self) -> list[Mapping[str, Any]]:
        return [row for row in self.rows if row["stability"] is None and row.get("final_error") is None]

    def _in_floats(self) -> Iterator[list[object]]:
        return ([_float(row[column]) for column in self.columns] for row in self.rows)

    def to_pandas(self) -> "pandas.DataFrame":
        """A DataFrame. Numbers are floats, and an error is NaN where there is none."""
        try:
            import pandas
        except ImportError:
            raise InputError("to_pandas needs pandas. Install it, or use to_csv.") from None
        errors = {column: float for column in ERRORS if column in self.columns}
        return pandas.DataFrame(self._in_floats(), columns=self.columns).astype(errors)

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str:
        """The same table as text, with an empty entry for None. With a path, it is also written there.

        A name that a spreadsheet would run as a formula, such as =SUM(1), gets an apostrophe before it.
        """
        text = io.StringIO()
        rows = [self.columns, *self._in_floats()]
        csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in rows)
        if path is not None:
            write_whole(Path(path), text.getvalue())
        return text.getvalue()

    def to_json(self) -> dict[str, Json]:
        return to_json({key: getattr(self, key) for key in ("format", "name", "columns", "rows", "feature_sets")})


def _inert(cell: object) -> object:
    """Text that stays text in a spreadsheet. A control character is written out, since it could begin a new row."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _float(entry: object) -> object:
    if isinstance(entry, Exact):
        return to_float(as_flint(entry))
    return float(entry) if isinstance(entry, Enclosure) else entry
