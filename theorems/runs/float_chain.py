"""A model as a stationary Markov chain in floats, on which error bars are worked out.

Its states are the visited states of the model, each paired with the clock under a time limit. One more state may stand
for a draw from the start, so that the ends of episodes need not be written out for every start.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from theorems.errors import Remedy, UndecidedError
from theorems.linalg.numbers.arrays import Floats, Indices, Mask, to_float, to_floats
from theorems.linalg.solve.floating import DENSE_UP_TO, FloatSolver
from theorems.linalg.solve.sparse import Sparse
from theorems.methods.coefficients import Coefficient
from theorems.methods.evaluation import ON_FLOATS, Values, evaluate
from theorems.methods.expression import Node, in_order
from theorems.methods.step_coefficients import StepCoefficients
from theorems.methods.step_table import EVERY_EDGE, StepTable
from theorems.model.clock import successor
from theorems.model.finite import FiniteModel

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_SCIPY_PAYS_FROM = 50_000
MOST_TIMED_MOVES = 2_000_000


class Solver(Protocol):
    def solve(self, right: Floats, transposed: bool = False) -> Floats: ...


class _Substitution:
    """For a matrix that is triangular but for its last row. Elimination in the given order then fills nothing in."""

    def __init__(self, matrix: Sparse) -> None:
        from scipy.sparse.linalg import splu

        self.factors = splu(matrix.compressed.tocsc(), permc_spec="NATURAL", diag_pivot_thresh=0, relax=1)

    def solve(self, right: Floats, transposed: bool = False) -> Floats:
        solution = self.factors.solve(right, "T" if transposed else "N")  # type: ignore[call-overload]
        if not np.isfinite(solution).all():
            raise UndecidedError("a sum over an episode is too large for floats")
        return solution


@dataclass(frozen=True, eq=False)
class FloatChain:
    """Each move follows an edge of the tables. Arrays by move or by state may have any further axes."""

    tables: StepTable
    edge: Indices
    source: Indices
    destination: Indices
    probability: Floats
    carries: Mask
    stationary: Floats
    timed: bool = False
    """Whether the states are in the order of a clock, which only the moves that carry nothing turn back."""

    def recalling(self, steps: StepCoefficients) -> "FloatChain":
        """For the chain of a model that `without_past` made."""
        recalled = {quantity: to_floats(values) for quantity, values in steps.table.recalled.items()}
        return replace(self, tables=self.tables.recalling(recalled))

    @property
    def size(self) -> int:
        return len(self.stationary)

    def coefficient(self, coefficient: Coefficient, unsigned: bool = False) -> Floats:
        """Its value on each edge of the tables. If `unsigned`, the sum of the sizes of its terms."""
        total = np.zeros(len(self.tables.source))
        for atoms, factor in coefficient.terms.items():
            term = math.prod(self._in_floats(atoms), start=to_float(factor))
            total += np.abs(term) if unsigned else term
        return total

    def on_moves(self, by_edge: Floats) -> Floats:
        """Under a time limit, many moves follow one edge. `take` is several times faster than indexing."""
        return by_edge.take(self.edge, axis=0)

    def _in_floats(self, nodes: Sequence[Node]) -> list[Values]:
        """The value of each expression on each edge."""
        self._known.update({node: to_float(node.value) for node in in_order(nodes) if node.operation == "constant"})
        return evaluate(nodes, lambda field: self.tables.read(field, EVERY_EDGE), self._known, ON_FLOATS)

    @cached_property
    def _known(self) -> dict[Node, Values]:
        return {}

    def mean(self, by_move: Floats) -> Floats:
        """The expectation in each state, over the move that leaves it."""
        return self._summed("source", by_move)

    def arriving(self, by_move: Floats) -> Floats:
        """Σ p · by_move over the moves into each state."""
        return self._summed("destination", by_move)

    def mean_and_variance(self, by_move: Floats) -> tuple[Floats, Floats]:
        """In each state, over the move that leaves it."""
        mean = self.mean(by_move)
        surprises = mean.take(self.source, axis=0)
        surprises -= by_move
        return mean, self.mean(np.square(surprises, out=surprises))

    @cached_property
    def _sums(self) -> dict[str, "csr_array[np.float64]"]:
        from scipy.sparse import csr_array

        moves = np.arange(len(self.edge))
        return {
            end: csr_array((self.probability, (getattr(self, end), moves)), shape=(self.size, len(moves)))
            for end in ("source", "destination")
        }

    def _summed(self, end: str, by_move: Floats) -> Floats:
        """Σ p · by_move over the moves that have each state as their `end`, which is source or destination."""
        flat = by_move.reshape(len(by_move), -1)
        if flat.size > _SCIPY_PAYS_FROM:
            total = np.asarray(self._sums[end] @ flat)
        else:
            total = np.zeros((self.size, flat.shape[1]))
            np.add.at(total, getattr(self, end), self.probability[:, None] * flat)
        return total.reshape(self.size, *by_move.shape[1:])

    @cached_property
    def _pattern(self) -> tuple[Indices, Indices]:
        """The places of the entries of I − [Σ p · gains], and the place of each move and then of each diagonal 1."""
        keys = np.append(self.source * self.size + self.destination, np.arange(self.size) * (self.size + 1))
        return np.unique(keys, return_inverse=True)

    def solver(self, gains: Floats | Mask, tolerance: float = 1e-12) -> Solver:
        """For I − [Σ p · gains]. If the chain is timed, moves that carry nothing must have no gain."""
        places, groups = self._pattern
        values = np.bincount(groups, np.append(-self.probability * gains, np.ones(self.size)))
        kept = (values != 0) | (places % (self.size + 1) == 0)
        rows, columns = np.divmod(places[kept], self.size)
        matrix = Sparse(self.size, rows, columns, values[kept])
        return _Substitution(matrix) if self.timed and self.size > DENSE_UP_TO else FloatSolver(matrix, tolerance)

    @cached_property
    def excursions(self) -> Solver:
        """For sums until the chain next starts afresh: with an episode, or in its commonest state."""
        return self.solver(self.carries if self.timed else self.destination != self.stationary.argmax(), 1e-8)


def float_chain(model: FiniteModel, tables: StepTable, probability: Floats, stationary: Floats) -> FloatChain:
    """The chain on the states that are visited. `probability` is by edge, and `stationary` by state."""
    if model.time_limit is not None:
        return _with_clock(model, tables, probability)
    edge, number = np.flatnonzero(model.visited[model.edges.source]), np.cumsum(model.visited) - 1
    source, destination = (number[states[edge]] for states in (model.edges.source, model.edges.destination))
    law = stationary[model.visited]
    chain = FloatChain(tables, edge, source, destination, probability[edge], model.carries[edge], law)
    if not model.is_compact:
        return chain
    assert model.start is not None
    return _with_restart(chain, model.edges.ending[edge], to_floats(model.start[model.visited]))


def _with_restart(chain: FloatChain, restarting: Mask, start: Floats) -> FloatChain:
    """Some moves lead to one more state, the last, which stands for a draw from the start."""
    first, last = np.flatnonzero(start[chain.source]), chain.size
    moves = np.append(np.arange(len(chain.edge)), first)
    share = (chain.stationary[chain.source] * chain.probability)[restarting].sum()
    return replace(
        chain,
        edge=chain.edge[moves],
        source=np.append(chain.source, np.full(len(first), last)),
        destination=np.where(restarting, last, chain.destination)[moves],
        probability=np.append(chain.probability, (chain.probability * start[chain.source])[first]),
        carries=chain.carries[moves],
        stationary=np.append(np.maximum(chain.stationary - share * start, 0), share),
    )


def episode_masses(model: FiniteModel, probability: Floats) -> Iterator[Floats]:
    """The chance that an episode is in each state after 0, 1, ... steps, up to the time limit."""
    assert model.start is not None and model.time_limit is not None
    mass, edges, going_on = model.start.astype(float), model.edges, probability * model.carries
    for _ in range(model.time_limit):
        if not mass.any():
            return
        yield mass
        mass = np.bincount(edges.destination, mass[edges.source] * going_on, model.size)


def _with_clock(model: FiniteModel, tables: StepTable, probability: Floats) -> FloatChain:
    """The chain whose states are pairs of a state and a clock."""
    edges, masses, leaving, count = model.edges, [], [], 0
    for mass in episode_masses(model, probability):
        masses.append(mass)
        leaving.append(np.flatnonzero(mass[edges.source]))
        if (count := count + len(leaving[-1])) > MOST_TIMED_MOVES:
            raise UndecidedError(
                f"the edges times the time limit pass {MOST_TIMED_MOVES:,}", remedy=Remedy.NO_TIME_LIMIT
            )
    law, edge = np.array(masses), np.concatenate(leaving)
    clock, last = np.repeat(np.arange(len(law)), list(map(len, leaving))), np.count_nonzero(law)
    # A place whose chance underflows is as good as never reached, and counts as the limit.
    number = np.full((len(law) + 1, model.size), last)
    number[:-1][law > 0] = np.arange(last)
    source = number[clock, edges.source[edge]]
    later, has_past, struck = successor(clock, model.carries[edge], model.time_limit or 0)
    destination = number[later, edges.destination[edge]]
    struck |= (destination == last) | (edges.ending[edge] & model.is_compact)
    carries, places = has_past & ~struck, law > 0
    chain = FloatChain(
        tables, edge, source, destination, probability[edge], carries, law[places] / law.sum(), timed=True
    )
    return _with_restart(chain, struck, np.pad(law[0][places[0]], (0, last - places[0].sum())))
