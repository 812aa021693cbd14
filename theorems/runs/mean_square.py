"""Which steps are mean-square stable. Floats propose matrices, and `StepProofs` decides.

For a step α, let P(α) solve P = I + L(α) P, where L goes back over a period. It is positive definite exactly if α is
stable, and has a pole at the largest step. So that step is located by bisection and the secant method, P just above it
proves instability, and polynomials through P below it prove ranges of stable steps (`stable_ranges.py`).
"""

import copy
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from flint import fmpq

from theorems.linalg.numbers.arrays import ZERO, Floats, from_float, round_down, to_float
from theorems.runs.effort import USUAL_BUDGET, Effort
from theorems.runs.float_witnesses import WholeFloats
from theorems.runs.lyapunov_solver import FINE, ROUGH, LyapunovSolver
from theorems.runs.modes import Modes
from theorems.runs.moment_map import MomentMap
from theorems.runs.polynomial_moments import PolynomialMoments
from theorems.runs.stable_ranges import DEGREE, SLOW_FROM, GapError, RangeSearch
from theorems.runs.step_form import Phases, period_of
from theorems.runs.step_proofs import StepProofs, rounded_step, seem_definite
from theorems.runs.witnesses import Contraction, Expansion, WitnessChecker

MOST_DIGITS, FEWER_DIGITS = 6, 3
_SLOW_STEP_WORK = 1e7
"""By default the largest step has the fewer digits where solves are slow, or one step takes so much work."""
_ROUNDS, _STEP_DIGITS = 100, 10
_LAST_DOUBLING, _LAST_ROUND, _LAST_TRY = 0.3, 0.6, 1.5
"""The shares of the budget after which the step is not doubled, the bracket not narrowed, and no step tried again."""
_SOLVES, _WORK = 100, 5_000_000
"""The search for ranges gives up after this many solves, and more where they are small."""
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
    cut_short: bool = False
    """Whether it is the budget that may have kept the two ends apart."""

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


class Bracket(NamedTuple):
    """A step that seems stable, and one that does not if any was met. Both are short decimals."""

    stable: float
    unstable: float | None
    boundary: float | None = None
    """Where stability seems to end, to all the digits that are sought. None if the budget did not reach so far."""


