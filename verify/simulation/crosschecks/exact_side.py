"""What a simulation takes from the exact analysis. Only the stationary start and the average reward reach a sampler."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from theorems.errors import LimitError
from theorems.linalg.arithmetic import DOUBLES
from theorems.linalg.numbers.arrays import ZERO, Floats, from_float, round_up, to_float, to_floats
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.spaces import row_space
from theorems.mean.analysis import Analysis, Progress, analyze
from theorems.mean.fit import Fit
from theorems.mean.flows import Flows
from theorems.mean.projection import DecidedNumber, ProjectionFacts
from theorems.mean.quantities import Quantities
from theorems.mean.rest_points import RestPoints, rest_points
from theorems.mean.restarts import sees_restarts
from theorems.methods.linear import LinearRule, NotLinearError
from theorems.methods.periods import NotPeriodicError
from theorems.methods.previous_edge_model import without_past
from theorems.methods.rule import Rule, ratio_looks_ahead
from theorems.methods.step_coefficients import StepCoefficients
from theorems.model.finite import FiniteModel
from theorems.runs.batches import past_that_is_needed
from theorems.runs.float_chain import FloatChain, episode_masses
from theorems.runs.markov_form import needs_recall
from theorems.runs.sampled import NeedsPastError
from theorems.runs.stepping import Stepper
from theorems.traces.clip_bias import clip_biases
from verify.models.model import Problem
from verify.results.projection import RestPointResult
from verify.results.simulation import ClipBias, ExactMean
from verify.results.values import Array, Exact
from verify.simulation.engine.finite_sampler import BatchSampler, FiniteSampler
from verify.simulation.engine.interval_sampler import IntervalSampler
from verify.simulation.engine.method import ELIGIBILITY, Method
from verify.simulation.engine.paths import Sampler
from verify.simulation.engine.settings import DEFAULT_METHOD

_IDENTITY = ("update", "parameters", "starts", "by_interest", "name")
_MOVES_OF_A_SHORTER_LIMIT = 250_000


def sampler(analysis: Analysis, rule: Rule, batched: bool = False) -> Sampler:
    """The sampler for the model's form. The cross-checks tell the forms apart nowhere else."""
    problem = analysis.problem
    if not isinstance(problem, FiniteModel):
        return IntervalSampler(problem)
    quantities, average = analysis.finite_quantities, ZERO
    if problem.criterion == "average":
        block = quantities.average_reward
        average = block.values()[0] if block.exact else from_float(block.floats()[0])
    model = problem.compact if problem.compact is not problem and _blind_to_restarts(rule, quantities) else problem
    if batched:
        _require_no_past(StepCoefficients(model, quantities.steps.average_reward), rule)
    return (BatchSampler if batched else FiniteSampler)(model, Array(quantities.weighting).to_numpy(), average)


def _require_no_past(steps: StepCoefficients, rule: Rule) -> None:
    """Refuses a rule that takes anything from earlier steps on this model."""
    program = rule.program(ratio_looks_ahead(steps.model.form))
    reason = next((f"its trace {name} carries earlier steps" for name in program.live_traces), None)
    if any("previous" in node.reads for node in program.weights.values()):
        reason = reason or "it reads the step before"
    # On this model that may all be multiplied by 0, as it is by λ = 0, which can be seen where the rule is affine.
    with suppress(NotLinearError, NotPeriodicError):
        reason = reason and past_that_is_needed(Stepper(steps, rule))
    if reason:
        raise NeedsPastError(rule.name, reason)


def _blind_to_restarts(rule: Rule, quantities: Quantities) -> bool:
    """Whether the rule runs alike on the compact model, in which an ending edge does not say where the run goes on."""
    try:
        if rule.linear(ratio_looks_ahead(quantities.model.form)) is None:
            return False
        linear = rule.bound(quantities.model.form, quantities.model.criterion)
    except NotLinearError:
        return False
    return not needs_recall(linear) and not sees_restarts(linear, quantities.steps)


