"""The constant step that leaves the least expected error after a given number of steps."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache

from flint import fmpq

_HALVINGS = 50
_WORSE = 3
_STILL = 0.5
"""The scan may end once the steps, times the fastest rate, add up to less than this: the weights then hardly move."""


def steps_to_try(error: Callable[[fmpq], float], largest: float, reach: float) -> list[fmpq]:
    """Steps of two digits, among which the best is found. They halve from twice the largest step, and then close in.

    `reach` is the length of a run times the fastest rate of the mean update.
    """
    error, tried = cache(error), []

    def attempt(size: float) -> None:
        tried.append(fmpq(*Fraction(f"{size:.2g}").as_integer_ratio()))

    for halvings in range(_HALVINGS):
        attempt(2 * largest / 2**halvings)
        best = min(tried, key=error)
        if (
            len(tried) > _WORSE + 2
            and float(tried[-1]) * reach < _STILL
            and error(best) < math.inf
            and best not in tried[-_WORSE:]
        ):
            break
    for power in (2, 4, 8, 16):
        best = min(tried, key=error)
        for sign in (-1, 1):
            attempt(float(best) * 2 ** (sign / power))
    return sorted(set(tried))
