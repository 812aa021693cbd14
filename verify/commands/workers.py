"""The options that share work out. They stand apart from `options.py` so that a check never imports an executor."""

from concurrent.futures import Executor
from numbers import Integral
from typing import Annotated, TypeAlias

from theorems.errors import InputError
from verify.commands.declaring import Option
from verify.support.spelling import option

MOST_WORKERS = 1024

ExecutorOption: TypeAlias = Annotated[
    Executor | None, Option("Any `concurrent.futures` executor, in place of `workers`.", given_by="python")
]


def read_workers(workers: object, executor: Executor | None) -> int | None:
    if workers is None:
        return None
    if executor is not None:
        raise InputError("give `workers` or an `executor`, and not both.")
    if not isinstance(workers, Integral) or not 1 <= int(workers) <= MOST_WORKERS:
        raise InputError(f"{option('workers')}: it must be a whole number from 1 to {MOST_WORKERS:,}.")
    return int(workers)
