"""Polynomials in x and y over any ordered field: arithmetic, integration, and their sign on a square."""

from collections import defaultdict
from math import comb
from typing import Literal

import numpy as np

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import ONE, ZERO, Number, Numbers, filled, vector
from theorems.linalg.numbers.integers import all_rational

MAX_DEGREE = 40
_MAX_BOXES = 3000
_MAX_SYMBOLIC_BOXES = 12
Sign = Literal["positive", "non-negative", "negative somewhere", "undecided"]


class Bivariate:
    """terms[i, j] is the coefficient of xⁱyʲ."""

    def __init__(self, terms: dict[tuple[int, ...], Number]) -> None:
        self.terms = {powers: value for powers, value in terms.items() if value}
        if max(self.degrees) > MAX_DEGREE:
            raise InputError(f"a polynomial's degree is past the limit of {MAX_DEGREE}.")

    @classmethod
    def of(cls, value: "Bivariate | Number") -> "Bivariate":
        """A number as a constant polynomial. A polynomial is returned as it is."""
        return value if isinstance(value, Bivariate) else cls({(0, 0): value * ONE})

    @property
    def degrees(self) -> tuple[int, int]:
        """In x and in y."""
        return max((i for i, _ in self.terms), default=0), max((j for _, j in self.terms), default=0)

    def height_bits(self) -> int:
        """The length of the longest coefficient."""
        return max((value.height_bits() for value in self.terms.values()), default=0)

    def __add__(self, other: "Bivariate | Number") -> "Bivariate":
        terms = dict(self.terms)
        for powers, value in Bivariate.of(other).terms.items():
            terms[powers] = terms.get(powers, ZERO) + value
        return Bivariate(terms)

    def __mul__(self, other: "Bivariate | Number") -> "Bivariate":
        terms: dict[tuple[int, ...], Number] = defaultdict(lambda: ZERO)
        for (k, m), second in Bivariate.of(other).terms.items():
            for (i, j), first in self.terms.items():
                terms[i + k, j + m] += first * second
        return Bivariate(terms)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Bivariate":
        return self * -1

    def __sub__(self, other: "Bivariate | Number") -> "Bivariate":
        return self + -other

    def __rsub__(self, other: "Bivariate | Number") -> "Bivariate":
        return -self + other

    def __truediv__(self, other: "Bivariate | Number") -> "Bivariate":
        divisor = Bivariate.of(other)
        if divisor.degrees != (0, 0):
            raise InputError("dividing by x or y does not give a polynomial.")
        return self * (1 / divisor.terms.get((0, 0), ZERO))

    def __rtruediv__(self, other: "Bivariate | Number") -> "Bivariate":
        return Bivariate.of(other) / self

    def __pow__(self, exponent: int) -> "Bivariate":
        result = Bivariate.of(1)
        for _ in range(abs(exponent)):
            result = result * self if exponent > 0 else result / self
        return result

    def table(self, size: int) -> Numbers:
        """The coefficients as a square array."""
        coefficients = filled((size, size))
        for powers, value in self.terms.items():
            coefficients[powers] = value
        return coefficients

    def sign_on(self, low: Number, high: Number) -> Sign:
        """Its sign on the square [low, high]², which is quartered until each piece shows it.

        On each piece a polynomial lies between its Bernstein coefficients, and equals those at the corners.
        """
        to_x, to_y = (_to_bernstein(degree, low, high) for degree in self.degrees)
        boxes = [to_x @ self.table(max(self.degrees) + 1)[: len(to_x), : len(to_y)] @ to_y.T]
        touches_zero = False
        for examined, box in enumerate(boxes):
            corners = box[np.ix_([0, -1], [0, -1])]
            if (corners < 0).any():
                return "negative somewhere"
            touches_zero |= bool((corners == 0).any())
            if (box > 0).all() or (touches_zero and (box >= 0).all()):
                continue
            if examined > _MAX_SYMBOLIC_BOXES and not all_rational(box):
                raise LimitError(
                    "the values at which a density turns negative cannot be isolated. Give a narrower range."
                )
            if examined * box.size > _MAX_BOXES * 9:
                return "undecided"
            boxes.extend(quarter.T for half in _halves(box) for quarter in _halves(half.T))
        return "non-negative" if touches_zero else "positive"


X, Y = Bivariate({(1, 0): ONE}), Bivariate({(0, 1): ONE})


def power_integrals(count: int, low: Number, high: Number) -> Numbers:
    """∫ xᵏ dx from low to high, for each k below `count`."""
    return vector((high ** (power + 1) - low ** (power + 1)) / (power + 1) for power in range(count))


def _to_bernstein(degree: int, low: Number, high: Number) -> Numbers:
    """The matrix that takes the coefficients of 1, x, x², … to the Bernstein coefficients on [low, high]."""
    span = range(degree + 1)
    shift, basis = filled((degree + 1,) * 2), filled((degree + 1,) * 2)
    for i in span:
        for k in range(i + 1):
            shift[k, i] = comb(i, k) * (high - low) ** k * low ** (i - k)
            basis[i, k] = ONE * comb(i, k) / comb(degree, k)
    return basis @ shift


def _halves(box: Numbers) -> list[Numbers]:
    """De Casteljau's subdivision along the first axis."""
    if len(box) == 1:
        return [box]
    first, second = [], []
    while len(box):
        first.append(box[0])
        second.append(box[-1])
        box = (box[:-1] + box[1:]) / 2
    return [np.array(first), np.array(second[::-1])]
