"""Reading and validating what a user asks of a simulation, before anything slow is done."""

import numbers
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import Number, Numbers, filled, to_float
from theorems.methods.library import DEFAULTS, RULES
from theorems.model.finite import FiniteModel
from verify.models.methods import Choice, read_methods
from verify.models.model import Problem
from verify.models.parse.entries import EntryReader, described, is_list, plain
from verify.models.parse.expressions import Expression
from verify.models.parse.shapes import suggestion
from verify.simulation.engine.method import Method, program_for
from verify.simulation.engine.paths import checked_floats

NumberLike: TypeAlias = int | float | Fraction | str
"""A number as a user gives it. Text such as "1/3" or "1e6" is read exactly."""

LEAST_SQUARES = {rule.least_squares: rule.name for rule in RULES.values() if rule.least_squares}
"""The least-squares forms that have names of their own, each with the name of its rule."""
DEFAULT_METHOD = DEFAULTS["discounted"][0].least_squares or ""
DEFAULT_TESTED = DEFAULTS["discounted"][1].name
MOST_STEPS, MOST_RUNS, MOST_DIGITS, MOST_DEPTH = 10**12, 1000, 10_000, 10_000
_MOST_STORED_ENTRIES = 20_000_000


def whole_number(raw: Any, name: str, least: int, most: int | None = None) -> int:
    """An integer, which may be written as 1e6 or 1_000_000."""
    value = exact_number(raw.replace("_", "") if isinstance(raw, str) else raw, name, in_range=False)
    if value.q != 1 or value < least:
        raise InputError(f"{name}: must be a whole number, at least {least}.")
    if most is not None and value > most:
        raise LimitError(f"{name}: the limit is {most:,}.")
    return int(value.p)


def exact_numbers(raw: Any, name: str, shape: tuple[int, ...], in_range: bool = True) -> Numbers:
    table = np.array(plain(raw), dtype=object)
    if table.shape != shape:
        wanted = f"{' × '.join(map(str, shape))} numbers" if shape else "one number"
        raise InputError(f"{name}: expected {wanted}, found {described(raw)}{f' of {table.size}' * is_list(raw)}.")
    values = EntryReader().numbers(table.ravel().tolist(), lambda _: name)
    if any(isinstance(value, Expression) for value in values):
        raise InputError(f"{name}: expected a number, not a name.")
    if in_range:
        checked_floats(values, name)
    return values.reshape(shape)


def exact_number(raw: Any, name: str, in_range: bool = True) -> Number:
    return exact_numbers(raw, name, (), in_range)[()]


def positive_number(raw: Any, name: str) -> Number:
    if (value := exact_number(raw, name)) <= 0:
        raise InputError(f"{name}: must be positive.")
    return value


def read_choice(source: Any) -> tuple[Choice, bool]:
    """One method, and whether it was named as a least-squares form."""
    if isinstance(source, str):
        name, colon, rest = source.strip().partition(":")
        if name.lower() in LEAST_SQUARES:
            (choice,) = read_methods(LEAST_SQUARES[name.lower()] + colon + rest)
            return replace(choice, key=source.strip()), True
    choices = read_methods(source)
    if len(choices) > 1:
        raise InputError("method: give one at a time. `tdverify methods` lists them.")
    return choices[0], False


def read_method(
    problem: Problem,
    choice: Choice,
    least_squares: bool,
    truncate: Any = None,
    clip: Any = None,
    radius: Any = None,
) -> Method:
    rule = choice.rule.suited_to(problem)
    if reason := rule.unfit(problem.form, problem.criterion):
        raise InputError(f"method {choice.key}: {reason}.")
    program = program_for(rule, problem.form, problem.criterion)
    if least_squares:
        rule.bound(problem.form, problem.criterion)
    if clip is not None and not least_squares:
        raise InputError("clip: it bounds the increments of a least-squares form. To constrain θ, give a radius.")
    if radius is not None and least_squares:
        raise InputError("radius: it constrains θ. To bound the increments of a least-squares form, give clip.")
    if truncate is not None and any(node.reads & {"weight", "step_size"} for node in program.traces.values()):
        raise InputError(f"truncate: the traces of {choice.key} read the weights or the step size, so they stay whole.")
    name, bound = ("clip", clip) if least_squares else ("radius", radius)
    depth = None if truncate is None else whole_number(truncate, "truncate", 0, MOST_DEPTH)
    return Method(rule, program, least_squares, depth, None if bound is None else positive_number(bound, name))


