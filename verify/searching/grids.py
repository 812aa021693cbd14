"""The numbers that candidates are made of: short lists of simple fractions, simplest first."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import gcd, lcm, log2

import numpy as np

from theorems.linalg.numbers.arrays import Floats

Row = tuple[Fraction, ...]
LARGEST = 100
_TOTALS = (1, 2, 3, 4, 5, 10, 20, 100)
_SHARES = (*range(1, 10), 18, 19, 98, 99)
_OUTCOMES = 3
"""The most that one row of probabilities spreads over, unless it must cover them all."""
_SIZES = {"features": "0 1 2 3 4 5 6 7 8 9 10 20 1/2 1/10", "reward": "0 1 2"}
_PROPORTIONS = {
    "discount": "0 1/2 2/3 3/4 4/5 9/10 19/20 99/100",
    "lambda": "0 1 1/2 1/3 2/3 1/4 3/4 1/10 9/10 99/100",
}


@dataclass(frozen=True, eq=False)
class OptionList:
    """The options for one number, or for one row of probabilities."""

    options: list[Row]
    costs: Floats
    chances: Floats
    floats: Floats
    """A row for each option."""
    sums_to_one: bool

    def __len__(self) -> int:
        return len(self.options)

    @property
    def example(self) -> Row:
        """A row that lies well inside the range, and has no zeros."""
        width = self.floats.shape[1]
        return (Fraction(1, width if self.sums_to_one else 3),) * width

    def nearest(self, row: Floats) -> int:
        """The number of the option that is nearest to a row."""
        if self.sums_to_one and row.any():
            row = row / row.sum()
        return int(abs(self.floats - row).sum(axis=1).argmin())


def _cost(row: Row) -> float:
    """About the bits needed to write it, and less for a row, whose entries determine one another."""
    written = [x for x in row if x]
    bits = sum(1 + log2(abs(x.numerator) * x.denominator) + (x < 0) / 4 + (x.denominator > 1) / 2 for x in written)
    return bits / max(len(written), 1) ** 0.5


def _grid(rows: Iterable[Row], largest: int, chance: Callable[[Row], float], sums_to_one: bool = False) -> OptionList:
    """The rows whose numerators and denominators are at most `largest`. `chance` weights each in random draws."""
    ordered = sorted(dict.fromkeys(rows), key=_cost)
    # The simplest always stays, as a behaviour with three actions cannot do without thirds.
    options = ordered[:1] + [
        row for row in ordered[1:] if all(max(abs(x.numerator), x.denominator) <= largest for x in row)
    ]
    chances = np.array([chance(row) for row in options])
    costs = np.array([_cost(row) for row in options])
    return OptionList(options, costs, chances / chances.sum(), np.array(options, dtype=float), sums_to_one)


@cache
def numbers(key: str, largest: int) -> OptionList:
    """The options for a feature, a reward, a discount or a λ."""
    if key in _SIZES:
        rows = [(sign * Fraction(size),) for size in _SIZES[key].split() for sign in (1, -1)]
        return _grid(rows, largest, lambda row: 2 ** (-max(_cost(row), 1) / 2))
    # Little goes wrong at a small discount.
    chance = (lambda row: float(row[0]) ** 4 + 0.01) if key == "discount" else (lambda _: 1.0)
    return _grid([(Fraction(text),) for text in _PROPORTIONS[key].split()], largest, chance)


@cache
def probabilities(width: int, largest: int, positive: bool = False, certain: bool = False) -> OptionList:
    """The options for a row of probabilities. A `positive` row has no zeros, and a `certain` one has a single 1.

    Each denominator is drawn equally often, but for 1, which gives the rows with a certain outcome.
    """
    rows = [tuple(Fraction(x, sum(shares)) for x in shares) for shares in _shares(width, positive, certain)]
    counts = Counter(map(_denominator, rows))
    return _grid(rows, largest, lambda row: (4 if (own := _denominator(row)) == 1 else 1) / counts[own], True)


def _denominator(row: Row) -> int:
    return lcm(*(x.denominator for x in row))


def _shares(width: int, positive: bool, certain: bool) -> Iterable[list[int]]:
    """Whole numbers in the proportions of each row."""
    if positive and width > _OUTCOMES:
        yield [1] * width
        for place, share in product(range(width), (2, 4, 10, 50)):
            yield [share if at == place else 1 for at in range(width)]
        return
    for count in [width] if positive else range(1, 2 if certain else min(width, _OUTCOMES) + 1):
        patterns = [x for x in product(_SHARES, repeat=count) if sum(x) in _TOTALS and gcd(*x) == 1]
        for places, pattern in product(combinations(range(width), count), patterns):
            placed = dict(zip(places, pattern, strict=True))
            yield [placed.get(at, 0) for at in range(width)]
