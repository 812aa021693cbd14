"""Walking a user's update along the paths of a model, beside a reference for each convention that it may follow."""

import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from string import digits
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import fmpq

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import Number
from theorems.runs.moves import Move, Place
from verify.models.parse.entries import described
from verify.simulation.engine.source import FRESH
from verify.simulation.oracle.comparing import Magnification, Tolerance, in_floats, relative_error
from verify.simulation.oracle.outcomes import ROUNDING, CoveredRanges, Mismatch
from verify.simulation.oracle.reference import Reference
from verify.simulation.oracle.transitions import PathStep, StepMaker, Transition, path_text

Memory: TypeAlias = dict[str, Any]
"""The traces and estimates by name, and anything else that the function keeps."""
Update: TypeAlias = Callable[[Memory, Transition], Mapping[str, object] | None]

_MOST_STEPS = 200_000
_CLEAR_CHANGE = 10
"""In tolerances. An estimate that never changes by more in a step would let wrong updates pass."""
_LARGEST_NUMBER, _LONGEST_FRACTION = 1e20, 6000
"""A single path ends where float32 could overflow, or where the function's fractions would become slow."""
_HALF_PRECISION, _LIKE_ROUNDING = 1e-3, 1e-4
_PERIOD_HINT = "It is right on short paths. Look at what it does at the end of a period. step.time counts from 1."
_SHOWN_INPUTS = ("ratio", "previous_ratio", "discount", "next_discount", "lambda_", "interest")


class Course(NamedTuple):
    """A model to walk on, with the method in each convention before its first step, and each convention in words."""

    steps: StepMaker
    references: Mapping[str, Reference]
    meanings: Mapping[str, str]


class QuantityNames(NamedTuple):
    """The traces that memory starts with, those that are compared if given, and the estimates that must be right."""

    stored_traces: Sequence[str]
    traces: Sequence[str]
    estimates: Sequence[str]


@dataclass(frozen=True)
class TrialPath:
    """A path so far, with what the function and the references hold at its end."""

    maker: StepMaker
    start: Place
    memory: Memory
    references: Mapping[str, Reference]
    steps: tuple[PathStep, ...] = ()
    moves: tuple[Move, ...] = ()
    episode: int = 0
    """The steps since the last that had no past."""
    magnifications: dict[str, Magnification] | None = None
    """By convention, as they are needed. Only a path that never branches has them."""

    @property
    def place(self) -> Place:
        return self.moves[-1].place if self.moves else self.start

    def next_step(self, move: Move, size: Number) -> PathStep:
        if not self.steps:
            return self.maker.last_step([move.edge + FRESH], size, move.carries)
        edge = move.edge if self.moves[-1].carries else move.edge + FRESH
        return self.maker.last_step([*self.steps[-1].edges, edge], size, move.carries)


Route: TypeAlias = Callable[[TrialPath], Move]
"""Chooses the next move of a single path."""


def likeliest_move(walk: TrialPath) -> Move:
    """The move that the target is most likely to make."""
    return max(walk.maker.moves.leaving(walk.place), key=lambda move: walk.maker.tables.target_probability[move.edge])


def lasting_move(walk: TrialPath) -> Move:
    """Keeps the product of the γρ near 1, so that the oldest term of a trace neither fades nor swamps the rest.

    It also shuns the edges that it has taken: round one short cycle the TD error falls to 0, and hides the trace.
    """
    gains, taken = walk.maker.problem.discounted_ratio, Counter(move.edge for move in walk.moves)
    product = fmpq(1)
    for move in walk.moves:
        product = abs(product * gains[move.edge]) if move.carries and gains[move.edge] else fmpq(1)

    def merit(move: Move) -> Number:
        gain = abs(product * gains[move.edge])
        return min(gain, 1 / gain) / (1 + taken[move.edge]) if move.carries and gain else 0

    return max(walk.maker.moves.leaving(walk.place), key=merit)


def _wandering_move(period: int, walk: TrialPath) -> Move:
    """Any move that the target can make, so that θ keeps changing and episodes end. The same path is always taken.

    At the end of a period it bootstraps, which shows what the target network holds there.
    """
    moves, problem = list(walk.maker.moves.leaving(walk.place)), walk.maker.problem
    telling = problem.edges.ratio if (len(walk.moves) + 1) % period else problem.discounted_ratio
    return random.Random(len(walk.moves)).choice([move for move in moves if telling[move.edge]] or moves)


