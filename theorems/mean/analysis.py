"""All the facts about one model, in the cheapest arithmetic that proves them.

Small models are exact. Large ones get enclosures, first in floats. Where those cannot decide, the precision or the
range is raised, then the work is redone exactly, and past the limit of that the answer is "undecided".
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from theorems.errors import ConsistencyError, LimitError, Remedy, ScaleError, UndecidedError
from theorems.linalg.arithmetic import BALLS, DOUBLES, EXACT, Arithmetic, LongIntegers
from theorems.linalg.numbers.arrays import Mask, is_constant, nonzero, occurring
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import Doubles
from theorems.linalg.numbers.entrywise import Entrywise
from theorems.linalg.numbers.integers import peak_bits
from theorems.linalg.numbers.tables import DENSE_ENTRIES
from theorems.linalg.solve.resolvent import FLINT_FALLBACK_UP_TO
from theorems.linalg.solve.spaces import row_space
from theorems.linalg.solve.threads import one_blas_thread
from theorems.mean.dynamics import MeanDynamics
from theorems.mean.fit import Fit
from theorems.mean.method import MethodMean, NoMeanError
from theorems.mean.model_forms import ModelQuantities, RuleMean
from theorems.mean.quantities import Quantities
from theorems.mean.time_scale import TimeScale, time_scale
from theorems.methods.library import DEFAULTS
from theorems.methods.rule import Paper, Rule
from theorems.model.finite import FiniteModel
from theorems.model.interval import CompactModel
from theorems.traces.fate import Traces
from theorems.traces.of_rule import TraceFate, trace_fates

Progress = Callable[[str], None]
Problem = FiniteModel | CompactModel
Rules = Mapping[str, Rule]
PRECISIONS = (LongIntegers(80), LongIntegers(320), LongIntegers(1280))
EXACT_BY_DEFAULT_STATES = 600
_QUICK_FIXED_POINT_WORK = 7e12
_QUICK_LIFTING_WORK = 4e9
_QUICK_CLOCK_WORK = 5e10
_METHODS_IN_QUICK_WORK = 4
_SHARPENING_WORK = 5e7
"""In passes × edges × features × methods. Past it, more digits are sought only to decide a question."""
_ONE_THREAD_FEATURES = range(100, 1500)
"""With fewer, BLAS starts no threads. With more, its products are long enough to gain by them."""
_EXACT_FALLBACK_BYTES = 1 << 29
_EXACT_LIMIT_BYTES = 1 << 33
_LINEAR_SYSTEM_STATES = 3000
_SURE_STATES = 40
"""Up to this size fractions decide everything, so nothing needs to be computed before it is read."""
_SHARP_BITS = 20
"""An enclosure is *sharp* if it has this many binary digits of its largest entry."""
_NEGLIGIBLE_BITS = 40
"""An error that is small enough for a vector that may be 0."""


_Attempt = Callable[[Arithmetic], "Analysis"]


def silent(stage: str) -> None:
    """The default for progress."""


@dataclass(frozen=True)
class EmphasisTheorem:
    """Both sides of Yu's (2015) stability theorem: a rank from the graph and Φ, and definiteness from C."""

    emphasized: Mask
    rank: int
    interest_rank: int
    negative_definite: bool


def default_rules(problem: Problem) -> dict[str, Rule]:
    return {rule.name: rule for rule in DEFAULTS[problem.criterion]}


