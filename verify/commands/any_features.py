"""`check --any-features`: adding to a result what holds for every choice of features."""

from theorems.linalg.numbers.block import Block
from theorems.mean.analysis import Progress
from theorems.search.any_features import any_features
from verify.results.check import AnyFeaturesResult, Result
from verify.results.values import Array
from verify.support.spelling import option


def with_any_features(result: Result, progress: Progress) -> Result:
    methods = {}
    for key, method in result.methods.items():
        progress(f"Deciding {key} for every choice of features")
        problem = result.analyses[key].problem.require_finite(f"{option('any_features', True)} needs a finite model")
        found = any_features(problem, method.rule)
        feature = None if found.feature is None else Array(Block.of(found.feature))
        answer = AnyFeaturesResult(found.stable, found.can_diverge, feature, found.reason)
        methods[key] = method.changed(any_features=answer)
    return result.changed(methods=result.methods.changed(methods))
