"""Runs the methods in floats, to propose the policies of fixed points, rays and cycles. Nothing here decides."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from theorems.control.fields import MeanField
from theorems.control.task import Policy
from theorems.linalg.numbers.arrays import Floats, to_floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Round: TypeAlias = tuple[Policy, ...]
"""Policies that follow each other for ever. One alone stands for a fixed point or a ray."""

_LONGEST_ROUND = 24
_FITTED_STEPS = 600
_FLOW_STEPS = 90
_POLICY_STEPS = 40
_LONGEST_EPISODE = 2000
_KEPT_ENTRIES = 2_000_000
_BREAKDOWNS = (np.linalg.LinAlgError, FloatingPointError)


class Proposals:
    def __init__(self, field: MeanField) -> None:
        self.field, self.task = field, field.task
        self.features = self.task.features.floats
        self.rewards = self.task.rewards.floats()
        self.metric = None if self.task.metric is None else self.task.metric.floats()
        self._equation = lru_cache(_KEPT_ENTRIES // self.task.dimension**2 + 1)(self._build_equation)

    def _greedy(self, point: Floats) -> Policy:
        return self.task.greedy(self.features @ point)

    @cached_property
    def _starts(self) -> list[Floats]:
        """0 and some random points, near and far. A larger task gets fewer."""
        size = self.task.dimension
        count = 12 if size <= 30 and self.field.is_continuous else 4 if size <= 200 else 2
        reach = (np.abs(self.rewards).max() or 1) / np.abs(self.features.data).max()
        points = np.random.default_rng(0).normal(size=(count, size))
        return [np.zeros(size), *(point * reach * 30.0 ** (index % 3) for index, point in enumerate(points))]

    @cached_property
    def _fixed_visits(self) -> Floats:
        return self.task.visits(self.task.behavior).floats()

    @cached_property
    def _mean_features(self) -> "csr_array":
        return self.task.averaging(self.task.uniform).floats @ self.features

    @cached_property
    def _tables(self) -> list[Floats]:
        task = self.task
        return [to_floats(table) for table in (task.uniform, task.class_shares, task.edge_chances, task.start)]

    def _greedy_visits(self, policy: Policy, epsilon: float) -> Floats:
        """D under an ε-greedy behaviour, from the visits of one episode. One that never ends is cut off very late."""
        from scipy.sparse import csc_array, eye_array
        from scipy.sparse.linalg import splu

        task, edges, (uniform, shares, chances, start) = self.task, self.task.process.edges, self._tables
        taken = epsilon * uniform + (1 - epsilon) * shares * (task.leader == np.array(policy)[task.state])
        flows = chances * taken[task.edge_pairs] * ~edges.ending
        moves = csc_array((flows, (edges.destination, edges.source)), shape=(task.state_count, task.state_count))
        if task.process.time_limit is None:
            visits = splu(csc_array(eye_array(task.state_count) * (1 + 1e-12) - moves)).solve(start)
        else:
            visits = start
            for _ in range(min(task.process.time_limit, _LONGEST_EPISODE) - 1):
                visits = start + moves @ visits
        return visits[task.state] * taken / visits.sum()

    def _build_equation(self, policy: Policy) -> tuple[Floats, Floats]:
        """C and b."""
        epsilon = self.field.epsilon
        visits = self._fixed_visits if epsilon is None else self._greedy_visits(policy, float(epsilon))
        ahead = self.features[list(policy)]
        if share := float(self.field.backed_up_epsilon):
            ahead = (1 - share) * ahead + share * self._mean_features
        weighted = self.features.T.multiply(visits).tocsr()
        matrix = weighted @ (self.task.transitions.floats @ ahead - self.features)
        return matrix.toarray(), weighted @ self.rewards

    def _rounds(self, run: Callable[[Floats], Round | None], starts: Sequence[Floats]) -> Iterator[Round]:
        """What a run ends in from each start, without repeats. A run that breaks down proposes nothing."""
        seen: set[frozenset[Policy]] = set()
        for start in starts:
            found = None
            with suppress(*_BREAKDOWNS), np.errstate(all="raise", under="ignore"):
                found = run(start)
            if found and frozenset(found) not in seen:
                seen.add(frozenset(found))
                yield found

    def _policy_iteration(self, point: Floats) -> Round | None:
        path = [self._greedy(point)]
        for _ in range(_POLICY_STEPS):
            matrix, offset = self._equation(path[-1])
            sizes = np.abs(matrix).max(axis=1)
            policy = self._greedy(np.linalg.solve(matrix / sizes[:, None], -offset / sizes))
            if policy in path:
                return tuple(path[path.index(policy) :])
            path.append(policy)
        return None

    @cached_property
    def by_policy_iteration(self) -> list[Round]:
        return list(self._rounds(self._policy_iteration, self._starts))

    def _flow(self, point: Floats, rewarded: bool = True) -> Round:
        """Implicit steps that lengthen, so that slow modes are reached, but not so far as to damp a growing one."""
        length = None
        for _ in range(_FLOW_STEPS):
            matrix, offset = self._equation(self._greedy(point))
            if self.metric is not None:
                matrix, offset = self.metric @ matrix, self.metric @ offset
            length = 1 / np.abs(matrix).sum(axis=1).max() if length is None else length * 1.5
            moved = np.linalg.solve(np.eye(len(matrix)) - length * matrix, point + rewarded * length * offset)
            if np.linalg.norm(moved) > 2 * np.linalg.norm(point) > 0 or moved @ point < 0:
                length /= 3
            if moved @ point >= 0:
                point = moved if rewarded else moved / np.linalg.norm(moved)
        return (self._greedy(point),)

    @cached_property
    def by_flow(self) -> list[Round]:
        return list(self._rounds(self._flow, self._starts))

    def far_out(self) -> Iterator[Round]:
        """The policies to which the flow turns so far out that the rewards do not count."""
        return self._rounds(lambda point: self._flow(point, rewarded=False), self._far_starts)

    @cached_property
    def _far_starts(self) -> list[Floats]:
        """The random starts, and one at which the values are high, since a maximum drives them upwards."""
        return [
            np.ones(self.task.dimension) + 1e-3 * self._starts[1] / np.abs(self._starts[1]).max(),
            *self._starts[1:],
        ]

    @cached_property
    def _fit(self) -> tuple[Floats, Floats]:
        """A⁻¹B and A⁻¹b."""
        gram, onward, offset = self.field.moments
        sizes = np.sqrt(gram.floats().diagonal())[:, None]
        right = np.column_stack([onward.floats.toarray(), offset.floats()])
        solution = np.linalg.solve(gram.floats() / sizes / sizes.T, right / sizes) / sizes
        return solution[:, :-1], solution[:, -1]

    def _fitted(self, point: Floats, rewarded: bool = True) -> Round:
        onward, offset = self._fit
        path = []
        for step in range(_FITTED_STEPS):
            values = self.features @ point
            if step >= _FITTED_STEPS - 3 * _LONGEST_ROUND:
                path.append(self.task.greedy(values))
            point = onward @ self.task.maxima(values) + rewarded * offset
            if (size := np.abs(point).max()) > 1e100 or not rewarded:
                point, rewarded = point / size, False
        period = next((period for period in range(1, _LONGEST_ROUND + 1) if path[period:] == path[:-period]), 1)
        return tuple(path[-period:])

    @cached_property
    def by_fitting(self) -> list[Round]:
        """For a fixed behaviour."""
        far = self._rounds(lambda point: self._fitted(point, rewarded=False), self._far_starts)
        return list(dict.fromkeys([*self._rounds(self._fitted, self._starts), *far]))
