"""What `predict` returns. Field names are the keys of its JSON; docs/reference/predict.md describes each."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from theorems.linalg.spectra.polynomials import Verdict
from theorems.methods.notation import RuleReading, readings
from theorems.methods.rule import Rule
from theorems.model.schedule import Schedule
from theorems.runs.sampled import Ground, LargerSteps, SampledRuns
from theorems.runs.thresholds import Sought
from verify.models.model import Model
from verify.results.display import Plotted
from verify.results.expectations import Expectation, run_facts
from verify.results.records import ByName, Json, Record, fields_to_json, to_json
from verify.results.traces import Walk
from verify.results.values import Array, Enclosure, Exact, Value

if TYPE_CHECKING:
    import pandas

FORMAT = "tdverify-predict/1"
FailureCause = Literal["limit", "internal error"]


@dataclass(frozen=True)
class ExpectedErrors(Record):
    """The expected squared value error after each number of steps. Past the range of floats it is infinite."""

    times: tuple[int, ...]
    errors: tuple[float, ...] = field(repr=False)
    standard_errors: tuple[float, ...] | None = field(default=None, repr=False)
    """None unless the curve is sampled."""


@dataclass(frozen=True)
class Trial(Record):
    """What one choice of step sizes does."""

    step_sizes: str
    mean_square_stable: bool | None
    """None if it is undecided, the steps diminish, or the method learns nothing."""
    final_error: float | None
    standard_error: float | None
    """Of `final_error`, if that is sampled."""
    schedule: Schedule = field(compare=False, repr=False)

    @property
    def step(self) -> Exact | None:
        """None if the steps diminish."""
        return None if self.schedule.exponent else Exact.of(self.schedule.scale)


@dataclass(frozen=True)
class AmplifyingCycle(Record):
    cycle: Walk
    trace: str
    gain: Exact


@dataclass(frozen=True)
class StableSteps(Record):
    """Every step above 0 from `low` to `high` is proved mean-square stable. `high` may be infinite, or equal `low`."""

    low: Exact
    high: Exact | float


@dataclass(frozen=True)
class ParameterThreshold(Record):
    """The least or largest of the values tried, for a parameter of a method, at which the step is stable."""

    parameter: str
    sought: Sought
    value: Exact | None
    """None if none of them is."""
    complete: bool
    """Whether every value before it that the parameter can take is proved not to be stable."""
    unstable: tuple[Exact, ...]
    """The values before it that are proved not to be stable, in ascending order."""
    undecided: tuple[Exact, ...]
    whole: bool = field(compare=False, repr=False)
    """Whether the parameter is a whole number."""


@dataclass(frozen=True)
class MethodPrediction(Record):
    """The fields from `step_sizes` on are about the step sizes given, or about the best of several."""

    title: str
    method: str
    """The key, less the size of the batch where several were given."""
    batch: int | None
    threshold: ParameterThreshold | None
    """If one was asked for. The other fields are then for the value that was found, if any was."""
    stability: Verdict | None
    """Of the mean update. None if that is not known, or if the method learns nothing."""
    neutral_directions: int
    """How many directions no update reads, and the error does not drift along. Stability leaves them aside."""
    modes: int | None
    why_no_modes: str | None
    largest_step: Value | float | None
    """An enclosure; 0 if steps as small as you like are unstable; infinite if none is; None if it is undecided."""
    ground: Ground
    stable_up_to: Exact | None
    by_norms: bool
    """Whether `stable_up_to` comes from bounds on norms. It is then cautious, and no certificate covers it."""
    cut_short: bool
    """Whether the search for the largest step ran out of its budget, which `digits` lifts."""
    unstable_at: Exact | None
    larger_steps: LargerSteps | None
    """Where `largest_step` is 0, what is known of the steps that are not small."""
    stable_ranges: tuple[StableSteps, ...]
    unstable_steps: tuple[Exact, ...]
    """Those just outside the first stretch of stable steps that are proved not to be stable."""
    single_steps: tuple[Exact, ...]
    """The steps that were decided one at a time, which no certificate covers."""
    estimated_range: tuple[float, float] | None
    """That stretch as floats find it, where it is not proved throughout."""
    amplifying_cycle: AmplifyingCycle | None
    estimated_step: float | None
    """Where `largest_step` is undecided: the end of `estimated_range`, or else from simulation."""
    initial_error: float | None
    fixed_point_error: float | None
    eigenvalues: tuple[complex, ...]
    mean_step: float | None
    """The largest step that the mean update alone would allow."""
    slowest_rate: Enclosure | None
    least_c1: Enclosure | None
    covariance: Array | None
    why_no_covariance: str | None
    value_variance: float | None
    """The covariance as it shows in the squared value error."""
    steps_for_accuracy: int | None
    trials: tuple[Trial, ...]
    best_step: Exact | None
    step_sizes: str | None
    mean_square_stable: bool | None
    steady_error: float | None
    final_error: float | None
    curve: ExpectedErrors | None
    sampled_runs: int | None
    """If the curve and the final errors are sampled and not computed, the number of runs that they average."""
    slow_mean: bool = field(compare=False, repr=False)
    """Whether the mean update is only that of the slow weights, for small steps."""
    ignores_lambda: bool = field(compare=False, repr=False)
    """Whether it is a built-in method that never reads λ, although it was given one that is not 0."""
    rule: Rule = field(compare=False, repr=False)
    label: str = field(compare=False, repr=False)
    """The key, less any λ or discount of the method's own."""
    certified_name: str = field(compare=False, repr=False)
    """The key, with the value of any parameter that was sought."""
    setting: Mapping[str, Exact] = field(compare=False, repr=False)
    """That λ and discount."""
    runs: SampledRuns | None = field(compare=False, repr=False)
    """It holds the witnesses. Renderers never read it, and a pickled copy has none."""

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"runs": None}

    def to_json(self) -> dict[str, Json]:
        eigenvalues = [{"real": value.real, "imaginary": value.imag} for value in self.eigenvalues]
        return fields_to_json(self) | {"eigenvalues": eigenvalues}


