"""Timing whole processes, start-up included, and printing a table."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str
    finished: bool


def run(*arguments, repeats=1, cap=None):
    """The fastest of some runs of Python with these arguments. A run that passes the cap is stopped."""
    return min((_run_once(arguments, cap) for _ in range(repeats)), key=lambda found: found.seconds)


def _run_once(arguments, cap):
    with tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output)
        timer = threading.Timer(cap or 1e6, process.kill)
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        timer.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        stopped = cap is not None and seconds >= cap
        if process.returncode and not stopped:
            raise SystemExit(f"{arguments} exited with status {process.returncode}")
        output.seek(0)
        return Run(seconds, usage.ru_maxrss / 1024, output.read().decode(), not stopped)


def tdverify(*arguments, **options):
    return run("-m", "verify", *arguments, **options)


def written_apart(expression, path):
    """Save a document of `models` from another process: a child inherits its parent's peak memory."""
    imports = "import pathlib, sys; sys.path.insert(0, sys.argv[1]); from models import *"
    script = f"{imports}; saved({expression}, pathlib.Path(sys.argv[2]))"
    run("-c", script, FOLDER, path)
    return path


def header(*cells):
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)
