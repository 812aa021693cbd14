"""The returns of policies: of one, of the best of all, and of the best that the features can represent.

A policy's values solve v = Π(r + Kv), and its *return* is their mean over the start. A time limit does not change
them. With a discount of 1, a policy that may never end has no return.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from flint import fmpq

from theorems.control.task import ControlTask, Policy
from theorems.errors import InputError, UndecidedError
from theorems.linalg.arithmetic import EXACT
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import ONE, Floats, Mask, Numbers, filled, nonzero, sum_by
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import Doubles
from theorems.linalg.solve.sparse import Sparse
from theorems.model.control import optimal_actions

_SOLVED_ONE_BY_ONE = 8
_MOST_FLOAT_WORK = 10**11
_BATCH_ENTRIES = 2_000_000


def state_values(task: ControlTask, probabilities: Numbers, wanted: Mask) -> Block | None:
    """v on the states that the wanted ones lead to, and 0 elsewhere. None if the policy may never end from them."""
    averaging = task.averaging(probabilities)
    moves = averaging.product(task.transitions)
    graph = Graph(task.state_count, moves.rows, moves.columns)
    reached = graph.reachable(wanted)
    totals = moves @ Block(filled(task.state_count, 1))
    if not graph.reversed().reachable(totals.numerators < totals.denominator)[reached].all():
        return None
    chain = Sparse(task.state_count, moves.rows, moves.columns, moves.entries.values()).only(reached[moves.rows])
    rewards = averaging @ task.rewards
    return EXACT.resolvent(chain).solve(Block(np.where(reached, rewards.numerators, 0), rewards.denominator))


class Returns:
    """Each is computed once."""

    def __init__(self, task: ControlTask) -> None:
        self.task = task
        self._known: dict[Policy, fmpq | None] = {}

    def of(self, policy: Policy) -> fmpq | None:
        if policy not in self._known:
            self._known[policy] = self._from_start(self.task.probabilities(policy))
        return self._known[policy]

    def _from_start(self, probabilities: Numbers) -> fmpq | None:
        values = state_values(self.task, probabilities, nonzero(self.task.start))
        return None if values is None else (Block.of(self.task.start).column.T @ values).values()[0]

    @cached_property
    def optimal(self) -> fmpq | None:
        """The largest return of any policy. None if an endless loop earns more and more."""
        task, process = self.task, self.task.process
        # Neither the restarts nor the time limit change what an action is worth.
        edges = replace(process.edges, destination=process.edges.reached)
        try:
            states, actions = optimal_actions(replace(process, edges=edges, weighting=filled(process.size, ONE)))
        except InputError:
            return None
        width = len(process.actions)
        chosen = np.isin(task.state * width + task.action, states * width + actions)
        return self._from_start(np.where(chosen, ONE / np.bincount(states)[task.state].astype(object), filled(1)))

    def best_of(self, policies: Sequence[Policy]) -> fmpq | None:
        """The largest of their returns. None if none has one, or if there are too many states to compare them all."""
        if len(policies) * self.task.state_count**3 > _MOST_FLOAT_WORK:
            return None
        bounds = np.full(len(policies), np.inf)
        if len(policies) > _SOLVED_ONE_BY_ONE:
            batch = max(_BATCH_ENTRIES // self.task.state_count**2, 1)
            for first in range(0, len(policies), batch):
                bounds[first : first + batch] = self._upper_bounds(policies[first : first + batch])
        best = None
        for index in np.argsort(-bounds, kind="stable").tolist():
            if best is not None and (best == self.optimal or bounds[index] < np.nextafter(float(best), -np.inf)):
                break
            found = self.of(policies[index])
            if found is not None and (best is None or found > best):
                best = found
        return best

    @cached_property
    def _by_class(self) -> tuple[Doubles, Doubles]:
        """K and r, with the mean over each class in the row of its leader."""
        task, shares = self.task, self.task.class_shares
        moves = sum_by(task.leader, task.transitions.dense.values() * shares[:, None], task.pair_count)
        rewards = sum_by(task.leader, task.rewards.values() * shares, task.pair_count)
        return Doubles.enclosing(moves), Doubles.enclosing(rewards[:, None])

    def _upper_bounds(self, policies: Sequence[Policy]) -> Floats:
        """Proved bounds on the returns, or infinity. If Π(r + Ku) ≤ u then v ≤ u, and floats propose such a u."""
        taken, size = np.array(policies), self.task.state_count
        try:
            moves, rewards = self._by_class
            slack = 1e-7 * (np.abs(rewards.mid).max() or 1)
            systems = np.eye(size) * (1 + 1e-13) - moves.mid[taken]
            above = Doubles.near(np.linalg.solve(systems, rewards.mid[taken] + slack)[:, :, 0].T)
            backed_up = (moves @ above + rewards)[taken.T, np.arange(len(policies))]
            excess = backed_up - above
            means = Doubles.enclosing(self.task.start[None, :]) @ above
        except (np.linalg.LinAlgError, UndecidedError):
            return np.full(len(policies), np.inf)
        return np.where((-excess.mid > excess.rad).all(axis=0), np.nextafter(means.mid + means.rad, np.inf)[0], np.inf)
