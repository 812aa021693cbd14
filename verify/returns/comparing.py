"""Calling the function under test on a batch, and holding its answer against the exact returns."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from numbers import Rational
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Floats, Mask, Numbers
from verify.models.parse.entries import described
from verify.returns.batch import Batch, copied, in_floats, part
from verify.returns.definitions import Kind, exact_returns
from verify.support.text import counted

ReturnsFunction: TypeAlias = Callable[[Batch], ArrayLike]


@dataclass(frozen=True)
class BatchTrial:
    """What the function returned for one batch, beside what it should have."""

    batch: Batch
    expected: Numbers
    returned: Numbers
    """Of the shape of `expected`, unless no reshaping can make it so."""
    tolerance: float

    @property
    def well_shaped(self) -> bool:
        return self.returned.shape == self.expected.shape

    @cached_property
    def scale(self) -> float:
        """The largest reward, value or return. Rounding errors grow with it, even where the terms cancel."""
        terms = (self.expected, self.batch.rewards, self.batch.values, self.batch.next_values)
        return float(np.abs(np.concatenate(terms).astype(float)).max())

    @cached_property
    def errors(self) -> Floats:
        """|returned − expected| / scale."""
        return np.abs(self.returned.astype(float) - self.expected.astype(float)) / self.scale

    @cached_property
    def wrong(self) -> Mask:
        if not self.well_shaped:
            return np.ones(len(self.batch), dtype=bool)
        # Written so that NaN is wrong.
        return ~(self.errors <= self.tolerance) if self.tolerance else self.returned != self.expected


@dataclass(frozen=True)
class Tester:
    """Holds one function against one kind of return."""

    function: ReturnsFunction
    kind: Kind
    tolerance: float

    def trial(self, batch: Batch) -> BatchTrial:
        """The function gets a copy, so whatever it does to its batch cannot reach the expected values."""
        __tracebackhide__ = True
        try:
            returned = _as_numbers(self.function(in_floats(batch) if self.tolerance else copied(batch)))
        except Exception as error:
            error.add_note(f"The batch had {counted(len(batch), 'step')}: {in_floats(batch)}")
            raise
        if returned.squeeze().shape == batch.rewards.squeeze().shape:
            returned = returned.reshape(len(batch))
        return BatchTrial(batch, exact_returns(self.kind, batch), returned, self.tolerance)

    def trials_that_run(self, batches: Iterable[Batch]) -> Iterator[BatchTrial]:
        """Once a wrong number is in hand, an exception on another batch must not hide it."""
        for batch in batches:
            with suppress(Exception):
                yield self.trial(batch)

    def shortened(self, failure: BatchTrial) -> BatchTrial:
        """Drop steps from either end for as long as the function stays wrong: many at first, and in the end one."""
        dropped = len(failure.batch) // 2
        while dropped:
            shorter = (part(failure.batch, steps) for steps in (slice(dropped, None), slice(-dropped)))
            still_wrong = next((trial for trial in self.trials_that_run(shorter) if trial.wrong.any()), None)
            if still_wrong is None:
                dropped //= 2
            else:
                failure, dropped = still_wrong, min(dropped, len(still_wrong.batch) // 2)
        return failure


def _as_numbers(returned: object) -> Numbers:
    """A copy, because a function may reuse its output from one call to the next."""
    complaint = f"function: it must return one real number for each step, and returned {described(returned)}"
    try:
        array = np.asarray(returned)
        floats = None if returned is None or array.dtype.kind in "bcmMSU" else array.astype(float)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{complaint}, which NumPy cannot read as such: {error}") from error
    if floats is None:
        raise InputError(f"{complaint} of {array.dtype}." if array.ndim else f"{complaint}.")
    exact = array.dtype == object and all(isinstance(entry, Rational) for entry in array.flat)
    return array.copy() if exact else floats
