"""Holds a model on a grid against the simulator that it came from, and says in notes how far apart they are.

A verdict rests on where the behaviour goes and on what the target earns, so both are compared over H steps.

- The behaviour is run in the simulator. Its share of visits to each region of the box is set beside the model's,
  Σ μPᵗ over t < H, where μ is the start and P the model's chain within an episode. The gap is half the sum of the
  differences, which is the share of its time that one spends where the other does not.
- The target is run from points that those runs visited. Its discounted returns are set beside the model's values,
  Σ Kᵗr over t < H, where K is the target's chain with its discounts.

All of this is in floats. It informs the reader, and decides no verdict.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from theorems.linalg.numbers.arrays import Floats, Indices, Mask, Numbers, to_floats
from verify.models.forms.process import DecisionProcess
from verify.models.importers.continuous.grids import PARTS, Grid
from verify.models.importers.continuous.stepping import Simulator
from verify.models.importers.shorthands import policy_row
from verify.models.parse.entries import EntryReader
from verify.models.parse.policies import read_policy
from verify.models.parse.raw import Document, Raw
from verify.models.parse.shapes import Names
from verify.models.parse.spec import DEFAULT_TARGET, Spec
from verify.support.decimals import percent
from verify.support.text import counted

_LONGEST_RUN = 500
_NEGLIGIBLE_DISCOUNT = 1e-3
_TARGETS_COMPARED = 4
_REGIONS = 100
_DEVIATIONS = 3
_WIDE_GAP = 0.2
"""The share of the time, or of the size of the returns, from which a gap is called wide."""


class _RolloutStep(NamedTuple):
    """One step of each run that is still going."""

    runs: Indices
    points: Floats
    rewards: Floats
    landings: Floats
    terminal: Mask


class _Gap(NamedTuple):
    wide: bool
    sentence: str


def comparison_notes(spec: Spec, simulator: Simulator, grid: Grid, keys: Document) -> tuple[str, ...]:
    """The spec's notes, and those on the comparison. `keys` holds the arguments of `from_simulator`."""
    if not keys["rollouts"]:
        return spec.notes
    try:
        gaps = _Comparison(spec, simulator, grid, keys).gaps()
    except Exception as error:
        # The model needs the user's functions at the points of the grid only, and they may be defined nowhere else.
        failure = f"The model could not be held against its simulator. A run off the grid's points raised {error!r}."
        return (*spec.notes, failure)
    notes = tuple(f"As first made, {gap.sentence}" for gap in gaps)
    if not any(gap.wide for gap in gaps):
        return (*spec.notes, *notes)
    warning = (
        "The model does not hold up against its simulator, so its errors and verdicts may be far from the task's. "
        "Try a finer grid, or starts that cover more of the box."
    )
    return (warning, *notes, *spec.notes)


