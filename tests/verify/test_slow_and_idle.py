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
