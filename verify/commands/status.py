"""How a command ends on the command line: its exit status, and what it says on standard error."""

from enum import IntEnum
from typing import NamedTuple


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    LIMIT_REACHED = 3
    INTERNAL_ERROR = 4


MEANINGS = {
    Status.DONE: "done, whatever the verdict",
    Status.FAILED: "an expectation, a simulation's cross-check or a certificate failed",
    Status.BAD_INPUT: "bad input, or a failed write",
    Status.LIMIT_REACHED: "a limit was reached",
    Status.INTERNAL_ERROR: "an internal error, which is a bug in tdverify",
}


class Complaint(NamedTuple):
    """Something amiss in a result. It needs no message if the printed result says it."""

    status: Status
    message: str = ""
