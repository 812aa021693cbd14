"""A tape cut down to what some outputs need, and the loop that replays it on many models.

recording.py writes the tape. Here its lines become instructions for a small machine, whose every register holds one
number for each of 256 models. A *slot* is a blank of the family of models, and each model picks an option for it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from theorems.linalg.numbers.arrays import Floats, Indices, Number, to_float
from theorems.search.recording import ABSOLUTE, LOAD, POSITIVE, PRODUCT, RECIPROCAL, SUM, UNITY, Line, Recorded, Tape

STORE = POSITIVE + 1
LANES = 256
"""The models that go through each instruction together: enough to hide its decoding, few enough to stay in cache."""
_OPERANDS = {UNITY: 0, LOAD: 0, SUM: 2, PRODUCT: 2, RECIPROCAL: 1, ABSOLUTE: 1, POSITIVE: 1, STORE: 1}

Choices = NDArray[np.uint16]
"""A row for each slot and a column for each model, holding the number of an option."""


@dataclass(frozen=True, eq=False)
class Instructions:
    """Plain arrays, so that they travel to any worker."""

    code: Indices
    """Rows of an operation, the register that it writes, and two operands."""
    factors: Floats
    registers: int
    outputs: int
    slots: list[int]
    """Those that are read. A LOAD names its slot by its place in this list."""

    def memory(self) -> Floats:
        """Registers that start on a cache line, which doubles the speed of wide loads."""
        spare = np.ones(self.registers * LANES + 8)
        first = -spare.ctypes.data % 64 // 8
        return spare[first : first + self.registers * LANES].reshape(self.registers, LANES)


def assembled(tape: Tape, outputs: Sequence[Number]) -> Instructions:
    """The instructions that compute the outputs. A register is used again once its value has been read for the last
    time.
    """
    stores = [
        Line(STORE, tape.product(x.powers), at, to_float(x.scale))
        if isinstance(x, Recorded)
        else Line(STORE, 0, at, to_float(x))
        for at, x in enumerate(outputs)
    ]
    lines = [*tape.lines, *stores]
    order = _needed(lines, range(len(tape.lines), len(lines)))
    last_use = {operand: position for position in order for operand in _operands(lines[position])}
    slots = sorted({lines[position].left for position in order if lines[position].operation == LOAD})
    register: dict[int, int] = {}
    free: list[int] = []
    code, used = [], 0
    for position in order:
        line = lines[position]
        # The result never shares a register with an operand, as that would stop the compiler from vectorising.
        if not free:
            free, used = [used], used + 1
        register[position] = free[-1] if line.operation == STORE else free.pop()
        operands = [register[operand] for operand in _operands(line)]
        left, right = [*operands, *(line.left, line.right)[len(operands) :]]
        code.append((line.operation, register[position], slots.index(left) if line.operation == LOAD else left, right))
        free += [register[operand] for operand in set(_operands(line)) if last_use[operand] == position]
    factors = np.array([lines[position].factor for position in order])
    return Instructions(np.array(code, dtype=np.int64), factors, used, len(outputs), slots)


def _operands(line: Line) -> tuple[int, ...]:
    return (line.left, line.right)[: _OPERANDS[line.operation]]


def _needed(lines: Sequence[Line], roots: Sequence[int]) -> list[int]:
    """The lines that the roots depend on. They come depth first, so that a value is used soon after it is made."""
    order: dict[int, None] = {}
    pending = [(root, False) for root in roots]
    while pending:
        position, ready = pending.pop()
        if ready:
            order[position] = None
        elif position not in order:
            pending += [(position, True), *((operand, False) for operand in _operands(lines[position]))]
    return list(order)


def replay(code: Indices, factors: Floats, tables: Floats, choices: Choices, memory: Floats, results: Floats) -> None:
    """Written for Numba. tables[slot, entry, option] is an input, and `memory` has LANES columns for each register."""
    for first in range(0, choices.shape[1], LANES):
        lanes = min(LANES, choices.shape[1] - first)
        for at in range(len(code)):
            operation, left, right, factor = code[at, 0], code[at, 2], code[at, 3], factors[at]
            target = memory[code[at, 1]]
            if operation == PRODUCT:
                x, y = memory[left], memory[right]
                for lane in range(LANES):
                    target[lane] = x[lane] * y[lane]
            elif operation == SUM:
                x, y = memory[left], memory[right]
                for lane in range(LANES):
                    target[lane] = x[lane] + factor * y[lane]
            elif operation == LOAD:
                table, chosen = tables[left, right], choices[left, first:]
                for lane in range(lanes):
                    target[lane] = table[chosen[lane]]
            elif operation == RECIPROCAL:
                x = memory[left]
                for lane in range(LANES):
                    target[lane] = 1.0 / x[lane]
            elif operation == ABSOLUTE:
                x = memory[left]
                for lane in range(LANES):
                    target[lane] = abs(x[lane])
            elif operation == POSITIVE:
                x = memory[left]
                for lane in range(LANES):
                    target[lane] = 1.0 if factor * x[lane] > 0 else 0.0
            elif operation == STORE:
                x, stored = memory[left], results[right, first:]
                for lane in range(lanes):
                    stored[lane] = factor * x[lane]
            else:
                for lane in range(LANES):
                    target[lane] = 1.0
