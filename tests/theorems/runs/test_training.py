"""Target networks, momentum and batches, held against enumeration in fractions and against Kronecker products."""

from fractions import Fraction as F

import numpy as np
import pytest
from flint import fmpq, fmpq_mat
from run_reference import expected_errors, radius_of_rule, runs_of, small_model
from training_rules import RULES

import verify
from theorems.linalg.numbers.integers import to_flint
from theorems.model.schedule import Schedule
from theorems.runs.sampled import NeedsPastError

BUILT_IN = ["td-target:period=2", "td-polyak:tau=1/3", "td-momentum", "implicit-td", "td-ridge:eta=1/2"]
WITHOUT_TRACES = [rule for rule in RULES.values() if not rule.traces]
CONSTANT, FALLING = Schedule.constant(fmpq(1, 8)), Schedule(fmpq(1, 2), fmpq(3))
KINDS = ("limit", "plain", "actions", "truncated", "average")


def started(seed, kind):
    """Away from θ = 0, where a copy could not be told from a weight that starts at 0."""
    model = small_model(seed, kind)
    return verify.load(model, initial_weights=[1 + at for at in range(model.problem().feature_count)])


def in_floats(errors):
    return pytest.approx([float(error) for error in errors], rel=1e-10, abs=1e-13)


ALONG_PATHS = [*((name, kind) for name in BUILT_IN for kind in KINDS), *((rule, "limit") for rule in RULES.values())]


@pytest.mark.parametrize("seed", range(len(ALONG_PATHS)))
def test_the_curve_is_the_mean_over_all_paths(seed):
    method, kind = ALONG_PATHS[seed]
    runs = runs_of(started(seed, kind), method)
    falling = seed % 2 and not runs.stepper.remembers_step
    schedule, sizes = (FALLING, [F(1, 8), F(1, 10), F(1, 12)]) if falling else (CONSTANT, [F(1, 8)] * 3)
    assert runs.curves.errors(schedule, [1, 2, 3]) == in_floats(expected_errors(runs, sizes))


IN_BATCHES = ["td:lambda=0", "tdc:lambda=0", *BUILT_IN, *WITHOUT_TRACES]


@pytest.mark.parametrize("seed", range(len(IN_BATCHES)))
def test_the_curve_is_the_mean_over_all_batches(seed):
    """Three steps where the model is small enough to enumerate them, so that a period of 3 shows."""
    model, batch = verify.load(started(seed, KINDS[seed % 5]), lambda_=0), 2 + (seed % 4 == 1)
    runs = runs_of(model, IN_BATCHES[seed], batch=batch)
    count = max(count for count in (1, 2, 3) if len(runs.model.edges) ** (batch * count) <= 7000)
    assert runs.curves.errors(CONSTANT, range(1, count + 1)) == in_floats(expected_errors(runs, [F(1, 8)] * count))


def test_batches_come_from_a_given_weighting():
    model = verify.load("theta-2theta", weighting=["9/10", "1/10"], initial_weights=1)
    runs = runs_of(model, "td-target:period=2", batch=2)
    assert runs.curves.errors(CONSTANT, [1, 2, 3]) == in_floats(expected_errors(runs, [F(1, 8)] * 3))


@pytest.mark.parametrize(("method", "lambda_"), [("td", "1/2"), ("etd", 0), ("n-step", 0), (RULES["true_online"], 1)])
def test_a_method_that_needs_a_past_has_no_batches(method, lambda_):
    with pytest.raises(NeedsPastError, match=r"needs a past.*(its trace|the step before)"):
        runs_of(verify.load("theta-2theta", lambda_=lambda_), method, batch=2)


PERIODS = {
    "td-target:period=2": 2,
    "td-target:period=30": 30,
    "copy_first": 3,
    "lookahead": 2,
    "target_and_momentum": 3,
}


