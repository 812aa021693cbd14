"""Sums over the future under a time limit, reduced to the modes in which episodes begin.

Every move goes one tick on, or back to the time 0. So given P at the time 0, the equation rate · P − back(P) = costs
gives P at the last tick, then at the one before, and so on: a *sweep*. What is left to solve is that the sweep returns
the P that it was given. That equation is small, and spans whole episodes, so an iteration needs few rounds for it.
"""

from collections.abc import Callable

import numpy as np

from theorems.linalg.numbers.arrays import Floats
from theorems.linalg.solve import krylov
from theorems.runs.effort import Effort
from theorems.runs.moment_map import MomentMap
from theorems.runs.moment_steps import Map, Steps, added

_TICK_WORK = 150_000
"""What it costs to go through one tick, however few modes it has."""


class Renewal:
    """For a rule with no period."""

    def __init__(self, moments: MomentMap, effort: Effort) -> None:
        self.map, self.effort, time = moments, effort, moments.modes.time
        order = np.argsort(-time, kind="stable")
        self._ticks = np.split(order, np.flatnonzero(np.diff(time[order])) + 1)
        """The modes of each time, from the last to 0."""
        self._steps = [[part.leaving(modes) for part in moments.parts] for modes in self._ticks]
        self._sweep_work = sum(part.work + _TICK_WORK for parts in self._steps for part in parts)

    def solve(
        self,
        back: Callable[[Steps], Map],
        costs: Floats,
        tolerance: float,
        rate: float = 1,
        weights: Floats | None = None,
        summed: Map | None = None,
    ) -> Floats:
        """P, which has a matrix or a column for each mode. `back` gives the step back over some of the branches.

        With `weights`, the residual of each mode is measured in that unit. `summed` gives roughly the sum over all the
        future of a cost that each step has.
        """
        beginning, found = self._ticks[-1], np.zeros(costs.shape)
        *later, first = (added(list(map(back, parts))) for parts in self._steps)
        units, shape = 1 if weights is None else weights[beginning, None, None], found[beginning].shape

        def sweep(entries: Floats, with_costs: bool) -> Floats:
            """Fills P in from the one at the time 0, and gives the residual there."""
            self.effort.add(self._sweep_work)
            found[beginning] = entries.reshape(shape) * units
            for modes, step in zip(self._ticks, later, strict=False):
                found[modes] = (step(found) + costs[modes] if with_costs else step(found)) / rate
            return ((rate * found[beginning] - first(found) - with_costs * costs[beginning]) / units).ravel()

        def precondition(entries: Floats) -> Floats:
            """A cost at the time 0 acts like a smaller one on every step."""
            matrices = entries.reshape(shape)
            shared = 0 if summed is None else summed(np.tensordot(self.map.law[beginning], matrices, 1))
            return (matrices + shared).ravel()

        missing = -sweep(found[beginning], with_costs=True)
        from_the_costs = found.copy()
        most = int(min(self.effort.budget / 3 / self._sweep_work, krylov.MOST_ROUNDS))
        # All the residual falls on a few modes, where other solvers spread it. A digit more costs only a round.
        entries, _ = krylov.solve(lambda x: sweep(x, with_costs=False), precondition, missing, tolerance / 30, most)
        # The solver's last sweep was usually that of its answer, to measure the residual.
        if not np.array_equal(found[beginning], entries.reshape(shape) * units) or not entries.any():
            sweep(entries, with_costs=False)
        return found + from_the_costs
