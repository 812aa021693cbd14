"""The table of steps: all that a rule may see of a model, as columns, and the reading of a field from them.

There is a column for each quantity of step_fields.py, and two that give the state at each end of an edge. A step is
then just the number of its edge, with that of the edge before it. Any array of those can be read at once, whether it
is a path, a batch or all the edges of the model.

The table solves nothing, so the simulator can use it and stay independent of the mean.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from theorems.linalg.numbers.arrays import Indices, Number, vector
from theorems.methods.expression import Node
from theorems.methods.step_fields import NO_PAST, QUANTITIES
from theorems.model.finite import FiniteModel

Column: TypeAlias = NDArray[Any]
"""An entry for each edge or for each state. The entries are exact numbers, floats or long floats."""
NO_EDGE = -1
"""Stands for the previous edge of a step that has no past."""
EVERY_EDGE = slice(None)
ENDS = ("source", "reached")
COLUMNS = (*ENDS, *QUANTITIES)


class StepTable:
    """Each column is an attribute, such as `table.ratio`, which `load` gives when it is first read.

    `recalled` has columns by state that take the place of the model's own. previous_edge_model.py makes those.
    """

    def __init__(self, load: Callable[[str], Column], recalled: Mapping[str, Column] | None = None) -> None:
        self._load, self.recalled = load, recalled or {}
        self._with_no_past: dict[str, Column] = {}

    @classmethod
    def of(
        cls, model: FiniteModel, average_reward: Callable[[], Number], recalled: Mapping[str, Column] | None = None
    ) -> "StepTable":
        """In the model's own numbers. The average reward has to be solved for, so it is asked for only when read."""

        def load(name: str) -> Column:
            if name in ENDS:
                return getattr(model.edges, name)
            values = QUANTITIES[name].values
            return vector([average_reward()]) if values is None else values(model)

        return cls(load, recalled)

    def __getattr__(self, name: str) -> Column:
        if name not in COLUMNS:
            raise AttributeError(name)
        column = vars(self)[name] = self._load(name)
        return column

    def converted(self, convert: Callable[[str, Column], Column]) -> "StepTable":
        """With `convert(name, column)` in place of each column."""
        recalled = {name: convert(name, column) for name, column in self.recalled.items()}
        return StepTable(lambda name: convert(name, getattr(self, name)), recalled)

    def recalling(self, recalled: Mapping[str, Column]) -> "StepTable":
        return StepTable(lambda name: getattr(self, name), recalled)

    def by_state(self, quantity: str) -> Column:
        return self.recalled[quantity] if quantity in self.recalled else getattr(self, quantity)

    def read(
        self, field: Node, edges: Indices | slice | None, previous: Indices | None = None, states: Indices | None = None
    ) -> Column:
        """A field on many steps at once. A quantity of the whole model comes as one number.

        `previous` has the edge before each step, or NO_EDGE. Where no edge is chosen yet, `states` has their states.
        """
        quantity, when = field.value
        if QUANTITIES[quantity].per == "model":
            return getattr(self, quantity)[0]
        if when == "edge":
            return getattr(self, quantity)[edges]
        if when == "previous":
            return self._past(quantity)[previous]
        if when == "next":
            return self.by_state(quantity)[self.reached[edges]]
        return self.by_state(quantity)[self.source[edges] if states is None else states]

    def _past(self, quantity: str) -> Column:
        """The column with one more entry, which NO_EDGE picks."""
        if quantity not in self._with_no_past:
            column = getattr(self, quantity)
            self._with_no_past[quantity] = np.append(column, column[:1] * 0 + NO_PAST[quantity])
        return self._with_no_past[quantity]


def exact_table(model: FiniteModel, average_reward: Number) -> StepTable:
    """For following single steps, so a sparse table of features is written out."""
    return StepTable.of(model, lambda: average_reward).converted(lambda _, column: np.asarray(column))
