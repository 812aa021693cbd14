"""The exact matrices of many steps, kept as outer products where they are such.

A rule that moves one vector of weights along one direction, as TD(λ) does along its trace, has matrices u wᵀ. For n
weights that is 2n numbers in place of n², and nearly everything can be done on the two factors.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add

import numpy as np

from theorems.linalg.numbers.arrays import Indices, Numbers, filled, nonzero
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.integers import integer_product, times


@dataclass(frozen=True, eq=False)
class TermMatrices:
    """First come the outer products of the rows of `directions` and `readings`, and then the matrices `whole`."""

    directions: Block
    readings: Block
    whole: Block
    """Along the first of three axes."""

    @classmethod
    def outer(cls, directions: Block, readings: Block) -> "TermMatrices":
        return cls(directions, readings, Block(filled((0, directions.shape[1], readings.shape[1]), 0)))

    @classmethod
    def of(cls, whole: Block) -> "TermMatrices":
        _, height, width = whole.shape
        return cls(Block(filled((0, height), 0)), Block(filled((0, width), 0)), whole)

    @classmethod
    def joined(cls, parts: Sequence["TermMatrices"]) -> "TermMatrices":
        """One after another. Only the first may have outer products."""
        first, *others = parts
        assert not any(len(part.directions) for part in others)
        common = math.lcm(*(part.whole.denominator for part in parts))
        whole = np.concatenate([times(part.whole.numerators, common // part.whole.denominator) for part in parts])
        return cls(first.directions, first.readings, Block(whole, common))

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self.whole.shape[1:]

    def __len__(self) -> int:
        return len(self.directions) + len(self.whole)

    def __getitem__(self, ascending: Indices) -> "TermMatrices":
        outer = ascending[ascending < len(self.directions)]
        later = ascending[len(outer) :] - len(self.directions)
        return TermMatrices(self.directions[outer], self.readings[outer], self.whole[later])

    @cached_property
    def written_out(self) -> Block:
        """All of them in full, along the first of three axes."""
        if not len(self.directions):
            return self.whole
        products = self.directions[:, :, None] * self.readings[:, None, :]
        return self.joined([self.of(products), self.of(self.whole)]).whole if len(self.whole) else products

    def keys(self) -> Iterator[Hashable]:
        """One for each matrix. Two outer products, or two whole matrices, are equal exactly if their keys are."""
        for direction, reading in zip(self.directions.numerators, self.readings.numerators, strict=True):
            rows, columns = direction.nonzero()[0], reading.nonzero()[0]
            if not (len(rows) and len(columns)):
                yield ()
                continue
            # A factor can move between the two vectors, so the direction hands over all that it can.
            factor = math.gcd(*direction[rows]) * (1 if direction[rows[0]] > 0 else -1)
            yield rows.tobytes(), columns.tobytes(), *(direction[rows] // factor), *(reading[columns] * factor)
        yield from (tuple(matrix.flat) for matrix in self.whole.numerators)

    @property
    def transposed(self) -> "TermMatrices":
        whole = Block(self.whole.numerators.swapaxes(1, 2), self.whole.denominator)
        return TermMatrices(self.readings, self.directions, whole)

    def rows(self) -> Numbers:
        """Rows of integers with the same span as the rows of all the matrices."""
        outer = self.readings.numerators[nonzero(self.directions.numerators).any(axis=1)]
        return np.vstack([outer, self.whole.numerators.reshape(-1, self.shape[2])])

    def columns(self) -> Numbers:
        """Rows of integers with the same span as the columns of all the matrices."""
        return self.transposed.rows()

    def times(self, left: Block | None = None, right: Block | None = None) -> "TermMatrices":
        """left · M · right for each M, with exact factors."""
        found = self if left is None else self.transposed.times(right=left.T).transposed
        if right is None:
            return found
        return TermMatrices(found.directions, _times(found.readings, right), _times(found.whole, right))

    def weighted_sum(self, weights: Block) -> Block:
        """Σ weights[k] · M[k]. The weights may be an enclosure."""
        count, parts = len(self.directions), []
        if count:
            left = (weights[:count].column * self.directions).T
            parts.append(_times(left, self.readings) if weights.exact else left @ self.readings)
        if len(self.whole):
            width = self.shape[2]
            flat = Block(self.whole.numerators.reshape(len(self.whole), -1), self.whole.denominator)
            total = weights[count:].column.T @ flat
            parts.append(Block.beside([total[0, column::width] for column in range(width)]))
        return reduce(add, parts)


def _times(stack: Block, factor: Block) -> Block:
    """Each row along the last axis, times the factor. Sparse features and frames make most terms 0."""
    rows, right = stack.numerators.reshape(-1, len(factor)), factor.numerators
    in_rows, in_factor = nonzero(rows), nonzero(right)
    if in_rows.sum(axis=0) @ in_factor.sum(axis=1) > 3 * rows.size:
        total = integer_product(rows, right)
    else:
        total = filled((len(rows), right.shape[1]), 0)
        for inner in np.flatnonzero(in_rows.any(axis=0)):
            at, columns = np.flatnonzero(in_rows[:, inner])[:, None], np.flatnonzero(in_factor[inner])
            total[at, columns] += times(rows[at, inner], right[inner, columns])
    return Block(total.reshape(*stack.shape[:-1], right.shape[1]), stack.denominator * factor.denominator)
