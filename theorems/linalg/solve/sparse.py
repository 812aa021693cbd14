"""Sparse square matrices of the size of the state space, and their products with blocks."""

import sys
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq

from theorems.linalg.numbers.arrays import (
    ONE,
    Indices,
    Mask,
    Numbers,
    filled,
    is_constant,
    multiplied,
    nonzero,
    stable_order,
    sum_by,
    sums_of_runs,
    vector,
)
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import Doubles, FloatArray
from theorems.linalg.numbers.entrywise import Entrywise
from theorems.linalg.numbers.integers import all_rational, bit_lengths, integer_parts, integer_product, peak_bits

LIMB_BITS = 24
_LIMB_MASK = (1 << LIMB_BITS) - 1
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
    """Exact numbers, Python integers or machine numbers. None in a bare pattern, for use with `with_values`."""
    _work: list[int] = field(default_factory=lambda: [0], repr=False)
    """A count of the multiplications so far, in a list because the class is frozen."""

    @classmethod
    def summing(cls, size: int, rows: Indices, columns: Indices, values: Numbers) -> "Sparse":
        """Entries at the same place add up, and zeros are left out."""
        order = stable_order(places := rows * size + columns)
        starts = np.flatnonzero(np.diff(places[order], prepend=-1))
        totals = sums_of_runs(values[order], starts) if len(order) else values
        firsts = order[starts[kept := nonzero(totals)]]
        return cls(size, rows[firsts], columns[firsts], totals[kept])

    def with_values(self, values: Numbers) -> "Sparse":
        """Other values at the same places."""
        return Sparse(self.size, self.rows, self.columns, values)

    def only(self, kept: Mask) -> "Sparse":
        """With only the entries that the mask keeps."""
        return Sparse(self.size, self.rows[kept], self.columns[kept], self.values[kept])

    def identity_minus(self, diagonal: Numbers | None = None) -> "Sparse":
        """I − this matrix, or diag(diagonal) − this matrix."""
        places = np.arange(self.size)
        values = np.concatenate([filled(self.size, ONE) if diagonal is None else diagonal, -self.values])
        return Sparse.summing(self.size, np.append(places, self.rows), np.append(places, self.columns), values)

    def scaled_columns(self, factors: Numbers) -> "Sparse":
        """This matrix times diag(factors)."""
        kept = self.only(nonzero(factors)[self.columns])
        result = kept.with_values(multiplied(kept.values, factors[kept.columns]))
        if "integer_form" in vars(self) and factors[0] and isinstance(factors[0], fmpq) and is_constant(factors):
            # One factor carries the integer form over, and taking fractions apart is the slowest step.
            integers, scales = self.integer_form
            vars(result)["integer_form"] = (
                integers.with_values(integers.values * int(factors[0].p)),
                scales * int(factors[0].q),
            )
        return result

    @cached_property
    def T(self) -> "Sparse":
        order = stable_order(self.columns)
        return Sparse(self.size, self.columns[order], self.rows[order], self.values[order])

    @cached_property
    def symbolic(self) -> bool:
        """Whether any entry is a function of parameters."""
        return not all_rational(self.values)

    @cached_property
    def _row_starts(self) -> Indices:
        return np.flatnonzero(np.diff(self.rows, prepend=-1))

    @cached_property
    def widest_row(self) -> int:
        """The most entries in one row."""
        return int(np.bincount(self.rows, minlength=1).max())

    def dense(self) -> Numbers:
        table = np.zeros((self.size, self.size), dtype=self.values.dtype)
        table[self.rows, self.columns] = self.values
        return table

    @cached_property
    def compressed(self) -> FloatArray:
        """SciPy's form, for machine numbers."""
        from scipy.sparse import csr_array

        starts = np.append(0, np.bincount(self.rows, minlength=self.size).cumsum())
        # Short indices make products quicker. The values are copied because SciPy may sort them in place.
        index = np.int32 if max(self.size, len(self.rows)) < 2**31 else np.int64
        parts = self.values.copy(), self.columns.astype(index), starts.astype(index)
        return csr_array(parts, shape=(self.size, self.size))

    @cached_property
    def doubles(self) -> Doubles:
        """An enclosure of a matrix of fractions."""
        entries = Doubles.enclosing(self.values)
        return Doubles(self.with_values(entries.mid).compressed, self.with_values(entries.rad).compressed)

    def apply(self, table: Numbers) -> Numbers:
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
        """SN and the diagonal of S, where S makes each row of N whole. The scales differ by less than a factor of 2."""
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
        return [self.with_values(limb) for limb in _split(self.values)]

    def integer_product(self, table: Numbers) -> Numbers:
        """The exact product of an integer matrix and an array of integers, by the cheapest route."""
        length, width = peak_bits(table), self.widest_row.bit_length()
        if 4 * len(self.rows) > self.size**2 and length > 6 * LIMB_BITS:
            return integer_product(self.dense(), table)
        parts = length // LIMB_BITS + 1
        if parts > 6 or 2 * LIMB_BITS + width + parts.bit_length() > 62:
            return self.apply(table.astype(object))
        # Long multiplication in machine integers, with only the final words made into Python's.
        columns: list[Any] = [0] * (len(self.limbs) + parts + 1)
        for low, part in enumerate(_split(table)):
            for high, limb in enumerate(self.limbs):
                columns[low + high] += limb.apply(part)
        return _carried(columns, LIMB_BITS * (len(self.limbs) - 1) + peak_bits(self.limbs[-1].values) + length + width)

    def times(self, block: Block, bits: int | None = None) -> Block:
        """The product with an exact or enclosed matrix. `bits` allows rounding, as in `Block.of`."""
        if isinstance(block, Entrywise):
            return block.moved_by(self)
        if self.symbolic or block.symbolic:
            return Block(self.apply(block.numerators), block.denominator, symbolic=True)
        integers, radius = self.integer_form[0], None
        if block.radius is not None:
            largest_row = sum_by(self.rows, abs(integers.values), self.size, zero=0).max()
            radius = block.radius.max(axis=0, keepdims=True) * largest_row
        product = Block(integers.integer_product(block.numerators), block.denominator, radius)
        return product * Block.of(self._reciprocal_scales, bits).column

    @cached_property
    def _reciprocal_scales(self) -> Numbers:
        scales = self.integer_form[1]
        reciprocals = {scale: ONE / scale for scale in set(scales)}
        return vector(map(reciprocals.__getitem__, scales))

    def times_tightly(self, block: Block, bits: int) -> Block:
        """The product, rounded to about `bits` digits. Each entry has its own radius, so repeating it loses little."""
        if isinstance(block, Entrywise):
            return block.moved_by(self)
        (integers, scales), block = self.integer_form, block.rounded(bits)
        shift, scales = max(bits - block.length, 0), scales[:, None]
        spread = 0 if block.exact else integers.with_values(abs(integers.values)).apply(block.radii << shift)
        numerators = integers.apply(block.numerators << shift) // scales
        return Block(numerators, block.denominator << shift, np.broadcast_to(spread // scales + 2, block.shape))


def _split(integers: Numbers) -> list[Indices]:
    """Machine-integer digits in base 2^LIMB_BITS, lowest first. Only the last carries a sign."""
    length = peak_bits(integers)
    rest = integers.astype(np.int64) if length < 63 else integers
    digits = []
    for _ in range((length - 1) // LIMB_BITS):
        digits.append((rest & _LIMB_MASK).astype(np.int64))
        rest = rest >> LIMB_BITS
    return [*digits, rest.astype(np.int64)]


def _carried(columns: list[Any], bits: int) -> Numbers:
    """Σ columns[j] 2^(j LIMB_BITS), a sum that is known to have at most `bits` binary digits."""
    words = []
    carry: Any = 0
    while bits > 62:
        low = carry + columns.pop(0)
        high = (low >> LIMB_BITS) + columns.pop(0)
        words.append((high & _LIMB_MASK) << LIMB_BITS | low & _LIMB_MASK)
        carry, bits = high >> LIMB_BITS, bits - 2 * LIMB_BITS
    # What is left fits in a machine integer, so sums that wrap around on the way still end on it.
    total = (carry + sum(column << (LIMB_BITS * place) for place, column in enumerate(columns[:3]))).astype(object)
    for word in reversed(words):
        total = (total << 2 * LIMB_BITS) + word
    return total
