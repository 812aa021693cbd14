"""Nx − x with 26 more bits than floats have, for a vector x whose entries have only 26 bits.

N is a head of 26 bits and an enclosed rest. The head's products with x are exact in floats. Each is split again, into
a multiple of 2⁻⁵⁰ times a bound on the sum of their sizes in its row, and a remainder. Those multiples add up exactly.
"""

import operator

import numpy as np

from theorems.linalg.numbers.arrays import Floats, from_float, to_floats, vector
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import FLOOR, UP, Doubles, sum_error
from theorems.linalg.numbers.repeats import once_each
from theorems.linalg.solve.sparse import Sparse

_HEAD_BITS = 26
_MOST_KINDS = 50_000


def head(floats: Floats) -> Floats:
    """Each float rounded to 26 bits, so that the product of two heads is exact."""
    fractions, exponents = np.frexp(floats)
    short = np.ldexp(np.rint(np.ldexp(fractions, _HEAD_BITS)), exponents - _HEAD_BITS)
    return np.where(np.abs(short) < FLOOR, 0.0, short)


class SplitMatrix:
    """N = heads + rest, where `heads` has floats of 26 bits and `rest` is an enclosure."""

    def __init__(self, heads: Sparse, rest: Doubles) -> None:
        self.heads, self.rest = heads, rest

    @classmethod
    def of(cls, matrix: Sparse) -> "SplitMatrix | None":
        """None if it has so many different entries that this would be slow."""
        heads = head(to_floats(matrix.values))
        kinds, positions = np.unique(heads, return_inverse=True)
        if len(kinds) > _MOST_KINDS:
            return None
        rest = matrix.with_values(once_each(operator.sub, matrix.values, vector(map(from_float, kinds))[positions]))
        return cls(matrix.with_values(heads), rest.doubles)

    def excess(self, short: Doubles, transposed: bool) -> Block:
        """An enclosure of Nx − x, or of Nᵀx − x, for a column x that is its own `head`."""
        heads, entries = self.heads, short.mid[:, 0]
        rows, columns = (heads.columns, heads.rows) if transposed else (heads.rows, heads.columns)
        rows, terms = np.append(rows, np.arange(heads.size)), np.append(heads.values * entries[columns], -entries)
        units = np.frexp(np.bincount(rows, np.abs(terms)))[1][rows] - 50
        multiples = np.ldexp(np.rint(np.ldexp(terms, -units)), units)
        remainders = terms - multiples
        error = 2 * sum_error(np.bincount(rows)) * np.bincount(rows, np.abs(remainders)) * UP + 2 * FLOOR
        exact, small = (
            Doubles.near(np.bincount(rows, part).astype(float)[:, None]) for part in (multiples, remainders)
        )
        return exact + (small.widened(error[:, None]) + (self.rest.T if transposed else self.rest) @ short)
