"""Holds data that carries its own labels, from pandas or a CSV file, so that its rows can be matched by name.

pandas itself is never imported.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import vector
from verify.models.parse.raw import Raw, RawArray

LABEL_COLUMNS = ("state", "action", "next")
_INDEX_HEADINGS = ("", "Unnamed: 0")
"""What pandas writes above an index that has no name, and what it reads back."""
_LIKE_A_LABEL = frozenset({
    "s", "id", "index", "idx", "level_0", "name", "label", "states", "state_id", "state id", "state_index",
})  # fmt: skip
_KINDS = {"state": "state", "next": "state", "action": "action"}

Key: TypeAlias = tuple[Raw, RawArray]
"""A column of labels, with its heading."""


@dataclass(frozen=True, eq=False)
class Labelled(Mapping[Raw, Raw]):
    """A mapping that remembers its order, and any repeated label."""

    labels: Sequence[Raw]
    entries: Raw
    counted: bool = False
    """Whether the labels are only the count 0, 1, ... that pandas gives to data without any."""
    kind: str | None = None
    """Whether the labels are headed as states or as actions."""

    @cached_property
    def _by_label(self) -> dict[Raw, Raw]:
        return dict(zip(self.labels, self.entries, strict=True))

    def __getitem__(self, label: Raw) -> Raw:
        return self._by_label[label]

    def __iter__(self) -> Iterator[Raw]:
        return iter(self.labels)

    def __len__(self) -> int:
        return len(self.labels)

    def values(self) -> Raw:
        return self.entries

    @property
    def only_column(self) -> "Labelled | None":
        """The entries of a table that has one column."""
        if len(self) and isinstance(self.entries[0], Labelled) and all(len(row) == 1 for row in self.entries):
            return Labelled(self.labels, vector(row.entries[0] for row in self.entries), self.counted, self.kind)
        return None


@dataclass(frozen=True, eq=False)
class HeadedTable:
    """Columns under a header, with None in the blank cells. Those under `LABEL_COLUMNS` say what each row is about."""

    header: Sequence[Raw]
    columns: Sequence[RawArray]
    index: Sequence[Key] = ()
    """Other labels of the rows, which serve if no column is headed `state`."""
    counted: bool = False
    """Whether the header is only a count."""

    @classmethod
    def of(
        cls, header: Sequence[Raw], columns: Sequence[RawArray], index: Sequence[Raw], counted: bool
    ) -> "HeadedTable":
        """Make a table. A first column that is headed as pandas heads an index becomes the index."""
        if len(header) > 1 and header[0] in _INDEX_HEADINGS:
            header, columns, index = header[1:], columns[1:], [(None, columns[0])]
        header = list(map(_heading, header))
        for name, count in Counter(header).most_common(1):
            if count > 1 and name in LABEL_COLUMNS:
                raise InputError(f"the column `{name}` is repeated. Keep one.")
        return cls(header, columns, index, counted)

    def labelled(self) -> Labelled:
        """The table as nested mappings: one for each column of labels, and innermost the other cells of the row."""
        by_name = dict(zip(self.header, self.columns, strict=True))
        named = [name for name in LABEL_COLUMNS if name in by_name] if "state" in by_name else []
        keys = [(name, by_name[name]) for name in named] or list(self.index)
        rest = [position for position, name in enumerate(self.header) if name not in named]
        header, cells = [self.header[at] for at in rest], [self.columns[at] for at in rest]
        if not cells and len(keys) < 2:
            raise InputError("the table has no column of values.")
        self._require_clear_labels(bool(named))
        for heading, labels in keys:
            unlabelled = [row for row, label in enumerate(labels) if label is None]
            if cells and unlabelled:
                raise InputError(f"row {unlabelled[0] + 1} has no {heading or 'label'}. Fill it in, or remove the row.")
        if not cells:
            return _nested(keys[:-1], keys[-1][1])
        if len(cells) == 1 and len(keys) > 1:
            return _nested(keys, cells[0])
        alike = len({column.dtype for column in cells}) == 1
        grid = np.column_stack(cells if alike else [vector(column) for column in cells])
        rows = vector(Labelled(header, row, self.counted) for row in grid)
        return _nested(keys, rows) if keys else Labelled(range(len(rows)), rows, counted=True)

    def _require_clear_labels(self, by_state: bool) -> None:
        """A column of state numbers must not pass for a feature, nor the reverse."""
        if by_state:
            states = self.columns[list(self.header).index("state")]
            index = self.index[0][1] if len(self.index) == 1 else states
            if not _are_counts(index) and list(index) != list(states):
                raise InputError("the index and the column `state` give the rows different labels. Keep one.")
            if self.header[0] not in (*LABEL_COLUMNS, "probability") and _are_counts(states):
                raise InputError("the column `state` could hold labels or values. Put it first, or rename it.")
            return
        suspect = not self.index and len(self.header) > 1 and str(self.header[0]).lower() in _LIKE_A_LABEL
        if suspect and (_are_counts(self.columns[0]) or all(str(cell)[:1].isalpha() for cell in self.columns[0])):
            raise InputError(
                f"the column `{self.header[0]}` could label the states or hold values. If it labels them, head it "
                "`state`; if not, add such a column."
            )


def _heading(name: Raw) -> Raw:
    return name.lower() if isinstance(name, str) and name.lower() in LABEL_COLUMNS else name


def _are_counts(labels: RawArray) -> bool:
    return all(str(label).isdigit() for label in labels)


def _nested(keys: Sequence[Key], entries: RawArray) -> Labelled:
    """Group the entries by the first column of labels, each group by the second, and so on."""
    (heading, labels), *inner = keys
    if not inner:
        return Labelled(list(labels), entries, kind=_KINDS.get(heading))
    groups: dict[Raw, list[int]] = {}
    for position, label in enumerate(labels):
        groups.setdefault(label, []).append(position)
    parts = [_nested([(name, key[at]) for name, key in inner], entries[at]) for at in groups.values()]
    return Labelled(list(groups), parts, kind=_KINDS.get(heading))


def is_pandas(raw: object) -> bool:
    return hasattr(raw, "iloc")


def as_table(raw: Raw) -> HeadedTable | None:
    """A DataFrame, a NumPy array of records or a CSV file as a table; anything else gives None."""
    if isinstance(raw, np.ndarray) and raw.ndim == 1 and (fields := raw.dtype.names):
        return HeadedTable.of(fields, [np.asarray(raw[field]) for field in fields], (), counted=False)
    if not (is_pandas(raw) and raw.ndim == 2):
        return raw if isinstance(raw, HeadedTable) else None
    # `unstack` and `pivot` leave the name of the values above the headings.
    if raw.columns.nlevels == 2 and len(raw.columns.unique(0)) == 1:
        raw = raw.droplevel(0, axis=1)
    if _heading(raw.columns.name) == "state" and _heading(raw.index.name) in ("action", "next"):
        raw = raw.T
    header, columns = list(raw.columns), [_cells(column) for _, column in raw.items()]
    levels = _levels(raw.index)
    named = [(name, level) for name, level in levels if name in LABEL_COLUMNS and name not in header]
    if "state" not in (*header, *(name for name, _ in named)):
        named = []
    index = [(name, level) for name, level in levels if name not in dict(named)]
    # The other level of an index that has one named `state`.
    if named and index and "state" not in header:
        named += [("action" if "action" not in dict(named) else "next", index.pop(0)[1])]
    header, columns = [name for name, _ in named] + header, [level for _, level in named] + columns
    return HeadedTable.of(header, columns, index, _is_count(raw.columns))


def from_pandas(raw: Raw) -> Labelled:
    if raw.ndim == 1 and raw.index.nlevels == 1:
        return Labelled(
            list(_cells(raw.index)), _cells(raw), _is_count(raw.index), _KINDS.get(_heading(raw.index.name))
        )
    table = as_table(raw if raw.ndim == 2 else raw.to_frame("value"))
    assert table is not None
    return table.labelled()


def _is_count(index: Raw) -> bool:
    """Whether a pandas index is only the default 0, 1, …."""
    return index.name is None and (getattr(index, "start", None), getattr(index, "step", None)) == (0, 1)


def _levels(index: Raw) -> list[Key]:
    if _is_count(index):
        return []
    return [(_heading(name), _cells(index.get_level_values(level))) for level, name in enumerate(index.names)]


def _cells(column: Raw) -> RawArray:
    """The values in their own width, with None for whatever pandas counts as missing."""
    missing = np.asarray(column.isna())
    present = np.asarray(column[~missing].to_numpy())
    if not missing.any():
        return present
    cells = np.full(len(missing), None, dtype=object)
    cells[~missing] = vector(present)
    return cells
