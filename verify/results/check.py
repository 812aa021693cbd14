"""What `check` returns. The names of attributes are the keys of its JSON; docs/reference/check.md describes each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from theorems.claims.claim import Claim
from theorems.claims.coverage import Coverage, coverage
from theorems.claims.ledger import ledger
from theorems.errors import InputError
from theorems.linalg.numbers.block import Block
from theorems.linalg.spectra.polynomials import Verdict
from theorems.linalg.spectra.radius import contracts
from theorems.mean.analysis import Analysis
from theorems.mean.dynamics import NEVER_UPDATED, MeanDynamics, MeanVerdict
from theorems.mean.fit import Fit
from theorems.mean.quantities import Quantities
from theorems.mean.time_scale import LONG_FROM
from theorems.methods.notation import RuleReading, ignored_by_mean, leaves_out_lambda, readings
from theorems.methods.rule import Paper, Rule
from theorems.model.finite import FiniteModel
from theorems.model.schedule import Schedule
from theorems.traces.of_rule import held_by_time_limit
from verify.models.methods import Choice, read_methods
from verify.models.model import Model, Problem
from verify.results.display import Displayed
from verify.results.records import ByName, Json, LazyRecord, Record, entry, kept, to_json
from verify.results.traces import MethodTrace, TracesResult
from verify.results.values import Array, Exact, Value, optional_array, value_of
from verify.support.decimals import decimal

if TYPE_CHECKING:
    import pandas

    from theorems.mean.rest_points import RestPoints
    from theorems.model.constraint import Constraint
    from verify.results.projection import ConstraintResult, ProjectionResult, RestPointResult

FORMAT = "tdverify-check/1"
FITTED_EXACT_BITS = 70_000


@dataclass(frozen=True)
class Witness(Record):
    """A vector x ≠ 0 and the value of xᵀCx, which is not negative."""

    vector: Array
    value: Value


@dataclass(frozen=True)
class Divergence(Record):
    """The fastest-growing mode of the mean path. These figures are approximate; the verdict does not rest on them."""

    rate: str
    """θ grows like exp(rate × the sum of the step sizes). A decimal, which may lie outside the range of floats."""
    frequency: str
    direction: tuple[float, ...]


@dataclass(frozen=True)
class SlowConvergence(Record):
    """The time scale of a mean path that converges very slowly. These are estimates; no verdict rests on them."""

    steps: float
    """How many steps of `step_size` the slowest part of the error takes to shrink by a factor of e."""
    at_least: bool
    """Whether it is too slow for floats to measure, so that `steps` is only a lower estimate."""
    step_size: str
    """About the largest step that does not overshoot. A decimal, which may lie outside the range of floats."""
    slowest_rate: str | None
    """That part shrinks like exp(−rate × the sum of the step sizes). A decimal too, or None if `at_least`."""


@dataclass(frozen=True)
class AnyFeaturesResult(Record):
    """What holds for every Φ with which the method updates at all. None is undecided."""

    stable: bool | None
    can_diverge: bool | None
    """Whether it is unstable for some Φ."""
    feature: Array | None
    """A single feature, over the states, with which it is unstable if `can_diverge` and otherwise marginal."""
    reason: str


@dataclass(frozen=True)
class MeanSquareResult(Record):
    """Whether the constant step that was given is mean-square stable. None is undecided."""

    stable: bool | None
    ground: str
    neutral_directions: int = 0
    """How many directions it leaves aside, because no update reads them and the error does not drift along them."""
    batch: int | None = None
    """How many independent transitions each step averages. None is one trajectory."""


@dataclass(frozen=True)
class Variant:
    """The model as some of the methods see it, with any λ or discount of their own, and its analysis."""

    analysis: Analysis
    choices: Sequence[Choice]
    schedule: Schedule
    within: "Constraint | None" = None

    @cached_property
    def rest_points(self) -> Mapping[str, "RestPoints"]:
        """For each method whose only weight is θ, if there is a constraint."""
        if self.within is None:
            return {}
        from theorems.mean.rest_points import rest_points

        alone = (key for key in self.analysis.methods if len(self.analysis.rules[key].weights) == 1)
        return {key: rest_points(self.analysis.methods[key], self.within) for key in alone}

    @cached_property
    def promises(self) -> Sequence[Claim]:
        """The part of the ledger that can cover a method."""
        return ledger(self.analysis, self.schedule, whole=False)


class _Method(NamedTuple):
    choice: Choice
    variant: Variant
    analysis: Analysis
    dynamics: MeanDynamics


class MethodResult(LazyRecord[_Method]):
    """One method's mean update x′ = Cx + b, and its traces. Vectors and matrices cover all the weights x, θ first."""

    @staticmethod
    def of(choice: Choice, variant: Variant) -> "MethodResult":
        analysis = variant.analysis
        kind = EmphaticResult if analysis.rules[choice.key].theory is Paper.YU_2015 else MethodResult
        return kind(_Method(choice, variant, analysis, analysis.methods[choice.key]))

    @entry
    def title(self) -> str:
        return self.choice.title

    @entry
    def weights(self) -> tuple[str, ...]:
        """Their names. Where the rule is reduced for small steps, these are its slow weights."""
        problem = self._source.analysis.problem
        return tuple(self.rule.bound(problem.form, problem.criterion).weights)

    @entry
    def ignores(self) -> str | None:
        """If its mean update holds only for small steps, what that leaves out of account, such as a target network."""
        return ignored_by_mean({self.choice.key: self.rule}, self._source.analysis.problem).get(self.choice.key)

    @kept
    def ignores_lambda(self) -> bool:
        """Whether it is a built-in method that never reads λ, although it was given one that is not 0."""
        finite = self._source.analysis.problem.finite
        return finite is not None and leaves_out_lambda(self.rule, finite)

    @entry
    def C(self) -> Array:
        return Array(self._source.dynamics.matrix)

    @entry
    def b(self) -> Array:
        return Array(self._source.dynamics.offset)

    @entry
    def negative_definite(self) -> bool:
        return self._source.dynamics.definiteness.definite

    @entry
    def negative_semidefinite(self) -> bool | None:
        """None only where enclosures cannot tell, for a method with several weights."""
        return self._source.dynamics.definiteness.semidefinite

    @entry
    def witness(self) -> Witness | None:
        """Why C is not negative definite."""
        dynamics = self._source.dynamics
        if dynamics.definiteness.vector is None:
            return None
        vector = Block(dynamics.definiteness.vector)
        if dynamics.definiteness.semidefinite is False:
            return Witness(Array(vector), value_of(vector.column.T @ (dynamics.matrix @ vector)))
        return Witness(Array(vector), Exact(0))

    @entry
    def rank(self) -> int:
        """The dimension of W, the span of the directions that runs can enter."""
        return self._source.dynamics.space.rank

    @entry
    def definite_on_span(self) -> bool:
        return self._source.dynamics.definite_on_space

    @entry
    def stability(self) -> Verdict:
        return self._source.dynamics.stability.verdict

    @entry
    def stable_up_to_constant(self) -> bool:
        """With average reward: marginal only by a mode that shifts all the values alike."""
        return self._source.analysis.stable_up_to_a_constant(self.choice.key)

    @entry
    def bounded(self) -> bool:
        """Whether every mean path in θ₀ + W stays bounded."""
        return self._source.dynamics.bounded

    @entry
    def divergence(self) -> Divergence | None:
        if self.stability != "unstable" or (modes := self._source.dynamics.modes) is None:
            return None
        # Adding 0.0 turns −0.0 into 0.0.
        direction = tuple(round(float(share), 6) + 0.0 for share in modes.direction.real)
        return Divergence(decimal(modes.growth, modes.digits), decimal(modes.frequency, modes.digits), direction)

    @entry
    def time_scale(self) -> SlowConvergence | None:
        """None unless the mean path converges, and takes a million steps or more to do so."""
        found = self._source.analysis.time_scale(self.choice.key)
        if found is None or found.steps < LONG_FROM:
            return None
        rate = None if found.slowest_rate is None else decimal(found.slowest_rate, 2)
        return SlowConvergence(float(f"{found.steps:.2g}"), rate is None, decimal(found.step_size, 2), rate)

    @entry
    def fixed_points(self) -> Literal["none", "one", "many"]:
        points = self._source.dynamics.fixed_points
        if points.least_norm is None:
            return "none"
        return "many" if points.null_space.shape[1] else "one"

    @entry
    def fixed_point(self) -> Array | None:
        """The solution of Cx + b = 0 that has the least norm."""
        return optional_array(self._source.dynamics.fixed_points.least_norm)

    @entry
    def null_space(self) -> Array:
        """Its rows span the null space of C."""
        return Array(self._source.dynamics.fixed_points.null_space.T)

    @entry
    def limit(self) -> Array | None:
        """Where the mean path from the initial weights ends."""
        return optional_array(self._source.dynamics.limit)

    @entry
    def traces(self) -> ByName[MethodTrace] | None:
        fates = self._source.analysis.trace_fates(self.choice.key)
        return None if fates is None else ByName((name, MethodTrace(fate)) for name, fate in fates.items())

    @entry
    def coverage(self) -> Coverage:
        """What the theorems promise of its sampled runs."""
        return coverage(self._source.variant.promises, self.choice.key, self.rule.theory)

    @entry
    def any_features(self) -> AnyFeaturesResult | None:
        """None unless it was asked for. `check` then puts it in."""
        return None

    @entry
    def projection(self) -> "ProjectionResult | None":
        """None unless it was asked for, and the method is TD(λ) or emphatic TD(λ). `check` then puts it in."""
        return None

    @entry
    def rest_points(self) -> "tuple[RestPointResult, ...] | None":
        """Of the mean update kept `within` a set. None without one, or if the method has weights besides θ."""
        if (found := self._source.variant.rest_points.get(self.choice.key)) is None:
            return None
        from verify.results.projection import RestPointResult

        return tuple(RestPointResult.of(point, self._fit) for point in found.points)

    @entry
    def within(self) -> "ConstraintResult | None":
        """That set, and what is known of the rest points as a whole. None if they are."""
        if (found := self._source.variant.rest_points.get(self.choice.key)) is None:
            return None
        from verify.results.projection import ConstraintResult

        return ConstraintResult(str(found.within), found.gap is None, found.gap, found.attract, found.within.words)

    @entry
    def mean_square(self) -> MeanSquareResult | None:
        """None unless the step size is a constant and the model has sampled runs. `check` then puts it in."""
        return None

    @kept
    def rule(self) -> Rule:
        """As it was run, which for a partial target may be weighted by interest."""
        return self._source.analysis.rules[self.choice.key]

    @kept
    def choice(self) -> Choice:
        """As it was asked for. Any command takes this among its `methods`."""
        return self._source.choice

    @kept
    def updating_traces(self) -> tuple[str, ...]:
        """Those that the increments read."""
        return self._source.analysis.means[self.choice.key].updating_traces

    @kept
    def held_trace(self) -> tuple[str, Exact] | None:
        """The name and bound of a trace of the method that only the time limit holds."""
        analysis = self._source.analysis
        held = analysis.traces and held_by_time_limit(analysis.traces, analysis.finite_mean(self.choice.key).linear)
        return (held[0], Exact.of(held[1])) if held else None

    @kept
    def _fit(self) -> Fit | None:
        return self._source.analysis.fit

    @kept
    def _features(self) -> Block:
        return self._source.analysis.quantities.features

    @property
    def verdict(self) -> MeanVerdict:
        """`stability`, or "never updated" where that holds only for want of a direction to move in."""
        return self.stability if self.rank else NEVER_UPDATED

    def theta(self, weights: Array | None) -> Array | None:
        """The part of a point, such as the limit, that gives the values."""
        return weights if weights is None or len(self.weights) == 1 else weights[: self._features.shape[1]]

    @property
    def _weights(self) -> Array | None:
        return self.theta(self.fixed_point if self.limit is None else self.limit)

    def _error_at(self, weights: Array | None) -> Value | None:
        return None if weights is None or self._fit is None else value_of(self._fit.error(weights.block))

    @cached_property
    def error(self) -> Value | None:
        """The weighted squared error of the values at the limit. None without one, so that divergence never ranks."""
        return self.fixed_point_error if self.ends_at_fixed_point else self._error_at(self.theta(self.limit))

    @cached_property
    def fixed_point_error(self) -> Value | None:
        """The same at the fixed point of least norm, whether or not the method goes there."""
        return self._error_at(self.theta(self.fixed_point))

    @property
    def ends_at_fixed_point(self) -> bool:
        """Whether the limit is known to be the fixed point of least norm."""
        return self.limit is not None and self.fixed_point is not None and self.limit.block is self.fixed_point.block

    @cached_property
    def short_fitted_error(self) -> Value | None:
        """The error of `fitted_values`, or a tight enclosure of it where the fraction is long."""
        if self._weights is None or self._fit is None:
            return None
        return value_of(self._fit.enough_to_show(self._weights.block))

    @cached_property
    def fitted_values(self) -> Array | None:
        """Φθ at the limit, or else at the fixed point of least norm."""
        return None if self._weights is None else Array(self._features @ self._weights.block)

    @cached_property
    def short_fitted_values(self) -> Array | None:
        """The same, but as enclosures where each fraction would have more than about 20,000 digits."""
        if self._weights is None or self._weights.block.denominator.bit_length() <= FITTED_EXACT_BITS:
            return self.fitted_values
        return self.enclosed_fitted_values()

    def leading_fitted_values(self, count: int) -> Array | None:
        """The first few, without the work of the rest."""
        return None if self._weights is None else Array(self._features[:count] @ self._weights.block)

    def enclosed_fitted_values(self) -> Array | None:
        """All of them, but only as enclosures, which are quick however long the fractions are."""
        return None if self._weights is None else Array(self._features @ self._weights.enclosed().block)

    def to_json(self) -> dict[str, Json]:
        return super().to_json() | {
            "error": to_json(self.error),
            "fixed_point_error": to_json(self.fixed_point_error),
            "fitted_values": to_json(self.short_fitted_values),
        }


