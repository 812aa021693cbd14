"""Verdicts on steps one at a time, where the second moments are too many for proofs of whole ranges.

They are proved in floats with a bound on all the rounding. No witness is kept, so no certificate covers them.
"""

from typing import Protocol

from flint import fmpq

from theorems.runs.effort import Effort
from theorems.runs.moment_map import MomentMap
from theorems.runs.step_proofs import rounded_step

_MOST_TRIED, _SEARCHED_UP_TO = 10, 250_000
"""The steps that a search tries, and the unknowns past which it could not try enough."""
_SEARCH_SHARE = 0.6


class Decider(Protocol):
    map: MomentMap
    effort: Effort

    @property
    def first_guess(self) -> float:
        """About the size of the largest step."""

    def decide(self, step: fmpq) -> bool | None:
        """Whether the step is stable. None if that is not proved within the effort."""


class SingleSteps:
    """The decider's budget is for each step that is given, and a share of it for the search."""

    def __init__(self, decider: Decider) -> None:
        self._decider, self._effort = decider, decider.effort
        self.verdicts: dict[fmpq, bool] = {}
        """All that is proved so far."""

    def _decide(self, step: fmpq) -> bool | None:
        if step not in self.verdicts and (found := self._decider.decide(step)) is not None:
            self.verdicts[step] = found
        return self.verdicts.get(step)

    def verdict(self, step: fmpq) -> bool | None:
        self._effort.spent = 0
        return self._decide(step)

    @property
    def bracket(self) -> tuple[fmpq | None, fmpq | None]:
        """The highest stable step below the least that is not stable, and that one. Either may be missing."""
        high = min((step for step, stable in self.verdicts.items() if not stable), default=None)
        return max((step for step in self.verdicts if high is None or step < high), default=None), high

    def search(self) -> None:
        """Narrows the `bracket`, as far as a share of the budget allows."""
        effort = self._effort
        effort.spent = last = 0.0
        for _ in range(_MOST_TRIED if self._decider.map.unknowns <= _SEARCHED_UP_TO else 0):
            step, spent = self._next_step(), effort.spent
            if step in self.verdicts or spent + last > _SEARCH_SHARE * effort.budget or self._decide(step) is None:
                return
            last = effort.spent - spent

    def _next_step(self) -> fmpq:
        low, high = self.bracket
        # The guess is usually too large, and a step costs the more to decide the larger it is.
        first = rounded_step(self._decider.first_guess / 8, 1)
        if high is None:
            return first if low is None else max(first, rounded_step(float(2 * low), 2))
        return (
            min(first, rounded_step(float(high / 4), 2)) if low is None else rounded_step(float(low * high) ** 0.5, 2)
        )
