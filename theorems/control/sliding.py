"""The points at which a field that jumps holds still, although no policy's own field is 0 there.

In Filippov's sense, the field on a tie is any blend of the fields that meet there. On a facet hᵀx = 0 between two
cones, the blend with weight w has C(w)x + b(w) = 0 only where the polynomial det [C(w) b(w); hᵀ 0] is 0. Its roots are
algebraic numbers, and every sign at them is exact.
"""

import numpy as np
from flint import arb, arb_mat, arb_poly, fmpq, fmpq_mat, fmpq_poly

from theorems.control.cones import Cone, primitive
from theorems.control.fields import Dynamics, Piece
from theorems.control.fixed_points import Blend, FixedPoint, PointStability, with_stability, zeros_within
from theorems.control.policies import Facet, Fan, as_block, facets, solid_part
from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import ONE, ZERO, Number, Numbers, filled, vector
from theorems.linalg.numbers.balls import from_balls, precision
from theorems.linalg.numbers.block import Block, scalar
from theorems.linalg.solve.spaces import eliminate, row_space
from theorems.linalg.spectra.stability import stability
from theorems.linalg.symbolic.algebraic import Algebraic, real_roots
from theorems.linalg.symbolic.cells import AtPoint
from theorems.linalg.symbolic.functions import FunctionField, Symbolic, univariate

_BITS = 160
_MOST_WORK = 100_000_000
"""The walls times the fourth power of the dimension times the bits of C. Past this, no sliding point is sought."""
_SAMPLED_WEIGHTS = [fmpq(1, 2), *(fmpq(top, 16) for top in range(1, 16) if top != 8)]


def sliding_points(dynamics: Dynamics, fan: Fan) -> tuple[list[FixedPoint], bool]:
    """Those within facets, and in a plane the origin too. The flag says whether there can be no others."""
    size, length = dynamics.task.dimension, max(dynamics.change(policy).matrix.length for policy in fan)
    if sum(len(cone.walls) for cone in fan.values()) * size**4 * length > _MOST_WORK:
        return [], False
    found, complete, normals = [], True, set()
    for facet in facets(dynamics.task, fan):
        points, regular = _on_facet(dynamics, facet)
        found += points
        complete = complete and regular
        normals.add(facet.normal)
    if len(normals) <= 1:
        return found, complete
    if size > 2:
        return found, False
    return found + _at_origin(dynamics, fan), complete


def _at_origin(dynamics: Dynamics, fan: Fan) -> list[FixedPoint]:
    """All the cones meet there. A blend of their fields b is 0 unless some y has yᵀb > 0 for each of them."""
    offsets = [primitive(dynamics.change(policy).offset.numerators) for policy in fan]
    # If one of the fields is 0 itself, the origin has been found as a tie.
    if not all(map(any, offsets)) or solid_part(Cone.whole_space(dynamics.task.dimension), offsets) is not None:
        return []
    return [with_stability(dynamics, fan, FixedPoint("sliding", Block(filled(dynamics.task.dimension, 0)), tuple(fan)))]


def _on_facet(dynamics: Dynamics, facet: Facet) -> tuple[list[FixedPoint], bool]:
    """The points strictly within a facet, and whether those are all."""
    first, second = (dynamics.change(policy) for policy in facet.policies)
    systems = [_bordered(piece, facet) for piece in (first, second)]
    determinant = _determinant(*systems)
    if determinant.is_zero():
        return _curve(first, second, facet), False
    found, regular, size, field = [], True, len(first.matrix), FunctionField()
    for root in real_roots(determinant, ZERO, ONE):
        with field.seen_from(AtPoint(root)):
            weight = field.viewpoint.simplified(field.symbols[0])
            reduced, pivots = eliminate(systems[1] + (systems[0] - systems[1]) * weight)
            if size in pivots:
                continue
            if len(pivots) < size:
                regular = False
                continue
            point = -reduced[:, size]
            if all(np.dot(point, edge) > 0 for edge in facet.edges):
                blend = Blend(root, _coefficients(point, root))
                verdict = _stability(first, second, facet, point, weight, root)
                found.append(
                    FixedPoint("sliding", value_at(blend.coefficients, root), facet.policies, verdict, None, blend)
                )
    return found, regular


