"""What was computed about one method's sampled runs, in public numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from flint import fmpq

from theorems.linalg.numbers.arrays import to_float
from theorems.mean.analysis import Progress
from theorems.model.schedule import Schedule
from theorems.runs.amplification import Amplification
from theorems.runs.best_step import steps_to_try
from theorems.runs.covariance import NoCovarianceError
from theorems.runs.sampled import SampledRuns
from verify.models.methods import Choice
from verify.results.prediction import AmplifyingCycle, ExpectedErrors, MethodPrediction, Trial
from verify.results.traces import Walk
from verify.results.values import Enclosure, Exact, Value, optional_array

ACCURACY = fmpq(1, 100)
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

    @property
    def times(self) -> list[int]:
        """Every step, or else about `points` of them, evenly spread on a logarithmic axis."""
        assert self.steps is not None
        if self.steps <= self.points:
            return list(range(self.steps + 1))
        return sorted({0, *np.geomspace(1, self.steps, self.points).round().astype(int).tolist()})


def method_prediction(choice: Choice, runs: SampledRuns, question: Question, progress: Progress) -> MethodPrediction:
    def announce(stage: str) -> None:
        progress(f"{stage} of {choice.key}")

    announce("Listing the modes")
    # The curves come first, because they are what may be past a limit.
    tried = _TriedSteps(runs, question, announce)
    chosen, curve, steady_error = tried.chosen, tried.curve(), tried.steady_error()
    announce("Estimating the largest step")
    proved, largest = runs.largest_step, _largest_step(runs)
    estimated = runs.estimated_step if question.estimate and largest is None else None
    announce("Computing the covariance")
    try:
        covariance, why_no_covariance = runs.covariance(question.exact), None
    except NoCovarianceError as error:
        covariance, why_no_covariance = None, str(error)
    variance = None if covariance is None else runs.value_variance(covariance)
    rate = runs.slowest_rate
    return MethodPrediction(
        title=choice.title,
        stability=None if runs.stability is None or runs.never_learns else runs.stability.verdict,
        neutral_directions=runs.neutral_directions,
        modes=None if runs.listing is None else runs.listing.modes.count,
        why_no_modes=runs.why_no_modes,
        largest_step=largest,
        ground=proved.ground,
        stable_up_to=Exact.of(proved.low) if proved.low else None,
        unstable_at=Exact.of(proved.high) if proved.high else None,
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
        rule=runs.rule,
        label=choice.label,
        setting={_OF_THE_MODEL[name]: Exact.of(value) for name, value in sorted(choice.overrides.items())},
        runs=runs,
    )


def _largest_step(runs: SampledRuns) -> Value | None:
    """An enclosure; 0 if steps as small as you like are unstable; None if it is undecided."""
    proved = runs.largest_step
    if proved.high == 0:
        return Exact(0)
    return Enclosure.of(proved.low, proved.high) if proved.low and proved.high else None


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
        self._followed: dict[tuple[Schedule, bool], list[float]] = {}
        self._curves = runs.curves
        self.single = len(question.schedules) == 1
        progress("Proving the largest step")
        schedules = question.schedules or self._searched()
        finals = [self._final_error(schedule) for schedule in schedules]
        # Once the ranges are proved, a step inside them needs no proof of its own.
        progress("Proving the largest step")
        _ = runs.largest_step
        progress("Deciding the mean-square stability")
        self.trials = tuple(
            Trial(str(x), None if x.exponent else runs.mean_square(x.scale).stable, error, x)
            for x, error in zip(schedules, finals, strict=True)
        )
        finite = [trial for trial in self.trials if trial.final_error is not None and trial.final_error < math.inf]
        best = min(finite, key=lambda trial: trial.final_error or 0, default=None)
        self.chosen = self.trials[0] if self.single else best

    def curve(self) -> ExpectedErrors | None:
        if self.chosen is None or self._curves is None:
            return None
        return ExpectedErrors(tuple(self._question.times), tuple(self._errors(self.chosen.schedule, whole=True)))

    def steady_error(self) -> float | None:
        if self.chosen is None:
            return None
        settles = self.chosen.mean_square_stable or (self._runs.never_learns and self.chosen.step is not None)
        return self._runs.steady_error(self.chosen.schedule.scale) if settles else None

    def _searched(self) -> list[Schedule]:
        steps = self._question.steps
        if steps is None or self._curves is None or not (largest := self._runs.largest_step.low):
            return []
        reach = steps * max(map(abs, self._runs.eigenvalues), default=0)
        tried = steps_to_try(lambda step: self._errors(Schedule.constant(step), False)[-1], to_float(largest), reach)
        return [Schedule.constant(step) for step in tried]

    def _final_error(self, schedule: Schedule) -> float | None:
        if self._curves is None:
            return None
        return self._errors(schedule, whole=self.single or bool(schedule.exponent))[-1]

    def _errors(self, schedule: Schedule, whole: bool) -> list[float]:
        """The expected error at every time of the curve if `whole`, and otherwise just at its end."""
        assert self._curves is not None and self._question.steps is not None
        if (schedule, whole) not in self._followed:
            self._progress("Following the learning curves")
            times = self._question.times if whole else [self._question.steps]
            self._followed[schedule, whole] = self._curves.errors(schedule, times, quickly=not self.single).tolist()
        return self._followed[schedule, whole]
