"""`simulate`: run an algorithm, and cross-check it against the exact results."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Annotated, Any, Unpack

import numpy as np
from flint import fmpq

from theorems.errors import LimitError
from theorems.linalg.numbers.arrays import ONE, Floats, filled, nonzero, to_float, vector
from theorems.mean.analysis import Analysis, Progress, analyze, silent
from theorems.methods.linear import NotLinearError
from theorems.methods.notation import readings
from theorems.methods.rule import Rule
from theorems.model.schedule import Schedule
from verify.commands.declaring import Option, command
from verify.commands.delivering import (
    prepare_plot,
    printing,
    write_plot,
)
from verify.commands.options import (
    Count,
    DecimalOption,
    ModelSettings,
    NumberLike,
    NumbersLike,
    PlotOption,
    ProgressOption,
    SeedOption,
    TargetOption,
    WorkersOption,
    load_with,
    read_assignments,
)
from verify.commands.status import Complaint, Status
from verify.models.methods import Choice, MethodSource
from verify.models.model import ModelSource, Problem, load
from verify.models.parse.schedules import read_schedule
from verify.results.check import Result
from verify.results.simulation import ExactCheck, LearningCurve, LongRunCheck, Simulation, WeightsCheck
from verify.results.values import Exact, as_flint
from verify.simulation.crosschecks import exact_side
from verify.simulation.crosschecks.exact_check import exact_check
from verify.simulation.crosschecks.exact_side import MeanUpdate
from verify.simulation.crosschecks.long_run import averages, long_run_check
from verify.simulation.crosschecks.planning import USUAL_STEPS, Planner
from verify.simulation.crosschecks.runs import Measures, equation_error, requested_runs, spread_times, weights_error
from verify.simulation.crosschecks.verdict import first_overflow, overall, weights_behaviour
from verify.simulation.crosschecks.weights_check import Forecast, Unpredictable, tested_times, weights_check
from verify.simulation.engine import settings as run_settings
from verify.simulation.engine.learner import Algorithm
from verify.simulation.engine.method import Method
from verify.simulation.engine.paths import Sampler, checked_floats
from verify.simulation.engine.running import Crew

_COMPILED_WORK, _INTERPRETED_WORK = 2e9, 5e6
_CURVE_POINTS = 80
EXAMPLES = """\
tdverify simulate five-state-chain --method elstd
tdverify simulate baird --method td --step-sizes 0.01
tdverify simulate collision --method tdc:eta=1/2 --step-sizes 0.01 --steps 20000 --runs 50 --plot tdc.png
tdverify simulate yu-appendix --steps 1e7 --runs 4 --plot yu.png
tdverify simulate yu-appendix --steps 1e5 --digits 50 --truncate 8
tdverify simulate theta-2theta --method td --radius 10 --initial theta=5 --initial state=low"""
NOTES = "The exit status is 1 if the verdict is `disagrees`, and 0 if it is `agrees` or `inconclusive`."


def _complaints(result: Simulation) -> list[Complaint]:
    return [Complaint(Status.FAILED)] if result.verdict == "disagrees" else []


@command(examples=EXAMPLES, notes=NOTES, complaints=_complaints)
def simulate(
    model: Annotated[
        ModelSource | Result,
        Option(
            "A YAML, JSON or .npz file, or the name of a built-in example.",
            "MODEL",
            given_by="position",
            in_python="It may also be a `Model`, or a result of `check`, whose exact work is then not repeated.",
        ),
    ],
    method: Annotated[
        MethodSource,
        Option(
            f"One of {', '.join(run_settings.LEAST_SQUARES)}; a built-in method with any settings, such as "
            "`tdc:eta=1/8`; or `FILE.py:NAME` for a rule of your own.",
            "M",
            in_python="It may also be a `verify.rule`.",
        ),
    ] = run_settings.DEFAULT_METHOD,
    *,
    least_squares: Annotated[
        bool, Option("Average the method's C and b and solve for θ, as LSTD does for TD.")
    ] = False,
    steps: Annotated[
        Count | None,
        Option(
            "The length of each run, and the most that a run of the long-run check may take. By default it is a "
            "million, or less with many features or digits.",
            "N",
        ),
    ] = None,
    seed: SeedOption = 0,
    digits: Annotated[Count | None, Option("Run with this many digits, in place of float64.", "D")] = None,
    runs: Annotated[Count, Option("How many independent runs to make.", "R")] = 1,
    step_sizes: Annotated[
        NumberLike | None,
        Option(
            "A constant, or a schedule `c1/(c2+t)^x`. By default they are chosen, and the result shows them.",
            "STEPS",
            aliases=("--step-size",),
        ),
    ] = None,
    truncate: Annotated[
        Count | None, Option("Keep only this many earlier steps in the traces, as in eq. 26 of Yu (2010).", "T")
    ] = None,
    clip: Annotated[
        NumberLike | None,
        Option("Bound each entry of the increment of a least-squares form, as in Remark 3.4 of Yu (2010).", "K"),
    ] = None,
    radius: Annotated[
        NumberLike | None, Option("Project θ onto the ball of this radius, as in eq. 38 of Yu (2010).", "R")
    ] = None,
    initial: Annotated[
        Mapping[str, NumbersLike | Iterable[NumbersLike]] | None,
        Option(
            "Where to start the `state`, a trace, a weight, `C` or `b`: one number for every entry, or all with "
            "commas between.",
            "NAME=VALUE",
            read=read_assignments,
            several="repeated",
            in_python="It maps names to values.",
        ),
    ] = None,
    resolution: Annotated[
        NumberLike, Option("The smallest relative error that `agrees` must rule out.", "SHARE")
    ] = 0.04,
    workers: WorkersOption = None,
    plot: PlotOption = None,
    target: TargetOption = None,
    decimal: DecimalOption = False,
    progress: ProgressOption = silent,
    **settings: Unpack[ModelSettings],
) -> Simulation:
    """Run a method on a model, and cross-check it against the exact results.

    Returns:
        A `Simulation`, whose `verdict` is "agrees", "disagrees" or "inconclusive".

    Example:
        >>> import verify
        >>> verify.simulate("baird", "td", steps=100_000).verdict
        'agrees'
    """
    prepare_plot(plot)
    progress = progress or silent
    progress("Reading the model")
    choice, named_so = run_settings.read_choice(method)
    loaded, target = (model.model, model.target) if isinstance(model, Result) else (model, target)
    loaded = load(load_with(loaded, settings), **choice.overrides)
    problem = loaded.problem(target)
    run_settings.require_trajectory(problem)
    form = run_settings.read_method(problem, choice, least_squares or named_so, truncate, clip, radius)
    width = problem.feature_count
    seed, runs = run_settings.whole_number(seed, "seed", 0), run_settings.read_runs(runs, form.size(width))
    digits = None if digits is None else run_settings.whole_number(digits, "digits", 16, run_settings.MOST_DIGITS)
    resolution, first = run_settings.read_resolution(resolution), run_settings.read_initial(problem, form, initial)
    schedule = None if step_sizes is None else read_schedule(step_sizes)
    if schedule is not None:
        checked_floats(vector([schedule.scale, schedule.delay]), "the step sizes")
    crew = Crew(None if workers is None else run_settings.whole_number(workers, "workers", 1, 1024), progress)
    steps, check_steps = _lengths(steps, digits, form, width)
    problem, notes = _with_weights(problem, form, first)

    known = model.analysis if isinstance(model, Result) and model.analysis.problem is problem else None
    analysis, mean, excuse = _exact_side(problem, form, known, progress)
    sampler = exact_side.sampler(analysis, form.rule)
    if mean is None:
        long_run, gain = LongRunCheck("inconclusive", excuse), sampler.plain_gain
    else:
        long_run, gain = _long_run(mean, sampler, resolution, check_steps, seed, crew)
    schedule = schedule or (Schedule() if form.least_squares else _gentle_schedule(gain, steps))
    algorithm = Algorithm(form, width, schedule, first.estimate(form, problem.initial_weights), first.traces(form))
    theta = checked_floats(problem.initial_weights, "θ₀")
    measures = _measures(analysis, mean, theta)
    weights, curve, predicted = None, None, tuple[float, ...]()
    if not form.least_squares:
        weights, times, predicted = _weights(
            analysis, algorithm, first.state, measures, sampler, steps, runs, resolution, seed, crew
        )
        measures = measures._replace(curve_times=times)
    finished, rounding = requested_runs(sampler, algorithm, first.state, steps, runs, seed, digits, measures, crew)
    if finished[0].history.value_errors:
        sampled = (sum(errors) / runs for errors in zip(*(x.history.value_errors for x in finished), strict=True))
        curve = LearningCurve(tuple(measures.curve_times), tuple(sampled), predicted)
    crew.announce("Exact check")
    if mean is None:
        exact = ExactCheck("skipped", "There is no mean update to compare with.")
    elif listed := sampler.listed:
        exact = exact_check(*listed, algorithm)
    else:
        exact = ExactCheck("skipped", "The paths of a continuous chain cannot be listed.")

    ending = None
    if mean and not form.least_squares:
        ending = weights_behaviour(finished, mean, theta, not schedule.exponent, curve, resolution)
    verdict, reason, left_out = overall(exact, long_run, weights, finished, ending, steps)
    bound = None if form.bound is None else to_float(form.bound)
    if form.rule.variant and not form.least_squares:
        notes = (f"This is {form.rule.variant}.", *notes)
    result = Simulation(
        model=loaded.name,
        target=loaded.target_name(target),
        method=choice.key,
        title=_title(choice, form),
        least_squares=form.least_squares,
        verdict=verdict,
        reason=reason,
        left_out=left_out,
        diverged_at=first_overflow(finished),
        steps=steps,
        seed=seed,
        step_sizes=str(schedule),
        digits=digits,
        truncate=form.depth,
        clip=bound if form.least_squares else None,
        radius=None if form.least_squares else bound,
        notes=notes,
        prediction=mean.prediction if mean else None,
        runs=finished,
        exact_check=exact,
        rounding_check=rounding,
        long_run_check=long_run,
        weights_check=weights,
        curve=curve,
        readings=readings({choice.key: form.rule}, problem),
    )
    write_plot(printing(result, decimal=decimal), plot, progress)
    return result


def _title(choice: Choice, method: Method) -> str:
    rule, title = choice.rule, choice.rule.label
    if method.least_squares:
        title = f"{rule.least_squares.upper()}(λ)" if rule.least_squares else f"Least-squares {title}"
    elif rule.title[:2].isalpha():
        title = title[0].upper() + title[1:]
    return replace(choice, rule=replace(rule, title=title)).title


def _lengths(steps: Count | None, digits: int | None, method: Method, width: int) -> tuple[int, int]:
    """The length of the user's runs, and the most that the long-run check may take. Defaults take a few seconds."""
    if steps is not None:
        steps = run_settings.whole_number(steps, "steps", 1, run_settings.MOST_STEPS)
        return steps, steps
    work = replace(method, least_squares=True, depth=method.depth and 4 * method.depth).work(width)
    longest, precise = (
        max(int(float(f"{most:.1g}")), 100) for most in (_COMPILED_WORK / (work + 100), _INTERPRETED_WORK / (work + 25))
    )
    return min(USUAL_STEPS, longest if digits is None else precise), longest


