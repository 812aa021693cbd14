"""`verify.replay`: every quantity of a method, exactly, along a given trajectory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Number
from theorems.linalg.numbers.block import Block
from theorems.methods.linear import NotLinearError, linear_rule
from theorems.model.finite import FiniteModel
from theorems.model.schedule import Schedule
from verify.models.methods import MethodSource
from verify.models.model import ModelSource, load
from verify.models.parse.given_numbers import NumberLike, positive_number
from verify.models.parse.schedules import read_schedule
from verify.results.records import to_json
from verify.results.values import Array, Exact
from verify.simulation.engine import settings
from verify.simulation.engine.arithmetic import Fractions
from verify.simulation.engine.learner import Algorithm
from verify.simulation.engine.method import Method
from verify.simulation.engine.source import FRESH
from verify.simulation.oracle.conventions import conventions
from verify.simulation.oracle.reference import RuleReference
from verify.simulation.oracle.trajectories import read_trajectory
from verify.simulation.oracle.transitions import StepMaker

_ALWAYS_NAMED = ("F", "M", "e", "theta", "C", "b")


@dataclass(frozen=True)
class ReplayedStep:
    """The traces used in a step, and the weights, C and b after it. Each is also an attribute, such as `step.theta`.

    F, M, e, C and b are None where the method has none.
    """

    values: Mapping[str, Exact | Array | None]

    def __getattr__(self, name: str) -> Exact | Array | None:
        if name not in (values := vars(self).get("values", {})):
            raise AttributeError(f"this step has no {name}. It has {', '.join(values)}.")
        return values[name]

    def to_dict(self) -> dict[str, object]:
        """Return the values in the form in which JSON holds them."""
        return {name: to_json(value) for name, value in self.values.items()}


def replay(
    model: ModelSource,
    trajectory: Iterable[object],
    method: MethodSource = settings.DEFAULT_TESTED,
    *,
    step_sizes: NumberLike | None = None,
    convention: str | None = None,
    trace: str = "accumulating",
    truncate: int | None = None,
    clip: NumberLike | None = None,
    initial: Mapping[str, ArrayLike | NumberLike] | None = None,
    target: str | None = None,
) -> tuple[ReplayedStep, ...]:
    """Work out every quantity of a method exactly, along a trajectory of yours.

    Args:
        model: A finite model, the path of its file, or the name of a built-in example.
        trajectory: A list of states, or of transitions (state, action, next), with the reward and discount after them
            where those are needed to tell transitions apart.
        method: A name with any settings, or a rule of your own.
        step_sizes: A constant, or "c1/(c2+t)^x" with a whole exponent. The default is "1/(1+t)".
        convention: The way of writing the method, as for `assert_update`.
        trace: "accumulating", "replacing" or "dutch".
        truncate: The number of earlier steps that the traces keep.
        clip: A bound on each entry of the increments of C and b.
        initial: Values for any of the weights, C and b.
        target: The name of one of the model's target policies.

    Returns:
        One `ReplayedStep` for each transition. Its C and b are those of the method's least-squares form, on the
        same traces.

    Example:
        >>> import verify
        >>> steps = verify.replay("theta-2theta", ["low", "high", "high"], "etd")
        >>> [str(step.F) for step in steps]
        ['1', '14/5']
    """
    choice, _ = settings.read_choice(method)
    maker = StepMaker(load(model, **choice.overrides), target)
    problem = maker.problem
    method_as_defined = settings.read_method(problem, choice, False, truncate)
    form = next(iter(conventions(problem, method_as_defined, trace, convention).values()))
    methods = [form.method, *_least_squares(form.method, clip)]
    schedule = Schedule() if step_sizes is None else read_schedule(step_sizes)
    if schedule.exponent.q != 1:
        raise InputError("step_sizes: these are irrational. An exact replay needs a whole exponent.")
    references = [
        RuleReference.of(algorithm, Fractions(), form.clears_other_actions)
        for algorithm in _algorithms(problem, methods, schedule, initial)
    ]

    path, steps = read_trajectory(problem, trajectory), []
    for taken, size in enumerate(Fractions().step_sizes(schedule, 0, len(path))):
        edges = path[max(taken - (form.method.depth or 0) - 1, 0) : taken + 1]
        step = maker.last_step(edges, size, carries=taken + 1 == len(path) or path[taken + 1] < FRESH)
        references = [reference.after(step) for reference in references]
        found: dict[str, Number] = {}
        for reference in reversed(references):
            found |= reference.traces | reference.estimates
        exact = {name: Array(Block.of(value)) if np.ndim(value) else Exact.of(value) for name, value in found.items()}
        steps.append(ReplayedStep({**dict.fromkeys(_ALWAYS_NAMED), **exact}))
    return tuple(steps)


def _algorithms(
    problem: FiniteModel, methods: list[Method], schedule: Schedule, initial: Mapping[str, object] | None
) -> list[Algorithm]:
    """Each form of the method, with those of the `initial` values that belong to it."""
    names = [["C", "b"] if method.least_squares else list(method.program.weights) for method in methods]
    known = [name for own in names for name in own]
    if initial is not None and (not isinstance(initial, Mapping) or initial.keys() - set(known)):
        raise InputError(f"initial: give a mapping with any of {', '.join(known)}.")
    algorithms = []
    for method, own in zip(methods, names, strict=True):
        given = {name: value for name, value in (initial or {}).items() if name in own}
        estimate = settings.read_initial(problem, method, given).estimate(method, problem.initial_weights)
        algorithms.append(Algorithm(method, problem.feature_count, schedule, estimate))
    return algorithms


def _least_squares(method: Method, clip: NumberLike | None) -> list[Method]:
    """The least-squares form, if the method has one."""
    bound = None if clip is None else positive_number(clip, "clip")
    try:
        linear_rule(method.program)
    except NotLinearError:
        if bound is None:
            return []
        raise InputError("clip: this rule is not linear, so it has no C and b to clip.") from None
    return [replace(method, least_squares=True, clip=bound)]
