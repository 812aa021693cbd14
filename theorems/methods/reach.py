"""All that an update function can touch besides its arguments, and the guard that it leaves all of that alone.

The tracer runs every branch of one step. Suppose that no branch changes anything that the function can reach, and that
nothing it can reach varies by itself. Then the next step finds the world as the first did, and by induction the traced
program is right for a run of any length. So no number of rehearsed steps enters the argument.

The reach is found from the code: the globals that it names, its closure and its defaults, the attributes that it names
on any object among those, and the same again for every function that is met. The standard library and the numerical
libraries are taken on trust, apart from their sources of randomness and of time.
"""

import builtins
import re
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial
from importlib import import_module
from types import FunctionType, MappingProxyType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from theorems.errors import InputError, LimitError
from theorems.methods.bytecode import mentions
from theorems.methods.hazards import (
    KEEP_IN_MEMORY,
    NUMBERS,
    is_stream,
    is_trusted,
    refuse_if_random,
    refuse_if_unsteady,
    refuse_tests_of_type,
)
from theorems.methods.tracing import Update
from theorems.methods.watching import (
    ABSENT,
    Variable,
    Watch,
    closure_cell,
    dictionary_entry,
    is_same,
    own_attribute,
    refill,
    refill_dict,
    slot_of,
)

MAX_OBJECTS = 100_000
_MOST_FOREIGN_CALLS = 4
"""How deep the calls inside other installed packages are followed."""

_CONSTANTS = (*NUMBERS, str, bytes, type(None), range, slice, np.dtype, re.Pattern)
_CONTAINER_METHODS = ("__getitem__", "__setitem__", "__iter__")
_CONSTRUCTORS = ("__new__", "__init__", "__post_init__")
_NEVER_IN_A_STEP = ("__repr__", "__str__", "__eq__", "__hash__", "__del__", "__getstate__", "__setstate__")


def guarded(update: Update) -> Update:
    """The same function, which raises InputError if it changes anything but its arguments.

    One that could draw on anything but constants is refused at once.
    """
    reach = _Reach(update)

    def watched(*arguments: object, **parameters: object) -> Mapping[str, object] | None:
        try:
            return update(*arguments, **parameters)
        finally:
            reach.require_unchanged()

    return watched


class _Found(NamedTuple):
    value: Any
    name: str
    """As the user's code would write it."""
    foreign_calls: int = 0
    """How many functions of installed packages, other than the rule's own, lie on the way to it."""

    @property
    def strict(self) -> bool:
        """In another package state is watched and randomness refused, but the style of its code is its own affair."""
        return not self.foreign_calls