class ValueErrors:
    """The squared error of Φθ in floats, as `check` weights it: θᵀ·gram·θ − 2·correlationᵀθ + square.

    θ lies along the last axis.
    """

    def __init__(self, fit: Fit) -> None:
        self.fit = fit
        self.gram, self.correlation = (Array(part).to_numpy() for part in (fit.gram, fit.correlation))
        self.square, self.gain = float(Array(fit.square).to_numpy()[0]), float(self.gram.trace())

    def __call__(self, theta: Floats) -> Floats:
        """Infinite where θ has overflowed, or its error does."""
        with np.errstate(all="ignore"):
            error = ((theta @ self.gram - 2 * self.correlation) * theta).sum(axis=-1) + self.square
        return np.where(np.isfinite(error), np.maximum(error, 0), np.inf)[()]

    @cached_property
    def least(self) -> float:
        """The least error that the features allow."""
        return float(self.fit.enough_to_show(None).floats()[0])

    def rounding(self, theta: Floats) -> Floats:
        """A bound on what the terms of the error lose to rounding when they cancel."""
        return 1e-12 * (self.gain * np.square(theta).sum(axis=-1) + self.square)


def value_errors(analysis: Analysis) -> ValueErrors | None:
    return None if analysis.fit is None else ValueErrors(analysis.fit)


class MeanUpdate:
    """The mean update Cθ + b, and what follows from it, of the method that an analysis has under `key`."""

    def __init__(self, analysis: Analysis, key: str, method: Method) -> None:
        self.analysis, self.key, self.method, self.dynamics = analysis, key, method, analysis.methods[key]

    @cached_property
    def equation(self) -> Floats:
        """[C b]."""
        found = np.column_stack([Array(part).to_numpy() for part in (self.dynamics.matrix, self.dynamics.offset)])
        if not np.isfinite(found).all():
            raise LimitError("simulation needs numbers within the range of float64, and C or b has one outside it.")
        return found

    @cached_property
    def prediction(self) -> ExactMean:
        dynamics, weights, fit = self.dynamics, self._goal(), self.analysis.fit
        theta = None if weights is None else Array(weights[: dynamics.width])
        squared = None
        if weights is not None and fit is not None:
            squared = float(fit.enough_to_show(weights[: dynamics.width]).floats()[0])
        points = None if self.resting is None else tuple(RestPointResult.of(x, fit) for x in self.resting.points)
        return ExactMean(
            Array(dynamics.matrix), Array(dynamics.offset), theta, dynamics.stability.verdict, squared, points
        )

    def _goal(self) -> Block | None:
        """The weights at which the runs should end, if the exact results single out any."""
        dynamics, method = self.dynamics, self.method
        if method.fitted:
            return dynamics.reachable_fixed_point if self.fitted_radius.below_one else None
        if method.least_squares:
            return dynamics.fixed_points.least_norm
        if (found := self.resting) and found.attract and len(found.points) == 1 and not found.points[0].dimension:
            return found.points[0].theta
        if method.within is None or dynamics.limit is None:
            return dynamics.limit
        return dynamics.limit if method.within.holds(dynamics.limit[: dynamics.width].floats()) else None

    @cached_property
    def resting(self) -> RestPoints | None:
        """Where a constrained θ can rest, if it is the only weight."""
        if self.method.within is None or len(self.method.rule.weights) > 1:
            return None
        return rest_points(self.dynamics, self.method.within)

    @cached_property
    def fitted_radius(self) -> DecidedNumber:
        """The rate of LSPE(λ)."""
        return ProjectionFacts(self.analysis, self.key).radius

    def clip_bias(self, of_psi: bool) -> ClipBias | None:
        """None unless there is a clip, on averages of TD(λ)'s trace along a finite chain."""
        method, problem = self.method, self.analysis.problem
        if method.clip is None or problem.finite is None or not (of_psi or method.rule.least_squares == DEFAULT_METHOD):
            return None
        mean, traces = self.analysis.finite_mean(self.key), self.analysis.traces
        bound = traces.eligibility.bound if traces and not method.rule.by_interest else None
        matrix, offset = (
            None if bias is None else Exact.of(round_up(bias, 24) if bias else bias)
            for bias in clip_biases(mean.flows.steps, mean.linear, method.rule.by_interest, method.clip, bound)
        )
        return ClipBias(None if of_psi else matrix, offset)

    @cached_property
    def value_errors(self) -> ValueErrors | None:
        return value_errors(self.analysis)

    @property
    def natural_size(self) -> float:
        """The largest entry of the fixed point, or else of b. Growth is judged beside it."""
        fixed_point = self.dynamics.fixed_points.least_norm
        return float(np.abs((self.dynamics.offset if fixed_point is None else fixed_point).floats()).max())

    @property
    def neutral_directions(self) -> Floats:
        """An orthonormal basis of the ways in which θ can move and stay at a fixed point."""
        dynamics = self.dynamics
        if dynamics.stability.verdict != "marginal" or not dynamics.matrix.exact:
            return np.zeros((dynamics.width, 0))
        directions = (dynamics.space.basis.T @ row_space(dynamics.restricted).kernel).floats()[: dynamics.width]
        basis, sizes, _ = np.linalg.svd(directions, full_matrices=False)
        return basis[:, sizes > 1e-9 * sizes.max(initial=0)]

    def shortened(self, most_moves: int) -> "MeanUpdate | None":
        """The same under a shorter time limit, if there are too many moves: pairs of an edge and a time."""
        if (model := self.analysis.problem.finite) is None or model.time_limit is None:
            return None
        edges, limit = model.compact.edges, 0
        masses = episode_masses(model.compact, to_floats(edges.probability))
        for moves in accumulate(int(np.count_nonzero(mass[edges.source])) for mass in masses):
            limit += moves <= _MOVES_OF_A_SHORTER_LIMIT
            if moves > max(most_moves, _MOVES_OF_A_SHORTER_LIMIT):
                rules = {self.key: self.analysis.rules[self.key]}
                shorter = Analysis(replace(model, time_limit=max(limit, 1)), DOUBLES, rules=rules)
                return MeanUpdate(shorter, self.key, self.method)
        return None

    def chain(self, paths: Sampler) -> tuple[FloatChain, LinearRule]:
        """The model and the rule, in the form on which error bars are worked out."""
        problem = self.analysis.problem
        rule = self.method.rule.bound(problem.form, problem.criterion)
        if not needs_recall(rule):
            return paths.chain, rule
        assert paths.listed is not None
        (moves, table), quantities = paths.listed, self.analysis.finite_quantities
        steps, rule = without_past(StepCoefficients(moves.model, quantities.steps.average_reward), rule)
        stationary = Array(Flows(steps, quantities.arithmetic).visits).to_numpy()
        return FiniteSampler(steps.model, stationary, table.average_reward[0]).chain.recalling(steps), rule

    @cached_property
    def tails(self) -> tuple[bool, str]:
        """Whether a trace is known to have infinite variance, and a sentence on the worst of them."""
        try:
            fates = self.analysis.trace_fates(self.key) or {}
            indexed = {name: fate.tail_index[0] for name, fate in fates.items() if fate.tail_index is not None}
        except LimitError:
            return False, ""
        shown = {name: name if name in self.method.program.traces else ELIGIBILITY for name in fates}
        infinite = [name for name, fate in fates.items() if fate.finite_variance is False]
        if (name := min(indexed, key=indexed.__getitem__, default=None)) and (name in infinite or not infinite):
            index, variance = to_float(indexed[name]), "infinite" if infinite else "finite"
            return bool(infinite), f"The trace {shown[name]} has tail index {index:.3g}, so its variance is {variance}."
        if infinite:
            return True, f"The trace {shown[infinite[0]]} has infinite variance."
        if fates and all(fate.bounded for fate in fates.values()):
            return False, f"The {'traces are' if len(fates) > 1 else 'trace is'} bounded."
        return False, ""


