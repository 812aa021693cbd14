"""The span of sparse vectors that arrive one at a time, over any exact field.

`row_space` needs all its rows at once. This serves a search that must know, of each vector, whether it is new.
"""

from collections.abc import Hashable, Iterable, Mapping
from typing import Generic, TypeVar

from theorems.linalg.numbers.arrays import ONE, Number
from theorems.linalg.symbolic.functions import Symbolic

Index = TypeVar("Index", bound=Hashable)


def combination(terms: Iterable[tuple[Number, Mapping[Index, Number]]]) -> dict[Index, Number]:
    """Σ factor · vector. A sparse vector maps an index to an entry, and leaves out the entries that are 0."""
    total: dict[Index, Number] = {}
    for factor, vector in terms:
        for index, entry in vector.items():
            total[index] = total[index] + factor * entry if index in total else factor * entry
    # To ask whether a function of a parameter is 0 cuts the parameter's range at its roots, so that is not asked here.
    return {index: entry for index, entry in total.items() if isinstance(entry, Symbolic) or entry}


class GrowingSpan(Generic[Index]):
    """`basis` has a vector under each pivot, which is 1 there and 0 at the other pivots."""

    def __init__(self) -> None:
        self.basis: dict[Index, dict[Index, Number]] = {}

    @property
    def rank(self) -> int:
        return len(self.basis)

    def add(self, vector: Mapping[Index, Number]) -> bool:
        """Include the vector, and say whether that made the span larger."""
        known_parts = [(-entry, self.basis[index]) for index, entry in vector.items() if index in self.basis]
        rest = combination([(ONE, vector), *known_parts])
        constants_first = sorted(rest, key=lambda index: isinstance(rest[index], Symbolic))
        pivot = next((index for index in constants_first if rest[index]), None)
        if pivot is None:
            return False
        new = combination([(ONE / rest[pivot], rest)])
        for other, row in self.basis.items():
            if pivot in row:
                self.basis[other] = combination([(ONE, row), (-row[pivot], new)])
        self.basis[pivot] = new
        return True
