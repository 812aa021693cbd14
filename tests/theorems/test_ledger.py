"""Each claim's status on models that meet or break its hypotheses."""

import re
from fractions import Fraction
from importlib.resources import files

import numpy as np
import pytest
from random_models import random_models
from two_states import two_states

import verify
from theorems.claims.ledger import ledger
from theorems.claims.yu2010 import ball_radius
from theorems.errors import ConsistencyError
from theorems.mean.flows import Flows
from theorems.model.schedule import Schedule

BY_STEPS = (
    "assumption-2.2",
    "theorem-3.1",
    "theorem-3.3",
    "remark-3.5",
    "proposition-4.1",
    "elstd-convergence",
    "etd-convergence",
)


def holding(result):
    return {claim.key for claim in result.ledger if claim.status in ("verified", "applies")}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("1/(t+1)", "1111111"),
        ("2/(10+t)", "1101111"),
        ("5/(1+t)", "0001111"),
        ("1/(1+t)^0.8", "1100010"),
        ("2/(3+t)^(1/2)", "0000000"),
        ("1/t^2", "0000000"),
        ("0.01", "0000000"),
        ((8, 15, "3/4"), "1100010"),
        (("8.01", 15, "3/4"), "0000010"),
    ],
)
def test_each_theorem_tests_its_own_condition_on_steps(steps, expected):
    met = holding(verify.check("yu-appendix", step_sizes=steps))
    assert "".join(str(int(key in met)) for key in BY_STEPS) == expected


def test_yus_appendix_is_beyond_the_older_condition():
    result = verify.check("yu-appendix")
    assert {claim.key for claim in result.ledger} - holding(result) == {"older-condition"}
    assert (result.claim("proposition-3.1").status, result.claim("theorem-3.3").status) == ("verified", "applies")
    # The largest ratio is 0.8/0.55, so the condition is λ < 0.55/(0.98 · 0.8) = 275/392.
    for lambda_, met in ((Fraction(274, 392), True), (Fraction(275, 392), False)):
        assert ("older-condition" in holding(verify.check(verify.load("yu-appendix", lambda_=lambda_)))) == met


@pytest.mark.parametrize(
    ("name", "key", "failing"),
    [
        ("yu-variable-lambda", "theorem-3.3", "λ is the same"),
        ("kolter", "etd-convergence", "given weighting"),
        ("collision", "proposition-4.1", "discount is one constant"),
        ("baird", "sufficient-condition", "7 of 8"),
        ("linear-system", "proposition-3.1", "no ratio is negative"),
    ],
)
def test_a_claim_that_does_not_apply_names_its_hypothesis(name, key, failing):
    claim = verify.check(name).claim(key)
    assert claim.status == "does not apply"
    assert failing in claim.conclusion


def test_reductions_are_stated():
    assert "span" in verify.check("baird").claim("etd-convergence").reductions[0]
    assert "split" in verify.check("collision").claim("etd-convergence").reductions[0]
    assert "section 5" in verify.check("collision").claim("theorem-3.3").reductions[0]
    assert not verify.check("yu-appendix").claim("etd-convergence").reductions


def test_the_reduction_to_the_span_restricts_the_follow_on_trace():
    # Only c is emphasized, so W is the second axis. But F = 5 in a would reach b as 15/4, and move the first weight.
    model = {
        "behavior_chain": [["1/3"] * 3] * 3,
        "target_chain": [[0, 1, 0], [0, 1, 0], [0, 0, 1]],
        "rewards": 1,
        "features": [[0, 0], [1, 0], [0, 1]],
        "interest": [0, 0, 1],
        "discount": "1/4",
    }
    result = verify.check(verify.from_dict(model))
    for key in ("etd-convergence", "elstd-convergence", "almost-sure-etd"):
        assert any("follow-on trace F" in text and "no past" in text for text in result.claim(key).reductions)


def test_a_time_limit_is_reduced_to_a_chain_with_a_clock():
    limited, plain = (verify.check("random-walk", time_limit=limit).claim("almost-sure-td") for limit in (9, None))
    assert limited.status == "applies" and "age of its episode" in limited.reductions[0]
    assert not plain.reductions


def test_emphatic_action_values_are_not_passed_off_as_yus_rule():
    model = {
        "states": 1,
        "actions": 2,
        "transitions": [{"state": 0, "action": action, "next": 0, "reward": action} for action in (0, 1)],
        "behavior": "uniform",
        "target": [["1/4", "3/4"]],
        "action_features": "one-hot",
        "discount": "1/2",
    }
    result = verify.check(verify.from_dict(model))
    for key in ("etd-convergence", "elstd-convergence"):
        assert any("next value alone" in text for text in result.claim(key).reductions)


