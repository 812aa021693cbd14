"""The behaviour chain with a memory: every situation that a run can meet, and the moves between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from theorems.errors import LimitError, Remedy
from theorems.linalg.numbers.arrays import Floats, Indices, Numbers, nonzero, to_floats
from theorems.methods.expression import Node
from theorems.methods.previous_edge_model import leaving
from theorems.model.clock import successor
from theorems.model.finite import FiniteModel
from theorems.runs.stepping import Situations, Stepper

MAX_MODES = 20_000
MAX_MOVES = 400_000
MAX_MEMORY = 300
"""Past the number of states and the time limit, the steps for which new values of the traces may keep appearing."""
_AT_ONCE = 256
FEWER_WITHOUT_THE_LIMIT = "without the time limit there may be far fewer"


class TooManyModesError(LimitError):
    """The message is a clause that says what there is too much of."""


@dataclass(frozen=True, eq=False)
class Unfolding:
    """One situation stands for all that are alike. The arrays from `source` on have an entry for each move."""

    situations: Situations
    time: Indices
    """The steps since the episode began, under a time limit. Otherwise 0."""
    start: Floats
    source: Indices
    edge: Indices
    destination: Indices
    probability: Numbers


def first_steps(model: FiniteModel, law: Floats | None, visits: Floats) -> tuple[Indices, Indices, Floats]:
    """The states and times at which a run can begin, and their chances: `law` at time 0, or else stationary."""
    if law is not None or model.time_limit is None:
        states = np.flatnonzero(model.visited if law is None else law)
        if len(states) > MAX_MODES:
            raise TooManyModesError(f"its {len(states):,} states are more than the limit of {MAX_MODES:,} modes")
        return states, np.zeros_like(states), (visits if law is None else law)[states]
    assert model.start is not None
    edges, found = model.edges.select(model.carries), []
    possible, mass, chances, count = nonzero(model.start), to_floats(model.start), to_floats(edges.probability), 0
    for time in range(model.time_limit):
        states = np.flatnonzero(possible)
        found.append((states, np.full(len(states), time), mass[states]))
        if (count := count + len(states)) > MAX_MODES:
            raise TooManyModesError(_too_many(model), remedy=Remedy.NO_TIME_LIMIT)
        possible = np.bincount(edges.destination[possible[edges.source]], minlength=model.size) > 0
        mass = np.bincount(edges.destination, chances * mass[edges.source], model.size).astype(float)
    states, times, masses = map(np.concatenate, zip(*found, strict=True))
    return states, times, masses / masses.sum()


def _too_many(model: FiniteModel) -> str:
    limit = f"more than the limit of {MAX_MODES:,} modes or {MAX_MOVES:,} moves"
    if model.time_limit is None:
        return f"the states and the values of the traces make {limit}"
    return f"with the time in the episode, the states and traces make {limit}; {FEWER_WITHOUT_THE_LIMIT}"


def unfold(
    stepper: Stepper, first: tuple[Indices, Indices, Floats], remembered: Sequence[Node], most: int | None = None
) -> Unfolding:
    """Situations are alike if they agree on state, time and `remembered`. Raises TooManyModesError past the limits.

    With `most`, only that many are kept, and the moves to any others are left out.
    """
    model = stepper.model
    numbers: dict[tuple[int, int, str], int] = {}
    queue: list[tuple[Situations, Indices, int]] = []

    def numbered(at: Situations, times: Indices, depth: int) -> Indices:
        columns = [x.reshape(len(at), -1) for x in stepper.values(remembered, at)]
        texts = [" ".join(map(str, row)) for row in np.hstack(columns).tolist()] if columns else [""] * len(at)
        before = len(numbers)
        keys = zip(at.state.tolist(), times.tolist(), texts, strict=True)
        found = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        kinds, rows = np.unique(found, return_index=True)
        rows = rows[(kinds >= before) & (kinds < (most or len(numbers)))]
        if most is None and len(numbers) > MAX_MODES:
            raise TooManyModesError(_too_many(model))
        if most is None and len(rows) and depth > MAX_MEMORY + min(model.size, MAX_MODES) + (model.time_limit or 0):
            raise TooManyModesError(f"the traces still take new values after {depth:,} steps")
        queue.extend((at[part], times[part], depth) for part in np.split(rows, range(_AT_ONCE, len(rows), _AT_ONCE)))
        return found

    entries = numbered(stepper.without_past(first[0]), first[1], 0)
    moves, done, count = [], 0, 0
    for at, times, depth in queue:
        if not len(at):
            continue
        rows, edges = leaving(model, at.state)
        after, chances = stepper.advanced(at[rows], edges), model.edges.probability[edges]
        later, _, cut = successor(times[rows], model.carries[edges], model.time_limit or 0)
        if model.start is not None and cut.any():
            starts = np.flatnonzero(nonzero(model.start))
            if count + cut.sum() * len(starts) > MAX_MOVES:
                raise TooManyModesError(_too_many(model))
            restarts, order = np.tile(starts, cut.sum()), np.flatnonzero(cut).repeat(len(starts))
            after = Situations.joined([after[~cut], stepper.without_past(restarts)])
            chances = np.append(chances[~cut], chances[order] * model.start[restarts])
            rows, edges = (np.append(x[~cut], x[order]) for x in (rows, edges))
            later = np.append(later[~cut], np.zeros_like(restarts))
        if (count := count + len(rows)) > MAX_MOVES:
            raise TooManyModesError(_too_many(model))
        moves.append((done + rows, edges, numbered(after, later, depth + 1), chances))
        done += len(at)
    source, edge, destination, probability = map(np.concatenate, zip(*moves, strict=True))
    kept = destination < done
    return Unfolding(
        Situations.joined([at for at, _, _ in queue]),
        np.concatenate([times for _, times, _ in queue]),
        np.bincount(entries, first[2], done)[:done].astype(float),
        *(x[kept] for x in (source, edge, destination, probability)),
    )
