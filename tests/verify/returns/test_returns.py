"""The functions under test are written here as libraries write them, backwards, and share no code with the product."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import verify
from verify.returns.definitions import KINDS, exact_returns
from verify.returns.probes import BatchSettings, probes


def gae(b, survives=False):
    result, running = np.zeros_like(b.rewards), 0
    for t in reversed(range(len(b))):
        error = b.rewards[t] + b.discount * b.next_values[t] * (not b.terminated[t]) - b.values[t]
        stops = b.terminated[t] or (b.truncated[t] and not survives)
        result[t] = running = error + b.discount * b.lambda_ * running * (not stops)
    return result


def lambda_return(b, survives=False):
    result = np.zeros_like(b.rewards)
    for t in reversed(range(len(b))):
        cut = t == len(b) - 1 or (b.truncated[t] and not survives)
        later = b.next_values[t] if cut else (1 - b.lambda_) * b.next_values[t] + b.lambda_ * result[t + 1]
        result[t] = b.rewards[t] + b.discount * later * (not b.terminated[t])
    return result


def n_step(b, survives=False):
    def onward(t, n):
        if b.terminated[t]:
            return b.rewards[t]
        cut = n == 1 or t == len(b) - 1 or (b.truncated[t] and not survives)
        return b.rewards[t] + b.discount * (b.next_values[t] if cut else onward(t + 1, n - 1))

    return [onward(t, b.n) for t in range(len(b))]


def v_trace(b, survives=False, reward_alone=False):
    result, running = np.zeros_like(b.rewards), 0
    for t in reversed(range(len(b))):
        rho, change = min(b.rho_bar, b.ratios[t]), b.discount * b.next_values[t] * (not b.terminated[t]) - b.values[t]
        error = rho * b.rewards[t] + (change if reward_alone else rho * change)
        stops = b.terminated[t] or (b.truncated[t] and not survives)
        running = error + b.discount * b.lambda_ * min(b.c_bar, b.ratios[t]) * running * (not stops)
        result[t] = b.values[t] + running
    return result


def v_trace_advantage(b, survives=False, leaks=False, mixed=False):
    """Espeholt et al. (2018), section 4.2. `mixed` lets λ weigh the next target against the next value."""
    targets, result = v_trace(b, survives), np.zeros_like(b.rewards)
    for t in range(len(b)):
        later = b.next_values[t]
        if t < len(b) - 1 and (survives or leaks or not b.truncated[t]):
            later = b.lambda_ * targets[t + 1] + (1 - b.lambda_) * later if mixed else targets[t + 1]
        result[t] = min(b.rho_bar, b.ratios[t]) * (
            b.rewards[t] + b.discount * later * (not b.terminated[t]) - b.values[t]
        )
    return result


def backup(b, traces, survives):
    result = np.zeros_like(b.rewards)
    for t in reversed(range(len(b))):
        later = b.next_values[t]
        if t < len(b) - 1 and (survives or not b.truncated[t]):
            later = later + b.lambda_ * traces[t + 1] * (result[t + 1] - b.values[t + 1])
        result[t] = b.rewards[t] + b.discount * later * (not b.terminated[t])
    return result


def retrace(b, survives=False):
    return backup(b, np.minimum(b.ratios, 1), survives)


def tree_backup(b, survives=False):
    return backup(b, b.target_probabilities, survives)


CORRECT = {
    "lambda-return": lambda_return,
    "gae": gae,
    "n-step": n_step,
    "v-trace": v_trace,
    "v-trace-advantage": v_trace_advantage,
    "retrace": retrace,
    "tree-backup": tree_backup,
}


def late(flags):
    return np.append(False, flags[:-1])


def cut_short(b):
    return (np.arange(len(b)) == len(b) - 1) & ~b.done


def after_reset(b):
    return np.where(b.done, np.append(b.values[1:], b.next_values[-1]), b.next_values)


# The words that name each mistake, the length of the shortest batch that shows it, and how to plant it.
PLANTED = {
    "truncation is treated as termination": (1, lambda f, b: f(replace(b, terminated=b.done))),
    "the trace survives a truncation": (2, lambda f, b: f(b, survives=True)),
    "a truncated step bootstraps from the next episode's first state": (
        2,
        lambda f, b: f(replace(b, next_values=after_reset(b))),
    ),
    "the done flag is read one step late": (
        1,
        lambda f, b: f(replace(b, terminated=late(b.terminated), truncated=late(b.truncated))),
    ),
    "the bootstrap is counted twice": (
        1,
        lambda f, b: f(replace(b, rewards=b.rewards + b.discount * b.next_values * (b.truncated & ~b.terminated))),
    ),
}


def failure(function, kind, **settings):
    with pytest.raises(verify.Mismatch) as caught:
        verify.assert_returns(function, kind, **settings)
    return caught.value


def words(mismatch):
    return " ".join(str(mismatch).split())


def in_float32(b):
    numbers = ("rewards", "values", "next_values", "ratios", "target_probabilities", "discount", "lambda_")
    return replace(b, **{name: np.float32(getattr(b, name)) for name in numbers})


@pytest.mark.parametrize("kind", CORRECT)
def test_correct_code_passes_exactly_and_in_float32(kind):
    assert verify.assert_returns(CORRECT[kind], kind, tolerance=0).largest_error == 0
    assert 0 < verify.assert_returns(lambda b: CORRECT[kind](in_float32(b)), kind).largest_error < 1e-6


def test_returns_worked_by_hand():
    def fractions(text):
        return np.array([Fraction(entry) for entry in text.split()])

    # With γ = λ = 1/2 the TD errors are 1 + 2 − 2 = 1, 2 + 3 − 4 = 1 (truncated) and 3 − 8 = −5 (terminated).
    half = Fraction(1, 2)
    batch = verify.Batch(
        rewards=fractions("1 2 3"),
        values=fractions("2 4 8"),
        next_values=fractions("4 6 10"),
        terminated=np.array([False, False, True]),
        truncated=np.array([False, True, True]),
        ratios=fractions("2 1/2 0"),
        target_probabilities=fractions("1/2 1/4 0"),
        behavior_probabilities=fractions("1/4 1/2 1/2"),
        **{"discount": half, "lambda_": half, "n": 1, "rho_bar": 1, "c_bar": 1},
    )
    expected = {
        "gae": "5/4 1 -5",
        "lambda-return": "13/4 5 3",
        "n-step": "3 5 3",
        "v-trace": "25/8 9/2 8",
        "v-trace-advantage": "5/4 1/2 0",
        "retrace": "25/8 5 3",
        "tree-backup": "49/16 5 3",
    }
    for kind, text in expected.items():
        assert list(exact_returns(KINDS[kind], batch)) == list(fractions(text)), kind


@pytest.mark.parametrize("kind", CORRECT)
def test_batches_hold_every_case_and_are_consistent(kind):
    batches = [probe.batch for probe in probes(KINDS[kind], BatchSettings(None, None, None, 4, 1, 1))]
    for step in (0, -1):
        assert len({(b.terminated[step], b.truncated[step]) for b in batches if len(b) > 2}) == 4
    ratios = np.concatenate([b.ratios for b in batches])
    assert (ratios == 0).any() and ((ratios > 0) & (ratios < 1)).any() and (ratios > 1).any()
    for b in batches:
        assert all(b.ratios * b.behavior_probabilities == b.target_probabilities)
        assert all(b.target_probabilities <= 1) and all(b.behavior_probabilities > 0)
        if kind not in ("retrace", "tree-backup"):
            assert all((b.next_values[:-1] == b.values[1:]) | b.done[:-1])


@pytest.mark.parametrize("mistake", PLANTED)
@pytest.mark.parametrize("kind", CORRECT)
def test_reported_mistakes_are_named_on_the_shortest_batch(kind, mistake):
    shortest, planted = PLANTED[mistake]
    mismatch = failure(lambda b: planted(CORRECT[kind], b), kind)
    assert f"mistake {mistake}" in words(mismatch)
    assert len(mismatch.batch) == shortest


@pytest.mark.parametrize(
    ("kind", "function", "settings", "named"),
    [
        ("v-trace", lambda b: v_trace(b, reward_alone=True), {}, "ρ multiplies the reward alone"),
        ("retrace", lambda b: retrace(replace(b, next_values=b.values)), {}, "it bootstraps from the current state"),
        ("retrace", tree_backup, {}, "the trace is that of `tree-backup`"),
        ("retrace", lambda b: backup(b, b.ratios, False), {}, "the trace takes the ratio, not clipped"),
        ("gae", lambda_return, {}, "it returns targets"),
        ("gae", lambda b: gae(replace(b, terminated=b.terminated & ~b.truncated)), {}, "a step that is both"),
        ("gae", lambda b: gae(replace(b, terminated=b.terminated | cut_short(b))), {}, "the last step of the batch"),
        ("n-step", lambda b: n_step(replace(b, n=b.n + 1)), {"n": 20}, "it computes the 21-step return"),
        ("v-trace", lambda b: v_trace(replace(b, lambda_=1)), {}, "λ is ignored"),
        ("v-trace", lambda b: v_trace(replace(b, rho_bar=1, c_bar=20)), {"rho_bar": 20}, "the two clips are swapped"),
        ("v-trace", lambda b: v_trace(replace(b, rho_bar=math.inf)), {"rho_bar": 20}, "the ratio on the TD error is"),
    ],
)
def test_mistakes_of_one_kind_are_named(kind, function, settings, named):
    assert f"mistake {named}" in words(failure(function, kind, **settings))


@pytest.mark.parametrize("mistake", PLANTED)
def test_the_loosest_tolerance_and_fixed_settings_still_catch_them(mistake):
    settings = {"tolerance": 0.05, "length": 5, "discount": 0.99, "lambda_": 0.95}
    assert len(failure(lambda b: PLANTED[mistake][1](gae, b), "gae", **settings).batch) == 5


def test_the_message_gives_the_step_and_both_numbers():
    mismatch = failure(lambda b: gae(b, survives=True), "gae")
    assert (mismatch.step, list(mismatch.batch.truncated)) == (0, [True, False])
    returned, expected = gae(mismatch.batch, survives=True)[0], gae(mismatch.batch)[0]
    assert f"index 0 of a batch of 2 steps returned {returned:.8g} expected {expected:.8g}" in words(mismatch)


def test_no_mistake_is_named_unless_it_explains_everything():
    unknown = words(failure(lambda b: gae(b) + 0.3, "gae"))
    assert "mistake" not in unknown and "perhaps" not in unknown
    two = words(failure(lambda b: gae(replace(b, terminated=b.done, lambda_=1)), "gae"))
    assert "perhaps truncation is treated as termination" in two and "mistake" not in two


def test_a_fault_of_long_batches_is_shortened():
    assert len(failure(lambda b: gae(b) + (len(b) > 16), "gae").batch) == 17


def test_retrace_for_state_values_is_v_trace_with_the_error_not_clipped():
    def for_states(b):
        return v_trace(replace(b, rho_bar=math.inf))

    assert "pass state_values=True" in words(failure(for_states, "retrace"))
    verify.assert_returns(for_states, "retrace", state_values=True)
    failure(retrace, "retrace", state_values=True)


def test_settings_reach_the_function():
    verify.assert_returns(lambda b: gae(replace(b, discount=0.9, lambda_=0.8)), "gae", discount=0.9, lambda_="4/5")
    verify.assert_returns(lambda b: n_step(replace(b, n=2)), "n-step", n=2)
    verify.assert_returns(lambda b: gae(b).reshape(7, 1), "gae", length=7)
    verify.assert_returns(v_trace, "v-trace", rho_bar=math.inf, c_bar=0.9, tolerance=0)
    verify.assert_returns(lambda_return, "n-step", n=40, lambda_=0.5, length=9)


@pytest.mark.parametrize(
    "function",
    [
        lambda b: gae(b) * math.nan,
        lambda b: gae(b) + math.inf,
        lambda b: [None] * len(b),
        lambda b: [],
        lambda b: gae(b)[0],
        lambda b: np.append(gae(b), 0),
        lambda b: (gae(b), gae(b)),
        lambda b: gae(b) + np.zeros((len(b), 1)),
    ],
)
def test_answers_that_compare_nothing_fail(function):
    failure(function, "gae", length=2)


def test_changing_the_batch_changes_nothing_that_is_expected():
    def erasing(b):
        b.rewards[:] = b.values[:] = b.next_values[:] = 0
        return b.rewards

    def in_place(b):
        b.values += gae(b)
        b.terminated[:] = True
        return b.values

    for tolerance in (0, 1e-5):
        failure(erasing, "gae", tolerance=tolerance, length=2)
        verify.assert_returns(in_place, "lambda-return", tolerance=tolerance, length=3)


def test_rounding_is_not_called_a_mistake():
    assert "may be rounding" in str(failure(lambda b: gae(b).astype(np.float16), "gae"))
    verify.assert_returns(lambda b: gae(b).astype(np.float16), "gae", tolerance=1e-3)


def test_an_exception_of_the_function_shows_its_batch():
    with pytest.raises(IndexError) as caught:
        verify.assert_returns(lambda b: b.values[1], "gae")
    assert "1 step" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("function", "kind", "settings", "message"),
    [
        (gae, "td", {}, "not one of lambda-return, gae"),
        ("gae", gae, {}, "expected a function"),
        (gae, "gae", {"n": 3}, "belongs to n-step"),
        (retrace, "retrace", {"c_bar": 2}, "belongs to v-trace"),
        (n_step, "n-step", {"n": 0}, "n: "),
        (gae, "gae", {"discount": 1.5}, "between 0 and 1"),
        (gae, "gae", {"tolerance": 1}, "between 0 and 0.05"),
        (gae, "gae", {"tolerance": math.nan}, "tolerance"),
        (lambda b: None, "gae", {}, "returned nothing"),
        (lambda b: {"advantages": gae(b)}, "gae", {}, "returned a mapping"),
        (lambda b: gae(b) + 1j, "gae", {}, "complex"),
        (lambda b: gae(b).astype(str), "gae", {}, "one real number"),
    ],
)
def test_bad_input_is_refused(function, kind, settings, message):
    with pytest.raises(verify.InputError, match=message):
        verify.assert_returns(function, kind, **settings)


def scan(errors, decays):
    result, running = np.zeros_like(errors), 0
    for t in reversed(range(len(errors))):
        result[t] = running = errors[t] + decays[t] * running
    return result


def td_errors(b):
    return b.rewards + b.discount * b.next_values * ~b.terminated - b.values


def importance_sampled(b, clipped=None, low=-math.inf, high=math.inf):
    """V-trace with no clips, but for the one that is planted."""

    def seen(name, numbers):
        return np.clip(numbers, low, high) if name == clipped else numbers

    b = replace(b, rewards=seen("reward", b.rewards), ratios=seen("ratio", b.ratios))
    b = replace(b, next_values=seen("value", b.next_values))
    decays = b.discount * b.lambda_ * seen("trace", b.ratios) * ~b.done
    return seen("result", b.values + scan(b.ratios * seen("TD error", td_errors(b)), decays))


NO_CLIPS = {"rho_bar": math.inf, "c_bar": math.inf}


@pytest.mark.parametrize(
    ("clipped", "bound"),
    [
        *((name, {"high": 1000}) for name in ("ratio", "trace", "reward", "value", "TD error", "result")),
        *((name, {"low": -1000}) for name in ("reward", "value", "TD error", "result")),
        ("ratio", {"high": 3}),
        ("reward", {"low": -10, "high": 10}),
    ],
)
def test_clips_up_to_a_thousand_are_caught(clipped, bound):
    message = words(failure(lambda b: importance_sampled(b, clipped, **bound), "v-trace", **NO_CLIPS))
    assert "perhaps" not in message and "mistake" not in message
    assert "Look for a clip" in message or clipped == "result"


@pytest.mark.parametrize("kind", CORRECT)
def test_every_kind_shows_a_clipped_reward(kind):
    assert "rewards are large" in words(
        failure(lambda b: CORRECT[kind](replace(b, rewards=b.rewards.clip(-1e3, 1e3))), kind)
    )


@pytest.mark.parametrize("steps", [32, 256])
@pytest.mark.parametrize("kind", ["gae", "v-trace", "retrace", "tree-backup"])
def test_a_batch_that_is_worked_in_chunks_is_caught(kind, steps):
    def chunked(b):
        return CORRECT[kind](replace(b, truncated=b.truncated | (np.arange(len(b)) % steps == steps - 1)))

    mismatch = failure(chunked, kind)
    assert len(mismatch.batch) == steps + 1 and "cut short" in words(mismatch)


def test_a_sum_that_stops_after_256_steps_is_caught():
    def windowed(b):
        errors, decays = td_errors(b), b.discount * b.lambda_ * ~b.done
        return [scan(errors[t : t + 256], decays[t : t + 256])[0] for t in range(len(b))]

    assert len(failure(windowed, "gae").batch) == 257


@pytest.mark.parametrize("settings", [{}, {"discount": 0.999, "lambda_": 0.97}, {"length": 2}])
def test_large_numbers_and_long_episodes_raise_no_false_alarm_in_float32(settings):
    agreement = verify.assert_returns(lambda b: importance_sampled(in_float32(b)), "v-trace", **NO_CLIPS, **settings)
    assert agreement.largest_error < 3e-6


def test_a_pass_says_what_it_covered():
    seen = []
    agreement = verify.assert_returns(lambda b: seen.append(b) or gae(b), "gae")
    for name, field in (("ratio", "ratios"), ("reward", "rewards"), ("value", "values")):
        numbers = np.concatenate([getattr(b, field) for b in seen])
        assert agreement.covered.ranges[name] == (numbers.min(), numbers.max()) and numbers.max() > 1000
    assert agreement.covered.longest_episode == max(map(len, seen)) > 257
    assert "ratio 0 to 16,384" in words(agreement)
    assert verify.assert_returns(gae, "gae", length=5).covered.longest_episode == 5


def test_the_advantage_of_v_trace_has_two_conventions_that_agree_without_lambda():
    def conventions(mixed, **settings):
        return verify.assert_returns(
            lambda b: v_trace_advantage(b, mixed=mixed), "v-trace-advantage", **settings
        ).conventions

    assert (conventions(False), conventions(True)) == (("impala",), ("mixed",))
    assert conventions(True, lambda_=1) == ("impala", "mixed")
    failure(lambda b: v_trace_advantage(b, mixed=len(b) > 5), "v-trace-advantage")


def next_row(b):
    """A truncation is a λ of 0, which stops the target but leaves the next row's value."""
    shares = (b.lambda_ * ~b.done)[:-1]
    later = np.append(shares * v_trace(b)[1:] + (1 - shares) * b.values[1:], b.next_values[-1])
    return b.ratios.clip(max=1) * (b.rewards + b.discount * later * ~b.terminated - b.values)


