"""`predict` as a user meets it. The values in cases/methods were computed apart from tdverify."""

import json
import pickle
from dataclasses import replace
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest

import verify
from verify.render.wording.runs import largest_step

CASES = Path(__file__).parents[2] / "cases"
REFERENCE = [
    (path.stem, method, values["predict"])
    for path in sorted((CASES / "methods").glob("*.json"))
    for method, values in json.loads(path.read_text())["methods"].items()
    if "predict" in values
]
CAPPED = """
import verify

def update(memory, step):
    F = min(step.discount * step.previous_ratio * memory["F"] + step.interest, CAP)
    error = step.reward + (step.next_discount * step.next_features - step.features) @ memory["theta"]
    return {"F": F, "theta": memory["theta"] + step.step_size * step.ratio * F * error * step.features}

capped = verify.rule(update, name="capped", traces={"F": "scalar"})
"""


def coin(**changes):
    """One state, one feature and rewards ±1: θ′ = (1 − α/2)θ ± α, and the error is θ²."""
    rows = [{"state": 0, "action": 0, "next": 0, "probability": "1/2", "reward": r} for r in (1, -1)]
    document = {"transitions": rows, "behavior": "uniform", "target": "uniform", "features": [[1]], "discount": "1/2"}
    return verify.from_dict(document | {"initial_weights": [1]} | changes)


def td_on(model, **options):
    return verify.predict(model, methods=["td"], **options).methods.td


def floats(rows):
    return np.array([[float(F(x if isinstance(x, str) else x["low"])) for x in row] for row in rows])


@pytest.mark.parametrize(("name", "method", "expected"), REFERENCE, ids=[f"{x[0]}-{x[1]}" for x in REFERENCE])
def test_the_reference_values(name, method, expected, tdverify, tmp_path):
    model = json.loads((CASES / f"{name}.json").read_text())["model"]
    (tmp_path / "model.json").write_text(json.dumps(model | {"initial_weights": [1] * len(model["features"][0])}))
    options = ("--method", method, "--step-sizes", "1/64", "--steps", 200, "--json")
    status, output, _ = tdverify("predict", tmp_path / "model.json", *options)
    found = json.loads(output)["methods"][method]
    low, high = (float(found["largest_step"][end]) for end in ("low", "high"))
    assert status == 0 and high - low < 1e-6 * low and low == pytest.approx(expected["largest_step"], abs=6e-7)
    assert floats(found["covariance"]) == pytest.approx(np.array(expected["covariance"]), rel=1e-6, abs=1e-6)
    assert found["final_error"] == pytest.approx(expected["final_error"], rel=1e-7)
    assert found["mean_square_stable"] is True and found["steady_error"] >= 0


def test_everything_about_an_autoregression():
    found = td_on(coin(), step_sizes="1/2", steps=3, accuracy="1/8")
    assert 4 in found.largest_step and found.mean_step == 4 and found.eigenvalues == (-0.5,)
    assert F(1, 2) in found.slowest_rate and 1 in found.least_c1
    assert found.covariance == [[4]] and found.steps_for_accuracy == 4 * 64
    assert found.curve.times == (0, 1, 2, 3) and found.steady_error == pytest.approx(4 / 7)
    assert found.curve.errors == pytest.approx([4 / 7 + 3 / 7 * (9 / 16) ** t for t in range(4)])


def test_diminishing_steps_reach_the_covariance_with_the_best_constant():
    """With steps 2/t, θ is twice the mean reward."""
    found = td_on(coin(), step_sizes="2/t", steps=500)
    assert found.final_error == pytest.approx(4 / 500)
    assert found.mean_square_stable is None and found.steady_error is None


def test_the_boundary_itself_is_not_stable():
    found = td_on(coin(), step_sizes=["3.999", 4, 5], steps=10_000)
    assert [trial.mean_square_stable for trial in found.trials] == [True, False, False]
    assert found.best_step == F("3.999") and found.to_json()["trials"][2]["final_error"] == "inf"


