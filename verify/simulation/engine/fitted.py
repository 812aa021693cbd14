"""LSPE(λ): θ′ = θ + A⁺(Cθ + b), with the running estimates of C, b and the Gram matrix A of the features.

The estimates are brought up to date at every step, by the loop of LSTD(λ). θ is refitted at evenly spaced steps.
"""

import numpy as np

from theorems.linalg.numbers.arrays import Floats
from verify.simulation.engine.learner import Learner

SINGULAR_BELOW = 1e-11
_MOST_FITS, _FEWEST_FITS, _FITTING_WORK = 2000, 100, 10**10


def steps_between_fits(steps: int, width: int) -> int:
    fits = min(max(_FITTING_WORK // width**3, _FEWEST_FITS), _MOST_FITS)
    return -(-steps // fits)


class FittedIteration:
    """θ, in float64. After an overflow, at the step `diverged_at`, it keeps its last finite value."""

    def __init__(self, first: Floats, steps: int) -> None:
        self.theta = first
        self.times = set(range(steps, 0, -steps_between_fits(steps, len(first))))
        self.diverged_at: int | None = None

    def refit(self, learner: Learner) -> None:
        """Takes one step, if the learner has come to one of the `times`."""
        if learner.taken not in self.times or self.diverged_at is not None:
            return
        equation = learner.floats()
        pull = equation[:, :-1] @ self.theta + equation[:, -1]
        theta = self.theta + np.linalg.pinv(learner.gram, SINGULAR_BELOW, hermitian=True) @ pull
        if np.isfinite(theta).all():
            self.theta = theta
        else:
            self.diverged_at = learner.taken