def ratio_twice(b):
    rho = b.ratios.clip(max=1)
    return b.values + rho * scan(td_errors(b), b.discount * b.lambda_ * rho * ~b.done)


def full_discount(b):
    result = []
    for t in range(len(b)):
        last = t
        while last - t + 1 < b.n and last < len(b) - 1 and not b.done[last]:
            last += 1
        earned = sum(b.discount ** (k - t) * b.rewards[k] for k in range(t, last + 1))
        result.append(earned + b.discount**b.n * b.next_values[last] * ~b.terminated[last])
    return result


def one_flag(b, cuts):
    errors = b.rewards + b.discount * np.append(b.values[1:], b.next_values[-1]) * ~b.done - b.values
    return scan(errors, b.discount * b.lambda_ * ~(b.done & cuts))


@pytest.mark.parametrize(
    ("kind", "function", "settings", "named"),
    [
        ("v-trace-advantage", lambda b: v_trace_advantage(b, leaks=True), {}, "the advantage of a truncated step"),
        ("v-trace-advantage", lambda b: v_trace_advantage(b, leaks=True, mixed=True), {}, "the advantage of a trunc"),
        ("v-trace-advantage", next_row, {}, "the advantage of a truncated step bootstraps from the value of the next"),
        ("v-trace-advantage", v_trace, {}, "it returns the targets"),
        ("v-trace-advantage", lambda b: b.ratios.clip(max=1) * td_errors(b), {}, "the advantage bootstraps from the"),
        ("v-trace", ratio_twice, {}, "the ratio of step t is used twice"),
        ("n-step", full_discount, {"n": 3}, "the bootstrap is discounted by γⁿ"),
        ("gae", lambda b: one_flag(b, cuts=False), {"truncation": False}, "the trace survives a termination"),
    ],
)
def test_further_mistakes_are_named(kind, function, settings, named):
    assert f"mistake {named}" in words(failure(function, kind, **settings))


def test_flags_are_not_blamed_for_an_unknown_mistake_in_the_ratios():
    def cubed(b):
        rho = b.ratios.clip(max=1)
        return b.values + scan(rho * td_errors(b), b.discount * b.lambda_ * (rho == 1) * ~b.done)

    assert "perhaps" not in words(failure(cubed, "v-trace"))


def test_truncation_hides_no_other_fault_of_code_with_one_flag():
    verify.assert_returns(lambda b: one_flag(b, cuts=True), "gae", truncation=False)
    assert "also" not in words(failure(lambda b: one_flag(b, cuts=True), "gae"))
    hidden = words(failure(lambda b: one_flag(b, cuts=False), "gae"))
    assert "also it is wrong where nothing is truncated: the trace survives a termination" in hidden
