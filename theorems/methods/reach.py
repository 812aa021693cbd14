"""All that an update function can touch besides its arguments, and the guard that it leaves all of that alone.

The tracer runs every branch of one step. Suppose that no branch changes anything that the function can reach, and that
nothing it can reach varies by itself. Then the next step finds the world as the first did, and by induction the traced
program is right for a run of any length. So no number of rehearsed steps enters the argument.

The reach is found from the code: the globals that it names, its closure and its defaults, the attributes that it names
on any object among those, and the same again for every function that is met. The standard library and the numerical
libraries are taken on trust, apart from their sources of randomness and of time.
"""

import builtins
import dis
import logging
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial
from importlib import import_module
from numbers import Number
from types import CellType, FunctionType, MappingProxyType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from theorems.errors import InputError, LimitError
from theorems.methods.bytecode import Mentions, Operand, mentions
from theorems.methods.tracing import Update

MAX_OBJECTS = 100_000
_MOST_FOREIGN_CALLS = 4
"""How deep the calls inside other installed packages are followed."""

_STANDARD_LIBRARY = dis.__file__.removesuffix("dis.py")
_TRUSTED_PACKAGES = {"numpy", "scipy", "sympy", "mpmath", "flint", "gmpy2", "theorems", "verify", "_pytest"}
_RANDOM = re.compile(r"_?random|secrets|uuid|(numpy|jax|torch)\.random(\..*)?|scipy\.stats(\..*)?")
_CLOCKS = ("time", "datetime", "_datetime")
_OUTSIDE_FUNCTIONS = ("open", "input", "eval", "exec", "globals", "__import__", "import_module", "urandom", "getrandom")
_TYPE_TESTS = (type, hasattr, id)
_NUMBERS = (Number, np.generic, fmpq)
_CONSTANTS = (*_NUMBERS, str, bytes, type(None), range, slice, np.dtype, re.Pattern, logging.Logger)
_CONSTRUCTORS = ("__new__", "__init__", "__post_init__")
_NEVER_IN_A_STEP = ("__repr__", "__str__", "__eq__", "__hash__", "__del__", "__getstate__", "__setstate__")
_ABSENT = object()
_NO_ATTRIBUTES: dict[str, object] = {}

_KEEP_IN_MEMORY = (
    "Declare what it remembers under `traces` or `weights`, and keep it in `memory`. For the last step's ratio there "
    "is step.previous_ratio"
)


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


_Watch = Callable[[], str | None]
"""Undoes any change to one thing since the watch was set, and returns the name of what had changed."""


