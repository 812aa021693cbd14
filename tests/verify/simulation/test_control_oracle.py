"""Q-learning and Watkins's Q(λ), written as the textbook has them, with a constant γ and λ."""

from functools import partial

import numpy as np
import pytest

import verify
from tests.verify.simulation.test_oracle_ranges import in_floats

GAMMA, LAMBDA = 0.9, 0.8
check = partial(verify.assert_update, discount=GAMMA, lambda_=LAMBDA, horizon=3)


def q_learning(memory, step, mistake=None):
    """Sutton and Barto (2018), eq. 6.8, with linear features."""
    theta = memory["theta"]
    values = step.next_action_features @ theta
    best = values[step.next_action_index] if mistake == "sarsa" else values.max()
    ended = (step.terminated and mistake != "terminal") or (step.truncated and mistake == "truncation")
    error = step.reward + (0 if ended else GAMMA * best) - step.features @ theta
    if mistake == "clip":
        error = np.clip(error, -1000, 1000)
    return {"theta": theta + step.step_size * error * step.features * (step.ratio if mistake == "ratio" else 1)}


def watkins(memory, step, mistake=None, after=False, trace="accumulating", first_of_a_tie=False):
    """Sutton and Barto (1998), figure 7.14. Figure 8.9 judges the next action `after` the update."""
    theta, e, x = memory["theta"], memory["e"], step.features

    def greedy(rows, action, weights):
        values = rows @ weights
        return action == values.argmax() if first_of_a_tie else values[action] == values.max()

    values = step.next_action_features @ theta
    best = values[step.next_action_index] if mistake == "sarsa" else values.max()
    error = step.reward + (0 if step.terminated and mistake != "terminal" else GAMMA * best) - x @ theta
    if trace == "clearing":
        e[step.action_features.any(axis=0)] = 0
    e = e + x if trace == "accumulating" else np.where(x == 1, x, e)
    if mistake == "early" and not greedy(step.next_action_features, step.next_action_index, theta):
        e = 0 * e
    learned = theta + step.step_size * error * e
    keeps = greedy(step.next_action_features, step.next_action_index, learned if after else theta)
    if mistake == "late":
        keeps = greedy(step.action_features, step.action_index, theta)
    count = memory.get("count", 0) + 1
    keeps = (keeps or mistake == "no cut") and not (mistake == "period" and count % 256 == 0)
    keeps = mistake == "survives" if step.terminated or step.truncated else keeps
    return {"theta": learned, "e": GAMMA * LAMBDA * e * keeps, "count": count}


def message(update, method, **options):
    with pytest.raises(verify.Mismatch) as caught:
        check(update, method, **options)
    return " ".join(str(caught.value).split())


def test_q_learning_passes():
    match = verify.assert_update(q_learning, "q-learning", discount=GAMMA)
    assert (match.quantities, match.conventions) == (("theta",), ("plain",))
    check(in_floats(q_learning), "q-learning")
    check(q_learning, "watkins", lambda_=0)


def test_the_default_model_changes_its_greedy_action_and_runs_in_fractions():
    greedy = {}

    def update(memory, step):
        values = step.next_action_features @ memory["theta"]
        greedy.setdefault(step.next_state[1], set()).add(values.argmax())
        error = step.reward + step.next_discount * values.max() - step.features @ memory["theta"]
        return {"theta": memory["theta"] + step.step_size * error * step.features}

    verify.assert_update(update, "q-learning", tolerance=0, horizon=2)
    assert greedy == {state: {0, 1} for state in "ABC"}


@pytest.mark.parametrize("trace", ["accumulating", "replacing", "clearing"])
@pytest.mark.parametrize("after", [False, True])
def test_each_convention_of_watkins_passes_and_is_told_from_the_others(after, trace):
    update = partial(watkins, after=after, trace=trace, first_of_a_tie=after)
    match = check(in_floats(update), "watkins", trace="replacing" if trace == "clearing" else trace)
    assert match.conventions == (("after" if after else "before") + ("+clearing" if trace == "clearing" else ""),)
    assert match.covered.longest_episode > 257


