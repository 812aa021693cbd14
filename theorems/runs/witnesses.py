"""Exact proofs that steps are mean-square stable, or that one is not. docs/proofs/runs.md has the arguments.

For symmetric matrices P, one for each mode, one step back gives P′(mode) = Σ p Tᵀ P(mode′) T, with T = I + H(α). Let
L(α) P be the result of going back over all the steps of a period, which is one step for a rule that ignores the time.
Then G(α; P) = P − L(α) P is the expected fall of yᵀPy over a period.
"""

import copy
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat, fmpz, fmpz_mat

from theorems.linalg.numbers.arrays import ONE, Numbers, filled, nonzero, vector
from theorems.linalg.numbers.balls import from_balls, precision
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.integers import from_flint, integer_product, peak_bits, to_flint
from theorems.linalg.solve.spaces import row_space
from theorems.linalg.spectra.definiteness import definiteness
from theorems.runs.float_witnesses import WholeFloats
from theorems.runs.long_periods import Squares, back_matrix, factors_of, product_of
from theorems.runs.memory import require_memory
from theorems.runs.modes import Modes
from theorems.runs.step_form import Phases, period_of

EXACT_UNKNOWNS = 400
EXACT_PERIOD = 8
"""Over a longer period L(α) P is bounded from above, and not computed, to decide one step."""
_BITS = 128


@dataclass(frozen=True, eq=False)
class Contraction:
    """Every step α > 0 from `low` to `high` is mean-square stable. A `high` of None is no end.

    `matrices` are P₀ … Pₖ, each an array of integers indexed by mode, row and column, and Pₖ ≻ 0. As u runs over the
    numbers from 0 up, α = (low + u · high)/w with w = 1 + u; or, with no end, α = low · (1 + u) and w = 1. For a period
    of K steps whose matrices have the divisor q and the degree D,

        (w^D q(α))^2K G(α; Σ uʳ Pᵣ)

    is a polynomial in u. Its coefficients are positive definite, though they may be 0 away from an end that is a step.
    One step has k = 0, and needs only G(α; P₀) ≻ 0.
    """

    low: fmpq
    high: fmpq | None
    matrices: tuple[Numbers, ...] | WholeFloats

    def covers(self, step: fmpq) -> bool:
        return self.low <= step and (self.high is None or step <= self.high)


