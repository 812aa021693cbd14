"""The batches that a function is tried on. They are the same in every call.

Short batches of small numbers come first, so that a failure is easy to read. Then come batches in which one kind of
number is large, to expose a clip, and long episodes, to expose a trace that is cut.
"""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np

from theorems.linalg.numbers.arrays import filled, vector
from verify.returns.batch import Batch
from verify.returns.definitions import Kind
from verify.simulation.oracle.outcomes import LARGE, LONG

LARGEST_N, LONGEST_BATCH = 256, 1024


class _End(NamedTuple):
    terminated: bool
    truncated: bool


class _Rates(NamedTuple):
    discount: Fraction
    lambda_: Fraction


def _rates(*pairs: tuple[str, str]) -> list[_Rates]:
    return [_Rates(Fraction(discount), Fraction(lambda_)) for discount, lambda_ in pairs]


_GOES_ON, _TERMINATED = _End(False, False), _End(True, False)
_TRUNCATED = (_End(False, True), _End(True, True))
_EVERY_PATTERN_UP_TO = 3
_LONGER = (4, 6, 10, 24)
_LENGTH_WITH_LARGE_NUMBERS = 4

# The first pair hides no mistake, and keeps the numbers of a message short.
_RATES = _rates(("3/4", "1/2"), ("0.99", "0.95"), ("1", "3/4"), ("7/8", "1"), ("1/2", "0"), ("1", "1"))
_LASTING_RATES = _rates(("1", "1"), ("511/512", "255/256"))
# Quarters are exact in every float type. With 0 left out, no term can vanish unseen.
_NUMBERS = [Fraction(quarters, 4) for quarters in range(-16, 17) if quarters]
_RATIOS = [Fraction(eighths, 8) for eighths in (2, 4, 6, 8, 12, 16, 24)]
_PAST_A_CLIP = 1024
"""Small enough that the returns still fit in float16."""
_PAST_THE_VALUES = 16
"""Added to a reward, this gives the TD error its sign, whatever the values."""


@dataclass(frozen=True)
class BatchSettings:
    """What the caller holds fixed. None means that it varies from batch to batch."""

    discount: Fraction | None
    lambda_: Fraction | None
    length: int | None
    n: int
    rho_bar: Fraction | float
    c_bar: Fraction | float
    truncation: bool = True


class Probe(NamedTuple):
    """`hint` says what a failure suggests, given that the batches before this one have passed."""

    batch: Batch
    hint: str = ""


def probes(kind: Kind, settings: BatchSettings) -> list[Probe]:
    maker = _BatchMaker(kind, settings)
    return [*maker.ordinary(), *maker.with_large_numbers(), *maker.long()]


