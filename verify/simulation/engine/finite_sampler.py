"""Sampling the behaviour chain of a finite model.

Each step takes one draw of 64 random bits, by Walker's alias method. A state has a power of two of *cells*, so the low
bits choose one. A cell has two *outcomes*, and the bits choose the first if they are below its threshold. An outcome
gives the edge that is taken, and the cells of the state that it leads to, as their first index and a bit mask.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from theorems.linalg.numbers.arrays import Floats, Indices, Mask, Number, to_floats
from theorems.methods.step_fields import ACTION_ROWS
from theorems.methods.step_table import COLUMNS, ENDS, Column, StepTable, exact_table
from theorems.model.clock import successor
from theorems.model.finite import FiniteModel
from theorems.runs.float_chain import FloatChain, episode_masses, float_chain
from theorems.runs.moves import Moves
from verify.models.parse.given_numbers import checked_floats
from verify.simulation.engine.compiled import compiled
from verify.simulation.engine.paths import Start, Stretch
from verify.simulation.engine.random_bits import Wide, draw, quarters
from verify.simulation.engine.source import FRESH

Words: TypeAlias = NDArray[np.uint32]
Bits: TypeAlias = NDArray[np.uint64]
Walker: TypeAlias = tuple[np.uint64, np.uint64, Wide]
"""The index of a state's first cell, the mask of the bits that choose among its cells, and the generator's state."""
Restarts: TypeAlias = tuple[Mask, Mask, Words, Bits, int]
"""The edges that carry the traces on, and those that need a draw from the start. Then the cells of the start's states,
the thresholds between them, and the time limit or 0."""


def _for_compiled_loops(name: str, column: Column) -> Column:
    if name in ENDS:
        return np.ascontiguousarray(column, dtype=np.uint32)
    return checked_floats(column, f"the {name.replace('_', ' ').strip()} table")


class FiniteSampler:
    """A `Sampler`. It is given the `stationary` distribution and the average reward, and solves for nothing."""

    def __init__(self, model: FiniteModel, stationary: Floats, average_reward: Number) -> None:
        edges, self.model = model.edges, model
        self.exact = exact_table(model, average_reward)
        self.floats = self.exact.converted(_for_compiled_loops)
        # The columns are converted now, so that a number past the range of floats is refused before any run.
        for name in COLUMNS:
            if name not in ACTION_ROWS:
                getattr(self.floats, name)
        self._probability = probability = checked_floats(edges.probability, "the behaviour")
        self._stationary = np.maximum(stationary, 0)
        order = np.argsort(edges.source, kind="stable")
        starts = np.searchsorted(edges.source[order], np.arange(model.size + 1))
        cells = 1 << np.ceil(np.log2(np.diff(starts))).astype(np.int64)
        self._cells = np.column_stack([np.cumsum(cells) - cells, cells - 1]).astype(np.uint32)
        shares, slots = np.zeros(cells.sum()), np.zeros((cells.sum(), 2), dtype=np.int64)
        source, stacks = edges.source[order], np.zeros((2, cells.max()), dtype=np.int64)
        shares[self._cells[source, 0] + np.arange(len(order)) - starts[source]] = probability[order] * cells[source]
        compiled(_fill_cells, allocates=False)(starts, self._cells.astype(np.int64), shares, slots, stacks)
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
        """The chance that an episode lasts beyond 0, 1, ... steps, up to the time limit."""
        return np.array([mass.sum() for mass in episode_masses(self.model, self._probability)])

    @cached_property
    def _restarts(self) -> Restarts:

        model = self.model
        start = np.ones(1) if model.start is None else to_floats(model.start)
        shares = np.cumsum(start[start > 0])[:-1]
        draws = model.edges.ending & model.is_compact
        return model.carries, draws, self._cells[np.flatnonzero(start)], _thresholds(shares), model.time_limit or 0

    def _first_place(self, random: np.random.Generator, start: Start) -> tuple[int, int]:
        """A state, and the steps that its episode has already taken. A given state begins its episode."""
        law, clock = self._stationary, 0
        if self.model.time_limit is not None and start is None:
            clock = _drawn(random, self._survival)
            law = next(islice(episode_masses(self.model, self._probability), clock, None))
        state = _drawn(random, law)
        return state if start is None else int(start), clock

    def stretches(self, random: np.random.Generator, start: Start, length: int, past: int) -> Iterator[Stretch]:
        state, clock = self._first_place(random, start)
        place = np.array([*self._cells[state], clock, FRESH], dtype=np.uint64)
        episodic = self.model.truncates or self.model.is_compact
        walk = compiled(_walk_episodes if episodic else _walk, allocates=False, calls=[successor, draw])
        restarts = (self._restarts,) if episodic else ()
        path = np.zeros(past + length, dtype=np.uint32)
        while True:
            path[:past] = path[length:]
            bits = random.bit_generator.random_raw(2 * length) if episodic else quarters(random, length)
            walk(self._thresholds, *self._outcomes, place, bits, path[past:], *restarts)
            # The walk keeps its own array, because it is slow to write where another core has just read.
            yield Stretch(path.copy(), past, self.floats, self.exact)


class BatchSampler(FiniteSampler):
    """Draws independent transitions, each with no past, from states whose chances are in proportion to `stationary`."""

    @cached_property
    def _cumulative(self) -> Floats:
        return np.cumsum(self._stationary[self.model.edges.source] * self._probability)

    def stretches(self, random: np.random.Generator, start: Start, length: int, past: int) -> Iterator[Stretch]:
        cumulative = self._cumulative
        while True:
            path = np.full(past + length, FRESH, dtype=np.uint32)
            draws = random.random(length) * cumulative[-1]
            path[past:] += np.searchsorted(cumulative[:-1], draws, side="right").astype(np.uint32)
            yield Stretch(path, past, self.floats, self.exact)


def _drawn(random: np.random.Generator, masses: Floats) -> int:
    """An index, with a chance in proportion to its mass."""
    cumulative = np.cumsum(masses)
    return int(np.searchsorted(cumulative[:-1], random.random() * cumulative[-1], side="right"))


def _thresholds(shares: Floats) -> Bits:
    """64 random bits fall below each with that chance."""
    return np.ldexp(np.minimum(shares, 1 - 2.0**-53), 64).astype(np.uint64)


def _fill_cells(starts: Indices, cells: Indices, shares: Floats, slots: Indices, stacks: Indices) -> None:
    """Make cell c give the edge slots[c, 0] with chance shares[c], or else slots[c, 1].

    A state's first cells come with the shares of its edges, in cells. Numba is slow to compile slices and lists, so the
    cells that are short of a whole share, and those that have some to spare, are kept in two `stacks`.
    """
    short, spare = stacks[0], stacks[1]
    for state in range(len(cells)):
        first, count, degree = cells[state, 0], cells[state, 1] + 1, starts[state + 1] - starts[state]
        likeliest = shorts = spares = 0
        for index in range(degree):
            if shares[first + index] > shares[first + likeliest]:
                likeliest = index
        for cell in range(first, first + count):
            slots[cell, 1] = starts[state] + likeliest
            slots[cell, 0] = starts[state] + cell - first if cell < first + degree else slots[cell, 1]
            if shares[cell] < 1:
                short[shorts], shorts = cell, shorts + 1
            else:
                spare[spares], spares = cell, spares + 1
        while shorts and spares:
            cell, donor = short[shorts - 1], spare[spares - 1]
            slots[cell, 1] = slots[donor, 0]
            shares[donor] -= 1 - shares[cell]
            if shares[donor] < 1:
                short[shorts - 1], spares = donor, spares - 1
            else:
                shorts -= 1


def _walk(
    thresholds: Bits, firsts: Words, masks: Words, edges: Words, place: Bits, stream: tuple[Wide, ...], path: Words
) -> None:
    """Fill the `path` from the `quarters` of a random `stream`, with no branch for the processor to mispredict.

    `place` holds the current state's cells, the clock, and the mark of the next step. Each step waits for the one
    before, so four parts of the path are walked at once, all from the first state. Then the beginning of each is
    walked again from where the last really ended, until it meets its first attempt. From there on they are the same.
    """

    def step(walker: Walker, at: int | np.uint64) -> Walker:
        bits, state = draw(walker[2], stream[0])
        cell = walker[0] + (bits & walker[1])
        outcome = cell + cell + np.uint64(bits >= thresholds[cell])
        path[at] = edges[outcome]
        return np.uint64(firsts[outcome]), np.uint64(masks[outcome]), state

    part = np.uint64(len(path) // 4)
    a, b = (place[0], place[1], stream[1]), (place[0], place[1], stream[2])
    c, d = (place[0], place[1], stream[3]), (place[0], place[1], stream[4])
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
    thresholds: Bits,
    firsts: Words,
    masks: Words,
    edges: Words,
    place: Bits,
    bits: Bits,
    path: Words,
    restarts: Restarts,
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
            # Numba takes a third of a second to compile np.searchsorted.
            low, high = 0, len(shares)
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if shares[middle] <= bits[2 * step + 1] else (low, middle)
            first, mask = np.uint64(starts[low, 0]), np.uint64(starts[low, 1])
    place[0], place[1], place[2], place[3] = first, mask, clock, mark
