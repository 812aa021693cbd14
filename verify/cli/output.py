"""Writing to standard output and standard error, either of which may be on a full disk."""

import os
import sys
from contextlib import suppress

from verify.commands.status import Status
from verify.support.text import printable
from verify.support.writing import unwritable


def write(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        raise unwritable("standard output", error) from None


def complain(status: Status, message: str) -> Status:
    """Say what is wrong on standard error. The status stands even if that fails."""
    if message:
        with suppress(OSError):
            print(f"tdverify: {printable(message)}", file=sys.stderr)
    return status


def flushed(status: int) -> int:
    """Python flushes both streams as it exits, and a failure there would replace the status with its own."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError as error:
            if stream is sys.stdout and status in (Status.DONE, Status.FAILED):
                status = complain(Status.BAD_INPUT, str(unwritable("standard output", error)))
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status
