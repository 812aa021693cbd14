"""Steps that are decided one at a time, held against the spectral radius of the moments with the clock written out."""

import numpy as np
import pytest
from flint import fmpq
from run_reference import radius, runs_of, small_model

import verify
from theorems.runs import moment_map, sampled
from theorems.runs.episodes import Episodes
from theorems.runs.mean_square import MeanSquare

STEPS = [fmpq(2) ** power / 3 for power in range(-7, 5)]


def without_listing(model, method, monkeypatch):
    """The modes of a method, and its runs as they are if those modes are too many."""
    listed = runs_of(model, method)
    modes = listed.listing and listed.second_moments and listed.second_moments.modes
    with monkeypatch.context() as patch:
        patch.setattr(sampled, "MAX_UNKNOWNS", 0)
        runs = runs_of(model, method)
        assert runs.listing is None and runs.first_modes is None
    return modes, runs


@pytest.mark.parametrize("threshold", [np.inf, 0])
@pytest.mark.parametrize("kind", ["limit", "actions"])
def test_whole_episodes_give_the_verdicts_of_the_clock(kind, threshold, monkeypatch):
    monkeypatch.setattr(moment_map, "_RANK_ONE_FROM", threshold)
    seen = []
    for seed in range(14):
        model = verify.load(small_model(seed, kind), lambda_=0, time_limit=1 + seed % 5)
        modes, runs = without_listing(model, ("td", "td-sutton")[seed % 2], monkeypatch)
        if runs.single_steps is not None and isinstance(runs.single_steps._decider, Episodes):
            for step in STEPS:
                if (stable := runs.single_steps.verdict(step)) is not None:
                    assert stable == (radius(modes, step) < 1), (seed, step)
                    seen.append(stable)
    assert seen.count(True) > 20 and seen.count(False) > 10


def test_whole_episodes_are_sharp_at_the_largest_step(monkeypatch):
    model = verify.load("random-walk", time_limit=7)
    exact = runs_of(model, "td").largest_step
    _, runs = without_listing(model, "td", monkeypatch)
    assert [runs.mean_square(step).stable for step in (exact.low, exact.high)] == [True, False]
    assert runs.mean_square(exact.low).ground == "single step"


def test_a_step_on_the_boundary_is_not_decided(monkeypatch):
    """T = 1 − α/2 on every step, so 4 is the boundary, and the float just below it is within the rounding."""
    document = {"transitions": [{"state": 0, "action": 0, "next": 0}], "behavior": "uniform", "target": "uniform"}
    model = verify.from_dict(document | {"features": [[1]], "discount": "1/2", "time_limit": 3, "start": [1]})
    _, runs = without_listing(model, "td", monkeypatch)
    steps = fmpq(399, 100), 4 - fmpq(1, 2**51), fmpq(4), fmpq(401, 100)
    assert list(map(runs.single_steps.verdict, steps)) == [True, None, None, False]


@pytest.mark.parametrize(("ending", "independent"), [("truncated", True), ("terminal", False)])
def test_episodes_that_are_not_independent_keep_their_clock(ending, independent, monkeypatch):
    """With average reward a terminal step reads the features of the next start, and a truncated one does not."""
    rows = [
        {"state": 0, "action": 0, "next": 1},
        {"state": 1, "action": 0, "next": 0, "probability": "1/2"},
        {"state": 1, "action": 0, "next": 1, "probability": "1/2", ending: True},
    ]
    document = {"transitions": rows, "behavior": "uniform", "target": "uniform", "features": [[1], [2]]}
    model = verify.from_dict(document | {"criterion": "average", "time_limit": 4, "start": ["1/3", "2/3"]})
    modes, runs = without_listing(model, "td", monkeypatch)
    assert isinstance(runs.single_steps._decider, Episodes) == independent
    assert [runs.single_steps.verdict(step) for step in STEPS[:10]] == [radius(modes, x) < 1 for x in STEPS[:10]]


@pytest.mark.parametrize(("name", "method"), [("collision", "etd"), ("five-state-chain", "gtd2")])
def test_a_listing_that_is_too_long_for_ranges_still_decides_steps(name, method, monkeypatch):
    modes, runs = without_listing(verify.load(name), method, monkeypatch)
    assert isinstance(runs.single_steps._decider, MeanSquare)
    low, high = runs.single_bracket
    assert radius(modes, low) < 1 < radius(modes, high) and high < 2 * low


def test_the_output_claims_only_the_steps_that_were_decided(monkeypatch):
    model = verify.load("random-walk", time_limit=7)
    exact = verify.predict(model, methods="td").methods.td.largest_step
    monkeypatch.setattr(sampled, "MAX_UNKNOWNS", 0)
    result = verify.predict(model, methods="td", step_sizes="0.01", steps=5)
    found, text = result.methods.td, " ".join(str(result).split())
    assert found.mean_square_stable and found.largest_step is None
    assert found.estimated_step == found.estimated_range[1] < exact.low < exact.high < found.unstable_at
    assert all(x.low == x.high and x.low in found.single_steps for x in found.stable_ranges[1:])
    assert "not proved; it seems to lie between" in text and "a certificate does not cover them" in text
    assert "simulation suggests" not in text
    assert f"proved: 0.01, {found.estimated_step} and every step up to 0.000" in text
    rechecked = verify.recheck(verify.certify(result))
    assert rechecked.valid and not any("is mean-square stable" in line for line in rechecked.verified)
