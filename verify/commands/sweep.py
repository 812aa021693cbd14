"""`sweep`: one model over a grid of methods, settings and feature sets."""

import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import partial
from itertools import product
from math import prod
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, TypeAlias, Unpack

import numpy as np
from flint import fmpq

from theorems.errors import InputError, LimitError
from theorems.mean.analysis import silent
from theorems.methods.notation import ignored_by_mean, leaves_out_lambda, readings
from theorems.runs.curves import MAX_STEPS
from verify.commands.declaring import Option, command
from verify.commands.delivering import (
    require_output,
)
from verify.commands.options import (
    BatchesOption,
    Count,
    FilePath,
    MethodsOption,
    ModelArgument,
    ModelStructure,
    NumbersLike,
    ProgressOption,
    SeedOption,
    Texts,
    load_with,
    read_assignments,
    read_batches,
    split_at_commas,
)
from verify.commands.status import Complaint, Status
from verify.commands.workers import ExecutorOption, read_workers
from verify.models.methods import Choice, by_overrides, read_methods, read_number
from verify.models.model import Model
from verify.models.parse.entries import is_list, located
from verify.models.parse.files import read_document
from verify.models.parse.given_numbers import whole_number
from verify.models.parse.schedules import read_schedules
from verify.results.sweep import FORMAT, Outcome, RunOutcome, Sweep
from verify.results.values import Exact
from verify.searching.cells import Cells, failed, is_small, outcomes
from verify.searching.executors import in_order, require_executor
from verify.searching.run_cells import RunGrid, run_outcomes
from verify.support.spelling import option

MAX_CELLS = 1_000_000
_SETS_IN_A_TASK = 50
_KEYWORDS = {"discount": "discount", "lambda": "lambda_"}
_OF_THE_MEAN, _OF_RUNS = ("stability", "error", "best_error"), ("mean_square_stable", "final_error")
_USUAL_STEPS = 10_000
EXAMPLES = """\
tdverify sweep baird --method all --discount 0.5,0.9,0.99
tdverify sweep kolter --set p=0.1,0.5,0.9 --output kolter.csv
tdverify sweep collision --method all --lambda 0,0.5,0.9 --random-features 50 --output collision.csv
tdverify sweep baird --method td-target --method td-polyak --step-sizes 0.005,0.02 --batch 1,32
tdverify sweep mine.yaml --features sets.yaml"""

FeatureTable: TypeAlias = Any
"""Whatever `load` takes for `features`, such as a list of rows or an array."""
SetName: TypeAlias = str | int | None
Place: TypeAlias = tuple[int, str, SetName, str]
"""A cell: the number of its setting, its target, its feature set and its method."""


def _read_parameters(texts: Iterable[str]) -> dict[str, list[str]]:
    return {name: values.split(",") for name, values in read_assignments(texts).items()}


def _complaints(table: Sweep) -> list[Complaint]:
    from verify.render.sections.rules import reading_lines
    from verify.render.wording.verdicts import small_steps_warning, without_lambda_warning

    failures = table.failures
    if len(failures) == len(table):
        return [Complaint(Status.BAD_INPUT, _all_failed(table))]
    # A CSV file has no place for the equations that were read from a user's rules.
    messages = ["\n  ".join(reading_lines(reading)) for reading in table.readings]
    if table.without_lambda:
        messages.append(without_lambda_warning(table.without_lambda))
    if table.ignores:
        messages.append(small_steps_warning(table.ignores))
    if failures:
        messages.append(f"{len(failures):,} of {len(table):,} cells failed; the column `note` says why.")
    return [Complaint(Status.DONE, message) for message in messages]


def _all_failed(table: Sweep) -> str:
    return f"every cell failed. The first: {table[0]['note']}"


def _standard_output(table: Sweep, keywords: Mapping[str, object]) -> str:
    """The CSV itself, unless that went to a file."""
    from verify.render.views.sweep import sweep_summary

    if len(table.failures) == len(table):
        raise InputError(_all_failed(table))
    return sweep_summary(table) if "output" in keywords else table.to_csv()


