"""Stability in floats of y′ = AGy, where the rows and columns of A fall over many orders of magnitude and G ⪰ I.

With G = LLᵀ and L lower triangular, AG is similar to M = LᵀAL, which falls in the same way. The QR algorithm finds even
the least eigenvalues of such a matrix to many digits. Its Schur form proposes the P of `stability`, for a decrease
that is as small in each coordinate as M is there, and the check is made after scaling by H, the roots of those sizes.

L is only near the true factor, which is L(I + X) for a lower triangular X. Let Δ = G − LLᵀ have Frobenius norm
δ ≤ 1/100. Then X + Xᵀ + XXᵀ = L⁻¹ΔL⁻ᵀ has norm at most δ / (1 − δ), and ‖X + Xᵀ‖ ≥ √2 ‖X‖ gives ‖X‖ ≤ δ by continuity
from Δ = 0. Putting that back in gives ‖X‖ ≤ 0.73δ. As H falls, Y = HXH⁻¹ is no larger. Write P̂ = H⁻¹PH and M̂ = H⁻¹MH⁻¹.
Then X moves H⁻¹PMH⁻¹ by P̂YᵀM̂(I + Y) + P̂M̂Y, whose 2-norm is at most 0.74δ (‖P̂‖₂ ‖M̂‖₂ + ‖P̂M̂‖₂).
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import Floats, from_float
from theorems.linalg.numbers.doubles import FLOOR, UP, Doubles, sum_error
from theorems.linalg.solve.cholesky import is_definite, negative_direction
from theorems.linalg.solve.error_bounds import solve_dense
from theorems.linalg.spectra.eigenpair import has_growing_mode
from theorems.linalg.spectra.stability import Eigenmodes, Stability

_LEAF = 64


class GradedSystem:
    """The system y′ = AGy. `core` is A, `factor` is L, `matrix` is M and `defect` is δ."""

    def __init__(self, matrix: Doubles, gram: Callable[[], Doubles] | None, sizes: Floats) -> None:
        """`sizes` must not rise, and should be those of the rows and columns.

        `gram` makes G, which is large and seldom needed twice. None means G = I.
        """
        self.core, self.gram = matrix, gram
        self.sizes, self.factor, self.defect = sizes, None, 0.0
        if gram is None:
            self.matrix = matrix.dense
        else:
            self.factor, self.defect = factor_and_defect(gram())
            self.matrix = self.factor.T @ (matrix @ self.factor)

    @cached_property
    def _schur(self) -> tuple[Floats, Floats]:
        """T and Q with M ≈ QTQᵀ, where Q is orthogonal and T is triangular but for 2 × 2 blocks."""
        from scipy.linalg import schur

        try:
            return schur(self.matrix.mid)
        except np.linalg.LinAlgError:
            raise UndecidedError("stability") from None

    @cached_property
    def stability(self) -> Stability:
        """Stable or unstable, by a Lyapunov matrix or else by one growing eigenpair. Raises if neither is proved."""
        try:
            return self._by_lyapunov()
        except UndecidedError:
            if self._leading_mode_grows():
                return Stability("unstable")
            raise

    def _leading_mode_grows(self) -> bool:
        """Whether the rightmost eigenvalue is proved to grow. With z = Gy, an eigenpair of AG solves Az = λG⁻¹z."""
        values, index, vector = self._eigenvalues
        if not values[index].real > 0:
            return False
        weight = Doubles.near(np.eye(len(values)))
        if self.gram is not None and self.factor is not None:
            weight, vector = solve_dense(self.gram(), weight), self.factor.mid @ vector
        return has_growing_mode(self.core.dense, weight, complex(values[index]), vector)

    def _by_lyapunov(self) -> Stability:
        """Solve (M − σI)ᵀP + P(M − σI) = −diag(sizes + σ) in floats, check that decrease, and read the sign of P."""
        # An odd fraction of the growth, so that the shift lands on no other eigenvalue of a tidy model.
        shift = max(self._schur[0].diagonal().max(), 0) * 53 / 97
        if not self.defect <= 0.01:
            raise UndecidedError("stability")
        lyapunov = self._proposed_lyapunov(shift)
        product, margin = self._scaled_product(lyapunov, shift)
        product = -(product + product.T)
        if not is_definite(product, margin):
            raise UndecidedError("stability")
        if not shift and is_definite(lyapunov):
            return Stability("stable")
        try:
            negative_direction(lyapunov)
        except UndecidedError:
            raise UndecidedError("stability") from None
        return Stability("unstable")

    def _proposed_lyapunov(self, shift: float) -> Doubles:
        """P, from the Schur form."""
        triangle, basis = self._schur
        with np.errstate(all="ignore"):
            shifted = triangle - shift * np.eye(len(triangle)) if shift else triangle
            proposal = basis @ lyapunov_of_triangle(shifted, -(basis.T * (self.sizes + shift)) @ basis) @ basis.T
        if not np.abs(proposal).max() < 2.0**200:
            raise UndecidedError("stability")
        return Doubles.near(proposal + proposal.T)

    def _scaled_product(self, lyapunov: Doubles, shift: float) -> tuple[Doubles, float]:
        """H⁻¹P(M − σI)H⁻¹, and a bound on how far the error in L can move its sum with its transpose."""
        halves = np.frexp(self.sizes + shift)[1] // 2
        left, right = lyapunov.scaled(halves - halves[:, None]), self.matrix.scaled(-halves - halves[:, None])
        product = left @ right
        margin = 1.5 * self.defect * (left.norm() * right.norm() + product.norm()) if self.defect else 0
        if shift:
            product = product - lyapunov.scaled(-halves - halves[:, None]) * Doubles.near(np.array([[shift]]))
        return product, margin

    @cached_property
    def _eigenvalues(self) -> tuple[NDArray[np.inexact], int, NDArray[np.complexfloating]]:
        """All of them, the place of the one with the largest real part, and its eigenvector of M."""
        triangle, basis = self._schur
        values, vectors = np.linalg.eig(triangle)
        return values, (index := int(values.real.argmax())), basis @ vectors[:, index] + 0j

    @property
    def modes(self) -> Eigenmodes:
        """The approximate eigenvalues, and the leading eigenvector in the coordinates y."""
        values, index, direction = self._eigenvalues
        leading = values[index]
        # To first order. A radius is typically a hundred times the true error.
        error = np.abs(direction) @ self.matrix.rad @ np.abs(direction) / 10
        digits = int(np.clip(np.log10(abs(leading.real) / error), 1, 6)) if error and leading.real else 6
        if self.factor is not None:
            direction = np.linalg.solve(self.factor.mid.T, direction)
        return Eigenmodes(
            values.astype(complex), from_float(leading.real), from_float(abs(leading.imag)), direction, digits
        )


def factor_and_defect(gram: Doubles) -> tuple[Doubles, float]:
    """L, and an upper bound on the Frobenius norm of G − LLᵀ. A slow mode multiplies it, so it has to be sharp.

    Let K be L rounded to multiples of q, a power of 2 near 2⁻²⁵ times the longest row. The partial sums of KKᵀ are
    multiples of q² below 2⁵³q², so that product is exact. The rest of LLᵀ is the symmetric part of (L + K)(L − K)ᵀ, in
    which L − K is exact and small. With the two sums that follow, it errs by at most ε ‖L + K‖ ‖L − K‖.
    """
    try:
        factor = Doubles.near(np.linalg.cholesky(gram.mid))
    except np.linalg.LinAlgError:
        raise UndecidedError("stability") from None
    unit = np.ldexp(1.0, np.frexp(np.linalg.norm(factor.mid, axis=1).max())[1] - 25)
    coarse = np.rint(factor.mid / unit) * unit
    total, fine = factor.mid + coarse, factor.mid - coarse
    rounding = sum_error(len(gram) + 4) * _frobenius_norm(total) * _frobenius_norm(fine)
    rest = total @ fine.T
    defect = gram.mid - coarse @ coarse.T - (rest + rest.T) / 2
    return factor, (_frobenius_norm(defect) + _frobenius_norm(gram.rad) + rounding) * UP


def _frobenius_norm(matrix: Floats) -> float:
    """An upper bound on it. FLOOR covers the squares that underflow."""
    return float(np.sqrt((matrix * matrix).sum() * (1 + sum_error(matrix.size))) * UP + FLOOR)


def lyapunov_of_triangle(triangle: Floats, target: Floats) -> Floats:
    """The Y with TᵀY + YT = target, for a Schur form T and a symmetric target. Symmetry saves half of the work."""
    if len(triangle) <= _LEAF:
        return _sylvester(triangle, triangle, target)
    cut = _middle(triangle)
    first, link, last = triangle[:cut, :cut], triangle[:cut, cut:], triangle[cut:, cut:]
    upper = lyapunov_of_triangle(first, target[:cut, :cut])
    side = _sylvester(first, last, target[:cut, cut:] - upper @ link)
    passed = link.T @ side
    return np.block([[upper, side], [side.T, lyapunov_of_triangle(last, target[cut:, cut:] - passed - passed.T)]])


def _sylvester(left: Floats, right: Floats, target: Floats) -> Floats:
    """Y with leftᵀY + Y right = target, for two Schur forms.

    LAPACK's routine is slow on large matrices, and alters eigenvalues that are tiny beside the largest, so it is given
    only pieces in which it alters none.
    """
    from scipy.linalg.lapack import dtrsyl

    if max(target.shape) <= _LEAF:
        solution, scale, altered = dtrsyl(left, right, target, trana="T")
        if not altered or not (_middle(left) or _middle(right)):
            return solution / scale
    if not _middle(left) or (len(right) > len(left) and _middle(right)):
        return _sylvester(right, left, target.T).T
    cut = _middle(left)
    upper = _sylvester(left[:cut, :cut], right, target[:cut])
    return np.vstack([upper, _sylvester(left[cut:, cut:], right, target[cut:] - left[:cut, cut:].T @ upper)])


def _middle(triangle: Floats) -> int:
    """Where to cut a Schur form without parting a complex pair, or 0 if nowhere."""
    cut = len(triangle) // 2
    return (cut + bool(cut and triangle[cut, cut - 1])) % len(triangle)
