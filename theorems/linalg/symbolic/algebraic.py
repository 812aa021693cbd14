"""Real algebraic numbers: isolating the roots of a polynomial exactly, comparing them, and taking signs at them."""

from functools import total_ordering
from itertools import pairwise

from flint import arb, arb_poly, fmpq, fmpq_poly, fmpz, fmpz_poly

from theorems.linalg.numbers.arrays import ONE, magnitude, power_of_two
from theorems.linalg.numbers.balls import precision


def _sign(value: fmpq) -> int:
    return int(value > 0) - int(value < 0)


@total_ordering
class Algebraic:
    """The one root of an irreducible polynomial in (low, high); or a fraction, for which low = high."""

    def __init__(self, polynomial: fmpz_poly | list[fmpz], low: fmpq, high: fmpq) -> None:
        self.polynomial, self.low, self.high = fmpz_poly(polynomial), low, high
        self._sign_below = _sign(self.polynomial(low))

    def __reduce__(self) -> tuple[type["Algebraic"], tuple[list[fmpz], fmpq, fmpq]]:
        return Algebraic, (self.polynomial.coeffs(), self.low, self.high)

    @classmethod
    def of(cls, value: fmpq) -> "Algebraic":
        return cls(fmpz_poly([-value.p, value.q]), value, value)

    @property
    def rational(self) -> bool:
        return self.polynomial.degree() == 1

    def halve(self) -> None:
        """Keep the half of the interval that has the root."""
        if self.rational:
            return
        middle = (self.low + self.high) / 2
        if _sign(self.polynomial(middle)) == self._sign_below:
            self.low = middle
        else:
            self.high = middle

    def narrowed(self, bits: int) -> "Algebraic":
        """With its interval cut to this relative width. An irrational number is not 0, so this ends."""
        while (self.high - self.low) * power_of_two(bits) > min(abs(self.low), abs(self.high)):
            self.halve()
        return self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Algebraic) or self.polynomial != other.polynomial:
            return False
        low, high = max(self.low, other.low), min(self.high, other.high)
        return low <= high and self.polynomial(low) * self.polynomial(high) <= 0

    def __lt__(self, other: "Algebraic") -> bool:
        if self == other:
            return False
        while not (self.high < other.low or other.high < self.low):
            self.halve()
            other.halve()
        return self.high < other.low

    def is_root_of(self, polynomial: fmpq_poly) -> bool:
        """Whether the polynomial shares a factor with this number's own, which is irreducible."""
        # A modular gcd, because a remainder over the fractions grows enormous.
        return polynomial.numer().gcd(self.polynomial).degree() > 0

    def sign_of(self, polynomial: fmpq_poly) -> int:
        """The sign of a polynomial at this number. If it is not 0, a narrow enough interval shows it."""
        if self.rational:
            return _sign(polynomial(self.low))
        if self.is_root_of(polynomial):
            return 0
        bits, integers = 32, polynomial.numer()
        while True:
            self.narrowed(bits)
            with precision(2 * bits + 64):
                value = arb_poly(integers)(arb(self.low).union(arb(self.high)))
                if value > 0 or value < 0:
                    return 1 if value > 0 else -1
            bits *= 2


def _root_bound(polynomial: fmpz_poly) -> fmpq:
    """A power of two above the size of every root, by Fujiwara's bound 2 · max |aₖ / aₙ|^(1 / (n − k))."""
    *rest, leading = polynomial.coeffs()
    degree = len(rest)
    exponents = [magnitude(fmpq(value, leading)) // (degree - power) + 1 for power, value in enumerate(rest) if value]
    return power_of_two(2 + max([0, *exponents]))


def _sign_changes(polynomial: fmpz_poly, low: fmpq, high: fmpq) -> int:
    """Descartes' bound on the number of roots in (low, high). It is exact when it is 0 or 1."""
    on_unit_interval = fmpq_poly(polynomial)(fmpq_poly([low, high - low])).numer()
    signs = [value > 0 for value in fmpz_poly(on_unit_interval.coeffs()[::-1])(fmpz_poly([1, 1])).coeffs() if value]
    return sum(first != second for first, second in pairwise(signs))


def real_roots(polynomial: fmpq_poly, low: fmpq | None, high: fmpq | None) -> list[Algebraic]:
    """The distinct roots strictly between two fractions, in no order. None stands for no end."""
    integers = polynomial.numer()
    low, high = -_root_bound(integers) if low is None else low, _root_bound(integers) if high is None else high
    if low >= high or not _sign_changes(integers, low, high):
        return []
    roots = []
    for factor, _ in integers.factor()[1]:
        if factor.degree() == 1:
            if low < (root := -factor[0] * ONE / factor[1]) < high:
                roots.append(Algebraic.of(root))
            continue
        intervals = [(low, high)]
        for start, end in intervals:
            if (count := _sign_changes(factor, start, end)) == 1:
                roots.append(Algebraic(factor, start, end))
            elif count:
                intervals += [(start, (start + end) / 2), ((start + end) / 2, end)]
    return roots


def between(low: Algebraic | None, high: Algebraic | None) -> fmpq:
    """A short fraction strictly between two numbers, in the middle half of the gap. None stands for no end."""
    if high is None:
        return fmpq(0 if low is None else low.high.floor() + 1)
    if low is None:
        return fmpq(high.low.ceil() - 1)
    if not low < high:
        raise ValueError("an interval is empty")
    unit = power_of_two(magnitude(high.low - low.high) - 3)
    return ((low.high + high.low) / 2 / unit).floor() * unit