def require_trajectory(problem: Problem) -> None:
    if problem.weighting is not None:
        raise InputError(
            "this model gives `weighting` in place of the behaviour's stationary distribution, so no trajectory has "
            "its C and b. Remove `weighting` to run an algorithm on it."
        )


def state_number(model: FiniteModel, raw: Any, place: str) -> int:
    """A state by its name. For action values, that may be given as a pair of a state and an action."""
    if is_list(raw) and len(raw) == 2 and model.form == "action values":
        raw = f"({raw[0]}, {raw[1]})"
    if not isinstance(raw, str | numbers.Integral):
        raise InputError(f"{place}: expected the name of a state, found {described(raw)}.")
    try:
        return model.states.index(str(raw))
    except ValueError:
        if str(raw) in model.dropped:
            raise InputError(f"{place}: state {raw} cannot be reached from the model's `start`.") from None
        hint = suggestion(str(raw), model.states) or f" The first is named {described(model.states[0])}."
        raise InputError(f"{place}: there is no state {described(str(raw))}.{hint}") from None


@dataclass(frozen=True, eq=False)
class Initial:
    """The initial condition. `values` has what was given, by name."""

    state: Any
    values: Mapping[str, Numbers]

    def traces(self, method: Method) -> dict[str, Numbers]:
        return {name: value for name, value in self.values.items() if name in method.program.traces}

    def estimate(self, method: Method, theta: Numbers) -> Numbers:
        """[C b], or the weights as one row. They start at 0, except that θ starts at `theta`."""
        size, widths = method.size(len(theta)), method.widths(len(theta))
        if method.least_squares:
            return np.column_stack([self.values.get("C", filled((size, size))), self.values.get("b", filled(size))])
        defaults = {name: filled(width) for name, width in widths.items()} | {next(iter(widths)): theta}
        return np.concatenate([np.ravel(self.values.get(name, value)) for name, value in defaults.items()])[None]


def read_initial(problem: Problem, method: Method, raw: Any) -> Initial:
    program, size = method.program, method.size(problem.feature_count)
    # A trace that merely copies a number of the step has no value of its own to give.
    names = [name for name, node in program.traces.items() if node.arguments]
    shapes: dict[str, tuple[int, ...]] = {
        name: (problem.feature_count,) * (program.shapes[name] == "vector")
        for name in [*names, *(() if method.least_squares else program.weights)]
    }
    shapes |= {"C": (size, size), "b": (size,)} if method.least_squares else {}
    if raw is not None and not hasattr(raw, "items"):
        raise InputError(f"initial: expected a mapping, found {described(raw)}.")
    given = dict(raw or {})
    for key in given:
        if key != "state" and key not in shapes:
            raise InputError(f"initial: this method has no {described(str(key))}. It has state, {', '.join(shapes)}.")
    values = {}
    for key in shapes.keys() & given.keys():
        entries, shape = plain(given[key]), shapes[key]
        if isinstance(entries, str):
            entries = entries.split(",") if "," in entries else entries
            if len(entries) == size * size and is_list(entries) and len(shape) == 2:
                entries = np.reshape(entries, shape)
        repeated = not is_list(entries)
        name = f"initial {key}"
        values[key] = filled(shape, exact_number(entries, name)) if repeated else exact_numbers(entries, name, shape)
    return Initial(_read_state(problem, given.get("state")), values)


def _read_state(problem: Problem, raw: Any) -> Any:
    if raw is None:
        return None
    if isinstance(problem, FiniteModel):
        return state_number(problem, raw, "initial state")
    if not problem.low <= (point := exact_number(raw, "initial state")) <= problem.high:
        raise InputError(f"initial state: must lie between {problem.low} and {problem.high}.")
    return point


def read_runs(raw: Any, width: int) -> int:
    runs = whole_number(raw, "runs", 1, MOST_RUNS)
    if runs * width * width > _MOST_STORED_ENTRIES:
        raise LimitError(f"runs: with {width:,} weights the limit is {_MOST_STORED_ENTRIES // width**2:,}.")
    return runs


def read_resolution(raw: Any) -> float:
    if not 0 < (resolution := to_float(exact_number(raw, "resolution"))) < 1:
        raise InputError("resolution: must lie strictly between 0 and 1. For 1%, write 0.01.")
    return resolution
