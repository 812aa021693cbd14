"""Puts symbols or other numbers in the place of the discount, λ, or the parameters of a model or its methods."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from flint import fmpq

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import Number, filled
from theorems.linalg.symbolic.algebraic import Algebraic
from theorems.mean.analysis import Analysis, exact_bits
from theorems.methods.notation import RuleReading, ignored_by_mean, leaves_out_lambda, readings
from theorems.methods.rule import Rule, ratio_looks_ahead
from verify.models.methods import Choice, by_overrides
from verify.models.model import Model, load, problem_of
from verify.models.parse.entries import located
from verify.models.parse.shapes import suggestion
from verify.models.parse.spec import Spec
from verify.support.spelling import option, spelled

MAX_STATES = 150
MAX_WORK = 30_000_000
MAX_FEATURES = 12
MAX_TIME_LIMIT = 40
_SPELLINGS = {"λ": "lambda", "lambda_": "lambda", "γ": "discount", "β": "beta", "η": "eta", "τ": "tau"}
_LETTERS = {"discount": "γ", "lambda": "λ", "beta": "β", "eta": "η", "tau": "τ"}

Ends = tuple[Algebraic | None, Algebraic | None]


def variables(model: Model, target: str | None) -> list[str]:
    """The names that can be varied in a model."""
    try:
        _require_a_discount(model.spec)
    except InputError:
        return ["lambda", *model.spec.parameters]
    return ["discount", "lambda", *model.spec.parameters]


def _require_a_discount(spec: Spec) -> None:
    if spec.criterion == "average":
        raise InputError("a model with `criterion: average` has no discount.")
    spec.form.with_discount(spec, filled(len(spec.states)))


def with_values(spec: Spec, values: Mapping[str, Number]) -> Spec:
    """The spec with these values for its variables. A discount or λ goes to every state."""
    states = len(spec.states)
    if "discount" in values:
        spec = spec.form.with_discount(spec, filled(states, values["discount"]))
    return replace(
        spec,
        lambda_=filled(states, values["lambda"]) if "lambda" in values else spec.lambda_,
        parameters={name: values.get(name, value) for name, value in spec.parameters.items()},
    )


class ParametricModel:
    """A model and its methods, with some of their numbers open to change."""

    def __init__(self, model: Model, target: str, choices: Sequence[Choice]) -> None:
        self.model, self.target, self.choices = model, target, choices

    def choice(self, key: str) -> Choice:
        return next(choice for choice in self.choices if choice.key == key)

    def readings(self, varied: Collection[str]) -> tuple[RuleReading, ...]:
        """The equations of any rules of the user's, in which the `varied` parameters keep their names."""
        return readings({x.key: x.rule for x in self.choices}, self.model.problem(self.target), varied)

    def without_lambda(self, varied: Collection[str]) -> list[str]:
        """The built-in methods that never read the λ that they are given, or that is among the `varied` parameters."""
        problem, given = self.model.problem(self.target), True if "lambda" in varied else None
        return [x.key for x in self.choices if leaves_out_lambda(x.rule, problem, x.has_lambda(given))]

    @property
    def ignores(self) -> dict[str, str]:
        """For each method whose mean update holds only for small steps, what that leaves out of account."""
        return ignored_by_mean({x.key: x.rule for x in self.choices}, self.model.problem(self.target))

    @property
    def of_methods(self) -> dict[str, Number]:
        """The methods' parameters that can be varied. One name stands for that parameter in each method that has it."""
        rules = [choice.rule for choice in reversed(self.choices)]
        return {name: x for rule in rules for name, x in rule.parameters.items() if name not in self._whole(rule)}

    def _whole(self, rule: Rule) -> set[str]:
        return rule.whole_parameters(ratio_looks_ahead(self.model.problem(self.target).form))

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys([*variables(self.model, self.target), *self.of_methods]))

    def of_the_model(self, name: str) -> bool:
        return name in variables(self.model, self.target)

    def variable(self, given: str) -> str:
        """The standard name of a variable, from any of its spellings. One that cannot be varied is refused."""
        known = self.variables
        name = given if given in known else _SPELLINGS.get(given, given)
        if any(name in self._whole(choice.rule) for choice in self.choices) and name not in known:
            advice = spelled("Give --method once for each value.", "List the method once for each value.")
            raise InputError(f"{name} is a whole number, which cannot be varied. {advice}")
        if name not in known:
            if name == "discount":
                with located(f"'{given}' cannot be varied here"):
                    _require_a_discount(self.model.spec)
            raise InputError(
                f"'{given}' cannot be varied here.{suggestion(given, known)} The choices are {', '.join(known)}."
            )
        if name in self.of_methods and self.of_the_model(name):
            raise InputError(f"{name} is a parameter of both the model and a method. Rename the model's.")
        return name

    def label(self, name: str) -> str:
        """The usual letter, unless a parameter has that name."""
        letter = _LETTERS.get(name, name) if name not in self.model.spec.parameters else name
        return name if letter in self.variables else letter

    def ends(self, name: str) -> Ends:
        """The widest range that is known to make sense."""
        ranges = (
            [(0, 1)]
            if name in ("discount", "lambda")
            else [x.rule.ranges.get(name, (None, None)) for x in self.choices]
        )
        lows, highs = ([end for end in ends if end is not None] for ends in zip(*ranges, strict=True))
        return (Algebraic.of(fmpq(max(lows))) if lows else None), (Algebraic.of(fmpq(min(highs))) if highs else None)

    def analyses(self, values: Mapping[str, Number]) -> list[Analysis]:
        """An analysis at these values for each group of methods that sets its own λ or discount.

        The first is of the model itself. A method's own λ or discount stays as it is.
        """
        own = {name: value for name, value in values.items() if not self.of_the_model(name)}
        found = []
        for overrides, group in by_overrides(self.choices):
            settings = {**values, **{key.rstrip("_"): value for key, value in overrides.items()}}
            rules = {
                x.key: x.rule.with_parameters(chosen)
                if (chosen := {k: v for k, v in own.items() if k in x.rule.parameters})
                else x.rule
                for x in group
            }
            same = len(own) == len(settings)
            problem = (
                self.model.problem(self.target)
                if same
                else problem_of(with_values(self.model.spec, settings), self.target)
            )
            found.append(Analysis(problem, rules=rules))
        return found

    def valid_analyses(self, values: Mapping[str, fmpq]) -> list[Analysis]:
        """The analyses at these values, or none if the model is invalid there."""
        try:
            return self.analyses(values)
        except InputError:
            return []

    def own_value(self, name: str) -> fmpq | None:
        """The value that the model or its methods give a variable, if that is one number."""
        spec = self.model.spec
        if name in ("discount", "lambda"):
            finite = self.model.problem(self.target).finite
            given = () if finite is None else finite.edges.discount if name == "discount" else finite.lambda_
            # A discount of 0 only marks where episodes end.
            values = {value for value in given if value}
            return values.pop() if len(values) == 1 else None
        value = spec.parameters[name] if name in spec.parameters else self.of_methods[name]
        return fmpq(value) if isinstance(value, int | fmpq) else None

    @property
    def weight_counts(self) -> list[int]:
        """For each method, how many numbers its vectors of weights hold."""
        features = self.model.problem(self.target).feature_count
        return [features * list(choice.rule.weights.values()).count("vector") for choice in self.choices]

    def require_linear(self) -> None:
        """Refuse at once a method that is no linear rule on this model."""
        problem = self.model.problem(self.target)
        for choice in self.choices:
            load(self.model, **choice.overrides)
            if (reason := choice.rule.unfit(problem.form, problem.criterion)) is None:
                choice.rule.bound(problem.form, problem.criterion)
            elif choice.named:
                raise InputError(f"method {choice.key} has no mean update on this model: {reason}.")

    @property
    def symbolic_work(self) -> int:
        """States × weights³ × the bits in an entry of C, which the time of symbolic work roughly follows."""
        problem = self.model.problem(self.target)
        return problem.size * max(self.weight_counts) ** 3 * exact_bits(problem.finite) if problem.finite else 0

    def symbolic_trace_work(self, name: str) -> int:
        """States² × those bits, for each trace that is carried on as this varies. The variances' time follows it."""
        model = self.model.problem(self.target).finite
        if model is None or model.time_limit is not None or not self.of_the_model(name):
            return 0
        return model.size**2 * exact_bits(model) * (2 if name == "lambda" or any(model.lambda_) else 1)

    def past_symbolic_limit(self) -> str | None:
        """A sentence on the limit of symbolic work that this model passes, if it passes one."""
        problem = self.model.problem(self.target)
        if problem.size > MAX_STATES or problem.feature_count > MAX_FEATURES:
            return (
                f"symbolic work is limited to {MAX_STATES} states and {MAX_FEATURES} features, and this model has "
                f"{problem.size:,} and {problem.feature_count:,}."
            )
        if (problem.time_limit or 0) > MAX_TIME_LIMIT:
            return (
                f"symbolic work is limited to a time limit of {MAX_TIME_LIMIT}, the degree of its polynomials. "
                f"Drop the limit with {option('time_limit', None)}."
            )
        if (work := self.symbolic_work) > MAX_WORK:
            return (
                f"symbolic work is limited to states × weights³ × bits in an entry of C of {MAX_WORK:,}, and this "
                f"has about {work:,}. It needs fewer features or shorter probabilities."
            )
        return None

    def require_symbolic(self) -> None:
        """Refuse at once what would be too slow, or is no linear rule."""
        self.require_linear()
        if limit := self.past_symbolic_limit():
            raise LimitError(f"{limit} At any size, `region` can try chosen values of one parameter.")


def visible_range(ends: Sequence[Algebraic | None]) -> tuple[fmpq, fmpq]:
    """Finite ends for a picture of these ascending points, of which the first and last may be infinite."""
    finite = [end.narrowed(40).low for end in ends if end is not None] or [fmpq(0)]
    margin = max((finite[-1] - finite[0]) / 2, fmpq(1))
    return finite[0] - (margin if ends[0] is None else 0), finite[-1] + (margin if ends[-1] is None else 0)
