"""Turns a simulator into a model on a grid.

It takes a step from each point by each action, and shares each step among the points around where it lands.
"""

from collections.abc import Sequence

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Floats, Indices, Numbers
from verify.models.importers.continuous.documents import shares, tallied, with_keys
from verify.models.importers.continuous.grids import PARTS, Grid, shown, whole_count
from verify.models.importers.continuous.stepping import RESETS, Simulator, read_simulator
from verify.models.importers.shorthands import spelled_out
from verify.models.parse.entries import first_where
from verify.models.parse.raw import Document, Raw, RawArray
from verify.models.parse.shapes import Names
from verify.models.parse.spec import Spec
from verify.models.schema import read_spec
from verify.support import limits
from verify.support.text import counted

_PROBED_POINTS = 200


def spec_from_simulator(raw: Raw, keys: Document) -> tuple[Spec, Simulator, Grid]:
    """`keys` holds the other arguments of `from_simulator`."""
    simulator = read_simulator(raw, keys["actions"], whole_count(keys["seed"], "seed", least=0))
    grid = _grid(keys["grid"], simulator)
    if whole_count(keys["rollouts"], "rollouts", least=0) == 1:
        raise InputError("rollouts: one run cannot show how much is chance. Give at least 2, or 0 for none.")
    limits.require_at_most(limits.ROLLOUTS, keys["rollouts"], "rollouts")
    rest = {key: value for key, value in keys.items() if key not in ("actions", "seed", "grid", "rollouts")}
    return read_spec(_document(simulator, grid, rest)), simulator, grid


def _document(simulator: Simulator, grid: Grid, keys: dict[str, Raw]) -> dict[str, Raw]:
    actions = Names.read("action", list(simulator.actions), 0)
    if "states" in keys:
        raise InputError("`states` cannot be given: they are the points of the grid.")
    if (samples := keys.pop("samples")) is None:
        _require_no_chance(simulator, grid)
    samples = 1 if samples is None else whole_count(samples, "samples")
    edges = len(grid) * len(actions) * samples * (len(grid.shape) + 1)
    limits.require_at_most(limits.EDGES, edges, "transitions on this grid")

    start = keys.pop("start")
    document = {"name": f"{simulator.name} on {grid}", "states": len(grid), "actions": list(actions.labels)}
    document["start"] = _start(simulator.starts if start is None else start, grid)
    transitions, doubts = _transitions(simulator, grid, samples)
    document["transitions"] = transitions | {"action": actions.references(transitions["action"])}
    notes = [
        f"This result is about a finite model, and not about the task itself. The model takes "
        f"{counted(samples, 'simulated step')} by each action from each of {len(grid):,} points, and moves to the "
        f"points around where it lands, with weights in {PARTS}ths. Another grid may give another verdict.",
        *doubts,
    ]
    if start is None and len(simulator.starts):
        notes.append(f"The start distribution is that of {RESETS} resets.")
    # A weighting stands in for the runs, and so for the limit on their length.
    if "time_limit" not in keys and keys.get("weighting") is None:
        document["time_limit"] = simulator.time_limit
    return spelled_out(with_keys(document, keys, grid, notes), len(grid), len(actions))


def _grid(raw: Raw, simulator: Simulator) -> Grid:
    if isinstance(raw, Grid):
        if simulator.box is not None and np.shape(simulator.box[0]) != raw.low.shape:
            raise InputError(f"grid: its points have shape {raw.low.shape}, and observations {simulator.box[0].shape}.")
        return raw
    if simulator.box is None:
        raise InputError("grid: a function has no box of its own. Give `verify.Grid(low, high, shape)`.")
    return Grid(*simulator.box, raw)


def _require_no_chance(simulator: Simulator, grid: Grid) -> None:
    """Refuse a simulator that is seen to be random, since one draw from it would be taken for certain."""
    for point in grid.points[np.random.default_rng(0).integers(len(grid), size=_PROBED_POINTS)]:
        for name, action in simulator.actions.items():
            first, second = (simulator.step(point.copy(), action) for _ in range(2))
            _landings([first.next, second.next], [first.terminal, second.terminal], np.array([point, point]), grid)
            if not first.same_as(second):
                raise InputError(
                    f"the simulator is random: action {name} at {shown(point)} had two outcomes. Give `samples`, the "
                    "number of steps to draw for each point and action."
                )


def _landings(following: Raw, terminal: Raw, origins: Floats, grid: Grid) -> Floats:
    """Where a terminated step lands does not matter, and need not be a point."""
    points = [
        origin if ends else np.ravel(point) for point, ends, origin in zip(following, terminal, origins, strict=True)
    ]
    return grid.read_points(points, "the simulator's next point")


def _transitions(simulator: Simulator, grid: Grid, samples: int) -> tuple[dict[str, Raw], list[str]]:
    actions = list(simulator.actions.values())
    state, action, _ = np.indices((len(grid), len(actions), samples)).reshape(3, -1)
    origins = grid.points[state]
    outcomes = [simulator.step(point.copy(), actions[at]) for point, at in zip(origins, action, strict=True)]
    following, reward, terminal, truncated = zip(*outcomes, strict=True)
    landings = _landings(following, terminal, origins, grid)
    corners, weights = grid.interpolated(landings)
    columns: dict[str, Raw] = {
        "state": state,
        "action": action,
        "reward": _rewards(reward),
        "terminal": terminal,
        "truncated": truncated,
    }
    repeated = {key: np.repeat(column, corners.shape[1]) for key, column in columns.items()}
    doubts = _doubts(grid, state, landings, corners, weights)
    return tallied(repeated | {"next": corners.ravel()}, weights.ravel()), doubts


def _rewards(raw: Sequence[Raw]) -> RawArray:
    rewards = np.array([np.squeeze(reward)[()] if np.size(reward) == 1 else None for reward in raw])
    if rewards.dtype == object and any(reward is None for reward in rewards):
        raise InputError("the simulator's reward must be one number.")
    return rewards


def _doubts(grid: Grid, state: Indices, landings: Floats, corners: Indices, weights: Indices) -> list[str]:
    """Notes on the steps that left the box, and on those that were too short for the grid to show."""
    outside, notes = grid.outside(landings), []
    if outside.any():
        notes.append(f"Of the {len(state):,} steps, {outside.sum():,} left the grid's box and were put back on it.")
    moved = (np.abs(landings - grid.points[state]) > 1e-6 * (grid.high - grid.low)).any(axis=1)
    lost = moved & ~outside & ((corners == state[:, None]) & (weights == PARTS)).any(axis=1)
    if lost.any():
        notes.append(f"Of the {len(state):,} steps, {lost.sum():,} moved too little for this grid, and stay in place.")
    return notes


def _start(raw: Raw, grid: Grid) -> Numbers | str | None:
    if isinstance(raw, str) and raw == "uniform":
        return raw
    if isinstance(raw, tuple) and not raw:
        return None
    points = grid.read_points(raw, "start")
    if (at := first_where(grid.outside(points))) is not None:
        raise InputError(f"start: the point {shown(points[at])} lies outside the grid's box. Widen the box.")
    corners, weights = grid.interpolated(points)
    return shares(np.bincount(corners.ravel(), weights.ravel(), len(grid)).astype(np.int64), PARTS * len(points))
