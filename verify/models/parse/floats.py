"""Reads floats as the numbers that were meant, and says what the digits of a number show of its rounding.

The rule is specified in docs/reference/floats.md.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from flint import fmpq

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Floats, Mask, Numbers, from_float, vector
from verify.models.parse.expressions import DECIMAL, evaluate, parse_entry
from verify.models.parse.raw import RawArray

CHANGES_LISTED = 20
_LONG_DIGITS = 13


class Precision(NamedTuple):
    """What counts as rounding, and as a simple fraction, for one width of float."""

    typed_digits: int
    """A float that prints in this many digits may have been typed, so it is allowed no noise."""
    noise: float
    """The relative error that a few operations leave."""
    row_noise: float
    """That of a softmax, which `exp` makes larger when it is computed from logarithms."""
    simple_product: float
    """p/q is simple if pq is below this, which makes a match by chance rare."""
    short_digits: int


PRECISIONS = {
    8: Precision(typed_digits=15, noise=2.0**-49, row_noise=2.0**-43, simple_product=1e9, short_digits=10),
    4: Precision(typed_digits=7, noise=2.0**-22, row_noise=2.0**-21, simple_product=1e4, short_digits=4),
    2: Precision(typed_digits=4, noise=2.0**-10, row_noise=2.0**-10, simple_product=30, short_digits=2),
}


@dataclass
class Changes:
    """What reading floats changed: the first few changes in full, and a count of them all."""

    listed: list[str] = field(default_factory=list)
    count: int = 0

    def add(self, description: str) -> None:
        if description not in self.listed:
            self.count += 1
            if len(self.listed) < CHANGES_LISTED:
                self.listed.append(description)

    def lines(self) -> tuple[str, ...]:
        unlisted = self.count - len(self.listed)
        return (*self.listed, *([f"and {unlisted:,} more changes of the size of rounding"] if unlisted else []))


def meant(floats: RawArray, key: str, changes: Changes) -> Numbers:
    """The exact numbers that an array of floats stands for."""
    if floats.dtype.itemsize not in PRECISIONS:
        floats = floats.astype(np.float64)
    precision = PRECISIONS[floats.dtype.itemsize]
    values, positions = np.unique(floats, return_inverse=True)
    if not np.isfinite(values).all():
        raise InputError(f"{values[~np.isfinite(values)][0]} is not a finite number.")
    sizes = np.abs(values.astype(np.float64))
    numerators, denominators = _simple_fractions(sizes, precision)
    exact = vector(map(parse_entry, map(str, values.tolist() if floats.dtype == np.float64 else values)))
    for index in np.flatnonzero((denominators > 0) | _may_be_short(sizes, precision)).tolist():
        value, printed, typed = values[index], str(values[index]), exact[index]
        simple = fmpq(int(numerators[index]), int(denominators[index])) if denominators[index] else None
        better = _better_than_printed(value, printed, simple, precision)
        if better is not None and better != typed:
            exact[index] = better
            changes.add(f"{key}: {printed} was read as {better}")
    return exact[positions].reshape(floats.shape)


def _may_be_short(sizes: Floats, precision: Precision) -> Mask:
    """A quick, generous test for being near a short decimal. Most long floats are not, and need no second look."""
    with np.errstate(all="ignore"):
        scaled = sizes / 10.0 ** (np.floor(np.log10(sizes)) - precision.short_digits)
        return np.asarray(~(np.abs(scaled - np.rint(scaled)) > 4 * precision.noise * scaled) | (sizes < 1e-290))


def _better_than_printed(value: np.floating, printed: str, simple: fmpq | None, precision: Precision) -> fmpq | None:
    """The simple fraction or short decimal that the float stands for, or None if it is to be read as printed."""
    digits = significant_digits(printed)
    if digits <= precision.short_digits:
        return None
    candidate = evaluate(f"{float(value):.{precision.short_digits}g}", {}) if simple is None else simple
    if simple is not None and value < 0:
        candidate = -simple
    if digits <= precision.typed_digits:
        return candidate if type(value)(float(candidate)) == value else None
    # Just below 1 is where a discount lives, and there the last digit matters.
    if candidate == 1 and value < 1:
        return None
    return candidate if abs(float(candidate) - float(value)) <= precision.noise * abs(float(value)) else None


def significant_digits(printed: str) -> int:
    return len(printed.lower().partition("e")[0].replace(".", "").strip("+-0"))


def _simple_fractions(values: Floats, precision: Precision) -> tuple[Floats, Floats]:
    """Numerators and denominators of the first convergent of each value that is simple and within the noise.

    The convergents of x = [a₀; a₁, …] are pₖ/qₖ, with (pₖ, qₖ) = aₖ(pₖ₋₁, qₖ₋₁) + (pₖ₋₂, qₖ₋₂). Where none will do, the
    denominator is 0.
    """
    found = np.zeros((2, len(values)))
    active = np.flatnonzero(values > 1 / precision.simple_product)
    rest = values[active]
    previous, current = np.tile([[0.0], [1.0]], len(active)), np.tile([[1.0], [0.0]], len(active))
    with np.errstate(all="ignore"):
        while len(active):
            whole = np.floor(rest)
            previous, current = current, whole * current + previous
            simple = current[0] * current[1] <= precision.simple_product
            close = simple & (np.abs(current[0] / current[1] - values[active]) <= precision.noise * values[active])
            found[:, active[close]] = current[:, close]
            going = simple & ~close
            active, rest = active[going], 1 / (rest - whole)[going]
            previous, current = previous[:, going], current[:, going]
    return found[0], found[1]


def is_print_of(text: str, width: type[np.floating]) -> bool:
    """Whether a decimal is what a float of this width shows, at its shortest or when rounded to as many digits."""
    with np.errstate(all="ignore"):
        nearest = width(text)
    shown = (str(nearest), f"{float(nearest):.{max(significant_digits(text), 1) - 1}e}")
    return bool(np.isfinite(nearest)) and (text in shown or parse_entry(text) in map(parse_entry, shown))


def as_rounded_float(raw: object) -> np.floating | None:
    """The float behind an entry that shows signs of rounding, as a NumPy scalar of its width; otherwise None.

    Text counts if a program could have printed it from a float, and it is too long for a person to have typed.
    """
    if isinstance(raw, np.floating) and not isinstance(raw, float):
        return raw if from_float(float(raw)) != parse_entry(str(raw)) else None
    if not isinstance(raw, str | float):
        return None
    try:
        text, raw = str(raw) if isinstance(raw, str) else repr(float(raw)), float(raw)
    except ValueError:
        return None
    if significant_digits(text) < _LONG_DIGITS or not (text == repr(raw) or is_print_of(text, np.float64)):
        return None
    # `tolist` widens float32 and keeps its rounding.
    return np.float32(raw) if abs(raw) < 1e38 and float(np.float32(raw)) == raw else np.float64(raw)


def precision_of(entry: object) -> Precision:
    """The precision of a NumPy float's width, and for anything else that of Python's floats."""
    return PRECISIONS.get(entry.dtype.itemsize if isinstance(entry, np.floating) else 8, PRECISIONS[8])


def printed_text(raw: object) -> str | None:
    """The text of an entry that is a float, a whole number or a decimal. A fraction has none: it is never rounded."""
    if isinstance(raw, str):
        return raw if DECIMAL.fullmatch(raw) else None
    return str(raw) if isinstance(raw, float | np.floating) or (isinstance(raw, int) and abs(raw) <= 1) else None


class Digits(NamedTuple):
    """The length of a number, counted in both ways that programs round to. Zeros at the end do not count."""

    decimals: int
    significant: int

    @classmethod
    def of(cls, text: str) -> "Digits":
        mantissa, _, exponent = text.lower().partition("e")
        decimals = len(mantissa.partition(".")[2].rstrip("0")) - int(float(exponent or 0))
        significant = significant_digits(mantissa)
        return cls(decimals if significant else 0, significant)

    @classmethod
    def longest(cls, lengths: Iterable["Digits"]) -> "Digits":
        lengths = list(lengths)
        return cls(max(length.decimals for length in lengths), max(length.significant for length in lengths))

    def errors(self, values: Floats) -> Floats:
        """Half a unit in the last place, whether the values were printed to these decimals or significant digits."""
        with np.errstate(divide="ignore"):
            last_place = np.floor(np.log10(np.abs(values))) + 1 - self.significant
        return 10.0 ** np.maximum(last_place, -self.decimals) / 2
