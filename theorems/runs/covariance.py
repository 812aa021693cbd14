"""Γ, the long-run covariance of a rule's increments at its fixed point.

There an increment is G m̃, where m̃ = (m, 1) holds the traces and m̃′ = Ã m̃. With sums over the moves from a node s,

    U(s) = Σ p (G + U(s′) Ã)        S(s) = E[m̃ m̃ᵀ; s]        D = G + U(s′) Ã − U(s)        Γ = Σ p D S(s) Dᵀ.

The terms D m̃ are martingale differences, and their sum differs from that of the increments by two terms U m̃. Ã is
triangular, so U and S are found a trace at a time. The same lines run on fractions and on balls.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq_mat

from theorems.errors import LimitError
from theorems.linalg.arithmetic import EXACT, Arithmetic, FixedPoint
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import ONE, Indices, Numbers, filled, nonzero, sum_by, vector
from theorems.linalg.numbers.balls import from_balls, precision, to_balls
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.sparse import Sparse
from theorems.linalg.spectra.radius import contracts
from theorems.mean.stationary import often_visited, stationary_on
from theorems.methods.expression import Node, constant
from theorems.methods.linear import LinearRule
from theorems.runs.modes import Modes
from theorems.runs.stepping import Stepper
from theorems.runs.unfolding import Unfolding

MAX_WORK = 30_000_000
CONSTANT = ""
"""The name of the entry 1 of m̃."""
_BITS = 192
_QUICK_EXACT_WORK = 3e7

Form = dict[str, Numbers]
"""Σ coefficient · trace, entry by entry. A coefficient has a row for each move."""


class NoCovarianceError(LimitError):
    """The message is a clause that says why."""


@dataclass(frozen=True, eq=False)
class Term:
    """Adds direction · trace · (readingᵀ weights) to some rows; or, if `read`, direction · (traceᵀ(reading · weights)).

    All is entry by entry. With no `reading`, the weights themselves stand in the brackets.
    """

    rows: slice
    columns: slice
    trace: str
    direction: Numbers
    reading: Numbers | None
    read: bool = False


@dataclass(frozen=True, eq=False)
class Noise:
    """A chain, the traces that it drives (each after those that feed it), and the increments on its moves."""

    count: int
    source: Indices
    destination: Indices
    probability: Numbers
    widths: Mapping[str, int]
    traces: Mapping[str, Form]
    terms: list[Term]

    @classmethod
    def of_modes(cls, modes: Modes) -> "Noise":
        ones, matrices = filled((len(modes.source), 1), ONE), modes.matrices.values()[modes.kind]
        terms = [Term(slice(row, row + 1), slice(None), CONSTANT, ones, matrices[:, row]) for row in range(modes.size)]
        moves = (modes.source, modes.destination, modes.probability)
        return cls(modes.count, *moves, {CONSTANT: 1}, {CONSTANT: {CONSTANT: ones}}, terms)

    @classmethod
    def of_rule(cls, stepper: Stepper, rule: LinearRule, chain: Unfolding) -> "Noise":
        """`chain` must remember as much of the previous edge as the rule reads."""
        at, model = chain.situations[chain.source], stepper.model

        @cache
        def value(node: Node | None) -> Numbers:
            return stepper.values([node or constant(1)], at, chain.edge)[0].reshape(len(at), -1)

        updated: dict[str, Form] = {}

        def times(factor: Numbers, trace: Node | None) -> Form:
            if trace is not None and trace.operation == "updated":
                return {name: factor * x for name, x in updated[trace.value].items()}
            return {CONSTANT if trace is None else trace.value: factor}

        for trace in rule.traces:
            total = {trace.name: value(trace.gain.node)}
            for entering in trace.inputs:
                for name, x in times(value(entering.coefficient.node) * value(entering.vector), entering.trace).items():
                    total[name] = total[name] + x if name in total else x
            updated[trace.name] = {name: x for name, x in total.items() if nonzero(x).any()}
        terms = []
        for term in rule.increments:
            rows, factor = stepper.places[term.row], value(term.coefficient.node)
            columns = slice(-1, None) if term.column is None else stepper.places[term.column]
            if term.trace is not None and term.trace is term.reading:
                parts = times(value(None), term.trace).items()
                terms += [Term(rows, columns, name, factor * value(term.direction), x, True) for name, x in parts]
                continue
            factor = factor if term.direction is term.trace else factor * value(term.direction)
            reading = None if term.reading is None else value(term.reading)
            terms += [Term(rows, columns, name, x, reading) for name, x in times(factor, term.trace).items()]
        terms = [x for x in terms if nonzero(x.direction).any() and (x.reading is None or nonzero(x.reading).any())]
        kept = model.carries[chain.edge] & ((chain.time[chain.destination] > 0) | (model.time_limit is None))
        needed, traces = {term.trace for term in terms}, {}
        for name in reversed(updated):
            if name in needed:
                traces[name] = {feeder: np.where(kept[:, None], x, filled(1)) for feeder, x in updated[name].items()}
                needed.update(traces[name])
        traces[CONSTANT] = {CONSTANT: value(None)}
        widths = {name: 1 if name == CONSTANT else stepper.width_of(name) for name in traces}
        moves = (chain.source, chain.destination, chain.probability)
        return cls(len(chain.time), *moves, widths, dict(reversed(traces.items())), terms)

    def carrying(self, *names: str) -> Sparse:
        """[Σ p · the product of the gains of some traces]."""
        values = self.probability
        for name in names:
            values = values * (self.traces[name][name][:, 0] if name in self.traces[name] else 0)
        return Sparse.summing(self.count, self.source, self.destination, values)

    def ignores(self, direction: Numbers) -> bool:
        """Whether no increment changes when the weights move this way."""
        return not any(nonzero(x).any() for x in self.increments(np.append(direction, filled(1))).values())

    def increments(self, weights: Numbers) -> dict[str, Numbers]:
        """G at the weights (x, 1): for each trace, an array indexed by move, weight and entry of the trace."""
        found = {name: filled((len(self.source), len(weights) - 1, width)) for name, width in self.widths.items()}
        for term in self.terms:
            own, target = weights[None, term.columns], found[term.trace][:, term.rows]
            scale = own if term.reading is None else term.reading * own
            if term.read and self.widths[term.trace] > 1:
                target += term.direction[:, :, None] * scale[:, None, :]
                continue
            added = term.direction * (scale if term.reading is None else scale.sum(axis=1, keepdims=True))
            entries = np.arange(target.shape[1])
            target[:, entries, entries if self.widths[term.trace] > 1 else 0] += added
        return found


class _Arrays:
    """Arrays of fractions, or of balls if the arithmetic is not exact, and their passage to and from blocks."""

    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic
        self.one = ONE if arithmetic.exact else arb(1)

    def numbers(self, block: Block) -> Numbers:
        if self.arithmetic.exact:
            return block.values()
        return vector(to_balls(block if len(block.shape) > 1 else block.column).entries()).reshape(block.shape)

    def matrix(self, table: Numbers) -> Any:
        rows, columns = table.shape
        return (fmpq_mat if self.arithmetic.exact else arb_mat)(rows, columns, table.ravel().tolist())

    def block(self, table: Numbers) -> Block:
        return Block.of(table) if self.arithmetic.exact else from_balls(self.matrix(table))

    def solve(self, matrix: Sparse, right: Numbers, transposed: bool) -> Numbers:
        if not len(matrix.rows):
            return right
        found = self.arithmetic.resolvent(matrix).solve(self.block(right.reshape(len(right), -1)), transposed)
        return self.numbers(found).reshape(right.shape)


def long_run_covariance(noise: Noise, point: Block, exact: bool | None = None) -> Block:
    """Γ at a fixed point. It is exact if that is asked for or is quick, and otherwise an enclosure."""
    entries = sum(noise.widths.values())
    if (work := len(noise.source) * len(point) * (entries**2 + 4)) > MAX_WORK:
        raise NoCovarianceError(f"it would take more than the limit of {MAX_WORK:,} products")
    gains = {name: noise.carrying(name) for name in noise.traces}
    for name in noise.traces.keys() - {CONSTANT}:
        # Only cycles count towards the spectral radius. Under a time limit there are none.
        squares = noise.carrying(name, name)
        cycles = Graph(noise.count, squares.rows, squares.columns).on_cycles().edges
        if len(cycles) and not contracts(squares.only(np.isin(np.arange(len(squares.rows)), cycles))):
            raise NoCovarianceError(f"the trace {name} does not shrink in mean square")
    signed = any((form[name] < 0).any() for name, form in noise.traces.items() if name in form)
    if exact is None:
        exact = work * max(point.length + 8 * noise.count, 256) ** 1.5 / 256 <= _QUICK_EXACT_WORK
    arithmetic = EXACT if point.exact and (exact or signed) else FixedPoint(_BITS)
    with precision(_BITS + 64):
        return _covariance(noise, gains, point, _Arrays(arithmetic))


def _covariance(noise: Noise, gains: Mapping[str, Sparse], point: Block, arrays: _Arrays) -> Block:
    source, destination, chances = noise.source, noise.destination, noise.probability[:, None, None]
    chain, names = gains[CONSTANT], list(noise.traces)
    (closed,) = Graph(noise.count, source, destination).closed_classes()
    recurrent = np.isin(np.arange(noise.count), closed)

    law = arrays.numbers(stationary_on(chain, recurrent, arrays.arithmetic))
    moments = {(CONSTANT, CONSTANT): law[:, None, None]}
    for left, right in product(names, repeat=2):
        if (right, left) in moments:
            moments[left, right] = moments[right, left].swapaxes(1, 2)
            continue
        total = filled((len(source), noise.widths[left], noise.widths[right]))
        for (s, a), (r, b) in product(noise.traces[left].items(), noise.traces[right].items()):
            if (s, r) != (left, right):
                total = total + moments[s, r][source] * (chances * a[:, :, None] * b[:, None, :])
        arriving = sum_by(destination, total, noise.count)
        moments[left, right] = arrays.solve(noise.carrying(left, right), arriving, transposed=True)

    one = filled(1, arrays.one)
    differences = noise.increments(np.append(arrays.numbers(point), one))
    for name in reversed(names):
        # The increments have mean 0, so their sum until the chain next enters an anchor solves Poisson's equation.
        carrying = gains[name] if name != CONSTANT else chain.only(chain.columns != often_visited(chain, recurrent))
        future = arrays.solve(carrying, sum_by(source, differences[name] * chances, noise.count), transposed=False)
        for feeder, coefficient in noise.traces[name].items():
            carried = future[destination] * coefficient[:, None, :]
            differences[feeder] += carried if noise.widths[feeder] > 1 else carried.sum(axis=2, keepdims=True)
        differences[name] -= future[source]

    whole = np.concatenate([differences[name] for name in names], axis=2)
    square = np.block([[moments[left, right] for right in names] for left in names])
    first, second = (x.transpose(1, 0, 2).reshape(len(point), -1) for x in (whole @ square[source] * chances, whole))
    total = arrays.matrix(first) * arrays.matrix(second).transpose()
    return arrays.block(vector(total.entries()).reshape(len(point), -1))
