"""Solving (I − N) x = y and its transpose for a sparse N, with one solver for each arithmetic.

`Arithmetic.resolvent` chooses among them. The solvers that give enclosures in integers need N ≥ 0.
"""

from abc import ABC, abstractmethod
from functools import cached_property, partial

import numpy as np

from theorems.errors import ConsistencyError, ScaleError, UndecidedError
from theorems.linalg.numbers.arrays import ONE, Numbers, filled
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.integers import bit_lengths, column_peaks, peak_bits, scaled_floats, times
from theorems.linalg.solve import dense
from theorems.linalg.solve.elimination import Elimination
from theorems.linalg.solve.error_bounds import BoundedSolver
from theorems.linalg.solve.floating import FloatSolver
from theorems.linalg.solve.lifting import Lifter
from theorems.linalg.solve.reconstruction import precisions, rationalize
from theorems.linalg.solve.sparse import Sparse

_FLINT_UP_TO = 40
FLINT_FALLBACK_UP_TO = 4000
_LIFTING_ENTRY_BITS = 900
_SPARE_BITS = 192
_EXACT_COLUMNS = 8
_MANY_ENTRIES = 2000


class Resolvent(ABC):
    """(I − N)⁻¹ for a sparse matrix N. The inverse must exist."""

    def __init__(self, matrix: Sparse) -> None:
        self.matrix = matrix

    def solve(self, right: Block, transposed: bool = False) -> Block:
        """The x with x = right + Nx, or with x = right + Nᵀx. `right` is a vector, or has a column for each system."""
        if not len(self.matrix.rows) or (right.exact and right.may_be_zero()):
            return right
        if len(right.shape) == 1:
            return self._solve(right.column, transposed)[:, 0]
        return self._solve(right, transposed)

    @abstractmethod
    def _solve(self, right: Block, transposed: bool) -> Block:
        """The same for a matrix `right`, where neither it nor N is 0."""


class FloatResolvent(Resolvent):
    """Solves in floats, and then bounds the error of each entry."""

    def __init__(self, matrix: Sparse, uneven: bool) -> None:
        super().__init__(matrix)
        self.uneven = uneven

    @cached_property
    def _solver(self) -> BoundedSolver:
        return BoundedSolver(self.matrix, self.uneven)

    def _solve(self, right: Block, transposed: bool) -> Block:
        return self._solver.solve(right, transposed)


class BallResolvent(Resolvent):
    """Eliminates in ball arithmetic, which keeps each entry accurate however ill-conditioned the system is."""

    @cached_property
    def _solver(self) -> Elimination:
        return Elimination(self.matrix)

    def _solve(self, right: Block, transposed: bool) -> Block:
        return self._solver.solve(right, transposed)


class _IntegerResolvent(Resolvent):
    """Works on A = S(I − N), where the diagonal matrix S clears the denominators of each row.

    Then x = A⁻¹Sy, and for the transpose x = SA⁻ᵀy.
    """

    def _solve(self, right: Block, transposed: bool) -> Block:
        scales = Block(self.matrix.integer_form[1]).column
        if transposed:
            solution = self._solve_in_integers(right, transposed) * scales
        else:
            solution = self._solve_in_integers(right * scales, transposed)
        return solution.reduced().trimmed()

    @abstractmethod
    def _solve_in_integers(self, right: Block, transposed: bool) -> Block:
        """A⁻¹ right, or A⁻ᵀ right."""

    @cached_property
    def _system(self) -> Sparse:
        """A."""
        integers, scales = self.matrix.integer_form
        return integers.identity_minus(scales)

    def _integers(self, transposed: bool) -> Sparse:
        return self._system.T if transposed else self._system

    @cached_property
    def _exponent(self) -> int:
        """The length of A's longest entry. Floats work on A / 2^exponent."""
        return peak_bits(self._system.values)

    @cached_property
    def _floats(self) -> FloatSolver:
        return FloatSolver(self._system.with_values(scaled_floats(self._system.values, self._exponent)))


