"""Γ, the long-run covariance of a rule's increments at its fixed point.

There an increment is G m̃, where m̃ = (m, 1) holds the traces and m̃′ = Ã m̃. With sums over the moves from a node s,

    U(s) = Σ p (G + U(s′) Ã)        S(s) = E[m̃ m̃ᵀ; s]        D = G + U(s′) Ã − U(s)        Γ = Σ p D S(s) Dᵀ.

The terms D m̃ are martingale differences, and their sum differs from that of the increments by two terms U m̃. Ã is
triangular, so U and S are found a trace at a time. The same lines run on fractions and on balls.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
from flint import arb, arb_mat, fmpq_mat

from theorems.errors import LimitError
from theorems.linalg.arithmetic import EXACT, Arithmetic, LongIntegers
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import ONE, Indices, Mask, Numbers, filled, nonzero, sum_by, vector
from theorems.linalg.numbers.balls import from_balls, precision, to_balls
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.sparse import Sparse
from theorems.linalg.spectra.radius import contracts
from theorems.mean.stationary import often_visited, stationary_on
from theorems.methods.expression import Node, constant
from theorems.methods.linear import Increment, LinearRule
from theorems.runs.memory import require_memory
from theorems.runs.modes import Modes
from theorems.runs.stepping import Stepper
from theorems.runs.unfolding import Unfolding

MAX_WORK, QUICK_WORK = 30_000_000, 2_500_000
CONSTANT = ""
"""The name of the entry 1 of m̃."""
_BITS = 192
_COPIES = 4
"""How many arrays of the size of D exist at once."""
_QUICK_EXACT_WORK = 3e7

Form = dict[str, Numbers]
"""Σ coefficient · trace, entry by entry. A coefficient has a row for each move."""


class NoCovarianceError(LimitError):
    """The message is a clause that says why."""


class SlowCovarianceError(NoCovarianceError):
    """It is within the limit, but was wanted only if it is quick."""


def affordable_work(moves: int, weights: int, entries: int, quickly: bool) -> int:
    """About the products that Γ takes, with that many entries in m̃. It raises if they are too many."""
    if (work := moves * weights * (entries**2 + 4)) > MAX_WORK:
        raise NoCovarianceError(f"it would take more than the limit of {MAX_WORK:,} products")
    if quickly and work > QUICK_WORK:
        raise SlowCovarianceError("it would be slow")
    return work


@dataclass(frozen=True, eq=False)
class NoiseTerm:
    """Adds direction · trace · (readingᵀ weights) to some rows; or, if `read`, direction · (traceᵀ(reading · weights)).

    All is entry by entry. With no `reading`, the weights themselves stand in the brackets.
    """

    rows: slice
    columns: slice | Indices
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
    terms: list[NoiseTerm]

    @classmethod
    def of_modes(cls, modes: Modes) -> "Noise":
        """A mode holds its traces already, so its terms have none. One is for the outer products, and one a row."""
        ones, matrices, terms = filled((len(modes.source), 1), ONE), modes.matrices, []
        outer = len(matrices.directions)

        def by_move(entries: Block, first: int) -> Numbers:
            """From the rows for the kinds from `first` on. The other kinds get 0."""
            found = filled((len(matrices), entries.shape[1]))
            found[first : first + len(entries)] = entries.values()
            return found[modes.kind]

        if outer:
            factors = by_move(matrices.directions, 0), by_move(matrices.readings, 0)
            terms.append(NoiseTerm(slice(None), slice(None), CONSTANT, *factors))
        for row in range(modes.size):
            entries = matrices.whole[:, row]
            # Sparse features leave most of a row 0 on every move.
            if len(used := np.flatnonzero(nonzero(entries.numerators).any(axis=0))):
                terms.append(NoiseTerm(slice(row, row + 1), used, CONSTANT, ones, by_move(entries[:, used], outer)))
        moves = (modes.source, modes.destination, modes.probability)
        return cls(modes.count, *moves, {CONSTANT: 1}, {CONSTANT: {CONSTANT: ones}}, terms)

    @classmethod
    def of_rule(cls, stepper: Stepper, rule: LinearRule, chain: Unfolding) -> "Noise":
        """`chain` must remember as much of the previous edge as the rule reads."""
        forms, model = _Forms(stepper, rule, chain), stepper.model
        terms = [part for increment in rule.increments for part in forms.terms(increment)]
        terms = [x for x in terms if nonzero(x.direction).any() and (x.reading is None or nonzero(x.reading).any())]
        kept = model.carries[chain.edge] & ((chain.time[chain.destination] > 0) | (model.time_limit is None))
        needed, traces = {term.trace for term in terms}, {}
        for name in reversed(forms.updated):
            if name in needed:
                form = forms.updated[name]
                traces[name] = {feeder: np.where(kept[:, None], x, filled(1)) for feeder, x in form.items()}
                needed.update(traces[name])
        traces[CONSTANT] = {CONSTANT: forms.value(None)}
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


class _Forms:
    """The updated traces and the increments of a linear rule, in terms of the old traces, on each move of a chain."""

    def __init__(self, stepper: Stepper, rule: LinearRule, chain: Unfolding) -> None:
        self.stepper, self.at, self.edges = stepper, chain.situations[chain.source], chain.edge
        self._values: dict[Node | None, Numbers] = {}
        self.updated: dict[str, Form] = {}
        for trace in rule.traces:
            total = {trace.name: self.value(trace.gain.node)}
            for entering in trace.inputs:
                factor = self.value(entering.coefficient.node) * self.value(entering.vector)
                for name, part in self.times(factor, entering.trace).items():
                    total[name] = total[name] + part if name in total else part
            self.updated[trace.name] = {name: part for name, part in total.items() if nonzero(part).any()}

    def value(self, node: Node | None) -> Numbers:
        """With a row for each move. None is the number 1."""
        if node not in self._values:
            (values,) = self.stepper.values([node or constant(1)], self.at, self.edges)
            self._values[node] = values.reshape(len(self.at), -1)
        return self._values[node]

    def times(self, factor: Numbers, trace: Node | None) -> Form:
        """factor · trace, where the trace is old, updated or absent."""
        if trace is not None and trace.operation == "updated":
            return {name: factor * part for name, part in self.updated[trace.value].items()}
        return {CONSTANT if trace is None else trace.value: factor}

    def terms(self, increment: Increment) -> list[NoiseTerm]:
        """One for each old trace that the increment holds."""
        rows, factor = self.stepper.places[increment.row], self.value(increment.coefficient.node)
        columns = slice(-1, None) if increment.column is None else self.stepper.places[increment.column]
        if increment.trace is not None and increment.trace is increment.reading:
            direction, parts = factor * self.value(increment.direction), self.times(self.value(None), increment.trace)
            return [NoiseTerm(rows, columns, name, direction, part, read=True) for name, part in parts.items()]
        if increment.direction is not increment.trace:
            factor = factor * self.value(increment.direction)
        reading = None if increment.reading is None else self.value(increment.reading)
        parts = self.times(factor, increment.trace)
        return [NoiseTerm(rows, columns, name, part, reading) for name, part in parts.items()]


class _Arrays:
    """Arrays of fractions, or of balls if the arithmetic is not exact, and their passage to and from blocks."""

    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic
        self.one = ONE if arithmetic.exact else arb(1)

    def numbers(self, block: Block) -> Numbers:
        if self.arithmetic.exact:
            return block.values()
        return vector(to_balls(block if len(block.shape) > 1 else block.column).entries()).reshape(block.shape)

    def block(self, table: Numbers) -> Block:
        return Block.of(table) if self.arithmetic.exact else from_balls(arb_mat(table.tolist()))

    def product(self, left: Numbers, right: Numbers) -> Numbers:
        """left @ right, in FLINT."""
        kind = fmpq_mat if self.arithmetic.exact else arb_mat
        first, second = (kind(table.tolist()) for table in (left, right))
        return vector((first * second).entries()).reshape(len(left), -1)

    def solve(self, matrix: Sparse, right: Numbers, transposed: bool) -> Numbers:
        """Y = right + matrix · Y, or the same with the matrix transposed."""
        if not len(matrix.rows):
            return right
        found = self.arithmetic.resolvent(matrix).solve(self.block(right.reshape(len(right), -1)), transposed)
        return self.numbers(found).reshape(right.shape)


def long_run_covariance(noise: Noise, point: Block, exact: bool | None = None, quickly: bool = False) -> Block:
    """Γ at a fixed point. It is exact if that is asked for or is quick, and otherwise an enclosure."""
    entries = sum(noise.widths.values())
    work = affordable_work(len(noise.source), len(point), entries, quickly)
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
    arithmetic = EXACT if point.exact and (exact or signed) else LongIntegers(_BITS)
    stored = len(noise.source) * entries * (_COPIES * len(point) + 2 * entries)
    require_memory(stored, 2 * max(point.length, _BITS) if arithmetic.exact else _BITS + 64)
    with precision(_BITS + 64):
        return _covariance(noise, gains, point, _Arrays(arithmetic))


def _covariance(noise: Noise, gains: Mapping[str, Sparse], point: Block, arrays: _Arrays) -> Block:
    """Γ = Σ p D S(s) Dᵀ."""
    (closed,) = Graph(noise.count, noise.source, noise.destination).closed_classes()
    recurrent, names = np.isin(np.arange(noise.count), closed), list(noise.traces)
    moments = _trace_moments(noise, stationary_on(gains[CONSTANT], recurrent, arrays.arithmetic), arrays)
    differences = _martingale_differences(noise, gains, recurrent, point, arrays)
    whole = np.concatenate([differences[name] for name in names], axis=2)
    square = np.block([[moments[left, right] for right in names] for left in names])
    weighted = whole @ square[noise.source] * noise.probability[:, None, None]
    first, second = (part.transpose(1, 0, 2).reshape(len(point), -1) for part in (weighted, whole))
    return arrays.block(arrays.product(first, second.T))


def _trace_moments(noise: Noise, law: Block, arrays: _Arrays) -> dict[tuple[str, str], Numbers]:
    """S(s) = E[m̃ m̃ᵀ; s], with a block for each pair of traces. It solves S(s′) = Σ p Ã S(s) Ãᵀ."""
    moments, chances = {(CONSTANT, CONSTANT): arrays.numbers(law)[:, None, None]}, noise.probability[:, None, None]
    for left, right in product(noise.traces, repeat=2):
        if (right, left) in moments:
            moments[left, right] = moments[right, left].swapaxes(1, 2)
            continue
        fed = filled((len(noise.source), noise.widths[left], noise.widths[right]))
        for (first, a), (second, b) in product(noise.traces[left].items(), noise.traces[right].items()):
            if (first, second) != (left, right):
                fed = fed + moments[first, second][noise.source] * (chances * a[:, :, None] * b[:, None, :])
        arriving = sum_by(noise.destination, fed, noise.count)
        moments[left, right] = arrays.solve(noise.carrying(left, right), arriving, transposed=True)
    return moments


def _martingale_differences(
    noise: Noise, gains: Mapping[str, Sparse], recurrent: Mask, point: Block, arrays: _Arrays
) -> dict[str, Numbers]:
    """D = G + U(s′) Ã − U(s) on each move, with a block for each trace."""
    chain, chances = gains[CONSTANT], noise.probability[:, None, None]
    differences = noise.increments(np.append(arrays.numbers(point), filled(1, arrays.one)))
    for name in reversed(list(noise.traces)):
        # The increments have mean 0, so their sum until the chain next enters an anchor solves Poisson's equation.
        carrying = gains[name] if name != CONSTANT else chain.only(chain.columns != often_visited(chain, recurrent))
        expected = sum_by(noise.source, differences[name] * chances, noise.count)
        future = arrays.solve(carrying, expected, transposed=False)
        for feeder, coefficient in noise.traces[name].items():
            carried = future[noise.destination] * coefficient[:, None, :]
            differences[feeder] += carried if noise.widths[feeder] > 1 else carried.sum(axis=2, keepdims=True)
        differences[name] -= future[noise.source]
    return differences
