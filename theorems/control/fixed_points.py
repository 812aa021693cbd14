"""The points at which the mean update of some greedy policy is 0, and their stability.

These solve Cx + b = 0 with Gx ≥ 0. Such a point is `interior` if Gx > 0, and otherwise a `tie`. If C is singular, the
solutions in the cone may form a `set`. Where the field jumps there are also `sliding` points, which `sliding.py` finds.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
from flint import fmpq

from theorems.control import quadratic
from theorems.control.cones import Cone, Vector, primitive
from theorems.control.fields import Dynamics, MeanField, Piece
from theorems.control.orbits import growing_mode
from theorems.control.policies import Fan, policies_meeting, policy_among
from theorems.control.returns import state_values
from theorems.control.task import ControlTask, Policy, surely_positive
from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import Indices, nonzero, vector
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.spaces import row_space
from theorems.linalg.symbolic.algebraic import Algebraic

PointKind: TypeAlias = Literal["interior", "tie", "set", "sliding"]
PointStability: TypeAlias = Literal["stable", "marginal", "unstable", "undecided"]

_MOST_ENCLOSED_TIES = 60
_MOST_EQUATIONS_IN_A_TIE = 12


@dataclass(frozen=True, eq=False)
class Blend:
    """The field that gives the weight w to the first of two policies, and 1 − w to the second, is 0 at a point."""

    weight: Algebraic
    """w."""
    coefficients: Block
    """The point is exactly this matrix times (1, w, w², …)."""


@dataclass(frozen=True, eq=False)
class FixedPoint:
    kind: PointKind
    point: Block
    """Its coordinates, exact or enclosed. For a set, those of one of its members."""
    policies: Sequence[Policy]
    """The representable policies that meet there. If policies are not listed, one of them."""
    stability: PointStability = "undecided"
    lyapunov: quadratic.Quadratic | None = None
    """For a tie, what shows it stable."""
    blend: Blend | None = None


def fixed_points_of(field: MeanField, fan: Fan) -> list[FixedPoint]:
    """All of these points. A set stands once for each cone in which it has more than one point."""
    found = []
    for policy, cone in fan.items():
        equation = field.equation(policy)
        if (point := equation.zero()) is not None:
            if all(np.dot(point.numerators, wall) >= 0 for wall in cone.walls):
                found.append(located(field.task, fan, point))
        elif (solutions := zeros_within(equation, cone.walls)) is not None:
            own = located(field.task, fan, solutions[0])
            found.append(replace(own, kind="set") if solutions[1] else own)
    return without_repeats(found)


def without_repeats(points: Iterable[FixedPoint]) -> list[FixedPoint]:
    """An exact point is known by its coordinates, and an enclosed one by its policy."""
    return list({(x.kind, *(x.point.values() if x.point.exact else x.policies)): x for x in points}.values())


def located(task: ControlTask, fan: Fan | None, point: Block) -> FixedPoint:
    """An exact point, with the policies that are greedy there."""
    greedy = task.greedy_pairs((task.features @ point).numerators)
    if greedy.sum() == task.state_count or fan is None:
        policies: Sequence[Policy] = (policy_among(task, greedy),)
    else:
        policies = policies_meeting(fan, greedy)
    return FixedPoint("interior" if greedy.sum() == task.state_count else "tie", point.reduced(), policies)


def zeros_within(piece: Piece, walls: Iterable[Vector]) -> tuple[Block, bool] | None:
    """A zero of an exact piece, as far within some walls as any is, and whether there are others. None if none is.

    The zeros x are the points (x, 1) of a cone in one more dimension.
    """
    kernel = row_space(Block.beside(piece)).kernel
    cone, exists = Cone([primitive(line) for line in kernel.numerators.T]).cut((0,) * piece.matrix.shape[1] + (1,))
    for wall in walls if exists else ():
        cone, _ = cone.cut((*wall, 0))
    if not any(ray[-1] for ray in cone.rays):
        return None
    *numerators, denominator = cone.inner_point()
    return Block(vector(numerators), denominator), len(cone.lines) + len(cone.rays) > 1


def fixed_point_near(field: MeanField, policy: Policy, rounds: int = 1) -> FixedPoint | None:
    """The fixed point of a proposed policy, if it has one. Further rounds try the policy that is greedy instead."""
    task, attempts = field.task, field.equation(policy).attempts()
    for equation in attempts:
        try:
            point = equation.zero()
        except UndecidedError:
            continue
        if point is None:
            return None
        margins = task.margins(policy, point)
        if surely_positive(margins).all():
            return FixedPoint("interior", point, (policy,))
        if surely_positive(-margins).any():
            better = task.greedy((task.features @ point).numerators)
            return fixed_point_near(field, better, rounds - 1) if rounds > 1 else None
        if point.exact:
            # On a tie the proposed policy may not be representable, and then its field is not the method's.
            found = located(task, None, point)
            return found if field.is_continuous or field.equation(found.policies[0]).at(point).may_be_zero() else None
        if equation is attempts[-1]:
            return _enclosed_tie(field, policy, point, np.flatnonzero(task.rivals(policy))[~surely_positive(margins)])
    return None


def _enclosed_tie(field: MeanField, policy: Policy, point: Block, rivals: Indices) -> FixedPoint | None:
    """The enclosed zero of a policy's equation, if it is proved to tie with each rival that it does not surely beat.

    A rival's row g of G has gᵀx = 0 if g = Cᵀy and bᵀy = 0. A tie that the task's structure forces has such a y with
    few entries, and floats show which.
    """
    task, (matrix, offset) = field.task, field.equation(policy)
    if len(rivals) > _MOST_ENCLOSED_TIES:
        return None
    gaps = task.features.dense[np.array(policy)[task.state[rivals]]] - task.features.dense[rivals]
    rows = Block.beside([matrix, offset])
    floats = matrix.floats()
    sizes = np.abs(np.linalg.solve((floats / np.abs(floats).max(axis=1, keepdims=True)).T, gaps.floats().T)).T
    for index, size in enumerate(sizes):
        used = np.flatnonzero(size > 1e-7 * size.max())
        wanted = Block(np.append(gaps.numerators[index], 0), gaps.denominator)
        if len(used) > _MOST_EQUATIONS_IN_A_TIE or Piece(rows[used].T, -wanted).some_zero() is None:
            return None
    greedy = np.isin(np.arange(task.pair_count), [*policy, *rivals])
    representable = policy_among(task, greedy)
    return FixedPoint("tie", point, (representable,)) if field.is_continuous or representable == policy else None


def fixed_point_of_table(task: ControlTask, fan: Fan | None, epsilon: fmpq) -> FixedPoint:
    """The action values of the best ε-greedy policy, by policy iteration. Every policy must end, or be discounted."""
    policy, everywhere = task.greedy(task.rewards.numerators), np.ones(task.state_count, dtype=bool)
    probabilities = task.uniform
    while True:
        values = state_values(task, probabilities, everywhere)
        assert values is not None
        action_values = task.rewards + task.transitions @ values
        greedy = task.greedy_pairs(action_values.numerators)
        if probabilities is not task.uniform and greedy[list(policy)].all():
            break
        policy = task.greedy(action_values.numerators)
        probabilities = task.probabilities(policy, epsilon)
    coordinates = (action_values.values() / task.features.entries.values())[np.argsort(task.features.columns)]
    return located(task, fan, Block.of(coordinates))


def with_stability(dynamics: Dynamics, fan: Fan | None, found: FixedPoint) -> FixedPoint:
    if found.kind == "interior":
        return replace(found, stability=dynamics.stability(found.policies[0]) or "undecided")
    if found.kind == "set" or found.blend is not None or not found.point.exact:
        return found
    if any(_leaves(dynamics, policy, found.point) for policy in found.policies):
        return replace(found, stability="unstable")
    if fan is None or not dynamics.is_small or len(found.policies) > quadratic.MOST_CONES_WITH_WALLS:
        return found
    lyapunov = quadratic.towards("local", dynamics, {policy: fan[policy] for policy in found.policies}, found.point)
    return found if lyapunov is None else replace(found, stability="stable", lyapunov=lyapunov)


def _leaves(dynamics: Dynamics, policy: Policy, point: Block) -> bool:
    """Whether paths from as near a tie as one likes go away from it, into the cone of this policy."""
    task = dynamics.task
    touched = ~nonzero(task.margins(policy, point).numerators)
    try:
        if dynamics.field.equation(policy).at(point).may_be_zero():
            return growing_mode(dynamics, [policy], touched) is not None
        return bool(surely_positive(task.margins(policy, dynamics.change(policy).at(point))[touched]).all())
    except UndecidedError:
        return False
