"""The third cross-check: independent long runs against the exact means, with error bars that the model itself bounds.

The runs average the rule's increment [H h] from a stationary start, by its least-squares form. Each
entry of the average gets an interval that holds its mean with high probability. The check disagrees if an interval
misses the entry of [C b], and agrees if all of them are narrower than the resolution that was asked for.
"""

from dataclasses import replace

import numpy as np

from theorems.linalg.numbers.arrays import ONE, ZERO, Floats, filled
from theorems.model.schedule import Schedule
from theorems.runs.confidence import mean_interval, tolerable_miss_rate
from theorems.runs.sampling_error import Spread
from verify.results.simulation import EstimatedEntry, LongRunCheck, MeanComparison, Verdict
from verify.simulation.crosschecks.planning import NEGLIGIBLE, RUNS, Plan, Planner
from verify.simulation.engine.arithmetic import Float64
from verify.simulation.engine.learner import Algorithm, Learner
from verify.simulation.engine.method import Method
from verify.simulation.engine.paths import Sampler, generator
from verify.simulation.engine.running import Crew
from verify.simulation.engine.settings import MOST_STEPS
from verify.support.decimals import percent
from verify.support.spelling import option

_STREAM = 1


def averages(sampler: Sampler, method: Method, planner: Planner, plan: Plan, seed: int, crew: Crew) -> Floats:
    """The average of [H h] over each run, indexed by run, trace and entry, in the planner's units.

    Where the plan truncates a trace that the user did not, the full trace comes second.
    """
    depth, steps, width = plan.spread.depth, plan.steps, planner.width
    forms = [
        replace(method, least_squares=True, clip=None, within=None, fitted=False, summed=True, depth=x)
        for x in dict.fromkeys([depth, method.depth])
    ]
    equal_shares, nothing = Schedule(ONE / steps, ZERO, ZERO), filled((planner.size, planner.size + 1))
    algorithms = [Algorithm(form, width, equal_shares, nothing) for form in forms]
    roots = [Learner(each, Float64(RUNS * steps * (1 + (each.method.depth or 0)))) for each in algorithms]

    def run(index: int) -> list[Floats]:
        learners = [root.branch() for root in roots]
        list(crew.drive(sampler, generator(seed, _STREAM, index), learners, [steps]))
        return [
            learner.floats()[planner.rows, planner.columns] * (np.nan if learner.diverged_at else 1)
            for learner in learners
        ]

    crew.announce("Long-run check", RUNS * steps)
    return np.array(crew.map(run, RUNS)) / planner.units


def long_run_check(planner: Planner, plan: Plan, samples: Floats, tails: str = "") -> LongRunCheck:
    """Judge the `averages`. A disagreement decides first, and then an agreement, that of the full trace by choice."""
    spread, steps = plan.spread, plan.steps
    if not np.isfinite(samples).all():
        return LongRunCheck("inconclusive", "The averages of the long runs overflow float64.", RUNS, steps, (), tails)
    comparisons = [_by_variance(planner, spread, samples[:, 0], steps)]
    if samples.shape[1] > 1:
        comparisons.append(_by_splitting(planner, spread, samples[:, 1], steps))
    ranks: list[Verdict] = ["disagrees", "agrees", "inconclusive"]
    deciding = min(
        comparisons,
        key=lambda found: (ranks.index(found.verdict), found.verdict == "agrees" and found.depth is not None),
    )
    whole = deciding.depth == planner.depth
    left_out = 0.0 if whole else float(planner.shares(np.abs(spread.left_out), planner.exact).max())
    reason = _reason(deciding, planner, plan, left_out)
    return LongRunCheck(deciding.verdict, reason, RUNS, steps, tuple(comparisons), tails, left_out)


def under_shorter_limit(found: LongRunCheck, limit: int, steps_for_whole: int | None) -> LongRunCheck:
    """For a check of the model with its time limit cut. That can find a fault, and cannot confirm the model's own C."""
    found = replace(found, tails=f"Their time limit is {limit:,}. {found.tails}".strip())
    if found.verdict == "disagrees" or not found.comparisons:
        return replace(found, reason=f"{found.reason} That is with the time limit cut to {limit:,}.")
    whole = "is too long for error bars"
    if steps_for_whole is not None:
        whole = f"is tested with {option('steps', steps_for_whole)}, which takes more time and memory"
    reason = f"Nothing contradicts C and b with the time limit cut to {limit:,}. The model's own limit {whole}."
    return replace(found, verdict="inconclusive", reason=reason)


