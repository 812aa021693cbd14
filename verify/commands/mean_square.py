"""`check` with a constant step: adding to a result whether each method is mean-square stable with it."""

from flint import fmpq

from theorems.errors import LimitError
from theorems.mean.analysis import Analysis, Progress
from theorems.runs.sampled import SampledRuns, require_runs, without_runs
from verify.results.check import MeanSquareResult, Result


def with_mean_square(result: Result, step: fmpq, progress: Progress) -> Result:
    if without_runs(result.problem):
        return result
    methods = {}
    for key, method in result.methods.items():
        progress(f"Deciding the mean-square stability of {key}")
        methods[key] = method.changed(mean_square=_verdict(result.analyses[key], key, step))
    return result.changed(methods=result.methods.changed(methods))


def _verdict(analysis: Analysis, key: str, step: fmpq) -> MeanSquareResult:
    try:
        require_runs(analysis.problem)
        runs = SampledRuns(analysis, analysis.rules[key])
        found = runs.mean_square(step)
        return MeanSquareResult(found.stable, found.ground, runs.neutral_directions)
    except (LimitError, MemoryError):
        return MeanSquareResult(None, "undecided")
