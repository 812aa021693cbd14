"""A shortened vector never hides an entry that is far from those shown."""

from fractions import Fraction

import pytest

import verify
from verify.render.wording.numbers import shown_list
from verify.reports.plot_data import sketch


def test_bairds_one_large_emphasis_is_shown():
    # The target always moves to the last state, so its emphasis is 1/7 + γ/(1 − γ), and γ is 0.99.
    assert f"… 2 more, up to {Fraction(1, 7) + 99})" in verify.check("baird").details()


@pytest.mark.parametrize("kind", [Fraction, float])
@pytest.mark.parametrize(
    ("hidden", "ending"),
    [
        ([5, 3], "… 2 more)"),
        ([4, 90], "… 2 more, up to 90)"),
        ([0, 4], "… 2 more, down to 0)"),
        ([-7, 4, 90], "… 3 more, down to -7, up to 90)"),
    ],
)
def test_the_reach_of_hidden_entries_is_given_when_it_is_surprising(kind, hidden, ending):
    assert shown_list([kind(x) for x in [3, 4, *hidden]], most=2) == f"(3, 4, {ending}"


@pytest.mark.parametrize("exact", [True, False])
def test_a_lone_value_far_down_a_large_model_is_shown(exact):
    size, lone = 150, 140
    model = verify.from_dict({
        "states": size,
        "transitions": [
            {"state": at, "next": (at + 1) % size, "reward": 1000 if at == lone else 1} for at in range(size)
        ],
        "features": [[int(state != lone), int(state == lone)] for state in range(size)],
        "discount": 0,
    })  # fmt: skip
    lines = verify.check(model, methods=["td"], exact=exact).details().splitlines()
    for label in ("Fitted values", "True values"):
        assert "145 more, up to 1000" in next(line for line in lines if line.startswith(label))


def test_a_report_shows_a_lone_weight_that_is_past_the_first_few(tmp_path):
    # With one-hot features and discount 0, each weight goes from 0 to its state's reward.
    size, lone = 14, 13
    moves = [{"state": at, "next": (at + 1) % size, "reward": 777 if at == lone else 1} for at in range(size)]
    model = verify.from_dict({"states": size, "transitions": moves, "features": "one-hot", "discount": 0})
    result = verify.check(model, methods=["td"])
    motion = sketch(result).motions["td"]
    assert len(motion.entries) == 10 and motion.path[-1, motion.entries.index(lone)] == pytest.approx(777, rel=0.01)
    verify.report(result, output=tmp_path / "report.md", sections="quantities")
    assert "| greatest | 55.5 | 777 |" in (tmp_path / "report.md").read_text(encoding="utf-8")
