"""What `sweep` returns: a table with a row for each cell."""

import csv
import io
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import to_float
from theorems.mean.dynamics import MeanVerdict
from theorems.methods.notation import RuleReading
from verify.results.display import Displayed
from verify.results.values import Enclosure, Exact, Value, as_flint, to_json
from verify.support.writing import write_whole

FORMAT = "tdverify-sweep/1"
ERRORS = ("error", "best_error")


@dataclass(frozen=True)
class Outcome:
    stability: MeanVerdict | None = None
    """None if the cell failed, and then `note` says why."""
    error: Value | None = None
    """At the limit, and None without one."""
    best_error: Value | None = None
    note: str = ""


@dataclass(frozen=True, repr=False)
class Sweep(Displayed, Sequence[Mapping[str, Any]]):
    """Each row maps `columns` to its settings, and to the fields of its `Outcome`. Numbers are exact or enclosed."""

    format: str
    name: str
    columns: tuple[str, ...]
    rows: tuple[Mapping[str, Any], ...]
    feature_sets: Mapping[Any, Any] = field(compare=False)
    """By their entries in the column `features`."""
    readings: tuple[RuleReading, ...] = field(default=(), compare=False, kw_only=True)
    """The equations that were read from any rules of your own."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        return self.rows[index]

    @property
    def failures(self) -> list[Mapping[str, Any]]:
        return [row for row in self.rows if row["stability"] is None]

    def _in_floats(self) -> Iterator[list[Any]]:
        return ([_float(row[column]) for column in self.columns] for row in self.rows)

    def to_pandas(self) -> Any:
        """A DataFrame. Numbers are floats, and an error is NaN where there is none."""
        try:
            import pandas
        except ImportError:
            raise InputError("to_pandas needs pandas. Install it, or use to_csv.") from None
        return pandas.DataFrame(self._in_floats(), columns=self.columns).astype(dict.fromkeys(ERRORS, float))

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str:
        """The same table as text, with an empty entry for None. With a path, it is also written there."""
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([self.columns, *self._in_floats()])
        if path is not None:
            write_whole(Path(path), text.getvalue())
        return text.getvalue()

    def to_dict(self) -> dict[str, Any]:
        return to_json({key: getattr(self, key) for key in ("format", "name", "columns", "rows", "feature_sets")})


def _float(entry: Any) -> Any:
    if isinstance(entry, Exact):
        return to_float(as_flint(entry))
    return float(entry) if isinstance(entry, Enclosure) else entry
