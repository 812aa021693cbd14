"""The method that a function under test should be: a rule, or a method for control. Both have one interface."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from flint import fmpq

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import is_constant, nonzero, vector
from theorems.methods.linear import NotLinearError
from theorems.methods.periods import NotPeriodicError
from theorems.model.schedule import Schedule
from verify.models.methods import MethodSource
from verify.models.model import Model
from verify.models.parse.given_numbers import NumberLike
from verify.models.parse.schedules import read_schedule
from verify.simulation.engine import settings
from verify.simulation.engine.arithmetic import LoopArithmetic
from verify.simulation.engine.learner import Algorithm
from verify.simulation.oracle.control import (
    CONTROL_METHODS,
    ControlReference,
    ControlRule,
    control_conventions,
    control_mistakes,
)
from verify.simulation.oracle.conventions import conventions
from verify.simulation.oracle.reference import RuleReference
from verify.simulation.oracle.rule_mistakes import rule_mistakes
from verify.simulation.oracle.transitions import StepMaker
from verify.simulation.oracle.trial import Course, QuantityNames

_ITERATIVE_STEPS, _RUNNING_MEAN = "1/(4+t)", "1/t"


class ExpectedMethod(Protocol):
    schedule: Schedule
    overrides: Mapping[str, fmpq]
    """The keywords of `load` that the method's settings ask for."""
    window: int | None
    """The number of terms that its traces keep, if that is limited."""
    needs_action_values: bool
    needs_average_reward: bool

    def course(self, model: Model, target: str | None) -> Course:
        """The method on this model, in each convention."""

    def names(self, course: Course, traces_only: bool) -> QuantityNames: ...

    def period(self, course: Course) -> int:
        """The steps after which its use of the time repeats. It is 1 if there is none, or if that never repeats."""

    def mistakes(self, course: Course) -> Iterator[tuple[str, Course]]:
        """Each known mistake in words, with the method as it is when that is made."""


def read_expected_method(
    method: MethodSource, trace: str, convention: str | None, step_sizes: NumberLike | None, arithmetic: LoopArithmetic
) -> ExpectedMethod:
    name, colon, _ = method.strip().lower().partition(":") if isinstance(method, str) else ("", "", "")
    if name not in CONTROL_METHODS:
        return _ExpectedRule(method, trace, convention, step_sizes, arithmetic)
    if colon:
        raise InputError(f"method {name}: it has no settings here. To fix γ or λ, pass discount= or lambda_=.")
    return _ExpectedControl(name, trace, convention, step_sizes, arithmetic)


class _ExpectedRule:
    needs_action_values = False

    def __init__(
        self,
        method: MethodSource,
        trace: str,
        convention: str | None,
        steps: NumberLike | None,
        arithmetic: LoopArithmetic,
    ) -> None:
        self._choice, self._least_squares = settings.read_choice(method)
        self._trace, self._convention, self._arithmetic = trace, convention, arithmetic
        rule, usual_steps = self._choice.rule, _RUNNING_MEAN if self._least_squares else _ITERATIVE_STEPS
        self.schedule = read_schedule(usual_steps if steps is None else steps)
        self.overrides = self._choice.overrides
        self.window = max((int(rule.parameters[name]) for name in rule.counts), default=None)
        self.needs_average_reward = "discounted" not in rule.criteria

    def course(self, model: Model, target: str | None) -> Course:
        maker = StepMaker(model, target)
        problem, theta = maker.problem, maker.problem.initial_weights
        method = settings.read_method(problem, self._choice, self._least_squares)
        maker.by_interest = method.rule.by_interest
        if not nonzero(theta).any():
            # From 0, with no rewards, every update would leave θ as it is.
            theta = vector(fmpq((-1) ** index * (index + 2), 2 * index + 3) for index in range(len(theta)))
        first = settings.InitialCondition(None, {}).estimate(method, theta)
        forms = conventions(problem, method, self._trace, self._convention)
        references = {
            name: RuleReference.of(
                Algorithm(form.method, len(theta), self.schedule, first), self._arithmetic, form.clears_other_actions
            )
            for name, form in forms.items()
        }
        return Course(maker, references, {name: form.meaning for name, form in forms.items()})

    def names(self, course: Course, traces_only: bool) -> QuantityNames:
        """A Dutch trace has helpers of its own, which are no part of the method and so are left out."""
        program = settings.read_method(course.steps.problem, self._choice, self._least_squares).program
        first = next(iter(course.references.values()))
        traces = [name for name in first.traces if name in program.traces or name in program.shown]
        stored = [name for name in traces if name in program.traces]
        return QuantityNames(stored, traces, [] if traces_only else list(first.estimates))

    def period(self, course: Course) -> int:
        rule = self._choice.rule.suited_to(course.steps.problem)
        with suppress(NotPeriodicError):
            return sum(phase.length for phase in rule.phases(course.steps.action_values))
        return 1

    def mistakes(self, course: Course) -> Iterator[tuple[str, Course]]:
        convention, reference = next(iter(course.references.items()))
        assert isinstance(reference, RuleReference)
        algorithm = reference.learner.algorithm
        method = algorithm.method
        with suppress(NotLinearError):
            if method.rule.linear(course.steps.action_values) is not None:
                return
        for mistake, program in rule_mistakes(method.rule, method.program):
            mistaken = replace(algorithm, method=replace(method, program=program))
            references = {convention: RuleReference.of(mistaken, self._arithmetic, reference.clears_other_actions)}
            yield mistake, Course(course.steps, references, {convention: course.meanings[convention]})


class _ExpectedControl:
    needs_action_values, needs_average_reward = True, False

    def __init__(
        self, name: str, trace: str, convention: str | None, steps: NumberLike | None, arithmetic: LoopArithmetic
    ) -> None:
        self._name, self._rules, self._arithmetic = name, control_conventions(name, trace, convention), arithmetic
        self.schedule = read_schedule(_ITERATIVE_STEPS if steps is None else steps)
        self.overrides: Mapping[str, fmpq] = {}
        self.window: int | None = None

    def course(self, model: Model, target: str | None) -> Course:
        maker = StepMaker(model, target)
        if not maker.action_values:
            raise InputError(f"method {self._name}: it needs action values. Give the model `action_features`.")
        if maker.problem.criterion != "discounted":
            raise InputError(f"method {self._name}: it needs `criterion: discounted`.")
        return self._course(maker, self._rules)

    def _course(self, maker: StepMaker, rules: Mapping[str, ControlRule]) -> Course:
        theta = maker.problem.initial_weights
        if is_constant(theta):
            # With equal weights the actions of a table all tie, and a maximum looks like any other backup.
            theta = vector(fmpq(2 * (7 * index % 31) - 31, 16) for index in range(len(theta)))
        references = {name: ControlReference.of(rule, theta, self._arithmetic) for name, rule in rules.items()}
        return Course(maker, references, {name: rule.meaning for name, rule in rules.items()})

    def names(self, course: Course, traces_only: bool) -> QuantityNames:
        if traces_only:
            raise InputError(f"traces_only: for {self._name} only theta is compared.")
        return QuantityNames(list(next(iter(course.references.values())).traces), [], ["theta"])

    def period(self, course: Course) -> int:
        return 1

    def mistakes(self, course: Course) -> Iterator[tuple[str, Course]]:
        discount = max(course.steps.problem.edges.discount)
        for convention, rule in self._rules.items():
            for mistake, mistaken in control_mistakes(rule, discount):
                yield mistake, self._course(course.steps, {convention: mistaken})
