"""Short enclosures of a fixed point and of its error, with the witness that CheckFixedPoints.v needs.

An exact fixed point can have 100,000 digits. In the spans of C's rows and columns, Cx + b = 0 is a square system
Ay + c = 0. The witness is a short ŷ and a short L with ‖I − LA‖∞ ≤ 1/2, so that ‖y − ŷ‖∞ ≤ 2‖L(Aŷ + c)‖∞.
"""

from typing import NamedTuple

from flint import fmpq

from theorems.linalg.numbers.arrays import ZERO, filled, magnitude, round_up
from theorems.linalg.numbers.block import Block, scalar
from theorems.linalg.solve import dense
from theorems.linalg.solve.spaces import row_space
from theorems.mean.quantities import Quantities
from verify.proofs.problems import NO_INTEGERS, integers, span_term
from verify.proofs.terms import Term

_SHORT_BITS = 128
"""A number with no more than these is stated exactly."""
_STATED_DIGITS = 15


class EnclosedVector(NamedTuple):
    """The vectors x with |x − centre| ≤ spread in each entry."""

    centre: Block
    spread: Block

    def image(self, matrix: Block, offset: Block | None = None) -> "EnclosedVector":
        """A box that holds matrix · x + offset for each x in this one."""
        centre = matrix @ self.centre
        return EnclosedVector(centre if offset is None else centre + offset, _sizes(matrix) @ self.spread)

    def ranges(self) -> list[Term]:
        """Each entry as a `range` of Verdicts.v."""
        return [_range(*pair) for pair in zip(self.centre.values(), self.spread.values(), strict=True)]


def approximation(matrix: Block, offset: Block, point: Block) -> tuple[Term, EnclosedVector]:
    """The witness for `point`, which is the solution of least norm of Cx + b = 0, and the box that it proves."""
    columns, rows = row_space(matrix.T), row_space(matrix)
    spans = span_term(columns), span_term(rows)
    if not rows.rank:
        return ("Approximation", *spans, NO_INTEGERS, NO_INTEGERS, NO_INTEGERS), EnclosedVector(point, point)
    square, constant = matrix[columns.pivots] @ rows.basis.T, offset[columns.pivots]
    inverse, bits = _near_inverse(square)
    near = point.reduced()[rows.pivots].rounded(_SHORT_BITS + bits).midpoint()
    correction = _sizes(inverse @ (square @ near + constant)).values().max()
    distance = round_up(2 * correction, 16) if correction else ZERO
    witness = ("Approximation", *spans, integers(inverse), integers(near), integers(scalar(distance)))
    return witness, EnclosedVector(near, Block.of(filled(rows.rank, distance))).image(rows.basis.T)


def error_range(quantities: Quantities, weights: EnclosedVector) -> Term:
    """The range of Σ w (Φθ − v)² over the box, whose first entries are θ. Here w is d∘i, normalised.

    If Φθ − v is within `play` of `residual`, its square is within play · (2|residual| + play) of residual².
    """
    model, fit, values = quantities.model, quantities.fit, quantities.true_values
    assert fit is not None and values is not None
    theta = EnclosedVector(*(part[: model.feature_count] for part in weights))
    residual, play = theta.image(quantities.features, -values)
    importance = (quantities.weighting * Block.of(model.interest)).normalized()
    slack = importance.column.T @ (play * (_sizes(residual + residual) + play))
    return _range(fit.error(theta.centre).values()[0], slack.values()[0])


def _sizes(block: Block) -> Block:
    return Block(abs(block.numerators), block.denominator)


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


def _range(centre: fmpq, spread: fmpq) -> Term:
    """centre ± spread, rounded outwards to decimals unless it is one short number."""
    if not spread and centre.height_bits() <= _SHORT_BITS:
        return ("Exactly", centre)
    digits_before_point = magnitude(abs(centre) + spread) * 30103 // 100000
    unit = fmpq(10) ** (digits_before_point - _STATED_DIGITS)
    return ("Between", ((centre - spread) / unit).floor() * unit, ((centre + spread) / unit).ceil() * unit)