def test_a_degenerate_trace_is_bounded_only_run_by_run():
    # State 0 has a loop of gain 3/2, and the trace tends to −2 there and to −6 in state 1.
    model = {
        "behavior_chain": [["1/4", "3/4"], [1, 0]],
        "target_chain": [["3/4", "1/4"], [1, 0]],
        "features": [1, "-17/3"],
        "discount": "1/2",
        "lambda": 1,
    }
    claim = verify.check(verify.from_dict(model), step_sizes="1/t^0.9").claim("bounded-traces-td")
    assert claim.status == "applies" and "degenerate" in claim.reductions[0]
    assert not verify.check("theta-2theta", lambda_="1/2", step_sizes="1/t^0.9").claim("bounded-traces-td").reductions


@pytest.mark.parametrize(("steps", "reduced"), [("1/t", False), ("1/(1+t)", False), ("2/(10+t)", True)])
def test_only_yus_own_steps_need_no_reduction_for_elstd(steps, reduced):
    claim = verify.check("yu-appendix", step_sizes=steps).claim("elstd-convergence")
    assert "almost surely" in claim.conclusion and bool(claim.reductions) == reduced


@pytest.mark.parametrize(("lambda_", "fate"), [("1/2", "surely bounded"), ("3/4", "surely unbounded")])
def test_the_remarks_say_on_which_side_of_the_zero_one_law_a_model_lies(lambda_, fate):
    # The one cycle that carries the trace has gain 1.8λ.
    result = verify.check("theta-2theta", lambda_=lambda_)
    assert all(fate in result.claim(key).conclusion for key in ("remark-3.1", "remark-3.3"))


def test_runs_on_an_interval_are_covered_from_almost_every_start():
    result = verify.check("unit-interval")
    assert result.methods.td.coverage.sampled_runs.mode == "almost surely from almost every start"
    assert {"lemma-3.1", "lemma-3.2", "lemma-4.1", "lemma-4.2", "remark-4.1", "proposition-4.1"} <= holding(result)
    assert verify.check("unit-interval", step_sizes="1/t^0.8").methods.td.coverage.sampled_runs is None


def test_the_mean_update_points_inwards_beyond_the_radius():
    rng, met = np.random.default_rng(0), 0
    for model in random_models(80, seed=41):
        result = verify.check(model)
        if result.methods.td.negative_definite and any(result.methods.td.b):
            points = rng.normal(size=(200, len(result.methods.td.b)))
            points *= (
                1.0001
                * float(ball_radius(result.analysis.methods["td"]))
                / np.linalg.norm(points, axis=1, keepdims=True)
            )
            assert ((points @ result.methods.td.C.to_numpy().T + result.methods.td.b.to_numpy()) * points).sum(
                axis=1
            ).max() < 0
            met += 1
    assert met > 10


def test_a_contradiction_of_the_stability_theorem_fails_loudly(monkeypatch):
    monkeypatch.setattr(Flows, "settled", lambda self, mass, gain: mass)
    with pytest.raises(ConsistencyError):
        verify.check(verify.from_dict(two_states()))


def test_a_degenerate_cycle_does_not_hide_one_that_escapes():
    behavior = [{1: 1}, {1: "1/2", 2: "1/2"}, {3: 1}, {0: "1/2", 2: "1/2"}]
    document = {
        "behavior_chain": behavior,
        "target_chain": [{1: 1}, {1: 1}, {3: 1}, {2: 1}],
        "features": ["-10/3", 1, 1, 1],
    }
    result = verify.check(verify.from_dict(document | {"discount": "4/5", "lambda": 1}))
    assert (result.claim("proposition-3.1").status, result.traces.amplifying_cycle.gain) == (
        "verified",
        Fraction(32, 25),
    )


def test_the_older_condition_claims_no_convergence():
    claim = verify.check("collision", step_sizes=1).claim("older-condition")
    assert claim.status == "verified" and "converge" not in claim.statement


def test_undiscounted_episodes_with_lambda_one_meet_the_weaker_condition():
    result = verify.check("boyan", lambda_=1)
    assert {"lemma-3.1", "theorem-3.1", "theorem-3.3"} <= holding(result)
    assert "exactly 1" in result.claim("theorem-3.3").reductions[1]
    assert len(verify.check("boyan", lambda_="1/2").claim("theorem-3.3").reductions) == 1


def test_a_singular_matrix_settles_no_weights():
    claim = verify.check("baird").claim("elstd-convergence")
    assert "does not settle θ" in claim.conclusion and "initial eligibility trace" in claim.reductions[0]
    assert "limit point of the fitted values" in claim.conclusion
    assert "limit point" not in verify.check("baird", step_sizes="1/t^0.8").claim("theorem-3.1").conclusion


