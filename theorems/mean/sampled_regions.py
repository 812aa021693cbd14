"""How the verdicts depend on one parameter, where the model is too large for rational functions.

A question is put to the model at chosen values of the parameter, and each answer is proved, as those of `check` are.
Two neighbouring values with different answers are a *bracket*: the answer changes at least once from one to the other.
Bisection narrows it. Nothing is proved between two values with one answer, where it may change and change back.

The work is counted in checks and never in seconds, so the same model always gets the same values.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Generic, TypeVar

from flint import fmpq

from theorems.errors import LimitError, UndecidedError
from theorems.linalg.arithmetic import DOUBLES
from theorems.mean.analysis import Analysis, Problem, analyze, clock_passes
from theorems.mean.dynamics import MeanVerdict
from theorems.mean.projection import DecidedNumber, ProjectionFacts
from theorems.mean.regions import TraceVerdict
from theorems.traces.fate import Fate

NARROWEST = fmpq(1, 10**6)
"""A bracket is left alone once it is this share of the range."""
FEWEST_POINTS, MOST_POINTS = 5, 51
_WANTED_POINTS, _WANTED_BISECTIONS = 9, 16
"""To reach these, half as much time again is spent."""
_SECONDS_TO_SPREAD = 2.2
_COST_OF_PRECISION = 6
"""A check that floats leave open counts as this many."""
_STABILITY_FIRST = 64
"""A bracket of stability is made this many times narrower than one of another verdict."""

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class PointVerdict:
    """What holds of one method's mean update at one value. Enclosures may leave semidefiniteness open, as None."""

    stability: MeanVerdict
    negative_definite: bool
    negative_semidefinite: bool | None
    fixed_points: str


@dataclass(frozen=True)
class NoAnswer:
    """The model is invalid at a value, or a method has no mean there, or the question is `undecided`."""

    reason: str
    undecided: bool = False


class MethodAtPoint:
    """One method at one value. A question that the arithmetic cannot settle raises UndecidedError."""

    def __init__(self, analysis: Analysis, key: str) -> None:
        self.analysis, self._key = analysis, key

    def verdict(self) -> PointVerdict:
        dynamics = self.analysis.means[self._key].dynamics
        found, points = dynamics.definiteness, dynamics.fixed_points
        count = "none" if points.least_norm is None else "many" if points.null_space.shape[1] else "one"
        return PointVerdict(dynamics.verdict, found.definite, found.semidefinite, count)

    def error_ends(self) -> tuple[fmpq, ...]:
        """The ends of an enclosure of the error at the limit, or nothing if there is no limit."""
        dynamics = self.analysis.means[self._key].dynamics
        if dynamics.limit is None or (fit := self.analysis.fit) is None:
            return ()
        return tuple(end.flat[0] for end in fit.error(dynamics.limit[: dynamics.width]).bounds())

    def contracts(self) -> bool | None:
        self.analysis.problem.require_finite("whether the projected operator contracts is decided for finite models")
        return self._below_one(self._operator.modulus)

    def fitted_stable(self) -> bool | None:
        return self._below_one(self._operator.radius)

    @cached_property
    def _operator(self) -> ProjectionFacts:
        return ProjectionFacts(self.analysis, self._key)

    def _below_one(self, number: DecidedNumber) -> bool | None:
        """None if the method is never updated."""
        if number.below_one is None and self._operator.rank:
            raise UndecidedError("the projected operator")
        return number.below_one


class TraceAtPoint:
    """One trace at one value."""

    def __init__(self, find_fate: Callable[[], Fate]) -> None:
        self._find_fate = find_fate

    def verdict(self) -> TraceVerdict:
        fate = self._find_fate()
        return TraceVerdict(fate.bounded, fate.finite_variance)


class ModelAtPoint:
    """The model at one value. The first analysis is of the model itself, and others are for methods that change it."""

    def __init__(self, exact: Sequence[Analysis]) -> None:
        self._analyses = [Analysis(x.problem, DOUBLES, rules=x.rules) if _encloses(x.problem) else x for x in exact]
        self.traces: dict[str, TraceAtPoint] = {}
        traces = self._analyses[0].traces
        if traces is not None and traces.model.time_limit is None and traces.model.criterion != "average":
            self.traces["eligibility"] = TraceAtPoint(lambda: traces.eligibility)
            if traces.model.markov:
                self.traces["follow_on"] = TraceAtPoint(lambda: traces.follow_on)

    @property
    def methods(self) -> dict[str, MethodAtPoint]:
        """Those that have a mean update here."""
        return {key: MethodAtPoint(analysis, key) for analysis in self._analyses for key in analysis.means}

    def why_no_mean(self, key: str) -> str:
        return next(analysis.unavailable[key] for analysis in self._analyses if key in analysis.unavailable)

    def ask(self, question: Callable[["ModelAtPoint"], Answer]) -> tuple[Answer | NoAnswer, int]:
        """The answer and its cost in checks. Floats are tried first, and then all that `check` would try."""
        try:
            return question(self), 1
        except UndecidedError:
            pass
        try:
            self._analyses = self._precise
            return question(self), _COST_OF_PRECISION
        except LimitError as error:
            return NoAnswer(str(error), undecided=True), _COST_OF_PRECISION

    @cached_property
    def _precise(self) -> list[Analysis]:
        return [analyze(analysis.problem, rules=analysis.rules) for analysis in self._analyses]


