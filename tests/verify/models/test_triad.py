"""`on_policy` and `tabular`, each of which removes a leg of the deadly triad."""

from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest

import verify

UNSTABLE = ["baird", "theta-2theta", "tsitsiklis-van-roy"]


@pytest.mark.parametrize("name", UNSTABLE)
@pytest.mark.parametrize("switch", ["on_policy", "tabular"])
def test_without_either_leg_td_is_stable(name, switch):
    assert verify.check(name).methods.td.stability == "unstable"
    assert verify.check(name, **{switch: True}).methods.td.stability == "stable"
    assert verify.check(name, **{switch: False}).methods.td.stability == "unstable"
    model = verify.load(name, **{switch: True})
    assert model == verify.load(name).replace(**{switch: True}) == model.replace(**{switch: True})
    assert model.name == f"{verify.load(name).name}, {switch.replace('_', '-')}"


def test_on_policy_has_the_behaviours_own_mean():
    # Both states are as likely, and so are both next states: C = γ(3/2)² − 5/2.
    model = verify.load("theta-2theta", targets={"up": "right", "down": "left"}, on_policy=True, discount="9/10")
    assert verify.check(model).methods.td.C.tolist() == [[Fraction(9, 10) * Fraction(9, 4) - Fraction(5, 2)]]


def test_on_policy_sets_a_weighting_aside():
    assert verify.check("kolter", on_policy=True).stationary == [Fraction(1, 2)] * 2
    rows = [{"state": 0, "next": 1}, {"state": 1, "terminal": True}]
    model = verify.from_dict({"transitions": rows, "features": [1, 2], "discount": 1, "weighting": [3, 1]})
    # Three episodes in four visit state 0, and all visit state 1.
    assert verify.check(model, on_policy=True).stationary == [Fraction(3, 7), Fraction(4, 7)]


def test_a_table_starts_at_the_old_values():
    # Baird's weights are all 1 but for a 10, which makes six states worth 3 and the last 12.
    assert verify.load("baird", tabular=True).to_dict()["initial_weights"] == [3] * 6 + [12]


@pytest.mark.parametrize("key", ["features", "action_features"])
def test_a_table_learns_the_true_values(key):
    features = {key: lambda state, *action: (1, state), "initial_weights": 1}
    model = verify.from_gymnasium(gym.make("FrozenLake-v1"), behavior="uniform", target=2, discount=0.9, **features)
    result = verify.check(model, tabular=True, methods="td")
    assert result.methods.td.fitted_values == result.true_values and np.any(result.true_values.to_numpy())
    assert len(result.states) == (11 if key == "features" else 44)


def test_forms_that_have_no_such_leg():
    assert verify.load("unit-interval", on_policy=True).target == verify.load("unit-interval").behavior
    with pytest.raises(verify.InputError, match="too many states"):
        verify.load("unit-interval", tabular=True)
    with pytest.raises(verify.InputError, match="no policies"):
        verify.load("linear-system", on_policy=True)
    with pytest.raises(verify.InputError, match="True or False"):
        verify.load("baird", tabular="no")


@pytest.mark.parametrize("flag", ["--on-policy", "--tabular"])
def test_the_commands_take_the_flags(flag, tdverify, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    switch = {flag[2:].replace("-", "_"): True}
    assert tdverify(*f"check theta-2theta {flag} --expect td=stable --certificate c.json".split())[0] == 0
    assert tdverify(*f"recheck c.json --model theta-2theta {flag}".split())[0] == 0
    assert tdverify("recheck", "c.json", "--model", "theta-2theta")[0] == 1
    assert [row["stability"] for row in verify.sweep("theta-2theta", methods="td", **switch)] == ["stable"]
    verify.report("theta-2theta", output="r.md", **switch)
    assert f"theta-2theta {flag}" in (tmp_path / "r.md").read_text(encoding="utf-8")


def test_a_removed_leg_cannot_be_varied_back_in():
    with pytest.raises(verify.InputError, match="fixes the features"):
        verify.sweep("baird", tabular=True, random_features=2)
    with pytest.raises(verify.InputError, match="fixes the features"):
        verify.search("td=unstable", model="baird", tabular=True)
    with pytest.raises(verify.InputError, match="fixes the target"):
        verify.search("td=unstable", model="baird", on_policy=True, vary="target")