def test_the_best_step_for_a_budget():
    steps = np.geomspace(1e-3, 2, 4000)
    decay = (1 - steps / 2) ** 2
    errors = decay**100 + steps**2 * (1 - decay**100) / (1 - decay)
    found = td_on(coin(), steps=100)
    assert float(found.best_step) == pytest.approx(steps[errors.argmin()], rel=0.04)
    assert found.final_error == pytest.approx(errors.min(), rel=1e-3)


def test_the_reasons_why_no_step_is_safe(tdverify):
    td, etd = verify.predict("theta-2theta", step_sizes="1/1000", estimate=False).methods.values()
    assert (td.largest_step, td.ground, td.mean_square_stable, td.steady_error) == (0, "unstable mean", False, None)
    assert (etd.largest_step, etd.mean_square_stable, etd.covariance, etd.curve) == (0, False, None, None)
    assert etd.amplifying_cycle.gain == F(9, 5) and etd.stability == "stable"
    output = " ".join(tdverify("predict", "theta-2theta", "--method", "etd")[1].split())
    assert "high ─right→ high multiplies the trace F by 1.8" in output and "infinite variance" in output


def test_what_cannot_be_decided_is_estimated_and_labelled():
    """With λ = 1/2 the trace tends to 4/3 and never gets there, so the largest step is 2/(4/3 · 1/2)."""
    result = verify.predict(coin(), methods=["td"], lambda_="1/2", step_sizes=1)
    found = result.methods.td
    assert found.largest_step is None and found.mean_square_stable is None and found.sampled_runs == 100
    assert found.estimated_step == pytest.approx(3, rel=0.05) and found.covariance == [[4]]
    assert "simulation suggests" in str(result) and "not proved" in str(result)
    unsampled = td_on(coin(), lambda_="1/2", step_sizes=1, estimate=False)
    assert (unsampled.estimated_step, unsampled.final_error, unsampled.sampled_runs) == (None, None, None)


def test_a_sampled_curve_is_labelled_and_near_the_true_one(tmp_path):
    """θ′ = (1 − αe/2)θ ± αe, where the trace e is 1, 5/4, 21/16, … on every run."""
    result = verify.predict(coin(), methods=["td"], lambda_="1/2", step_sizes="1/4", steps=30)
    curve, trace, squares = result.methods.td.curve, 0, [1]
    for _ in range(30):
        trace = trace / 4 + 1
        squares.append((1 - trace / 8) ** 2 * squares[-1] + (trace / 4) ** 2)
    assert (np.abs(np.array(curve.errors) - squares) <= 4 * np.array(curve.standard_errors)).all()
    assert 0 < curve.standard_errors[-1] < squares[-1] / 5
    assert curve == td_on(coin(), lambda_="1/2", step_sizes="1/4", steps=30).curve
    text, entry = " ".join(str(result).split()), result.to_dict()["methods"]["td"]
    assert ", sampled" in text and "100 seeded runs" in text and "computed without sampling" not in text
    assert entry["sampled_runs"] == 100 and entry["trials"][0]["standard_error"] == curve.standard_errors[-1]
    assert result.to_pandas()["standard_error"][0] == curve.standard_errors[-1]
    result.plot(tmp_path / "curve.svg")
    assert "td, sampled" in (tmp_path / "curve.svg").read_text()


@pytest.mark.parametrize(("method", "batch"), [("td", None), ("tdc", None), ("td", 4)])
def test_a_sampled_curve_agrees_with_a_computed_one(method, batch, monkeypatch):
    options = {"methods": [method], "step_sizes": "1/20", "steps": 50, "batch": batch, "initial_weights": 1}
    computed = verify.predict("random-walk", **options).methods[method]
    monkeypatch.setattr("theorems.runs.sampled.MAX_UNKNOWNS", 0)
    monkeypatch.setattr("theorems.runs.sampled.estimated_step", lambda *_: None)
    sampled = verify.predict("random-walk", **options).methods[method]
    assert (computed.sampled_runs, sampled.sampled_runs) == (None, 100)
    assert abs(sampled.final_error - computed.final_error) < 4 * sampled.trials[0].standard_error < computed.final_error


