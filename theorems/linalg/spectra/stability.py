"""Whether x′ = Mx is stable, marginal or unstable.

Let P be symmetric, σ ≥ 0 and (M − σI)ᵀP + P(M − σI) negative definite. If P is positive definite and σ = 0, M is
stable. If xᵀPx < 0 for some x, an eigenvalue has real part above σ. Approximate arithmetic proposes P, and exact
arithmetic checks it. No P exists on the boundary, where the characteristic polynomial decides.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from flint import acb_mat, arb, fmpq
from numpy.typing import NDArray

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import ZERO, Numbers, from_float, magnitude, power_of_two, round_down
from theorems.linalg.numbers.balls import exact_value, from_balls, precision, to_balls
from theorems.linalg.numbers.block import Block, scalar
from theorems.linalg.spectra.definiteness import Definiteness, strict_definiteness
from theorems.linalg.spectra.polynomials import AxisSplit, Verdict, characteristic, locate_roots

_FLOAT_BITS = 53
_LONG_EIGENSOLVER_UP_TO = 500
_SCALED_STEPS = 50
_CHEAP_POLYNOMIAL = 100_000
"""The characteristic polynomial is quick while size² × entry length stays below this."""


@dataclass(frozen=True, eq=False)
class Lyapunov:
    """The witness P and σ of a stable or unstable verdict."""

    matrix: Numbers
    """P, as integers."""
    shift: fmpq
    decrease: Definiteness
    """Shows −(M − σI)ᵀP − P(M − σI) positive definite."""
    sign: Definiteness
    """Shows P positive definite, or gives a negative direction."""


@dataclass(frozen=True, eq=False)
class Stability:
    """A verdict and its witness: `split` if it is marginal, and otherwise `lyapunov`, where one is kept."""

    verdict: Verdict
    lyapunov: Lyapunov | None = None
    split: AxisSplit | None = None
    bits: int = _FLOAT_BITS
    """The precision that was enough to see the verdict numerically."""


def stability(matrix: Block) -> Stability:
    """The verdict on x′ = Mx. An enclosure can never show a matrix marginal, and raises where it cannot tell."""
    if not len(matrix):
        return Stability("stable")
    if found := _by_lyapunov(matrix, _bits_worth_trying(matrix)):
        return found
    if not matrix.exact:
        raise UndecidedError("stability")
    verdict, split = locate_roots(characteristic(matrix))
    if verdict == "marginal":
        return Stability(verdict, split=split)
    # Off the boundary a Lyapunov matrix exists, so enough precision finds one.
    found = _by_lyapunov(matrix, None)
    assert found is not None and found.verdict == verdict
    return found


def _bits_worth_trying(matrix: Block) -> int:
    """The precision past which it is better to take the characteristic polynomial, or to give an enclosure up."""
    known = _known_bits(matrix)
    if matrix.exact:
        return _FLOAT_BITS if len(matrix) ** 2 * known < _CHEAP_POLYNOMIAL else min(known, 1024)
    return _FLOAT_BITS if len(matrix) > _LONG_EIGENSOLVER_UP_TO else 2 * known


def _known_bits(matrix: Block) -> int:
    """The binary digits from the largest entry down to the error of the row that is known best."""
    return matrix.length - int(matrix.radii.max(axis=1).min()).bit_length()


def _by_lyapunov(matrix: Block, last_bits: int | None) -> Stability | None:
    """Propose and check P at rising precisions, up to `last_bits` if that is given. None if no P passes."""
    bits = _FLOAT_BITS
    while True:
        if lyapunov := _checked(matrix, *_proposal(matrix, bits), bits):
            return Stability("stable" if lyapunov.sign.definite else "unstable", lyapunov, bits=bits)
        if last_bits is not None and bits >= last_bits:
            return None
        bits *= 3


def _checked(matrix: Block, proposal: Block | None, shift: fmpq, bits: int) -> Lyapunov | None:
    """The witness, if −(M − σI)ᵀP − P(M − σI) is proved definite and the sign of P then gives a verdict."""
    if proposal is None:
        return None
    symmetric = Block((proposal + proposal.T).numerators)
    product = symmetric @ (matrix.rounded(2 * bits + 64) - Block.identity(len(matrix)) * scalar(shift))
    attempts = 4 + bits // 24
    try:
        decrease = strict_definiteness(-(product + product.T), attempts)
    except UndecidedError:
        return None
    sign = strict_definiteness(symmetric, attempts) if decrease and decrease.definite else None
    if decrease is None or sign is None or (sign.definite and shift > 0):
        return None
    return Lyapunov(symmetric.numerators, shift, decrease, sign)


def _proposal(matrix: Block, bits: int) -> tuple[Block | None, fmpq]:
    """A candidate for P and σ, by Newton's iteration for the matrix sign."""
    growth = modes(matrix, bits).growth
    visible = min(bits, _known_bits(matrix)) if not matrix.exact else bits
    if not growth or magnitude(growth) < matrix.magnitude - visible + 4:
        # The iteration would take as many steps as there are bits, only to fail.
        return None, ZERO
    # A fraction of the growth that differs at each precision, so that no other eigenvalue can keep lying on the shift.
    shift = round_down(growth * fmpq(53, 91 + bits.bit_length()), 12) if growth > 0 else ZERO
    shifted = (matrix.midpoint() - Block.identity(len(matrix)) * scalar(shift)).rounded(bits + 8).midpoint()
    shifted = shifted.shifted(-shifted.magnitude)
    try:
        if bits == _FLOAT_BITS:
            with np.errstate(all="raise", under="ignore"):
                found = _newton(shifted.floats(), np.eye(len(matrix)), _IN_FLOATS, bits)
                return Block.from_floats(found), shift
        with precision(bits):
            found = _newton(to_balls(shifted).mid(), to_balls(Block.identity(len(matrix))), _IN_LONG_FLOATS, bits)
            return from_balls(found.mid()).midpoint(), shift
    except (ZeroDivisionError, FloatingPointError, np.linalg.LinAlgError, UndecidedError):
        return None, shift


