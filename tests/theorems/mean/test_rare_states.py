"""Models with states and features far rarer than float rounding: every arithmetic against fractions."""

import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from random_models import random_models

import verify
from theorems.errors import UndecidedError
from theorems.linalg.arithmetic import BALLS, DOUBLES
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import Doubles
from theorems.linalg.numbers.tables import SparseTable
from theorems.linalg.solve.spaces import row_space
from theorems.mean.analysis import Analysis, silent
from theorems.mean.float_dynamics import FloatDynamics
from verify.models.methods import read_methods

RULES = {choice.key: choice.rule for choice in read_methods(["td", "etd", "tdc", "residual-gradient"])}


def corridor(rng, rarity, discount):
    """Two tilings of a corridor that the behaviour seldom goes down and the target runs along."""
    size = 9
    rows = [
        {"state": state, "action": action, "next": following, "reward": rng.randint(-2, 2)}
        for state in range(size)
        for action, following in enumerate(
            [rng.randint(max(state - 2, 0), max(state - 1, 0)), min(state + 1, size - 1)]
        )
    ]
    features = np.zeros((size, 9), dtype=int)
    for state, row in enumerate(features):
        row[[state // 3, 4 + (state + 1) // 3]] = rng.choice([1, 2**state])
    document = {
        "transitions": rows,
        "behavior": [[1 - rarity, rarity]] * size,
        "target": [rng.choice([[0, 1], [0, 1], ["1/3", "2/3"]]) for _ in range(size)],
        "features": features,
        "discount": discount,
        "lambda": rng.choice([0, "1/5"]),
        "initial_weights": [rng.randint(0, 1) for _ in range(9)],
    }
    return verify.from_dict(document).problem()


def sparsely(problem):
    rows, columns = np.nonzero(table := problem.features)
    return replace(problem, features=SparseTable.of(table.shape, rows, columns, table[rows, columns]))


def assert_contains(block, truth):
    assert (block is None) == (truth is None)
    if truth is not None:
        low, high = block.bounds()
        assert ((low <= truth.values()) & (truth.values() <= high)).all()


def decided_alike(problem, arithmetic, rules=RULES):
    """The verdicts that this arithmetic reaches, each of which must be the exact one."""
    exact, verdicts = Analysis(problem, rules=rules), []
    for name, truth in exact.methods.items():
        try:
            found = Analysis(sparsely(problem), arithmetic, rules={name: rules[name]}).decide(silent)
        except UndecidedError:
            continue
        own = found.methods[name]
        assert own.stability.verdict == truth.stability.verdict
        assert own.definiteness.definite == truth.definiteness.definite
        assert own.definiteness.semidefinite in (truth.definiteness.semidefinite, None)
        assert_contains(own.matrix, truth.matrix)
        assert_contains(own.fixed_points.least_norm, truth.fixed_points.least_norm)
        assert_contains(own.limit, truth.limit)
        assert_contains(found.quantities.weighting, exact.quantities.weighting)
        assert_contains(found.fit and found.fit.best_error, exact.fit and exact.fit.best_error)
        if own.definiteness.semidefinite is False:
            assert own.definiteness.vector @ truth.matrix.values() @ own.definiteness.vector > 0
        if own.stability.verdict == "unstable":
            assert float(own.modes.growth / truth.modes.growth) == pytest.approx(1, rel=10.0 ** (1 - own.modes.digits))
        verdicts.append((own.stability.verdict, own.definite_on_space))
    return verdicts


@pytest.mark.parametrize(("arithmetic", "digits"), [(DOUBLES, 1), (DOUBLES, 4), (BALLS, 25)])
def test_rare_tiles(arithmetic, digits):
    rng, rules = random.Random(digits), {name: RULES[name] for name in ("td", "etd")}
    models = [
        corridor(rng, Fraction(1, 10**digits), rng.choice(["1/2", "0.99"])) for _ in range(5 if digits < 9 else 3)
    ]
    verdicts = [verdict for model in models for verdict in decided_alike(model, arithmetic, rules)]
    assert len(verdicts) > len(models)
    assert {("unstable", False), ("stable", True)} <= set(verdicts)


@pytest.mark.parametrize("arithmetic", [DOUBLES, BALLS])
def test_random_models(arithmetic):
    verdicts = [x for model in random_models(8, seed=5) for x in decided_alike(model.problem(), arithmetic)]
    assert len(verdicts) > 20


@pytest.mark.parametrize("digits", [3, 9, 13, 15, 16, 17, 30])
@pytest.mark.parametrize("side", [-1, 0, 1])
def test_floats_never_cross_the_boundary_of_bairds_example(side, digits):
    problem = verify.load("baird", discount=Fraction(15, 17) + Fraction(side, 10**digits)).problem()
    verdicts = decided_alike(problem, DOUBLES, {"td": RULES["td"]})
    assert verdicts or not side or digits > 9
    assert not verdicts or side


def test_many_dependent_features_cost_the_fixed_point_few_digits():
    """With B = [I, F] and C = −BᵀB, an error r in b's first entries can move the least fixed point by |Bᵀ(BBᵀ)⁻¹|r."""
    rng, rank, error = np.random.default_rng(0), 120, 1e-9
    basis = np.hstack([np.eye(rank, dtype=int), rng.random((rank, 30)) < 0.4])
    point = basis.T @ rng.integers(-3, 4, rank)
    matrix = -basis.T @ basis
    offset = Doubles((-matrix @ point).astype(float), np.full(len(point), error))
    space, start = row_space(Block(basis.astype(object))), Block(np.zeros(len(point), dtype=object))
    dynamics = FloatDynamics(Doubles.near(matrix.astype(float)), offset, space, start, confined=True)
    dynamics.frame = space
    found = dynamics.fixed_points.least_norm
    assert_contains(found, Block(point.astype(object)))
    assert found.rad.max() < 5 * error * abs(np.linalg.pinv(basis)).sum(axis=1).max()


def test_a_queue_whose_far_end_is_beyond_the_range_of_floats():
    size, odds = 700, Fraction(1, 9)
    walk = [{max(state - 1, 0): "0.9", min(state + 1, size - 1): "0.1"} for state in range(size)]
    groups = np.eye(4, dtype=int)[np.arange(size) * 4 // size]
    document = {"behavior_chain": walk, "target_chain": walk, "rewards": 1, "features": groups, "discount": "0.9"}
    result = verify.check(verify.from_dict(document))
    last = result.stationary[size - 1]
    assert result.arithmetic == "certified"
    assert odds ** (size - 1) * (1 - odds) / (1 - odds**size) in last
    assert last.high - last.low < last.low / 10**15
    assert result.methods.td.negative_definite
    assert all(10 in weight and weight.high - weight.low < 1e-15 for weight in result.methods.td.limit)
