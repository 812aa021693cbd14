"""Each cross-check passes on correct code and fails on a planted fault."""

from dataclasses import replace

import numpy as np
import pytest

import verify
from tests.support.random_models import random_documents
from theorems.linalg.numbers.arrays import ONE, filled
from theorems.methods.library import RULES
from theorems.model.schedule import Schedule
from theorems.runs.moves import Moves
from verify.simulation.crosschecks import exact_check, exact_side
from verify.simulation.engine import arithmetic
from verify.simulation.engine.learner import Algorithm
from verify.simulation.engine.settings import read_choice, read_method
from verify.simulation.oracle.probing import PROBING_MODEL, probing_model
from verify.simulation.oracle.transitions import tables_of

PROBING = verify.from_dict(PROBING_MODEL)


def two_states(leaving, **rest):
    chain = [[f"1 - {leaving[0]}", leaving[0]], [leaving[1], f"1 - {leaving[1]}"]]
    settings = {"features": [[1], [3]], "rewards": [1, -2], "discount": 0.9, "lambda": 0.5, **rest}
    return verify.from_dict({"behavior_chain": chain, "target_chain": chain, **settings})


def plant_in_mean(monkeypatch, factors):
    real = exact_side.MeanUpdate.equation.func

    def planted(mean):
        equation = real(mean)
        return equation * np.append(np.full(len(equation), factors[0]), factors[1])

    monkeypatch.setattr(exact_side.MeanUpdate, "equation", property(planted))


def checked_exactly(model, method, least_squares=False, depth=None):
    form, width = read_method(model, read_choice(method)[0], least_squares, depth), model.feature_count
    first = filled((form.size(width), form.size(width) + 1) if least_squares else (1, form.size(width)), ONE)
    algorithm = Algorithm(form, width, Schedule(ONE, 2 * ONE, ONE * 3 / 4), first)
    return exact_check.exact_check(Moves(model), tables_of(model), algorithm)


@pytest.mark.parametrize("method", ["td", "etd"])
def test_the_exact_check_holds_on_random_models(method, monkeypatch):
    monkeypatch.setattr(exact_check, "_MULTIPLICATIONS", 30_000)
    for index, document in enumerate(random_documents(12, seed=len(method))):
        found = checked_exactly(verify.from_dict(document).problem(), method, index % 2 == 0, [None, 0, 1][index % 3])
        assert found.outcome == "equal"
        assert found.horizon >= 3


@pytest.mark.parametrize("method", [name for name, rule in RULES.items() if rule.linear(False) is not None])
@pytest.mark.parametrize("action_values", [False, True])
def test_the_exact_check_holds_for_every_linear_method_across_truncations(method, action_values, monkeypatch):
    monkeypatch.setattr(exact_check, "_MULTIPLICATIONS", 20_000)
    document = probing_model(action_values, average="discounted" not in RULES[method].criteria) | {"time_limit": 3}
    for least_squares in (False, True):
        assert checked_exactly(verify.from_dict(document).problem(), method, least_squares).outcome == "equal"


@pytest.mark.parametrize("method", ["td", "etd", "htd"])
@pytest.mark.parametrize("least_squares", [False, True])
def test_the_exact_check_sees_an_error_of_one_in_a_trillion(method, least_squares, monkeypatch):
    def faulty(_, stretch):
        return stretch.exact.converted(
            lambda name, column: column * (1 + ONE / 10**12) if name == "lambda_" else column
        )

    monkeypatch.setattr(arithmetic.Fractions, "tables", faulty)
    found = checked_exactly(PROBING.problem(), method, least_squares)
    assert found.outcome == "different"


def pair_of_ratios(memory, step):
    """It ties the previous step to this one, so the states must remember their past."""
    theta = memory["theta"]
    e = step.discount * step.lambda_ * min(1, step.previous_ratio * step.ratio) * memory["e"] + step.features
    error = step.reward + (step.next_discount * step.next_features - step.features) @ theta
    return {"e": e, "theta": theta + step.step_size * step.ratio * error * e}


