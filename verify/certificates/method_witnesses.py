"""The witnesses for one method's definiteness, stability and fixed point."""

import numpy as np
from flint import fmpz

from theorems.linalg.numbers.arrays import Numbers
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.integers import PRIME
from theorems.linalg.solve.spaces import RowSpace, rank_modulo, row_space
from theorems.linalg.spectra.polynomials import applied
from theorems.linalg.spectra.stability import Stability, stability
from theorems.mean.dynamics import MeanDynamics
from verify.certificates.encoding import JsonObject, array, written


def method_witnesses(dynamics: MeanDynamics, directions: Block) -> JsonObject:
    """`directions` are the checker's rows, which span the space of `dynamics`."""
    return {
        "C": array(dynamics.matrix),
        "b": array(dynamics.offset),
        "span": span_witness(dynamics.space, directions),
        "definiteness": _definiteness(dynamics),
        "stability": _stability(dynamics),
        "fixed_point": _fixed_point(dynamics),
    }


def span_witness(space: RowSpace, matrix: Block) -> JsonObject:
    """The basis, and a prime modulo which its rank shows. Only finitely many primes lower a rank."""
    columns, modulus = matrix.numerators[:, space.pivots], PRIME
    while not fmpz(modulus).is_prime() or rank_modulo(columns, modulus) < space.rank:
        modulus -= 2
    return {"pivots": space.pivots, "basis": array(space.basis), "modulus": str(modulus)}


def _definiteness(dynamics: MeanDynamics) -> JsonObject:
    """A congruence that makes −(C + Cᵀ) diagonally dominant, or a direction in which it is negative."""
    found = dynamics.definiteness
    if found.congruence is None:
        assert found.vector is not None
        return {"claim": "not semidefinite", "vector": written(found.vector)}
    if found.space is None:
        return {"claim": "definite", "congruence": written(found.congruence)}
    span = span_witness(found.space, dynamics.matrix + dynamics.matrix.T)
    return {"claim": "semidefinite", "span": span, "congruence": written(found.congruence)}


def _stability(dynamics: MeanDynamics) -> JsonObject:
    matrix = dynamics.restricted
    return stability_witness(matrix, stability(matrix) if dynamics.definite_on_space else dynamics.stability)


def stability_witness(matrix: Block, found: Stability) -> JsonObject:
    """A Lyapunov matrix; or for a marginal verdict, the factors of the characteristic polynomial."""
    if found.split is not None:
        on_axis = row_space(applied(found.split.neutral, matrix, Block.identity(len(matrix)))).kernel
        polynomials = {"decaying": written(found.split.decaying), "neutral": written(found.split.neutral)}
        return {"claim": "marginal", **polynomials, "vector": written(on_axis.numerators[:, 0])}
    if (lyapunov := found.lyapunov) is None:
        return {"claim": "stable", "lyapunov": [], "positive": [], "decrease": []}
    assert lyapunov.decrease.congruence is not None
    shared = {
        "claim": found.verdict,
        "lyapunov": written(lyapunov.matrix),
        "decrease": written(lyapunov.decrease.congruence),
    }
    if lyapunov.sign.congruence is not None:
        return {**shared, "positive": written(lyapunov.sign.congruence)}
    assert lyapunov.sign.vector is not None
    return {**shared, "shift": str(lyapunov.shift), "vector": written(lyapunov.sign.vector)}


def obstruction(dynamics: MeanDynamics) -> Numbers:
    """Integers y with yᵀC = 0 and yᵀb ≠ 0, where there is no fixed point."""
    left_null = row_space(dynamics.matrix.T).kernel.T
    return left_null.numerators[int(np.argmax((left_null @ dynamics.offset).numerators.astype(bool)))]


def _fixed_point(dynamics: MeanDynamics) -> JsonObject:
    """The point of least norm with the row space of C, or a vector that shows that there is none."""
    point = dynamics.fixed_points.least_norm
    if point is None:
        return {"claim": "none", "vector": written(obstruction(dynamics))}
    # The row space is the orthogonal complement of the null space, which is often far shorter to write than C.
    space = row_space(row_space(dynamics.fixed_points.null_space.T).kernel.T)
    return {
        "claim": "one" if space.full else "many",
        "point": array(point),
        "span": span_witness(space, dynamics.matrix),
    }
