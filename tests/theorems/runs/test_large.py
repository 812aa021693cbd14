"""What serves large systems, held against the exact answers of small ones."""

import numpy as np
import pytest
from flint import fmpq
from run_reference import radius, runs_of, small_model

import verify
from theorems.runs import lyapunov_solver, moment_map
from theorems.runs.float_witnesses import WholeFloats
from theorems.runs.mean_square import MeanSquare
from theorems.runs.moment_steps import RankOneSteps

KNOWN = [
    ("collision", {"lambda_": "9/10"}, "etd"),
    ("collision", {"lambda_": "1/2"}, "tdc"),
    ("random-walk", {}, "td"),
    ("random-walk", {"lambda_": "9/10", "time_limit": 4}, "td-sutton"),
    ("random-walk", {}, "n-step:n=2"),
    ("five-state-chain", {}, "gtd2"),
]


def one_state(**changes):
    rows = [{"state": 0, "action": 0, "next": 0}]
    document = {"transitions": rows, "behavior": "uniform", "target": "uniform", "features": [[1]], "discount": "1/2"}
    return verify.from_dict(document | changes)


@pytest.mark.parametrize(("name", "settings", "method"), KNOWN)
def test_norms_prove_a_step_below_the_largest(name, settings, method):
    runs = runs_of(verify.load(name, **settings), method)
    assert runs.largest_step.ground == "moments" and 0 < runs.safe_step < runs.largest_step.low


def test_norms_never_prove_an_unstable_step_of_a_random_model():
    cases = [(method, kind) for method in ("td", "etd", "tdrc") for kind in ("limit", "truncated", "actions")]
    proved = 0
    for seed, (method, kind) in enumerate(cases * 2):
        runs = runs_of(small_model(seed, kind), method)
        if runs.safe_step is not None and runs.listing is not None:
            proved += 1
            assert radius(runs.second_moments.modes, runs.safe_step) < 1 + 1e-12
            assert runs.stability.verdict == "stable"
    assert proved >= 6


def test_the_bound_on_one_state_is_the_one_worked_by_hand():
    """With γ = λ = 1/2 the carried trace y is at most 1/3, and H = (y + 1)(γ − 1) counts as h = (4/3)(3/2) = 2.

    A unit of y adds f = 3/2 + f/4 = 2 to ‖U‖. The constant adds 3/2 + ‖C‖ + f/4, with C = −2/3. So u = 10/3, and the
    step is 2μ/(3h²/2 + 4uh) = 2/49, less the margins. The largest step is 3.
    """
    runs = runs_of(one_state(**{"lambda": "1/2"}), "td")
    assert 0.9 * 2 / 49 < float(runs.safe_step) < 2 / 49
    assert runs.mean_square(fmpq(1, 100)).stable and runs.mean_square(fmpq(1)).stable is None


def test_the_safe_step_is_below_what_simulation_finds():
    runs = runs_of(verify.load("random-walk", lambda_="4/5"), "td")
    assert runs.why_no_modes == "its traces take infinitely many values"
    assert runs.largest_step.by_norms and 0 < float(runs.largest_step.low) < runs.estimated_step


@pytest.mark.parametrize(("name", "method"), [("theta-2theta", "td"), ("theta-2theta", "etd"), ("random-walk", "etd")])
def test_norms_prove_nothing_with_an_unstable_mean_or_an_unbounded_trace(name, method):
    assert runs_of(verify.load(name), method).safe_step is None


@pytest.mark.parametrize(("method", "rank_one"), [("etd", True), ("gtd2", False)])
def test_moves_of_rank_one_give_the_same_maps(method, rank_one, monkeypatch):
    modes = runs_of(verify.load("collision"), method).second_moments.modes
    half = np.random.default_rng(0).normal(size=(modes.count, modes.size, modes.size))
    costs, found = half + half.swapaxes(1, 2), []
    for threshold in (np.inf, 0):
        monkeypatch.setattr(moment_map, "_RANK_ONE_FROM", threshold)
        own = moment_map.MomentMap(modes, modes.matrices)
        found.append(np.array([own.back(0.3)(costs), own.forward(0.3)(costs), *own.powers(costs)]))
    assert isinstance(own.parts[0], RankOneSteps) == rank_one
    assert found[1] == pytest.approx(found[0], rel=1e-10, abs=1e-10)


