"""What a user's function may not use, even if it changes nothing: randomness, clocks, iterators and tests of type.

With any of them a real run could differ from the step that was traced. reach.py finds what the function uses.
"""

import dis
import io
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from numbers import Number
from types import ModuleType

import numpy as np
from flint import fmpq

from theorems.errors import InputError
from theorems.methods.bytecode import Mentions, Operand
from theorems.methods.watching import ABSENT

_STANDARD_LIBRARY = dis.__file__.removesuffix("dis.py")
_TRUSTED_PACKAGES = {"numpy", "scipy", "sympy", "mpmath", "flint", "gmpy2", "theorems", "verify", "_pytest"}
_RANDOM = re.compile(r"_?random|secrets|uuid|(numpy|jax|torch)\.random(\..*)?|scipy\.stats(\..*)?")
_CLOCKS = ("time", "datetime", "_datetime")
_OUTSIDE_FUNCTIONS = ("open", "input", "eval", "exec", "globals", "__import__", "import_module", "urandom", "getrandom")
_TYPE_TESTS = (type, hasattr, id)
NUMBERS = (Number, np.generic, fmpq)
KEEP_IN_MEMORY = (
    "Declare what it remembers under `traces` or `weights`, and keep it in `memory`. For the last step's ratio there "
    "is step.previous_ratio"
)


def is_trusted(module: str | None) -> bool:
    """Whether a module is of the standard library or a numerical one. The code of those is not read."""
    package = str(module).partition(".")[0]
    if package not in sys.stdlib_module_names:
        return package in _TRUSTED_PACKAGES
    # A user's own file may be called trace.py.
    file = str(getattr(sys.modules.get(package), "__file__", ""))
    return package in sys.modules and (file.startswith(_STANDARD_LIBRARY) or not file.endswith(".py"))


def is_stream(value: object) -> bool:
    """Whether it is a random generator or an open file."""
    return bool(_RANDOM.fullmatch(type(value).__module__)) or isinstance(value, io.IOBase)


def refuse_if_random(modules: Iterable[str], name: str) -> None:
    """`modules` are those that something comes from, and `name` is what the user's code calls it."""
    if any(map(_RANDOM.fullmatch, modules)):
        raise InputError(
            f"it can draw random numbers, from {name}. A rule must give the same result for the same step. To study "
            "its mean, put the expectation in place of the draw"
        )


def refuse_if_unsteady(value: object, name: str, strict: bool) -> None:
    """Refuses what gives another answer each time, although nothing that can be watched has changed.

    In another package's code, which is not `strict`, only randomness is refused.
    """
    owner = getattr(value, "__self__", None) if type(value).__module__ == "builtins" else None
    modules = [value.__name__] if isinstance(value, ModuleType) else [type(value).__module__, type(owner).__module__]
    if callable(value):
        modules.append(str(getattr(value, "__module__", "")))
    refuse_if_random(modules, name)
    if not strict:
        return
    if isinstance(value, Iterator):
        raise InputError(f"it uses {name}, an iterator that keeps its place between steps. {KEEP_IN_MEMORY}")
    is_library = callable(value) and is_trusted(modules[-1]) and is_trusted(modules[0])
    if any(module in _CLOCKS for module in modules) or (
        is_library and getattr(value, "__name__", "") in _OUTSIDE_FUNCTIONS
    ):
        raise InputError(
            f"it uses {name}, whose results can differ from one step to the next. Call it outside the function, and "
            "pass the number as a parameter"
        )


def refuse_tests_of_type(function: str, named: Mentions, variables: Mapping[str, object]) -> None:
    """`is`, `type` and their like tell a symbol from the number that it stands for, and the symbol cannot notice."""

    def value_of(operand: Operand) -> object:
        value = operand.root if operand.kind == "constant" else ABSENT
        if operand.kind == "variable":
            value = variables.get(str(operand.root), ABSENT)
        for name in operand.attributes:
            value = getattr(value, name, ABSENT)
        return value

    def is_never_a_symbol(operand: Operand) -> bool:
        if operand.root in ("self", "cls") or operand.attributes[-1:] == ("action_values",):
            return True
        return value_of(operand) is not ABSENT

    def is_never_a_number(operand: Operand) -> bool:
        return value_of(operand) is not ABSENT and not isinstance(value_of(operand), NUMBERS)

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
