"""A number that writes down the arithmetic done on it.

The formulas of `check` accept any field. Run once on recorded numbers, they leave a tape of sums and products that
can be replayed in floats on millions of models. A recorded number stands for a generic member of its family:

- it is 0, or equal to another, when their values agree at one random point modulo a large prime;
- it is less than another when that is so in one example, which serves the checks on a model's ranges.

Both could err, with a tiny chance or on an odd family. That would only spoil a screen, and a screen decides nothing.
"""

import random
from collections.abc import Callable, Sequence
from functools import total_ordering
from math import prod
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpz, nmod

from theorems.errors import LimitError
from theorems.linalg.numbers.arrays import ONE, ZERO, Number, to_float
from theorems.linalg.numbers.integers import PRIME
from theorems.methods.evaluation import ON_FRACTIONS, Operations

UNITY, LOAD, SUM, PRODUCT, RECIPROCAL, ABSOLUTE, POSITIVE = range(7)
MAX_LENGTH = 60_000
_TIE = fmpq(1, 1 << 40)
"""Where a rule compares two numbers, floats this close count as equal."""

Powers = dict[int, int]
"""A product of lines of the tape, each to a power other than 0."""


class Line(NamedTuple):
    """SUM is left + factor · right, and POSITIVE is 1 if factor · left > 0. LOAD reads entry `right` of slot `left`."""

    operation: int
    left: int = 0
    right: int = 0
    factor: float = 0.0


class Tape:
    """Line 0 is the number 1. No value is written twice."""

    def __init__(self) -> None:
        self.lines, self.residues, self.examples = [Line(UNITY)], [nmod(1, PRIME)], [1.0]
        self._by_residue = {1: 0}
        self._opaque: dict[Line, int] = {}
        self._random = random.Random(0)

    def inputs(self, slot: int, examples: Sequence[float], sum_to_one: bool) -> list["Recorded"]:
        residues = [self._fresh() for _ in examples]
        if sum_to_one:
            residues[-1] = 1 - sum(residues[:-1], nmod(0, PRIME))
        places = enumerate(zip(residues, examples, strict=True))
        return [Recorded(self, ONE, {self.write(Line(LOAD, slot, at), *values): 1}) for at, values in places]

    def _fresh(self) -> nmod:
        return nmod(self._random.randrange(2, PRIME), PRIME)

    def write(self, line: Line, residue: nmod, example: float) -> int:
        position = self._by_residue.setdefault(int(residue), len(self.lines))
        if position == len(self.lines):
            if position > MAX_LENGTH:
                raise LimitError(f"a screen would take more than {MAX_LENGTH:,} operations")
            self.lines.append(line)
            self.residues.append(residue)
            self.examples.append(example)
        return position

    def opaque(self, line: Line, example: float) -> "Recorded":
        """The result of an operation that algebra cannot see into."""
        if line not in self._opaque:
            self._opaque[line] = self.write(line, self._fresh(), example)
        return Recorded(self, ONE, {self._opaque[line]: 1})

    def product(self, powers: Powers) -> int:
        """The line that holds it."""
        residues, examples, total = self.residues, self.examples, 0
        for line, power in sorted(powers.items()):
            if power < 0:
                line = self.write(Line(RECIPROCAL, line), 1 / residues[line], 1 / (examples[line] or 1))
            for _ in range(abs(power)):
                residue, example = residues[total] * residues[line], examples[total] * examples[line]
                total = self.write(Line(PRODUCT, total, line), residue, example)
        return total


def _arithmetic(method: Callable[["Recorded", "Recorded"], Number]) -> Callable[["Recorded", object], Number]:
    """Lets the other operand be an exact number."""

    def wrapped(self: "Recorded", other: object) -> Number:
        if isinstance(other, int | fmpq | fmpz | np.integer):
            other = Recorded(self.tape, other if isinstance(other, fmpq) else fmpq(int(other)), {})
        return method(self, other) if isinstance(other, Recorded) else NotImplemented

    return wrapped


