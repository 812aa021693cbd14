"""Sampled runs of control: the loop against steps by hand, and the verdicts of `simulate` on the cases."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from control_reference import Task

import verify
from theorems.control.fields import MeanField, Piece

CASES = Path(__file__).parents[2] / "cases" / "control"
GREEDY, STEPS = "q-learning:epsilon=1/5", 200_000


def case(name, **changes):
    return verify.from_dict(json.loads((CASES / f"{name}.json").read_text())["model"] | changes)


def test_the_steps_of_a_task_with_no_chance_are_those_worked_by_hand():
    loop = [{"state": 0, "action": 0, "next": 0, "reward": 1}]
    document = {"states": 1, "actions": 1, "transitions": loop, "behavior": "uniform", "discount": 0.5}
    model = verify.from_dict(document | {"action_features": [[[2]]]})
    # θ ← θ + (1 + θ − 2θ) · 2/(3 + t), from 3: 2, then 8/5, then 7/5.
    (run,) = verify.simulate(model, "q-learning", steps=3, step_sizes="1/(3+t)", initial={"theta": 3}).runs
    assert run.path[:, 0] == pytest.approx([3, 2, 8 / 5, 7 / 5])


@pytest.mark.parametrize("method", ["q-learning", "fitted-q", "lspi"])
def test_runs_end_at_the_limit_of_the_case(method):
    found = verify.simulate(case("converges"), method, steps=STEPS, runs=2)
    assert found.verdict == "agrees"
    assert all(run.average == pytest.approx([0, 1], abs=0.02) for run in found.runs)


@pytest.mark.parametrize(
    ("name", "method", "ending"),
    [
        ("baird", "q-learning", "grows"),
        ("no-fixed-point", "fitted-q", "grows"),
        ("no-fixed-point", "lspi", "proved-cycle"),
        ("fitted-cycle", "fitted-q", "proved-cycle"),
    ],
)
def test_runs_show_what_was_proved_possible(name, method, ending):
    found = verify.simulate(case(name), method)
    assert (found.verdict, found.runs[0].ending) == ("agrees", ending)


def test_each_attractor_holds_the_runs_that_start_near_it():
    for theta in ([1.4, 0.56], [-1, 0]):
        start = {"theta": [1.1 * theta[0], theta[1] - 0.3]}
        found = verify.simulate(case("two-attractors"), GREEDY, steps=STEPS, step_sizes=0.001, initial=start)
        assert found.runs[0].ending == "fixed-point" and found.runs[0].average == pytest.approx(theta, abs=0.05)


def test_a_run_that_misses_a_shared_tie_is_not_said_to_agree():
    found = verify.simulate(case("shared-tie"), GREEDY, runs=2)
    assert found.verdict == "inconclusive" and "Several states share its tie" in found.reason
    assert all(run.average[1] < 2.38 for run in found.runs)  # the sliding point has 2.426


def test_steps_that_are_too_large_contradict_nothing():
    found = verify.simulate(case("converges"), "q-learning", steps=STEPS, step_sizes=5)
    assert (found.verdict, found.runs[0].ending) == ("inconclusive", "grows") and "too large" in found.reason
    json.dumps(found.to_dict(), allow_nan=False)


@pytest.mark.parametrize("method", ["q-learning", GREEDY, "sarsa:epsilon=1/2"])
def test_sampled_updates_have_the_exact_mean(method):
    lake = verify.from_gymnasium(
        gym.make("FrozenLake-v1"),
        behavior="uniform",
        action_features=verify.aggregation(lambda state: state // 8),
        discount=0.9,
    )
    for model in (Task.random(2).model(), lake.replace(time_limit=7), "gordon"):
        assert verify.simulate(model, method, steps=400_000).update_check.verdict == "agrees"


def test_pairs_are_drawn_by_a_weighting():
    found = verify.simulate(case("converges", weighting=[[1, 5], [2, 3]]), "q-learning", steps=STEPS)
    assert found.verdict == "agrees" and "weighting" in found.notes[0]


def test_a_wrong_mean_disagrees(monkeypatch, tdverify):
    right = MeanField.equation

    def wrong(field, policy):
        matrix, offset = right(field, policy)
        return Piece(matrix, offset + offset)

    monkeypatch.setattr(MeanField, "equation", wrong)
    status, output, _ = tdverify("simulate", "gordon", "--method", "q-learning", "--steps", STEPS)
    assert status == 1 and "disagrees" in output


def test_the_runs_depend_on_the_seed_and_not_on_the_workers():
    def runs(**options):
        return verify.simulate("gordon", "sarsa:epsilon=0.2", steps=2000, runs=3, **options).runs

    assert runs(workers=1) == runs(workers=3) != runs(seed=1)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("q-learning", {"digits": 30}, "does not apply"),
        ("q-learning", {"on_policy": True}, "does not apply"),
        ("q-learning", {"initial": {"state": 0}}, "only theta"),
        ("q-learning", {"initial": {"theta": [1, 2]}}, "initial theta"),
        ("lspi", {"step_sizes": 0.1}, "takes no steps"),
        ("sarsa", {}, "epsilon"),
    ],
)
def test_what_does_not_apply_is_refused(method, options, message):
    with pytest.raises(verify.InputError, match=message):
        verify.simulate("gordon", method, **options)


def test_only_an_undecided_method_gets_trial_runs_and_they_are_no_proof():
    task = Task.random(66, states=2, weights=2, actions=2)
    result = verify.control(task.model(), methods=["q-learning", "lspi"])
    undecided, decided = result.methods.values()
    assert undecided.verdict == "undecided" != decided.verdict and not decided.sampled
    assert "Not a proof: of 8 sampled runs" in str(result)
    (limit,) = task.flow(np.zeros((1, 2)), 5000)
    ended = [run.average for run in undecided.sampled if run.ending == "fixed-point"]
    assert len(ended) > 4 and np.allclose(ended, limit, atol=0.1)
