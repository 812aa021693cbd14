"""Mean-square verdicts, held against the Kronecker matrix, closed forms and the paths themselves."""

import math
from fractions import Fraction as F
from itertools import pairwise

import numpy as np
import pytest
from flint import fmpq
from run_reference import paths, radius, runs_of, small_model

import verify
from theorems.runs.estimated_step import estimated_step
from theorems.runs.witnesses import Contraction, Expansion

CASES = [
    *((name, "limit") for name in ("td", "etd", "gtd2", "tdrc", "v-trace", "residual-gradient")),
    *((name, kind) for name in ("td-sutton", "tdc") for kind in ("plain", "truncated", "actions")),
    ("differential-td", "average"),
]


@pytest.mark.parametrize("seed", range(len(CASES)))
def test_verdicts_agree_with_the_spectral_radius(seed):
    method, kind = CASES[seed]
    runs = runs_of(small_model(seed, kind), method)
    modes = runs.second_moments.modes
    for step in (fmpq(1, 50), fmpq(1, 3), fmpq(7)):
        assert runs.mean_square(step).stable == (radius(modes, step) < 1 - 1e-12)
    largest = runs.largest_step
    if largest.high == 0:
        assert radius(modes, 1e-4) > 1 - 1e-12
    else:
        assert largest.high - largest.low < largest.low / 10**6 and radius(modes, largest.high) > 1
        assert all(radius(modes, float(largest.low) * share) < 1 for share in (0.01, 0.3, 0.6, 0.9, 1))


@pytest.mark.parametrize("seed", [7, 9])
def test_polynomials_and_floats_find_the_same_largest_step(seed):
    moments = runs_of(small_model(seed, CASES[seed][1]), CASES[seed][0]).second_moments
    bounds, exact = moments.bounds, moments.polynomials
    assert bounds.low < exact.largest < bounds.high and exact.ranges(bounds.low)[-1].high == bounds.low


def test_a_path_that_swells_past_what_floats_can_span():
    """On Bertsekas's chain an episode multiplies θ by Π (1 − αs), for s from 1 to 50."""

    def factor(step):
        return abs(math.prod(1 - step * s for s in range(1, 51)))

    largest = runs_of(verify.load("bertsekas"), "td").largest_step
    assert factor(largest.low) < 1 < factor(largest.high) and largest.high - largest.low < largest.low / 10**6
    assert all(factor(float(largest.low) * share) < 1 for share in np.linspace(0.001, 1, 5000))


def test_a_mean_that_is_nearly_neutral_still_gives_six_digits():
    largest = runs_of(verify.load("baird"), "tdc").largest_step
    assert 0 < largest.high - largest.low < largest.low / 10**6


def test_stable_steps_need_not_form_an_interval():
    runs = runs_of(verify.load("bertsekas"), "td")
    assert [runs.mean_square(fmpq(*step)).stable for step in ((19, 200), (1, 10))] == [False, True]


def test_a_marginal_mean_with_noise_has_no_safe_step():
    """On θ → 2θ with discount 5/6, C is 0 and θ is multiplied by factors that vary."""
    model = verify.load("theta-2theta", discount="5/6")
    runs = runs_of(model, "td")
    assert (runs.largest_step.ground, runs.largest_step.high) == ("marginal mean", 0)
    assert radius(runs.second_moments.modes, 0.01) > 1


def test_the_judge_rejects_witnesses_for_other_steps():
    moments = runs_of(verify.load("five-state-chain"), "td").second_moments
    stable, unstable = fmpq(1, 2), fmpq(7, 10)
    good, bad = moments.verdict(stable), moments.verdict(unstable)
    assert isinstance(good, Contraction) and isinstance(bad, Expansion)
    assert moments.checker.contraction(unstable, unstable, good.matrices) is None
    assert moments.checker.contraction(stable, unstable, good.matrices) is None
    assert moments.checker.contraction(unstable, unstable, (bad.matrix,)) is None
    assert moments.checker.expansion(stable, bad.rate, bad.matrix, bad.mode) is None
    assert moments.checker.expansion(stable, fmpq(1), -good.matrices[0], 0) is None


def test_an_amplifying_cycle_outgrows_every_geometric_sequence():
    model = verify.from_dict(verify.load("theta-2theta").to_dict() | {"initial_weights": [1]})
    runs = runs_of(model, "etd")
    assert runs.mean_square(fmpq(1, 2)).ground == "amplifying cycle"
    squares = [sum(p * memory["theta"][0] ** 2 for p, memory in layer) for layer in paths(runs, [F(1, 2)] * 9)]
    growth = [later / earlier for earlier, later in pairwise(squares[-4:])]
    assert all(later > 2 * earlier > 2 for earlier, later in pairwise(growth))


@pytest.mark.parametrize(
    ("model", "method"), [(verify.load("collision"), "etd"), (verify.load("random-walk", time_limit=3), "retrace")]
)
def test_simulation_comes_near_a_largest_step_that_is_known(model, method):
    runs = runs_of(model, method)
    estimate = estimated_step(runs.stepper, runs._first_steps, runs.frame.basis.floats())
    assert estimate == pytest.approx(float(runs.largest_step.low), rel=0.1)
