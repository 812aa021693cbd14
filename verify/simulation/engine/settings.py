"""Reading and validating what a user asks of a simulation, before anything slow is done."""

import numbers
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import Numbers, filled, to_float, vector
from theorems.methods.library import DEFAULTS, RULES
from theorems.methods.rule import Rule, ratio_looks_ahead
from theorems.model.constraint import Ball, Constraint
from theorems.model.finite import FiniteModel
from theorems.model.schedule import Schedule
from verify.models.methods import Choice, MethodSource, read_methods
from verify.models.model import Problem
from verify.models.parse.constraints import read_constraint
from verify.models.parse.entries import described, is_list, plain
from verify.models.parse.given_numbers import checked_floats, exact_number, exact_numbers, positive_number, whole_number
from verify.models.parse.raw import Raw
from verify.models.parse.schedules import read_schedule
from verify.models.parse.shapes import suggestion
from verify.models.psi import PsiSource, average_rule
from verify.simulation.engine.method import Method, program_for
from verify.simulation.engine.paths import Start
from verify.support.spelling import option

LEAST_SQUARES = {rule.least_squares: rule.name for rule in RULES.values() if rule.least_squares}
"""The least-squares forms that have names of their own, each with the name of its rule."""
DEFAULT_METHOD = DEFAULTS["discounted"][0].least_squares or ""
FITTED = "lspe"
DEFAULT_TESTED = DEFAULTS["discounted"][1].name
MOST_STEPS, MOST_RUNS, MOST_DIGITS, MOST_DEPTH = 10**12, 1000, 10_000, 10_000
MOST_BATCH = 1 << 20
_MOST_STORED_ENTRIES = 20_000_000


def read_choice(source: MethodSource) -> tuple[Choice, bool]:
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
    truncate: Raw = None,
    clip: Raw = None,
    within: Constraint | None = None,
) -> Method:
    """The chosen rule in the form in which it runs on this model."""
    rule = choice.rule.suited_to(problem)
    if reason := rule.unfit(problem.form, problem.criterion):
        raise InputError(f"method {choice.key}: {reason}.")
    program = program_for(rule, problem.form, problem.criterion)
    if least_squares:
        _require_least_squares_form(rule, problem)
    if clip is not None and not least_squares:
        raise InputError("clip: it bounds the increments of a least-squares form. To constrain θ, give a radius.")
    if within is not None and least_squares:
        raise InputError("a ball or a box constrains θ. To bound the increments of a least-squares form, give clip.")
    if truncate is not None and any(node.reads & {"weight", "step_size", "time"} for node in program.traces.values()):
        raise InputError(
            f"truncate: the traces of {choice.key} read the weights, the step size or the time, so they stay whole."
        )
    depth = None if truncate is None else whole_number(truncate, "truncate", 0, MOST_DEPTH)
    clip = None if clip is None else positive_number(clip, "clip")
    return Method(rule, program, least_squares, depth, clip, within)


def read_within(within: Raw, radius: Raw) -> Constraint | None:
    """A `radius` is short for a ball."""
    if radius is None:
        return None if within is None else read_constraint(within)
    if within is not None:
        raise InputError(f"give {option('within')} or {option('radius')}, and not both.")
    return Ball(positive_number(radius, "radius"))


def read_simulated(source: MethodSource, psi: PsiSource | None) -> tuple[Choice, bool, bool]:
    """As `read_choice`, for `simulate`, which also runs LSPE(λ) and averages of any ψ. The last says if it is LSPE."""
    name, colon, rest = source.strip().partition(":") if isinstance(source, str) else ("", "", "")
    if psi is not None:
        if name.lower() != DEFAULT_METHOD or rest:
            raise InputError(f"psi: it is averaged with the trace of {DEFAULT_METHOD}, so give no other method.")
        return Choice("G", average_rule(psi)), True, False
    if name.lower() == FITTED:
        return replace(read_choice(DEFAULT_METHOD + colon + rest)[0], key=name + colon + rest), True, True
    return *read_choice(source), False


def as_fitted(method: Method) -> Method:
    if method.clip is not None:
        raise InputError(f"clip: it is for the estimates of C and b alone, so use {DEFAULT_METHOD}.")
    return replace(method, fitted=True)


def _require_least_squares_form(rule: Rule, problem: Problem) -> None:
    if rule.linear(ratio_looks_ahead(problem.form)) is None:
        raise InputError(
            f"method {rule.name} has no least-squares form: that has no step size, time or starts for a rule to use."
        )


def require_trajectory(problem: Problem) -> None:
    if problem.weighting is not None:
        raise InputError(
            "this model gives `weighting` in place of the behaviour's stationary distribution, so no trajectory has "
            f"its C and b. Draw independent transitions from it with {option('batch', 1)}, or remove `weighting`."
        )


