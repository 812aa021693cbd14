"""Sparse elimination without subtraction, after Grassmann, Taksar and Heyman, in ball arithmetic.

A pivot of I − N is not taken as 1 − N[k, k], but as the rest of row k plus its leak, 1 less the sum of the row, which
starts out exact. For a substochastic N every step then adds, multiplies or divides positive numbers, so each entry
keeps its relative accuracy whatever the condition of the system. The balls carry the proof for any N.
"""

from collections.abc import Iterator
from typing import NamedTuple

from flint import arb

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import sum_by, vector
from theorems.linalg.numbers.balls import BALL_BITS, Balls, precision
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.sparse import Sparse

MOST_PRODUCTS = 30_000_000
_TOO_DENSE = "a linear system that is beyond floats, and too dense to eliminate in long numbers"


class _Pivot(NamedTuple):
    """One state's pivot, and what was left of its row and column of N when it was eliminated."""

    state: int
    pivot: arb
    row: dict[int, arb]
    column: dict[int, arb]


class Elimination:
    """The factors of I − N, at the first of three precisions at which every pivot is sharp."""

    def __init__(self, matrix: Sparse) -> None:
        # Balls forget that errors are related, and so widen with each round: a dense core needs more digits.
        for bits in (BALL_BITS, 4 * BALL_BITS, 16 * BALL_BITS):
            with precision(bits):
                steps = list(_eliminated(matrix))
            if all(step.pivot.rel_accuracy_bits() > BALL_BITS // 2 for step in steps):
                self.steps, self.bits = steps, bits
                return
        raise UndecidedError("a bound on the error of a linear solve")

    def solve(self, right: Block, transposed: bool) -> Balls:
        """The x with x = right + Nx, or with Nᵀ, by substitution forwards and then backwards through the pivots."""
        if right.shape[1] * sum(len(step.row) + len(step.column) for step in self.steps) > 4 * MOST_PRODUCTS:
            raise UndecidedError(_TOO_DENSE)
        table = Balls.enclosing(right).entries
        unknowns = list(table[:, 0] if table.shape[1] == 1 else table)
        with precision(self.bits):
            for state, pivot, row, column in self.steps:
                unknowns[state] = share = unknowns[state] / pivot
                for other, entry in (row if transposed else column).items():
                    unknowns[other] = unknowns[other] + share * entry
            for state, pivot, row, column in reversed(self.steps):
                for other, entry in (column if transposed else row).items():
                    unknowns[state] = unknowns[state] + unknowns[other] * (entry / pivot)
        flat = unknowns if table.shape[1] == 1 else (entry for row in unknowns for entry in row)
        return Balls(vector(flat).reshape(table.shape))


def _eliminated(matrix: Sparse) -> Iterator[_Pivot]:
    """Remove each state k in turn, by N[i, j] += N[i, k] N[k, j] / pivot and leak[i] += N[i, k] leak[k] / pivot.

    It works in rounds of cheap states that are not neighbours, so that a chain of n states takes about log n rounds.
    """
    leaks = list(map(arb, 1 - sum_by(matrix.rows, matrix.values, matrix.size)))
    rows: list[dict[int, arb]] = [{} for _ in leaks]
    entering: list[set[int]] = [set() for _ in leaks]
    for tail, head, value in zip(matrix.rows.tolist(), matrix.columns.tolist(), matrix.values, strict=True):
        if tail != head:
            rows[tail][head] = arb(value)
            entering[head].add(tail)
    left, work = list(range(matrix.size)), 0
    while left:
        costs = {state: len(rows[state]) * len(entering[state]) for state in left}
        left.sort(key=costs.__getitem__)
        if work + sum(costs.values()) // 8 > MOST_PRODUCTS:
            raise UndecidedError(_TOO_DENSE)
        dearest, waiting = max(2 * costs[left[0]] + 4, costs[left[len(left) // 8]]), set()
        for state in left:
            if state in waiting or costs[state] > dearest:
                waiting.add(state)
                continue
            row, column = rows[state], {tail: rows[tail].pop(state) for tail in entering[state]}
            pivot = sum(row.values(), leaks[state])
            for head in row:
                entering[head].remove(state)
            for tail, entry in column.items():
                share, changed = entry / pivot, rows[tail]
                leaks[tail] += share * leaks[state]
                for head, onward in row.items():
                    if head in changed:
                        changed[head] += share * onward
                    elif head != tail:
                        changed[head] = share * onward
                        entering[head].add(tail)
            waiting.update(row, column)
            work += costs[state]
            yield _Pivot(state, pivot, row, column)
        left = sorted(waiting)
