"""The command `control`: where its models come from, its claims, and its refusals."""

from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest

import verify


@pytest.fixture
def untargeted():
    return verify.load("gordon", target=None)


def test_a_model_needs_no_target_and_is_saved_without_one(untargeted, tmp_path):
    untargeted.save(tmp_path / "model.yaml")
    assert verify.load(tmp_path / "model.yaml") == untargeted
    assert (untargeted.targets, "target" in untargeted.to_dict()) == ((), False)
    assert verify.control(tmp_path / "model.yaml").to_dict() == verify.control("gordon").to_dict()
    assert verify.check(untargeted.replace(target="uniform")).methods.td.stability == "stable"


@pytest.mark.parametrize(
    "typed",
    ["check", "predict", "formulas", "cycles", "region --vary discount", "sweep --lambda 0,1"],
)
def test_other_commands_ask_for_the_target(untargeted, typed, tdverify, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    untargeted.save("model.yaml")
    name, *options = typed.split()
    status, _, errors = tdverify(name, "model.yaml", *options)
    assert status == 2 and "`target` is missing" in errors


def test_claims_decide_the_exit_status(tdverify):
    assert tdverify("control", "baird-q", "--expect", "q-learning=diverges,lspi=bounded")[0] == 0
    assert tdverify("control", "gordon", "--expect", "sarsa:epsilon=0.2=bounded")[0] == 0
    status, output, errors = tdverify("control", "baird-q", "--expect", "q-learning=converges")
    assert status == 1 and "can diverge" in output and "but the verdict is diverges" in errors


@pytest.mark.parametrize(
    ("model", "keys", "message"),
    [
        ("baird", {}, "`action_features` instead"),
        ("yu-appendix", {}, "needs actions"),
        ("gordon", {"lambda_": 0.5}, "one-step methods"),
        ("gordon", {"methods": "sarsa"}, "rate of random actions"),
        ("gordon", {"methods": "sarsa:epsilon=0"}, "above 0"),
        ("gordon", {"methods": "lspi:epsilon=0.1"}, "has no settings"),
        ("gordon", {"methods": "td"}, "no such method"),
        ("gordon", {"expect": "q-learning=stable"}, "METHOD=VERDICT"),
        ("gordon", {"on_policy": True}, "has no target"),
        ("gordon", {"time_limit": 1}, r"\(B, up\) is never updated"),
    ],
)
def test_bad_input_is_named(model, keys, message):
    with pytest.raises(verify.InputError, match=message):
        verify.control(model, **keys)


def test_each_kind_of_behaviour_needs_its_own_keys(untargeted):
    with pytest.raises(verify.InputError, match=r"never takes the pair \(A, down\)"):
        verify.control(untargeted.replace(behavior="up"))
    assert verify.control(untargeted.replace(behavior="up"), methods="sarsa:epsilon=0.2").policies == 2
    with pytest.raises(verify.InputError, match="`weighting`"):
        verify.control(untargeted.replace(weighting="uniform"), methods="sarsa:epsilon=0.2")


def test_a_given_weighting_moves_the_fixed_point(untargeted):
    weighted = untargeted.replace(weighting={"A": 1, "B": 3, "C": 1})
    (point,) = verify.control(weighted).methods["q-learning"].fixed_points
    assert (point.kind, point.theta) == ("tie", (Fraction(-7, 4),) * 3)


def test_a_log_and_a_simulator_need_no_target():
    log = {"state": [0, 0, 1, 1, 0], "action": [0, 1, 0, 1, 0], "reward": [0, 0, 1, 0, 0], "next": [0, 1, 1, 0, 0]}
    logged = verify.from_log(log, action_features=verify.one_hot(), discount=0.5, weighting="visits")
    assert verify.control(logged).methods["q-learning"].fixed_points[0].theta == (0.5, 1, 2, 0.5)

    def drift(point, action):
        return point + (0.3 if action else -0.3), action, False

    settings = {"actions": 2, "behavior": "uniform", "action_features": "one-hot", "discount": 0.5}
    result = verify.control(verify.from_simulator(drift, grid=verify.Grid(0, 1, 5), **settings))
    assert result.methods["q-learning"].fixed_points[0].returns == (2,)


def test_the_cliff_with_a_table_and_with_a_weight_for_each_row_and_column():
    settings = {"behavior": "uniform", "discount": 0.9}
    model = verify.from_gymnasium(gym.make("CliffWalking-v1"), action_features=verify.one_hot(), **settings)
    found = verify.control(model).methods["q-learning"]
    # The shortest way takes 13 steps.
    assert (found.verdict, found.fixed_points[0].returns) == ("converges", (10 * (Fraction(9, 10) ** 13 - 1),))
    factors = verify.control(model.replace(action_features=verify.one_hot(lambda state: divmod(state, 12))))
    found = factors.methods["q-learning"]
    assert (factors.policies, found.complete, found.fixed_points[0].stability) == (None, False, "stable")
    assert "there may be more" in " ".join(str(factors).split())


def test_one_hot_features_of_many_pairs_are_saved_by_name():
    moves = np.eye(30, dtype=int)[(np.arange(30)[:, None] + np.arange(70)) % 30]
    model = verify.from_arrays(moves, layout="SAS", behavior=1, action_features=verify.one_hot(), discount=0.5)
    assert model.to_dict()["action_features"] == "one-hot"
    assert verify.from_dict(model.to_dict()).spec.features.shape == (30, 70, 2100)


@pytest.mark.parametrize("target", ["optimal", verify.Greedy(0.1)])
def test_check_of_a_greedy_target_points_to_control(target, tdverify, tmp_path):
    model = verify.load("theta-2theta", target=target)
    model.save(tmp_path / "model.yaml")
    opening = " ".join(tdverify("check", tmp_path / "model.yaml")[1].split("\n\n")[0].split())
    assert "one fixed policy" in opening and "tdverify control" in opening
    assert "one fixed policy" not in str(verify.check(model.replace(target="left")))
    assert "one fixed policy" not in str(verify.check(verify.load("theta-2theta", behavior=verify.Greedy(0.5))))


@pytest.mark.parametrize("weighting", [["1/2", "1/2"], [5, 5]])
def test_the_rate_of_divergence_is_per_update_however_the_weighting_is_scaled(weighting):
    """Half of the updates give 1 · (0.9 · 2 − 1) θ, and half give 2 · (0.9 · 2 − 2) θ."""
    rows = [{"state": state, "action": 0, "next": 1} for state in (0, 1)]
    keys = {"transitions": rows, "behavior": "uniform", "action_features": [[[1]], [[2]]], "discount": 0.9}
    model = verify.from_dict({"states": 2, "actions": 1, "weighting": weighting, **keys})
    assert float(verify.control(model).methods["q-learning"].divergence.rate) == pytest.approx(0.2)


def test_a_set_on_a_tie_chatters_only_if_the_updates_cancel():
    """In state 0 a free loop keeps any value above 0. In state 1 both actions are worth 1, and every update is 0."""
    rows = [
        {"state": 0, "action": 0, "next": 0},
        {"state": 0, "action": 1, "terminal": True},
        *({"state": 1, "action": action, "terminal": True, "reward": 1} for action in (0, 1)),
    ]
    keys = {"transitions": rows, "behavior": "uniform", "action_features": "one-hot", "discount": 1, "start": "uniform"}
    text = " ".join(str(verify.control(verify.from_dict({"states": 2, "actions": 2, **keys}))).split())
    assert "They form a set. One" in text and "perhaps elsewhere in the set" in text and "chatters" not in text
    assert "chatters" in str(verify.control("gordon", methods=["sarsa:epsilon=0.2"]))


def test_a_task_that_never_ends_is_refused_without_blaming_a_target():
    document = {key: value for key, value in verify.load("baird-q").to_dict().items() if key != "target"}
    with pytest.raises(verify.InputError, match="a run never ends") as caught:
        verify.control(verify.from_dict(document), discount=1)
    assert "target" not in str(caught.value)
