"""Where the mean update can rest when θ is kept within a ball or a box H (Yu 2010, Proposition 4.1).

The constrained mean path solves θ′ = Cθ + b + z, where z is the least push that keeps θ in H. It rests at the fixed
points that lie in H, and at the points of the boundary where Cθ + b points straight outwards:

    on a ball    Cθ + b = μθ with μ > 0, and ‖θ‖ = R
    on a box     (Cθ + b)ᵢ is 0 where θᵢ is between the ends, at least 0 at the upper end, and at most 0 at the lower

docs/proofs/projection.md has the arguments.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import comb
from typing import Literal

import numpy as np
from flint import arb, arb_mat, arb_poly, fmpq, fmpq_poly

from theorems.errors import LimitError, UndecidedError
from theorems.linalg.numbers.arrays import ONE, ZERO, Mask, Number, Numbers, filled, nonzero, vector
from theorems.linalg.numbers.balls import from_balls, precision
from theorems.linalg.numbers.block import Block, scalar
from theorems.linalg.solve import dense
from theorems.linalg.solve.spaces import RowSpace, row_space
from theorems.linalg.spectra.definiteness import definiteness
from theorems.linalg.spectra.polynomials import Verdict, characteristic
from theorems.linalg.spectra.stability import stability
from theorems.linalg.symbolic.algebraic import Algebraic, real_roots
from theorems.linalg.symbolic.cells import AtPoint
from theorems.linalg.symbolic.functions import FunctionField, Symbolic, Viewpoint, univariate
from theorems.mean.dynamics import MeanDynamics
from theorems.model.constraint import Ball, Box, Constraint

LocalStability = Literal[Verdict, "undecided"]
MOST_FEATURES = {Ball: 20, Box: 10}
_MOST_BITS = 400_000
"""Of features² × the length of C's entries."""
_MOST_SMALL_SOLVES = 30_000
_BITS = 160


@dataclass(frozen=True, eq=False)
class RestPoint:
    """A rest point; or one point of a continuum of them, if `dimension` is above 0."""

    theta: Block
    stability: LocalStability
    dimension: int = 0
    fixed: bool = False
    """Whether it solves Cθ + b = 0. Otherwise only the constraint holds θ there."""


@dataclass(frozen=True, eq=False)
class RestPoints:
    """`gap` is a clause that says why the list may lack some, or None if it is complete."""

    within: Constraint
    points: tuple[RestPoint, ...]
    gap: str | None
    attract: bool
    """Whether every constrained mean path is proved to tend to the rest points. If not, some may circle for ever."""


def rest_points(dynamics: MeanDynamics, within: Constraint) -> RestPoints:
    """For a method whose only weight is θ."""
    simple = dynamics.definiteness.definite or len(dynamics.offset) == 1
    inner = _well_inside(dynamics, within)
    if inner and dynamics.definite_on_space:
        return RestPoints(within, tuple(inner), None, True)
    try:
        _require_small(dynamics, within)
        search = _BallSearch(dynamics, within) if isinstance(within, Ball) else _BoxSearch(dynamics, within)
        fixed = inner or search.fixed_points()
        # Where a continuum of fixed points meets the boundary, it can attract although it repels further in.
        with_ends = not dynamics.definite_on_space and any(x.dimension and x.stability != "undecided" for x in fixed)
        points = [*fixed, *(point for point in search.boundary_points() if with_ends or not point.fixed)]
    except LimitError as error:
        return RestPoints(within, tuple(inner), str(error), simple)
    has_fixed_point = any(point.fixed for point in points)
    return RestPoints(within, tuple(points), None, simple or (dynamics.definite_on_space and has_fixed_point))


def _require_small(dynamics: MeanDynamics, within: Constraint) -> None:
    size, most = len(dynamics.offset), MOST_FEATURES[type(within)]
    if size > most:
        raise LimitError(f"the boundary is searched for up to {most} features")
    if not (dynamics.matrix.exact and dynamics.offset.exact):
        raise LimitError("the boundary is searched in fractions, and this check used enclosures")
    if size**2 * dynamics.matrix.reduced().length > _MOST_BITS:
        raise LimitError("the fractions in C are too long for a search of the boundary")


