"""One verdict from the cross-checks and the runs.

Only a cross-check can disagree, because only those have a known rate of false alarms. How the user's own runs ended can
withhold `agrees`, and no more.
"""

from collections.abc import Sequence
from statistics import median_high, median_low
from typing import NamedTuple

import numpy as np

from theorems.linalg.numbers.arrays import Floats
from verify.results.simulation import ExactCheck, LearningCurve, LongRunCheck, Run, Verdict, WeightsCheck
from verify.simulation.crosschecks.exact_side import MeanUpdate
from verify.support.decimals import percent

_CLEAR_GROWTH = 100
_USUAL_SHARES = (1e-3, 10)
"""Of the mean excess over the least error. Below these, rare runs make up the mean."""
_HEAVY_TAIL = "a trace has infinite variance, so rare bursts can throw θ far off however long the run"


class Ending(NamedTuple):
    """Whether the iterates ended as the mean update predicts, and a clause on what they did."""

    as_predicted: bool
    clause: str


def overall(
    exact: ExactCheck,
    long_run: LongRunCheck,
    weights: WeightsCheck | None,
    runs: Sequence[Run],
    ending: Ending | None,
    steps: int,
) -> tuple[Verdict, str, float | None]:
    """The verdict, its reason, and the share of the mean that an `agrees` left out."""
    if exact.outcome == "different":
        return "disagrees", exact.reason, None
    overflow, lead, verdict = first_overflow(runs), long_run.reason.removesuffix("."), long_run.verdict
    if weights and verdict != "disagrees":
        if weights.verdict == "disagrees":
            return "disagrees", weights.reason, None
        if weights.verdict == "agrees" and weights.steps == steps and not overflow:
            return "agrees", weights.reason, 0.0
    if ending is None and overflow:
        ending = Ending(False, f"a run with the given settings overflowed at step {overflow:,}")
    if ending is None or (verdict != "agrees" and not overflow):
        return verdict, long_run.reason, long_run.left_out if verdict == "agrees" else None
    as_predicted, clause = ending
    if verdict != "agrees":
        return verdict, f"{lead}. Meanwhile {clause}.", None
    if as_predicted:
        return "agrees", f"{lead}; {clause}.", long_run.left_out
    return "inconclusive", f"{lead}; but {clause}.", None


def by_weights_alone(weights: WeightsCheck, runs: Sequence[Run], steps: int) -> tuple[Verdict, str, float | None]:
    """The same, where the runs can be held against their predicted moments and nothing else."""
    overflow, lead = first_overflow(runs), weights.reason.removesuffix(".")
    if weights.verdict == "disagrees":
        return "disagrees", weights.reason, None
    if overflow:
        return "inconclusive", f"{lead}. Meanwhile θ overflowed at step {overflow:,}.", None
    if weights.verdict != "agrees":
        return "inconclusive", weights.reason, None
    if weights.steps < steps:
        return "inconclusive", f"{lead}; but the runs go on past that, so try fewer steps.", None
    return "agrees", weights.reason, 0.0


def first_overflow(runs: Sequence[Run]) -> int | None:
    return min((run.diverged_at for run in runs if run.diverged_at), default=None)


def _levels_off(curve: LearningCurve) -> bool:
    """Whether the second half of the run holds little of the predicted change. Before that, θ is still on its way."""
    errors = np.array(curve.predicted)
    return bool(np.ptp(errors[2 * np.array(curve.times) >= curve.times[-1]]) <= np.ptp(errors) / 10)


def weights_behaviour(
    runs: Sequence[Run], mean: MeanUpdate, first: Floats, constant: bool, curve: LearningCurve | None, resolution: float
) -> Ending:
    """How the runs of an iterative method ended. They began at θ = `first`, and their step size may be `constant`."""
    overflow, stability = first_overflow(runs), mean.prediction.stability
    if mean.method.depth is not None:
        unknown = "the exact results say nothing of where θ goes with a truncated trace"
        return Ending(False, f"θ overflowed at step {overflow:,}, and {unknown}" if overflow else unknown)
    if overflow and stability != "unstable":
        advice = f": {_HEAVY_TAIL}" if mean.tails[0] else "; `tdverify predict` finds the steps that are safe"
        return Ending(False, f"θ overflowed at step {overflow:,} although its mean update is {stability}{advice}")
    if all(np.array_equal(np.array(run.theta, dtype=float), first) for run in runs):
        return Ending(False, "θ ends exactly where it began, which says nothing of the update")
    if runs[0].error is not None:
        return _ending_near_a_limit(runs, mean, constant, curve, resolution)
    if mean.method.within is not None:
        return _ending_at_rest(runs, mean, resolution)
    if stability != "unstable":
        return Ending(False, "the exact results give θ no limit to compare with")
    return _ending_of_unstable_runs(runs, mean, first)


