"""Definiteness of a symmetric matrix that is enclosed in floats.

Powers of 2 first bring the diagonal to one size, which changes no sign of xᵀSx. If S − cI = RᵀR + Δ for any R, and
‖Δ‖₂ < c, then S is definite. A float factorisation proposes R, and Δ is enclosed.
"""

from collections.abc import Iterator

import numpy as np

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import Floats, Indices, Numbers
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import UP, Doubles, sum_error


def _balanced(matrix: Doubles) -> tuple[Doubles, Indices]:
    """ESE for the diagonal E = 2^exponents that brings the diagonal of S near 1, and those exponents."""
    sizes = np.abs(matrix.mid.diagonal()) + matrix.rad.diagonal()
    exponents = -(np.frexp(np.where(sizes > 0, sizes, matrix.sizes.max(axis=1, initial=0)))[1] // 2)
    return matrix.scaled(exponents[:, None] + exponents), exponents


def is_definite(matrix: Doubles, margin: float = 0) -> bool:
    """True proves that the matrix less margin · I is positive definite. False proves nothing."""
    from scipy.linalg.lapack import dpotrf

    size = len(matrix)
    if not size:
        return True
    scaled, _ = _balanced(matrix - Doubles.near(np.eye(size) * margin) if margin else matrix)
    if not (scaled.mid.diagonal() > 0).all():
        return False
    # Twice what Δ can be if the factorisation goes through, as the diagonal is below 2.
    room = 2 * (scaled.rad.sum(axis=1).max() + 4 * size * sum_error(size + 2))
    shifted = scaled - Doubles.near(np.eye(size) * room)
    factor, failed = dpotrf(shifted.mid, clean=True)
    if failed or not np.isfinite(factor).all():
        return False
    upper = Doubles.near(factor)
    # The 2-norm of a symmetric matrix is at most its largest row sum.
    return bool((shifted - upper.T @ upper).sizes.sum(axis=1).max() * (1 + sum_error(size)) * UP < room)


def negative_direction(matrix: Doubles) -> Numbers:
    """Integers x with xᵀSx < 0. Raises if none is found."""
    scaled, exponents = _balanced(matrix)
    for guess in _guesses(scaled.mid):
        direction = Block.from_floats(guess, 40).numerators << (exponents - exponents.min()).astype(object)
        value = Block(direction).column.T @ (matrix @ Block(direction))
        if value.numerators[0] + value.radii[0] < 0:
            return direction
    raise UndecidedError("definiteness")


def _guesses(matrix: Floats) -> Iterator[Floats]:
    """Likely negative directions: one of the leading block at which Cholesky fails, and then the least eigenvector."""
    from scipy.linalg import eigh
    from scipy.linalg.lapack import dpotrf

    if failed := dpotrf(matrix + np.eye(len(matrix)) * 2.0**-10)[1]:
        yield np.append(eigh(matrix[:failed, :failed], subset_by_index=(0, 0))[1], np.zeros(len(matrix) - failed))
    yield eigh(matrix, subset_by_index=(0, 0))[1][:, 0]
