"""A small program that keeps the progress line moving. It reads one stage to a line, and draws on standard error.

It is a process and not a thread, because FLINT holds the interpreter's lock for as long as a call lasts. It imports
nothing of ours, so that it starts at once, and it ends when its input does.
"""

import os
import signal
import sys
import threading
import time
from collections import deque
from itertools import cycle

_QUIET_SECONDS, _TICK_SECONDS = 0.5, 0.2
_SPINNER = "|/-\\"
_USUAL_COLUMNS = 80


def line(mark: str, stage: str, seconds: float, columns: int) -> str:
    """The stage is cut to fit, because a line that wraps cannot be drawn over."""
    minutes, rest = divmod(int(seconds), 60)
    clock = f" ({minutes} min {rest} s so far)" if minutes else f" ({rest} s so far)"
    room = max(columns - len(f"{mark}  …{clock}") - 1, 0)
    return f"{mark} {stage[:room]} …{clock}"[: columns - 1]


def main() -> None:
    # Ctrl-C reaches this process too, and should end it without a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    began, latest = time.monotonic(), deque([b"Working"], maxlen=1)
    reader = threading.Thread(target=latest.extend, args=[sys.stdin.buffer])
    reader.start()
    reader.join(_QUIET_SECONDS)
    marks = cycle(_SPINNER)
    while reader.is_alive():
        columns = os.get_terminal_size(sys.stderr.fileno()).columns or _USUAL_COLUMNS
        text = line(next(marks), latest[0].decode().strip(), time.monotonic() - began, columns)
        # With wrapping off for this write, wide characters cannot spill over either.
        os.write(sys.stderr.fileno(), f"\r\x1b[?7l{text}\x1b[K\x1b[?7h".encode())
        reader.join(_TICK_SECONDS)


if __name__ == "__main__":
    main()
