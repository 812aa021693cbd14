"""Numbers the states and actions of a log, which it writes as names, as whole numbers or as points."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Indices, Mask
from verify.models.importers.continuous.grids import Grid
from verify.models.importers.continuous.log_columns import LoggedSteps
from verify.models.parse.entries import located
from verify.models.parse.raw import Raw, RawArray
from verify.models.parse.shapes import Names, as_name

_SPARSEST_COUNT = 1000
"""Ids that use less than one in this many of the numbers up to the largest are names, such as hashes."""


@dataclass(frozen=True)
class NumberedLog:
    """The steps of a log, with each state and action as its position in `states` or `actions`."""

    states: Names
    actions: Names
    state: Indices
    action: Indices
    reward: RawArray
    next: Indices
    terminal: Mask
    truncated: Mask
    whole: bool
    """Whether the log writes its states as whole numbers."""
    outside: int
    """How many rows have a point outside the grid's box."""


def numbered_log(steps: LoggedSteps, grid: Grid | None, states: Raw, actions: Raw, table_rows: int) -> NumberedLog:
    """`table_rows` is the length of any table that the user gives by position, and otherwise 0."""
    length = len(steps.row)
    # The next state of a terminal row is never used, and logs often leave it blank.
    going = ~steps.terminal
    visited = np.concatenate([steps.state, _shaped_like(steps.next[going], steps.state)])
    if grid is None:
        state_names, numbers = _numbered("state", visited, states, table_rows)
        outside = np.zeros(len(visited), dtype=bool)
    else:
        points = grid.read_points(visited.tolist() if visited.dtype == object else visited, "log: state and next")
        state_names, numbers, outside = Names.read("state", len(grid), 0), grid.nearest(points), grid.outside(points)
    following = numbers[:length].copy()
    following[going] = numbers[length:]
    outside[:length][going] |= outside[length:]
    action_names, action = _numbered("action", steps.action, actions, 0)
    return NumberedLog(
        states=state_names,
        actions=action_names,
        state=numbers[:length],
        action=action,
        reward=steps.reward,
        next=following,
        terminal=steps.terminal,
        truncated=steps.truncated,
        whole=grid is None and _is_whole(steps.state.tolist()[0]),
        outside=int(outside[:length].sum()),
    )


def as_logged(names: Names, whole: bool) -> Sequence[int | str]:
    """States or actions as the user's functions take them: -1 is a name in the model, but a number in the log."""
    if names.numbered:
        return range(len(names))
    return [int(label) if whole and re.fullmatch("-?[0-9]+", label) else label for label in names.labels]


def _shaped_like(following: RawArray, state: RawArray) -> RawArray:
    if state.ndim == 2 and following.dtype == object:
        following = np.array(following.tolist()).reshape(len(following), -1) if len(following) else state[:0]
    if following.shape[1:] != state.shape[1:]:
        raise InputError("log: `state` and `next` differ in their number of coordinates.")
    return following


def _numbered(kind: str, column: RawArray, given: Raw, table_rows: int) -> tuple[Names, Indices]:
    labels = column.tolist()
    if column.ndim > 1 or not all(isinstance(label, str) or _is_whole(label) for label in labels):
        advice = "For points, give `grid=verify.Grid(low, high, shape)`." if kind == "state" else "Sort them into bins."
        raise InputError(f"log: each {kind} must be a whole number or a name. {advice}")
    labels = [label if isinstance(label, str) else int(label) for label in labels]
    distinct = set(labels)
    names = Names.read(kind, _gathered(kind, distinct, table_rows) if given is None else given, 0)
    with located("log"):
        numbers = {label: names.index(label) for label in distinct}
    return names, np.array([numbers[label] for label in labels], dtype=np.int64)


def _gathered(kind: str, labels: set[int | str], table_rows: int) -> int | Sequence[int | str]:
    """The count of the states or actions if they are positions, and otherwise their names in order.

    Ids are positions if they count from 0, or if a table has a row for every number up to the largest.
    """
    ids = sorted(label for label in labels if isinstance(label, int))
    if len(ids) < len(labels):
        names = sorted(set(map(as_name, labels)))
        if kind == "action":
            raise InputError(f"log: its actions have names. Give them in order, such as actions={names[:8]}.")
        return names
    if ids[0] >= 0 and table_rows > ids[-1]:
        return ids[-1] + 1
    return ids[-1] + 1 if ids[0] == 0 and ids[-1] < _SPARSEST_COUNT * len(ids) and table_rows != len(ids) else ids


def _is_whole(label: object) -> bool:
    return isinstance(label, int | np.integer) or (isinstance(label, float | np.floating) and label.is_integer())