@dataclass(frozen=True, eq=False)
class Expansion:
    """The step is not mean-square stable: the second moments have spectral radius `rate` ≥ 1 or more in a period.

    G(step; P) + (rate − 1) P ⪰ 0 in every mode, and yet vectorᵀ P(mode) vector < 0. All are integers.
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


@cache
def _interpolation(count: int) -> fmpq_mat:
    """Takes the values of a polynomial at 0, 1, … count − 1 to its coefficients."""
    return fmpq_mat([[node**power for power in range(count)] for node in range(count)]).inv()


_Jump = Callable[[int], fmpz_mat]
"""Gives T for a kind of move, times a unit that clears the denominators."""


class WitnessChecker:
    """Checks proposals in whole numbers, on modes whose matrices are H."""

    def __init__(self, modes: Modes) -> None:
        self.modes, self.phases = modes, modes.form.phases
        self._identity = to_flint(np.eye(modes.size, dtype=np.int64))
        self._squares = lru_cache(maxsize=1)(self._squares_in_balls)

    def with_phases(self, phases: Phases) -> "WitnessChecker":
        """The same variants in another order or number. The two checkers share their squares."""
        _ = self._terms, self._moves
        other = copy.copy(self)
        other.phases = phases
        return other

    @cached_property
    def _terms(self) -> dict[tuple[int, int], list[tuple[int, fmpz_mat]]]:
        """For each variant and kind of move, the function and the numerators of each term."""
        form, numerators = self.modes.form, self.modes.matrices.written_out.numerators
        require_memory(2 * numerators.size, peak_bits(numerators))
        found = defaultdict(list)
        columns = (form.variant.tolist(), form.kind.tolist(), form.function.tolist(), map(to_flint, numerators))
        for variant, kind, function, matrix in zip(*columns, strict=True):
            found[variant, kind].append((function, matrix))
        return found

    @cached_property
    def _moves(self) -> list[tuple[int, dict[int, list[tuple[int, int]]]]]:
        """For each mode, a denominator of its chances; and for each kind of move, the chance of each mode′."""
        modes = self.modes
        grouped: list[dict[int, list[tuple[int, fmpq]]]] = [defaultdict(list) for _ in range(modes.count)]
        columns = (modes.source.tolist(), modes.kind.tolist(), modes.destination.tolist(), modes.probability)
        for source, kind, goal, chance in zip(*columns, strict=True):
            grouped[source][kind].append((goal, chance))
        found = []
        for groups in grouped:
            bottom = math.lcm(*(int(p.q) for moves in groups.values() for _, p in moves))
            found.append((bottom, {kind: [(goal, int(p * bottom)) for goal, p in own] for kind, own in groups.items()}))
        return found

    def _jumps(self, step: fmpq) -> tuple[dict[int, _Jump], int]:
        """For each variant; and their unit."""
        bottom = self.modes.matrices.written_out.denominator
        factors = Block.of(vector(value / bottom for value in self.modes.form.values(step)))
        whole, still = list(map(fmpz, factors.numerators)), self._identity * factors.denominator

        def jump(variant: int, kind: int) -> fmpz_mat:
            return sum((matrix * whole[function] for function, matrix in self._terms[variant, kind]), still)

        jumps = {variant: partial(jump, variant) for variant, _ in self.phases}
        # They are worth keeping only if a period uses them again.
        kept: dict[int, _Jump] = {
            variant: cache(own) if len(self.phases) > 1 else own for variant, own in jumps.items()
        }
        return kept, factors.denominator

    def _one_back(self, costs: list[fmpz_mat], jump: _Jump) -> Iterator[tuple[fmpz_mat, int]]:
        """For each mode in turn, Σ p Tᵀ P(mode′) T times the square of the unit, and over a denominator."""
        for bottom, groups in self._moves:
            total = fmpz_mat(self.modes.size, self.modes.size)
            for kind, ((first, share), *others) in groups.items():
                ahead, matrix = sum((costs[goal] * chance for goal, chance in others), costs[first] * share), jump(kind)
                total += matrix.transpose() * (ahead * matrix)
            yield total, bottom

    def _falls(self, matrix: Numbers, step: fmpq, rate: fmpq = ONE) -> tuple[Iterator[fmpz_mat], int]:
        """G + (rate − 1) P for each mode in turn, and the scale by which they are all too large.

        Each mode also has a positive scale of its own, which is the same for every step and P.
        """
        require_memory(matrix.size, peak_bits(matrix))
        (jumps, unit), own = self._jumps(step), list(map(to_flint, matrix))
        first, *later = (variant for variant, length in self.phases for _ in range(length))
        common = math.lcm(*(bottom for bottom, _ in self._moves)) if later else 1
        costs, scale = own, unit**2 * (unit**2 * common) ** len(later)
        for variant in reversed(later):
            costs = [total * (common // bottom) for total, bottom in self._one_back(costs, jumps[variant])]
        pairs = zip(own, self._one_back(costs, jumps[first]), strict=True)
        falls = (here * (rate.p * scale * bottom) - total * rate.q for here, (total, bottom) in pairs)
        return falls, scale * int(rate.q)

    def _least_falls(self, matrix: Numbers, step: fmpq, rate: fmpq = ONE) -> Iterator[fmpz_mat]:
        """For each mode, a positive multiple of a matrix that is ⪯ G + (rate − 1) P, and close to it."""
        period, size = period_of(self.phases), self.modes.size
        if period <= EXACT_PERIOD:
            return self._falls(matrix, step, rate)[0]
        stepping = period * sum(len(groups) for _, groups in self._moves) * (4 * size**3 + 1000)
        squaring = self.unknowns**3 * period.bit_length() * len(self.phases) // 2
        bound, scale = (self._stepped if stepping < squaring else self._squared)(matrix, step)
        return (to_flint(here) * (rate.p * scale) - most * rate.q for here, most in zip(matrix, bound, strict=True))

    def _stepped(self, matrix: Numbers, step: fmpq) -> tuple[list[fmpz_mat], int]:
        """Matrices ⪰ L(α) P, over a scale. A step back keeps the order ⪰, so it is enough to round each one up.

        Errors below 1 in the entries of an n × n matrix are outweighed by nI.
        """
        (jumps, unit), size = self._jumps(step), self.modes.size
        costs, allowance = [to_flint(own) * 2**_BITS for own in matrix], self._identity * size

        def rounded_up(total: fmpz_mat, bottom: fmpz) -> fmpz_mat:
            return fmpz_mat(size, size, [entry // bottom for entry in total.entries()]) + allowance

        for variant, length in reversed(self.phases):
            for _ in range(length):
                totals = self._one_back(costs, jumps[variant])
                costs = [rounded_up(total, fmpz(bottom * unit**2)) for total, bottom in totals]
        return costs, 2**_BITS

    def _squared(self, matrix: Numbers, step: fmpq) -> tuple[list[fmpz_mat], int]:
        """The same, from an enclosure by repeated squaring."""
        entries = matrix[:, *np.triu_indices(self.modes.size)].reshape(-1, 1)
        with precision(_BITS):
            factors = factors_of(self.phases, self._squares(step))
            found = from_balls(product_of(*factors, arb_mat(to_flint(entries))))
        allowance = self._identity * (self.modes.size * found.radii.max())
        return [to_flint(own) + allowance for own in self.unpacked(found.numerators)], found.denominator

    def _squares_in_balls(self, step: fmpq) -> dict[int, Squares[arb_mat]]:
        """For each variant, those of the matrix of one step back."""
        (jumps, unit), chances, found = self._jumps(step), Block.of(self.modes.probability), {}
        for variant, jump in jumps.items():
            matrices = np.array([from_flint(jump(kind)) for kind in range(self.modes.kinds)])
            whole = to_flint(back_matrix(self.modes, matrices, chances.numerators, integer_product))
            found[variant] = Squares(arb_mat(whole) / arb(fmpz(chances.denominator * unit**2)))
        return found

    def _coefficients(
        self, low: fmpq, high: fmpq | None, matrices: tuple[Numbers, ...]
    ) -> Iterator[list[fmpz_mat] | None]:
        """For each mode in turn, those of the polynomial of a `Contraction`, from its values at u = 0, 1, …

        One None takes their place if the rule is not defined at such a step.
        """
        form, twice, size = self.modes.form, 2 * period_of(self.phases), self.modes.size
        count, stack = twice * form.degree + len(matrices), np.array(matrices)
        powers = np.array([[node**power for power in range(len(matrices))] for node in range(count)], dtype=object)
        values = integer_product(powers, stack.reshape(len(stack), -1)).reshape(count, *stack.shape[1:])
        scales, falls = fmpq_mat(count, count), []
        for node in range(count):
            step, w = (low * (1 + node), 1) if high is None else ((low + node * high) / (1 + node), 1 + node)
            if not form.defined_at(step):
                yield None
                return
            own, scale = self._falls(values[node], step)
            scales[node, node] = (w**form.degree * form.divisor(step)) ** twice / scale
            falls.append(own)
        to_coefficients = (_interpolation(count) * scales).numer_denom()[0]
        for of_one_mode in zip(*falls, strict=True):
            rows = (to_coefficients * fmpz_mat([fall.entries() for fall in of_one_mode])).tolist()
            yield [fmpz_mat(size, size, row) for row in rows]

    def contraction(self, low: fmpq, high: fmpq | None, matrices: tuple[Numbers, ...]) -> Contraction | None:
        """None unless the matrices meet the conditions of a `Contraction`."""

        def positive(coefficients: list[fmpz_mat] | None) -> bool:
            if coefficients is None or (low and coefficients[0].is_zero()) or (high and coefficients[-1].is_zero()):
                return False
            return all(own.is_zero() or _definite(own) for own in coefficients)

        if not all(_definite(to_flint(matrix)) for matrix in matrices[-1]) or not (low or high):
            return None
        if low == high:
            holds = all(map(_definite, self._least_falls(matrices[-1], low)))
        else:
            holds = all(map(positive, self._coefficients(low, high, matrices)))
        return Contraction(low, high, matrices) if holds else None

    def expansion(self, step: fmpq, rate: fmpq, matrix: Numbers, mode: int, falls: bool = False) -> Expansion | None:
        """None unless P meets the conditions of an `Expansion`. It should have a negative direction in `mode`.

        `falls` says that the condition on G has been proved already.
        """
        found = definiteness(Block(matrix[mode]))
        if found.semidefinite or found.vector is None:
            return None
        if falls or all(fall.is_zero() or _definite(fall) for fall in self._least_falls(matrix, step, rate)):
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

    def matrix(self, step: fmpq) -> Numbers:
        """That of `_falls`, on those entries. Only a small system can afford it."""
        upper, images = np.triu_indices(self.modes.size), []
        for unit in Block.identity(self.unknowns).numerators:
            falls, _ = self._falls(self.unpacked(unit), step)
            images.append(np.concatenate([from_flint(fall)[upper] for fall in falls]))
        return np.array(images, dtype=object).T

    def outright(self, step: fmpq) -> Contraction | Expansion | None:
        """By solving G(α; P) = tI exactly, for a small system. That settles a step on the boundary too."""
        period = period_of(self.phases)
        if self.unknowns * period > EXACT_UNKNOWNS or period > EXACT_PERIOD:
            return None
        system = np.column_stack([self.matrix(step), -self.identity])
        solution = row_space(Block(system)).kernel.numerators[:, 0]
        matrix = self.unpacked(solution[:-1])
        # If t = 0 then P is a fixed point, and so is −P.
        for candidate in (matrix,) if solution[-1] else (matrix, -matrix):
            for mode in np.flatnonzero(nonzero(candidate).any(axis=(1, 2))).tolist():
                if found := self.expansion(step, ONE, candidate, mode):
                    return found
        return self.contraction(step, step, (matrix,))
