"""Which steps are mean-square stable. Floats propose matrices, and `FloatChecker` or `WitnessChecker` decides.

For a step α, let P(α) solve P = I + L(α) P, where L goes back over a period. It is positive definite exactly if α is
stable, and has a pole at the largest step. So that step is located by bisection and Newton's method, P just above it
proves instability, and polynomials through P below it prove ranges of stable steps. `witnesses.py` defines G.
"""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from flint import fmpq

from theorems.linalg.numbers.arrays import ONE, ZERO, Floats, Numbers, from_float, round_down, to_float
from theorems.linalg.solve.spaces import RowSpace
from theorems.runs.float_witnesses import FloatChecker, WholeFloats, range_coefficients
from theorems.runs.frames import span_of
from theorems.runs.lyapunov_solver import LyapunovSolver
from theorems.runs.modes import Modes
from theorems.runs.moment_map import MomentMap
from theorems.runs.polynomial_moments import PolynomialMoments
from theorems.runs.step_form import Phases, period_of
from theorems.runs.witnesses import Contraction, Expansion, WitnessChecker

MOST_DIGITS, FEWER_DIGITS, _FEWER_FROM = 6, 3, 20_000
"""The largest step is enclosed to six digits, or by default to three where a P has this many unknowns."""
_EXACT_WORK = 2e9
"""Whole numbers check what floats leave open only up to this much work, which is n⁴ for each mode and matrix P."""
_DEGREE, _HALVINGS = 8, 24
"""The greatest degree of the polynomial for a range, and how often a range may be halved."""
_SOLVES, _WORK = 100, 5_000_000
"""The search for ranges gives up after this many solves, and more where they are small."""
_ROUGH, _FINE = 0.1, 1e-4
"""Tolerances for the residual of P: to tell stable from unstable, and to propose a proof near the boundary."""
_RANGE_DEGREE, _RANGE_WORK = 130, 3e7
"""Unless the rule is proportional, ranges are proved only up to this degree in α and, with a period, this much work."""
_LONGEST_RATE = 3_000_000
"""In bits, for the growth over one period."""
_MOST_SQUARING = 6e9
"""In multiplications, for each step of a scan with a period."""
_MOST_STEPPING = 2e9
"""In multiplications, for going back over a period where it cannot be done by squaring."""


@dataclass(frozen=True, eq=False)
class StepBounds:
    """The ranges join up from 0 to `low`, and the step `high` is not stable. So the largest step lies between."""

    ranges: tuple[Contraction, ...]
    beyond: Expansion | None
    digits: int = MOST_DIGITS

    @property
    def low(self) -> fmpq:
        return (self.ranges[-1].high or ZERO) if self.ranges else ZERO

    @property
    def high(self) -> fmpq | None:
        return None if self.beyond is None else self.beyond.step

    @property
    def tight(self) -> bool:
        """Whether the two ends agree to the digits that were sought."""
        return self.high is not None and self.high - self.low <= self.low / 10**self.digits


class _GapError(Exception):
    """An unstable step has turned up below the one that was taken for the least."""

    def __init__(self, stable: float, unstable: float) -> None:
        self.bracket = stable, unstable


def _least(matrices: Floats) -> Floats:
    """The least eigenvalue of each symmetric matrix; NaN after an overflow."""
    if not np.isfinite(matrices).all():
        return np.full(len(matrices), np.nan)
    return np.asarray(np.linalg.eigvalsh(matrices)[:, 0], dtype=float)


def _seem_definite(matrices: Floats) -> bool:
    try:
        return bool(np.isfinite(np.linalg.cholesky(matrices)).all())
    except np.linalg.LinAlgError:
        return False


def rounded_step(value: float, digits: int) -> fmpq:
    """The value, rounded to that many significant digits."""
    unit = fmpq(10) ** (math.floor(math.log10(value)) + 1 - digits)
    return (from_float(value) / unit + fmpq(1, 2)).floor() * unit


