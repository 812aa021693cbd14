"""Rational functions of parameters, as numbers that the ordinary code can compute with.

Arithmetic is exact in the field ℚ(parameters), which every such number carries. A comparison has no answer until the
parameters have a place, so it is put to the field's *viewpoint*: a generic point, one algebraic number, or a sample
that notes every polynomial it is asked about.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly, fmpz, fmpz_poly

from theorems.errors import LimitError
from theorems.linalg.numbers.arrays import ZERO, Number, Numbers

MAX_TERMS = 6000
_PLAIN = (int, fmpq, fmpz)


class Viewpoint:
    """Where the parameters stand. This one is generic: only 0 vanishes, and signs are those at `values`."""

    def __init__(self, values: Sequence[fmpq]) -> None:
        self.values = values

    def vanishes(self, polynomial: fmpq_mpoly) -> bool:
        return False

    def sign(self, polynomial: fmpq_mpoly) -> int:
        value = polynomial(*self.values)
        return int(value > 0) - int(value < 0)

    def simplified(self, parameter: "Symbolic") -> Number:
        """The parameter itself, or its value if that is a known fraction here."""
        return parameter

    def without_notes(self) -> "Viewpoint":
        """The same place, for questions whose answers are known not to change nearby."""
        return self


class FunctionField:
    """ℚ(t₀, t₁, …) for one computation. `symbols` are the parameters, from which every other element is computed."""

    def __init__(self, count: int = 1) -> None:
        self.ring = fmpq_mpoly_ctx.get(("t", count))
        self.symbols = [Symbolic(generator, self.ring.constant(1), self) for generator in self.ring.gens()]
        self._viewpoints: list[Viewpoint] = []

    @property
    def viewpoint(self) -> Viewpoint:
        """The one of the innermost `seen_from`. Outside of any, nothing can be compared."""
        return self._viewpoints[-1]

    @contextmanager
    def seen_from(self, viewpoint: Viewpoint) -> Iterator[None]:
        self._viewpoints.append(viewpoint)
        try:
            yield
        finally:
            self._viewpoints.pop()

    def quotient(self, top: fmpq_mpoly, bottom: fmpq_mpoly) -> Number:
        """From coprime polynomials. A constant becomes a plain fraction again, which keeps the fast routes open."""
        if top.is_zero():
            return ZERO
        if top.is_constant() and bottom.is_constant():
            return top.leading_coefficient() / bottom.leading_coefficient()
        if len(top) + len(bottom) > MAX_TERMS:
            raise LimitError(
                f"a closed form has grown past the limit of {MAX_TERMS:,} terms. Keep fewer parameters symbolic."
            )
        leading = bottom.leading_coefficient()
        return Symbolic(top, bottom, self) if leading == 1 else Symbolic(top / leading, bottom / leading, self)

    def polynomial(self, plain: fmpq_poly) -> Number:
        """A polynomial in the field's one parameter, as an element."""
        return self.quotient(from_univariate(plain), self.ring.constant(1))


def field_of(values: Numbers) -> FunctionField | None:
    """The field of an array's entries, or None if they are all fractions."""
    return next((value.field for value in values.flat if isinstance(value, Symbolic)), None)


def univariate(polynomial: fmpq_mpoly) -> fmpq_poly:
    """A polynomial of one parameter in FLINT's type for those, which has roots and derivatives."""
    coefficients, length = polynomial.coeffs()[::-1], int(polynomial.total_degree()) + 1
    if len(coefficients) < length:
        coefficients = [ZERO] * length
        for (power,), value in polynomial.terms():
            coefficients[int(power)] = value
    # Given fractions, FLINT would rescale the whole polynomial for each one.
    tops, bottom = fmpq_mat(1, len(coefficients), coefficients).numer_denom()
    return fmpq_poly(fmpz_poly(tops.entries()), bottom)


def from_univariate(polynomial: fmpq_poly) -> fmpq_mpoly:
    """The inverse of `univariate`."""
    return fmpq_mpoly_ctx.get(("t", 1)).from_dict({(power,): value for power, value in enumerate(polynomial.coeffs())})


