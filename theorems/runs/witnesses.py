"""Exact proofs that steps are mean-square stable, or that one is not. docs/proofs/runs.md has the arguments.

For symmetric matrices P, one for each mode, and T(α) = I + αH, let

    G(a, b; P)(mode) = P(mode) − Σ p (T(a)ᵀ P(mode′) T(b) + T(b)ᵀ P(mode′) T(a)) / 2.

So G(α, α; P) is the expected fall of yᵀPy in one step.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq, fmpz_mat

from theorems.linalg.numbers.arrays import ONE, Numbers, filled, nonzero
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.integers import from_flint, peak_bits, to_flint
from theorems.linalg.solve.spaces import row_space
from theorems.linalg.spectra.definiteness import definiteness
from theorems.runs.memory import require_memory
from theorems.runs.modes import Modes

EXACT_UNKNOWNS = 400


@dataclass(frozen=True, eq=False)
class Contraction:
    """Every step α > 0 from `low` to `high` is mean-square stable.

    `matrices` are P₀ … Pₖ, each an array of integers indexed by mode, row and column. Pₖ ≻ 0, and for r = 0 … k + 2

        G(low, low; Pᵣ) + 2 G(low, high; Pᵣ₋₁) + G(high, high; Pᵣ₋₂) ≻ 0,

    leaving out the terms that do not exist; but with low = 0 the sum for r = 0 is 0. One step has k = 0.
    """

    low: fmpq
    high: fmpq
    matrices: tuple[Numbers, ...]


@dataclass(frozen=True, eq=False)
class Expansion:
    """The step is not mean-square stable: the second moments have spectral radius `rate` ≥ 1 or more.

    G(step, step; P) + (rate − 1) P ⪰ 0 in every mode, and yet vectorᵀ P(mode) vector < 0. All are integers.
    """

    step: fmpq
    rate: fmpq
    matrix: Numbers
    mode: int
    vector: Numbers


def _definite(matrix: fmpz_mat) -> bool:
    """Without exchanges of rows, the pivots of fraction-free elimination are the leading minors."""
    exchanges, _, _, upper = matrix.fflu()
    return bool(exchanges.is_one()) and all(upper[row, row] > 0 for row in range(matrix.nrows()))


class WitnessChecker:
    """Checks proposals in whole numbers, on modes whose matrices are H."""

    def __init__(self, modes: Modes) -> None:
        self.modes = modes

    @cached_property
    def _moves(self) -> list[tuple[int, list[tuple[fmpz_mat, fmpz_mat, list[tuple[int, int]]]]]]:
        """For each mode, a denominator of its chances; and for each H, its transpose and the chance of each mode′."""
        modes = self.modes
        require_memory(2 * modes.matrices.numerators.size, peak_bits(modes.matrices.numerators))
        matrices = [(x, x.transpose()) for x in map(to_flint, modes.matrices.numerators)]
        grouped: list[dict[int, list[tuple[int, fmpq]]]] = [defaultdict(list) for _ in range(modes.count)]
        for source, kind, *move in zip(modes.source, modes.kind, modes.destination, modes.probability, strict=True):
            grouped[source][kind].append(tuple(move))
        found = []
        for groups in grouped:
            bottom = math.lcm(*(int(p.q) for moves in groups.values() for _, p in moves))
            whole = {kind: [(goal, int(p * bottom)) for goal, p in moves] for kind, moves in groups.items()}
            found.append((bottom, [(*matrices[kind], moves) for kind, moves in whole.items()]))
        return found

    def _falls(self, matrix: Numbers, low: fmpq, high: fmpq, rate: fmpq = ONE) -> Iterator[list[fmpz_mat]]:
        """For each mode in turn, G + (rate − 1) P at (low, low), (low, high) and (high, high), the second doubled.

        With A = Σ p P(mode′) for each H, G(a, b) = P − ΣA − (a + b)/2 · Σ(AH + HᵀA) − ab · ΣHᵀAH. Each mode has its own
        positive scale, which clears the denominators.
        """
        steps = [step / self.modes.matrices.denominator for step in (low, high)]
        unit = steps[0].q.lcm(steps[1].q) * rate.q
        a, b = ((step * unit).p for step in steps)
        require_memory(matrix.size, peak_bits(matrix))
        own, zero = list(map(to_flint, matrix)), fmpz_mat(self.modes.size, self.modes.size)
        for here, (bottom, groups) in zip(own, self._moves, strict=True):
            plain = once = twice = zero
            for increment, transposed, moves in groups:
                ahead = sum((own[goal] * chance for goal, chance in moves[1:]), own[moves[0][0]] * moves[0][1])
                product = ahead * increment
                plain, once, twice = plain + ahead, once + product, twice + transposed * product
            plain, once = here * (rate * unit**2 * bottom).p - plain * unit**2, (once + once.transpose()) * unit
            ends = [plain - once * step - twice * step**2 for step in (a, b)]
            yield [ends[0], plain * 2 - once * (a + b) - twice * (2 * a * b), ends[1]]

    def contraction(self, low: fmpq, high: fmpq, matrices: tuple[Numbers, ...]) -> Contraction | None:
        """None unless the matrices meet the conditions of a `Contraction`."""
        if not all(_definite(to_flint(matrix)) for matrix in matrices[-1]):
            return None
        for falls in zip(*(self._falls(matrix, low, high) for matrix in matrices), strict=True):
            for power in range(len(matrices) + 2 if low < high else 1):
                first, *rest = (fall[power - at] for at, fall in enumerate(falls) if 0 <= power - at <= 2)
                if not (first.is_zero() if power == 0 and not low else _definite(sum(rest, first))):
                    return None
        return Contraction(low, high, matrices)

    def expansion(self, step: fmpq, rate: fmpq, matrix: Numbers, mode: int) -> Expansion | None:
        """None unless P meets the conditions of an `Expansion`. It should have a negative direction in `mode`."""
        found = definiteness(Block(matrix[mode]))
        if found.semidefinite or found.vector is None:
            return None
        if all(fall.is_zero() or _definite(fall) for fall, *_ in self._falls(matrix, step, step, rate)):
            return Expansion(step, rate, matrix, mode, found.vector)
        return None

    @property
    def unknowns(self) -> int:
        """The number of entries on and above the diagonals of a P."""
        return self.modes.count * self.modes.size * (self.modes.size + 1) // 2

    @property
    def identity(self) -> Numbers:
        """I in each mode, as the entries on and above the diagonal."""
        return np.tile(np.equal(*np.triu_indices(self.modes.size)), self.modes.count).astype(int).astype(object)

    def unpacked(self, entries: Numbers) -> Numbers:
        """The symmetric matrices that have these entries on and above their diagonals."""
        count, size = self.modes.count, self.modes.size
        (rows, columns), matrix = np.triu_indices(size), filled((count, size, size), 0)
        matrix[:, rows, columns] = matrix[:, columns, rows] = entries.reshape(count, -1)
        return matrix

    def matrices(self, low: fmpq, high: fmpq) -> Numbers:
        """The three maps of `_falls`, on those entries. Only a small system can afford them."""
        upper, images = np.triu_indices(self.modes.size), []
        for unit in Block.identity(self.unknowns).numerators:
            falls = zip(*self._falls(self.unpacked(unit), low, high), strict=True)
            images.append([np.concatenate([from_flint(fall)[upper] for fall in by_mode]) for by_mode in falls])
        return np.array(images, dtype=object).transpose(1, 2, 0)

    def outright(self, step: fmpq) -> Contraction | Expansion | None:
        """By solving G(α, α; P) = tI exactly, for a small system. That settles a step on the boundary too."""
        if self.unknowns > EXACT_UNKNOWNS:
            return None
        system = np.column_stack([self.matrices(step, step)[0], -self.identity])
        solution = row_space(Block(system)).kernel.numerators[:, 0]
        matrix = self.unpacked(solution[:-1])
        # If t = 0 then P is a fixed point, and so is −P.
        for candidate in (matrix,) if solution[-1] else (matrix, -matrix):
            for mode in np.flatnonzero(nonzero(candidate).any(axis=(1, 2))).tolist():
                if found := self.expansion(step, ONE, candidate, mode):
                    return found
        return self.contraction(step, step, (matrix,))
