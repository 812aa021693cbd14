"""Finds the columns of a log, in whichever layout it is stored, and lines them up with one row for each step.

A stream is a run of rows in order of time: a whole table, one episode of a Minari data set, or one of the environments
of a vector environment. The streams are put one after another.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Indices, Mask, vector
from verify.models.parse.entries import described, is_list, located, truths
from verify.models.parse.raw import Raw, RawArray
from verify.models.parse.shapes import require_known_keys
from verify.models.parse.tables import as_table

_HEADINGS = {
    "state": ("state", "observation", "observations", "obs"),
    "action": ("action", "actions"),
    "reward": ("reward", "rewards"),
    "next": ("next", "next_state", "next_observation", "next_observations", "next_obs"),
    "terminal": ("terminal", "terminated", "terminals", "terminations"),
    "truncated": ("truncated", "timeouts", "truncations"),
    "episode": ("episode",),
}
_FLAGS = ("terminal", "truncated")
_OPTIONAL = (*_FLAGS, "episode", "next")
_UNEQUAL = (
    "log: its columns must be equally long, and not empty. With no column `next`, there may be one more state than "
    "there are steps."
)


@dataclass(frozen=True)
class LoggedSteps:
    """The rows of a log, with states, actions and rewards as they were written."""

    state: RawArray
    action: RawArray
    reward: RawArray
    next: RawArray
    has_next: Mask
    """Where this is False, the log does not say what the step reached, and `next` means nothing."""
    terminal: Mask
    truncated: Mask
    last: Mask
    """The last row of each stream."""
    episode: Indices
    """A number for each label of an episode. It is 0 throughout if the log has no labels."""
    row: Indices
    """The place of each row in the user's log, for messages."""

    def select(self, chosen: Mask | Indices) -> "LoggedSteps":
        return LoggedSteps(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @property
    def label_changes(self) -> Mask:
        """The rows after which the label of the episode changes."""
        return np.append(np.diff(self.episode) != 0, False)


def read_steps(log: Raw, chosen: Mapping[str, Raw]) -> LoggedSteps:
    """Read a table, or an iterable of episodes. `chosen` gives the headings of any columns that have unusual ones."""
    with located("columns"):
        require_known_keys(chosen, _HEADINGS)
    tables = [_by_role(columns, chosen) for columns in _tables(log, chosen)]
    streams = [_with_next(stream) for table in tables for stream in _by_environment(table)]
    if any(set(stream) != set(streams[0]) for stream in streams):
        raise InputError("log: its episodes must all have the same columns.")
    try:
        columns = {role: np.concatenate([stream[role] for stream in streams]) for role in streams[0]}
    except ValueError:
        raise InputError("log: its episodes differ in the shapes of their states or actions.") from None
    length = len(columns["action"])
    for role in (*_FLAGS, "episode"):
        if role in columns and columns[role].ndim > 1:
            raise InputError(f"log: {role}: every row must have one entry.")
    if columns["reward"].ndim > 1 or (columns["reward"].dtype == object and _blanks(columns["reward"]).any()):
        raise InputError("log: reward: every row must have one number.")

    def flags(role: str) -> Mask:
        return truths(columns.get(role, [False] * length), lambda row: f"log: row {row}: {role}")

    return LoggedSteps(
        **{role: columns[role] for role in ("state", "action", "reward", "next", "has_next", "last")},
        terminal=flags("terminal"),
        truncated=flags("truncated"),
        episode=_episodes(columns["episode"].tolist()) if "episode" in columns else np.zeros(length, dtype=np.int64),
        row=np.arange(length),
    )


def is_stored_as_d4rl(log: Raw) -> bool:
    """Whether the log has D4RL's headings and no `next`. There the row after an end is an episode's first step."""
    headings = set(_columns(log) or ())
    return bool(headings & {"terminals", "timeouts"}) and headings.isdisjoint(_HEADINGS["next"])


def _blanks(column: RawArray) -> Mask:
    """The rows that hold None or NaN."""
    if column.dtype == object:
        return np.array([any(map(_is_blank, np.ravel(entry))) for entry in column], dtype=bool)
    return (column != column).reshape(len(column), -1).any(axis=1)


def _is_blank(entry: object) -> bool:
    # NaN differs from itself, and pandas' NA is neither equal nor unequal.
    return entry is None or str(entry == entry) != "True"


def _tables(log: Raw, chosen: Mapping[str, Raw]) -> list[dict[Hashable, Raw]]:
    """The columns by heading: once for a table, and otherwise once for each episode."""
    if (columns := _columns(log)) is not None:
        return [columns]
    is_iterable = isinstance(log, Iterable) and not isinstance(log, str | bytes)
    episodes = [_columns(episode) for episode in log] if is_iterable else []
    # A list of single steps must not pass for a list of episodes.
    tables = [table for table in episodes if table and _has_column_of_rewards(table, chosen)]
    if not tables or len(tables) < len(episodes):
        raise InputError(
            "log: expected a DataFrame, a mapping from headings to columns, or episodes that each have such columns, "
            f"found {described(log)}."
        )
    return tables


def _has_column_of_rewards(columns: Mapping[Hashable, Raw], chosen: Mapping[str, Raw]) -> bool:
    return any(np.ndim(columns.get(heading, 0)) for heading in _headings_of("reward", columns, chosen))


def _columns(raw: Raw) -> dict[Hashable, Raw] | None:
    if (table := as_table(raw)) is not None:
        if len(set(table.header)) < len(table.header):
            raise InputError("log: two columns have the same heading. Keep one.")
        return dict(zip(table.header, table.columns, strict=True))
    if isinstance(raw, Mapping):
        return dict(raw)
    # Minari's episodes hold their columns as attributes.
    headings = [heading for usual in _HEADINGS.values() for heading in usual if hasattr(raw, heading)]
    return {heading: getattr(raw, heading) for heading in headings} if "rewards" in headings else None


def _by_role(columns: Mapping[Hashable, Raw], chosen: Mapping[str, Raw]) -> dict[str, RawArray]:
    headings = {role: _headings_of(role, columns, chosen) for role in _HEADINGS}
    unused = [
        heading
        for heading in columns
        if not any(heading in used for used in headings.values()) and not str(heading).startswith(("infos", "metadata"))
    ]
    listed = ", ".join(described(str(heading)) for heading in unused[:12]) or "none"
    for role, found in headings.items():
        if absent := [heading for heading in found if heading not in columns]:
            raise InputError(f"columns: the log has no column {described(str(absent[0]))}. Not yet used: {listed}.")
        # A column such as `done` must not be passed over, nor taken for one kind of end.
        doubtful = role in (*_FLAGS, "next") and role not in chosen and unused
        if not found and (doubtful or role not in _OPTIONAL):
            advice = f", or say that there is none with columns={{'{role}': None}}" if doubtful else ""
            raise InputError(
                f"log: no column is headed `{role}`. Name it with columns={{'{role}': ...}}{advice}. "
                f"Not yet used: {listed}."
            )
    return {role: _joined([columns[at] for at in found]) for role, found in headings.items() if found}


def _headings_of(role: str, columns: Mapping[Hashable, Raw], chosen: Mapping[str, Raw]) -> Sequence[Hashable]:
    if role in chosen:
        if chosen[role] is None:
            return []
        return list(chosen[role]) if is_list(chosen[role]) else [chosen[role]]
    found = [heading for heading in _HEADINGS[role] if heading in columns]
    if len(found) > 1:
        raise InputError(f"log: `{found[0]}` and `{found[1]}` could both be the {role}. Choose with `columns`.")
    return found


def _joined(columns: Sequence[Raw]) -> RawArray:
    """One array with a row for each step: from a column of numbers or of points, or a column for each coordinate."""
    arrays = [_as_array(column) for column in columns]
    if len(set(map(len, arrays))) > 1:
        raise InputError(_UNEQUAL)
    joined = np.column_stack(arrays) if len(arrays) > 1 else arrays[0]
    return joined[:, 0] if joined.shape[1:2] == (1,) else joined


def _as_array(column: Raw) -> RawArray:
    if isinstance(column, Mapping):
        raise InputError("log: a column holds a mapping, as for a `Dict` space. Give one array for it.")
    try:
        array = np.atleast_1d(column)
        return np.array(array.tolist()) if array.dtype == object else array
    except ValueError:
        # Points with blanks among them.
        return vector(column)


def _by_environment(columns: dict[str, RawArray]) -> list[dict[str, RawArray]]:
    """Split the arrays of a vector environment, whose axes are time and then the environment."""
    shape = columns["action"].shape
    if len(shape) != 2 or any(column.shape[1:2] != shape[1:] for column in columns.values()):
        return [columns]
    if "next" not in columns and len(columns["state"]) == shape[0]:
        raise InputError(
            f"log: in arrays of shape {shape}, nothing shows which axis is time. Give `next`, or one more state than "
            "there are steps along the first axis."
        )
    return [{role: _joined([column[:, at]]) for role, column in columns.items()} for at in range(shape[1])]


def _with_next(stream: dict[str, RawArray]) -> dict[str, RawArray]:
    """Add `has_next` and `last`. Without a column `next`, each step reaches the state that is logged after it."""
    states, steps = stream["state"], len(stream["action"])
    lengths = {len(column) for role, column in stream.items() if role != "state"}
    if not steps or lengths != {steps} or len(states) not in (steps, steps + ("next" not in stream)):
        raise InputError(_UNEQUAL)
    last = np.arange(steps) == steps - 1
    if "next" in stream:
        return stream | {"has_next": ~_blanks(stream["next"]), "last": last}
    following = np.minimum(np.arange(steps) + 1, len(states) - 1)
    # A table holds an episode's final state in a row with no action.
    final = _blanks(stream["action"]) & _blanks(stream["reward"])
    last = last | np.append(final[1:], False)
    stream = stream | {"state": states[:steps], "next": states[following], "last": last}
    stream["has_next"] = following > np.arange(steps)
    if final.all():
        raise InputError(_UNEQUAL)
    return {role: _as_array(column[~final]) for role, column in stream.items()}


def _episodes(labels: Sequence[object]) -> Indices:
    for row, label in enumerate(labels):
        if not isinstance(label, Hashable) or _is_blank(label):
            raise InputError(f"log: row {row}: episode: every row must have a label.")
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], dtype=np.int64)
