"""The behaviour chain with a memory: every situation that a run can meet, and the moves between them.

A *situation* is a state, the time in the episode if that is limited, and all that a rule remembers of the past. They
are listed breadth first, in exact numbers, so the list ends only if the traces take finitely many values.
`modes.py` then merges situations into *modes*, which is the word that the limits and the messages use for both.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from theorems.errors import LimitError, Remedy
from theorems.linalg.numbers.arrays import Floats, Indices, Mask, Numbers, nonzero, to_floats
from theorems.methods.expression import Node
from theorems.methods.previous_edge_model import leaving
from theorems.model.clock import successor
from theorems.model.finite import FiniteModel
from theorems.runs.stepping import Situations, Stepper

MAX_MODES = 20_000
MAX_MOVES = 400_000
MAX_SYMBOLIC_MODES = 2000
"""Where the traces are functions of the step size, which are far slower to compute with."""
MAX_MEMORY = 300
"""Past the number of states and the time limit, the steps for which new values of the traces may keep appearing."""
_AT_ONCE, _AT_ONCE_WITH_A_CLOCK = 256, 4096


class TooManyModesError(LimitError):
    """The message is a clause that says what there is too much of."""


def too_many(model: FiniteModel, clause: str) -> TooManyModesError:
    """A time limit multiplies the modes, so where there is one, dropping it may help."""
    if model.time_limit is None:
        return TooManyModesError(clause)
    return TooManyModesError(f"{clause}; without the time limit there may be far fewer", remedy=Remedy.NO_TIME_LIMIT)


class FirstSteps(NamedTuple):
    """Where runs begin, with an entry for each possibility."""

    states: Indices
    times: Indices
    chances: Floats


@dataclass(frozen=True, eq=False)
class Unfolding:
    """One situation stands for all that are alike. The arrays from `source` on have an entry for each move."""

    situations: Situations
    time: Indices
    """The steps since the episode began, under a time limit. Otherwise 0."""
    timeless: Indices
    """A number that situations share if they differ only in the time. Their steps have the same matrices."""
    start: Floats
    """The chance that a run begins in each situation."""
    source: Indices
    edge: Indices
    destination: Indices
    probability: Numbers


def first_steps(model: FiniteModel, law: Floats | None, visits: Floats) -> FirstSteps:
    """The states and times at which a run can begin, and their chances: `law` at time 0, or else stationary."""
    if law is not None or model.time_limit is None:
        states = np.flatnonzero(model.visited if law is None else law)
        if len(states) > MAX_MODES:
            raise TooManyModesError(f"its {len(states):,} states are more than the limit of {MAX_MODES:,} modes")
        return FirstSteps(states, np.zeros_like(states), (visits if law is None else law)[states])
    assert model.start is not None
    edges, found = model.edges.select(model.carries), []
    possible, mass, chances, count = nonzero(model.start), to_floats(model.start), to_floats(edges.probability), 0
    for time in range(model.time_limit):
        states = np.flatnonzero(possible)
        found.append((states, np.full(len(states), time), mass[states]))
        if (count := count + len(states)) > MAX_MODES:
            raise _past_the_limits(model)
        possible = np.bincount(edges.destination[possible[edges.source]], minlength=model.size) > 0
        mass = np.bincount(edges.destination, chances * mass[edges.source], model.size).astype(float)
    states, times, masses = map(np.concatenate, zip(*found, strict=True))
    return FirstSteps(states, times, masses / masses.sum())


def _past_the_limits(model: FiniteModel) -> TooManyModesError:
    cause = "the states and the values of the traces"
    if model.time_limit is not None:
        cause = "with the time in the episode, the states and traces"
    return too_many(model, f"{cause} make more than the limit of {MAX_MODES:,} modes or {MAX_MOVES:,} moves")


def unfold(
    stepper: Stepper, first: FirstSteps, remembered: Sequence[Node], most: int | None = None, with_clock: bool = True
) -> Unfolding:
    """Situations are alike if they agree on state, time and `remembered`. Raises TooManyModesError past the limits.

    With `most`, only that many are kept, and the moves to any others are left out. Unless `with_clock`, the time
    stays 0 and the limit never strikes.
    """
    found = _SituationsFound(stepper, remembered, most)
    entries = found.numbers_of(stepper.without_past(first.states), np.arange(len(first.states)), first.times, depth=0)
    moves, done, count = [], 0, 0
    limit = (stepper.model.time_limit or 0) if with_clock else 0
    # The queue grows while it is read.
    for batch in found.queue:
        if len(batch.at):
            taken = _moves_from(stepper, batch, limit, room=MAX_MOVES - count)
            goals = found.numbers_of(taken.after, taken.arrivals, taken.times, batch.depth + 1)
            moves.append((done + taken.rows, taken.edges, goals, taken.chances))
            done, count = done + len(batch.at), count + len(goals)
    source, edge, destination, probability = map(np.concatenate, zip(*moves, strict=True))
    kept = destination < done
    return Unfolding(
        Situations.joined([batch.at for batch in found.queue]),
        np.concatenate([batch.times for batch in found.queue]),
        np.concatenate([batch.timeless for batch in found.queue]),
        np.bincount(entries, first.chances, done)[:done].astype(float),
        *(column[kept] for column in (source, edge, destination, probability)),
    )


def never_repeats(stepper: Stepper, cycle: list[int]) -> bool:
    """Whether the traces of a linear rule take new values on every trip round a cycle that does not clear them.

    Their recursion is triangular. So if they repeat at all, they do after a trip for each trace, with period 1 or 2.
    """
    at, seen = stepper.without_past(stepper.model.edges.source[cycle[:1]]), set()
    for _ in range(trips := len(stepper.traces) + 4):
        for edge in cycle:
            at = stepper.advanced(at, np.array([edge]))
        seen.add(str(stepper.texts(stepper.remembered, at)))
    return len(seen) == trips


class _Generation(NamedTuple):
    """Situations that were first met after `depth` steps."""

    at: Situations
    times: Indices
    timeless: Indices
    depth: int


class _SituationsFound:
    """Numbers situations in the order in which they are met, and queues the new ones in batches."""

    def __init__(self, stepper: Stepper, remembered: Sequence[Node], most: int | None) -> None:
        self.stepper, self.remembered, self.most = stepper, remembered, most
        self.timeless: dict[tuple[int, str], int] = {}
        self.numbers: dict[tuple[int, int], int] = {}
        self.queue: list[_Generation] = []

    def numbers_of(self, at: Situations, arrivals: Indices, times: Indices, depth: int) -> Indices:
        """Of the situations at[arrivals], at those times."""
        model, numbers, before = self.stepper.model, self.numbers, len(self.numbers)
        columns = self.stepper.texts(self.remembered, at)
        texts = list(map(" ".join, zip(*columns, strict=True))) if columns else [""] * len(at)
        keys = zip(at.state.tolist(), texts, strict=True)
        timeless = np.array([self.timeless.setdefault(key, len(self.timeless)) for key in keys])[arrivals]
        timed = zip(timeless.tolist(), times.tolist(), strict=True)
        found = np.array([numbers.setdefault(key, len(numbers)) for key in timed])
        distinct, rows = np.unique(found, return_index=True)
        new = rows[(distinct >= before) & (distinct < (self.most or len(numbers)))]
        if self.most is None:
            if len(numbers) > MAX_MODES:
                raise _past_the_limits(model)
            if self.stepper.remembers_step and len(numbers) > MAX_SYMBOLIC_MODES:
                raise TooManyModesError(
                    f"its traces take more than {MAX_SYMBOLIC_MODES:,} values that hold the step size"
                )
            if len(new) and depth > MAX_MEMORY + min(model.size, MAX_MODES) + (model.time_limit or 0):
                raise TooManyModesError(f"the traces still take new values after {depth:,} steps")
        at_once = _AT_ONCE if model.time_limit is None else _AT_ONCE_WITH_A_CLOCK
        for part in np.split(new, range(at_once, len(new), at_once)):
            self.queue.append(_Generation(at[arrivals[part]], times[part], timeless[part], depth))
        return found


class _MovesTaken(NamedTuple):
    """For each move: the row of the situation that it leaves, its edge and chance, and where and when it arrives.

    It arrives in after[arrival], which moves share if they differ only in the time.
    """

    rows: Indices
    edges: Indices
    chances: Numbers
    after: Situations
    arrivals: Indices
    times: Indices


def _moves_from(stepper: Stepper, batch: _Generation, limit: int, room: int) -> _MovesTaken:
    """All the moves from some situations. Raises TooManyModesError if there is no `room` for that many."""
    model = stepper.model
    rows, edges = leaving(model, batch.at.state)
    later, _, struck = successor(batch.times[rows], model.carries[edges], limit)
    starts = np.flatnonzero([] if model.start is None else nonzero(model.start))
    if len(rows) + struck.sum() * (len(starts) - 1) > room:
        raise _past_the_limits(model)
    _, first, arrivals = np.unique(
        batch.timeless[rows] * len(model.edges) + edges, return_index=True, return_inverse=True
    )
    after = stepper.advanced(batch.at[rows[first]], edges[first])
    taken = _MovesTaken(rows, edges, model.edges.probability[edges], after, arrivals, later)
    return _restarted(stepper, taken, struck, starts) if struck.any() else taken


def _restarted(stepper: Stepper, taken: _MovesTaken, struck: Mask, starts: Indices) -> _MovesTaken:
    """Each move on which the time limit strikes gives way to one move for each state of the start."""
    assert stepper.model.start is not None
    which, copied = np.tile(np.arange(len(starts)), struck.sum()), np.flatnonzero(struck).repeat(len(starts))
    return _MovesTaken(
        np.append(taken.rows[~struck], taken.rows[copied]),
        np.append(taken.edges[~struck], taken.edges[copied]),
        np.append(taken.chances[~struck], taken.chances[copied] * stepper.model.start[starts[which]]),
        Situations.joined([taken.after, stepper.without_past(starts)]),
        np.append(taken.arrivals[~struck], len(taken.after) + which),
        np.append(taken.times[~struck], np.zeros_like(which)),
    )
