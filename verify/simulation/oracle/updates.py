"""`verify.assert_update`: a user's own update function, held against the exact one on every short path."""

from collections import Counter
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np
from flint import fmpq

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import nonzero, to_float, to_floats, vector
from theorems.model.finite import FiniteModel
from theorems.runs.moves import Move, Moves, Place
from theorems.runs.step_tables import NO_EDGE
from verify.models.methods import MethodSource
from verify.models.model import ModelSource, from_dict
from verify.models.parse.entries import described
from verify.models.parse.schedules import read_schedule
from verify.results.values import Exact
from verify.simulation.engine import settings
from verify.simulation.engine.arithmetic import Fractions
from verify.simulation.engine.learner import Algorithm, Learner
from verify.simulation.engine.source import FRESH
from verify.simulation.oracle import reference
from verify.simulation.oracle.outcomes import Mismatch
from verify.simulation.oracle.probing import probing_model
from verify.simulation.oracle.transitions import Transition, path_text, transition

_MOST_STEPS = 200_000
_CLEAR_CHANGE = 10
"""In tolerances. An estimate that never changes by more in a step would let wrong updates pass."""
_PAST_WINDOW = 3
"""A trace of n terms must be seen to drop some, or code that keeps them all would pass."""
_LONG_PATHS = 6
_SHOWN_INPUTS = ("ratio", "previous_ratio", "discount", "next_discount", "lambda_", "interest")

Update = Callable[[dict[str, Any], Transition], Mapping[str, Any] | None]


@dataclass(frozen=True)
class Match:
    """What was compared, and the conventions that the function is consistent with."""

    quantities: tuple[str, ...]
    conventions: tuple[str, ...]
    paths: int


def assert_update(
    update: Update,
    method: MethodSource = settings.DEFAULT_TESTED,
    *,
    model: ModelSource | None = None,
    action_values: bool = False,
    on_policy: bool = False,
    truncation: bool = True,
    trace: str = "accumulating",
    traces_only: bool = False,
    horizon: int = 4,
    step_sizes: Any = None,
    convention: str | None = None,
    tolerance: Any = 1e-9,
    target: str | None = None,
) -> Match:
    """Run your update along every short path, and raise `Mismatch` at the earliest step that is wrong.

    Args:
        update: A function `update(memory, step)`. It returns its new values in a dictionary, or writes them into
            `memory`, which starts with the method's traces and its weights, or C and b. Other keys are its own.
        method: The method that it should be: a name with any settings, "lstd" or "elstd", or a rule.
        model: A finite model of your own. In the default one, ρ, γ, λ and the interest all vary.
        action_values: Whether the default model has features of actions, and not of states.
        on_policy: Whether every ratio of the default model is 1.
        truncation: Whether the default model truncates episodes, as well as terminating them.
        trace: "accumulating", "replacing" or "dutch".
        traces_only: Whether to leave out the weights, or C and b, which otherwise must all be right.
        horizon: The length of the paths.
        step_sizes: A constant, or "c1/(c2+t)^x". The default is "1/(4+t)", and for least squares "1/t".
        convention: The one way of writing the method to insist on. By default any will do.
        tolerance: The error allowed, as a share of the largest expected entry, or of 1 if that is more. With 0, all
            numbers are fractions and must match exactly.
        target: The name of one of the model's target policies.

    Returns:
        A `Match`, with the `quantities` that were compared and the `conventions` that the function follows.

    Example:
        >>> import verify
        >>> def update(memory, step):
        ...     theta = memory["theta"]
        ...     e = step.ratio * (step.discount * step.lambda_ * memory["e"] + step.features)
        ...     error = step.reward + (step.next_discount * step.next_features - step.features) @ theta
        ...     return {"e": e, "theta": theta + step.step_size * error * e}
        >>> verify.assert_update(update, "td").conventions
        ('sutton',)
    """
    __tracebackhide__ = True
    if not callable(update):
        raise InputError(f"update: expected a function update(memory, step), found {described(update)}.")
    choice, least_squares = settings.read_choice(method)
    if model is None:
        average = "discounted" not in choice.rule.criteria
        clips = [value for name, value in choice.rule.parameters.items() if name not in choice.rule.counts]
        model = from_dict(probing_model(action_values, on_policy, truncation, trace == "replacing", average, clips))
    elif action_values or on_policy or not truncation:
        raise InputError("action_values, on_policy and truncation shape the default model. Leave them out with yours.")
    problem = reference.finite_problem(model, target, choice)
    form = settings.read_method(problem, choice, least_squares)
    horizon = settings.whole_number(horizon, "horizon", 1, 1000)
    if (allowed := to_float(settings.exact_number(tolerance, "tolerance"))) < 0:
        raise InputError("tolerance: must not be negative.")
    schedule = read_schedule(("1/t" if least_squares else "1/(4+t)") if step_sizes is None else step_sizes)
    theta = problem.initial_weights
    if not nonzero(theta).any():
        # From 0, with no rewards, every update would leave θ as it is.
        theta = vector(fmpq((-1) ** index * (index + 2), 2 * index + 3) for index in range(len(theta)))
    first = settings.Initial(None, {}).estimate(form, theta)
    learners = {
        name: Learner(Algorithm(own, len(theta), schedule, first), Fractions())
        for name, own in reference.conventions(problem, form, trace, convention).items()
    }
    trial = _Trial(update, problem, learners, {*form.program.traces, *form.program.shown}, trace, traces_only, allowed)
    window = max((int(choice.rule.parameters[name]) + _PAST_WINDOW for name in choice.rule.counts), default=0)
    return trial.run(Fractions().step_sizes(schedule, 0, max(horizon, window)), horizon)