class _BeyondFloats(Exception):
    """On this path rounding alone could explain any answer."""


@dataclass
class UpdateTrial:
    """One test of one function. `meanings` has the conventions that are still possible, each in words."""

    update: Update
    names: QuantityNames
    meanings: dict[str, str]
    tolerance: Tolerance
    paths: int = 0
    coverage: CoveredRanges = field(default_factory=CoveredRanges)
    _given: set[str] = field(default_factory=set)
    """What the function has returned or changed."""
    _largest_changes: dict[str, float] = field(default_factory=dict)
    """Of each estimate in one step, as a share of its scale."""
    _telling_times: set[int] = field(default_factory=set)
    """Those of the steps that were right, and changed the first estimate clearly."""

    @property
    def compared(self) -> list[str]:
        return [*(name for name in self.names.traces if name in self._given), *self.names.estimates]

    def start(self, course: Course, place: Place) -> TrialPath:
        first = next(iter(course.references.values()))
        held = {name: value for name, value in first.traces.items() if name in self.names.stored_traces}
        memory = {name: self.tolerance.given(value) for name, value in (held | first.estimates).items()}
        return TrialPath(course.steps, place, memory, course.references)

    def every_path(self, course: Course, step_sizes: Sequence[Number]) -> None:
        """From every state, and breadth first, so that the first fault is on a shortest path."""
        __tracebackhide__ = True
        starts = starting_places(course.steps)
        _require_few_paths(course.steps, starts, len(step_sizes))
        walks = [self.start(course, place) for place in starts]
        for size in step_sizes:
            longer = [self._step(walk, move, size) for walk in walks for move in course.steps.moves.leaving(walk.place)]
            walks = [walk for walk in longer if walk is not None]
        self.paths += len(walks)

    def one_path(self, walk: TrialPath, route: Route, step_sizes: Sequence[Number], hint: str) -> None:
        """Follow a route as far as floats can. `hint` says what a failure there suggests."""
        __tracebackhide__ = True
        self.paths, walk = self.paths + 1, replace(walk, magnifications={})
        with suppress(_BeyondFloats):
            for size in step_sizes:
                if (longer := self._step(walk, route(walk), size, hint)) is None:
                    return
                walk = longer

    def whole_periods(self, course: Course, period: int, step_sizes: Sequence[Number]) -> None:
        """Follow one path past the ends of some periods, and refuse the test if a copy there could have gone wrong."""
        __tracebackhide__ = True
        walk = self.start(course, starting_places(course.steps)[0])
        self.one_path(walk, partial(_wandering_move, period), step_sizes, _PERIOD_HINT)
        # A copy that is one step early or late, or is made before the update, differs only by what θ does in a step.
        if self.names.estimates and not any(time % period == 0 for time in self._telling_times):
            raise InputError(
                f"no path shows {self.names.estimates[0]} changing clearly at the end of a period of {period:,} steps, "
                "so wrong code could pass. Use a shorter period, other step sizes, or a tolerance that is not 0."
            )

    def retrace(self, course: Course, other: TrialPath) -> None:
        """Follow the path of another walk."""
        walk = self.start(course, other.start)
        for move, step in zip(other.moves, other.steps, strict=True):
            if (longer := self._step(walk, move, step.transition.step_size)) is None:
                return
            walk = longer

    def require_a_real_test(self) -> None:
        """Refuse a test in which wrong code would have passed as well."""
        if not self.compared:
            traces = ", ".join(self.names.traces) or "it has none"
            raise InputError(f"update: it gave none of the method's traces: {traces}.")
        for name in self.names.estimates:
            change = self._largest_changes.get(name, 0)
            # A later estimate may rightly stay as it is, as b does where there are no rewards.
            if change <= _CLEAR_CHANGE * self.tolerance.share and (change or name == self.names.estimates[0]):
                raise InputError(
                    f"on these paths {name} {'hardly' if change else 'never'} changes, so a wrong update could pass. "
                    "Use a larger step size, a smaller tolerance, a longer horizon or another model."
                )

    def _step(self, walk: TrialPath, move: Move, size: Number, hint: str = "") -> TrialPath | None:
        """The walk one step on, or None if the method leaves that step open."""
        __tracebackhide__ = True
        step = walk.next_step(move, size)
        if any(walk.references[name].is_open(step) for name in self.meanings):
            return None
        references = self._references_after(walk, step)
        longer = replace(
            walk,
            memory=self._updated(walk.memory, step.transition.converted(self.tolerance.given)),
            references=references,
            steps=(*walk.steps, step),
            moves=(*walk.moves, move),
            episode=walk.episode + 1 if walk.moves and _continues(walk) else 1,
        )
        faults = {convention: name for convention in references if (name := self._first_fault(longer, convention))}
        if len(faults) == len(references):
            convention = max(faults, key=lambda convention: self._nearness(longer, convention, faults[convention]))
            raise self._mismatch(longer, convention, faults[convention], hint)
        self.meanings = {name: meaning for name, meaning in self.meanings.items() if name not in faults}
        self._record(walk, longer)
        return longer

    def _references_after(self, walk: TrialPath, step: PathStep) -> dict[str, Reference]:
        single_path = walk.magnifications is not None
        try:
            references = {name: walk.references[name].after(step) for name in self.meanings}
        except InputError:
            # A user's rule may divide by 0 at the extremes that single paths go to, such as γ = 1.
            if single_path:
                raise _BeyondFloats from None
            raise
        if single_path and not all(map(_is_moderate, references.values())):
            raise _BeyondFloats
        return references

    def _updated(self, before: Memory, step: Transition) -> Memory:
        __tracebackhide__ = True
        memory = deepcopy(before)
        returned = self.update(memory, step)
        if returned is not None and not isinstance(returned, Mapping):
            raise InputError(f"update: it must return a mapping, or change memory. It returned {described(returned)}.")
        # Code that hands back all its memory gives only what it changed.
        if returned is not None and returned is not memory:
            self._given.update(returned)
        unseen = {*self.names.traces, *self.names.estimates}.intersection(memory) - self._given
        self._given.update(name for name in unseen if _differ(memory[name], before.get(name)))
        # A function may reuse its arrays from one call to the next.
        memory = deepcopy({**memory, **(returned or {})})
        self.tolerance.notice_types(memory.values())
        return memory

    def _first_fault(self, walk: TrialPath, convention: str) -> str | None:
        """The name of the first quantity that is wrong at the end of the walk, in this convention."""
        reference = walk.references[convention]
        expected = reference.traces | reference.estimates
        for name in self.compared:
            if name in self.names.traces and name not in walk.memory:
                continue
            value, exact = walk.memory.get(name), expected[name]
            if not (self.tolerance.accepts(value, exact) or self._is_rounding(walk, convention, name, exact)):
                return name
        return None

    def _nearness(self, walk: TrialPath, convention: str, fault: str) -> tuple[int, float]:
        """A failure is shown in the convention that the function follows furthest, and then most closely."""
        reference = walk.references[convention]
        exact = (reference.traces | reference.estimates)[fault]
        return self.compared.index(fault), -relative_error(walk.memory.get(fault), exact)

    def _is_rounding(self, walk: TrialPath, convention: str, name: str, exact: Number) -> bool:
        """Whether a single path magnifies rounding errors enough to explain the function's error."""
        if walk.magnifications is None or not self.tolerance.share:
            return False
        error = relative_error(walk.memory.get(name), exact)
        if error == np.inf:
            # So loose a tolerance is meant for float16, which large numbers overflow.
            if self.tolerance.share >= _HALF_PRECISION:
                raise _BeyondFloats
            return False
        if convention not in walk.magnifications:
            walk.magnifications[convention] = Magnification(walk.references[convention])
        allowed = self.tolerance.share * walk.magnifications[convention].of(name, exact, walk.steps)
        if allowed >= error > ROUNDING:
            raise _BeyondFloats
        return error <= allowed

    def _record(self, before: TrialPath, after: TrialPath) -> None:
        """Note the numbers of a step that was right, and how much it changed the estimates."""
        convention, step = next(iter(self.meanings)), after.steps[-1].transition
        old, new = before.references[convention].estimates, after.references[convention]
        numbers: dict[str, Number] = {"ratio": step.ratio}
        if self.names.estimates:
            numbers["reward"] = step.reward
            if np.ndim(theta := old[self.names.estimates[0]]) == 1:
                numbers["value"] = step.features @ theta
        traces = {name: value for name, value in new.traces.items() if name in self._given or self.names.estimates}
        # Of the numbered terms of a window, the last stands for all.
        numbers |= {name.rstrip(digits) or name: value for name, value in traces.items()}
        # Where the estimates have come to rest, a trace that is not itself compared could be anything.
        shows_traces = not self._given.isdisjoint(self.names.traces)
        for name in self.names.estimates:
            value, change = in_floats(new.estimates[name]), in_floats(new.estimates[name] - old[name])
            numbers |= {name: value, f"change in {name}": change}
            share = float(np.abs(change).max() / max(np.abs(value).max(), 1))
            self._largest_changes[name] = max(self._largest_changes.get(name, 0), share)
            if name == self.names.estimates[0] and share > _CLEAR_CHANGE * self.tolerance.share:
                self._telling_times.add(step.time)
            shows_traces |= share > _CLEAR_CHANGE * self.tolerance.share
        self.coverage.include({name: in_floats(x) for name, x in numbers.items()}, after.episode if shows_traces else 0)

    def _mismatch(self, walk: TrialPath, convention: str, name: str, hint: str) -> "WrongStep":
        reference, path = walk.references[convention], [step.transition for step in walk.steps]
        value, exact = walk.memory.get(name), (reference.traces | reference.estimates)[name]
        lines = [
            f"{name} is wrong at step {len(path)} of the path {path_text(path)}",
            f"  returned  {_shown(value) if name in self._given else f'nothing under the key {name!r}'}",
            f"  expected  {_shown(exact)}",
            f"  given     {', '.join(f'{key}={float(getattr(path[-1], key)):.6g}' for key in _SHOWN_INPUTS)}",
        ]
        if np.ndim(exact) and self.meanings[convention]:
            lines.append(f"  assuming  {self.meanings[convention]}")
        advice = []
        if name not in self._given:
            advice.append("To compare the traces alone, pass traces_only=True.")
        elif hint:
            advice.append(hint)
        elif any(step.truncated for step in path):
            advice.append("A truncated step bootstraps as usual, and the step after it has no past.")
        if self.tolerance.share and relative_error(value, exact) < _LIKE_ROUNDING:
            advice.append("The difference is small, and may be rounding. If so, raise `tolerance`.")
        shown = tuple(step.converted(self.tolerance.given) for step in path)
        return WrongStep(lines, advice, name, shown, walk)


