"""`assert_update` and `replay` on target networks and momentum: right code passes, and each usual slip is named."""

from fractions import Fraction

import pytest
from training_rules import RULES, gradient, true_online

import verify


def hard(when=lambda time, period: time % period == 0, period=100, first=False, old=False, online=False):
    """Code that keeps its own counter."""

    def update(memory, step):
        memory["count"], before = memory.get("count", 0) + 1, memory["theta"]
        due = when(memory["count"], period)
        if first and due:
            memory["target"] = before
        memory["theta"] = before + step.step_size * gradient(memory, step, None if online else memory["target"])
        if due and not first:
            memory["target"] = before if old else memory["theta"]

    return update


def message_of(update, method, **options):
    with pytest.raises(verify.Mismatch) as raised:
        verify.assert_update(update, method, horizon=2, **options)
    return raised.value, " ".join(str(raised.value).split())


@pytest.mark.parametrize("period", [1, 3, 100])
def test_right_code_passes_whether_it_copies_last_or_first(period):
    method = f"td-target:period={period}"
    assert verify.assert_update(hard(period=period), method, horizon=2).conventions == ("plain",)
    early = hard(lambda time, period: (time - 1) % period == 0, period, first=True)
    assert verify.assert_update(early, method, horizon=2).conventions == ("plain+copy-first",)
    message_of(early, method, convention="plain")


@pytest.mark.parametrize("period", [3, 100])
@pytest.mark.parametrize(
    ("slip", "mistake"),
    [
        ({"first": True}, "target is updated before the step"),
        ({"old": True}, "target takes theta as it was before this step's update"),
        ({"online": True}, "the step reads theta where it should read target"),
        ({"when": lambda time, period: False}, "target is never updated"),
        ({"when": lambda time, period: True}, "target is set to theta after every step"),
        ({"when": lambda time, period: (time - 1) % period == 0}, "the steps are counted from 0"),
        ({"when": lambda time, period: (time + 1) % period == 0}, "it acts one step early"),
        ({"when": lambda time, period: time % (period + 1) == 0}, "the period is one step too long"),
        ({"when": lambda time, period: time % (period - 1) == 0}, "the period is one step too short"),
    ],
)
def test_a_wrong_copy_is_caught_and_named(slip, mistake, period):
    assert f"mistake {mistake}" in message_of(hard(period=period, **slip), f"td-target:period={period}")[1]


def test_a_copy_that_is_made_only_once_is_caught_past_the_long_probes():
    found, _ = message_of(hard(lambda time, period: time == period, 300), "td-target:period=300")
    assert (found.step, found.quantity) == (600, "target")


def test_a_count_that_restarts_with_each_episode_is_caught():
    right = hard(period=20)

    def update(memory, step):
        right(memory, step)
        memory["count"] *= not step.terminated

    message_of(update, "td-target:period=20")


def test_a_period_that_no_path_reaches_is_refused():
    with pytest.raises(verify.InputError, match="at the end of a period of 2,000 steps"):
        verify.assert_update(hard(period=2000), "td-target:period=2000", horizon=2, tolerance=0)
    with pytest.raises(verify.LimitError, match="at most 10,000"):
        verify.assert_update(hard(), "td-target:period=10001")


def soft(share, old=False):
    def update(memory, step):
        theta = memory["theta"] + step.step_size * gradient(memory, step, memory["target"])
        return {"theta": theta, "target": (1 - share) * memory["target"] + share * (memory["theta"] if old else theta)}

    return update


def test_polyak_averaging():
    assert verify.assert_update(soft(0.01), "td-polyak", horizon=2).quantities == ("theta", "target")
    assert "mistake tau is swapped with 1 − tau" in message_of(soft(0.99), "td-polyak")[1]
    assert "mistake target takes theta as it was before" in message_of(soft(0.01, old=True), "td-polyak")[1]


def test_momentum_that_steps_along_the_old_velocity():
    def update(memory, step):
        return {
            "v": 0.9 * memory["v"] + gradient(memory, step),
            "theta": memory["theta"] + step.step_size * memory["v"],
        }

    assert "mistake theta takes v as it was before" in message_of(update, "td-momentum")[1]


def test_a_rule_of_the_users_can_be_the_method():
    assert "old" in verify.assert_update(true_online, RULES["true_online"], horizon=3).quantities


def test_replay_shows_when_the_target_is_copied():
    # From θ₀ = 1 on low → high → high → high, with ρ = 2, γ = 9/10 and α = 1/10.
    # The errors are 9/5 − 1, then 9/5 − 2·29/25, and then (9/5 − 2)·119/125 with the new target.
    path = ["low", "high", "high", "high"]
    steps = verify.replay("theta-2theta", path, "td-target:period=2", step_sizes="1/10", initial={"theta": [1]})
    second = Fraction(119, 125)
    assert [step.theta[0] for step in steps] == [Fraction(29, 25), second, second * Fraction(23, 25)]
    assert [step.target[0] for step in steps] == [1, second, second] and steps[0].C is None
