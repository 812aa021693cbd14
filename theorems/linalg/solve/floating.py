"""Float solvers for a sparse system Ax = y. They only propose: whatever comes from here is checked afterwards."""

from functools import cached_property
from typing import Any, Literal

import numpy as np

from theorems.errors import ScaleError
from theorems.linalg.numbers.arrays import Floats
from theorems.linalg.numbers.doubles import FloatArray
from theorems.linalg.solve.sparse import Sparse

DENSE_UP_TO = 1500
_ALWAYS_FACTOR_UP_TO = 4000
_QUICK_FACTORS_UP_TO = 600
_MANY_COLUMNS = 32
_WIDEST_FRONT = 4000
_HUB_DEGREE = 200
_QUICK_ITERATIONS = 60
_PATIENT_ITERATIONS = 5000


class FloatSolver:
    """A dense inverse when small; otherwise iteration if it converges quickly, or sparse LU if that stays sparse."""

    def __init__(
        self, matrix: Sparse, tolerance: float = 1e-13, like: "FloatSolver | None" = None, many: bool = True
    ) -> None:
        """`like` has solved a similar system, and so knows which way works. Only `many` solves repay an inverse."""
        self.matrix, self.tolerance = matrix, tolerance
        self._small = matrix.size <= (DENSE_UP_TO if many else 0)
        factored = matrix.size <= (_ALWAYS_FACTOR_UP_TO if many else _QUICK_FACTORS_UP_TO)
        self.way: Literal["factor", "iterate", "try iterating"] = "factor" if factored else "try iterating"
        if like is not None:
            self.way = like.way

    def solve(self, right: Floats, transposed: bool = False, tolerance: float | None = None) -> Floats:
        """A⁻¹ right, or A⁻ᵀ right. A `tolerance` replaces the solver's own, and matters only if it iterates."""
        with np.errstate(all="ignore"):
            solution = self._solve(right, transposed, tolerance or self.tolerance)
        if not np.isfinite(solution).all():
            raise ScaleError("a linear system too ill-conditioned for floats")
        return solution

    @property
    def direct(self) -> bool:
        """Whether it eliminates, and does not iterate."""
        return self._small or self.way == "factor"

    def prefer_factors(self) -> None:
        """Eliminate if that is affordable. It is accurate in every entry, and iteration only beside the largest."""
        if not self.direct and not self._fills_in:
            self.way = "factor"

    def determinant_bits(self, exponent: int) -> int:
        """About log₂|det| of the matrix times 2^exponent, from above (Hadamard's bound)."""
        squares = np.bincount(self.matrix.rows, self.matrix.values**2, self.matrix.size)
        return int(np.log2(np.maximum(squares, 1e-300)).sum() / 2) + exponent * self.matrix.size

    def _solve(self, right: Floats, transposed: bool, tolerance: float) -> Floats:
        if self._small:
            return (self._inverse.T if transposed else self._inverse) @ right
        operator = self.matrix.compressed.T if transposed else self.matrix.compressed
        if self.way == "try iterating" and self._factors_pay(right.shape[1]):
            self.way = "factor"
        if self.way == "try iterating":
            solution, converged = _bicgstab(operator, right, tolerance, _QUICK_ITERATIONS)
            if converged:
                return solution
            self.way = "iterate" if self._fills_in else "factor"
        if self.way == "iterate":
            return _bicgstab(operator, right, tolerance, _PATIENT_ITERATIONS)[0]
        return self._factors.solve(right, "T" if transposed else "N")

    @cached_property
    def _inverse(self) -> Floats:
        try:
            return np.linalg.inv(self.matrix.dense())
        except np.linalg.LinAlgError:
            raise ScaleError("a linear system too ill-conditioned for floats") from None

    @cached_property
    def _factors(self) -> Any:
        """SciPy's sparse LU factors."""
        from scipy.sparse.linalg import splu

        # These matrices need no pivoting, which allows a symmetric ordering. That is the better one only if most moves
        # can be reversed, and hubs make it slow to find.
        hubs = max(self.matrix.widest_row, np.bincount(self.matrix.columns).max(initial=0)) > _HUB_DEGREE
        system, size = self.matrix.compressed, self.matrix.size
        reversible = 2 * (system.multiply(system.T).nnz - size) >= system.nnz - size
        ordering: Literal["COLAMD", "MMD_AT_PLUS_A"] = "MMD_AT_PLUS_A" if reversible and not hubs else "COLAMD"
        try:
            return splu(system.tocsc(), ordering, diag_pivot_thresh=0, options={"SymmetricMode": True})
        except RuntimeError:
            raise ScaleError("a linear system too ill-conditioned for floats") from None

    def _factors_pay(self, columns: int) -> bool:
        """Whether sparse LU would take fewer multiplications, roughly, than iterating on so many columns."""
        if self.matrix.size > _ALWAYS_FACTOR_UP_TO and columns < _MANY_COLUMNS:
            # The estimate itself would not be repaid.
            return False
        return not self._fills_in and self.matrix.size * self._front**2 < 10_000 * columns * (
            len(self.matrix.rows) + 10_000
        )

    @property
    def _fills_in(self) -> bool:
        """Whether the LU factors would be too dense to hold."""
        return self._front > _WIDEST_FRONT

    @cached_property
    def _front(self) -> int:
        """The bandwidth of the matrix in a good ordering, without its few hubs. LU costs about size · front²."""
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        pattern = abs(self.matrix.compressed) + abs(self.matrix.compressed.T)
        degrees = np.diff(pattern.indptr)
        ordinary = degrees <= max(np.quantile(degrees, 0.998), 2 * np.median(degrees))
        pattern = pattern[ordinary][:, ordinary]
        order = reverse_cuthill_mckee(pattern, symmetric_mode=True)
        banded = pattern[order][:, order].tocoo()
        return int(np.abs(banded.row - banded.col).max(initial=0))


def _bicgstab(operator: FloatArray, right: Floats, tolerance: float, iterations: int) -> tuple[Floats, bool]:
    """The solution of operator @ x = right by BiCGSTAB, a column at a time, and whether every column converged."""
    from scipy.sparse.linalg import bicgstab

    solution = np.zeros_like(right)
    # A right-hand side with one non-zero entry makes the method break down, and a generic first guess avoids that.
    generic = np.random.default_rng(0).random(len(right))
    converged = True
    for index, column in enumerate(np.ascontiguousarray(right.T)):
        if size := np.abs(column).max():
            found, status = bicgstab(
                operator, column / size, x0=generic / len(right), rtol=tolerance, maxiter=iterations
            )
            solution[:, index] = found * size
            converged &= status == 0 or np.abs(operator @ found - column / size).max() < 1e-9
            if not converged and iterations == _QUICK_ITERATIONS:
                break
    return solution, bool(converged)
