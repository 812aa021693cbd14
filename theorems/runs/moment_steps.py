"""One step back over some of the branches of a jump system, in floats: P′(mode) = Σ p Tᵀ P(mode′) T, with T = I + B.

`WholeSteps` multiplies matrices. `RankOneSteps` is for B = α u wᵀ. Then TᵀPT = P + w vᵀ + v wᵀ, with
v = α Pu + α² (uᵀPu) w / 2, so a move needs only the entries of u and w that are not 0. For both, one step forward has
the same form with the moves reversed and each T transposed.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from theorems.linalg.numbers.arrays import Floats, Indices
from theorems.linalg.solve.krylov import Map

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Compressed: TypeAlias = "csr_array[np.float64]"
Mixture: TypeAlias = "csr_array[np.float64] | Floats"
"""A matrix of weights: sparse, unless it is so small that a dense one is quicker."""


def transposed(matrices: Floats) -> Floats:
    return matrices.swapaxes(-1, -2)


def mixed(weights: Mixture, matrices: Floats) -> Floats:
    """Σⱼ weights[i, j] · matrices[j], for each i."""
    return np.asarray(weights @ matrices.reshape(len(matrices), -1)).reshape(-1, *matrices.shape[1:])


class WholeSteps(NamedTuple):
    onward: Mixture
    """The chance of taking each branch and arriving in each mode′."""
    gather: Mixture
    """For each mode, 1 for the branches that leave it."""
    kind: Indices
    increments: Callable[[float, int], Floats]
    """B for each kind of move, given the step size and the variant."""
    size: int

    @property
    def work(self) -> int:
        """About the multiplications that take as long as one step."""
        return 60_000 + len(self.kind) * (2 * self.size**3 + 1000)

    def reversed(self) -> "WholeSteps":
        flipped = lru_cache(maxsize=1)(lambda step, variant: transposed(self.increments(step, variant)))
        return self._replace(onward=_flipped(self.gather), gather=_flipped(self.onward), increments=flipped)

    def leaving(self, modes: Indices) -> "WholeSteps":
        """The same step, for these modes alone."""
        branches = np.flatnonzero((gather := self.gather[modes]).sum(axis=0))
        return self._replace(onward=self.onward[branches], gather=gather[:, branches], kind=self.kind[branches])

    def _jumps(self, step: float, variant: int) -> Floats:
        return np.eye(self.size) + self.increments(step, variant)[self.kind]

    def back(self, step: float, variant: int) -> Map:
        flipped = transposed(jumps := self._jumps(step, variant)).copy()
        return lambda costs: mixed(self.gather, flipped @ mixed(self.onward, costs) @ jumps)

    def back_on_vectors(self, step: float) -> Map:
        """q′(mode) = Σ p Tᵀ q(mode′), for columns q."""
        flipped = transposed(self._jumps(step, 0))
        return lambda columns: mixed(self.gather, flipped @ mixed(self.onward, columns))

    def powers(self, costs: Floats) -> tuple[Floats, Floats, Floats]:
        """The coefficients of 1, α and α² in the step, where B = αH."""
        ahead, matrices = mixed(self.onward, costs), self.increments(1, 0)[self.kind]
        product = ahead @ matrices
        plain, once, twice = (mixed(self.gather, x) for x in (ahead, product, transposed(matrices) @ product))
        return plain, once + transposed(once), twice


def _flipped(weights: Mixture) -> Mixture:
    return weights.T if isinstance(weights, np.ndarray) else weights.T.tocsr()


class RankOneSteps(NamedTuple):
    """It has the methods of `WholeSteps`."""

    chain: Compressed
    reading: Compressed
    """Takes the rows of all the P(mode′) to Σ p P(mode′) u, for each branch."""
    writing: Compressed
    """Takes a v for each branch to the rows of Σ w vᵀ, for each mode."""
    inner: Floats
    """u, for each branch."""
    outer: Floats
    """w."""

    @classmethod
    def of(cls, onward: Mixture, source: Indices, u: Floats, w: Floats) -> "RankOneSteps":
        """Each argument has a row for each branch. `source` is the mode that it leaves."""
        from scipy.sparse import coo_array, csr_array

        moves, (branches, size) = coo_array(onward), u.shape
        count, branch, goal = moves.shape[1], moves.row.astype(np.int64), moves.col.astype(np.int64)

        def spread(rows: Indices, modes: Indices, vectors: Floats) -> Compressed:
            """A row for each branch, which holds each of its vectors in the columns of that vector's mode."""
            at, entry = np.nonzero(vectors)
            return csr_array((vectors[at, entry], (rows[at], modes[at] * size + entry)), (branches, count * size))

        chain = csr_array((moves.data, (source[branch], goal)), (count, count))
        reading = spread(branch, goal, moves.data[:, None] * u[branch])
        return cls(chain, reading, spread(np.arange(branches), source, w).T.tocsr(), u, w)

    @property
    def work(self) -> int:
        branches, size = self.inner.shape
        matrices = self.chain.nnz + 4 * self.chain.shape[0]
        return 200_000 + 4 * size * (self.reading.nnz + self.writing.nnz + 4 * branches + size * matrices)

    def reversed(self) -> "RankOneSteps":
        chain, reading, writing = (part.T.tocsr() for part in (self.chain, self.writing, self.reading))
        return RankOneSteps(chain, reading, writing, self.outer, self.inner)

    def leaving(self, modes: Indices) -> "RankOneSteps":
        size = self.inner.shape[1]
        writing = self.writing[(modes[:, None] * size + np.arange(size)).ravel()]
        used = np.unique(writing.indices)
        return RankOneSteps(self.chain[modes], self.reading[used], writing[:, used], self.inner[used], self.outer[used])

    def _halves(self, costs: Floats) -> tuple[Floats, Floats]:
        """For each branch, Pu and uᵀPu / 2."""
        pushed = np.asarray(self.reading @ costs.reshape(-1, costs.shape[1]))
        return pushed, np.einsum("ij,ij->i", pushed, self.inner)[:, None] / 2

    def _written(self, vectors: Floats) -> Floats:
        """Σ w vᵀ + v wᵀ, for each mode."""
        half = np.asarray(self.writing @ vectors).reshape(-1, vectors.shape[1], vectors.shape[1])
        return half + transposed(half)

    def back(self, step: float, variant: int) -> Map:
        def stepped(costs: Floats) -> Floats:
            vectors, square = self._halves(costs)
            vectors += step * square * self.outer
            total = self._written(vectors)
            total *= step
            total += mixed(self.chain, costs)
            return total

        return stepped

    def back_on_vectors(self, step: float) -> Map:
        def stepped(columns: Floats) -> Floats:
            change = np.asarray(self.writing @ (self.reading @ columns.ravel()))
            return mixed(self.chain, columns) + step * change.reshape(-1, *columns.shape[1:])

        return stepped

    def powers(self, costs: Floats) -> tuple[Floats, Floats, Floats]:
        pushed, square = self._halves(costs)
        return mixed(self.chain, costs), self._written(pushed), self._written(square * self.outer)


Steps: TypeAlias = WholeSteps | RankOneSteps


def added(maps: list[Map]) -> Map:
    """Their sum."""
    first, *others = maps
    return (lambda x: sum((other(x) for other in others), first(x))) if others else first