class _Reach:
    """A walk over what a function can touch, which leaves a watch on each thing that could change."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._watches: list[Watch] = []
        self._pending = deque([_Found(function, getattr(function, "__name__", "self"))])
        self._seen: dict[int, object] = {}
        self._classes: set[tuple[type, bool]] = set()
        self._by_key: list[tuple[str, _Found]] = []
        """Generators and streams in a dictionary of settings. Each counts only if the code names its key."""
        self._attributes: set[str] = set()
        self._dotted: set[tuple[object, str]] = set()
        self._any_attribute = False
        self._owners: list[tuple[_Found, set[str]]] = []
        """Each object that has attributes, with those of them that have been followed."""
        self._libraries: dict[tuple[str, str], tuple[_Found, set[str]]] = {}
        """The same for each trusted module, under each name that it goes by."""
        self._package: str | None = None
        while self._pending:
            while self._pending:
                self._visit(self._pending.popleft())
            # Newly read code may name more attributes of the objects that were met before it.
            for owner, followed in self._owners:
                self._follow_attributes(owner, followed)
            self._pending += [
                found for key, found in self._by_key if key in self._attributes and id(found.value) not in self._seen
            ]
            for (_, alias), (library, followed) in self._libraries.items():
                names = {name for before, name in self._dotted if before == alias} - followed
                followed.update(names)
                self._follow_library(library, names)
        for owner, _ in self._owners:
            self._watch_attributes(owner)

    def require_unchanged(self) -> None:
        """A change is undone, so that the user's objects hold no symbols and a second attempt fares the same."""
        if changed := [name for undo in self._watches if (name := undo()) is not None]:
            raise InputError(f"it changes {changed[0]}, which outlives the step. {KEEP_IN_MEMORY}") from None

    def _visit(self, found: _Found) -> None:
        value = found.value
        if isinstance(value, ModuleType) and is_trusted(value.__name__):
            refuse_if_unsteady(value, found.name, found.strict)
            self._libraries.setdefault((value.__name__, re.split("[ .]", found.name)[-1]), (found, set()))
            return
        if id(value) in self._seen or isinstance(value, _CONSTANTS) or type(value).__module__ == "logging":
            return
        self._seen[id(value)] = value
        if len(self._seen) > MAX_OBJECTS:
            raise LimitError(f"it can reach more than {MAX_OBJECTS:,} objects. Pass the numbers it needs as parameters")
        refuse_if_unsteady(value, found.name, found.strict)
        if isinstance(value, FunctionType) and not is_trusted(value.__globals__.get("__name__")):
            self._read_function(found)
        elif isinstance(value, ModuleType):
            self._owners.append((found, set()))
        elif isinstance(value, type):
            self._read_class(found, value, constructed=True)
        elif not (isinstance(value, Enum) and is_trusted(type(value).__module__)):
            self._read_object(found)

    def _add(self, parent: _Found, value: object, name: str) -> None:
        if value is not ABSENT:
            self._pending.append(_Found(value, name, parent.foreign_calls))

    def _watch(self, name: str, read: Callable[[], list[Any]], write: Callable[[list[Any]], object]) -> None:
        """`read` lists what something holds now, and `write` puts such a list back."""
        saved = read()

        def undo() -> str | None:
            if len(now := read()) == len(saved) and all(map(is_same, now, saved)):
                return None
            write(saved)
            return name

        self._watches.append(undo)

    def _watch_variable(self, name: str, variable: "Variable") -> None:
        self._watch(name, lambda: [variable.get()], lambda saved: variable.put(saved[0]))

    def _read_function(self, found: _Found) -> None:
        """Follows a function's globals, closure, defaults and imports, and notes the attributes that it names."""
        function, code = found.value, found.value.__code__
        package = str(function.__globals__.get("__name__")).partition(".")[0]
        self._package = self._package or package
        is_own = package == self._package or "-packages" not in code.co_filename
        found = found._replace(foreign_calls=0 if is_own else found.foreign_calls + 1)
        if found.foreign_calls > _MOST_FOREIGN_CALLS:
            return
        named = mentions(code)
        self._attributes.update(named.attributes)
        self._dotted.update(named.dotted)
        self._any_attribute |= found.strict and named.computes_attribute_names
        variables = {name: dictionary_entry(function.__globals__, name) for name in named.globals}
        variables |= {
            name: closure_cell(cell) for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True)
        }
        for name, variable in variables.items():
            self._watch_variable(name, variable)
            if isinstance(value := variable.get(), type) and name not in named.bare:
                self._read_class(found, value, constructed=False)
            else:
                self._add(found, value, name)
        values = {name: variable.get() for name, variable in variables.items()}
        for name in [name for name, value in values.items() if value is ABSENT]:
            values[name] = vars(builtins).get(name, ABSENT)
            self._add(found, values[name], name)
        defaults = zip(
            reversed(code.co_varnames[: code.co_argcount]), reversed(function.__defaults__ or ()), strict=False
        )
        for name, default in [*defaults, *(function.__kwdefaults__ or {}).items()]:
            self._add(found, default, f"the default of {name}")
        for name in filter(None, named.imports) if found.strict else ():
            with suppress(ImportError):
                for module in (name, name.partition(".")[0]):
                    self._add(found, import_module(module), module)
                    # It may go by any local name.
                    self._dotted.update((module.rpartition(".")[2], own) for own in named.attributes)
        self._owners.append((found, set()))
        if found.strict:
            refuse_tests_of_type(function.__name__, named, values)

    def _read_class(self, found: _Found, kind: type, constructed: bool) -> None:
        """Follows the special methods, which Python calls without their being named."""
        skipped = _NEVER_IN_A_STEP if constructed else _NEVER_IN_A_STEP + _CONSTRUCTORS
        for base in kind.__mro__:
            if is_trusted(base.__module__) or (base, constructed) in self._classes:
                continue
            self._classes.add((base, constructed))
            self._owners.append((_Found(base, base.__name__, found.foreign_calls), set()))
            for name, member in vars(base).items():
                if name.startswith("__") and name not in skipped and isinstance(member, FunctionType | staticmethod):
                    self._add(found, member, f"{base.__name__}.{name}")

    def _read_object(self, found: _Found) -> None:
        """Follows what an object holds, and refuses one whose contents cannot be seen."""
        value, name = found.value, found.name
        is_container = self._read_container(found)
        parts = _wrapped(value, name)
        for part, part_name in parts:
            self._add(found, part, part_name)
        self._read_class(found, type(value), constructed=False)
        if has_attributes := hasattr(value, "__dict__") or hasattr(type(value), "__slots__"):
            self._owners.append((found, set()))
        if callable(value):
            module = getattr(value, "__module__", None) or type(value).__module__
            transparent = bool(parts) or is_trusted(module) or isinstance(type(value).__call__, FunctionType)
        else:
            transparent = is_container or has_attributes or hasattr(type(value), "__get__")
            transparent |= type(value) is object or value is Ellipsis or value is NotImplemented
        if found.strict and not transparent:
            raise InputError(
                f"it uses {name}, of type {type(value).__name__}, whose contents are hidden and may change between "
                "steps. Write the step in plain Python and NumPy, with any constants as parameters"
            )

    def _read_container(self, found: _Found) -> bool:
        """Watches and follows the entries of a collection. Returns whether it is one."""
        value, name = found.value, found.name
        if isinstance(value, np.ndarray):
            kept = value.copy()
            self._watch(name, lambda: [value.tobytes()], lambda _: np.copyto(value, kept))
            entries = list(value.flat) if value.dtype == object else []
        elif isinstance(value, dict):
            self._watch(name, lambda: [*dict.keys(value), *dict.values(value)], partial(refill_dict, value))
            entries = []
            for key, entry in dict.items(value):
                if isinstance(key, str) and key.isidentifier() and is_stream(entry):
                    self._by_key.append((key, _Found(entry, f"{name}[{key!r}]", found.foreign_calls)))
                else:
                    entries.append(entry)
        elif isinstance(value, list | deque | set | bytearray):
            self._watch(name, lambda: list(value), partial(refill, value))
            entries = list(value)
        elif isinstance(value, tuple | frozenset | MappingProxyType):
            entries = list(value.values() if isinstance(value, Mapping) else value)
        else:
            return False
        for entry in entries:
            self._add(found, entry, f"an entry of {name}")
        return True

    def _usable_attributes(self, value: object) -> dict[str, object]:
        """Those of an object's own attributes that the code may use, as they are now."""
        kind, present = type(value), dict(getattr(value, "__dict__", {}))
        for base in kind.__mro__:
            if "__slots__" in vars(base):
                slots = {x: slot for x, slot in vars(base).items() if isinstance(slot, MemberDescriptorType)}
                present |= {x: own for x, slot in slots.items() if (own := slot_of(value, slot).get()) is not ABSENT}
        if self._any_attribute or self._runs_unread_methods(value):
            return {name: own for name, own in present.items() if not name.startswith("__")}
        return {name: own for name, own in present.items() if name in self._attributes and not name.startswith("__")}

    def _runs_unread_methods(self, value: object) -> bool:
        """The methods of a library's object, such as a queue, are not read, so they may use any of its attributes."""
        if callable(value) or isinstance(value, ModuleType):
            return False
        used = {name for name in self._attributes if not name.startswith("__")}.union(_CONTAINER_METHODS)
        libraries = [vars(base) for base in type(value).__mro__ if is_trusted(base.__module__)]
        return any(isinstance(members[name], FunctionType) for members in libraries for name in members.keys() & used)

    def _follow_attributes(self, owner: _Found, followed: set[str]) -> None:
        for name, value in self._usable_attributes(owner.value).items():
            if name not in followed:
                followed.add(name)
                self._add(owner, value, f"{owner.name}.{name}")

    def _watch_attributes(self, owner: _Found) -> None:
        value, saved = owner.value, self._usable_attributes(owner.value)

        def changed() -> list[str]:
            now = self._usable_attributes(value)
            names = [name for name in {**saved, **now} if not is_same(saved.get(name, ABSENT), now.get(name, ABSENT))]
            # A cached property stores its value when it is first read, and is a constant all the same.
            return [x for x in names if x in saved or not isinstance(getattr(type(value), x, None), cached_property)]

        def undo() -> str | None:
            names = changed()
            for name in names:
                own_attribute(value, name).put(saved.get(name, ABSENT))
            return f"{owner.name}.{names[0]}" if names else None

        self._watches.append(undo)

    def _follow_library(self, owner: _Found, names: set[str]) -> None:
        """Looks at what the code names in a trusted module, to find such things as np.random."""
        module = owner.value
        for name in sorted(names):
            member = _Found(vars(module).get(name), f"{owner.name}.{name}", owner.foreign_calls)
            refuse_if_random([f"{module.__name__}.{name}"], member.name)
            # A name that a library has not got, and does not make when asked, is one that the function may store there.
            if not hasattr(module, name) or isinstance(member.value, NUMBERS):
                self._watch_variable(member.name, own_attribute(module, name))
            if isinstance(member.value, ModuleType):
                self._pending.append(member)
            elif callable(member.value):
                refuse_if_unsteady(member.value, member.name, member.strict)


def _wrapped(value: Any, name: str) -> list[tuple[object, str]]:
    """What a partial, a property, a bound method or a decorated function holds."""
    if isinstance(value, partial):
        return [(value.func, name), *((part, f"an argument of {name}") for part in value.args)] + [
            (part, key) for key, part in value.keywords.items()
        ]
    if isinstance(value, property):
        return [(value.fget, name), (value.fset, name)]
    if isinstance(value, cached_property):
        return [(value.func, name)]
    if isinstance(value, staticmethod | classmethod):
        return [(value.__func__, name)]
    if not callable(value) or not is_trusted(type(value).__module__):
        return []
    parts = [(getattr(value, key, None), name) for key in ("__func__", "__wrapped__", "pyfunc")]
    owner = getattr(value, "__self__", None)
    if not isinstance(owner, ModuleType):
        parts.append((owner, "self" if hasattr(value, "__func__") else f"the owner of {name}"))
    return [(part, part_name) for part, part_name in parts if part is not None]
