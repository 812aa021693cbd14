"""The least or largest value of a method's parameter at which one step size is mean-square stable.

Stability need not be monotonic in a period or in τ, so the answer claims only what was tried, and every value that is
tried is decided by a proof. The search goes along a coarse grid to the first stable value, and then closes in on it.
For the least whole number it then goes through the smaller ones, as far as that is affordable.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Literal

from flint import fmpq

from theorems.errors import InputError
from theorems.mean.analysis import Progress
from theorems.methods.rule import MAX_DEPTH, ratio_looks_ahead
from theorems.runs.sampled import SampledRuns
from theorems.runs.windows import narrowed
from theorems.runs.witnesses import Contraction

Sought = Literal["least", "largest"]
_DOUBLINGS, _DECADES = 16, range(-6, 4)
_ONE_BY_ONE = ((40, 1000), (250, 256), (1000, 16))
"""With up to so many second moments, the whole numbers up to this one are all tried."""


@dataclass(frozen=True, eq=False)
class Threshold:
    value: fmpq | None
    """None if no value that was tried is stable."""
    verdicts: dict[fmpq, bool | None]
    """For each value that was tried. None is undecided."""
    whole: bool
    complete: bool
    """Whether every value that the parameter can take before this one is proved not to be stable."""


def threshold(runs: SampledRuns, name: str, sought: Sought, step: fmpq, progress: Progress) -> Threshold:
    rule, trials = runs.rule, _Trials(runs, name, step, progress)
    if name not in rule.parameters:
        known = f"Its parameters are {', '.join(rule.parameters)}." if rule.parameters else "It has none."
        raise InputError(f"method {rule.name} has no parameter '{name}'. {known}")
    whole = name in rule.whole_parameters(ratio_looks_ahead(runs.model.form))
    grid = _grid(runs, name, sought, whole)
    place = next((place for place, value in enumerate(grid) if trials.stable(value)), None)
    value = None if place is None else grid[place]
    if place:
        value = narrowed(grid[place], grid[place - 1], trials.stable, whole)[0]
    low, high = rule.ranges.get(name, (None, None))
    if whole and sought == "least":
        most = next((most for unknowns, most in _ONE_BY_ONE if trials.unknowns <= unknowns), 1)
        smaller = map(fmpq, range(int(grid[0]), min(int(value or grid[-1]), most + 1)))
        value = next(filter(trials.stable, smaller), value)
        complete = value is not None and trials.all_unstable(map(fmpq, range(int(grid[0]), int(value))))
    else:
        complete = value is not None and value == (low if sought == "least" else high)
    return Threshold(value, trials.verdicts, whole, complete)


def _grid(runs: SampledRuns, name: str, sought: Sought, whole: bool) -> list[fmpq]:
    """Powers of 2, or else 1, 2 and 5 times powers of 10, within the parameter's range and from the sought end."""
    low, high = runs.rule.ranges.get(name, (None, None))
    if whole:
        high = high or (MAX_DEPTH if name in runs.rule.counts else None)
        values = [fmpq(2**power) for power in range(_DOUBLINGS + 1)]
    else:
        # A share such as τ is not sought above 1, even if its rule declares no range.
        high = 1 if high is None and sought == "largest" and runs.rule.parameters[name] <= 1 else high
        values = [digit * fmpq(10) ** power for power in _DECADES for digit in (1, 2, 5)]
    values += [fmpq(end) for end in (low, high) if end is not None and (end or sought == "least")]
    inside = {value for value in values if (low is None or low <= value) and (high is None or value <= high)}
    return sorted(inside, reverse=sought == "largest")


class _Trials:
    """Values that change only the lengths of the phases share their matrices, and the powers of those."""

    def __init__(self, runs: SampledRuns, name: str, step: fmpq, progress: Progress) -> None:
        self._runs, self._name, self._step, self._progress = runs, name, step, progress
        self._alike: dict[Hashable, SampledRuns] = {}
        self.verdicts: dict[fmpq, bool | None] = {}
        self.unknowns = 0
        """The most second moments that any value has needed."""

    def stable(self, value: fmpq) -> bool:
        if value not in self.verdicts:
            self._progress(f"Trying {self._name} = {value}")
            self.verdicts[value] = self._verdict(self._runs.with_parameter(self._name, value))
        return bool(self.verdicts[value])

    def all_unstable(self, values: Iterable[fmpq]) -> bool:
        return all(self.verdicts.get(value) is False for value in values)

    def _verdict(self, runs: SampledRuns) -> bool | None:
        like = self._alike.setdefault(runs.stepper.fixed_parts(), runs) if len(runs.stepper.phases) > 1 else runs
        moments = like.second_moments if like.listing else None
        self.unknowns = max(self.unknowns, moments.map.unknowns if moments else 10**9)
        if like is not runs and moments and (proof := moments.with_phases(runs.stepper.variants).verdict(self._step)):
            return isinstance(proof, Contraction)
        return runs.mean_square(self._step).stable
