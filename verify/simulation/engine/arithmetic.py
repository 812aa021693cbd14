"""The kinds of number that the generated loop runs on: fractions, float64, and floats of any length.

The loop's source is the same for all of them. A `LoopArithmetic` prepares what it reads, and makes it a function.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from math import ceil, log2
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from theorems.linalg.numbers.arrays import ONE, Number, from_float, to_float, to_floats
from theorems.methods.step_fields import QUANTITIES
from theorems.methods.step_table import ENDS, Column, StepTable
from theorems.model.schedule import Schedule
from verify.simulation.engine.compiled import compiled_loop, plain_loop
from verify.simulation.engine.paths import Stretch

_LONG_JOB = 50_000_000
_UNROLLED_UP_TO = 8
"""With more features, the compiler does better with a loop of unknown length."""


Table: TypeAlias = Any
"""Numbers in one or two dimensions: an array for a compiled loop, and lists, which are quicker, for a plain one."""


class LoopArithmetic:
    """By default the loop is interpreted, and works on the model's own fractions. Subclasses override what differs."""

    long_job = False
    """Whether it pays to compile a loop for this job alone. That gives the very same bits."""

    def number(self, value: Number) -> Number:
        """An exact number as one of this kind."""
        return value

    def array(self, values: Table) -> Table:
        return [self.array(row) if isinstance(row, list | np.ndarray) else self.number(row) for row in values]

    def copy(self, array: Table) -> Table:
        """Of a learner's memory."""
        return [list(row) for row in array]

    def tables(self, stretch: Stretch) -> StepTable:
        return stretch.exact

    def step_sizes(self, schedule: Schedule, taken: int, count: int) -> Table:
        """c₁/(c₂ + t)ˣ for `count` times from t = taken + 1. An irrational one is replaced by its float."""
        if schedule.exponent.q != 1:
            return [from_float(size) for size in Float64().step_sizes(schedule, taken, count)]
        power = int(schedule.exponent.p)
        return [schedule.scale / (schedule.delay + t * ONE) ** power for t in range(taken + 1, taken + count + 1)]

    def context(self) -> AbstractContextManager[object]:
        """What must be in force while the loop runs."""
        return nullcontext()

    def finite(self, array: Table) -> bool:
        return True

    def unrolls(self, width: int) -> bool:
        """Whether to write a loop for this one number of features."""
        return False

    def function(self, source: str) -> Callable[..., int]:
        return plain_loop(source)

    def part(self, path: NDArray[np.integer], first: int, count: int, past: int) -> tuple[Table, int]:
        """As much of a path as some steps read, in the form that is quickest to read, and where they begin in it."""
        begin = max(first - past, 0)
        return path[begin : first + count].tolist(), first - begin


class Fractions(LoopArithmetic):
    """Exact, and never overflows."""


class Float64(LoopArithmetic):
    """Compiled, for a job of so many `updates`."""

    def __init__(self, updates: int = 0) -> None:
        self.long_job = updates >= _LONG_JOB

    def number(self, value: Number) -> Number:
        return to_float(value)

    def array(self, values: Table) -> Table:
        return to_floats(np.array(values, dtype=object))

    def copy(self, array: Table) -> Table:
        return array.copy()

    def tables(self, stretch: Stretch) -> StepTable:
        return stretch.floats

    def step_sizes(self, schedule: Schedule, taken: int, count: int) -> Table:
        if not schedule.exponent:
            return np.full(count, to_float(schedule.scale))
        sizes = np.arange(count, dtype=float)
        sizes += to_float(schedule.delay + taken + 1)
        if schedule.exponent != 1:
            with np.errstate(over="ignore"):
                np.power(sizes, to_float(schedule.exponent), out=sizes)
        return np.divide(to_float(schedule.scale), sizes, out=sizes)

    def finite(self, array: Table) -> bool:
        return bool(np.isfinite(array).all())

    def unrolls(self, width: int) -> bool:
        return self.long_job and width <= _UNROLLED_UP_TO

    def function(self, source: str) -> Callable[..., int]:
        return compiled_loop(source)

    def part(self, path: NDArray[np.integer], first: int, count: int, past: int) -> tuple[Table, int]:
        return path, first


class Converted(LoopArithmetic):
    """Interpreted numbers of another kind, to which the model's fractions are converted as a path meets them."""

    _converted: tuple[StepTable, StepTable] | None = None

    def tables(self, stretch: Stretch) -> StepTable:
        exact = stretch.exact
        if self._converted is None or self._converted[0] is not exact:
            self._converted = exact, exact.converted(self._on_demand)
        return self._converted[1]

    def _on_demand(self, name: str, column: Column) -> Table:
        if name in ENDS:
            return _OnDemand(column, int)
        return _OnDemand(column, self.array if QUANTITIES[name].vector else self.number)


class LongFloats(Converted):
    """MPFR carries the loop, because it is several times faster than mpmath. Results are handed over as mpmath's."""

    def __init__(self, digits: int) -> None:
        import gmpy2

        self.gmpy2, self.digits, self.bits = gmpy2, digits, ceil(digits * log2(10)) + 4

    def number(self, value: Number) -> Number:
        exact = self.gmpy2.mpq(int(value.p), int(value.q)) if isinstance(value, fmpq) else float(value)
        return self.gmpy2.mpfr(exact, self.bits)

    def step_sizes(self, schedule: Schedule, taken: int, count: int) -> Table:
        scale, delay, exponent = map(self.number, (schedule.scale, schedule.delay, schedule.exponent))
        times = range(taken + 1, taken + count + 1)
        if not exponent:
            return [scale] * count
        if exponent == 1:
            return [scale / (delay + t) for t in times]
        return [scale / (delay + t) ** exponent for t in times]

    def unrolls(self, width: int) -> bool:
        return True

    def context(self) -> AbstractContextManager[object]:
        return self.gmpy2.context(precision=self.bits)

    def finite(self, array: Table) -> bool:
        return all(self.gmpy2.is_finite(entry) for row in array for entry in row)

    def to_mpmath(self, value: Number) -> Number:
        import mpmath

        return mpmath.mpf(tuple(map(int, value.as_mantissa_exp())), prec=self.bits)


class _OnDemand(dict[int, Number]):
    """A column whose entries are converted when a path first meets them."""

    def __init__(self, column: Column, convert: Callable[[Number], Number]) -> None:
        self.column, self.convert = column, convert

    def __missing__(self, index: int) -> Number:
        self[index] = value = self.convert(self.column[index])
        return value
