"""The one interface by which the engine gets its paths, whatever the form of the model.

A path is an array of edges, each of which is a row of a `StepTable`. `finite_sampler` and `interval_sampler` draw them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from theorems.methods.step_table import StepTable
from theorems.runs.float_chain import FloatChain
from theorems.runs.moves import Moves

Start: TypeAlias = int | fmpq | None
"""Where a path begins: a state's number, a point of an interval, or None for a stationary start."""


@dataclass(frozen=True, eq=False)
class Stretch:
    """The edges path[first:] are new. Those before them repeat the past. FRESH marks a step that has none."""

    path: NDArray[np.integer]
    first: int
    floats: StepTable
    exact: StepTable


class Sampler(Protocol):
    """Draws the paths of one model."""

    @property
    def chain(self) -> FloatChain:
        """The model in floats, from which error bars are bounded."""

    @property
    def listed(self) -> tuple[Moves, StepTable] | None:
        """The exact moves and numbers, if the paths can be listed."""

    @property
    def plain_gain(self) -> float:
        """About the most of itself that θ changes by in a step of TD(0) of size 1."""

    def stretches(self, random: np.random.Generator, start: Start, length: int, past: int) -> Iterator[Stretch]:
        """One endless path, which is the same whatever the `length` of its stretches. Each repeats `past` edges."""


def generator(seed: int, *key: int) -> np.random.Generator:
    """Each key has a stream of its own, so no result depends on which thread runs what."""
    return np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=key)))
