"""Certificates that a quadratic V(y) = yᵀPy falls, with P positive definite.

Each is a list of *decreases*. A decrease has variables z, of which the position y = Xz and its change Yz are linear
functions, and some products (uⱼᵀz)(vⱼᵀz) that are known not to be negative. It holds if, for multipliers τ ≥ 0,

    2yᵀP(Yz) + Σ τⱼ (uⱼᵀz)(vⱼᵀz)                        for the flow, or
    (y + Yz)ᵀP(y + Yz) − yᵀPy + Σ τⱼ (uⱼᵀz)(vⱼᵀz)       for fitted steps

is negative definite in z. The certificates differ in what y and z are:

    sector        y is the difference of two paths, and z adds the differences of their largest action values
    common        y = z is the difference of two paths, or a point, with a decrease for each policy and no products
    s-procedure   y is the way from a fixed point; z = (y, 1), or y on the cones that hold that point
    bounded       y = z is a point, with a decrease for each policy and the products of its cone's walls
    local         as s-procedure, but only on the cones that hold the fixed point
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from theorems.control.cones import Vector
from theorems.control.fields import Dynamics
from theorems.control.policies import Fan
from theorems.control.semidefinite import FloatDecrease, propose
from theorems.control.task import Policy
from theorems.linalg.numbers.arrays import Floats, filled, from_float, nonzero, round_down, vector
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.integers import to_flint
from theorems.linalg.solve import dense
from theorems.linalg.spectra.definiteness import strict_definiteness

QuadraticKind: TypeAlias = Literal["sector", "common", "s-procedure", "bounded", "local"]

MOST_CONES_WITH_WALLS = 600
_MOST_SECTOR_WORK = 60_000
"""The variables of the sector's decrease times the entries of P."""
_MOST_SECTOR_VARIABLES = 300
_MOST_SOLVER_WORK = 1_000_000
"""The squares of the numbers of entries in the decreases, summed."""
_BY_POLYNOMIAL_UP_TO = 8


class Decrease(NamedTuple):
    position: Block
    """X."""
    change: Block
    """Y."""
    left: Block
    """The uⱼ, as rows."""
    right: Block
    """The vⱼ, as rows."""
    policy: Policy | None = None
    """Whose cone it is for."""


@dataclass(frozen=True, eq=False)
class Quadratic:
    kind: QuadraticKind
    matrix: Block
    """P."""
    decreases: Sequence[Decrease]
    multipliers: Sequence[Block]
    """The τ of each decrease."""
    centre: Block | None = None
    """The fixed point, for the kinds s-procedure and local."""


def sector(dynamics: Dynamics) -> Quadratic | None:
    """For a fixed behaviour. The difference of two maxima max(α, β) lies between the differences of α and of β.

    A state with more classes takes its maximum two at a time, with a variable for each partial maximum.
    """
    task, (gram, onward, _), size = dynamics.task, dynamics.field.moments, dynamics.task.dimension
    states = np.flatnonzero(onward.T.row_counts).tolist()
    width = size + sum(len(task.choices[state]) - 1 for state in states)
    if not dynamics.is_small or width > _MOST_SECTOR_VARIABLES or width * size**2 > _MOST_SECTOR_WORK:
        return None
    features, unit = task.features.dense, task.features.dense.denominator
    values = np.hstack([features.numerators, filled((task.pair_count, width - size), 0)])
    variables = np.eye(width, dtype=np.int64).astype(object)
    maxima = filled((task.state_count, width), 0)
    left, right = filled((width - size, width), 0), filled((width - size, width), 0)
    link = 0
    for state in states:
        first, *others = task.choices[state]
        so_far = values[first]
        for other in others:
            joint = variables[size + link] * unit
            left[link], right[link] = joint - so_far, values[other] - joint
            so_far, link = joint, link + 1
        maxima[state] = so_far
    position = Block(variables[:size])
    change = dynamics.scaled(onward.dense @ Block(maxima, unit) - gram @ position)
    return _solved("sector", dynamics, [Decrease(position, change, Block(left, unit), Block(right, unit))])


def common(dynamics: Dynamics, policies: Iterable[Policy], solving: bool = True) -> Quadratic | None:
    """One P for every policy. Without `solving`, only the plain distance is tried."""
    decreases = [_on_cone(dynamics, policy, []) for policy in policies]
    return _with_plain_distance("common", dynamics, decreases) or (
        _solved("common", dynamics, decreases) if solving else None
    )


def bounded(dynamics: Dynamics, fan: Fan) -> Quadratic | None:
    decreases = [_on_cone(dynamics, policy, cone.facet_walls()) for policy, cone in fan.items()]
    return _solved("bounded", dynamics, decreases)


