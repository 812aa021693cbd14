"""Numeric-symbolic lifting: thousands of digits of the solution of Ax = y from one float factorisation.

With a base β = 2^step, each step takes the next digit from the float solver and updates the residual r exactly:

    digit = round(A⁻¹ βr),    r ← βr − A · digit.

The residual stays short, so it is held in machine integers. The digits are a proposal; the caller multiplies back.
"""

from collections.abc import Callable, Sequence

import numpy as np

from theorems.errors import ScaleError
from theorems.linalg.numbers.arrays import Floats, Indices, Numbers, vector
from theorems.linalg.numbers.integers import peak_bits
from theorems.linalg.solve.sparse import LIMB_BITS, Sparse

_LONGEST_STEP_BYTES = 4


class Lifter:
    """Digits of A⁻¹ right for an integer matrix A, where `solve` applies (A / 2^exponent)⁻¹ in floats."""

    def __init__(self, matrix: Sparse, solve: Callable[[Floats], Floats], exponent: int, right: Numbers) -> None:
        self.matrix, self.solve, self.exponent = matrix, solve, exponent
        probe = np.random.default_rng(0).random((matrix.size, 1))
        # A digit of the right-hand side can make one of the solution that is this many bits longer.
        self.delay = max(int(np.log2(np.abs(solve(probe)).max())) + 3 - exponent, 0)
        image = matrix.with_values((matrix.values / (1 << exponent)).astype(float)).apply(probe)
        error = max(np.abs(solve(image) - probe).max(), 2.0**-60)
        headroom = 61 - LIMB_BITS - matrix.widest_row.bit_length()
        self.step_bytes = int(min(_LONGEST_STEP_BYTES, (min(-np.log2(error) - 4, headroom) - self.delay) // 8))
        if self.step_bytes < 1:
            raise ScaleError("a linear system too ill-conditioned for floats")
        self.step = 8 * self.step_bytes
        self.pending = _to_digits(right, -(-(peak_bits(right) + self.delay) // self.step), self.step_bytes)
        self.residual = np.zeros((len(matrix.limbs) + 2, *right.shape), dtype=np.int64)
        self.weights = np.ldexp(1.0, LIMB_BITS * np.arange(len(self.residual)) - exponent)
        self.digits: list[Indices] = []

    def approximation(self, bits: int) -> tuple[Numbers, int]:
        """Integers near the solution times 2^precision, and that precision, which is at least `bits`."""
        while (len(self.digits) - len(self.pending)) * self.step < bits:
            self._advance()
        return _from_digits(self.digits, self.step_bytes), (len(self.digits) - len(self.pending)) * self.step

    def _advance(self) -> None:
        """Find one more digit. The right-hand side is itself fed into the residual a digit at a time."""
        residual = self.residual
        residual <<= self.step
        if len(self.digits) < len(self.pending):
            residual[0] += self.pending[len(self.digits)]
        digit = np.rint(self.solve(np.tensordot(self.weights, residual.astype(np.float64), axes=1)))
        if not np.abs(digit).max() <= 4 << (self.step + self.delay):
            raise ScaleError("a linear system too ill-conditioned for floats")
        self.digits.append(digit.astype(np.int64))
        for place, limb in enumerate(self.matrix.limbs):
            residual[place] -= limb.apply(self.digits[-1])
        for place in range(len(residual) - 1):
            carry = (residual[place] + (1 << (LIMB_BITS - 1))) >> LIMB_BITS
            residual[place] -= carry << LIMB_BITS
            residual[place + 1] += carry


def _to_digits(integers: Numbers, count: int, width: int) -> Indices:
    """Signed digits of `width` bytes, highest first, along a new first axis."""
    packed = b"".join(abs(integer).to_bytes(count * width, "little") for integer in integers.flat)
    padded = np.zeros((integers.size, count, 4), dtype=np.uint8)
    padded[:, :, :width] = np.frombuffer(packed, dtype=np.uint8).reshape(integers.size, count, width)
    magnitudes = padded.view("<u4")[:, ::-1, 0].T.astype(np.int64, order="C")
    magnitudes *= np.where(integers.ravel() < 0, -1, 1)
    return magnitudes.reshape(count, *integers.shape)


def _from_digits(digits: Sequence[Indices], width: int) -> Numbers:
    """The inverse of `_to_digits`, for digits of any size and sign."""
    shape, step = digits[0].shape, 8 * width
    words = np.empty((len(digits), digits[0].size), dtype="<u4")
    carry = np.zeros(digits[0].size, dtype=np.int64)
    for place, digit in enumerate(reversed(digits)):
        carry += digit.ravel()
        words[place] = carry & ((1 << step) - 1)
        carry >>= step
    packed = np.ascontiguousarray(words.T).view(np.uint8).reshape(len(carry), len(digits), 4)[:, :, :width]
    low = vector(int.from_bytes(row.tobytes(), "little") for row in packed)
    return (low + (carry.astype(object) << (step * len(digits)))).reshape(shape)
