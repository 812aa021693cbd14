"""Sampling the behaviour chain of a finite model, a stretch at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Protocol

import numpy as np

from theorems.errors import LimitError
from theorems.linalg.numbers.arrays import Floats, Indices, Number, Numbers, distinct, to_floats
from theorems.methods.step_table import COLUMNS, ENDS, Column, StepTable, exact_table
from theorems.model.clock import successor
from theorems.model.finite import FiniteModel
from theorems.runs.float_chain import FloatChain, episode_masses, float_chain
from theorems.runs.moves import Moves
from verify.simulation.engine.compiled import compiled
from verify.simulation.engine.source import FRESH


@dataclass(frozen=True, eq=False)
class Stretch:
    """The edges path[first:] are new. Those before them repeat the past. FRESH marks a step that has none."""

    path: Indices
    first: int
    floats: StepTable
    exact: StepTable


class Sampler(Protocol):
    @property
    def chain(self) -> FloatChain:
        """The model in floats, from which error bars are bounded."""

    @property
    def listed(self) -> tuple[Moves, StepTable] | None:
        """The exact moves and numbers, if the paths can be listed."""

    @property
    def plain_gain(self) -> float:
        """About the most of itself that θ changes by in a step of TD(0) of size 1."""

    def stretches(self, random: np.random.Generator, start: Any, length: int, past: int) -> Iterator[Stretch]:
        """One endless path, whatever the `length` of its stretches. With no `start` it is stationary."""


def generator(seed: int, *key: int) -> np.random.Generator:
    """Each key has a stream of its own, so no result depends on which thread runs what."""
    return np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=key)))


def checked_floats(values: Numbers, what: str) -> Floats:
    kinds, positions = distinct(values)
    floats = to_floats(kinds)
    if not np.isfinite(floats).all() or kinds[floats == 0].astype(bool).any():
        raise LimitError(f"simulation needs numbers within the range of float64, and {what} has one outside it.")
    return np.ascontiguousarray(floats[positions])


def _for_compiled_loops(name: str, column: Column) -> Column:
    if name in ENDS:
        return np.ascontiguousarray(column, dtype=np.uint32)
    return checked_floats(column, f"the {name.replace('_', ' ').strip()} table")


class FiniteSampler:
    def __init__(self, model: FiniteModel, stationary: Floats, average_reward: Number) -> None:
        edges, self.model = model.edges, model
        self.exact = exact_table(model, average_reward)
        # Every column is converted now, so that a number past the range of floats is refused before any run.
        self.floats = StepTable(
            {name: _for_compiled_loops(name, getattr(self.exact, name)) for name in COLUMNS}.__getitem__
        )
        self._probability = probability = checked_floats(edges.probability, "the behaviour")
        self._stationary = np.maximum(stationary, 0)
        order = np.argsort(edges.source, kind="stable")
        starts = np.searchsorted(edges.source[order], np.arange(model.size + 1))
        # Walker's alias method. Each state has a power of two of cells, so a few random bits choose one.
        cells = 1 << np.ceil(np.log2(np.diff(starts))).astype(np.int64)
        self._cells = np.column_stack([np.cumsum(cells) - cells, cells - 1]).astype(np.uint32)
        shares, slots = np.zeros(cells.sum()), np.zeros((cells.sum(), 2), dtype=np.int64)
        compiled(_fill_cells)(starts, self._cells.astype(np.int64), probability[order], shares, slots)
        self._thresholds = _thresholds(shares)
        chosen = order[slots.ravel()]
        self._outcomes = [x.astype(np.uint32) for x in (*self._cells[edges.destination[chosen]].T, chosen)]

    @cached_property
    def chain(self) -> FloatChain:
        return float_chain(self.model, self.floats, self._probability, self._stationary)

    @property
    def listed(self) -> tuple[Moves, StepTable]:
        return Moves(self.model), self.exact

    @property
    def plain_gain(self) -> float:
        return 2 * float(np.einsum("ij,ij->i", self.floats.features, self.floats.features).max())

    @cached_property
    def _survival(self) -> Floats:
        return np.array([mass.sum() for mass in episode_masses(self.model, self._probability)])

    @cached_property
    def _restarts(self) -> tuple[Any, ...]:
        """Which edges carry the traces on, and which need a draw from the start; its cells, and their shares."""
        model = self.model
        start = np.ones(1) if model.start is None else to_floats(model.start)
        shares = np.cumsum(start[start > 0])[:-1]
        draws = model.edges.ending & model.is_compact
        return model.carries, draws, self._cells[np.flatnonzero(start)], _thresholds(shares), model.time_limit or 0

    def _first_place(self, random: np.random.Generator, start: int | None) -> tuple[int, int]:
        """A state, and the steps that its episode has already taken. A given state begins its episode."""
        law, clock = self._stationary, 0
        if self.model.time_limit is not None and start is None:
            clock = _drawn(random, self._survival)
            law = next(islice(episode_masses(self.model, self._probability), clock, None))
        state = _drawn(random, law)
        return state if start is None else start, clock

    def stretches(self, random: np.random.Generator, start: Any, length: int, past: int) -> Iterator[Stretch]:
        state, clock = self._first_place(random, start)
        place = np.array([*self._cells[state], clock, FRESH], dtype=np.uint64)
        episodic = self.model.truncates or self.model.is_compact
        walk = compiled(_walk_episodes if episodic else _walk, allocates=False, calls=[successor])
        restarts = (self._restarts,) if episodic else ()
        path = np.zeros(past + length, dtype=np.uint32)
        while True:
            path, earlier = np.empty_like(path), path[length:]
            path[:past] = earlier
            bits = random.bit_generator.random_raw(length * (1 + episodic))
            walk(self._thresholds, *self._outcomes, place, bits, path[past:], *restarts)
            yield Stretch(path, past, self.floats, self.exact)  # type: ignore[arg-type]


def _drawn(random: np.random.Generator, masses: Floats) -> int:
    cumulative = np.cumsum(masses)
    return int(np.searchsorted(cumulative[:-1], random.random() * cumulative[-1], side="right"))


def _thresholds(shares: Floats) -> Any:
    """64 random bits fall below each with that chance."""
    return np.ldexp(np.minimum(shares, 1 - 2.0**-53), 64).astype(np.uint64)


def _fill_cells(starts: Any, cells: Any, probability: Any, shares: Any, slots: Any) -> None:
    """Cell c gives the edge slots[c, 0] with chance shares[c], and otherwise slots[c, 1]."""
    for state in range(len(cells)):
        first, count, degree = cells[state, 0], cells[state, 1] + 1, starts[state + 1] - starts[state]
        own = probability[starts[state] : starts[state + 1]]
        shares[first : first + degree] = own * count
        slots[first : first + count] = starts[state] + own.argmax()
        for index in range(degree):
            slots[first + index, 0] = starts[state] + index
        short = [cell for cell in range(first, first + count) if shares[cell] < 1]
        spare = [cell for cell in range(first, first + count) if shares[cell] >= 1]
        while short and spare:
            cell, donor = short.pop(), spare[-1]
            slots[cell, 1] = slots[donor, 0]
            shares[donor] -= 1 - shares[cell]
            if shares[donor] < 1:
                short.append(spare.pop())


def _walk(thresholds: Any, firsts: Any, masks: Any, edges: Any, place: Any, bits: Any, path: Any) -> None:
    """An outcome holds the next state's cells, and the edge. There is no branch for the processor to mispredict.

    `place` holds the current state's cells, the clock, and the mark of the next step. Each step waits for the one
    before, so four parts of the path are walked at once, all from the first state. Then the beginning of each is
    walked again from where the last really ended, until it meets its first attempt. From there on they are the same.
    """

    def step(cells: Any, at: Any) -> Any:
        cell = cells[0] + (bits[at] & cells[1])
        outcome = cell + cell + np.uint64(bits[at] >= thresholds[cell])
        path[at] = edges[outcome]
        return np.uint64(firsts[outcome]), np.uint64(masks[outcome])

    part = np.uint64(len(path) // 4)
    a = b = c = d = place[0], place[1]
    for at in range(part):
        a, b = step(a, at), step(b, at + part)
        c, d = step(c, at + part + part), step(d, at + part + part + part)
    done = part
    for end in (b, c, d):
        for at in range(done, done + part):
            attempt, a = path[at], step(a, at)
            if path[at] == attempt:
                a = end
                break
        done += part
    for at in range(done, np.uint64(len(path))):
        a = step(a, at)
    path[0] += place[3]
    place[0], place[1], place[3] = a[0], a[1], 0


def _walk_episodes(
    thresholds: Any, firsts: Any, masks: Any, edges: Any, place: Any, bits: Any, path: Any, restarts: Any
) -> None:
    """The same, where episodes are truncated or restarts are not written out. A second random number draws those."""
    carries, draws, starts, shares, limit = restarts
    first, mask, clock, mark = place[0], place[1], int(np.int64(place[2])), int(np.int64(place[3]))
    for step in range(len(path)):
        cell = first + (bits[2 * step] & mask)
        outcome = cell + cell + np.uint64(bits[2 * step] >= thresholds[cell])
        first, mask, edge = np.uint64(firsts[outcome]), np.uint64(masks[outcome]), edges[outcome]
        path[step] = edge + mark
        clock, has_past, struck = successor(clock, carries[edge], limit)
        mark = 0 if has_past else FRESH
        if struck or draws[edge]:
            cells = starts[np.searchsorted(shares, bits[2 * step + 1], side="right")]
            first, mask = np.uint64(cells[0]), np.uint64(cells[1])
    place[0], place[1], place[2], place[3] = first, mask, clock, mark
