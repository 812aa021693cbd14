"""The Lyapunov equation of the second moments, rate · P − back(P) = costs, solved in floats.

With positive definite costs and rate 1, P is the expected sum of all future costs, and is positive definite exactly if
the step is mean-square stable.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from theorems.linalg.numbers.arrays import Floats
from theorems.linalg.solve import krylov
from theorems.linalg.solve.threads import one_blas_thread
from theorems.runs.earlier_solutions import EarlierSolutions
from theorems.runs.effort import Effort
from theorems.runs.mean_equation import MeanEquation
from theorems.runs.moment_map import MomentMap
from theorems.runs.moment_steps import Map
from theorems.runs.renewal import Renewal

ROUGH, FINE = 0.1, 1e-3
"""Tolerances for the residual of P: to tell stable from unstable, and to propose a proof near the boundary."""
_LARGE_FROM = 3000
"""With this many unknowns, it pays to sweep through an episode's times, or else to guess from earlier solutions."""
_GUESSED_UP_TO = 250_000
_FACTORISED, _SPARSE_ENTRIES, _PATIENCE = range(1000, 20_000), 3, 100
"""With so many unknowns, and at most so many entries in an average H, as in a table, sparse elimination takes over
from an iteration that needs so many rounds. That happens where the chain mixes slowly."""
_VECTOR_WORK, _REMEMBERING_WORK = 4, 1200
"""For each unknown: to take one earlier vector out of a new one, and to remember a solution."""
_SPARSE_WORK = 500
"""For each entry of a sparse matrix that is built or factorised."""
_USABLE = 0.2
_SUMMED_STEPS = 60


@dataclass(frozen=True, eq=False)
class Solution:
    """For the costs weights(mode) · I, or I where there are no weights. The residual is relative to them."""

    matrices: Floats
    residual: float
    weights: Floats | None


