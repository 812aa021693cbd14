"""Simulating target networks, momentum and batches: against the rule's own function, and against `predict`."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from rule_reference import fraction, fractions, step_of
from training_rules import RULES, gradient, true_online

import verify
from theorems.linalg.numbers.arrays import ONE, ZERO
from theorems.model.schedule import Schedule
from verify.simulation.crosschecks import exact_side, weights_check
from verify.simulation.engine import settings
from verify.simulation.engine.arithmetic import Float64, Fractions
from verify.simulation.engine.learner import Algorithm, Learner
from verify.simulation.engine.paths import generator
from verify.simulation.engine.running import Crew
from verify.simulation.engine.source import FRESH


@pytest.mark.parametrize("arithmetic", [Fractions(), Float64(), Float64(10**9)])
def test_a_batch_averages_what_each_transition_would_do(arithmetic):
    analysis, rule, batch, steps = verify.check("five-state-chain").analysis, RULES["target_and_momentum"], 3, 5
    model = analysis.problem
    method = replace(settings.read_method(model, settings.read_choice(rule)[0], False), batch=batch)
    theta = np.arange(1, model.feature_count + 1) * ONE
    first = settings.InitialCondition(None, {}).estimate(method, theta)
    learner = Learner(Algorithm(method, len(theta), Schedule(ONE / 8, ZERO, ZERO), first), arithmetic)
    sampler = exact_side.sampler(analysis, rule, batched=True)
    list(Crew().drive(sampler, generator(0), [learner], [2, steps]))

    edges = next(sampler.stretches(generator(0), None, batch * steps, 0)).path % FRESH
    memory = {"theta": fractions(theta), "u": fractions(theta), "v": fractions(0 * theta)}
    for time, drawn in enumerate(edges.reshape(steps, batch).tolist(), 1):
        taken = [step_of(model, rule, None, edge) for edge in drawn]
        for step in taken:
            step.time, step.step_size = time, Fraction(1, 8)
        memory = {name: sum(rule.update(memory, step)[name] for step in taken) / batch for name in memory}
    expected = np.concatenate(list(memory.values()))
    if isinstance(arithmetic, Fractions):
        assert list(map(fraction, learner.estimate[0])) == list(expected)
    assert learner.floats()[0] == pytest.approx(expected.astype(float), rel=1e-12)


@pytest.mark.parametrize(
    ("model", "method", "options"),
    [
        ("baird", "td-target", {"step_sizes": "0.01"}),
        ("baird", "td-polyak", {"step_sizes": "0.01", "batch": 4}),
        ("five-state-chain", "td-momentum", {}),
        ("five-state-chain", "implicit-td", {"step_sizes": "1/(20+t)"}),
        ("kolter", "td-sutton", {"batch": 8}),
    ],
)
def test_runs_agree_with_the_predicted_moments(model, method, options):
    found = verify.simulate(model, method, steps=300, resolution=0.2, **options)
    assert found.verdict == "agrees" and found.weights_check.steps == 300 and found.batch == options.get("batch")


@pytest.mark.parametrize("old_value_is_a_trace", [False, True])
def test_true_online_td_on_collision_agrees_with_predict(old_value_is_a_trace):
    rule = RULES["true_online"]
    if old_value_is_a_trace:
        rule = verify.rule(true_online, traces={"z": "vector", "old": "scalar"})
    options = {"lambda_": "1/2", "step_sizes": "0.02", "steps": 400}
    found = verify.simulate("collision", rule, runs=300, resolution=0.2, **options)
    assert found.verdict == "agrees" and found.curve.sampled[-1] == pytest.approx(found.curve.expected, rel=0.1)
    if not old_value_is_a_trace:
        (predicted,) = verify.predict("collision", methods=[rule], **options).methods.values()
        assert predicted.final_error == pytest.approx(found.curve.expected)


@pytest.mark.parametrize("wrong", [{"starts": {}}, {"parameters": {"period": 20 * ONE}}])
def test_a_prediction_for_another_start_or_period_is_caught(wrong, monkeypatch):
    real = weights_check.SampledRuns
    monkeypatch.setattr(
        weights_check, "SampledRuns", lambda known, rule, *rest: real(known, replace(rule, **wrong), *rest)
    )
    assert verify.simulate("baird", "td-target", step_sizes="0.01", steps=300).verdict == "disagrees"


def test_a_warm_up_is_run_as_written_though_nothing_is_predicted():
    def warmed(memory, step):
        return {"theta": memory["theta"] + step.step_size * (step.time > 50) * gradient(memory, step)}

    start = verify.load("baird").problem().initial_weights.astype(float).tolist()
    early, late = (verify.simulate("baird", verify.rule(warmed), steps=steps) for steps in (50, 200))
    assert list(early.runs[0].theta) == start != list(late.runs[0].theta)
    assert late.verdict == "inconclusive" and "does not repeat with a period" in late.reason


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("td", {"lambda_": "1/2"}, "needs a past.*its trace e carries"),
        ("etd", {}, "needs a past.*its trace F carries"),
        ("lstd", {}, "least-squares form"),
        ("td", {"truncate": 2}, "no trace to truncate"),
        ("td", {"initial": {"state": "low"}}, "only the weights have a start"),
        ("td", {"batch": 0}, "batch"),
    ],
)
def test_what_needs_a_trajectory_is_refused_with_a_batch(method, options, message):
    with pytest.raises(verify.InputError, match=message):
        verify.simulate("theta-2theta", method, **{"batch": 4} | options)


def test_a_rule_that_is_not_linear_as_it_stands_has_no_least_squares_form():
    with pytest.raises(verify.InputError, match="no least-squares form"):
        verify.simulate("baird", "td-target", least_squares=True)
