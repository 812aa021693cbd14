"""`simulate`: run an algorithm, and cross-check it against the exact results."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Unpack

from theorems.errors import InputError
from theorems.mean.analysis import silent
from verify.commands.declaring import Option, command
from verify.commands.delivering import (
    prepare_plot,
    printing,
    write_plot,
)
from verify.commands.options import (
    BatchOption,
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
    given_settings,
    load_with,
    read_assignments,
    read_batch,
)
from verify.commands.status import Complaint, Status
from verify.commands.workers import MOST_WORKERS
from verify.models.control import names_control_method, read_control_method
from verify.models.methods import MethodSource
from verify.models.model import ModelSource, load
from verify.models.parse.given_numbers import whole_number
from verify.models.psi import PsiSource
from verify.results.check import Result
from verify.results.control_simulation import ControlSimulation
from verify.results.simulation import Simulation
from verify.simulation.engine import settings as run_settings
from verify.simulation.engine.running import Crew
from verify.simulation.experiment import Experiment, SimulationRequest
from verify.support.spelling import option

EXAMPLES = """\
tdverify simulate five-state-chain --method elstd
tdverify simulate baird --method td --step-sizes 0.01
tdverify simulate collision --method tdc:eta=1/2 --step-sizes 0.01 --steps 20000 --runs 50 --plot tdc.png
tdverify simulate baird --method td-target:period=100 --step-sizes 0.01 --batch 32
tdverify simulate baird-q --method q-learning
tdverify simulate yu-appendix --steps 1e7 --runs 4 --plot yu.png
tdverify simulate yu-appendix --steps 1e5 --digits 50 --truncate 8
tdverify simulate theta-2theta --method td --within ball:10 --initial theta=5 --initial state=low
tdverify simulate baird --method lspe
tdverify simulate five-state-chain --psi "ratio*reward^2" --clip 100"""
NOTES = "The exit status is 1 if the verdict is `disagrees`, and 0 if it is `agrees` or `inconclusive`."


def _complaints(result: Simulation | ControlSimulation) -> list[Complaint]:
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
            f"One of {', '.join([*run_settings.LEAST_SQUARES, run_settings.FITTED])}; a built-in method with any "
            "settings, such as `tdc:eta=1/8`; a method of `control`, such as `q-learning`; or "
            "`FILE.py:NAME` for a rule of your own.",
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
    batch: BatchOption = None,
    truncate: Annotated[
        Count | None, Option("Keep only this many earlier steps in the traces, as in eq. 26 of Yu (2010).", "T")
    ] = None,
    clip: Annotated[
        NumberLike | None,
        Option("Bound each entry of the increment of a least-squares form, as in Remark 3.4 of Yu (2010).", "K"),
    ] = None,
    psi: Annotated[
        PsiSource | None,
        Option(
            "Average the trace times this function of the step, such as `ratio*reward`, as in eq. 11 of Yu (2010).",
            "EXPRESSION",
            in_python="It may also be a function of a `Step`.",
        ),
    ] = None,
    within: Annotated[
        str | None, Option("Project θ onto `ball:R` or `box:LOW:HIGH`, as in eq. 38 of Yu (2010).", "SET")
    ] = None,
    radius: Annotated[NumberLike | None, Option("Project θ onto the ball of this radius.", "R")] = None,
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
) -> Simulation | ControlSimulation:
    """Run a method on a model, and cross-check it against the exact results.

    Returns:
        A `Simulation`, whose `verdict` is "agrees", "disagrees" or "inconclusive". For a method of control it is a
        `ControlSimulation`, which has the same verdicts.

    Example:
        >>> import verify
        >>> verify.simulate("baird", "td", steps=100_000).verdict
        'agrees'
    """
    prepare_plot(plot)
    progress = silent if progress is None else progress
    progress("Reading the model")
    seed, resolution = whole_number(seed, "seed", 0), run_settings.read_resolution(resolution)
    schedule = None if step_sizes is None else run_settings.read_float_schedule(step_sizes)
    workers = None if workers is None else whole_number(workers, "workers", 1, MOST_WORKERS)
    steps = None if steps is None else whole_number(steps, "steps", 1, run_settings.MOST_STEPS)
    if names_control_method(method):
        from verify.commands.simulate_control import ControlRequest, simulate_control

        changes = given_settings(settings)
        idle: dict[str, object] = {"least_squares": least_squares or None, "digits": digits, "batch": batch}
        idle |= {"truncate": truncate, "clip": clip, "psi": psi, "within": within, "radius": radius}
        idle |= {"target": target, "on_policy": changes.get("on_policy")}
        if given := [keyword for keyword, value in idle.items() if value is not None]:
            raise InputError(f"{option(given[0])} does not apply to a method of control. Drop it.")
        count = whole_number(runs, "runs", 1, run_settings.MOST_RUNS)
        asked = ControlRequest(read_control_method(method), steps, count, seed, schedule, initial, resolution)
        loaded = load(model.model if isinstance(model, Result) else model, **changes)
        found = simulate_control(loaded, asked, Crew(workers, progress))
        write_plot(printing(found, decimal=decimal), plot, progress)
        return found
    choice, named_so, fitted = run_settings.read_simulated(method, psi)
    constraint = run_settings.read_within(within, radius)
    source, target = (model.model, model.target) if isinstance(model, Result) else (model, target)
    loaded = load(load_with(source, settings), **choice.overrides)
    problem = loaded.problem(target)
    if (batch_size := read_batch(batch)) is None:
        run_settings.require_trajectory(problem)
    form = run_settings.read_method(problem, choice, least_squares or named_so, truncate, clip, constraint)
    form = run_settings.as_fitted(form) if fitted else form
    start = run_settings.read_initial(problem, form, initial)
    if batch_size is not None:
        form = run_settings.in_batches(problem, form, batch_size, start)
    request = SimulationRequest(
        choice=choice,
        method=form,
        psi=None if psi is None else "the given function" if callable(psi) else str(psi),
        seed=seed,
        runs=run_settings.read_runs(runs, form.size(problem.feature_count)),
        digits=None if digits is None else whole_number(digits, "digits", 16, run_settings.MOST_DIGITS),
        resolution=resolution,
        initial=start,
        schedule=schedule,
        workers=workers,
        steps=steps,
    )
    known = model.analysis if isinstance(model, Result) else None
    result = Experiment(problem, request, known, progress).result(loaded.name, loaded.target_name(target))
    write_plot(printing(result, decimal=decimal), plot, progress)
    return result
