"""Encloses the least |Re λ| of a stable matrix C, by proving C + rI stable and unstable for two nearby rates r."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from flint import fmpq

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import magnitude, round_down, round_up
from theorems.linalg.numbers.block import Block, scalar
from theorems.linalg.numbers.doubles import Doubles
from theorems.linalg.spectra.float_stability import GradedSystem
from theorems.linalg.spectra.stability import Stability, modes, stability

_DIGITS, _BITS = 7, 256
_LONG_FLOATS_UP_TO = 40
"""With more weights, the rate has only the digits that machine floats can prove."""


def slowest_rate(matrix: Block, estimate: fmpq) -> tuple[fmpq, fmpq] | None:
    """None if no enclosure near the estimate is proved."""
    if len(matrix) <= _LONG_FLOATS_UP_TO:
        short = matrix.rounded(_BITS)
        found = _within(short, estimate, _DIGITS, stability)
        return found or _within(short, -modes(matrix, _BITS).growth, _DIGITS, stability)
    # Floats lose a digit for each by which the rate lies below the largest entries.
    most = min(12 + (magnitude(estimate) - matrix.magnitude) * 3 // 10, _DIGITS)
    return next(filter(None, (_within(matrix, estimate, digits, _in_floats) for digits in range(most, 0, -2))), None)


def _in_floats(matrix: Block) -> Stability:
    return GradedSystem(Doubles.enclosing(matrix).dense, None, np.ones(len(matrix))).stability


def _within(matrix: Block, rate: fmpq, digits: int, decide: Callable[[Block], Stability]) -> tuple[fmpq, fmpq] | None:
    identity, share = Block.identity(len(matrix)), fmpq(1, 10**digits)
    ends = round_down(rate * (1 - share), 28), round_up(rate * (1 + share), 28)
    with suppress(UndecidedError):
        if rate > 0 and [decide(matrix + identity * scalar(end)).verdict for end in ends] == ["stable", "unstable"]:
            return ends
    return None
