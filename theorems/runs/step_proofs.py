"""Turns matrices P that floats have proposed into the proofs of `witnesses.py`, or finds that they prove nothing.

`FloatChecker` tries first. `WitnessChecker` takes what that leaves open, if the effort allows.
"""

import math
from functools import cached_property

import numpy as np
from flint import fmpq

from theorems.linalg.numbers.arrays import ONE, Floats, Numbers, from_float, to_float
from theorems.linalg.solve.spaces import RowSpace
from theorems.linalg.solve.threads import one_blas_thread
from theorems.runs.effort import Effort
from theorems.runs.float_witnesses import FloatChecker, WholeFloats, range_coefficients
from theorems.runs.frames import span_of
from theorems.runs.moment_map import MomentMap
from theorems.runs.witnesses import Contraction, Expansion, WitnessChecker

_WORK_FOR_AN_UNKNOWN = 60
"""Of factorising, when floats check a matrix P."""


def seem_definite(matrices: Floats) -> bool:
    try:
        return bool(np.isfinite(np.linalg.cholesky(matrices)).all())
    except np.linalg.LinAlgError:
        return False


def rounded_step(value: float, digits: int) -> fmpq:
    """The value, rounded to that many significant digits."""
    unit = fmpq(10) ** (math.floor(math.log10(value)) + 1 - digits)
    return (from_float(value) / unit + fmpq(1, 2)).floor() * unit


class StepProofs:
    def __init__(self, moments: MomentMap, checker: WitnessChecker, effort: Effort) -> None:
        self.map, self.checker, self.effort = moments, checker, effort
        self.in_floats = FloatChecker(moments)

    @one_blas_thread()
    def of_one_step(self, step: fmpq, costs: Floats, rate: fmpq = ONE) -> Contraction | Expansion | None:
        """The proof that this P gives, if any: of stability if it is positive definite, and else of the opposite."""
        if not np.isfinite(costs).all():
            return None
        least = np.linalg.eigvalsh(costs)[:, 0]
        if least.min() > 0 and rate == 1:
            return self.of_a_range(step, step, costs[None])
        if not least.min() < 0:
            return None
        whole = WholeFloats.near(costs[None])
        falls = self.in_floats.falls(to_float(step), to_float(rate), whole.floats[0])
        if not falls:
            if not self._affordable_exactly(1):
                return None
            self.effort.add(self._exact_work)
        return self.checker.expansion(step, rate, whole[0], int(least.argmin()), falls)

    @one_blas_thread()
    def of_a_range(self, low: fmpq, high: fmpq, matrices: Floats) -> Contraction | None:
        whole, a, b = WholeFloats.near(matrices), to_float(low), to_float(high)
        self.effort.add(len(whole) * (3 * self.map.step_work + _WORK_FOR_AN_UNKNOWN * self.map.unknowns))
        if self.in_floats.contracts(a, b, whole.floats):
            return Contraction(low, high, whole)
        steps = 1 if low == high else len(whole) + 2
        if not self._affordable_exactly(steps):
            return None
        if self.map.form.proportional and low != high:
            # Whole numbers can help only if it was the bound on rounding that stood in the way.
            sums = range_coefficients(self.map, a, b, matrices)
            if not all(map(seem_definite, sums[0 if low else 1 :])):
                return None
        self.effort.add(steps * self._exact_work)
        return self.checker.contraction(low, high, self._in_integers(low, whole))

    @cached_property
    def _exact_work(self) -> int:
        """Of one step back in whole numbers, and of the minors of the result."""
        own, exact = self.map, self.map.exact
        words = 1 + (exact.directions.length + exact.readings.length + exact.whole.length) / 100
        return int(len(own.source) * (80 * own.size**3 * words + 100_000) + own.count * 60 * own.size**4 * words**1.5)

    def _affordable_exactly(self, steps: int) -> bool:
        return self.effort.allows(steps * self._exact_work)

    @cached_property
    def moved(self) -> RowSpace:
        """The directions in which a step of size 0 moves the weights. Combinations orthogonal to them are *kept*."""
        form = self.map.form
        still = np.array([power == 0 for power, _ in form.functions])[form.function]
        return span_of(self.map.exact[np.flatnonzero(still)].columns())

    def _in_integers(self, low: fmpq, matrices: WholeFloats) -> tuple[Numbers, ...]:
        """From 0 the first must be a form in the kept combinations exactly, since G(0; P) = 0 has no slack."""
        whole = tuple(matrices)
        if low or self.map.form.proportional:
            return whole
        kept = self.moved.kernel.T
        # Each row is 1 in a column of its own, where the others are 0, so P holds its form in those columns.
        own = self.moved.free
        first = kept.numerators.T @ whole[0][0][np.ix_(own, own)] @ kept.numerators
        return np.array([first] * self.map.count), *(matrix * kept.denominator**2 for matrix in whole[1:])