class Analysis:
    """The facts about one model and some rules, in one arithmetic, each computed on first use.

    `weighting` is the stationary distribution, if it is already known. `traces` is None where no finite trajectory
    defines them.
    """

    def __init__(
        self,
        problem: Problem,
        arithmetic: Arithmetic = EXACT,
        weighting: Block | None = None,
        rules: Rules | None = None,
    ) -> None:
        self.problem = problem
        self.rules = {
            name: rule.suited_to(problem) for name, rule in (default_rules(problem) if rules is None else rules).items()
        }
        self.traces: Traces | None = None
        self.quantities: ModelQuantities
        if isinstance(problem, CompactModel):
            from theorems.mean.interval import IntervalQuantities

            self.quantities = IntervalQuantities(problem)
        else:
            self.quantities = Quantities(problem, arithmetic, weighting)
            self.traces = Traces(problem.compact) if problem.weighting is None else None

    def __reduce__(self) -> tuple[object, ...]:
        """Solvers and ball arithmetic do not pickle, so a copy keeps the fit and works the rest out again if asked."""
        return Analysis, (self.problem, self.quantities.arithmetic, None, self.rules), {"fit": self.fit}

    @property
    def exact(self) -> bool:
        return self.quantities.arithmetic.exact

    @property
    def finite_quantities(self) -> Quantities:
        """All that a finite model has beyond `quantities`, such as its chains. A model on an interval refuses."""
        self.problem.require_finite()
        return cast(Quantities, self.quantities)

    def finite_mean(self, name: str) -> MethodMean:
        """The same for the mean of a method, which then has traces and the flows that it was computed from."""
        self.problem.require_finite()
        return cast(MethodMean, self.means[name])

    @cached_property
    def _means_or_reasons(self) -> dict[str, RuleMean | str]:
        found: dict[str, RuleMean | str] = {}
        for name, rule in self.rules.items():
            try:
                found[name] = rule.unfit(self.problem.form, self.problem.criterion) or self.quantities.mean(rule)
            except NoMeanError as error:
                found[name] = str(error)
        return found

    @cached_property
    def means(self) -> dict[str, RuleMean]:
        """The methods that have a mean update on this model."""
        return {name: mean for name, mean in self._means_or_reasons.items() if not isinstance(mean, str)}

    @cached_property
    def unavailable(self) -> dict[str, str]:
        """The methods that have no mean update on this model, each with a clause that says why."""
        return {name: reason for name, reason in self._means_or_reasons.items() if isinstance(reason, str)}

    @cached_property
    def methods(self) -> dict[str, MeanDynamics]:
        """What each of those mean updates does."""
        return {name: mean.dynamics for name, mean in self.means.items()}

    def described_by(self, theory: Paper) -> str | None:
        """The first method that is the very rule of a paper."""
        return next((name for name, mean in self.means.items() if mean.rule.theory == theory), None)

    @property
    def true_values(self) -> Block | None:
        return self.quantities.true_values

    @cached_property
    def fit(self) -> Fit | None:
        return self.quantities.fit

    def trace_fates(self, name: str) -> dict[str, TraceFate] | None:
        """For each trace of a method, whether it is bounded and has finite variance."""
        if self.traces is None:
            return None
        mean = self.finite_mean(name)
        return trace_fates(self.traces, mean.flows.steps, mean.linear)

    def time_scale(self, name: str) -> TimeScale | None:
        """How many steps a method's mean path takes to converge. None if it does not."""
        # Where a coefficient reads the features, as a normalised step does, their length says nothing of the step size.
        rule = self.rules[name].bound(self.problem.form, self.problem.criterion)
        return time_scale(self.methods[name], self.fit if rule.factors_out else None)

    def stable_up_to_a_constant(self, name: str) -> bool:
        """With average reward: whether the one mode that does not decay only shifts all the values alike."""
        dynamics = self.methods[name]
        if self.problem.criterion != "average" or (split := dynamics.stability.split) is None:
            return False
        if len(split.decaying) != dynamics.space.rank or not dynamics.bounded:
            return False
        neutral = dynamics.space.basis.T @ row_space(dynamics.restricted).kernel
        values = self.quantities.features[self.finite_quantities.model.visited] @ neutral[: dynamics.width]
        return is_constant(values.numerators) and neutral[dynamics.width :].may_be_zero()

    @cached_property
    def emphasis_theorem(self) -> EmphasisTheorem | None:
        """None unless Yu's rule is examined, on a model that her theorem covers."""
        name = self.described_by(Paper.YU_2015)
        if name is None or self.problem.truncates or self.problem.criterion == "average":
            return None
        quantities, mean, found = self.finite_quantities, self.finite_mean(name), self.methods[name].definiteness
        emphasized, emphasis = mean.emphasized, mean.emphasis
        if not emphasis[~emphasized].may_be_zero() or (
            emphasis.exact and not nonzero(emphasis.numerators[emphasized]).all()
        ):
            raise ConsistencyError("the emphasized states found from the graph are not those with positive emphasis")
        if not found.semidefinite or found.definite != mean.product_space.full:
            raise ConsistencyError("ETD's matrix contradicts the stability theorem of Yu (2015)")
        return EmphasisTheorem(
            emphasized, mean.product_space.rank, quantities.span(quantities.interesting).rank, found.definite
        )

    @property
    def sharp(self) -> bool:
        """Whether the enclosures of d, v and the fixed points have the digits that are shown of them."""
        points = [dynamics.fixed_points.least_norm for dynamics in self.methods.values()]
        return all(map(_is_sharp, [self.quantities.weighting, self.true_values, *points]))

    def decide(self, progress: Progress) -> "Analysis":
        """Compute everything that an enclosure might leave undecided."""
        progress("Solving for the stationary distribution")
        _ = self.quantities.weighting
        progress("Solving for the true values")
        _ = self.true_values
        for name, mean in self.means.items():
            progress(f"Building C and b for {name}")
            dynamics = mean.dynamics
            progress(f"Deciding the stability of {name}")
            _ = dynamics.definiteness, dynamics.stability
            progress(f"Solving for the fixed point of {name}")
            _ = dynamics.fixed_points, dynamics.limit
        progress("Projecting the true values")
        _ = self.emphasis_theorem
        if self.fit is not None and not self.exact:
            _ = self.fit.best_error
        return self


