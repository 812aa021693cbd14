"""The line that shows, on a terminal, what a command is doing and for how long. `ticker.py` draws it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from verify.support.text import one_line

_TICKER = Path(__file__).with_name("ticker.py")


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """Gives a function that names the current stage. The line is wiped at the end, so print only after that."""
    if not sys.stderr.isatty():
        yield lambda stage: None
        return
    import subprocess

    # Leaving descriptors open lets Python use posix_spawn. A fork can deadlock while BLAS has threads.
    command = [sys.executable, "-I", "-S", str(_TICKER)]
    try:
        with subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, close_fds=False) as ticker:

            def name_stage(stage: str) -> None:
                # Writing to a ticker that has gone would end the command, by SIGPIPE.
                if ticker.stdin and ticker.poll() is None:
                    ticker.stdin.write(f"{one_line(stage)}\n".encode())

            try:
                yield name_stage
            finally:
                ticker.kill()
    finally:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
