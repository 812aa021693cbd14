"""The right side of a comparison: what a method holds after each step of a path."""

import random
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from flint import fmpq

from theorems.linalg.numbers.arrays import Number, Numbers, nonzero, round_down, to_float
from theorems.model.schedule import Schedule
from verify.simulation.engine.arithmetic import Converted, Fractions, LoopArithmetic
from verify.simulation.engine.learner import Algorithm, Learner
from verify.simulation.oracle.transitions import PathStep

JITTER = 2.0**-30
_LONGEST_FRACTION, _BITS_KEPT = 1000, 200


class Reference(Protocol):
    """A method in one convention, at some point of a path. It never changes, so paths can branch from it."""

    @property
    def traces(self) -> dict[str, Number]:
        """The traces that the last step used, and whatever else it showed, in the order in which they are computed."""

    @property
    def estimates(self) -> dict[str, Number]:
        """The weights, with θ first, or C and b."""

    def after(self, step: PathStep) -> "Reference": ...

    def is_open(self, step: PathStep) -> bool:
        """Whether the method leaves this step open, so that right code may take it in more than one way."""

    def restarted(self, arithmetic: LoopArithmetic) -> "Reference":
        """The same method before its first step, in other numbers."""


@dataclass(frozen=True)
class RuleReference:
    """A rule, run by the simulator's own engine."""

    learner: Learner
    clears_other_actions: bool

    @classmethod
    def of(cls, algorithm: Algorithm, arithmetic: LoopArithmetic, clears_other_actions: bool) -> "RuleReference":
        return cls(Learner(algorithm, arithmetic), clears_other_actions)

    @cached_property
    def traces(self) -> dict[str, Number]:
        recipe = self.learner.method.recipe
        leaves = sorted([*recipe.traces, *recipe.shown], key=lambda leaf: leaf.vector)
        return {leaf.value: self.learner.value(leaf) for leaf in leaves}

    @cached_property
    def estimates(self) -> dict[str, Number]:
        learner = self.learner
        if learner.method.least_squares:
            equation = learner.estimate
            return {"C": equation[:, :-1], "b": equation[:, -1]}
        return {leaf.value: learner.value(leaf) for leaf in learner.method.recipe.estimates}

    def after(self, step: PathStep) -> "RuleReference":
        learner, rows = self.learner.branch(), step.transition.action_features
        if self.clears_other_actions and rows is not None:
            # The entries of the action that was taken are about to be replaced, so they may go too.
            learner.clear_traces(np.asarray(nonzero(rows).any(axis=0)))
        learner.step(step.tables, step.edges)
        return replace(self, learner=learner)

    def is_open(self, step: PathStep) -> bool:
        return False

    def restarted(self, arithmetic: LoopArithmetic) -> "RuleReference":
        return replace(self, learner=Learner(self.learner.algorithm, arithmetic))


class ShortenedFractions(Fractions):
    """Exact, but for numbers in memory that pass 1,000 bits, which are rounded to 200. No float could tell.

    On a long path exact weights would lengthen with the square of the steps.
    """

    def copy(self, array: Numbers) -> list[list[Number]]:
        return [
            [round_down(entry, _BITS_KEPT) if entry.height_bits() > _LONGEST_FRACTION else entry for entry in row]
            for row in array
        ]


class JitteredFloats(Converted):
    """Floats in which every fraction, and memory before every step, is off by a random share of up to JITTER.

    How far a run in these strays from the exact one shows how much the path magnifies rounding errors.
    """

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)

    def number(self, value: Number) -> float:
        # A float holds a whole number exactly, and the time and its period must stay whole.
        if isinstance(value, fmpq) and value.q == 1:
            return to_float(value)
        return to_float(value) * (1 + self._random.uniform(-JITTER, JITTER))

    def copy(self, array: Numbers) -> list[list[float]]:
        return self.array(array)

    def step_sizes(self, schedule: Schedule, taken: int, count: int) -> list[float]:
        return self.array(super().step_sizes(schedule, taken, count))