@pytest.mark.parametrize(
    ("update", "mistake", "named"),
    [
        (q_learning, "sarsa", "it backs up the next action that was taken, as SARSA does"),
        (q_learning, "terminal", "it bootstraps past a terminal state"),
        (q_learning, "truncation", "truncation is treated as termination"),
        (q_learning, "ratio", "the update is weighted by a ratio"),
        (watkins, "sarsa", "it backs up the next action that was taken, as SARSA does"),
        (watkins, "terminal", "it bootstraps past a terminal state"),
        (watkins, "no cut", "the trace is not cut after an exploratory action"),
        (watkins, "late", "the trace is cut one step late"),
        (watkins, "early", "the trace is cut one step early"),
        (watkins, "survives", "the trace survives the end of an episode"),
    ],
)
def test_mistakes_are_named(update, mistake, named):
    assert f"mistake {named}" in message(partial(update, mistake=mistake), update.__name__.replace("_", "-"))


def test_no_mistake_is_named_unless_it_explains_everything():
    def two_mistakes(memory, step):
        return q_learning(memory, step, "terminal" if step.terminated else "sarsa")

    assert "perhaps it backs up the next action" in message(two_mistakes, "q-learning")
    unknown = message(lambda memory, step: {"theta": q_learning(memory, step)["theta"] + 0.01}, "q-learning")
    assert "mistake" not in unknown and "perhaps" not in unknown
    assert "mistake it keeps no trace" in message(q_learning, "watkins")


def test_clips_and_cuts_are_caught():
    assert "Look for a clip" in message(partial(q_learning, mistake="clip"), "q-learning")
    assert "wrong at step 257" in message(partial(watkins, mistake="period"), "watkins")


def table(**changes):
    """The behaviour never takes `jump`, and only the first state has it. `stay` and `wait` always tie."""
    rows = [
        {"state": "a", "action": "jump", "next": "b", "reward": 2},
        {"state": "a", "action": "stay", "next": "a", "reward": -1},
        {"state": "a", "action": "wait", "next": "b", "reward": 1},
        {"state": "b", "action": "stay", "next": "a", "reward": 3},
        {"state": "b", "action": "wait", "next": "b", "reward": -2},
    ]
    document = {
        "states": ["a", "b"],
        "actions": ["jump", "stay", "wait"],
        "transitions": rows,
        "behavior": [[0, 0.5, 0.5]] * 2,
        "target": [[0, 0.5, 0.5]] * 2,
        "action_features": [[[2, 2], [1, 0], [0, -1]], [[9, 9], [0, 1], [0, 1]]],
        "initial_weights": [1, 2],
        "discount": GAMMA,
    }
    return verify.from_dict(document | changes)


def test_the_maximum_is_over_the_actions_of_the_state_whether_or_not_the_behaviour_takes_them():
    rows = {}

    def update(memory, step):
        rows[step.next_state] = step.next_action_features.tolist(), step.next_action_index
        return q_learning(memory, step)

    check(update, "q-learning", model=table())
    assert rows["(a, wait)"] == ([[2, 2], [1, 0], [0, -1]], 2) and rows["(b, stay)"] == ([[0, 1], [0, 1]], 0)


@pytest.mark.parametrize("first_of_a_tie", [False, True])
def test_any_way_of_breaking_ties_passes(first_of_a_tie):
    check(partial(watkins, first_of_a_tie=first_of_a_tie), "watkins", model=table())
    assert "not cut" in message(partial(watkins, mistake="no cut"), "watkins", model=table())


@pytest.mark.parametrize(
    ("method", "options", "complaint"),
    [
        ("q-learning", {"model": "baird"}, "needs action values"),
        ("q-learning", {"trace": "replacing"}, "has none"),
        ("q-learning:epsilon=0.1", {}, "no settings"),
        ("watkins", {"trace": "dutch"}, "accumulating or replacing"),
        ("watkins", {"traces_only": True}, "only theta"),
        ("watkins", {"convention": "yu"}, "before, after"),
    ],
)
def test_bad_input_is_refused(method, options, complaint):
    with pytest.raises(verify.InputError, match=complaint):
        check(watkins, method, **options)
