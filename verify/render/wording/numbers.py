"""Numbers for people: fractions where they are short, and otherwise a few digits, at any magnitude."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from typing import Any, Literal, TypeAlias

from flint import fmpq

from theorems.linalg.numbers.arrays import magnitude
from verify.results.values import Array, Enclosure, as_flint
from verify.support.decimals import DIGITS, decimal

SHORT_FRACTION = 9
"""The most characters that a fraction has if it is to be shown as one."""
Real: TypeAlias = int | float | Fraction | fmpq | Enclosure
Notation = Literal["decimals", "fractions", "rounded"]
"""Exact decimals, short fractions, or decimals with a fixed number of digits."""

_DECIMALS_ONLY = ContextVar("decimals only", default=False)


@contextmanager
def decimals_only(wanted: bool = True) -> Iterator[None]:
    """No number is written as a fraction meanwhile."""
    token = _DECIMALS_ONLY.set(wanted)
    try:
        yield
    finally:
        _DECIMALS_ONLY.reset(token)


def _exact(value: int | Fraction | fmpq) -> fmpq:
    return as_flint(value) if isinstance(value, Fraction) else fmpq(value)


def _exact_decimal(exact: fmpq, digits: int) -> str | None:
    """The number as a decimal with nothing rounded away, if there is a short one."""
    places = next((places for places in range(16) if exact.height_bits() < 64 and 10**places % int(exact.q) == 0), None)
    if places is not None and (length := len(str(abs((exact * 10**places).p)))) <= max(digits, SHORT_FRACTION + 5):
        return decimal(exact, length)
    return None


def notation_of(values: Iterable[Real], digits: int = DIGITS, longest: int = SHORT_FRACTION) -> Notation:
    """The first notation that suits all of some numbers, so that they can be compared at a glance."""
    numbers = []
    for value in values:
        if isinstance(value, Enclosure):
            return "rounded"
        if not isinstance(value, float):
            numbers.append(_exact(value))
    if all(_exact_decimal(number, digits) for number in numbers):
        return "decimals"
    short = all(number.height_bits() < 64 and len(str(abs(number))) <= longest for number in numbers)
    return "fractions" if short and not _DECIMALS_ONLY.get() else "rounded"


def shown(value: Real, digits: int = DIGITS, notation: Notation | None = None) -> str:
    """An exact number, an enclosure or a float. Trailing zeros are dropped only from a decimal that is exact."""
    if isinstance(value, float):
        return f"{value + 0.0:.{digits}g}"
    if isinstance(value, Enclosure):
        return _enclosure(as_flint(value.low), as_flint(value.high), digits)
    exact, notation = _exact(value), notation or notation_of([value], digits)
    if notation == "fractions":
        return str(exact)
    return (notation == "decimals" and _exact_decimal(exact, digits)) or decimal(exact, digits)


def _enclosure(low: fmpq, high: fmpq, digits: int) -> str:
    """As many digits of the middle as the width supports, or else both ends, rounded outwards."""
    if low <= 0 <= high and low != high:
        return f"0 ± {decimal(max(-low, high) * fmpq(11, 10), 2)}"
    middle = (low + high) / 2
    while digits > 2 and (high - low) * 10**digits > 2 * abs(middle):
        digits -= 1
    if (high - low) * 10**digits <= 2 * abs(middle):
        return decimal(middle, digits)
    return f"{decimal(shortened(low, up=False))} to {decimal(shortened(high, up=True))}"


def shortened(value: fmpq, up: bool) -> fmpq:
    """A number other than 0, rounded up or down to the digits that are usually shown."""
    unit = fmpq(10) ** (magnitude(abs(value)) * 30103 // 100000 - DIGITS - 2)
    while abs(value) / unit >= 10**DIGITS:
        unit *= 10
    return ((value / unit).ceil() if up else (value / unit).floor()) * unit


def rounded_towards(value: fmpq, up: bool) -> str:
    """A positive bound, shortened in the direction that keeps it true."""
    if value.height_bits() < 30 and len(str(value)) <= SHORT_FRACTION and notation_of([value]) != "rounded":
        return shown(value)
    return decimal(shortened(value, up))


def shortest(value: Fraction) -> str:
    """A setting, such as 1/4096 or 0.003: as a decimal, unless the fraction is much shorter."""
    fraction, text = str(as_flint(value)), shown(value, 9)
    return fraction if len(fraction) + 1 < len(text) and not _DECIMALS_ONLY.get() else text


def exact_and_decimal(value: Fraction) -> str:
    """The fraction itself wherever a line can hold it."""
    exact = as_flint(value)
    if exact.q == 1 or exact.height_bits() > 64 or _DECIMALS_ONLY.get():
        return shown(value)
    return f"{exact} ≈ {decimal(exact)}"


def leading(values: Sequence[Real] | Array, most: int) -> list[Real]:
    """The first entries of a vector."""
    entry = values.for_display if isinstance(values, Array) else values.__getitem__
    return [entry(index) for index in range(min(len(values), most))]


def shown_list(
    values: Sequence[Real] | Array,
    most: int = 8,
    digits: int = DIGITS,
    notation: Notation | None = None,
    whole: Array | None = None,
) -> str:
    """The first entries of a vector. If `values` is only its start, `whole` is all of it, perhaps less sharply."""
    first = leading(values, most)
    notation = notation or notation_of(first, digits)
    entries = ", ".join(shown(entry, digits, notation) for entry in first)
    rest = elision(values if whole is None else whole, most, lambda value: shown(value, digits))
    return entries if len(values) == 1 else f"({entries}{rest})"


def elision(values: Sequence[Any] | Array, most: int, show: Callable[[Any], str]) -> str:
    """What stands for the entries after the first `most`: their count, and how far they reach if that is surprising.

    It is surprising if they pass the range of those shown by more than half the largest of those in size.
    """
    if len(values) <= most:
        return ""
    text = f", … {len(values) - most:,} more"
    ends = [end for value in leading(values, most) for end in _ends(value)]
    if (margin := max(map(abs, ends)) / 2) == math.inf:
        return text
    least, greatest = _extremes(values, most)
    if _ends(least)[1] < min(ends) - margin:
        text += f", down to {show(least)}"
    if _ends(greatest)[0] > max(ends) + margin:
        text += f", up to {show(greatest)}"
    return text


def _ends(value: Any) -> tuple[Any, Any]:
    """The least and the greatest that it can be. A long fraction is cut short, since its sums would be slow."""
    if isinstance(value, Fraction) and (spare := min(value.as_integer_ratio(), key=abs).bit_length() - 200) > 0:
        value = Fraction(value.numerator >> spare, value.denominator >> spare)
    return (value.low, value.high) if isinstance(value, Enclosure) else (value, value)


def _extremes(values: Sequence[Any] | Array, start: int) -> tuple[Any, Any]:
    """The least and the greatest entry from `start` on."""
    if not isinstance(values, Array):
        return min(values[start:], key=_ends), max(values[start:], key=_ends)
    # The entries share a denominator, so their numerators order them at any magnitude.
    numerators = values.block.numerators[start:]
    return values.for_display(start + int(numerators.argmin())), values.for_display(start + int(numerators.argmax()))


def shown_entries(values: Array, digits: int, notation: Notation | None = None) -> list[str]:
    """Every entry of a vector. Where an enclosure is far tighter than the digits shown, its float will do."""
    if values.exact:
        entries = leading(values, len(values))
        notation = notation or notation_of(entries, digits)
        return [shown(entry, digits, notation) for entry in entries]
    block, floats = values.block, values.to_numpy()
    sharp = (abs(block.numerators) > block.radii * 10 ** (digits + 1)) & (abs(floats) > 1e-300) & (abs(floats) < 1e300)
    return [shown(near if sharp[index] else values[index], digits) for index, near in enumerate(floats.tolist())]


def shown_array(array: Array, most: int = 8) -> str:
    if len(array.shape) == 1:
        return shown_list(array, most)
    notation = notation_of(entry for row in array[:most] for entry in leading(row, most))
    rows = [shown_list(row, most, notation=notation) for row in array[:most]]
    return f"[{', '.join(rows)}{', …' if len(array) > most else ''}]"
