"""Families of candidates. A family is a model file with blanks, and a candidate picks an option for each blank."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Floats
from theorems.search.replay import Choices
from verify.searching import grids
from verify.searching.grids import OptionList

Document = dict[str, Any]
"""A model file, as a dictionary."""
Candidate = tuple[int, ...]
"""For each blank of a family, the number of an option."""
VARIABLE = ("features", "behavior", "target", "discount", "lambda")
_WIDEST_POLICY = 16
_POOL = 256


class Shape(NamedTuple):
    """The size of a model. Shapes compare in the order in which they make a model simpler."""

    states: int
    actions: int
    features: int


class Slot(NamedTuple):
    """A blank: its key in the file, and where it stands along some of the axes of a `Shape`."""

    key: str
    place: tuple[tuple[str, int], ...] = ()


@dataclass(frozen=True)
class Limits:
    """What the user has ruled in or out."""

    on_policy: bool = False
    deterministic_target: bool = False
    state_lambda: bool = False
    action_values: bool = False
    largest: int = grids.LARGEST
    fixed: Mapping[str, object] = field(default_factory=dict)
    """Keys of the file that every candidate has."""


def tickets(generator: np.random.Generator, slots: int, count: int) -> Choices:
    """Random bytes, a row for each slot. Each is a place in that slot's pool of options."""
    random_bytes = generator.bit_generator.random_raw(slots * count // 8 + 1).view(np.uint8)
    return random_bytes[: slots * count].reshape(slots, count).astype(np.uint16)


Fill = Callable[[Slot, OptionList], Sequence[object]]
"""Gives the entries of one blank, from its options."""


@dataclass(frozen=True, eq=False)
class CandidateFamily:
    """All the decision processes of one shape."""

    shape: Shape
    limits: Limits
    unscreened_draws: ClassVar[int] = 2
    """The candidates in a batch, where there is no screen."""

    def _transitions(self, fill: Fill) -> list[Document]:
        states, actions, limits = self.shape.states, self.shape.actions, self.limits
        rows = []
        for state, action in np.ndindex(states, actions):
            place = (("states", state), ("actions", action))
            chances = fill(Slot("transitions", place), grids.probabilities(states, limits.largest))
            reward = self._number(fill, "reward", **dict(place))
            rows += [
                {"state": state, "action": action, "next": following, "probability": chance, "reward": reward}
                for following, chance in enumerate(chances)
                if chance
            ]
        return rows

    def written(self, fill: Fill) -> Document:
        """The file, with each blank's entries from `fill`."""
        states, actions, limits, rows = self.shape.states, self.shape.actions, self.limits, self._transitions(fill)
        behavior = [self._policy(fill, "behavior", state, actions) for state in range(states)]
        target = behavior if limits.on_policy else [self._policy(fill, "target", x, actions) for x in range(states)]
        document = {"states": states, "actions": actions, "transitions": rows, "behavior": behavior, "target": target}
        open_ = {"features", "discount", "lambda"} - {"discount" if x == "criterion" else x for x in limits.fixed}
        return document | self._settings(fill, open_, limits.action_values) | dict(limits.fixed)

    def _number(self, fill: Fill, key: str, **place: int) -> object:
        return fill(Slot(key, tuple(place.items())), grids.numbers(key, self.limits.largest))[0]

    def _policy(self, fill: Fill, key: str, state: int, width: int) -> list[object]:
        positive, certain = key == "behavior", key == "target" and self.limits.deterministic_target
        grid = grids.probabilities(width, self.limits.largest, positive, certain)
        return list(fill(Slot(key, (("states", state),)), grid))

    def _settings(self, fill: Fill, keys: set[str], action_values: bool) -> Document:
        """The entries of the file for those of the features, the discount and λ that are among `keys`."""

        def row(**place: int) -> list[object]:
            return [self._number(fill, "features", **place, features=at) for at in range(self.shape.features)]

        states, actions = range(self.shape.states), range(self.shape.actions)
        document: Document = {}
        if "features" in keys and action_values:
            document["action_features"] = [[row(states=x, actions=y) for y in actions] for x in states]
        elif "features" in keys:
            document["features"] = [row(states=x) for x in states]
        if "discount" in keys:
            document["discount"] = self._number(fill, "discount")
        if "lambda" in keys and self.limits.state_lambda:
            document["lambda"] = [self._number(fill, "lambda", states=x) for x in states]
        elif "lambda" in keys:
            document["lambda"] = self._number(fill, "lambda")
        return document

    @cached_property
    def grids(self) -> dict[Slot, OptionList]:
        """The options for each blank, in the order in which a candidate lists them."""
        found: dict[Slot, OptionList] = {}
        self.written(lambda slot, grid: found.setdefault(slot, grid).options[0])
        return found

    def __getstate__(self) -> dict[str, object]:
        """The grids are large, and each worker keeps its own."""
        return {key: value for key, value in vars(self).items() if key != "grids"}

    @property
    def size(self) -> int:
        """The number of candidates."""
        return prod(map(len, self.grids.values()))

    @property
    def example(self) -> Document:
        """A member with no zeros in the blanks, so that it is a valid model if any member is."""
        return self.written(lambda _, grid: grid.example)

    def document(self, candidate: Candidate) -> Document:
        """The model file of a candidate."""
        chosen = dict(zip(self.grids, candidate, strict=True))
        return self.written(lambda slot, grid: grid.options[chosen[slot]])

    def costs(self, choices: Choices) -> Floats:
        """About the bits needed to write each candidate. They are rounded, so that the order of a sum never breaks a
        tie.
        """
        return np.round(sum(grid.costs[row] for grid, row in zip(self.grids.values(), choices, strict=True)), 6)

    def pools(self, generator: np.random.Generator) -> Choices:
        """For each slot, options in proportion to their chances. A draw from a pool then costs one random byte."""
        marks = (np.arange(_POOL) + generator.random((len(self.grids), 1))) / _POOL
        ends = (np.cumsum(grid.chances)[:-1] for grid in self.grids.values())
        return np.array(list(map(np.searchsorted, ends, marks)), dtype=np.uint16)

    def drawn(self, generator: np.random.Generator, count: int) -> Choices:
        """Random candidates, with simple options drawn more often."""
        pools = self.pools(generator)
        return np.array(list(map(np.take, pools, tickets(generator, len(pools), count))))

    def numbered(self, first: int, last: int) -> Choices:
        """A stretch of the list of all its candidates."""
        sizes = [len(grid) for grid in self.grids.values()]
        numbers = range(first, min(last, self.size))
        return np.array([[x // prod(sizes[:at]) % n for x in numbers] for at, n in enumerate(sizes)], dtype=np.uint16)

    def parts_of(self, larger: "CandidateFamily", candidate: Candidate) -> Iterator[Candidate]:
        """The members nearest to a candidate that has one more state, action or feature, with each in turn left out."""
        excess = {axis: x - y for axis, x, y in zip(Shape._fields, larger.shape, self.shape, strict=True) if x != y}
        if list(excess.values()) != [1]:
            return
        (axis,) = excess
        rows = {slot: grid.floats[at] for (slot, grid), at in zip(larger.grids.items(), candidate, strict=True)}
        for dropped in range(getattr(larger.shape, axis)):
            options = []
            for slot, grid in self.grids.items():
                row = rows[Slot(slot.key, tuple((x, at + (x == axis and at >= dropped)) for x, at in slot.place))]
                options.append(grid.nearest(row if len(row) == grid.floats.shape[1] else np.delete(row, dropped)))
            yield tuple(options)


@dataclass(frozen=True, eq=False)
class Variations(CandidateFamily):
    """One model, with only some of its keys left blank."""

    base: Document
    keys: frozenset[str]

    def written(self, fill: Fill) -> Document:
        document = self.base | self._settings(fill, set(self.keys), "action_features" in self.base)
        if "features" in self.keys:
            document.pop("initial_weights", None)
        ending = "_chain" if "behavior_chain" in self.base else ""
        for key in sorted(self.keys & {"behavior", "target"}):
            document[key + ending] = [
                self._on_support(fill, key, state, row) for state, row in enumerate(self.base["behavior" + ending])
            ]
        return document

    def _on_support(self, fill: Fill, key: str, state: int, row: Mapping[str, object] | Sequence[object]) -> object:
        """A policy over the moves that the model's own behaviour makes there, so that the graph stays as it is."""
        taken = [at for at, chance in (row.items() if isinstance(row, Mapping) else enumerate(row)) if chance]
        if len(taken) > _WIDEST_POLICY:
            raise InputError(f"a policy can be searched only with at most {_WIDEST_POLICY} moves from each state.")
        chances = dict(zip(taken, self._policy(fill, key, state, len(taken)) if taken else (), strict=True))
        return chances if isinstance(row, Mapping) else [chances.get(at, 0) for at in range(len(row))]
