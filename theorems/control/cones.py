"""Polyhedral cones {x : Wx ≥ 0} in whole numbers, by the double description method.

A cone is held both by its *walls*, the rows of W, and by its generators: it is the span of its *lines* plus all sums of
its extreme *rays*. A new wall keeps the rays on its side, and adds one between each two adjacent rays that it parts.
"""

from collections.abc import Iterable, Sequence
from math import gcd
from operator import mul
from typing import NamedTuple, TypeAlias

Vector: TypeAlias = tuple[int, ...]


def dot(left: Sequence[int], right: Sequence[int]) -> int:
    return sum(map(mul, left, right))


def primitive(entries: Iterable[int]) -> Vector:
    """The positive multiple of a vector whose entries are coprime."""
    entries = tuple(entries)
    divisor = gcd(*entries) or 1
    return tuple(entry // divisor for entry in entries)


def _on_wall(ahead: Vector, height: int, other: Vector, other_height: int) -> Vector:
    """`other`, moved along `ahead` until it lies on a wall. The heights are above that wall, and the first is > 0."""
    return primitive(height * own - other_height * step for own, step in zip(other, ahead, strict=True))


class Cone(NamedTuple):
    lines: Sequence[Vector]
    rays: Sequence[Vector] = ()
    contacts: Sequence[int] = ()
    """For each ray, a number whose bit i says whether it lies on wall i."""
    walls: Sequence[Vector] = ()
    """Each of them cut something off when it was added."""

    @classmethod
    def whole_space(cls, dimension: int) -> "Cone":
        return cls([tuple(int(row == column) for column in range(dimension)) for row in range(dimension)])

    def cut(self, wall: Vector) -> tuple["Cone", bool]:
        """The part with wall · x ≥ 0, and whether some point of it has wall · x > 0."""
        for position, line in enumerate(self.lines):
            if dot(wall, line):
                return self._cut_across_line(wall, position), True
        heights = [sum(map(mul, wall, ray)) for ray in self.rays]
        if min(heights, default=0) >= 0:
            return self, any(heights)
        bit = 1 << len(self.walls)
        kept = [index for index, height in enumerate(heights) if height >= 0]
        rays = [self.rays[index] for index in kept]
        contacts = [self.contacts[index] | (0 if heights[index] else bit) for index in kept]
        above = [index for index in kept if heights[index]]
        below = [index for index, height in enumerate(heights) if height < 0]
        for first in above:
            for second in below:
                shared = self.contacts[first] & self.contacts[second]
                # Two rays are adjacent if no third one lies on every wall that they share.
                if sum(shared & contact == shared for contact in self.contacts) == 2:
                    rays.append(_on_wall(self.rays[first], heights[first], self.rays[second], heights[second]))
                    contacts.append(shared | bit)
        return Cone(self.lines, rays, contacts, (*self.walls, wall)), bool(above)

    def _cut_across_line(self, wall: Vector, position: int) -> "Cone":
        """Half of that line becomes a ray, and every other generator is moved along it onto the wall."""
        line, bit = self.lines[position], 1 << len(self.walls)
        ray = line if dot(wall, line) > 0 else tuple(-entry for entry in line)

        def moved(generators: Iterable[Vector]) -> list[Vector]:
            return [_on_wall(ray, dot(wall, ray), other, dot(wall, other)) for other in generators]

        lines = moved(other for index, other in enumerate(self.lines) if index != position)
        contacts = [*(contact | bit for contact in self.contacts), bit - 1]
        return Cone(lines, [*moved(self.rays), ray], contacts, (*self.walls, wall))

    def inner_point(self, wall: int | None = None) -> Vector:
        """A point in the relative interior of the cone, or of its face on the wall with this number."""
        rays = [ray for ray, on in zip(self.rays, self.contacts, strict=True) if wall is None or on >> wall & 1]
        origin = (0,) * len((*self.lines, *self.rays)[0])
        return primitive(map(sum, zip(origin, *rays, strict=True)))

    def facets(self) -> list[int]:
        """For a cone with an interior, the numbers of the walls that it cannot do without."""
        touching = [
            sum((contact >> wall & 1) << ray for ray, contact in enumerate(self.contacts))
            for wall in range(len(self.walls))
        ]
        return [
            wall
            for wall, own in enumerate(touching)
            if not any(own & other == own and own != other for other in touching)
        ]

    def facet_walls(self) -> list[Vector]:
        return [self.walls[wall] for wall in self.facets()]
