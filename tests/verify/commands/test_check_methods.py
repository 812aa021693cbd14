"""`check` with any method: the reference values, settings, a user's file, expectations, and the newer models."""

import json
import pickle
from fractions import Fraction as F
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from two_states import two_states

import verify

CASES = Path(__file__).parents[2] / "cases"
RULES = """
import verify

def update(memory, step, cap=2):
    F = step.discount * min(cap, step.previous_ratio) * memory["F"] + step.interest
    theta = memory["theta"]
    error = step.reward + step.next_discount * (step.next_features @ theta) - step.features @ theta
    return {"F": F, "theta": theta + step.step_size * step.ratio * F * error * step.features}

mine = verify.rule(update, name="clipped", weights={"theta": "vector"}, traces={"F": "scalar"})
"""


@pytest.mark.parametrize("name", ["theta-2theta", "five-state-chain", "collision"])
def test_the_reference_values(name):
    expected = json.loads((CASES / "methods" / f"{name}.json").read_text())["methods"]
    model = verify.from_dict(json.loads((CASES / f"{name}.json").read_text())["model"])
    found = verify.check(model, methods=list(expected)).to_dict()["methods"]
    assert list(found) == list(expected)
    for key, values in expected.items():
        assert {field: found[key][field] for field in values if field != "predict"} == {
            field: value for field, value in values.items() if field != "predict"
        }, key


def test_the_surprises_that_the_ratio_of_step_sizes_holds():
    methods = verify.check("baird", methods=["tdc", "tdc:eta=1/8"]).methods
    assert [method.stability for method in methods.values()] == ["stable", "unstable"]
    assert methods["tdc"].weights == ("theta", "w") and len(methods["tdc"].limit) == 16


def test_all_methods_fit_one_screen_and_the_default_check_too(tdverify):
    status, output, _ = tdverify("check", "baird", "--method", "all")
    assert (
        status == 0
        and len(output.splitlines()) <= len(verify.methods()) + 15
        and max(map(len, output.splitlines())) <= 100
    )
    assert all(name in output for name in verify.methods()) and "Yu's form" in output
    assert len(tdverify("check", "baird")[1].splitlines()) <= 24


def test_a_method_may_have_its_own_lambda_and_discount():
    methods = verify.check("theta-2theta", methods=["td", "td:lambda=1/2", "td:discount=1/2"]).methods
    assert methods["td:lambda=1/2"].C == verify.check("theta-2theta", lambda_="1/2").methods.td.C
    # C = 3γ − 5/2 for λ = 0.
    assert ([[F(1, 5)]], [[-1]]) == (methods["td"].C, methods["td:discount=1/2"].C)
    assert methods["td:lambda=1/2"].coverage.least_squares.citation == "Yu 2010, Theorem 3.3"


def test_a_rule_in_a_file(tdverify, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.py").write_text(RULES)
    arguments = ("check", "theta-2theta", "--method", "rules.py:mine", "--method", "rules.py:mine:cap=0", "--json")
    status, output, _ = tdverify(*arguments, "--expect", "rules.py:mine=stable,rules.py:mine:cap=0=unstable")
    # The cap of 2 never bites, which leaves ETD(0); the cap of 0 leaves TD(0).
    assert status == 0 and [method["C"] for method in json.loads(output)["methods"].values()] == [
        [["-17/5"]],
        [["1/5"]],
    ]
    assert "verify.rule(update)" in tdverify("check", "theta-2theta", "--method", "rules.py:update")[2]
    result = verify.check("theta-2theta", methods="rules.py:clipped")
    assert pickle.loads(pickle.dumps(result)).methods["clipped"].traces["F"].finite_variance is False


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("tdcc", "no method 'tdcc'"),
        ("td,etd", "For several, repeat --method"),
        ("elstd", "least-squares form of `etd`"),
        ("tdc:beta=1", "no parameter 'beta'. Its parameters are eta"),
        ("tdc:eta", "NAME=VALUE"),
        ("tdc:eta=1,eta=2", "once each"),
        ("tdc:eta=-1", "eta must be at least 0"),
        ("tdc:eta=fast", "not a number"),
        ("n-step:n=1.5", "whole number"),
        ("n-step:n=0", "at least 1"),
        ("td:lambda=2", "lambda"),
        ("etd:interest=yes", "cannot be weighted by interest"),
        ("differential-td", "needs `criterion: average`"),
        ("etd-beta:beta=1", "spectral radius 1 or more"),
        ("missing.py:mine", "no such file"),
    ],
)
def test_a_method_that_cannot_be_is_bad_input(tdverify, method, message):
    status, _, errors = tdverify("check", "baird", "--method", method)
    assert status == 2 and message in errors


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("tdrc:eta=1,beta=1=stable", True),
        ("tdc=unstable", False),
        ("error(etd) < error(td)", True),
        ("error(td) <= error(td-sutton)", True),
        ("error(td) < error(td-sutton)", False),
        ("error(td:lambda=1) > 1", False),
        ("retrace=bounded,follow_on=Finite-Variance", True),
    ],
)
def test_expectations_name_their_own_methods(tdverify, claim, holds):
    assert tdverify("check", "collision", "--expect", claim)[0] == (0 if holds else 1)


