"""How large a trace z′ = a z + c(s′) with a ≥ 0 can grow within a time limit.

The greatest value in each state after t steps obeys H(t + 1, s′) = c(s′) + max a H(t, s) over the edges into s′. The
same recursion with −c gives the greatest −z.
"""

import numpy as np
from flint import fmpq

from theorems.linalg.numbers.arrays import Mask, distinct, from_float, magnitude, power_of_two, round_up, to_floats
from theorems.linalg.numbers.tables import largest_by_row
from theorems.traces.recursion import Recursion

_ROUNDING = 2.0**-49
_FLOOR = 2.0**-900
_MOST_WORK = 30_000_000


def peak(recursion: Recursion, going_on: Mask, start: Mask, steps: int) -> fmpq:
    """An upper bound on |z| over all episodes of so many steps from `start`, along the edges `going_on`.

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
    return round_up(best, 24)
