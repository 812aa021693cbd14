"""Enclosures in floats and in balls, on badly scaled input, against exact arithmetic."""

import random
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from flint import arb, fmpq, fmpq_mat

from theorems.errors import ScaleError, UndecidedError
from theorems.linalg.arithmetic import BALLS, DOUBLES
from theorems.linalg.numbers.arrays import ONE, from_float, power_of_two, sum_by, vector
from theorems.linalg.numbers.balls import Balls, precision
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import Doubles
from theorems.linalg.numbers.tables import SparseTable, largest_by_row
from theorems.linalg.solve import dense, elimination, floating
from theorems.linalg.solve.residuals import SplitMatrix, head
from theorems.linalg.solve.spaces import row_space
from theorems.linalg.solve.sparse import Sparse
from theorems.linalg.solve.sparse_null_space import proved_kernel
from theorems.linalg.spectra.definiteness import definiteness
from theorems.linalg.spectra.eigenpair import has_growing_mode
from theorems.linalg.spectra.float_stability import GradedSystem, factor_and_defect
from theorems.linalg.spectra.polynomials import characteristic, locate_roots

exactly = np.frompyfunc(from_float, 1, 1)


def fractions(rng, shape, exponents=(0,), least=-99):
    entries = (
        fmpq(rng.randint(least, 99), rng.randint(1, 99)) * power_of_two(rng.choice(exponents))
        for _ in range(np.prod(shape))
    )
    return vector(entries).reshape(shape)


def contains(block, values):
    low, high = block.bounds()
    if isinstance(block, Doubles) and not (abs(exactly(block.dense.mid) - values) <= exactly(block.dense.rad)).all():
        return False
    return ((low <= values) & (values <= high)).all()


def sparse_table(table):
    rows, columns = np.nonzero(table)
    return SparseTable.of(table.shape, rows, columns, table[rows, columns])


def by_flint(matrix, right):
    return vector(fmpq_mat(matrix.tolist()).solve(fmpq_mat(right.tolist())).entries()).reshape(right.shape)


def member(rng, kind, shape):
    """An enclosure, and a point at one of its corners."""
    values = fractions(rng, shape, rng.choice([(0,), (0, 60, -60), (-440, -460, -600, -1070, -1200, 0, 300)]))
    values *= vector(rng.choice([0, 1, 1]) for _ in values.flat).reshape(shape)
    if kind == "sparse" and len(shape) == 2:
        return Doubles.enclosing(sparse_table(values)), values
    if kind == "balls":
        return Balls.enclosing(values), values
    block = Doubles.enclosing(values)
    block = rng.choice([block, block.widened(abs(block.mid) / 4), Doubles.near(block.mid)])
    signs = vector(rng.choice([-1, 1]) for _ in values.flat).reshape(shape)
    return block, exactly(block.mid) + signs * exactly(block.rad)


@pytest.mark.parametrize("kind", ["doubles", "sparse", "balls"])
def test_operations_contain_the_truth_through_cancellation_and_underflow(kind):
    rng = random.Random(0)
    for _ in range(60):
        (first, one), (second, two), (column, three) = (member(rng, kind, x) for x in ((4, 4), (4, 4), (4,)))
        exponents = np.array([rng.choice([-700, -30, 0, 200]) for _ in range(4)]).reshape(rng.choice([(4, 1), (1, 4)]))
        assert contains(first, one)
        assert contains(first + second, one + two)
        assert contains(first - first, one - one)
        assert contains(first * second, one * two)
        assert contains(column.column * first, three[:, None] * one)
        assert contains(first @ second, one @ two)
        assert contains(first.T @ column, one.T @ three)
        assert contains(Block.of(one) @ second, one @ two)
        assert contains(Block.of(one).rounded(30) - second, one - two)
        assert contains(first.shifted(-700), one * power_of_two(-700))
        if kind != "balls":
            assert contains(first.scaled(exponents), one * np.frompyfunc(power_of_two, 1, 1)(exponents))
        assert contains(Block.beside([Block.of(one), column]), np.column_stack([one, three]))