def towards(kind: Literal["s-procedure", "local"], dynamics: Dynamics, fan: Fan, centre: Block) -> Quadratic | None:
    """That the distance from an exact point falls on all these cones."""
    size, decreases = dynamics.task.dimension, []
    for policy, cone in fan.items():
        walls, piece = cone.facet_walls(), dynamics.change(policy)
        heights = _rows(walls, size) @ centre
        if (heights.numerators >= 0).all():
            if not piece.at(centre).may_be_zero():
                return None
            touched = [wall for wall, clear in zip(walls, nonzero(heights.numerators), strict=True) if not clear]
            decreases.append(_on_cone(dynamics, policy, touched))
        else:
            variables = Block.identity(size + 1)
            factors = Block.beside([Block.beside([_rows(walls, size), heights]).T, variables[size]]).T
            change = Block.beside([piece.matrix, piece.at(centre)])
            decreases.append(Decrease(variables[:size], change, *_products(factors), policy))
    return _with_plain_distance(kind, dynamics, decreases, centre) or _solved(kind, dynamics, decreases, centre)


def _rows(walls: Sequence[Vector], size: int) -> Block:
    return Block(np.array(walls, dtype=object).reshape(len(walls), size))


def _products(factors: Block) -> tuple[Block, Block]:
    """Every two of some rows."""
    pairs = np.array(list(combinations(range(len(factors)), 2)), dtype=np.int64).reshape(-1, 2)
    return factors[pairs[:, 0]], factors[pairs[:, 1]]


def _on_cone(dynamics: Dynamics, policy: Policy, walls: Sequence[Vector]) -> Decrease:
    size = dynamics.task.dimension
    return Decrease(Block.identity(size), dynamics.change(policy).matrix, *_products(_rows(walls, size)), policy)


def _with_plain_distance(
    kind: QuadraticKind, dynamics: Dynamics, decreases: Sequence[Decrease], centre: Block | None = None
) -> Quadratic | None:
    """With no multipliers, and V = |θ|² for the flow or the weighted sum of squared action values for fitted steps."""
    identity, metric = Block.identity(dynamics.task.dimension), dynamics.task.metric
    if dynamics.discrete:
        matrix: Block | None = dynamics.field.moments.gram
    else:
        matrix = identity if metric is None else dense.solve(metric, identity)
    assert matrix is not None
    found = Quadratic(kind, matrix, decreases, [Block(filled(len(own.left), 0)) for own in decreases], centre)
    return found if holds(found, dynamics.discrete) else None


def _solved(
    kind: QuadraticKind, dynamics: Dynamics, decreases: Sequence[Decrease], centre: Block | None = None
) -> Quadratic | None:
    """With the P and τ that a semidefinite program proposes, if they pass the exact check."""
    widths = [own.change.shape[1] + (len(own.change) if dynamics.discrete else 0) for own in decreases]
    if kind != "sector" and sum((width * (width + 1) // 2) ** 2 for width in widths) > _MOST_SOLVER_WORK:
        return None
    sizes = np.abs(dynamics.task.features.dense.floats()).max(axis=0)
    in_floats = [FloatDecrease(*(block.floats() for block in own[:4])) for own in decreases]
    if (proposal := propose(in_floats, sizes, dynamics.discrete)) is None:
        return None
    matrix, multipliers = proposal
    found = Quadratic(kind, _exactly(matrix), decreases, list(map(_exactly, multipliers)), centre)
    return found if holds(found, dynamics.discrete) else None


def _exactly(floats: Floats) -> Block:
    """Each entry to 40 binary digits of its own, since the features may differ widely in size."""
    rounded = (round_down(from_float(value), 40) for value in floats.flat)
    return Block.of(vector(rounded).reshape(floats.shape)) if floats.size else Block(filled(0, 0))


def holds(certificate: Quadratic, discrete: bool) -> bool:
    """The exact check."""
    matrix = certificate.matrix
    if (matrix.numerators != matrix.numerators.T).any() or not _is_positive_definite(matrix):
        return False
    for own, multipliers in zip(certificate.decreases, certificate.multipliers, strict=True):
        # A matrix of the quadratic form, which is made symmetric below.
        form = (own.position + own.position + own.change if discrete else own.position + own.position).T @ (
            matrix @ own.change
        )
        if not multipliers.may_be_zero():
            form = form + own.left.T @ (own.right * multipliers.column)
        if (multipliers.numerators < 0).any() or not _is_positive_definite(-(form + form.T)):
            return False
    return True


def _is_positive_definite(matrix: Block) -> bool:
    """For a symmetric matrix S. Its eigenvalues are real, so they are positive if det(xI + S) has no sign change."""
    if len(matrix) <= _BY_POLYNOMIAL_UP_TO:
        return all(coefficient > 0 for coefficient in to_flint(-matrix.numerators).charpoly().coeffs())
    found = strict_definiteness(matrix, attempts=4)
    return found is not None and found.definite