def _encloses(problem: Problem) -> bool:
    """An enclosure needs a finite chain with no negative entry."""
    return problem.finite is not None and problem.form != "linear system"


def changes(before: object, after: object) -> tuple[str, ...]:
    """The names of the verdicts that are proved to differ. If only one side has any, that is `defined`."""
    if isinstance(before, NoAnswer) or isinstance(after, NoAnswer):
        return () if type(before) is type(after) else ("defined",)
    first, second = vars(before), vars(after)
    return tuple(name for name in first if None not in (first[name], second[name]) and first[name] != second[name])


def short_decimal_between(low: fmpq, high: fmpq) -> fmpq:
    """The decimal with the fewest digits in the middle half of the gap, and of those the nearest to the middle."""
    middle, reach, unit = (low + high) / 2, (high - low) / 4, fmpq(1)
    while unit < high - low:
        unit *= 10
    while abs((value := (middle / unit + fmpq(1, 2)).floor() * unit) - middle) > reach:
        unit /= 10
    return value


def spread(first: Sequence[fmpq], count: int) -> list[fmpq]:
    """These values, which include both ends, and then one in the widest gap until there are so many."""
    values = list(dict.fromkeys(first))
    while len(values) < count:
        values.append(short_decimal_between(*max(pairwise(sorted(values)), key=lambda gap: (gap[1] - gap[0], gap[0]))))
    return values


def planned_checks(problem: Problem, weights: Sequence[int], points: int | None) -> tuple[int, int]:
    """How many values to try, and then how many bisections, for methods with so many weights each.

    Unless the `points` are given, that takes a few seconds.
    """
    finite = problem.finite
    edges, passes = (len(finite.compact.edges), clock_passes(finite, len(weights))) if finite else (0, 0)
    for_the_clock = (problem.time_limit or 0) * 5e-4 + passes * (2e-4 + 3e-9 * edges * problem.feature_count)
    seconds = sum(0.008 + 6e-6 * edges + for_the_clock + 1e-6 * count**2 for count in weights)
    usual, most = min(int(_SECONDS_TO_SPREAD / seconds), MOST_POINTS), int(1.5 * _SECONDS_TO_SPREAD / seconds)
    if points:
        return points, max(points, usual, _WANTED_BISECTIONS)
    return max(usual, min(most, _WANTED_POINTS), FEWEST_POINTS), max(usual, min(most, _WANTED_BISECTIONS), 1)


class Bisection(Generic[Answer]):
    """The answers to one question. `ask` gives the answer at a value, and its cost in checks."""

    def __init__(self, ask: Callable[[fmpq], tuple[Answer | NoAnswer, int]]) -> None:
        self._ask, self.spent = ask, 0
        self.answers: dict[fmpq, Answer | NoAnswer] = {}

    def try_at(self, value: fmpq) -> None:
        self.answers[value], cost = self._ask(value)
        self.spent += cost

    def brackets(self) -> Iterator[tuple[fmpq, fmpq, tuple[str, ...]]]:
        """The ends of each, ascending, and what changes. An undecided value is passed over."""
        decided = sorted(
            x for x, found in self.answers.items() if not (isinstance(found, NoAnswer) and found.undecided)
        )
        for low, high in pairwise(decided):
            if names := changes(self.answers[low], self.answers[high]):
                yield low, high, names

    def narrow(self, checks: int, progress: Callable[[fmpq], None]) -> None:
        """Bisect the widest bracket until all are narrow, or so many more checks are spent."""
        limit = self.spent + checks
        narrowest = NARROWEST * (max(self.answers) - min(self.answers))
        while self.spent < limit:
            gaps = [
                ((end - start) * (_STABILITY_FIRST if "stability" in names else 1), start, end)
                for low, high, names in self.brackets()
                for start, end in pairwise(sorted(x for x in self.answers if low <= x <= high))
                # Between two undecided values there is little hope.
                if end - start > narrowest and (start == low or end == high)
            ]
            if not gaps:
                return
            progress(value := short_decimal_between(*max(gaps)[1:]))
            self.try_at(value)