@dataclass(frozen=True)
class _Walk:
    place: Place
    edges: list[int]
    previous: int
    seen: tuple[Transition, ...]
    memory: dict[str, Any]
    learners: dict[str, Learner]


class _Trial:
    """Breadth first, so that the first fault is on a shortest path."""

    def __init__(
        self,
        update: Update,
        model: FiniteModel,
        learners: dict[str, Learner],
        trace_names: set[str],
        trace: str,
        traces_only: bool,
        allowed: float,
    ) -> None:
        self.update, self.model, self.learners, self.trace, self.allowed = update, model, learners, trace, allowed
        self.moves, self.tables, self.root = Moves(model), reference.tables_of(model), next(iter(learners.values()))
        self.number = _in_floats if allowed else _exactly
        self.traces = [name for name in reference.traces_held(self.root) if name in trace_names]
        self.estimates = [] if traces_only else list(reference.estimates_held(self.root))
        self.consistent = list(learners)
        self.given: set[str] = set()
        """What the function has returned or changed."""
        self.changes: dict[str, bool] = {}
        """The estimates that have changed, and whether clearly."""

    def run(self, step_sizes: list[Any], horizon: int) -> Match:
        """Every path up to the horizon, and a few long ones if there are more step sizes than that."""
        __tracebackhide__ = True
        model, shown = self.model, self.root.method.program.shown
        first = {x: own for x, own in reference.traces_held(self.root).items() if x in self.traces and x not in shown}
        memory = {name: self.number(own) for name, own in (first | reference.estimates_held(self.root)).items()}
        # Paths that begin late in an episode meet its time limit.
        clocks = dict.fromkeys([0, self.moves.late_clock])
        starts = [Place(state, clock) for clock in clocks for state in np.flatnonzero(model.visited).tolist()]
        self._require_few_paths(starts, horizon)
        walks = unbegun = [_Walk(place, [], NO_EDGE, (), memory, self.learners) for place in starts]
        for size in step_sizes[:horizon]:
            longer = []
            for walk in walks:
                for move in self.moves.leaving(walk.place):
                    longer.append(self._step(walk, move, size))
            walks = longer
        if len(step_sizes) > horizon:
            walks = walks + [self._lasting(walk, step_sizes) for walk in unbegun[:_LONG_PATHS]]
        compared = [*(name for name in self.traces if name in self.given), *self.estimates]
        if not compared:
            raise InputError(f"update: it gave none of the method's traces: {', '.join(self.traces) or 'it has none'}.")
        for name in (x for x in self.estimates if not self.changes.get(x, x != self.estimates[0])):
            raise InputError(
                f"on these paths {name} {'hardly' if name in self.changes else 'never'} changes, so a wrong update "
                "could pass. Use a larger step size, a smaller tolerance, a longer horizon or another model."
            )
        return Match(tuple(compared), tuple(self.consistent), len(walks))

    def _lasting(self, walk: _Walk, step_sizes: list[Any]) -> _Walk:
        """Keeps the product of the γρ near 1, so that the oldest term of a trace neither fades nor swamps the rest.

        It also shuns the edges that it has taken: round one short cycle the TD error falls to 0, and hides the trace.
        """
        __tracebackhide__ = True
        edges, product = self.model.edges, fmpq(1)
        for size in step_sizes:
            moves = list(self.moves.leaving(walk.place))
            gains = {x: abs(product * edges.discount[x.edge] * edges.ratio[x.edge]) for x in moves if x.carries}
            taken = Counter(edge % FRESH for edge in walk.edges)
            move = max(moves, key=lambda x: min(gains[x], 1 / gains[x]) / (1 + taken[x.edge]) if gains.get(x) else 0)
            walk, product = self._step(walk, move, size), gains.get(move) or fmpq(1)
        return walk

    def _require_few_paths(self, starts: list[Place], horizon: int) -> None:
        steps = 0.0
        for reached, count in enumerate(islice(self.moves.path_counts(starts), horizon)):
            if (steps := steps + count * (1 + self.model.feature_count**2 / 100)) > _MOST_STEPS:
                advice = f"a horizon of at most {reached}" if reached else "a smaller model"
                raise LimitError(f"horizon: this model has too many paths of {horizon} steps to list. Use {advice}.")

    def _step(self, walk: _Walk, move: Move, size: Any) -> _Walk:
        __tracebackhide__ = True
        by_interest = self.root.method.rule.by_interest
        seen = (*walk.seen, transition(self.model, self.tables, move, walk.previous, size, by_interest, self.number))
        memory = self._updated(walk.memory, seen[-1])
        edges = [*walk.edges, move.edge + FRESH * (walk.previous == NO_EDGE)]
        children = {name: walk.learners[name].branch() for name in self.consistent}
        faults: dict[str, tuple[str, Any]] = {}
        compared = [*(name for name in self.traces if name in self.given and name in memory), *self.estimates]
        for convention, child in children.items():
            child.step(self.tables, edges)
            expected = reference.traces_held(child) | reference.estimates_held(child)
            for name in (name for name in compared if not self._matches(memory.get(name), expected[name])):
                faults.setdefault(convention, (name, expected[name]))
        if len(faults) == len(children):
            # By the convention that the function follows furthest.
            convention = max(faults, key=lambda name: compared.index(faults[name][0]))
            raise self._mismatch(convention, faults[convention], memory, seen)
        self.consistent = [name for name in children if name not in faults]
        self._note_changes(walk.learners[self.consistent[0]], children[self.consistent[0]])
        return _Walk(move.place, edges, move.edge if move.carries else NO_EDGE, seen, memory, children)

    def _updated(self, before: dict[str, Any], step: Transition) -> dict[str, Any]:
        __tracebackhide__ = True
        memory = deepcopy(before)
        returned = self.update(memory, deepcopy(step))
        if returned is not None and not isinstance(returned, Mapping):
            raise InputError(f"update: it must return a mapping, or change memory. It returned {described(returned)}.")
        # Code that hands back all its memory gives only what it changed.
        self.given |= set(() if returned is None or returned is memory else returned)
        self.given |= {x for x in memory if x in (*self.traces, *self.estimates) and _differ(memory[x], before.get(x))}
        # A function may reuse its arrays from one call to the next.
        return deepcopy({**memory, **(returned or {})})

    def _note_changes(self, before: Learner, after: Learner) -> None:
        old, new = reference.estimates_held(before), reference.estimates_held(after)
        for name in (name for name in self.estimates if not self.changes.get(name) and _differ(old[name], new[name])):
            change, size = (np.abs(_in_floats(value)).max() for value in (new[name] - old[name], new[name]))
            self.changes[name] = not self.allowed or change > _CLEAR_CHANGE * self.allowed * max(size, 1)

    def _matches(self, value: Any, exact: Any) -> bool:
        try:
            given = np.asarray(value, dtype=float if self.allowed else object)
        except (TypeError, ValueError):
            return False
        wanted = np.asarray(self.number(exact))
        if np.squeeze(given).shape != np.squeeze(wanted).shape:
            return False
        given = given.reshape(wanted.shape)
        if not self.allowed:
            return bool(np.all(given == wanted))
        overflows_float32 = not np.isfinite(given).all() and np.abs(wanted).max() > np.finfo(np.float32).max
        if overflows_float32 or not np.isfinite(wanted).all():
            raise LimitError("the exact values pass the range of floats. Use smaller steps, or tolerance=0.")
        # What cancels to 0 in fractions leaves a rounding error in floats, so the scale has a floor.
        return bool(np.all(np.abs(given - wanted) <= self.allowed * max(np.abs(wanted).max(), 1)))

    def _mismatch(
        self, convention: str, fault: tuple[str, Any], memory: dict[str, Any], seen: tuple[Transition, ...]
    ) -> Mismatch:
        name, exact = fault
        assumed = reference.meaning(self.model, self.trace, convention) if np.ndim(exact) else ""
        lines = [
            f"{name} is wrong at step {len(seen)} of the path {path_text(seen)}",
            f"  returned  {_shown(memory.get(name)) if name in self.given else f'nothing under the key {name!r}'}",
            f"  expected  {_shown(exact)}",
            f"  given     {', '.join(f'{x}={float(getattr(seen[-1], x)):.6g}' for x in _SHOWN_INPUTS)}",
            *[f"  assuming  {assumed}"] * bool(assumed),
        ]
        if name not in self.given:
            lines.append("To compare the traces alone, pass traces_only=True.")
        elif any(step.truncated for step in seen):
            lines.append("A truncated step bootstraps as usual, and the step after it has no past.")
        return Mismatch("\n".join(lines), len(seen), name, seen)


def _differ(one: Any, other: Any) -> bool:
    return not np.array_equal(np.asarray(one, dtype=object), np.asarray(other, dtype=object))


def _in_floats(value: Any) -> Any:
    return to_floats(value) if isinstance(value, np.ndarray) else to_float(value)


def _exactly(value: Any) -> Any:
    return np.frompyfunc(lambda entry: Fraction(Exact.of(entry)), 1, 1)(value)


def _shown(value: Any) -> str:
    try:
        array = np.asarray(value, dtype=object).astype(float)
    except (TypeError, ValueError):
        return described(value)
    return " ".join(np.array2string(array, separator=", ", formatter={"float_kind": "{:.12g}".format}).split())