class MeanSquare:
    """The stable steps of some modes, whose matrices are H in the coordinates of a frame.

    Unless the `digits` are given, each question about a proportional rule has a `share` of the usual budget. The search
    for the largest step then gives as many digits as it has when that is spent.
    """

    def __init__(self, modes: Modes, digits: int | None = None, share: float = 1) -> None:
        self.modes, self.checker = modes, WitnessChecker(modes)
        self.map, self.polynomials = MomentMap(modes, modes.matrices), PolynomialMoments(self.checker)
        proportional = modes.form.proportional
        self.effort = Effort(share * USUAL_BUDGET if digits is None and proportional else math.inf)
        self.solver = LyapunovSolver(self.map, self.effort)
        self.proofs = StepProofs(self.map, self.checker, self.effort)
        slow = proportional and (self.map.unknowns >= SLOW_FROM or self.map.step_work >= _SLOW_STEP_WORK)
        self.digits = digits or (FEWER_DIGITS if slow else MOST_DIGITS)
        self._margin = 2 / 10 ** (self.digits + 1)
        """How far each end of the enclosure stays from the estimate of the largest step."""

    def with_phases(self, phases: Phases) -> "MeanSquare":
        """For the same variants in phases of other lengths. It shares the powers of their maps with this one."""
        other = copy.copy(self)
        other.modes = replace(self.modes, form=replace(self.modes.form, phases=phases))
        other.checker, other.map = self.checker.with_phases(phases), self.map.with_phases(phases)
        other.solver = LyapunovSolver(other.map, self.effort)
        other.proofs = StepProofs(other.map, other.checker, self.effort)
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
        work = (degree + DEGREE) * self.period * len(self.map.source) * (self.map.size**3 + 500)
        return degree <= _RANGE_DEGREE and (self.period == 1 or work <= _RANGE_WORK)

    def _costs(self, step: float, tolerance: float) -> Floats:
        """P(step), in floats."""
        return self.solver.balanced(step, tolerance).matrices

    def seems_stable(self, step: float, tolerance: float = ROUGH) -> bool:
        return seem_definite(self._costs(step, tolerance)) and not self.map.exponent(step)

    def decide(self, step: fmpq) -> bool | None:
        """As `verdict`, from one solve and with no witness."""
        proof = self.proofs.of_one_step(step, self.solver.weighted(to_float(step), ROUGH, None).matrices)
        self.solver.forget()
        return None if proof is None else isinstance(proof, Contraction)

    def verdict(self, step: fmpq) -> Contraction | Expansion | None:
        """A proof that the step is stable, or that it is not. None if neither was found."""
        size, self.effort.spent = to_float(step), 0
        if 0 < size < 1e50 and self.affordable and (exponent := self.map.exponent(size)) < _LONGEST_RATE:
            # Far past the boundary many eigenvalues exceed 1, and it is easier to solve beside the largest.
            radius = self.map.radius(size)
            for share in (0.95, 0.5) if 1.1 < radius < np.inf else ():
                rate = round_down(from_float(1 + share * (radius - 1)), 12)
                costs = self.solver.balanced(size, ROUGH, float(rate)).matrices
                if found := self.proofs.of_one_step(step, costs, rate * 2**exponent):
                    return found
            if found := self.proofs.of_one_step(step, self._costs(size, ROUGH)):
                return found
        return self.checker.outright(step)

    @cached_property
    def first_guess(self) -> float:
        return self.map.typical_step(self.map.law)

    @cached_property
    def _bracket(self) -> Bracket | None:
        """For the largest step. None if no step seems stable, or if every step does."""
        self.effort.spent = 0
        # A solve far past the boundary is the slowest kind, so a large system comes from below.
        step = float(rounded_step(self.first_guess / (16 if self.map.unknowns >= SLOW_FROM else 1), 2))
        stable = self.seems_stable(step)
        for _ in range(60):
            if self.effort.has_used(_LAST_DOUBLING if stable else 1):
                return Bracket(step, None) if stable else None
            other, spent = float(rounded_step(step * 2 if stable else step / 2, 3)), self.effort.spent
            if self.seems_stable(other) != stable:
                low, high = sorted((step, other))
                # Closing in takes several solves like the last.
                affordable = self.effort.allows(5 * (self.effort.spent - spent))
                return self._narrowed(low, high) if affordable else Bracket(low, high)
            step = other
        return None

    def boundary(self, low: float, high: float) -> float:
        """Between the stable step `low` and the unstable one `high`, which may be the smaller."""
        found = self._narrowed(low, high)
        return found.boundary or (found.stable + (found.unstable or high)) / 2

    def _narrowed(self, low: float, high: float) -> Bracket:
        """Each round tries the step that the last values of P point to or, if those do not settle, the middle."""
        pair, moves = (low, high), [math.inf, math.inf]
        for _ in range(_ROUNDS):
            if abs(high - low) < high * self._margin / 4:
                break
            if self.effort.has_used(_LAST_ROUND):
                return Bracket(low, high)
            pole = self.solver.pole(*pair, ROUGH) or math.nan
            if not (min(low, high) < pole < max(low, high) and abs(pole - pair[1]) < moves[-2] / 2):
                tried, moves = [float(rounded_step((low + high) / 2, _STEP_DIGITS))], [math.inf, math.inf]
            else:
                moves.append(abs(pole - pair[1]))
                # The pole itself cannot be solved for. If it is right, its two neighbours are all that is needed.
                tried = sorted(map(float, self._ends(pole)), reverse=high < low)
                tried = tried if moves[-1] < pole * self._margin**0.6 else tried[:1]
            for step in tried:
                stable, pair = self.seems_stable(step, FINE), (low, step)
                if not stable and step != tried[0]:
                    return Bracket(low, high, pole)
                if min(low, high) < step < max(low, high):
                    low, high = (step, high) if stable else (low, step)
                if not stable:
                    break
        return Bracket(low, high, (low + high) / 2)

    def _ends(self, estimate: float) -> tuple[fmpq, fmpq]:
        """Short decimals just below and just above the estimate."""
        low, high = (rounded_step(estimate * (1 + sign * self._margin), self.digits + 2) for sign in (-1, 1))
        return low, high

    def beyond(self, estimate: float, downwards: bool = False) -> Expansion | None:
        """The nearest step above the estimate, or below it, that can be proved unstable."""
        sign = -1 if downwards else 1
        further = (rounded_step(estimate * (1 + sign * 10.0**-k), k + 2) for k in (5, 3, 1) if k <= self.digits)
        for step in (self._ends(estimate)[0 if downwards else 1], *further):
            if self.effort.has_used(_LAST_TRY):
                break
            found = self.proofs.of_one_step(step, self._costs(float(step), FINE)) or self.checker.outright(step)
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
        found = replace(found, cut_short=not found.tight and self.effort.has_used(_LAST_DOUBLING))
        if found.tight or not self.polynomials.affordable or not (root := self.polynomials.largest):
            return found
        low, high = self._ends(to_float(root))
        # The radius may only touch 1 there, or fall below it again at once.
        nearer = (high, root * (1 + fmpq(1, 10**15)), root)
        beyond = next((x for x in map(self.checker.outright, nearer) if isinstance(x, Expansion)), found.beyond)
        return StepBounds(self.polynomials.ranges(low), beyond, self.digits)

    @cached_property
    def unstable(self) -> Expansion | None:
        """For a step just past the first boundary. The mean must be stable, or some runs must leave the modes."""
        if (found := self._bracket) is None or found.unstable is None:
            return None
        if found.boundary is not None:
            return self.beyond(found.boundary)
        proof = self.proofs.of_one_step(rounded_step(found.unstable, _STEP_DIGITS), self._costs(found.unstable, ROUGH))
        return proof if isinstance(proof, Expansion) else None

    def _proposed_bounds(self) -> StepBounds:
        # The unstable step comes first, because the ranges may spend all the budget.
        found, unstable = self._bracket, self.unstable
        if found is None:
            return StepBounds((), None)
        if found.boundary is not None:
            ranges, last = self.ranges(0, found.boundary)
            if last is not None and last < found.boundary:
                unstable = self.beyond(last)
            return StepBounds(ranges, unstable, self.digits)
        search = RangeSearch(self.solver, self.proofs, 0, None)
        try:
            ranges = tuple(search.ranges(ZERO, rounded_step(found.stable, _STEP_DIGITS), self._most_solves))
        except GapError as gap:
            return StepBounds((), self.beyond(gap.bracket[1]))
        return StepBounds(ranges, unstable)

    def ranges(self, first: float, last: float | None) -> tuple[tuple[Contraction, ...], float | None]:
        """As much as can be proved of the steps between two estimated boundaries, and the upper one of those.

        `first` may be 0, and `last` None for no end. That is lowered whenever an unstable step turns up below it.
        """
        while True:
            try:
                return self._ranges(first, last), last
            except GapError as gap:
                last = min(self.boundary(*gap.bracket), (last or np.inf) * (1 - 2 * self._margin))
                if last <= first * (1 + 4 * self._margin):
                    return (), last

    @np.errstate(all="ignore")
    def _pole(self, estimate: float, stable_below: bool) -> float:
        """The pole of P at a boundary. Fitting αP = A + B/(pole − α) to three steps locates it very closely."""
        low, high = map(float, self._ends(estimate))
        near, other = (low, high) if stable_below else (high, low)
        far = near * (near / other) ** min(20, 0.1 / self._margin)
        weights = self.solver.balanced(near, FINE).weights
        first, second, third = (x * self.solver.weighted(x, FINE, weights).matrices for x in (far, near, other))
        jump = third - second
        ratio = np.vdot(jump, jump) * (near - far) / (np.vdot(jump, second - first) * (other - near))
        pole = float((ratio * other - far) / (ratio - 1))
        return pole if low < pole < high else (low + high) / 2

    def _endless(self, first: float) -> Contraction | None:
        """A range with no end, which one P must serve."""
        for power in range(1, 12):
            step = rounded_step(max(first, self.first_guess) * 4**power, 1)
            whole = WholeFloats.near(self._costs(float(step), FINE)[None])
            if found := self.checker.contraction(step, None, tuple(whole)):
                return found
        return None

    @property
    def _most_solves(self) -> int:
        most = _SOLVES + (_SOLVES if self.polynomials.affordable else _WORK // (self.map.unknowns + 1000))
        return most + (0 if self.modes.form.proportional else self.solver.solves)

    def _ranges(self, first: float, last: float | None) -> tuple[Contraction, ...]:
        """From the lower boundary towards the upper one."""
        low, lower_pole = (self._ends(first)[1], self._pole(first, False)) if first else (ZERO, 0)
        if last is not None:
            search = RangeSearch(self.solver, self.proofs, lower_pole, self._pole(last, True))
            return tuple(search.ranges(low, self._ends(last)[0], self._most_solves))
        endless = self._endless(first)
        high = endless.low if endless else rounded_step(max(first, self.first_guess) * 1024, 1)
        proved = RangeSearch(self.solver, self.proofs, lower_pole, None).ranges(low, high, self._most_solves)
        return (*proved, endless) if endless else tuple(proved)
