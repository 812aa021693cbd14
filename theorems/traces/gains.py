"""Whether the largest |gain| of a cycle in each strongly connected component is below, at or above 1.

No cycle is ever enumerated. Rounded logarithms settle the components that are clearly on one side. For the rest, exact
products give either a cycle that amplifies, or *heights* h > 0 with |a| h(s) ≤ h(s′) on every edge, which show that
none does. The cycles of gain 1 are then those on whose edges that is an equality.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq

from theorems.linalg.graphs import Graph, split_by
from theorems.linalg.numbers.arrays import ONE, ZERO, Indices, Number, Numbers, filled
from theorems.linalg.numbers.balls import ends, precision
from theorems.linalg.numbers.integers import all_rational
from theorems.linalg.numbers.repeats import few_twice
from theorems.traces.logarithms import Logarithms, MeanCycles, mean_cycles
from theorems.traces.recursion import Walk, product

_LONGEST_POWER = 64


def heights_or_cycle(
    graph: Graph, edges: Indices, grown: Callable[[int, Number], Number], seeds: Iterable[int]
) -> dict[int, Number] | list[int]:
    """Bellman–Ford on products: heights with grown(e, h(s)) ≤ h(s′) on every edge, or a cycle that keeps growing."""
    leaving = defaultdict(list)
    for edge, tail, head in zip(
        edges.tolist(), graph.source[edges].tolist(), graph.destination[edges].tolist(), strict=True
    ):
        leaving[tail].append((edge, head))
    heights = dict.fromkeys(seeds, ONE)
    raised_by: dict[int, tuple[int, int]] = {}
    queue, queued, raises = deque(heights), set(heights), 0
    while queue:
        queued.remove(tail := queue.popleft())
        for edge, head in leaving[tail]:
            height = grown(edge, heights[tail])
            if head not in heights or height > heights[head]:
                heights[head], raised_by[head] = height, (edge, tail)
                raises += 1
                if raises % len(leaving) == 0 and (cycle := _cycle_among(raised_by)):
                    return cycle
                if head not in queued:
                    queued.add(head)
                    queue.append(head)
    return heights


def _cycle_among(raised_by: dict[int, tuple[int, int]]) -> list[int]:
    """The edges of a cycle, or nothing, where each state has the edge that last raised it and that edge's source."""
    visited_from: dict[int, int] = {}
    for origin in raised_by:
        state = origin
        while state in raised_by and state not in visited_from:
            visited_from[state] = origin
            state = raised_by[state][1]
        if visited_from.get(state) == origin:
            cycle, current = [raised_by[state][0]], raised_by[state][1]
            while current != state:
                edge, current = raised_by[current]
                cycle.append(edge)
            return cycle[::-1]
    return []


def by_component(graph: Graph) -> dict[int, Indices]:
    """The edges of each component, for a graph whose edges all lie on cycles."""
    groups = split_by(graph.components[graph.source[graph.edges]], graph.edges)
    return {int(graph.components[graph.source[group[0]]]): group for group in groups}


class GainPerStep(NamedTuple):
    """The greatest geometric mean of |a| around a cycle, in [low, high]. If `proved`, it is gain^(1/len(cycle))."""

    cycle: Walk
    gain: fmpq
    proved: bool
    low: fmpq
    high: fmpq