def _is_sharp(vector: Block | None) -> bool:
    """Whether every radius is small beside the largest entry, or is negligible in itself."""
    if vector is None or vector.exact:
        return True
    if isinstance(vector, Doubles):
        return bool(vector.rad.max() <= max(np.abs(vector.mid).max() * 2.0**-_SHARP_BITS, 2.0**-_NEGLIGIBLE_BITS))
    if isinstance(vector, Entrywise):
        return True
    widest = vector.radii.max()
    return bool(widest << _SHARP_BITS <= vector.peaks.max() or widest << _NEGLIGIBLE_BITS <= vector.denominator)


def exact_bits(model: FiniteModel) -> int:
    """About how long the exact entries of C can be: each solve may contribute the digits of every row."""
    model = model.compact
    sample = slice(None, None, max(len(model.edges) // 2000, 1))
    rows = model.edges.source[sample]
    lengths = np.zeros(model.size)
    np.maximum.at(
        lengths, rows, [value.q.bit_length() for value in model.flow[sample] * model.edges.probability[sample]]
    )
    return int(2 * max(model.size, model.time_limit or 0) * max(lengths[occurring(rows)].mean(), 2)) + peak_bits(
        Block.of(model.features[:50], 64).numerators
    )


def _exact_is_quick(model: FiniteModel, methods: int) -> bool:
    """Whether fractions would take no more than a few seconds for so many methods."""
    width, bits, share = model.feature_count, exact_bits(model), min(_METHODS_IN_QUICK_WORK / max(methods, 1), 1)
    one_pass = len(model.edges) * (width + 4) * bits
    return (
        width**3 * bits**2 <= share * _QUICK_FIXED_POINT_WORK
        and one_pass <= share * _QUICK_LIFTING_WORK
        and clock_passes(model, methods) * one_pass <= share * _QUICK_CLOCK_WORK
    )


def clock_passes(model: FiniteModel, methods: int) -> int:
    """Under a time limit, the mean of a vector trace takes a pass for each step. Few methods have one at λ = 0."""
    return (model.time_limit or 0) if methods > _METHODS_IN_QUICK_WORK or nonzero(model.lambda_).any() else 0


def _exact_bytes(model: FiniteModel) -> int:
    """The state-space solutions, and θ, whose entries are longer than C's by a factor of the number of features."""
    return (model.size * (model.feature_count + 4) + model.feature_count**3 // 8) * exact_bits(model) // 8


def analyze(
    problem: Problem,
    exact: bool | None = None,
    progress: Progress = silent,
    like: Analysis | None = None,
    rules: Rules | None = None,
) -> Analysis:
    """The analysis in the cheapest arithmetic that decides everything.

    `exact` forces fractions if True, and forbids starting with them if False. `like` is an analysis with the same
    behaviour chain, whose stationary distribution is used again.
    """

    def attempt(arithmetic: Arithmetic) -> Analysis:
        shared = like.quantities.weighting if like is not None and like.quantities.arithmetic == arithmetic else None
        analysis = Analysis(problem, arithmetic, shared, rules)
        if arithmetic.exact and problem.size <= _SURE_STATES:
            # Fractions leave nothing undecided here, so all but the cross-check can wait until it is read.
            _ = analysis.emphasis_theorem
            return analysis
        return analysis.decide(progress)

    if isinstance(problem, CompactModel):
        return attempt(EXACT)
    if problem.form == "linear system":
        # The bound on the error of an enclosure needs K ≥ 0.
        if problem.size > _LINEAR_SYSTEM_STATES:
            raise LimitError(
                f"linear systems are solved exactly, which is limited to {_LINEAR_SYSTEM_STATES:,} unknowns."
            )
        exact = True
    methods = len(default_rules(problem) if rules is None else rules)
    quick = problem.size <= EXACT_BY_DEFAULT_STATES and _exact_is_quick(problem, methods)
    if exact or (exact is None and quick):
        return _in_fractions(problem, attempt)
    arithmetics: list[Arithmetic] = [*PRECISIONS, BALLS] if quick else [DOUBLES, *PRECISIONS, BALLS]
    if problem.features.size > DENSE_ENTRIES:
        # The others need the features as a full table.
        arithmetics = arithmetics[:1]
    work = clock_passes(problem, methods) * len(problem.edges) * problem.feature_count * methods
    try:
        with one_blas_thread() if problem.feature_count in _ONE_THREAD_FEATURES else nullcontext():
            return _in_enclosures(arithmetics, attempt, sharpen=work <= _SHARPENING_WORK)
    except UndecidedError as error:
        question = str(error)
    return _as_last_resort(problem, attempt, question)


def _in_fractions(model: FiniteModel, attempt: _Attempt) -> Analysis:
    """The exact analysis, where it was asked for or is quick."""
    if (needed := _exact_bytes(model)) > _EXACT_LIMIT_BYTES:
        raise LimitError(
            f"exact fractions for this model could take {needed / 2**30:,.0f} GiB, past the limit of "
            f"{_EXACT_LIMIT_BYTES >> 30} GiB. Enclosures, which are the default, take far less."
        )
    try:
        return attempt(EXACT)
    except UndecidedError as error:
        raise LimitError(f"fractions cannot be found at this size: {error}. The default tries enclosures.") from None


def _in_enclosures(arithmetics: Sequence[Arithmetic], attempt: _Attempt, sharpen: bool) -> Analysis:
    """The first analysis that decides everything, or with `sharpen` the first sharp one if any. Raises if none does."""
    remaining, question, loose = list(arithmetics), "", None
    while remaining:
        try:
            found = attempt(remaining.pop(0))
            if not sharpen or found.sharp:
                return found
            loose = found
        except UndecidedError as error:
            question = str(error)
            if isinstance(error, ScaleError):
                # More digits alone would not help, so balls come next.
                remaining.sort(key=lambda later: later != BALLS)
    if loose is None:
        raise UndecidedError(question)
    return loose


def _as_last_resort(model: FiniteModel, attempt: _Attempt, question: str) -> Analysis:
    """The exact analysis, where enclosures have left a question open and fractions need little memory."""
    needed = _exact_bytes(model)
    if needed <= _EXACT_FALLBACK_BYTES:
        try:
            return attempt(EXACT)
        except UndecidedError as error:
            question = str(error)
    unsettled = (
        f"undecided: {question}. Enclosures do not settle it, and the model is too large to settle it in fractions"
    )
    if _EXACT_FALLBACK_BYTES < needed <= _EXACT_LIMIT_BYTES and model.size <= FLINT_FALLBACK_UP_TO:
        raise UndecidedError(f"{unsettled} unless you ask for them.", remedy=Remedy.FRACTIONS)
    raise UndecidedError(f"{unsettled}.")
