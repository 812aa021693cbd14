"""Clips, cuts, float32 and further conventions. The functions under test share no code with the product."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import verify
from theorems.methods.library import RULES
from verify.simulation.oracle.probing import probing_model

check = partial(verify.assert_update, horizon=2)


def etd(memory, step, clipped=None, low=-np.inf, high=np.inf):
    """ETD(λ) of Sutton, Mahmood and White (2016). It shows only θ, and clips the one quantity that is named."""

    def seen(name, value):
        return np.clip(value, low, high) if name == clipped else value

    theta, x = memory["theta"], step.features
    follow_on = seen("F", step.discount * seen("ratio", step.previous_ratio) * memory.get("f", 0) + step.interest)
    emphasis = seen("M", step.lambda_ * step.interest + (1 - step.lambda_) * follow_on)
    trace = seen("ratio", step.ratio) * (step.discount * step.lambda_ * memory.get("trace", 0) + emphasis * x)
    trace, following = seen("trace", trace), seen("value", step.next_features @ theta)
    error = seen("TD error", seen("reward", step.reward) + step.next_discount * following - x @ theta)
    theta = seen("theta", theta + seen("increment", step.step_size * error * trace))
    return {"f": follow_on, "trace": trace, "theta": theta}


def in_floats(update, kind=np.float32, lists=False):
    def narrowed(memory, step):
        numbers = {name: kind(value) for name, value in vars(step).items() if isinstance(value, float | np.ndarray)}
        new = update({name: kind(value) for name, value in memory.items()}, replace(step, **numbers))
        return {name: np.asarray(value).tolist() for name, value in new.items()} if lists else new

    return narrowed


SIGNED = ("reward", "value", "TD error", "trace", "increment", "theta")


@pytest.mark.parametrize(
    ("clipped", "bound", "on_policy"),
    [
        ("ratio", {"high": 3}, False),
        ("F", {"high": 20}, False),
        ("reward", {"low": -10, "high": 10}, False),
        *((name, {"high": 1000}, False) for name in ("ratio", "F", "M", *SIGNED)),
        *((name, {"low": -1000}, True) for name in SIGNED),
        ("F", {"high": 1000}, True),
    ],
)
def test_clips_up_to_a_thousand_are_caught_from_the_weights_alone(clipped, bound, on_policy):
    with pytest.raises(verify.Mismatch, match="Look for a clip" if abs(max(bound.values())) == 1000 else "theta"):
        check(in_floats(partial(etd, clipped=clipped, **bound)), on_policy=on_policy)


def td(memory, step, period=None):
    """Textbook TD(λ), whose trace is forgotten every `period` steps."""
    count, theta = memory.get("count", 0), memory["theta"]
    carried = 0 if period and count % period == 0 else step.discount * step.lambda_ * memory.get("trace", 0)
    trace = step.ratio * (carried + step.features)
    error = step.reward + step.next_discount * step.next_features @ theta - step.features @ theta
    return {"count": count + 1, "trace": trace, "theta": theta + step.step_size * error * trace}


@pytest.mark.parametrize("period", [32, 256])
@pytest.mark.parametrize(
    "options", [{}, {"on_policy": True, "discount": 0.9, "lambda_": 0.5}, {"model": verify.from_dict(probing_model())}]
)
def test_a_trace_that_is_cut_now_and_then_is_caught(period, options):
    with pytest.raises(verify.Mismatch, match="trace that is cut") as caught:
        check(in_floats(partial(td, period=period)), "td", **options)
    assert caught.value.step == period + 1 and len(str(caught.value)) < 600


def windowed(memory, step, cut, method):
    """ETD(λ) or TD(λ), whose follow-on or eligibility trace keeps only its newest 256 terms."""
    kept = {"F": None, "e": None, cut: 256}
    terms = np.append(step.interest, step.discount * step.previous_ratio * memory.get("f", np.zeros(0)))[: kept["F"]]
    emphasis = step.lambda_ * step.interest + (1 - step.lambda_) * terms.sum() if method == "etd" else 1
    carried = step.discount * step.lambda_ * memory.get("z", np.zeros((0, 2)))
    rows, theta = step.ratio * np.vstack([emphasis * step.features, carried])[: kept["e"]], memory["theta"]
    error = step.reward + step.next_discount * step.next_features @ theta - step.features @ theta
    return {"f": terms, "z": rows, "theta": theta + step.step_size * error * rows.sum(axis=0)}


@pytest.mark.parametrize(("method", "cut"), [("etd", "F"), ("td", "e")])
@pytest.mark.parametrize("options", [{}, {"on_policy": True, "tolerance": 1e-5}, {"discount": 0.99, "lambda_": 0.95}])
def test_a_trace_of_the_newest_256_terms_is_caught(method, cut, options):
    with pytest.raises(verify.Mismatch) as caught:
        check(partial(windowed, cut=cut, method=method), method, **options)
    assert caught.value.step > 256


@pytest.mark.parametrize("name", ["td-sutton", "etd", "gtd2", "htd", "v-trace", "n-step", "differential-td"])
def test_float32_raises_no_false_alarm(name):
    update = etd if name == "etd" else RULES[name].update
    assert check(in_floats(update), name).covered.longest_episode > 257


def test_float32_may_come_back_as_lists_and_float16_needs_a_tolerance():
    check(in_floats(etd, lists=True))
    with np.errstate(all="ignore"):
        check(in_floats(td, np.float16), "td", tolerance=1e-2)
        with pytest.raises(verify.Mismatch):
            check(in_floats(td, np.float16), "td")


def test_float32_may_be_mixed_with_float64():
    def mixed(memory, step):
        return td(memory, replace(step, next_discount=float(np.float32(step.next_discount))))

    assert (check(mixed, "td").tolerance, check(td, "td").tolerance) == (1e-5, 1e-9)
    # With small steps a real term could be as small as that rounding.
    with pytest.raises(verify.Mismatch, match="may be rounding"):
        check(lambda memory, step: td(memory, replace(step, reward=step.reward + 1e-3)), "td", step_sizes=0.001)


def test_a_long_path_is_not_claimed_where_the_weights_come_to_rest():
    """With no rewards θ falls to 0, and then hides the trace."""
    match = check(partial(td, period=256), "td", model="theta-2theta", discount=0.5, lambda_=0.5, step_sizes=0.1)
    assert match.covered.longest_episode < 256


def test_a_pass_says_what_it_covered():
    seen = []
    match = check(lambda memory, step: seen.append(step) or etd(memory, step))
    for name in ("ratio", "reward"):
        numbers = [getattr(step, name) for step in seen]
        assert match.covered.ranges[name] == (min(numbers), max(numbers)) and max(numbers) > 1000
    assert all(match.covered.ranges[name][1] > 1000 for name in ("F", "e", "value", "theta", "change in theta"))
    assert "episodes of up to 264 steps" in str(match)
    assert check(td, "td", model="theta-2theta").covered.ranges["ratio"] == (0, 2)


def test_a_discount_and_lambda_that_are_built_in():
    def episodic(memory, step):
        trace, theta = step.ratio * (0.9 * 0.8 * memory.get("z", 0) + step.features), memory["theta"]
        error = step.reward + 0.9 * (not step.terminated) * step.next_features @ theta - step.features @ theta
        return {"z": trace * (not (step.terminated or step.truncated)), "theta": theta + step.step_size * error * trace}

    assert check(episodic, "td", discount=0.9, lambda_=0.8).conventions == ("sutton", "outside")
    for options in ({}, {"discount": 0.9}, {"discount": 0.9, "lambda_": 0.7}):
        with pytest.raises(verify.Mismatch):
            check(episodic, "td", **options)
    with pytest.raises(verify.InputError, match="Give it once"):
        check(episodic, "td:lambda=0.5", lambda_=0.8)
    with pytest.raises(verify.InputError, match="discount"):
        check(episodic, "td", discount=1.5)


def textbook_gradient(memory, step, method, ratio_on_error=True):
    """Sutton and Barto (2018), section 11.7, whose v is our w."""
    theta, v, x, alpha, rho = memory["theta"], memory["w"], step.features, step.step_size, step.ratio
    following = step.next_discount * step.next_features
    error = step.reward + following @ theta - x @ theta
    change = error * x - following * (x @ v) if method == "tdc" else (x - following) * (x @ v)
    learned = rho * (error - v @ x) if ratio_on_error else error - rho * (v @ x)
    return {"theta": theta + alpha * rho * change, "w": v + alpha * learned * x}


@pytest.mark.parametrize(("method", "variant"), [("tdc", "+ratio-on-w"), ("gtd2", "+ratio-on-both")])
def test_the_textbooks_gradient_methods_are_a_convention(method, variant):
    update = partial(textbook_gradient, method=method)
    assert check(update, method, lambda_=0).conventions == (f"sutton{variant}", f"outside{variant}")
    assert check(update, method, lambda_=0, on_policy=True).conventions == ("sutton", "outside")
    with pytest.raises(verify.Mismatch, match="wrong at step 2"):
        check(update, method, lambda_=0, convention="sutton")
    with pytest.raises(verify.Mismatch, match="w is wrong at step 1"):
        check(partial(update, ratio_on_error=False), method, lambda_=0)


def replacing_sarsa(memory, step, clears):
    """Sutton and Barto (1998), figure 8.8, where clearing is the optional block."""
    trace, theta = step.discount * step.lambda_ * memory["e"], memory["theta"]
    if clears:
        for row in np.delete(step.action_features, step.action_index, axis=0):
            trace[row == 1] = 0
    trace[step.features == 1] = 1
    error = step.reward + step.next_discount * step.next_features @ theta - step.features @ theta
    return {"e": trace, "theta": theta + step.step_size * error * trace}


def test_a_replacing_trace_may_clear_the_other_actions():
    sarsa = partial(check, method="td", trace="replacing", action_values=True, on_policy=True)
    assert sarsa(partial(replacing_sarsa, clears=True)).conventions == ("yu+clearing",)
    assert sarsa(partial(replacing_sarsa, clears=False)).conventions == ("yu",)
    with pytest.raises(verify.Mismatch, match="e is wrong at step 2"):
        sarsa(partial(replacing_sarsa, clears=True), convention="yu")
    with pytest.raises(verify.Mismatch):
        sarsa(lambda memory, step: replacing_sarsa(memory, step, clears=step.state.startswith("(A")))