def _cancelled(first: fmpq_mpoly, second: fmpq_mpoly) -> tuple[fmpq_mpoly, fmpq_mpoly]:
    """Both polynomials, divided by their greatest common divisor."""
    if first.is_constant() or second.is_constant() or (common := first.gcd(second)).is_constant():
        return first, second
    return first / common, second / common


class Symbolic:
    """top / bottom in lowest terms, with a monic bottom. Never a constant."""

    __slots__ = ("bottom", "field", "top")

    def __init__(self, top: fmpq_mpoly, bottom: fmpq_mpoly, field: FunctionField) -> None:
        self.top, self.bottom, self.field = top, bottom, field

    def __repr__(self) -> str:
        return str(self.top) if self.bottom.is_constant() else f"({self.top})/({self.bottom})"

    def height_bits(self) -> int:
        """A measure of size that adds up under multiplication, as the length of a fraction does."""
        return sum(
            1000 * int(part.total_degree()) + max(value.height_bits() for value in part.coeffs())
            for part in (self.top, self.bottom)
        )

    def __add__(self, other: Number) -> Number:
        if isinstance(other, _PLAIN):
            return self.field.quotient(self.top + self.bottom * other, self.bottom) if other else self
        if not isinstance(other, Symbolic):
            return NotImplemented
        if self.bottom == other.bottom:
            total = self.top + other.top
            return self.field.quotient(*_cancelled(total, self.bottom))
        # Only a factor that both denominators share can cancel from the sum.
        shared = self.bottom.gcd(other.bottom)
        own, theirs = self.bottom / shared, other.bottom / shared
        total, shared = _cancelled(self.top * theirs + other.top * own, shared)
        return self.field.quotient(total, own * theirs * shared)

    def __mul__(self, other: Number) -> Number:
        if isinstance(other, _PLAIN):
            return Symbolic(self.top * other, self.bottom, self.field) if other else ZERO
        if not isinstance(other, Symbolic):
            return NotImplemented
        (own, below), (theirs, under) = _cancelled(self.top, other.bottom), _cancelled(other.top, self.bottom)
        return self.field.quotient(own * theirs, below * under)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Symbolic":
        return Symbolic(-self.top, self.bottom, self.field)

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    def __truediv__(self, other: Number) -> Number:
        return self * (fmpq(1) / other)

    def __rtruediv__(self, other: Number) -> Number:
        if not self:
            raise ZeroDivisionError
        return self.field.quotient(self.bottom, self.top) * other

    def __pow__(self, exponent: int) -> Number:
        return (
            self.field.quotient(self.top**exponent, self.bottom**exponent) if exponent >= 0 else (1 / self) ** -exponent
        )

    def __bool__(self) -> bool:
        return not self.field.viewpoint.vanishes(self.top)

    def __abs__(self) -> "Symbolic":
        return -self if self < 0 else self

    def _compared(self, other: Number) -> int:
        difference = self - other
        if not isinstance(difference, Symbolic):
            return int(difference > 0) - int(difference < 0)
        viewpoint = self.field.viewpoint
        return viewpoint.sign(difference.top) * viewpoint.sign(difference.bottom)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (*_PLAIN, Symbolic)) and not (self - other)

    def __lt__(self, other: Number) -> bool:
        return self._compared(other) < 0

    def __le__(self, other: Number) -> bool:
        return self._compared(other) <= 0

    def __gt__(self, other: Number) -> bool:
        return self._compared(other) > 0

    def __ge__(self, other: Number) -> bool:
        return self._compared(other) >= 0


def common_denominator(values: Numbers) -> Number:
    """The least polynomial that clears the denominators of an array."""
    if (field := field_of(values)) is None:
        return fmpq(1)
    common, *others = (value.bottom for value in values.flat if isinstance(value, Symbolic))
    for bottom in others:
        common *= _cancelled(bottom, common)[0]
    return field.quotient(common, field.ring.constant(1))
