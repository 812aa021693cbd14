"""Keeps BLAS on one thread during work that is made of many small steps.

NumPy and SciPy each bring a pool of threads, which spin while they wait. Such work makes thousands of short calls to
both, and with their pools it can take several times as long.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

_LOCK, _LIMIT, _USERS = threading.Lock(), ExitStack(), [0]


@cache
def _pools() -> "ThreadpoolController":
    from threadpoolctl import ThreadpoolController

    # It finds only the libraries that are loaded.
    import_module("scipy.linalg")
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The setting belongs to the process, so the first to enter changes it, and the last to leave restores it."""
    with _LOCK:
        if not _USERS[0]:
            _LIMIT.enter_context(_pools().limit(limits=1, user_api="blas"))
        _USERS[0] += 1
    try:
        yield
    finally:
        with _LOCK:
            _USERS[0] -= 1
            if not _USERS[0]:
                _LIMIT.close()
