"""Whether a trace z′ = a z + c(s′) is bounded, decided for every model, with a witness if it is not.

A cycle *amplifies* if its |gain| > 1. Repeating it pushes the trace away from the cycle's fixed point ν, unless the
trace sits exactly there. It always does only if it is a function of the state upstream, and it is then *degenerate*. A
strongly connected component that amplifies and is not degenerate is *heavy*, and makes the trace unbounded.

A cycle is *neutral* if its |gain| = 1. Repeating one of gain 1 adds its offset each time, so those offsets must all be
0.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import Mask, Numbers, filled, nonzero
from theorems.traces.gains import CycleGains, by_component
from theorems.traces.recursion import Recursion, Walk


class GrowthWitness(NamedTuple):
    """Why one component of a trace is unbounded.

    Either `cycle` has gain 1 and a non-zero offset, and there is no `escape`; or it has |gain| > 1, and `escape` is a
    closed walk from the same state that moves the trace off the cycle's fixed point.
    """

    component: int
    cycle: Walk
    escape: Walk | None


class Upstream:
    """Solves z(s′) = a z(s) + c(s′) backwards from one state, over the edges of a graph."""

    def __init__(self, recursion: Recursion, graph: Graph) -> None:
        self.recursion, self.graph = recursion, graph
        self.entering = graph.reversed().edges
        self.starts = np.searchsorted(graph.destination[self.entering], np.arange(graph.size + 1))
        self.solved: dict[int, Numbers] = {}

    def conflict(self, root: int, value: Numbers) -> list[list[int]]:
        """Nothing if there is a solution with z(root) = value, which is then added to `solved`.

        Otherwise one or two walks from one state to the root, which cannot all bring the trace to that value.
        """
        gains, inputs, source = self.recursion.gains, self.recursion.inputs, self.graph.source
        values, order = {root: value}, [root]
        leaving: dict[int, int] = {}

        def to_root(state: int) -> list[int]:
            walk = []
            while state != root:
                walk.append(leaving[state])
                state = int(self.graph.destination[walk[-1]])
            return walk

        for state in order:
            if state in self.solved and not nonzero(self.solved[state] - values[state]).any():
                continue
            carried = values[state] - inputs[state]
            for edge in self.entering[self.starts[state] : self.starts[state + 1]].tolist():
                tail, gain = int(source[edge]), gains[edge]
                if gain and tail not in values:
                    values[tail], leaving[tail] = carried / gain, edge
                    order.append(tail)
                elif nonzero(values[tail] * gain - carried if gain else carried).any():
                    walk = [edge, *to_root(state)]
                    return [walk, to_root(tail)] if gain else [walk]
        self.solved |= values
        return []

    def escape(self, root: int, value: Numbers, conflict: list[list[int]]) -> tuple[list[int], int]:
        """A closed walk from the root that moves the trace off `value`, and a component that it moves."""
        approach = self.graph.path(root, int(self.graph.source[conflict[0][0]]))
        walks = [approach + ending for ending in conflict]
        return next((walk, moved[0]) for walk in walks if (moved := self.recursion.moved_components(walk, value)))


def growth_on(recursion: Recursion, cycle: Walk) -> GrowthWitness | None:
    """The witness that a cycle of |gain| > 1 makes the trace unbounded; None if the trace is degenerate there."""
    upstream = Upstream(recursion, recursion.graph)
    root, value = int(recursion.graph.source[cycle[0]]), recursion.fixed_point(cycle)
    if not (conflict := upstream.conflict(root, value)):
        return None
    escape, component = upstream.escape(root, value, conflict)
    return GrowthWitness(component, cycle, escape)


class Boundedness:
    """The decision for one trace. `growth` is the witness that it is unbounded, or None if it is bounded."""

    def __init__(self, recursion: Recursion, gains: CycleGains) -> None:
        self.recursion, self.gains = recursion, gains
        self.growth: GrowthWitness | None = None
        self.heavy: list[int] = []
        """The components that amplify and are not degenerate."""
        self.degenerate: dict[int, Numbers] = {}
        """The trace's value in each state where amplification pins it."""
        self.centres: dict[int, Numbers] = {}
        """If bounded, a solution on the cycles of gain 1."""
        if gains.amplifying:
            self._examine_amplifying()
        if self.growth is None and len(gains.neutral.edges):
            self._examine_neutral()

    @property
    def bounded(self) -> bool:
        return self.growth is None

    @cached_property
    def heavy_states(self) -> Mask:
        return np.isin(self.gains.graph.components, self.heavy)

    def _examine_amplifying(self) -> None:
        """A component is heavy if no function of the state solves the recursion with the value ν on its cycle."""
        upstream = Upstream(self.recursion, self.recursion.graph)
        for label, cycle in sorted(self.gains.amplifying.items(), reverse=True):
            if upstream.conflict(int(self.recursion.graph.source[cycle[0]]), self.recursion.fixed_point(cycle)):
                self.heavy.append(label)
        self.degenerate = upstream.solved
        if self.heavy:
            self.growth = growth_on(self.recursion, self.gains.amplifying[self.heavy[0]])

    def _examine_neutral(self) -> None:
        """Solve the recursion on the neutral cycles of each component, or find a closed walk that shifts the trace."""
        neutral = self.gains.neutral
        upstream = Upstream(self.recursion, neutral)
        for edges in by_component(neutral).values():
            root = int(neutral.source[edges[0]])
            value = self.degenerate.get(root, filled(self.recursion.inputs.shape[1]))
            reflection: list[int] = []
            while conflict := upstream.conflict(root, value):
                walk, component = upstream.escape(root, value, conflict)
                # With signed gains a walk may reflect the trace. One reflection pins z; two different ones shift it.
                if self.recursion.along(walk)[0] == 1:
                    self.growth = GrowthWitness(component, walk, None)
                    return
                if reflection:
                    self.growth = GrowthWitness(component, reflection + walk, None)
                    return
                value, reflection = self.recursion.fixed_point(walk), walk
        self.centres = upstream.solved
