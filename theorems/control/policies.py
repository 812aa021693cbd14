"""The policies that the features can represent.

A policy is *representable* if some x makes its class strictly the best in every state: Gx > 0. The closed cones
{Gx ≥ 0} of these policies cover the space, and two of them meet in a face of both. They are found state by state, by
cutting each cone so far into the parts where each class of the next state is the best.
"""

from collections.abc import Iterator
from math import prod
from operator import sub
from random import Random
from typing import NamedTuple, TypeAlias

import numpy as np

from theorems.control.cones import Cone, Vector, primitive
from theorems.control.task import ControlTask, Policy
from theorems.linalg.numbers.arrays import Mask, vector
from theorems.linalg.numbers.block import Block

Fan: TypeAlias = dict[Policy, Cone]
"""The cone of every representable policy."""

MOST_POLICIES = 10_000
_MOST_DIMENSIONS = 64
_MOST_WORK = 12_000_000
"""In multiplications, roughly."""
_MOST_ENTRIES = 3_000_000
"""The policies times the pairs, which is what a pass over the list costs."""
_SAMPLES = 1500


def representable_policies(task: ControlTask) -> Fan | None:
    """All of them, or None if there are too many to list."""
    most = min(MOST_POLICIES, _MOST_ENTRIES // task.pair_count)
    if task.dimension > _MOST_DIMENSIONS or _seems_past_listing(task):
        return None
    rows = task.features.dense.numerators.tolist()
    cones: list[tuple[Policy, Cone]] = [((), Cone.whole_space(task.dimension))]
    work = 0
    for leaders in task.choices:
        walls = {
            own: [primitive(map(sub, rows[own], rows[other])) for other in leaders if other != own] for own in leaders
        }
        parts: list[tuple[Policy, Cone]] = []
        for prefix, cone in cones:
            work += len(leaders) * (len(leaders) - 1) * len(cone.rays) * (task.dimension + len(cone.rays))
            if work > _MOST_WORK or len(parts) > most:
                return None
            parts += [((*prefix, own), part) for own in leaders if (part := solid_part(cone, walls[own])) is not None]
        cones = parts
    return dict(cones) if len(cones) <= most else None


def solid_part(cone: Cone, walls: list[Vector]) -> Cone | None:
    """The part of a cone within some walls, or None if no point is strictly within them all."""
    for wall in walls:
        cone, solid = cone.cut(wall)
        if not solid:
            return None
    return cone


def _seems_past_listing(task: ControlTask) -> bool:
    """Whether random weights hardly ever give the same policy twice. It only saves a search that would be given up."""
    if prod(map(len, task.choices)) <= MOST_POLICIES:
        return False
    points = np.random.default_rng(0).normal(size=(_SAMPLES, task.dimension))
    values = points @ task.features.dense.floats().T
    return len(set(map(task.greedy, values))) > 0.95 * _SAMPLES


def as_block(point: Vector) -> Block:
    return Block(vector(point))


def preferring(task: ControlTask, allowed: Mask, direction: Block) -> Mask:
    """Those of the allowed leaders that are the best of them in their state, for the values of an exact direction."""
    values = (task.features @ direction).numerators
    return task.greedy_pairs(np.where(allowed, values, values.min() - 1))


def policy_among(task: ControlTask, greedy: Mask) -> Policy:
    """A representable policy, given the leaders that are greedy at some point: that of a point very near it."""
    random = Random(0)
    while greedy.sum() > task.state_count:
        greedy = preferring(task, greedy, Block(vector(random.getrandbits(30) for _ in range(task.dimension))))
    return tuple(np.flatnonzero(greedy).tolist())


def policies_meeting(fan: Fan, greedy: Mask) -> tuple[Policy, ...]:
    """The representable policies whose closed cones hold a point, given the leaders that are greedy there."""
    allowed = set(np.flatnonzero(greedy).tolist())
    return tuple(filter(allowed.issuperset, fan))


class Facet(NamedTuple):
    """Where exactly two cones meet."""

    normal: Vector
    """h, with hᵀx > 0 in the cone of the first policy."""
    policies: tuple[Policy, Policy]
    edges: list[Vector]
    """The other walls of that cone, which bound the facet."""


def facets(task: ControlTask, fan: Fan) -> Iterator[Facet]:
    """Each facet once."""
    for policy, cone in fan.items():
        walls = cone.facet_walls()
        for number, normal in zip(cone.facets(), walls, strict=True):
            if next(filter(None, normal)) > 0:
                tied = preferring(task, task.leads, as_block(cone.inner_point(number)))
                beyond = tuple(np.flatnonzero(preferring(task, tied, -as_block(normal))).tolist())
                yield Facet(normal, (policy, beyond), [wall for wall in walls if wall != normal])
