"""Definiteness of a symmetric matrix that is enclosed in floats.

Powers of 2 first bring the diagonal to one size, which changes no sign of xᵀSx. If S − cI = RᵀR + Δ for any R, and
‖Δ‖₂ < c, then S is definite. A float factorisation proposes R, and Δ is enclosed.
"""

from collections.abc import Iterator

import numpy as np

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import Floats, Indices, Numbers
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import (
    FLOOR,
    UNIT_ROUNDOFF,
    UP,
    Doubles,
    residual_row_sums,
    sum_error,
    without_tiny,
)


def _balancing_exponents(diagonal: Floats) -> Indices:
    """The exponents of a diagonal E, of powers of 2, that brings these sizes on the diagonal of ESE near 1."""
    return -(np.frexp(diagonal)[1] // 2)


def is_definite(matrix: Doubles, margin: float = 0) -> bool:
    """True proves that the matrix less margin · I is positive definite. False proves nothing."""
    from scipy.linalg.lapack import dpotrf

    size = len(matrix)
    if not size:
        return True
    diagonal = matrix.mid.diagonal() - margin
    if not (diagonal >= FLOOR).all():
        return False
    scales = np.ldexp(1.0, _balancing_exponents(diagonal + matrix.rad.diagonal()))
    with np.errstate(all="ignore"):
        shifted = matrix.dense.mid * scales[:, None]
        shifted *= scales
        # The row sums of the scaled radii, with the two roundings of the diagonal, which is below 2.
        radii = (matrix.rad @ scales) * scales * ((1 + sum_error(size)) * UP) + 8 * UNIT_ROUNDOFF
    # Twice what Δ can be if the factorisation goes through.
    room = 2 * (radii.max() + 4 * size * sum_error(size + 2))
    if not room < 1:
        return False
    np.fill_diagonal(shifted, diagonal * scales * scales - room)
    factor, failed = dpotrf(shifted, clean=True)
    if failed:
        return False
    factor = without_tiny(factor)
    # The 2-norm of a symmetric matrix is at most its largest row sum.
    return bool((residual_row_sums(shifted, factor.T, factor) + radii).max() * UP < room)


def negative_direction(matrix: Doubles) -> Numbers:
    """Integers x with xᵀSx < 0. Raises if none is found."""
    sizes = np.abs(matrix.mid.diagonal()) + matrix.rad.diagonal()
    exponents = _balancing_exponents(np.where(sizes > 0, sizes, matrix.sizes.max(axis=1, initial=0)))
    for guess in _guesses(matrix.scaled(exponents[:, None] + exponents).mid):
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