class MeanSquare:
    """The stable steps of some modes, whose matrices are H in the coordinates of a frame."""

    def __init__(self, modes: Modes, digits: int | None = None) -> None:
        self.modes, self.checker = modes, WitnessChecker(modes)
        self.map = MomentMap(modes, modes.matrices.floats())
        self.solver, self.polynomials = LyapunovSolver(self.map), PolynomialMoments(self.checker)
        self.in_floats = FloatChecker(self.map)
        quick = self.map.unknowns < _FEWER_FROM or not modes.form.proportional
        self.digits = digits or (MOST_DIGITS if quick else FEWER_DIGITS)
        self._margin = 2 / 10 ** (self.digits + 1)
        """How far each end of the enclosure stays from the estimate of the largest step."""

    def with_phases(self, phases: Phases) -> "MeanSquare":
        """For the same variants in phases of other lengths. It shares the powers of their maps with this one."""
        other = copy.copy(self)
        other.modes = replace(self.modes, form=replace(self.modes.form, phases=phases))
        other.checker, other.map = self.checker.with_phases(phases), self.map.with_phases(phases)
        other.solver = LyapunovSolver(other.map)
        return other

    @property
    def period(self) -> int:
        return period_of(self.map.phases)

    @property
    def affordable(self) -> bool:
        """Whether a step can be decided at all."""
        work = self.period * len(self.map.source) * (self.map.size**3 + 1000)
        return self.period == 1 or self.map.can_be_written_out or work <= _MOST_STEPPING

    @property
    def can_scan(self) -> bool:
        """Whether floats can try some dozens of steps."""
        if self.period == 1:
            return True
        if self.map.can_be_written_out:
            return self.map.unknowns**3 * self.period.bit_length() <= _MOST_SQUARING
        return self.period * len(self.map.source) * (self.map.size**3 + 1000) <= _MOST_STEPPING / 500

    @property
    def can_prove_ranges(self) -> bool:
        degree = 2 * self.period * self.modes.form.degree
        work = (degree + _DEGREE) * self.period * len(self.map.source) * (self.map.size**3 + 500)
        return degree <= _RANGE_DEGREE and (self.period == 1 or work <= _RANGE_WORK)

    def _costs(self, step: float, tolerance: float) -> Floats:
        """P(step), in floats."""
        return self.solver.balanced(step, tolerance).matrices

    def seems_stable(self, step: float, tolerance: float = _ROUGH) -> bool:
        return _seem_definite(self._costs(step, tolerance)) and not self.map.exponent(step)

    def _checked(self, step: fmpq, costs: Floats, rate: fmpq = ONE) -> Contraction | Expansion | None:
        """The proof that this P gives, if any: of stability if it is positive definite, and else of the opposite."""
        least = _least(costs)
        if least.min() > 0 and rate == 1:
            return self._contraction(step, step, costs[None])
        if not least.min() < 0:
            return None
        whole = WholeFloats.near(costs[None])
        falls = self.in_floats.falls(to_float(step), to_float(rate), whole.floats[0])
        if not (falls or self._exactly(1)):
            return None
        return self.checker.expansion(step, rate, whole[0], int(least.argmin()), falls)

    def _contraction(self, low: fmpq, high: fmpq, matrices: Floats) -> Contraction | None:
        whole = WholeFloats.near(matrices)
        if self.in_floats.contracts(to_float(low), to_float(high), whole.floats):
            return Contraction(low, high, whole)
        return self.checker.contraction(low, high, self._in_integers(low, whole)) if self._exactly(len(whole)) else None

    def _exactly(self, count: int) -> bool:
        """Whether to check that many matrices P in whole numbers, where floats have not proved them."""
        quick = count * self.map.count * self.map.size**4 <= _EXACT_WORK
        return quick or self.digits == MOST_DIGITS or not self.in_floats.applies

    def verdict(self, step: fmpq) -> Contraction | Expansion | None:
        """A proof that the step is stable, or that it is not. None if neither was found."""
        size = to_float(step)
        if 0 < size < 1e50 and self.affordable and (exponent := self.map.exponent(size)) < _LONGEST_RATE:
            # Far past the boundary many eigenvalues exceed 1, and it is easier to solve beside the largest.
            radius = self.map.radius(size)
            for share in (0.95, 0.5) if 1.1 < radius < np.inf else ():
                rate = round_down(from_float(1 + share * (radius - 1)), 12)
                costs = self.solver.balanced(size, _ROUGH, float(rate)).matrices
                if found := self._checked(step, costs, rate * 2**exponent):
                    return found
            if found := self._checked(step, self._costs(size, _ROUGH)):
                return found
        return self.checker.outright(step)

    @cached_property
    def first_guess(self) -> float:
        """E‖H‖ / E‖H‖², which has the size of the largest step. H is the slope of T near α = 0."""
        own = self.map
        slopes = own.matrices if own.form.proportional else (own.jumps(2**-29) - own.jumps(2**-30)) * 2**30
        sizes = np.linalg.norm(slopes, axis=(1, 2))
        square = float(own.shares @ sizes**2)
        return float(own.shares @ sizes) / square if square else 1

    @cached_property
    def estimate(self) -> float | None:
        """Where stability seems to end. The mean must be stable, or some runs must leave the modes."""
        # A solve far past the boundary is the slowest kind, so a large system comes from below.
        step = self.first_guess / (16 if self.map.unknowns >= _FEWER_FROM else 1)
        stable = self.seems_stable(step)
        for _ in range(60):
            other = step * 2 if stable else step / 2
            if self.seems_stable(other) != stable:
                return self.boundary(*sorted((step, other)))
            step = other
        return None

    def boundary(self, low: float, high: float) -> float:
        """Between the stable step `low` and the unstable one `high`, which may be the smaller, by bisection.

        For a proportional rule, Newton's method on G(α; V) = 0 speeds that up.
        """
        newton = self.modes.form.proportional and low < high
        for attempt in range(40):
            middle = (low + high) / 2
            low, high = (middle, high) if self.seems_stable(middle) else (low, middle)
            if abs(high - low) < high * self._margin / 4:
                break
            if not newton or attempt % 3 != 2 or (root := self._newton(middle, low, high)) is None:
                continue
            below, above = map(float, self._ends(root))
            if not self.seems_stable(below, _FINE):
                high = min(high, below)
            elif self.seems_stable(above, _FINE):
                low = max(low, above)
            else:
                return root
        return (low + high) / 2

    @np.errstate(all="ignore")
    def _newton(self, step: float, low: float, high: float) -> float | None:
        """The nearby step at which G(α; V) = 0 has a solution V, by inverse iteration. None if it strays."""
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
            if abs(change) < step * 5 * self._margin:
                return step if low * (1 - self._margin) <= step <= high * (1 + self._margin) else None
        return None

    def _ends(self, estimate: float) -> tuple[fmpq, fmpq]:
        """Short decimals just below and just above the estimate."""
        return rounded_step(estimate * (1 - self._margin), self.digits + 2), rounded_step(
            estimate * (1 + self._margin), self.digits + 2
        )

    def beyond(self, estimate: float, downwards: bool = False) -> Expansion | None:
        """The nearest step above the estimate, or below it, that can be proved unstable."""
        sign = -1 if downwards else 1
        further = (rounded_step(estimate * (1 + sign * 10.0**-k), k + 2) for k in (5, 3, 1) if k <= self.digits)
        for step in (self._ends(estimate)[0 if downwards else 1], *further):
            found = self._checked(step, self._costs(float(step), _FINE)) or self.checker.outright(step)
            if isinstance(found, Expansion):
                return found
        return None

    def small_steps(self) -> tuple[Expansion | None, bool]:
        """For a marginal mean: a proof that a small step is unstable, if any, and whether all smaller ones are too."""
        step = self.polynomials.small_step() if self.polynomials.affordable else None
        found = self.verdict(rounded_step(self.first_guess / 10**4 if step is None else to_float(step), 1))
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
        return StepBounds(self.polynomials.ranges(low), beyond, self.digits)

    def _proposed_bounds(self) -> StepBounds:
        if self.estimate is None:
            return StepBounds((), None)
        ranges, estimate = self.ranges(0, self.estimate)
        return StepBounds(ranges, None if estimate is None else self.beyond(estimate), self.digits)

    def ranges(self, first: float, last: float | None) -> tuple[tuple[Contraction, ...], float | None]:
        """As much as can be proved of the steps between two estimated boundaries, and the upper one of those.

        `first` may be 0, and `last` None for no end. That is lowered whenever an unstable step turns up below it.
        """
        while True:
            try:
                return self._ranges(first, last), last
            except _GapError as gap:
                last = min(self.boundary(*gap.bracket), (last or np.inf) * (1 - 2 * self._margin))
                if last <= first * (1 + 4 * self._margin):
                    return (), last

    def _pole(self, estimate: float) -> float:
        """P has a pole at a boundary, which its values on the two sides locate far better than the estimate does."""
        ends = self._ends(estimate)
        weights = self.solver.balanced(float(ends[0]), _FINE).weights
        below, above = (self.solver.weighted(float(end), _FINE, weights).matrices for end in ends)
        with np.errstate(all="ignore"):
            share = np.vdot(above, above - below) / np.vdot(above - below, above - below)
        return float(ends[0]) + float(ends[1] - ends[0]) * float(share if 0 < share < 1 else 0.5)

    def _endless(self, first: float) -> Contraction | None:
        """A range with no end, which one P must serve."""
        for power in range(1, 12):
            step = rounded_step(max(first, self.first_guess) * 4**power, 1)
            whole = WholeFloats.near(self._costs(float(step), _FINE)[None])
            if found := self.checker.contraction(step, None, tuple(whole)):
                return found
        return None

    def _ranges(self, first: float, last: float | None) -> tuple[Contraction, ...]:
        """From the lower boundary towards the upper one, halving each range that one polynomial does not cover."""
        low, lower_pole = (self._ends(first)[1], self._pole(first)) if first else (ZERO, 0)
        pole, endless = (None, self._endless(first)) if last is None else (self._pole(last), None)
        if last is None:
            pending = [endless.low if endless else rounded_step(max(first, self.first_guess) * 1024, 1)]
        else:
            pending = [self._ends(last)[0]]

        def factor(step: float) -> float:
            return (step - lower_pole) * (1 if pole is None else pole - step)

        proved: list[Contraction] = []
        most = _SOLVES + (_SOLVES if self.polynomials.affordable else _WORK // (self.map.unknowns + 1000))
        most += 0 if self.modes.form.proportional else self.solver.solves
        while pending and self.solver.solves < most and len(pending) < _HALVINGS:
            if found := self._range(low, pending[-1], factor):
                proved.append(found)
                low = pending.pop()
                continue
            # What spoils a polynomial is usually more poles just past the end. That matters where solves are slow.
            share = fmpq(4, 5) if len(pending) == 1 and self.map.unknowns >= _FEWER_FROM else fmpq(1, 2)
            if not low < (middle := rounded_step(float(low + share * (pending[-1] - low)), 8)) < pending[-1]:
                break
            pending.append(middle)
        return (*proved, endless) if endless else tuple(proved)

    @cached_property
    def _moved(self) -> RowSpace:
        """The directions in which a step of size 0 moves the weights. Combinations orthogonal to them are *kept*."""
        form = self.modes.form
        still = np.array([power == 0 for power, _ in form.functions])[form.function]
        return span_of(self.modes.matrices.numerators[still].swapaxes(1, 2))

    def _at_zero(self, smooth: Callable[[float], Floats], tiny: float) -> Floats:
        """The limit of a multiple of αP(α). It is a form in the kept combinations, and the same in every mode."""
        onto = np.linalg.pinv(kept := self._moved.kernel.T.floats()) @ kept
        return self.map.identity @ (onto @ np.tensordot(self.map.law, 2 * smooth(tiny) - smooth(2 * tiny), 1) @ onto)

    def _in_integers(self, low: fmpq, matrices: WholeFloats) -> tuple[Numbers, ...]:
        """From 0 the first must be a form in the kept combinations exactly, since G(0; P) = 0 has no slack."""
        whole = tuple(matrices)
        if low or self.modes.form.proportional:
            return whole
        kept = self._moved.kernel.T
        # Each row is 1 in a column of its own, where the others are 0, so P holds its form in those columns.
        own = self._moved.free
        first = kept.numerators.T @ whole[0][0][np.ix_(own, own)] @ kept.numerators
        return np.array([first] * self.map.count), *(matrix * kept.denominator**2 for matrix in whole[1:])

    def _range(self, low: fmpq, high: fmpq, factor: Callable[[float], float]) -> Contraction | None:
        """`factor` cancels the poles of P, so a polynomial through a few values of the product may serve throughout."""
        a, b = float(low), float(high)
        weights = self.solver.balanced(b, _FINE).weights

        def smooth(step: float) -> Floats:
            if not step and not self.modes.form.proportional:
                return self._at_zero(smooth, b / 2**14)
            if not step:
                slope = factor(b * 2**-60) / (b * 2**-60)
                cost = slope * (1 if weights is None else self.map.law @ weights)
                return self.map.identity @ self.solver.of_the_mean(cost * np.eye(self.map.size))
            costs = self.solver.weighted(step, _FINE, weights).matrices
            if not _seem_definite(costs) and isinstance(self._checked(from_float(step), costs), Expansion):
                raise _GapError(a or step / 2, step)
            return factor(step) * costs

        nodes = np.array([0, *(1 - np.cos(np.pi * np.arange(1, _DEGREE) / _DEGREE)) / 2, 1])
        for degree in (2, 4, _DEGREE):
            shares, powers = nodes[:: _DEGREE // degree, None], np.arange(degree + 1)
            values = np.array([smooth(step) for step in (a, *(a + (b - a) * shares[1:-1, 0]), b)])
            matrices = np.tensordot(np.linalg.inv(shares**powers * (1 - shares) ** powers[::-1]), values, 1)
            matrices[[0, -1]] = values[[0, -1]]
            if not self._plausible(a, b, matrices):
                continue
            if found := self._contraction(low, high, matrices):
                return found
        return None

    def _plausible(self, a: float, b: float, matrices: Floats) -> bool:
        """The conditions of a `Contraction`, in floats. Unless the rule is proportional, G is only sampled."""
        if not self.modes.form.proportional:
            powers = np.arange(len(matrices))
            for share in (0.98, 0.02, 0.5, 0.85, 0.15):
                costs = np.tensordot(share**powers * (1 - share) ** powers[::-1], matrices, 1)
                if not _least(costs - self.map.back(a + (b - a) * share)(costs)).min() > 0:
                    return False
            return True
        sums = range_coefficients(self.map, a, b, matrices)
        return all(map(_seem_definite, sums[0 if a else 1 :]))
