"""What `check` adds to a result on request. Each imports its mathematics itself, so that a plain check does not."""

from collections.abc import Iterable

from flint import fmpq

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.block import Block
from theorems.mean.analysis import Analysis, Progress
from theorems.methods.linear import NotLinearError
from verify.models.methods import Choice
from verify.results.check import AnyFeaturesResult, MeanSquareResult, Result
from verify.results.values import Array
from verify.support.spelling import option


def with_any_features(result: Result, progress: Progress) -> Result:
    """Adds what holds of each method for every choice of features."""
    from theorems.search.any_features import any_features

    methods = {}
    for key, method in result.methods.items():
        progress(f"Deciding {key} for every choice of features")
        problem = result.analyses[key].problem.require_finite(f"{option('any_features', True)} needs a finite model")
        found = any_features(problem, method.rule)
        feature = None if found.feature is None else Array(Block.of(found.feature))
        answer = AnyFeaturesResult(found.stable, found.can_diverge, feature, found.reason)
        methods[key] = method.changed(any_features=answer)
    return result.changed(methods=result.methods.changed(methods))


def require_projection(choices: Iterable[Choice]) -> None:
    from theorems.mean.projection import has_projected_operator

    if not any(has_projected_operator(choice.rule) for choice in choices):
        raise InputError(f"{option('projection', True)} is for td and etd, and neither is among the methods.")


def with_projection(result: Result, progress: Progress) -> Result:
    """Adds the projected operator of each method that has one."""
    from theorems.mean.projection import has_projected_operator
    from verify.results.projection import ProjectionResult

    methods = dict(result.methods)
    for key, method in methods.items():
        if has_projected_operator(method.rule) and method.projection is None:
            progress(f"Deciding the projected operator of {key}")
            methods[key] = method.changed(projection=ProjectionResult.of(result.analyses[key], key))
    return result.changed(methods=result.methods.changed(methods))


def with_mean_square(result: Result, step: fmpq, batch: int | None, progress: Progress) -> Result:
    """Adds whether each method is mean-square stable with this constant step."""
    from theorems.runs.sampled import without_runs

    if without_runs(result.problem, batch):
        return result
    methods = {}
    for key, method in result.methods.items():
        progress(f"Deciding the mean-square stability of {key}")
        methods[key] = method.changed(mean_square=_mean_square(result.analyses[key], method.choice, step, batch))
    return result.changed(methods=result.methods.changed(methods))


def _mean_square(analysis: Analysis, choice: Choice, step: fmpq, batch: int | None) -> MeanSquareResult:
    from theorems.runs.sampled import NeedsPastError, SampledRuns, require_runs

    try:
        require_runs(analysis.problem, batch)
        runs = SampledRuns(analysis, analysis.rules[choice.key], batch=batch)
        found = runs.mean_square(step)
        return MeanSquareResult(found.stable, found.ground, runs.neutral_directions, batch)
    except NeedsPastError:
        if choice.named:
            raise
        return MeanSquareResult(None, "needs a past", batch=batch)
    except (LimitError, MemoryError, NotLinearError):
        return MeanSquareResult(None, "undecided", batch=batch)
