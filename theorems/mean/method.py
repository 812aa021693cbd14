"""One method on one finite model: whether it has a mean update, and what that is."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Mask, filled
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import Doubles
from theorems.linalg.numbers.entrywise import Entrywise
from theorems.linalg.solve.sparse import Sparse
from theorems.linalg.spectra.radius import contracts
from theorems.mean.dynamics import MeanDynamics
from theorems.mean.equation import equation
from theorems.mean.float_dynamics import GradedDynamics
from theorems.mean.flows import Flows
from theorems.mean.space import Spans, Supports
from theorems.mean.trace_means import Factor, Part, factors, mean_parts
from theorems.methods.coefficients import UNIT, product_of
from theorems.methods.expression import Node, attribute
from theorems.methods.linear import Trace
from theorems.methods.previous_edge_model import without_past
from theorems.methods.rule import Paper, Rule

_BELOW_K = (product_of("ratio", "next_discount"), product_of("ratio", "next_discount", "next_lambda"))
_NEEDS_A_RUN = "it depends on what precedes a state, which a given `weighting` does not say"


class NoMeanError(InputError):
    """The method has no mean update on this model. The message is a clause that says why."""


class MethodMean:
    """Raises NoMeanError at once if there is none. The rest is computed on first use."""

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
        for trace in self.linear.traces if model.time_limit is None else ():
            if not self._has_a_mean(trace):
                raise NoMeanError(
                    f"its trace {trace.name} does not shrink on average, as the matrix of its expected gains has "
                    "spectral radius 1 or more"
                )
        self.space = self.supports.update_space()
        # Yu's (2015) C is semidefinite with its rows in W, and so ignores the rest.
        self.confined = (rule.theory is Paper.YU_2015 and not model.truncates) or self.supports.reads_only(self.space)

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
        model, steps, gain = self.flows.model, self.flows.steps, trace.carried_gain
        if (gain in _BELOW_K and model.criterion == "discounted") or not steps.support(gain).any():
            # The model's own assumptions cover these.
            return True
        sizes, edges = abs(steps.on_edges(gain, times_probability=True))[model.carries], model.edges
        return contracts(Sparse.summing(model.size, edges.source[model.carries], edges.reached[model.carries], sizes))

    @cached_property
    def _means(self) -> dict[Factor, list[Part]]:
        wanted = [factor for term in self.linear.increments for factor, _ in factors(term.trace, term.coefficient)]
        return mean_parts(
            self.flows, self.linear, wanted + [self._updated(x) for x in self.linear.traces if self.rule.theory]
        )

    @property
    def updating_traces(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(term.trace.value for term in self.linear.increments if term.trace))

    @staticmethod
    def _updated(trace: Trace) -> Factor:
        return Node("updated", value=trace.name, vector=trace.vector), UNIT

    @cached_property
    def dynamics(self) -> MeanDynamics:
        matrix, offset = equation(self.flows, self.linear, self._means, self._average_reward)
        theta = self.flows.model.initial_weights
        start = Block.of(np.append(theta, filled(len(offset) - len(theta))))
        if isinstance(matrix, Doubles):
            return GradedDynamics(matrix.dense, offset, self.space, start, self.confined, len(theta))
        space = self.space
        if isinstance(matrix, Entrywise):
            offset, matrix = matrix.enclosing(offset).integers, matrix.integers
            space = space if space.full else space.by_size(matrix.row_lengths)
        return MeanDynamics(matrix, offset, space, start, self.confined, len(theta))

    def _mass(self, vector: bool) -> Block:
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
        """For the same rule: the diagonal of M̄, with which each state's features enter its vector trace."""
        return self._mass(vector=True)

    @property
    def emphasized(self) -> Mask:
        """Where that is positive, from the graph alone."""
        (trace,) = (trace for trace in self.linear.traces if trace.vector)
        return self.supports.entering[trace.name].get("features", np.zeros(self.flows.model.size, dtype=bool))
