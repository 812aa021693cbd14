"""The cells of a sweep. Those that differ only in method and features are computed together, and share their work."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from theorems.errors import ConsistencyError, TdverifyError
from theorems.linalg.solve.spaces import row_space
from theorems.mean.analysis import Analysis, analyze, exact_bits
from theorems.mean.dynamics import MeanDynamics
from theorems.mean.fit import Fit
from theorems.mean.quantities import Quantities
from theorems.methods.rule import Rule
from theorems.model.finite import FiniteModel
from theorems.search.feature_free import FeatureFree, Features, one_hot
from verify.models.model import Model, Problem, load
from verify.models.parse.raw import Raw
from verify.results.sweep import Outcome
from verify.results.values import Value, value_of
from verify.searching.executors import exact_work
from verify.support.memory import collector_paused

_ONE_HOT_STATES = 100
_ONE_HOT_BITS = 4000


@dataclass(frozen=True)
class Cells:
    """One task for a worker: some methods and feature sets on one setting of a model."""

    model: Model
    changes: Mapping[str, Raw]
    """Keywords of `load`."""
    target: str
    rules: Mapping[str, Rule]
    feature_sets: Sequence[Mapping[str, Raw]]
    """Each as the keywords that put it into the model."""


def is_small(problem: Problem) -> bool:
    """Whether exact work on one-hot features is quick."""
    model = problem.finite
    return model is not None and model.size <= _ONE_HOT_STATES and exact_bits(model) <= _ONE_HOT_BITS


def failed(error: BaseException) -> Outcome:
    """The outcome of a cell that raised an error."""
    if isinstance(error, ConsistencyError):
        return Outcome(note=f"an internal cross-check failed: {error}. Please report this.")
    return Outcome(note=str(error) if isinstance(error, TdverifyError) else f"{type(error).__name__}: {error}")


def outcomes(cells: Cells) -> list[dict[str, Outcome]]:
    """For each feature set, the outcome of each method."""
    with exact_work(), collector_paused():
        shared = _Shared(cells)
        return [dict(shared.outcomes(features)) for features in cells.feature_sets]


class _Shared:
    """The work that the feature sets of one task have in common."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self._like: Analysis | None = None
        self._tabular: tuple[dict[str, FeatureFree], Fit | None] | None = None

    @cached_property
    def _model(self) -> Model:
        return load(self.cells.model, **self.cells.changes)

    def outcomes(self, features: Mapping[str, Raw]) -> Iterator[tuple[str, Outcome]]:
        cells = self.cells
        try:
            problem = load(self._model, **features).problem(cells.target)
        except TdverifyError as error:
            yield from dict.fromkeys(cells.rules, failed(error)).items()
            return
        quick = self._quick(problem)
        yield from quick.items()
        yield from self._in_full(problem, {key: rule for key, rule in cells.rules.items() if key not in quick})

    def _quick(self, problem: Problem) -> dict[str, Outcome]:
        """The outcomes that follow from C = ΦᵀNΦ, where finding N once costs less than an analysis for each Φ."""
        worthwhile = problem.size < (len(self.cells.feature_sets) - 1) * max(problem.feature_count, 4)
        if problem.finite is None or (self._tabular is None and not (worthwhile and is_small(problem))):
            return {}
        problem = problem.finite
        parts, whole = self._tabular = self._tabular or self._without_features(problem)
        features = Features(problem.features, problem.initial_weights)
        errors = _Errors(None if whole is None else _fit_of(whole, features))
        distinct = {free.key: free for free in parts.values()}
        found = {key: errors.outcome(quick) for key, free in distinct.items() if (quick := free.dynamics(features))}
        return {key: found[free.key] for key, free in parts.items() if free.key in found}

    def _without_features(self, problem: FiniteModel) -> tuple[dict[str, FeatureFree], Fit | None]:
        """N for each method that has one, and the fit of one-hot features."""
        quantities, parts = Quantities(one_hot(problem)), {}
        for key, rule in self.cells.rules.items():
            # What goes wrong here goes wrong again in full, and is reported from there.
            with suppress(TdverifyError):
                rule = rule.suited_to(problem)
                if (
                    not rule.unfit(problem.form, problem.criterion)
                    and rule.bound(problem.form, problem.criterion).factors_out
                ):
                    parts[key] = FeatureFree(quantities.mean(rule))
        return parts, quantities.fit

    def _in_full(self, problem: Problem, rules: Mapping[str, Rule]) -> Iterator[tuple[str, Outcome]]:
        """The outcomes from an analysis of this very problem, which borrows what it can from the one before."""
        if not rules:
            return
        try:
            analysis = self._like = analyze(problem, like=self._like, rules=rules)
            errors = _Errors(analysis.fit)
            found = {key: errors.outcome(dynamics) for key, dynamics in analysis.methods.items()}
        except Exception as error:
            # Each method is tried alone, so that one cannot take the others with it.
            for key, rule in rules.items():
                yield from self._in_full(problem, {key: rule}) if len(rules) > 1 else [(key, failed(error))]
            return
        yield from found.items()
        yield from ((key, Outcome(note=f"it has no mean update here: {x}")) for key, x in analysis.unavailable.items())


def _fit_of(whole: Fit, features: Features) -> Fit:
    """From the fit of one-hot features, with Gram matrix D and correlation Dv, the fit ΦᵀDΦ and ΦᵀDv."""
    table = features.block
    gram = (table.T @ whole.gram @ table).reduced()
    return Fit(gram, (table.T @ whole.correlation).reduced(), whole.square, row_space(gram).pivots)


@dataclass
class _Errors:
    """Turns a mean update into an outcome. The best error is the same for all methods, so it is worked out once."""

    fit: Fit | None

    @cached_property
    def best(self) -> Value | None:
        return None if self.fit is None else value_of(self.fit.best_error)

    def outcome(self, dynamics: MeanDynamics) -> Outcome:
        limit = dynamics.limit
        error = None if limit is None or self.fit is None else value_of(self.fit.error(limit[: dynamics.width]))
        return Outcome(dynamics.verdict, error, self.best)
