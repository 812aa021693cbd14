"""Proposes the P and τ of `quadratic.py`, by a semidefinite program in floats. Nothing here decides anything.

The program makes t as large as it can, with trace P fixed, P ⪰ tI, τ ≥ 0, and each decrease's form ⪯ −tI.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from theorems.linalg.numbers.arrays import Floats

_LEAST_MARGIN = 1e-9
_MOST_ITERATIONS = 60


class FloatDecrease(NamedTuple):
    position: Floats
    change: Floats
    left: Floats
    right: Floats


def propose(decreases: Sequence[FloatDecrease], sizes: Floats, discrete: bool) -> tuple[Floats, list[Floats]] | None:
    """P, and the τ of each decrease. None if the solver finds no margin. `sizes` are those of the features."""
    if not all(np.isfinite(part).all() for own in decreases for part in own):
        return None
    import clarabel
    from scipy import sparse

    size, sizes = len(sizes), sizes / sizes.max()
    decreases = [_in_units(own, sizes, discrete) for own in decreases]
    # The flow can be slowed or sped up at will.
    speed = 1.0 if discrete else max(np.abs(own.change[:, :size]).max() for own in decreases) or 1.0
    # P is near the identity for the flow, and near A for fitted steps. `acting` is P between vectors in the new units.
    basis = acting = _symmetric_basis(size)
    if not discrete:
        ratios = sizes / sizes[:, None]
        basis = basis * np.minimum(ratios, ratios.T)
        acting = basis * ratios
    scaled = [_rescaled(own._replace(change=own.change / speed)) for own in decreases]
    forms = [_forms(own, acting, discrete) for own, _ in scaled]
    count = sum(len(own.left) for own in decreases)

    # The unknowns are t, the entries of P, and every τ. Clarabel wants b − Ax to lie in the cones.
    widths = [size, *(of_matrix.shape[-1] for of_matrix, _ in forms)]
    of_margin = np.concatenate([_packed(np.eye(width)[None]) for width in widths])
    of_matrix = np.concatenate([-_packed(basis), *(_packed(own) for own, _ in forms)])
    of_multipliers = sparse.block_diag([np.zeros((len(basis), 0)), *(_packed(own) for _, own in forms)])
    shared = np.hstack([of_margin, of_matrix])
    trace = np.concatenate([[0], np.trace(basis, axis1=1, axis2=2), np.zeros(count)])
    signs = sparse.coo_matrix(-sparse.eye(count, len(trace), k=1 + len(basis)))
    of_cones = sparse.coo_matrix(sparse.hstack([sparse.coo_matrix(shared), of_multipliers]))
    constraints = sparse.csc_matrix(sparse.vstack([sparse.coo_matrix(trace[None]), signs, of_cones]))
    constraints.eliminate_zeros()
    bounds, cost = np.zeros(constraints.shape[0]), np.zeros(len(trace))
    bounds[0], cost[0] = size, -1
    cones = [clarabel.ZeroConeT(1), clarabel.NonnegativeConeT(count), *map(clarabel.PSDTriangleConeT, widths)]
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_iter = False, _MOST_ITERATIONS
    # Merging the small blocks of the sector's arrow-shaped form takes longer than solving with them.
    settings.chordal_decomposition_merge_method, settings.chordal_decomposition_complete_dual = "none", False
    no_quadratic_cost = sparse.csc_matrix((len(cost), len(cost)))
    found = np.array(clarabel.DefaultSolver(no_quadratic_cost, cost, constraints, bounds, cones, settings).solve().x)
    if not (np.isfinite(found).all() and found[0] > _LEAST_MARGIN):
        return None

    matrix = np.tensordot(found[1 : 1 + len(basis)], basis, 1) * (np.outer(sizes, sizes) if discrete else 1)
    parts = np.split(np.maximum(found[1 + len(basis) :], 0), np.cumsum([len(own.left) for own in decreases])[:-1])
    return matrix, [part * speed / lengths for part, (_, lengths) in zip(parts, scaled, strict=True)]


def _in_units(decrease: FloatDecrease, sizes: Floats, discrete: bool) -> FloatDecrease:
    """With each weight times the size of its feature. The flow grows with that size, and is divided by it."""
    columns = np.append(sizes, np.ones(decrease.position.shape[1] - len(sizes)))
    position, change, left, right = (part / columns for part in decrease)
    rows = sizes[:, None]
    return FloatDecrease(position * rows, change * rows if discrete else change / rows, left, right)


def _rescaled(decrease: FloatDecrease) -> tuple[FloatDecrease, Floats]:
    """With variables and factors of moderate size, and what each product was divided by."""
    position, change, left, right = decrease
    units = np.maximum(np.abs(position).max(axis=0), np.abs(change).max(axis=0))
    # A variable that is no position takes its size from the factors in which it stands.
    extra = ~position.any(axis=0)
    for factors in (left, right):
        known = np.abs(factors[:, ~extra]).max(axis=1, keepdims=True, initial=0)
        shares = np.abs(factors[:, extra]) / np.where(known > 0, known, np.inf)
        units[extra] = np.maximum(units[extra], shares.max(axis=0, initial=0))
    units = np.where(extra & (units > 0), units, 1)
    left, right = left / units, right / units
    lengths = [np.linalg.norm(factors, axis=1, keepdims=True) for factors in (left, right)]
    rescaled = FloatDecrease(position / units, change / units, left / lengths[0], right / lengths[1])
    return rescaled, (lengths[0] * lengths[1])[:, 0]


def _symmetric_basis(size: int) -> Floats:
    rows, columns = np.tril_indices(size)
    basis = np.zeros((len(rows), size, size))
    basis[np.arange(len(rows)), rows, columns] = basis[np.arange(len(rows)), columns, rows] = 1
    return basis


def _forms(decrease: FloatDecrease, basis: Floats, discrete: bool) -> tuple[Floats, Floats]:
    """The decrease's form for each matrix of the basis as P, and for each multiplier.

    For fitted steps to Sz, the term SᵀPS would fill the form. It is brought in as the Schur complement of −P instead.
    """
    position, change, left, right = decrease
    if discrete:
        size = len(position)
        position, step, left, right = (
            np.pad(x, ((0, 0), (0, size))) for x in (position, position + change, left, right)
        )
        added = np.eye(position.shape[1])[-size:]
        of_matrix = added.T @ basis @ (2 * step - added) - position.T @ basis @ position
    else:
        of_matrix = 2 * position.T @ basis @ change
    return of_matrix, left[:, :, None] * right[:, None, :]


def _packed(forms: Floats) -> Floats:
    """A column for each form: the triangle of its symmetric part, with √2 on the entries off the diagonal."""
    rows, columns = np.tril_indices(forms.shape[-1])
    return ((forms[:, rows, columns] + forms[:, columns, rows]) * np.where(rows == columns, 0.5, 0.5**0.5)).T
