"""The bounds are held against the true mean and deviation of the average, from a list of all paths."""

import numpy as np
import pytest

import verify
from tests.support.random_models import random_documents
from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import ONE, ZERO, filled
from theorems.mean.analysis import Analysis
from theorems.mean.quantities import Quantities
from theorems.methods.library import RULES
from theorems.methods.step_table import exact_table
from theorems.model.schedule import Schedule
from theorems.runs.finite_time import FiniteTime
from theorems.runs.moves import Moves, Place
from theorems.runs.sampling_error import SamplingError
from verify.simulation.engine.arithmetic import Fractions
from verify.simulation.engine.finite_sampler import FiniteSampler
from verify.simulation.engine.learner import Algorithm, Learner
from verify.simulation.engine.settings import read_choice, read_method
from verify.simulation.engine.source import FRESH
from verify.simulation.oracle.probing import probing_model


def errors_of(model, method):
    chain, width = FiniteSampler(model, Quantities(model).weighting.floats(), ZERO).chain, model.feature_count
    return SamplingError(chain, RULES[method].bound(model.form, model.criterion), np.arange(width), np.ones(width))


def true_moments(model, method, depth, steps):
    """Of the plain average, as the least-squares form computes it on each path from a stationary start."""
    form, tables, moves = (
        read_method(model, read_choice(method)[0], True, depth),
        exact_table(model, ZERO),
        Moves(model),
    )
    size = form.size(model.feature_count)
    root = Learner(
        Algorithm(form, model.feature_count, Schedule(ONE, ZERO, ONE), filled((size, size + 1))), Fractions()
    )
    walks = [(root, Place(state), x, [], FRESH) for state, x in enumerate(Quantities(model).weighting.values())]
    for _ in range(steps):
        walks = [
            (
                learner.branch(),
                move.place,
                chance * move.probability,
                [*past, move.edge + mark],
                FRESH * (not move.carries),
            )
            for learner, place, chance, past, mark in walks
            for move in moves.leaving(place)
        ]
        for learner, _, _, path, _ in walks:
            learner.step(tables, path)
    chances, averages = np.array([float(walk[2]) for walk in walks]), np.array([x[0].floats().ravel() for x in walks])
    mean = chances @ averages
    return mean, np.sqrt(chances @ (averages - mean) ** 2)


@pytest.mark.parametrize("method", ["td", "etd", "htd", "n-step"])
def test_the_bounds_hold_and_truncated_means_are_right(method):
    documents = [x for x in random_documents(8, seed=len(method), largest=3) if "weighting" not in x]
    full = 0
    for model in (verify.from_dict(document).problem() for document in [*documents, probing_model()]):
        errors, rule = errors_of(model, method), RULES[method]
        dynamics = Analysis(model, rules={method: rule}).methods[method]
        exact = np.column_stack([dynamics.matrix.floats(), dynamics.offset.floats()]).ravel()
        start = {Place(state): chance for state, chance in enumerate(Quantities(model).weighting.values())}
        expectation = FiniteTime(Moves(model), exact_table(model, ZERO), rule.bound(model.form, model.criterion))
        spreads, means = list(errors.truncated([0, 2])), expectation.increments(start, 3)
        for spread in spreads:
            assert exact - spread.left_out == pytest.approx(means[spread.depth].astype(float).ravel(), abs=1e-7)
            assert (np.abs(spread.left_out) <= spread.left_out_size + 1e-7).all()
        try:
            spreads.append(errors.full())
            full += 1
        except UndecidedError:
            assert (model.edges.ratio > 1).any()
        steps = int(5 / np.log(max(np.bincount(model.edges.source).max(), 2)))
        for spread in spreads:
            mean, deviation = true_moments(model, method, spread.depth, steps)
            assert (deviation <= spread.deviation(steps) + 1e-9).all()
            assert (np.abs(mean - exact + spread.left_out) <= spread.bias(steps) + 1e-9).all()
    assert full >= 3


def test_the_deviation_of_a_slow_chain_is_its_closed_form():
    """A symmetric chain that switches with chance p has asymptotic variance Var(f) (1 − p)/p."""
    chain = [["0.999", "0.001"], ["0.001", "0.999"]]
    document = {
        "behavior_chain": chain,
        "target_chain": chain,
        "rewards": [1, -1],
        "features": [[1], [1]],
        "discount": 0,
    }
    spread = errors_of(verify.from_dict(document).problem(), "td").full()
    assert spread.deviation(10**12)[1] * 10**6 == pytest.approx(999**0.5, rel=0.03)
    assert spread.deviation(10)[1] >= 0.99


def test_the_noise_of_the_trace_is_its_closed_form():
    """With one state and ρ = 0 or 2, z′ = 2βBz + 1, and b sums z·2B.

    What is carried is z − 1, and its surprise is (z − 1)(2B − 1)/(1 − β).
    """
    rows = [{"state": 0, "action": action, "next": 0, "reward": 1} for action in (0, 1)]
    document = {"transitions": rows, "behavior": "uniform", "target": [[1, 0]], "features": [[1]], "lambda": 1}
    beta = 0.6
    square = (1 + 2 * beta / (1 - beta)) / (1 - 2 * beta**2) - 2 / (1 - beta) + 1
    for method in ("td", "etd"):
        spread = errors_of(verify.from_dict({**document, "discount": beta}).problem(), method).full()
        assert spread.trace_noise[1] == pytest.approx(square**0.5 / (1 - beta))
    # With λ = 0 the emphatic trace is F, which follows the same recursion.
    spread = errors_of(verify.from_dict({**document, "discount": beta, "lambda": 0}).problem(), "etd").full()
    assert spread.trace_noise[1] == pytest.approx(square**0.5 / (1 - beta))


def test_infinite_variance_gives_no_bound():
    with pytest.raises(UndecidedError, match="infinite"):
        errors_of(verify.load("yu-appendix").problem(), "td").full()


def test_large_tables_take_another_route_to_the_same_bounds(monkeypatch):
    model = verify.load("collision").problem()
    usual = errors_of(model, "etd").full().deviation(1000)
    monkeypatch.setattr("theorems.runs.float_chain._SCIPY_PAYS_FROM", 0)
    assert errors_of(model, "etd").full().deviation(1000) == pytest.approx(usual)


def test_a_time_limit_is_solved_by_substitution_to_the_same_bounds(monkeypatch):
    model = verify.from_dict(probing_model() | {"time_limit": 4, "start": ["1/4", "1/4", "1/2"]}).problem()
    usual = errors_of(model, "etd").full()
    assert (usual.chain_residual < 1e-9).all()
    monkeypatch.setattr("theorems.runs.float_chain.DENSE_UP_TO", 0)
    assert errors_of(model, "etd").full().deviation(1000) == pytest.approx(usual.deviation(1000))


@pytest.mark.parametrize("method", ["td", "etd", "tdrc"])
def test_bands_of_rows_give_the_bounds_of_the_whole(method, monkeypatch):
    def bounds():
        errors = errors_of(verify.load("collision", lambda_="1/4").problem(), method)
        spread = next(errors.truncated([2]))
        return len(errors.blocks), np.concatenate([spread.deviation(100), spread.bias(100), errors.mean_gains])

    few, whole = bounds()
    monkeypatch.setattr("theorems.runs.sampling_error._BAND_ENTRIES", 1)
    many, banded = bounds()
    assert many > few and banded == pytest.approx(whole, rel=1e-6, abs=1e-12)
