"""What all results are made of: records, mappings by name, and their JSON.

A result that is computed all at once is a frozen dataclass that inherits `Record`. The parts of a check are a
`LazyRecord` each, whose entries are computed when they are first read, so that a loop pays only for what it asks.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import FrozenInstanceError, fields, is_dataclass
from typing import Any, ClassVar, Generic, NoReturn, Self, TypeAlias, TypeVar, overload

from verify.support.memory import collector_paused

Json: TypeAlias = Any
"""What `json.dumps` takes: lists and mappings of text, finite numbers, booleans and None."""
Item = TypeVar("Item")


def to_json(value: object) -> Json:
    """The JSON of a result or of any part of one. JSON has no infinity, so that is "inf", and NaN is null."""
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "inf" if value > 0 else "-inf"
    if hasattr(value, "to_json"):
        return value.to_json()
    if is_dataclass(value):
        return fields_to_json(value)
    if isinstance(value, Mapping):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    return value


def fields_to_json(value: Any) -> dict[str, Json]:
    """Of a dataclass. A field with `compare=False` is for other code to use, and is left out."""
    return {own.name.rstrip("_"): to_json(getattr(value, own.name)) for own in fields(value) if own.compare}


class Record:
    """A result or a part of one. `record["name"]` is `record.name`, as in its JSON."""

    # Without this, Python would iterate by asking for record[0], record[1] and so on.
    __iter__: Any = None

    def __getitem__(self, name: str) -> Any:
        if not isinstance(name, str) or name.startswith("_") or not (name in vars(self) or hasattr(type(self), name)):
            raise KeyError(name)
        return getattr(self, name)

    def to_json(self) -> dict[str, Json]:
        return fields_to_json(self)

    def to_dict(self) -> dict[str, Json]:
        """The JSON data, which the command prints with --json."""
        return self.to_json()


class kept(Generic[Item]):
    """Marks a method of a `LazyRecord` as an attribute that is computed once. It is not part of the JSON."""

    def __init__(self, compute: Callable[[Any], Item]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    @overload
    def __get__(self, record: None, owner: type) -> Self: ...
    @overload
    def __get__(self, record: object, owner: type) -> Item: ...
    def __get__(self, record: object, owner: type) -> "Item | Self":
        if record is None:
            return self
        with collector_paused():
            return vars(record).setdefault(self._compute.__name__, self._compute(record))


class entry(kept[Item]):
    """The same, for an attribute that is a key of the JSON and takes part in comparisons."""


def _attributes(owner: type, kind: type) -> tuple[str, ...]:
    """The names of a class's attributes of one kind, in the order in which they are written."""
    written = (item for base in reversed(owner.__mro__) for item in vars(base).items())
    return tuple(dict.fromkeys(name for name, value in written if isinstance(value, kind)))


Source = TypeVar("Source")


class LazyRecord(Record, Generic[Source]):
    """A frozen record whose attributes, each marked `@entry` or `@kept`, are computed from `_source`.

    A pickled copy has every attribute and no source.
    """

    _source: Source
    _entry_names: ClassVar[tuple[str, ...]]
    _all_names: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._entry_names, cls._all_names = _attributes(cls, entry), _attributes(cls, kept)

    def __init__(self, source: Source) -> None:
        vars(self)["_source"] = source

    def changed(self, **values: object) -> Self:
        """A copy in which some attributes have other values."""
        if unknown := values.keys() - set(self._all_names):
            raise TypeError(f"a {type(self).__name__} has no attribute {min(unknown)}")
        copy = object.__new__(type(self))
        vars(copy).update(vars(self) | values)
        return copy

    def complete(self) -> None:
        """Compute every attribute now."""
        for name in self._all_names:
            getattr(self, name)

    def _entries(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self._entry_names}

    def to_json(self) -> dict[str, Json]:
        return to_json(self._entries())

    def __getstate__(self) -> dict[str, object]:
        self.complete()
        return {name: value for name, value in vars(self).items() if name != "_source"}

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise FrozenInstanceError(f"cannot assign to field '{name}'")

    def __delattr__(self, name: str) -> NoReturn:
        raise FrozenInstanceError(f"cannot delete field '{name}'")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LazyRecord) and type(other) is type(self) and self._entries() == other._entries()

    def __hash__(self) -> int:
        return hash(tuple(self._entries().values()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._entries().items())})"


class ByName(Mapping[str, Item]):
    """A read-only mapping, in which `methods.td` is `methods["td"]`."""

    def __init__(self, items: Mapping[str, Item] | Iterable[tuple[str, Item]] = ()) -> None:
        self._items = dict(items)

    def __getitem__(self, name: str) -> Item:
        return self._items[name]

    def __getattr__(self, name: str) -> Item:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no '{name}' here. The names are {list(self)}.") from None

    def __contains__(self, name: object) -> bool:
        return name in self._items

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)

    def to_json(self) -> dict[str, Json]:
        return to_json(self._items)

    def to_dict(self) -> dict[str, Json]:
        """The JSON data, which the command prints with --json."""
        return self.to_json()
