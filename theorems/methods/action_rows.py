"""The stand-in for `step.next_action_features`, and for the values that a rule makes of it: one symbol for each action.

The number of actions belongs to the model, so a rule that reads them is traced again for each number.
"""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from typing import NoReturn

import numpy as np

from theorems.errors import InputError, LimitError
from theorems.methods.step_fields import ACTION_ROWS, pairs_by_action
from theorems.methods.symbols import Symbol
from theorems.model.finite import FiniteModel

_FOLLOWED = "rows @ vector, and then max, min, sum, mean, argmax or an index"


class NeedsActionsError(InputError):
    """A rule reads `step.next_action_features`, and has not been told how many actions there are."""


def action_count(model: FiniteModel) -> int:
    """The rows of `step.next_action_features`, which must be as many in every state."""
    if len(model.actions) > len(ACTION_ROWS):
        raise LimitError(f"a rule can read step.next_action_features for at most {len(ACTION_ROWS)} actions")
    if (pairs_by_action(model.compact)[model.compact.edges.reached] < 0).any():
        raise InputError("it reads step.next_action_features, so the behaviour must take every action in every state")
    return len(model.actions)


class _ByTypeAlone(type):
    """NumPy asks whether one operand is an instance of another's class, and a symbol refuses the usual such test."""

    def __instancecheck__(cls, instance: object) -> bool:
        return type(instance) is cls


class ByAction(metaclass=_ByTypeAlone):
    """Behaves as an array with a row, or a number, for each action."""

    def __init__(self, entries: Sequence[Symbol]) -> None:
        self._entries = list(entries)

    def _refuse(self, what: str) -> NoReturn:
        self._entries[0].branch.refuse(f"it {what} step.next_action_features. What can be followed is {_FOLLOWED}")

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Symbol]:
        return iter(self._entries)

    def __getitem__(self, action: object) -> Symbol:
        if not isinstance(action, int):
            self._refuse("uses something other than the number of an action to index")
        return self._entries[action]

    def dot(self, vector: Symbol) -> "ByAction":
        return ByAction([row @ vector for row in self])

    __matmul__ = dot

    def _reduced(self, combine: Callable[[Symbol, Symbol], Symbol], axis: int | None) -> Symbol:
        if axis != 0 and (axis is not None or self._entries[0].node.vector):
            self._refuse("combines the entries within a row of")
        return reduce(combine, self)

    def max(self, axis: int | None = None) -> Symbol:
        return self._reduced(lambda left, right: left.made("maximum", left, right), axis)

    def min(self, axis: int | None = None) -> Symbol:
        return self._reduced(lambda left, right: left.made("minimum", left, right), axis)

    def sum(self, axis: int | None = None) -> Symbol:
        return self._reduced(operator.add, axis)

    def mean(self, axis: int | None = None) -> Symbol:
        return self.sum(axis) / len(self)

    def argmax(self) -> int:
        """The first of the greatest, as in NumPy. There is one branch for each action."""
        greatest = self.max()
        return next((at for at, value in enumerate(self._entries[:-1]) if value == greatest), len(self) - 1)

    def __getattr__(self, name: str) -> NoReturn:
        if not name.startswith("_") and hasattr(np.ndarray, name):
            self._refuse(f"uses .{name} on")
        raise AttributeError(name)

    def __array_ufunc__(
        self, function: Callable[..., object], _method: str, *operands: object, **keywords: object
    ) -> object:
        return self.__array_function__(function, (), operands, keywords)

    def __array_function__(
        self,
        function: Callable[..., object],
        _types: object,
        operands: tuple[object, ...],
        keywords: Mapping[str, object],
    ) -> object:
        name = {"amax": "max", "amin": "min", "matmul": "dot"}.get(function.__name__, function.__name__)
        if name not in ("dot", "max", "min", "sum", "mean", "argmax") or operands[0] is not self:
            self._refuse(f"calls np.{function.__name__} on")
        return getattr(self, name)(*operands[1:], **keywords)