@dataclass(frozen=True, repr=False)
class Prediction(Plotted, Record):
    """What the sampled runs of some methods do on one model. `methods` has a `MethodPrediction` for each."""

    format: str
    name: str
    target: str
    steps: int | None
    step_sizes: tuple[str, ...]
    batches: tuple[int | None, ...]
    """None stands for one trajectory."""
    accuracy: Exact
    methods: ByName[MethodPrediction]
    unavailable: Mapping[str, str]
    """The methods that are left out, each with the reason."""
    failed: Mapping[str, FailureCause]
    """Those of them that are defined on this model, but whose answer could not be computed."""
    notes: tuple[str, ...]
    model: Model = field(compare=False, repr=False)

    @property
    def readings(self) -> tuple[RuleReading, ...]:
        """The equations that were read from any rules of your own."""
        return readings({key: x.rule for key, x in self.methods.items()}, self.model.problem(self.target))

    def to_json(self) -> dict[str, Json]:
        return fields_to_json(self) | {"readings": to_json(self.readings)}

    def failures(self, expected: Expectation) -> list[str]:
        """What was found instead, at each step size at which a claim on mean-square stability is not met."""
        named = [x for x in self.methods.values() if x.method == expected.subject]
        own = [x for x in self.methods.values() if x.rule.name == expected.subject and not x.rule.source]
        if not (methods := named or own):
            return [str(expected.unmet_by([]))]
        return [
            f"{failure} with step {trial.step_sizes}" + (f" and batches of {method.batch}" if method.batch else "")
            for method in methods
            for trial in method.trials
            if (failure := expected.unmet_by(run_facts(trial.mean_square_stable, method.ground)))
        ]

    def to_pandas(self) -> "pandas.DataFrame":
        """A DataFrame with a row for each method and step size. If any error is sampled, it has `standard_error`."""
        import pandas

        trials = [(key, trial) for key, method in self.methods.items() for trial in method.trials]
        rows = [
            (key, x.step_sizes, math.nan if x.step is None else float(x.step), x.mean_square_stable, x.final_error)
            for key, x in trials
        ]
        columns = ["method", "step_sizes", "step", "mean_square_stable", "final_error"]
        table = pandas.DataFrame(rows, columns=columns).astype({"final_error": float})
        if any(method.sampled_runs for method in self.methods.values()):
            table["standard_error"] = pandas.Series([x.standard_error for _, x in trials], dtype=float)
        return table