def _with_weights(problem: Problem, method: Method, first: run_settings.Initial) -> tuple[Problem, tuple[str, ...]]:
    if not method.least_squares and (theta := first.values.get(next(iter(method.program.weights)))) is not None:
        return replace(problem, initial_weights=theta), ()
    if method.least_squares or problem.has_rewards or nonzero(problem.initial_weights).any():
        return problem, ()
    note = "θ starts at 1 in every entry: the model has no rewards, so from 0 it would never move."
    return replace(problem, initial_weights=filled(problem.feature_count, ONE)), (note,)


def _exact_side(
    problem: Problem, method: Method, known: Analysis | None, progress: Progress
) -> tuple[Analysis, MeanUpdate | None, str]:
    """With a sentence on why there is no mean update, if there is none."""
    rule, nothing = method.rule, "there is no exact C and b to hold its runs against"
    if known is not None:
        for key in known.means:
            if _same(known.rules[key], rule):
                return known, MeanUpdate(known, key, method), ""
    try:
        rule.bound(problem.form, problem.criterion)
    except NotLinearError as error:
        sentence = f"The {str(error).removesuffix('.')}. So {nothing}."
        return known or analyze(problem, progress=progress, rules={}), None, sentence
    analysis = analyze(problem, progress=progress, like=known, rules={rule.name: rule})
    if reason := analysis.unavailable.get(rule.name):
        return analysis, None, f"The method has no mean update here: {reason}. So {nothing}."
    return analysis, MeanUpdate(analysis, rule.name, method), ""


