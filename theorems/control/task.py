"""A control problem: the pairs of a state and an action, their features, and where they lead.

Φ has a row φ(s, a) for each pair. K holds the discounted transitions from pairs to states, and r the expected rewards.

Only the part of θ in the span of the features ever moves, or matters. If the rows of R are that span's basis in echelon
form, the *coordinates* of θ are x = Rθ, and the action values are Φₚx, where Φₚ has the pivot columns of Φ. An update
θ′ = Φᵀe becomes x′ = RRᵀΦₚᵀe. With independent features R = I and x = θ. All of this package works on x.

Actions whose features are equal in a state form a *class*, which its first pair *leads*. A policy names one leader for
each state, and the actions of that class share its probability equally.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from flint import fmpq

from theorems.control.sparse_matrix import SparseMatrix
from theorems.linalg.numbers.arrays import ONE, ZERO, Floats, Indices, Mask, Numbers, filled, nonzero, sum_by
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.repeats import distinct
from theorems.linalg.numbers.tables import SparseTable, is_worth_keeping_sparse
from theorems.linalg.solve import dense
from theorems.linalg.solve.spaces import RowSpace, row_space
from theorems.mean.flows import Flows
from theorems.methods.step_coefficients import StepCoefficients
from theorems.model.finite import FiniteModel

Policy: TypeAlias = tuple[int, ...]
"""For each state, the pair that leads the class that is taken there."""


@dataclass(frozen=True, eq=False)
class ControlTask:
    """The pairs are in order of state and then of action."""

    process: FiniteModel
    """The decision process, as a model of state values whose behaviour and target take every action equally often."""
    state: Indices
    """The state of each pair."""
    action: Indices
    given_features: Numbers
    """Φ, as the model has it."""
    behavior: Numbers
    """The probability that the model's behaviour gives to each pair in its state."""
    weighting: Numbers | None
    """A given weight for each pair, in place of the share of its visits."""

    @property
    def state_count(self) -> int:
        return self.process.size

    @property
    def pair_count(self) -> int:
        return len(self.state)

    def pair_name(self, pair: int) -> str:
        return f"({self.process.states[self.state[pair]]}, {self.process.actions[self.action[pair]]})"

    @cached_property
    def first_pairs(self) -> Indices:
        """The first pair of each state."""
        return np.flatnonzero(np.diff(self.state, prepend=-1))

    @cached_property
    def edge_pairs(self) -> Indices:
        """The pair that each edge of the process starts from."""
        edges, width = self.process.edges, len(self.process.actions)
        return np.searchsorted(self.state * width + self.action, edges.source * width + edges.action)

    @cached_property
    def edge_chances(self) -> Numbers:
        """The probability of each edge, given its pair."""
        return self.process.edges.probability / self.process.edges.behavior_probability

    @cached_property
    def transitions(self) -> SparseMatrix:
        """K."""
        edges = self.process.edges
        entries = Block.of(self.edge_chances * edges.discount)
        return SparseMatrix.summing((self.pair_count, self.state_count), self.edge_pairs, edges.reached, entries)

    @cached_property
    def rewards(self) -> Block:
        """r."""
        return Block.of(sum_by(self.edge_pairs, self.edge_chances * self.process.edges.reward, self.pair_count))

    @cached_property
    def start(self) -> Numbers:
        """The distribution from which returns are counted: the model's start, or else the uniform one."""
        given = self.process.start
        return filled(self.state_count, ONE / self.state_count) if given is None else given

    @cached_property
    def _used_features(self) -> tuple[Indices, SparseMatrix]:
        """The columns of Φ that are not 0, and Φ on those."""
        kinds, positions = distinct(self.given_features)
        rows, columns = np.nonzero(nonzero(kinds)[positions])
        used, places = np.unique(columns, return_inverse=True)
        entries = Block.of(self.given_features[rows, columns])
        return used, SparseMatrix((self.pair_count, len(used)), rows, places, entries)

    @cached_property
    def _span(self) -> RowSpace | None:
        """The span of the features on the used columns, or None if those are independent."""
        table = self._used_features[1]
        if table.row_counts.max() <= 1:
            return None
        space = row_space_of(table)
        return None if space.full else space

    @cached_property
    def features(self) -> SparseMatrix:
        """Φₚ."""
        table = self._used_features[1]
        if self._span is None:
            return table
        places = np.full(table.shape[1], -1)
        places[self._span.pivots] = np.arange(self._span.rank)
        kept = places[table.columns] >= 0
        shape = (self.pair_count, self._span.rank)
        return SparseMatrix.summing(shape, table.rows[kept], places[table.columns[kept]], table.entries[kept])

    @property
    def dimension(self) -> int:
        """The number of coordinates, which is the rank of Φ."""
        return self.features.shape[1]

    @property
    def pivots(self) -> Indices:
        """The columns of Φ that make up Φₚ."""
        used = self._used_features[0]
        return used if self._span is None else used[self._span.pivots]

    @cached_property
    def metric(self) -> Block | None:
        """RRᵀ, or None if that is the identity."""
        return None if self._span is None else (self._span.basis @ self._span.basis.T).reduced()

    def weights_at(self, point: Block) -> Block:
        """θ = Rᵀ(RRᵀ)⁻¹x: the weights in the span that have these coordinates. Each column of a matrix is a point."""
        if self._span is not None and self.metric is not None:
            solution = dense.solve(self.metric, point)
            assert solution is not None
            point = self._span.basis.T @ solution
        shape, used = (self.given_features.shape[1], *point.shape[1:]), self._used_features[0]
        numerators, radius = filled(shape, 0), filled(shape, 0)
        numerators[used], radius[used] = point.numerators, point.radii
        return Block(numerators, point.denominator, None if point.exact else radius)

    @cached_property
    def is_table(self) -> bool:
        """Whether each pair has one coordinate, which no other pair has."""
        return bool((self.features.row_counts == 1).all()) and self.fits_any_values

    @property
    def fits_any_values(self) -> bool:
        return self.dimension == self.pair_count

    @cached_property
    def moves_coordinates_apart(self) -> bool:
        """Whether the metric is diagonal. If not, the flow mixes coordinates that share no pair, as Baird's does."""
        return self.metric is None or int(nonzero(self.metric.numerators).sum()) == self.dimension

    @cached_property
    def leader(self) -> Indices:
        """The pair that leads the class of each pair."""
        table, leaders = self.features, dict[tuple[object, ...], int]()
        columns, tops, ends = table.columns.tolist(), table.entries.numerators.tolist(), table.row_counts.cumsum()
        rows = (slice(end - count, end) for end, count in zip(ends.tolist(), table.row_counts.tolist(), strict=True))
        keys = ((state, *columns[row], *tops[row]) for state, row in zip(self.state.tolist(), rows, strict=True))
        return np.array([leaders.setdefault(key, pair) for pair, key in enumerate(keys)])

    @cached_property
    def leads(self) -> Mask:
        """The pairs that lead a class."""
        return self.leader == np.arange(self.pair_count)

    @cached_property
    def choices(self) -> list[list[int]]:
        """The leaders of each state."""
        found: list[list[int]] = [[] for _ in range(self.state_count)]
        for pair in np.flatnonzero(self.leads).tolist():
            found[self.state[pair]].append(pair)
        return found

    @cached_property
    def uniform(self) -> Numbers:
        """The probability of each pair if every action of a state is as likely as the others."""
        return ONE / np.bincount(self.state)[self.state].astype(object)

    @cached_property
    def class_shares(self) -> Numbers:
        """Each pair's share of its class."""
        return ONE / np.bincount(self.leader)[self.leader].astype(object)

    def probabilities(self, policy: Policy, epsilon: fmpq = ZERO) -> Numbers:
        """The probability of each pair in its state, if a uniformly random action replaces the policy's at rate ε."""
        greedy = np.where(self.leader == np.array(policy)[self.state], self.class_shares, filled(1))
        return greedy * (1 - epsilon) + self.uniform * epsilon if epsilon else greedy

    def averaging(self, probabilities: Numbers) -> SparseMatrix:
        """Π, which takes the values of the pairs to their mean in each state."""
        pairs = np.flatnonzero(nonzero(probabilities))
        shape = (self.state_count, self.pair_count)
        return SparseMatrix(shape, self.state[pairs], pairs, Block.of(probabilities[pairs]))

    def visits(self, probabilities: Numbers) -> Block:
        """The diagonal of D: the share of all steps that each pair has, under a behaviour that takes every action."""
        if self.weighting is not None:
            return Block.of(self.weighting)
        edges = replace(self.process.edges, probability=self.edge_chances * probabilities[self.edge_pairs])
        by_state = Flows(StepCoefficients(replace(self.process, edges=edges), lambda: ZERO)).visits
        return by_state[self.state] * Block.of(probabilities)

    @cached_property
    def visited(self) -> Mask:
        """The pairs whose weight is not 0. They are the same for every behaviour that takes every action."""
        return self.process.visited[self.state] if self.weighting is None else nonzero(self.weighting)

    def maxima(self, values: Numbers) -> Numbers:
        """The largest of the pairs' values in each state."""
        return np.maximum.reduceat(values, self.first_pairs)

    def greedy_pairs(self, values: Numbers) -> Mask:
        """The leaders whose value is the largest in their state."""
        return (values == self.maxima(values)[self.state]) & self.leads

    def greedy(self, values: Numbers | Floats) -> Policy:
        """The policy that takes the first class of the largest value."""
        best = np.flatnonzero(values == self.maxima(values)[self.state])
        return tuple(self.leader[best[np.diff(self.state[best], prepend=-1) > 0]].tolist())

    def rivals(self, policy: Policy) -> Mask:
        """The leaders that a policy does not take. G has the row φ(s, π(s)) − φ(s, a) for each of them."""
        return self.leads & (np.arange(self.pair_count) != np.array(policy)[self.state])

    def margins(self, policy: Policy, point: Block) -> Block:
        """Gx: by how much the policy's class is ahead of each rival."""
        values, rivals = self.features @ point, self.rivals(policy)
        return values[np.array(policy)[self.state[rivals]]] - values[rivals]


def row_space_of(table: SparseMatrix) -> RowSpace:
    if is_worth_keeping_sparse(table.shape, len(table.rows)):
        return row_space(SparseTable.of(table.shape, table.rows, table.columns, table.entries.values()))
    return row_space(table.dense)


def surely_positive(values: Block) -> Mask:
    """Where an exact block, or every member of an enclosure, is above 0."""
    return values.numerators > values.radii