def _well_inside(dynamics: MeanDynamics, within: Constraint) -> list[RestPoint]:
    """The fixed points, if the one of least norm is seen to lie strictly inside."""
    if (point := dynamics.fixed_points.least_norm) is None:
        return []
    low, high = point.bounds()
    if isinstance(within, Ball):
        inside = sum(np.maximum(abs(low), abs(high)) ** 2) < within.radius**2
    else:
        inside = (within.low < low).all() and (high < within.high).all()
    return [_fixed(dynamics, point, dynamics.fixed_points.null_space.shape[1], True)] if inside else []


def _fixed(dynamics: MeanDynamics, point: Block, dimension: int, inside: bool) -> RestPoint:
    """Strictly inside, the constraint plays no part in stability. On the boundary, only definiteness decides it."""
    verdict: LocalStability = "undecided"
    if not dynamics.space.rank:
        verdict = "marginal"
    elif inside or dynamics.definite_on_space:
        verdict = dynamics.stability.verdict
    return RestPoint(point, verdict, dimension, fixed=True)


def _solutions(matrix: Block, right: Block) -> tuple[Block, Block] | None:
    """The shortest x with matrix @ x = right, and columns that span the null space. None if there is no solution."""
    size, equations = matrix.shape[1], row_space(Block.beside([matrix, right]))
    if size in equations.pivots:
        return None
    rows = RowSpace.of(equations.basis[:, :size], equations.pivots)
    if equations.basis[:, size].may_be_zero():
        return Block(filled(size, 0)), rows.kernel
    multipliers = dense.solve(rows.basis @ rows.basis.T, equations.basis[:, size])
    assert multipliers is not None
    return rows.basis.T @ multipliers, rows.kernel


class _BallSearch:
    """μ is a parameter, so that one formula serves for all the algebraic numbers that it may be."""

    def __init__(self, dynamics: MeanDynamics, ball: Ball) -> None:
        self.dynamics, self.square, self.field = dynamics, ball.radius**2, FunctionField()
        self.identity = Block.identity(len(dynamics.offset))

    def fixed_points(self) -> list[RestPoint]:
        """Given that none is strictly inside: the one that touches the sphere, if there is one."""
        point = self.dynamics.fixed_points.least_norm
        if point is None or sum(point.values() ** 2) != self.square:
            return []
        return [_fixed(self.dynamics, point, 0, inside=False)]

    def boundary_points(self) -> Iterator[RestPoint]:
        """θ = (μI − C)⁻¹b where that has length R; and then the solutions for each μ that is an eigenvalue of C."""
        (symbol,) = self.field.symbols
        eigenvalues = real_roots(fmpq_poly(characteristic(self.dynamics.matrix)[::-1]), ZERO, None)
        with self.field.seen_from(Viewpoint([ZERO])):
            solution = dense.solve(self._shifted(symbol), self.dynamics.offset)
            assert solution is not None
            excess = (solution.column.T @ solution).values()[0] - self.square
        for push in sorted(real_roots(univariate(excess.top), ZERO, None)) if isinstance(excess, Symbolic) else ():
            if push not in eigenvalues:
                yield self._held(push, solution.values(), filled(len(solution)), ZERO, 1)
        for push in sorted(eigenvalues, reverse=True):
            yield from self._at_an_eigenvalue(push)
        for point in (
            self._at_an_eigenvalue(Algebraic.of(ZERO)) if self.dynamics.fixed_points.null_space.shape[1] else ()
        ):
            yield _fixed(self.dynamics, point.theta, point.dimension, inside=False)

    def _shifted(self, push: Number) -> Block:
        """μI − C."""
        return Block.of(self.identity.values() * push - self.dynamics.matrix.values())

    def _at_an_eigenvalue(self, push: Algebraic) -> list[RestPoint]:
        """The solutions form an affine space, which meets the sphere in a point, two points or a smaller sphere."""
        with self.field.seen_from(viewpoint := AtPoint(push)):
            found = _solutions(self._shifted(viewpoint.simplified(self.field.symbols[0])), self.dynamics.offset)
            if found is None:
                return []
            centre, direction, nullity = found[0].values(), found[1].values()[:, 0], found[1].shape[1]
            room = (self.square - sum(centre * centre)) / sum(direction * direction)
            if room < 0:
                return []
            if not room:
                return [self._held(push, centre, direction, ZERO, 1)]
        signs = (1, -1) if nullity == 1 else (1,)
        return [self._held(push, centre, direction, room, sign, nullity - 1) for sign in signs]

    def _held(
        self, push: Algebraic, centre: Numbers, direction: Numbers, room: Number, sign: int, dimension: int = 0
    ) -> RestPoint:
        """θ = centre ± √room · direction. Along the sphere, small changes follow Π(C − μI)Π, with Π = I − θθᵀ/R²."""
        both = _evaluated(push, [*centre, self.field.symbols[0]], [*(direction * sign), ZERO], room)
        theta, shifted = both[:-1], self.dynamics.matrix - self.identity * both[-1:].column
        radial = theta.column @ theta.column.T * scalar(1 / self.square).column
        tangent = self.identity - radial
        # The sphere holds θ in the radial direction, which therefore counts as decaying.
        decay = radial.shifted(max(shifted.magnitude, self.dynamics.matrix.magnitude))
        return RestPoint(theta, _linear_stability((tangent @ shifted @ tangent - decay).trimmed()), dimension)


