"""Reads tables of features, for states or for pairs of a state and an action."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import ONE, Numbers, filled, nonzero, vector
from theorems.linalg.numbers.integers import all_rational
from theorems.linalg.numbers.repeats import distinct, few_twice
from theorems.linalg.numbers.tables import SparseTable, is_worth_keeping_sparse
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
from verify.models.parse.raw import Document, Raw
from verify.models.parse.rounding import rounding_of
from verify.models.parse.shapes import Names, Triples, raw_triples, require_known_keys, required
from verify.models.parse.tables import Labelled
from verify.support import limits


def features_given(document: Document) -> tuple[str, Raw]:
    """The key that gives the features, and what it holds."""
    if "action_features" in document and "features" in document:
        raise InputError("`features` and `action_features` are both given. Keep one.")
    key = "action_features" if "action_features" in document else "features"
    return key, required(document, key, "Give a row of numbers for each state.")


def is_one_hot(raw: object) -> bool:
    return isinstance(raw, str) and raw == "one-hot"


def state_count(raw: Raw) -> int:
    """How many states a table of features describes."""
    if is_sparse(raw):
        return int(raw.shape[0])
    if _lists_sparse_rows(raw):
        raw = raw["sparse_rows"]
    with located("features"):
        raw = plain(raw)
    if is_list(raw) or isinstance(raw, Mapping):
        return len(raw)
    raise InputError(f"features: expected a row for each state, or `one-hot`, found {described(raw)}.")


def read_features(raw: Raw, states: Names, reader: EntryReader) -> Numbers:
    """Read a row for each state. A wide table that is mostly zero stays sparse."""
    if is_one_hot(raw):
        diagonal = np.arange(len(states))
        return _from_entries(Triples(diagonal, diagonal, np.ones_like(diagonal)), states, len(states), reader)
    if _lists_sparse_rows(raw) or (is_sparse(raw) and raw.ndim == 2 and raw.shape[0] == len(states)):
        return _read_sparse(raw, states, reader)
    if isinstance(raw, str):
        raise InputError(f"features: expected a row for each state, or `one-hot`, found {described(raw)}.")
    if len(getattr(raw, "shape", ())) == 2:
        _require_size(*raw.shape)
    with located("features"):
        rows = states.row(raw)
    return _table(rows, lambda state: f"features: {states.at(state)}", reader)


def _lists_sparse_rows(raw: Raw) -> bool:
    return isinstance(raw, Mapping) and "sparse_rows" in raw


def _read_sparse(raw: Raw, states: Names, reader: EntryReader) -> Numbers:
    """Read a SciPy matrix, or a `width` and `sparse_rows`, each of which maps the numbers of features to values."""
    with located("features"):
        if not is_sparse(raw):
            require_known_keys(raw, ("width", "sparse_rows"))
        width = str(raw.shape[1] if is_sparse(raw) else required(raw, "width", "Give the number of features."))
        if not (width.isascii() and width.isdigit() and len(width) < 20 and int(width)):
            raise InputError(f"width: expected a whole number of features, at least 1, found {described(width)}.")
        rows = raw if is_sparse(raw) else states.row(raw["sparse_rows"])
    limits.require_at_most(limits.SPARSE_FEATURES, int(width), "features")
    columns = Names("feature", list(map(str, range(int(width)))))
    return _from_entries(raw_triples(rows, "features", states, columns, blank_rows=False), states, len(columns), reader)


def _from_entries(given: Triples, states: Names, width: int, reader: EntryReader) -> Numbers:
    """Make a table from its entries that are not 0.

    It stays sparse unless it has parameters or looks rounded, since both of those need the full table.
    """
    shape = (len(states), width)
    limits.require_at_most(limits.SPARSE_FEATURES, width, "features")
    if is_worth_keeping_sparse(shape, len(given.rows)):
        values = reader.numbers(given.values, lambda at: f"features: {states.at(given.rows[at])}")
        rounded = not reader.exact_features and rounding_of(given.values, 1, reader.maybe_saved) is not None
        # Where one number stands throughout, as in normalised tile coding, its rounding only scales the table.
        rounded = rounded and len(distinct(values[nonzero(values)])[0]) > 1
        if all_rational(values) and not rounded:
            return SparseTable.of(shape, given.rows, given.columns, values)
        if rounded and (width > limits.FEATURES or len(states) * width > limits.TABLE_ENTRIES):
            raise InputError(
                "features: they look rounded, and the table is too large to test whether rounding hides a dependence "
                "among them. If they are meant exactly as written, add `exact_features: true`."
            )
    _require_size(*shape)
    table = np.zeros(shape, dtype=getattr(given.values, "dtype", object))
    table[given.rows, given.columns] = given.values
    return _table(table, lambda state: f"features: {states.at(state)}", reader)


def read_action_features(raw: Raw, states: Names, actions: Names, reader: EntryReader) -> Numbers:
    """A table of shape (states, actions, features). A pair that is left out has None for its entries."""
    pairs = len(states) * len(actions)
    if is_one_hot(raw):
        limits.require_at_most(limits.SPARSE_FEATURES, pairs, "features")
        raw = np.eye(pairs, dtype=np.int8).reshape(len(states), len(actions), pairs)
    if _is_identity(raw, len(states), len(actions)):
        limits.require_at_most(limits.SPARSE_FEATURES, pairs, "features")
        table = filled((pairs, pairs))
        np.fill_diagonal(table, ONE)
        return table.reshape(raw.shape)
    with located("action_features"):
        by_state = states.row(raw, default={})
    given: list[int] = []
    rows: list[Raw] = []
    for state, by_action in enumerate(by_state):
        with located(f"action_features: {states.at(state)}"):
            for action, row in zip(*actions.sparse_row({} if by_action is None else by_action), strict=True):
                if not _is_blank(row):
                    given.append(state * len(actions) + action)
                    rows.append(row)
    if not rows:
        raise InputError("action_features: give a row for each state and action.")

    def place(row: int) -> str:
        return f"action_features: {states.at(given[row] // len(actions))}, {actions.at(given[row] % len(actions))}"

    table = _table(rows, place, reader)
    _require_size(pairs, table.shape[1])
    result = filled((pairs, table.shape[1]), None)
    result[given] = table
    return result.reshape(len(states), len(actions), -1)


def _is_identity(raw: Raw, states: int, actions: int) -> bool:
    """Whether an array of integers gives the pairs their one-hot features. Those may be as many as sparse features."""
    pairs = states * actions
    if not (isinstance(raw, np.ndarray) and raw.dtype.kind in "iu" and raw.shape == (states, actions, pairs)):
        return False
    return np.count_nonzero(raw) == pairs and bool((raw.reshape(pairs, pairs).diagonal() == 1).all())


def _is_blank(row: Raw) -> bool:
    entries = row.values() if isinstance(row, Mapping) else row
    return row is None or (is_row(row) and len(row) > 0 and all(entry is None for entry in entries))


def _require_size(rows: int, width: int) -> None:
    limits.require_at_most(limits.FEATURES, width, "features")
    limits.require_at_most(limits.TABLE_ENTRIES, rows * width, "entries in the table of features")


def _table(rows: Sequence[Raw] | Numbers, place: Place, reader: EntryReader) -> Numbers:
    """Read equally long rows into a full table, and tell the reader how they seem to have been rounded."""
    flat: Raw
    if isinstance(rows, np.ndarray) and rows.ndim == 2:
        width, flat = rows.shape[1], rows.ravel()
    else:
        rows = _as_rows(rows, place, reader)
        width = len(rows[0])
        for position, row in enumerate(rows):
            if len(row) != width:
                raise InputError(
                    f"{place(position)}: has {len(row)} features, but the first row has {width}. "
                    "Give every row the same length."
                )
        flat = vector(chain.from_iterable(rows))
        if bool in set(map(type, few_twice(flat))):
            flat = [int(entry) if type(entry) is bool else entry for entry in flat]
    if not width:
        raise InputError(f"{place(0)}: there must be at least one feature.")
    _require_size(len(rows), width)
    table = reader.numbers(flat, lambda position: f"{place(position // width)}, feature {position % width}")
    if not reader.exact_features:
        reader.feature_rounding = rounding_of(flat, width, reader.maybe_saved and reader.feature_names is None)
    return table.reshape(len(rows), width)


def _as_rows(raws: Sequence[Raw] | Numbers, place: Place, reader: EntryReader) -> list[Raw]:
    """Make each row a list. A single feature may lack brackets, and features with names are matched by them."""
    if set(map(type, raws)) == {list}:
        return list(raws)
    rows: list[Raw] = [raw if type(raw) is list else as_vector(raw) for raw in raws]
    rows = [row.entries if isinstance(row, Labelled) and row.counted else row for row in rows]
    named = [position for position, row in enumerate(rows) if isinstance(row, Mapping)]
    if named:
        if len(named) < len(rows):
            raise InputError(f"{place(named[0])}: its features have names, and those of other rows have none.")
        labels = getattr(rows[0], "labels", None)
        names = Names("feature", [str(name) for name in rows[0]])
        for position, row in enumerate(rows):
            if labels is not None and getattr(row, "labels", None) is labels:
                rows[position] = row.entries
            else:
                with located(place(position)):
                    rows[position] = names.row({str(name): entry for name, entry in row.items()})
        reader.feature_names = names.labels
    return [row if is_list(row) else [row] for row in rows]
