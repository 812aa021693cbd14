"""The Lyapunov equation of the second moments under a time limit, reduced to the modes in which episodes begin.

Every move goes one tick on, or back to the time 0. So given P at the time 0, the equation rate · P − back(P) = costs
gives P at the last tick, then at the one before, and so on: a *sweep*. What is left to solve is that the sweep returns
the P that it was given. That equation is small, and spans whole episodes, so an iteration needs few rounds for it.
"""

import numpy as np

from theorems.linalg.numbers.arrays import Floats
from theorems.linalg.solve import krylov
from theorems.runs.effort import Effort
from theorems.runs.moment_map import MomentMap
from theorems.runs.moment_steps import Map, added


class Renewal:
    """For a rule with no period."""

    def __init__(self, moments: MomentMap, effort: Effort) -> None:
        self.map, self.effort, time = moments, effort, moments.modes.time
        order = np.argsort(-time, kind="stable")
        self._ticks = np.split(order, np.flatnonzero(np.diff(time[order])) + 1)
        """The modes of each time, from the last to 0."""
        self._steps = [[part.leaving(modes) for part in moments.parts] for modes in self._ticks]
        self._sweep_work = sum(part.work for parts in self._steps for part in parts)

    def solve(
        self, step: float, rate: float, right: Floats, tolerance: float, weights: Floats | None, summed: Map | None
    ) -> Floats:
        """P for the costs `right`. Both are packed, and in units of each mode's weight, if there are `weights`.

        `summed` gives roughly the sum over all the future of a cost that each step has.
        """
        own, beginning = self.map, self._ticks[-1]
        scale = np.ones((own.count, 1, 1)) if weights is None else weights[:, None, None]
        costs, units = own.unpacked(right) * scale, scale[beginning]
        backs = [added([part.back(step, 0) for part in parts]) for parts in self._steps]
        found = np.zeros_like(costs)

        def sweep(entries: Floats, with_costs: bool) -> Floats:
            """Fills P in from the one at the time 0, and gives the residual there."""
            self.effort.add(self._sweep_work)
            found[beginning] = own.unpacked(entries) * units
            for modes, back in zip(self._ticks[:-1], backs, strict=False):
                found[modes] = (back(found) + costs[modes] if with_costs else back(found)) / rate
            residual = rate * found[beginning] - backs[-1](found) - with_costs * costs[beginning]
            return own.packed(residual / units)

        def precondition(entries: Floats) -> Floats:
            """A cost at the time 0 acts like a smaller one on every step."""
            if summed is None:
                return entries
            matrices = own.unpacked(entries)
            return own.packed(matrices + summed(np.tensordot(own.law[beginning], matrices, 1)))

        missing = -sweep(own.packed(found[beginning]), True)
        entries, _ = krylov.solve(lambda x: sweep(x, False), precondition, missing, tolerance)
        sweep(entries, True)
        return own.packed(found / scale)