def _evaluated(point: Algebraic, centre: Sequence[Number], direction: Sequence[Number], room: Number) -> Block:
    """centre + √room · direction, for rational functions at a point. It is exact if all of them are fractions there."""

    def at(value: Number, place: Number) -> Number:
        if not isinstance(value, Symbolic):
            return value
        top, bottom = (univariate(part) for part in (value.top, value.bottom))
        values: list[Number] = [part(place) if point.rational else arb_poly(part)(place) for part in (top, bottom)]
        return values[0] / values[1]

    if point.rational and (square := fmpq(at(room, point.low))).p.is_square() and square.q.is_square():
        root = fmpq(square.p.isqrt(), square.q.isqrt())
        return Block.of(
            vector(at(x, point.low) + root * at(y, point.low) for x, y in zip(centre, direction, strict=True))
        )
    for bits in (_BITS << doublings for doublings in range(8)):
        point.narrowed(bits)
        with precision(bits + 64):
            place = point.low if point.rational else arb(point.low).union(arb(point.high))
            length = arb(at(room, place)).sqrt()
            balls = [at(x, place) + length * at(y, place) for x, y in zip(centre, direction, strict=True)]
            scale = max(abs(ball.mid()) for ball in balls[:-1])
            if all(ball.rad() * 2 ** (_BITS - 32) < scale for ball in balls):
                return from_balls(arb_mat(len(balls), 1, balls))[:, 0]
    raise LimitError("a rest point could not be enclosed")


def _linear_stability(matrix: Block) -> LocalStability:
    try:
        return stability(matrix).verdict
    except UndecidedError:
        return "undecided"


