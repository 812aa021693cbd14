"""`predict`: what sampled runs do, computed wherever that is possible, and otherwise simulated."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Annotated, Unpack

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import Numbers
from theorems.mean.analysis import Analysis, Progress, analyze, silent
from theorems.methods.linear import NotLinearError
from theorems.model.schedule import Schedule
from theorems.runs.curves import MAX_STEPS
from theorems.runs.mean_square import FEWER_DIGITS, MOST_DIGITS
from theorems.runs.sampled import NeedsPastError, SampledRuns, require_runs, without_runs
from theorems.runs.thresholds import Sought
from verify.commands.declaring import Option, Switch, command
from verify.commands.delivering import (
    prepare_certificate,
    prepare_plot,
    printing,
    require_met,
    write_certificate,
    write_plot,
)
from verify.commands.method_prediction import Question, batch_words, method_prediction
from verify.commands.options import (
    BatchesOption,
    CertificateOption,
    Count,
    DecimalOption,
    ExactOption,
    MethodsOption,
    ModelArgument,
    ModelSettings,
    NumberLike,
    NumbersLike,
    PlotOption,
    ProgressOption,
    TargetOption,
    Texts,
    load_with,
    read_batches,
)
from verify.commands.status import Complaint, Status
from verify.models.methods import Choice, by_overrides, read_methods, with_each_lambda, with_those_named
from verify.models.model import Model, Problem, load
from verify.models.parse.entries import is_list
from verify.models.parse.given_numbers import exact_numbers, positive_number, whole_number
from verify.models.parse.schedules import read_schedule, read_schedules
from verify.results.check import Result
from verify.results.expectations import OF_RUNS, Expectation, read_expectations
from verify.results.prediction import FORMAT, FailureCause, MethodPrediction, Prediction
from verify.results.records import ByName
from verify.results.values import Exact
from verify.support.memory import collector_paused
from verify.support.spelling import option
from verify.support.text import one_line, one_or_many

USUAL_STEPS = 10_000
MOST_POINTS = 100_000
_REPORTED_STEPS, _REPORTED_WORK = 1000, 5000
EXAMPLES = """\
tdverify predict collision
tdverify predict collision --method etd --step-sizes 1/64 --steps 2000 --plot curve.png
tdverify predict collision --method td --method tdc --steps 20000
tdverify predict collision --method all --lambda 0,0.9 --step-sizes 2^-18:1 --plot sweep.png
tdverify predict random-walk-19 --method td --lambda 0,0.4,0.8,0.9,1 --step-sizes 2^-7:1 --steps 1000 --plot walk.png
tdverify predict baird --method td-target --batch 1 --step-sizes 0.01 --least period
tdverify predict five-state-chain --method td-sutton --method td-momentum --batch 1:4096 --plot batches.png
tdverify predict five-state-chain --step-sizes "20/(200+t)" --full"""


def _complaints(result: Prediction) -> Iterator[Complaint]:
    for key, cause in result.failed.items():
        status = Status.LIMIT_REACHED if cause == "limit" else Status.INTERNAL_ERROR
        yield Complaint(status, f"method {key} has no answer: {result.unavailable[key]}.")


@command(
    examples=EXAMPLES,
    complaints=_complaints,
    notes="With commas between several values of λ, each method is run with each of them.",
)
@collector_paused()
def predict(
    model: ModelArgument,
    *,
    methods: MethodsOption = None,
    step_sizes: Annotated[
        NumbersLike | None,
        Option(
            "A constant, a schedule `c1/(c2+t)^x`, or `LOW:HIGH` for a range that doubles. Commas separate several.",
            "STEPS",
            several="repeated",
            aliases=("--step-size",),
        ),
    ] = None,
    steps: Annotated[
        Count | None,
        Option(f"The length of a run, by default {USUAL_STEPS:,}. Without step sizes, it asks for the best one.", "N"),
    ] = None,
    batch: BatchesOption = None,
    least: Annotated[
        str | None,
        Option("Find the least value of this parameter, such as `period`, at which the step is stable.", "NAME"),
    ] = None,
    largest: Annotated[str | None, Option("Find the largest value likewise, as for `tau`.", "NAME")] = None,
    initial_weights: Annotated[
        NumbersLike | None,
        Option("A θ₀ in place of the model's: one number for every entry, or all with commas between.", "THETA"),
    ] = None,
    points: Annotated[Count, Option("The most points on a curve.", "K")] = 200,
    accuracy: Annotated[
        NumberLike, Option("Count the steps to this root mean square distance from the limit's values.", "E")
    ] = "0.01",
    digits: Annotated[
        Count | None,
        Option(
            f"Enclose the largest step to D digits, from {FEWER_DIGITS}, however long it takes. "
            f"By default it has {MOST_DIGITS}, or fewer if that is slow.",
            "D",
        ),
    ] = None,
    estimate: Annotated[
        bool,
        Option(
            "Whether to simulate where the largest step cannot be decided, or a curve cannot be computed.",
            given_by="switches",
            switches=(Switch("--no-estimate", False, "Do not simulate, for the largest step or for a curve."),),
        ),
    ] = True,
    exact: ExactOption = None,
    full: Annotated[bool, Option("Also print every step size tried, the eigenvalues and the covariance.")] = False,
    expect: Annotated[
        Texts,
        Option(
            f"Fail unless this holds at every step size given: `METHOD={OF_RUNS[0]}` or `METHOD={OF_RUNS[1]}`.",
            "CLAIM",
            several="repeated",
            in_python="A failure raises `ExpectationError`.",
        ),
    ] = (),
    plot: PlotOption = None,
    certificate: CertificateOption = None,
    target: TargetOption = None,
    decimal: DecimalOption = False,
    progress: ProgressOption = silent,
    **settings: Unpack[ModelSettings],
) -> Prediction:
    """Compute each method's largest safe step, learning curve and asymptotic covariance.

    Returns:
        A `Prediction`, whose `plot(path)` draws the curves.

    Example:
        >>> import verify
        >>> etd = verify.predict("collision", methods=["etd"], step_sizes="1/32").methods["etd"]
        >>> f"{etd.largest_step:.4f}", etd.mean_square_stable
        ('0.0199', False)
    """
    schedules = [] if step_sizes is None else read_schedules(step_sizes)
    claims = _read_claims(expect, schedules)
    batches, sought = read_batches(batch), _read_sought(least, largest, schedules)
    prepare_plot(plot)
    lambdas = []
    if isinstance(given := settings.get("lambda_"), str) and "," in given:
        # Several values make several settings of each method, and leave the model's own λ alone.
        lambdas, settings["lambda_"] = given.split(","), None
    progress("Reading the model")
    loaded = load_with(model, settings)
    target = loaded.target_name(target)
    problem = loaded.problem(target)
    if certificate is not None:
        prepare_certificate(certificate, model, problem)
    if steps is None and (schedules or (plot is not None and len(batches) == 1)):
        steps = USUAL_STEPS
    question = Question(
        schedules,
        None if steps is None else whole_number(steps, "steps", 1, MAX_STEPS),
        whole_number(points, "points", 2, MOST_POINTS),
        positive_number(accuracy, "accuracy"),
        exact,
        estimate,
        sought,
        batches,
        None if digits is None else whole_number(digits, "digits", FEWER_DIGITS, MOST_DIGITS),
        quickly=not (full or exact),
    )
    for size in batches:
        require_runs(problem, size)
    weights = None if initial_weights is None else _read_weights(initial_weights, problem.feature_count)
    choices = read_methods(methods, problem.criterion)
    choices = with_each_lambda(choices, lambdas) if lambdas else choices
    choices = with_those_named(choices, [claim.subject for claim in claims], problem.criterion)

    result = printing(
        _predict(loaded, target, choices, weights, question, claims, progress), decimal=decimal, full=full
    )

    if certificate is not None:
        write_certificate(result, certificate, progress)
    write_plot(result, plot, progress)
    require_met(result, _failures(result, claims))
    return result


def _read_claims(texts: Texts, schedules: Sequence[Schedule]) -> list[Expectation]:
    constant = bool(schedules) and not any(schedule.exponent for schedule in schedules)
    claims = []
    for claim in read_expectations(one_or_many(texts), option("expect"), constant_steps=constant):
        if not isinstance(claim, Expectation) or claim.wanted not in OF_RUNS:
            taken = " and ".join(OF_RUNS)
            raise InputError(f"{option('expect')} {claim}: predict takes {taken}. The others are for check.")
        claims.append(claim)
    return claims


def _read_sought(least: str | None, largest: str | None, schedules: Sequence[Schedule]) -> tuple[Sought, str] | None:
    given: list[tuple[Sought, str | None]] = [("least", least), ("largest", largest)]
    sought = [(end, name) for end, name in given if name is not None]
    if len(sought) > 1:
        raise InputError(f"give {option('least')} or {option('largest')}, and not both.")
    if sought and (len(schedules) != 1 or schedules[0].exponent):
        raise InputError(f"{option(sought[0][0])} needs one constant step. Give it with {option('step_sizes')}.")
    return sought[0] if sought else None


def _failures(result: Prediction, claims: Sequence[Expectation]) -> Iterator[str]:
    for claim in claims:
        for failure in result.failures(claim):
            from verify.render.wording.runs import title

            yield f"{title(result)}: {failure}."


def _predict(
    model: Model,
    target: str,
    choices: Sequence[Choice],
    weights: Numbers | None,
    question: Question,
    claims: Sequence[Expectation],
    progress: Progress,
) -> Prediction:
    """A method that fails is left out. Its error is raised only if no method is left, or if a claim is about it."""
    problem = model.problem(target)
    unavailable = {x.key: reason for x in choices if (reason := x.rule.unfit(problem.form, problem.criterion))}
    for choice in choices:
        if choice.named and choice.key in unavailable:
            raise InputError(f"method {choice.key}: {unavailable[choice.key]}.")
    choices = [choice for choice in choices if choice.key not in unavailable]
    makers: dict[str, Callable[[int | None], SampledRuns]] = {}
    for overrides, group in by_overrides(choices):
        own = load(model, **overrides).problem(target)
        own = own if weights is None else replace(own, initial_weights=weights)
        makers |= _sampled_runs(own, group, question, progress)
    methods: dict[str, MethodPrediction] = {}
    errors: dict[str, tuple[FailureCause, str]] = {}
    tasks = list(product(choices, question.batches))
    for left, (choice, batch) in zip(range(len(tasks) - 1, -1, -1), tasks, strict=True):
        key = choice.key + batch_words(batch, question)
        claimed = any(claim.subject in (choice.key, choice.rule.name) for claim in claims)
        last_hope = not (methods or left)
        try:
            methods[key] = method_prediction(choice, makers[choice.key](batch), question, progress)
        except NeedsPastError as error:
            if choice.named or claimed or last_hope:
                raise
            unavailable[key if None in question.batches else choice.key] = error.reason
        except Exception as error:
            if isinstance(error, InputError) or claimed or last_hope:
                raise
            errors[key] = _described(error)
    unavailable |= {key: reason for key, (_, reason) in errors.items()}
    result = _prediction(model, target, methods, question, unavailable)
    return replace(result, failed={key: cause for key, (cause, _) in errors.items()})


def _described(error: Exception) -> tuple[FailureCause, str]:
    """Why a method has no answer, with a clause that says more."""
    if isinstance(error, MemoryError):
        return "limit", "there is not enough memory for it"
    if isinstance(error, LimitError):
        return "limit", str(error).rstrip(".")
    return (
        "internal error",
        f"an internal error, which you could report ({type(error).__name__}: {one_line(str(error))})",
    )


def for_report(result: Result, progress: Progress) -> Prediction | str:
    """For the methods and step sizes of a check, or else the reason why not. It must not hold a report up."""
    problem = result.problem
    if reason := without_runs(problem):
        return f"The model has no sampled runs: {reason}."
    if problem.size * (problem.time_limit or 1) * problem.feature_count**2 > _REPORTED_WORK:
        return "On a model of this size it may take a while. Use tdverify predict."
    schedule = read_schedule(result.step_sizes)
    question = Question() if schedule == Schedule() else Question([schedule], _REPORTED_STEPS, points=2)
    question, methods = replace(question, estimate=False), {}
    try:
        for key, method in result.methods.items():
            runs = SampledRuns(result.analyses[key], result.analyses[key].rules[key])
            methods[key] = method_prediction(method.choice, runs, question, progress)
    except LimitError as error:
        return f"It is past a limit: {error}"
    return _prediction(result.model, result.target, methods, question, {})


def _prediction(
    model: Model,
    target: str,
    methods: Mapping[str, MethodPrediction],
    question: Question,
    unavailable: Mapping[str, str],
) -> Prediction:
    return Prediction(
        format=FORMAT,
        name=model.name,
        target=target,
        steps=question.steps,
        step_sizes=tuple(map(str, question.schedules)),
        batches=tuple(question.batches),
        accuracy=Exact.of(question.accuracy),
        methods=ByName(methods.items()),
        unavailable=unavailable,
        failed={},
        notes=model.spec.notes,
        model=model,
    )


def _read_weights(raw: NumbersLike, width: int) -> Numbers:
    entries = raw.split(",") if isinstance(raw, str) and "," in raw else raw
    return exact_numbers(entries if is_list(entries) else [entries] * width, "initial weights", (width,))


def _sampled_runs(
    problem: Problem, choices: Sequence[Choice], question: Question, progress: Progress
) -> dict[str, Callable[[int | None], SampledRuns]]:
    """For each method, a function that analyses it. They share one analysis, unless that fails."""
    linear, exact = {}, question.exact
    for choice in choices:
        with suppress(NotLinearError):
            choice.rule.bound(problem.form, problem.criterion)
            linear[choice.key] = choice.rule

    @cache
    def shared() -> Analysis | None:
        # An error here comes again for the method that causes it, and is reported for that one.
        with suppress(Exception):
            return analyze(problem, exact, progress, rules=linear) if len(choices) > 1 else None
        return None

    @cache
    def analysis_of(key: str) -> Analysis:
        return shared() or analyze(problem, exact, progress, rules={key: linear[key]} if key in linear else {})

    def runs_of(choice: Choice, batch: int | None) -> SampledRuns:
        analysis = analysis_of(choice.key)
        rule = analysis.rules.get(choice.key, choice.rule)
        return SampledRuns(analysis, rule, batch=batch, digits=question.digits, quickly=question.quickly)

    return {choice.key: partial(runs_of, choice) for choice in choices}