def test_long_sums_that_round_one_way_are_covered():
    row = np.append(1.0, np.full(4000, 2.0**-53))[None]
    assert contains(Doubles.near(row) @ Doubles.near(np.ones(4001)), exactly(row).sum(axis=1))
    assert contains(Doubles.near(row[0]).normalized(), exactly(row[0]) / exactly(row).sum())


def test_exponentials_are_enclosed_tightly():
    points = np.append(np.random.default_rng(0).uniform(-800, 590, 300), np.log(2) * np.arange(-20, 20))
    for radius in (0, 0.3):
        found = Doubles(points, np.full(len(points), radius)).exp()
        with precision(200):
            for point, mid, rad in zip(points.tolist(), found.mid.tolist(), found.rad.tolist(), strict=True):
                assert all(abs((arb(point) + side).exp() - mid) < rad for side in (-radius, radius))
        assert radius or (found.rad < 1e-12 * found.mid)[points > -270].all()


def test_sums_by_group_cover_their_rounding():
    rng = random.Random(0)
    (block, values), groups = member(rng, "doubles", (200,)), np.arange(200) % 3
    assert contains(block.summed_by(groups, 4), sum_by(groups, values, 4))


def test_the_largest_size_in_each_row_of_a_sparse_table():
    table = fractions(random.Random(0), (30, 4)) * (np.random.default_rng(0).random((30, 4)) < 0.4).astype(int)
    assert largest_by_row(sparse_table(table)).tolist() == [max(map(abs, row)) for row in table]


def test_an_overflow_is_never_an_answer():
    huge = Doubles.near(np.full((2, 2), 1e200))
    for job in (lambda: huge @ huge, lambda: huge * huge, lambda: Doubles.enclosing(vector([fmpq(10**400)]))):
        with pytest.raises(ScaleError):
            job()


def test_the_norm_is_bounded_from_above():
    for seed in range(20):
        matrix = np.random.default_rng(seed).random((6, 6)) ** 9
        assert 1 <= Doubles.near(matrix).norm() / np.linalg.norm(matrix, 2) < 1.5


@pytest.mark.parametrize("radius", [0, 1e-9])
def test_the_defect_of_a_cholesky_factor_is_bounded_from_above(radius):
    for seed in range(10):
        columns = np.random.default_rng(seed).integers(-3, 4, (12, 3)) * 3.3 ** (3 * (seed % 3))
        gram = np.eye(12) + columns @ columns.T
        factor, defect = factor_and_defect(Doubles(gram, np.full(gram.shape, float(radius))))
        lower = exactly(factor.mid)
        farthest = abs(exactly(gram) - lower @ lower.T) + from_float(radius)
        assert 0 < (farthest * farthest).sum() <= from_float(defect) ** 2
        assert defect < 13 * radius + 2.0**-51 * np.linalg.norm(gram)


@pytest.mark.parametrize(("side", "verdict"), [(-1, "stable"), (1, "unstable")])
@pytest.mark.parametrize("gap", [1e-3, 1e-11])
def test_a_verdict_holds_for_every_gram_matrix_in_the_enclosure(side, verdict, gap):
    """With G = diag(g, 2), AG has a positive determinant and the trace g − 4."""
    matrix, gram = Doubles.near(np.array([[1.0, 3], [-3, -2]])), np.diag([4 + side * gap, 2])
    assert GradedSystem(matrix, partial(Doubles.near, gram), np.ones(2)).stability.verdict == verdict
    with pytest.raises(UndecidedError):
        _ = GradedSystem(matrix, partial(Doubles, gram, np.diag([1.01 * gap, 0])), np.ones(2)).stability


