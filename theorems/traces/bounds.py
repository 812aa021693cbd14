"""An explicit bound for a bounded trace z′ = a z + c(s′): an interval in each state that no step can leave.

The interval of the state s has centre z(s) and radius r(s). The *defect* of an edge is |a z(s) + c(s′) − z(s′)|, which
is how far the step moves one centre from the next. The radii must have defect + |a| r(s) ≤ r(s′) on every edge.
"""

from dataclasses import dataclass

import numpy as np
from flint import fmpq

from theorems.linalg.graphs import split_by
from theorems.linalg.numbers.arrays import (
    ONE,
    ZERO,
    Indices,
    Number,
    Numbers,
    filled,
    magnitude,
    nonzero,
    occurring,
    round_up,
    vector,
)
from theorems.linalg.numbers.tables import largest_by_row, largest_size
from theorems.traces.boundedness import Boundedness
from theorems.traces.gains import heights_or_cycle

_KEPT_BITS = 24


@dataclass(frozen=True, eq=False)
class Envelope:
    """The centres z and the radii r. One radius serves all the components of a state."""

    centres: Numbers | None
    """None if they are all 0."""
    radii: Numbers

    @property
    def bound(self) -> fmpq:
        """max |z(s)| + r(s), which the trace never exceeds."""
        return (self.radii if self.centres is None else self.radii + abs(self.centres).max(axis=1)).max()


def envelope(found: Boundedness) -> Envelope:
    """The intervals for a trace that was found bounded.

    If every |a| < 1, the radius max |c| / (1 − max |a|) serves everywhere. Otherwise the centres are the solutions on
    the degenerate and neutral parts, and the radii are found a component at a time, from upstream down.
    """
    recursion, sizes, graph = found.recursion, found.gains.sizes, found.recursion.graph
    if (largest := sizes.max()) < 1:
        return Envelope(None, filled(graph.size, largest_size(recursion.inputs) / (1 - largest)))

    known = found.centres | found.degenerate
    centres = filled(recursion.inputs.shape) if known else filled(0)
    free = np.ones(graph.size, dtype=bool)
    free[list(found.degenerate)] = False
    for state, value in known.items():
        centres[state] = value
    # A trace starts at c(s), so the intervals hold that too.
    radii = largest_by_row(recursion.inputs - centres if known else recursion.inputs)
    defects = radii[graph.destination]
    radii[~free] = ZERO
    for edge in np.flatnonzero(np.isin(graph.source, list(known))):
        head = graph.destination[edge]
        defects[edge] = abs(
            centres[graph.source[edge]] * recursion.gains[edge] + recursion.inputs[head] - centres[head]
        ).max()

    components = recursion.carrying.components
    carrying = np.flatnonzero(nonzero(sizes) & free[graph.destination])
    for edges in reversed(split_by(components[graph.destination[carrying]], carrying)):
        inner = components[graph.source[edges]] == components[graph.destination[edges]]
        for edge in edges[~inner].tolist():
            arriving = _shortened(sizes[edge] * radii[graph.source[edge]] + defects[edge])
            radii[graph.destination[edge]] = max(radii[graph.destination[edge]], arriving)
        if inner.any():
            _widen_on_component(found, edges[inner], defects, radii)
    return Envelope(centres if known else None, radii)


def _shortened(value: fmpq, bits: int = _KEPT_BITS) -> fmpq:
    """The value, rounded up if it is long. A larger radius is still a true one."""
    return value if value.height_bits() <= bits else round_up(value, bits)


def _widen_on_component(found: Boundedness, edges: Indices, defects: Numbers, radii: Numbers) -> None:
    """Set r = scale · h on one component, for the heights h of `_roomy_heights`.

    The scale is the least that lowers no radius and has defect ≤ scale · (h(s′) − |a| h(s)) on each edge that is not
    neutral. A neutral edge has no room, and no defect either.
    """
    graph, sizes, neutral = found.recursion.graph, found.gains.sizes, found.gains.neutral.chosen
    states = occurring(graph.source[edges])
    heights = _roomy_heights(found, edges, states.tolist())
    edges = edges[~neutral[edges]]
    tails, heads = (heights[np.searchsorted(states, ends[edges])] for ends in (graph.source, graph.destination))
    scale = max((radii[states] / heights).max(), (defects[edges] / (heads - sizes[edges] * tails)).max(initial=ZERO))
    radii[states] = heights * _shortened(scale)


def _roomy_heights(found: Boundedness, edges: Indices, states: list[int]) -> Numbers:
    """h > 0 on the states, with |a| h(s) ≤ h(s′) on the neutral edges and |a| h(s) < h(s′) on the others.

    The others are given the gain |a| (1 + room), and the room is cut until no cycle amplifies.
    """
    sizes, neutral = found.gains.sizes, found.gains.neutral.chosen
    if sizes[edges].max() < 1:
        return filled(len(states), ONE)

    def grown(edge: int, height: Number) -> Number:
        carried = sizes[edge] * height
        return carried if neutral[edge] else _shortened(carried * (1 + room), _KEPT_BITS - magnitude(room))

    room = ONE / len(states)
    while isinstance(heights := heights_or_cycle(found.recursion.graph, edges, grown, states), list):
        room = room / 4 if room > fmpq(1, 1 << 40) else room * room
    return vector(heights[state] for state in states)
