"""Two ways in which "stable" alone would mislead: a mean path that is very slow, and one that never moves."""

from fractions import Fraction

import pytest

import verify


def two_states(features, **settings):
    """They alternate, and the discount is 0. So C = −ΦᵀΦ / 2 for TD."""
    return verify.from_dict({
        "format": "tdverify-model/1",
        "states": 2,
        "actions": 1,
        "transitions": [{"state": s, "action": 0, "next": 1 - s, "reward": 1} for s in range(2)],
        "behavior": [[1], [1]],
        "target": [[1], [1]],
        "features": features,
        "discount": 0,
        **settings,
    })  # fmt: skip


def flowing(text):
    return " ".join(str(text).split())


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(("unit", "step", "rate"), [(1, "2", "5e-9"), (1000, "2e-6", "0.005")])
def test_a_long_time_scale_is_on_the_first_screen_and_in_the_json(exact, unit, step, rate):
    # The rates are unit² / 2 and 1e-8 of that, and E‖φ‖² is their sum.
    result = verify.check(two_states([[unit, 0], [0, Fraction(unit, 10**4)]]), methods=["td"], exact=exact)
    found = result.to_dict()["methods"]["td"]["time_scale"]
    assert (found["steps"], found["at_least"]) == (1e8, False)
    assert (float(found["step_size"]), float(found["slowest_rate"])) == (float(step), float(rate))
    assert "takes about 1e8 steps" in flowing(result) and "an estimate" in flowing(result)


def test_a_report_shows_the_time_scale(tmp_path):
    verify.report(two_states([[1, 0], [0, "1/10000"]]), output=tmp_path / "slow.md")
    assert "takes about 1e8 steps" in flowing((tmp_path / "slow.md").read_text(encoding="utf-8"))


def test_a_time_scale_beyond_floats_is_only_bounded():
    result = verify.check(two_states([[1, 1], [1, 1 + Fraction(1, 10**20)]]), methods=["td"])
    assert result.methods.td.time_scale.at_least and "takes over 1e12 steps" in flowing(result)


def test_small_features_alone_are_not_slow():
    result = verify.check(two_states([["1e-9", 0], [0, "1e-9"]]))
    assert result.methods.td.time_scale is None and "slow" not in str(result)


def test_a_sweep_does_not_call_a_method_that_never_updates_stable():
    rows = verify.sweep(two_states([[1], [1]], interest=[0, 0]), methods=["td", "etd"])
    assert [row["stability"] for row in rows] == ["stable", "never updated"]


def fading():
    """ETD's update is in proportion to the interest i, so it is stable for i > 0 and is 0 at i = 0."""
    return two_states([[1], [1]], interest=["i", "i"], parameters={"i": 1})


def test_a_region_sets_apart_the_value_at_which_a_method_never_updates(tmp_path):
    found = verify.region(fading(), "i", methods=["etd"], ranges={"i": (0, 1)}, plot=tmp_path / "a.svg")
    assert [found.methods["etd"].at(x).stability for x in (0, Fraction(1, 2))] == ["never updated", "stable"]
    assert "never updated" in str(found) and "never updated" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    claimed = verify.region(fading(), "i", where="etd=stable", ranges={"i": (0, 1)}).claims
    assert [claimed.at(x).holds for x in (0, 1)] == [False, True]


def test_a_map_marks_where_a_method_never_updates():
    found = verify.region(fading(), ["i", "lambda"], methods=["etd"], ranges={"i": (0, 1)})
    assert {(row[0], row[1]) for row in found.methods["etd"]} == {("never updated", "stable")}
    assert "- never updated" in str(found)


def test_formulas_say_that_a_method_never_updates():
    found = verify.formulas(two_states([[1], [1]], interest=[0, 0]), "discount", methods=["td", "etd"])
    assert [method["updates"] for method in found.to_dict()["methods"].values()] == [True, False]
    assert str(found).count("never updates") == found.latex().count("never updates") == 1


def test_a_search_for_stability_is_not_won_by_never_updating():
    idle = verify.rule(lambda memory, step: {"theta": memory["theta"] + 0 * step.features}, name="idle")
    assert not verify.search("idle=stable", methods=[idle], states=2, actions=1, features=1, seconds=1)


def test_a_region_on_an_interval_asks_the_same_questions():
    found = verify.region("unit-interval", "discount").methods["td"]
    for discount in (Fraction(1, 10), Fraction(99, 100)):
        assert found.at(discount).stability == verify.check("unit-interval", discount=discount).methods.td.stability


def test_a_range_on_which_a_method_stops_updating_can_be_certified(tmp_path):
    verify.region(fading(), "i", methods=["etd"], ranges={"i": (0, 1)}, certificate=tmp_path / "range.json")
    assert verify.recheck(tmp_path / "range.json").verified
