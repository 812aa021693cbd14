"""Turns what `theorems.control` finds into a result: coordinates become weights, and policies get names and returns."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from flint import fmpq

from theorems.control.analysis import ControlAnalysis, Finding
from theorems.control.fixed_points import FixedPoint
from theorems.control.lspi import PolicyGraph
from theorems.control.max_norm import MaxNorm
from theorems.control.orbits import Cycle, Ray
from theorems.control.quadratic import Quadratic
from theorems.control.task import ControlTask, Policy
from theorems.linalg.numbers.block import Block
from verify.models.importers.shorthands import notes_that_outlast
from verify.models.model import Model
from verify.results.control import (
    FORMAT,
    Control,
    ControlDivergence,
    ControlMethodResult,
    ControlPoint,
    CycleStep,
    NamedPolicy,
    Plane,
    ProofKind,
    Weights,
)
from verify.results.records import ByName
from verify.results.values import Exact, value_between, value_of

POLICIES_PER_POINT = 256


def control_result(
    model: Model,
    analysis: ControlAnalysis,
    findings: Sequence[Finding],
    plane_of: Callable[[Control, ControlMethodResult], Plane],
) -> Control:
    methods = (_with_trial_runs(analysis.task, method_result(analysis, finding)) for finding in findings)
    return Control(
        format=FORMAT,
        name=model.name,
        states=tuple(analysis.task.process.states),
        rank=analysis.task.dimension,
        policies=None if analysis.fan is None else len(analysis.fan),
        optimal_return=_exact(analysis.returns.optimal),
        best_return=_exact(analysis.best_return),
        methods=ByName({found.finding.method.key: found for found in methods}),
        notes=(*notes_that_outlast(model.spec.notes, {"target": None}), *model.spec.changes),
        model=model,
        task=analysis.task,
        analysis=analysis,
        plane_of=plane_of,
    )


def _with_trial_runs(task: ControlTask, found: ControlMethodResult) -> ControlMethodResult:
    """Where nothing is proved, what sampled runs suggest."""
    if found.verdict != "undecided":
        return found
    from verify.simulation.control_runs import ControlRunner
    from verify.simulation.engine.running import Crew

    return replace(found, sampled=ControlRunner(task, found, 0, Crew()).trial_runs())


def method_result(analysis: ControlAnalysis, finding: Finding) -> ControlMethodResult:
    task, witness = analysis.task, finding.witness
    divergence = cycle = None
    if isinstance(witness, Ray):
        start, direction = (_weights(task, point) for point in (witness.start, witness.mode.direction))
        policies = tuple(named_policy(task, policy) for policy in witness.policies)
        divergence = ControlDivergence(start, direction, value_of(witness.mode.rate), policies, witness.mode.fastest)
    if isinstance(witness, Cycle):
        cycle = tuple(
            CycleStep(_weights(task, point), named_policy(task, policy), _exact(analysis.returns.of(policy)))
            for policy, point in zip(witness.policies, witness.points, strict=True)
        )
    stable_first = sorted(finding.fixed_points, key=lambda found: (found.stability != "stable", found.kind != "set"))
    points = tuple(_point(analysis, found) for found in stable_first)
    return ControlMethodResult(finding.verdict, _proof(finding), finding.complete, points, divergence, cycle, finding)


def _proof(finding: Finding) -> ProofKind | None:
    match finding.witness:
        case MaxNorm():
            return "max-norm"
        case Quadratic(kind=kind) if kind != "local":
            return kind
        case Ray():
            return "ray"
        case Cycle():
            return "cycle"
        case PolicyGraph():
            return "policy-graph"
    return "stable-points" if finding.verdict == "several-limits" else None


def _point(analysis: ControlAnalysis, found: FixedPoint) -> ControlPoint:
    task, policies = analysis.task, found.policies[:POLICIES_PER_POINT]
    switching = (np.array(found.policies) != found.policies[0]).any(axis=0)
    chatters = found.kind == "sliding" or found.blend is not None
    return ControlPoint(
        kind=found.kind,
        theta=_weights_of(task, found),
        stability=found.stability,
        policy_count=None if found.kind == "tie" and len(found.policies) == 1 else len(found.policies),
        policies=tuple(named_policy(task, policy) for policy in policies),
        returns=tuple(_exact(analysis.returns.of(policy)) for policy in policies),
        shared_tie=chatters and int(switching.sum()) > 1,
        chatters=chatters,
    )


def _weights_of(task: ControlTask, found: FixedPoint) -> Weights:
    """Each weight of a sliding point is evaluated apart, so that a rational one stays exact."""
    if found.blend is None:
        return _weights(task, found.point)
    from theorems.control.sliding import value_at

    rows = task.weights_at(found.blend.coefficients)
    return tuple(value_of(value_at(rows[row : row + 1], found.blend.weight)) for row in range(len(rows)))


def _weights(task: ControlTask, point: Block) -> Weights:
    return tuple(map(value_between, *task.weights_at(point).bounds()))


def named_policy(task: ControlTask, policy: Policy) -> NamedPolicy:
    taken = np.flatnonzero(task.leader == np.array(policy)[task.state])
    names: list[list[str]] = [[] for _ in policy]
    for state, action in zip(task.state[taken].tolist(), task.action[taken].tolist(), strict=True):
        names[state].append(task.process.actions[action])
    return tuple(map(" or ".join, names))


def _exact(value: fmpq | None) -> Exact | None:
    return None if value is None else Exact.of(value)