def test_a_method_without_a_limit_wins_no_comparison(tdverify):
    status, _, errors = tdverify("check", "baird", "--expect", "error(td) < 1")
    assert status == 1 and "td has no limit" in errors


def test_the_fate_of_each_methods_traces():
    # The gain round the high state is 2γ for F, 2β for ETD(λ, β), and at most γλ for Retrace. It has probability 1/2.
    names = [
        "etd",
        "etd-beta:beta=1/2",
        "etd-beta:beta=0.6",
        "etd-beta:beta=0.4",
        "truncated-etd:lambda=1/2",
        "retrace:lambda=1",
    ]
    methods = verify.check("theta-2theta", methods=names).methods
    fates = [
        {(trace.bounded, trace.finite_variance) for trace in method.traces.values()} for method in methods.values()
    ]
    assert fates == [{(False, False)}, {(False, True)}, {(False, True)}, {(True, True)}, {(True, True)}, {(True, True)}]
    assert abs(float(methods["etd-beta:beta=0.6"].traces["F"].tail_index) - np.log(2) / np.log(1.2)) < 1e-6


def test_a_trace_that_takes_in_the_next_state_is_decided_too():
    def rule(gain):
        def update(memory, step):
            z = gain * step.previous_ratio * memory["z"] + step.next_features
            return {"z": z, "theta": memory["theta"] - step.step_size * (step.features @ memory["theta"]) * z}

        return verify.rule(update, name=str(gain), traces={"z": "vector"})

    methods = verify.check("theta-2theta", methods=[rule(0.4), rule(0.6), rule(0.8)]).methods
    fates = [(method.traces["z"].bounded, method.traces["z"].finite_variance) for method in methods.values()]
    assert fates == [(True, True), (False, True), (False, False)]


def test_errors_are_weighted_by_interest_and_ignore_the_scale_of_a_weighting():
    def error(**changes):
        rows = [{**row, "reward": 1} for row in two_states()["transitions"]]
        return verify.check(verify.from_dict(two_states(transitions=rows, discount="1/2", **changes))).methods.td.error

    # v = (2, 2) and θ = 3/2, so the two states miss by 1/2 and by 1.
    assert error() == error(weighting=[7, 7]) == F(5, 8)
    assert error(interest=[3, 1]) == F(7, 16) and error(interest=0) is None


def test_average_reward():
    rows = [{**row, "reward": int(row["state"] == "high")} for row in two_states()["transitions"]]
    document = two_states(transitions=rows, criterion="average", target=[["1/4", "3/4"]] * 2, features=[[1, 0], [0, 1]])
    del document["discount"]
    result = verify.check(verify.from_dict(document))
    # The target is high with chance 3/4 whatever came before, so v is r − g.
    assert (result.average_reward, result.true_values) == (F(3, 4), [F(-3, 4), F(1, 4)])
    assert list(result.methods) == ["td", "differential-td"] and "stable up to a constant" in str(result)
    td, differential = result.methods.values()
    assert (td.stability, td.stable_up_to_constant, td.error) == ("marginal", True, 0)
    # Each step keeps R − Σθ, so the runs of differential TD cannot shift the values.
    assert (differential.stability, differential.rank, differential.error) == ("stable", 2, 0)
    assert result.methods["differential-td"].limit[2] == F(3, 4)
    assert "etd" in verify.check(verify.from_dict(document), methods="all").unavailable


def test_the_headline_warns_only_of_a_trace_that_a_method_has():
    model = verify.from_dict(two_states(start="low", time_limit=20))
    assert "Only the time limit" not in str(verify.check(model, methods=["td", "gtd2", "retrace:lambda=1"]))
    assert "Only the time limit holds the eligibility trace" in str(verify.check(model, methods=["td:lambda=1"]))


def test_a_time_limit_bounds_a_trace_that_a_cycle_amplifies():
    result = verify.check(verify.from_dict(two_states(start="low", time_limit=20)))
    follow_on, greatest = result.traces.follow_on, sum(F(9, 5) ** power for power in range(20))
    assert follow_on.bounded and follow_on.held_by_time_limit and greatest <= follow_on.bound < greatest * F(1001, 1000)
    assert follow_on.best_cycle.gain == F(9, 5) and "Only the time limit" in str(result)
    assert {claim.status for claim in result.ledger if claim.key.startswith("theorem")} == {"does not apply"}


def test_taxi_with_and_without_its_time_limit():
    environment = gym.make("Taxi-v4")
    sizes, starts = (5, 5, 5, 4), np.flatnonzero(environment.unwrapped.initial_state_distrib)
    features = [
        np.concatenate([np.eye(n, dtype=int)[x] for n, x in zip(sizes, environment.unwrapped.decode(s), strict=True)])
        for s in range(500)
    ]
    model = verify.from_gymnasium(environment, target="optimal", behavior="uniform", features=features, discount="0.99")
    for limit, expected in (({}, [-192.93, 6.44]), ({"time_limit": None}, [-205.13, 7.03])):
        result = verify.check(model, exact=False, **limit)
        rows = [result.index(int(state)) for state in starts]
        assert [
            round(method.fitted_values.to_numpy()[rows].mean(), 2) for method in result.methods.values()
        ] == expected
