"""How a rule depends on the time, which counts its steps from 1.

A *clock part* is a largest piece of the update that reads the time and nothing else that changes, such as
[time % 100 == 0]. A rule is *periodic* if it reads the time only through remainders. A *phase* is then a stretch of
its period on which every clock part keeps its value. Phases are found from the numbers that the remainders are compared
with, so a long period costs no more than a short one.
"""

import math
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from flint import fmpq

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import ZERO, Number
from theorems.methods.evaluation import evaluate
from theorems.methods.expression import FIXED, TIME, Node, constant, describe, in_order, outermost
from theorems.methods.tracing import Program

MAX_PERIOD, MAX_PHASES = 10**9, 1024


class NotPeriodicError(InputError):
    """The rule reads the time otherwise than through a remainder."""


class Phase(NamedTuple):
    """The `length` steps from `time` on, in every period."""

    time: int
    length: int


def _value(node: Node, parameters: Mapping[str, Number], time: int = 0) -> Number:
    return evaluate([node], lambda leaf: fmpq(time) if leaf is TIME else parameters[leaf.value])[0]


def require_whole_remainders(program: Program, parameters: Mapping[str, Number]) -> None:
    """In (time + c) % n, c and n must be whole numbers, and n positive."""
    for remainder in program.remainders:
        shifted, divisor = remainder.arguments
        period, shift = _value(divisor, parameters), _value(shifted, parameters)
        if not isinstance(period, fmpq) or period.q != 1 or not 1 <= period <= MAX_PERIOD:
            raise InputError(f"in {remainder}, {divisor} must be a whole number between 1 and {MAX_PERIOD:,}")
        if not isinstance(shift, fmpq) or shift.q != 1:
            raise InputError(f"in {remainder}, only a whole number may be added to the time")


def phases(program: Program, parameters: Mapping[str, Number]) -> tuple[Phase, ...]:
    """The phases in order from time 1. Their lengths add up to the period, which is 1 if the time changes nothing."""
    roots = [*program.weights.values(), *program.live_traces.values()]
    parts = [part for part in outermost(roots, lambda node: node.reads <= {*FIXED, "time"}) if "time" in part.reads]
    for part in parts:
        if TIME in outermost([part], lambda node: node.operation in ("modulo", "time")):
            raise NotPeriodicError(
                f"its term {describe(part)} does not repeat with a period, as time % 100 == 0 does. Leave out a "
                "warm-up, and give falling step sizes as a schedule"
            )
    remainders = [node for node in in_order(parts) if node.operation == "modulo"]
    period = math.lcm(*(int(_value(node.arguments[1], parameters)) for node in remainders))
    changes = {1}
    for time in (time for node in remainders for time in _changes(node, parts, parameters, period)):
        changes.add(time)
        if len(changes) > MAX_PHASES:
            raise LimitError(f"its update can change more than {MAX_PHASES:,} times in its period of {period:,} steps")
    alike = groupby(sorted(changes), lambda time: [_value(part, parameters, time) for part in parts])
    times = [next(group) for _, group in alike]
    if len(times) == 1:
        return (Phase(1, 1),)
    return tuple(Phase(time, end - time) for time, end in zip(times, [*times[1:], period + 1], strict=True))


def _changes(remainder: Node, parts: list[Node], parameters: Mapping[str, Number], period: int) -> Iterator[int]:
    """Every time, from 1 to `period`, at which one remainder can give a clock part a new value."""
    shift, divisor = (int(_value(node, parameters)) for node in remainder.arguments)
    bounds = [_compared_with(remainder, node) for node in in_order(parts) if remainder in node.arguments]
    residues: range | set[int] = range(divisor)
    if remainder not in parts and None not in bounds:
        floors = [int((ZERO + _value(bound, parameters)).floor()) for bound in bounds if bound is not None]
        residues = {0, *floors, *(floor + 1 for floor in floors)}
    for residue in residues:
        yield from range((residue - shift - 1) % divisor + 1, period + 1, divisor)


def _compared_with(remainder: Node, user: Node) -> Node | None:
    """The fixed number that `user` compares a remainder with, or None if it does anything else with it."""
    others = [part for part in user.arguments if part is not remainder]
    if user.operation == "where" and len(others) == 2 and user.arguments[0] is remainder:
        return constant(0)
    return others[0] if user.operation in ("less", "equal") and others and others[0].reads <= FIXED else None