class EmphaticResult(MethodResult):
    """Emphatic TD as Yu (2015) has it, with the quantities of that paper."""

    @entry
    def follow_on(self) -> Array:
        return Array(self._source.analysis.finite_mean(self.choice.key).follow_on)

    @entry
    def emphasis(self) -> Array:
        return Array(self._source.analysis.finite_mean(self.choice.key).emphasis)

    @entry
    def emphasized_states(self) -> tuple[str, ...]:
        analysis = self._source.analysis
        emphasized = np.flatnonzero(analysis.finite_mean(self.choice.key).emphasized)
        return tuple(analysis.problem.states[state] for state in emphasized.tolist())

    @entry
    def interest_rank(self) -> int:
        """The rank of the features of the states with positive interest. `rank` is that of the emphasized ones."""
        quantities = self._source.analysis.finite_quantities
        return quantities.span(quantities.interesting).rank


class MethodResults(ByName[MethodResult]):
    """The results under the methods as they were typed.

    A default method that the model does not admit, such as `etd` on an interval, is None and not among the keys.
    """

    def __init__(self, found: Mapping[str, MethodResult], defaults: Iterable[str] = ()) -> None:
        super().__init__(found)
        self._absent = [key for key in defaults if key not in found]

    def __getitem__(self, key: str) -> Any:
        if key in self or key in self._absent:
            return self._items.get(key)
        # A rule that came from a file also answers to its own name.
        namesakes = [method for method in self.values() if method.rule.name == key and not method.rule.source]
        if len(namesakes) != 1:
            raise KeyError(key)
        return namesakes[0]

    def __getattr__(self, key: str) -> Any:
        # For type checkers: by its name a method may be None, or an `EmphaticResult` with more attributes.
        return super().__getattr__(key)

    def __repr__(self) -> str:
        return repr({key: method.verdict for key, method in self.items()})

    def changed(self, found: Mapping[str, MethodResult]) -> "MethodResults":
        return MethodResults(found, self._absent)

    @property
    def emphatic(self) -> EmphaticResult | None:
        """Yu's emphatic method with the model's own λ and discount, if it was checked."""
        return next((x for key, x in self.items() if isinstance(x, EmphaticResult) and key == x.rule.name), None)

    def to_json(self) -> dict[str, Json]:
        return {key: to_json(self[key]) for key in (*self, *self._absent)}

    def to_pandas(self) -> "pandas.DataFrame":
        """A DataFrame with a row for each method. Errors are floats, and NaN where there is none."""
        import pandas

        errors = ("error", "fixed_point_error")
        rows = {
            key: {name: method[name] for name in ("stability", "negative_definite", "fixed_points")}
            | {name: None if (value := getattr(method, name)) is None else float(value) for name in errors}
            for key, method in self.items()
        }
        return pandas.DataFrame.from_dict(rows, orient="index").astype(dict.fromkeys(errors, float))