@pytest.mark.parametrize(
    ("document", "method"),
    [
        (probing_model() | {"time_limit": 3}, "etd"),
        (probing_model(action_values=True) | {"time_limit": 4}, "tdc"),
        (probing_model(truncation=False, average=True), "differential-td"),
        (probing_model(), verify.rule(pair_of_ratios, traces={"e": "vector"})),
    ],
)
def test_the_long_run_follows_any_rule_and_the_ends_of_episodes(document, method, monkeypatch):
    monkeypatch.setattr(exact_check, "_MULTIPLICATIONS", 20_000)
    options = {"least_squares": True, "steps": 300_000, "resolution": 0.08}
    found = verify.simulate(verify.from_dict(document), method, **options)
    assert (found.verdict, found.left_out, found.exact_check.outcome) == ("agrees", 0, "equal")
    plant_in_mean(monkeypatch, (1.1, 1))
    assert verify.simulate(verify.from_dict(document), method, **options).verdict == "disagrees"


@pytest.mark.parametrize("changes", [{}, {"time_limit": 3}])
def test_restarts_that_are_not_written_out_are_drawn_from_the_start(changes, monkeypatch):
    monkeypatch.setattr("verify.models.build.processes.is_worth_compacting", lambda *_: True)
    monkeypatch.setattr(exact_check, "_MULTIPLICATIONS", 20_000)
    document = probing_model() | {"start": ["1/8", "1/8", "3/4"]} | changes
    model = verify.from_dict(document)
    assert model.problem().compact.is_compact
    found = verify.simulate(model, "elstd", steps=400_000, resolution=0.08)
    assert (found.verdict, found.left_out, found.exact_check.outcome) == ("agrees", 0, "equal")
    chain = exact_side.sampler(verify.check(model).analysis, RULES["td"]).chain
    assert chain.mean(np.ones(len(chain.edge))) == pytest.approx(1)
    assert chain.arriving(chain.stationary[chain.source]) == pytest.approx(chain.stationary)


def test_rounding_shows_cancellation():
    """γφ′ − φ loses 11 digits when γ = 1 − 10⁻¹¹ and the features are equal."""
    benign, delicate = (
        verify.simulate(two_states(("1/2", "1/3"), features=[[1], [1]], discount=discount), steps=500).rounding_check
        for discount in ("1/2", "0.99999999999")
    )
    assert benign.surviving_digits > 13
    assert 4 < delicate.surviving_digits < 8


@pytest.mark.parametrize(
    ("model", "method"),
    [("five-state-chain", "elstd"), ("linear-system", "lstd"), ("unit-interval", "lstd"), (PROBING, "elstd")],
)
def test_the_long_run_agrees_and_sees_five_percent(model, method, monkeypatch):
    steps = 1_000_000 if model in ("five-state-chain", PROBING) else 50_000
    assert verify.simulate(model, method, steps=steps).verdict == "agrees"
    plant_in_mean(monkeypatch, (1.05, 1))
    found = verify.simulate(model, method, steps=steps)
    assert found.verdict == "disagrees"
    assert "C[" in found.reason


def test_infinite_variance_is_tested_on_truncated_traces(monkeypatch):
    found = verify.simulate("yu-appendix", steps=100_000)
    truncated, full = found.long_run_check.comparisons
    assert (found.verdict, full.depth, full.verdict) == ("agrees", None, "inconclusive")
    assert truncated.entries[1].exact == pytest.approx(1750 / 23 * (1 - 0.98 ** (truncated.depth + 1)))
    assert f"leaves out {0.98 ** (truncated.depth + 1):.0%}" in found.reason
    assert "agrees, for a truncated trace" in str(found)
    assert "tail index 1.34" in found.long_run_check.tails
    assert found.to_dict()["left_out"] == pytest.approx(0.98 ** (truncated.depth + 1))
    plant_in_mean(monkeypatch, (1.05, 1.05))
    assert verify.simulate("yu-appendix", steps=100_000).verdict == "disagrees"


