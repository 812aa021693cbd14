"""What was computed about one method's sampled runs, in public numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from flint import fmpq

from theorems.errors import LimitError
from theorems.linalg.numbers.arrays import to_float
from theorems.mean.analysis import Progress
from theorems.methods.notation import leaves_out_lambda
from theorems.model.schedule import Schedule
from theorems.runs.amplification import Amplification
from theorems.runs.best_step import steps_to_try
from theorems.runs.covariance import NoCovarianceError, SlowCovarianceError
from theorems.runs.sampled import SampledRuns
from theorems.runs.thresholds import Sought, threshold
from theorems.runs.windows import Window
from verify.models.methods import Choice
from verify.results.prediction import (
    AmplifyingCycle,
    ExpectedErrors,
    MethodPrediction,
    ParameterThreshold,
    StableSteps,
    Trial,
)
from verify.results.traces import Walk
from verify.results.values import Enclosure, Exact, Value, as_flint, optional_array
from verify.support.spelling import option

if TYPE_CHECKING:
    from verify.simulation.sampled_curves import SampledCurves

ACCURACY = fmpq(1, 100)
_MOST_SAMPLED_POINTS = 60
_OF_THE_MODEL = {"lambda_": "λ", "discount": "discount"}


@dataclass(frozen=True)
class Question:
    """What `predict` asks of each method. With `steps` and no `schedules`, the best constant step is sought."""

    schedules: Sequence[Schedule] = ()
    steps: int | None = None
    points: int = 200
    accuracy: fmpq = ACCURACY
    exact: bool | None = None
    estimate: bool = True
    sought: tuple[Sought, str] | None = None
    """The parameter whose least or largest stable value is wanted. There is then one constant step."""
    batches: Sequence[int | None] = (None,)
    digits: int | None = None
    quickly: bool = True
    """Whether to leave out a covariance that would be slow."""

    @property
    def times(self) -> list[int]:
        """Every step, or else about `points` of them, evenly spread on a logarithmic axis."""
        assert self.steps is not None
        if self.steps <= self.points:
            return list(range(self.steps + 1))
        return sorted({0, *np.geomspace(1, self.steps, self.points).round().astype(int).tolist()})


def method_prediction(choice: Choice, runs: SampledRuns, question: Question, progress: Progress) -> MethodPrediction:
    key = choice.key

    def announce(stage: str) -> None:
        progress(f"{stage} of {key}")

    found = None if question.sought is None else _threshold(runs, question, progress)
    if found and found.value is not None:
        runs = runs.with_parameter(found.parameter, as_flint(found.value))
        choice = with_setting(choice, found.parameter, str(as_flint(found.value)))
    announce("Listing the modes")
    # The curves come first, because they are what may be past a limit.
    tried = _TriedSteps(runs, question, announce)
    chosen, curve, steady_error = tried.chosen, tried.curve(), tried.steady_error()
    announce("Estimating the largest step")
    proved, largest = runs.largest_step, _largest_step(runs)
    bracket = runs.single_bracket if largest is None else (None, None)
    estimated = _estimated_step(runs) if question.estimate and largest is None and not proved.ranges else None
    singles = runs.single_verdicts
    unstable = {*(x.step for x in proved.expansions), *(x for x, stable in singles.items() if not stable)}
    announce("Computing the covariance")
    try:
        covariance, why_no_covariance = runs.covariance(question.exact), None
    except SlowCovarianceError as error:
        covariance, why_no_covariance = None, f"{error}, but {option('full', True)} computes it"
    except NoCovarianceError as error:
        covariance, why_no_covariance = None, str(error)
    variance = None if covariance is None else runs.value_variance(covariance)
    rate = runs.slowest_rate
    return MethodPrediction(
        title=choice.title + batch_words(runs.batch, question),
        method=key,
        batch=runs.batch,
        threshold=found,
        stability=None if runs.stability is None or runs.never_learns else runs.stability.verdict,
        neutral_directions=runs.neutral_directions,
        modes=None if runs.listing is None else runs.listing.modes.count,
        why_no_modes=runs.why_no_modes,
        largest_step=largest,
        ground=proved.ground,
        stable_up_to=Exact.of(proved.low) if proved.low else None,
        by_norms=proved.by_norms,
        cut_short=proved.cut_short,
        unstable_at=Exact.of(runs.unstable_at) if runs.unstable_at else None,
        larger_steps=runs.larger_steps,
        stable_ranges=tuple(
            StableSteps(Exact.of(low), math.inf if high is None else Exact.of(high)) for low, high in runs.stable_ranges
        ),
        unstable_steps=tuple(map(Exact.of, sorted(unstable))),
        single_steps=tuple(map(Exact.of, sorted(singles))),
        estimated_range=(0, float(bracket[0])) if bracket[0] and bracket[1] else _estimated_range(proved.window),
        amplifying_cycle=_amplifying_cycle(runs),
        estimated_step=estimated,
        initial_error=runs.error_at(runs.initial_weights),
        fixed_point_error=None if runs.centre is None else runs.error_at(runs.centre),
        eigenvalues=runs.eigenvalues,
        mean_step=runs.mean_step,
        slowest_rate=Enclosure.of(*rate) if rate else None,
        # Steps c₁/t reach the rate 1/t in the squared error only if c₁ > 1/(2 × the slowest rate).
        least_c1=Enclosure.of(1 / (2 * rate[1]), 1 / (2 * rate[0])) if rate else None,
        covariance=optional_array(covariance),
        why_no_covariance=why_no_covariance,
        value_variance=None if variance is None else to_float(variance),
        steps_for_accuracy=None if variance is None else int((variance / question.accuracy**2).ceil()),
        trials=tried.trials,
        best_step=None if tried.single or chosen is None else chosen.step,
        step_sizes=None if chosen is None else chosen.step_sizes,
        mean_square_stable=None if chosen is None else chosen.mean_square_stable,
        steady_error=steady_error,
        final_error=None if chosen is None else chosen.final_error,
        curve=curve,
        sampled_runs=tried.sampled.runs if tried.sampled and tried.trials else None,
        slow_mean=runs.reduced,
        ignores_lambda=leaves_out_lambda(runs.rule, runs.model),
        rule=runs.rule,
        label=choice.label + batch_words(runs.batch, question),
        certified_name=choice.key,
        setting={_OF_THE_MODEL[name]: Exact.of(value) for name, value in sorted(choice.overrides.items())},
        runs=runs,
    )


def batch_words(batch: int | None, question: Question) -> str:
    """What tells a method from itself with another size of batch, if several were given."""
    if len(question.batches) == 1:
        return ""
    return ", trajectory" if batch is None else f", batch {batch}"


def with_setting(choice: Choice, name: str, value: str) -> Choice:
    """Under the key and title that say so. Its rule is not changed."""
    others = [x for x in choice.settings.split(",") if x and x.partition("=")[0].strip() != name]
    method = choice.key.strip().removesuffix(choice.settings).rstrip(": ")
    settings = ",".join([*others, f"{name}={value}"])
    return replace(choice, key=f"{method}:{settings}", settings=settings)


def _threshold(runs: SampledRuns, question: Question, progress: Progress) -> ParameterThreshold:
    assert question.sought is not None
    sought, name = question.sought
    found = threshold(runs, name, sought, question.schedules[0].scale, progress)
    before = sorted(x for x in found.verdicts if found.value is None or (x < found.value) == (sought == "least"))
    unstable, undecided = (tuple(Exact.of(x) for x in before if found.verdicts[x] is kind) for kind in (False, None))
    value = None if found.value is None else Exact.of(found.value)
    return ParameterThreshold(name, sought, value, found.complete, unstable, undecided, found.whole)


def _estimated_step(runs: SampledRuns) -> float | None:
    """The highest single step that is proved stable, if the next is proved not to be. Otherwise from simulation."""
    low, high = runs.single_bracket
    return float(low) if low and high else runs.estimated_step


def _estimated_range(window: Window | None) -> tuple[float, float] | None:
    return None if window is None or window.proved else (window.low, window.high or math.inf)


def _largest_step(runs: SampledRuns) -> Value | float | None:
    proved = runs.largest_step
    if proved.infinite:
        return math.inf
    if proved.high == 0:
        return Exact(0)
    return Enclosure.of(proved.low, proved.high) if proved.low and proved.high and not proved.by_norms else None


def _amplifying_cycle(runs: SampledRuns) -> AmplifyingCycle | None:
    if not isinstance(witness := runs.largest_step.witness, Amplification):
        return None
    return AmplifyingCycle(Walk.of(runs.model, witness.cycle), witness.trace, Exact.of(witness.gain))


class _TriedSteps:
    """A trial of each step size that was given, or of those that the search for the best one tries.

    `chosen` is the only trial, or else the one with the least finite error at the end of the run.
    """

    def __init__(self, runs: SampledRuns, question: Question, progress: Progress) -> None:
        self._runs, self._question, self._progress = runs, question, progress
        self._followed: dict[tuple[Schedule, bool], ExpectedErrors] = {}
        self._curves = None if question.steps is None else runs.curves
        self.sampled = _sampled_curves(runs, question)
        self.single = len(question.schedules) == 1
        progress("Proving the largest step")
        schedules = question.schedules or self._searched()
        for schedule in schedules:
            if not schedule.exponent:
                runs.require_defined(schedule.scale)
        finals = [self._final_error(schedule) for schedule in schedules]
        # Once the ranges are proved, a step inside them needs no proof of its own.
        progress("Proving the largest step")
        _ = runs.largest_step
        progress("Deciding the mean-square stability")
        self.trials = tuple(
            Trial(str(x), None if x.exponent else runs.mean_square(x.scale).stable, *final, x)
            for x, final in zip(schedules, finals, strict=True)
        )
        finite = [trial for trial in self.trials if trial.final_error is not None and trial.final_error < math.inf]
        best = min(finite, key=lambda trial: trial.final_error or 0, default=None)
        self.chosen = self.trials[0] if self.single else best

    def curve(self) -> ExpectedErrors | None:
        if self.chosen is None or self.chosen.final_error is None:
            return None
        return self._errors(self.chosen.schedule, whole=True)

    def steady_error(self) -> float | None:
        if self.chosen is None:
            return None
        settles = self.chosen.mean_square_stable or (self._runs.never_learns and self.chosen.step is not None)
        return self._runs.steady_error(self.chosen.schedule.scale) if settles else None

    def _searched(self) -> list[Schedule]:
        steps, runs = self._question.steps, self._runs
        if steps is None or not (self._curves or self.sampled):
            return []
        largest = _estimated_step(runs) if self.sampled else runs.largest_step.highest_stable
        if not largest:
            return []
        reach = steps * max(map(abs, runs.eigenvalues), default=0)
        tried = steps_to_try(lambda x: self._errors(Schedule.constant(x), False).errors[-1], float(largest), reach)
        return [Schedule.constant(step) for step in tried]

    def _final_error(self, schedule: Schedule) -> tuple[float | None, float | None]:
        """With its standard error, if it is sampled."""
        if not (self._curves or self.sampled):
            return None, None
        curve = self._errors(schedule, whole=self.single or (bool(schedule.exponent) and not self.sampled))
        return curve.errors[-1], curve.standard_errors[-1] if curve.standard_errors else None

    def _errors(self, schedule: Schedule, whole: bool) -> ExpectedErrors:
        """The expected error at every time of the curve if `whole`, and otherwise just at its end."""
        if (schedule, whole) not in self._followed:
            self._followed[schedule, whole] = self._follow(schedule, whole)
        return self._followed[schedule, whole]

    def _follow(self, schedule: Schedule, whole: bool) -> ExpectedErrors:
        question = self._question
        assert question.steps is not None
        if self.sampled:
            question = replace(question, points=min(question.points, _MOST_SAMPLED_POINTS))
        times = tuple(question.times) if whole else (question.steps or 0,)
        self._progress(f"{'Sampling' if self.sampled else 'Following'} the learning curves")
        if self.sampled:
            errors, standard_errors = self.sampled.errors(schedule, times)
            return ExpectedErrors(times, tuple(errors.tolist()), tuple(standard_errors.tolist()))
        assert self._curves is not None
        return ExpectedErrors(times, tuple(self._curves.errors(schedule, times, quickly=not self.single).tolist()))


def _sampled_curves(runs: SampledRuns, question: Question) -> "SampledCurves | None":
    """Where a curve is asked for and cannot be computed, unless the simulator cannot afford it either."""
    if not question.estimate or question.steps is None or runs.listing is not None or runs.analysis.fit is None:
        return None
    if not (question.schedules or _estimated_step(runs)):
        return None
    from verify.simulation.sampled_curves import SampledCurves

    try:
        found = SampledCurves(runs.analysis, runs.rule, runs.batch, question.steps)
    except LimitError:
        return None
    return found if found.runs else None