@dataclass
class _Comparison:
    spec: Spec
    simulator: Simulator
    grid: Grid
    keys: Document

    def __post_init__(self) -> None:
        assert isinstance(self.spec.form, DecisionProcess)
        self.process, self.rows = self.spec.form, self.spec.form.transitions
        self.random = np.random.default_rng(self.keys["seed"])
        self.runs = int(self.keys["rollouts"])
        self.discounts = np.ones(len(self.grid)) if self.spec.discount is None else self._floats(self.spec.discount)

    def gaps(self) -> list[_Gap]:
        if self.spec.weighting is None:
            gap, points = self._behaviour_gap()
            gaps = [gap]
        else:
            weights = self._floats(self.spec.weighting).reshape(len(self.grid), -1).sum(axis=1)
            gaps, points = [], self._drawn(self.grid.points, weights)
        return gaps + [self._target_gap(name, points) for name in self.process.target_names[:_TARGETS_COMPARED]]

    def _behaviour_gap(self) -> tuple[_Gap, Floats]:
        """Also returns some of the points that the runs visited."""
        horizon, size = min(self.spec.time_limit or _LONGEST_RUN, _LONGEST_RUN), len(self.grid)
        given = self.simulator.starts if self.keys["start"] is None else self.keys["start"]
        everywhere = self.spec.start is None or isinstance(given, str)
        starts = self.grid.points if everywhere else self.grid.read_points(given, "start")
        starts = self._drawn(starts)
        steps = list(self._run(None, starts, horizon))
        points, runs = np.vstack([step.points for step in steps]), np.concatenate([step.runs for step in steps])
        # The model starts from the same draws, so that their chance is no part of the gap.
        present, modelled, ended = self._visits(starts), np.zeros(size), 0.0
        chance = self._chances(None)
        going = chance * ~(self.rows.terminal | self.rows.truncated)
        for _ in range(horizon):
            modelled += present
            ended += float(present[self.rows.state] @ (chance * self.rows.terminal))
            present = _sums(self.rows.next, present[self.rows.state] * going, size)
        gap = self._distance(modelled, self._visits(points))
        # Two halves of a sample differ about twice as much as the whole does from the truth.
        noise = self._distance(self._visits(points[runs % 2 == 0]), self._visits(points[runs % 2 == 1])) / 2
        terminated = sum(int(step.terminal.sum()) for step in steps)
        expected = ended * self.runs
        scatter = np.sqrt(max(expected * (1 - ended), terminated * (1 - terminated / self.runs), 0.25))
        sentence = (
            f"the model's behaviour spends {percent(gap)} of its time in other places than it does in the simulator "
            f"(chance explains about {percent(noise)}). Of {counted(self.runs, 'simulated run')} of up to "
            f"{counted(horizon, 'step')}, {terminated} terminated, where the model expects {expected:.1f}."
        )
        wide = gap - noise > _WIDE_GAP or abs(terminated - expected) > _DEVIATIONS * scatter
        return _Gap(bool(wide), sentence), self._drawn(points)

    def _target_gap(self, name: str, points: Floats) -> _Gap:
        rows, size = self.rows, len(self.grid)
        horizon = max(1, int((self.discounts.max() ** np.arange(_LONGEST_RUN) > _NEGLIGIBLE_DISCOUNT).sum()))
        returns, weights = np.zeros(self.runs), np.ones(self.runs)
        for step in self._run(name, points, horizon):
            returns[step.runs] += weights[step.runs] * step.rewards
            weights[step.runs] *= self._between(self.discounts, step.landings)
        chance = self._chances(name)
        values: Floats = np.zeros(size)
        earned = _sums(rows.state, chance * self._floats(rows.reward), size)
        flow = chance * self.discounts[rows.next] * ~rows.terminal
        for _ in range(horizon):
            values = earned + _sums(rows.state, flow * values[rows.next], size)
        modelled = self._between(values, points)
        misses = modelled - returns
        scale = max(np.abs(returns).mean(), np.abs(modelled).mean())
        if (self.keys["samples"] or 1) > 1 or (self._policy(name) % 1).any():
            # Single returns then scatter about the value, and only their mean says anything.
            noise = _DEVIATIONS * misses.std() / np.sqrt(self.runs)
            miss, spread = abs(misses.mean()) - noise, f"Chance explains a gap of up to {noise:.2g}"
        else:
            miss, squared = np.abs(misses).mean(), float(f"{np.mean(misses**2):.2g}")
            spread = f"The mean squared gap is {squared:g}, so an error of that size or less says little of the task"
        sentence = (
            f"the model gives the target{'' if name == DEFAULT_TARGET else f' `{name}`'} a return of "
            f"{modelled.mean():.4g} and the simulator {returns.mean():.4g}, on average over "
            f"{counted(self.runs, 'visited point')} and up to {counted(horizon, 'step')}. {spread}."
        )
        return _Gap(bool(miss > _WIDE_GAP * scale), sentence)

    def _run(self, target: str | None, starts: Floats, horizon: int) -> Iterator[_RolloutStep]:
        """Run a target, or with None the behaviour, from each start. Truncation does not end a target's return."""
        policy, actions = self._policy_between(target), list(self.simulator.actions.values())
        runs, points = np.arange(len(starts)), starts
        for _ in range(horizon):
            totals = policy(points).cumsum(axis=1)
            # Where a target is undefined, nothing more is earned.
            defined = totals[:, -1] > 0
            runs, points, totals = runs[defined], points[defined], totals[defined]
            if not len(runs):
                return
            chosen = (totals <= self.random.random((len(runs), 1)) * totals[:, -1:]).sum(axis=1)
            outcomes = [self.simulator.step(x.copy(), actions[at]) for x, at in zip(points, chosen, strict=True)]
            terminal = np.array([outcome.terminal for outcome in outcomes])
            landings = np.array(
                [x if end.terminal else np.ravel(end.next) for x, end in zip(points, outcomes, strict=True)], float
            )
            yield _RolloutStep(
                runs, points, np.array([end.reward for end in outcomes], float).ravel(), landings, terminal
            )
            going = ~terminal & np.array([target is not None or not end.truncated for end in outcomes])
            if not going.any():
                return
            runs, points = runs[going], landings[going]

    def _policy_between(self, target: str | None) -> Callable[[Floats], Floats]:
        """A policy at any points: the user's own function if there is one, and otherwise its table, interpolated."""
        named = self.keys.get("targets") or {DEFAULT_TARGET: self.keys.get("target")}
        given: Raw = self.keys["behavior"] if target is None else {str(key): x for key, x in named.items()}[target]
        if not callable(given):
            table = self._policy(target)
            return lambda points: self._between(table, points)
        actions, known = self.process.actions, {}

        def row(point: Floats) -> Floats:
            choice = policy_row(given(point.copy()))
            if (key := repr(choice)) not in known:
                one, every = Names("state", ["0"]), np.arange(len(actions))
                read = read_policy([choice], "policy", one, actions, every, EntryReader(rescale=True))
                known[key] = self._floats(read.dense((1, len(actions))))[0]
            return known[key]

        return lambda points: np.array([row(point) for point in points])

    def _policy(self, target: str | None) -> Floats:
        return to_floats(self.process.policy(self.spec, target))

    def _chances(self, target: str | None) -> Floats:
        """The probability of each row of the model's transitions, given its state."""
        return self._policy(target)[self.rows.state, self.rows.action] * self._floats(self.rows.probability)

    def _floats(self, entries: Numbers) -> Floats:
        return to_floats(self.process.evaluated(self.spec, entries))

    def _between(self, table: Floats, points: Floats) -> Floats:
        corners, weights = self.grid.interpolated(points)
        return np.einsum("pc,pc...->p...", weights / PARTS, table[corners])

    def _visits(self, points: Floats) -> Floats:
        """The share of these points that falls to each point of the grid."""
        corners, weights = self.grid.interpolated(points)
        return np.bincount(corners.ravel(), weights.ravel(), len(self.grid)) / weights.sum()

    def _drawn(self, points: Floats, weights: Floats | None = None) -> Floats:
        return points[
            self.random.choice(len(points), self.runs, p=None if weights is None else weights / weights.sum())
        ]

    def _distance(self, first: Floats, second: Floats) -> float:
        """The total variation between two sets of visits, over regions large enough for a few runs to measure."""
        shape = np.array(self.grid.shape)
        along = np.minimum(max(2, round(_REGIONS ** (1 / len(shape)))), shape)
        region = np.ravel_multi_index(tuple((self.grid.positions * along // shape).T), tuple(along))
        return float(np.abs(np.bincount(region, first / first.sum() - second / second.sum())).sum() / 2)


def _sums(groups: Indices, values: Floats, count: int) -> Floats:
    return np.asarray(np.bincount(groups, values, count), dtype=np.float64)
