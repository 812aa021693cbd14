"""Averages over one step of the behaviour chain, weighted by a rule's coefficients.

A *mass* is an expectation on the event of being in each state, E[x; s] = d(s) · E[x | s], where d is the stationary
distribution. It is a block with a row for each state, and with a column for each feature if x is a vector. A
coefficient a of the edges has the matrix A = [Σ p a], summed over the edges between two states, where p is their
probability.

Everything here works in any arithmetic, and whatever two methods have in common is computed once.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from theorems.errors import LimitError, Remedy
from theorems.linalg.arithmetic import EXACT, Arithmetic
from theorems.linalg.numbers.arrays import ONE, Mask, Numbers, filled, sum_by
from theorems.linalg.numbers.block import Block, scalar
from theorems.linalg.numbers.integers import LONG_BITS, times, weighted_product
from theorems.linalg.solve import dense
from theorems.linalg.solve.error_bounds import UNEVEN
from theorems.linalg.solve.resolvent import Resolvent
from theorems.linalg.solve.sparse import Sparse
from theorems.mean.stationary import stationary_on, stationary_with_restarts
from theorems.methods.coefficients import UNIT, Coefficient
from theorems.methods.expression import Node, attribute
from theorems.methods.step_coefficients import RATIO, StepCoefficients

NEXT_LAMBDA = attribute("next_lambda")
Term = tuple[Coefficient, Node | None]
"""coefficient · vector on an edge, with None for the number 1."""

_WIDE_FROM = 100_000
"""Past this many entries in Φ, blocks of its width are computed with fewer digits."""
MAX_TIMED_WORK = 300_000_000


def of_next_state(vector: Node | None) -> bool:
    """Whether a vector of the step, such as φ′, belongs to the state that it reaches."""
    return vector is not None and "next" in vector.reads


class Flows:
    """The operations on masses, in one arithmetic. `visits` is d, if that is already known."""

    def __init__(self, steps: StepCoefficients, arithmetic: Arithmetic = EXACT, visits: Block | None = None) -> None:
        self.steps, self.model, self.arithmetic = steps, steps.model, arithmetic
        self._wide_arithmetic = arithmetic.for_wide_work() if self.model.features.size > _WIDE_FROM else arithmetic
        self._chains: dict[tuple[Coefficient, bool], Sparse] = {}
        self._resolvents: dict[tuple[Coefficient, Arithmetic], Resolvent] = {}
        self._tables: dict[str, Block] = {}
        self._factors: dict[Coefficient, Block] = {}
        self._widened: dict[tuple[Block, Node | None], Block] = {}
        self._sums: dict[tuple[frozenset[Term], Coefficient | None], Block] = {}
        if visits is not None:
            self.visits = visits

    def block(self, values: Numbers) -> Block:
        return self.arithmetic.block(values)

    def table(self, vector: Node | None) -> Block:
        """A vector of the step, such as φ, with a row for each state. None gives a column of ones."""
        quantity = "" if vector is None else vector.value[0]
        if quantity == "expected_features" and self.steps.by_state(quantity) is self.model.features:
            quantity = "features"
        if quantity not in self._tables:
            values = self.steps.by_state(quantity) if quantity else filled((self.model.size, 1), ONE)
            self._tables[quantity] = self.block(values)
        return self._tables[quantity]

    def chain(self, coefficient: Coefficient, carrying: bool = True) -> Sparse:
        """A = [Σ p · coefficient] from each state to the next. If `carrying`, only over edges that traces survive."""
        model, edges = self.model, self.model.edges
        key = (coefficient, carrying and model.truncates)
        if key not in self._chains:
            by_lambda = coefficient.collected(lambda atom: atom is NEXT_LAMBDA)
            if list(by_lambda) == [(NEXT_LAMBDA,)]:
                self._chains[key] = self.chain(by_lambda[NEXT_LAMBDA,], carrying).scaled_columns(model.lambda_)
            else:
                kept = model.carries if key[1] else slice(None)
                values = self.steps.on_edges(coefficient, times_probability=True)[kept]
                self._chains[key] = Sparse.summing(model.size, edges.source[kept], edges.reached[kept], values)
        return self._chains[key]

    def resolvent(self, coefficient: Coefficient, wide: bool = False) -> Resolvent:
        """(I − A)⁻¹ for A = chain(coefficient). `wide` says that it will solve for a column for each feature."""
        arithmetic = self._wide_arithmetic if wide else self.arithmetic
        if (key := (coefficient, arithmetic)) not in self._resolvents:
            self._resolvents[key] = arithmetic.resolvent(self.chain(coefficient), self._uneven)
        return self._resolvents[key]

    @cached_property
    def _uneven(self) -> bool:
        """Whether some states are so rare that a solve must take care not to lose them."""
        if not self.arithmetic.fixed_precision:
            return False
        shares = self.visits.floats()[self.model.visited]
        return bool(shares.min() < UNEVEN * shares.max())

    @cached_property
    def visits(self) -> Block:
        """d: the share of steps that start in each state, or the given weighting."""
        model, edges = self.model, self.model.edges
        if model.weighting is not None:
            return self.block(model.weighting)
        if model.time_limit is not None:
            return self._episode.normalized().reduced()
        if model.is_compact:
            assert model.start is not None
            within, ending = ~edges.ending, edges.ending
            moves = Sparse.summing(
                model.size, *(x[within] for x in (edges.source, edges.destination, edges.probability))
            )
            chances = sum_by(edges.source[ending], edges.probability[ending], model.size)
            return stationary_with_restarts(moves, chances, model.start, model.visited, self.arithmetic)
        return stationary_on(
            Sparse.summing(model.size, edges.source, edges.destination, edges.probability),
            model.visited,
            self.arithmetic,
        )

    @cached_property
    def start(self) -> Block:
        """The distribution of an episode's first state."""
        assert self.model.start is not None
        return self.block(self.model.start)

    @cached_property
    def _episode(self) -> Block:
        """Σ (Pᵀ)ᵗ start for t below the time limit: the expected visits to each state in one episode."""
        limit = self.model.time_limit or 1
        if limit * len(self.model.edges) > MAX_TIMED_WORK:
            raise LimitError(
                f"the time limit times the number of edges passes {MAX_TIMED_WORK:,}.", remedy=Remedy.NO_TIME_LIMIT
            )
        total = mass = self.start
        for _ in range(limit - 1):
            mass = self.carried(mass, UNIT)
            total = total + mass
        return total

    def per_step(self, total: Block) -> Block:
        """A sum over one episode of limited length, divided by the episode's expected length."""
        reciprocal = dense.solve(self.table(None).T @ self._episode.column, Block(filled(1, 1)))
        assert reciprocal is not None
        return (total * (reciprocal if len(total.shape) == 1 else reciprocal.column)).reduced()

    @cached_property
    def restarting(self) -> Block | None:
        """The part of d that follows a truncated edge, and so has no past."""
        if not self.model.truncates:
            return None
        if not self.model.is_compact:
            return self.visits - self.carried(self.visits, UNIT)
        edges = self.model.edges
        cut = sum_by(edges.source[edges.truncated], edges.probability[edges.truncated], self.model.size)
        return self.start * (self.block(cut).column.T @ self.visits)

    def scaled(self, mass: Block, factor: Coefficient) -> Block:
        """mass(s) · factor(s), for a coefficient of the state."""
        if factor == UNIT:
            return mass
        if factor not in self._factors:
            self._factors[factor] = self.block(self.steps.on_states(factor))
        factors = self._factors[factor]
        return mass * (factors if len(mass.shape) == 1 else factors.column)

    def widened(self, mass: Block, vector: Node | None) -> Block:
        """mass(s) · vector(s), which makes the mass of a number into that of a vector."""
        return self._wide_arithmetic.shortened(mass).column * self.table(vector)

    def correlation(self, mass: Block, vector: Node | None, right: Block) -> Block:
        """Σ mass(s) · vector(s) · right(s)ᵀ over the states, such as ΦᵀD right for the mass d and the vector φ."""
        parts = table, _, _ = self.table(vector), mass, right
        if all(part.exact and not part.symbolic for part in parts) and min(mass.length, right.length) > LONG_BITS:
            product = weighted_product(table.numerators, mass.numerators, right.numerators)
            return Block(product, table.denominator * times(mass.denominator, right.denominator))
        if (mass, vector) not in self._widened:
            self._widened[mass, vector] = self.widened(mass, vector).T
        return self._widened[mass, vector] @ right

    def carried(self, mass: Block, coefficient: Coefficient, carrying: bool = True) -> Block:
        """Aᵀ mass: the mass one step later, multiplied on the way by a coefficient of the edge."""
        if len(mass.shape) == 1:
            return self.carried(mass.column, coefficient, carrying)[:, 0]
        return self.arithmetic.repeatable_product(self.chain(coefficient, carrying).T, mass)

    def settled(self, mass: Block, gain: Coefficient) -> Block:
        """Solves y = mass + Aᵀy for A = chain(gain): the mean of a trace with this gain, which the mass enters."""
        return self.resolvent(gain, wide=len(mass.shape) > 1).solve(mass.reduced(), transposed=True)

    def expected(self, terms: Iterable[Term], gain: Coefficient | None = None) -> Block:
        """y(s) = E[Σ coefficient · vector | s] over one step. With a gain, (I − A)⁻¹y for A = chain(gain)."""
        totals: dict[Node | None, Coefficient] = {}
        for coefficient, vector in terms:
            totals[vector] = totals[vector] + coefficient if vector in totals else coefficient
        key = (frozenset((self._simplified(x, vector), vector) for vector, x in totals.items()), gain)
        if key not in self._sums:
            if (total := self._sums.get((key[0], None))) is None:
                first, *rest = (self._expected(*term) for term in key[0])
                total = sum(rest, first)
            self._sums[key] = total if gain is None else self.resolvent(gain, wide=True).solve(total)
        return self._sums[key]

    def _simplified(self, coefficient: Coefficient, vector: Node | None) -> Coefficient:
        """The coefficient without ρ where E[ρ | s] = 1 allows that, so that a method's forms share their solves."""
        whole = self.model.form != "linear system" and not self.model.partial_target
        if whole and list(coefficient.terms) == [(RATIO,)] and (vector is None or "state" in vector.reads):
            return Coefficient([((), coefficient.terms[RATIO,])])
        return coefficient

    def _expected(self, coefficient: Coefficient, vector: Node | None) -> Block:
        """E[coefficient · vector | s], with a row for each state."""
        if of_next_state(vector):
            return self._wide_arithmetic.product(self.chain(coefficient, carrying=False), self.table(vector))
        if list(coefficient.terms) == [()]:
            factor = coefficient.terms[()]
            return -self.table(vector) if factor == -1 else self.table(vector) * scalar(factor).column
        values = self.steps.on_edges(coefficient, times_probability=True)
        means = self.block(sum_by(self.model.edges.source, values, self.model.size)).column
        return means if vector is None else self.table(vector) * means


class Reach:
    """The same operations on masks, which say exactly where a mass can be other than 0."""

    def __init__(self, steps: StepCoefficients) -> None:
        self.steps, self.model = steps, steps.model
        self.visits = self.model.visited
        # A model with a given weighting can truncate and yet have no start.
        self.restarting = self.start if self.model.truncates and self.model.start is not None else None

    @property
    def start(self) -> Mask:
        assert self.model.start is not None
        return self.model.start.astype(bool)

    def per_step(self, total: Mask) -> Mask:
        return total

    def scaled(self, mass: Mask, factor: Coefficient) -> Mask:
        return mass if factor == UNIT else mass & self.steps.on_states(factor).astype(bool)

    def widened(self, mass: Mask, vector: Node | None) -> Mask:
        return mass

    def carried(self, mass: Mask, coefficient: Coefficient) -> Mask:
        edges, arrived = self.model.edges, np.zeros_like(mass)
        arrived[edges.destination[mass[edges.source] & self.steps.support(coefficient) & self.model.carries]] = True
        return arrived

    def settled(self, mass: Mask, gain: Coefficient) -> Mask:
        if mass.all():
            return mass
        return self.model.graph.only(self.steps.support(gain) & self.model.carries).reachable(mass)
