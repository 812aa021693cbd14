"""Sampled runs of a method of control, and where each of them ends.

Two weights are compared by their action values, so that a part of θ which changes no value does not count. The distance
is the largest difference in a value, as a share of the largest value or reward.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from flint import fmpq

from theorems.control.task import ControlTask
from theorems.linalg.numbers.arrays import Floats, Indices, nonzero, sum_by
from theorems.model.schedule import Schedule
from verify.models.parse.given_numbers import checked_floats
from verify.results.control import ControlMethodResult, ControlRun, RunEnding, Weights
from verify.results.values import Exact, as_flint
from verify.simulation.engine.control import Agent, ControlTables, WeightPath, has_overflowed
from verify.simulation.engine.paths import generator
from verify.simulation.engine.running import Crew

USUAL_RESOLUTION = 0.04
MOST_BATCH_WEIGHTS = 1000
_RUNS_STREAM, _STARTS_STREAM = 20, 21
_USUAL_STEPS, _USUAL_WORK = 10**6, 2 * 10**8
_GROWTH, _LONGEST_CYCLE = 1000, 32
_WANDERING = 5
"""In resolutions, how far the last θ of a run may be from a point that its average is at."""
_TRIAL_RUNS, _TRIAL_STEPS, _MOST_TRIAL_BATCH_WEIGHTS = 8, 200_000, 200


def tables_of(task: ControlTask) -> ControlTables:
    """With a `weighting`, every step is an episode of its own, whose pair is drawn by that weighting."""
    edges, order = task.process.edges, np.argsort(task.edge_pairs, kind="stable")
    pair_starts = np.append(task.first_pairs, task.pair_count)
    outcome_starts = np.searchsorted(task.edge_pairs[order], np.arange(task.pair_count + 1))
    behavior, start, limit = task.behavior, task.start, task.process.time_limit or 0
    if task.weighting is not None:
        behavior, start, limit = task.weighting, sum_by(task.state, task.weighting, task.state_count), 1
    given = np.asarray(task.given_features)
    rows, columns = np.nonzero(nonzero(given))
    return ControlTables(
        pair_starts=pair_starts,
        cumulative_behavior=_cumulative(checked_floats(behavior, "the behaviour"), pair_starts),
        feature_starts=np.searchsorted(rows, np.arange(task.pair_count + 1)),
        feature_columns=np.ascontiguousarray(columns),
        feature_entries=checked_floats(given[rows, columns], "the features"),
        outcome_starts=outcome_starts,
        cumulative_chances=_cumulative(checked_floats(task.edge_chances[order], "the transitions"), outcome_starts),
        reached=edges.reached[order].astype(np.int64),
        reward=checked_floats(edges.reward[order], "the rewards"),
        discount=checked_floats(edges.discount[order], "the discounts"),
        ends=edges.ending[order],
        cumulative_start=_cumulative(checked_floats(start, "the start"), np.array([0, task.state_count])),
        time_limit=limit,
        width=given.shape[1],
    )


def _cumulative(masses: Floats, starts: Indices) -> Floats:
    """Within each group, as shares of its total."""
    return np.concatenate([own.cumsum() / (own.sum() or 1) for own in np.split(masses, starts[1:-1])])


def in_floats(theta: Weights) -> Floats:
    return np.array([float(entry) for entry in theta])


class ControlRunner:
    """Makes the runs of one method, and holds them against what `control` found."""

    def __init__(self, task: ControlTask, found: ControlMethodResult, seed: int, crew: Crew) -> None:
        self.task, self.found, self.method, self.seed, self.crew = task, found, found.finding.method, seed, crew
        self.tables = tables_of(task)
        self.features = self.tables.features

    @property
    def usual_steps(self) -> int:
        """A million, or fewer if a step is costly."""
        work = len(self.tables.feature_entries) / self.task.state_count + 20
        return min(_USUAL_STEPS, int(float(f"{_USUAL_WORK / work:.1g}")))

    def usual_schedule(self, steps: int) -> Schedule:
        """c₁/(c₂ + t). The first steps correct about a tenth of an error, and the last a hundred times less."""
        gain, delay = self.features.multiply(self.features).sum(axis=1).max(), fmpq(max(steps // 100, 1))
        return Schedule(as_flint(Exact(f"{0.1 / gain:.0e}")) * delay, delay)

    def agent(self, *stream: int) -> Agent:
        return Agent(self.tables, self.method, generator(self.seed, *stream), self.crew)

    def random_weights(self, count: int) -> Floats:
        """Normal draws whose values are about as large as the rewards."""
        reach = (np.abs(self.tables.reward).max() or 1) / np.abs(self.tables.feature_entries).max()
        return reach * generator(self.seed, _STARTS_STREAM).normal(size=(count, self.tables.width))

    def runs(
        self, starts: Sequence[Floats], steps: int, schedule: Schedule, resolution: float = USUAL_RESOLUTION
    ) -> tuple[ControlRun, ...]:
        def run(index: int) -> ControlRun:
            with np.errstate(all="ignore"):
                return self._judged(self.agent(_RUNS_STREAM, index).learn(starts[index], steps, schedule), resolution)

        self.crew.announce("Running", steps * len(starts))
        return tuple(self.crew.map(run, len(starts)))

    def trial_runs(self) -> tuple[ControlRun, ...]:
        """A few short runs from random starts, near and far. There are none if they would be slow."""
        if self.method.update != "incremental" and self.tables.width > _MOST_TRIAL_BATCH_WEIGHTS:
            return ()
        steps = min(self.usual_steps, _TRIAL_STEPS)
        starts = self.random_weights(_TRIAL_RUNS) * 10.0 ** (np.arange(_TRIAL_RUNS) % 3)[:, None]
        return self.runs(list(starts), steps, self.usual_schedule(steps))

    def _size(self, theta: Floats) -> float:
        return float(np.abs(self.features @ theta).max())

    @cached_property
    def _fixed_points(self) -> list[Floats]:
        return [in_floats(point.theta) for point in self.found.fixed_points]

    def _distance(self, theta: Floats, point: Floats, first: Floats) -> float:
        """With no rewards and a point at 0, it is a share of the start."""
        scale = max(self._size(point), np.abs(self.tables.reward).max()) or self._size(first) or 1
        return self._size(theta - point) / float(scale)

    def _judged(self, path: WeightPath, resolution: float) -> ControlRun:
        first, last, is_batch = path.weights[0], path.weights[-1], self.method.update != "incremental"
        late = path.weights[-1:] if is_batch else path.weights[np.array(path.times) > path.times[-1] / 2]
        average = late.mean(axis=0)
        distances = [self._distance(average, point, first) for point in self._fixed_points]
        nearest = int(np.argmin(distances)) if distances and not has_overflowed(last) else None
        usual = max(map(self._size, [first, *self._fixed_points, path.weights[1] * is_batch]))
        rising = self._size(last) > 2 * self._size(path.weights[np.searchsorted(path.times, path.times[-1] / 2)])
        period = self._period(path.weights) if is_batch else None
        ending: RunEnding = "elsewhere"
        if has_overflowed(last) or (rising and self._size(last) > _GROWTH * max(usual, *np.abs(self.tables.reward))):
            ending, nearest = "grows", None
        elif period is not None and self._distance(path.weights[-2], last, first) > resolution:
            ending = "proved-cycle" if self._is_proved_cycle(path.weights[-period:], first, resolution) else "cycle"
        elif nearest is not None and distances[nearest] <= self._tolerance(nearest, resolution):
            stays = self._distance(last, self._fixed_points[nearest], first) <= _WANDERING * resolution
            ending = "fixed-point" if stays else "elsewhere"
        return ControlRun(
            start=tuple(first.tolist()),
            steps=path.times[-1],
            theta=tuple(last.tolist()),
            average=tuple(average.tolist()),
            ending=ending,
            nearest=nearest,
            distance=None if nearest is None else distances[nearest],
            times=tuple(path.times),
            path=path.weights,
        )

    def _tolerance(self, index: int, resolution: float) -> float:
        """A run can stay a few percent off a point on a shared tie for ever, and that must not pass for noise."""
        return resolution / 10 if self.found.fixed_points[index].shared_tie else resolution

    def _period(self, weights: Floats) -> int | None:
        """After how many iterations a batch method is back where it was, if that takes more than one."""
        lags = range(1, min(_LONGEST_CYCLE, len(weights) - 1) + 1)
        period = next((x for x in lags if self._distance(weights[-1 - x], weights[-1], weights[0]) < 1e-8), None)
        return None if period == 1 else period

    def _is_proved_cycle(self, visited: Floats, first: Floats, resolution: float) -> bool:
        points = [in_floats(step.theta) for step in self.found.cycle or ()]
        gaps = (min(self._distance(theta, point, first) for theta in visited) for point in points)
        return len(points) == len(visited) and max(gaps) <= resolution


def usual_start(task: ControlTask, found: ControlMethodResult) -> tuple[Floats, str]:
    """The model's θ₀ if it has one, and otherwise a start that shows the verdict. The sentence says which."""
    given = checked_floats(task.process.initial_weights, "θ₀")
    if given.any():
        return given, ""
    if found.divergence is not None:
        return in_floats(found.divergence.start), "θ starts where the mean update is proved to diverge."
    if found.cycle is not None:
        return in_floats(found.cycle[0].theta), "θ starts on the proved cycle."
    if task.process.has_rewards:
        return given, ""
    return given + 1, "θ starts at 1 in every entry: the model has no rewards, so from 0 it would never move."
