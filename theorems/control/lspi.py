"""Least-squares policy iteration, which goes from a policy to the zero of its Cx + b, and to the policy greedy there.

Its whole behaviour is a finite graph on policies. Where that zero lies on a tie, the next policy depends on how ties
are broken, and need not be representable. The graph then has an edge for every way to break them.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from theorems.control.fields import MeanField
from theorems.control.orbits import Cycle
from theorems.control.task import Policy, surely_positive
from theorems.errors import UndecidedError
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.block import Block

_MOST_ADDED_POLICIES = 2000


@dataclass(frozen=True, eq=False)
class PolicyGraph:
    points: Mapping[Policy, Block | None]
    """Where each policy leads, or None if its C is singular."""
    successors: Mapping[Policy, Sequence[Policy]]
    """Every policy that is greedy at that point. It is empty if there is no point, or if too many policies tie."""

    @property
    def is_closed(self) -> bool:
        """Whether every step from every policy is known."""
        return all(self.successors.values())

    def cycle(self) -> Cycle | None:
        """One of two or more policies that passes through no tie."""
        seen: set[Policy] = set()
        for policy in self.points:
            path = []
            while policy not in seen and len(self.successors[policy]) == 1:
                seen.add(policy)
                path.append(policy)
                (policy,) = self.successors[policy]
            if policy in path[:-1]:
                policies = path[path.index(policy) :]
                points = (self.points[before] for before in [policies[-1], *policies[:-1]])
                return Cycle(policies, [point for point in points if point is not None])
        return None

    def has_one_end(self) -> bool:
        """Whether all the policies that lie on a cycle, or lead to themselves, have the same point."""
        numbers = {policy: number for number, policy in enumerate(self.points)}
        edges = np.array([(numbers[own], numbers[to]) for own, ahead in self.successors.items() for to in ahead])
        graph, points = Graph(len(numbers), edges[:, 0], edges[:, 1]).on_cycles(), list(self.points.values())
        ends = (points[number] for number in set(graph.source[graph.edges].tolist()))
        return len({tuple(point.values()) for point in ends if point is not None}) == 1


def policy_graph(field: MeanField, policies: Iterable[Policy]) -> PolicyGraph:
    """The graph on these policies and on all that they lead to."""
    task, waiting = field.task, list(policies)
    points: dict[Policy, Block | None] = {}
    successors: dict[Policy, Sequence[Policy]] = {}
    known, most = set(waiting), len(waiting) + _MOST_ADDED_POLICIES
    by_tie: dict[bytes, list[Policy]] = {}
    for policy in waiting:
        points[policy], successors[policy] = (point := field.equation(policy).zero()), ()
        if point is None:
            continue
        greedy = task.greedy_pairs((task.features @ point).numerators)
        if (key := greedy.tobytes()) not in by_tie:
            tied = [[pair for pair in leaders if greedy[pair]] for leaders in task.choices]
            count = prod(map(len, tied))
            by_tie[key] = list(product(*tied)) if count == 1 or len(known) + count <= most else []
            waiting += [own for own in by_tie[key] if own not in known]
            known.update(by_tie[key])
        successors[policy] = by_tie[key]
    return PolicyGraph(points, successors)


def proved_cycle(field: MeanField, policies: Sequence[Policy]) -> Cycle | None:
    """The cycle through some proposed policies, if each is strictly greedy at the point of the one before."""
    points = []
    for before, policy in zip([policies[-1], *policies[:-1]], policies, strict=True):
        for equation in field.equation(before).attempts():
            try:
                point = equation.zero()
            except UndecidedError:
                continue
            if point is not None and surely_positive(field.task.margins(policy, point)).all():
                points.append(point)
                break
        else:
            return None
    return Cycle(policies, points)