def analysed(
    problem: Problem, method: Method, known: Analysis | None, progress: Progress
) -> tuple[Analysis, MeanUpdate | None, str]:
    """The analysis, and the method's mean update or else a sentence on why it has none. `known` is earlier work."""
    rule, nothing = method.rule, "there is no exact C and b to hold its runs against"
    if known is not None and method.batch is None:
        for key in known.means:
            if _same(known.rules[key], rule):
                return known, MeanUpdate(known, key, method), ""
    try:
        reduced = rule.small_steps(problem.form, problem.criterion)
    except NotLinearError as error:
        sentence = f"The {str(error).removesuffix('.')}. So {nothing}."
        return known or analyze(problem, progress=progress, rules={}), None, sentence
    if reduced is not None and reduced.of_last_step and method.batch is not None:
        sentence = f"In a batch, {reduced.of_last_step[0]} does not come from the step before. So {nothing}."
        return known or analyze(problem, progress=progress, rules={}), None, sentence
    analysis = analyze(problem, progress=progress, like=known, rules={rule.name: rule})
    if reason := analysis.unavailable.get(rule.name):
        return analysis, None, f"The method has no mean update here: {reason}. So {nothing}."
    return analysis, MeanUpdate(analysis, rule.name, method), ""


def _same(one: Rule, other: Rule) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in _IDENTITY)