class ExactResolvent(_IntegerResolvent):
    """Finds fractions, by lifting where that is quicker than FLINT, and multiplies them back.

    With rational functions for entries it eliminates on the dense matrix.
    """

    def _solve(self, right: Block, transposed: bool) -> Block:
        if self.matrix.symbolic or right.symbolic:
            system = (self.matrix.T if transposed else self.matrix).identity_minus()
            solution = dense.solve(Block.of(system.dense() * ONE), right)
            assert solution is not None
            return solution
        if right.shape[1] > _EXACT_COLUMNS and right.numerators.size > _MANY_ENTRIES:
            # Lifting holds several copies of its solution, so a wide one is found in parts.
            parts = np.array_split(np.arange(right.shape[1]), -(-right.shape[1] // _EXACT_COLUMNS))
            return Block.beside([self.solve(right[:, columns], transposed) for columns in parts])
        return super()._solve(right, transposed)

    def _solve_in_integers(self, right: Block, transposed: bool) -> Block:
        matrix, solution = self._integers(transposed), None
        if matrix.size > _FLINT_UP_TO and self._exponent < _LIFTING_ENTRY_BITS:
            try:
                solution = self._lifted(right.numerators, transposed)
            except UndecidedError:
                if matrix.size > FLINT_FALLBACK_UP_TO:
                    raise
        if solution is None or not self._solves(solution, right.numerators, transposed):
            solution = dense.solve(Block(matrix.dense()), Block(right.numerators))
            if solution is None or not self._solves(solution, right.numerators, transposed):
                raise ConsistencyError("an exact solution does not multiply back")
        return solution * Block(filled(1, 1), right.denominator)

    def _solves(self, solution: Block, right: Numbers, transposed: bool) -> bool:
        """Whether A @ solution = right exactly, or the same with Aᵀ."""
        image = self._integers(transposed).integer_product(solution.numerators)
        return bool((image == times(right, solution.denominator)).all())

    def _lifter(self, right: Numbers, transposed: bool) -> Lifter:
        return Lifter(
            self._integers(transposed), partial(self._floats.solve, transposed=transposed), self._exponent, right
        )

    @cached_property
    def _denominator(self) -> int:
        """The denominator of one generic solution, which clears every other but for a small factor."""
        probe = np.random.default_rng(0).integers(1 << 16, size=(self.matrix.size, 1)).astype(object)
        lifter = self._lifter(probe, transposed=False)
        for bits in precisions(2 * self._floats.determinant_bits(self._exponent)):
            approximations, precision = lifter.approximation(bits)
            solution = rationalize(approximations, precision)
            if solution is not None and self._solves(solution, probe, transposed=False):
                return solution.denominator
        raise UndecidedError("the denominator of an exact solution")

    def _lifted(self, right: Numbers, transposed: bool) -> Block | None:
        """A proposal for A⁻¹ right. Times the generic denominator it is nearly whole, so few digits reveal it."""
        cleared = times(right, self._denominator)
        solution = rationalize(*self._lifter(cleared, transposed).approximation(_SPARE_BITS))
        return None if solution is None else Block(solution.numerators, solution.denominator * self._denominator)


class FixedPointResolvent(_IntegerResolvent):
    """Refines a float solution x to about `bits` digits. Its error is at most ‖A⁻¹‖∞ · ‖y − Ax‖∞ in each column."""

    def __init__(self, matrix: Sparse, bits: int) -> None:
        super().__init__(matrix)
        self.bits = bits
        self._inverse_norms: dict[bool, tuple[int, int]] = {}

    def _solve_in_integers(self, right: Block, transposed: bool) -> Block:
        bits = self.bits
        lengths = bit_lengths(right.peaks)[0].astype(np.int64)
        shortest = int(min(lengths[lengths > 0], default=0))
        shift = max(bits + self._exponent + self.matrix.size.bit_length() + 4 - shortest, 0)
        solution, residual = self._refined(right.numerators << shift if shift else right.numerators, transposed, bits)
        slack = column_peaks(residual) + (
            0 if right.radius is None else right.radius.max(axis=0, keepdims=True) << shift
        )
        top, bottom = self._inverse_norm(transposed)
        return Block(solution, right.denominator << shift, -(-slack * top // bottom))

    def _refined(self, right: Numbers, transposed: bool, bits: int) -> tuple[Numbers, Numbers]:
        """An integer x whose exact residual is `bits` shorter than the right-hand side, and that residual."""
        matrix, residual = self._integers(transposed), right
        solution = filled(right.shape, 0)
        lengths = bit_lengths(column_peaks(right))[0].astype(np.int64)
        wanted = np.maximum(lengths - bits, 0)
        stalls = 0
        while (unfinished := lengths > wanted).any():
            step = self._floats.solve(scaled_floats(residual, lengths) * unfinished, transposed)
            exponents = np.frexp(np.abs(step).max(axis=0))[1]
            mantissas = np.rint(np.ldexp(step, 52 - exponents)).astype(np.int64)
            shifts = lengths + exponents - 52 - self._exponent
            mantissas = mantissas >> np.clip(-shifts, 0, 63)
            image = matrix.integer_product(mantissas)
            if shifts.max() > 0:
                mantissas, image = (
                    part << np.maximum(shifts, 0).astype(object) for part in (mantissas.astype(object), image)
                )
            solution, residual = solution + mantissas, residual - image
            before, lengths = lengths, bit_lengths(column_peaks(residual))[0].astype(np.int64)
            stalls += bool((lengths > before - 2)[unfinished].all())
            if stalls > 2:
                raise ScaleError("a linear system too ill-conditioned for floats")
        return solution, residual

    def _inverse_norm(self, transposed: bool) -> tuple[int, int]:
        """A fraction that bounds ‖A⁻¹‖∞.

        A has no positive entry off its diagonal. If u > 0 and Au ≥ c > 0, then A⁻¹ ≥ 0 and so A⁻¹1 ≤ u / c.
        """
        if transposed not in self._inverse_norms:
            ones = filled((self.matrix.size, 1), 1 << (self._exponent + 64))
            positive, residual = self._refined(ones, transposed, bits=4)
            least = (ones - residual).min()
            if positive.min() <= 0 or least <= 0 or self.matrix.integer_form[0].values.min() < 0:
                raise ScaleError("a bound on the error of a linear solve")
            self._inverse_norms[transposed] = positive.max(), least
        return self._inverse_norms[transposed]