def _bordered(piece: Piece, facet: Facet) -> Numbers:
    """[C b; hᵀ 0]."""
    return np.vstack([Block.beside(piece).values(), as_block((*facet.normal, 0)).values()])


def _determinant(first: Numbers, second: Numbers) -> fmpq_poly:
    """det(w · first + (1 − w) · second), by Newton's interpolation through w = 0, 1, 2, …"""
    base, slope = fmpq_mat(second.tolist()), fmpq_mat((first - second).tolist())
    total, vanishing = fmpq_poly(0), fmpq_poly(1)
    for node in range(len(first)):
        total += vanishing * (((base + slope * node).det() - total(node)) / vanishing(node))
        vanishing *= fmpq_poly([-node, 1])
    return total


def _stability(
    first: Piece, second: Piece, facet: Facet, point: Numbers, weight: Number, root: Algebraic
) -> PointStability:
    """With g the jump of the field, paths near the point come to the facet if hᵀg < 0, and leave it if hᵀg > 0.

    Along it they follow a field whose derivative is (I − ghᵀ/hᵀg) C(w).
    """
    normal, matrices = as_block(facet.normal).values(), (first.matrix.values(), second.matrix.values())
    jump = (matrices[0] - matrices[1]) @ point + (first.offset - second.offset).values()
    across = normal @ jump
    if not across:
        return "undecided"
    if across > 0:
        return "unstable"
    if len(normal) == 1:
        return "stable"
    plane = row_space(normal[None, :])
    moved = (matrices[1] + (matrices[0] - matrices[1]) * weight) @ plane.kernel.values()
    along = (moved - np.outer(jump / across, normal @ moved))[plane.free]
    entries = value_at(_coefficients(along.ravel(), root), root)
    try:
        verdict = stability(entries[np.arange(along.size).reshape(along.shape)]).verdict
    except UndecidedError:
        return "undecided"
    # The field along the facet is not linear, so a marginal derivative decides nothing.
    return "undecided" if verdict == "marginal" else verdict


def _coefficients(values: Numbers, root: Algebraic) -> Block:
    """A row for each rational function: the polynomial of the lowest degree that equals it at the root."""
    modulus = fmpq_poly(root.polynomial)
    table = filled((len(values), modulus.degree()))
    for row, value in zip(table, values, strict=True):
        if isinstance(value, Symbolic):
            _, inverse, _ = univariate(value.bottom).xgcd(modulus)
            coefficients = (univariate(value.top) * inverse % modulus).coeffs()
            row[: len(coefficients)] = vector(coefficients)
        else:
            row[0] = value * ONE
    return Block.of(table)


def value_at(coefficients: Block, root: Algebraic) -> Block:
    """coefficients @ (1, w, w², …) at w = root. It is exact if every entry is a fraction, and otherwise enclosed."""
    if coefficients[:, 1:].may_be_zero():
        return coefficients[:, 0]
    bits = _BITS + max(coefficients.magnitude, 0)
    root.narrowed(bits)
    with precision(bits + 64):
        weight = arb(root.low).union(arb(root.high))
        balls = [[arb_poly(row)(weight) / coefficients.denominator] for row in coefficients.numerators.tolist()]
        return from_balls(arb_mat(balls))[:, 0]


def _curve(first: Piece, second: Piece, facet: Facet) -> list[FixedPoint]:
    """Where the determinant is 0 for every w: a member of a set of equilibria within the facet, if a sample finds one.

    If a blend has just one zero on the facet's plane, then so has each blend near it. Those zeros differ, unless both
    fields are 0 there.
    """
    plane = [facet.normal, tuple(-entry for entry in facet.normal)]
    for weight in _SAMPLED_WEIGHTS:
        blend = Piece(
            *(own * scalar(weight) + other * scalar(1 - weight) for own, other in zip(first, second, strict=True))
        )
        if (on_plane := zeros_within(blend, plane)) is None or (
            found := zeros_within(blend, plane + facet.edges)
        ) is None:
            continue
        point, several = found
        inside = all(np.dot(point.numerators, edge) > 0 for edge in facet.edges)
        if inside and (several or not on_plane[1]) and not first.at(point).may_be_zero():
            return [FixedPoint("set", point.reduced(), facet.policies, blend=Blend(Algebraic.of(weight), point.column))]
    return []
