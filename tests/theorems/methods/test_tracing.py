"""What is made of a user's function: every branch is followed, and what is not linear is refused by name."""

import pickle
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import verify
from theorems.mean.analysis import Analysis
from theorems.methods.library import RULES
from verify.results.values import Array


def error(step, theta):
    return step.reward + step.next_discount * (step.next_features @ theta) - step.features @ theta


def with_follow_on(follow_on, **declared):
    def update(memory, step):
        F, theta = follow_on(memory["F"], step), memory["theta"]
        return {"F": F, "theta": theta + step.step_size * step.ratio * F * error(step, theta) * step.features}

    return verify.rule(update, traces={"F": "scalar"}, **declared)


def matrix(rule, model="theta-2theta"):
    analysis = Analysis(verify.load(model).problem(), rules={"rule": rule})
    return analysis.unavailable.get("rule") or Array(analysis.methods["rule"].matrix)


@pytest.mark.parametrize(
    "clipped",
    [
        lambda ratio: min(1.5, ratio),
        lambda ratio: -max(-ratio, -3 / 2),
        lambda ratio: 1.5 if ratio >= 1.5 else ratio,
        lambda ratio: np.minimum(ratio, Fraction(3, 2)),
        lambda ratio: np.clip(ratio, 0, np.float32(1.5)),
        lambda ratio: np.where(ratio > 1.5, 1.5, ratio),
        lambda ratio: (ratio + 1.5 - abs(ratio - 1.5)) / 2,
        lambda ratio: 3 / ratio if ratio else 0,
        lambda ratio: ratio**2 * 3 / 8,
    ],
)
def test_every_spelling_of_a_clipped_ratio(clipped):
    # On θ → 2θ the ratio is 2 into the high state and 0 into the low one. So with g = 0.9 · 1.5 / 2, f = 1/2 in the low
    # state and (1 + g)/(2(1 − g)) in the high one, and C = 0.8 f(low) − 0.4 f(high).
    rule = with_follow_on(lambda F, step: step.discount * clipped(step.previous_ratio) * F + step.interest)
    assert matrix(rule) == [[Fraction(2, 5) - Fraction(1, 5) * Fraction(67, 13)]]


def test_a_rule_that_forgets_its_step_size_has_no_mean_update():
    assert "theta still learns from each step" in matrix(vector_rule(plain, lambda z, x, step: error(step, x) * z))


def test_a_branch_that_no_sample_would_meet_is_still_followed():
    rule = with_follow_on(lambda F, step: F * F if step.reward == 123456.789 else step.interest + 0 * F)
    with pytest.raises(verify.InputError, match=r"multiplies traces together"):
        matrix(rule)


def test_updates_in_place_act_as_they_do_on_arrays():
    def update(memory, step):
        z, theta = memory["z"], memory["theta"]
        before = theta.copy()
        z *= step.discount * step.lambda_
        z += step.features
        z *= step.ratio
        theta += step.step_size * error(step, before) * np.copy(z)

    model = verify.load("collision", lambda_="1/2")
    assert matrix(verify.rule(update, traces={"z": "vector"}), model) == verify.check(model).methods["td"].C


def vector_rule(trace, change=lambda z, theta, step: step.step_size * error(step, theta) * z):
    def update(memory, step):
        z = trace(memory["z"], step)
        return {"z": z, "theta": memory["theta"] + change(z, memory["theta"], step)}

    return verify.rule(update, traces={"z": "vector"})


