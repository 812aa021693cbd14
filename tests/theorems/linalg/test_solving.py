"""Solvers, on planted answers and against FLINT's own elimination."""

import random

import numpy as np
import pytest
import sympy
from flint import fmpq, fmpq_mat

from theorems.linalg.arithmetic import EXACT, LongIntegers
from theorems.linalg.numbers.arrays import filled, vector
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve import dense, floating, interpolation
from theorems.linalg.solve.spaces import eliminate, row_space
from theorems.linalg.solve.sparse import Sparse
from theorems.linalg.symbolic.functions import FunctionField, Viewpoint


def substochastic(rng, size, bits, leak):
    rows = np.repeat(np.arange(size), 3)
    columns = np.array([[(row + 1) % size, rng.randrange(size), rng.randrange(size)] for row in range(size)]).ravel()
    weights = vector(fmpq(rng.getrandbits(bits) + 1) for _ in rows).reshape(size, 3)
    return Sparse.summing(size, rows, columns, (weights / weights.sum(axis=1, keepdims=True)).ravel() * (1 - leak))


def by_flint(matrix, right, transposed):
    system = fmpq_mat(matrix.identity_minus().dense().tolist())
    solution = (system.transpose() if transposed else system).solve(fmpq_mat(right.tolist()))
    return vector(solution.entries()).reshape(right.shape)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("leak", [fmpq(1, 10), fmpq(1, 10**6), fmpq(1, 10**12), fmpq(1, 10**40)])
@pytest.mark.parametrize(("size", "bits"), [(7, 4), (45, 2), (60, 57), (42, 300)])
def test_exact_solutions_at_any_conditioning_and_entry_length(size, bits, leak, transposed):
    rng = random.Random(size)
    matrix = substochastic(rng, size, bits, leak)
    right = vector(fmpq(rng.randint(-(10**40), 10**40), rng.randint(1, 9)) for _ in range(2 * size)).reshape(size, 2)
    assert (
        EXACT.resolvent(matrix).solve(Block.of(right), transposed).values() == by_flint(matrix, right, transposed)
    ).all()


@pytest.mark.parametrize("bits", [3, 57])
def test_well_conditioned_systems_are_lifted_and_not_left_to_the_fallback(bits, monkeypatch):
    monkeypatch.setattr(dense, "solve", None)
    matrix, right = substochastic(random.Random(1), 80, bits, fmpq(1, 100)), vector(map(fmpq, range(80)))[:, None]
    assert (EXACT.resolvent(matrix).solve(Block.of(right)).values() == by_flint(matrix, right, False)).all()


@pytest.mark.parametrize("solver", ["dense", "factors", "iteration"])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("leak", [fmpq(1, 10), fmpq(1, 10**12)])
def test_enclosures_are_tight_and_contain_the_solution(solver, transposed, leak, monkeypatch):
    monkeypatch.setattr(floating, "DENSE_UP_TO", 1000 if solver == "dense" else 0)
    monkeypatch.setattr(floating, "_ALWAYS_FACTOR_UP_TO", 0 if solver == "iteration" else 1000)
    rng = random.Random(3)
    matrix = substochastic(rng, 70, 8, leak)
    right = vector(fmpq(rng.randint(1, 99), 7) * scale for _ in range(70) for scale in (1, 0, fmpq(1, 10**50))).reshape(
        70, 3
    )
    low, high = LongIntegers(100).resolvent(matrix).solve(Block.of(right), transposed).bounds()
    exact = by_flint(matrix, right, transposed)
    assert ((low <= exact) & (exact <= high)).all()
    assert ((high - low) * 10**18 <= exact).all()


@pytest.mark.parametrize(("size", "bits"), [(2, 8), (5, 700), (6, 4000)])
@pytest.mark.parametrize("nearly_singular", [False, True])
def test_dense_solutions_multiply_back(size, bits, nearly_singular):
    rng = random.Random(bits)
    table = vector(rng.randint(-(2**bits), 2**bits) for _ in range(size * (size + 1))).reshape(size, size + 1)
    if nearly_singular:
        table[-1, :size] = table[0, :size] + np.eye(size, dtype=int)[0].astype(object)
    solution = dense.solve(Block(table[:, :size], 3), Block(table[:, size], 5)).values()
    assert (table[:, :size] @ solution * 5 == table[:, size] * 3).all()
    table[-1] = 2 * table[0]
    assert dense.solve(Block(table[:, :size]), Block(table[:, size])) is None


def test_row_spaces_match_sympy():
    rng = random.Random(4)
    for _ in range(60):
        height, rank, width = rng.choice([1, 3, 50]), rng.randint(0, 3), rng.randint(1, 5)
        factors = (
            sympy.Matrix(*shape, lambda *_: sympy.Rational(rng.randint(-2, 2), rng.randint(1, 3)))
            for shape in ((height, rank), (rank, width))
        )
        matrix = sympy.prod(factors)
        table = vector(fmpq(entry.p, entry.q) for entry in matrix).reshape(height, width)
        echelon, pivots = matrix.rref()
        space = row_space(table)
        assert space.pivots == eliminate(table)[1] == list(pivots)
        assert [str(entry) for entry in space.basis.values().flat] == [
            str(entry) for entry in echelon[: len(pivots), :]
        ]
        assert (Block.of(table) @ space.kernel).may_be_zero()


def test_a_rank_that_drops_only_modulo_the_prime_is_still_full():
    assert row_space(Block(np.array([[1, 0], [0, 2**61 - 1]], dtype=object))).full


def test_interpolation_agrees_with_elimination_even_when_singular_at_a_whole_number():
    rng, field = random.Random(5), FunctionField()
    (t,) = field.symbols
    with field.seen_from(Viewpoint([fmpq(1, 2)])):
        rows = vector(rng.randint(-3, 3) + t * fmpq(rng.randint(-2, 2), 3) for _ in range(24)).reshape(4, 6)
        rows[0, :4] *= t - 3
        rows[1] /= t * t + 1
        rows[2, 5] /= t - 7
        assert (interpolation.solve(rows) == eliminate(rows)[0][:, 4:]).all()
        rows[3] = rows[2] * t
        assert interpolation.solve(rows) is None


def test_lifting_copes_with_an_inverse_of_large_norm(monkeypatch):
    """A fair walk between two absorbing ends lasts k(n + 1 − k) steps from its k-th state."""
    monkeypatch.setattr("theorems.linalg.solve.resolvent.FLINT_FALLBACK_UP_TO", 0)
    size, scale = 60, 3**200
    inner = np.arange(size - 1)
    walk = Sparse.summing(size, np.append(inner, inner + 1), np.append(inner + 1, inner), filled(118, fmpq(1, 2)))
    found = EXACT.resolvent(walk).solve(Block(filled(size, scale)))
    assert found.values().tolist() == [scale * k * (size + 1 - k) for k in range(1, size + 1)]
