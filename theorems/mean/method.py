"""One method on one finite model: whether it has a mean update x′ = Cx + b, and what that is.

Two spaces of weights appear here. W is the directions that runs can enter, on which stability is decided. The *product
space* takes each weight's own span apart from the others'. It is found from the graph alone, and often has the same
verdict.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

import numpy as np

from theorems.errors import InputError, LimitError, UndecidedError
from theorems.linalg.numbers.arrays import Mask, filled
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import Doubles
from theorems.linalg.numbers.entrywise import Entrywise
from theorems.linalg.solve.spaces import RowSpace
from theorems.linalg.solve.sparse import Sparse
from theorems.linalg.spectra.polynomials import Verdict
from theorems.linalg.spectra.radius import contracts
from theorems.mean.dynamics import MeanDynamics
from theorems.mean.entered_space import entered_space, rank_entered_by_mean
from theorems.mean.equation import equation
from theorems.mean.float_dynamics import FloatDynamics
from theorems.mean.flows import Flows
from theorems.mean.product_space import Spans, Supports
from theorems.mean.trace_means import Factor, Part, factors, mean_parts
from theorems.methods.coefficients import UNIT, product_of
from theorems.methods.expression import Node, attribute
from theorems.methods.linear import Trace
from theorems.methods.previous_edge_model import without_past
from theorems.methods.rule import Paper, Rule, ratio_looks_ahead
from theorems.methods.small_steps import NoSmallStepsError
from theorems.model.finite import FiniteModel

_BELOW_K = (product_of("ratio", "next_discount"), product_of("ratio", "next_discount", "next_lambda"))
_NEEDS_A_RUN = "it depends on what precedes a state, which a given `weighting` does not say"


class NoMeanError(InputError):
    """The method has no mean update on this model. The message is a clause that says why."""


def require_small_steps(rule: Rule, model: FiniteModel) -> None:
    """Raises NoMeanError if the rule has to be reduced to its slow weights, and on this model cannot be."""
    try:
        reduced = rule.small_steps(model.form, model.criterion)
    except NoSmallStepsError as error:
        raise NoMeanError(error.reason) from None
    if reduced is None:
        return
    if model.truncates and (reason := rule.affine(ratio_looks_ahead(model.form)).cleared_weights):
        raise NoMeanError(reason)
    if model.truncates and reduced.across_truncations:
        raise NoMeanError(f"after a truncation it reads {reduced.across_truncations[0]}, from the episode before")
    if model.weighting is not None and reduced.of_last_step:
        raise NoMeanError(_NEEDS_A_RUN)


class MethodMean:
    """The mean of one rule. It raises NoMeanError at once if there is none, and computes the rest on first use."""

    def __init__(self, rule: Rule, flows: Flows, spans: Spans, average_reward: Callable[[], Block]) -> None:
        model = flows.model
        self.rule, self.linear = rule, rule.bound(model.form, model.criterion)
        if model.weighting is not None:
            self._require_no_trajectory(flows)
        if not self.linear.separable:
            steps, self.linear = without_past(flows.steps, self.linear)
            flows, spans = Flows(steps, flows.arithmetic), Spans(steps)
        self.flows, self._average_reward = flows, average_reward
        self.supports = Supports(spans, self.linear)
        if (undefined := self.supports.edges(None, self.linear.undefined)).any():
            state = flows.model.states[flows.model.edges.source[undefined.argmax()]]
            raise NoMeanError(f"it divides by 0 on a step from state {state}")
        for trace in self.linear.traces:
            if model.time_limit is None and not self._has_a_mean(trace):
                raise NoMeanError(
                    f"its trace {trace.name} does not shrink on average, as the matrix of its expected gains has "
                    "spectral radius 1 or more"
                )
        self.product_space = self.supports.product_space(self.linear.weights)
        # Yu's (2015) C is semidefinite with its rows in that space, and so ignores the rest.
        self.confined = (rule.theory is Paper.YU_2015 and not model.truncates) or self.supports.reads_only(
            self.product_space
        )

    def _require_no_trajectory(self, flows: Flows) -> None:
        """A weighting says where updates begin. It cannot say what came before, or what follows an episode."""
        if not self.linear.separable:
            raise NoMeanError(_NEEDS_A_RUN)
        carriers = [trace.separated_gain[0] for trace in self.linear.traces if trace.gain]
        for term in self.linear.terms:
            if term.trace is None and "previous" in term.coefficient.reads:
                raise NoMeanError(_NEEDS_A_RUN)
            if term.trace is not None and term.trace.operation == "trace":
                carriers += [before for before, _ in term.coefficient.separated or ()]
        if any(flows.steps.support(before.one_step_early)[flows.model.edges.terminal].any() for before in carriers):
            raise NoMeanError(_NEEDS_A_RUN)

    def _has_a_mean(self, trace: Trace) -> bool:
        """Whether [Σ p |gain|] has spectral radius below 1, so that the sum that gives the trace's mean converges."""
        model, steps, gain = self.flows.model, self.flows.steps, trace.carried_gain
        if (gain in _BELOW_K and model.criterion == "discounted") or not steps.support(gain).any():
            # The model's own assumptions cover these.
            return True
        sizes, edges = abs(steps.on_edges(gain, times_probability=True))[model.carries], model.edges
        return contracts(Sparse.summing(model.size, edges.source[model.carries], edges.reached[model.carries], sizes))

    @cached_property
    def _means(self) -> dict[Factor, list[Part]]:
        """The mean of each trace that the increments use, and of every trace of a rule from one of the papers."""
        wanted = [factor for term in self.linear.increments for factor, _ in factors(term.trace, term.coefficient)]
        if self.rule.theory:
            wanted += [self._updated(trace) for trace in self.linear.traces]
        return mean_parts(self.flows, self.linear, wanted)

    @property
    def updating_traces(self) -> tuple[str, ...]:
        """The names of the traces that the increments read."""
        return tuple(dict.fromkeys(term.trace.value for term in self.linear.increments if term.trace))

    @staticmethod
    def _updated(trace: Trace) -> Factor:
        """A trace after this step's update, times 1."""
        return Node("updated", value=trace.name, vector=trace.vector), UNIT

    @cached_property
    def on_product_space(self) -> MeanDynamics:
        """The mean update on the product space. Its stability is not always that on W: `settles_stability` says."""
        matrix, offset = equation(self.flows, self.linear, self._means, self._average_reward)
        theta, space = self.flows.model.initial_weights, self.product_space
        start = Block.of(np.append(theta, filled(len(offset) - len(theta))))
        if isinstance(matrix, Doubles):
            return FloatDynamics(matrix, offset, space, start, self.confined, len(theta))
        if isinstance(matrix, Entrywise):
            offset, matrix = matrix.enclosing(offset).integers, matrix.integers
            space = space if space.full else space.by_size(matrix.row_lengths)
        return MeanDynamics(matrix, offset, space, start, self.confined, len(theta))

    @cached_property
    def dynamics(self) -> MeanDynamics:
        """The mean update on W; or on the product space, where W would take long to find and has the same verdict."""
        product = self.on_product_space
        if not product.matrix.exact:
            # An enclosure never shows a marginal verdict, and with one weight the other two hold on W.
            alone = len(self.linear.weights) == 1 and self._product_holds_entered
            if alone or self.settles_stability(product.stability.verdict) or self._instability_is_entered():
                return product
        try:
            return product.on(self.entered_space())
        except LimitError:
            if self.settles_stability(product.stability.verdict):
                return product
            raise

    def entered_space(self) -> RowSpace:
        """W. With a parameter left symbolic, it is W at the current viewpoint."""
        product, bound = self.on_product_space, self.supports.bound_on_entered()
        if self._product_holds_entered and bound.rank == product.space.rank:
            bound = product.space
        in_fractions = all(part.exact and not part.symbolic for part in (product.matrix, product.offset))
        if in_fractions and rank_entered_by_mean(product.matrix, product.offset, product.width) == bound.rank:
            return bound
        return entered_space(self.flows.steps, self.linear, bound)

    @property
    def _product_holds_entered(self) -> bool:
        return self.product_space.full or not self.supports.first_step_differs

    def settles_stability(self, verdict: Verdict) -> bool:
        """Whether this verdict on the product space is sure to be the verdict on W.

        What is stable on a space is stable on each invariant part of it. With θ alone, W holds every column of C, and
        so every eigenvector whose eigenvalue is not 0.
        """
        unstable_in_theta = verdict == "unstable" and len(self.linear.weights) == 1
        return unstable_in_theta or (verdict == "stable" and self._product_holds_entered)

    def _instability_is_entered(self) -> bool:
        """Whether C is unstable on the product space, while its block for the weights other than θ is stable.

        An eigenvalue of C that is not 0 and is missing on W is an eigenvalue of that block.
        """
        product, (_, *others) = self.on_product_space, self.linear.weights
        if product.stability.verdict != "unstable":
            return False
        rest, space = slice(product.width, None), self.supports.product_space(others)
        block = type(product)(product.matrix[rest, rest], product.offset[rest], space, product.offset[rest], False)
        with suppress(UndecidedError):
            return block.stability.verdict == "stable"
        return False

    def _mass(self, vector: bool) -> Block:
        """For the rule of Yu (2015): the mass of its scalar trace, or that which multiplies φ in its vector trace."""
        (trace,) = (trace for trace in self.linear.traces if trace.vector == vector)
        parts = self._means[self._updated(trace)]
        masses = [part.mass for part in parts if part.vector is (attribute("features") if vector else None)]
        return sum(masses, Block(filled(self.flows.model.size, 0))).reduced()

    @cached_property
    def follow_on(self) -> Block:
        """For the rule of Yu (2015): f, the mean of its scalar trace in each state."""
        return self._mass(vector=False)

    @cached_property
    def emphasis(self) -> Block:
        """For the same rule: the diagonal of M̄, with which features enter its vector trace. For TD(λ) it is d."""
        return self._mass(vector=True)

    @cached_property
    def eligibility(self) -> Block:
        """For that rule or TD(λ): the mass of the vector trace in each state, without the ratio of the step."""
        (trace,) = (trace for trace in self.linear.traces if trace.vector)
        masses = []
        for part in self._means[self._updated(trace)]:
            mass = part.mass if part.vector is None else self.flows.widened(part.mass, part.vector)
            masses.append(mass if part.gain is None else self.flows.settled(mass, part.gain))
        return sum(masses[1:], masses[0])

    @property
    def emphasized(self) -> Mask:
        """Where that is positive, from the graph alone."""
        (trace,) = (trace for trace in self.linear.traces if trace.vector)
        return self.supports.entering[trace.name].get("features", np.zeros(self.flows.model.size, dtype=bool))