class _MatrixOperations(NamedTuple):
    """What Newton's iteration needs beyond operators, for NumPy's matrices or for FLINT's."""

    product: Callable[[Any, Any], Any]
    inverse: Callable[[Any], Any]
    norm: Callable[[Any], Any]


_IN_FLOATS = _MatrixOperations(np.matmul, np.linalg.inv, np.linalg.norm)
# Ball matrices serve as long floats, so their radii are thrown away.
_IN_LONG_FLOATS = _MatrixOperations(
    product=lambda left, right: (left.mid() * right.mid()).mid(),
    inverse=lambda matrix: matrix.mid().solve(to_balls(Block.identity(matrix.nrows())), algorithm="approx").mid(),
    norm=lambda matrix: sum((abs(entry.mid()) for entry in matrix.entries()), arb(0)).mid(),
)


def _newton(sign: Any, weight: Any, operations: _MatrixOperations, bits: int) -> Any:
    """A multiple of the P with AᵀP + PA = −Q, where `sign` starts as A and `weight` as Q.

    The steps S ← (cS + S⁻¹/c) / 2 and Q ← (cQ + S⁻ᵀQS⁻¹/c) / 2 take S to the matrix sign of A, and then P = −QS. The
    matrices are NumPy's or FLINT's, and `operations` are those that fit them.
    """
    product, norm = operations.product, operations.norm
    settled = 0
    for step in range(2 * bits):
        inverse = operations.inverse(sign)
        # Scaling speeds up the start. Far from normal it can stall, whereas the plain iteration always converges.
        scale = (norm(inverse) / norm(sign)) ** 0.5 if step < _SCALED_STEPS else 1
        # Large entries can hide eigenvalues that are still far from ±1, so the test tightens with the precision.
        settled += bool(norm(sign - inverse) * (1 << bits // 5) < norm(sign))
        weight = (weight * scale + product(product(inverse.transpose(), weight), inverse) / scale) / 2
        sign = (sign * scale + inverse / scale) / 2
        if settled >= 4:
            break
    return -product(weight, sign)


@dataclass(frozen=True, eq=False)
class Eigenmodes:
    """Approximate eigenvalues, for description and for proposals. No verdict rests on them."""

    eigenvalues: NDArray[np.complex128]
    growth: fmpq
    """The largest real part."""
    frequency: fmpq
    """The size of the imaginary part of that eigenvalue."""
    direction: NDArray[np.complexfloating]
    """Its eigenvector."""
    digits: int = 6
    """How many digits of the growth are worth showing."""


def modes(matrix: Block, bits: int = _FLOAT_BITS) -> Eigenmodes:
    """The approximate eigenvalues of a matrix, computed with so many bits."""
    exponent = matrix.magnitude
    if bits == _FLOAT_BITS:
        values, vectors = np.linalg.eig(matrix.floats(exponent))
        parts = [(from_float(value.real), from_float(value.imag)) for value in values.astype(complex)]
    else:
        with precision(bits):
            scaled = acb_mat(to_balls(matrix.midpoint().shifted(-exponent)).mid())
            found, basis = scaled.eig(right=True, algorithm="approx")
        parts = [(exact_value(value.real), exact_value(value.imag)) for value in found]
        values, vectors = np.array([complex(value) for value in found]), np.array(basis.tolist(), dtype=complex)
    leading = max(range(len(parts)), key=parts.__getitem__)
    unit = power_of_two(exponent)
    scale = float(unit) if abs(magnitude(unit)) < 1000 else np.nan
    return Eigenmodes(
        values.astype(complex) * scale,
        parts[leading][0] * unit,
        abs(parts[leading][1]) * unit,
        vectors[:, leading] + 0j,
    )
