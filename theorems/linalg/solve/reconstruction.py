"""From long binary approximations to the fractions behind them. The result is a proposal: callers multiply back."""

from collections.abc import Iterator

from flint import fmpz, fmpz_mat

from theorems.linalg.numbers.arrays import Numbers, vector
from theorems.linalg.numbers.block import Block

SLACK_BITS = 24
"""An approximation may be wrong in this many of its last bits."""
_DIRECT_BITS = 1024


def precisions(likely_enough: int) -> Iterator[int]:
    """Precisions to try. Structured systems have short answers, and generic ones need about `likely_enough` bits."""
    bits, likely_enough = 256, max(likely_enough, 0)
    while 12 * bits < likely_enough:
        yield bits
        bits *= 4
    yield from (likely_enough + 256, 2 * likely_enough + 512)


def rationalize(approximations: Numbers, bits: int) -> Block | None:
    """Fractions with one short denominator that explain approximations / 2^bits, or None if there are none.

    Each entry is multiplied by the denominator found so far. Where that gives no integer, the continued fraction of
    what is left gives the missing factor.
    """
    denominator, half = fmpz(1), fmpz(1) << (bits - 1)
    numerators: list[fmpz] = []
    for approximation in approximations.flat:
        scaled = denominator * approximation
        nearest = (scaled + half) >> bits
        remainder = abs(scaled - (nearest << bits))
        if remainder > denominator << SLACK_BITS:
            noise = denominator.bit_length() + SLACK_BITS
            factor = _denominator_of(remainder >> noise, bits - noise)
            denominator *= factor
            if not factor or 2 * (denominator.bit_length() + SLACK_BITS) > bits:
                return None
            numerators = [numerator * factor for numerator in numerators]
            nearest = (scaled * factor + half) >> bits
        numerators.append(nearest)
    return Block(vector(map(int, numerators)).reshape(approximations.shape), int(denominator))


def _denominator_of(numerator: fmpz, bits: int) -> fmpz:
    """The denominator of the last convergent of numerator / 2^bits that the precision supports."""
    steps, _, _ = _euclid(fmpz(1) << bits, numerator, bits // 2)
    return abs(steps[1, 1])


def _euclid(larger: fmpz, smaller: fmpz, stop: int) -> tuple[fmpz_mat, fmpz, fmpz]:
    """Euclid's steps, as a matrix, until the smaller number has at most `stop` bits; and the two numbers left.

    The leading digits decide the first steps, so recursing on them makes this nearly linear in the length.
    """
    steps = fmpz_mat([[1, 0], [0, 1]])
    while smaller.bit_length() > stop:
        length = larger.bit_length()
        if length <= _DIRECT_BITS:
            direct, larger, smaller = _euclid_directly(int(larger), int(smaller), stop)
            return direct * steps, larger, smaller
        gain = min(length - stop - 2, length // 4)
        dropped = length - 2 * gain - 16
        if gain > 8 and smaller.bit_length() > length - gain:
            leading, _, _ = _euclid(larger >> dropped, smaller >> dropped, gain + 16)
        else:
            leading = fmpz_mat([[0, 1], [1, -(larger // smaller)]])
        rows = []
        for first, second in leading.tolist():
            value = first * larger + second * smaller
            rows.append((value, first, second) if value >= 0 else (-value, -first, -second))
        rows.sort(reverse=True)
        steps = fmpz_mat([list(row[1:]) for row in rows]) * steps
        larger, smaller = rows[0][0], rows[1][0]
    return steps, larger, smaller


def _euclid_directly(larger: int, smaller: int, stop: int) -> tuple[fmpz_mat, fmpz, fmpz]:
    """The same as `_euclid`, one quotient at a time, which is quicker for short numbers."""
    a, b, c, d = 1, 0, 0, 1
    while smaller >> stop:
        quotient, remainder = divmod(larger, smaller)
        larger, smaller, a, b, c, d = smaller, remainder, c, d, a - quotient * c, b - quotient * d
    return fmpz_mat([[a, b], [c, d]]), fmpz(larger), fmpz(smaller)
