"""Float solutions of linear systems, each entry with a proved bound on its error."""

from functools import cached_property

import numpy as np

from theorems.errors import LimitError, UndecidedError
from theorems.linalg.numbers.arrays import Floats
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import FLOOR, UP, Doubles, FloatArray, residual_row_sums, sum_error
from theorems.linalg.solve.floating import FloatSolver
from theorems.linalg.solve.residuals import SplitMatrix, head
from theorems.linalg.solve.sparse import Sparse

UNEVEN = 2.0**-30
"""A ratio of the least entry to the largest below which accuracy beside the largest is not enough."""
_TOLERANCE, _BOUND_TOLERANCE = 1e-13, 1e-6
_SHARP = 2.0**-44
_ENTRIES_AT_ONCE = 2_000_000
_MOST_ENTRIES = 420_000_000


class BoundedSolver:
    """Solves (I − N)x = y for a sparse N.

    Let r bound the residual of a proposal. If u > 0 and u − |N|u ≥ c > 0, then |N| has spectral radius below 1, and the
    error is at most Σ |N|ᵏr ≤ u · max(r / c). Floats propose a u for which c is near r.
    """

    def __init__(self, matrix: Sparse, uneven: bool) -> None:
        self.fractions, self.matrix, self.uneven = matrix, matrix.doubles, uneven
        self.solver = self._solver_for(self.matrix.mid)

    def _solver_for(self, entries: FloatArray) -> FloatSolver:
        """The float solver of I − entries."""
        from scipy.sparse import eye_array

        system = (eye_array(entries.shape[0], format="csr") - entries).tocoo()
        solver = FloatSolver(Sparse(entries.shape[0], system.row, system.col, system.data), _TOLERANCE, many=False)
        if self.uneven:
            solver.prefer_factors()
        return solver

    @cached_property
    def _comparison(self) -> tuple[Doubles, FloatSolver]:
        """|N| and its solver."""
        if self.matrix.mid.data.min() >= 0:
            return self.matrix, self.solver
        return Doubles(abs(self.matrix.mid), self.matrix.rad), self._solver_for(abs(self.matrix.mid))

    def solve(self, right: Block, transposed: bool) -> Doubles:
        """An enclosure of x, for a matrix y. A wide y is taken a few columns at a time, to bound the memory."""
        right = Doubles.enclosing(right)
        height, width = right.shape
        if height * width > _MOST_ENTRIES:
            raise LimitError(
                f"a trace of {width:,} features on {height:,} states has more than {_MOST_ENTRIES:,} means."
            )
        if width == 1:
            return self._sharpened(self._enclosed(right.dense, transposed), right.dense, transposed)
        mid, rad, step = np.empty(right.shape), np.empty(right.shape), max(_ENTRIES_AT_ONCE // height, 1)
        for first in range(0, width, step):
            columns = np.s_[:, first : first + step]
            found = self._enclosed(Doubles.enclosing(right[columns]).dense, transposed)
            mid[columns], rad[columns] = found.mid, found.rad
        return Doubles(mid, rad)

    @cached_property
    def _split(self) -> SplitMatrix | None:
        return SplitMatrix.of(self.fractions)

    def _sharpened(self, found: Doubles, right: Doubles, transposed: bool) -> Doubles:
        """x̂ + (I − N)⁻¹(y − (I − N)x̂), where x̂ is the head of a first solution, if that solution is not yet sharp.

        A long episode multiplies the rounding of the residual. The residual of a head has more digits, which wins them
        back.
        """
        if not self.solver.direct or found.rad.max() <= _SHARP * np.abs(found.mid).max() or self._split is None:
            return found
        short = Doubles.near(head(found.mid))
        return short + self._enclosed(right + self._split.excess(short, transposed), transposed)

    def _enclosed(self, right: Doubles, transposed: bool) -> Doubles:
        """A float proposal x̂, widened by the error that its residual y − x̂ + Nx̂ allows."""
        guess = self.solver.solve(right.mid, transposed)
        if transposed and guess.shape[1] == 1 and not self.solver.direct and guess.min() < UNEVEN * guess.max():
            self.solver.prefer_factors()
            if self.solver.direct:
                guess = self.solver.solve(right.mid, transposed)
        proposal = Doubles.near(guess)
        residual = (right - proposal + (self.matrix.T if transposed else self.matrix) @ proposal).sizes
        return proposal.widened(self._error(residual, transposed))

    def _error(self, residual: Floats, transposed: bool) -> Floats:
        """u · max(r / c) for each column r of the residual, as the class explains."""
        matrix, solver = self._comparison
        peaks = residual.max(axis=0)
        wanted = residual / np.where(peaks > 0, peaks, 1)
        if not (solver.direct and (self.uneven or len(peaks) == 1)):
            # One u serves every column.
            wanted = wanted.max(axis=1, keepdims=True)
            wanted += wanted.mean() if peaks.any() else 1
        wanted += 4 * FLOOR
        for tolerance in (_BOUND_TOLERANCE, _TOLERANCE):
            bound = Doubles.near(np.maximum(solver.solve(wanted, transposed, tolerance), wanted))
            excess = bound - (matrix.T if transposed else matrix) @ bound
            if (excess.mid - excess.rad > wanted / 4).all():
                return bound.mid * ((residual / (excess.mid - excess.rad)).max(axis=0) * UP * UP + FLOOR * (peaks > 0))
            # Where r is far below u, rounding hides c.
            wanted = wanted + 4 * excess.rad
        raise UndecidedError("a bound on the error of a linear solve")


def solve_dense(matrix: Doubles, right: Doubles) -> Doubles:
    """The x with Ax = y, which is proved to be the only one. A may be sparse, but its inverse is formed in full.

    For any R, the error e of a proposal with residual r is Rr + (I − RA)e. So if the row sums g of |I − RA| are at
    most α < 1, then |e| ≤ |Rr| + g · max|Rr| / (1 − α). Rows and then columns are first brought to one size.
    """
    rows = -np.frexp(matrix.largest(axis=1)[:, None])[1]
    matrix, right = matrix.scaled(rows), right.scaled(rows)
    columns = -np.frexp(matrix.largest(axis=0)[None])[1]
    matrix = matrix.scaled(columns)
    try:
        inverse = Doubles.near(np.linalg.inv(matrix.dense.mid))
    except np.linalg.LinAlgError:
        raise UndecidedError("whether a matrix is singular") from None
    from_radii = np.abs(inverse.mid) @ matrix.rad.sum(axis=1) * (1 + 3 * sum_error(len(matrix)))
    sums = (residual_row_sums(np.eye(len(matrix)), inverse.mid, matrix.mid) + from_radii)[:, None] * UP
    if not sums.max() < 0.5:
        raise UndecidedError("whether a matrix is singular")
    guess = inverse.mid @ right.mid
    proposal = Doubles.near(guess + inverse.mid @ (right.mid - matrix.mid @ guess))
    first = (inverse @ (right - matrix @ proposal)).sizes
    return proposal.widened((first + 2 * sums * first.max(axis=0)) * UP).scaled(columns.T)
