"""How long a mean path that converges takes to do so. These are estimates in floats, and no verdict rests on them.

With a small step size α, the part of the error along an eigenvalue −μ ± iω of the mean update shrinks like exp(−μαt).
So the slowest part takes 1 / (μα) steps to shrink by a factor of e, for the least rate μ. That rate means nothing
alone, because scaling the features by c scales it by c². The time scale is therefore taken at the step size

    α = 1 / max(|λ|, E‖φ‖²),

where λ is the largest eigenvalue. Twice that step would overshoot in the mean, or in a typical update. It scales by
1 / c², so the number of steps does not depend on c.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from flint import fmpq

from theorems.linalg.numbers.arrays import ZERO, Floats, from_float, power_of_two, to_float
from theorems.mean.dynamics import MeanDynamics
from theorems.mean.fit import Fit

LONG_FROM = 1e6
"""The number of steps from which a time scale is worth telling."""
LONGEST = 1e12
"""Floats cannot tell a rate that is slower than this from 0."""
_ALL_EIGENVALUES_UP_TO = 100
_POWER_STEPS = 12


@dataclass(frozen=True)
class TimeScale:
    """1 / (μα), with α and μ. If `steps` is LONGEST, the truth is at least about that, and μ is None."""

    steps: float
    step_size: fmpq
    slowest_rate: fmpq | None


def time_scale(dynamics: MeanDynamics, fit: Fit | None) -> TimeScale | None:
    """None unless the mean path converges. `fit` gives E‖φ‖², which is left out if that is None."""
    split = dynamics.stability.split
    decaying = dynamics.space.rank if split is None else len(split.decaying) - 1
    if not decaying or (dynamics.stability.verdict != "stable" and dynamics.limit is None):
        return None
    matrix, exponent = dynamics.approximate_action()
    slowest, fastest = (from_float(rate) * power_of_two(exponent) for rate in _extreme_rates(matrix, decaying))
    pace = max(fastest, ZERO if fit is None else _mean_square_length(fit))
    if not pace:
        # Rounding has lost every eigenvalue, so the entries stand in for the largest.
        pace = power_of_two(exponent)
    if slowest * from_float(LONGEST) <= pace:
        return TimeScale(LONGEST, 1 / pace, None)
    return TimeScale(to_float(pace / slowest), 1 / pace, slowest)


def _mean_square_length(fit: Fit) -> fmpq:
    """E‖φ‖², which is the sum of the diagonal of ΦᵀDΦ."""
    diagonal = fit.gram[np.diag_indices(len(fit.gram))]
    return from_float(diagonal.floats(diagonal.magnitude).sum()) * power_of_two(diagonal.magnitude)


def _extreme_rates(matrix: Floats, decaying: int) -> tuple[float, float]:
    """μ and |λ|, where so many eigenvalues are known to decay and any others lie on the imaginary axis.

    All the eigenvalues of a large matrix would cost more than its verdict. So there μ is replaced by the least size of
    an eigenvalue, which is μ itself unless the slowest mode spirals, and is never less.
    """
    if len(matrix) <= _ALL_EIGENVALUES_UP_TO or decaying < len(matrix):
        values = np.linalg.eigvals(matrix)
        return float(-np.sort(values.real)[decaying - 1]), float(np.abs(values).max())
    from scipy.linalg.lapack import dgetrf, dgetrs

    factors, pivots, singular = dgetrf(matrix)
    of_inverse = np.inf if singular else _spectral_radius(lambda x: dgetrs(factors, pivots, x)[0], len(matrix))
    return 1 / of_inverse, _spectral_radius(lambda x: matrix @ x, len(matrix))


def _spectral_radius(apply: Callable[[Floats], Floats], size: int) -> float:
    """By the power method: the mean factor by which the last half of its steps stretch a generic vector."""
    direction, stretches = np.random.default_rng(0).standard_normal(size), []
    with np.errstate(all="ignore"):
        for _ in range(_POWER_STEPS):
            direction = apply(direction)
            stretches.append(np.linalg.norm(direction))
            direction = direction / stretches[-1]
        radius = np.exp(np.log(stretches[_POWER_STEPS // 2 :]).mean())
    return float(radius) if np.isfinite(radius) else np.inf
