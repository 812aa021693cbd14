"""The witnesses for the verdicts on a mean update x′ = Cx + b, which certificates and Coq proofs both hold.

Each can be checked by multiplying matrices. A *congruence* for a symmetric matrix S is a matrix T of integers such that
TᵀST is diagonally dominant, which shows S to be positive definite. M is C in the basis of the update's space.
"""

from dataclasses import dataclass

import numpy as np
from flint import fmpq

from theorems.linalg.arithmetic import EXACT
from theorems.linalg.numbers.arrays import Numbers, filled, round_up, sum_by, vector
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.spaces import RowSpace, row_space
from theorems.linalg.solve.sparse import Sparse
from theorems.linalg.spectra.polynomials import AxisSplit, applied
from theorems.linalg.spectra.stability import Stability, stability
from theorems.mean.dynamics import MeanDynamics


@dataclass(frozen=True, eq=False)
class DefiniteWitness:
    """A congruence for −(C + Cᵀ)."""

    congruence: Numbers


@dataclass(frozen=True, eq=False)
class SemidefiniteWitness:
    """The row space of −(C + Cᵀ), a congruence for its submatrix on that space's pivots, and a null vector."""

    space: RowSpace
    congruence: Numbers
    null_vector: Numbers


@dataclass(frozen=True, eq=False)
class NotSemidefiniteWitness:
    """An x with xᵀCx > 0."""

    vector: Numbers


@dataclass(frozen=True, eq=False)
class StableWitness:
    """A Lyapunov matrix P, with congruences for P and for −MᵀP − PM."""

    lyapunov: Numbers
    positive: Numbers
    decrease: Numbers


@dataclass(frozen=True, eq=False)
class UnstableWitness:
    """P, a shift σ ≥ 0, a congruence for −(M − σI)ᵀP − P(M − σI), and a y with yᵀPy < 0."""

    lyapunov: Numbers
    shift: fmpq
    decrease: Numbers
    vector: Numbers


@dataclass(frozen=True, eq=False)
class MarginalWitness:
    """The decaying and neutral factors of M's characteristic polynomial, and a y ≠ 0 with neutral(M) y = 0."""

    split: AxisSplit
    vector: Numbers


def definiteness_witness(dynamics: MeanDynamics) -> DefiniteWitness | SemidefiniteWitness | NotSemidefiniteWitness:
    """For the sign of xᵀCx on the whole space."""
    found = dynamics.definiteness
    if found.vector is None:
        assert found.congruence is not None
        return DefiniteWitness(found.congruence)
    if found.congruence is None or found.space is None:
        return NotSemidefiniteWitness(found.vector)
    return SemidefiniteWitness(found.space, found.congruence, found.vector)


StabilityWitness = StableWitness | UnstableWitness | MarginalWitness


def stability_witness(dynamics: MeanDynamics) -> StabilityWitness:
    """For the eigenvalues of M."""
    # A definite C is known to be stable without a Lyapunov matrix, so none has been found yet.
    return matrix_witness(dynamics.restricted, None if dynamics.definite_on_space else dynamics.stability)


def matrix_witness(matrix: Block, found: Stability | None = None) -> StabilityWitness:
    """For the eigenvalues of any matrix, whose stability may have been `found` already. It may have no rows."""
    found = found or stability(matrix)
    if found.split is not None:
        on_axis = row_space(applied(found.split.neutral, matrix, Block.identity(len(matrix)))).kernel
        return MarginalWitness(found.split, on_axis.numerators[:, 0])
    if (lyapunov := found.lyapunov) is None:
        empty = filled((0, 0), 0)
        return StableWitness(empty, empty, empty)
    decrease, sign = lyapunov.decrease.congruence, lyapunov.sign
    assert decrease is not None
    if sign.congruence is not None:
        return StableWitness(lyapunov.matrix, sign.congruence, decrease)
    assert sign.vector is not None
    return UnstableWitness(lyapunov.matrix, lyapunov.shift, decrease, sign.vector)


def obstruction(dynamics: MeanDynamics) -> Numbers:
    """Integers y with yᵀC = 0 and yᵀb ≠ 0, where there is no fixed point."""
    left_null = row_space(dynamics.matrix.T).kernel.T
    return left_null.numerators[int(np.argmax((left_null @ dynamics.offset).numerators.astype(bool)))]


def contracted_weights(matrix: Sparse) -> Numbers:
    """u > 0 with Bu < u, for a B ≥ 0 of spectral radius below 1. It is a rounded solution of u = Bu + 1."""
    exact = EXACT.resolvent(matrix).solve(Block(filled(matrix.size, 1))).values()
    bits = 16
    while True:
        rounded = vector(round_up(weight, bits) for weight in exact)
        if (sum_by(matrix.rows, matrix.values * rounded[matrix.columns], matrix.size) < rounded).all():
            return rounded
        bits *= 2
