"""Outer products that are kept as their factors, held against the same matrices written out."""

import operator

import numpy as np
import pytest
from flint import fmpq

from theorems.linalg.numbers.arrays import ZERO, sparing_zeros, vector
from theorems.linalg.numbers.block import Block
from theorems.runs.frames import span_of
from theorems.runs.term_matrices import TermMatrices


def integers(random, *shape, density=0.6):
    return (random.integers(-3, 4, shape) * (random.random(shape) < density)).astype(object)


@pytest.fixture(params=[0.15, 0.9])
def case(request):
    random = np.random.default_rng(3)
    u, w, whole = (integers(random, *shape, density=request.param) for shape in [(4, 9), (4, 10), (1, 9, 10)])
    u[1], whole[:, 2:] = 0, 0
    full = np.concatenate([u[:, :, None] * w[:, None, :] * fmpq(1, 6), whole * fmpq(1, 5)])
    return TermMatrices(Block(u, 2), Block(w, 3), Block(whole, 5)), full, random, request.param


def test_products_and_sums_are_those_of_the_matrices(case):
    terms, full, random, density = case
    left, right, weights = (integers(random, *shape, density=density) for shape in [(3, 9), (10, 7), (5,)])
    assert (terms.written_out.values() == full).all()
    assert (terms.times(Block(left, 7), Block(right)).written_out.values() * 7 == left @ full @ right).all()
    assert (terms.weighted_sum(Block(weights)).values() == (weights[:, None, None] * full).sum(axis=0)).all()
    assert (terms[np.array([2, 4])].written_out.values() == full[[2, 4]]).all()


def test_a_factor_beside_a_zero_adds_nothing_to_a_span(case):
    terms, full, _, _ = case
    whole = Block.of(full).numerators
    for rows, expected in ((terms.rows(), whole), (terms.columns(), whole.swapaxes(1, 2))):
        assert (span_of(rows).basis.values() == span_of(expected).basis.values()).all()


def test_keys_are_equal_exactly_if_the_matrices_are():
    u = np.array([[1, 2], [-2, -4], [1, 2], [0, 0], [5, 0], [2, 1]], dtype=object)
    w = np.array([[2, 0], [-1, 0], [0, 2], [1, 1], [0, 0], [2, 0]], dtype=object)
    keys, full = list(TermMatrices.outer(Block(u), Block(w)).keys()), u[:, :, None] * w[:, None, :]
    assert [[a == b for a in keys] for b in keys] == [[(a == b).all() for a in full] for b in full]


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul])
def test_passing_over_zeros_changes_no_entry(operation):
    random = np.random.default_rng(0)
    numbers = vector([ZERO, fmpq(1, 3), fmpq(-2), fmpq(0)])
    sparse, other = (numbers[random.choice(4, (100, 50), p=[0.85, 0.05, 0.05, 0.05])] for _ in range(2))
    dense = numbers[random.integers(1, 3, (100, 50))]
    for left, right in [(sparse, other), (sparse, dense), (dense[:, :1], sparse), (sparse, fmpq(3))]:
        assert (sparing_zeros(operation, left, right) == operation(left, right)).all()
