"""Blocks and integer products, against Python's own integers and fractions."""

import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq

from theorems.linalg.numbers.arrays import vector
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.integers import integer_product
from theorems.linalg.solve.reconstruction import rationalize
from theorems.linalg.solve.sparse import Sparse


def integers(rng, shape, bits):
    return vector(rng.randint(-(2**bits), 2**bits) for _ in range(np.prod(shape))).reshape(shape)


def enclosure_and_member(rng, shape):
    radius = abs(integers(rng, rng.choice([shape, (1,) * len(shape), (1, *shape[1:])]), 3))
    block = Block(integers(rng, shape, rng.choice([4, 70])), rng.randint(1, 99), radius)
    corner = vector(rng.choice([-1, 1]) for _ in range(np.prod(shape))).reshape(shape)
    return block, Block(block.numerators + corner * radius, block.denominator).values()


def contains(block, values):
    low, high = block.bounds()
    return ((low <= values) & (values <= high)).all()


@pytest.mark.parametrize(
    "bits", [(3, 5), (15, 47), (16, 48), (63, 64), (200, 17), (380, 380), (5000, 90), (4100, 4200)]
)
@pytest.mark.parametrize("inner", [1, 70, 300])
def test_integer_products_are_exact_on_every_route(bits, inner):
    rng = random.Random(inner)
    left, right = integers(rng, (3, inner), bits[0]), integers(rng, (inner, 4), bits[1])
    left[0], right[:, 0] = -(2 ** bits[0]), 2 ** bits[1]
    assert (integer_product(left, right) == left @ right).all()


@pytest.mark.parametrize("bits", [(5, 5), (23, 24), (28, 31), (40, 60), (47, 48), (150, 30), (20, 143), (20, 3000)])
@pytest.mark.parametrize("density", [0.05, 1])
def test_sparse_products_are_exact_on_every_route(bits, density):
    rng = random.Random(0)
    table = integers(rng, (40, 40), bits[0]) * (np.random.default_rng(0).random((40, 40)) < density).astype(object)
    rows, columns = np.nonzero(table)
    operand = integers(rng, (40, 3), bits[1])
    operand[:, 0] = np.where(table[0] < 0, 1, -1).astype(object) << bits[1]
    assert (Sparse(40, rows, columns, table[rows, columns]).integer_product(operand) == table @ operand).all()


def test_operations_on_enclosures_contain_the_worst_corners():
    rng = random.Random(1)
    for _ in range(300):
        (first, one), (second, two), (column, three) = (
            enclosure_and_member(rng, shape) for shape in ((3, 3), (3, 3), (3,))
        )
        assert contains(first + second, one + two)
        assert contains(first - second, one - two)
        assert contains(first * second, one * two)
        assert contains(column.column * first, three[:, None] * one)
        assert contains(first @ second, one @ two)
        assert contains(first.T @ column, one.T @ three)
        assert contains(first.rounded(rng.randint(1, 20)), one)
        assert contains(first[[2, 0]][:, 1], one[[2, 0]][:, 1])
        assert contains(Block.beside([first, column]), np.column_stack([one, three]))


def test_normalising_an_enclosure_contains_the_normalised_member():
    rng = random.Random(2)
    for _ in range(200):
        middle, radius = abs(integers(rng, (4,), 6)) + 1, vector([rng.randint(0, 9)])
        member = np.maximum(middle + vector(rng.choice([-1, 1]) for _ in range(4)) * radius, 1) * fmpq(1)
        assert contains(Block(middle, 7, radius).normalized(), member / member.sum())


def test_unrelated_denominators_are_rounded_only_when_allowed():
    values = vector(fmpq(1, denominator) for denominator in range(1, 500))
    assert (Block.of(values).values() == values).all()
    assert not Block.of(values, bits=60).exact
    assert contains(Block.of(values, bits=60), values)


@pytest.mark.parametrize("bits", [5, 100, 700, 20_000])
def test_planted_fractions_are_recovered_from_their_leading_bits(bits):
    rng = random.Random(bits)
    tops, bottom, precision = integers(rng, (5,), bits + 9), 6 * rng.getrandbits(bits) + 6, 2 * bits + 100
    tops[0] *= 6
    found = rationalize((tops << precision) // bottom + integers(rng, (5,), 8), precision)
    assert (found.values() == Block(tops, bottom).values()).all()


def test_long_entries_are_written_in_lowest_terms():
    bottom = 6**900 * 7**1000
    tops = [0, 1, -bottom, 3 * bottom, -(2**2000) * 5, 7**999 * 11**900, 13**1200]
    for chosen in (tops, tops[-2:], tops[-1:]):
        assert Block(vector(chosen), bottom).texts() == [str(Fraction(top, bottom)) for top in chosen]
