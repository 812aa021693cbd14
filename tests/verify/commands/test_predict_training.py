"""`predict` for updates as people run them. The cases were computed apart from tdverify."""

import json
import math
from fractions import Fraction
from pathlib import Path

import pytest
from flint import fmpq
from run_reference import runs_of
from training_rules import RULES

import verify
from theorems.model.schedule import Schedule
from verify.cli.main import main

FOLDER = Path(__file__).parents[2] / "cases" / "training"
MODELS = {"five-state-chain": {}, "theta-2theta": {"discount": "0.7"}}
CASES = [(name, case) for name in MODELS for case in json.loads((FOLDER / f"{name}.json").read_text())["predict"]]


def predicted(model, method, **options):
    (found,) = verify.predict(model, methods=[method], **options).methods.values()
    return found


def words(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize(("name", "case"), CASES, ids=[f"{name} {x['method']} {x['batch']}" for name, x in CASES])
def test_a_case_is_met_and_certified(name, case):
    options = {"step_sizes": "1/64", "steps": 200, "initial_weights": 1, **MODELS[name]}
    result = verify.predict(name, methods=case["method"], batch=case["batch"], **options)
    found, outcome = result.methods[case["method"]], verify.recheck(verify.certify(result))
    assert found.final_error == pytest.approx(case["final_error"], rel=1e-7)
    assert outcome.valid
    if "largest_step" in case:
        assert float(found.largest_step) == pytest.approx(case["largest_step"], abs=6e-7)
        assert any("the largest step lies from" in line for line in outcome.verified)


def test_every_step_of_implicit_td_is_stable_with_batches_of_8():
    result = verify.predict("five-state-chain", methods="implicit-td", batch=8)
    assert result.to_dict()["methods"]["implicit-td"]["largest_step"] == "inf"
    claim = "IMPLICIT-TD: with batches of 8, every constant step is mean-square stable"
    assert claim in verify.recheck(verify.certify(result)).verified


def test_on_baird_the_least_period_is_81():
    result = verify.predict("baird", methods="td-target", batch=1, step_sizes="0.01", least="period", steps=100)
    found = result.methods["td-target"]
    assert (found.threshold.value, found.threshold.complete, found.mean_square_stable) == (81, True, True)
    assert found.threshold.unstable == tuple(range(1, 81))
    assert "stable with period 81, and not with 1 to 80" in words(result)


def test_stable_steps_that_begin_above_0_are_never_called_none():
    result = verify.predict("baird", methods="td-target", batch=1, step_sizes="0.005,0.008,0.05,0.1", steps=100)
    found = result.methods["td-target"]
    assert [trial.mean_square_stable for trial in found.trials] == [False, True, True, False]
    assert (found.largest_step, found.larger_steps) == (0, "some stable")
    assert 0.005 < found.estimated_range[0] <= 0.008 and 0.05 <= found.estimated_range[1] < 0.1
    assert "small steps fail; seems stable from" in words(result) and "no step" not in words(result)


def test_the_largest_tau_comes_with_a_proved_range_around_the_step():
    result = verify.predict("baird", methods="td-polyak", batch=1, step_sizes="0.01", largest="tau", steps=100)
    found = result.methods["td-polyak"]
    (proved,) = found.stable_ranges
    assert 0 < proved.low <= Fraction(1, 100) < proved.high and found.estimated_range is None
    assert found.threshold.unstable[0] < found.threshold.value * Fraction(101, 100) and not found.threshold.complete
    assert "no other larger value was tried" in words(result)


def test_no_period_helps_where_fitting_the_target_to_the_end_diverges():
    """Fitted value iteration multiplies θ by 6γ/5 here (Tsitsiklis and Van Roy 1996), which is 1.08."""
    result = verify.predict("theta-2theta", methods="td-target", batch=1, step_sizes="0.1", least="period", steps=10)
    found = result.methods["td-target"].threshold
    assert found.value is None and not found.undecided and found.unstable[-1] == 2**16
    assert "none found" in words(result) and "no other value was tried" in words(result)


def test_true_online_td_has_a_curve_on_collision_that_sampled_runs_agree_with():
    """Its two usual forms take the same steps."""
    name, options = "true_online", {"lambda_": "0.9", "step_sizes": "1/128", "steps": 300}
    found = predicted("collision", RULES[name], **options)
    assert found.mean_square_stable and found.final_error < found.initial_error / 2
    other = runs_of(verify.load("collision", lambda_="0.9"), RULES["true_online_scaled"]).curves
    assert other.errors(Schedule.constant(fmpq(1, 128)), found.curve.times) == pytest.approx(found.curve.errors)
    assert verify.simulate("collision", method=RULES[name], runs=400, **options).verdict == "agrees"
    with pytest.raises(verify.LimitError, match="only constant steps"):
        verify.predict("collision", methods=[RULES[name]], lambda_="0.9", step_sizes="1/(10+t)", steps=10)


@pytest.mark.parametrize("name", RULES)
def test_a_rule_of_your_own_is_certified(name):
    model = verify.load("theta-2theta", discount="0.7", lambda_="1/2", start=[1, 0], time_limit=5)
    result = verify.predict(model, methods=[RULES[name]], step_sizes=9, steps=1)
    said = "\n".join(verify.recheck(verify.certify(result), model).verified)
    assert "every constant step up to" in said and "the constant step 9 is not mean-square stable" in said


def test_a_polyak_target_starts_as_a_copy():
    """From a target of 0 the error would fall at once. From a copy it first grows, as it does in sampled runs."""
    options = {"step_sizes": "0.01", "steps": 2000, "batch": 1}
    found = predicted("baird", "td-polyak", **options)
    assert found.final_error > 4 * found.initial_error
    assert verify.simulate("baird", method="td-polyak", runs=400, **options).verdict == "agrees"


def test_a_weighted_model_has_batches_and_no_trajectory():
    model = verify.load("theta-2theta", weighting=["1/10", "9/10"])
    with pytest.raises(verify.InputError, match="only batches can be drawn"):
        verify.predict(model, methods="td")
    result = verify.predict(model, methods="td", batch="1,1e6")
    assert verify.recheck(verify.certify(result)).valid
    assert list(result.methods) == ["td, batch 1", "td, batch 1000000"]
    huge = result.methods["td, batch 1000000"]
    assert float(huge.largest_step) == pytest.approx(huge.mean_step, rel=1e-3)


def test_a_log_in_any_order_has_batches():
    """With no discount, θ is multiplied by 1 − α or 1 − 4α, in equal shares. So the largest step is 2 E[φ²]/E[φ⁴]."""
    log = {"state": [0, 0, 1, 1], "action": [0] * 4, "reward": [1, 0, 2, 1], "next": [1, 1, 0, 1]}
    model = verify.from_log(log, features=[[1], [2]], target=[[1], [1]], discount=0, weighting="visits")
    assert float(predicted(model, "td", batch=1).largest_step) == pytest.approx(2 * 2.5 / 8.5, rel=1e-6)


def test_a_state_without_weight_does_not_count_in_the_errors_of_batches():
    """A shift of both weighted states' values is harmless under average reward, whatever it does to the first's."""
    moves = [(0, 1, 1, 0), (1, 1, "2/3", -2), (1, 2, "1/3", 2), (2, 2, 1, 1)]
    transitions = [{"state": s, "action": 0, "next": t, "probability": p, "reward": r} for s, t, p, r in moves]
    policies = {"behavior": [[1]] * 3, "target": [[1]] * 3, "features": [[3, 3, -2, 0], [1, 3, 1, -1], [-1, 3, 1, 1]]}
    document = {"states": 3, "actions": 1, "transitions": transitions, "criterion": "average", **policies}
    result = verify.predict(verify.from_dict(document | {"weighting": [0, "3/4", "1/4"]}), methods="td-polyak", batch=2)
    assert result.methods["td-polyak"].neutral_directions == 1
    assert verify.recheck(verify.certify(result)).valid


def test_a_method_that_needs_a_past_is_refused_if_named_and_otherwise_left_out():
    with pytest.raises(verify.InputError, match=r"method etd: it needs a past.*trace F"):
        verify.predict("theta-2theta", methods="etd", batch=4)
    result = verify.predict("theta-2theta", batch=4)
    assert list(result.methods) == ["td"] and "needs a past" in result.unavailable["etd"]
    assert result.methods["td"].larger_steps == "none stable"


def test_a_claim_is_held_against_every_batch():
    options = {"methods": "td-sutton", "step_sizes": "1/2", "steps": 10, "expect": "td-sutton=mean-square-stable"}
    verify.predict("five-state-chain", batch="8,16", **options)
    with pytest.raises(verify.ExpectationError, match="with step 1/2 and batches of 1"):
        verify.predict("five-state-chain", batch="1,8", **options)


def test_the_largest_step_is_drawn_against_the_batch(tmp_path):
    path, methods = tmp_path / "batches.svg", ["--method", "td-sutton", "--method", "implicit-td"]
    assert main(["predict", "five-state-chain", *methods, "--batch", "1:8", "--plot", str(path)]) == 0
    assert all(text in path.read_text() for text in ("batch size", "td-sutton", "every step is stable"))


def clipped(memory, step):
    return {"theta": memory["theta"] * (1 - min(step.step_size, 1))}


def pole(memory, step):
    return {"theta": memory["theta"] * (1 - step.step_size / (1 - step.step_size))}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch": 0}, "batch"),
        ({"batch": "8:2"}, "smaller end first"),
        ({"least": "period"}, "needs one constant step"),
        ({"least": "period", "step_sizes": "0.1"}, "has no parameter 'period'"),
        ({"least": "period", "largest": "tau", "step_sizes": "0.1"}, "not both"),
        ({"methods": [verify.rule(clipped)]}, "comparison that depends on the step size"),
        ({"methods": [verify.rule(pole)], "step_sizes": 1}, "divides by 0 with the step size 1"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(verify.InputError, match=message):
        verify.predict("theta-2theta", **options)


def test_a_step_that_overflows_floats_in_one_period_is_still_decided():
    model = verify.load("theta-2theta", discount="0.7", initial_weights=1)
    result = verify.predict(model, methods="td-target:period=10000", batch=2, step_sizes=50)
    (found,) = result.methods.values()
    assert (found.mean_square_stable, found.final_error) == (False, math.inf)
    assert any("step 50 is not" in line for line in verify.recheck(verify.certify(result)).verified)
