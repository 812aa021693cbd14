"""Which constant steps are mean-square stable. Floats propose the matrices, and `WitnessChecker` decides on them.

For a step α, let P(α) solve P(mode) = I + Σ p Tᵀ P(mode′) T, where T = I + αH. It is positive definite exactly if α is
stable, and has a pole at the largest step. So that step is located by bisection and Newton's method, P just above it
proves instability, and polynomials through P below it prove ranges of stable steps. `witnesses.py` defines G.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq

from theorems.linalg.numbers.arrays import ONE, ZERO, Floats, Numbers, from_float, round_down, to_float
from theorems.runs.lyapunov_solver import LyapunovSolver
from theorems.runs.modes import Modes
from theorems.runs.moment_map import MomentMap
from theorems.runs.polynomial_moments import PolynomialMoments
from theorems.runs.witnesses import Contraction, Expansion, WitnessChecker

_MARGIN = 2e-7
"""How far each end of the enclosure stays from the estimate of the largest step."""
_DEGREE, _HALVINGS = 8, 24
"""The greatest degree of the polynomial for a range, and how often a range may be halved."""
_SOLVES, _WORK = 100, 5_000_000
"""The search for ranges gives up after this many solves, and more where they are small."""
_ROUGH, _FINE = 0.1, 1e-4
"""Tolerances for the residual of P: to tell stable from unstable, and to propose a proof near the boundary."""


@dataclass(frozen=True, eq=False)
class StepBounds:
    """The ranges join up from 0 to `low`, and the step `high` is not stable. So the largest step lies between."""

    ranges: tuple[Contraction, ...]
    beyond: Expansion | None

    @property
    def low(self) -> fmpq:
        return self.ranges[-1].high if self.ranges else ZERO

    @property
    def high(self) -> fmpq | None:
        return None if self.beyond is None else self.beyond.step

    @property
    def tight(self) -> bool:
        """Whether the two ends agree to six digits."""
        return self.high is not None and self.high - self.low <= self.low / 10**6


class _GapError(Exception):
    """An unstable step has turned up below the one that was taken for the least."""

    def __init__(self, stable: float, unstable: float) -> None:
        self.bracket = stable, unstable


def _integers(matrices: Sequence[Floats] | Floats) -> tuple[Numbers, ...]:
    """Symmetric matrices of integers, with one scale for all and at least 60 binary digits for each mode."""
    sizes = np.frexp(np.abs(matrices).max(axis=(0, 2, 3)))[1]
    exponent = min(60 - int(sizes.min()), 1000 - int(sizes.max()))
    whole: np.ufunc = np.frompyfunc(int, 1, 1)
    return tuple(whole(np.ldexp(x + x.swapaxes(1, 2), exponent)) for x in matrices)


def _least(matrices: Floats) -> Floats:
    """The least eigenvalue of each symmetric matrix; NaN after an overflow."""
    if not np.isfinite(matrices).all():
        return np.full(len(matrices), np.nan)
    return np.asarray(np.linalg.eigvalsh(matrices)[:, 0], dtype=float)


def _decimal(value: float, digits: int) -> fmpq:
    """The value, rounded to that many significant digits."""
    unit = fmpq(10) ** (math.floor(math.log10(value)) + 1 - digits)
    return (from_float(value) / unit + fmpq(1, 2)).floor() * unit


class MeanSquare:
    """The stable steps of some modes, whose matrices are H in the coordinates of a frame."""

    def __init__(self, modes: Modes) -> None:
        self.modes, self.checker = modes, WitnessChecker(modes)
        self.map = MomentMap(modes, modes.matrices.floats())
        self.solver, self.polynomials = LyapunovSolver(self.map), PolynomialMoments(self.checker)

    def _costs(self, step: float, tolerance: float) -> Floats:
        """P(step), in floats."""
        return self.solver.balanced(step, tolerance).matrices

    def _seems_stable(self, step: float, tolerance: float = _ROUGH) -> bool:
        return bool(_least(self._costs(step, tolerance)).min() > 0)

    def _checked(self, step: fmpq, costs: Floats, rate: fmpq = ONE) -> Contraction | Expansion | None:
        """The proof that this P gives, if any: of stability if it is positive definite, and else of the opposite."""
        least = _least(costs)
        if least.min() > 0 and rate == 1:
            return self.checker.contraction(step, step, _integers([costs]))
        return (
            self.checker.expansion(step, rate, _integers([costs])[0], int(least.argmin())) if least.min() < 0 else None
        )

    def verdict(self, step: fmpq) -> Contraction | Expansion | None:
        """A proof that the step is stable, or that it is not. None if neither was found."""
        size = to_float(step)
        if 0 < size < 1e50:
            # Far past the boundary many eigenvalues exceed 1, and it is easier to solve beside the largest.
            radius = self.map.radius(size)
            for share in (0.95, 0.5) if 1.1 < radius < np.inf else ():
                rate = round_down(from_float(1 + share * (radius - 1)), 12)
                costs = self.solver.balanced(size, _ROUGH, float(rate)).matrices
                if found := self._checked(step, costs, rate):
                    return found
            if found := self._checked(step, self._costs(size, _ROUGH)):
                return found
        return self.checker.outright(step)

    @cached_property
    def _first_guess(self) -> float:
        """E‖H‖ / E‖H‖², which has the size of the largest step."""
        sizes = np.linalg.norm(self.map.matrices, axis=(1, 2))
        return float((self.map.shares @ sizes) / (self.map.shares @ sizes**2))

    @cached_property
    def estimate(self) -> float | None:
        """Where stability seems to end. The mean must be stable, or some runs must leave the modes."""
        step, stable = self._first_guess, self._seems_stable(self._first_guess)
        for _ in range(60):
            other = step * 2 if stable else step / 2
            if self._seems_stable(other) != stable:
                return self._boundary(*sorted((step, other)))
            step = other
        return None

    def _boundary(self, low: float, high: float) -> float:
        """Between a stable and an unstable step: Newton's method on G(α, α; V) = 0, kept within a bisection."""
        for attempt in range(40):
            middle = (low + high) / 2
            low, high = (middle, high) if self._seems_stable(middle) else (low, middle)
            if high - low < high * _MARGIN / 4:
                break
            if attempt % 3 != 2 or (root := self._newton(middle, low, high)) is None:
                continue
            below, above = map(float, self._ends(root))
            if not self._seems_stable(below, _FINE):
                high = min(high, below)
            elif self._seems_stable(above, _FINE):
                low = max(low, above)
            else:
                return root
        return (low + high) / 2

    @np.errstate(all="ignore")
    def _newton(self, step: float, low: float, high: float) -> float | None:
        """The nearby step at which G(α, α; V) = 0 has a solution V, by inverse iteration. None if it strays."""
        found, width = self.solver.balanced(step, _ROUGH), high - low
        vector, units = found.matrices, 1 if found.weights is None else found.weights[:, None, None]
        for _ in range(10):
            _, once, twice = self.map.powers(vector / np.linalg.norm(vector))
            slope = once + 2 * step * twice
            image = self.solver.solve(step, slope, 1e-3 * float(np.linalg.norm(slope / units)), 1, found.weights)[0]
            change = float(np.vdot(image, vector) / np.vdot(image, image) / np.linalg.norm(vector))
            step, vector = step + change, image
            if not low - width <= step <= high + width:
                return None
            if abs(change) < step * 1e-6:
                return step if low * (1 - _MARGIN) <= step <= high * (1 + _MARGIN) else None
        return None

    @staticmethod
    def _ends(estimate: float) -> tuple[fmpq, fmpq]:
        """Short decimals just below and just above the estimate."""
        return _decimal(estimate * (1 - _MARGIN), 8), _decimal(estimate * (1 + _MARGIN), 8)

    def beyond(self, estimate: float) -> Expansion | None:
        """The nearest step above the estimate that can be proved unstable."""
        for step in (self._ends(estimate)[1], *(_decimal(estimate * (1 + 10.0**-k), k + 2) for k in (5, 3, 1))):
            found = self._checked(step, self._costs(float(step), _FINE)) or self.checker.outright(step)
            if isinstance(found, Expansion):
                return found
        return None

    def small_steps(self) -> tuple[Expansion | None, bool]:
        """For a marginal mean: a proof that a small step is unstable, if any, and whether all smaller ones are too."""
        step = self.polynomials.small_step() if self.polynomials.affordable else None
        found = self.verdict(_decimal(self._first_guess / 10**4 if step is None else to_float(step), 1))
        return found if isinstance(found, Expansion) else None, step is not None

    @cached_property
    def bounds(self) -> StepBounds:
        """An enclosure of the largest step, from floats or else from polynomials. The mean must be stable."""
        found = self._proposed_bounds()
        if found.tight or not self.polynomials.affordable or not (root := self.polynomials.largest):
            return found
        low, high = self._ends(to_float(root))
        # The radius may only touch 1 there, or fall below it again at once.
        nearer = (high, root * (1 + fmpq(1, 10**15)), root)
        beyond = next((x for x in map(self.checker.outright, nearer) if isinstance(x, Expansion)), found.beyond)
        return StepBounds(self.polynomials.ranges(low), beyond)

    def _proposed_bounds(self) -> StepBounds:
        """The search starts again lower down whenever it meets an unstable step below its estimate."""
        estimate = self.estimate
        while estimate is not None:
            try:
                return StepBounds(self._ranges(estimate), self.beyond(estimate))
            except _GapError as gap:
                estimate = min(self._boundary(*gap.bracket), estimate * (1 - 2 * _MARGIN))
        return StepBounds((), None)

    def _ranges(self, estimate: float) -> tuple[Contraction, ...]:
        """From 0 towards the estimate, halving each range that one polynomial does not cover."""
        ends = self._ends(estimate)
        weights = self.solver.balanced(float(ends[0]), _FINE).weights
        below, above = (self.solver.weighted(float(end), _FINE, weights).matrices for end in ends)
        # P has a pole at the boundary, which its values on the two sides locate far better than the estimate does.
        with np.errstate(all="ignore"):
            share = np.vdot(above, above - below) / np.vdot(above - below, above - below)
        pole = float(ends[0]) + float(ends[1] - ends[0]) * (share if 0 < share < 1 else 0.5)
        pending, proved, low = [ends[0]], [], ZERO
        most = _SOLVES + (_SOLVES if self.polynomials.affordable else _WORK // (self.map.unknowns + 1000))
        while pending and self.solver.solves < most and len(pending) < _HALVINGS:
            if found := self._range(low, pending[-1], pole):
                proved.append(found)
                low = pending.pop()
            elif low < (middle := _decimal(float(low + pending[-1]) / 2, 8)) < pending[-1]:
                pending.append(middle)
            else:
                break
        return tuple(proved)

    def _range(self, low: fmpq, high: fmpq, pole: float) -> Contraction | None:
        """α (pole − α) P(α) is smooth, so a polynomial through a few of its values may serve for all the range."""
        a, b = float(low), float(high)
        weights = self.solver.balanced(b, _FINE).weights

        def smooth(step: float) -> Floats:
            if not step:
                cost = pole * (1 if weights is None else self.map.law @ weights)
                return self.map.identity @ self.solver.of_the_mean(cost * np.eye(self.map.size))
            costs = self.solver.weighted(step, _FINE, weights).matrices
            if _least(costs).min() < 0 and self._checked(from_float(step), costs):
                raise _GapError(a or step / 2, step)
            return step * (pole - step) * costs

        nodes = np.array([0, *(1 - np.cos(np.pi * np.arange(1, _DEGREE) / _DEGREE)) / 2, 1])
        for degree in (2, 4, _DEGREE):
            shares, powers = nodes[:: _DEGREE // degree, None], np.arange(degree + 1)
            values = np.array([smooth(step) for step in (a, *(a + (b - a) * shares[1:-1, 0]), b)])
            matrices = np.tensordot(np.linalg.inv(shares**powers * (1 - shares) ** powers[::-1]), values, 1)
            matrices[[0, -1]] = values[[0, -1]]
            if self._plausible(a, b, matrices) and (found := self.checker.contraction(low, high, _integers(matrices))):
                return found
        return None

    def _plausible(self, a: float, b: float, matrices: Floats) -> bool:
        """The conditions of a `Contraction`, in floats."""
        sums = np.zeros((len(matrices) + 2, *matrices.shape[1:]))
        for at, matrix in enumerate(matrices):
            plain, once, twice = self.map.powers(matrix)
            for offset, (x, y, times) in enumerate([(a, a, 1), (a, b, 2), (b, b, 1)]):
                sums[at + offset] += times * (matrix - plain - (x + y) / 2 * once - x * y * twice)
        return all(_least(total).min() > 0 for total in sums[0 if a else 1 :])
