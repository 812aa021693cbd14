"""The fourth cross-check: the weights of many runs against their predicted mean and squared error.

Both tests rest on predicted moments alone, so they hold whatever the tails. All is planned before any path is drawn.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import Floats, nonzero, to_floats
from theorems.mean.analysis import Analysis
from theorems.runs.confidence import exceeds_mean, least_half_width, mean_interval
from theorems.runs.sampled import SampledRuns, without_runs
from theorems.runs.weight_moments import WeightMoments, weight_moments
from verify.results.simulation import FALSE_ALARM, Verdict, WeightsCheck
from verify.simulation.crosschecks.exact_side import ValueErrors
from verify.simulation.engine.arithmetic import Float64
from verify.simulation.engine.learner import Algorithm
from verify.simulation.engine.paths import Sampler, Start
from verify.simulation.engine.running import Crew, weights_at
from verify.simulation.engine.settings import InitialCondition
from verify.support.decimals import percent
from verify.support.text import counted

_LARGEST_MODEL = 2_000_000
"""In edges × the square of the entries of the weights and traces."""
_BRIEF_STEPS, _BRIEF_WORK, _BRIEF_RUNS = 1000, 10**8, (50, 100, 200)
_WHOLE_WORK, _MORE_RUNS, _SAMPLED_STEPS = 10**10, (500, 1000, 2000, 5000), 10**8
_HEADROOM = 0.7
_TOO_LARGE, _TOO_SMALL = 1e200, 1e-140
"""Past these, squares leave the range of floats."""


class Unpredictable(Exception):
    """The message is a clause that says why."""


class Forecast:
    """What is predicted of an iterative algorithm from the first `state`, or a stationary one."""

    def __init__(self, analysis: Analysis, algorithm: Algorithm, state: Start) -> None:
        if reason := without_runs(analysis.problem, algorithm.method.batch):
            raise Unpredictable(reason)
        method, model = algorithm.method, analysis.problem.require_finite()
        if method.depth is not None or method.within is not None:
            raise Unpredictable("the trace is truncated" if method.within is None else "θ is constrained")
        usual = InitialCondition(None, {}).estimate(method, algorithm.estimate[0, : algorithm.width])
        if algorithm.traces or nonzero(algorithm.estimate - usual).any():
            raise Unpredictable("a trace or a second weight is given a start of its own")
        entries = sum(len(algorithm.places(leaf)) for leaf in (*method.recipe.traces, *method.recipe.estimates))
        if len(model.edges) * entries**2 > _LARGEST_MODEL:
            raise Unpredictable(f"edges × (weights + traces)² passes {_LARGEST_MODEL:,}; `predict` goes further")
        self.algorithm, self.state = algorithm, state
        try:
            start = None if state is None else np.eye(1, model.size, int(state))[0]
            self.runs = SampledRuns(analysis, method.rule, start, method.batch)
            if self.runs.listing is None or self.runs.curves is None:
                raise Unpredictable(self.runs.why_no_modes or "the model has no true values")
        except (LimitError, InputError) as error:
            raise Unpredictable(str(error).removesuffix(".")) from None
        self.modes, self.curves = self.runs.listing.modes, self.runs.curves

    def horizon(self, steps: int, thorough: bool) -> int:
        """The steps for which the moments are followed one by one."""
        if thorough and steps * self.curves.step_work <= _WHOLE_WORK:
            return steps
        return min(steps, _BRIEF_STEPS, int(float(f"{_BRIEF_WORK // self.curves.step_work + 1:.1g}")))

    def errors(self, times: Sequence[int], horizon: int) -> dict[int, float]:
        """The expected value error: at all the times where that is quick, and otherwise up to the horizon."""
        schedule, found = self.algorithm.schedule, None
        if not schedule.exponent and times[-1] > horizon and self.curves.step_work <= _BRIEF_WORK // 100:
            with suppress(LimitError):
                found = self.curves.errors(schedule, times, quickly=True, most_work=_WHOLE_WORK // 4)
        if found is None:
            found = self.curves.errors(schedule, [time for time in times if time <= horizon])
        return dict(zip(times, found.tolist(), strict=False))

    def moments(self, times: Sequence[int]) -> WeightMoments:
        sizes = Float64().step_sizes(self.algorithm.schedule, 0, times[-1])
        found = weight_moments(self.modes, self.runs.initial_weights, sizes, times)
        # A trace that reads the weights is predicted as one more weight, after those that were declared.
        return WeightMoments(*(part[:, : self.algorithm.estimate.size] for part in found))


def tested_times(horizon: int) -> list[int]:
    """The horizon, a tenth of it and a hundredth of it."""
    return sorted({max(horizon // part, 1) for part in (100, 10, 1)})


class _Expected(NamedTuple):
    """By time and weight: the mean change from the start, its standard deviation, and the mean square of rounding."""

    change: Floats
    deviation: Floats
    rounding: Floats

    @property
    def stray(self) -> Floats:
        """How far rounding alone may move a run."""
        return np.sqrt(self.rounding) + _TOO_SMALL

    def resolution(self, bars: Floats, width: int) -> float:
        """The widest error bar of θ as a share of how far its mean has moved, at the time when that is least."""
        shares = bars[:, :width].max(axis=1) / np.abs(self.change[:, :width]).max(axis=1)
        return float(np.nan_to_num(shares, nan=np.inf, posinf=np.inf).min())


def weights_check(
    forecast: Forecast,
    errors: dict[int, float],
    measure: ValueErrors,
    sampler: Sampler,
    times: Sequence[int],
    resolution: float,
    thorough: bool,
    seed: int,
    crew: Crew,
) -> WeightsCheck:
    """Make fresh runs, and test their weights at the `times`. `errors` has the predicted value error at each."""
    algorithm, moments = forecast.algorithm, forecast.moments(times)
    sizes = np.abs(moments.change) + moments.variance + moments.rounding
    if not (kept := int(np.cumprod((sizes < _TOO_LARGE).all(axis=1)).sum())):
        return WeightsCheck("skipped", f"The predicted moments of θ pass the range of floats by step {times[0]:,}.")
    times = times[:kept]
    expected = _Expected(moments.change[:kept], np.sqrt(moments.variance[:kept]), moments.rounding[:kept])
    # There is one test for each weight at each time, and one for the value error.
    risk = FALSE_ALARM / (expected.change.size + kept)
    draws = times[-1] * algorithm.method.draws
    counts = [*_BRIEF_RUNS, *(x for x in _MORE_RUNS if thorough and x * draws <= _SAMPLED_STEPS)]
    count = _enough_runs(counts, expected, algorithm.width, risk, resolution)

    crew.announce("Checking θ", count * times[-1])
    weights = weights_at(sampler, algorithm, times, count, seed, crew, forecast.state)
    first = to_floats(algorithm.estimate[0])
    low, high = _mean_change(weights - first, expected, risk)
    within = expected.resolution(np.maximum(high - expected.change, expected.change - low), algorithm.width)
    predicted = {time: errors[time] for time in times}
    fault = _wrong_mean(algorithm, times, first, expected.change, low, high) or _excess_error(
        weights[:, :, : algorithm.width], first[: algorithm.width], predicted, expected.rounding, measure, risk
    )
    if fault:
        return WeightsCheck("disagrees", fault, count, times[-1], within)
    verdict, reason = _no_fault(f"{count:,} more runs of {counted(times[-1], 'step')}", within, resolution)
    return WeightsCheck(verdict, reason, count, times[-1], within)


def _enough_runs(counts: Sequence[int], expected: _Expected, width: int, risk: float, resolution: float) -> int:
    """The first of the `counts` whose error bars will be narrow enough, or else the last."""
    for count in counts:
        bars = least_half_width(count, risk) * expected.deviation + expected.stray
        if expected.resolution(bars, width) <= _HEADROOM * resolution:
            return count
    return counts[-1]


def _mean_change(changes: Floats, expected: _Expected, risk: float) -> tuple[Floats, Floats]:
    """The ends of an interval for the mean of each weight's change, from its value in each run."""
    # By Chebyshev's inequality a correct run never lies so far out, and a run that overflowed must count as a number.
    furthest = 1e9 * (expected.deviation + expected.stray)
    samples = np.clip(changes, expected.change - furthest, expected.change + furthest).reshape(len(changes), -1)
    low, _, high = (x.reshape(furthest.shape) for x in mean_interval(samples, expected.deviation.ravel(), risk))
    return low - expected.stray, high + expected.stray


