"""`sweep`: one model over a grid of methods, settings and feature sets."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing
from itertools import product
from math import prod
from numbers import Integral
from typing import Any

import numpy as np

from theorems.errors import InputError, LimitError
from theorems.mean.analysis import Progress, silent
from verify.models.methods import Choice, MethodSources, by_overrides, read_methods, read_number
from verify.models.model import Model, ModelSource, load
from verify.models.parse.entries import is_list
from verify.results.sweep import FORMAT, Outcome, Sweep
from verify.results.values import Exact
from verify.searching.cells import Cells, failed, is_small, outcomes
from verify.searching.executors import in_order, require_executor

MAX_CELLS = 1_000_000
_SETS_IN_A_TASK = 50
_KEYWORDS = {"discount": "discount", "lambda": "lambda_"}
_OUTCOME = tuple(Outcome.__dataclass_fields__)

Place = tuple[int, str, Any, str]
"""A cell: the number of its setting, its target, its feature set and its method."""


def sweep(
    model: ModelSource,
    *,
    methods: MethodSources = None,
    discount: Any = None,
    lambda_: Any = None,
    parameters: Mapping[str, Any] | None = None,
    target: str | Iterable[str] | None = None,
    features: Any = None,
    random_features: int | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress = silent,
) -> Sweep:
    """Give the stability and the error at the limit for every combination. A cell that fails says why, and no more.

    Args:
        model: A model, the path of a model file, or the name of a built-in example.
        methods: As in `check`.
        discount: One value or several.
        lambda_: One value or several. A method's own, as in "td:lambda=0", takes precedence.
        parameters: One value or several for each of some of the model's parameters.
        target: One name or several. By default all the model's targets.
        features: A list of tables of features, or a mapping from names to tables. Their weights start at 0.
        random_features: The number of sets to make by shuffling each row of the model's own features.
        seed: For those shuffles.
        executor: Any `concurrent.futures` executor. By default the work is done in this thread.
        progress: A function that is told how many cells are done.

    Returns:
        A `Sweep`, which is a sequence of rows and has `to_pandas()` and `to_csv()`.

    Example:
        >>> import verify
        >>> table = verify.sweep("theta-2theta", methods="td", discount=["1/2", "9/10"])
        >>> [row["stability"] for row in table]
        ['stable', 'unstable']
    """
    require_executor(executor)
    model = load(model)
    targets = list(model.targets) if target is None else [model.target_name(x) for x in _several(target, "target")]
    problem = model.problem(targets[0])
    choices = read_methods(methods, problem.criterion)
    choices = [x for x in choices if x.named or not x.rule.unfit(problem.form, problem.criterion)]
    axes = _axes(model, discount, lambda_, parameters or {})
    others = len(choices) * len(targets) * prod(map(len, axes.values()))
    key = "action_features" if problem.form == "action values" else "features"
    sets = _feature_sets(model, key, features, random_features, seed, others)
    settings = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    # The model's initial weights belong to its own features, and need not be as many as the new ones.
    swapped = {name: {key: table, "initial_weights": 0} for name, table in sets.items()} or {None: {}}
    tasks = _tasks(model, settings, targets, swapped, choices, _SETS_IN_A_TASK if is_small(problem) else 1)
    found: dict[Place, Outcome] = {}
    for places, own in _finished(tasks, executor):
        found |= zip(places, own, strict=True)
        progress(f"Computed {len(found):,} of {others * len(swapped):,} cells")
    labels = {
        name: f"{name} (parameter)" if name in ("method", "target", "features", *_OUTCOME) else name for name in axes
    }
    columns = (
        "method",
        *labels.values(),
        *["target"] * (len(model.targets) > 1),
        *["features"] * bool(sets),
        *_OUTCOME,
    )
    rows = []
    for choice, (number, setting), name, own_set in product(choices, enumerate(settings), targets, swapped):
        values = {labels[x]: Exact.of(choice.overrides.get(_KEYWORDS.get(x, ""), y)) for x, y in setting.items()}
        row = {"method": choice.key, "target": name, "features": own_set, **values}
        row |= vars(found[number, name, own_set, choice.key])
        rows.append({column: row[column] for column in columns})
    return Sweep(FORMAT, model.name, columns, tuple(rows), sets)


def _several(given: Any, name: str) -> list[Any]:
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not values:
        raise InputError(f"{name}: give at least one value.")
    return values


def _axes(model: Model, discount: Any, lambda_: Any, parameters: Mapping[str, Any]) -> dict[str, list[Any]]:
    for name in parameters.keys() - model.spec.parameters.keys():
        known = f"Its parameters are {', '.join(model.spec.parameters)}." if model.spec.parameters else "It has none."
        advice = f"To vary a method's, list the method once for each value, as METHOD:{name}=VALUE."
        raise InputError(f"the model has no parameter '{name}'. {known} {advice}")
    given = {name: x for name, x in (("discount", discount), ("lambda", lambda_)) if x is not None} | dict(parameters)
    return {name: [read_number(raw, name) for raw in _several(values, name)] for name, values in given.items()}


def _require_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise LimitError(f"a sweep is limited to {MAX_CELLS:,} cells, and this one has {cells:,}.")


def _feature_sets(model: Model, key: str, given: Any, count: Any, seed: Any, others: int) -> dict[Any, Any]:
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


def _shuffled(table: Any, count: int, generator: np.random.Generator) -> dict[int, Any]:
    def varied(rows: Any) -> bool:
        return is_list(rows) and (any(map(varied, rows)) or len({x for x in rows if not is_list(x)} - {None}) > 1)

    def shuffled(rows: Any) -> Any:
        if rows is None or any(is_list(row) or row is None for row in rows):
            return rows and [shuffled(row) for row in rows]
        return [rows[at] for at in generator.permutation(len(rows))]

    if not is_list(table[0]) or not varied(table):
        raise InputError("random features shuffle each row of the model's own, which here would change nothing.")
    return {number: shuffled(table) for number in range(count)}


def _tasks(
    model: Model,
    settings: list[dict[str, Any]],
    targets: list[str],
    sets: Mapping[Any, Mapping[str, Any]],
    choices: list[Choice],
    sets_in_one: int,
) -> Iterator[tuple[list[Place], Cells]]:
    groups, names = [group for group in by_overrides(choices) if group[1]], list(sets)
    for (number, setting), target, (overrides, group) in product(enumerate(settings), targets, groups):
        changes = {_KEYWORDS[name]: value for name, value in setting.items() if name in _KEYWORDS} | dict(overrides)
        changes["parameters"] = {name: value for name, value in setting.items() if name not in _KEYWORDS}
        rules = {choice.key: choice.rule for choice in group}
        for first in range(0, len(names), sets_in_one):
            own = names[first : first + sets_in_one]
            places = [(number, target, name, key) for name in own for key in rules]
            yield places, Cells(model, changes, target, rules, [sets[name] for name in own])


def _computed(task: tuple[list[Place], Cells]) -> list[Outcome]:
    return [by_method[key] for by_method in outcomes(task[1]) for key in task[1].rules]


def _finished(
    tasks: Iterable[tuple[list[Place], Cells]], executor: Executor | None
) -> Iterator[tuple[list[Place], list[Outcome]]]:
    if executor is None:
        yield from ((task[0], _computed(task)) for task in tasks)
        return
    with closing(in_order(executor, _computed, tasks, ahead=256)) as results:
        for (places, _), future in results:
            # A worker that dies takes only its own cells.
            error = future.exception()
            yield places, future.result() if error is None else [failed(error)] * len(places)
