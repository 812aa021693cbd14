"""No verdict on a random task is contradicted by the independent loops of `control_reference`."""

from itertools import product

import numpy as np
import pytest
from control_reference import Task
from scipy.optimize import linprog

import verify

SETTINGS = {
    "q-learning": {},
    "q-learning:epsilon=1/5": {"epsilon": 0.2},
    "sarsa:epsilon=1/5": {"epsilon": 0.2, "sarsa": True},
}


def floats(theta):
    return np.array([float(weight) for weight in theta])


def starts(task, count=8):
    """Near and far, within the span of the features."""
    rows = task.features.reshape(-1, task.features.shape[2])
    points = np.random.default_rng(1).normal(size=(count, rows.shape[1])) @ np.linalg.pinv(rows) @ rows
    return points * 10.0 ** (np.arange(count) % 3)[:, None]


def distances(thetas, point):
    return np.linalg.norm(thetas - floats(point.theta), axis=1)


def assert_flow_agrees(task, key, found, steps=400):
    settings = SETTINGS[key]
    for point in found.fixed_points:
        theta = floats(point.theta)
        if point.kind == "interior":
            assert np.abs(task.field(theta[None], **settings)).max() < 1e-9 * (1 + np.abs(theta).max())
        if point.kind == "sliding" and point.policy_count == 2:
            # The fields on the two sides of the tie are opposite.
            around = task.field(theta + 1e-8 * starts(task, 60) / 100, **settings)
            around /= np.linalg.norm(around, axis=1, keepdims=True)
            assert (around @ around.T).min() < -0.9999
    if found.verdict == "diverges":
        start, rate = floats(found.divergence.start), float(found.divergence.rate)
        speed = task.field(start[None], **settings)[0]
        direction = floats(found.divergence.direction)
        assert speed @ direction == pytest.approx(np.linalg.norm(speed) * np.linalg.norm(direction))
        if found.divergence.fastest:
            end = task.flow(start[None], steps, **settings)
            grown = np.linalg.norm(task.field(end, **settings)) / np.linalg.norm(speed)
            assert grown == pytest.approx((1 + 0.05 * rate) ** steps, rel=1e-3)
    elif found.verdict == "converges":
        assert_approaches(lambda thetas: task.flow(thetas, steps, **settings), starts(task), found)
    elif found.verdict == "bounded":
        far = 1e6 * starts(task)
        assert (np.linalg.norm(task.flow(far, steps, **settings), axis=1) < 3 * np.linalg.norm(far, axis=1)).all()


def assert_approaches(run, thetas, found):
    (point,) = found.fixed_points
    goal = 1e-3 * (1 + distances(thetas, point))
    for _ in range(400):
        if (distances(thetas := run(thetas), point) < goal).all():
            return
    raise AssertionError(f"still {distances(thetas, point)} away")


def assert_batch_agrees(task, key, found):
    def run(thetas, steps):
        return task.fitted(thetas, steps) if key == "fitted-q" else np.array([task.lspi(x, steps) for x in thetas])

    if found.verdict == "converges":
        assert_approaches(lambda thetas: run(thetas, 30), starts(task), found)
    elif found.verdict == "cycles":
        points = np.array([floats(step.theta) for step in found.cycle])
        assert run(points, 1) == pytest.approx(np.roll(points, -1, axis=0), abs=1e-7)
        assert len({step.policy for step in found.cycle}) > 1
    elif found.verdict == "several-limits":
        points = np.array([floats(point.theta) for point in found.fixed_points if point.stability == "stable"])
        assert run(points + 1e-7 * starts(task, 1), 2000 if key == "fitted-q" else 2) == pytest.approx(points, abs=1e-6)
    elif found.verdict == "diverges" and found.divergence.fastest:
        length, factor = len(found.divergence.policies), 1 + float(found.divergence.rate)
        path = [run(floats(found.divergence.start)[None], rounds * length) for rounds in (0, 1, 10, 11)]
        assert path[3] - path[2] == pytest.approx((path[1] - path[0]) * factor**10, rel=1e-5, abs=1e-7)


def assert_agrees(task, key, found):
    (assert_flow_agrees if key in SETTINGS else assert_batch_agrees)(task, key, found)


def representable_by_brute_force(task):
    """One linear program for each choice of an action in every state."""
    found = {}
    for actions in product(range(task.features.shape[1]), repeat=len(task.features)):
        gaps = task.features[np.arange(len(actions)), actions][:, None] - task.features
        rows = gaps[gaps.any(axis=2)]
        if not len(rows) or linprog(np.zeros(rows.shape[1]), -rows, -np.ones(len(rows)), bounds=(None, None)).success:
            found[gaps.any(axis=2).tobytes()] = ~gaps.any(axis=2) / (~gaps.any(axis=2)).sum(axis=1, keepdims=True)
    return np.array(list(found.values()))


@pytest.mark.parametrize("seed", range(7))
def test_long_runs_agree_with_every_verdict(seed):
    task = Task.random(seed, actions=2)
    for key, found in verify.control(task.model(), methods=[*SETTINGS, "fitted-q", "lspi"]).methods.items():
        assert_agrees(task, key, found)


def test_a_fixed_behaviour_is_nearly_always_decided():
    verdicts = [verify.control(Task.random(seed).model()).methods["q-learning"].verdict for seed in range(40)]
    assert {"converges", "diverges"} <= set(verdicts)
    assert sum(verdict in ("bounded", "undecided") for verdict in verdicts) <= 1


@pytest.mark.parametrize("seed", range(6))
def test_the_policies_and_the_best_return_are_those_of_brute_force(seed):
    task = Task.random(seed, states=4, actions=2 + seed % 2)
    result, policies = verify.control(task.model()), representable_by_brute_force(task)
    assert result.policies == len(policies)
    assert float(result.best_return) == pytest.approx(task.returns(policies).max())
    every = np.eye(task.features.shape[1])[list(product(range(task.features.shape[1]), repeat=4))]
    assert float(result.optimal_return) == pytest.approx(task.returns(every).max())


def test_sampled_runs_end_at_the_fixed_point():
    task = Task.random(3, states=3, weights=2, actions=2)
    found = verify.control(task.model()).methods["q-learning"]
    assert found.verdict == "converges"
    ends = task.sampled(starts(task, 16), 8000, lambda time: 10 / (100 + time))
    assert np.abs(ends.mean(axis=0) - floats(found.fixed_points[0].theta)).max() < 0.05