def _wrong_mean(
    algorithm: Algorithm, times: Sequence[int], first: Floats, change: Floats, low: Floats, high: Floats
) -> str | None:
    """A sentence on the first weight whose predicted `change` lies outside its interval, if there is one."""
    outside = np.argwhere((change < low) | (change > high)).tolist()
    if not outside:
        return None
    at, entry = outside[0]
    least, most, predicted = (first[entry] + part[at, entry] for part in (low, high, change))
    return (
        f"After {counted(times[at], 'step')} the mean of {_name(algorithm, entry)} lies in [{least:.6g}, {most:.6g}], "
        f"which excludes its predicted value {predicted:.6g}."
    )


def _excess_error(
    thetas: Floats, first: Floats, predicted: dict[int, float], rounding: Floats, measure: ValueErrors, risk: float
) -> str | None:
    """A sentence on the first time at which the value error of the runs is too far above its mean, if there is one."""
    for at, (time, mean) in enumerate(predicted.items()):
        sampled = measure(thetas[:, at])
        allowed = mean * (1 + 1e-6) + measure.gain * rounding[at].sum() + _TOO_SMALL**2
        # The error may be blind to the direction of an overflow, so that is no evidence.
        least = np.nan_to_num(sampled - measure.rounding(thetas[:, at]) - measure.rounding(first), posinf=0)
        if np.isfinite(allowed) and exceeds_mean(np.maximum(least, 0) / allowed, risk):
            return (
                f"After {counted(time, 'step')} the value error of {len(thetas):,} runs averages {sampled.mean():.4g}, "
                f"which is too far above its predicted mean {mean:.4g}."
            )
    return None


def _no_fault(span: str, within: float, resolution: float) -> tuple[Verdict, str]:
    if within <= resolution:
        return "agrees", (
            f"In {span}, the mean of θ is as predicted to within {percent(max(within, 1e-4))} of how far it has moved, "
            "and the value error is not above its predicted curve."
        )
    unseen = "even an error of 100%" if within > 1 else f"an error of {percent(within)}"
    return "inconclusive", (
        f"Nothing in {span} contradicts the predicted mean of θ or its value error, but {unseen} in how far θ has "
        "moved could go unseen."
    )


def _name(algorithm: Algorithm, entry: int) -> str:
    """That of an entry of all the weights, laid end to end, such as "w[2]"."""
    widths = algorithm.method.widths(algorithm.width)
    names = [(at, name, index) for at, (name, width) in enumerate(widths.items()) for index in range(width)]
    at, name, index = names[entry]
    return f"{name if at else 'θ'}[{index}]"
