"""The null space of a wide sparse table, where exact elimination would take minutes.

Floats propose which columns are independent and how the rest depend on them. Each dependence is then checked in
integers, and the independence by the definiteness of those columns' Gram matrix.
"""

from fractions import Fraction
from math import lcm

import numpy as np

from theorems.linalg.numbers.arrays import Floats, Numbers, filled, sum_by
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import Doubles, FloatArray
from theorems.linalg.numbers.integers import peak_bits
from theorems.linalg.numbers.tables import SparseTable
from theorems.linalg.solve.cholesky import is_definite

_LARGEST_DENOMINATOR = 1000


def proved_kernel(table: SparseTable) -> Numbers | None:
    """Rows of integers that are a basis of the vectors orthogonal to every row. None if floats do not find one."""
    from scipy.linalg import solve_triangular
    from scipy.linalg.lapack import dpstrf

    width, kinds = table.shape[1], Block.of(table.kinds, bits=200)
    if not (kinds.exact and table.codes.nnz) or kinds.length > 400:
        return None
    rows = Doubles.enclosing(SparseTable(table.codes, kinds.numerators))  # type: ignore[arg-type]
    gram = (rows.T @ rows).dense
    norms = np.sqrt(gram.mid.diagonal())
    norms[norms == 0] = 1
    factor, order, rank, _ = dpstrf(gram.mid / norms / norms[:, None], tol=1e-10)
    kept, free = order[:rank] - 1, order[rank:] - 1
    weights = solve_triangular(factor[:rank, :rank], factor[:rank, rank:]) * norms[free] / norms[kept, None]
    kernel = filled((len(free), width), 0)
    for row, column, combination in zip(kernel, free, weights.T, strict=True):
        row[kept], row[column] = _as_integers(-combination)
        if not _annuls(table, kinds, rows.mid, row):
            return None
    return kernel if is_definite(gram[np.ix_(kept, kept)]) else None


def _as_integers(floats: Floats) -> tuple[Numbers, int]:
    """The simple fractions nearest to some floats, as numerators and one denominator."""
    values, positions = np.unique(np.round(floats, 7), return_inverse=True)
    simple = [Fraction(value).limit_denominator(_LARGEST_DENOMINATOR) for value in values.tolist()]
    common = lcm(*(value.denominator for value in simple))
    return np.array([int(value * common) for value in simple], dtype=object)[positions], common


def _annuls(table: SparseTable, kinds: Block, floats: FloatArray, vector: Numbers) -> bool:
    """Whether table @ vector = 0 exactly. `floats` is the table with the numerators of its `kinds`, rounded."""
    if kinds.length + peak_bits(vector) + len(vector).bit_length() <= 53:
        # Every entry and partial sum is an integer below 2⁵³, so nothing is rounded.
        return not (floats @ vector.astype(float)).any()
    entries = table.codes.tocoo()
    return not sum_by(entries.row, kinds.numerators[entries.data] * vector[entries.col], len(table), zero=0).any()
