"""The places where Python keeps a value, each of which can be read, and set back to what it held before."""

from collections import deque
from collections.abc import Callable, MutableMapping
from functools import partial
from types import CellType, GetSetDescriptorType, MemberDescriptorType
from typing import Any, NamedTuple

ABSENT = object()
"""Stands for the value of a variable or attribute that does not exist."""

Watch = Callable[[], str | None]
"""Undoes any change to one thing since the watch was set, and returns the name of what had changed."""


def is_same(one: object, other: object) -> bool:
    """Whether two values are one object, or equal numbers or texts."""
    return one is other or (type(one) is type(other) and type(one) in (int, float, str, bytes) and one == other)


class Variable(NamedTuple):
    """A place that holds one value, or ABSENT."""

    get: Callable[[], object]
    set: Callable[[object], object]
    delete: Callable[[], object]

    def put(self, value: object) -> None:
        if value is not ABSENT:
            self.set(value)
        elif self.get() is not ABSENT:
            self.delete()


def dictionary_entry(names: MutableMapping[str, object], name: str) -> Variable:
    return Variable(partial(names.get, name, ABSENT), lambda x: names.update({name: x}), lambda: names.pop(name))


def own_attribute(owner: object, name: str) -> Variable:
    """An object's own attribute, reached without running any `__setattr__` that it has."""
    if isinstance(owner, type):
        return Variable(
            partial(vars(owner).get, name, ABSENT), partial(setattr, owner, name), partial(delattr, owner, name)
        )
    slot = getattr(type(owner), name, None)
    return slot_of(owner, slot) if isinstance(slot, MemberDescriptorType) else dictionary_entry(vars(owner), name)


def slot_of(owner: object, slot: MemberDescriptorType | GetSetDescriptorType) -> Variable:
    """What a descriptor reads of an object. An empty slot raises AttributeError, and an empty cell ValueError."""

    def get() -> object:
        try:
            return slot.__get__(owner)
        except (AttributeError, ValueError):
            return ABSENT

    return Variable(get, partial(slot.__set__, owner), partial(slot.__delete__, owner))


def closure_cell(cell: CellType) -> Variable:
    return slot_of(cell, vars(CellType)["cell_contents"])


def refill(collection: list[Any] | deque[Any] | set[Any] | bytearray, entries: list[Any]) -> None:
    collection.clear()
    if isinstance(collection, set):
        collection.update(entries)
    else:
        collection.extend(entries)


def refill_dict(mapping: dict[object, object], keys_then_values: list[object]) -> None:
    count = len(keys_then_values) // 2
    mapping.clear()
    mapping.update(dict(zip(keys_then_values[:count], keys_then_values[count:], strict=True)))
