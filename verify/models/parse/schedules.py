"""Reads step sizes as users write them. A schedule gives the step c₁/(c₂ + t)ˣ at time t."""

import re

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import ONE, ZERO, Number
from theorems.model.schedule import Schedule
from verify.models.parse.entries import EntryReader, is_list
from verify.models.parse.expressions import Expression
from verify.models.parse.raw import Raw

MOST_SCHEDULES = 200
_HUGE = ONE * 10**100
_PART = r"(?:[0-9.]+(?:e[+-]?[0-9]+)?|\([0-9./]+\))"
_DECAYING = (
    rf"(?P<scale>{_PART})/(?:t|\(t\)|\((?P<before>{_PART})\+t\)|\(t\+(?P<after>{_PART})\))"
    rf"(?:(?:\^|\*\*)(?P<exponent>{_PART}))?"
)


def read_schedule(raw: Raw) -> Schedule:
    """Read a constant, text such as "1/(10+t)^0.8", or a triple (c₁, c₂, x)."""
    if isinstance(raw, Schedule):
        return raw
    if isinstance(raw, str) and len(raw) < 1000 and (match := re.fullmatch(_DECAYING, raw.replace(" ", ""))):
        raw = (match["scale"], match["before"] or match["after"] or ZERO, match["exponent"] or ONE)
    parts: Number = EntryReader().numbers(list(raw) if is_list(raw) else [raw, ZERO, ZERO], lambda _: "step size")
    if len(parts) != 3 or any(isinstance(part, Expression) for part in parts):
        raise InputError("step size: write a constant such as 0.01, or c1/(c2+t)^x such as 1/(10+t)^0.8.")
    return Schedule(*parts)


def read_schedules(raw: Raw) -> list[Schedule]:
    """Read one schedule or a list of them.

    A text may hold several, with commas between them. LOW:HIGH stands for LOW, 2·LOW, … up to HIGH.
    """
    if isinstance(raw, tuple) and len(raw) == 3:
        raise InputError('step sizes: write three constants as a list, and a schedule as text, such as "1/(10+t)".')
    found = []
    for entry in raw if is_list(raw) else [raw]:
        for part in entry.split(",") if isinstance(entry, str) else [entry]:
            found += _doubling(part) if isinstance(part, str) and ":" in part else [read_schedule(part)]
            if len(found) > MOST_SCHEDULES:
                raise LimitError(f"step sizes: the limit is {MOST_SCHEDULES} of them.")
    if not found:
        raise InputError("step sizes: none is given.")
    if not all(1 / _HUGE <= x.scale <= _HUGE and x.delay <= _HUGE for x in found):
        raise LimitError("step sizes: their constants are limited to the range from 1e-100 to 1e100.")
    return list(dict.fromkeys(found))


def _doubling(text: str) -> list[Schedule]:
    low, high = map(read_schedule, text.split(":", 1))
    if low.exponent or high.exponent or low.scale > high.scale:
        raise InputError(f"step sizes {text}: a range is LOW:HIGH, with two constants and the smaller first.")
    steps = (low.scale * 2**doublings for doublings in range(MOST_SCHEDULES + 1))
    return [Schedule.constant(step) for step in steps if step <= high.scale]