def plain(z, step):
    return step.discount * z + step.features


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (
            with_follow_on(lambda F, step: min(step.discount * F + 1, 10)),
            r"term min\(10, discount \* F \+ 1\) is not linear",
        ),
        (with_follow_on(lambda F, step: 1 if F > 10 else F + 1), r"term 10 < F is not linear"),
        (with_follow_on(lambda F, step: 1 / (1 + F)), r"term 1 / \(1 \+ F\) is not linear"),
        (with_follow_on(lambda F, step: F % 3 + 1), "takes the remainder F % 3. Only step.time"),
        (with_follow_on(lambda F, step: np.sqrt(step.ratio) + F), "np.sqrt"),
        (with_follow_on(lambda F, step: step.ratio**0.5 + F), "only small whole powers"),
        (with_follow_on(lambda F, step: float(step.ratio) + F), "converts or indexes ratio"),
        (with_follow_on(lambda F, step: step.features[0] + F), "converts or indexes features"),
        (with_follow_on(lambda F, step: step.gamma * F), "reads step.gamma"),
        (with_follow_on(lambda F, step: random.random() * F + 1), "can draw random numbers, from random"),
        (with_follow_on(lambda F, step: F), "never changes F"),
        (with_follow_on(lambda F, step: F + step.features), "makes F a vector"),
        (with_follow_on(lambda F, step: F + float("inf")), "not a finite number"),
        (with_follow_on(lambda F, step: [][0]), "raised IndexError"),
        (vector_rule(lambda z, step: np.maximum(step.discount * z, step.features)), r"max\(discount \* z, features\)"),
        (vector_rule(lambda z, step: z * (1 - step.features) + step.features), "entry by entry"),
        (vector_rule(lambda z, step: z - (z @ step.features) * step.features + step.features), "mixes the entries"),
        (vector_rule(plain, lambda z, theta, step: step.step_size * (z @ z) * theta), "multiplies traces"),
        (vector_rule(plain, lambda z, theta, step: step.step_size * (theta @ theta) * z), "multiplies weights"),
        (vector_rule(plain, lambda z, theta, step: step.step_size * max(z @ theta, 0) * z), r"max\("),
        (verify.rule(lambda memory, step: {"theta": memory["e"]}), r"memory\['e'\], which is declared in neither"),
    ],
)
def test_what_is_not_a_linear_rule_is_refused_with_the_cause(rule, message):
    with pytest.raises(verify.InputError, match=message):
        matrix(rule)


def test_traces_may_not_feed_each_other():
    def update(memory, step):
        theta = memory["theta"] + step.step_size * memory["a"] * step.features
        return {"a": memory["b"] / 2 + 1, "b": memory["a"] / 2, "theta": theta}

    with pytest.raises(verify.InputError, match=r"traces . and . feed each other"):
        matrix(verify.rule(update, traces={"a": "scalar", "b": "scalar"}))


def test_a_rule_with_no_mean_says_why():
    assert "divides by 0 on a step from state low" in matrix(with_follow_on(lambda F, step: 0 * F + 1 / step.ratio))
    assert "spectral radius 1 or more" in matrix(with_follow_on(lambda F, step: step.previous_ratio * F + 1))
    # The signed mean gain is 0 here, but the trace grows.
    assert "spectral radius 1 or more" in matrix(with_follow_on(lambda F, step: 2 * (step.previous_ratio - 1) * F + 1))


def test_parameters_come_from_the_signature_and_survive_pickling():
    def update(memory, step, cap=1):
        theta = memory["theta"]
        return {"theta": theta + step.step_size * min(cap, step.ratio) * error(step, theta) * step.features}

    # TD's C is 1/5, and all of it comes from steps with ratio 2.
    assert matrix(verify.rule(update)) == [[Fraction(1, 10)]]
    assert matrix(pickle.loads(pickle.dumps(verify.rule(update, parameters={"cap": "1/3"})))) == [[Fraction(1, 30)]]
    with pytest.raises(verify.InputError, match="no argument 'cup'"):
        verify.rule(update, parameters={"cup": 1})


def now_and_then():
    draws = iter([False] * 20 + [True] * 1000)
    return lambda F, step: 0 * F + 2 if next(draws) else step.discount * F + 1


@pytest.mark.parametrize(
    ("follow_on", "message"),
    [
        (lambda F, step: step.discount * F + (2 if isinstance(step.ratio, float) else 1), "tests the type of ratio"),
        (
            lambda F, step: step.discount * F + (2 if str(step.ratio).startswith("1.") else 1),
            "other values on numbers than on symbols",
        ),
        (lambda F, step: step.discount * F + ([][0] if str(step.ratio)[0].isdigit() else 1), "on numbers.* IndexError"),
        (now_and_then(), "draws, an iterator"),
    ],
)
def test_a_rule_that_acts_otherwise_on_numbers_is_refused(follow_on, message):
    with pytest.raises(verify.InputError, match=message):
        verify.check("theta-2theta", methods=[with_follow_on(follow_on)])


@pytest.mark.parametrize("action_values", [False, True])
def test_the_built_in_rules_act_alike_on_numbers_and_symbols(action_values):
    for rule in RULES.values():
        as_a_users = replace(rule, source="", _programs={})
        assert as_a_users.program(action_values) == rule.program(action_values)
