"""Splitting a parameter's range into cells on which a computation gives one answer. No grid is involved.

The computation runs on rational functions at one sample. Its course depends only on the signs of the polynomials that
it asked about, so its answer holds from the sample out to their nearest roots. The rest is split in the same way.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from flint import fmpq, fmpq_mpoly, fmpq_poly, fmpz

from theorems.errors import LimitError
from theorems.linalg.numbers.arrays import Number
from theorems.linalg.symbolic.algebraic import Algebraic, between, real_roots
from theorems.linalg.symbolic.functions import FunctionField, Symbolic, Viewpoint, univariate

MAX_CELLS = 3000
Answer = TypeVar("Answer", covariant=True)
Coefficients = tuple[fmpz, ...]


class Sample(Viewpoint):
    """A generic point near a fraction. It notes what it is asked."""

    def __init__(self, value: fmpq) -> None:
        super().__init__([value])
        self.asked: dict[Coefficients, fmpq_poly] = {}

    def without_notes(self) -> Viewpoint:
        return Viewpoint(self.values)

    def vanishes(self, polynomial: fmpq_mpoly) -> bool:
        self._noted(polynomial)
        return False

    def _noted(self, polynomial: fmpq_mpoly) -> fmpq_poly:
        """Record a polynomial, once for all its multiples, and give it as a polynomial in one variable."""
        plain = univariate(polynomial)
        if plain.degree() > 0:
            integers = plain.numer()
            content = integers.content() * (1 if integers.leading_coefficient() > 0 else -1)
            self.asked[tuple((integers // content).coeffs())] = plain
        return plain

    def sign(self, polynomial: fmpq_mpoly) -> int:
        # The answer at a root is thrown away, but the computation must still be told a consistent story.
        rest = self._noted(polynomial)
        while not (value := rest(self.values[0])):
            rest = rest.derivative()
        return 1 if value > 0 else -1


class AtPoint(Viewpoint):
    """One algebraic number, at which a polynomial may vanish."""

    def __init__(self, point: Algebraic) -> None:
        super().__init__([point.low])
        self.point = point

    def simplified(self, parameter: Symbolic) -> Number:
        return self.point.low if self.point.rational else parameter

    def vanishes(self, polynomial: fmpq_mpoly) -> bool:
        return self.point.is_root_of(univariate(polynomial))

    def sign(self, polynomial: fmpq_mpoly) -> int:
        return self.point.sign_of(univariate(polynomial))


@dataclass(frozen=True, eq=False)
class Cell(Generic[Answer]):
    """An open interval, or a point if its ends are one number. None stands for no end."""

    low: Algebraic | None
    high: Algebraic | None
    answer: Answer

    @property
    def is_point(self) -> bool:
        return self.low is not None and self.low is self.high

    @property
    def viewpoint(self) -> Viewpoint:
        """The point itself, or a sample inside the interval."""
        return AtPoint(self.low) if self.low is not None and self.is_point else Sample(between(self.low, self.high))


def at_point(field: FunctionField, point: Algebraic, compute: Callable[[], Answer]) -> Cell[Answer]:
    """The answer of a computation in the field, when its one parameter is this number."""
    with field.seen_from(AtPoint(point)):
        return Cell(point, point, compute())


def split(field: FunctionField, cell: Cell[object], compute: Callable[[], Answer]) -> Iterator[Cell[Answer]]:
    """The cells inside a cell, in ascending order, each with the answer of a computation in the field."""
    outer = (cell.low.low if cell.low else None, cell.high.high if cell.high else None)
    roots_of: dict[Coefficients, list[Algebraic]] = {}
    pending: list[tuple[Cell[object], bool]] = [(cell, False)]
    for _ in range(2 * MAX_CELLS):
        if not pending:
            return
        gap, solved = pending.pop()
        if solved:
            yield cast(Cell[Answer], gap)
        elif gap.low is not None and gap.is_point:
            yield at_point(field, gap.low, compute)
        else:
            sample = Sample(between(gap.low, gap.high))
            with field.seen_from(sample):
                answer = compute()
            for key, polynomial in sample.asked.items():
                if key not in roots_of:
                    roots_of[key] = real_roots(polynomial, *outer)
            roots = [root for key in sample.asked for root in roots_of[key]]
            pending += reversed(_around(gap, Algebraic.of(sample.values[0]), roots, answer))
    raise LimitError(f"the range splits into more than {MAX_CELLS:,} pieces. Give a narrower range.")


def _around(
    gap: Cell[object], sample: Algebraic, roots: list[Algebraic], answer: object
) -> list[tuple[Cell[object], bool]]:
    """The gap cut at the roots nearest to the sample, with each piece marked by whether its answer is known."""
    inside = [root for root in roots if (gap.low is None or gap.low < root) and (gap.high is None or root < gap.high)]
    if sample in inside:
        return [
            (Cell(low, high, None), False) for low, high in ((gap.low, sample), (sample, sample), (sample, gap.high))
        ]
    below = max((root for root in inside if root < sample), default=None)
    above = min((root for root in inside if sample < root), default=None)
    before = [Cell(gap.low, below, None), Cell(below, below, None)] if below else []
    after = [Cell(above, above, None), Cell(above, gap.high, None)] if above else []
    solved = Cell(below or gap.low, above or gap.high, answer)
    pieces: list[Cell[object]] = [*before, solved, *after]
    return [(piece, piece is solved) for piece in pieces]
