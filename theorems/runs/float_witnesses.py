"""The conditions of `witnesses.py` for a proportional rule, proved in floats with a bound on all their rounding.

Each matrix that must be positive definite is a sum of terms P(mode) − Σ p (I + xH)ᵀ P(mode′) (I + yH), made symmetric.
In the Frobenius norm, floats miss such a term by at most ε (‖P(mode)‖ + Σ p ‖P(mode′)‖ (1 + b‖H‖)²). Here x, y ≤ b, and
ε covers the most roundings that any one product goes through. So it is enough that every eigenvalue exceeds that.
This is far quicker than whole numbers, which remain for what it leaves open.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from theorems.linalg.numbers.arrays import Floats, Numbers, nonzero, sum_by, to_floats
from theorems.linalg.numbers.doubles import FLOOR, sum_error
from theorems.runs.moment_map import MomentMap
from theorems.runs.moment_steps import Map, transposed

_ENTRIES_AT_ONCE = 200_000


@dataclass(frozen=True, eq=False)
class WholeFloats:
    """Matrices of integers that are kept as floats, in a fifth of the memory. They are read as Python's integers."""

    floats: Floats

    @classmethod
    def near(cls, matrices: Floats) -> "WholeFloats":
        """Symmetric, with one scale for all and at least 60 binary digits for each mode, which is the second axis."""
        sizes = np.frexp(np.abs(matrices).max(axis=(0, 2, 3)))[1]
        exponent = min(60 - int(sizes.min()), 1000 - int(sizes.max()))
        return cls(np.trunc(np.ldexp(matrices + transposed(matrices), exponent)))

    def __len__(self) -> int:
        return len(self.floats)

    def __getitem__(self, at: int) -> Numbers:
        whole: np.ufunc = np.frompyfunc(int, 1, 1)
        return np.asarray(whole(self.floats[at]))

    def __iter__(self) -> Iterator[Numbers]:
        return map(self.__getitem__, range(len(self)))


def range_coefficients(moments: MomentMap, low: float, high: float, matrices: Floats) -> Floats:
    """Those of (1 + u)² G(α; Σ uʳ Pᵣ) as a polynomial in u, where α = (low + u · high)/(1 + u)."""
    sums = np.zeros((len(matrices) + 2, *matrices.shape[1:]))
    for at, matrix in enumerate(matrices):
        plain, once, twice = moments.powers(matrix)
        for offset, (x, y, times) in enumerate([(low, low, 1), (low, high, 2), (high, high, 1)]):
            sums[at + offset] += times * (matrix - plain - (x + y) / 2 * once - x * y * twice)
    return sums


def _norms(matrices: Floats) -> Floats:
    return np.linalg.norm(matrices, axis=(-2, -1))


