"""Decides a method of control: its verdict, the proof of it, and its fixed points.

    diverges         from some start the weights are unbounded
    cycles           a batch method has a cycle of two or more policies
    several-limits   there are two or more stable points
    converges        from every start the weights tend to one point
    bounded          from every start the weights are bounded

The verdict is the first of these that is proved, or else `undecided`. Convergence excludes the three before it, so its
cheap certificates are tried at the outset.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from flint import fmpq

from theorems.control import lspi, max_norm, orbits, quadratic
from theorems.control.fields import Dynamics, MeanField
from theorems.control.fixed_points import (
    FixedPoint,
    fixed_point_near,
    fixed_point_of_table,
    fixed_points_of,
    with_stability,
    without_repeats,
)
from theorems.control.methods import ControlMethod
from theorems.control.policies import Fan, representable_policies
from theorems.control.proposals import Proposals, Round
from theorems.control.returns import Returns
from theorems.control.sparse_matrix import SparseMatrix
from theorems.control.task import ControlTask, row_space_of
from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import ONE, nonzero

ControlVerdict: TypeAlias = Literal["diverges", "cycles", "several-limits", "converges", "bounded", "undecided"]
Witness: TypeAlias = max_norm.MaxNorm | quadratic.Quadratic | orbits.Ray | orbits.Cycle | lspi.PolicyGraph

MOST_STATES = 5000
MOST_DIMENSIONS = 1000
"""Of features that are not a table."""
_MOST_JUMPING_WORK = 30_000
"""Under an ε-greedy behaviour each listed policy has a chain of its own. This bounds the policies times the states."""
_LARGEST_SIZE = fmpq(10**40)
"""Floats must be able to propose with products of several such numbers."""
_MOST_SOLVING_WORK = 3 * 10**9
"""The policies times the cube of the dimension times the bits of C."""
_FEW_POLICIES = 200
_REPAIRS = 4


@dataclass(frozen=True, eq=False)
class Finding:
    method: ControlMethod
    verdict: ControlVerdict
    witness: Witness | None
    """None if nothing is proved, and for `several-limits`, which the stable fixed points show."""
    fixed_points: Sequence[FixedPoint]
    complete: bool
    """Whether every fixed point is listed, or lies in a set that is."""


class ControlAnalysis:
    """What the methods of one task share is computed once."""

    def __init__(self, task: ControlTask) -> None:
        _require_within_limits(task)
        _require_every_direction_updated(task)
        self.task, self.returns = task, Returns(task)
        self._searches: dict[tuple[fmpq | None, bool], _Search] = {}

    @cached_property
    def fan(self) -> Fan | None:
        """The representable policies, or None if they are too many to list."""
        return representable_policies(self.task)

    @cached_property
    def best_return(self) -> fmpq | None:
        """That of the best representable policy, if it is known."""
        if self.task.fits_any_values:
            return self.returns.optimal
        return None if self.fan is None else self.returns.best_of(list(self.fan))

    @cached_property
    def _by_pairs(self) -> max_norm.MaxNorm | None:
        return max_norm.by_pairs(self.task)

    def decide(self, method: ControlMethod) -> Finding:
        task = self.task
        require_suited(task, method)
        if (key := (method.epsilon, method.on_policy)) not in self._searches:
            self._searches[key] = _Search(MeanField(task, *key), self.fan)
        search = self._searches[key]
        by_pairs = self._by_pairs if method.update != "incremental" or task.moves_coordinates_apart else None
        if task.is_table and by_pairs:
            return _converges(method, by_pairs, [search.point_of_table])
        if task.dimension > MOST_DIMENSIONS:
            raise LimitError(
                f"control is limited to {MOST_DIMENSIONS:,} independent features, and there are {task.dimension:,}. "
                "Only a table may have more, and then every policy must end or be discounted."
            )
        if method.update == "solved":
            return _decide_lspi(method, search, by_pairs)
        return _decide(method, search, by_pairs)


class _Search:
    """The fixed points of one field: those of every policy if they are listed, and otherwise of proposed ones."""

    def __init__(self, field: MeanField, fan: Fan | None) -> None:
        self.field, self._listed = field, fan

    @cached_property
    def fan(self) -> Fan | None:
        """The list of policies, unless it would take too long to solve the equation of each."""
        task, fan = self.field.task, self._listed
        if fan is None or (not self.field.is_continuous and len(fan) * task.state_count > _MOST_JUMPING_WORK):
            return None
        length = self.field.equation(next(iter(fan))).matrix.length
        return fan if len(fan) * task.dimension**3 * length <= _MOST_SOLVING_WORK else None

    @cached_property
    def proposals(self) -> Proposals:
        return Proposals(self.field)

    @cached_property
    def point_of_table(self) -> FixedPoint:
        return fixed_point_of_table(self.field.task, self._listed, self.field.backed_up_epsilon)

    def _proposed_rounds(self) -> Iterator[Round]:
        yield from self.proposals.by_policy_iteration
        yield from self.proposals.by_flow
        if self.field.is_continuous:
            yield from self.proposals.by_fitting

    def _proposed_points(self) -> Iterator[FixedPoint]:
        tried = set()
        for policy, *_ in self._proposed_rounds():
            if policy not in tried and (found := fixed_point_near(self.field, policy, _REPAIRS)):
                yield found
            tried.add(policy)

    @cached_property
    def points(self) -> list[FixedPoint]:
        return without_repeats(self._proposed_points()) if self.fan is None else fixed_points_of(self.field, self.fan)

    @cached_property
    def only_point(self) -> list[FixedPoint]:
        """The fixed point, where there is known to be exactly one. The list is empty if it could not be located."""
        if self.fan is not None and len(self.fan) <= _FEW_POLICIES:
            return self.points
        found = next(self._proposed_points(), None)
        if self.fan is not None and (found is None or found.kind == "tie"):
            return self.points
        return [] if found is None else [found]


def _converges(method: ControlMethod, witness: Witness, points: Sequence[FixedPoint]) -> Finding:
    return Finding(method, "converges", witness, [replace(own, stability="stable") for own in points], bool(points))


def _has_several_limits(points: Sequence[FixedPoint]) -> bool:
    return sum(own.stability == "stable" for own in points) > 1


def _decide(method: ControlMethod, search: _Search, by_pairs: max_norm.MaxNorm | None) -> Finding:
    """For the flow, and for fitted steps."""
    field, fan = search.field, search.fan
    dynamics = Dynamics(field, discrete=method.update == "fitted")
    # The list that quadratic certificates can use.
    cones = fan if dynamics.is_small else None
    few = cones is not None and len(cones) <= _FEW_POLICIES
    witness: Witness | None
    if field.is_continuous:
        witness = by_pairs or max_norm.by_rows(dynamics)
        if witness is None:
            witness = quadratic.common(dynamics, cones, solving=False) if cones and few else quadratic.sector(dynamics)
        if witness is not None:
            return _converges(method, witness, search.only_point)

    points, complete = [with_stability(dynamics, fan, own) for own in search.points], fan is not None
    if not field.is_continuous:
        from theorems.control.sliding import sliding_points

        sliding, complete = ([], False) if cones is None else sliding_points(dynamics, cones)
        points += sliding

    def finding(verdict: ControlVerdict, witness: Witness | None = None) -> Finding:
        return Finding(method, verdict, witness, points, complete)

    if by_pairs is None and (witness := _ray(dynamics, search)):
        return finding("diverges", witness)
    if dynamics.discrete:
        for policies in search.proposals.by_fitting:
            if witness := orbits.cycle(dynamics, policies):
                return finding("cycles", witness)
    if _has_several_limits(points):
        return finding("several-limits")
    if cones is not None and len(points) == 1 and (witness := _convergence(dynamics, cones, points[0], few)):
        return _converges(method, witness, points)
    witness = by_pairs or (None if cones is None else _boundedness(dynamics, cones))
    return finding("undecided" if witness is None else "bounded", witness)


def _ray(dynamics: Dynamics, search: _Search) -> orbits.Ray | None:
    """By preference one along the fastest mode of its cone, which starts nearby follow too."""

    def candidates() -> Iterator[Round]:
        if search.fan is not None:
            yield from ((policy,) for policy in search.fan)
        if dynamics.discrete:
            yield from search.proposals.by_fitting
        elif search.fan is None:
            yield from search.proposals.by_flow
            yield from search.proposals.far_out()

    slower = None
    for policies in candidates():
        if (found := orbits.ray(dynamics, policies)) and found.mode.fastest:
            return found
        slower = slower or found
    return slower


def _convergence(dynamics: Dynamics, fan: Fan, only: FixedPoint, try_sector: bool) -> quadratic.Quadratic | None:
    """The certificates that need a solver, for a field with one known fixed point."""
    if only.kind not in ("interior", "tie") or only.stability in ("unstable", "marginal"):
        return None
    if dynamics.field.is_continuous:
        found = (quadratic.sector(dynamics) if try_sector else None) or quadratic.common(dynamics, fan)
        if found is not None:
            return found
    if len(fan) > quadratic.MOST_CONES_WITH_WALLS:
        return None
    return quadratic.towards("s-procedure", dynamics, fan, only.point)


def _boundedness(dynamics: Dynamics, fan: Fan) -> quadratic.Quadratic | None:
    if len(fan) > quadratic.MOST_CONES_WITH_WALLS:
        return None if dynamics.field.is_continuous else quadratic.common(dynamics, fan)
    return quadratic.common(dynamics, fan, solving=False) or quadratic.bounded(dynamics, fan)


def _decide_lspi(method: ControlMethod, search: _Search, by_pairs: max_norm.MaxNorm | None) -> Finding:
    field, fan = search.field, search.fan
    if by_pairs and (field.task.features.entries.numerators > 0).all():
        # With such features LSPI is policy iteration on a smaller decision process.
        return _converges(method, by_pairs, search.only_point)
    graph = None if fan is None else lspi.policy_graph(field, fan)

    def is_stable(found: FixedPoint) -> bool:
        """Whether every policy that is greedy there has a regular C, and so leads back to it in one step."""
        if graph is None or found.kind != "tie":
            return found.kind == "interior"
        greedy = graph.successors[found.policies[0]]
        return bool(greedy) and all(graph.points[policy] is not None for policy in greedy)

    points = [replace(own, stability="stable") if is_stable(own) else own for own in search.points]
    if graph is None:
        rounds = (own for own in search.proposals.by_policy_iteration if len(own) > 1)
        cycle = next(filter(None, (lspi.proved_cycle(field, policies) for policies in rounds)), None)
    else:
        cycle = graph.cycle()
    if cycle is not None:
        return Finding(method, "cycles", cycle, points, fan is not None)
    if _has_several_limits(points):
        return Finding(method, "several-limits", None, points, fan is not None)
    if graph is None or not graph.is_closed:
        return Finding(method, "undecided", None, points, fan is not None)
    return Finding(method, "converges" if graph.has_one_end() else "bounded", graph, points, True)


def _require_within_limits(task: ControlTask) -> None:
    if task.state_count > MOST_STATES:
        raise LimitError(f"control is limited to {MOST_STATES:,} states, and the model has {task.state_count:,}.")

    if not task.dimension:
        raise InputError("action_features: every feature is 0, so there is nothing to learn.")
    columns = task.features.T
    peaks = np.maximum.reduceat(abs(columns.entries.numerators), np.flatnonzero(np.diff(columns.rows, prepend=-1)))
    largest = [*(fmpq(peak, columns.entries.denominator) for peak in peaks), abs(task.rewards.values()).max() or ONE]
    if not all(1 / _LARGEST_SIZE <= size <= _LARGEST_SIZE for size in largest):
        raise LimitError(
            "control needs the largest size of each feature, and of the rewards, to lie between 1e-40 and 1e40. "
            "Rescale them."
        )


def _require_every_direction_updated(task: ControlTask) -> None:
    """A must be regular: weights that are never updated would still steer the maxima, and so the limit."""
    features = task.features
    if task.visited.all():
        return
    kept = task.visited[features.rows]
    seen = SparseMatrix(features.shape, features.rows[kept], features.columns[kept], features.entries[kept])
    if not seen.T.row_counts.all() or (seen.row_counts.max() > 1 and not row_space_of(seen).full):
        unseen = ~task.visited & (features.row_counts > 0)
        raise InputError(
            f"the pair {task.pair_name(int(unseen.argmax()))} is never updated, and neither are some of the weights "
            "that such pairs use, so where learning ends depends on where they start. Give every pair a positive "
            "`weighting`, or let episodes last long enough to reach it."
        )


def require_suited(task: ControlTask, method: ControlMethod) -> None:
    """Refuse a method whose behaviour the model does not define, or which leaves some action out."""
    if method.epsilon is not None and task.weighting is not None:
        raise InputError(
            f"{method.key}: an ε-greedy behaviour decides how often each pair is visited, and so does the model's "
            "`weighting`. Remove that, or use a method with a fixed behaviour."
        )
    if method.epsilon is None and task.weighting is None and not (taken := nonzero(task.behavior)).all():
        raise InputError(
            f"behavior: it never takes the pair {task.pair_name(int(taken.argmin()))}, and {method.key} needs a "
            "behaviour that keeps trying every action. Give it a positive probability."
        )
