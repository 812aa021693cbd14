"""What a simulation returns. Estimates are floats, or mpmath numbers when `digits` is given."""

from dataclasses import dataclass, field
from math import isfinite
from typing import Any, Literal

from theorems.methods.notation import RuleReading
from verify.results.display import Plotted
from verify.results.projection import RestPointResult
from verify.results.records import Json, Record, fields_to_json, to_json
from verify.results.values import Array, Exact

Verdict = Literal["agrees", "disagrees", "inconclusive"]
Vector = tuple[Any, ...]
"""Of floats, or of mpmath's numbers."""
FALSE_ALARM = 1e-3
"""The probability that the long-run check faults correct code, and the same for the check of θ."""


@dataclass(frozen=True)
class History(Record):
    """For pictures: the error at some times, and the largest entry of the trace in equal windows."""

    times: tuple[int, ...]
    errors: tuple[float, ...]
    window_ends: tuple[int, ...]
    peaks: tuple[float, ...]
    value_errors: tuple[float, ...]
    """At the times of the learning curve."""


@dataclass(frozen=True)
class Run(Record):
    """The end of one run, or its last finite values if it overflowed at step `diverged_at`."""

    diverged_at: int | None
    theta: Vector
    other_weights: Vector
    """Those after θ, end to end in the order declared."""
    C: tuple[Vector, ...] | None
    b: Vector | None
    error: float | None
    """The largest error in C and b, or in θ, as a share of the largest exact entry. None if θ has no limit."""
    value_error: float | None
    """The squared error of Φθ, weighted by d∘i, normalised. None after an overflow, or with no true values."""
    peak_trace: float
    history: History = field(compare=False, repr=False)


@dataclass(frozen=True)
class ExactMean(Record):
    """The exact side. `theta` is that of the fixed point of least norm for least squares, and otherwise the limit."""

    C: Array
    b: Array
    theta: Array | None
    stability: str
    value_error: float | None
    rest_points: tuple[RestPointResult, ...] | None = None
    """For a constrained θ, as `check` lists them."""


@dataclass(frozen=True)
class ClipBias(Record):
    """Proved bounds on how far a clip moves the limit of any entry of C, and of b. None where none was found."""

    C: Exact | None
    b: Exact | None


@dataclass(frozen=True)
class ExactCheck(Record):
    outcome: Literal["equal", "different", "skipped"]
    reason: str
    horizon: int = 0
    paths: int = 0


@dataclass(frozen=True)
class RoundingCheck(Record):
    steps: int
    digits: int
    surviving_digits: float
    reason: str


@dataclass(frozen=True)
class EstimatedEntry(Record):
    """One entry of C or b: its exact mean, and an interval for the mean that the runs really have."""

    name: str
    exact: float
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class MeanComparison(Record):
    """With the trace in full, or truncated at `depth`. Errors of `resolution` and above would have been seen."""

    depth: int | None
    verdict: Verdict
    resolution: float
    entries: tuple[EstimatedEntry, ...]
    telling: EstimatedEntry
    """The entry furthest outside its interval, or if there is none the one with the widest."""


@dataclass(frozen=True)
class LongRunCheck(Record):
    verdict: Verdict
    reason: str
    runs: int = 0
    steps: int = 0
    comparisons: tuple[MeanComparison, ...] = ()
    tails: str = ""
    left_out: float | None = None
    """The share of the mean that the verdict is silent on, because the check truncated the trace."""


@dataclass(frozen=True)
class WeightsCheck(Record):
    """Of the first `steps` steps. Errors of `resolution` and above, in how far θ moves, would have been seen."""

    verdict: Verdict | Literal["skipped"]
    reason: str
    runs: int = 0
    steps: int = 0
    resolution: float | None = None


@dataclass(frozen=True)
class LearningCurve(Record):
    """The squared value error after each of some numbers of steps."""

    times: tuple[int, ...]
    sampled: tuple[float, ...]
    """The average of the runs."""
    predicted: tuple[float, ...]
    """Its expectation, for as many of the times as it was computed."""

    @property
    def expected(self) -> float | None:
        """At the last step, if that was computed and is within the range of floats."""
        return self.predicted[-1] if len(self.predicted) == len(self.times) and isfinite(self.predicted[-1]) else None


@dataclass(frozen=True)
class Simulation(Plotted, Record):
    """What `simulate` found: its verdict, the runs that were asked for, and each cross-check."""

    model: str
    target: str
    method: str
    title: str
    least_squares: bool
    verdict: Verdict
    reason: str
    left_out: float | None
    """The share of the mean that an `agrees` did not test: 0 unless it is for a truncated trace. Otherwise None."""
    diverged_at: int | None
    """The earliest step at which a run overflowed."""
    steps: int
    batch: int | None
    """The independent transitions that each step averages. None for one trajectory."""
    seed: int
    step_sizes: str
    digits: int | None
    truncate: int | None
    clip: float | None
    clip_bias: ClipBias | None
    """None unless there is a clip, on the trace of TD(λ) in a finite model."""
    radius: float | None
    within: str | None
    psi: str | None
    """If this is not None, each run's b is the average G of the trace times this ψ, and the exact b is its limit."""
    notes: tuple[str, ...]
    prediction: ExactMean | None
    """None for a rule that has no mean update."""
    runs: tuple[Run, ...]
    exact_check: ExactCheck
    rounding_check: RoundingCheck
    long_run_check: LongRunCheck
    weights_check: WeightsCheck | None
    """None for least squares, as is `curve`."""
    curve: LearningCurve | None
    readings: tuple[RuleReading, ...] = field(default=(), kw_only=True)
    """The equations that were read from any rules of your own."""

    def to_json(self) -> dict[str, Json]:
        return _with_decimals(fields_to_json(self), self.digits)


def _with_decimals(data: Json, digits: int | None) -> Json:
    """The same JSON, with each of mpmath's numbers as a decimal string."""
    if isinstance(data, dict):
        return {key: _with_decimals(value, digits) for key, value in data.items()}
    if isinstance(data, list):
        return [_with_decimals(value, digits) for value in data]
    if not hasattr(data, "_mpf_"):
        return data
    return data.context.nstr(data, digits) if data.context.isfinite(data) else to_json(float(data))