@pytest.mark.parametrize(
    ("name", "options", "applies"),
    [
        # TD on θ → 2θ is stable exactly for λ > 4/9.
        ("theta-2theta", {"lambda_": "1/2"}, True),
        ("theta-2theta", {"lambda_": "1/2", "step_sizes": "50/(1+t)"}, True),
        ("theta-2theta", {"lambda_": "1/2", "step_sizes": "1/t^0.5"}, False),
        # The trace gains 1.8λ on a cycle, so here it is unbounded.
        ("theta-2theta", {"lambda_": "3/4", "step_sizes": "1/t^0.9"}, False),
        ("theta-2theta", {"lambda_": "4/9"}, False),
        ("theta-2theta", {}, False),
        ("five-state-chain", {"lambda_": 0}, True),
        ("kolter", {"lambda_": 1}, False),
    ],
)
def test_a_stable_rule_converges_along_a_trajectory_with_harmonic_steps(name, options, applies):
    result = verify.check(name, **options)
    assert ("almost-sure-td" in holding(result)) == applies
    assert (result.methods.td.coverage.sampled_runs is not None) == applies


def test_bounded_traces_allow_slower_steps():
    result = verify.check("theta-2theta", lambda_="1/2", step_sizes="1/t^0.9")
    assert result.methods.td.coverage.sampled_runs.claim == "bounded-traces-td"
    assert not {"almost-sure-td", "bounded-traces-etd"} & set(holding(result))


@pytest.mark.parametrize(
    ("steps", "td", "etd"),
    [
        ("1/(1+t)", ("theorem-3.3", "almost surely"), "almost surely"),
        ("1/t", ("remark-3.5", "almost surely"), "almost surely"),
        ("2/(10+t)", ("remark-3.5", "almost surely"), "almost surely"),
        ("1/(1+t)^0.8", ("theorem-3.1", "in probability"), "in probability"),
    ],
)
def test_the_strongest_claim_covers_least_squares(steps, td, etd):
    result = verify.check("yu-appendix", step_sizes=steps)
    guarantee = result.methods.td.coverage.least_squares
    assert ((guarantee.claim, guarantee.mode), result.methods.etd.coverage.least_squares.mode) == (td, etd)


def test_machine_checked_claims_name_theorems_of_the_library_whatever_their_status():
    text = "".join((files("theorems.coq") / name).read_text() for name in ("Theorems.v", "RunTheorems.v"))
    proved = re.findall(r"^Theorem (\w+) : \w*Claim\.\1\.", text, re.MULTILINE)
    marks = {claim.key: claim for claim in verify.check("baird").ledger if claim.machine_checked}
    assert {key: claim.machine_checked.name for key, claim in marks.items()} == {
        "proposition-3.1": "proposition_3_1",
        **dict.fromkeys(("theorem-3.1", "theorem-3.3", "remark-3.5"), "lipschitz_averages_converge"),
        "semidefiniteness": "etd_semidefinite",
        "stability-theorem": "etd_definite_iff_full_rank",
        "sufficient-condition": "etd_interest_suffices",
        "elstd-convergence": "elstd_converges",
        "etd-convergence": "etd_converges",
        **dict.fromkeys(("almost-sure-td", "almost-sure-etd"), "stable_rule_converges"),
    }
    assert {claim.machine_checked.name for claim in marks.values()} <= set(proved)
    assert marks["sufficient-condition"].status == "does not apply"
    assert not any(claim.machine_checked.leaves_out for claim in marks.values())


def test_bounded_traces_are_machine_checked_and_an_interval_is_not():
    slow = verify.check("random-walk", step_sizes="1/t^0.8").claim("bounded-traces-td")
    assert slow.machine_checked.name == "stable_rule_converges"
    on_an_interval = verify.check("unit-interval")
    assert on_an_interval.claim("almost-sure-td") and not any(x.machine_checked for x in on_an_interval.ledger)


def test_the_ledger_and_the_reports_show_the_mark(tdverify, tmp_path):
    mark = "in general, in Coq: etd_semidefinite."
    assert mark in tdverify("check", "baird", "--theorems")[1]
    tdverify("report", "theta-2theta", "--output", tmp_path / "report.md")
    assert mark in (tmp_path / "report.md").read_text(encoding="utf-8").replace("\\_", "_")


@pytest.mark.parametrize("name", verify.examples())
def test_the_short_ledger_keeps_every_promise(name):
    analysis = verify.check(name).analysis
    whole, short = ([x for x in ledger(analysis, Schedule(), whole) if x.promise] for whole in (True, False))
    assert whole and short == whole
