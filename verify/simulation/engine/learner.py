"""One algorithm following one path: its initial condition, its memory, and the step at which it overflows."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import ONE, ZERO, Floats, Indices, Mask, Number, Numbers, filled
from theorems.methods.expression import Node
from theorems.methods.step_table import StepTable
from theorems.model.schedule import Schedule
from verify.simulation.engine.arithmetic import LoopArithmetic, Table
from verify.simulation.engine.method import BATCH, BOUND, FORGETS, GRAM, LOWER_BOUND, Method
from verify.simulation.engine.paths import Stretch
from verify.simulation.engine.source import PEAK, Layout, Loop, loop


@dataclass(frozen=True, eq=False)
class Algorithm:
    """A method with all that its runs share: the number of features as `width`, the step sizes, and where it starts.

    `estimate` is [C₀ b₀], or all the weights as one row. `traces` may give any of those of the first step.
    """

    method: Method
    width: int
    schedule: Schedule
    estimate: Numbers
    traces: Mapping[str, Numbers] = field(default_factory=dict)
    fitted_from: Floats | None = None
    """For LSPE(λ), the first θ."""
    _loops: dict[tuple[bool, bool, bool], Loop] = field(default_factory=dict, init=False)

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.method.recipe, self.width)

    def places(self, leaf: Node) -> Indices:
        """Where its entries are, with the rows of memory laid end to end."""
        return self.layout.rows[leaf] * self.width + np.arange(self.width if leaf.vector else 1)

    @cached_property
    def estimate_places(self) -> Indices:
        """The place of each entry of the estimate, in the estimate's shape."""
        blocks = {leaf.value: self.places(leaf) for leaf in self.method.recipe.estimates}
        if not self.method.least_squares:
            return np.concatenate(list(blocks.values()))[None]
        blocks |= {key: row * self.width + np.arange(self.width**2) for key, row in self.layout.squares.items()}
        widths = self.method.widths(self.width)
        return np.block([[blocks[x, y].reshape(height, -1) for y in [*widths, None]] for x, height in widths.items()])

    @cached_property
    def first_memory(self) -> Numbers:
        memory = filled((self.layout.height, self.width))
        memory.flat[self.estimate_places] = self.estimate
        for name, values in self.traces.items():
            memory.flat[self.places(self.method.program.before(name))] = values
        return memory

    def loop(self, unrolled: bool, preset: bool, harmonic: bool) -> Loop:
        """With `preset`, for one step that takes the given traces as they stand in memory."""
        if (key := (unrolled, preset, harmonic)) not in self._loops:
            recipe, given = self.method.recipe, map(self.method.program.before, self.traces)
            if preset:
                recipe = recipe.with_given(list(given))
            self._loops[key] = loop(recipe, self.method.depth is not None, self.width if unrolled else None, harmonic)
        return self._loops[key]

    def number(self, leaf: Node) -> Number:
        """The value of a constant or a parameter."""
        if leaf is BATCH:
            return ONE * self.method.draws
        if leaf is FORGETS:
            return ZERO if self.method.summed else ONE
        if leaf is BOUND or leaf is LOWER_BOUND:
            return self.method.bound(leaf)
        return leaf.value if leaf.operation == "constant" else self.method.rule.parameters[leaf.value]