@total_ordering
class Recorded:
    """scale · Π lineᵖᵒʷᵉʳ. Products wait until a sum needs them, so p · ρ costs no division and scales cost nothing."""

    __slots__ = ("powers", "scale", "tape")

    def __init__(self, tape: Tape, scale: fmpq, powers: Powers) -> None:
        self.tape, self.scale, self.powers = tape, scale, powers

    def _times(self, scale: fmpq, powers: Powers) -> Number:
        """A constant comes out as a plain fraction."""
        merged = dict(self.powers)
        for line, power in powers.items():
            merged[line] = merged.get(line, 0) + power
        merged, scale = {line: power for line, power in merged.items() if line and power}, self.scale * scale
        return Recorded(self.tape, scale, merged) if merged and scale else scale

    @_arithmetic
    def __mul__(self, other: "Recorded") -> Number:
        return self._times(other.scale, other.powers)

    @_arithmetic
    def __truediv__(self, other: "Recorded") -> Number:
        return self._times(1 / other.scale, _inverse(other.powers))

    @_arithmetic
    def __rtruediv__(self, other: "Recorded") -> Number:
        return other / self

    def __pow__(self, exponent: int) -> Number:
        return Recorded(self.tape, ONE, {})._times(
            self.scale**exponent, {line: power * exponent for line, power in self.powers.items()}
        )

    @_arithmetic
    def __add__(self, other: "Recorded") -> Number:
        if not other.scale:
            return self
        tape, theirs = self.tape, other.powers
        shared = {x: min(n, theirs[x], key=abs) for x, n in self.powers.items() if n * theirs.get(x, 0) > 0}
        (left, scale), (right, second) = sorted(
            (tape.product({x: n - shared.get(x, 0) for x, n in term.powers.items()}), term.scale)
            for term in (self, other)
        )
        if left == right:
            return Recorded(tape, scale + second, shared)._times(ONE, {left: 1})
        factor = second / scale
        residue = tape.residues[left] + tape.residues[right] * _residue(factor)
        if not residue:
            return ZERO
        line = Line(SUM, left, right, to_float(factor))
        total = tape.write(line, residue, tape.examples[left] + line.factor * tape.examples[right])
        return Recorded(tape, scale, shared)._times(ONE, {total: 1})

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Recorded":
        return Recorded(self.tape, -self.scale, self.powers)

    @_arithmetic
    def __sub__(self, other: "Recorded") -> Number:
        return self + -other

    @_arithmetic
    def __rsub__(self, other: "Recorded") -> Number:
        return -self + other

    def __abs__(self) -> Number:
        line = self.tape.product(self.powers)
        return self.tape.opaque(Line(ABSOLUTE, line), abs(self.tape.examples[line])) * abs(self.scale)

    @property
    def residue(self) -> int:
        return int(prod((self.tape.residues[x] ** n for x, n in self.powers.items()), start=_residue(self.scale)))

    @property
    def example(self) -> float:
        return prod(((self.tape.examples[x] or 1e-30) ** n for x, n in self.powers.items()), start=to_float(self.scale))

    @_arithmetic
    def __eq__(self, other: "Recorded") -> bool:
        return self.residue == other.residue

    @_arithmetic
    def __lt__(self, other: "Recorded") -> bool:
        return self != other and self.example < other.example

    def __hash__(self) -> int:
        return self.residue

    def __repr__(self) -> str:
        return f"<recorded {self.residue}>"


def _inverse(powers: Powers) -> Powers:
    return {line: -power for line, power in powers.items()}


def _residue(value: fmpq) -> nmod:
    return nmod(value.p, PRIME) / nmod(value.q, PRIME)


def positive(value: Number) -> Number:
    """1 in the models where it is above 0, and 0 in the others, those where floats fail included."""
    if not isinstance(value, Recorded):
        return ONE if value > 0 else ZERO
    line = Line(POSITIVE, value.tape.product(value.powers), factor=1.0 if value.scale > 0 else -1.0)
    return value.tape.opaque(line, float(value.example > 0))


def larger(left: Number, right: Number) -> Number:
    return left + positive(right - left) * (right - left)


def _is_zero(value: Number) -> Number:
    return positive(_TIE - abs(value)) if isinstance(value, Recorded) else ONE - positive(abs(value))


def _less(left: Number, right: Number) -> Number:
    gap = right - left
    return positive(gap - _TIE if isinstance(gap, Recorded) else gap)


# A rule's branches, such as min(1, ρ), are written down and not taken.
ON_RECORDED: Operations = {
    **ON_FRACTIONS,
    "divide": np.frompyfunc(lambda top, bottom: top * (1 - _is_zero(bottom)) / (bottom + _is_zero(bottom)), 2, 1),
    "minimum": np.frompyfunc(lambda left, right: -larger(-left, -right), 2, 1),
    "maximum": np.frompyfunc(larger, 2, 1),
    "less": np.frompyfunc(_less, 2, 1),
    "equal": np.frompyfunc(lambda left, right: _is_zero(left - right), 2, 1),
    "where": np.frompyfunc(lambda test, chosen, other: chosen + _is_zero(test) * (other - chosen), 3, 1),
}
