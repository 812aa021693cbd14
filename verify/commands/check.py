"""`check`: run the mathematics on a model and put what it finds into a result."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING, Annotated, Unpack, overload

from theorems.errors import InputError, LimitError
from theorems.mean.analysis import Progress, analyze, silent
from theorems.model.schedule import Schedule
from verify.commands.check_extras import require_projection, with_any_features, with_mean_square, with_projection
from verify.commands.declaring import Option, command
from verify.commands.delivering import (
    prepare_certificate,
    printing,
    require_met,
    require_output,
    write_certificate,
)
from verify.commands.options import (
    BatchOption,
    CertificateOption,
    Count,
    DecimalOption,
    ExactOption,
    FilePath,
    MethodsOption,
    ModelArgument,
    ModelSettings,
    NumberLike,
    ProgressOption,
    ScheduleOption,
    TargetOption,
    Texts,
    load_with,
    read_batch,
)
from verify.models.methods import Choice, MethodSources, by_overrides, with_those_named
from verify.models.model import Model, ModelSource, Problem, load
from verify.models.parse.schedules import read_schedule
from verify.results.check import Checked, Result, TargetResults, Variant
from verify.results.expectations import VERDICTS, Comparison, Expectation, is_of_the_operator, read_expectations
from verify.support.memory import collector_paused
from verify.support.spelling import option, spelled
from verify.support.text import one_or_many

if TYPE_CHECKING:
    from theorems.model.constraint import Constraint

MOMENT_STATES = 2000


EXAMPLES = """\
tdverify check baird
tdverify check baird --method all
tdverify check baird --method tdc:eta=1/8 --method rules.py:mine --details
tdverify check mine.yaml --discount 0.8 --lambda 1/2 --full
tdverify check mine.yaml --expect td=stable --expect follow-on=finite-variance
tdverify check baird --projection --within ball:10
tdverify check yu-appendix --theorems --step-sizes "1/(10+t)^0.8"
tdverify check mine.yaml --json --certificate mine.certificate.json"""


class _Keywords(ModelSettings, total=False):
    """For type checkers, which need the keywords of `check` again to see that with a `target` it gives a `Result`."""

    methods: MethodSources
    details: bool
    full: bool
    theorems: bool
    step_sizes: NumberLike | None
    batch: Count | None
    exact: bool | None
    moments: bool
    any_features: bool
    projection: bool
    within: str | None
    expect: Texts
    certificate: FilePath | None
    coq: FilePath | None
    decimal: bool
    progress: Progress


@overload
def check(model: ModelSource, *, target: str, **others: Unpack[_Keywords]) -> Result: ...
@overload
def check(model: ModelSource, *, target: str | None = None, **others: Unpack[_Keywords]) -> Result | TargetResults: ...
@command(examples=EXAMPLES)
@collector_paused()
def check(
    model: ModelArgument,
    *,
    methods: MethodsOption = None,
    details: Annotated[bool, Option("Also print the reasons, fixed points, traces and cycles.")] = False,
    full: Annotated[bool, Option("Also print those, and every vector and matrix.")] = False,
    theorems: Annotated[bool, Option("Also print the ledger of the papers' claims.")] = False,
    step_sizes: ScheduleOption = None,
    batch: BatchOption = None,
    exact: ExactOption = None,
    moments: Annotated[bool, Option("Also give the stationary mean and variance of the model's two traces.")] = False,
    any_features: Annotated[bool, Option("Also decide if each method is stable for every choice of features.")] = False,
    projection: Annotated[
        bool,
        Option("Also decide, for td and etd, if the projected operator contracts and if fitted iteration converges."),
    ] = False,
    within: Annotated[
        str | None, Option("Also list where θ can rest if it is kept in `ball:R` or in `box:LOW:HIGH`.", "SET")
    ] = None,
    expect: Annotated[
        Texts,
        Option(
            f"Fail unless this holds for every target: `METHOD=VERDICT`, for {', '.join(VERDICTS)}; "
            "`eligibility=VERDICT` or `follow-on=VERDICT`, for the four on traces; or `error(METHOD) < error(METHOD)`.",
            "CLAIM",
            several="repeated",
            in_python="A failure raises `ExpectationError`.",
        ),
    ] = (),
    certificate: CertificateOption = None,
    coq: Annotated[FilePath | None, Option("Write the verdicts as theorems for Coq to check.", "FILE.v")] = None,
    target: TargetOption = None,
    decimal: DecimalOption = False,
    progress: ProgressOption = silent,
    **settings: Unpack[ModelSettings],
) -> Result | TargetResults:
    """Decide whether each method's mean update is stable, where it leads, and whether its traces blow up.

    Returns:
        A `Result`. A model with several targets, none of them chosen, gives a mapping from their names to results.

    Example:
        >>> import verify
        >>> result = verify.check("baird", methods=["td", "tdc"])
        >>> [method.stability for method in result.methods.values()]
        ['unstable', 'stable']
    """
    schedule = Schedule() if step_sizes is None else read_schedule(step_sizes)
    constraint = None
    if within is not None:
        from verify.models.parse.constraints import read_constraint

        constraint = read_constraint(within)
    if (batch_size := read_batch(batch)) and schedule.exponent:
        raise InputError(f"{option('batch')} needs a constant step. Give one with {option('step_sizes')}.")
    claims = read_expectations(one_or_many(expect), option("expect"), constant_steps=not schedule.exponent)
    if certificate is not None or coq is not None:
        exact = _in_fractions(exact, "a Coq proof" if certificate is None else "a certificate")
    progress("Reading the model")
    loaded = load_with(model, settings)
    if certificate is not None:
        prepare_certificate(certificate, model, loaded.problem(target))
    if coq is not None:
        _prepare_proof(coq, model, loaded.problem(target))
    names = loaded.targets if target is None else [loaded.target_name(target)]
    named = [name for claim in claims for name in claim.methods]
    choices = with_those_named(methods, named, loaded.problem(names[0]).criterion)
    if projection:
        require_projection(choices)
    if constraint is not None and all(len(choice.rule.weights) > 1 for choice in choices):
        raise InputError(f"{option('within')} is for methods whose only weight is θ, and none is among the methods.")

    results = {}
    for result in _check_targets(loaded, names, choices, schedule, constraint, exact, moments, progress):
        if projection or any(map(is_of_the_operator, claims)):
            result = with_projection(result, progress)
        results[result.target] = _with_extras(result, schedule, batch_size, any_features, progress)
    first = results[names[0]]
    outcome = TargetResults(results) if len(results) > 1 else first

    if certificate is not None:
        write_certificate(first, certificate, progress)
    if coq is not None:
        from verify.proofs.writer import coq_proof

        progress("Writing the Coq proof")
        coq_proof(first, coq)
    # A schedule matters only to the ledger, and the moments are printed among the details.
    theorems = theorems or (step_sizes is not None and bool(schedule.exponent))
    for shown in (outcome, *results.values()):
        printing(shown, decimal=decimal, details=details or full or moments, theorems=theorems, full=full)
    require_met(outcome, _failures(results.values(), claims))
    return outcome


def _in_fractions(exact: bool | None, product: str) -> bool:
    if exact is False:
        enclosures = spelled("--certified", "exact=False")
        raise InputError(f"{product} holds exact fractions, and {enclosures} asks for enclosures. Drop {enclosures}.")
    return True


def _prepare_proof(path: FilePath, source: ModelSource, problem: Problem) -> None:
    from verify.proofs.problems import require_provable
    from verify.proofs.writer import require_proof_name

    require_proof_name(path)
    require_output(path, source)
    require_provable(problem)


def _check_targets(
    model: Model,
    targets: Sequence[str],
    choices: Sequence[Choice],
    schedule: Schedule,
    within: "Constraint | None",
    exact: bool | None,
    moments: bool,
    progress: Progress,
) -> Iterator[Result]:
    """A result for each target. All share the behaviour's stationary distribution, which is found once."""
    groups = [(load(model, **overrides), group) for overrides, group in by_overrides(choices)]
    base = None
    for target in targets:
        if moments:
            _require_moments(model.problem(target))
        variants: list[Variant] = []
        for own, group in groups:
            rules = {choice.key: choice.rule for choice in group}
            analysis = analyze(own.problem(target), exact, progress, like=base, rules=rules)
            variants.append(Variant(analysis, group, schedule, within))
            base = variants[0].analysis
        result = Result(Checked(model, target, choices, variants, moments))
        for choice in choices:
            if choice.named and (reason := result.unavailable.get(choice.key)):
                raise InputError(f"method {choice.key} has no mean update on this model: {reason}.")
        yield result


