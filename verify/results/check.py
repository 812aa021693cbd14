"""What `check` returns. Field names are the keys of its JSON; docs/reference/check.md describes each."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from theorems.claims.claim import Claim
from theorems.claims.coverage import Coverage
from theorems.errors import InputError
from theorems.linalg.numbers.block import Block
from theorems.linalg.spectra.polynomials import Verdict
from theorems.mean.analysis import Analysis
from theorems.mean.dynamics import NEVER_UPDATED, MeanVerdict
from theorems.mean.fit import Fit
from theorems.methods.rule import Rule
from theorems.model.finite import FiniteModel
from verify.models.methods import Choice
from verify.models.model import Model, Problem
from verify.results.deferred import Deferring
from verify.results.display import Displayed
from verify.results.traces import MethodTrace, TracesResult
from verify.results.values import (
    Array,
    ByName,
    Exact,
    Subscriptable,
    Value,
    fields_to_json,
    to_json,
    value_of,
)

FORMAT = "tdverify-check/1"
FITTED_EXACT_BITS = 70_000


@dataclass(frozen=True)
class Witness:
    """A vector x ≠ 0 and the value of xᵀCx, which is not negative."""

    vector: Array
    value: Value


@dataclass(frozen=True)
class Divergence:
    """The fastest-growing mode of the mean path. These figures are approximate; the verdict does not rest on them."""

    rate: str
    """θ grows like exp(rate × the sum of the step sizes). A decimal, which may lie outside the range of floats."""
    frequency: str
    direction: tuple[float, ...]


@dataclass(frozen=True)
class SlowConvergence(Subscriptable):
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
class AnyFeaturesResult(Subscriptable):
    """What holds for every Φ with which the method updates at all. None is undecided."""

    stable: bool | None
    can_diverge: bool | None
    """Whether it is unstable for some Φ."""
    feature: Array | None
    """A single feature, over the states, with which it is unstable if `can_diverge` and otherwise marginal."""
    reason: str


@dataclass(frozen=True)
class MeanSquareResult(Subscriptable):
    """Whether the constant step that was given is mean-square stable. None is undecided."""

    stable: bool | None
    ground: str
    neutral_directions: int = 0
    """How many directions it leaves aside, because no update reads them and the error does not drift along them."""


@dataclass(frozen=True)
class MethodResult(Subscriptable, Deferring):
    """Vectors and matrices cover all the weights, θ first."""

    title: str
    weights: tuple[str, ...]
    C: Array
    b: Array
    negative_definite: bool
    negative_semidefinite: bool | None
    """None only where enclosures cannot tell, for a method with several weights."""
    witness: Witness | None
    rank: int
    """The dimension of W, the span of the weighted features."""
    definite_on_span: bool
    stability: Verdict
    stable_up_to_constant: bool
    """With average reward: marginal only by a mode that shifts all the values alike."""
    bounded: bool
    divergence: Divergence | None
    time_scale: SlowConvergence | None
    """None unless the mean path converges, and takes a million steps or more to do so."""
    fixed_points: Literal["none", "one", "many"]
    fixed_point: Array | None
    null_space: Array
    """Its rows span the null space of C."""
    limit: Array | None
    traces: ByName[MethodTrace] | None
    coverage: Coverage
    any_features: AnyFeaturesResult | None = field(default=None, kw_only=True)
    """None unless it was asked for."""
    mean_square: MeanSquareResult | None = field(default=None, kw_only=True)
    """None unless the step size is a constant, and the model has sampled runs."""
    rule: Rule = field(compare=False, repr=False)
    """As it was run, which for a partial target may be weighted by interest."""
    choice: Choice = field(compare=False, repr=False)
    """As it was asked for. Any command takes this among its `methods`."""
    updating_traces: tuple[str, ...] = field(compare=False, repr=False)
    """Those that the increments read."""
    held_trace: tuple[str, Exact] | None = field(compare=False, repr=False)
    """The name and bound of a trace of the method that only the time limit holds."""
    _fit: Fit | None = field(compare=False, repr=False)
    _features: Block = field(compare=False, repr=False)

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

    def to_json(self) -> dict[str, Any]:
        return fields_to_json(self) | {
            "error": to_json(self.error),
            "fixed_point_error": to_json(self.fixed_point_error),
            "fitted_values": to_json(self.short_fitted_values),
        }


@dataclass(frozen=True)
class EmphaticResult(MethodResult):
    follow_on: Array
    emphasis: Array
    emphasized_states: tuple[str, ...]
    interest_rank: int
    """The rank of the features of the states with positive interest. `rank` is that of the emphasized ones."""


class Methods(Mapping[str, MethodResult]):
    """Results under the methods as they were typed. `methods.td` is `methods["td"]`.

    A default method that the model does not admit, such as `etd` on an interval, is None and not among the keys.
    """

    def __init__(self, found: Mapping[str, MethodResult], defaults: Iterable[str] = ()) -> None:
        self._found = dict(found)
        self._absent = [key for key in defaults if key not in found]

    def __getitem__(self, key: str) -> Any:
        if key in self._found or key in self._absent:
            return self._found.get(key)
        # A rule that came from a file also answers to its own name.
        namesakes = [method for method in self._found.values() if method.rule.name == key and not method.rule.source]
        if len(namesakes) != 1:
            raise KeyError(key)
        return namesakes[0]

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key] if not key.startswith("_") else object.__getattribute__(self, key)
        except KeyError:
            raise AttributeError(f"no method called {key} was checked. The keys are {list(self)}.") from None

    def __contains__(self, key: object) -> bool:
        return key in self._found

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)

    def __repr__(self) -> str:
        return repr({key: method.verdict for key, method in self.items()})

    def changed(self, found: Mapping[str, MethodResult]) -> "Methods":
        return Methods(found, self._absent)

    @property
    def emphatic(self) -> EmphaticResult | None:
        """Yu's emphatic method with the model's own λ and discount, if it was checked."""
        return next((x for key, x in self.items() if isinstance(x, EmphaticResult) and key == x.rule.name), None)

    def to_json(self) -> dict[str, Any]:
        return {key: to_json(self[key]) for key in (*self, *self._absent)}

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each method. Errors are floats, and NaN where there is none."""
        import pandas

        errors = ("error", "fixed_point_error")
        rows = {
            key: {name: method[name] for name in ("stability", "negative_definite", "fixed_points")}
            | {name: None if (value := getattr(method, name)) is None else float(value) for name in errors}
            for key, method in self.items()
        }
        return pandas.DataFrame.from_dict(rows, orient="index").astype(dict.fromkeys(errors, float))


