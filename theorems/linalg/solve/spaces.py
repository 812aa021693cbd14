"""Row spaces, ranks and null spaces. Always exact: an enclosure can never show that a rank falls short."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from flint import nmod_mat

from theorems.linalg.numbers.arrays import ONE, Floats, Indices, Numbers, filled, nonzero
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.integers import PRIME, all_rational, from_flint, integer_parts, integer_product, to_flint
from theorems.linalg.numbers.repeats import distinct
from theorems.linalg.numbers.tables import SparseTable
from theorems.linalg.solve.sparse_null_space import proved_kernel


@dataclass(frozen=True, eq=False)
class RowSpace:
    """A basis in reduced row echelon form: a vector of the space has its entries at `pivots` as coordinates.

    The basis is I at the pivots, so only `rest`, its other columns, is kept until the whole is asked for.
    """

    pivots: list[int]
    rest: Block

    @classmethod
    def of(cls, basis: Block, pivots: list[int]) -> "RowSpace":
        """From a basis that is already in that form."""
        space = cls(pivots, basis[:, _others(pivots, basis.shape[1])])
        vars(space)["basis"] = basis
        return space

    @classmethod
    def whole(cls, width: int) -> "RowSpace":
        return cls(list(range(width)), Block(filled((width, 0), 0)))

    @classmethod
    def orthogonal_to(cls, vectors: Numbers, order: Indices) -> "RowSpace":
        """The complement of some rows of integers. A column is the likelier to be free the earlier it is in `order`."""
        # A row with one entry only rules out its column, and there may be hundreds of those.
        single = (present := nonzero(vectors)).sum(axis=1) == 1
        order = order[~present[single].any(axis=0)[order]]
        reduced = _echelon(vectors[~single][:, order])
        pivots = order[reduced.free].tolist()
        free = _others(pivots, vectors.shape[1])
        rest = filled((len(pivots), len(free)), 0)
        rest[:, np.searchsorted(free, order[reduced.pivots])] = -reduced.rest.numerators.T
        return cls(pivots, Block(rest, reduced.rest.denominator))

    @property
    def rank(self) -> int:
        return len(self.pivots)

    @property
    def width(self) -> int:
        """The length of its vectors."""
        return self.rank + self.rest.shape[1]

    @property
    def full(self) -> bool:
        """Whether it is the whole space."""
        return self.rank == self.width

    @cached_property
    def free(self) -> list[int]:
        """The columns that are not pivots, in order."""
        return _others(self.pivots, self.width)

    @cached_property
    def basis(self) -> Block:
        """Rows that span the space."""
        rows = filled((self.rank, self.width), 0)
        rows[range(self.rank), self.pivots], rows[:, self.free] = self.rest.denominator, self.rest.numerators
        return replace(self.rest, numerators=rows)

    def by_size(self, sizes: Floats | Indices) -> "RowSpace":
        """The same space with the smallest columns that will do as its pivots, which come in falling order of size.

        A rare feature then has a coordinate of its own, and is not a difference of common ones.
        """
        return RowSpace.orthogonal_to(self.kernel.numerators.T, np.argsort(-sizes, kind="stable"))

    @cached_property
    def kernel(self) -> Block:
        """Columns that span the orthogonal complement."""
        columns = filled((self.width, len(self.free)), 0)
        columns[self.free, range(len(self.free))], columns[self.pivots] = self.rest.denominator, -self.rest.numerators
        return replace(self.rest, numerators=columns)


def _others(columns: list[int], width: int) -> list[int]:
    return sorted(set(range(width)) - set(columns))


def row_space(table: Numbers | Block) -> RowSpace:
    """The span of the rows of an exact block, or of an array of numbers."""
    height, width = table.shape
    if isinstance(table, SparseTable):
        return _sparse_row_space(table)
    if height > 8 * width and (sampled := row_space(table[:: height // (4 * width)])).full:
        return sampled
    rows = table if isinstance(table, Block) else _rows_as_integers(table)
    if rows.symbolic:
        reduced, pivots = eliminate(rows.values())
        return RowSpace.of(Block.of(reduced), pivots)
    # AᵀA has the row space of A, and is smaller if A is tall.
    integers = integer_product(rows.numerators.T, rows.numerators) if height > 2 * width else rows.numerators
    if has_full_column_rank(integers):
        return RowSpace.whole(width)
    return _echelon(integers)


def _sparse_row_space(table: SparseTable) -> RowSpace:
    """As the complement of a proved null space, or by dense elimination if floats find none."""
    if (kernel := proved_kernel(table)) is None:
        return row_space(table.dense)
    backwards = RowSpace.orthogonal_to(kernel, np.arange(table.shape[1])[::-1])
    return RowSpace(backwards.pivots[::-1], backwards.rest[::-1])


def _echelon(integers: Numbers) -> RowSpace:
    """The span of some rows of integers, by FLINT's exact elimination."""
    echelon, scale, rank = to_flint(integers).rref()
    basis = from_flint(echelon)[:rank] * (1 if scale > 0 else -1)
    return RowSpace.of(Block(basis, abs(int(scale))).reduced(), [int(np.argmax(nonzero(row))) for row in basis])


def has_full_column_rank(integers: Numbers) -> bool:
    """A quick proof of full rank. False proves nothing: a rank can drop modulo a prime, though it cannot rise."""
    return bool(rank_modulo(integers, PRIME) == integers.shape[1])


def rank_modulo(integers: Numbers, prime: int) -> int:
    """The rank modulo a prime, which is at most the true rank."""
    return nmod_mat(len(integers), integers.shape[1], (integers % prime).ravel().tolist(), prime).rank()


def _rows_as_integers(table: Numbers) -> Block:
    """Each row over its own denominator, which keeps the span. One for all rows could be astronomically long."""
    kinds, positions = distinct(table)
    if not all_rational(kinds):
        return Block(table, symbolic=True)
    if (short := Block.of(table, bits=64)).exact:
        return short
    tops, bottoms = (part[positions] for part in integer_parts(kinds))
    return Block(tops * (np.lcm.reduce(bottoms, axis=1, keepdims=True) // bottoms))


def eliminate(table: Numbers) -> tuple[Numbers, list[int]]:
    """Reduced row echelon form over any field, with the pivot columns. Zeros cost nothing."""
    rows = table.copy()
    pivots: list[int] = []

    def clear(pivot_row: int, column: int, others: range) -> None:
        used = np.flatnonzero(nonzero(rows[pivot_row]))
        for other in others:
            if factor := rows[other, column]:
                rows[other, used] -= rows[pivot_row, used] * factor

    for column in range(rows.shape[1]):
        top = len(pivots)
        candidates = top + np.flatnonzero(nonzero(rows[top:, column]))
        if len(candidates):
            rows[[top, candidates[0]]] = rows[[candidates[0], top]]
            rows[top] *= ONE / rows[top, column]
            clear(top, column, range(top + 1, len(rows)))
            pivots.append(column)
    for top in reversed(range(len(pivots))):
        clear(top, pivots[top], range(top))
    return rows[: len(pivots)], pivots
