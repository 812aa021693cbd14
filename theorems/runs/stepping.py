"""One step of any rule that is linear in its weights, in exact numbers, from many situations at once.

Whatever its traces do, such a rule has x′ = x + B(α) (x, 1), where B depends on the step, the traces and the phase of
the time. Unless B is α times a matrix, α is kept as a symbol, so that B and the traces are rational functions of it.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from operator import mul
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_poly

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import (
    ONE,
    Indices,
    Mask,
    Number,
    Numbers,
    equal,
    filled,
    nonzero,
    sparing_zeros,
    vector,
)
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.repeats import once_each
from theorems.linalg.symbolic.functions import FunctionField, Symbolic, Viewpoint, common_denominator, univariate
from theorems.methods.evaluation import Values, divides_by_zero, evaluate
from theorems.methods.expression import FIXED, STEP_SIZE, TIME, Node, attribute, describe, in_order, outermost
from theorems.methods.linear import Increment, NotLinearError
from theorems.methods.rule import Rule, ratio_looks_ahead
from theorems.methods.step_coefficients import StepCoefficients
from theorems.methods.step_table import NO_EDGE
from theorems.runs.step_form import MAX_PERIOD, Phases, period_of
from theorems.runs.term_matrices import TermMatrices

_COMPARING = frozenset({"minimum", "maximum", "absolute", "less", "equal"})


@dataclass(frozen=True, eq=False)
class Situations:
    """What a step finds: the state, the edge that led there or NO_EDGE, and the traces. Each has a row for each."""

    state: Indices
    previous: Indices
    traces: Mapping[str, Numbers]

    def __len__(self) -> int:
        return len(self.state)

    def __getitem__(self, rows: Indices | Mask) -> "Situations":
        return Situations(self.state[rows], self.previous[rows], {name: x[rows] for name, x in self.traces.items()})

    @classmethod
    def joined(cls, parts: Sequence["Situations"]) -> "Situations":
        return cls(
            np.concatenate([part.state for part in parts]),
            np.concatenate([part.previous for part in parts]),
            {name: np.concatenate([part.traces[name] for part in parts]) for name in parts[0].traces},
        )


class Quotients(NamedTuple):
    """B = Σ αʲ numerators[j] / divisor(α) for some steps. The matrices and the divisors have an entry for each step."""

    numerators: Mapping[int, TermMatrices]
    divisors: Sequence[fmpq_poly]


def _polynomial(value: Number) -> fmpq_poly:
    return univariate(value.top) if isinstance(value, Symbolic) else fmpq_poly([value])


def _by_power(polynomials: Numbers) -> dict[int, Block]:
    """The coefficients of an array of polynomials in α, for each power that occurs."""
    found: dict[int, Numbers] = defaultdict(lambda: filled(polynomials.shape))
    for place in zip(*np.nonzero(nonzero(polynomials)), strict=True):
        for power, coefficient in enumerate(_polynomial(polynomials[place]).coeffs()):
            if coefficient:
                found[power][place] = coefficient
    return {power: Block.of(coefficients) for power, coefficients in found.items()}


def _row_denominators(*tables: Numbers) -> Numbers:
    """A column with the least polynomial that clears the denominators of each row of all the tables."""
    return vector(map(common_denominator, np.hstack(tables)))[:, None]


def _row_texts(table: Numbers) -> list[str]:
    """For each row, the places and values of its entries that are not 0."""
    rows, columns = np.nonzero(nonzero(table))
    entries = list(map("{}:{}".format, columns.tolist(), once_each(np.frompyfunc(str, 1, 1), table[rows, columns])))
    ends = np.searchsorted(rows, np.arange(len(table) + 1)).tolist()
    return [" ".join(entries[first:last]) + ";" for first, last in pairwise(ends)]


def _one_direction(increments: Sequence[Increment]) -> bool:
    directions = {term.direction for term in increments}
    return len(directions) == 1 and None not in directions


class Stepper:
    """A rule on a model. Traces that never reach the weights are left out."""

    def __init__(self, steps: StepCoefficients, rule: Rule) -> None:
        self.steps, self.model, self.rule = steps, steps.model, rule
        action_values = ratio_looks_ahead(self.model.form)
        self.affine, self.phases = rule.affine(action_values), rule.phases(action_values)
        self.program = program = self.affine.program
        self.traces, self.held = program.traces, self.affine.held
        self.proportional = self.affine.increments is not None
        self.linear = self.affine.increments or self.affine.changes
        """The terms of B over α if the rule is proportional, and otherwise of B."""
        self.rank_one = self.proportional and len(program.weights) == 1 and _one_direction(self.linear.increments)
        """Whether every B is an outer product."""
        self.remembers_step = any("step_size" in node.reads for node in self.traces.values())
        self._field = FunctionField()
        self._require_predictable()
        self.places: dict[str, slice] = {}
        """Where each weight lies in x."""
        self.width = 0
        """The number of entries in x."""
        for name in program.weights:
            self.places[name] = slice(self.width, self.width + self.width_of(name))
            self.width += self.width_of(name)

    def width_of(self, name: str) -> int:
        return self.model.feature_count if self.program.shapes[name] == "vector" else 1

    @cached_property
    def entries(self) -> int:
        """Of the matrices of one step, as limits count them. An outer product counts as much as it costs."""
        if not self.rank_one:
            return self.width**2 * len(self.phases)
        present = np.count_nonzero(nonzero(np.asarray(self.model.features[:100])), axis=1).max()
        return min(self.width**2, 3 * self.width + 16 * int(present))

    def _require_predictable(self) -> None:
        refusal = f"method {self.rule.name} cannot be predicted"
        if self.model.truncates and self.affine.cleared_weights:
            raise NotLinearError(f"{refusal}: {self.affine.cleared_weights}.")
        if timed := [name for name, node in self.traces.items() if "time" in node.reads]:
            raise NotLinearError(f"{refusal}: its trace {timed[0]} reads the time.")
        if period_of(self.variants) > MAX_PERIOD:
            raise LimitError(f"{refusal}: a period is limited to {MAX_PERIOD:,} steps.")
        # The step size, and then each trace that holds it.
        holders, count = {STEP_SIZE}, 0
        while count < (count := len(holders)):
            holders |= {self.program.before(x) for x, node in self.traces.items() if holders & (node.leaves or {node})}
        for node in in_order([*self.program.weights.values(), *self.traces.values()]):
            compared = node.arguments if node.operation in _COMPARING else ()
            compared = node.arguments[:1] if node.operation == "where" else compared
            if any(holders & (part.leaves or {part}) for part in compared):
                raise NotLinearError(
                    f"{refusal}: its term {describe(node)} makes a comparison that depends on the step size, and only "
                    "sums, products and quotients of that are followed."
                )

    @property
    def variants(self) -> Phases:
        return tuple(enumerate(phase.length for phase in self.phases))

    @cached_property
    def starting(self) -> Numbers:
        """The matrix of 0s and 1s that takes θ₀ to x₀."""
        found, width = filled((self.width, self.model.feature_count), 0), self.model.feature_count
        for name in (next(iter(self.places)), *self.rule.copies_of_theta):
            found[self.places[name]] = Block.identity(width).numerators
        return found

    def fixed_parts(self) -> tuple[Number, ...]:
        """In each phase, the value of all that reads only parameters and the time. Those settle the rule's matrices."""
        roots = [*self.program.weights.values(), *self.traces.values()]
        parts, nowhere = outermost(roots, lambda node: node.reads <= {*FIXED, "time"}), np.zeros(1, dtype=np.int64)
        at = self.without_past(nowhere)
        return tuple(value[0] for phase in self.phases for value in self.values(parts, at, time=phase.time))

    def _any_step_size(self) -> AbstractContextManager[None]:
        """Inside this, a function of α is 0 only if it is so everywhere."""
        return self._field.seen_from(Viewpoint([ONE]))

    @cached_property
    def remembered(self) -> list[Node]:
        """All that a step takes from the past. Situations that agree on these and on the state are alike."""
        settled = outermost(
            [*self.traces.values(), *self.held.values()],
            lambda node: not node.reads & {"edge", "next", "time", "step_size"},
        )
        return [node for node in settled if node.reads & {"previous", "trace"}]

    def without_past(self, states: Indices) -> Situations:
        """Situations in these states, with no edge before them and traces of 0."""
        shapes = {name: (self.width_of(name),) if self.program.shapes[name] == "vector" else () for name in self.traces}
        traces = {name: filled((len(states), *shape)) for name, shape in shapes.items()}
        return Situations(states, np.full(len(states), NO_EDGE), traces)

    def scalar(self, leaf: Node) -> Number | None:
        """The value of a leaf that is the same on every step, and otherwise None."""
        if leaf.operation == "parameter":
            return self.rule.parameters[leaf.value]
        if leaf is STEP_SIZE:
            return self._field.symbols[0]
        return self.steps.average_reward() if leaf is attribute("average_reward") else None

    def values(
        self, nodes: Sequence[Node], at: Situations, edges: Indices | None = None, time: int = 1
    ) -> list[Numbers]:
        """The value of each expression, with a row for each situation and the edge that is taken from it."""

        def leaf(node: Node) -> Values:
            if node.operation == "trace":
                return at.traces[node.value]
            value = fmpq(time) if node is TIME else self.scalar(node)
            value = self.steps.table.read(node, edges, at.previous, at.state) if value is None else value
            return np.asarray(value) if node.vector else value

        known: dict[Node, Values] = {}
        with self._any_step_size():
            found = evaluate(nodes, leaf, known)
            if edges is not None and (fault := divides_by_zero(nodes)) is not None:
                self._require_zero(evaluate([fault], leaf, known)[0], at)
        return [x if isinstance(x, np.ndarray) and x.ndim else filled(len(at), ONE * x) for x in found]

    def _require_zero(self, fault: Values, at: Situations) -> None:
        """`fault` is not 0 for the steps that divide by 0."""
        undefined = np.broadcast_to(nonzero(np.asarray(fault, dtype=object)), len(at))
        if undefined.any():
            state = self.model.states[at.state[undefined.argmax()]]
            raise InputError(f"method {self.rule.name} divides by 0 on a step from state {state}.")

    def texts(self, nodes: Sequence[Node], at: Situations) -> list[list[str]]:
        """The value of each expression in each situation, in a form that can be compared."""
        with self._any_step_size():
            return [_row_texts(x.reshape(len(at), -1)) for x in self.values(nodes, at)]

    def first_difference(self, nodes: Sequence[Node], one: Situations, other: Situations) -> Node | None:
        """The first expression whose value differs between a situation and its counterpart, if any does."""
        with self._any_step_size():
            pairs = zip(nodes, self.values(nodes, one), self.values(nodes, other), strict=True)
            return next((node for node, first, second in pairs if not np.all(equal(first, second))), None)

    def advanced(self, at: Situations, edges: Indices) -> Situations:
        """The situations after the edges are taken, unless the time limit strikes."""
        after, carries = self.without_past(self.model.edges.destination[edges]), self.model.carries[edges]
        for name, new in zip(self.traces, self.values(list(self.traces.values()), at, edges), strict=True):
            after.traces[name][carries] = new[carries][:, None] if new.ndim < after.traces[name].ndim else new[carries]
        after.previous[carries] = edges[carries]
        return after

    def increments(self, at: Situations, edges: Indices) -> TermMatrices:
        """For a proportional rule, B over α for each step."""
        return self.quotients(at, edges).numerators[1]

    def quotients(self, at: Situations, edges: Indices, time: int = 1) -> Quotients:
        """B = Σ coefficient · direction · readingᵀ for each step."""
        held = self.values(list(self.held.values()), at, edges, time)
        known: dict[Node, Values] = dict(zip(self.held, held, strict=True))
        known[STEP_SIZE] = self._field.symbols[0]
        count, increments, directions, readings = len(at), self.linear.increments, [], []
        with self._any_step_size():
            if self.linear.undefined:
                self._require_zero(evaluate([self.linear.undefined.node], known.__getitem__, known)[0], at)
            for term in increments:
                (factor,) = evaluate([term.coefficient.node], known.__getitem__, known)
                factor = factor if np.ndim(factor) else filled(count, factor)
                directions.append(filled((count, 1), ONE) if term.direction is None else known[term.direction])
                reading = ONE if term.reading is None else known[term.reading]
                readings.append(sparing_zeros(mul, factor[:, None], reading))
            if self.rank_one:
                return Quotients({1: self._outer_products(directions[0], readings)}, [fmpq_poly([1])] * count)
            if self.proportional:
                divisors = [fmpq_poly([1])] * count
                lefts, rights = [{0: Block.of(x)} for x in directions], [{1: Block.of(x)} for x in readings]
            else:
                # Each direction hands its denominator to its reading, and then all the readings share one.
                own = list(map(_row_denominators, directions))
                readings = [reading / bottom for reading, bottom in zip(readings, own, strict=True)]
                shared = _row_denominators(filled((count, 1)), *readings)
                divisors = list(map(_polynomial, shared[:, 0]))
                lefts = [_by_power(direction * bottom) for direction, bottom in zip(directions, own, strict=True)]
                rights = [_by_power(reading * shared) for reading in readings]
        parts: dict[int, list[tuple[Increment, Block]]] = {1: []}
        for term, left, right in zip(increments, lefts, rights, strict=True):
            for (first, direction), (second, reading) in product(left.items(), right.items()):
                outer = Block.identity(self.width_of(term.row)) if term.direction is None else direction[:, :, None]
                parts.setdefault(first + second, []).append((term, reading[:, None, :] * outer))
        return Quotients({power: self._summed(own, count) for power, own in sorted(parts.items())}, divisors)

    def _outer_products(self, direction: Numbers, readings: Sequence[Numbers]) -> TermMatrices:
        """With the reading of each term. Those that read the weights add up, and so do those that do not."""
        sides = []
        for constant, width in ((False, self.width), (True, 1)):
            terms = zip(self.linear.increments, readings, strict=True)
            own = [Block.of(reading) for term, reading in terms if (term.column is None) == constant]
            sides.append(sum(own[1:], own[0]) if own else Block(filled((len(direction), width), 0)))
        return TermMatrices.outer(Block.of(direction), Block.beside(sides))

    def _summed(self, parts: Sequence[tuple[Increment, Block]], count: int) -> TermMatrices:
        """The blocks, each in the rows and columns of its term."""
        common = math.lcm(*(block.denominator for _, block in parts))
        total = filled((count, self.width, self.width + 1), 0)
        for term, block in parts:
            columns = slice(self.width, None) if term.column is None else self.places[term.column]
            total[:, self.places[term.row], columns] += block.numerators * (common // block.denominator)
        return TermMatrices.of(Block(total, common))
