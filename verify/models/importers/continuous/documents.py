"""Holds what the models of simulators and of logs share: counting outcomes into rows, and adding the user's keys."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from flint import fmpq

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Indices, Numbers, vector
from verify.models.importers.continuous.grids import Grid
from verify.models.importers.continuous.tiles import TileCoding
from verify.models.importers.shorthands import Indicators
from verify.models.parse.entries import is_list
from verify.models.parse.raw import Document, Raw

PER_STATE = ("features", "action_features", "lambda", "interest", "discount", "weighting", "behavior", "target")


def shares(counts: Indices, totals: Indices | int) -> Numbers:
    """The exact quotients counts/totals. Equal ones share an object, as entries that are read do."""
    pairs, positions = np.unique(np.column_stack(np.broadcast_arrays(counts, totals)), axis=0, return_inverse=True)
    return vector(fmpq(count, total) for count, total in pairs.tolist())[positions.ravel()]


def tallied(outcomes: Document, counts: Indices) -> dict[str, Raw]:
    """Columns of `transitions`: each distinct outcome once, with its share of the counts of its state and action."""
    kept = counts > 0
    columns, counts = {key: column[kept] for key, column in outcomes.items()}, counts[kept]
    # Nothing is asked of the state in which an episode terminates.
    columns["next"] = np.where(columns["terminal"], columns["state"], columns["next"])
    columns["truncated"] = columns["truncated"] & ~columns["terminal"]
    codes = [np.unique(column, return_inverse=True)[1] for column in columns.values()]
    _, first, row = np.unique(np.column_stack(codes), axis=0, return_index=True, return_inverse=True)
    columns = {key: column[first] for key, column in columns.items()}
    counts = np.bincount(row.ravel(), counts).astype(np.int64)
    _, pair = np.unique(columns["state"] * (columns["action"].max() + 1) + columns["action"], return_inverse=True)
    return columns | {"probability": shares(counts, np.bincount(pair, counts).astype(np.int64)[pair])}


def with_keys(
    document: Document, keys: Document, states: Grid | Sequence[int | str], notes: Sequence[str]
) -> dict[str, Raw]:
    """Add the user's keys to a document. Functions of a point or a name become functions of the state's position."""
    if "transitions" in keys:
        raise InputError("`transitions` cannot be given here. For a table of probabilities, use `from_dict`.")
    given = {key: value for key, value in keys.items() if value is not None}
    own = given.get("notes", [])
    notes = [*notes, *(own if is_list(own) else [own])]
    grid = states if isinstance(states, Grid) else None

    def by_number(raw: Raw) -> Raw:
        return _of_number(raw, states) if callable(raw) else raw

    for key in [key for key in PER_STATE if key in given]:
        value = given[key]
        if isinstance(value, TileCoding) and key in ("features", "action_features"):
            if grid is None:
                raise InputError(f"{key}: tile coding needs states that are points, and a `grid`.")
            given[key] = value.matrix(grid) if key == "features" else Indicators(value.active(grid).__getitem__)
            notes += value.notes(grid)
        elif isinstance(value, Indicators) and grid is None and _are_ids(states):
            given[key] = Indicators(by_number(value.labels))
        elif isinstance(value, Indicators):
            raise InputError(
                f"{key}: `one_hot` and `aggregation` are for numbered states. Give a function of the "
                + ("state's name, or 'one-hot'." if grid is None else "point, `tile_coding` or 'one-hot'.")
            )
        else:
            given[key] = by_number(value)
    if isinstance(given.get("targets"), Mapping):
        given["targets"] = {name: by_number(policy) for name, policy in given["targets"].items()}
    return {**document, **given, "notes": notes}


def _are_ids(states: Grid | Sequence[int | str]) -> bool:
    return not isinstance(states, Grid) and all(isinstance(state, int) for state in states)


def _of_number(function: Callable[..., Raw], states: Grid | Sequence[Raw]) -> Callable[..., Raw]:
    if isinstance(states, Grid):
        return lambda state, *action: function(states.points[state].copy(), *action)
    return lambda state, *action: function(states[state], *action)