class CycleGains:
    """The cycles of a recursion that matter.

    `amplifying` has a cycle of |gain| > 1 for each component with one. `neutral` has the edges on cycles of |gain| = 1
    in the other components. `sizes` is |a| for each edge, and `signed` says whether any a is negative.
    """

    def __init__(self, carrying: Graph, gains: Numbers, multiple_of: "tuple[CycleGains, fmpq] | None" = None) -> None:
        """`multiple_of` says that these gains are another's times a positive factor, which saves the search."""
        self.graph: Graph = carrying.on_cycles() if multiple_of is None else multiple_of[0].graph
        self.signed: bool = bool((few_twice(gains) < ZERO).any()) if multiple_of is None else multiple_of[0].signed
        self.sizes = abs(gains) if self.signed else gains
        self.multiple_of = multiple_of
        self.amplifying: dict[int, list[int]] = {}
        self.neutral = self.graph.only(np.zeros(len(gains), dtype=bool))
        if len(self.graph.edges):
            self._decide(self._doubtful() if all_rational(gains) else self.graph)

    @cached_property
    def logarithms(self) -> Logarithms:
        if self.multiple_of is not None:
            return self.multiple_of[0].logarithms.scaled(self.multiple_of[1])
        return Logarithms(self.sizes, self.graph.edges)

    @cached_property
    def approximate(self) -> MeanCycles:
        """The best cycle of each component, by rounded logarithms."""
        if self.multiple_of is not None:
            return self.multiple_of[0].approximate.scaled(self.multiple_of[1])
        return mean_cycles(self.graph, self.logarithms)

    def _contenders(self, components: list[int]) -> Graph:
        """The edges of these components that can lie on a cycle as good as the best one found."""
        graph = self.graph
        chosen = np.zeros(len(self.sizes), dtype=bool)
        chosen[graph.edges] = self.approximate.slack <= 8 * graph.size
        return graph.only(chosen & np.isin(graph.components[graph.source], components)).on_cycles()

    def _doubtful(self) -> Graph | None:
        """Note the components that clearly amplify, and give the edges of those too near 1 for logarithms to tell."""
        means = self.approximate.means
        self.amplifying = {label: self.approximate.cycles[label] for label, mean in means.items() if mean > 3}
        close = [label for label, mean in means.items() if -3 <= mean <= 3]
        return self._contenders(close) if close else None

    def _decide(self, doubtful: Graph | None) -> None:
        """Settle the doubtful components with exact products, and find their neutral cycles."""
        if doubtful is None:
            return
        graph, heights = self.graph, filled(self.graph.size, ONE)
        for edges in by_component(doubtful).values():
            first = int(graph.source[edges[0]])
            found = heights_or_cycle(graph, edges, lambda edge, height: self.sizes[edge] * height, [first])
            if isinstance(found, list):
                self.amplifying[int(graph.components[first])] = found
            else:
                heights[list(found)] = list(found.values())
        edges = doubtful.edges[~np.isin(graph.components[graph.source[doubtful.edges]], list(self.amplifying))]
        tight = np.zeros(len(self.sizes), dtype=bool)
        tight[edges] = self.sizes[edges] * heights[graph.source[edges]] == heights[graph.destination[edges]]
        self.neutral = graph.only(tight).on_cycles()

    @cached_property
    def best_per_step(self) -> GainPerStep | None:
        """max |gain|^(1/length) over all the cycles. None if there is no cycle."""
        if not len(self.graph.edges):
            return None
        means, cycles = self.approximate.means, self.approximate.cycles
        top = max(means.values())
        cycle = min((cycles[label] for label, mean in means.items() if mean == top), key=len)
        contenders = self._contenders([label for label, mean in means.items() if mean >= top - 6])
        cycle, proved = self._optimal(cycle, contenders)
        gain = product(self.sizes[cycle])
        with precision(96):
            low, high = ends((arb(gain).log() / len(cycle)).exp())
            if not proved:
                high = ends((arb(top + 3) / arb(2) ** self.approximate.bits).exp())[1]
        root = exact_root(gain, len(cycle)) if proved else None
        return GainPerStep(cycle, gain, proved, *((low, high) if root is None else (root, root)))

    def _optimal(self, cycle: list[int], contenders: Graph) -> tuple[list[int], bool]:
        """The best cycle per step among the contenders, starting from a good one, and whether it is proved the best.

        A cycle is best exactly when no cycle amplifies once each |a| is replaced by |a|^length / gain.
        """
        for edges in by_component(contenders).values():
            while len(edges) != len(cycle) or set(edges.tolist()) != set(cycle):
                gain, power = product(self.sizes[cycle]), len(cycle)
                if (root := exact_root(gain, power)) is not None:
                    gain, power = root, 1
                if power > _LONGEST_POWER:
                    return cycle, False

                def grown(edge: int, height: Number, power: int = power, gain: fmpq = gain) -> Number:
                    return self.sizes[edge] ** power / gain * height

                better = heights_or_cycle(self.graph, edges, grown, [int(self.graph.source[edges[0]])])
                if not isinstance(better, list):
                    break
                cycle = better
        return cycle, True


def exact_root(value: fmpq, degree: int) -> fmpq | None:
    """value^(1/degree), if that is a fraction."""
    root = fmpq(value.p.root(degree), value.q.root(degree))
    return root if root**degree == value else None
