"""Square systems Ax = y of the size of the features, in any arithmetic.

`solve` takes the route that fits its blocks: elimination or interpolation for rational functions, a verified inverse
for floats, balls for other enclosures, and FLINT or lifting for fractions, whose entries may run to many thousands of
digits.
"""

from functools import reduce
from math import isqrt

import numpy as np
from flint import arb_mat, fmpq_mat, fmpz, fmpz_mat

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import Numbers, vector
from theorems.linalg.numbers.balls import from_balls, precision, to_balls
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import Doubles
from theorems.linalg.numbers.integers import from_flint, peak_bits, times, to_flint
from theorems.linalg.solve import interpolation
from theorems.linalg.solve.error_bounds import solve_dense
from theorems.linalg.solve.interpolation import has_one_parameter
from theorems.linalg.solve.reconstruction import precisions, rationalize
from theorems.linalg.solve.spaces import eliminate, has_full_column_rank

_LIFTING_FROM_BITS = 600
_INTERPOLATING_FROM = 2


def solve(matrix: Block, right: Block) -> Block | None:
    """The x with matrix @ x = right, or None if the matrix is singular. Enclosures that cannot tell raise."""
    if len(right.shape) == 1:
        solution = solve(matrix, right.column)
        return None if solution is None else solution[:, 0]
    if not len(matrix):
        return right.midpoint()
    if matrix.symbolic or right.symbolic:
        return _symbolically(matrix, right)
    if isinstance(matrix, Doubles) or isinstance(right, Doubles):
        return solve_dense(Doubles.enclosing(matrix), Doubles.enclosing(right).dense)
    if not (matrix.exact and right.exact):
        return _enclosed(matrix, right)
    return _in_fractions(matrix, right)


def _symbolically(matrix: Block, right: Block) -> Block | None:
    """By reducing the rows [A, y] to [I, x], or by Cramer's rule where there is one parameter."""
    size = len(matrix)
    rows = Block.beside([matrix, right]).values()
    if size > _INTERPOLATING_FROM and has_one_parameter(rows) and (found := interpolation.solve(rows)) is not None:
        return Block.of(found)
    reduced, pivots = eliminate(rows)
    return Block.of(reduced[:, size:]) if pivots == list(range(size)) else None


def _in_fractions(matrix: Block, right: Block) -> Block | None:
    """The exact solution. Over one denominator, A and y are integers."""
    size, system = len(matrix), Block.beside([matrix, right]).numerators
    left, target = system[:, :size], system[:, size:]
    if not has_full_column_rank(left) and to_flint(left).rank() < size:
        return None
    if not target.astype(bool).any():
        return Block(target)
    if size <= 3 or peak_bits(left) <= _LIFTING_FROM_BITS:
        return _with_flint(left, target)
    # Bringing the two sides to one denominator can leave a long factor in all of the matrix.
    content = reduce(fmpz.gcd, map(fmpz, left.flat))
    left = vector(int(entry // content) for entry in left.flat).reshape(left.shape)
    if (solution := _lifted(left, target)) is None:
        solution = _with_flint(left, target)
    divided = Block(solution.numerators, int(content)).reduced()
    return Block(divided.numerators, times(solution.denominator, divided.denominator))


def _with_flint(matrix: Numbers, right: Numbers) -> Block:
    """A⁻¹y for integer arrays, with A nonsingular."""
    numerators, denominator = fmpq_mat(to_flint(matrix)).solve(fmpq_mat(to_flint(right))).numer_denom()
    return Block(from_flint(numerators), int(denominator))


def _enclosed(matrix: Block, right: Block) -> Block:
    """An enclosure of A⁻¹y, in balls with a few more digits than A and y are known to."""
    known = max(part.length - peak_bits(part.radii) for part in (matrix, right) if not part.exact)
    # Rows of one size let pivoting work where some features are far rarer than others.
    lengths = matrix.row_lengths.astype(object)[:, None]
    factors = 1 << (lengths.max() - lengths)
    matrix, right = (x.scaled_exactly(factors) for x in (matrix, right))
    with precision(max(known, 0) + 64):
        try:
            return from_balls(to_balls(matrix).solve(to_balls(right), algorithm="precond"))
        except ZeroDivisionError:
            raise UndecidedError("whether a matrix is singular") from None


def _lifted(matrix: Numbers, right: Numbers) -> Block | None:
    """A⁻¹y for long integers, or None if the digits reveal no fraction.

    With R ≈ A⁻¹ and β = 2^step, each round takes digit = ⌊βRr⌋ and then the residual r ← βr − A · digit. The steps are
    half as long as the entries, where FLINT's solvers would take one word at a time.
    """
    length = peak_bits(matrix)
    step = max(length // 2, 256)
    left, residual = to_flint(matrix), _entries(to_flint(right))
    inverse, exponent = _approximate_inverse(matrix, step + max(peak_bits(right) - length, 0))
    # The low digits of the residual cannot reach the next digit of the solution.
    ignored = max(exponent - step - max(entry.bit_length() for entry in inverse.entries()) - 32, 0)
    digits: list[Numbers] = []
    hadamard = sum(peak_bits(row) + len(row).bit_length() // 2 for row in matrix)
    for bits in [*precisions(2 * (hadamard - (len(matrix) - 1) * _shared_bits(matrix))), 2 * hadamard + 512]:
        while len(digits) * step < bits:
            digit = _entries(inverse * to_flint(residual >> ignored)) >> (exponent - step - ignored)
            residual = (residual << step) - _entries(left * to_flint(digit))
            digits.append(digit)
        solution = rationalize(_joined(digits, step), len(digits) * step)
        if solution is not None and left * to_flint(solution.numerators) == to_flint(right) * solution.denominator:
            return solution
    return None


def _entries(matrix: fmpz_mat) -> Numbers:
    """The entries as FLINT's own integers. Converting long ones at every step would cost more than the step."""
    return vector(matrix.entries()).reshape(matrix.nrows(), matrix.ncols())


def _shared_bits(matrix: Numbers) -> int:
    """The length of a factor common to the 2 × 2 minors, a power of which cancels from the solution. Only a guess."""
    first, second = (to_flint(matrix[at : at + 2, at : at + 2]).det() for at in (0, 2))
    return min(first.gcd(second).bit_length(), peak_bits(matrix))


def _approximate_inverse(matrix: Numbers, accuracy: int) -> tuple[fmpz_mat, int]:
    """Integers that, over 2^exponent, invert a nonsingular matrix to about `accuracy` bits. They only propose."""
    size, margin = len(matrix), 128
    identity = to_flint(np.eye(size, dtype=np.int64))
    # One generic vector shows the error as well as the whole product would.
    probe = arb_mat(size, 1, [isqrt(place << 40) for place in range(2, size + 2)])
    while True:
        with precision(accuracy + margin):
            balls = to_balls(Block(matrix)).mid()
            guess = balls.solve(arb_mat(identity), nonstop=True, algorithm="approx")
            error = ((guess.mid() * (balls * probe) - probe) / (1 << 20)).entries()
            if all(abs(entry) * (fmpz(size) << (accuracy + 64)) < 1 for entry in error):
                inverse = from_balls(guess.mid())
                return to_flint(inverse.numerators), inverse.denominator.bit_length() - 1
        margin *= 4


def _joined(digits: list[Numbers], step: int) -> Numbers:
    """Σ digits[k] · 2^(step · (n − 1 − k)) for n digits, by halves so that it stays quick."""
    if len(digits) == 1:
        return digits[0]
    half = len(digits) // 2
    return (_joined(digits[:half], step) << (step * (len(digits) - half))) + _joined(digits[half:], step)