def test_a_step_that_norms_prove_safe_is_not_said_to_be_certified():
    result = verify.predict("random-walk", methods=["td"], lambda_="1/2", step_sizes="1e-6", steps=1, estimate=False)
    found = result.methods.td
    assert found.by_norms and found.mean_square_stable and found.stable_ranges[0].high == found.stable_up_to
    assert "a certificate does not cover it" in " ".join(str(result).split())
    rechecked = verify.recheck(verify.certify(result))
    assert rechecked.valid and not any("is mean-square stable" in line for line in rechecked.verified)


def test_a_search_that_is_cut_short_says_so_and_digits_lift_the_budget(monkeypatch):
    monkeypatch.setattr("theorems.runs.mean_square.USUAL_BUDGET", 8e7)
    short, whole = (verify.predict("collision", methods="etd", digits=digits) for digits in (None, 3))
    assert short.methods.etd.cut_short and "cut short" in str(short)
    assert not whole.methods.etd.cut_short and "cut short" not in str(whole)
    assert 0 < short.methods.etd.stable_up_to < whole.methods.etd.stable_up_to


def test_a_step_after_at_least_is_rounded_down():
    found = verify.predict("random-walk", methods="td").methods.td
    open_ended = replace(found, largest_step=None, unstable_at=None, stable_up_to=verify.Exact("0.0123456"))
    assert largest_step(open_ended).text == "at least 0.01234"


def test_a_long_time_limit_leaves_a_safe_step():
    found = td_on(verify.load("random-walk", time_limit=9000), estimate=False)
    assert (found.ground, found.modes) == ("norm bound", None) and 0 < found.stable_up_to < 1


def test_a_slow_covariance_waits_to_be_asked_for(monkeypatch):
    monkeypatch.setattr("theorems.runs.covariance.QUICK_WORK", 1)
    found = td_on(coin())
    assert found.covariance is None and "full" in found.why_no_covariance
    assert td_on(coin(), full=True).covariance == [[4]]


def test_fewer_digits_enclose_the_same_largest_step():
    rough, sharp = (td_on("five-state-chain", digits=digits).largest_step for digits in (3, None))
    assert rough.low < sharp.low < sharp.high < rough.high < rough.low * F(1001, 1000)


def test_a_capped_trace_is_emphatic_td_if_the_cap_is_never_reached(tdverify, tmp_path):
    found = {}
    for cap in (10, 1000):
        (tmp_path / "rules.py").write_text(CAPPED.replace("CAP", str(cap)))
        options = ("--lambda", 0, "--method", f"{tmp_path / 'rules.py'}:capped", "--method", "etd", "--json")
        found[cap], etd = json.loads(tdverify("predict", "collision", *options)[1])["methods"].values()
    assert all(found[1000][key] == etd[key] for key in ("largest_step", "covariance", "fixed_point_error"))
    assert float(found[10]["largest_step"]["low"]) > 2 * float(etd["largest_step"]["high"])


def test_a_sweep_is_tabulated_and_drawn(tdverify, tmp_path):
    options = ("--method", "td", "--method", "retrace:discount=1/2", "--lambda", "0,0.9", "--step-sizes", "2^-3:1")
    status, output, _ = tdverify("predict", "collision", *options, "--steps", 50, "--plot", tmp_path / "sweep.svg")
    picture = (tmp_path / "sweep.svg").read_text(encoding="utf-8")
    assert status == 0 and "retrace:discount=1/2,lambda=0.9" in output and max(map(len, output.splitlines())) <= 100
    assert "λ = 0.9: after 50 steps" in picture and ">retrace<" in picture and "$" not in picture
    frame = verify.predict("collision", methods=["td"], lambda_=0.9, step_sizes="2^-3:1", steps=50).to_pandas()
    assert frame.step.tolist() == [0.125, 0.25, 0.5, 1] and f"{frame.final_error.min():.4g}" in output


def test_a_result_pickles():
    result = verify.predict(coin(), methods=["td"], step_sizes=1, steps=5)
    copy = pickle.loads(pickle.dumps(result))
    assert copy == result and str(copy) == str(result)


