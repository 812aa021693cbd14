"""The ways to write one model, and saving it."""

import json
from fractions import Fraction

import pytest
from random_models import random_models
from two_states import TRANSITIONS, two_states

import verify

PLAIN = verify.check("theta-2theta")


def check(**changes):
    return verify.check(verify.from_dict(two_states(**changes)))


@pytest.mark.parametrize(
    "changes",
    [
        {"behavior": None, "behaviour": [["1/2", "0.5"], ["5e-1", ".5"]]},
        {"behavior": {"left": "1/2", "right": "1/2"}},
        {"behavior": {"high": "uniform", "low": {"right": "1/2", "left": "1/2"}}},
        {"target": "right"},
        {"target": ["right", "right"]},
        {"target": {"low": "right", "high": {"right": 1}}},
        {"features": [1, 2]},
        {"features": {"high": [2], "low": ["+1.0"]}},
        {"discount": ["9/10", Fraction(9, 10)]},
        {"discount": "1 − p^2/10", "parameters": {"q": "1/2", "p": "2*q"}},
        {"discount": None, "transitions": [row | {"discount": "0.9"} for row in TRANSITIONS]},
        {"transitions": [row | {"probability": share} for row in TRANSITIONS for share in ("1/3", "2/3", 0)]},
        {"transitions": {key: [row[key] for row in TRANSITIONS] for key in TRANSITIONS[0]}},
        {
            "transitions": None,
            "actions": None,
            "behavior": None,
            "target": None,
            "behavior_chain": [["1/2", "1/2"]] * 2,
            "target_chain": {"low": {"high": 1}, "high": [0, 1]},
        },
    ],
)
def test_equivalent_spellings(changes):
    # Splitting an edge may move the ends of the enclosure of a tail index, and nothing else.
    for name, method in check(**changes).methods.items():
        assert method.changed(traces=None) == PLAIN.methods[name].changed(traces=None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("suffix", ["yaml", "JSON", "txt"])
def test_files_as_editors_save_them(encoding, newline, suffix, tmp_path):
    text = (
        json.dumps(two_states(name="θ → 2θ"), indent="\t", ensure_ascii=False)
        if suffix == "JSON"
        else verify.examples("theta-2theta")
    )
    (tmp_path / f"model.{suffix}").write_text(text, encoding=encoding, newline=newline)
    assert verify.check(tmp_path / f"model.{suffix}") == PLAIN


def test_yaml_keeps_words_and_numbers_as_typed(tmp_path):
    (tmp_path / "model.yaml").write_text("""
states: [on, no]
transitions:
  - &first {state: on, next: no, reward: 010}
  - {<<: *first, state: no, next: on}
features: [1, 1]
discount: 0.1000000000000000000000001
""")
    result = verify.check(tmp_path / "model.yaml")
    assert result.states == ("on", "no")
    assert result.true_values[0] == 10 / (1 - Fraction("0.1000000000000000000000001"))


def test_unreached_states_are_dropped_and_the_rest_keep_their_numbers():
    rows = [{"state": 3, "next": 1}, {"state": 1, "next": 2, "terminal": True, "reward": 4}, {"state": 0, "next": 0}]
    result = verify.check(
        verify.from_dict({"transitions": rows, "start": 3, "features": [1, 2, 3, 4], "discount": "1/2"})
    )
    assert (result.states, result.dropped_states, result.true_values) == (("1", "3"), ("0", "2"), [4, 2])


def test_rewards_for_pairs_of_states_follow_the_target():
    document = {
        "behavior_chain": [["1/2", "1/2"]] * 2,
        "target_chain": [["1/4", "3/4"]] * 2,
        "features": [1, 1],
        "discount": 0,
    }
    assert verify.check(verify.from_dict(document | {"rewards": [[4, 8], [0, 4]]})).true_values == [7, 3]


def test_several_targets(tdverify, tmp_path):
    model = verify.from_dict(two_states(target=None, targets={"up": "right", "down": "left"}))
    results = verify.check(model)
    assert results["up"].methods == PLAIN.methods
    assert results["down"] == verify.check(model, target="down")
    assert [[Fraction(1, 2) * (Fraction(9, 10) - 1) + Fraction(9, 10) - 2]] == results["down"].methods.td.C
    model.save(tmp_path / "both.json")
    assert list(json.loads(tdverify("check", tmp_path / "both.json", "--json")[1])["targets"]) == ["up", "down"]
    assert tdverify("check", tmp_path / "both.json", "--expect", "td=stable")[0] == 1
    assert tdverify("check", tmp_path / "both.json", "--expect", "td=stable", "--target", "down")[0] == 0
    assert tdverify("region", tmp_path / "both.json", "--vary", "lambda")[0] == 2


@pytest.mark.parametrize("suffix", ["yaml", "json"])
def test_every_model_is_saved_and_read_back_unchanged(suffix, tmp_path):
    awkward = [
        two_states(
            name="a: [b] #c\n'd'",
            description="null",
            discount=Fraction(10**5000 - 1, 10**5000),
            features=[[0.1 + 0.7], [2**0.5]],
        ),
        two_states(
            features=None,
            action_features={"low": [[1], [2]], "high": {"right": [3]}},
            behavior=[["1/2", "1/2"], [0, 1]],
            weighting=[[1, 2], [0, 3]],
        ),
        two_states(target=None, targets={"a": "left", "target": "right"}, interest={"low": 0, "high": "0.000001"}),
    ]
    for model in [*map(verify.load, verify.examples()), *random_models(25, seed=51), *map(verify.from_dict, awkward)]:
        model.save(tmp_path / f"saved.{suffix}")
        again = verify.load(tmp_path / f"saved.{suffix}")
        assert again == model
        assert (
            verify.check(again, target=model.targets[0]).methods == verify.check(model, target=model.targets[0]).methods
        )


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken.yaml").mkdir()
    for path in (tmp_path / "taken.yaml", tmp_path / "absent" / "model.yaml"):
        with pytest.raises(verify.InputError, match="cannot be written"):
            verify.load("baird").save(path)
    assert [path.name for path in tmp_path.rglob("*")] == ["taken.yaml"]


@pytest.mark.parametrize(("first", "second"), [(0, 1), (1, 2), ("a", "b")])
@pytest.mark.parametrize("key", ["features", "action_features"])
def test_one_hot_features_need_no_states(first, second, key):
    rows = [{"state": first, "next": second, "reward": 1}, {"state": second, "next": first}]
    document = {"transitions": rows, key: "one-hot", "discount": "1/2"}
    assert [3 * value for value in verify.check(verify.from_dict(document)).true_values] == [4, 2]
    with pytest.raises(verify.InputError, match="'typo', so it could be misspelt"):
        verify.from_dict(document | {"transitions": [*rows, {"state": "typo", "next": first}]})
    chain = {first: {second: 1}, second: {first: 1}}
    chains = {"behavior_chain": chain, "target_chain": chain, "rewards": {first: 1}, "discount": "1/2"}
    assert [3 * value for value in verify.check(verify.from_dict(chains | {"features": "one-hot"})).true_values] == [
        4,
        2,
    ]