class WrongStep(Exception):
    """A fault at the end of a walk. It becomes a `Mismatch` once its cause has been looked for."""

    def __init__(
        self, lines: list[str], advice: list[str], name: str, path: tuple[Transition, ...], walk: TrialPath
    ) -> None:
        self.lines, self.advice, self.name, self.path, self.walk = lines, advice, name, path, walk

    def mismatch(self, cause: str = "") -> Mismatch:
        lines = [*self.lines, cause] if cause else [*self.lines, *self.advice]
        return Mismatch("\n".join(lines), len(self.path), self.name, self.path)


def starting_places(maker: StepMaker) -> list[Place]:
    """Every state that runs visit. With a time limit, also just before it, so that short paths meet it."""
    states = np.flatnonzero(maker.problem.visited).tolist()
    return [Place(state, clock) for clock in dict.fromkeys([0, maker.moves.late_clock]) for state in states]


def _require_few_paths(maker: StepMaker, starts: list[Place], horizon: int) -> None:
    steps = 0.0
    for reached, count in enumerate(islice(maker.moves.path_counts(starts), horizon)):
        if (steps := steps + count * (1 + maker.problem.feature_count**2 / 100)) > _MOST_STEPS:
            advice = f"a horizon of at most {reached}" if reached else "a smaller model"
            raise LimitError(f"horizon: this model has too many paths of {horizon} steps to list. Use {advice}.")


def _continues(walk: TrialPath) -> bool:
    last = walk.steps[-1].transition
    return not (last.terminated or last.truncated)


def _is_moderate(reference: Reference) -> bool:
    entries = (entry for value in (reference.traces | reference.estimates).values() for entry in np.ravel(value))
    return all(abs(entry) < int(_LARGEST_NUMBER) and entry.height_bits() < _LONGEST_FRACTION for entry in entries)


def _differ(one: object, other: object) -> bool:
    return not np.array_equal(np.asarray(one, dtype=object), np.asarray(other, dtype=object))


def _shown(value: object) -> str:
    try:
        array = np.asarray(value, dtype=object).astype(float)
    except (TypeError, ValueError):
        return described(value)
    return " ".join(np.array2string(array, separator=", ", formatter={"float_kind": "{:.12g}".format}).split())