class LyapunovSolver:
    """Solves by a preconditioned Krylov method, and remembers what it found for other steps.

    The preconditioner is made for proportional rules. For any other, a small system is solved by elimination.
    """

    def __init__(self, moments: MomentMap, effort: Effort) -> None:
        self.map, self.effort, self.solves = moments, effort, 0
        self._known: dict[tuple[float, float], tuple[Solution, float]] = {}
        self._balanced: dict[tuple[float, float], Floats | None] = {}
        self._mean_equations = lru_cache(maxsize=1)(lambda step: MeanEquation(moments.mean(step)))
        self.direct = not moments.form.proportional and moments.can_be_written_out
        self._factorised = False
        """Whether iteration has proved so slow that sparse elimination has taken over."""
        large, proportional = moments.unknowns >= _LARGE_FROM, moments.form.proportional
        timed = moments.modes.time.any() and not moments.periodic
        self._renewal = Renewal(moments, effort) if large and timed else None
        guessing = large and proportional and not timed and moments.unknowns <= _GUESSED_UP_TO
        self._earlier = EarlierSolutions(moments) if guessing else None

    @cached_property
    def _can_factorise(self) -> bool:
        own = self.map
        u, w, whole = (np.count_nonzero(part, axis=-1) for part in own.factors)
        sparse = u @ w + whole.sum() <= _SPARSE_ENTRIES * len(own.exact)
        return own.form.proportional and own.count > 1 and sparse and own.unknowns in _FACTORISED

    def mean_equation(self, step: float = 1) -> MeanEquation:
        """That of a proportional rule is the same for all steps."""
        return self._mean_equations(1 if self.map.form.proportional else step)

    def _summing(self, step: float, rate: float, weights: Floats | None) -> Map | None:
        """The sum of a cost over all the future, by the mean update alone. None where that is no guide."""
        if weights is not None or rate != 1 or self.mean_equation(step).rates.min() <= 0:
            return None
        return lambda cost: self.mean_equation(step).solve(cost) / step

    def _mixing(self, step: float, rate: float = 1) -> Map:
        """A rough inverse of rate − back, which takes every move to shrink the weights alike. A mode has a row."""
        # A second moment falls at twice the mean's rate, and the directions in use fall faster than the average.
        shift = rate + max(4 * step * float(np.abs(self.mean_equation(step).rates).mean()), 1e-9)
        if (law := self.map.settled_law) is None:
            return self.map.resolving(shift)
        return lambda table: (table + law @ table / (shift - 1)) / shift

    def _preconditioner(self, step: float, rate: float, weights: Floats | None) -> Map:
        """A rough inverse of rate − back, on packed entries."""
        own = self.map
        if self._factorised and weights is None:
            from scipy.sparse import eye_array
            from scipy.sparse.linalg import splu

            system = rate * eye_array(own.unknowns) - own.sparse_back(step)
            factors = splu(system.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0.01)
            self.effort.add(_SPARSE_WORK * (len(own.source) * own.size**2 + factors.nnz))
            return factors.solve
        inverse: Map
        if weights is not None:
            gains = own.jump_squares(step) / own.size
            inverse = own.resolving(rate * (1 + 1e-6), gains / weights[own.source], weights)
        else:
            inverse = self._mixing(step, rate)
        if (summed := self._summing(step, rate, weights)) is None:
            return lambda entries: inverse(entries.reshape(own.count, -1)).ravel()

        def precondition(entries: Floats) -> Floats:
            """Two things are slow: the mixing of the modes, and the mean update. Each is undone by its own equation."""
            table = entries.reshape(own.count, -1)
            mean = own.law @ table
            shared = own.packed(summed(own.unpacked(mean)[0])[None])
            return (inverse(table - mean) + shared).ravel()

        return precondition

    @np.errstate(all="ignore")
    @one_blas_thread()
    def solve(
        self, step: float, costs: Floats, tolerance: float, rate: float = 1, weights: Floats | None = None
    ) -> tuple[Floats, float]:
        """P, and the length of the residual. With `weights`, the residual of each mode is measured in that unit."""
        self.solves += 1
        if self.direct:
            return self.eliminated(step, costs, rate)
        own, back = self.map, self.map.back(step)
        scale: Floats | float = 1 if weights is None else weights.repeat(own.unknowns // own.count)

        def apply(entries: Floats) -> Floats:
            self.effort.add(own.step_work)
            if weights is None:
                return rate * entries - own.packed(back(own.unpacked(entries)))
            return rate * entries - own.packed(back(own.unpacked(entries * scale))) / scale

        right = own.packed(costs) / scale
        if self._renewal is not None:
            summed = self._summing(step, rate, weights)
            found = own.packed(self._renewal.solve(lambda x: x.back(step, 0), costs, tolerance, rate, weights, summed))
            return own.unpacked(found), float(np.linalg.norm(right - apply(found / scale)))
        earlier = self._earlier if weights is None and rate == 1 else None
        found = np.zeros_like(right) if earlier is None else earlier.guess(step, right)
        missing = right if earlier is None else right - apply(found)
        if (residual := float(np.linalg.norm(missing))) > tolerance:
            change, residual = self._iterated(apply, step, rate, missing, tolerance, weights)
            found += change
            if earlier is not None and 0 < np.linalg.norm(found) < np.inf:
                self.effort.add(_REMEMBERING_WORK * own.unknowns)
                earlier.add(found)
        return own.unpacked(found * scale), residual

    @one_blas_thread()
    def solve_for_columns(self, step: float, costs: Floats, tolerance: float) -> tuple[Floats, float]:
        """The columns q with q(mode) = costs(mode) + Σ p Tᵀ q(mode′), and the length of the residual."""
        back = self.map.back_on_vectors(step)
        if self._renewal is not None:
            found = self._renewal.solve(lambda x: x.back_on_vectors(step), costs, tolerance)
            return found, float(np.linalg.norm(found - back(found) - costs))
        mixing = self._mixing(step)

        def apply(entries: Floats) -> Floats:
            return entries - back(entries.reshape(costs.shape)).ravel()

        def precondition(entries: Floats) -> Floats:
            return mixing(entries.reshape(-1, self.map.size)).ravel()

        found, residual = krylov.solve(apply, precondition, costs.ravel(), tolerance)
        return found.reshape(costs.shape), residual

    def _iterated(
        self, apply: Map, step: float, rate: float, right: Floats, tolerance: float, weights: Floats | None
    ) -> tuple[Floats, float]:
        """By GMRES on all the unknowns, with at most a third of the budget."""
        try:
            inverse = self._preconditioner(step, rate, weights)
        except RuntimeError:
            # Its matrix is singular, or has overflowed.
            return right, np.inf
        works, rounds = self._work_of_rounds, 0
        most = int(works.searchsorted(self.effort.budget / 3))
        trying = self._can_factorise and weights is None and not self._factorised

        def precondition(entries: Floats) -> Floats:
            nonlocal rounds
            rounds += 1
            return inverse(entries)

        found, residual = krylov.solve(apply, precondition, right, tolerance, min(most, _PATIENCE) if trying else most)
        # `apply` has counted its own share.
        self.effort.add(works[min(rounds, len(works) - 1)] - rounds * self.map.step_work)
        if trying and residual > tolerance:
            self._factorised = True
            return self._iterated(apply, step, rate, right, tolerance, weights)
        return found, residual

    @cached_property
    def _work_of_rounds(self) -> Floats:
        """Of the first one, two, … rounds of GMRES. Each goes through the vectors of those since the last restart."""
        own = self.map
        preconditioning = 300_000 + own.size**2 * (3 * own.size + 500) + own.unknowns * (30 + min(own.count, 500) // 2)
        # Short vectors stay in the processor's cache.
        for_a_vector = own.unknowns * (_VECTOR_WORK if own.unknowns > _FACTORISED.stop else _VECTOR_WORK / 2)
        return np.cumsum(
            own.step_work + preconditioning + for_a_vector * (np.arange(krylov.MOST_ROUNDS) % krylov.RESTART)
        )

    @np.errstate(all="ignore")
    def eliminated(self, step: float, costs: Floats, rate: float = 1) -> tuple[Floats, float]:
        """As `solve`, from the matrix of the map. P is NaN if the equation is singular."""
        own = self.map
        system, right = rate * np.eye(own.unknowns) - own.period_matrix(step).entries, own.packed(costs)
        try:
            found = np.asarray(np.linalg.solve(system, right), dtype=float)
        except np.linalg.LinAlgError:
            found = right * np.nan
        return own.unpacked(found), float(np.linalg.norm(system @ found - right))

    def unit_costs(self, weights: Floats | None) -> Floats:
        """weights(mode) · I, or I where there are no weights."""
        return self.map.identity if weights is None else self.map.identity * weights[:, None, None]

    def weighted(self, step: float, tolerance: float, weights: Floats | None, rate: float = 1) -> Solution:
        """P for the costs weights(mode) · I. A solve that was at least as accurate is not repeated."""
        known, reached = self._known.get((step, rate), (None, 0))
        if known is None or known.weights is not weights or (reached > tolerance and not self.direct):
            known = Solution(*self.solve(step, self.unit_costs(weights), tolerance, rate, weights), weights)
            self._known[step, rate] = known, tolerance
        return known

    def forget(self) -> None:
        """Frees the solutions that are known."""
        self._known.clear()

    def balanced(self, step: float, tolerance: float, rate: float = 1) -> Solution:
        """P for costs that are multiples of I, chosen so that floats can find it.

        Where runs swell and shrink by more than floats can span, each mode's cost follows the size of its P.
        """
        if self.direct:
            return self.weighted(step, tolerance, None, rate)
        nearest = min(self._balanced, key=lambda key: abs(np.log(key[0] / step)) + (key[1] != rate), default=None)
        close = nearest is not None and 0.8 < nearest[0] / step < 1.25
        found = self.weighted(step, tolerance, self._balanced[nearest] if nearest and close else None, rate)
        if found.weights is not None and not found.residual < 1:
            found = self.weighted(step, tolerance, None, rate)
        for attempt in range(12):
            if found.residual <= max(_USABLE / 10, tolerance):
                break
            before = np.ones(self.map.count) if found.weights is None else found.weights
            # A solve that got nowhere shows nothing of the sizes, but a sum over the next steps does.
            matrices = found.matrices if attempt or found.residual < 1 else self._summed(step, rate)
            sizes = np.maximum(np.abs(matrices).max(axis=(1, 2)) * rate / before, 1)
            if not 1e3 < float(sizes.max()) / float(sizes.min()) < np.inf:
                break
            found = self.weighted(step, tolerance, before * sizes / (before * sizes).min(), rate)
        self._balanced[step, rate] = found.weights if found.residual < 1 else None
        return found

    @np.errstate(all="ignore")
    def pole(self, stable: float, other: float, tolerance: float) -> float | None:
        """A guess at the first pole of P from a stable step towards another, which may be on either side of it.

        Near a pole, αP(α) is a multiple of 1/(pole − α) in some direction, which the ratios of its two values show.
        """
        from scipy.linalg import eigvalsh

        first = self.balanced(stable, tolerance)
        if self._earlier is not None and first.weights is None and stable < other:
            return self._earlier.pole(stable)
        second = self.weighted(other, tolerance, first.weights)
        changes = np.abs(second.matrices - first.matrices).max(axis=(1, 2)) / first.matrices.max(axis=(1, 2))
        mode = int(changes.argmax())
        try:
            ratios = eigvalsh(other * second.matrices[mode], stable * first.matrices[mode])
        except (np.linalg.LinAlgError, ValueError):
            return None
        # Of several poles between the two steps, the first has the negative ratio that is nearest to 0.
        ratio = ratios[ratios < 0][-1] if ratios[0] < 0 else ratios[-1]
        return float((ratio * other - stable) / (ratio - 1))

    @np.errstate(all="ignore")
    def _summed(self, step: float, rate: float) -> Floats:
        """The costs I, summed over the next few steps alone."""
        back, total = self.map.back(step), self.map.identity
        for _ in range(min(self.map.count, _SUMMED_STEPS)):
            total = (self.map.identity + back(total)) / rate
        return total
