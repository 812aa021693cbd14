"""The batch that a function under test is given, and copies of it."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace

from theorems.linalg.numbers.arrays import Mask, Number, Numbers

PER_STEP = ("rewards", "values", "next_values", "terminated", "truncated", "ratios", "target_probabilities")
"""The columns that a message about a mismatch shows."""


@dataclass
class Batch:
    """Consecutive steps of one stream of experience. Entry t of each array belongs to the step from Sₜ by Aₜ.

    Its numbers are floats, or fractions if the tolerance is 0.
    """

    rewards: Numbers
    values: Numbers
    """V(Sₜ), or Q(Sₜ, Aₜ) with action values."""
    next_values: Numbers
    """The value of the state that the step really reached, before any reset. With action values it is Σ π Q there."""
    terminated: Mask
    truncated: Mask
    ratios: Numbers
    """π(Aₜ | Sₜ) / μ(Aₜ | Sₜ), not clipped."""
    target_probabilities: Numbers
    """π(Aₜ | Sₜ)."""
    behavior_probabilities: Numbers
    """μ(Aₜ | Sₜ)."""
    discount: Number
    lambda_: Number
    n: int
    rho_bar: Number
    c_bar: Number

    def __len__(self) -> int:
        return len(self.rewards)

    @property
    def done(self) -> Mask:
        """Where an episode ends, for either reason."""
        return self.terminated | self.truncated


_ARRAYS = [own.name for own in fields(Batch) if own.type in (Numbers, Mask)]
_SETTINGS = [own.name for own in fields(Batch) if own.type is Number]


def _with_arrays(batch: Batch, change: Callable[[Numbers], Numbers]) -> Batch:
    arrays: dict[str, Number] = {name: change(getattr(batch, name)) for name in _ARRAYS}
    return replace(batch, **arrays)


def part(batch: Batch, steps: slice) -> Batch:
    return _with_arrays(batch, lambda array: array[steps])


def copied(batch: Batch) -> Batch:
    return _with_arrays(batch, lambda array: array.copy())


def in_floats(batch: Batch) -> Batch:
    """A copy that shares nothing with the batch."""
    settings: dict[str, Number] = {name: float(getattr(batch, name)) for name in _SETTINGS}
    return replace(_with_arrays(batch, lambda array: array.astype(bool if array.dtype == bool else float)), **settings)
