"""What the increment [H h] of a linear rule averages to after finitely many steps, exactly.

One step changes the weights x by α(Hx + h). A *place* is a state, with the time in the episode if that is limited.

The rule is affine in its traces, and its coefficients depend on two successive edges. So it is enough to carry forward
the mean of each trace on the event of being in a place and having come there by a given edge. The mean increment tends
to [C b]. From a stationary start, that of step T + 1 is G*_T, the mean with traces truncated at depth T (Yu 2010,
eqs. 26 and 28). `simulate` averages its own update over all short paths, and must find these means.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
from flint import fmpq_mat

from theorems.linalg.numbers.arrays import ONE, Number, Numbers, filled, sum_by, vector
from theorems.methods.coefficients import Coefficient
from theorems.methods.evaluation import Values, evaluate
from theorems.methods.expression import Node
from theorems.methods.linear import LinearRule
from theorems.methods.step_table import NO_EDGE, StepTable
from theorems.runs.moves import Moves, Place


@dataclass(frozen=True, eq=False)
class _Means:
    """A row for each place and edge before it: its probability, and each trace times that event."""

    arrivals: list[tuple[Place, int]]
    mass: Numbers
    traces: Mapping[str, Numbers]


class FiniteTime:
    """The exact mean increments of one rule on one model. `spans` has the columns of each weight, and of h."""

    def __init__(self, moves: Moves, tables: StepTable, rule: LinearRule) -> None:
        self.moves, self.tables, self.rule, self.width = moves, tables, rule, moves.model.feature_count
        ends = [0, *accumulate(self.width if is_vector else 1 for is_vector in rule.weights.values())]
        self.size = ends[-1]
        self.spans = dict(zip([*rule.weights, None], map(slice, ends, [*ends[1:], self.size + 1]), strict=True))

    def increments(self, start: Mapping[Place, Number], steps: int, depth: int | None = None) -> list[Numbers]:
        """The mean of [H h] at each of the first steps, for traces with no past that are truncated at `depth`."""
        history = [self._cleared(_Means([(place, NO_EDGE) for place in start], vector(start.values())[:, None], {}))]
        found = []
        for time in range(steps):
            increment, following = self._step(history[-1])
            history.append(following)
            if depth is not None and time > depth:
                means = self._cleared(history[time - depth])
                for _ in range(depth + 1):
                    increment, means = self._step(means)
            found.append(increment)
        return found

    def _cleared(self, means: _Means) -> _Means:
        """With every trace set to 0."""
        zeros = {x.name: filled((len(means.mass), self.width if x.vector else 1)) for x in self.rule.traces}
        return replace(means, traces=zeros)

    def _step(self, means: _Means) -> tuple[Numbers, _Means]:
        """The mean of [H h] on the next step, and the means after it."""
        taken = [(row, move) for row, (place, _) in enumerate(means.arrivals) for move in self.moves.leaving(place)]
        rows, edges, carries = np.array([(row, move.edge, move.carries) for row, move in taken]).T
        previous = np.array([edge for _, edge in means.arrivals])[rows]
        chance = vector(move.probability for _, move in taken)[:, None]
        mass, known = means.mass[rows] * chance, dict[Node, Values]()
        traces = {("trace", name): values[rows] * chance for name, values in means.traces.items()}

        def value(factor: Node | Coefficient | None) -> Numbers:
            """A row for each move. A trace comes with the probability of its event."""
            node = factor.node if isinstance(factor, Coefficient) else factor
            if node is None:
                return filled((len(edges), 1), ONE)
            if node.operation in ("trace", "updated"):
                return traces[node.operation, node.value]
            (found,) = evaluate([node], lambda field: self.tables.read(field, edges, previous), known)
            return found.reshape(len(edges), -1) if np.ndim(found) else filled((len(edges), 1), found)

        for trace in self.rule.traces:
            traces["updated", trace.name] = sum(
                (value(x.coefficient) * (value(x.trace) if x.trace else mass) * value(x.vector) for x in trace.inputs),
                value(trace.gain) * traces["trace", trace.name],
            )
        increment = filled((self.size, self.size + 1))
        for term in self.rule.increments:
            scale = value(term.coefficient) * (value(term.scale) if term.trace else mass)
            left, right = (fmpq_mat(x.tolist()) for x in ((scale * value(term.direction)).T, value(term.reading)))
            block = np.array((left * right).tolist(), dtype=object)
            if term.direction is None and self.rule.weights[term.row]:
                block = np.eye(self.width, dtype=int).astype(object) * block
            increment[self.spans[term.row], self.spans[term.column]] += block

        arrivals: dict[tuple[Place, int], int] = {}
        groups = np.array(
            [arrivals.setdefault((x.place, x.edge if x.carries else NO_EDGE), len(arrivals)) for _, x in taken]
        )
        kept = carries.astype(object)[:, None]
        carried = {name: sum_by(groups, traces["updated", name] * kept, len(arrivals)) for name in means.traces}
        return increment, _Means(list(arrivals), sum_by(groups, mass, len(arrivals)), carried)
