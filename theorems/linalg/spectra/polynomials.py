"""Polynomials over any ordered field, as lists of coefficients with the highest power first.

These decide where the roots lie relative to the imaginary axis without finding any of them.
"""

from typing import Literal, NamedTuple, TypeAlias

from theorems.linalg.numbers.arrays import ONE, ZERO, Number
from theorems.linalg.numbers.block import Block, scalar
from theorems.linalg.numbers.integers import to_flint
from theorems.linalg.solve import interpolation

Polynomial: TypeAlias = list[Number]
Verdict = Literal["stable", "marginal", "unstable"]


def characteristic(matrix: Block) -> Polynomial:
    """det(xI − matrix), for an exact block, or one of polynomials in one parameter."""
    if matrix.symbolic:
        return interpolation.characteristic(matrix.values())
    coefficients = reversed(to_flint(matrix.numerators).charpoly().coeffs())
    return [coefficient * ONE / matrix.denominator**power for power, coefficient in enumerate(coefficients)]


def applied(polynomial: Polynomial, matrix: Block, operand: Block) -> Block:
    """polynomial(matrix) @ operand."""
    total = operand * scalar(ZERO)
    for coefficient in polynomial:
        total = (matrix @ total + operand * scalar(coefficient)).reduced()
    return total


def divided(top: Polynomial, bottom: Polynomial) -> tuple[Polynomial, Polynomial]:
    """Quotient and remainder."""
    quotient, rest = [], list(top)
    while len(rest) >= len(bottom):
        quotient.append(rest.pop(0) / bottom[0])
        for position, coefficient in enumerate(bottom[1:]):
            rest[position] -= quotient[-1] * coefficient
    while rest and not rest[0]:
        rest.pop(0)
    return quotient, rest


def common_factor(first: Polynomial, second: Polynomial) -> Polynomial:
    """The monic greatest common divisor, by Euclid's algorithm."""
    while second:
        first, second = second, divided(first, second)[1]
    return [coefficient / first[0] for coefficient in first]


def derivative(polynomial: Polynomial) -> Polynomial:
    degree = len(polynomial) - 1
    return [coefficient * (degree - position) for position, coefficient in enumerate(polynomial[:-1])]


def routh_column(polynomial: Polynomial) -> list[Number]:
    """The first column of Routh's table, which stops early at a zero."""
    upper, lower = polynomial[0::2], polynomial[1::2]
    column = [upper[0]]
    while lower:
        column.append(lower[0])
        if not lower[0]:
            break
        ratio = upper[0] / lower[0]
        upper, lower = lower, [top - ratio * bottom for top, bottom in zip(upper[1:], [*lower[1:], ZERO], strict=False)]
    return column


def is_hurwitz(monic: Polynomial) -> bool:
    """Whether every root has a negative real part."""
    return all(coefficient > 0 for coefficient in monic) and all(entry > 0 for entry in routh_column(monic))


def on_half_plane(polynomial: Polynomial) -> Polynomial:
    """(1 − s)ⁿ p((1 + s)/(1 − s)). Its roots are left of the axis where those of p are inside the unit circle.

    Its first coefficient is 0 if −1 is a root of p.
    """
    total, power = [polynomial[0]], [ONE]
    for coefficient in polynomial[1:]:
        # Horner's rule: total · (s + 1) + coefficient · (1 − s)ᵏ.
        power = [low - high for high, low in zip([*power, ZERO], [ZERO, *power], strict=True)]
        shifted = zip([*total, ZERO], [ZERO, *total], power, strict=True)
        total = [high + low + coefficient * term for high, low, term in shifted]
    return total


def is_schur(monic: Polynomial) -> bool:
    """Whether every root lies strictly inside the unit circle. The image's first coefficient is then ∏(1 + root)."""
    image = on_half_plane(monic)
    return bool(image[0] > 0) and is_hurwitz([coefficient / image[0] for coefficient in image])


class AxisSplit(NamedTuple):
    """For a marginal polynomial: `decaying` has its roots left of the axis, and `neutral` those on it, once each."""

    decaying: Polynomial
    neutral: Polynomial


def locate_roots(monic: Polynomial) -> tuple[Verdict, AxisSplit | None]:
    """Whether the largest real part of a root is negative, 0 or positive. If it is 0, the polynomial's split too."""
    if is_hurwitz(monic):
        return "stable", None
    if any(coefficient < 0 for coefficient in monic):
        return "unstable", None
    # The roots z for which −z is a root too: those on the axis, and mirrored pairs, of which one is unstable.
    mirrored = [-coefficient if position % 2 else coefficient for position, coefficient in enumerate(monic)]
    symmetric = common_factor(monic, mirrored)
    decaying = divided(monic, symmetric)[0]
    neutral = divided(symmetric, common_factor(symmetric, derivative(symmetric)))[0]
    # An even or odd g has only simple roots on the axis iff g + g′ is Hurwitz (Hermite–Biehler).
    nudged = [own + slope for own, slope in zip(neutral, [ZERO, *derivative(neutral)], strict=True)]
    if is_hurwitz(decaying) and is_hurwitz(nudged):
        return "marginal", AxisSplit(decaying, neutral)
    return "unstable", None