@command(examples=EXAMPLES, complaints=_complaints, standard_output=_standard_output)
def sweep(
    model: ModelArgument,
    *,
    methods: MethodsOption = None,
    discount: Annotated[
        NumbersLike | None, Option("The discounts.", "X,Y", read=split_at_commas, several="repeated")
    ] = None,
    lambda_: Annotated[
        NumbersLike | None,
        Option(
            "The values of λ. A method's own, as in `td:lambda=0`, takes precedence.",
            "X,Y",
            read=split_at_commas,
            several="repeated",
        ),
    ] = None,
    parameters: Annotated[
        Mapping[str, NumbersLike] | None,
        Option(
            "The values of a parameter of the model.",
            "NAME=X,Y",
            read=_read_parameters,
            several="repeated",
            in_python="It maps each name to one value or several.",
        ),
    ] = None,
    target: Annotated[
        Texts | None, Option("One of the model's `targets`. By default all are used.", "NAME", several="repeated")
    ] = None,
    features: Annotated[
        FilePath | Iterable[FeatureTable] | Mapping[str, FeatureTable] | None,
        Option(
            "A YAML or JSON file with a list of tables of features, or tables by name. Their weights start at 0.",
            "FILE",
            in_python="It may also be the list or the mapping itself.",
        ),
    ] = None,
    random_features: Annotated[
        int | None, Option("Make this many sets, by shuffling each row of the model's own features.", "N", read=int)
    ] = None,
    step_sizes: Annotated[
        NumbersLike | None,
        Option(
            "Also give the mean-square verdict and the final error with these, written as for `predict`.",
            "STEPS",
            several="repeated",
            aliases=("--step-size",),
        ),
    ] = None,
    batch: BatchesOption = None,
    steps: Annotated[Count | None, Option(f"The length of those runs, by default {_USUAL_STEPS:,}.", "N")] = None,
    seed: SeedOption = 0,
    output: Annotated[FilePath | None, Option("Write the CSV to this file.", "FILE")] = None,
    workers: Annotated[
        int | None,
        Option(
            "How many cores to use, each in a process of its own. By default the work is done in this one.",
            "N",
            read=int,
            in_python='A script that gives it must call this under `if __name__ == "__main__":`.',
        ),
    ] = None,
    executor: ExecutorOption = None,
    progress: ProgressOption = silent,
    **settings: Unpack[ModelStructure],
) -> Sweep:
    """Give the stability and the error at the limit for every combination. A cell that fails says why, and no more.

    Returns:
        A `Sweep`, which is a sequence of rows and has `to_pandas()` and `to_csv()`.

    Example:
        >>> import verify
        >>> table = verify.sweep("theta-2theta", methods="td", discount=["1/2", "9/10"])
        >>> [row["stability"] for row in table]
        ['stable', 'unstable']
    """
    require_executor(executor)
    workers = read_workers(workers, executor)
    require_output(output, model, features)
    grid = _read_grid(step_sizes, batch, steps)
    if isinstance(features, str | os.PathLike):
        with located(os.fspath(features)):
            features = read_document(Path(features)) or []
    if settings.get("tabular") is True and (features is not None or random_features is not None):
        raise InputError(f"{option('tabular', True)} fixes the features, so no other sets of them can be given.")
    model = load_with(model, settings)
    targets = list(model.targets) if target is None else [model.target_name(x) for x in _several(target, "target")]
    problem = model.problem(targets[0])
    choices = read_methods(methods, problem.criterion)
    choices = [x for x in choices if x.named or not x.rule.unfit(problem.form, problem.criterion)]
    axes = _axes(model, discount, lambda_, parameters or {})
    others = len(choices) * len(targets) * prod(map(len, axes.values()))
    key = "action_features" if problem.form == "action values" else "features"
    sets = _feature_sets(model, key, features, random_features, seed, others * len(grid or [None]))
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    # The model's initial weights belong to its own features, and need not be as many as the new ones.
    swapped = {name: {key: table, "initial_weights": 0} for name, table in sets.items()} or {None: {}}
    tasks = _tasks(model, points, targets, swapped, choices, _SETS_IN_A_TASK if is_small(problem) else 1)
    found: dict[Place, Outcome] = {}
    with _processes(workers) if workers and workers > 1 else nullcontext(executor) as pool:
        for places, own in _finished(tasks, grid, pool):
            found |= zip(places, own, strict=True)
            progress(f"Computed {len(found):,} of {others * len(swapped):,} cells")
    table = _table(model, choices, points, targets, sets, grid, found)
    if output is not None:
        if len(table.failures) == len(table):
            raise InputError(_all_failed(table))
        table.to_csv(output)
    return table