@pytest.mark.parametrize("batch", [None, 3])
@pytest.mark.parametrize("method", [*BUILT_IN[:4], "td-target:period=30", *WITHOUT_TRACES], ids=str)
def test_all_that_is_proved_agrees_with_the_spectral_radius(method, batch):
    """TD's mean is stable with the first discount, and unstable with the second."""
    for discount in ("7/10", "9/10"):
        runs = runs_of(verify.load("theta-2theta", discount=discount), method, batch=batch)
        period, found = PERIODS.get(getattr(method, "name", method), 1), runs.largest_step
        assert discount == "9/10" or found.ranges
        for low, high in runs.stable_ranges:
            steps = np.linspace(float(low), float(high or 1000 * (low + 1)), 4)
            assert all(radius_of_rule(runs, step, period) < 1 for step in steps if step)
        assert all(radius_of_rule(runs, float(proof.step), period) >= 1 for proof in found.expansions)
        if found.high == 0:
            assert radius_of_rule(runs, 1e-4, period) > 1
        for step in (fmpq(1, 50), fmpq(1, 3), fmpq(17, 10)):
            assert runs.mean_square(step).stable == (radius_of_rule(runs, float(step), period) < 1)


@pytest.mark.parametrize("batch", [None, 4])
@pytest.mark.parametrize("method", ["td-target:period=7", "td-polyak:tau=1/5", "td-momentum:beta=1/2", "implicit-td"])
def test_the_steady_error_is_the_average_of_the_curve_in_the_end(method, batch):
    runs, step = runs_of(verify.load("five-state-chain"), method, batch=batch), fmpq(1, 20)
    last = runs.curves._stepped(Schedule.constant(step), np.arange(6001, 6008))
    assert runs.mean_square(step).stable
    assert runs.steady_error(step) == pytest.approx(last.mean(), rel=1e-6)


def test_squaring_gives_the_curve_that_stepping_does():
    curves, times = (
        runs_of(verify.load("baird"), "td-target:period=37", batch=2).curves,
        np.array([0, 1, 36, 37, 38, 999]),
    )
    assert curves._by_squaring(1 / 8, times) == pytest.approx(curves._stepped(CONSTANT, times), rel=1e-9)


@pytest.mark.parametrize("batch", [None, 2])
@pytest.mark.parametrize("step", [fmpq(1, 7), fmpq(30)])
def test_both_bounds_over_a_period_lie_just_above_the_exact_moments(step, batch):
    checker = runs_of(verify.load("theta-2theta"), "td-target:period=11", batch=batch).second_moments.checker
    costs = checker.unpacked(np.arange(-2, checker.unknowns - 2).astype(object))
    exact, (jumps, unit) = list(map(fmpq_mat, map(to_flint, costs))), checker._jumps(step)
    modes = checker.modes
    for variant in [1, *[0] * 10]:
        before, exact = exact, [0 * matrix for matrix in exact]
        for source, goal, chance, kind in zip(
            modes.source, modes.destination, modes.probability, modes.kind, strict=True
        ):
            jump = fmpq_mat(jumps[variant](kind)) / unit
            exact[source] += jump.transpose() * before[goal] * jump * chance
    for bounds, scale in (checker._stepped(costs, step), checker._squared(costs, step)):
        for bound, true in zip(bounds, exact, strict=True):
            gap = fmpq_mat(bound) / scale - true
            assert gap[0, 0] > 0 and gap.det() > 0
            assert max(map(abs, gap.entries())) < max(map(abs, true.entries())) / 10**25


def test_dependent_features_and_a_shift_of_all_values_do_no_harm():
    """A feature that is there twice doubles the step that the values take."""
    twice = verify.load("theta-2theta", discount="7/10", features=[[1, 1], [2, 2]], initial_weights=[1, 3])
    once = verify.load("theta-2theta", discount="7/10")
    for method in ("td-target:period=3", "td-polyak", "td-momentum"):
        ratio = runs_of(once, method).largest_step.low / runs_of(twice, method).largest_step.low
        assert float(ratio) == pytest.approx(2, rel=1e-6)
    average = verify.load(small_model(1, "average"), tabular=True)
    for method in ("td-target:period=3", "td-polyak", "td-momentum"):
        runs = runs_of(average, method, batch=2)
        assert (runs.neutral_directions, runs.stability.verdict) == (1, "stable")
        step = runs.largest_step.low / 2
        last = runs.curves.errors(Schedule.constant(step), [300_001, 300_002, 300_003])
        assert runs.steady_error(step) == pytest.approx(last.mean(), rel=1e-4)
