"""Feature tables, and the care that float features need: rounding must not pass for an independent direction."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np
from flint import fmpq

from theorems.errors import InputError
from theorems.linalg.numbers import Floats, Numbers, distinct, filled, to_floats, vector
from theorems.linalg.spaces import row_space
from verify import limits
from verify.reading.entries import EntryReader, Place, described, is_list, located, plain
from verify.reading.expressions import Expression
from verify.reading.floats import as_rounded_float, noise_of
from verify.reading.shapes import Names

_LARGEST_DENOMINATOR = 1000


def state_count(raw: Any) -> int:
    """How many states a table of features describes."""
    if hasattr(raw, "shape") and raw.shape:
        return int(raw.shape[0])
    if is_list(raw) or isinstance(raw, Mapping):
        return len(raw)
    raise InputError(f"features: expected a row for each state, found {described(raw)}. A shorthand needs `states`.")


def read_features(raw: Any, states: Names, reader: EntryReader) -> Numbers:
    if isinstance(raw, str) and raw == "one-hot":
        _require_size(len(states), len(states))
        raw = np.eye(len(states), dtype=np.int8)
    if len(getattr(raw, "shape", ())) == 2:
        _require_size(*raw.shape)
    with located("features"):
        rows = states.row(raw)
    return _table(rows, lambda state: f"features: {states.at(state)}", reader)


def read_action_features(raw: Any, states: Names, actions: Names, reader: EntryReader) -> Numbers:
    """A table of shape (states, actions, features). A pair that is left out has None for its entries."""
    pairs = len(states) * len(actions)
    if isinstance(raw, str) and raw == "one-hot":
        _require_size(pairs, pairs)
        raw = np.eye(pairs, dtype=np.int8).reshape(len(states), len(actions), pairs)
    with located("action_features"):
        by_state = states.row(raw, default={})
    given: list[int] = []
    rows: list[Any] = []
    for state, by_action in enumerate(by_state):
        with located(f"action_features: {states.at(state)}"):
            for action, row in zip(*actions.sparse_row(by_action), strict=True):
                if row is not None:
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


def _require_size(rows: int, width: int) -> None:
    limits.require_at_most(limits.FEATURES, width, "features")
    limits.require_at_most(limits.TABLE_ENTRIES, rows * width, "entries in the table of features")


def _table(rows: Sequence[Any], place: Place, reader: EntryReader) -> Numbers:
    flat: Any
    if isinstance(rows, np.ndarray) and rows.ndim == 2:
        width, flat = rows.shape[1], rows.ravel()
    else:
        rows = [row if type(row) is list else _as_row(plain(row)) for row in rows]
        width = len(rows[0])
        for position, row in enumerate(rows):
            if len(row) != width:
                raise InputError(
                    f"{place(position)}: has {len(row)} features, but the first row has {width}. "
                    "Give every row the same length."
                )
        flat = list(chain.from_iterable(rows))
    if not width:
        raise InputError(f"{place(0)}: there must be at least one feature.")
    _require_size(len(rows), width)
    table = reader.numbers(flat, lambda position: f"{place(position // width)}, feature {position % width}")
    return _without_false_directions(table.reshape(len(rows), width), flat, reader)


def _as_row(raw: Any) -> Any:
    """A single feature may be written without brackets."""
    return raw if is_list(raw) else [raw]


def _without_false_directions(table: Numbers, raw: Any, reader: EntryReader) -> Numbers:
    """Make columns that are dependent but for rounding exactly dependent, or refuse."""
    noise = _rounding_noise(table, raw)
    if not noise or (reader.saw_expression and any(isinstance(entry, Expression) for entry in distinct(table)[0])):
        return table
    floats = to_floats(table)
    if not np.isfinite(floats).all():
        return table
    scales = np.abs(floats).max(axis=0)
    scales[scales == 0] = 1
    tolerance = 8 * noise * np.sqrt(table.shape[1])
    independent = _independent_columns(floats / scales, tolerance)
    if len(independent) == table.shape[1] or len(row_space(table).pivots) == len(independent):
        return table
    mended = table.copy()
    for column in sorted(set(range(table.shape[1])) - set(independent)):
        weights = np.linalg.lstsq((floats / scales)[:, independent], floats[:, column] / scales[column], rcond=None)[0]
        weights[np.abs(weights) < 64 * tolerance] = 0
        simple = vector(_simple(weight) for weight in weights * scales[column] / scales[independent])
        used = simple.astype(bool)
        mended[:, column] = table[:, independent][:, used] @ simple[used] if used.any() else fmpq(0)
        if np.abs(to_floats(mended[:, column]) - floats[:, column]).max() > tolerance * scales[column]:
            raise InputError(
                f"features: feature {column} is a combination of the earlier ones but for float rounding, and the "
                "combination is not one of simple fractions. Read exactly, the rounding would decide the verdict. "
                "Give the features as exact fractions, or remove that one."
            )
        if (mended[:, column] != table[:, column]).any():
            reader.changes.add(f"features: feature {column} was made exactly dependent, as it is but for rounding")
    return mended


def _rounding_noise(table: Numbers, raw: Any) -> float:
    """The relative rounding error in the entries, or 0 if all of them are as typed or are simple fractions."""
    values, positions = distinct(table)
    first = np.unique(positions.ravel(), return_index=True)[1]
    for value, position in zip(values, first.tolist(), strict=True):
        if isinstance(value, fmpq) and value.height_bits() > 12 and (rounded := as_rounded_float(raw[position])):
            return noise_of(rounded)
    return 0.0


def _independent_columns(columns: Floats, tolerance: float) -> list[int]:
    """The columns that stand clear of the span of those before them, by Gram–Schmidt applied twice."""
    columns = np.linalg.qr(columns, mode="r")
    basis = np.zeros((len(columns), 0))
    chosen = []
    for index, column in enumerate(columns.T):
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)
        if np.linalg.norm(rest) > tolerance * np.linalg.norm(column):
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
            chosen.append(index)
    return chosen


def _simple(weight: float) -> fmpq:
    nearest = Fraction(weight).limit_denominator(_LARGEST_DENOMINATOR)
    return fmpq(nearest.numerator, nearest.denominator)
