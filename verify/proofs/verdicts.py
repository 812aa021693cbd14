"""The claims about one method, each with its witness."""

from collections.abc import Iterator

import numpy as np
from flint import fmpq

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import ZERO, filled, magnitude, round_up
from theorems.linalg.numbers.block import Block, scalar
from theorems.linalg.solve import dense
from theorems.linalg.solve.spaces import RowSpace, row_space
from theorems.linalg.spectra.stability import stability
from theorems.mean.dynamics import MeanDynamics
from theorems.mean.method import MethodMean
from theorems.mean.quantities import Quantities
from verify.certificates.method_witnesses import obstruction
from verify.proofs.problems import NO_INTEGERS, integers
from verify.proofs.terms import Term

_SHORT_BITS = 128
"""A number with no more than these is stated exactly."""
_STATED_DIGITS = 15

Witnessed = tuple[Term, Term]


def method_verdicts(mean: MethodMean, quantities: Quantities, with_error: bool) -> Iterator[Witnessed]:
    dynamics, entered = mean.on_product_space, mean.dynamics
    yield _definiteness(dynamics)
    # A method that never updates is stable only for want of eigenvalues, which would mislead as a theorem.
    if (verdict := entered.stability.verdict) != "marginal" and entered.space.rank:
        if dynamics.stability.verdict != verdict:
            raise InputError(
                f"it is {verdict} on the directions that its runs can enter. The Coq library knows only the span of "
                f"the vectors that its updates are built from, where it is {dynamics.stability.verdict}. A certificate "
                "covers this case"
            )
        yield _stability(dynamics, _basis(mean))
    if (point := dynamics.fixed_points.least_norm) is None:
        yield ("NoFixedPoint",), ("Direction", integers(obstruction(dynamics)[None]))
        return
    witness, centre, spread = _approximation(dynamics, point.reduced())
    ranges = [_range(*pair) for pair in zip(centre.values(), spread.values(), strict=True)]
    yield ("ManyFixedPoints" if dynamics.fixed_points.null_space.shape[1] else "OneFixedPoint", ranges), witness
    if with_error:
        yield ("FixedPointError", _error(quantities, centre[: dynamics.width], spread[: dynamics.width])), witness


def _span(space: RowSpace) -> Term:
    return ("Span", list(space.pivots), integers(space.basis))


def _definiteness(dynamics: MeanDynamics) -> Witnessed:
    found = dynamics.definiteness
    if found.definite:
        return ("NegativeDefinite",), ("Congruence", integers(found.congruence))
    if found.space is None:
        return ("NotSemidefinite",), ("Direction", integers(found.vector))
    witness = ("SingularCongruence", _span(found.space), integers(found.congruence), integers(found.vector))
    return ("OnlySemidefinite",), witness


def _basis(mean: MethodMean) -> Term:
    """Coq finds the rows of the product space itself. This picks a basis among them, in echelon form."""
    space, steps, tables, start = mean.product_space, mean.flows.steps, [], 0
    if not space.rank:
        return ("Basis", _span(space), NO_INTEGERS, NO_INTEGERS)
    for name, is_vector in mean.linear.weights.items():
        width, found = steps.model.feature_count if is_vector else 1, mean.supports.directions(name)
        parts = [Block.identity(width).values()]
        if found is not None:
            parts = [np.asarray(steps.by_state(table))[states] for table, states in found.items()]
        for part in parts:
            tables.append(filled((len(part), space.basis.shape[1])))
            tables[-1][:, start : start + width] = part
        start += width
    rows = Block.of(np.vstack(tables))
    chosen = rows[row_space(rows.T).pivots]
    combination = dense.solve(chosen[:, space.pivots], Block.identity(space.rank))
    return ("Basis", _span(space), integers(chosen), integers(combination))


def _stability(dynamics: MeanDynamics, basis: Term) -> Witnessed:
    found = stability(dynamics.restricted) if dynamics.definite_on_space else dynamics.stability
    if (lyapunov := found.lyapunov) is None:
        return ("Stable",), ("Lyapunov", basis, *[NO_INTEGERS] * 3)
    matrix, falling = integers(lyapunov.matrix), integers(lyapunov.decrease.congruence)
    if found.verdict == "stable":
        return ("Stable",), ("Lyapunov", basis, matrix, integers(lyapunov.sign.congruence), falling)
    return ("Unstable",), ("IndefiniteLyapunov", basis, matrix, lyapunov.shift, falling, integers(lyapunov.sign.vector))


def _sizes(block: Block) -> Block:
    return Block(abs(block.numerators), block.denominator)


def _approximation(dynamics: MeanDynamics, point: Block) -> tuple[Term, Block, Block]:
    """The witness of CheckFixedPoints.v, and the centre and spread of the enclosure that it gives."""
    columns, rows = row_space(dynamics.matrix.T), row_space(dynamics.matrix)
    spans = _span(columns), _span(rows)
    if not rows.rank:
        return ("Near", ("Approximation", *spans, *[NO_INTEGERS] * 3)), point, point
    matrix, offset = dynamics.matrix[columns.pivots] @ rows.basis.T, dynamics.offset[columns.pivots]
    inverse, bits = _near_inverse(matrix)
    near = point[rows.pivots].rounded(_SHORT_BITS + bits).midpoint()
    correction = _sizes(inverse @ (matrix @ near + offset)).values().max()
    distance = round_up(2 * correction, 16) if correction else ZERO
    spread = _sizes(rows.basis.T) @ Block.of(filled(rows.rank, distance))
    witness = ("Approximation", *spans, integers(inverse), integers(near), integers(scalar(distance)))
    return ("Near", witness), rows.basis.T @ near, spread


def _near_inverse(matrix: Block) -> tuple[Block, int]:
    """A short L such that each row of |I − LA| sums to at most 1/2, and the precision that this took."""
    identity, bits = Block.identity(len(matrix)), 32
    while True:
        if (inverse := dense.solve(matrix.rounded(bits).midpoint(), identity)) is not None:
            inverse = inverse.rounded(bits).midpoint()
            miss = _sizes(identity - inverse @ matrix)
            if (2 * miss.numerators.sum(axis=1) <= miss.denominator).all():
                return inverse, bits
        bits *= 2


def _error(quantities: Quantities, centre: Block, spread: Block) -> Term:
    model, features, fit, values = quantities.model, quantities.features, quantities.fit, quantities.true_values
    assert fit is not None and values is not None
    weights = (quantities.weighting * Block.of(model.interest)).normalized()
    play, residual = _sizes(features) @ spread, _sizes(features @ centre - values)
    slack = weights.column.T @ (play * (residual + residual + play))
    return _range(fit.error(centre).values()[0], slack.values()[0])


def _range(centre: fmpq, spread: fmpq) -> Term:
    if not spread and centre.height_bits() <= _SHORT_BITS:
        return ("Exactly", centre)
    unit = fmpq(10) ** (magnitude(abs(centre) + spread) * 30103 // 100000 - _STATED_DIGITS)
    return ("Between", ((centre - spread) / unit).floor() * unit, ((centre + spread) / unit).ceil() * unit)
