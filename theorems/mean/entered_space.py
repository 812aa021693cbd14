"""W, the directions that the runs of a linear rule can really enter.

A step changes the weights x by α B (x, 1), where B = [H h] depends on the edge and on the traces. A run starts in any
visited state with no past, with any θ and with its other weights at 0. W is the least subspace such that

    B v lies in W for every B that can occur, and for every v in V = span(the coordinates of θ, the constant 1) + W.

Then the weights never leave x₀ + W. B is affine in the traces, so it is enough to follow, in each state, a few values
of the traces whose affine hull holds all the others. docs/proofs/runs.md has the argument.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, chain, count
from typing import NamedTuple

import numpy as np
from flint import nmod_mat

from theorems.errors import LimitError
from theorems.linalg.graphs import split_by
from theorems.linalg.numbers.arrays import ONE, Number, Numbers, filled, nonzero
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.integers import PRIME
from theorems.linalg.solve.growing_span import GrowingSpan, combination
from theorems.linalg.solve.spaces import RowSpace, row_space
from theorems.mean.trace_means import Factor, factors
from theorems.methods.coefficients import UNIT, Coefficient
from theorems.methods.expression import Node
from theorems.methods.linear import LinearRule
from theorems.methods.step_coefficients import StepCoefficients

MAX_WORK = 100_000_000
"""The steps that are examined, times the work of one, which is taken as the number of weights and `_OVERHEAD` more."""
_OVERHEAD = 300

Vector = dict[int, Number]
"""A sparse vector. A scalar is a vector with the one index 0."""
Memory = Mapping[Factor, Vector]
"""All that a step takes from the past: each old trace, or the number 1, times a factor that is known on entry."""
StepMatrix = list[tuple[Vector, Vector]]
"""B = Σ direction · readingᵀ, as pairs of a direction and a reading."""

_ONE: Vector = {0: ONE}
_CONSTANT: Factor = (None, UNIT)


class RuleStep(NamedTuple):
    """One step of some run, with the step that led to it."""

    edge: int
    memory: Memory
    matrix: StepMatrix
    previous: "RuleStep | None"


def entered_space(steps: StepCoefficients, rule: LinearRule, bound: RowSpace) -> RowSpace:
    """W for a separable rule. `bound` is known to hold W, so the search ends as soon as it has found that much."""
    return entered_by(RuleOnEdges(steps, rule), bound)


def entered_by(runs: "RuleOnEdges", bound: RowSpace) -> RowSpace:
    """The same, for any choice of how runs begin."""
    size, width = bound.basis.shape[1], runs.model.feature_count
    entered, held = GrowingSpan[int](), GrowingSpan[int]()
    held.basis = {index: {index: ONE} for index in (*range(width), size)}
    unseen, seen, work = (step.matrix for step in runs.steps_taken()), list[StepMatrix](), 0
    rank_of_held = None
    # A matrix that was applied before V last grew must be applied again.
    while held.rank != rank_of_held and entered.rank < bound.rank:
        rank_of_held, earlier, seen = held.rank, seen, []
        for matrix in chain(earlier, unseen):
            seen.append(matrix)
            for image in _images(matrix, held):
                if entered.add(image):
                    held.add(image)
            if entered.rank == bound.rank:
                break
            if (work := work + size + _OVERHEAD) > MAX_WORK:
                raise LimitError(
                    "the verdict depends on which directions runs can enter, and to find them would take more than "
                    f"the limit of {MAX_WORK // (size + _OVERHEAD):,} steps of the rule."
                )
    if entered.rank == bound.rank:
        return bound
    rows = filled((max(entered.rank, 1), size))
    for row, vector in zip(rows, entered.basis.values(), strict=False):
        row[list(vector)] = list(vector.values())
    return row_space(rows)


def _images(matrix: StepMatrix, space: GrowingSpan[int]) -> Iterator[Vector]:
    """Vectors that span B V. There are no more of them than B has directions."""
    read = {index for _, reading in matrix for index in reading}
    shares_found = GrowingSpan[int]()
    for vector in list(space.basis.values()):
        if read.isdisjoint(vector):
            continue
        shares = {
            place: sum(entry * reading[index] for index, entry in vector.items() if index in reading)
            for place, (_, reading) in enumerate(matrix)
        }
        if shares_found.add(shares):
            yield combination((share, matrix[place][0]) for place, share in shares.items())
            if shares_found.rank == len(matrix):
                return


def rank_entered_by_mean(matrix: Block, offset: Block, width: int) -> int:
    """A quick lower bound on the rank of W, from an exact C and b. θ is the first `width` weights.

    [C b] is an average of the matrices B, so W holds b and the columns of C for θ, and is closed under C. The rank of
    that closure is taken modulo a prime, which can only lower it.
    """
    size = len(offset)

    def modular(integers: Numbers) -> nmod_mat:
        return nmod_mat(len(integers), size, (integers % PRIME).ravel().tolist(), PRIME)

    rows = modular(np.vstack([matrix.numerators.T[:width], offset.numerators]))
    rank = rows.rank()
    if width == size:
        return rank
    transposed = modular(matrix.numerators.T)
    while rank < size:
        rows, larger = nmod_mat(2 * rows.nrows(), size, rows.entries() + (rows * transposed).entries(), PRIME).rref()
        if larger == rank:
            break
        rank, rows = larger, nmod_mat(larger, size, rows.entries()[: larger * size], PRIME)
    return rank


class RuleOnEdges:
    """Single steps of a rule, in sparse vectors. Every step is linear in its `Memory`."""

    def __init__(self, steps: StepCoefficients, rule: LinearRule, also_remembered: Iterable[Factor] = ()) -> None:
        self.steps, self.model, self.rule = steps, steps.model, rule
        self._start = None if self.model.time_limit is None else self.model.start
        self.first_states = np.flatnonzero(self.model.visited if self._start is None else nonzero(self._start)).tolist()
        self.updates_go_on = self.model.weighting is None
        """With a given weighting an update begins only in its own state, and only the traces go on from there."""
        self.widths = {name: self.model.feature_count if vector else 1 for name, vector in rule.weights.items()}
        self.offsets = dict(zip([*self.widths, None], accumulate(self.widths.values(), initial=0), strict=True))
        """Where each weight begins in (x, 1). None stands for the 1."""
        self._old = {trace.name: Node("trace", value=trace.name, vector=trace.vector) for trace in rule.traces}
        terms = [(term.trace, term.coefficient) for term in rule.terms]
        terms += [(self._old[trace.name], trace.gain) for trace in rule.traces]
        self._factors = {term: factors(*term) for term in terms}
        # A trace is remembered together with what multiplies it, so that with λ = 0 nothing of it is kept.
        used = (factor for pairs in self._factors.values() for factor, _ in pairs)
        from_the_past = (factor for factor in used if not _is_updated(factor[0]))
        self.remembered = list(dict.fromkeys([_CONSTANT, *from_the_past, *also_remembered]))
        self._columns: dict[Coefficient, Numbers] = {}
        self._rows: dict[tuple[str, int], Vector] = {}

    def steps_taken(self) -> Iterator[RuleStep]:
        """Steps that occur, and whose matrices B span those of all the others. They are found breadth first.

        Under a time limit, a memory in the span of those that reached its state no later has no new future.
        """
        model, edges = self.model, self.model.edges
        leaving = {int(edges.source[own[0]]): own.tolist() for own in split_by(edges.source, np.arange(len(edges)))}
        hulls: dict[int, GrowingSpan[tuple[int, int]]] = defaultdict(GrowingSpan)
        arrivals: list[tuple[int, Memory, RuleStep | None]]
        arrivals = [(state, self.without_past(state), None) for state in self.first_states]
        for _ in range(model.time_limit) if model.time_limit else count():
            current, arrivals = arrivals, []
            for state, memory, previous in current:
                flat = {(at, index): x for at, key in enumerate(self.remembered) for index, x in memory[key].items()}
                if not hulls[state].add(flat):
                    continue
                for edge in leaving.get(state, ()):
                    traces = self._updated_traces(memory, edge)
                    yield (step := RuleStep(edge, memory, self._matrix(memory, traces, edge), previous))
                    if model.carries[edge]:
                        following = int(edges.destination[edge])
                        if self._start is not None and following not in hulls:
                            arrivals.append((following, self.without_past(following), None))
                        arrivals.append((following, self._after(memory, traces, edge), step))
            if not arrivals:
                return

    def without_past(self, state: int) -> Memory:
        """The memory of a run that begins in this state."""
        return {
            (trace, before): {} if trace else combination([(self._on_state(before.without_past, state), _ONE)])
            for trace, before in self.remembered
        }

    def _after(self, memory: Memory, traces: Mapping[str, Vector], edge: int) -> Memory:
        one = memory[_CONSTANT] if self.updates_go_on else {}
        return {
            (trace, before): combination(
                [(self._on_edge(before.one_step_early, edge), traces[trace.value] if trace else one)]
            )
            for trace, before in self.remembered
        }

    def _updated_traces(self, memory: Memory, edge: int) -> dict[str, Vector]:
        traces: dict[str, Vector] = {}
        for trace in self.rule.traces:
            parts = [(ONE, self._term(self._old[trace.name], trace.gain, memory, traces, edge))]
            for entering in trace.inputs:
                value = self._term(entering.trace, entering.coefficient, memory, traces, edge)
                if entering.vector is None:
                    parts.append((ONE, value))
                elif value:
                    parts.append((value[0], self._vector(entering.vector, edge)))
            traces[trace.name] = combination(parts)
        return traces

    def _matrix(self, memory: Memory, traces: Mapping[str, Vector], edge: int) -> StepMatrix:
        """Terms with one direction share a pair, so that there are few pairs."""
        readings: dict[tuple[str, Node | int], list[tuple[Number, Vector]]] = defaultdict(list)
        matrix: StepMatrix = []
        for term in self.rule.increments:
            value = self._term(term.trace, term.coefficient, memory, traces, edge)
            if not value:
                continue
            column = self.offsets[term.column]
            if term.direction is not None and term.direction is term.trace:
                reading = _shifted(self._vector(term.reading, edge), column)
                matrix.append((_shifted(value, self.offsets[term.row]), reading))
            elif term.direction is None and self.rule.weights[term.row]:
                for index in range(self.widths[term.row]):
                    readings[term.row, index].append((value[0], {column + index: ONE}))
            elif term.reading is not None and term.reading is term.trace:
                readings[term.row, term.direction or 0].append((ONE, _shifted(value, column)))
            else:
                reading = _shifted(self._vector(term.reading, edge), column)
                readings[term.row, term.direction or 0].append((value[0], reading))
        for (row, direction), terms in readings.items():
            vector = {direction: ONE} if isinstance(direction, int) else self._vector(direction, edge)
            matrix.append((_shifted(vector, self.offsets[row]), combination(terms)))
        return matrix

    def _term(
        self, trace: Node | None, coefficient: Coefficient, memory: Memory, updated: Mapping[str, Vector], edge: int
    ) -> Vector:
        """coefficient · trace, where the trace is old, updated or absent."""
        return combination(
            (self._on_edge(of_edge, edge), updated[trace.value] if trace and _is_updated(trace) else memory[factor])
            for factor, of_edge in self._factors[trace, coefficient]
        )

    def _on_edge(self, coefficient: Coefficient, edge: int) -> Number:
        if coefficient not in self._columns:
            self._columns[coefficient] = self.steps.on_edges(coefficient)
        return self._columns[coefficient][edge]

    def _on_state(self, coefficient: Coefficient, state: int) -> Number:
        return ONE if coefficient == UNIT else self.steps.on_states(coefficient)[state]

    def _vector(self, vector: Node | None, edge: int) -> Vector:
        """A vector of the step, such as the next features. None is the number 1."""
        if vector is None:
            return _ONE
        edges = self.model.edges
        key = vector.value[0], int((edges.reached if "next" in vector.reads else edges.source)[edge])
        if key not in self._rows:
            row = np.asarray(self.steps.by_state(key[0])[[key[1]]])[0]
            self._rows[key] = {index: row[index] for index in np.flatnonzero(nonzero(row)).tolist()}
        return self._rows[key]


def _is_updated(trace: Node | None) -> bool:
    return trace is not None and trace.operation == "updated"


def _shifted(vector: Vector, offset: int) -> Vector:
    return {offset + index: entry for index, entry in vector.items()}