def test_a_sparse_system_is_solved_as_a_dense_one_is():
    rng = random.Random(3)
    for _ in range(10):
        table = fractions(rng, (12, 12)) * vector(rng.random() < 0.1 for _ in range(144)).reshape(12, 12).astype(int)
        table = (table + np.diag(fractions(rng, (12,), least=1))) * fractions(rng, (12, 1), (0, -80, 90), least=1)
        right = fractions(rng, (12, 2))
        found = dense.solve(Doubles.enclosing(sparse_table(table)), Doubles.enclosing(right))
        assert contains(found, by_flint(table, right))
        assert found.rad.max() < 1e-8 * abs(found.mid).max()


def test_a_large_graded_system_is_decided_on_both_sides():
    """A is similar to blocks with the eigenvalues −1 ± 3i, and to one with growth ± 3i. It is far from definite."""
    rng = np.random.default_rng(0)
    basis = np.linalg.qr(rng.standard_normal((150, 150)))[0] * rng.uniform(1, 9, (150, 1))
    for growth, verdict in ((-0.01, "stable"), (0.01, "unstable")):
        blocks = np.kron(np.eye(75), [[-1, 3], [-3, -1]])
        blocks[0, 0] = blocks[1, 1] = growth
        system = GradedSystem(Doubles.near(basis @ blocks @ np.linalg.inv(basis)), None, np.ones(150))
        assert system.stability.verdict == verdict


def drifting(rng, size, rare, leak, signs=(1,)):
    """A walk that moves right with a probability near `rare`, and sometimes jumps back."""
    rows = np.repeat(np.arange(size), 3)
    columns = np.array([[min(s + 1, size - 1), max(s - 1, 0), rng.randint(0, s)] for s in range(size)]).ravel()
    weights = fractions(rng, (size, 3), least=1) * vector([rare, 1, 1])
    values = (weights / weights.sum(axis=1, keepdims=True)).ravel() * (1 - leak)
    return Sparse.summing(size, rows, columns, values * vector(rng.choice(signs) for _ in rows))


@pytest.mark.parametrize("arithmetic", [DOUBLES, BALLS])
@pytest.mark.parametrize("leak", [fmpq(1, 10), fmpq(1, 10**9)])
@pytest.mark.parametrize("width", [1, 2])
def test_each_entry_of_a_solution_is_tight_however_small(arithmetic, leak, width):
    matrix = drifting(random.Random(1), 25, fmpq(1, 1000), leak)
    right = np.eye(25, width, dtype=int).astype(object) * ONE
    found = arithmetic.resolvent(matrix, uneven=True).solve(Block.of(right), transposed=True)
    exact = by_flint(matrix.identity_minus().dense().T * ONE, right)
    low, high = found.bounds()
    assert exact.min() * 10**60 < exact.max()
    assert contains(found, exact)
    assert ((high - low) * 10 ** (12 if width == 1 else 4) <= exact).all()


@pytest.mark.parametrize("way", ["factors", "iteration", "balls"])
def test_solutions_are_enclosed_or_refused_at_any_conditioning(way, monkeypatch):
    if way == "iteration":
        monkeypatch.setattr(floating, "_ALWAYS_FACTOR_UP_TO", 0)
        monkeypatch.setattr(floating, "_QUICK_FACTORS_UP_TO", 0)
        monkeypatch.setattr(floating, "_WIDEST_FRONT", 0)
        monkeypatch.setattr(floating, "_PATIENT_ITERATIONS", 100)
    rng, solved = random.Random(2), 0
    for _ in range(40):
        leak, rare = fmpq(1, 10 ** rng.choice([1, 1, 6, 13, 16, 40])), fmpq(1, 10 ** rng.choice([0, 5, 200]))
        matrix, transposed = drifting(rng, 8, rare, leak, rng.choice([(1,), (1,), (1, -1)])), rng.random() < 0.5
        right, system = fractions(rng, (8, rng.randint(1, 3)), (0, -90)), matrix.identity_minus().dense() * ONE
        with suppress(UndecidedError):
            resolvent = (BALLS if way == "balls" else DOUBLES).resolvent(matrix, rng.random() < 0.5)
            found = resolvent.solve(Block.of(right), transposed)
            assert contains(found, by_flint(system.T if transposed else system, right))
            solved += 1
    assert solved >= (40 if way == "balls" else 15)


