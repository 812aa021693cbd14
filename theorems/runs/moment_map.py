"""The second moments of a jump linear system in floats: one step forward, and one step back.

    forward    Q′(mode′) = Σ p T Q(mode) Tᵀ            back    P′(mode) = Σ p Tᵀ P(mode′) T

A move between two modes (`modes.py`) has a probability p, and multiplies the weights by T = I + B(α). Q(mode) is their
second moment on the event of being in that mode, and P(mode) is a quadratic cost of starting there.

With a period, `back` goes over all its steps. Each map is applied move by move. Its own matrix is built
only where that is sparse, or for a small system whose rule is not proportional, which long_periods.py raises to powers.

A rule with one vector of weights has H = u wᵀ. Then TᵀPT = P + w vᵀ + v wᵀ, with v = α Pu + α² (uᵀPu) w / 2, so a move
needs no product of two matrices, and only the entries of u and w that are not 0.
"""

import copy
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from theorems.linalg.numbers.arrays import Floats, Indices, to_floats
from theorems.linalg.solve import krylov
from theorems.runs.long_periods import Scaled, Squares, back_matrix, factors_of, product_of
from theorems.runs.modes import Modes
from theorems.runs.step_form import Phases, period_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import SuperLU

Map = Callable[[Floats], Floats]
Mixture: TypeAlias = "csr_array[np.float64] | Floats"
"""A matrix of weights: sparse, unless it is so small that a dense one is quicker."""
_DENSE_UP_TO = 4000
_WRITTEN_OUT, _MOST_ENDS = 1600, 4000
"""The matrix of the map may be built for this many unknowns, and this many pairs of modes that a move joins."""
_ALWAYS_FACTORISED, _QUICK_MIXING = 500, 400
RANK_ONE_ERROR = 2e-15
"""The share of itself by which an entry of H may differ from that of u wᵀ in floats."""
_RANK_ONE_FROM = 200_000
"""In multiplications for one step with whole matrices. Below it they are the quicker."""


def transposed(matrices: Floats) -> Floats:
    return matrices.swapaxes(-1, -2)


class _RankOne(NamedTuple):
    """One step back for H = u wᵀ. One step forward has the same form, with u and w exchanged."""

    chain: "csr_array[np.float64]"
    reading: "csr_array[np.float64]"
    """Takes the rows of all the P(mode′) to Σ p P(mode′) u, for each branch."""
    writing: "csr_array[np.float64]"
    """Takes a v for each branch to the rows of Σ w vᵀ, for each mode."""
    inner: Floats
    """u, for each branch."""
    outer: Floats
    """w."""

    def reversed(self) -> "_RankOne":
        return _RankOne(self.chain.T.tocsr(), self.writing.T.tocsr(), self.reading.T.tocsr(), self.outer, self.inner)

    def _mixed(self, matrices: Floats) -> Floats:
        return np.asarray(self.chain @ matrices.reshape(len(matrices), -1)).reshape(matrices.shape)

    def _halves(self, matrices: Floats) -> tuple[Floats, Floats]:
        """The coefficients of α and α² in v, for each branch."""
        pushed = np.asarray(self.reading @ matrices.reshape(-1, matrices.shape[1]))
        return pushed, np.einsum("ij,ij->i", pushed, self.inner)[:, None] / 2 * self.outer

    def _written(self, vectors: Floats) -> Floats:
        """Σ w vᵀ + v wᵀ, for each mode."""
        half = np.asarray(self.writing @ vectors).reshape(-1, vectors.shape[1], vectors.shape[1])
        return half + transposed(half)

    def step(self, size: float, matrices: Floats) -> Floats:
        once, twice = self._halves(matrices)
        total = self._written(size * (once + size * twice))
        total += self._mixed(matrices)
        return total

    def powers(self, matrices: Floats) -> tuple[Floats, Floats, Floats]:
        once, twice = self._halves(matrices)
        return self._mixed(matrices), self._written(once), self._written(twice)


