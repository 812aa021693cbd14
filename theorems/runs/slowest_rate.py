"""Encloses the least |Re λ| of a stable matrix C, by proving C + rI stable and unstable for two nearby rates r."""

from contextlib import suppress

from flint import fmpq

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import magnitude, round_down, round_up
from theorems.linalg.numbers.block import Block, scalar
from theorems.linalg.spectra.stability import FLOAT_BITS, modes, stability

_DIGITS, _BITS = 7, 256
_LONG_FLOATS_UP_TO = 40
"""With more weights, the rate has only the digits that machine floats can prove."""


def slowest_rate(matrix: Block, estimate: fmpq) -> tuple[fmpq, fmpq] | None:
    """None if no enclosure near the estimate is proved."""
    if len(matrix) <= _LONG_FLOATS_UP_TO:
        return _within(matrix, estimate, _DIGITS) or _within(matrix, -modes(matrix, _BITS).growth, _DIGITS)
    if estimate <= 0:
        return None
    # Floats lose a digit for each by which the rate lies below the largest entries.
    digits = 12 + (magnitude(estimate) - matrix.magnitude) * 3 // 10
    return _within(matrix, estimate, min(digits, _DIGITS), FLOAT_BITS) if digits > 0 else None


def _within(matrix: Block, rate: fmpq, digits: int, most_bits: int | None = None) -> tuple[fmpq, fmpq] | None:
    identity, short, share = Block.identity(len(matrix)), matrix.rounded(_BITS), fmpq(1, 10**digits)
    ends = round_down(rate * (1 - share), 28), round_up(rate * (1 + share), 28)
    with suppress(UndecidedError):
        verdicts = [stability(short + identity * scalar(end), most_bits).verdict for end in ends]
        if rate > 0 and verdicts == ["stable", "unstable"]:
            return ends
    return None
