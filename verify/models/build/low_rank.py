"""Removes the directions of a table of features that are weaker than `feature_tolerance`.

The features Φ are replaced by LB, where the rows of B are the right singular vectors of Φ whose singular values exceed
the tolerance times the largest, and L = ΦBᵀ. Both are rounded to fractions, so the rank of LB is exact. Every feature
keeps its place, and ΦΦᵀ, which decides how an update moves the values, is kept to within the tolerance. Dropping
columns would keep only the span, and could change the verdict.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from flint import fmpq, fmpz_mat

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Floats, Indices, Numbers, to_floats, vector
from theorems.linalg.numbers.integers import all_rational
from theorems.linalg.solve.spaces import row_space
from verify.models.parse.spec import Spec

_SPARE_BITS = 10
"""The rounding of L and B lies this far below the tolerance."""


def without_weak_directions(spec: Spec, row_sets: Sequence[Indices]) -> Spec:
    """Each of `row_sets` holds the rows of a set of states on which the rank matters. The tolerance is used up."""
    assert spec.feature_tolerance is not None
    tolerance = float(spec.feature_tolerance)
    spec = replace(spec, feature_tolerance=None, feature_rounding=None)
    features = np.array(spec.features)
    table = features.reshape(-1, features.shape[-1])
    row_sets = sorted(row_sets, key=len)
    rows = np.unique(np.concatenate(row_sets))
    if not all_rational(table[rows]) or not np.isfinite(to_floats(table[rows])).all():
        raise InputError("feature_tolerance: it needs features that have no parameters, and that floats can hold.")
    # Average reward ignores a constant, so there it is the differences from one row whose rank matters.
    origin = table[row_sets[0][0]] * int(spec.criterion == "average")
    exact = table[rows] - origin
    floats, sets = to_floats(exact), [np.searchsorted(rows, chosen) for chosen in row_sets]
    largest = float(np.linalg.norm(floats, 2))
    coefficients, basis, ranks = _factors(floats, sets, tolerance * largest)
    if all(
        rank == min(floats[chosen].shape) or rank == row_space(exact[chosen]).rank
        for chosen, rank in zip(sets, ranks, strict=True)
    ):
        return spec
    product = _rounded_product(coefficients, basis, largest, _SPARE_BITS - int(np.log2(tolerance)))
    table[rows] = product + origin
    moved = np.abs(to_floats(product) - floats).max()
    change = (
        f"{spec.features_key}: directions weaker than {tolerance:g} of the strongest were removed, which leaves rank "
        f"{len(basis)} and moves no entry by more than {moved:.1e}"
    )
    return replace(spec, features=features, changes=(change, *spec.changes))


def _factors(floats: Floats, sets: Sequence[Indices], weakest: float) -> tuple[Floats, Floats, list[int]]:
    """L, B, and the rank on each set. Smaller sets go first, and their rows use none of the directions added later."""
    basis, ranks = np.zeros((0, floats.shape[1])), []
    usable = np.full(len(floats), floats.shape[1])
    for chosen in sets:
        rest = floats[chosen] - floats[chosen] @ basis.T @ basis
        rest -= rest @ basis.T @ basis
        _, strengths, directions = np.linalg.svd(rest, full_matrices=False)
        basis = np.vstack([basis, directions[strengths > weakest]])
        usable[chosen] = np.minimum(usable[chosen], len(basis))
        ranks.append(len(basis))
    return floats @ basis.T * (np.arange(len(basis)) < usable[:, None]), basis, ranks


def _rounded_product(coefficients: Floats, basis: Floats, largest: float, bits: int) -> Numbers:
    """LB in fractions, once each factor is rounded to this many bits."""
    shift = bits - int(np.frexp(largest)[1])
    left, right = (
        fmpz_mat(len(factor), factor.shape[1], [int(entry) for entry in np.rint(np.ldexp(factor, power)).flat])
        for factor, power in ((coefficients, shift), (basis, bits))
    )
    unit = fmpq(2) ** -(shift + bits)
    return vector(entry * unit for entry in (left * right).entries()).reshape(len(coefficients), -1)
