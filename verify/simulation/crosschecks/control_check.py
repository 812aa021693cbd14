"""The cross-checks of control: sampled updates against the exact mean, and the ends of runs against its fixed points.

No finite run can contradict a statement about a limit. So only the first check can disagree, and the second can only
agree or be inconclusive.
"""

from collections.abc import Sequence

import numpy as np

from theorems.control.fields import MeanField
from theorems.linalg.numbers.block import Block
from verify.results.control import ControlMethodResult, ControlRun
from verify.results.control_simulation import UpdateCheck
from verify.results.simulation import Verdict
from verify.simulation.control_runs import ControlRunner
from verify.support.decimals import percent

_CHECK_STREAM, _CHECK_RUNS, _MOST_DIMENSIONS, _FEWEST_STEPS = 22, 32, 200, 100
_STANDARD_ERRORS = 6
_FEWEST_VISITS = 10
"""Unless every run has taken every pair this often, the spread of the runs may understate their error."""


def update_check(runner: ControlRunner, steps: int, resolution: float) -> UpdateCheck:
    """Freeze θ at a random point, average δφ over independent runs, and compare that with Cθ + b."""
    task, method, length = runner.task, runner.method, max(steps // 8, _FEWEST_STEPS)
    if task.dimension > _MOST_DIMENSIONS:
        return UpdateCheck("skipped", f"C is formed only for up to {_MOST_DIMENSIONS} independent features.")
    # On the pivot columns θ is its own coordinates, and the update is Cx + b itself.
    theta = np.zeros(runner.tables.width)
    theta[task.pivots] = runner.random_weights(1)[0, task.pivots]
    point = Block.from_floats(theta[task.pivots])
    policy = task.greedy((task.features @ point).numerators)
    exact = MeanField(task, method.epsilon, method.on_policy).equation(policy).at(point).floats()

    runner.crew.announce("Averaging the update", length * _CHECK_RUNS)
    agents = [runner.agent(_CHECK_STREAM, index) for index in range(_CHECK_RUNS)]
    averages = np.array(runner.crew.map(lambda index: agents[index].average_update(theta, length), _CHECK_RUNS))
    scale = np.abs(exact).max() or 1
    gaps = np.abs(averages.mean(axis=0)[task.pivots] - exact) / scale
    margins = _STANDARD_ERRORS * averages.std(axis=0, ddof=1)[task.pivots] / np.sqrt(_CHECK_RUNS) / scale
    visits = min(np.bincount(runner.tables.outcome_pairs, own.counts)[task.visited].min() for own in agents)

    opening = f"At a random frozen θ, {_CHECK_RUNS} runs of {length:,} steps average to"
    if (bound := float((gaps + margins).max())) <= resolution:
        return UpdateCheck("agrees", f"{opening} the exact mean update, to within {percent(bound)}.", bound)
    if (gaps - margins).max() > resolution and visits >= _FEWEST_VISITS:
        return UpdateCheck("disagrees", f"{opening} {percent(gaps.max())} away from the exact mean update.")
    return UpdateCheck("inconclusive", f"{opening} too rough an estimate of the mean update. More steps would help.")


def overall(found: ControlMethodResult, runs: Sequence[ControlRun], check: UpdateCheck) -> tuple[Verdict, str]:
    if check.verdict == "disagrees":
        return "disagrees", "The sampled updates do not have the mean that control derives."
    if doubts := [doubt for run in runs if (doubt := _doubt(found, run))]:
        return "inconclusive", doubts[0]
    endings = {"fixed-point": "ends at a proved fixed point", "grows": "grows, as was proved possible"}
    what = " or ".join(dict.fromkeys(endings.get(run.ending, "follows the proved cycle") for run in runs))
    reason = f"{'Each' if len(runs) > 1 else 'The'} run {what}"
    if check.verdict == "agrees":
        return "agrees", f"{reason}, and the sampled updates have the exact mean."
    return "inconclusive", f"{reason}, but the mean of the sampled updates was not confirmed."


def _doubt(found: ControlMethodResult, run: ControlRun) -> str:
    """Why the end of a run confirms nothing, or "" if it does."""
    is_batch = found.finding.method.update != "incremental"
    if run.ending == "grows" and found.verdict != "diverges":
        cause = "Its data may be too few." if is_batch else "Its steps may be too large."
        known = "the mean update stays bounded" if found.verdict in ("converges", "bounded") else "no ray was proved"
        return f"A run grows, although {known}. {cause}"
    if run.ending == "cycle":
        return "A run goes round a cycle that was not proved. Sampled data can have cycles that the model does not."
    nearest = None if run.nearest is None else found.fixed_points[run.nearest]
    if run.ending == "fixed-point" and nearest is not None and nearest.stability == "unstable":
        return "A run is near an unstable fixed point, which it may leave later."
    if run.ending != "elsewhere":
        return ""
    if nearest is not None and nearest.shared_tie:
        return (
            "A run misses the sliding point. Several states share its tie, and one trajectory can then settle "
            "elsewhere however small its steps are, so this contradicts nothing."
        )
    if any(point.kind == "set" for point in found.fixed_points):
        return "A run ends at none of the listed points. It may be in the set of fixed points, of which few are listed."
    advice = "More data may settle it" if is_batch else "More steps or other step sizes may settle it"
    unlisted = "" if found.complete else ", and there may be fixed points that were not found"
    return f"A run ends at no proved fixed point. {advice}{unlisted}."