@dataclass(frozen=True, repr=False)
class Result(Subscriptable, Deferring, Displayed):
    """This is what `check` finds for one target policy. Its attributes have the names of the keys of its JSON."""

    format: str
    name: str
    target: str
    form: str
    arithmetic: Literal["exact", "certified"]
    states: tuple[str, ...]
    """For an interval, the powers of x whose coefficients the vectors hold."""
    dropped_states: tuple[str, ...]
    changes: tuple[str, ...]
    notes: tuple[str, ...]
    stationary: Array | None
    weighting: Array | None
    """The given weighting, if there is one in place of `stationary`."""
    true_values: Array | None
    average_reward: Value | None
    methods: Methods
    unavailable: Mapping[str, str]
    """Why each default method, or each of `all`, that is missing from `methods` has no mean update here."""
    traces: TracesResult | None
    step_sizes: str
    ledger: tuple[Claim, ...]
    model: Model = field(compare=False, repr=False)
    problem: Problem = field(compare=False, repr=False)
    """The model as it was checked: with this target, and without the dropped states."""
    analysis: Analysis = field(compare=False, repr=False)
    """For commands that carry on from a check. Renderers never read it."""
    analyses: Mapping[str, Analysis] = field(compare=False, repr=False)
    """The same for each method, which may have a λ or a discount of its own."""
    _fit: Fit | None = field(compare=False, repr=False)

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
        """What the command prints with --details."""
        return self._view.details()

    def to_pandas(self) -> Any:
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

    def to_dict(self) -> dict[str, Any]:
        return fields_to_json(self) | {"best_error": to_json(self.best_error)}


@dataclass(frozen=True, eq=False, repr=False)
class TargetResults(Displayed, Mapping[str, Result]):
    """The results for a model with several target policies, by name."""

    targets: Mapping[str, Result]

    def __getitem__(self, name: str) -> Result:
        return self.targets[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.targets)

    def __len__(self) -> int:
        return len(self.targets)

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, "targets": {name: result.to_dict() for name, result in self.items()}}
