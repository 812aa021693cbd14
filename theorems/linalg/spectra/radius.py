"""Whether a sparse matrix B ≥ 0 has spectral radius below 1.

It has if u > 0 and Bu < u, and it has not if x ≥ 0, x ≠ 0 and Bx ≥ x. Solving (I − B)u = 1 gives one or the other.
"""

from contextlib import suppress

import numpy as np

from theorems.errors import UndecidedError
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import ONE, filled, sum_by, to_floats
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve import dense
from theorems.linalg.solve.floating import FloatSolver
from theorems.linalg.solve.sparse import Sparse

_EXACT_UP_TO = 2000


def contracts(matrix: Sparse) -> bool:
    """Whether the spectral radius is below 1. Row sums settle most cases, then a float witness, then fractions."""
    totals = sum_by(matrix.rows, matrix.values, matrix.size)
    if (leaking := totals < 1).all():
        return True
    if (totals <= 1).all():
        return bool(Graph(matrix.size, matrix.columns, matrix.rows).reachable(leaking).all())
    system = matrix.identity_minus()
    if not matrix.symbolic:
        with suppress(UndecidedError):
            guess = FloatSolver(system.with_values(to_floats(system.values))).solve(np.ones((matrix.size, 1)))
            positive = bool((guess > 0).all())
            witness = Block.from_floats(guess if positive else np.maximum(-guess, 0))
            growth = (matrix.times(witness) - witness).numerators
            if positive and (growth < 0).all():
                return True
            if not positive and (growth >= 0).all() and not witness.may_be_zero():
                return False
    if matrix.size > _EXACT_UP_TO:
        raise UndecidedError("whether a trace has a finite mean")
    solution = dense.solve(Block.of(system.dense() * ONE), Block(filled(matrix.size, 1)))
    return solution is not None and bool((solution.values() > 0).all())