@pytest.mark.parametrize("threshold", [np.inf, 0])
def test_whole_numbers_accept_what_floats_prove(threshold, monkeypatch):
    monkeypatch.setattr(moment_map, "_RANK_ONE_FROM", threshold)
    moments = runs_of(verify.load("collision"), "etd", digits=3).second_moments
    bounds = moments.bounds
    assert bounds.tight and all(isinstance(x.matrices, WholeFloats) for x in bounds.ranges)
    assert all(moments.checker.contraction(x.low, x.high, tuple(x.matrices)) for x in bounds.ranges)
    beyond, last = bounds.beyond, bounds.ranges[-1]
    assert moments.checker.expansion(beyond.step, beyond.rate, beyond.matrix, beyond.mode)
    assert not moments.proofs.in_floats.contracts(float(last.low), float(beyond.step), last.matrices.floats)


def test_floats_prove_nothing_within_their_rounding():
    """T = 1 − α/2, so 4 is on the boundary, and the float just below it is stable by less than the rounding."""
    checker, costs = runs_of(one_state(), "td").second_moments.proofs.in_floats, np.full((1, 1, 1, 1), 2.0**60)
    steps = (3.999999, np.nextafter(4, 0), 4.0, 4.1)
    assert [checker.contracts(step, step, costs) for step in steps] == [True, False, False, False]


def test_the_sparse_matrix_of_a_step_back_is_that_map():
    own = runs_of(verify.load("random-walk"), "td").second_moments.map
    entries = np.random.default_rng(0).normal(size=own.unknowns)
    assert own.sparse_back(0.7) @ entries == pytest.approx(own.packed(own.back(0.7)(own.unpacked(entries))))


def test_batches_do_not_depend_on_the_scale_of_a_weighting():
    """With one state every batch has H = γ − 1."""
    runs = runs_of(one_state(weighting=[10]), "td", batch=4)
    assert runs.eigenvalues == (-0.5,) and runs.mean_step == 4


@pytest.mark.parametrize("threshold", [np.inf, 0])
@pytest.mark.parametrize(
    ("name", "settings", "method", "batch"),
    [
        ("random-walk", {"time_limit": 6}, "td", None),
        ("random-walk", {"time_limit": 3, "lambda_": "1/2"}, "tdc", None),
        ("collision", {}, "etd", None),
        ("five-state-chain", {}, "td", 8),
    ],
)
def test_the_solvers_of_large_systems_give_the_same_answers(name, settings, method, batch, threshold, monkeypatch):
    """Sweeps through an episode, guesses from earlier solutions and outer products, against none of them."""
    model, found = verify.load(name, **settings), []
    for large in (np.inf, 0):
        monkeypatch.setattr(lyapunov_solver, "_LARGE_FROM", large)
        monkeypatch.setattr(moment_map, "_RANK_ONE_FROM", threshold if large == 0 else np.inf)
        runs = runs_of(model, method, batch=batch)
        largest = runs.largest_step
        found.append([float(largest.low), float(largest.high), runs.steady_error(largest.low / 2)])
    assert runs.second_moments.solver._renewal or runs.second_moments.solver._earlier
    assert found[1] == pytest.approx(found[0], rel=2e-6)
    assert radius(runs.second_moments.modes, largest.low) < 1 < radius(runs.second_moments.modes, largest.high)


def test_a_small_budget_gives_fewer_digits_that_are_still_proved():
    modes = runs_of(verify.load("collision"), "etd").second_moments.modes
    exact, gaps = MeanSquare(modes, digits=6).bounds, set()
    for share in np.geomspace(1e-3, 0.4, 12):
        found = MeanSquare(modes, share=share).bounds
        assert found.low < exact.high and (found.high is None or exact.low < found.high)
        gaps.add("tight" if found.tight else "loose" if found.low and found.high else "open")
    assert {"tight", "loose"} <= gaps


@pytest.mark.parametrize("batch", [1, 5])
def test_norms_prove_a_step_for_batches(batch):
    """On one state H = γ − 1 counts as h = 3/2, and μ = 1/2. With U = 0 the step is 2μ/(3h²/2) = 8/27, less margins."""
    assert 0.9 * 8 / 27 < float(runs_of(one_state(), "td", batch=batch).safe_step) < 8 / 27
    runs = runs_of(verify.load("five-state-chain"), "td", batch=batch)
    assert 0 < runs.safe_step < runs.largest_step.low
