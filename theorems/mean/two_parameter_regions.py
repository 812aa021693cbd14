"""Where stability changes as two parameters vary together.

An eigenvalue crosses the imaginary axis at 0, where the determinant vanishes, or as one of a pair ±iω, where the last
Hurwitz determinant does. So the boundary lies on the irreducible factors of those two polynomials.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from flint import fmpq, fmpq_mpoly

from theorems.errors import LimitError
from theorems.linalg.numbers.arrays import ONE, ZERO, Floats, Mask, Number, Numbers, to_float
from theorems.linalg.spectra.polynomials import Polynomial
from theorems.linalg.symbolic.functions import FunctionField, Symbolic, Viewpoint, common_denominator
from theorems.mean.analysis import Analysis

MAX_RANK, MAX_STATES = 8, 16
_LEAST_RUN = 12
"""A curve beside fewer stable points than this only touches the region."""


@dataclass(frozen=True, eq=False)
class StabilityPlane:
    """Pictures of one method, in floats: where it is stable on a fine grid, and the curves on which that changes."""

    stable: Mask
    curves: dict[str, Floats]
    """For each exact polynomial in t0 and t1, its values on the grid; NaN away from where it is a boundary."""
    polynomials: tuple[fmpq_mpoly, ...]


class _NotingViewpoint(Viewpoint):
    """A point of the plane that notes each polynomial whose sign it is asked for."""

    def __init__(self, values: Sequence[fmpq]) -> None:
        super().__init__(values)
        self.asked: dict[str, fmpq_mpoly] = {}

    def sign(self, polynomial: fmpq_mpoly) -> int:
        self.asked[repr(polynomial)] = polynomial
        return super().sign(polynomial)


def planes(
    build: Callable[[Sequence[Number]], Sequence[Analysis]], across: Sequence[fmpq], up: Sequence[fmpq]
) -> dict[str, StabilityPlane]:
    """On the grid of these inner points. Raises LimitError unless one short formula for C serves all of them."""
    grid = np.meshgrid(*([to_float(value) for value in axis] for axis in (across, up)))
    recorder = _NotingViewpoint([axis[len(axis) // 2] for axis in (across, up)])
    field = FunctionField(2)
    with field.seen_from(recorder):
        analyses = build(field.symbols)
        means = {key: mean for analysis in analyses for key, mean in analysis.means.items()}
        if analyses[0].problem.size > MAX_STATES or any(mean.product_space.rank > MAX_RANK for mean in means.values()):
            raise LimitError("the model is too large for closed forms in two parameters")
        matrices = {key: mean.dynamics.restricted.values() for key, mean in means.items()}
        if any(np.ptp(np.sign(_on_grid(polynomial, grid))) for polynomial in recorder.asked.values()):
            raise LimitError("a comparison comes out differently across the plane")
        return {key: _plane(matrix, grid) for key, matrix in matrices.items()}


def _plane(matrix: Numbers, grid: Sequence[Floats]) -> StabilityPlane:
    """It is stable where every Hurwitz minor is positive. A square, being positive, first clears the matrix."""
    scale = common_denominator(matrix)
    minors = _hurwitz_minors(_characteristic(matrix * scale * scale if isinstance(scale, Symbolic) else matrix))
    stable = np.ones(grid[0].shape, dtype=bool)
    factors: dict[str, fmpq_mpoly] = {}
    for position, minor in enumerate(minors):
        # Factors are evaluated apart, because a long product loses its sign in floats.
        content, parts = minor.top.factor() if isinstance(minor, Symbolic) else (minor, [])
        signs = np.full(stable.shape, np.sign(to_float(content)))
        for part, power in parts:
            signs *= np.sign(_on_grid(part, grid)) ** int(power)
            if position >= len(minors) - 2:
                factors[repr(part)] = part
        stable &= signs > 0
    # Both polynomials are positive wherever it is stable, so a zero beside such a point is on the boundary.
    near = _dilated(stable)
    values = {name: _on_grid(part, grid) for name, part in factors.items()}
    kept = [name for name in factors if (_changes(values[name] > 0) & _dilated(stable, 1)).sum() > _LEAST_RUN]
    return StabilityPlane(
        stable, {name: np.where(near, values[name], np.nan) for name in kept}, tuple(factors[x] for x in kept)
    )


def _changes(side: Mask) -> Mask:
    """The points of a grid that differ from the one below or the one to the left."""
    changes = np.zeros_like(side)
    changes[1:] |= side[1:] != side[:-1]
    changes[:, 1:] |= side[:, 1:] != side[:, :-1]
    return changes


def _dilated(mask: Mask, reach: int = 2) -> Mask:
    """The points within `reach` of a point of the mask."""
    padded, window = np.pad(mask, reach), (2 * reach + 1,) * 2
    return np.asarray(np.lib.stride_tricks.sliding_window_view(padded, window).any(axis=(2, 3)))


def _on_grid(polynomial: fmpq_mpoly, grid: Sequence[Floats]) -> Floats:
    """The values, in floats, of a positive multiple of a polynomial in two variables."""
    largest = max(map(abs, polynomial.coeffs()), default=ONE)
    table = np.zeros([int(degree) + 1 if degree > 0 else 1 for degree in polynomial.degrees()])
    for powers, value in polynomial.terms():
        table[tuple(map(int, powers))] = to_float(value / largest)
    return np.polynomial.polynomial.polygrid2d(grid[0][0], grid[1][:, 0], table).T


def _characteristic(matrix: Numbers) -> Polynomial:
    """det(xI − M), by Faddeev and LeVerrier's recursion, which divides by whole numbers alone."""
    coefficients, power = [ONE], matrix
    for order in range(1, len(matrix) + 1):
        coefficients.append(-sum(power.diagonal(), ZERO) / order)
        power = matrix @ power + matrix * coefficients[-1]
    return coefficients


def _hurwitz_minors(monic: Polynomial) -> list[Number]:
    """Numbers that are all positive exactly when the polynomial is stable. The last is its constant coefficient."""
    degree = len(monic) - 1
    rows = [
        [monic[k] if 0 <= (k := 2 * j - i + 1) <= degree else ZERO for j in range(degree - 1)]
        for i in range(degree - 1)
    ]
    minors, divisor = [], ONE
    # Bareiss's elimination leaves the leading minors on the diagonal.
    for pivot, row in enumerate(rows):
        minors.append(row[pivot])
        if not row[pivot]:
            break
        for other in rows[pivot + 1 :]:
            other[:] = [
                (entry * row[pivot] - other[pivot] * above) / divisor for entry, above in zip(other, row, strict=True)
            ]
        divisor = row[pivot]
    return [*minors, monic[-1]]
