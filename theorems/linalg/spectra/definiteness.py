"""Whether a symmetric matrix is positive definite or semidefinite, with a witness that exact arithmetic checks.

Floats propose a change of basis T. If TᵀST is diagonally dominant with a positive diagonal, S is definite; a negative
diagonal entry shows a direction in which it is not. Repeating this on TᵀST gains precision until one of them happens.
"""

from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import numpy as np
from flint import fmpq

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import Numbers, filled, from_float, power_of_two, round_down
from theorems.linalg.numbers.block import Block, scalar
from theorems.linalg.numbers.doubles import Doubles
from theorems.linalg.numbers.integers import bit_lengths, peak_bits, scaled_floats
from theorems.linalg.solve.cholesky import is_definite, negative_direction
from theorems.linalg.solve.spaces import RowSpace, row_space

_ATTEMPTS_BEFORE_RANK = 4
_FIRST_BITS = 46


@dataclass(frozen=True, eq=False)
class Definiteness:
    """The verdict on a symmetric matrix S, with its witness."""

    definite: bool
    semidefinite: bool | None
    """None if undecided, which needs a `vector` with xᵀSx = 0."""
    vector: Numbers | None = None
    """Integers x ≠ 0 with xᵀSx < 0, or with Sx = 0 if S is semidefinite. None if S is definite."""
    space: RowSpace | None = None
    """For a singular semidefinite S, its row space."""
    congruence: Numbers | None = None
    """Integers T that make S dominant; for a singular S, its submatrix on the pivots of `space`. An enclosure
    may have been shown definite without one."""


def definiteness(matrix: Block, space: RowSpace | None = None) -> Definiteness:
    """Whether S is positive definite, semidefinite or neither. `space`, if given, is known to contain its rows.

    A singular S is semidefinite exactly when its submatrix on the pivots of its row space is definite.
    """
    attempts = _ATTEMPTS_BEFORE_RANK if matrix.exact else None
    if space is None or space.full:
        found = strict_definiteness(matrix, attempts)
        if found is not None:
            return found
        space = row_space(matrix)
        inner = strict_definiteness(matrix[np.ix_(space.pivots, space.pivots)])
    else:
        inner = strict_definiteness(matrix[np.ix_(space.pivots, space.pivots)], attempts)
        if inner is None:
            return definiteness(matrix)
    assert inner is not None
    if space.full:
        return inner
    if inner.definite:
        return Definiteness(False, True, _primitive(space.kernel.numerators[:, 0]), space, inner.congruence)
    vector = filled(len(matrix), 0)
    vector[space.pivots] = inner.vector
    return Definiteness(False, False, vector)


def strict_definiteness(matrix: Block, attempts: int | None = None) -> Definiteness | None:
    """Show a matrix positive definite, or find a negative direction. None if so many attempts do neither.

    With no limit on the attempts, an exact matrix must not be singular.
    """
    if isinstance(matrix, Doubles):
        return _in_floats(matrix.dense)
    basis = Block.identity(len(matrix))
    if not matrix.exact and (scales := _balancing(matrix)).max(initial=0) >> _FIRST_BITS:
        found = strict_definiteness(matrix.scaled_exactly(scales[:, None] * scales), attempts)
        if found is None:
            return None
        if found.vector is None:
            return Definiteness(True, True)
        return Definiteness(False, False, _primitive(found.vector * scales))
    for attempt in count() if attempts is None else range(attempts):
        shortened = Block(matrix.numerators, 1 << matrix.length, matrix.radius).rounded(
            _FIRST_BITS + 128 * max(attempt - 1, 0)
        )
        congruent = basis.T @ shortened @ basis if attempt else shortened
        diagonal, radii = congruent.numerators.diagonal(), congruent.radii.diagonal()
        if (diagonal + radii < 0).any():
            direction = basis.numerators[:, np.argmax(diagonal + radii < 0)]
            return Definiteness(False, False, _shortest_negative(shortened, direction))
        if (2 * diagonal > (abs(congruent.numerators) + congruent.radii).sum(axis=1)).all():
            return Definiteness(True, True, congruence=basis.numerators)
        if not matrix.exact and 16 * attempt > matrix.length - peak_bits(matrix.radii) + 48:
            raise UndecidedError("definiteness")
        basis = basis @ diagonalizing(congruent.numerators, 20 if attempt == 0 else 50)
    return None


def _in_floats(matrix: Doubles) -> Definiteness:
    if is_definite(matrix):
        return Definiteness(True, True)
    return Definiteness(False, False, _shortest_negative(matrix, negative_direction(matrix)))


def _balancing(matrix: Block) -> Numbers:
    """Powers of 2 that bring the diagonal to one size, when they scale both the rows and the columns."""
    halves = bit_lengths(abs(matrix.numerators.diagonal()) + matrix.radii.diagonal()) // 2
    halves = np.where(halves > 0, halves, halves.max(initial=0))
    return np.left_shift(1, halves.max(initial=0) - halves, dtype=object)


def diagonalizing(integers: Numbers, bits: int) -> Block:
    """An integer matrix near one that takes a symmetric matrix to a diagonal of ±1, up to a common factor."""
    scales = _balancing(Block(integers))
    balanced = integers * scales[:, None] * scales
    values, vectors = np.linalg.eigh(scaled_floats(balanced, peak_bits(balanced)))
    sizes = np.maximum(np.abs(values), max(np.abs(values).max() * 2.0**-48, 1e-300))
    exponents = np.rint(np.log2(sizes.max() / sizes) / 2).astype(np.int64)
    spread = min(bits + int(exponents.max()), 52)
    columns = np.rint(np.ldexp(vectors, spread)).astype(np.int64).astype(object) << exponents.astype(object)
    return Block(columns * scales[:, None])


def _shortest_negative(matrix: Block, direction: Numbers) -> Numbers:
    """A rounding of a negative direction that is still negative, with as few digits as will do."""
    peak, size = abs(direction).max(), 1
    while size < peak:
        trial = Block((2 * size * direction + peak) // (2 * peak)).column
        value = trial.T @ matrix @ trial
        if value.numerators[0, 0] + value.radii[0, 0] < 0:
            return _primitive(trial.numerators[:, 0])
        size = size + 1 if size < 4 else size * size
    return _primitive(direction)


def _primitive(integers: Numbers) -> Numbers:
    """The multiple of a vector whose entries are coprime integers, with the first that is not 0 positive."""
    first = integers[np.argmax(integers.astype(bool))]
    return integers // (abs(np.gcd.reduce(integers)) * (1 if first > 0 else -1))


def least_eigenvalue_bound(matrix: Block) -> fmpq:
    """A proved positive lower bound on the eigenvalues of a matrix that is known to be positive definite."""
    estimate = float(np.linalg.eigvalsh(matrix.floats(matrix.magnitude))[0])
    bound = round_down(from_float(max(0.9 * estimate, 2.0**-60)), 8) * power_of_two(matrix.magnitude)
    for retry in range(24):
        with suppress(UndecidedError):
            found = strict_definiteness(
                matrix - Block.identity(len(matrix)) * scalar(bound), _ATTEMPTS_BEFORE_RANK + (1 << retry)
            )
            if found is not None and found.definite:
                return bound
        bound *= power_of_two(-8 << retry)
    raise UndecidedError("undecided: a lower bound on the eigenvalues of a definite matrix")
