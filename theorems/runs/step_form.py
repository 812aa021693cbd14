"""How the matrices of a rule's steps depend on the step size α and on the time.

A step changes the weights x by B(α) (x, 1). Each B is a sum of *terms* f(α) M, with an exact matrix M and a function
f = αʲ / q(α), where q is a polynomial. A rule is *proportional* if each B is one term αM, at every time.

A rule that reads the time repeats itself after a *period*, which is made of *phases*. The steps of a phase share their
matrices, which are called its *variant*. A target network has two phases: all steps but the last, and the last.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, cycle, repeat
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_poly

from theorems.linalg.numbers.arrays import Floats, Indices, to_float

Phases = Sequence[tuple[int, int]]
"""The variant and the length of each phase, in order."""
ONE_PHASE = ((0, 1),)
MAX_PERIOD = 10**6


def period_of(phases: Phases) -> int:
    return sum(length for _, length in phases)


def variants_in_turn(phases: Phases) -> Iterator[int]:
    """The variant of each step of a run, without end."""
    return chain.from_iterable(repeat(*phase) for phase in cycle(phases))


def first_phases(phases: Phases, steps: int) -> Phases:
    """Those of the first steps of a period."""
    found = []
    for variant, length in phases:
        if steps > 0:
            found.append((variant, min(length, steps)))
        steps -= length
    return found


class StepFunction(NamedTuple):
    """α^power / divisor(α)."""

    power: int
    divisor: fmpq_poly


@dataclass(frozen=True, eq=False)
class StepForm:
    """The arrays have an entry for each term: its f among the `functions`, and the move and variant that it is for."""

    functions: Sequence[StepFunction]
    function: Indices
    kind: Indices
    variant: Indices
    phases: Phases = ONE_PHASE
    constant_only: bool = False
    """Whether a trace holds earlier step sizes, so that the terms are right only if those never change."""

    @cached_property
    def proportional(self) -> bool:
        """Then term k is the whole of B for the kind of move k."""
        plain = list(self.functions) == [StepFunction(1, fmpq_poly([1]))] and self.period == 1
        return plain and np.array_equal(self.kind, np.arange(len(self.kind)))

    @property
    def period(self) -> int:
        return period_of(self.phases)

    @cached_property
    def divisor(self) -> fmpq_poly:
        """q, the least common multiple of the divisors."""
        common = fmpq_poly([1])
        for _, divisor in self.functions:
            common *= divisor // divisor.gcd(common)
        return common

    @property
    def degree(self) -> int:
        """The greatest degree in α of q and of qB."""
        return self.divisor.degree() + max(0, *(power - divisor.degree() for power, divisor in self.functions))

    def defined_at(self, step: fmpq) -> bool:
        return all(divisor(step) for _, divisor in self.functions)

    def values(self, step: fmpq) -> list[fmpq]:
        """Of each function."""
        return [step**power / divisor(step) for power, divisor in self.functions]

    @cached_property
    def _in_floats(self) -> tuple[Indices, Floats]:
        """The powers, and a column with the coefficients of each divisor."""
        rows = range(max(divisor.degree() for _, divisor in self.functions) + 1)
        columns = [[to_float(divisor[row]) for _, divisor in self.functions] for row in rows]
        return np.array([power for power, _ in self.functions]), np.array(columns)

    @np.errstate(all="ignore")
    def factors(self, step: float) -> Floats:
        """f(step) for each term, in floats."""
        powers, divisors = self._in_floats
        return (float(step) ** powers / np.polynomial.polynomial.polyval(step, divisors))[self.function]
