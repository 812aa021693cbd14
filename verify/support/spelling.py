"""Naming an option in a message: as a flag on the command line, and as a keyword in Python."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from theorems.errors import LimitError, Remedy

_IRREGULAR_FLAGS = {"methods": "--method", "parameters": "--set", "ranges": "--range"}
_ADVICE = {
    Remedy.NO_TIME_LIMIT: ("Drop the limit with {}.", "time_limit", None),
    Remedy.FRACTIONS: ("Ask with {}.", "exact", True),
}
_AS_FLAGS = ContextVar("as_flags", default=False)


def flag_of(keyword: str) -> str:
    """`time_limit` is `--time-limit`, and `lambda_` is `--lambda`."""
    return _IRREGULAR_FLAGS.get(keyword) or "--" + keyword.rstrip("_").replace("_", "-")


@contextmanager
def naming_flags() -> Iterator[None]:
    """Within this, messages are for a reader at the command line."""
    token = _AS_FLAGS.set(True)
    try:
        yield
    finally:
        _AS_FLAGS.reset(token)


def spelled(command_line: str, python: str) -> str:
    """Whichever of two wordings fits the reader."""
    return command_line if _AS_FLAGS.get() else python


def option(keyword: str, value: object = ...) -> str:
    """An option, with a value if one is given, as the reader would type it.

    So `option("steps")` is `--steps` or `steps`, `option("full", True)` is `--full` or `full=True`, and
    `option("time_limit", None)` is `--time-limit none` or `time_limit=None`.
    """
    flag = flag_of(keyword)
    if value is ...:
        return spelled(flag, f"`{keyword}`")
    typed = flag if value is True else f"{flag} {'none' if value is None else value}"
    return spelled(typed, f"{keyword}={value!r}")


def add_advice(error: LimitError, keywords: Container[str]) -> None:
    """End an error's message with the option that applies its remedy, if that is among a command's keywords."""
    if error.remedy is None:
        return
    sentence, keyword, value = _ADVICE[error.remedy]
    if keyword in keywords:
        error.args = (f"{str(error).removesuffix('.')}. {sentence.format(option(keyword, value))}",)
        # One command may have been called by another, which must not add the advice again.
        error.remedy = None