def _read_grid(
    step_sizes: NumbersLike | None, batch: Count | Iterable[Count | None] | None, steps: Count | None
) -> RunGrid | None:
    if step_sizes is None:
        if batch is not None or steps is not None:
            given = option("batch" if batch is not None else "steps")
            raise InputError(f"{given} is for sampled runs, so it needs {option('step_sizes')} too.")
        return None
    length = whole_number(_USUAL_STEPS if steps is None else steps, "steps", 1, MAX_STEPS)
    return RunGrid(read_batches(batch), read_schedules(step_sizes), length)


def _processes(workers: int) -> Executor:
    """Exact work holds the interpreter, so only processes speed it up."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # Forking a process whose BLAS has threads can deadlock.
    return ProcessPoolExecutor(workers, mp_context=get_context("spawn"))


def _table(
    model: Model,
    choices: list[Choice],
    points: list[dict[str, fmpq]],
    targets: list[str],
    sets: Mapping[SetName, FeatureTable],
    grid: RunGrid | None,
    found: Mapping[Place, Outcome],
) -> Sweep:
    """A row for each cell. `points` are the combinations of the settings, each by name."""
    last = (*_OF_THE_MEAN, "note") if grid is None else ("batch", "step", *_OF_THE_MEAN, *_OF_RUNS, "note")
    taken = ("method", "target", "features", *last)
    labels = {name: f"{name} (parameter)" if name in taken else name for name in points[0]}
    columns = ["method", *labels.values()]
    if len(model.targets) > 1:
        columns.append("target")
    if sets:
        columns.append("features")
    columns += last
    rows = []
    for choice, (number, point), target, own_set in product(choices, enumerate(points), targets, sets or [None]):
        values = {labels[x]: Exact.of(choice.overrides.get(_KEYWORDS.get(x, ""), y)) for x, y in point.items()}
        row = {"method": choice.key, "target": target, "features": own_set, **values}
        for own in _rows_of(found[number, target, own_set, choice.key], grid):
            rows.append({column: (row | own)[column] for column in columns})
    # With step sizes, the table itself says how a given step fares.
    rules, problem = {choice.key: choice.rule for choice in choices}, model.problem(targets[0])
    given = any(point["lambda"] for point in points) if "lambda" in points[0] else None
    return Sweep(
        FORMAT,
        model.name,
        tuple(columns),
        tuple(rows),
        sets,
        readings=readings(rules, problem),
        ignores={} if grid else ignored_by_mean(rules, problem),
        without_lambda=tuple(x.key for x in choices if leaves_out_lambda(x.rule, problem, x.has_lambda(given))),
    )


def _rows_of(outcome: Outcome, grid: RunGrid | None) -> Iterator[dict[str, object]]:
    """One row, or one for each batch and step size."""
    if grid is None:
        yield vars(outcome)
        return
    settings = product(grid.batches, grid.schedules)
    for (batch, schedule), runs in zip(settings, outcome.runs or [RunOutcome()] * len(grid), strict=True):
        step = str(schedule) if schedule.exponent else Exact.of(schedule.scale)
        note = " ".join(dict.fromkeys(filter(None, (outcome.note, runs.note))))
        yield vars(outcome) | vars(runs) | {"batch": batch, "step": step, "note": note}


def _several(given: object, name: str) -> list[Any]:
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not values:
        raise InputError(f"{name}: give at least one value.")
    return values


def _axes(
    model: Model, discount: NumbersLike | None, lambda_: NumbersLike | None, parameters: Mapping[str, NumbersLike]
) -> dict[str, list[fmpq]]:
    """The values that each setting takes."""
    if unknown := parameters.keys() - model.spec.parameters.keys():
        name = min(unknown)
        known = f"Its parameters are {', '.join(model.spec.parameters)}." if model.spec.parameters else "It has none."
        advice = f"To vary a method's, list the method once for each value, as METHOD:{name}=VALUE."
        raise InputError(f"the model has no parameter '{name}'. {known} {advice}")
    given = {name: x for name, x in (("discount", discount), ("lambda", lambda_)) if x is not None} | dict(parameters)
    return {name: [read_number(raw, name) for raw in _several(values, name)] for name, values in given.items()}


def _require_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise LimitError(f"a sweep is limited to {MAX_CELLS:,} cells, and this one has {cells:,}.")


def _feature_sets(
    model: Model, key: str, given: object, count: int | None, seed: int, others: int
) -> dict[SetName, FeatureTable]:
    """The sets by name or number. `others` is the number of cells for each."""
    if count is not None:
        if given is not None:
            raise InputError("give feature sets or ask for random ones, and not both.")
        if not all(isinstance(x, Integral) for x in (count, seed)) or count < 1 or seed < 0:
            raise InputError("random features: their number must be a whole number from 1, and the seed one from 0.")
        _require_size(others * count)
        return _shuffled(model.to_dict()[key], count, np.random.default_rng(seed))
    if given is None:
        _require_size(others)
        return {}
    sets = dict(given) if isinstance(given, Mapping) else dict(enumerate(_several(given, "features")))
    for name, table in sets.items():
        row = table
        for _ in range(1 + (key == "action_features")):
            row = row[0] if is_list(row) and len(row) else None
        if row is not None and not is_list(row) and not isinstance(row, Mapping):
            raise InputError(f"features: set {name} is not a table of rows. Give a list of tables, even of one.")
    if not sets:
        raise InputError("features: give at least one set.")
    _require_size(others * len(sets))
    return sets


def _shuffled(table: FeatureTable, count: int, generator: np.random.Generator) -> dict[SetName, FeatureTable]:
    def varied(rows: FeatureTable) -> bool:
        return is_list(rows) and (any(map(varied, rows)) or len({x for x in rows if not is_list(x)} - {None}) > 1)

    def shuffled(rows: FeatureTable) -> FeatureTable:
        if rows is None or any(is_list(row) or row is None for row in rows):
            return rows and [shuffled(row) for row in rows]
        return [rows[at] for at in generator.permutation(len(rows))]

    if not is_list(table[0]) or not varied(table):
        raise InputError("random features shuffle each row of the model's own, which here would change nothing.")
    return {number: shuffled(table) for number in range(count)}


def _tasks(
    model: Model,
    settings: list[dict[str, fmpq]],
    targets: list[str],
    sets: Mapping[SetName, Mapping[str, object]],
    choices: list[Choice],
    sets_in_one: int,
) -> Iterator[tuple[list[Place], Cells]]:
    groups, names = [group for group in by_overrides(choices) if group[1]], list(sets)
    for (number, setting), target, (overrides, group) in product(enumerate(settings), targets, groups):
        changes: dict[str, object] = {_KEYWORDS[name]: value for name, value in setting.items() if name in _KEYWORDS}
        changes |= overrides
        changes["parameters"] = {name: value for name, value in setting.items() if name not in _KEYWORDS}
        rules = {choice.key: choice.rule for choice in group}
        for first in range(0, len(names), sets_in_one):
            own = names[first : first + sets_in_one]
            places = [(number, target, name, key) for name in own for key in rules]
            yield places, Cells(model, changes, target, rules, [sets[name] for name in own])


def _computed(grid: RunGrid | None, task: tuple[list[Place], Cells]) -> list[Outcome]:
    found = [by_method[key] for by_method in outcomes(task[1]) for key in task[1].rules]
    if grid is None:
        return found
    return [replace(mean, runs=runs) for mean, runs in zip(found, run_outcomes(task[1], grid), strict=True)]


def _finished(
    tasks: Iterable[tuple[list[Place], Cells]], grid: RunGrid | None, executor: Executor | None
) -> Iterator[tuple[list[Place], list[Outcome]]]:
    if executor is None:
        yield from ((task[0], _computed(grid, task)) for task in tasks)
        return
    with closing(in_order(executor, partial(_computed, grid), tasks, ahead=256)) as results:
        for (places, _), future in results:
            # A worker that dies takes only its own cells.
            error = future.exception()
            yield places, future.result() if error is None else [failed(error)] * len(places)