class Checked(NamedTuple):
    """What a `Result` is computed from."""

    model: Model
    target: str
    choices: Sequence[Choice]
    variants: Sequence[Variant]
    """The first is the model as it is, and the others are for methods with a λ or a discount of their own."""
    moments: bool


class Result(Displayed, LazyRecord[Checked]):
    """This is what `check` finds for one target policy. Its attributes have the names of the keys of its JSON."""

    @entry
    def format(self) -> str:
        return FORMAT

    @entry
    def name(self) -> str:
        return self.model.name

    @entry
    def target(self) -> str:
        return self._source.target

    @entry
    def form(self) -> str:
        return self.problem.form

    @entry
    def arithmetic(self) -> Literal["exact", "certified"]:
        return "exact" if all(variant.analysis.exact for variant in self._source.variants) else "certified"

    @entry
    def states(self) -> tuple[str, ...]:
        """For an interval, the powers of x whose coefficients the vectors hold."""
        return tuple(self.problem.states)

    @entry
    def dropped_states(self) -> tuple[str, ...]:
        """Those that `start` never reaches."""
        return tuple(self.problem.dropped)

    @entry
    def changes(self) -> tuple[str, ...]:
        """What reading the model's floats changed."""
        return self.model.spec.changes

    @entry
    def notes(self) -> tuple[str, ...]:
        return (*self.model.spec.notes, *self.problem.doubts)

    @entry
    def stationary(self) -> Array | None:
        """The behaviour's stationary distribution, unless a weighting is given."""
        return Array(self.analysis.quantities.weighting) if self.problem.weighting is None else None

    @entry
    def weighting(self) -> Array | None:
        """The given weighting, if there is one in place of `stationary`."""
        return None if self.problem.weighting is None else Array(self.analysis.quantities.weighting)

    @entry
    def true_values(self) -> Array | None:
        return optional_array(self.analysis.true_values)

    @entry
    def average_reward(self) -> Value | None:
        return value_of(self.analysis.finite_quantities.average_reward) if self.problem.criterion == "average" else None

    @entry
    def methods(self) -> MethodResults:
        choices = self._source.choices
        variants = {choice.key: variant for variant in self._source.variants for choice in variant.choices}
        found = {x.key: MethodResult.of(x, variants[x.key]) for x in choices if x.key not in self.unavailable}
        defaults = [choice.key for choice in read_methods(None, self.problem.criterion) if choice in choices]
        return MethodResults(found, defaults)

    @entry
    def readings(self) -> tuple[RuleReading, ...]:
        """The equations that were read from any rules of your own."""
        return readings({key: method.rule for key, method in self.methods.items()}, self.problem)

    @entry
    def unavailable(self) -> Mapping[str, str]:
        """Why each default method, or each of `all`, that is missing from `methods` has no mean update here."""
        return {key: why for variant in self._source.variants for key, why in variant.analysis.unavailable.items()}

    @entry
    def traces(self) -> TracesResult | None:
        """None where the model has no trajectories of finitely many states, or the traces no stationary law."""
        if (traces := self.analysis.traces) is None:
            return None
        undiscounted = self.problem.criterion == "average" and self.problem.time_limit is None
        if undiscounted and not contracts(self.analysis.finite_quantities.traced_chain):
            # With λ = 1 and no discount, the eligibility trace has no stationary law to describe.
            return None
        return TracesResult(traces, Quantities(traces.model).weighting if self._source.moments else None)

    @entry
    def step_sizes(self) -> str:
        return str(self._source.variants[0].schedule)

    @entry
    def ledger(self) -> tuple[Claim, ...]:
        """Each claim of the papers, held against this model."""
        base, *others = self._source.variants
        return tuple(chain(ledger(base.analysis, base.schedule, resting=base.rest_points), *map(_promised_to, others)))

    @kept
    def model(self) -> Model:
        return self._source.model

    @kept
    def problem(self) -> Problem:
        """The model as it was checked: with this target, and without the dropped states."""
        return self.analysis.problem

    @kept
    def analysis(self) -> Analysis:
        """For commands that carry on from a check. Renderers never read it."""
        return self._source.variants[0].analysis

    @kept
    def analyses(self) -> Mapping[str, Analysis]:
        """The same for each method, which may have a λ or a discount of its own."""
        variants = self._source.variants
        return {x.key: own.analysis for own in variants for x in own.choices if x.key not in self.unavailable}

    @kept
    def _fit(self) -> Fit | None:
        return self.analysis.fit

    @property
    def finite(self) -> FiniteModel | None:
        """The problem, unless it is on an interval."""
        return self.problem.finite

    @cached_property
    def best_error(self) -> Value | None:
        """The least weighted squared error that the features allow."""
        return None if self._fit is None else value_of(self._fit.best_error)

    @cached_property
    def short_best_error(self) -> Value | None:
        return None if self._fit is None else value_of(self._fit.enough_to_show(None))

    def index(self, state: str | int) -> int:
        """Where a state, given by its name or its own number, stands in the vectors."""
        if str(state) not in self.states:
            raise InputError(
                f"state {state} {'was dropped' if str(state) in self.dropped_states else 'does not exist'}."
            )
        return self.states.index(str(state))

    def claim(self, key: str) -> Claim:
        """An entry of the ledger, such as "theorem-3.3"."""
        return {claim.key: claim for claim in self.ledger}[key]

    def details(self) -> str:
        """The longer text, with the reasons, fixed points, traces and cycles."""
        return self._view.details()

    def to_pandas(self) -> "pandas.DataFrame":
        """A DataFrame of floats with a row for each state: its weight, its true value and each method's fitted one."""
        import pandas

        columns = {name: column.to_numpy() for name, column in self.by_state().items()}
        return pandas.DataFrame(columns, index=pandas.Index(self.states, name="state"))

    def by_state(self) -> dict[str, Array]:
        """Every vector over the states, under a heading that says what it is."""
        emphatic = self.methods.emphatic
        columns = {
            "stationary": self.stationary,
            "weighting": self.weighting,
            "follow-on": emphatic.follow_on if emphatic else None,
            "emphasis": emphatic.emphasis if emphatic else None,
            "true value": self.true_values,
            **{
                f"{key} {'fixed point' if method.limit is None else 'value'}": method.short_fitted_values
                for key, method in self.methods.items()
            },
        }
        return {name: column for name, column in columns.items() if column is not None}

    def to_json(self) -> dict[str, Json]:
        return super().to_json() | {"best_error": to_json(self.best_error)}


def _promised_to(variant: Variant) -> Iterator[Claim]:
    """The claims that promise a variant something. Those of the papers get its name, to keep them apart."""
    keys: dict[str | None, str] = {choice.rule.theory: choice.key for choice in variant.choices}
    for claim in variant.promises:
        if claim.promise:
            key = keys.get(claim.promise.subject)
            yield replace(claim, key=f"{claim.key}-{key}", source=f"{claim.source}, for {key}") if key else claim


class TargetResults(Displayed, ByName[Result]):
    """The results for a model with several target policies, by name."""

    format = FORMAT

    @property
    def targets(self) -> Mapping[str, Result]:
        return ByName(self)

    def to_json(self) -> dict[str, Json]:
        return {"format": FORMAT, "targets": super().to_json()}