def _with_extras(
    result: Result, schedule: Schedule, batch: int | None, any_features: bool, progress: Progress
) -> Result:
    if not schedule.exponent:
        result = with_mean_square(result, schedule.scale, batch, progress)
    if any_features:
        result = with_any_features(result, progress)
    if progress is not silent:
        # Whoever shows progress wants the long waits done here.
        if (traces := result.traces) is not None:
            progress("Deciding the fate of the traces")
            for trace in filter(None, (traces.eligibility, traces.follow_on)):
                _ = trace.bounded, trace.finite_variance, trace.bound, trace.witness, trace.mean
        for method in result.methods.values():
            method.complete()
    return result


def _failures(results: Iterable[Result], claims: Sequence[Expectation | Comparison]) -> Iterator[str]:
    for result, claim in product(results, claims):
        if failure := claim.failure(result):
            from verify.render.wording.verdicts import title

            yield f"{title(result)}: {failure}."


def results_in(outcome: Result | TargetResults) -> list[Result]:
    return [outcome] if isinstance(outcome, Result) else list(outcome.values())


def _require_moments(problem: Problem) -> None:
    if problem.time_limit is not None:
        raise InputError(
            f"the moments of the traces are not computed under a time limit. Drop it with {option('time_limit', None)}."
        )
    if problem.finite is not None and problem.weighting is None and problem.size > MOMENT_STATES:
        raise LimitError(f"the moments of the traces are exact, which is limited to {MOMENT_STATES:,} states.")
