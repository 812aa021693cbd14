"""Explicit bounds on a trace z′ = a z + c(s′): `envelope` for one that is bounded, and `peak` under a time limit.

An envelope is an interval in each state that no step can leave, with centre z(s) and radius r(s). The *defect* of an
edge is |a z(s) + c(s′) − z(s′)|, which is how far the step moves one centre from the next. The radii must have defect +
|a| r(s) ≤ r(s′) on every edge.
"""

from dataclasses import dataclass

import numpy as np
from flint import fmpq

from theorems.linalg.graphs import split_by
from theorems.linalg.numbers.arrays import (
    ONE,
    ZERO,
    Indices,
    Mask,
    Number,
    Numbers,
    filled,
    from_float,
    magnitude,
    nonzero,
    occurring,
    power_of_two,
    round_up,
    to_floats,
    vector,
)
from theorems.linalg.numbers.repeats import distinct
from theorems.linalg.numbers.tables import largest_by_row, largest_size
from theorems.traces.boundedness import Boundedness
from theorems.traces.gains import heights_or_cycle
from theorems.traces.recursion import Recursion

_KEPT_BITS = 24
_ROUNDING = 2.0**-49
_FLOOR = 2.0**-900
_MOST_WORK = 30_000_000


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


def peak(recursion: Recursion, going_on: Mask, start: Mask, steps: int) -> fmpq:
    """An upper bound on |z| over all episodes of so many steps from `start`, along the edges `going_on`, for a ≥ 0.

    The greatest z in each state after t steps obeys H(t + 1, s′) = c(s′) + max a H(t, s), over the edges into s′. The
    same recursion with −c gives the greatest −z.

    H is held as floats times 2^exponent, and each step is widened by more than its rounding errors. So the bound is
    tight, unless there are too many components to follow each: then every state takes in its largest |c|.
    """
    graph, edges = recursion.graph, np.flatnonzero(going_on)
    edges = edges[np.argsort(graph.destination[edges], kind="stable")]
    heads, firsts = np.unique(graph.destination[edges], return_index=True)
    wide = steps * len(edges) * recursion.inputs.shape[1] > _MOST_WORK
    kinds, positions = distinct(largest_by_row(recursion.inputs)[:, None] if wide else np.asarray(recursion.inputs))
    exponent = max(map(magnitude, kinds))
    inputs = to_floats(kinds * power_of_two(-exponent))[positions]
    inputs, base = np.hstack([inputs, -inputs]), exponent
    gains, tails = to_floats(recursion.gains[edges])[:, None], graph.source[edges]
    highest, present, best = inputs + _ROUNDING * abs(inputs), start, fmpq(0)
    for _ in range(steps):
        if not present.any():
            break
        top = float(highest[present].max())
        best = max(best, from_float(top) * power_of_two(exponent))
        shift = max(int(np.frexp(top)[1]), base - exponent)
        exponent += shift
        carried = np.where(present[tails, None], gains * np.ldexp(highest[tails], -shift), -np.inf)
        present, arriving = np.zeros_like(present), np.maximum.reduceat(carried, firsts) if len(edges) else carried
        present[heads] = arriving[:, 0] > -np.inf
        arriving, entering = arriving[present[heads]], np.ldexp(inputs[present], base - exponent)
        highest[present] = (
            arriving + entering + _ROUNDING * (abs(arriving) + abs(entering)) + _FLOOR * (1 + gains.max(initial=0))
        )
    return round_up(best, _KEPT_BITS)