@pytest.mark.parametrize("command", ["check", "predict"])
def test_gating_on_mean_square_stability(command, tdverify):
    def status(step, claim):
        return tdverify(command, "collision", "--step-sizes", step, "--expect", f"etd=mean-square-{claim}")[0]

    assert [status("0.0198", "stable"), status("0.02", "stable"), status("0.02", "unstable")] == [0, 1, 0]
    assert status("1/(1+t)", "stable") == 2


def test_check_answers_for_the_step_sizes_given():
    def row(model, steps):
        return " ".join(str(verify.check(model, methods=["td"], step_sizes=steps)).split())

    assert "Sampled runs mean-square stable with step 3" in row(coin(), 3)
    assert "Sampled runs not mean-square stable with step 5" in row(coin(), 5)
    assert "Sampled runs undecided" in row(coin(**{"lambda": "1/2"}), 1)
    assert "Sampled runs converge almost surely" in row("random-walk", None)
    assert "Sampled runs converge almost surely" in row("collision", "1/(1+t)^0.8")
    assert "Sampled runs may diverge" in row("collision", "1/(1+t)^0.5")
    assert "Sampled runs may diverge" in row("yu-appendix", "1/(1+t)^0.8")
    assert verify.check("random-walk").methods.td.mean_square is None


def test_reports_have_the_section(tmp_path):
    verify.report("collision", output=tmp_path / "report.md", sections="runs", step_sizes="1/32")
    text = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "0.0198933" in text and "tdverify predict collision --step-sizes=1/32 --steps=1000" in text


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("unit-interval", 2, "interval"),
        ("collision --method differential-td", 2, "criterion: average"),
        ("collision --step-sizes 0", 2, "c1 > 0"),
        ("collision --step-sizes 1:1/2", 2, "the smaller first"),
        ("collision --step-sizes 1e-400", 3, "1e-100"),
        ("collision --steps 0", 2, "at least 1"),
        ("collision --steps 1e10", 3, "the limit is"),
        ("collision --initial-weights 1,2", 2, "expected 6 numbers"),
        ("collision --plot curve.gif", 2, ".png"),
        ("collision --step-sizes 0.1 --expect td=stable", 2, "for check"),
        ("collision --digits 2", 2, "digits"),
        ("theta-2theta --plot curve.png", 3, "no method has a curve"),
    ],
)
def test_refusals(arguments, status, message, tdverify, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found, _, errors = tdverify("predict", *arguments.split())
    assert found == status and message in errors and not list(tmp_path.iterdir())


def test_three_numbers_in_a_tuple_are_not_guessed_at():
    with pytest.raises(verify.InputError, match="as a list"):
        verify.predict("collision", step_sizes=(0.1, 0.2, 0.3))


def test_weights_that_only_shift_the_values_are_not_said_to_stand_still():
    """With one constant feature and average reward, θ moves by ±α/2 on every step."""
    coin = [["1/2", "1/2"]] * 2
    document = {"behavior_chain": coin, "target_chain": coin, "rewards": [1, 0], "features": [[1], [1]]}
    found = verify.predict(verify.from_dict(document | {"criterion": "average"}), methods=["td"])
    text = " ".join(str(found).split())
    assert "only shifts all values alike" in text and "never updates" not in text


def test_a_curve_that_rounding_would_bend_is_right_or_refused():
    """One feature is half the next at discount 1/2, so δ is the reward, 1. Then θ = αt, and the true value is 2."""
    rows = [{"state": 0, "next": 1, "reward": 1, "truncated": True}, {"state": 1, "next": 1, "reward": 1}]
    model = verify.from_dict({"transitions": rows, "start": 0, "features": [[1], [2]], "discount": "1/2"})
    for steps in (2000, 10**7, 10**9):
        try:
            found = verify.predict(model, methods=["td"], step_sizes="0.1", steps=steps).methods["td"].final_error
        except verify.LimitError:
            assert steps > 2000
        else:
            assert found == pytest.approx((steps / 10 - 2) ** 2, rel=1e-3)


def test_a_run_that_starts_at_rest_has_a_curve_of_any_length():
    found = verify.predict("theta-2theta", methods=["td"], step_sizes="0.1", steps=10**9)
    assert found.methods["td"].final_error == 0


def test_a_division_by_0_counts_only_on_a_branch_that_is_taken():
    def largest_step(direction):
        def update(memory, step):
            F, theta = min(step.discount * memory["F"] + 1, 2), memory["theta"]
            return {"F": F, "theta": theta - step.step_size * F * (step.features @ theta) * direction(step)}

        rule = verify.rule(update, name="mine", traces={"F": "scalar"})
        return verify.predict("theta-2theta", methods=[rule]).methods["mine"].largest_step

    with pytest.raises(verify.InputError, match="divides by 0 on a step from state low"):
        largest_step(lambda step: step.features / step.ratio)
    # Ratios are 0 or 2 here, so the guarded division gives the same numbers as a plain choice.
    guarded = largest_step(lambda step: step.features * (1 / step.ratio if step.ratio > 0 else 1))
    assert guarded == largest_step(lambda step: step.features * (0.5 if step.ratio > 0 else 1))


@pytest.mark.parametrize("method", ["etd", "td:lambda=1"])
def test_a_trace_that_grows_round_a_cycle_of_gain_one_leaves_no_safe_step(method):
    """Between two neighbours ρ = γ = 1, so a trace grows like k and the determinant of a run's matrix like k!."""
    result = verify.predict("random-walk", methods=[method], step_sizes="0.00003", steps=1)
    found = result.methods[method]
    assert (found.largest_step, found.estimated_step, found.mean_square_stable) == (0, None, False)
    assert found.amplifying_cycle.gain == 1
    assert any("so the largest step is 0" in line for line in verify.recheck(verify.certify(result)).verified)


def test_no_step_is_suggested_while_a_trace_is_unbounded(monkeypatch):
    monkeypatch.setattr("theorems.runs.sampled.amplification", lambda *_: None)
    found = verify.predict("random-walk", methods=["etd"]).methods["etd"]
    assert (found.largest_step, found.estimated_step) == (None, None)


def test_a_model_with_more_starts_than_modes_are_listed_gets_its_answer():
    size = 27
    rows = [{"state": s, "next": max(s - 1, 0), "probability": "1/2"} for s in range(size)]
    rows += [{"state": s, "next": s + 1, "probability": "1/2"} for s in range(size - 1)]
    rows.append({"state": size - 1, "terminal": True, "reward": 1, "probability": "1/2"})
    model = verify.from_dict({"transitions": rows, "start": "uniform", "features": "one-hot", "discount": "0.9"})
    assert verify.predict(model, methods=["etd"], estimate=False).methods["etd"].stability == "stable"
    assert verify.check(model, methods=["etd"], step_sizes="0.01").methods["etd"].mean_square.stable is None


@pytest.mark.parametrize(("error", "status"), [(MemoryError(), 3), (verify.LimitError("too big."), 3), (KeyError(), 4)])
def test_one_methods_failure_does_not_lose_the_others(monkeypatch, capsys, error, status):
    from theorems.runs.sampled import SampledRuns
    from verify.cli.main import main

    def covariance(runs, exact, usual=SampledRuns.covariance):
        if runs.rule.name == "etd":
            raise error
        return usual(runs, exact)

    monkeypatch.setattr(SampledRuns, "covariance", covariance)
    result = verify.predict("theta-2theta", methods=["etd", "gtd2"])
    assert (list(result.methods), list(result.failed)) == (["gtd2"], ["etd"])
    arguments = ["predict", "theta-2theta", "--method", "etd", "--method", "gtd2"]
    assert main(arguments) == status
    out, err = capsys.readouterr()
    assert "GTD2" in out and "method etd has no answer" in err
    assert main([*arguments, "--step-sizes", "0.1", "--expect", "etd=mean-square-unstable"]) == status


@pytest.mark.filterwarnings("error")
def test_huge_features_give_no_warning():
    """T = 1 − α φ²/2, so the largest step is 4/φ²."""
    document = {"transitions": [{"state": 0, "action": 0, "next": 0}], "features": [["1e100"]], "discount": "1/2"}
    found = verify.predict(verify.from_dict(document), methods="td").methods.td
    assert verify.Exact("4e-200") in found.largest_step
