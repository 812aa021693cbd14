"""Paths that can be written down: rays along which the weights run off, and the cycles of fitted Q iteration.

On a policy's cone the change of x is Ex + e. If Ev = μv with μ > 0 and Gv > 0, and Ec + e = 0, then the path from
c + sv stays in the cone for a large enough s, and its distance from c grows without bound. Fitted steps may also pass
through several cones in turn, and then E and e are those of one whole round.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from theorems.control.fields import Dynamics, Piece
from theorems.control.task import Policy, surely_positive
from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import ONE, Mask, filled, magnitude
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import Doubles
from theorems.linalg.spectra.eigenpair import growing_eigenpair


@dataclass(frozen=True, eq=False)
class GrowingMode:
    rate: Block
    """An enclosure of μ, with one entry."""
    direction: Block
    """An enclosure of v, whose largest entry is exactly 1 or −1."""
    fastest: bool
    """Whether floats show every other mode to be slower, so that starts nearby run off too. This is not proved."""


@dataclass(frozen=True, eq=False)
class Ray:
    policies: Sequence[Policy]
    """Those that are greedy along it, in turn. A flow has one."""
    mode: GrowingMode
    centre: Block
    """c."""
    start: Block
    """An enclosure of c + sv."""


@dataclass(frozen=True, eq=False)
class Cycle:
    """A batch method goes from each of these distinct points to the next, and from the last to the first."""

    policies: Sequence[Policy]
    """The greedy policy of each point."""
    points: Sequence[Block]


def _round(dynamics: Dynamics, policies: Sequence[Policy]) -> tuple[list[Piece], Piece]:
    """The maps from the first point of a round to each of its points, and the change over the whole round."""
    size = dynamics.task.dimension
    maps = [Piece(Block.identity(size), Block(filled(size, 0)))]
    if len(policies) == 1:
        return maps, dynamics.change(policies[0])
    for policy in policies:
        step = dynamics.step(policy)
        maps.append(Piece(step.matrix @ maps[-1].matrix, step.at(maps[-1].offset)))
    whole = maps.pop()
    return maps, Piece(whole.matrix - Block.identity(size), whole.offset)


def growing_mode(dynamics: Dynamics, policies: Sequence[Policy], walls: Mask | None = None) -> GrowingMode | None:
    """A mode that points strictly into the cone of each policy in turn. `walls` chooses the rows of G that count."""
    task, (maps, change) = dynamics.task, _round(dynamics, policies)
    chosen = slice(None) if walls is None else walls
    if not np.isfinite(floats := change.matrix.floats()).all():
        return None
    values, vectors = np.linalg.eig(floats)
    speeds = np.abs(1 + values) if dynamics.discrete else values.real
    for index in np.argsort(-speeds).tolist():
        if values[index].imag or values[index].real <= 0:
            continue
        guess = Block.from_floats(vectors[:, index].real)
        signs = task.margins(policies[0], guess)[chosen].numerators
        if not ((signs > 0).all() or (signs < 0).all()):
            continue
        identity = Doubles.near(np.eye(task.dimension))
        found = growing_eigenpair(Doubles.enclosing(change.matrix), identity, values[index].real, vectors[:, index])
        if found is None:
            continue
        for direction in (found.vector[0], -found.vector[0]):
            ahead = (task.margins(own, to.matrix @ direction) for own, to in zip(policies, maps, strict=True))
            if all(surely_positive(margins[chosen]).all() for margins in ahead):
                return GrowingMode(found.value, direction, int((speeds >= speeds[index]).sum()) == 1)
    return None


def ray(dynamics: Dynamics, policies: Sequence[Policy]) -> Ray | None:
    """A proof of divergence through the cones of these policies, if there is one."""
    try:
        if (mode := growing_mode(dynamics, policies)) is None:
            return None
        task, (maps, change) = dynamics.task, _round(dynamics, policies)
        if (centre := change.some_zero()) is None:
            return None
    except UndecidedError:
        return None
    # The margins at c + sv are those at c plus s times those of v, so they only grow from here on.
    least = ONE
    for policy, to in zip(policies, maps, strict=True):
        behind, gains = (task.margins(policy, x).bounds()[0] for x in (to.at(centre), to.matrix @ mode.direction))
        least = max([least, *(-behind / gains)])
    return Ray(policies, mode, centre, centre + mode.direction.shifted(magnitude(least) + 2))


def cycle(dynamics: Dynamics, policies: Sequence[Policy]) -> Cycle | None:
    """The cycle of fitted steps through these policies, if each of its points is strictly within its cone."""
    if len(set(policies)) < 2:
        return None
    try:
        maps, change = _round(dynamics, policies)
        if (first := change.zero()) is None:
            return None
    except UndecidedError:
        return None
    points = [to.at(first) for to in maps]
    margins = (dynamics.task.margins(policy, point) for policy, point in zip(policies, points, strict=True))
    return Cycle(policies, points) if all(surely_positive(own).all() for own in margins) else None
