"""Tables of exact numbers that are mostly zero, such as tile-coded features.

The functions here take either a `SparseTable` or an ordinary object array, and never make a sparse table dense.
"""

from functools import cached_property
from typing import Any, cast

import numpy as np
from flint import fmpq
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from theorems.errors import LimitError
from theorems.linalg.numbers.arrays import ZERO, Indices, Mask, Numbers, filled, nonzero
from theorems.linalg.numbers.integers import all_rational
from theorems.linalg.numbers.repeats import distinct

DENSE_ENTRIES = 50_000_000
SPARSE_FROM_WIDTH, SPARSE_FROM_ENTRIES = 64, 100_000


class SparseTable(NDArrayOperatorsMixin):
    """Entry (i, j) is kinds[codes[i, j]], where `codes` is SciPy's and only kinds[0] is 0.

    It stands in for a read-only array. Choosing rows keeps it sparse, and any other use works on a dense copy.
    """

    ndim = 2
    dtype = np.dtype(object)

    def __init__(self, codes: Any, kinds: Numbers) -> None:
        self.codes, self.kinds = codes, kinds

    @classmethod
    def of(cls, shape: tuple[int, int], rows: Indices, columns: Indices, values: Numbers) -> Numbers:
        """From fractions at distinct places. It is typed as the array that it stands in for."""
        from scipy.sparse import csr_array

        kept = nonzero(values)
        kinds, positions = distinct(values[kept])
        codes = csr_array((positions + 1, (rows[kept], columns[kept])), shape=shape)
        return cast(Numbers, cls(codes, np.append(filled(1), kinds)))

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.codes.shape[0]), int(self.codes.shape[1])

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def __len__(self) -> int:
        return self.shape[0]

    def holding(self, kinds: NDArray[np.generic]) -> Any:
        """SciPy's sparse matrix with the machine number kinds[k] wherever this table has its k-th kind."""
        return type(self.codes)((kinds[self.codes.data], self.codes.indices, self.codes.indptr), shape=self.shape)

    @cached_property
    def dense(self) -> Numbers:
        if self.size > DENSE_ENTRIES:
            raise LimitError(
                f"this needs the features as a full table, and its {self.size:,} entries are past the limit of "
                f"{DENSE_ENTRIES:,}."
            )
        return self.kinds[self.codes.toarray()]

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, int | np.integer):
            state = range(len(self))[index]
            row, span = filled(self.shape[1]), slice(*self.codes.indptr[state : state + 2])
            row[self.codes.indices[span]] = self.kinds[self.codes.data[span]]
            return row
        if isinstance(index, slice) or (isinstance(index, list | np.ndarray) and np.ndim(index) == 1):
            return SparseTable(self.codes[np.arange(len(self))[index]], self.kinds)
        if isinstance(index, tuple) and [type(part) for part in index] == [slice, slice]:
            return SparseTable(self.codes[index], self.kinds).dense
        return self.dense[index]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Numbers:
        return np.array(self.dense, dtype=dtype, copy=copy or None)

    def __array_ufunc__(self, function: np.ufunc, method: str, *operands: object, **options: object) -> object:
        return getattr(function, method)(*(x.dense if isinstance(x, SparseTable) else x for x in operands), **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        return getattr(self.dense, name)


def is_worth_keeping_sparse(shape: tuple[int, ...], stored: int) -> bool:
    """Whether a table with so many entries other than 0 is wide, large and empty enough for that."""
    entries = shape[0] * shape[1]
    return shape[1] >= SPARSE_FROM_WIDTH and entries >= max(SPARSE_FROM_ENTRIES, 8 * stored)


def thinned(table: Numbers) -> Numbers:
    """A table of fractions in sparse form, if that is worth it. Any other table is returned as it is."""
    if isinstance(table, SparseTable) or not is_worth_keeping_sparse(table.shape, 0):
        return table
    kinds, positions = distinct(table)
    if not all_rational(kinds):
        return table
    places = np.nonzero(nonzero(kinds)[positions])
    worth_it = is_worth_keeping_sparse(table.shape, len(places[0]))
    return SparseTable.of((len(table), table.shape[1]), places[0], places[1], table[places]) if worth_it else table


def entry_kinds(table: Numbers) -> Numbers:
    """Every number in a table, and few of them twice."""
    if isinstance(table, SparseTable):
        used = np.bincount(table.codes.data, minlength=len(table.kinds)) > 0
        used[0] = table.codes.nnz < table.size
        return table.kinds[used]
    return distinct(table)[0]


def largest_size(table: Numbers) -> fmpq:
    """max |entry| over the whole table."""
    return max(abs(entry_kinds(table)), default=ZERO)


def largest_by_row(table: Numbers) -> Numbers:
    """max |entry| in each row."""
    if not isinstance(table, SparseTable):
        return abs(table).max(axis=1)
    order = np.argsort(sizes := abs(table.kinds), kind="stable")
    return sizes[order][table.holding(np.argsort(order)).max(axis=1).toarray().ravel()]


def nonzero_rows(table: Numbers) -> Mask:
    """The rows that have an entry other than 0."""
    if isinstance(table, SparseTable):
        return np.diff(table.codes.indptr) > 0
    found = nonzero(table[:, 0])
    found[~found] = nonzero(table[~found]).any(axis=1)
    return found
