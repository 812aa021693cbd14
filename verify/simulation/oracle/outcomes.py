"""What `assert_update` and `assert_returns` return when code passes, and raise when it does not."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from verify.simulation.oracle.transitions import Transition
from verify.support.text import counted

LARGE = 2**14
"""The factor by which probes enlarge one kind of number. What follows from that number then passes any clip up to
1,000. It is a power of two, so it adds no rounding."""
LONG = 264
"""The steps of the long probes, which pass any cut of a trace up to 256 steps."""
FLOAT32_TOLERANCE = 1e-5
ROUNDING = 1e-2
"""The share of a number that the shortest floats, bfloat16, can lose."""


@dataclass
class CoveredRanges:
    """The numbers on which code was found right. A pass says nothing of a clip or a cut that lies beyond them.

    Attributes:
        ranges: The least and the greatest value of each kind of number, such as "ratio" or "reward".
        longest_episode: The most steps in a row with no end of an episode between them.
    """

    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    longest_episode: int = 0

    def include(self, numbers: Mapping[str, ArrayLike], episode: int) -> None:
        """Widen the ranges to hold these numbers, and an episode of this many steps.

        :meta private:
        """
        self.longest_episode = max(self.longest_episode, episode)
        for name, values in numbers.items():
            entries = np.asarray(values, dtype=float).ravel().tolist() + list(self.ranges.get(name, ()))
            self.ranges[name] = min(entries), max(entries)

    def __str__(self) -> str:
        width = max(map(len, self.ranges), default=0)
        rows = [f"  {name:{width}}  {_rounded(low)} to {_rounded(high)}" for name, (low, high) in self.ranges.items()]
        return "\n".join([f"It covered episodes of up to {counted(self.longest_episode, 'step')}, and:", *rows])


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e6 else f"{number:.3g}"


@dataclass(frozen=True)
class Match:
    """A pass of `assert_update`. Print it to see what was covered.

    Attributes:
        quantities: The names of the traces and estimates that were compared.
        conventions: The ways of writing the method with which the function is consistent.
        paths: The number of paths that were followed.
        tolerance: The tolerance that the function was held to.
        covered: The ranges of the numbers on those paths.
    """

    quantities: tuple[str, ...]
    conventions: tuple[str, ...]
    paths: int
    tolerance: float
    covered: CoveredRanges = field(hash=False)

    def __str__(self) -> str:
        compared, paths = ", ".join(self.quantities), counted(self.paths, "path")
        return f"The update gives the right {compared} on {paths}{_following(self.conventions)}.\n{self.covered}"


@dataclass(frozen=True)
class Agreement:
    """A pass of `assert_returns`. Print it to see what was covered.

    Attributes:
        kind: The kind of return.
        batches: The number of batches that were tried.
        steps: The number of returns that were compared.
        largest_error: The largest error among them, in the units of `tolerance`.
        conventions: The definitions of the kind with which the function is consistent.
        covered: The ranges of the numbers in those batches.
    """

    kind: str
    batches: int
    steps: int
    largest_error: float
    conventions: tuple[str, ...]
    covered: CoveredRanges = field(hash=False)

    def __str__(self) -> str:
        where = f"{self.batches:,} batches{_following(self.conventions)}"
        return f"The function gives the right {self.kind} on {where}.\n{self.covered}"


ONLY_CONVENTION = "plain"
"""The name of the convention where there is no other."""


def _following(conventions: tuple[str, ...]) -> str:
    return "" if conventions == (ONLY_CONVENTION,) else f", in the convention {' or '.join(conventions)}"


class Mismatch(AssertionError):
    """The code under test is wrong.

    From `assert_update`, `step` counts from 1, and `path` ends with that step. From `assert_returns`, `step` is an
    index from 0 into `batch`, and `quantity` is the kind of return.
    """

    def __init__(self, message: str, step: int = 0, quantity: str = "", path: tuple[Transition, ...] = ()) -> None:
        super().__init__(message)
        self.step, self.quantity, self.path = step, quantity, path
