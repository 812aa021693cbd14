"""What can happen next in a run, with the ends of episodes written out. Only the states within reach are touched."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from theorems.linalg.numbers.arrays import Number, nonzero
from theorems.model.clock import successor
from theorems.model.finite import FiniteModel


class Place(NamedTuple):
    """`clock` counts the steps of the episode so far. It stays 0 without a time limit."""

    state: int
    clock: int = 0


class Move(NamedTuple):
    """`carries` is False if the next step has no past."""

    edge: int
    probability: Number
    place: Place
    carries: bool


class Moves:
    """The moves of a model, found one place at a time."""

    def __init__(self, model: FiniteModel) -> None:
        self.model, self._order = model, np.argsort(model.edges.source, kind="stable")
        self._starts = np.searchsorted(model.edges.source[self._order], np.arange(model.size + 1))

    def edges(self, state: int) -> list[int]:
        """The edges that leave a state."""
        return self._order[self._starts[state] : self._starts[state + 1]].tolist()

    def leaving(self, place: Place) -> Iterator[Move]:
        """The moves from a place. Where the time limit strikes, an edge gives one for each state of the start."""
        model = self.model
        for edge in self.edges(place.state):
            chance = model.edges.probability[edge]
            clock, carries, struck = successor(place.clock, bool(model.carries[edge]), model.time_limit or 0)
            if struck:
                assert model.start is not None
                for state in np.flatnonzero(nonzero(model.start)).tolist():
                    yield Move(edge, chance * model.start[state], Place(state), False)
            else:
                yield Move(edge, chance, Place(int(model.edges.destination[edge]), clock), carries)

    @property
    def late_clock(self) -> int:
        """From here the time limit strikes on the second step, so that a short path meets it."""
        return max((self.model.time_limit or 0) - 2, 0)

    def path_counts(self, places: Iterable[Place]) -> Iterator[int]:
        """The number of paths of 1, 2, ... steps."""
        ends = Counter(places)
        while True:
            following: Counter[Place] = Counter()
            for place, count in ends.items():
                for move in self.leaving(place):
                    following[move.place] += count
            ends = following
            yield ends.total()
