"""The sets onto which a constrained method projects θ after each step (Yu 2010, eq. 38)."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from flint import fmpq

from theorems.linalg.numbers.arrays import Floats


@dataclass(frozen=True)
class Ball:
    """The weights with ‖θ‖₂ ≤ radius."""

    radius: fmpq

    def __str__(self) -> str:
        return f"ball:{self.radius}"

    @property
    def words(self) -> str:
        return f"the ball of radius {_short(self.radius)}"

    def holds(self, theta: Floats) -> bool:
        return bool(np.linalg.norm(theta) <= float(self.radius))


@dataclass(frozen=True)
class Box:
    """The weights whose entries all lie between `low` and `high`."""

    low: fmpq
    high: fmpq

    def __str__(self) -> str:
        return f"box:{self.low}:{self.high}"

    @property
    def words(self) -> str:
        return f"the box from {_short(self.low)} to {_short(self.high)}"

    def holds(self, theta: Floats) -> bool:
        return bool(float(self.low) <= theta.min() and theta.max() <= float(self.high))


Constraint: TypeAlias = Ball | Box


def _short(value: fmpq) -> str:
    return str(value) if len(str(value)) < 10 else f"{float(value):.6g}"
