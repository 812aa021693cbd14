"""Long arrays that repeat their objects take short cuts, which must agree with plain Python entry by entry."""

from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq

from theorems.linalg.numbers.arrays import equal, is_constant, multiplied, nonzero, sum_by, to_floats, vector
from theorems.linalg.numbers.repeats import distinct, is_repetitive


def drawn(kinds, count, seed=0):
    return vector(kinds)[np.random.default_rng(seed).integers(len(kinds), size=count)]


@pytest.mark.parametrize(("kinds", "count"), [(1, 0), (1, 5), (3, 9), (40, 3000), (900, 1000), (20_000, 30_000)])
def test_distinct_objects_come_once_each_in_order_of_appearance(kinds, count):
    values = drawn([fmpq(1) for _ in range(kinds)], count)
    found, positions = distinct(values)
    assert list(map(id, found)) == list(dict.fromkeys(map(id, values)))
    assert list(map(id, found[positions])) == list(map(id, values))


def test_short_cuts_agree_with_each_entry_however_the_table_is_laid_out():
    left = drawn([fmpq(top, 7) for top in range(-6, 7)], 12_000).reshape(100, 120).T[::2]
    right = drawn([fmpq(1, 7), fmpq(1, 7), fmpq(0), fmpq(-3)], 6000, seed=1).reshape(60, 100)
    assert is_repetitive(left, right)
    assert multiplied(left, right).tolist() == (left * right).tolist()
    assert multiplied(left, right[0]).tolist() == (left * right[0]).tolist()
    assert equal(left, right).tolist() == (left == right).tolist()
    assert nonzero(left).tolist() == [[entry != 0 for entry in row] for row in left]
    assert to_floats(left).tolist() == [[int(entry.p) / int(entry.q) for entry in row] for row in left]
    alike = drawn([fmpq(2, 3), fmpq(2, 3)], 5000)
    assert is_constant(alike)
    assert not is_constant(np.append(alike, vector([fmpq(1)])))


@pytest.mark.parametrize(
    "kinds",
    [
        [fmpq(1, 3), fmpq(-2, 7), fmpq(0), fmpq(5)],
        [fmpq(2**50), fmpq(2**50 - 1)],
        [fmpq(2**62), fmpq(2**62 - 1)],
        [fmpq(1, 2**40), fmpq(1, 3**25)],
    ],
)
def test_sums_stay_exact_where_machine_integers_would_overflow(kinds):
    values, groups = drawn(kinds, 5000), np.random.default_rng(2).choice([0, 1, 3], 5000)
    expected = [sum(Fraction(str(value)) for value in values[groups == group]) for group in range(5)]
    assert list(map(str, sum_by(groups, values, 5))) == list(map(str, expected))