def _same(one: object, other: object) -> bool:
    return one is other or (type(one) is type(other) and type(one) in (int, float, str, bytes) and one == other)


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
        self._watches: list[_Watch] = []
        self._pending = deque([_Found(function, getattr(function, "__name__", "self"))])
        self._seen: dict[int, object] = {}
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
            for (_, alias), (library, followed) in self._libraries.items():
                names = {name for before, name in self._dotted if before == alias} - followed
                followed.update(names)
                self._follow_library(library, names)
        for owner, _ in self._owners:
            self._watch_attributes(owner)

    def require_unchanged(self) -> None:
        """A change is undone, so that the user's objects hold no symbols and a second attempt fares the same."""
        if changed := [name for undo in self._watches if (name := undo()) is not None]:
            raise InputError(f"it changes {changed[0]}, which outlives the step. {_KEEP_IN_MEMORY}") from None

    def _visit(self, found: _Found) -> None:
        value = found.value
        if isinstance(value, ModuleType) and _is_trusted(value.__name__):
            _refuse_if_unsteady(found)
            self._libraries.setdefault((value.__name__, re.split("[ .]", found.name)[-1]), (found, set()))
            return
        if id(value) in self._seen or isinstance(value, _CONSTANTS):
            return
        self._seen[id(value)] = value
        if len(self._seen) > MAX_OBJECTS:
            raise LimitError(f"it can reach more than {MAX_OBJECTS:,} objects. Pass the numbers it needs as parameters")
        _refuse_if_unsteady(found)
        if isinstance(value, FunctionType) and not _is_trusted(value.__globals__.get("__name__")):
            self._read_function(found)
        elif isinstance(value, ModuleType):
            self._owners.append((found, set()))
        elif isinstance(value, type):
            self._read_class(found, value, constructed=True)
        elif not (isinstance(value, Enum) and _is_trusted(type(value).__module__)):
            self._read_object(found)

    def _add(self, parent: _Found, value: object, name: str) -> None:
        if value is not _ABSENT:
            self._pending.append(_Found(value, name, parent.foreign_calls))

    def _watch(self, name: str, read: Callable[[], list[Any]], write: Callable[[list[Any]], object]) -> None:
        """`read` lists what something holds now, and `write` puts such a list back."""
        saved = read()

        def undo() -> str | None:
            if len(now := read()) == len(saved) and all(map(_same, now, saved)):
                return None
            write(saved)
            return name

        self._watches.append(undo)

    def _watch_variable(self, parent: _Found, name: str, variable: "_Variable") -> None:
        self._watch(name, lambda: [variable.get()], lambda saved: variable.put(saved[0]))
        self._add(parent, variable.get(), name)

    def _read_function(self, found: _Found) -> None:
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
        variables = {name: _entry(function.__globals__, name) for name in named.globals}
        variables |= {
            name: _cell(cell) for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True)
        }
        for name, variable in variables.items():
            self._watch_variable(found, name, variable)
        values = {name: variable.get() for name, variable in variables.items()}
        for name in [name for name, value in values.items() if value is _ABSENT]:
            values[name] = vars(builtins).get(name, _ABSENT)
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
            _refuse_tests_of_type(function.__name__, named, values)

    def _read_class(self, found: _Found, kind: type, constructed: bool) -> None:
        """Python calls the special methods without their being named."""
        skipped = _NEVER_IN_A_STEP if constructed else _NEVER_IN_A_STEP + _CONSTRUCTORS
        for base in kind.__mro__:
            if _is_trusted(base.__module__):
                continue
            self._owners.append((_Found(base, base.__name__, found.foreign_calls), set()))
            for name, member in vars(base).items():
                if name.startswith("__") and name not in skipped and isinstance(member, FunctionType | staticmethod):
                    self._add(found, member, f"{base.__name__}.{name}")

    def _read_object(self, found: _Found) -> None:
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
            transparent = bool(parts) or _is_trusted(module) or isinstance(type(value).__call__, FunctionType)
        else:
            transparent = is_container or has_attributes or hasattr(type(value), "__get__")
            transparent |= type(value) is object or value is Ellipsis or value is NotImplemented
        if found.strict and not transparent:
            raise InputError(
                f"it uses {name}, a {type(value).__name__} that cannot be looked into, and so may change between "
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
            self._watch(name, lambda: [*dict.keys(value), *dict.values(value)], partial(_refill_dict, value))
            entries = list(dict.values(value))
        elif isinstance(value, list | deque | set | bytearray):
            self._watch(name, lambda: list(value), partial(_refill, value))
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
                present |= {x: own for x, slot in slots.items() if (own := _slot(value, slot).get()) is not _ABSENT}
        # The methods of a library's object, such as a queue, are not read, so they may use any of its attributes.
        unread = _is_trusted(kind.__module__) and not (callable(value) or isinstance(value, ModuleType))
        if self._any_attribute or (
            unread
            and any(callable(vars(kind)[x]) for x in vars(kind).keys() & self._attributes if not x.startswith("__"))
        ):
            return {name: own for name, own in present.items() if not name.startswith("__")}
        return {name: own for name, own in present.items() if name in self._attributes and not name.startswith("__")}

    def _follow_attributes(self, owner: _Found, followed: set[str]) -> None:
        for name, value in self._usable_attributes(owner.value).items():
            if name not in followed:
                followed.add(name)
                self._add(owner, value, f"{owner.name}.{name}")

    def _watch_attributes(self, owner: _Found) -> None:
        value, saved = owner.value, self._usable_attributes(owner.value)
        is_class = isinstance(value, type)

        def changed() -> list[str]:
            now = self._usable_attributes(value)
            names = [name for name in {**saved, **now} if not _same(saved.get(name, _ABSENT), now.get(name, _ABSENT))]
            # A cached property stores its value when it is first read, and is a constant all the same.
            return [x for x in names if x in saved or not isinstance(getattr(type(value), x, None), cached_property)]

        def undo() -> str | None:
            names = changed()
            for name in names:
                if name in saved:
                    (type if is_class else object).__setattr__(value, name, saved[name])
                else:
                    (type if is_class else object).__delattr__(value, name)
            return f"{owner.name}.{names[0]}" if names else None

        self._watches.append(undo)

    def _follow_library(self, owner: _Found, names: set[str]) -> None:
        """Only to find such things as np.random, which is not loaded until it is asked for."""
        module = owner.value
        for name in sorted(names):
            member = _Found(vars(module).get(name), f"{owner.name}.{name}", owner.foreign_calls)
            if _RANDOM.fullmatch(f"{module.__name__}.{name}"):
                raise _draws_random_numbers(member.name)
            if isinstance(member.value, ModuleType):
                self._pending.append(member)
            elif callable(member.value):
                _refuse_if_unsteady(member)


def _is_trusted(module: str | None) -> bool:
    package = str(module).partition(".")[0]
    if package not in sys.stdlib_module_names:
        return package in _TRUSTED_PACKAGES
    # A user's own file may be called trace.py.
    file = str(getattr(sys.modules.get(package), "__file__", ""))
    return package in sys.modules and (file.startswith(_STANDARD_LIBRARY) or not file.endswith(".py"))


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
    if not callable(value) or not _is_trusted(type(value).__module__):
        return []
    parts = [(getattr(value, key, None), name) for key in ("__func__", "__wrapped__", "pyfunc")]
    owner = getattr(value, "__self__", None)
    if not isinstance(owner, ModuleType):
        parts.append((owner, "self" if hasattr(value, "__func__") else f"the owner of {name}"))
    return [(part, part_name) for part, part_name in parts if part is not None]


def _draws_random_numbers(name: str) -> InputError:
    return InputError(
        f"it can draw random numbers, from {name}. A rule must give the same result for the same step. To study its "
        "mean, put the expectation in place of the draw"
    )


def _refuse_if_unsteady(found: _Found) -> None:
    """Refuses what gives another answer each time, although nothing that can be watched has changed."""
    value, name = found.value, found.name
    owner = getattr(value, "__self__", None) if type(value).__module__ == "builtins" else None
    modules = [value.__name__] if isinstance(value, ModuleType) else [type(value).__module__, type(owner).__module__]
    if callable(value):
        modules.append(str(getattr(value, "__module__", "")))
    if any(map(_RANDOM.fullmatch, modules)):
        raise _draws_random_numbers(name)
    if not found.strict:
        return
    if isinstance(value, Iterator):
        raise InputError(f"it uses the iterator {name}, which keeps its place between steps. {_KEEP_IN_MEMORY}")
    is_library = callable(value) and _is_trusted(modules[-1]) and _is_trusted(modules[0])
    if any(module in _CLOCKS for module in modules) or (
        is_library and getattr(value, "__name__", "") in _OUTSIDE_FUNCTIONS
    ):
        raise InputError(
            f"it uses {name}, whose results can differ from one step to the next. Call it outside the function, and "
            "pass the number as a parameter"
        )


def _refuse_tests_of_type(function: str, named: Mentions, variables: Mapping[str, object]) -> None:
    """`is`, `type` and their like tell a symbol from the number that it stands for, and the symbol cannot notice."""

    def value_of(operand: Operand) -> object:
        value = operand.root if operand.kind == "constant" else _ABSENT
        if operand.kind == "variable":
            value = variables.get(str(operand.root), _ABSENT)
        for name in operand.attributes:
            value = getattr(value, name, _ABSENT)
        return value

    def is_never_a_symbol(operand: Operand) -> bool:
        if operand.root in ("self", "cls") or operand.attributes[-1:] == ("action_values",):
            return True
        return value_of(operand) is not _ABSENT

    def is_never_a_number(operand: Operand) -> bool:
        return value_of(operand) is not _ABSENT and not isinstance(value_of(operand), _NUMBERS)

    for sides in named.identity_tests:
        if not (any(map(is_never_a_number, sides)) or all(map(is_never_a_symbol, sides))):
            raise InputError(
                f"{function} compares with `is`, which cannot be followed for a parameter or a number of the step. "
                "Write `if flag:` in place of `if flag is True:`, and otherwise use =="
            )
    for name, argument in named.first_arguments:
        if any(variables[name] is test for test in _TYPE_TESTS) and not is_never_a_symbol(argument):
            raise InputError(
                f"{function} calls {name}, which cannot be followed for a parameter or a number of the step. Test "
                "values and not types, with == or <"
            )


class _Variable(NamedTuple):
    """A place that holds one value, or _ABSENT."""

    get: Callable[[], object]
    set: Callable[[object], object]
    delete: Callable[[], object]

    def put(self, value: object) -> None:
        if value is not _ABSENT:
            self.set(value)
        elif self.get() is not _ABSENT:
            self.delete()


def _entry(names: MutableMapping[str, object], name: str) -> _Variable:
    return _Variable(partial(names.get, name, _ABSENT), lambda x: names.update({name: x}), lambda: names.pop(name))


def _slot(owner: object, slot: Any) -> _Variable:
    """A cell that is empty raises ValueError, and a slot that is empty AttributeError."""

    def get() -> object:
        try:
            return slot.__get__(owner)
        except (AttributeError, ValueError):
            return _ABSENT

    return _Variable(get, partial(slot.__set__, owner), partial(slot.__delete__, owner))


def _cell(cell: CellType) -> _Variable:
    return _slot(cell, vars(CellType)["cell_contents"])


def _refill(collection: list[Any] | deque[Any] | set[Any] | bytearray, entries: list[Any]) -> None:
    collection.clear()
    if isinstance(collection, set):
        collection.update(entries)
    else:
        collection.extend(entries)


def _refill_dict(mapping: dict[Any, Any], keys_then_values: list[Any]) -> None:
    count = len(keys_then_values) // 2
    mapping.clear()
    mapping.update(dict(zip(keys_then_values[:count], keys_then_values[count:], strict=True)))