def test_elimination_refuses_a_dense_system_early(monkeypatch):
    monkeypatch.setattr(elimination, "MOST_PRODUCTS", 10)
    with pytest.raises(UndecidedError, match="too dense"):
        BALLS.resolvent(drifting(random.Random(0), 50, ONE, ONE / 2)).solve(Block.identity(50)[0])


@pytest.mark.parametrize("transposed", [False, True])
def test_split_residuals_have_twenty_more_bits(transposed):
    rng = random.Random(3)
    matrix = drifting(rng, 30, fmpq(1, 100), fmpq(1, 10))
    table = matrix.dense().T if transposed else matrix.dense()
    short = head(np.linalg.solve(np.eye(30) - table.astype(float), np.eye(30, 1)))
    found = SplitMatrix.of(matrix).excess(Doubles.near(short), transposed)
    assert contains(found, table @ exactly(short) - exactly(short))
    assert (found.rad[1:] <= 2.0**-68 * short[1:]).all()


def test_dense_solutions_are_enclosed_and_singular_systems_refused():
    rng = random.Random(4)
    for gap in (1, fmpq(1, 10**6), fmpq(1, 10**10), 0):
        matrix, right = fractions(rng, (5, 5)), fractions(rng, (5, 2))
        matrix[4] = matrix[0] + matrix[4] * gap
        matrix *= fractions(rng, (5, 1), (0, -100, -300), least=1)
        if gap:
            assert contains(dense.solve(Doubles.enclosing(matrix), Block.of(right)), by_flint(matrix, right))
        else:
            with pytest.raises(UndecidedError):
                dense.solve(Doubles.enclosing(matrix), Block.of(right))


@pytest.mark.parametrize("digits", [0, 6, 13, 15, 17, 30, None])
@pytest.mark.parametrize("sign", [-1, 1])
def test_planted_inertia_is_found_or_left_undecided(digits, sign):
    rng = random.Random(5)
    for _ in range(10):
        basis = (np.eye(4, dtype=int) * 900 + fractions(rng, (4, 4))) * fractions(rng, (4,), (0, -60, -150), least=1)
        matrix = basis.T @ (vector([0 if digits is None else fmpq(sign, 10**digits), 1, 2, 3])[:, None] * basis)
        matrix = (mixing := np.tril(np.ones((4, 4), dtype=int)).astype(object)).T @ matrix @ mixing
        try:
            found = definiteness(Doubles.enclosing(matrix))
        except UndecidedError:
            assert digits != 0 or max(abs(basis.diagonal())) > 10**4 * min(abs(basis.diagonal()))
            continue
        assert digits is not None
        assert found.definite == (sign > 0)
        assert found.definite or found.vector @ matrix @ found.vector < 0


def verdict_of(matrix):
    return locate_roots(characteristic(Block.of(matrix)))[0]


@pytest.mark.parametrize("dependent", [0, 2])
def test_graded_stability_on_both_sides_of_a_boundary(dependent):
    """The last diagonal entry is bisected, in fractions, to where the slowest mode changes sign."""
    rng, boundaries = random.Random(6), 0
    while boundaries < 6:
        roots = vector(power_of_two(-x) for x in sorted(rng.choice([0, 0, 1, 20, 21, 45]) for _ in range(5)))
        core, extra = fractions(rng, (5, 5)) / 3 - np.eye(5, dtype=int) * 4, fractions(rng, (5, dependent)) / 4
        gram = np.eye(5, dtype=int) * ONE + extra @ extra.T

        def at(value, core=core, roots=roots):
            return roots[:, None] * (core + np.diag([0, 0, 0, 0, 1]).astype(object) * value) * roots

        low, high = fmpq(-64), fmpq(1001)
        if (verdict_of(at(low) @ gram), verdict_of(at(high) @ gram)) != ("stable", "unstable"):
            continue
        boundaries += 1
        for _ in range(70):
            middle = (low + high) / 2
            low, high = (middle, high) if verdict_of(at(middle) @ gram) == "stable" else (low, middle)
        for digits in (1, 4, 10, 13, 15, 16, 18):
            for value in (low - fmpq(1, 10**digits), high + fmpq(1, 10**digits)):
                enclosed = partial(Doubles.enclosing, gram) if dependent else None
                system = GradedSystem(Doubles.enclosing(at(value)), enclosed, (roots * roots).astype(float))
                try:
                    assert system.stability.verdict == verdict_of(at(value) @ gram)
                except UndecidedError:
                    assert digits > 4


