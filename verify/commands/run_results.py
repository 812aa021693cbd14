"""What was computed about one method's sampled runs, in public numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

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
from verify.results.prediction import AmplifyingCycle, Curve, MethodPrediction, Trial
from verify.results.traces import Walk
from verify.results.values import Array, Enclosure, Exact

ACCURACY = fmpq(1, 100)
_OF_THE_MODEL = {"lambda_": "λ", "discount": "discount"}


@dataclass(frozen=True)
class Question:
    """With `steps` and no `schedules`, the best constant step is searched for."""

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
    by_step_size = _by_step_size(runs, question, announce)
    announce("Estimating the largest step")
    largest = _largest_step(runs)
    estimated = runs.estimated_step if question.estimate and largest["largest_step"] is None else None
    announce("Computing the covariance")
    return MethodPrediction(
        title=choice.title,
        stability=None if runs.stability is None or runs.never_learns else runs.stability.verdict,
        neutral_directions=runs.neutral_directions,
        modes=None if runs.listing is None else runs.listing.modes.count,
        why_no_modes=runs.why_no_modes,
        **largest,
        estimated_step=estimated,
        initial_error=runs.error_at(runs.initial_weights),
        fixed_point_error=None if runs.centre is None else runs.error_at(runs.centre),
        **_rates(runs),
        **_covariance(runs, question),
        **by_step_size,
        rule=runs.rule,
        label=choice.label,
        setting={_OF_THE_MODEL[name]: Exact.of(value) for name, value in sorted(choice.overrides.items())},
        runs=runs,
    )


def _largest_step(runs: SampledRuns) -> dict[str, Any]:
    found, cycle = runs.largest_step, None
    if isinstance(witness := found.witness, Amplification):
        cycle = AmplifyingCycle(Walk.of(runs.model, witness.cycle), witness.trace, Exact.of(witness.gain))
    enclosed = Enclosure.of(found.low, found.high) if found.low and found.high else None
    return {
        "largest_step": Exact(0) if found.high == 0 else enclosed,
        "ground": found.ground,
        "stable_up_to": Exact.of(found.low) if found.low else None,
        "unstable_at": Exact.of(found.high) if found.high else None,
        "amplifying_cycle": cycle,
    }


def _rates(runs: SampledRuns) -> dict[str, Any]:
    rate = runs.slowest_rate
    return {
        "eigenvalues": runs.eigenvalues,
        "mean_step": runs.mean_step,
        "slowest_rate": rate and Enclosure.of(*rate),
        "least_c1": rate and Enclosure.of(1 / (2 * rate[1]), 1 / (2 * rate[0])),
    }


def _covariance(runs: SampledRuns, question: Question) -> dict[str, Any]:
    try:
        covariance, reason = runs.covariance(question.exact), None
    except NoCovarianceError as error:
        covariance, reason = None, str(error)
    variance = None if covariance is None else runs.value_variance(covariance)
    return {
        "covariance": None if covariance is None else Array(covariance),
        "why_no_covariance": reason,
        "value_variance": None if variance is None else to_float(variance),
        "steps_for_accuracy": None if variance is None else int((variance / question.accuracy**2).ceil()),
    }


def _by_step_size(runs: SampledRuns, question: Question, progress: Progress) -> dict[str, Any]:
    schedules, curves, steps = question.schedules, runs.curves, question.steps
    single = len(schedules) == 1

    @cache
    def errors(schedule: Schedule, whole: bool) -> list[float]:
        assert curves is not None and steps is not None
        progress("Following the learning curves")
        return curves.errors(schedule, question.times if whole else [steps], quickly=not single).tolist()

    def final_error(schedule: Schedule) -> float | None:
        return None if curves is None else errors(schedule, single or bool(schedule.exponent))[-1]

    progress("Proving the largest step")
    if steps is not None and not schedules and curves is not None and (largest := runs.largest_step.low):
        reach = steps * max(map(abs, runs.eigenvalues), default=0)
        tried = steps_to_try(lambda step: errors(Schedule.constant(step), False)[-1], to_float(largest), reach)
        schedules = [Schedule.constant(step) for step in tried]
    finals = list(map(final_error, schedules))
    # Once the ranges are proved, a step inside them needs no proof of its own.
    progress("Proving the largest step")
    _ = runs.largest_step
    progress("Deciding the mean-square stability")
    trials = tuple(
        Trial(str(x), None if x.exponent else runs.mean_square(x.scale).stable, error, x)
        for x, error in zip(schedules, finals, strict=True)
    )
    finite = [trial for trial in trials if trial.final_error is not None and trial.final_error < math.inf]
    chosen = trials[0] if single else min(finite, key=lambda trial: trial.final_error or 0, default=None)
    found: dict[str, Any] = dict.fromkeys(("step_sizes", "mean_square_stable", "steady_error", "final_error", "curve"))
    if chosen is not None:
        settles = chosen.mean_square_stable or (runs.never_learns and chosen.step is not None)
        found |= {
            "step_sizes": chosen.step_sizes,
            "mean_square_stable": chosen.mean_square_stable,
            "steady_error": runs.steady_error(chosen.schedule.scale) if settles else None,
            "final_error": chosen.final_error,
            "curve": curves and Curve(tuple(question.times), tuple(errors(chosen.schedule, True))),
        }
    return found | {"trials": trials, "best_step": None if single or chosen is None else chosen.step}
