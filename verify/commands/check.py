"""`check`: run the mathematics on a model and put what it finds into a result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import Any, TypedDict, Unpack, cast, overload

from theorems.claims.claim import Claim
from theorems.claims.ledger import ledger
from theorems.errors import InputError, LimitError
from theorems.linalg.spectra.radius import contracts
from theorems.mean.analysis import Analysis, Progress, analyze, silent
from theorems.mean.quantities import Quantities
from theorems.model.interval import CompactModel
from theorems.model.schedule import Schedule
from verify.commands.method_results import method_result, optional_array
from verify.commands.trace_results import traces_result
from verify.models.methods import Choice, MethodSources, by_overrides, read_methods
from verify.models.model import Model, ModelSource, Problem, load
from verify.models.parse.schedules import read_schedule
from verify.results.check import FORMAT, MethodResult, Methods, Result, TargetResults
from verify.results.deferred import later
from verify.results.traces import TracesResult
from verify.results.values import Array, value_of
from verify.support.memory import collector_paused

MOMENT_STATES = 2000


class Options(TypedDict, total=False):
    """The keywords of `check` that do not bear on the type of its result."""

    methods: MethodSources
    discount: Any
    lambda_: Any
    parameters: Mapping[str, Any] | None
    time_limit: Any
    exact: bool | None
    step_sizes: Any
    moments: bool
    any_features: bool
    progress: Progress


@overload
def check(model: ModelSource, *, target: str, **options: Unpack[Options]) -> Result: ...
@overload
def check(model: ModelSource, *, target: str | None = None, **options: Unpack[Options]) -> Result | TargetResults: ...
@collector_paused()
def check(
    model: ModelSource,
    *,
    methods: MethodSources = None,
    discount: Any = None,
    lambda_: Any = None,
    parameters: Mapping[str, Any] | None = None,
    time_limit: Any = ...,
    target: str | None = None,
    exact: bool | None = None,
    step_sizes: Any = None,
    moments: bool = False,
    any_features: bool = False,
    progress: Progress = silent,
) -> Result | TargetResults:
    """Decide whether each method's mean update is stable, where it leads, and whether its traces blow up.

    Args:
        model: A model, the path of a model file, or the name of a built-in example.
        methods: Names such as "tdc:eta=1/8" or "all", and rules of your own. By default they are TD and emphatic TD.
        discount: A discount to use in place of the model's.
        lambda_: A λ to use in place of the model's.
        parameters: Values for the model's parameters.
        time_limit: A time limit to use in place of the model's, or None to drop it.
        target: The name of one of the model's target policies.
        exact: True forces fractions at any size, and False starts with enclosures at any size.
        step_sizes: A constant, or a schedule such as "1/(10+t)^0.8", to hold against each theorem's condition.
            For a constant, mean-square stability is decided too.
        moments: Whether to add the means and variances of the model's two traces.
        any_features: Whether to decide too if each method is stable for every choice of features.
        progress: A function that is told the name of each stage.

    Returns:
        A `Result`. A model with several targets, none of them chosen, gives a mapping from their names to results.

    Example:
        >>> import verify
        >>> result = verify.check("baird", methods=["td", "tdc"])
        >>> [method.stability for method in result.methods.values()]
        ['unstable', 'stable']
    """
    limit = {} if time_limit is ... else {"time_limit": time_limit}
    model = load(model, discount=discount, lambda_=lambda_, parameters=parameters, **limit)
    schedule = Schedule() if step_sizes is None else read_schedule(step_sizes)
    names = model.targets if target is None else [model.target_name(target)]
    choices = read_methods(methods, model.problem(names[0]).criterion)
    variants = [(load(model, **overrides), group) for overrides, group in by_overrides(choices)]
    results: dict[str, Result] = {}
    base = None
    for name in names:
        if moments:
            _require_moments(model.problem(name))
        analyses: list[Analysis] = []
        for variant, group in variants:
            rules = {choice.key: choice.rule for choice in group}
            analyses.append(analyze(variant.problem(name), exact, progress, like=base, rules=rules))
            base = analyses[0]
        examined = [(analysis, group) for analysis, (_, group) in zip(analyses, variants, strict=True)]
        traces = later(partial(_traces, analyses[0], moments, progress))
        results[name] = _result(model, name, choices, examined, traces, schedule)
        if not schedule.exponent:
            from verify.commands.mean_square import with_mean_square

            results[name] = with_mean_square(results[name], schedule.scale, progress)
        if any_features:
            from verify.commands.any_features import with_any_features

            results[name] = with_any_features(results[name], progress)
        if progress is not silent:
            # Whoever shows progress wants the long waits done here.
            _ = results[name].traces
            for method in results[name].methods.values():
                method.complete()
    return TargetResults(results) if len(results) > 1 else results[name]


def results_in(outcome: Result | TargetResults) -> list[Result]:
    return [outcome] if isinstance(outcome, Result) else list(outcome.values())


def _require_moments(problem: Problem) -> None:
    if problem.time_limit is not None:
        raise InputError(
            "the moments of the traces are not computed under a time limit. Drop it with --time-limit none (in Python, "
            "time_limit=None)."
        )
    if problem.form != "interval" and problem.weighting is None and problem.size > MOMENT_STATES:
        raise LimitError(f"the moments of the traces are exact, which is limited to {MOMENT_STATES:,} states.")


def _traces(analysis: Analysis, moments: bool, progress: Progress) -> TracesResult | None:
    problem = analysis.problem
    if analysis.traces is None:
        return None
    if (
        problem.criterion == "average"
        and problem.time_limit is None
        and not contracts(analysis.quantities.traced_chain)
    ):
        # With λ = 1 and no discount, the eligibility trace has no stationary law to describe.
        return None
    progress("Deciding the fate of the traces")
    return traces_result(analysis.traces, Quantities(analysis.traces.model).weighting if moments else None)


def _result(
    model: Model,
    target: str,
    choices: Sequence[Choice],
    examined: Sequence[tuple[Analysis, Sequence[Choice]]],
    traces: TracesResult | None,
    schedule: Schedule,
) -> Result:
    """The first analysis is of the model as it is, and the others are for methods with a λ or discount of their own."""
    base, problem = examined[0][0], examined[0][0].problem
    found: dict[str, MethodResult] = {}
    ledgers = [cache(partial(ledger, analysis, schedule, whole=False)) for analysis, _ in examined]
    unavailable = {key: reason for analysis, _ in examined for key, reason in analysis.unavailable.items()}
    for choice in (choice for choice in choices if choice.named and choice.key in unavailable):
        raise InputError(f"method {choice.key} has no mean update on this model: {unavailable[choice.key]}.")
    for (analysis, group), own in zip(examined, ledgers, strict=True):
        found |= {x.key: method_result(x, analysis, own) for x in group if x.key not in unavailable}

    def claims() -> tuple[Claim, ...]:
        variants = (_for_variant(own(), group) for (_, group), own in zip(examined[1:], ledgers[1:], strict=True))
        return tuple(chain(ledger(base, schedule), *variants))

    weighting, given = Array(base.quantities.weighting), problem.weighting is not None
    absent = [choice.key for choice in read_methods(None, problem.criterion) if choice in choices]
    return Result(
        format=FORMAT,
        name=model.name,
        target=target,
        form=problem.form,
        arithmetic="exact" if all(analysis.exact for analysis, _ in examined) else "certified",
        states=tuple(problem.states),
        dropped_states=tuple(problem.dropped),
        changes=model.spec.changes,
        notes=(*model.spec.notes, *_doubts(problem)),
        stationary=None if given else weighting,
        weighting=weighting if given else None,
        true_values=later(lambda: optional_array(base.true_values)),
        average_reward=value_of(base.quantities.average_reward) if problem.criterion == "average" else None,
        methods=Methods({choice.key: found[choice.key] for choice in choices if choice.key in found}, absent),
        unavailable=unavailable,
        traces=traces,
        step_sizes=str(schedule),
        ledger=later(claims),
        model=model,
        problem=problem,
        analysis=base,
        analyses={choice.key: analysis for analysis, group in examined for choice in group if choice.key in found},
        _fit=later(lambda: base.fit),
    )


def _for_variant(claims: Sequence[Claim], group: Sequence[Choice]) -> list[Claim]:
    """The claims that promise a variant something. Those of the papers get its name, to keep them apart."""
    keys = {choice.rule.theory: choice.key for choice in group}
    return [
        replace(claim, key=f"{claim.key}-{key}", source=f"{claim.source}, for {key}")
        if (key := keys.get(claim.promise.subject))
        else claim
        for claim in claims
        if claim.promise
    ]


def _doubts(problem: Problem) -> list[str]:
    if problem.form != "interval":
        return []
    interval = cast(CompactModel, problem)
    return [
        f"It is undecided whether the {name} density is non-negative. If it is not, this is no Markov chain."
        for name, sign in (("behaviour", interval.behavior_sign), ("target", interval.target_sign))
        if sign == "undecided"
    ]