def _distance(run: Run, goal: Floats, scale: float = 0) -> float:
    """As a share of the largest entry of the goal, or else of `scale`."""
    return float(np.abs(np.array(run.theta, dtype=float) - goal).max() / (np.abs(goal).max() or scale or 1))


def _ending_at_rest(runs: Sequence[Run], mean: MeanUpdate, resolution: float) -> Ending:
    """For a constrained θ that has no one limit."""
    points = mean.prediction.rest_points or ()
    stable = [point.theta.to_numpy() for point in points if point.stability == "stable" and not point.dimension]
    if not stable:
        return Ending(False, "the exact results give the constrained θ no limit to compare with")
    error = median_high(min(_distance(run, point) for point in stable) for run in runs)
    if error <= resolution:
        return Ending(True, f"θ ends within {percent(max(error, 1e-4))} of a stable rest point")
    distance = "far" if error > 1 else percent(error)
    return Ending(False, f"θ ends {distance} from the nearest stable rest point, so try more steps or other step sizes")


def fitted_behaviour(runs: Sequence[Run], mean: MeanUpdate, first: Floats, resolution: float) -> Ending:
    """How the runs of LSPE(λ) ended. They began at θ = `first`."""
    bounds, limit = mean.fitted_radius.bounds, mean.prediction.theta
    if mean.method.depth is not None:
        return Ending(False, "the exact results say nothing of where θ goes with a truncated trace")
    if bounds is None or (limit is None and bounds[0] <= 1):
        return Ending(False, "the exact results give θ no limit to compare with")
    prediction = f"as the radius {float(bounds[1]):.4g} of fitted iteration predicts"
    if limit is None:
        size = median_low(max(map(abs, run.theta)) for run in runs)
        if size > _CLEAR_GROWTH * max(np.abs(first).max(), mean.natural_size):
            return Ending(True, f"θ diverges, {prediction}")
        return Ending(False, f"θ has not yet diverged {prediction}")
    error = median_high(_distance(run, limit.to_numpy(), np.abs(first).max()) for run in runs)
    if error <= resolution:
        return Ending(True, f"θ ends within {percent(max(error, 1e-4))} of its exact limit, {prediction}")
    return Ending(False, f"θ ends {'far' if error > 1 else percent(error)} from its exact limit, so try more steps")


def _ending_near_a_limit(
    runs: Sequence[Run], mean: MeanUpdate, constant: bool, curve: LearningCurve | None, resolution: float
) -> Ending:
    error = median_high(run.error or 0 for run in runs)
    if error <= resolution:
        return Ending(True, f"θ ends within {percent(max(error, 1e-4))} of its exact limit")
    expected = curve.expected if curve else None
    if curve and expected is not None and mean.value_errors and _levels_off(curve):
        found, least = median_high(run.value_error or 0 for run in runs), mean.value_errors.least
        usual = _USUAL_SHARES[0] <= (found - least) / max(expected - least, 1e-300) <= _USUAL_SHARES[1]
        place = "within its predicted spread" if usual else "unusually far from what is predicted"
        return Ending(usual, f"θ ends {place}, with a value error of {found:.3g} where the mean is {expected:.3g}")
    if mean.tails[0]:
        advice = f": {_HEAVY_TAIL}"
    elif constant and expected is None:
        advice = ": a constant step never lets it settle, so try diminishing ones"
    else:
        advice = ", so try more steps or other step sizes"
    return Ending(False, f"θ ends {'far' if error > 1 else percent(error)} from its exact limit{advice}")


def _ending_of_unstable_runs(runs: Sequence[Run], mean: MeanUpdate, first: Floats) -> Ending:
    if overflow := first_overflow(runs):
        return Ending(True, f"θ diverges, as its unstable mean update predicts, and overflows at step {overflow:,}")
    size = median_low(max(abs(float(weight)) for weight in (*run.theta, *run.other_weights)) for run in runs)
    if size > _CLEAR_GROWTH * max(np.abs(first).max(), mean.natural_size):
        return Ending(True, "θ diverges, as its unstable mean update predicts")
    return Ending(
        False, "θ has not yet diverged as its unstable mean update predicts, so try more steps or other step sizes"
    )
