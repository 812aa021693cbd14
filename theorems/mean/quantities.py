"""The quantities of a finite model that belong to no method, as blocks in one arithmetic.

K = [Σ p ρ γ] is the target's discounted chain, and r̄ is its expected reward in each state. Then:

    d                        the stationary distribution of the behaviour chain, or the given weighting
    v = (I − K)⁻¹ r̄          the true values
    g, and v = r̄ − g + Kv    with average reward, where v has mean 0 under the target's stationary law
"""

from functools import cached_property, partial

import numpy as np
from flint import fmpq

from theorems.linalg.arithmetic import EXACT, Arithmetic
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import ONE, ZERO, Mask, Number, filled, is_constant, nonzero
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.tables import largest_size
from theorems.linalg.solve.spaces import RowSpace, row_space
from theorems.linalg.solve.sparse import Sparse
from theorems.mean.fit import Fit
from theorems.mean.flows import Flows
from theorems.mean.method import MethodMean, require_small_steps
from theorems.mean.product_space import Spans
from theorems.mean.restarts import sees_restarts
from theorems.mean.stationary import often_visited, stationary_on
from theorems.methods.coefficients import product_of
from theorems.methods.evaluation import ON_FRACTIONS, Operations
from theorems.methods.expression import attribute
from theorems.methods.rule import Rule, ratio_looks_ahead
from theorems.methods.step_coefficients import StepCoefficients
from theorems.model.finite import FiniteModel

_TARGET = product_of("ratio", "next_discount")


class Quantities:
    """Computed on first use. Where an entry is 0 is decided exactly, whatever the arithmetic.

    `weighting` is d, if it is already known. `operations` are those that suit the numbers in the model.
    """

    def __init__(
        self,
        model: FiniteModel,
        arithmetic: Arithmetic = EXACT,
        weighting: Block | None = None,
        operations: Operations = ON_FRACTIONS,
    ) -> None:
        self.model, self.arithmetic = model, arithmetic
        self.steps = StepCoefficients(model.compact, lambda: self.exact_average_reward, operations=operations)
        self.flows, self.spans = Flows(self.steps, arithmetic, weighting), Spans(self.steps)

    def mean(self, rule: Rule) -> MethodMean:
        """The mean update of a rule. It shares this model's solves, unless it can see how episodes restart."""
        model, flows, spans = self.model, self.flows, self.spans
        require_small_steps(rule, model)
        if flows.model is not model and sees_restarts(rule.bound(model.form, model.criterion), self.steps):
            steps = StepCoefficients(model, self.steps.average_reward, operations=self.steps.operations)
            flows, spans = Flows(steps, self.arithmetic, self.weighting), Spans(steps)
        return MethodMean(rule, flows, spans, lambda: self.average_reward)

    @property
    def graph_size(self) -> tuple[int, int]:
        return self.model.size, len(self.model.edges)

    @property
    def features(self) -> Block:
        """Φ, with a row for each state."""
        return self.flows.table(attribute("features"))

    @property
    def largest_feature(self) -> fmpq:
        return largest_size(self.model.features)

    @property
    def weighting(self) -> Block:
        """d."""
        return self.flows.visits

    @property
    def discounted_chain(self) -> Sparse:
        """K."""
        return self.flows.chain(_TARGET, carrying=False)

    @property
    def traced_chain(self) -> Sparse:
        """KΛ."""
        return self.flows.chain(_TARGET * product_of("next_lambda"), carrying=False)

    @cached_property
    def _rewards(self) -> Block:
        """r̄."""
        reward = product_of("reward") if ratio_looks_ahead(self.model.form) else product_of("ratio", "reward")
        return self.flows.expected([(reward, None)])[:, 0]

    @cached_property
    def _target_class(self) -> Mask:
        """The states to which the target keeps returning."""
        chain = self.discounted_chain
        (closed,) = Graph(chain.size, chain.rows, chain.columns).closed_classes()
        return np.isin(np.arange(chain.size), closed)

    @cached_property
    def target_law(self) -> Block:
        """The target's stationary distribution, as a row. Only with average reward."""
        return stationary_on(self.discounted_chain, self._target_class, self.arithmetic).column.T

    @cached_property
    def average_reward(self) -> Block:
        """g = Σ target_law(s) r̄(s), as a block with one entry. Only with average reward."""
        return self.target_law @ self._rewards

    @cached_property
    def exact_average_reward(self) -> Number:
        """What a rule sees as `step.average_reward`."""
        if self.model.criterion != "average":
            return ZERO
        return (self if self.arithmetic.exact else Quantities(self.model)).average_reward.values()[0]

    @cached_property
    def true_values(self) -> Block | None:
        """v. It is None only for a linear system without a unique solution."""
        model, chain = self.model, self.discounted_chain
        if model.criterion == "average":
            # The sum of r̄ − g until the chain next enters an anchor state solves the equation.
            until_anchor = chain.only(chain.columns != often_visited(chain, self._target_class))
            values = self.arithmetic.resolvent(until_anchor).solve(self._rewards - self.average_reward)
            return (values - self.target_law @ values).reduced()
        if model.form == "linear system" and not row_space(chain.identity_minus().dense() * ONE).full:
            return None
        resolvent = self.arithmetic.resolvent(chain) if model.truncates else self.flows.resolvent(_TARGET)
        return resolvent.solve(self._rewards)

    def span(self, states: Mask) -> RowSpace:
        """The span of the features of some states."""
        return self.spans.of({"features": states})

    @cached_property
    def interesting(self) -> Mask:
        """The states that are visited and have positive interest."""
        return self.model.visited & nonzero(self.model.interest)

    @cached_property
    def fit(self) -> Fit | None:
        """Errors are weighted by d∘i, normalised. None if there are no true values, or no state of interest."""
        model, values = self.model, self.true_values
        if values is None or not self.interesting.any():
            return None
        weights = self.weighting
        if model.weighting is not None or not is_constant(model.interest):
            weights = self.flows.scaled(weights, product_of("interest")).normalized().reduced()
        weighted = partial(self.flows.correlation, weights, attribute("features"))
        weighted_values = (self.flows.widened(weights, None) * values.column).T
        gram, correlation, square = weighted(self.features), weighted(values.column)[:, 0], weighted_values @ values
        if model.criterion != "average":
            return Fit.on(self.span(self.interesting), gram, correlation, square)
        # Values matter only up to a constant, so the error is that of the best shift.
        ones = Block(filled(model.size, 1))
        features, value = weighted(ones.column), weighted_values @ ones
        rows = model.features[self.interesting]
        centred = gram - features @ features.T, correlation - features @ value, square - value * value
        return Fit.on(row_space(rows - rows[0]), *centred)
