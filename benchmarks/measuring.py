"""Timing whole processes, start-up included, and printing a table."""

import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent
# A process inherits its parent's peak memory, so each run is started by a small one.
LAUNCHER = """
import os, signal, sys, time
began = time.perf_counter()
if not (child := os.fork()):
    signal.alarm(int(sys.argv[1]))
    os.execv(sys.argv[2], sys.argv[2:])
_, status, usage = os.wait4(child, 0)
seconds, cpu = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
print(f"\\n{os.waitstatus_to_exitcode(status)}", seconds, cpu, usage.ru_maxrss)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str
    finished: bool
    cpu_seconds: float
    status: int
    errors: str


def run(*arguments, repeats=1, cap=None):
    """The fastest of some runs of Python with these arguments. A run that passes the cap is stopped."""
    runs = [attempt(*arguments, cap=cap) for _ in range(repeats)]
    for found in runs:
        if found.status and found.finished:
            raise SystemExit(f"{found.errors}{arguments} exited with status {found.status}")
    return min(runs, key=lambda found: found.seconds)


def attempt(*arguments, cap=None):
    """One run of Python with these arguments, which may fail."""
    launcher = [sys.executable, "-S", "-c", LAUNCHER, str(cap or 0), sys.executable, *map(str, arguments)]
    done = subprocess.run(launcher, capture_output=True, check=True)
    output, _, last = done.stdout.decode().rstrip().rpartition("\n")
    status, seconds, cpu, kilobytes = map(float, last.split())
    stopped = cap is not None and status == -signal.SIGALRM
    return Run(seconds, kilobytes / 1024, output, not stopped, cpu, int(status), done.stderr.decode())


def tdverify(*arguments, **options):
    return run("-m", "verify", *arguments, **options)


def written_apart(expression, path):
    """Save the document that an expression over `models` gives."""
    imports = "import pathlib, sys; sys.path.insert(0, sys.argv[1]); from models import *"
    script = f"{imports}; saved({expression}, pathlib.Path(sys.argv[2]))"
    run("-c", script, FOLDER, path)
    return path


def header(*cells):
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)