class MomentMap:
    """`matrices` has a square matrix for each term. Moves that share a source and a kind form a *branch*."""

    def __init__(self, modes: Modes, matrices: Floats) -> None:
        from scipy.sparse import csr_array

        self.modes, self.count, self.size = modes, modes.count, matrices.shape[1]
        branches, branch = np.unique(np.column_stack([modes.source, modes.kind]), axis=0, return_inverse=True)
        self.source, self.kind = branches.T
        self.terms, self.form, self.phases = matrices, modes.form, modes.form.phases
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

    def mixed(self, weights: Mixture, matrices: Floats) -> Floats:
        """Σⱼ weights[i, j] · matrices[j], for each i."""
        return np.asarray(weights @ matrices.reshape(len(matrices), -1)).reshape(-1, *matrices.shape[1:])

    def with_phases(self, phases: Phases) -> "MomentMap":
        """The same variants in another order or number. The two maps share their squares."""
        other = copy.copy(self)
        other.phases, other._period = phases, None
        return other

    @cached_property
    def matrices(self) -> Floats:
        """H for each branch, where the rule is proportional."""
        return self.terms[self.kind]

    @cached_property
    def _rank_one(self) -> _RankOne | None:
        """None unless every H is u wᵀ, up to rounding, and that saves work."""
        from scipy.sparse import coo_array, csr_array

        if not self.form.proportional or len(self.source) * self.size**3 < _RANK_ONE_FROM:
            return None
        kinds, sizes = np.arange(len(self.terms)), np.abs(self.terms).reshape(len(self.terms), -1)
        rows, columns = np.divmod(sizes.argmax(axis=1), self.size)
        pivots = self.terms[kinds, rows, columns]
        with np.errstate(all="ignore"):
            u, w = self.terms[kinds, :, columns] / np.where(pivots, pivots, 1)[:, None], self.terms[kinds, rows]
            if not np.allclose(u[:, :, None] * w[:, None, :], self.terms, rtol=RANK_ONE_ERROR, atol=0):
                return None
        u, w, moves = u[self.kind], w[self.kind], coo_array(self.onward)

        def spread(branches: Indices, modes: Indices, vectors: Floats) -> "csr_array[np.float64]":
            """A row for each branch, which holds each of its vectors in the columns of that vector's mode."""
            at, entry = np.nonzero(vectors)
            places, shape = (branches[at], modes[at] * self.size + entry), (len(u), self.count * self.size)
            return csr_array((vectors[at, entry], places), shape=shape)

        reading = spread(moves.row.astype(np.int64), moves.col.astype(np.int64), moves.data[:, None] * u[moves.row])
        writing = spread(np.arange(len(u)), self.source, w).T.tocsr()
        return _RankOne(csr_array(self.gather) @ csr_array(self.onward), reading, writing, u, w)

    @property
    def step_work(self) -> int:
        """About the multiplications that take as long as one step."""
        if (own := self._rank_one) is None:
            return 60_000 + len(self.source) * (2 * self.size**3 + 1000)
        return 200_000 + 4 * self.size * (
            own.reading.nnz + own.writing.nnz + self.size * (own.chain.nnz + 4 * self.count)
        )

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

    def forward(self, step: float, variant: int = 0) -> Map:
        """Q′(mode′) = Σ p T Q(mode) Tᵀ, for one step."""
        if self._rank_one is not None:
            return partial(self._rank_one.reversed().step, step)
        jumps = self.jumps(step, variant)
        flipped = transposed(jumps).copy()
        return lambda moments: self.mixed(self.arriving, jumps @ moments[self.source] @ flipped)

    def _one_back(self, step: float, variant: int) -> Map:
        """P′(mode) = Σ p Tᵀ P(mode′) T."""
        if self._rank_one is not None:
            return partial(self._rank_one.step, step)
        jumps = self.jumps(step, variant)
        flipped = transposed(jumps).copy()
        return lambda costs: self.mixed(self.gather, flipped @ self.mixed(self.onward, costs) @ jumps)

    def back(self, step: float) -> Map:
        """Over a whole period. Where that passes the range of floats, it is divided by 2^`exponent(step)`."""
        if self.periodic and self.can_be_written_out:
            matrix = self.period_matrix(step).entries
            return lambda costs: self.unpacked(matrix @ self.packed(costs))
        maps = {variant: self._one_back(step, variant) for variant, _ in self.phases}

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
        if self._rank_one is not None:
            return self._rank_one.powers(costs)
        ahead = self.mixed(self.onward, costs)
        product = ahead @ self.matrices
        plain, once, twice = (self.mixed(self.gather, x) for x in (ahead, product, transposed(self.matrices) @ product))
        return plain, once + transposed(once), twice

    def resolvent(self, rate: float, gains: Floats | None = None, scales: Floats | None = None) -> "SuperLU":
        """rate − the chain of modes, factorised; with each branch times its gain, and each mode′ times its scale."""
        from scipy.sparse import csr_array, diags_array, eye_array
        from scipy.sparse.linalg import splu

        onward = csr_array(self.onward)
        if gains is not None and scales is not None:
            onward = csr_array(diags_array(gains) @ onward @ diags_array(scales))
        return splu((rate * eye_array(self.count) - csr_array(self.gather) @ onward).tocsc())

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

    @cached_property
    def shares(self) -> Floats:
        """The share of the steps that take each branch."""
        return self.law[self.source] * self.onward.sum(axis=1)

    @np.errstate(all="ignore")
    def mean(self, step: float) -> Floats:
        """The C for which I + step · C is the average T, or the product of those over a period."""
        if self.form.proportional:
            return np.tensordot(self.shares, self.matrices, 1)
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
        return np.tile(np.eye(self.size), (self.count, 1, 1))