@pytest.mark.parametrize("scale", [ONE, fmpq(1, 3), fmpq(10**17 + 1, 10**17)])
def test_the_span_of_a_sparse_table_is_that_of_the_dense_one(scale):
    rng = random.Random(7)
    for _ in range(10):
        table = np.zeros((30, 14), dtype=int)
        for row in table:
            row[[rng.randrange(4), 4 + rng.randrange(3), 8 + rng.randrange(6)]] = 1, 2, 3
        table = table.astype(object) * scale
        found, expected = row_space(sparse_table(table)), row_space(table)
        assert proved_kernel(sparse_table(table)) is not None
        assert found.pivots == expected.pivots
        assert (found.basis.values() == expected.basis.values()).all()
        moved = found.by_size(np.array([rng.random() for _ in range(14)]))
        assert (table[:, moved.pivots] @ moved.basis.values() == table).all()


def test_columns_that_floats_cannot_tell_apart_keep_their_rank():
    table = np.array([[1, 1], [2, 2 + fmpq(1, 10**20)], [0, 0]], dtype=object) * ONE
    assert row_space(sparse_table(table)).full


def test_a_sparse_table_stands_in_for_its_array():
    table = fractions(random.Random(8), (5, 4)) * np.eye(5, 4, dtype=int).astype(object)
    sparse = sparse_table(table)
    for index in (2, -1, [3, 0], np.s_[1:3], np.s_[:, 1:2], np.s_[2, 2], np.arange(5) > 2, np.s_[:, 0]):
        assert np.array_equal(sparse[index], table[index])
    assert np.array_equal(2 * sparse.T @ sparse, 2 * table.T @ table)


@pytest.mark.parametrize("frequency", [0, 3])
@pytest.mark.parametrize("bits", [4, 30, 48, 52, 56, 80])
@pytest.mark.parametrize("side", [-1, 0, 1])
def test_an_eigenpair_is_proved_to_grow_only_if_it_does(side, bits, frequency):
    """The pencil has the planted eigenvalues growth ± i · frequency, and every guess claims that they grow."""
    rng, growth = random.Random(bits), side * power_of_two(-bits)
    modes = np.diag(vector([growth, growth if frequency else -ONE, -2 * ONE, -5 * ONE]))
    modes[0, 1], modes[1, 0] = frequency, -frequency
    basis, weight = fractions(rng, (4, 4)), fractions(rng, (4, 4))
    matrix = weight @ by_flint(basis.T, (basis @ modes).T).T
    guess = basis[:, 0].astype(float) + 1j * bool(frequency) * basis[:, 1].astype(float) + 1e-7
    proved = has_growing_mode(Doubles.enclosing(matrix), Doubles.enclosing(weight), complex(1e-3, frequency), guess)
    assert side > 0 or not proved
    assert proved or side <= 0 or bits != 30


def test_one_eigenpair_settles_what_no_lyapunov_matrix_can(monkeypatch):
    monkeypatch.setattr("theorems.linalg.spectra.float_stability.is_definite", lambda *_: False)
    gram = partial(Doubles.near, np.array([[2.0, 1], [1, 2]]))
    # AG has determinant −3 and then +3, with a negative trace both times.
    assert GradedSystem(Doubles.near(np.diag([-2.0, 0.5])), gram, np.ones(2)).stability.verdict == "unstable"
    with pytest.raises(UndecidedError):
        _ = GradedSystem(Doubles.near(np.diag([-2.0, -0.5])), gram, np.ones(2)).stability
