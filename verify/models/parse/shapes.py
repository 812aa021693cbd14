"""Reads the names of states and actions, and the tables that they index.

A row of such a table is a list in the order of the names, or a mapping by name.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import chain

import numpy as np
from flint import fmpq

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import ZERO, Indices, Mask, Numbers, filled, nonzero, vector
from theorems.linalg.numbers.repeats import distinct
from verify.models.parse.entries import (
    EntryReader,
    Place,
    as_vector,
    described,
    is_list,
    is_row,
    is_sparse,
    located,
    plain,
)
from verify.models.parse.expressions import quoted
from verify.models.parse.raw import Document, Raw, as_array, blanks_in
from verify.models.parse.tables import Labelled
from verify.support import limits

_NUMERAL = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?")
_OTHER_NAMES = {
    **dict.fromkeys(("gamma", "γ"), "discount"),
    **dict.fromkeys(("λ", "lam"), "lambda"),
    **dict.fromkeys(("next_state", "to"), "next"),
    **dict.fromkeys(("done", "terminated"), "terminal"),
    **dict.fromkeys(("p", "prob"), "probability"),
    **dict.fromkeys(("target_policy", "policy", "pi"), "target"),
    **dict.fromkeys(("behavior_policy", "behaviour_policy", "mu"), "behavior"),
    "phi": "features",
    "from": "state",
}


def suggestion(word: str, choices: Collection[str]) -> str:
    """A sentence such as " Did you mean `x`?", or nothing if no choice is close."""
    import difflib

    close = difflib.get_close_matches(unicodedata.normalize("NFKC", word[:100]).lower(), list(choices)[:1000], n=1)
    return f" Did you mean `{close[0]}`?" if close else ""


def require_known_keys(found: Collection[object], allowed: Collection[str]) -> None:
    for key in found:
        if key not in allowed:
            meant = _OTHER_NAMES.get(str(key).lower())
            hint = suggestion(str(key), allowed) or f" The keys are {', '.join(allowed)}."
            if meant in allowed:
                hint = f" Did you mean `{meant}`{' (in Python, lambda_)' if meant == 'lambda' else ''}?"
            elif key in ("terminal", "truncated"):
                hint = f" Put `{key}: true` on each row of `transitions` that ends an episode."
            elif str(key).partition(":")[0] in allowed:
                hint = " Put a space after the colon."
            raise InputError(f"unknown key {quoted(str(key))}.{hint}")


def required(document: Document, key: str, advice: str) -> Raw:
    if key not in document:
        raise InputError(f"`{key}` is missing. {advice}")
    return document[key]


def value_of_name(name: str) -> Decimal | None:
    """The number that a name spells, if it spells one."""
    return Decimal(name) if _NUMERAL.fullmatch(name) else None


def as_name(raw: object) -> str:
    if isinstance(raw, bool) or not isinstance(raw, str | int | float | np.integer | np.floating):
        raise InputError(f"expected a name or a number, found {described(raw)}.")
    # Editors differ in how they store accents, and two spellings that look alike are one name.
    return unicodedata.normalize("NFC", str(raw))


@dataclass(frozen=True)
class Names:
    """The states or the actions of a model. Without given names they are 0, 1, ..."""

    kind: str
    labels: Sequence[str]
    inferred: bool = False
    """Whether they were gathered from a table. The user then gave no order, so nothing can be matched by position."""

    @classmethod
    def read(cls, kind: str, raw: Raw, count_if_unnamed: int) -> "Names":
        """Read a list of names or a count. If `raw` is None, there are `count_if_unnamed` of them."""
        limit = limits.STATES if kind == "state" else limits.ACTIONS
        with located(f"{kind}s"):
            raw = raw.entries if isinstance(raw := as_vector(raw), Labelled) else raw
            if not is_list(raw):
                if raw is not None and not (str(raw).isascii() and str(raw).isdigit() and len(str(raw)) < 20):
                    raise InputError(f"expected a list of names or a count, found {described(raw)}.")
                raw = range(min(count_if_unnamed if raw is None else int(raw), 2**62))
            limits.require_at_most(limit, len(raw), "their number")
            labels = list(map(str if isinstance(raw, range) else as_name, raw))
            if not labels:
                raise InputError("there must be at least one.")
            if len(set(labels)) < len(labels):
                raise InputError(f"the name {quoted(Counter(labels).most_common(1)[0][0])} is repeated. Keep one.")
            return cls(kind, labels)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def numbered(self) -> bool:
        """Whether the names are just 0, 1, … in order."""
        return all(label == str(position) for position, label in enumerate(self.labels))

    @cached_property
    def by_position(self) -> bool:
        """Whether a number means a position. It never does where some name is a number."""
        return self.numbered or not (self.inferred or any(map(_NUMERAL.fullmatch, self.labels)))

    @cached_property
    def positions(self) -> dict[str, int]:
        positions = {label: position for position, label in enumerate(self.labels)}
        if self.by_position and not self.numbered:
            positions |= {str(position): position for position in range(len(self))}
        return positions

    @cached_property
    def _by_value(self) -> dict[Decimal | None, int | None]:
        """1 and 1.0 are one number, and containers turn each into the other. Two names of one value match neither."""
        found: dict[Decimal | None, int | None] = {None: None}
        for name, position in self.positions.items():
            value = value_of_name(name)
            found[value] = None if value in found else position
        return found

    def find(self, raw: object) -> int | None:
        """The position that a name or a number refers to, or None."""
        name = unicodedata.normalize("NFC", str(raw))
        return self.positions[name] if name in self.positions else self._by_value.get(value_of_name(name))

    def index(self, raw: object) -> int:
        """The position that a name or a number refers to. If there is none, the error suggests what was meant."""
        if type(raw) is str and raw in self.positions:
            return self.positions[raw]
        if (position := self.find(name := as_name(raw))) is not None:
            return position
        if self.numbered:
            naming = "" if self.kind == "feature" else f"; to use names, list them under `{self.kind}s`"
            hint = f" They are numbered 0 to {len(self) - 1}{naming}."
        elif self.inferred:
            hint = suggestion(name, self.labels) or f" The {self.kind}s are those that the transitions name."
        elif value_of_name(name) is not None and not self.by_position:
            hint = (
                f" Here a number is a name and not a position, and the first {self.kind} is {quoted(self.labels[0])}."
            )
        else:
            hint = suggestion(name, self.labels) or f" List it under `{self.kind}s`."
        raise InputError(f"there is no {self.kind} {quoted(name)}.{hint}")

    def indices(self, raw: Sequence[Raw] | Numbers, place: Place) -> Indices:
        """Apply `index` to a whole column, with short cuts for the usual cases."""
        if isinstance(raw, np.ndarray) and raw.dtype.kind in "iu":
            if self.by_position and ((raw >= 0) & (raw < len(self))).all():
                return raw.astype(np.int64)
            raw = raw.tolist()
        kinds, places = distinct(as_array(raw))
        with suppress(KeyError, TypeError):
            names = map(str, kinds) if set(map(type, kinds)) <= {str, int} else kinds
            return np.fromiter(map(self.positions.__getitem__, names), dtype=np.int64, count=len(kinds))[places]
        result = np.zeros(len(raw), dtype=np.int64)
        for position, entry in enumerate(raw):
            with located(place(position)):
                result[position] = self.index(entry)
        return result

    def references(self, positions: Indices) -> Numbers:
        """The entries that `indices` would read as these positions."""
        return positions if self.by_position else vector(self.labels)[positions]

    def at(self, position: int) -> str:
        """A place for a message, such as "state low"."""
        return f"{self.kind} {self.labels[position]}"

    def require_order(self) -> None:
        if self.inferred and len(self) > 1:
            raise InputError(
                f"the {self.kind}s were gathered from a table, which gives them no order. Label this by {self.kind} "
                f"too, or list them in order under `{self.kind}s`."
            )

    def without_count(self, raw: Raw) -> Raw:
        """Take data for a plain list if its only labels are the count 0, 1, … that pandas gives it."""
        if not (isinstance(raw, Labelled) and raw.counted):
            return raw
        if not self.by_position:
            found = [self.find(count) for count in raw]
            if None not in found and found != list(raw):
                raise InputError(
                    f"its labels 0, 1, ... could be positions, or the {self.kind}s of those names. Give it the "
                    f"{self.kind}s as its index, under the name `{self.kind}`."
                )
        return raw.entries

    def without_lone_column(self, raw: Raw) -> Raw:
        """A table with one column is that column, unless one of these names heads it."""
        if not isinstance(raw, Labelled) or (column := raw.only_column) is None:
            return raw
        headings = {str(label) for row in raw.entries for label in row}
        if headings == {"0"} and len(self) > 1:
            # That is how pandas heads a column that has no name.
            raise InputError(f"its one column may or may not be that of {self.at(0)}. Head it with a word.")
        return raw if any(self.find(heading) is not None for heading in headings) else column

    def sparse_row(self, raw: Raw) -> tuple[Sequence[int], Sequence[Raw]]:
        """The positions that a list or a mapping gives, and its entries for them."""
        raw = self.without_count(as_vector(raw) if is_sparse(raw) and raw.shape[0] != len(self) else plain(raw))
        if isinstance(raw, Labelled) and raw.kind not in (None, self.kind):
            raise InputError(f"expected an entry for each {self.kind}, but its labels are headed `{raw.kind}`.")
        if isinstance(raw, Mapping):
            positions = [self.index(name) for name in raw]
            if len(set(positions)) < len(positions):
                raise InputError(f"{self.at(Counter(positions).most_common(1)[0][0])} is given twice. Keep one.")
            return positions, list(raw.values())
        if not is_list(raw):
            raise InputError(f"expected a list with one entry for each {self.kind}, found {described(raw)}.")
        self.require_order()
        if len(raw) != len(self):
            raise InputError(f"expected {len(self)} entries, one for each {self.kind}, but found {len(raw)}.")
        return range(len(self)), raw

    def row(self, raw: Raw, default: Raw = None) -> Sequence[Raw]:
        """One entry for each name. A mapping may leave names out only if there is a default."""
        positions, entries = self.sparse_row(raw)
        if isinstance(positions, range):
            return entries
        given = dict(zip(positions, entries, strict=True))
        if default is None and len(given) < len(self):
            raise InputError(f"{self.at(min(set(range(len(self))) - set(given)))} is missing. Give every {self.kind}.")
        return [given.get(position, default) for position in range(len(self))]


@dataclass(frozen=True, eq=False)
class Triples:
    """A sparse table: values[i] stands in row rows[i] and column columns[i]."""

    rows: Indices
    columns: Indices
    values: Raw

    @cached_property
    def blanks(self) -> Mask:
        return blanks_in(self.values)

    def select(self, chosen: Mask) -> "Triples":
        if chosen.all():
            return self
        return Triples(self.rows[chosen], self.columns[chosen], as_array(self.values)[chosen])

    def without_zeros(self) -> "Triples":
        return self.select(nonzero(self.values))

    def dense(self, shape: tuple[int, int], blank: fmpq | None = ZERO) -> Numbers:
        limits.require_at_most(limits.TABLE_ENTRIES, shape[0] * shape[1], "entries in the full table")
        table = filled(shape, blank)
        table[self.rows, self.columns] = self.values
        return table


def per_state(raw: Raw, key: str, states: Names, reader: EntryReader, default: Raw = None) -> Numbers:
    """Read one number for all states, or one for each."""
    with located(key):
        raw = as_vector(raw)
        row = states.row(raw, default) if is_row(raw) else None
    if row is None:
        return filled(len(states), reader.numbers([raw], lambda _: key)[0])
    return reader.numbers(row, lambda state: f"{key}: {states.at(state)}")


def raw_triples(raw: Raw, key: str, rows: Names, columns: Names, blank_rows: bool) -> Triples:
    """The entries of a table whose rows are lists or mappings, still unread. With `blank_rows`, a row may be None."""
    with located(key):
        shape = (len(rows), len(columns))
        raw = raw if is_sparse(raw) and raw.shape == shape else plain(raw)
        if getattr(raw, "shape", None) == shape and raw.dtype.kind in "fiub":
            rows.require_order()
            columns.require_order()
            if is_sparse(raw):
                table = raw.tocoo(copy=True)
                table.sum_duplicates()
                return Triples(table.row.astype(np.int64), table.col.astype(np.int64), table.data)
            where = np.nonzero(raw)
            return Triples(where[0], where[1], raw[where])
        given = rows.row(raw, default={})
    return triples_of_rows([{} if row is None and blank_rows else row for row in given], key, rows, columns)


def triples_of_rows(table: Sequence[Raw], key: str, rows: Names, columns: Names) -> Triples:
    width = len(columns)
    if not columns.inferred and set(map(type, table)) == {list} and set(map(len, table)) == {width}:
        places = np.arange(len(table) * width)
        return Triples(places // width, places % width, vector(chain.from_iterable(table)))
    parts = []
    try:
        for row in table:
            parts.append(columns.sparse_row(row))
    except InputError as error:
        raise InputError(f"{key}: {rows.at(len(parts))}: {error}") from None
    return Triples(
        np.repeat(np.arange(len(rows)), [len(positions) for positions, _ in parts]),
        np.fromiter(chain.from_iterable(positions for positions, _ in parts), dtype=np.int64),
        list(chain.from_iterable(entries for _, entries in parts)),
    )