def in_batches(problem: Problem, method: Method, batch: int, initial: "InitialCondition") -> Method:
    """The method with each step averaged over independent transitions, unless something else needs a trajectory."""
    problem.require_finite("batches are drawn from a finite model")
    if method.least_squares:
        raise InputError(
            f"batch: a least-squares form already averages all its transitions. Choose an iterative {option('method')}."
        )
    if method.depth is not None:
        raise InputError("truncate: the transitions of a batch have no past, so there is no trace to truncate.")
    if initial.state is not None or initial.traces(method):
        raise InputError("initial: the transitions of a batch are independent, so only the weights have a start.")
    if batch > MOST_BATCH:
        raise LimitError(f"batch: a simulation is limited to batches of {MOST_BATCH:,}. `predict` takes larger ones.")
    return replace(method, batch=batch)


def state_number(model: FiniteModel, raw: Raw, place: str) -> int:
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
class InitialCondition:
    """Where the runs begin. `values` has the traces and estimates that were given, by name."""

    state: Start
    values: Mapping[str, Numbers]

    def traces(self, method: Method) -> dict[str, Numbers]:
        return {name: value for name, value in self.values.items() if name in method.program.traces}

    def estimate(self, method: Method, theta: Numbers) -> Numbers:
        """[C b], or the weights as one row. θ starts at `theta`, a copy as its original, and the rest at 0."""
        size, widths = method.size(len(theta)), method.widths(len(theta))
        if method.least_squares:
            return np.column_stack([self.values.get("C", filled((size, size))), self.values.get("b", filled(size))])
        defaults = {name: filled(width) for name, width in widths.items()} | {next(iter(widths)): theta}

        def start(name: str) -> Numbers:
            if name in self.values:
                return np.ravel(self.values[name])
            return start(method.rule.starts[name]) if name in method.rule.starts else defaults[name]

        return np.concatenate([start(name) for name in widths])[None]


def read_initial(problem: Problem, method: Method, raw: Raw) -> InitialCondition:
    program, size = method.program, method.size(problem.feature_count)
    # A trace that merely copies a number of the step has no value of its own to give.
    names = [name for name, node in program.traces.items() if node.arguments]
    shapes: dict[str, tuple[int, ...]] = {
        name: (problem.feature_count,) if program.shapes[name] == "vector" else ()
        for name in [*names, *(() if method.least_squares and not method.fitted else program.weights)]
    }
    shapes |= {"C": (size, size), "b": (size,)} if method.least_squares else {}
    if raw is not None and not hasattr(raw, "items"):
        raise InputError(f"initial: expected a mapping, found {described(raw)}.")
    given = dict(raw or {})
    for key in given:
        if key != "state" and key not in shapes:
            raise InputError(f"initial: this method has no {described(str(key))}. It has state, {', '.join(shapes)}.")
    values = {key: read_entries(given[key], f"initial {key}", shape) for key, shape in shapes.items() if key in given}
    return InitialCondition(_read_state(problem, given.get("state")), values)


def read_entries(raw: Raw, name: str, shape: tuple[int, ...]) -> Numbers:
    """One number for every entry, or all the entries. As text they have commas between them, row after row."""
    entries = plain(raw)
    if isinstance(entries, str) and "," in entries:
        entries = entries.split(",")
        if len(shape) == 2 and len(entries) == shape[0] * shape[1]:
            entries = np.reshape(entries, shape)
    return exact_numbers(entries, name, shape) if is_list(entries) else filled(shape, exact_number(entries, name))


def _read_state(problem: Problem, raw: Raw) -> Start:
    if raw is None:
        return None
    if isinstance(problem, FiniteModel):
        return state_number(problem, raw, "initial state")
    if not problem.low <= (point := exact_number(raw, "initial state")) <= problem.high:
        raise InputError(f"initial state: must lie between {problem.low} and {problem.high}.")
    return point


def read_runs(raw: Raw, width: int) -> int:
    runs = whole_number(raw, "runs", 1, MOST_RUNS)
    if runs * width * width > _MOST_STORED_ENTRIES:
        raise LimitError(f"runs: with {width:,} weights the limit is {_MOST_STORED_ENTRIES // width**2:,}.")
    return runs


def read_resolution(raw: Raw) -> float:
    if not 0 < (resolution := to_float(exact_number(raw, "resolution"))) < 1:
        raise InputError("resolution: must lie strictly between 0 and 1. For 1%, write 0.01.")
    return resolution


def read_float_schedule(raw: Raw) -> Schedule:
    """Step sizes that float64 can hold."""
    schedule = read_schedule(raw)
    checked_floats(vector([schedule.scale, schedule.delay]), "the step sizes")
    return schedule