@pytest.mark.parametrize(
    "model",
    [
        two_states(("1e-7", "1e-7")),
        two_states(("1e-30", "3e-30")),
        two_states(("1e-9", "1/2"), rewards=[1, "1e9"]),
        two_states(("1e-9", "1/2"), target_chain=[["1/2", "1/2"]] * 2, **{"lambda": 0}),
        two_states(("1/2", "1/2"), discount="0.999999999999", **{"lambda": 1}),
        two_states(("1/2", "1/2"), discount="1 - 1e-30", **{"lambda": 1}),
        two_states(("1/2", "1/2"), features=[["1e-170"], ["3e-170"]]),
    ],
)
@pytest.mark.parametrize("method", ["lstd", "elstd"])
def test_what_a_sample_cannot_show_is_never_a_disagreement(model, method, monkeypatch):
    monkeypatch.setattr(exact_check, "_MULTIPLICATIONS", 5000)
    found = verify.simulate(model, method, steps=3000)
    assert found.verdict == "inconclusive" or (found.verdict == "agrees" and "truncated" in found.reason)


@pytest.mark.parametrize("scale", ["1e-90", "1e90"])
def test_the_verdict_does_not_depend_on_units(scale):
    usual, scaled = (
        verify.simulate(two_states(("1/2", "1/3"), features=[[1, unit], [0, f"3*{unit}"]]), steps=100_000)
        for unit in ("1", scale)
    )
    assert usual.verdict == scaled.verdict == "agrees"
    assert scaled.long_run_check.comparisons[0].resolution == pytest.approx(
        usual.long_run_check.comparisons[0].resolution
    )
    assert scaled.runs[0].theta == pytest.approx(np.array(usual.runs[0].theta) / [1, float(scale)])


def test_a_short_run_is_inconclusive_and_its_advice_works():
    found = verify.simulate("random-walk", steps=100)
    assert found.verdict == "inconclusive"
    advised = int(found.reason.split("about ")[1].split()[0].replace(",", ""))
    assert verify.simulate("random-walk", steps=advised).verdict == "agrees"


def test_a_sampler_with_the_wrong_probabilities_disagrees(monkeypatch):
    real = exact_side.FiniteSampler

    def biased(model, *rest):
        probability = np.array([ONE * 2 / 5, ONE * 3 / 5] * 2)
        wrong = real(replace(model, edges=replace(model.edges, probability=probability)), *rest)
        wrong.chain = real(model, *rest).chain
        return wrong

    monkeypatch.setattr(exact_side, "FiniteSampler", biased)
    found = verify.simulate(two_states(("1/2", "1/2")), steps=20_000)
    assert (found.exact_check.outcome, found.verdict) == ("equal", "disagrees")


def test_a_long_time_limit_is_cut_and_still_shows_a_fault(monkeypatch):
    """The first step of an episode has two edges, and each later one has four."""
    model = two_states(("1/2", "1/2"), start=[1, 0], time_limit=50)
    assert verify.simulate(model).verdict == "agrees"
    monkeypatch.setattr(exact_side, "_MOVES_OF_A_SHORTER_LIMIT", 2 + 4 * 4)
    monkeypatch.setattr("verify.simulation.experiment._USUAL_TIMED_MOVES", 100)
    found = verify.simulate(model)
    assert (found.verdict, found.long_run_check.comparisons[0].verdict) == ("inconclusive", "agrees")
    assert "time limit cut to 5." in found.reason
    assert "steps=500000" in found.reason
    assert verify.simulate(model, steps=500_000).verdict == "agrees"
    plant_in_mean(monkeypatch, (1.2, 1))
    assert verify.simulate(model).verdict == "disagrees"


def test_a_model_too_large_for_every_entry_says_so(monkeypatch):
    monkeypatch.setattr("verify.simulation.crosschecks.planning._TABLE_ENTRIES", 1)
    found = verify.simulate("baird", steps=100_000)
    assert found.verdict == "agrees"
    assert "the 2 weightiest of the 8 features" in found.reason
    monkeypatch.setattr("verify.simulation.crosschecks.planning._WIDEST_TABLE", 10)
    assert "past the limit" in verify.simulate("baird", steps=10).reason
