"""The product space: a cheap space that holds every column of C and b, found from the graph and the features alone.

It is the product, over the weights, of the span of the vectors that their increments are built from. It knows nothing
of how those vectors are combined, so it can be larger than W, the directions that runs enter (`entered_space.py`).

For TD(0) it is the span of the features of the states that are updated. `Supports` finds such states for each term of a
rule, by running the formulas for the traces' means on masks in place of numbers.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from theorems.linalg.numbers.arrays import Mask, filled
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.spaces import RowSpace, row_space
from theorems.mean.flows import Reach
from theorems.mean.trace_means import Factor, factors, mean_parts
from theorems.methods.coefficients import Coefficient
from theorems.methods.expression import Node
from theorems.methods.linear import Increment, LinearRule
from theorems.methods.step_coefficients import StepCoefficients

Rows = dict[str, Mask]
"""For each table of features, the states whose rows count."""


class Spans:
    """Spans of rows of the features, each found once."""

    def __init__(self, steps: StepCoefficients) -> None:
        self.steps = steps
        self._known: dict[tuple[tuple[str, bytes], ...], RowSpace] = {}

    @cached_property
    def reach(self) -> Reach:
        return Reach(self.steps)

    def of(self, rows: Mapping[str, Mask]) -> RowSpace:
        """The span of the chosen rows of all the tables together."""
        model = self.steps.model
        if all(self.steps.by_state(name) is model.features for name in rows):
            rows = {"features": np.logical_or.reduce([np.zeros(model.size, dtype=bool), *rows.values()])}
        if "features" in rows and rows["features"].all():
            # Expected features are combinations of these.
            rows = {"features": rows["features"]}
        if (key := tuple((name, rows[name].tobytes()) for name in sorted(rows))) not in self._known:
            tables = [self.steps.by_state(name)[states] for name, states in rows.items()]
            self._known[key] = row_space(np.vstack(tables) if len(tables) > 1 else tables[0])
        return self._known[key]


class Supports:
    """Where each term of a rule can be other than 0."""

    def __init__(self, spans: Spans, rule: LinearRule) -> None:
        self.spans, self.rule, self.steps = spans, rule, spans.steps
        terms = [*((x.trace, x.coefficient) for x in rule.terms), (None, rule.undefined)]
        wanted: list[Factor] = [factor for term in terms for factor, _ in factors(*term)]
        self._reach = spans.reach
        self._means = mean_parts(self._reach, rule, wanted)
        self.entering: dict[str, Rows] = {}
        """The rows that each vector trace is built from."""
        for trace in rule.traces:
            self.entering[trace.name] = self._rows((x.vector or x.trace, x.trace, x.coefficient) for x in trace.inputs)

    def edges(self, trace: Node | None, coefficient: Coefficient) -> Mask:
        """The edges on which coefficient · trace can be other than 0."""
        source = self.steps.model.edges.source
        live = np.zeros(len(source), dtype=bool)
        for factor, edge in factors(trace, coefficient):
            for part in self._means[factor]:
                # A trace is carried on to states that put nothing into it.
                mass = part.mass if part.gain is None else self._reach.settled(part.mass, part.gain)
                live |= mass[source] & self.steps.support(part.edge) & self.steps.support(edge)
        return live

    def _rows(self, terms: Iterable[tuple[Node | None, Node | None, Coefficient]]) -> Rows:
        """The rows that some terms are built from. Each is given as its vector, its trace and its coefficient."""
        model = self.steps.model
        rows: Rows = defaultdict(lambda: np.zeros(model.size, dtype=bool))
        for vector, trace, coefficient in terms:
            if vector is None or not vector.vector or not (live := self.edges(trace, coefficient)).any():
                continue
            if vector is trace:
                for name, states in self.entering[vector.value].items():
                    rows[name] |= states
            else:
                states_read = model.edges.reached if "next" in vector.reads else model.edges.source
                table, _ = vector.value
                rows[table][states_read[live]] = True
        return dict(rows)

    def _rows_or_all(self, written: Iterable[Increment], read: Iterable[Increment] = ()) -> Rows | None:
        """The rows along which some terms write, and others read. None if one of them does so in every direction."""
        used = [(term.direction, term.trace, term.coefficient) for term in written]
        used += [(term.reading, term.trace, term.coefficient) for term in read]
        if any(vector is None and self.edges(trace, coefficient).any() for vector, trace, coefficient in used):
            return None
        return self._rows(used)

    def directions(self, name: str) -> Rows | None:
        """The rows along which one weight is written. None is every direction."""
        return self._rows_or_all(term for term in self.rule.increments if term.row == name)

    def _directions_from_zero(self, name: str) -> Rows | None:
        """The same, given that the weights other than θ start at 0.

        A term such as −βw then moves a weight only along the directions in which w itself has moved.
        """
        _, *others = self.rule.weights
        sources, terms = [name], []
        for source in sources:
            for term in (term for term in self.rule.increments if term.row == source):
                if not (self.rule.weights[source] and term.direction is None and term.column in others):
                    terms.append(term)
                elif term.column not in sources:
                    sources.append(term.column)
        return self._rows_or_all(terms)

    def _factor(self, name: str, rows: Rows | None) -> RowSpace:
        """The space of one weight."""
        width = self.steps.model.feature_count if self.rule.weights[name] else 1
        if rows is None:
            return RowSpace.whole(width)
        return self.spans.of(rows) if self.rule.weights[name] else RowSpace([], Block(filled((0, 1), 0)))

    def product_space(self, names: Iterable[str]) -> RowSpace:
        """Over these weights alone."""
        return _product([self._factor(name, self.directions(name)) for name in names])

    def bound_on_entered(self) -> RowSpace:
        """A space that holds W. It is often smaller than the product space."""
        weights = self.rule.weights
        if self.first_step_differs:
            return _product([self._factor(name, None) for name in weights])
        return _product([self._factor(name, self._directions_from_zero(name)) for name in weights])

    @property
    def first_step_differs(self) -> bool:
        """Whether a term without a trace reads the past. It may then act on a run's first step as on no other."""
        return any(term.trace is None and "previous" in term.coefficient.reads for term in self.rule.terms)

    def reads_only(self, space: RowSpace) -> bool:
        """Whether the graph alone shows that C ignores every direction orthogonal to the product space."""

        def written_or_read(name: str) -> RowSpace:
            terms = self.rule.increments
            rows = self._rows_or_all((x for x in terms if x.row == name), (x for x in terms if x.column == name))
            return self._factor(name, rows)

        return space.full or sum(written_or_read(name).rank for name in self.rule.weights) == space.rank


def _product(spaces: Sequence[RowSpace]) -> RowSpace:
    """The bases go down a diagonal."""
    if len(spaces) == 1:
        return spaces[0]
    rest = filled((sum(space.rank for space in spaces), sum(len(space.free) for space in spaces)), 0)
    common, pivots, start = math.lcm(*(space.rest.denominator for space in spaces)), list[int](), 0
    for space in spaces:
        row, column = len(pivots), start - len(pivots)
        scaled = space.rest.numerators * (common // space.rest.denominator)
        rest[row : row + space.rank, column : column + len(space.free)] = scaled
        pivots += [start + pivot for pivot in space.pivots]
        start += space.width
    return RowSpace(pivots, Block(rest, common, symbolic=any(space.rest.symbolic for space in spaces)))