def _by_variance(planner: Planner, spread: Spread, samples: Floats, steps: int) -> MeanComparison:
    """For a trace of finite variance: an interval for the mean of the runs, widened by the bias of their start."""
    bias = spread.bias(steps)
    # Where an entry has no noise at all, rounding is still there.
    low, centre, high = mean_interval(samples, np.maximum(spread.deviation(steps), 1e-12 * spread.size), planner.risk)
    return _comparison(planner, spread.depth, planner.target(spread), low - bias, centre, high + bias)


def _by_splitting(planner: Planner, spread: Spread, samples: Floats, steps: int) -> MeanComparison:
    """For a trace with any tail index: an interval round the median run.

    One run misses by more than σ/√(sp) + m/((1 − s)p) with probability at most p, for any share s. The first term is
    Chebyshev's inequality for the truncated trace, and the second is Markov's for the rest, whose mean size is m.
    """
    rate = tolerable_miss_rate(RUNS, planner.risk)
    bars = np.min(
        [
            spread.deviation(steps) / np.sqrt(share * rate) + spread.left_out_size / ((1 - share) * rate)
            for share in (0.1, 0.3, 0.5, 0.7, 0.9)
        ],
        axis=0,
    )
    bars += spread.bias(steps) + np.abs(spread.left_out)
    median = np.median(samples, axis=0)
    return _comparison(planner, None, planner.exact, median - bars, median, median + bars)


def _comparison(
    planner: Planner, depth: int | None, target: Floats, low: Floats, centre: Floats, high: Floats
) -> MeanComparison:
    """Hold each entry's interval from `low` to `high` against its `target`. An end that is NaN bounds nothing."""
    low, high = np.where(np.isnan(low), -np.inf, low - NEGLIGIBLE), np.where(np.isnan(high), np.inf, high + NEGLIGIBLE)
    names = [
        f"b[{row}]" if column == planner.size else f"C[{row},{column}]"
        for row, column in zip(planner.rows, planner.columns, strict=True)
    ]
    entries = tuple(
        map(EstimatedEntry, names, *((values * planner.units).tolist() for values in (target, centre, low, high)))
    )
    reach = np.nan_to_num(planner.shares(np.maximum(high - target, target - low), target), nan=np.inf, posinf=np.inf)
    outside = np.maximum(low - target, target - high)
    if (outside > 0).any():
        worst = np.where(outside > 0, outside / (high - low), -1).argmax()
        return MeanComparison(depth, "disagrees", float(reach.max()), entries, entries[worst])
    verdict: Verdict = "agrees" if reach.max() <= planner.resolution else "inconclusive"
    return MeanComparison(depth, verdict, float(reach.max()), entries, entries[reach.argmax()])


def _reason(found: MeanComparison, planner: Planner, plan: Plan, left_out: float) -> str:
    trace = "" if found.depth is None else f" with the trace truncated at depth {found.depth}"
    total, entry = planner.size * (planner.size + 1), found.telling
    what = (
        "C and b"
        if len(found.entries) == total
        else f"C and b on the {len(planner.features):,} weightiest of the {planner.width:,} features"
    )
    if found.verdict == "disagrees":
        return (
            f"The long-run mean of {entry.name}{trace} lies in [{entry.low:.6g}, {entry.high:.6g}], "
            f"which excludes its exact value {entry.exact:.6g}."
        )
    if found.verdict == "agrees":
        untested = ""
        if found.depth is not None and planner.depth is None:
            share = percent(max(left_out, 1e-4)) if left_out < 0.995 else "most"
            untested = f", though that leaves out {share} of the mean and the full trace is too noisy to test"
        within = percent(found.resolution)
        return f"The long-run means of {what}{trace} match their exact values to within {within}{untested}."
    lead = f"Nothing contradicts the exact {what}" if what == "C and b" else f"Nothing contradicts {what}"
    return _why_inconclusive(lead, trace, found, plan, truncated_by_plan=plan.spread.depth != planner.depth)


def _why_inconclusive(lead: str, trace: str, found: MeanComparison, plan: Plan, truncated_by_plan: bool) -> str:
    entry = found.telling
    if not np.isfinite(entry.high - entry.low):
        return f"{lead}, but the error bars{trace} are beyond the range of floats."
    if not np.isfinite(found.resolution):
        return f"{lead}, but the mean of {entry.name[0]}{trace} is 0, so no error bar is small beside it."
    longer = max(plan.needed or MOST_STEPS + 1, 2 * plan.steps)
    advice = f"about {longer:,} steps would decide" if longer <= MOST_STEPS else "no feasible length would decide"
    if longer <= MOST_STEPS and truncated_by_plan:
        advice += " for a truncated trace, and leave the full one open"
    unseen = "even an error of 100%" if found.resolution > 1 else f"an error of {percent(found.resolution)}"
    return f"{lead}, but{trace} {unseen} could go unseen at {plan.steps:,} steps; {advice}."
