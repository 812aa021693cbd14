"""The quantities of a chain on an interval, for the one rule that Yu (2010) gives there.

In the basis 1, x, x², ... the projected equation is the finite one, with K acting on coefficients and diag(d) replaced
by the moment matrix of the invariant density ξ.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from theorems.linalg.arithmetic import EXACT, Arithmetic
from theorems.linalg.numbers.block import Block, scalar
from theorems.linalg.solve import dense
from theorems.linalg.solve.spaces import RowSpace, row_space
from theorems.linalg.spectra.polynomials import Verdict
from theorems.mean.dynamics import MeanDynamics
from theorems.mean.fit import Fit
from theorems.methods.rule import Rule
from theorems.model.interval import CompactModel


class IntervalQuantities:
    """`chain` is K, `rewards` is r̄ and `moments` is D. A function of the state is the vector of its coefficients."""

    arithmetic: Arithmetic = EXACT
    graph_size = (0, 0)

    def __init__(self, model: CompactModel) -> None:
        self.model = model
        self.features = Block.of(np.column_stack([feature.table(model.size)[:, 0] for feature in model.features]))
        self.weighting = Block.of(model.invariant_density)
        self.chain = Block.of(model.target.table(model.size) @ model.plain_moments * model.discount)
        self.rewards = Block.of((model.target * model.cost).table(model.size) @ model.integrals[: model.size])
        self.moments = Block.of(model.moment_matrix(model.invariant_density))
        # ξ is a non-zero polynomial, so it vanishes almost nowhere and W is spanned by the coefficients.
        self.space = row_space(self.features)

    def mean(self, rule: Rule) -> "IntervalMean":
        return IntervalMean(rule, self, self.space)

    def summed(self, chain: Block, terms: Block) -> Block:
        """(I − chain)⁻¹ terms."""
        solution = dense.solve(Block.identity(self.model.size) - chain, terms)
        assert solution is not None
        return solution

    @cached_property
    def true_values(self) -> Block:
        """v = (I − K)⁻¹ r̄."""
        return self.summed(self.chain, self.rewards)

    @cached_property
    def fit(self) -> Fit:
        weighted, values = self.features.T @ self.moments, self.true_values
        return Fit(
            weighted @ self.features, weighted @ values, values.column.T @ self.moments @ values, self.space.pivots
        )


@dataclass(frozen=True, eq=False)
class IntervalMean:
    """TD(λ) on an interval, for which the span of the features serves as both the product space and W."""

    rule: Rule
    quantities: IntervalQuantities
    product_space: RowSpace
    updating_traces: tuple[str, ...] = ()

    @property
    def on_product_space(self) -> MeanDynamics:
        return self.dynamics

    def settles_stability(self, verdict: Verdict) -> bool:
        return True

    def entered_space(self) -> RowSpace:
        return self.product_space

    @cached_property
    def dynamics(self) -> MeanDynamics:
        """C = ΦᵀD(I − λK)⁻¹(K − I)Φ and b = ΦᵀD(I − λK)⁻¹r̄."""
        own, model = self.quantities, self.quantities.model
        weighted, traced = own.features.T @ own.moments, own.chain * scalar(model.lambda_)
        matrix, offset = (
            weighted @ own.summed(traced, x) for x in (own.chain @ own.features - own.features, own.rewards)
        )
        return MeanDynamics(
            matrix, offset, self.product_space, Block.of(model.initial_weights), True, model.feature_count
        )