class _BoxSearch:
    """Goes through the faces. On each, the `free` entries of θ lie strictly between the ends, and the rest at one."""

    def __init__(self, dynamics: MeanDynamics, box: Box) -> None:
        self.dynamics, self.box, self.size = dynamics, box, len(dynamics.offset)
        self.matrix, self.offset = dynamics.matrix.reduced(), dynamics.offset.reduced()
        self._solves_left = _MOST_SMALL_SOLVES

    def fixed_points(self) -> list[RestPoint]:
        found = self._polytope(np.ones(self.size, dtype=bool), filled(self.size))
        if found is None:
            return []
        theta, dimension = found
        return [_fixed(self.dynamics, Block.of(theta), dimension, bool(self._between(theta).all()))]

    def boundary_points(self) -> Iterator[RestPoint]:
        for choice in product((False, True), repeat=self.size):
            if not (free := np.array(choice)).all():
                for theta, dimension in self._candidates(free):
                    if not self._between(theta[free]).all():
                        continue
                    velocity = (self.matrix @ Block.of(theta) + self.offset).numerators
                    if not nonzero(velocity).any():
                        yield _fixed(self.dynamics, Block.of(theta), dimension, inside=False)
                    elif (np.where(theta == self.box.high, velocity, -velocity) >= 0).all():
                        yield RestPoint(Block.of(theta), self._stability(free, ~nonzero(velocity)), dimension)

    def _between(self, values: Numbers) -> Mask:
        return (self.box.low < values) & (values < self.box.high)

    def _candidates(self, free: Mask) -> list[tuple[Numbers, int]]:
        """For each way to put the other entries at an end, a θ at which the free ones do not move, and a dimension."""
        corners = filled((self.size, 2 ** int((~free).sum())))
        corners[~free] = np.array(list(product((self.box.low, self.box.high), repeat=int((~free).sum())))).T
        if free.any():
            pulls = (self.matrix @ Block.of(corners) + self.offset.column)[free]
            if (solved := dense.solve(self.matrix[np.ix_(free, free)], -pulls)) is None:
                return list(filter(None, (self._polytope(free, corner) for corner in corners.T)))
            above, below = (solved - scalar(end).column for end in (self.box.low, self.box.high))
            kept = ((above.numerators > 0) & (below.numerators < 0)).all(axis=0)
            corners = corners[:, kept]
            corners[free] = solved[:, kept].values()
        return [(theta, 0) for theta in corners.T]

    def _polytope(self, free: Mask, corner: Numbers) -> tuple[Numbers, int] | None:
        """The mean of the vertices of the rest points on a closed face, and their dimension. None if there are none."""
        self._spend(1)
        pull = (self.matrix @ Block.of(corner) + self.offset)[free]
        if (found := _solutions(self.matrix[np.ix_(free, free)], -pull)) is None:
            return None
        nullity, centre, directions = found[1].shape[1], corner.copy(), filled((self.size, found[1].shape[1]))
        centre[free], directions[free] = found[0].values(), found[1].values()
        # Each condition on θ = centre + directions · y is a row of slopes · y + slack ≥ 0.
        outwards = vector(ONE if end == self.box.high else -ONE for end in corner[~free])
        matrix, offset = self.matrix.values()[~free] * outwards[:, None], self.offset.values()[~free] * outwards
        slopes = np.vstack([directions[free], -directions[free], matrix @ directions])
        slack = np.concatenate([centre[free] - self.box.low, self.box.high - centre[free], matrix @ centre + offset])
        sloping = np.flatnonzero(nonzero(slopes).any(axis=1))
        self._spend(comb(len(sloping), nullity))
        vertices = set()
        for tight in map(list, combinations(sloping, nullity)):
            place = dense.solve(Block.of(slopes[tight]), Block.of(-slack[tight])) if tight else Block(filled(0))
            if place is not None and (slopes @ place.values() + slack >= 0).all():
                vertices.add(tuple(centre + directions @ place.values()))
        if not vertices:
            return None
        table = np.array(list(vertices))
        return table.sum(axis=0) / len(table), row_space(table - table[0]).rank

    def _spend(self, solves: int) -> None:
        self._solves_left -= solves
        if self._solves_left < 0:
            raise LimitError("C is singular on too many faces of the box")

    def _stability(self, free: Mask, still: Mask) -> LocalStability:
        """The entries that are pushed outwards stay at their ends. `still` marks the others, free or not."""
        if not still.any():
            return "stable"
        part = self.matrix[np.ix_(still, still)]
        if (still == free).all():
            return stability(part).verdict
        return "stable" if definiteness(-(part + part.T)).definite else "undecided"