class _BatchMaker:
    def __init__(self, kind: Kind, settings: BatchSettings) -> None:
        self.kind, self.settings, self.random = kind, settings, random.Random(0)
        self.ends = (_TERMINATED, *_TRUNCATED) if settings.truncation else (_TERMINATED,)

    def ordinary(self) -> Iterator[Probe]:
        fixed = self.settings.length
        lengths = {*range(1, _EVERY_PATTERN_UP_TO + 1), *_LONGER}
        if self.kind.windowed:
            lengths |= {self.settings.n + 1, self.settings.n + 3}
        for length in [fixed] if fixed else sorted(lengths):
            patterns = list(self._patterns(length))
            plans = [(ends, _RATES[0]) for ends in patterns]
            # Traces reach furthest where nothing ends, so those batches are tried with every pair of rates.
            plans += [(patterns[0], rates) for rates in _RATES * (4 if fixed else 1)]
            plans += [(ends, self.random.choice(_RATES[1:])) for ends in patterns]
            for ends, rates in plans:
                yield Probe(self._batch(ends, rates))

    def with_large_numbers(self) -> Iterator[Probe]:
        """Only one kind of number is large at a time, so that it cannot hide a clip on another."""
        length = self.settings.length or _LENGTH_WITH_LARGE_NUMBERS
        hint = "it is right on small numbers, and here the {} are large. Look for a clip on them, or on {}."
        for sign in (1, -1):
            batch = self._on_policy(length, _RATES[0])
            rewards, values, next_values = (
                sign * _PAST_A_CLIP * (1 + abs(numbers)) for numbers in (batch.rewards, batch.values, batch.next_values)
            )
            yield Probe(replace(batch, rewards=rewards), hint.format("rewards", "the TD error or the result"))
            yield Probe(replace(batch, values=values, next_values=next_values), hint.format("values", "the TD error"))
            for step in range(min(length, _LENGTH_WITH_LARGE_NUMBERS)):
                yield Probe(_with_a_large_ratio(batch, step, sign), hint.format("ratios", "their product"))

    def long(self) -> Iterator[Probe]:
        """γλ is near 1, so that the last TD error still counts at the first step."""
        length = self.settings.length or LONG
        hint = "it is right on the batches before, and here one episode lasts long. Look for a sum that is cut short."
        for rates in _LASTING_RATES:
            yield Probe(self._on_policy(length, rates), hint)

    def _on_policy(self, length: int, rates: _Rates) -> Batch:
        """One episode in which π = μ = 1, so that no trace coefficient hides a step."""
        ones, batch = filled(length, Fraction(1)), self._batch([_GOES_ON] * length, rates)
        return replace(batch, ratios=ones, target_probabilities=ones, behavior_probabilities=ones)

    def _patterns(self, length: int) -> Iterator[Sequence[_End]]:
        """Where and how episodes end. The first pattern has no end."""
        if length <= _EVERY_PATTERN_UP_TO:
            yield from sorted(product((_GOES_ON, *self.ends), repeat=length), key=lambda ends: -ends.count(_GOES_ON))
            return
        yield [_GOES_ON] * length
        # With one length there are no short batches, so the long ones must hold more cases.
        if self.settings.length:
            for place, end in product((0, 1, length - 2, length - 1), self.ends):
                yield [end if step == place else _GOES_ON for step in range(length)]
        for _ in range(24 if self.settings.length else 6):
            yield [self.random.choice(self.ends) if self.random.random() < 0.25 else _GOES_ON for _ in range(length)]

    def _batch(self, ends: Sequence[_End], rates: _Rates) -> Batch:
        length, settings, choose = len(ends), self.settings, self.random.choice
        terminated, truncated = (np.array(flags) for flags in zip(*ends, strict=True))
        # Neighbours differ, so a number read from the wrong place shows.
        numbers = [number for _ in range(0, length, 10) for number in self.random.sample(_NUMBERS, 30)]
        rewards, values, next_values = (vector(numbers[first : 3 * length : 3]) for first in range(3))
        if not self.kind.action_values:
            within = np.flatnonzero(~(terminated | truncated)[:-1])
            next_values[within] = values[within + 1]

        clips = [Fraction(clip) for clip in (settings.rho_bar, settings.c_bar) if clip != 1 and 0 < clip < math.inf]
        usual = _RATIOS + [clip * factor for clip in clips for factor in (Fraction(3, 4), Fraction(3, 2))]
        # A ratio of 0 cuts the trace, and would hide what lies beyond it if it were common.
        ratios = vector(Fraction(0) if self.random.random() < 0.1 else choose(usual) for _ in range(length))
        behavior = vector(Fraction(choose((2, 3)), 4 << math.ceil(math.log2(max(ratio, 1)))) for ratio in ratios)
        return Batch(
            rewards=rewards,
            values=values,
            next_values=next_values,
            terminated=terminated,
            truncated=truncated,
            ratios=ratios,
            target_probabilities=ratios * behavior,
            behavior_probabilities=behavior,
            discount=rates.discount if settings.discount is None else settings.discount,
            lambda_=rates.lambda_ if settings.lambda_ is None else settings.lambda_,
            n=settings.n,
            rho_bar=settings.rho_bar,
            c_bar=settings.c_bar,
        )


def _with_a_large_ratio(batch: Batch, step: int, sign: int) -> Batch:
    """The other ratios are 1. Every TD error has the `sign`, or the ratio could magnify a cancellation."""
    target = filled(len(batch), Fraction(1, 2))
    behavior = target.copy()
    behavior[step] /= LARGE
    return replace(
        batch,
        rewards=batch.rewards + sign * _PAST_THE_VALUES,
        ratios=target / behavior,
        target_probabilities=target,
        behavior_probabilities=behavior,
    )
