"""The second moments of a jump linear system in floats: one step forward, and one step back.

    forward    Q′(mode′) = Σ p T Q(mode) Tᵀ            back    P′(mode) = Σ p Tᵀ P(mode′) T

A move between two modes (`modes.py`) has a probability p, and multiplies the weights by T = I + B(α). Q(mode) is their
second moment on the event of being in that mode, and P(mode) is a quadratic cost of starting there.

With a period, `back` goes over all its steps. Each map is applied move by move (`moment_steps.py`).
Its own matrix is built only where that is sparse, or for a small system whose rule is not proportional, which
`long_periods.py` raises to powers.
"""

import copy
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from theorems.linalg.numbers.arrays import Floats, to_floats
from theorems.linalg.solve import krylov
from theorems.runs.long_periods import Scaled, Squares, back_matrix, factors_of, product_of
from theorems.runs.modes import Modes
from theorems.runs.moment_steps import Map, Mixture, RankOneSteps, Steps, WholeSteps, added
from theorems.runs.step_form import Phases, period_of
from theorems.runs.term_matrices import TermMatrices

if TYPE_CHECKING:
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import SuperLU

_DENSE_UP_TO = 4000
_WRITTEN_OUT, _MOST_ENDS = 1600, 4000
"""The matrix of the map may be built for this many unknowns, and this many pairs of modes that a move joins."""
_ALWAYS_FACTORISED, _QUICK_MIXING = 500, 400
_RANK_ONE_FROM = 200_000
"""In multiplications for one step with whole matrices. Below it they are the quicker."""


