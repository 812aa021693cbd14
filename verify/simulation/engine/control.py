"""Runs the methods of control on sampled steps.

Their backup takes a maximum and their behaviour may read θ, so the path cannot be drawn ahead of the learning, as it is
for a rule. One compiled loop therefore does both. The batch methods use it only to count what happened.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from theorems.control.methods import ControlMethod
from theorems.linalg.numbers.arrays import Floats, Indices, Mask, to_float
from theorems.model.clock import successor
from theorems.model.schedule import Schedule
from verify.simulation.engine.compiled import compiled
from verify.simulation.engine.running import Crew

if TYPE_CHECKING:
    from scipy.sparse import csr_array

OVERFLOW = 1e100
"""A run stops once a weight is larger than this."""
_SNAPSHOTS, _LONGEST_STRETCH, _DRAWS_PER_STEP = 400, 1 << 16, 4
_MOST_FITS, _MOST_POLICY_STEPS, _SETTLED = 5000, 100, 1e-12
_FIXED_BEHAVIOR, _NONE = -1.0, -1


class ControlTables(NamedTuple):
    """A task in floats. Each `…_starts` has the first index of every group, and then the end of the last.

    A `cumulative` chance is summed within its group: the pairs of a state, or the outcomes of a pair.
    """

    pair_starts: Indices
    cumulative_behavior: Floats
    feature_starts: Indices
    feature_columns: Indices
    feature_entries: Floats
    outcome_starts: Indices
    cumulative_chances: Floats
    reached: Indices
    reward: Floats
    discount: Floats
    ends: Mask
    cumulative_start: Floats
    time_limit: int
    """0 for none."""
    width: int

    @property
    def features(self) -> "csr_array":
        from scipy.sparse import csr_array

        shape = (len(self.feature_starts) - 1, self.width)
        return csr_array((self.feature_entries, self.feature_columns, self.feature_starts), shape=shape)

    @property
    def outcome_pairs(self) -> Indices:
        return np.repeat(np.arange(len(self.outcome_starts) - 1), np.diff(self.outcome_starts))


class WeightPath(NamedTuple):
    """θ after each of some numbers of steps, or of iterations of a batch method. It ends early at an overflow."""

    times: list[int]
    weights: Floats


def _drawn(cumulative: Floats, first: int, last: int, chance: float) -> int:
    """An index in [first, last), by bisection."""
    last -= 1
    while first < last:
        middle = (first + last) // 2
        if chance < cumulative[middle]:
            last = middle
        else:
            first = middle + 1
    return first


def _value(tables: ControlTables, theta: Floats, pair: int) -> float:
    total = 0.0
    for at in range(tables.feature_starts[pair], tables.feature_starts[pair + 1]):
        total += tables.feature_entries[at] * theta[tables.feature_columns[at]]
    return total


def _largest(tables: ControlTables, theta: Floats, state: int) -> tuple[float, int]:
    """The largest action value of a state, and how many actions have it."""
    best, count = -np.inf, 0
    for pair in range(tables.pair_starts[state], tables.pair_starts[state + 1]):
        value = _value(tables, theta, pair)
        if value > best:
            best, count = value, 1
        elif value == best:
            count += 1
    return best, count


def _chosen(tables: ControlTables, theta: Floats, state: int, epsilon: float, chance: float) -> int:
    """The pair that the behaviour takes. Actions that tie are equally likely."""
    first, last = tables.pair_starts[state], tables.pair_starts[state + 1]
    if epsilon == _FIXED_BEHAVIOR:
        return _drawn(tables.cumulative_behavior, first, last, chance)
    if chance < epsilon:
        return min(first + int(chance / epsilon * (last - first)), last - 1)
    best, count = _largest(tables, theta, state)
    skipped = min(int((chance - epsilon) / (1 - epsilon) * count), count - 1)
    for pair in range(first, last):
        if _value(tables, theta, pair) == best:
            if skipped == 0:
                return pair
            skipped -= 1
    return first


def _advance(
    tables: ControlTables,
    epsilon: float,
    on_policy: bool,
    theta: Floats,
    updated: Floats,
    counts: Floats,
    place: Indices,
    step_sizes: Floats,
    draws: Floats,
) -> None:
    """For each step size α, add α δ φ to `updated`, which is `theta` itself unless that is frozen.

    δ = r + γ q − φᵀθ, where q is the largest value of the state that is reached, or `on_policy` that of the next pair.
    `place` has the state, the pair if it is already chosen, and the clock. `counts` counts the outcomes.
    """
    state, pair, clock = place[0], place[1], place[2]
    for step in range(len(step_sizes)):
        if state == _NONE:
            state = _drawn(tables.cumulative_start, 0, len(tables.cumulative_start), draws[step, 0])
        if pair == _NONE:
            pair = _chosen(tables, theta, state, epsilon, draws[step, 1])
        first, last = tables.outcome_starts[pair], tables.outcome_starts[pair + 1]
        outcome = _drawn(tables.cumulative_chances, first, last, draws[step, 2])
        counts[outcome] += 1
        state, following = tables.reached[outcome], _NONE
        if on_policy:
            following = _chosen(tables, theta, state, epsilon, draws[step, 3])
            ahead = _value(tables, theta, following)
        else:
            ahead = _largest(tables, theta, state)[0]
        error = tables.reward[outcome] + tables.discount[outcome] * ahead - _value(tables, theta, pair)
        for at in range(tables.feature_starts[pair], tables.feature_starts[pair + 1]):
            updated[tables.feature_columns[at]] += step_sizes[step] * error * tables.feature_entries[at]
        clock, goes_on, _ = successor(clock, not tables.ends[outcome], tables.time_limit)
        state, pair = (state, following) if goes_on else (_NONE, _NONE)
    place[0], place[1], place[2] = state, pair, clock


class Agent:
    """One trajectory, from the start. It has a stream of its own."""

    def __init__(self, tables: ControlTables, method: ControlMethod, random: np.random.Generator, crew: Crew) -> None:
        self.tables, self.method, self.random, self.crew = tables, method, random, crew
        self.counts = np.zeros(len(tables.reached))
        self._place, self._time = np.array([_NONE, _NONE, 0]), 0

    def _take(self, steps: int, theta: Floats, updated: Floats, schedule: Schedule) -> None:
        advance = compiled(_advance, allocates=False, calls=[_drawn, _value, _largest, _chosen, successor])
        epsilon = _FIXED_BEHAVIOR if self.method.epsilon is None else to_float(self.method.epsilon)
        scale, delay, exponent = map(to_float, (schedule.scale, schedule.delay, schedule.exponent))
        for done in range(0, steps, _LONGEST_STRETCH):
            count = min(_LONGEST_STRETCH, steps - done)
            with np.errstate(over="ignore"):
                sizes = scale / (delay + np.arange(self._time + 1, self._time + count + 1)) ** exponent
            draws, on_policy = self.random.random((count, _DRAWS_PER_STEP)), self.method.on_policy
            advance(self.tables, epsilon, on_policy, theta, updated, self.counts, self._place, sizes, draws)
            self._time += count
            self.crew.count(count)

    def average_update(self, theta: Floats, steps: int) -> Floats:
        """Of δφ, while θ is frozen."""
        total = np.zeros(len(theta))
        self._take(steps, theta, total, Schedule.constant(Schedule().scale))
        return total / steps

    def learn(self, first: Floats, steps: int, schedule: Schedule) -> WeightPath:
        """For a batch method, `steps` is the size of its data, and the step sizes play no part."""
        if self.method.update != "incremental":
            self.average_update(np.zeros(len(first)), steps)
            data = _Data(self.tables, self.counts / steps)
            path = list(data.fitted(first) if self.method.update == "fitted" else data.solved(first))
            return WeightPath(list(range(len(path))), np.array(path))
        theta, times, path = first.copy(), [0], [first]
        # The early snapshots are closer, because θ moves fastest then.
        stops = np.concatenate([np.geomspace(1, steps, _SNAPSHOTS // 2), np.linspace(1, steps, _SNAPSHOTS // 2)])
        for stop in np.unique(np.rint(stops).astype(np.int64)).tolist():
            self._take(stop - times[-1], theta, theta, schedule)
            times.append(stop)
            path.append(theta.copy())
            if has_overflowed(theta):
                break
        return WeightPath(times, np.array(path))


def has_overflowed(theta: Floats) -> bool:
    return not np.abs(theta).max() <= OVERFLOW


class _Data:
    """The averages of φφᵀ, of γφ by the state that is reached, and of rφ, over some sampled steps.

    Where the data leave a direction of θ open, each solution has the least norm.
    """

    def __init__(self, tables: ControlTables, shares: Floats) -> None:
        from scipy.sparse import csr_array

        self.tables, self.features, pairs = tables, tables.features, tables.outcome_pairs
        count, states = self.features.shape[0], len(tables.cumulative_start)
        self.gram = (self.features.T.multiply(np.bincount(pairs, shares, count)) @ self.features).toarray()
        self.onward = self.features.T @ csr_array((shares * tables.discount, (pairs, tables.reached)), (count, states))
        self.offset = self.features.T @ np.bincount(pairs, shares * tables.reward, count)
        self.sizes = np.sqrt(np.where(self.gram.diagonal() > 0, self.gram.diagonal(), 1))

    def _inverse(self, matrix: Floats) -> Floats:
        """The features are scaled alike first, so that a small one is not taken for 0."""
        scales = np.outer(self.sizes, self.sizes)
        return np.linalg.pinv(matrix / scales, rcond=1e-11) / scales

    def fitted(self, theta: Floats) -> Iterator[Floats]:
        inverse, firsts = self._inverse(self.gram), self.tables.pair_starts[:-1]
        yield theta
        for _ in range(_MOST_FITS):
            largest = np.maximum.reduceat(self.features @ theta, firsts)
            theta, earlier = inverse @ (self.offset + self.onward @ largest), theta
            yield theta
            if has_overflowed(theta) or np.abs(theta - earlier).max() <= _SETTLED * np.abs(theta).max():
                return

    def solved(self, theta: Floats) -> Iterator[Floats]:
        """LSPI, until it has met some policy three times. It takes the first of the actions that tie."""
        starts, met = self.tables.pair_starts, list[list[int]]()
        yield theta
        while len(met) < _MOST_POLICY_STEPS and not (met and met.count(met[-1]) == 3):
            values = np.split(self.features @ theta, starts[1:-1])
            met.append([first + int(own.argmax()) for first, own in zip(starts.tolist(), values, strict=False)])
            theta = self._inverse(self.gram - (self.onward @ self.features[met[-1]]).toarray()) @ self.offset
            yield theta
