"""The second moments of a small system for every step at once, in polynomials. It settles what floats cannot.

The P with G(α; P) = I is N(α)/d(α). The spectral radius is itself an eigenvalue, so it can reach 1 only at a root
of the determinant; and where it does so from below, P has a pole. So if small steps are stable, the largest step is the
first root of d.
"""

from functools import cached_property, reduce

import numpy as np
from flint import fmpq, fmpq_poly, fmpz_mat, fmpz_poly

from theorems.linalg.numbers.arrays import ZERO, vector
from theorems.linalg.numbers.integers import from_flint
from theorems.linalg.solve.interpolation import cramer
from theorems.linalg.symbolic.algebraic import real_roots
from theorems.runs.witnesses import Contraction, WitnessChecker

_MOST_UNKNOWNS, _MOST_WORK = 80, 200_000
_MOST_RANGES = 60


def _first_root(polynomial: fmpz_poly) -> fmpq | None:
    """The least positive root if that is a fraction, and otherwise a little less. None if there is none."""
    roots = real_roots(fmpq_poly(polynomial), ZERO, None)
    if not roots:
        return None
    root = min(roots)
    while root.high - root.low > root.low / 2**60:
        root.halve()
    return root.low


def _on_range(polynomials: list[fmpz_poly], degree: int, low: fmpq, high: fmpq) -> fmpz_mat:
    """A row for each r: the coefficients of sʳ(1 − s)^(degree − r) at (1 − s) low + s high, with one positive scale."""
    unit = low.q.lcm(high.q)
    line, one = fmpz_poly([(low * unit).p, (high * unit).p]), fmpz_poly([unit, unit])
    bases = [line**power * one ** (degree - power) for power in range(degree + 1)]
    change, own = (fmpz_mat([[x[power] for x in row] for power in range(degree + 1)]) for row in (bases, polynomials))
    return change * own


class PolynomialMoments:
    """Nothing else here may be asked unless it is `affordable`."""

    def __init__(self, checker: WitnessChecker) -> None:
        self.checker = checker

    @cached_property
    def affordable(self) -> bool:
        modes, unknowns = self.checker.modes, self.checker.unknowns
        if unknowns > _MOST_UNKNOWNS or not modes.form.proportional:
            return False
        bits = modes.matrices.written_out.length + max(chance.q.bit_length() for chance in modes.probability)
        return unknowns**2 * (bits + 10) <= _MOST_WORK

    @cached_property
    def _solution(self) -> list[fmpz_poly] | None:
        """The determinant and its multiple of P, in the variable α/scale. None if it seems to be always singular."""
        left, middle, right = (self.checker.matrix(fmpq(sign * self._scale)) for sign in (-1, 0, 1))
        powers = np.stack([middle, (right - left) // 2, (right + left) // 2 - middle], axis=2)
        rows = [
            [*map(fmpz_poly, row), fmpz_poly([x])]
            for row, x in zip(powers.tolist(), self.checker.identity, strict=True)
        ]
        return cramer(np.array([vector(row) for row in rows]))

    @property
    def _scale(self) -> int:
        """The denominator of the matrices H."""
        return self.checker.modes.matrices.written_out.denominator

    @cached_property
    def _reduced(self) -> list[fmpz_poly]:
        """d and N, with d positive just above 0."""
        assert self._solution is not None
        common = reduce(fmpz_poly.gcd, self._solution)
        common *= 1 if next(filter(None, (self._solution[0] // common).coeffs())) > 0 else -1
        return [entry // common for entry in self._solution]

    def small_step(self) -> fmpq | None:
        """A step whose verdict is that of all smaller steps: half the first root of the determinant."""
        if self._solution is None:
            return None
        root = _first_root(self._solution[0])
        return fmpq(1) if root is None else root * self._scale / 2

    @property
    def largest(self) -> fmpq | None:
        """The largest step, or a little less: the first root of d. The mean must be stable."""
        root = None if self._solution is None else _first_root(self._reduced[0])
        return root and root * self._scale

    def ranges(self, end: fmpq) -> tuple[Contraction, ...]:
        """From 0 to a step below the largest, halving each range until the coefficients of d are all positive."""
        bottom, *tops = self._reduced
        degree, low, pending = max(top.degree() for top in tops), ZERO, [end]
        proved: list[Contraction] = []
        while pending and len(pending) + len(proved) < _MOST_RANGES:
            ends = low / self._scale, pending[-1] / self._scale
            if min(_on_range([bottom], degree + 2, *ends).entries()[not low :]) <= 0:
                pending.append((low + pending[-1]) / 2)
                continue
            matrices = tuple(map(self.checker.unpacked, from_flint(_on_range(tops, degree, *ends))))
            if (found := self.checker.contraction(low, pending[-1], matrices)) is None:
                break
            proved.append(found)
            low = pending.pop()
        return tuple(proved)
