"""Sparse square matrices of the size of the state space, and their products with blocks."""

import sys
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from theorems.linalg.block import Block
from theorems.linalg.integers import all_rational, bit_lengths, integer_parts, integer_product, peak_bits
from theorems.linalg.numbers import ONE, Indices, Numbers, filled, nonzero, sum_by, vector

LIMB_BITS = 24
_SCIPY_PAYS_FROM = 15_000_000
"""Until a matrix has done this many multiplications, importing SciPy would cost more than it saves."""
_CHUNK = 2_000_000


@dataclass(frozen=True, eq=False)
class Sparse:
    """values[i] stands at (rows[i], columns[i]). Entries are sorted by row, and no place is repeated."""

    size: int
    rows: Indices
    columns: Indices
    values: Any
    _work: list[int] = field(default_factory=lambda: [0], repr=False)

    @classmethod
    def summing(cls, size: int, rows: Indices, columns: Indices, values: Numbers) -> "Sparse":
        """Entries at the same place add up, and zeros are left out."""
        places, groups = np.unique(rows * size + columns, return_inverse=True)
        totals = sum_by(groups, values, len(places))
        kept = nonzero(totals)
        return cls(size, places[kept] // size, places[kept] % size, totals[kept])

    def with_values(self, values: Any) -> "Sparse":
        return Sparse(self.size, self.rows, self.columns, values)

    def identity_minus(self) -> "Sparse":
        diagonal = np.arange(self.size)
        values = np.concatenate([filled(self.size, ONE), -self.values])
        return Sparse.summing(self.size, np.append(diagonal, self.rows), np.append(diagonal, self.columns), values)

    @cached_property
    def T(self) -> "Sparse":
        order = np.argsort(self.columns, kind="stable")
        return Sparse(self.size, self.columns[order], self.rows[order], self.values[order])

    @cached_property
    def symbolic(self) -> bool:
        return not all_rational(self.values)

    @cached_property
    def _row_starts(self) -> Indices:
        return np.flatnonzero(np.diff(self.rows, prepend=-1))

    @cached_property
    def widest_row(self) -> int:
        return int(np.bincount(self.rows, minlength=1).max())

    def dense(self) -> Any:
        table = np.zeros((self.size, self.size), dtype=self.values.dtype)
        table[self.rows, self.columns] = self.values
        return table

    @cached_property
    def compressed(self) -> Any:
        """SciPy's form, for machine numbers."""
        from scipy.sparse import csr_array

        return csr_array((self.values, (self.rows, self.columns)), shape=(self.size, self.size))

    def apply(self, table: Any) -> Any:
        """The product with a two-dimensional array, in the arithmetic of their own entries."""
        self._work[0] += len(self.rows) * table.shape[1]
        if self.values.dtype != object and self._work[0] > (
            20_000 if "scipy.sparse" in sys.modules else _SCIPY_PAYS_FROM
        ):
            return self.compressed @ table
        result = np.zeros(table.shape, dtype=table.dtype)
        width = max(_CHUNK // max(len(self.rows), 1), 1)
        for first in range(0, table.shape[1] if len(self.rows) else 0, width):
            terms = self.values[:, None] * table[self.columns, first : first + width]
            result[self.rows[self._row_starts], first : first + width] = np.add.reduceat(terms, self._row_starts)
        return result

    @cached_property
    def integer_form(self) -> tuple["Sparse", Numbers]:
        """An integer matrix, and the scale that each row was multiplied by. The scales lie within a factor of 2."""
        tops, bottoms = integer_parts(self.values)
        scales = filled(self.size, 1)
        if len(bottoms):
            scales[self.rows[self._row_starts]] = np.lcm.reduceat(bottoms, self._row_starts)
        lengths = bit_lengths(scales)
        scales <<= lengths.max() - lengths
        return self.with_values(tops * (scales[self.rows] // bottoms)), scales

    @cached_property
    def limbs(self) -> list["Sparse"]:
        """Machine-integer matrices with Σ limbs[j] 2^(j LIMB_BITS) equal to this integer matrix."""
        return [self.with_values(limb) for limb in _split(self.values, LIMB_BITS)]

    def integer_product(self, table: Numbers) -> Numbers:
        """The exact product of an integer matrix and an array of integers, by the cheapest route."""
        width = 62 - LIMB_BITS - self.widest_row.bit_length()
        parts = -(-peak_bits(table) // width) or 1
        if 4 * len(self.rows) > self.size**2 and parts > 4:
            return integer_product(self.dense(), table)
        if parts * len(self.limbs) * self.size > len(self.rows):
            return self.apply(table)
        total: Any = None
        for low, part in enumerate(_split(table, width)):
            for high, limb in enumerate(self.limbs):
                term = limb.apply(part).astype(object)
                total = term if total is None else total + (term << (low * width + high * LIMB_BITS))
        return total

    def times(self, block: Block, bits: int | None = None) -> Block:
        """The product with an exact or enclosed matrix. `bits` allows rounding, as in `Block.of`."""
        if self.symbolic or block.symbolic:
            return Block(self.apply(block.numerators), block.denominator, symbolic=True)
        integers, scales = self.integer_form
        radius = None
        if block.radius is not None:
            largest_row = sum_by(self.rows, abs(integers.values), self.size, zero=0).max()
            radius = block.radius.max(axis=0, keepdims=True) * largest_row
        product = Block(integers.integer_product(block.numerators), block.denominator, radius)
        reciprocals = {scale: ONE / scale for scale in set(scales)}
        return product * Block.of(vector(map(reciprocals.__getitem__, scales)), bits).column


def _split(integers: Numbers, width: int) -> list[Indices]:
    """Machine-integer digits in base 2^width, lowest first. Only the last carries a sign."""
    length = peak_bits(integers)
    rest = integers.astype(np.int64) if length < 63 else integers
    digits = []
    for _ in range((length - 1) // width):
        digits.append((rest & ((1 << width) - 1)).astype(np.int64))
        rest = rest >> width
    return [*digits, rest.astype(np.int64)]
