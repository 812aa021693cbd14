"""The largest size of an eigenvalue of M = A⁻¹F, for a positive definite A, and whether it is below 1.

With fractions, the characteristic polynomial gives both. With enclosures, floats guess the number, and tests on either
side of the guess prove it to lie between. If F is symmetric and semidefinite, the number is below t iff tA − F is
positive definite. For any F, it is below t iff (F + tA)⁻¹(F − tA) is stable, since z ↦ (z − t)/(z + t) takes the disc
of radius t to the left half plane. That test is costly, so an approximate eigenbasis is tried first.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_poly
from numpy.typing import NDArray

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import ONE, ZERO, from_float
from theorems.linalg.numbers.balls import ends, precision
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import UP, Doubles
from theorems.linalg.numbers.entrywise import Entrywise
from theorems.linalg.solve import dense
from theorems.linalg.solve.cholesky import is_definite, negative_direction
from theorems.linalg.solve.error_bounds import solve_dense
from theorems.linalg.spectra.definiteness import diagonalizing
from theorems.linalg.spectra.float_stability import GradedSystem
from theorems.linalg.spectra.polynomials import Polynomial, characteristic, is_schur

Bounds = tuple[fmpq, fmpq]
_ROOT_BITS = 80
_MOST_POLYNOMIAL_BITS = 10_000_000
_WHITENINGS, _KEPT_BITS = 4, 2000
_SYMMETRIC_MARGINS = tuple(2.0**exponent for exponent in range(-36, 1, 2))
_OTHER_MARGINS = (2.0**-16, 2.0**-10, 2.0**-6, 2.0**-3, 2.0**-1)
"""How far from the guess the tests are made, as shares of the guess."""
_LEAST_SCALE = 2.0**-8
_NO_INVERSE = "the inverse of a Gram matrix"


@dataclass(frozen=True, eq=False)
class Pencil:
    """`top` is F and `bottom` is A. `symmetric` says that F is symmetric and positive semidefinite."""

    top: Block
    bottom: Block
    symmetric: bool

    @cached_property
    def matrix(self) -> Block:
        """M."""
        found = dense.solve(self.bottom, self.top)
        assert found is not None, "A is definite"
        return found

    @cached_property
    def _polynomial(self) -> Polynomial | None:
        """None unless M is exact, and short enough."""
        if not (self.top.exact and self.bottom.exact):
            return None
        matrix = self.matrix.reduced()
        return characteristic(matrix) if len(matrix) ** 2 * matrix.length <= _MOST_POLYNOMIAL_BITS else None

    @cached_property
    def bounds(self) -> Bounds:
        """Two fractions between which the number lies."""
        if self._polynomial is not None:
            return _largest_root(self._polynomial)
        low, high = _in_floats(*_whitened(self.top, self.bottom), self.symmetric)
        return from_float(low), from_float(high)

    @cached_property
    def below_one(self) -> bool | None:
        """None if enclosures cannot tell."""
        low, high = self.bounds
        if not low < 1 <= high:
            return bool(high < 1)
        return None if self._polynomial is None else is_schur(self._polynomial)


def _largest_root(polynomial: Polynomial) -> Bounds:
    """Bounds on the largest size of a root. They are equal if that is the size of a root that is a fraction."""
    sizes: list[Bounds] = [(ZERO, ZERO)]
    for factor, _ in fmpq_poly(polynomial[::-1]).numer().factor()[1]:
        if factor.degree() == 1:
            sizes.append((size := abs(factor[0] * ONE / factor[1]), size))
            continue
        with precision(_ROOT_BITS):
            sizes += [ends(abs(root)) for root, _ in factor.complex_roots()]  # type: ignore[misc, has-type]
    return max(low for low, _ in sizes), max(high for _, high in sizes)


def _whitened(top: Block, bottom: Block) -> tuple[Doubles, Doubles]:
    """TᵀFT and TᵀAT, which give the same eigenvalues, for an invertible T that brings A near I."""
    if not isinstance(top, Doubles) and not isinstance(bottom, Doubles):
        top, bottom = _within_reach_of_floats(top, bottom)
    top, bottom = Doubles.enclosing(top).dense, Doubles.enclosing(bottom).dense
    try:
        basis = Doubles.near(np.triu(np.linalg.inv(np.linalg.cholesky(bottom.mid)).T))
    except np.linalg.LinAlgError:
        raise UndecidedError(_NO_INVERSE) from None
    if not basis.mid.diagonal().all():
        raise UndecidedError(_NO_INVERSE)
    return basis.T @ top @ basis, basis.T @ bottom @ basis


def _within_reach_of_floats(top: Block, bottom: Block) -> tuple[Block, Block]:
    """The same in long integers, for an A whose condition may be beyond floats."""
    top, bottom = (part.integers if isinstance(part, Entrywise) else part.rounded(_KEPT_BITS) for part in (top, bottom))
    for _ in range(_WHITENINGS):
        change = diagonalizing(bottom.numerators, 30)
        top, bottom = ((change.T @ part @ change).trimmed() for part in (top, bottom))
        # A dominant diagonal shows that TᵀAT, and so T, is invertible.
        if (3 * bottom.numerators.diagonal() > 2 * (abs(bottom.numerators) + bottom.radii).sum(axis=1)).all():
            return top.shifted(-bottom.magnitude), bottom.shifted(-bottom.magnitude)
    raise UndecidedError(_NO_INVERSE)


def _in_floats(top: Doubles, bottom: Doubles, symmetric: bool) -> tuple[float, float]:
    """Bounds for an A near I. They start from the norm of M, and each test that passes narrows them."""
    matrix = solve_dense(bottom, top)
    low, high = 0.0, matrix.norm()
    if symmetric:
        guess = float(np.linalg.eigvalsh(matrix.mid)[-1])
    else:
        values, vectors = np.linalg.eig(matrix.mid)
        guess = float(np.abs(values).max())
        with suppress(UndecidedError):
            low, above = _by_eigenbasis(matrix, values.astype(complex), vectors.astype(complex))
            high = min(high, above)
    margins = _SYMMETRIC_MARGINS if symmetric else _OTHER_MARGINS
    for bound in [*(guess + side * x * max(guess, _LEAST_SCALE) for x in margins for side in (1, -1)), 1.0]:
        if low < bound < high:
            with suppress(UndecidedError):
                low, high = (low, bound) if _is_below(top, bottom, symmetric, bound) else (bound, high)
    return low, high


def _by_eigenbasis(
    matrix: Doubles, values: NDArray[np.complex128], vectors: NDArray[np.complex128]
) -> tuple[float, float]:
    """Bounds from V⁻¹MV = Λ + R, where Λ is normal and has the approximate eigenvalues.

    Every eigenvalue is within ‖R‖₂ of one of Λ's (Bauer and Fike, 1960). As R grows from 0, none crosses a circle that
    is further than that from all of Λ's. A complex pair has a real basis, and a block of Λ that is a scaled rotation.
    """
    first = np.flatnonzero(values.imag > 0)
    basis, normal = vectors.real.copy(), np.diag(values.real)
    basis[:, first + 1] = vectors.imag[:, first]
    normal[first, first + 1], normal[first + 1, first] = values.imag[first], -values.imag[first]
    exact_basis, exact_normal = Doubles.near(basis), Doubles.near(normal)
    sizes = np.sort(np.abs(values))[::-1]
    error = solve_dense(exact_basis, matrix @ exact_basis - exact_basis @ exact_normal).norm()
    # This also covers the rounding of the sizes, and of the two ends.
    error = (error + 2.0**-48 * sizes[0] + 2.0**-400) * UP
    apart = np.append(sizes[:-1] - sizes[1:] > 2 * error, True)
    return max(float(sizes[apart.argmax()] - error), 0.0), float(sizes[0] + error)


def _is_below(top: Doubles, bottom: Doubles, symmetric: bool, bound: float) -> bool:
    """True proves that the number is below a positive bound, and False that it is above. Otherwise it raises."""
    scaled = bottom * Doubles(np.array([[bound]]), np.zeros((1, 1)))
    if not symmetric:
        mapped = solve_dense(top + scaled, top - scaled)
        return GradedSystem(mapped, None, np.ones(len(mapped))).stability.verdict == "stable"
    if is_definite(scaled - top):
        return True
    negative_direction(scaled - top)
    return False
