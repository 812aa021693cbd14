"""Turning loops into functions, plain or compiled by Numba. Numba is imported only when the first is needed."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from typing import Any

import numpy as np

from theorems.errors import InputError
from verify.support.writing import write_whole

_LOCK = threading.RLock()
_COMPILED: dict[str | Callable[..., object], Callable[..., Any]] = {}
_HELPERS: set[Callable[..., object]] = set()


def compiled(
    function: Callable[..., Any], allocates: bool = True, calls: Iterable[Callable[..., object]] = ()
) -> Callable[..., Any]:
    """The same function on float64 arrays. It releases the interpreter, so threads use every core.

    `calls` lists the plain functions that it calls, which are compiled into it.
    """
    with _LOCK:
        if function not in _COMPILED:
            from numba import njit
            from numba.extending import register_jitable

            for helper in set(calls) - _HELPERS:
                register_jitable(helper)
                _HELPERS.add(helper)

            # A function that makes no arrays needs no reference counts, which cost as much as its arithmetic.
            options = {"nogil": True, "error_model": "numpy", "_nrt": allocates}
            try:
                _COMPILED[function] = njit(function, cache=True, **options)
            except RuntimeError:
                # No cache folder can be written, so each process compiles.
                _COMPILED[function] = njit(function, **options)
        return _COMPILED[function]


@cache
def plain_loop(source: str, file: str = "<generated loop>", unsigned: type = int) -> Callable[..., Any]:
    """`source` comes from source.py, and holds nothing that a user typed.

    It converts indices to the type `unsigned`, which spares compiled code the test for a negative one.
    """
    names: dict[str, Any] = {"__name__": __name__, "unsigned": unsigned}
    exec(compile(source, file, "exec"), names)
    # Numba names cache files and symbols after this. Loops that shared a name could be mistaken for one another.
    names["advance"].__qualname__ = _name(source)
    return names["advance"]


def _name(source: str) -> str:
    return f"loop_{sha256(source.encode()).hexdigest()[:32]}"


def compiled_loop(source: str) -> Callable[..., Any]:
    """Numba caches only a function that has a file, so the source is saved. It is never read back."""
    with _LOCK:
        if source not in _COMPILED:
            from platformdirs import user_cache_path

            file = user_cache_path("tdverify") / f"{_name(source)}.py"
            with suppress(OSError, InputError):
                if not file.exists():
                    file.parent.mkdir(parents=True, exist_ok=True)
                    write_whole(file, source)
            _COMPILED[source] = compiled(plain_loop(source, str(file), np.uint64), allocates=False)
        return _COMPILED[source]
