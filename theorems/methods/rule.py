"""A method: an update function, what it keeps in memory, and the values of its parameters.

A rule is read in three stages, each of which is kept. Its *program* has the expression for each new weight and trace.
Its *linear rule* is that multiplied out. Its *bound* rule has the values of the parameters put in.

A rule that is affine in its weights need not change them in proportion to the step size. Its *affine form* is then what
a run does at a given step size, and its bound rule is the one that its slow weights follow when the steps are small.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import product
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from theorems.errors import InputError, LimitError, TdverifyError
from theorems.linalg.numbers.arrays import Number
from theorems.methods.action_rows import NeedsActionsError, action_count
from theorems.methods.affine import AffineForm, affine_form
from theorems.methods.expression import Node, attribute, constant, number
from theorems.methods.linear import LinearRule, NotLinearError, NotProportionalError, linear_rule
from theorems.methods.periods import NotPeriodicError, Phase, phases, require_whole_remainders
from theorems.methods.small_steps import NoSmallStepsError, SmallSteps, small_steps
from theorems.methods.symbols import exact_constant
from theorems.methods.tracing import Call, Program, Shape, Update, trace
from theorems.model.finite import FiniteModel
from theorems.model.interval import CompactModel

Shapes = Mapping[str, Shape]
MARKOV_FORMS = ("chains", "state values", "action values")
MAX_DEPTH = 256


class Paper(StrEnum):
    """A paper whose theorems are about one particular rule: TD(λ) for the first, and emphatic TD(λ) for the second."""

    YU_2010 = "Yu (2010)"
    YU_2015 = "Yu (2015)"


class _Setting(NamedTuple):
    """All that the program of a rule depends on, besides its function."""

    action_values: bool
    by_interest: bool
    counts: tuple[int, ...]
    actions: int


@dataclass(frozen=True, eq=False)
class Rule:
    """A method, whose `update(memory, step, **parameters)` returns the new weights and traces. The first is θ."""

    update: Update
    name: str
    weights: Shapes
    traces: Shapes | Callable[..., Shapes] = field(default_factory=dict)
    """Or a function of the parameters that count something, which are whole numbers and cannot be varied."""
    parameters: Mapping[str, Number] = field(default_factory=dict)
    """Those that are not given take the function's defaults."""
    ranges: Mapping[str, tuple[int | None, int | None]] = field(default_factory=dict)
    """The least and greatest value of a parameter."""
    starts: Mapping[str, str] = field(default_factory=dict)
    """For a weight that starts as a copy of another, that other. The rest start at 0, apart from θ."""
    by_interest: bool = False
    """Whether `step.weight` is the interest, and not 1."""
    actions: int = 0
    """The model's number of actions, if the function reads `step.next_action_features`."""
    title: str = ""
    summary: str = ""
    source: str = ""
    variant: str = ""
    """Which form of its method it is, where the same name goes for several. Output always says this."""
    device: str = ""
    """What it adds to a plainer method, if a verdict for small steps cannot see that."""
    least_squares: str | None = None
    """The name of its least-squares form, if that has one."""
    theory: Paper | None = None
    """The paper whose theorems are about this very rule."""
    forms: tuple[str, ...] = MARKOV_FORMS
    criteria: tuple[str, ...] = ("discounted", "average")
    _programs: dict[_Setting, Program] = field(default_factory=dict, repr=False)
    _linear: dict[_Setting, LinearRule | None] = field(default_factory=dict, repr=False)
    _affine: dict[_Setting, AffineForm] = field(default_factory=dict, repr=False)
    """These three are shared by all the settings of one method."""

    def __post_init__(self) -> None:
        for name, (low, high) in self.ranges.items():
            value = self.parameters[name]
            if (low is not None and value < low) or (high is not None and value > high):
                ends = f"at least {low}" if high is None else f"between {low} and {high}"
                raise InputError(f"method {self.name}: {name} must be {ends}.")
        for name in self.counts:
            if not isinstance(value := self.parameters[name], fmpq) or value.q != 1 or not 0 <= value <= MAX_DEPTH:
                raise InputError(f"method {self.name}: {name} must be a whole number, at most {MAX_DEPTH}.")

    @classmethod
    def of(cls, update: Update, *, parameters: Mapping[str, Number] | None = None, **declared: Any) -> "Rule":
        """The function's arguments after the first two are its parameters, unless their defaults are not numbers."""
        own = {argument.name: argument for argument in list(inspect.signature(update).parameters.values())[2:]}
        given, values = parameters or {}, {}
        with _blaming(declared["name"]):
            if unknown := sorted(given.keys() - own.keys()):
                raise InputError(f"its function has no argument '{unknown[0]}' after memory and step")
            for name, argument in own.items():
                if name in given:
                    values[name] = given[name]
                elif argument.default is argument.empty:
                    raise InputError(f"its parameter {name} has no value. Give it a default")
                elif isinstance(argument.default, Real | np.bool_ | fmpq):
                    values[name] = exact_constant(argument.default)
        return cls(update, parameters=values, **declared)

    @property
    def built_in(self) -> bool:
        return bool(self.source)

    @property
    def counts(self) -> list[str]:
        """The names of the parameters that decide how many traces there are."""
        return list(inspect.signature(self.traces).parameters) if callable(self.traces) else []

    @property
    def copies_of_theta(self) -> tuple[str, ...]:
        """The other weights that start at θ₀."""

        def origin(name: str) -> str:
            return origin(self.starts[name]) if name in self.starts else name

        return tuple(name for name in self.starts if origin(name) == next(iter(self.weights)))

    @property
    def label(self) -> str:
        """What the method is called in a sentence."""
        return self.title or self.name

    def with_parameters(self, values: Mapping[str, Number]) -> "Rule":
        if unknown := sorted(values.keys() - self.parameters.keys()):
            known = f"Its parameters are {', '.join(self.parameters)}." if self.parameters else "It has none."
            raise InputError(f"method {self.name} has no parameter '{unknown[0]}'. {known}")
        return replace(self, parameters={**self.parameters, **values})

    def weighted_by_interest(self) -> "Rule":
        if not self.program(self.actions > 0).reads_weight:
            raise InputError(f"method {self.name} cannot be weighted by interest, as it does not read step.weight.")
        # The theorems of its paper are about the rule as published.
        return replace(self, by_interest=True, theory=None)

    def suited_to(self, model: FiniteModel | CompactModel) -> "Rule":
        """Where the target is undefined a method must not learn, so there one that can be is weighted by interest."""
        rule = self._with_actions_of(model.require_finite()) if model.form == "action values" else self
        plain = (
            model.partial_target and not rule.by_interest and rule.program(ratio_looks_ahead(model.form)).reads_weight
        )
        return rule.weighted_by_interest() if plain else rule

    def _with_actions_of(self, model: FiniteModel) -> "Rule":
        """With the model's number of actions, if it reads a row for each."""
        reads_them = self.actions > 0
        # Any other fault of the function is reported where its verdict would stand.
        with suppress(TdverifyError):
            try:
                self.program(True)
            except NeedsActionsError:
                reads_them = True
        if not reads_them:
            return self
        with _blaming(self.name):
            actions = action_count(model)
        return self if actions == self.actions else replace(self, actions=actions)

    def unfit(self, form: str, criterion: str) -> str | None:
        """Why the method is not defined for such a model, if it is not."""
        if form not in self.forms:
            return f"it is not defined for {'an interval' if form == 'interval' else f'a {form}'}"
        return None if criterion in self.criteria else f"it needs `criterion: {self.criteria[0]}`"

    def _setting(self, action_values: bool) -> _Setting:
        counts = tuple(int(self.parameters[name]) for name in self.counts)
        return _Setting(action_values, self.by_interest, counts, self.actions if action_values else 0)

    def _call(self, setting: _Setting) -> Call:
        """The built-in rules are held to the same guards as a user's, but by the tests, which saves time here."""
        counts = dict(zip(self.counts, setting.counts, strict=True))
        traces = self.traces(**counts) if callable(self.traces) else self.traces
        arguments = {name: Node("parameter", value=name) for name in self.parameters} | counts
        update = self.update
        if not self.built_in:
            from theorems.methods.reach import guarded

            update = guarded(update)
        return Call(
            update, self.weights, traces, arguments, setting.action_values, setting.by_interest, setting.actions
        )

    def program(self, action_values: bool) -> Program:
        """Parameters stay in it as leaves. `action_values` says that a step's ratio is that of the next action."""
        if (setting := self._setting(action_values)) not in self._programs:
            with _blaming(self.name):
                program = trace(call := self._call(setting))
                if not self.built_in:
                    from theorems.methods.tracing_check import require_same_on_floats

                    require_same_on_floats(call, program)
            self._programs[setting] = program
        if (program := self._programs[setting]).remainders:
            with _blaming(self.name):
                require_whole_remainders(program, self.parameters)
        return program

    def whole_parameters(self, action_values: bool) -> set[str]:
        """Those that must be whole numbers, and so cannot be varied: the counts, and the periods."""
        leaves = (leaf for node in self.program(action_values).remainders for leaf in node.leaves)
        return {*self.counts, *(leaf.value for leaf in leaves if leaf.operation == "parameter")}

    def phases(self, action_values: bool) -> tuple[Phase, ...]:
        """The stretches of its period on which the update stays the same. Raises NotPeriodicError if it has none."""
        program = self.program(action_values)
        with _blaming(self.name):
            return phases(program, self.parameters)

    def affine(self, action_values: bool) -> AffineForm:
        """What a step does to the weights. Raises NotLinearError unless that is affine in them."""
        program = self.program(action_values)
        if (setting := self._setting(action_values)) not in self._affine:
            with _blaming(self.name):
                self._affine[setting] = affine_form(program)
        return self._affine[setting]

    def up_to_date(self) -> "Rule":
        """The rule as its function is now. A constant or a helper that it uses may have changed since it was read.

        Earlier results keep this object, and so the equations that they were computed from.
        """
        if self.built_in or self.update is _left_behind:
            return self
        with _blaming(self.name):
            if all(trace(self._call(setting)) == program for setting, program in list(self._programs.items())):
                return self
        return replace(self, _programs={}, _linear={}, _affine={})

    def linear(self, action_values: bool) -> LinearRule | None:
        """The rule as it stands. None if it has to be reduced first, which `small_steps` does."""
        if (setting := self._setting(action_values)) not in self._linear:
            program = self.program(action_values)
            with _blaming(self.name):
                try:
                    self._linear[setting] = linear_rule(program)
                except NotProportionalError:
                    self._linear[setting] = None
        return None if self.copies_of_theta else self._linear[setting]

    @cached_property
    def _bound(self) -> dict[tuple[str, str], LinearRule]:
        return {}

    @cached_property
    def _reduced(self) -> dict[tuple[str, str], SmallSteps]:
        return {}

    def _values(self, criterion: str) -> Callable[[Node], Node]:
        """A change of leaves that puts in the parameters, and 0 for the average reward of a discounted model."""
        values = {Node("parameter", value=name): number(x) for name, x in self.parameters.items()}
        if criterion != "average":
            values[attribute("average_reward")] = constant(0)
        return lambda leaf: values.get(leaf, leaf)

    def small_steps(self, form: str, criterion: str) -> SmallSteps | None:
        """The rule of its slow weights, or None if it is a linear rule as it stands. May raise NoSmallStepsError."""
        if self.linear(action_values := ratio_looks_ahead(form)) is not None:
            return None
        if (form, criterion) not in self._reduced:
            affine = self.affine(action_values)
            with _blaming(self.name):
                try:
                    own = phases(affine.program, self.parameters)
                except NotPeriodicError as error:
                    raise NoSmallStepsError(str(error)) from None
                self._reduced[form, criterion] = small_steps(affine, self._values(criterion), own, self.copies_of_theta)
        return self._reduced[form, criterion]

    def bound(self, form: str, criterion: str) -> LinearRule:
        """The linear rule that has its mean update on a model of this kind, with the parameters' values put in."""
        if (form, criterion) not in self._bound:
            if (reduced := self.small_steps(form, criterion)) is not None:
                return reduced.linear
            linear = self.linear(ratio_looks_ahead(form))
            assert linear is not None
            self._bound[form, criterion] = linear.changed(self._values(criterion))
        return self._bound[form, criterion]

    def __getstate__(self) -> dict[str, object]:
        """A user's function may not pickle, or exist elsewhere. Its programs say all that it does."""
        state = {**vars(self), "_programs": {}, "_linear": {}, "_affine": {}, "_bound": {}, "_reduced": {}}
        if self.counts:
            return state
        programs, current = {}, self.up_to_date()
        for action_values, by_interest in product((False, True), repeat=2):
            rule = replace(current, by_interest=by_interest)
            with suppress(TdverifyError):
                programs[rule._setting(action_values)] = rule.program(action_values)
        return {**state, "update": _left_behind, "_programs": programs}

    def __repr__(self) -> str:
        return f"<Rule {self.name!r}>"


def ratio_looks_ahead(form: str) -> bool:
    """The `action_values` of a step. The ratios of a linear system, too, leave the reward alone."""
    return form in ("action values", "linear system")


def _left_behind(*_: object, **__: object) -> None:
    """Stands for the function of a rule that was unpickled."""
    raise InputError("it is not defined for this form of model")


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """Puts the name of the method in front of any error."""
    try:
        yield
    except NoSmallStepsError as error:
        raise NoSmallStepsError(error.reason, f"method {name}") from None
    except NotLinearError as error:
        raise NotLinearError(f"method {name} is not a linear rule: {error}.") from None
    except (InputError, LimitError) as error:
        raise type(error)(f"method {name}: {error}.") from None
    except Exception as error:
        raise InputError(f"method {name}: its function raised {type(error).__name__}: {error}") from error