def _definite(matrices: Floats, errors: Floats) -> bool:
    """True proves that each symmetric matrix within its error of one of these is positive definite.

    If S − cI = LLᵀ + Δ for any L, and ‖Δ‖ + error < c, then the true S is definite.
    """
    size = matrices.shape[-1]
    if len(matrices) > (at_once := max(_ENTRIES_AT_ONCE // size**2, 1)):
        parts = (slice(first, first + at_once) for first in range(0, len(matrices), at_once))
        return all(_definite(matrices[part], errors[part]) for part in parts)
    rounding = sum_error(size + 4)
    room = 2 * errors + 8 * size * rounding * _norms(matrices)
    shifted = matrices - room[:, None, None] * np.eye(size)
    try:
        factors = np.linalg.cholesky(shifted)
    except np.linalg.LinAlgError:
        return False
    missed = _norms(shifted - factors @ transposed(factors)) + rounding * (_norms(factors) ** 2 + _norms(shifted))
    return bool((1.01 * (missed + errors) < room).all())


class FloatChecker:
    """Each answer True is a proof, and False proves nothing. The matrices P are those of `WholeFloats`."""

    def __init__(self, moments: MomentMap) -> None:
        self.map, modes = moments, moments.modes
        # The longest product is summed over the moves of a branch and the rows of P, and then over a mode's branches.
        of_a_branch = np.unique(modes.source * modes.kinds + modes.kind, return_counts=True)[1].max()
        roundings = (modes.size + 2) * (int(of_a_branch) + 2) + 2 * int(np.bincount(modes.source).max()) + 80
        self._rounding = sum_error(roundings)
        # Converting H and p costs a few roundings of each entry. Far from 1, they or a step could also underflow.
        exact = (modes.matrices.directions, modes.matrices.readings, modes.matrices.whole)
        entries = [own[nonzero(block.numerators)] for own, block in zip(moments.factors, exact, strict=True)]
        sizes = np.abs(np.concatenate([*entries, to_floats(modes.probability)]))
        self.applies = modes.form.proportional and bool(((sizes > 2.0**-150) & (sizes < 2.0**150)).all())

    def _errors(self, costs: Floats, step: float, rate: float = 1) -> Floats:
        """For each mode, a bound on the rounding of one term. The 1 covers any underflow, since P is of integers."""
        own, sizes = self.map, _norms(costs) + 1
        ahead = own.gather @ ((own.onward @ sizes) * (1 + step * own.sizes) ** 2)
        return self._rounding * (rate * sizes + ahead)

    @np.errstate(all="ignore")
    def falls(self, step: float, rate: float, costs: Floats) -> bool:
        """Whether G(step; P) + (rate − 1) P ≻ 0 in every mode."""
        if not (self.applies and step > FLOOR):
            return False
        return _definite(rate * costs - self.map.back(step)(costs), self._errors(costs, step, rate))

    def back_from_above(self, step: float) -> Map | None:
        """A step back on symmetric matrices, whose result is symmetric and ⪰ the true one, if floats apply."""
        if not (self.applies and step > FLOOR):
            return None
        back, diagonal = self.map.back(step), np.arange(self.map.size)

        def rounded_up(costs: Floats) -> Floats:
            found = back(costs)
            found = (found + transposed(found)) / 2
            # The second share covers the rounding of the last two operations.
            found[:, diagonal, diagonal] += 2 * self._errors(costs, step, rate=0)[:, None]
            return found

        return rounded_up

    def exceeds_their_mean(self, matrix: Floats, costs: Floats) -> bool:
        """Whether matrix ≻ Σ start(mode) · costs(mode). Each chance of the start is good to one rounding."""
        start = self.map.modes.start
        error = sum_error(len(start) + 8) * (_norms(matrix) + start @ _norms(costs) + 1)
        return bool(start[start > 0].min() > FLOOR) and _definite(
            (matrix - np.tensordot(start, costs, 1))[None], error[None]
        )

    @np.errstate(all="ignore")
    def contracts(self, low: float, high: float, costs: Floats) -> bool:
        """Whether these make a `Contraction`. If `low` is `high`, there is one matrix."""
        if not (self.applies and (low or high) > FLOOR):
            return False
        modes = self.map.modes
        if not _definite(costs[-1], self._rounding * _norms(costs[-1])):
            return False
        if low == high:
            return len(costs) == 1 and self.falls(low, 1, costs[0])
        errors = np.zeros((len(costs) + 2, modes.count))
        for at, matrix in enumerate(costs):
            errors[at : at + 3] += np.outer([1, 2, 1], self._errors(matrix, high))
        pairs = list(zip(range_coefficients(self.map, low, high, costs), errors, strict=True))
        if not low:
            # The first coefficient is P₀(mode) − Σ p P₀(mode′), which must be exactly 0.
            whole = (sum_by(modes.source, modes.probability, modes.count) == 1).all()
            if not (whole and (costs[0] == costs[0, 0]).all()):
                return False
            del pairs[0]
        return all(_definite(*pair) for pair in pairs)
