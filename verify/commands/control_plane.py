"""What the picture of a task with two weights is drawn from: its greedy regions, its flow and a sampled run."""

from dataclasses import replace

import numpy as np

from theorems.control.fields import Dynamics, MeanField
from theorems.control.task import ControlTask, Policy
from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Floats
from verify.commands.control_results import named_policy
from verify.results.control import Control, ControlMethodResult, GreedyRegion, Plane, has_plane
from verify.results.values import Exact
from verify.simulation.control_runs import ControlRunner, in_floats, usual_start
from verify.simulation.engine.running import Crew

_GRID, _STEPS = 17, 200_000


def require_plane(task: ControlTask) -> None:
    if not has_plane(task):
        raise InputError(
            "the picture of control is the plane of θ, so it needs exactly two weights, with independent features. "
            f"This model has {task.given_features.shape[1]:,}, and {task.dimension:,} independent."
        )


def plane_of(result: Control, method: ControlMethodResult) -> Plane:
    task = result.task
    require_plane(task)
    marked = [in_floats(own.theta) for own in method.fixed_points] + [in_floats(x.theta) for x in method.cycle or ()]
    ray = [] if method.divergence is None else [in_floats(method.divergence.start)]
    runner = ControlRunner(task, method, 0, Crew())
    start = usual_start(task, method)[0]
    # Steps that are smaller than usual keep the run close to the flow.
    usual = runner.usual_schedule(_STEPS)
    (run,) = runner.runs([start], _STEPS, replace(usual, scale=usual.scale / 4))
    points = np.array([np.zeros(2), start, *marked, *ray, *([] if ray or run.ending == "grows" else run.path)])
    # A square, so that the angles between the regions are true.
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    reach = (1.5 if ray else 0.8) * np.ptp(points, axis=0).max() or np.abs(runner.random_weights(2)).max()
    offsets = np.linspace(-reach, reach, 2 * _GRID + 1)[1::2]
    grid = centre + np.stack(np.meshgrid(offsets, offsets), axis=-1).reshape(-1, 2)
    return Plane(centre, float(reach), _regions(result), grid, _motion(task, method, grid), run)


def _regions(result: Control) -> list[GreedyRegion]:
    """Each cone as the angles between which it lies. It is empty if the policies were not listed."""
    analysis, regions = result.analysis, []
    for policy, cone in (analysis.fan or {}).items():
        walls = np.array([[entry / max(map(abs, wall)) for entry in wall] for wall in cone.walls], dtype=float).reshape(
            -1, 2
        )
        normals = np.arctan2(walls[:, 1], walls[:, 0])
        # Each wall allows the half-turn around its normal, and those of one cone are within a half-turn of each other.
        normals = normals[:1] + (normals - normals[:1] + np.pi) % (2 * np.pi) - np.pi
        low, high = (normals.max() - np.pi / 2, normals.min() + np.pi / 2) if len(walls) else (0, 2 * np.pi)
        earned = analysis.returns.of(policy)
        named = named_policy(analysis.task, policy)
        regions.append(GreedyRegion(float(low), float(high), named, None if earned is None else Exact.of(earned)))
    return regions


def _motion(task: ControlTask, found: ControlMethodResult, grid: Floats) -> Floats:
    """The mean update at each point, or for a batch method its next step. It is 0 where LSPI has none."""
    method = found.finding.method
    field = MeanField(task, method.epsilon, method.on_policy)
    dynamics = Dynamics(field, discrete=method.update == "fitted")

    def motion(policy: Policy, point: Floats) -> Floats:
        if method.update == "solved":
            goal = field.equation(policy).zero()
            return np.zeros(2) if goal is None else goal.floats() - point
        matrix, offset = dynamics.change(policy)
        return matrix.floats() @ point + offset.floats()

    features = task.features.dense.floats()
    return np.array([motion(task.greedy(features @ point), point) for point in grid])
