"""Names what the functions that make a model accept. These are types for readers and checkers, and validate nothing."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from verify.models.importers.continuous.tiles import TileCoding
from verify.models.importers.shorthands import Greedy, Indicators
from verify.models.parse.given_numbers import NumberLike


class Shaped(Protocol):
    """An array of any library: NumPy's, a SciPy sparse matrix, a SymPy matrix, a DataFrame or a Series."""

    @property
    def shape(self) -> tuple[int, ...]: ...


class Environment(Protocol):
    """A Gymnasium environment, with or without wrappers."""

    @property
    def unwrapped(self) -> object: ...


TableLike: TypeAlias = Shaped | Sequence[object] | Mapping[Any, object] | os.PathLike[str]
"""Rows in order, rows by name, or the path of a CSV file."""
StateFunction: TypeAlias = Callable[[Any], object]
"""It is called with each state: its position, its id in a log, or its point on a grid."""
PerState: TypeAlias = NumberLike | TableLike | StateFunction
"""One number for all states, or one for each."""
PolicyLike: TypeAlias = int | str | TableLike | StateFunction | Greedy
"""An action, "uniform" or "optimal"; or an action or a row of probabilities for each state."""
FeaturesLike: TypeAlias = Literal["one-hot"] | TableLike | StateFunction | Indicators | TileCoding
"""A row of numbers for each state."""
StepFunction: TypeAlias = Callable[[NDArray[np.float64], Any], tuple[object, object, bool | np.bool_]]
"""From a point and an action to the next point, the reward, and whether the episode terminated."""
LogLike: TypeAlias = Shaped | Mapping[str, object] | Iterable[object]
"""A table of steps, or episodes that each hold one."""