class MomentMap:
    """`matrices` has a square matrix for each term. Moves that share a source and a kind form a *branch*."""

    def __init__(self, modes: Modes, matrices: TermMatrices) -> None:
        from scipy.sparse import csr_array

        self.modes, self.count, self.size = modes, modes.count, matrices.shape[1]
        branches, branch = np.unique(np.column_stack([modes.source, modes.kind]), axis=0, return_inverse=True)
        self.source, self.kind = branches.T
        self.exact, self.form, self.phases = matrices, modes.form, modes.form.phases
        self.squares = lru_cache(maxsize=1)(self._squares)
        self._period: tuple[float, Scaled] | None = None
        places = np.arange(len(branches))
        shape = (len(branches), self.count)
        onward = csr_array((to_floats(modes.probability), (branch.ravel(), modes.destination)), shape=shape)
        gather = csr_array((np.ones(len(branches)), (self.source, places)), shape=shape[::-1])
        small = len(branches) * self.count <= _DENSE_UP_TO
        self.onward: Mixture = onward.toarray() if small else onward
        """The chance of taking each branch and arriving in each mode."""
        self.arriving: Mixture = onward.T.toarray() if small else onward.T.tocsr()
        """Its transpose."""
        self.gather: Mixture = gather.toarray() if small else gather
        """For each mode, 1 for the branches that leave it."""
        rows, columns = np.triu_indices(self.size)
        self.unknowns = self.count * len(rows)
        self._upper = rows * self.size + columns
        self._places = np.zeros((self.size, self.size), dtype=np.int64)
        self._places[rows, columns] = self._places[columns, rows] = np.arange(len(rows))

    def packed(self, symmetric: Floats) -> Floats:
        """The entries on and above the diagonals, as one vector."""
        return symmetric.reshape(len(symmetric), -1).take(self._upper, axis=1).ravel()

    def unpacked(self, entries: Floats) -> Floats:
        """The symmetric matrices that `packed` would give these entries for."""
        return entries.reshape(-1, len(self._upper)).take(self._places, axis=1)

    def with_phases(self, phases: Phases) -> "MomentMap":
        """The same variants in another order or number. The two maps share their squares."""
        other = copy.copy(self)
        other.phases, other._period = phases, None
        return other

    @cached_property
    def factors(self) -> tuple[Floats, Floats, Floats]:
        """u and w of each term that is an outer product, and then the other terms."""
        return self.exact.directions.floats(), self.exact.readings.floats(), self.exact.whole.floats()

    @cached_property
    def terms(self) -> Floats:
        """The matrix of each term, written out."""
        u, w, whole = self.factors
        return np.concatenate([u[:, :, None] * w[:, None, :], whole]) if len(u) else whole

    @cached_property
    def sizes(self) -> Floats:
        """‖H‖ for each branch, in the Frobenius norm. H is the slope of T near α = 0."""
        if not self.form.proportional:
            return np.linalg.norm((self.jumps(2**-29) - self.jumps(2**-30)) * 2**30, axis=(1, 2))
        u, w, whole = self.factors
        outer = np.linalg.norm(u, axis=1) * np.linalg.norm(w, axis=1)
        return np.append(outer, np.linalg.norm(whole, axis=(1, 2)))[self.kind]

    @cached_property
    def parts(self) -> list[Steps]:
        """Between them they have every branch. Outer products are kept as such if that saves work."""
        u, w, whole = self.factors
        if not len(u) or len(self.source) * self.size**3 < _RANK_ONE_FROM:
            return [WholeSteps(self.onward, self.gather, self.kind, lru_cache(maxsize=1)(self.increments), self.size)]
        outer, others = np.flatnonzero(self.kind < len(u)), np.flatnonzero(self.kind >= len(u))
        kind = self.kind[outer]
        found: list[Steps] = [RankOneSteps.of(self.onward[outer], self.source[outer], u[kind], w[kind])]
        if len(others):
            branches = self.onward[others], self.gather[:, others], self.kind[others] - len(u)
            found.append(WholeSteps(*branches, lambda step, _: step * whole, self.size))
        return found

    @cached_property
    def _reversed(self) -> list[Steps]:
        return [part.reversed() for part in self.parts]

    @cached_property
    def step_work(self) -> int:
        """About the multiplications that take as long as one step."""
        return sum(part.work for part in self.parts)

    def increments(self, step: float, variant: int = 0) -> Floats:
        """B for each kind of move."""
        if self.form.proportional:
            return step * self.terms
        own = self.form.variant == variant
        found = np.zeros((self.modes.kinds, self.size, self.size))
        np.add.at(found, self.form.kind[own], self.form.factors(step)[own, None, None] * self.terms[own])
        return found

    def jumps(self, step: float, variant: int = 0) -> Floats:
        """T for each branch."""
        return np.eye(self.size) + self.increments(step, variant)[self.kind]

    def jump_squares(self, step: float) -> Floats:
        """‖T‖² for each branch, in the Frobenius norm."""
        if not self.form.proportional:
            return np.asarray((self.jumps(step) ** 2).sum(axis=(1, 2)))
        u, w, whole = self.factors
        traces = np.append((u * w).sum(axis=1), np.trace(whole, axis1=1, axis2=2))[self.kind]
        return np.maximum(self.size + 2 * step * traces + (step * self.sizes) ** 2, 0)

    def forward(self, step: float, variant: int = 0) -> Map:
        """Q′(mode′) = Σ p T Q(mode) Tᵀ, for one step."""
        return added([part.back(step, variant) for part in self._reversed])

    def back_on_vectors(self, step: float) -> Map:
        """q′(mode) = Σ p Tᵀ q(mode′), for one step and columns q."""
        return added([part.back_on_vectors(step) for part in self.parts])

    def back(self, step: float) -> Map:
        """Over a whole period. Where that passes the range of floats, it is divided by 2^`exponent(step)`."""
        if self.periodic and self.can_be_written_out:
            matrix = self.period_matrix(step).entries
            return lambda costs: self.unpacked(matrix @ self.packed(costs))
        maps = {variant: added([part.back(step, variant) for part in self.parts]) for variant, _ in self.phases}

        def over_the_period(costs: Floats) -> Floats:
            for variant, length in reversed(self.phases):
                for _ in range(length):
                    costs = maps[variant](costs)
            return costs

        return over_the_period

    def sparse_back(self, step: float) -> "csr_array[np.float64]":
        """The matrix of one step back on packed entries, as TᵀPT = Tᵀ(TᵀP)ᵀ. It is for sparse matrices T."""
        from scipy.sparse import csr_array, eye_array, kron

        jumps, size = self.jumps(step), self.size
        branch, row, column = np.nonzero(jumps)
        places, shape = (branch * size + column, branch * size + row), (len(jumps) * size,) * 2
        from_left = kron(csr_array((jumps[branch, row, column], places), shape=shape), eye_array(size), "csr")
        flipped = np.arange(jumps.size).reshape(jumps.shape).swapaxes(1, 2).ravel()
        packing = eye_array(size**2, format="csr")[self._upper]
        unpacking = eye_array(len(self._upper), format="csr")[self._places.ravel()]
        half = from_left @ kron(csr_array(self.onward), unpacking, "csr")
        return csr_array(kron(csr_array(self.gather), packing, "csr") @ from_left @ half[flipped])

    def exponent(self, step: float) -> int:
        return self.period_matrix(step).exponent if self.periodic and self.can_be_written_out else 0

    @property
    def periodic(self) -> bool:
        return period_of(self.phases) > 1

    @cached_property
    def can_be_written_out(self) -> bool:
        """Whether the matrix of the map is small enough to build."""
        return self.unknowns <= _WRITTEN_OUT and len(self.modes.by_ends) <= _MOST_ENDS

    @np.errstate(all="ignore")
    def _squares(self, step: float) -> dict[int, Squares[Scaled]]:
        """For each variant, those of the matrix of one step back, on packed entries."""
        chances = to_floats(self.modes.probability)
        jumps = {variant: np.eye(self.size) + self.increments(step, variant) for variant, _ in self.phases}
        return {variant: Squares(Scaled(back_matrix(self.modes, own, chances))) for variant, own in jumps.items()}

    def period_matrix(self, step: float) -> Scaled:
        """The matrix of all the steps of a period back. It `can_be_written_out`."""
        if self._period is None or self._period[0] != step:
            self._period = step, product_of(*factors_of(self.phases, self.squares(step)))
        return self._period[1]

    def powers(self, costs: Floats) -> tuple[Floats, Floats, Floats]:
        """The coefficients of 1, α and α² in one step back, where the rule is proportional."""
        plain, once, twice = (sum(x[1:], x[0]) for x in zip(*(part.powers(costs) for part in self.parts), strict=True))
        return plain, once, twice

    def resolvent(self, rate: float, gains: Floats | None = None, scales: Floats | None = None) -> "SuperLU":
        """rate − the chain of modes, factorised; with each branch times its gain, and each mode′ times its scale."""
        from scipy.sparse import csr_array, diags_array, eye_array
        from scipy.sparse.linalg import splu

        onward = csr_array(self.onward)
        if gains is not None and scales is not None:
            onward = csr_array(diags_array(gains) @ onward @ diags_array(scales))
        return splu((rate * eye_array(self.count) - csr_array(self.gather) @ onward).tocsc())

    def resolving(self, rate: float, gains: Floats | None = None, scales: Floats | None = None) -> Map:
        """The inverse of `resolvent`, on a table with a row for each mode. If it is small, it is written out."""
        factors = self.resolvent(rate, gains, scales)
        if self.count > min(_ALWAYS_FACTORISED, 10 * self.size**2):
            return factors.solve
        return factors.solve(np.eye(self.count)).__matmul__

    @cached_property
    def settled_law(self) -> Floats | None:
        """The law of a large chain that mixes quickly. Its factors would be dense, and it has no need of them."""
        if self.count <= _ALWAYS_FACTORISED:
            return None
        law = self.modes.start
        for _ in range(_QUICK_MIXING):
            change = self.arriving @ law[self.source] - law
            if np.abs(change).sum() < 1e-14:
                return law
            law = law + 0.8 * change
        return None

    @cached_property
    def law(self) -> Floats:
        """The share of the time that runs spend in each mode, by inverse iteration."""
        if self.settled_law is not None:
            return self.settled_law
        factors, law = self.resolvent(1 + 1e-11), self.modes.start
        for _ in range(3):
            law = factors.solve(law, "T")  # type: ignore[call-overload]
            law /= law.sum()
        return law

    def _by_branch(self, visits: Floats) -> Floats:
        """How often each branch is taken, given how often each mode is visited."""
        return visits[self.source] * self.onward.sum(axis=1)

    @cached_property
    def shares(self) -> Floats:
        """The share of the steps that take each branch."""
        return self._by_branch(self.law)

    @np.errstate(all="ignore")
    def typical_step(self, visits: Floats) -> float:
        """E‖H‖ / E‖H‖², which has the size of the largest step. `visits` are in proportion to the time in each mode."""
        shares = self._by_branch(visits)
        square = float(shares @ self.sizes**2)
        return float(shares @ self.sizes) / square if 0 < square < np.inf else 1

    @np.errstate(all="ignore")
    def mean(self, step: float) -> Floats:
        """The C for which I + step · C is the average T, or the product of those over a period."""
        if self.form.proportional:
            (u, w, whole), shares = self.factors, np.bincount(self.kind, self.shares, len(self.exact))
            return (u.T * shares[: len(u)]) @ w + np.tensordot(shares[len(u) :], whole, 1)
        total = np.eye(self.size)
        for variant, length in self.phases:
            total = np.linalg.matrix_power(np.tensordot(self.shares, self.jumps(step, variant), 1), length) @ total
        return np.nan_to_num((total - np.eye(self.size)) / step).clip(-1e100, 1e100)

    def radius(self, step: float) -> float:
        """Roughly the spectral radius of `back`, where that is well above 1."""
        back, start = self.back(step), self.packed(self.identity)
        with np.errstate(all="ignore"):
            stages = krylov.arnoldi(lambda entries: self.packed(back(self.unpacked(entries))), start, 60)
            projections = [projection for _, projection in stages]
        return float(np.linalg.eigvals(projections[-1][:-1]).real.max()) if projections else np.inf

    @cached_property
    def identity(self) -> Floats:
        """I in every mode. It is read-only, and takes no memory."""
        return np.broadcast_to(np.eye(self.size), (self.count, self.size, self.size))
