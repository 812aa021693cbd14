"""Turns a log of transitions into a document in which each outcome is as likely as it is frequent.

Every step of the log that does not end an episode leads to the step after it. So if runs restart where the log's
episodes do, as much flows into each state as out of it, and the stationary distribution is each state's share of rows.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Indices, Mask
from verify.models.importers.continuous.documents import PER_STATE, shares, tallied, with_keys
from verify.models.importers.continuous.grids import Grid
from verify.models.importers.continuous.log_columns import LoggedSteps, is_stored_as_d4rl, read_steps
from verify.models.importers.continuous.log_coverage import LogCoverage
from verify.models.importers.continuous.log_episodes import read_autoreset, real_steps
from verify.models.importers.continuous.log_names import NumberedLog, as_logged, numbered_log
from verify.models.importers.shorthands import spelled_out
from verify.models.parse.entries import described, is_list, is_sparse
from verify.models.parse.raw import Document, Raw
from verify.support import limits
from verify.support.text import counted


def document_from_log(table: Raw, keys: Document) -> dict[str, Raw]:
    """`keys` holds the other arguments of `from_log`."""
    keys = {key: value for key, value in keys.items() if value is not None}
    grid, named, named_actions = keys.pop("grid", None), keys.pop("states", None), keys.pop("actions", None)
    _require_fitting_keys(keys, grid, named)
    steps, left_out = real_steps(
        read_steps(table, keys.pop("columns", {})),
        read_autoreset(keys.pop("autoreset", None)),
        may_hold_resets=not is_stored_as_d4rl(table),
    )
    tables = _tables_by_position(keys)
    log = numbered_log(steps, grid, named, named_actions, max((rows for _, rows in tables), default=0))
    if tables and named is None and not (log.whole or log.states.numbered):
        raise InputError(f"{tables[0][0]}: the log's states have names, so a list needs their order. Give `states`.")
    states, actions = len(log.states), len(log.actions)
    limits.require_at_most(limits.TABLE_ENTRIES, states * actions, "pairs of a state and an action")
    counts = np.bincount(log.state * actions + log.action, minlength=states * actions).reshape(states, actions)
    document: dict[str, Raw] = {
        "name": f"A log of {counted(len(log.state), 'step')}{'' if grid is None else f' on {grid}'}",
        "states": list(log.states.labels),
        "actions": list(log.actions.labels),
    }
    notes = [*_notes(log, counts, grid, keys), *left_out]
    labelled = log.truncated | steps.label_changes
    if (disorder := _disorder(log, steps, labelled)) is None:
        log = replace(log, truncated=labelled)
    elif "weighting" not in keys:
        raise InputError(f"log: {disorder} If the rows are not in order of time, pass weighting='visits'.")
    elif steps.episode.any():
        notes.append("The rows are not in the order of their episodes, so a change of label truncates nothing.")
    if "weighting" not in keys:
        log = replace(log, truncated=np.append(log.truncated[:-1], True))
        firsts = log.state[np.roll(log.terminal | log.truncated, 1)]
        document["start"] = shares(np.bincount(firsts, minlength=states), len(firsts))
    elif isinstance(keys["weighting"], str) and keys["weighting"] == "visits":
        keys["weighting"] = shares(counts.sum(axis=1), len(log.state))

    coverage = LogCoverage(log, counts, grid, keys.pop("uncovered", None))
    rows = coverage.rows()
    transitions = tallied(rows, np.ones(len(rows["state"]), dtype=np.int64))
    for key, names in (("state", log.states), ("action", log.actions), ("next", log.states)):
        transitions[key] = names.references(transitions[key])
    document["transitions"] = transitions
    document["behavior"] = coverage.frequencies
    if callable(of_pair := keys.get("action_features")) and named_actions is None:
        ids = as_logged(log.actions, whole=True)
        keys["action_features"] = lambda state, action: of_pair(state, ids[action])
    if grid is None and log.states.numbered:
        keys = _with_gaps_filled(keys, set(np.union1d(log.state, log.next).tolist()))
    document = with_keys(document, keys, as_logged(log.states, log.whole) if grid is None else grid, notes)
    return coverage.closed(spelled_out(document, states, actions))


def _require_fitting_keys(keys: Document, grid: Raw, named: Raw) -> None:
    if grid is not None and not isinstance(grid, Grid):
        raise InputError(f"grid: expected `verify.Grid(low, high, shape)`, found {described(grid)}.")
    if grid is not None and named is not None:
        raise InputError("`states` cannot be given: they are the points of the grid.")
    if not isinstance(keys.get("columns", {}), Mapping):
        raise InputError("columns: expected a mapping such as {'next': 'after'}.")
    if "time_limit" in keys:
        raise InputError("`time_limit` cannot be given: the log's own truncations stand for it.")
    if "start" in keys and "weighting" not in keys:
        raise InputError("`start` cannot be given: runs start where the log's episodes do.")


def _tables_by_position(keys: Document) -> list[tuple[str, int]]:
    """The keys that list something for each state in order, each with its number of rows."""
    targets = keys["targets"].values() if isinstance(keys.get("targets"), Mapping) else []
    given = [*((key, keys[key]) for key in PER_STATE if key in keys), *(("targets", policy) for policy in targets)]
    return [(key, x.shape[0] if is_sparse(x) else len(x)) for key, x in given if is_list(x) or is_sparse(x)]


def _with_gaps_filled(keys: Document, logged: set[int]) -> dict[str, Raw]:
    """A function need not know the ids that the log skips. Those states are dropped, so any value will do there."""
    stand_in = min(logged)

    def filled(function: Callable[..., Raw]) -> Callable[..., Raw]:
        def at(state: int, *action: int) -> Raw:
            try:
                return function(state, *action)
            except (LookupError, ValueError):
                if state in logged:
                    raise
                return function(stand_in, *action)

        return at

    keys = {key: filled(value) if callable(value) else value for key, value in keys.items()}
    if isinstance(targets := keys.get("targets"), Mapping):
        keys["targets"] = {name: filled(policy) if callable(policy) else policy for name, policy in targets.items()}
    return keys


def _disorder(log: NumberedLog, steps: LoggedSteps, truncated: Mask) -> str | None:
    """Why the rows are not one episode after another, if they are not. `truncated` counts changes of label too."""
    rows = np.arange(len(steps.row))
    last = np.zeros(steps.episode.max() + 1, dtype=np.int64)
    np.maximum.at(last, steps.episode, rows)
    resumed = np.flatnonzero(truncated & ~(log.terminal | log.truncated) & (rows < last[steps.episode]))
    if len(resumed):
        return (
            f"the episode of row {steps.row[resumed[0]]} breaks off there, and its label comes again later (rows count "
            "from 0). Give each episode its own label, and keep its rows together."
        )
    jumps = np.flatnonzero((log.next[:-1] != log.state[1:]) & ~(log.terminal | truncated)[:-1])
    if len(jumps):
        before, after = steps.row[jumps[0] : jumps[0] + 2]
        return (
            f"row {after} does not start where row {before} ends, and no end of an episode is marked "
            f"there ({counted(len(jumps), 'such place')}; rows count from 0). Mark the ends in a column `terminal`, "
            "`truncated` or `episode`."
        )
    return None


def _notes(log: NumberedLog, counts: Indices, grid: Grid | None, keys: Document) -> list[str]:
    seen = counts[counts > 0]
    notes = [
        f"This result is about a model counted from {counted(len(log.state), 'logged step')}, and not about the task "
        f"itself: no allowance is made for sampling error. Of the {len(seen):,} pairs of a state and an action that "
        f"are logged, {(seen < 5).sum():,} have fewer than 5 steps."
    ]
    if "behavior" not in keys:
        notes.append("The behaviour policy is the frequency of each action in the log.")
    if grid is not None:
        clipped = f" In {counted(log.outside, 'row')} a point lay outside its box." if log.outside else ""
        notes.append(f"Each logged point was moved to the nearest point of the grid.{clipped}")
    return notes
