"""Proves whole ranges of steps stable, by polynomials through a few values of P(α), the solution of P = I + L(α) P.

P has a pole at α = 0 and at each boundary of the stable steps. A factor that vanishes there cancels them, and the
product is smooth. A range that one polynomial does not cover is cut in two.
"""

from collections.abc import Callable

import numpy as np
from flint import fmpq

from theorems.linalg.numbers.arrays import Floats, from_float
from theorems.runs.lyapunov_solver import FINE, LyapunovSolver
from theorems.runs.step_proofs import StepProofs, rounded_step, seem_definite
from theorems.runs.witnesses import Contraction, Expansion

DEGREE, _HALVINGS = 8, 24
"""The greatest degree of the polynomial for a range, and how often a range may be cut."""
_NODES = np.array([0, *(1 - np.cos(np.pi * np.arange(1, DEGREE) / DEGREE)) / 2, 1])
"""Chebyshev's, as shares of a range. Those for half the degree are every other one."""
_HOPELESS = 30
"""If half the degree misses by so many times the costs, the whole degree is not tried."""
SLOW_FROM = 20_000
"""With so many unknowns, solves are slow."""


class GapError(Exception):
    """An unstable step has turned up below the one that was taken for the least."""

    def __init__(self, stable: float, unstable: float) -> None:
        self.bracket = stable, unstable


class RangeSearch:
    """Between two poles of P. The lower may be 0, and the upper None if none is known."""

    def __init__(self, solver: LyapunovSolver, proofs: StepProofs, lower_pole: float, pole: float | None) -> None:
        self.solver, self.proofs, self.map, self.effort = solver, proofs, solver.map, proofs.effort
        self._poles = lower_pole, pole

    def _factor(self, step: float) -> float:
        lower, upper = self._poles
        return (step - lower) * (1 if upper is None else upper - step)

    def ranges(self, low: fmpq, high: fmpq, most_solves: int) -> list[Contraction]:
        """They join up from `low`, as far towards `high` as the effort allows. It may raise GapError."""
        proved: list[Contraction] = []
        pending = [high]
        if not low and self.map.count > 1 and self.effort.has_used(0.3):
            # Where solves are slow, one polynomial seldom covers much, and failed attempts are too dear.
            pending += [rounded_step(float(high) * share, 4) for share in (0.8, 0.4, 0.2)]
        while pending and self.solver.solves < most_solves and len(pending) < _HALVINGS:
            # Some range is worth far more than a longer one.
            if self.effort.has_used(1 if proved else 2):
                break
            if found := self._range(low, pending[-1]):
                proved.append(found)
                low = pending.pop()
                continue
            # What spoils a polynomial is usually more poles just past the end. That matters where solves are slow.
            share = fmpq(4, 5) if len(pending) == 1 and self.map.unknowns >= SLOW_FROM else fmpq(1, 2)
            share = fmpq(1, 8) if self.effort.has_used(1) else share
            if not low < (middle := rounded_step(float(low + share * (pending[-1] - low)), 8)) < pending[-1]:
                break
            pending.append(middle)
        return proved

    def _range(self, low: fmpq, high: fmpq) -> Contraction | None:
        a, b = float(low), float(high)
        weights = self.solver.balanced(b, FINE).weights
        units = self.solver.unit_costs(weights)

        def smooth(step: float) -> Floats:
            if not step and not self.map.form.proportional:
                return self._at_zero(smooth, b / 2**14)
            if not step:
                slope = self._factor(b * 2**-60) / (b * 2**-60)
                cost = slope * (1 if weights is None else self.map.law @ weights)
                return self.map.identity @ self.solver.mean_equation().solve(cost * np.eye(self.map.size))
            costs = self.solver.weighted(step, FINE, weights).matrices
            if not seem_definite(costs) and isinstance(self.proofs.of_one_step(from_float(step), costs), Expansion):
                raise GapError(a or step / 2, step)
            return self._factor(step) * costs

        # For one P that is definite, G is concave in α. With one mode it is also 0 at α = 0, so P(b) serves alone.
        if self.map.count == 1 and self.map.form.proportional:
            return self.proofs.of_a_range(low, high, smooth(b)[None])
        for degree in (2, 4, DEGREE):
            shares, powers = _NODES[:: DEGREE // degree, None], np.arange(degree + 1)
            values = np.array([smooth(step) for step in (a, *(a + (b - a) * shares[1:-1, 0]), b)])
            matrices = np.tensordot(np.linalg.inv(shares**powers * (1 - shares) ** powers[::-1]), values, 1)
            matrices[[0, -1]] = values[[0, -1]]
            if self._plausible(a, b, matrices) and (found := self.proofs.of_a_range(low, high, matrices)):
                return found
            if degree == 4 and self.map.form.proportional and not self._plausible(a, b, matrices, _HOPELESS * units):
                break
        return None

    def _at_zero(self, smooth: Callable[[float], Floats], tiny: float) -> Floats:
        """The limit of a multiple of αP(α). It is a form in the kept combinations, and the same in every mode."""
        onto = np.linalg.pinv(kept := self.proofs.moved.kernel.T.floats()) @ kept
        return self.map.identity @ (onto @ np.tensordot(self.map.law, 2 * smooth(tiny) - smooth(2 * tiny), 1) @ onto)

    def _plausible(self, a: float, b: float, matrices: Floats, allowance: Floats | float = 0) -> bool:
        """Whether G seems definite at a few steps of the range, with some more costs. That is cheaper than a proof."""
        powers, shares = np.arange(len(matrices)), (0.98, 0.02, 0.5, 0.85, 0.15)
        # For a proportional rule, what this lets through costs only a check in floats.
        for share in shares[: 2 if self.map.form.proportional else None]:
            costs = np.tensordot(share**powers * (1 - share) ** powers[::-1], matrices, 1)
            self.effort.add(2 * self.map.step_work)
            step = a + (b - a) * share
            if not seem_definite(costs - self.map.back(step)(costs) + self._factor(step) * allowance):
                return False
        return True