class Learner:
    """One run. It has `taken` so many steps, and `diverged_at` is the step at which it overflowed, if it has."""

    def __init__(self, algorithm: Algorithm, arithmetic: LoopArithmetic) -> None:
        self.algorithm, self.method, self.arithmetic = algorithm, algorithm.method, arithmetic
        self.memory = arithmetic.array(algorithm.first_memory)
        self.taken = 0
        self.diverged_at: int | None = None
        self._numbers: dict[Loop, Table] = {}

    def branch(self) -> "Learner":
        """A copy that goes its own way from here."""
        other = copy(self)
        other.memory = self.arithmetic.copy(self.memory)
        return other

    def follow(self, stretch: Stretch, first: int, count: int) -> None:
        """Take `count` steps from stretch.path[first]. After an overflow it rests at its last finite values."""
        if self.diverged_at is not None:
            return
        # Traces that were given stand in for those of the first step, which therefore has a loop of its own.
        head = 1
        if count == 1 or self.taken or not self.algorithm.traces:
            if self._tried(stretch, first, count):
                return
            # Halving finds the step that failed.
            head = count // 2
        self.follow(stretch, first, head)
        self.follow(stretch, first + head * self.method.draws, count - head)

    def _tried(self, stretch: Stretch, first: int, count: int) -> bool:
        """Whether these steps are dealt with. If one of several overflows or divides by 0, none of them is taken."""
        with self.arithmetic.context():
            before = self.arithmetic.copy(self.memory)
            undefined = self._advance(stretch, first, count)
            if not undefined and self.arithmetic.finite(self.memory):
                self.taken += count
                return True
        self.memory = before
        if count > 1:
            return False
        if undefined:
            raise InputError(f"method {self.method.rule.name}: it divides by 0 at step {self.taken + 1:,}.")
        self.diverged_at = self.taken + 1
        return True

    def _advance(self, stretch: Stretch, first: int, count: int) -> bool:
        """Run the loop on memory, and say whether it stopped because the rule divides by 0."""
        arithmetic, algorithm, schedule = self.arithmetic, self.algorithm, self.algorithm.schedule
        preset, harmonic = not self.taken and bool(algorithm.traces), arithmetic.long_job and schedule.exponent == 1
        own = algorithm.loop(arithmetic.unrolls(algorithm.width), preset, harmonic)
        if own not in self._numbers:
            self._numbers[own] = arithmetic.array([algorithm.number(leaf) for leaf in own.numbers])
        tables, depth = arithmetic.tables(stretch), self.method.depth or 0
        path, first = arithmetic.part(stretch.path, first, count * self.method.draws, depth + 1)
        if harmonic:
            sizes = np.array([arithmetic.number(schedule.scale), arithmetic.number(schedule.delay + self.taken + 1)])
        else:
            sizes = arithmetic.step_sizes(schedule, self.taken, count)
        columns = [getattr(tables, name) for name in own.columns]
        advance = arithmetic.function(own.source)
        return advance(path, first, count, sizes, self.taken, depth, self._numbers[own], self.memory, *columns) >= 0

    def step(self, tables: StepTable, past: Sequence[int]) -> None:
        """Take the last step of a path, of which this learner has taken the others."""
        self.follow(Stretch(np.array(past), 0, tables, tables), len(past) - 1, 1)

    def take_peak(self) -> float:
        """The largest entry of a trace since the last call."""
        peak, self.memory[PEAK][0] = self.memory[PEAK][0], self.arithmetic.number(ZERO)
        return float(peak)

    def value(self, leaf: Node) -> Number:
        """What memory holds for a trace or an estimate: a number, or an array of them."""
        row = self.memory[self.algorithm.layout.rows[leaf]]
        return np.array(row, dtype=object) if leaf.vector else row[0]

    @property
    def estimate(self) -> Numbers:
        """[C b], or all the weights as one row."""
        return np.asarray(self.memory, dtype=getattr(self.memory, "dtype", object)).take(self.algorithm.estimate_places)

    @property
    def gram(self) -> Floats:
        """For LSPE(λ), the estimate of the Gram matrix."""
        first = self.algorithm.layout.squares[GRAM]
        return np.array(self.memory[first : first + self.algorithm.width], dtype=object).astype(float)

    def reset_estimate(self) -> None:
        """Put the weights back to where they started. The traces stay."""
        for row in map(self.algorithm.layout.rows.__getitem__, self.method.recipe.estimates):
            self.memory[row] = self.arithmetic.array(self.algorithm.first_memory[row])

    def clear_traces(self, features: Mask) -> None:
        """Set the entries of these features to 0 in every vector trace."""
        for leaf in self.method.recipe.traces:
            if leaf.vector:
                for feature in np.flatnonzero(features).tolist():
                    self.memory[self.algorithm.layout.rows[leaf]][feature] = self.arithmetic.number(ZERO)

    def floats(self) -> Floats:
        return self.estimate.astype(float)
