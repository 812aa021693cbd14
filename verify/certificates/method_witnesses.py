"""The witnesses for one method's definiteness, stability and fixed point."""

from flint import fmpz

from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.integers import PRIME
from theorems.linalg.solve.spaces import RowSpace, rank_modulo, row_space
from theorems.mean import witnesses
from theorems.mean.dynamics import MeanDynamics
from verify.certificates.encoding import JsonObject, array, written


def method_witnesses(dynamics: MeanDynamics, directions: Block) -> JsonObject:
    """`directions` are the checker's rows, which span the space of `dynamics`."""
    return {
        "C": array(dynamics.matrix),
        "b": array(dynamics.offset),
        "span": span_witness(dynamics.space, directions),
        "definiteness": _definiteness(dynamics),
        "stability": encoded_stability(witnesses.stability_witness(dynamics)),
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
    found = witnesses.definiteness_witness(dynamics)
    if isinstance(found, witnesses.NotSemidefiniteWitness):
        return {"claim": "not semidefinite", "vector": written(found.vector)}
    if isinstance(found, witnesses.DefiniteWitness):
        return {"claim": "definite", "congruence": written(found.congruence)}
    span = span_witness(found.space, dynamics.matrix + dynamics.matrix.T)
    return {"claim": "semidefinite", "span": span, "congruence": written(found.congruence)}


def encoded_stability(found: witnesses.StabilityWitness) -> JsonObject:
    """A Lyapunov matrix; or for a marginal verdict, the factors of the characteristic polynomial."""
    if isinstance(found, witnesses.MarginalWitness):
        polynomials = {"decaying": written(found.split.decaying), "neutral": written(found.split.neutral)}
        return {"claim": "marginal", **polynomials, "vector": written(found.vector)}
    shared = {"lyapunov": written(found.lyapunov), "decrease": written(found.decrease)}
    if isinstance(found, witnesses.StableWitness):
        return {"claim": "stable", **shared, "positive": written(found.positive)}
    return {"claim": "unstable", **shared, "shift": str(found.shift), "vector": written(found.vector)}


def _fixed_point(dynamics: MeanDynamics) -> JsonObject:
    """The point of least norm with the row space of C, or a vector that shows that there is none."""
    point = dynamics.fixed_points.least_norm
    if point is None:
        return {"claim": "none", "vector": written(witnesses.obstruction(dynamics))}
    # The row space is the orthogonal complement of the null space, which is often far shorter to write than C.
    space = row_space(row_space(dynamics.fixed_points.null_space.T).kernel.T)
    return {
        "claim": "one" if space.full else "many",
        "point": array(point),
        "span": span_witness(space, dynamics.matrix),
    }
