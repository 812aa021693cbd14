"""Sharing tasks out to any executor, with their results in order, so that no answer depends on the workers."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from theorems.errors import InputError

Task = TypeVar("Task")
Answer = TypeVar("Answer")
_MOST_AHEAD = 256

_EXACT = threading.RLock()


@contextmanager
def exact_work() -> Iterator[None]:
    """FLINT's precision is global, and exact work holds the interpreter anyway, so threads take turns at it."""
    with _EXACT:
        yield


def require_executor(executor: object) -> None:
    if executor is not None and not isinstance(executor, Executor):
        advice = " Of a Dask client, pass client.get_executor()." if hasattr(executor, "get_executor") else ""
        raise InputError(f"executor: expected a concurrent.futures.Executor, not a {type(executor).__name__}.{advice}")


def threads() -> ThreadPoolExecutor:
    """An executor with a thread for each core that this process may use."""
    return ThreadPoolExecutor(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count())


def in_order(
    executor: Executor,
    work: Callable[[Task], Answer],
    tasks: Iterable[Task],
    ahead: int = 4,
    deadline: float | None = None,
) -> Generator[tuple[Task, Future[Answer]], None, None]:
    """Each task with its finished future, until the deadline. Closing this cancels the rest.

    An executor does not say how many workers it has, so ever more tasks are kept waiting.
    """
    remaining, pending, done = iter(tasks), deque[tuple[Task, Future[Answer]]](), 0
    try:
        while deadline is None or time.monotonic() < deadline:
            room = max(min(ahead + done // 4, _MOST_AHEAD) - len(pending), 0)
            for task in islice(remaining, room):
                pending.append((task, executor.submit(work, task)))
            if not pending:
                return
            # A short wait, which also lets Ctrl-C through on every platform.
            if wait([pending[0][1]], timeout=0.1).done or pending[0][1].cancelled():
                done += 1
                yield pending.popleft()
    finally:
        for _, future in pending:
            future.cancel()