def _same(one: Rule, other: Rule) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in ("update", "parameters", "by_interest", "name"))


def _measures(analysis: Analysis, mean: MeanUpdate | None, first: Floats) -> Measures:
    value_error = mean.value_errors if mean else exact_side.value_errors(analysis)
    if mean is not None and mean.method.least_squares:
        return Measures(equation_error(mean.equation), True, value_error)
    if mean is None or mean.prediction.theta is None:
        return Measures(lambda estimate: float(np.abs(estimate[0, : len(first)]).max()), False, value_error)
    return Measures(weights_error(mean.prediction.theta.to_numpy(), first, mean.neutral_directions), True, value_error)


def _long_run(
    mean: MeanUpdate, sampler: Sampler, resolution: float, steps: int, seed: int, crew: Crew
) -> tuple[LongRunCheck, float]:
    """With about how much of itself θ changes by in a step of size 1."""
    crew.announce("Bounding the sampling error")
    (infinite_variance, tails), equation = mean.tails, mean.equation
    # Overflow is looked for where it matters, and an infinite error bar is a valid one.
    with np.errstate(all="ignore"):
        try:
            planner = Planner(*mean.chain(sampler), mean.method.depth, equation, resolution)
            plan = planner.plan(steps, infinite_variance)
        except LimitError as error:
            reason = f"No error bar can be given, because floats cannot bound it here: {str(error).removesuffix('.')}."
            return LongRunCheck("inconclusive", reason, tails=tails), float(np.abs(equation[:, :-1]).sum())
        samples = averages(sampler, mean.method, planner, plan, seed, crew)
        return long_run_check(planner, plan, samples, tails), planner.mean_gain


