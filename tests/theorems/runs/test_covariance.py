"""The asymptotic covariance, held against the moments of the iterates and against plain sampling."""

import numpy as np
import pytest
from run_reference import runs_of, small_model

import verify
from theorems.runs.covariance import NoCovarianceError, Noise, long_run_covariance

CASES = [
    *((name, "limit") for name in ("td", "etd", "tdc", "htd", "retrace", "truncated-etd:n=2")),
    *((name, kind) for name in ("td", "gtd2", "n-step:n=2") for kind in ("actions", "truncated")),
]


@pytest.mark.parametrize("seed", range(len(CASES)))
def test_the_moments_of_the_traces_give_what_their_values_give(seed):
    """The modes hold every value of the traces, so they need no formula for the traces' moments."""
    method, kind = CASES[seed]
    runs = runs_of(small_model(seed, kind), method)
    by_moments, by_values = runs._noise_of_traces(), Noise.of_modes(runs.listing.modes)
    exact, expected = (long_run_covariance(noise, runs.centre, True) for noise in (by_moments, by_values))
    assert (exact.values() == expected.values()).all()
    assert (long_run_covariance(by_moments, runs.centre, False) - expected).may_be_zero()


def test_least_squares_with_a_trace_of_many_values_has_this_covariance():
    """LSTD(1/2) on the random walk, whose eligibility trace takes infinitely many values."""
    runs, steps, count = runs_of(verify.load("random-walk", lambda_="1/2"), "td"), 1500, 1000
    random, every, features = np.random.default_rng(0), np.arange(count), np.eye(7)[:, 1:6]
    state, trace, sums = np.full(count, 3), np.zeros((count, 5)), np.zeros((count, 5, 6))
    for _ in range(steps):
        trace = trace / 2 + features[state]
        after = state + random.choice([-1, 1], count)
        sums += trace[:, :, None] * np.column_stack([features[state] - features[after], after == 6])[:, None, :]
        ended = every[after % 6 == 0]
        state, trace[ended] = np.where(after % 6, after, 3), 0
    errors = np.linalg.solve(sums[:, :, :5], sums[:, :, 5:])[:, :, 0] - np.arange(1, 6) / 6
    assert runs.covariance().floats() == pytest.approx(steps * errors.T @ errors / count, rel=0.15)


def test_infinite_variance_has_none():
    with pytest.raises(NoCovarianceError, match="infinite variance"):
        runs_of(verify.load("baird"), "etd").covariance()


def test_the_slowest_rate_is_enclosed():
    runs = runs_of(verify.load("collision"), "tdc")
    low, high = runs.slowest_rate
    assert float(low) < -np.linalg.eigvals(runs.matrix.floats()).real.max() < float(high) < float(low) * 1.000001


def test_a_covariance_that_would_not_fit_in_memory_leaves_the_rest_of_the_answer(monkeypatch):
    """FLINT would end the process, so the memory is asked for first. No machine has this much."""
    monkeypatch.setattr("theorems.runs.covariance._COPIES", 10**13)
    found = verify.predict("five-state-chain", methods=["td"], estimate=False).methods["td"]
    assert (found.covariance, found.why_no_covariance) == (None, "there is not enough memory for it")
    assert found.stability == "stable"
