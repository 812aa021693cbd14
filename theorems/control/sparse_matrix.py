"""Exact sparse matrices of any shape, such as the features of the pairs and the transitions from pairs to states."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from theorems.linalg.numbers.arrays import Indices, Numbers, filled, nonzero, stable_order, sum_by
from theorems.linalg.numbers.block import Block

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """Entry i of the exact vector `entries` stands at (rows[i], columns[i]). They are sorted by row, and none is 0."""

    shape: tuple[int, int]
    rows: Indices
    columns: Indices
    entries: Block

    @classmethod
    def summing(cls, shape: tuple[int, int], rows: Indices, columns: Indices, entries: Block) -> "SparseMatrix":
        """Entries at the same place add up."""
        order = stable_order(places := rows * shape[1] + columns)
        starts = np.flatnonzero(np.diff(places[order], prepend=-1))
        totals = np.add.reduceat(entries.numerators[order], starts) if len(order) else entries.numerators
        firsts = order[starts[kept := nonzero(totals)]]
        return cls(shape, rows[firsts], columns[firsts], Block(totals[kept], entries.denominator))

    @cached_property
    def T(self) -> "SparseMatrix":
        order = stable_order(self.columns)
        return SparseMatrix(self.shape[::-1], self.columns[order], self.rows[order], self.entries[order])

    @cached_property
    def row_counts(self) -> Indices:
        return np.bincount(self.rows, minlength=self.shape[0])

    def __abs__(self) -> "SparseMatrix":
        return replace(self, entries=Block(abs(self.entries.numerators), self.entries.denominator))

    def scaled_rows(self, factors: Block) -> "SparseMatrix":
        """diag(factors) times this matrix."""
        return SparseMatrix.summing(self.shape, self.rows, self.columns, self.entries * factors[self.rows])

    def product(self, other: "SparseMatrix") -> "SparseMatrix":
        counts = other.row_counts[self.columns]
        left = np.repeat(np.arange(len(counts)), counts)
        row_starts = np.cumsum(other.row_counts) - other.row_counts
        right = np.arange(len(left)) + (row_starts[self.columns] - np.cumsum(counts) + counts)[left]
        shape = (self.shape[0], other.shape[1])
        return self.summing(shape, self.rows[left], other.columns[right], self.entries[left] * other.entries[right])

    def __matmul__(self, vector: Block) -> Block:
        """The product with a vector, which may be an enclosure."""
        tops = self.entries.numerators
        totals = sum_by(self.rows, tops * vector.numerators[self.columns], self.shape[0], 0)
        radius = None if vector.exact else sum_by(self.rows, abs(tops) * vector.radii[self.columns], self.shape[0], 0)
        return Block(totals, self.entries.denominator * vector.denominator, radius)

    @cached_property
    def dense(self) -> Block:
        table: Numbers = filled(self.shape, 0)
        table[self.rows, self.columns] = self.entries.numerators
        return Block(table, self.entries.denominator)

    @cached_property
    def floats(self) -> "csr_array":
        from scipy.sparse import csr_array

        values = (self.entries.numerators / self.entries.denominator).astype(float)
        return csr_array((values, (self.rows, self.columns)), shape=self.shape)
