"""The progress line, seen through a pseudo-terminal."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import verify
from verify.cli.progress_line import progress_line
from verify.cli.ticker import line

pty = pytest.importorskip("pty")

# A call through PyDLL keeps the interpreter's lock, as FLINT does. This one lasts until a byte arrives.
HOLDING_THE_LOCK = """
import ctypes, subprocess
from verify.cli.progress_line import progress_line
subprocess._fork_exec = None  # so that starting the ticker by a fork fails
with progress_line() as progress:
    progress("Solving \\x1b[2J")
    ctypes.PyDLL(None).getchar()
print("done")
"""


def read_until(terminal, pattern):
    seen = ""
    while not re.search(pattern, seen, re.DOTALL):
        seen += os.read(terminal, 1000).decode(errors="replace")
    return seen


def test_the_line_moves_while_the_interpreter_is_held_and_is_then_wiped():
    terminal, device = pty.openpty()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": device}
    with subprocess.Popen(
        [sys.executable, "-c", HOLDING_THE_LOCK], cwd=Path(verify.__file__).parents[1], **pipes
    ) as run:
        os.close(device)
        seen = read_until(terminal, r"Solving.*Solving.*\([1-9]\d* s so far\)")
        assert run.communicate(b"x")[0] == b"done\n"
    assert len(set(re.findall(r"(.) Solving \\x1b\[2J …", seen))) > 1
    read_until(terminal, r"\r\x1b\[K$")
    os.close(terminal)


def test_nothing_is_shown_off_a_terminal(capfd):
    with progress_line() as progress:
        progress("Solving")
    assert capfd.readouterr() == ("", "")


def test_a_long_stage_is_cut_and_keeps_its_clock():
    text = line("|", "a long stage " * 9, 125.7, 40)
    assert len(text) == 39 and text.endswith("… (2 min 5 s so far)")