def _weights(
    analysis: Analysis,
    algorithm: Algorithm,
    state: Any,
    measures: Measures,
    sampler: Sampler,
    steps: int,
    runs: int,
    resolution: float,
    seed: int,
    crew: Crew,
) -> tuple[WeightsCheck, list[int], tuple[float, ...]]:
    """The check of θ, the times of the learning curve, and its predicted values. Several runs ask for more effort."""
    crew.announce("Predicting θ")
    times = spread_times(steps, _CURVE_POINTS)
    try:
        with np.errstate(all="ignore"):
            forecast = Forecast(analysis, algorithm, state)
    except Unpredictable as reason:
        return WeightsCheck("skipped", f"The moments of θ are not predicted here: {reason}."), sorted(times), ()
    assert measures.value_error is not None
    tested = tested_times(forecast.horizon(steps, runs > 1))
    with np.errstate(all="ignore"):
        errors = forecast.errors(all_times := sorted({*times, *tested}), tested[-1])
        found = weights_check(forecast, errors, measures.value_error, sampler, tested, resolution, runs > 1, seed, crew)
    return found, all_times, tuple(errors.values())


def _gentle_schedule(gain: float, steps: int) -> Schedule:
    """c₁/(c₂ + t), which the theorems cover. The first steps change θ by a few percent, and the last far less."""
    delay = fmpq(max(steps // 100, 1))
    first = as_flint(Exact(f"{0.1 / gain:.0e}")) if 1e-290 < gain < 1e290 else fmpq(1, 100)
    return Schedule(first * delay, delay, ONE)
