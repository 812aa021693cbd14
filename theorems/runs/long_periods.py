"""The second moments over many steps at once, by repeated squaring. The same lines serve floats and balls.

One step back, P′(mode) = Σ p Tᵀ P(mode′) T, is linear in the entries on and above the diagonals. So it has a matrix A,
and a phase of k steps has the matrix Aᵏ, which takes about log₂ k products.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from theorems.linalg.numbers.arrays import Floats
from theorems.runs.modes import Modes
from theorems.runs.step_form import Phases

_LARGEST_EXPONENT = 200
_Entries = NDArray[Any]
"""Floats, or whole numbers."""


def back_matrix(
    modes: Modes, jumps: _Entries, chances: _Entries, product: Callable[[_Entries, _Entries], _Entries] = np.matmul
) -> _Entries:
    """A, from T for each kind of move and p for each move. P′[a, b] takes Σ p T[i, a] T[j, b] of P[i, j]."""
    size = jumps.shape[1]
    rows, columns = np.triu_indices(size)
    (a, b), (i, j) = (rows[:, None], columns[:, None]), (rows, columns)
    straight, crossed = (i * size + a) * size**2 + j * size + b, (j * size + a) * size**2 + i * size + b
    found = np.zeros((modes.count, len(rows), modes.count, len(rows)), dtype=jumps.dtype)
    for (source, destination), moves in modes.by_ends.items():
        flat = jumps[modes.kind[moves]].reshape(len(moves), -1)
        sums = product(flat.T * chances[moves], flat).ravel()
        found[source, :, destination] = sums[straight] + np.where(i == j, 0, sums[crossed])
    return found.reshape(modes.count * len(rows), -1)


@dataclass(frozen=True, eq=False)
class Scaled:
    """entries · 2^exponent. The exponent stays 0 until the entries near the end of the range of floats."""

    entries: Floats
    exponent: int = 0

    @np.errstate(all="ignore")
    def __mul__(self, other: "Scaled") -> "Scaled":
        """The matrix product."""
        entries, exponent = self.entries @ other.entries, self.exponent + other.exponent
        shift = max(int(np.frexp(np.abs(entries).max())[1]) - _LARGEST_EXPONENT, -exponent)
        return Scaled(np.ldexp(entries, -shift) if shift else entries, exponent + shift)


class _Multiplies(Protocol):
    def __mul__(self, other: Self, /) -> Self: ...


_Matrix = TypeVar("_Matrix", bound=_Multiplies)


class Squares(Generic[_Matrix]):
    """A, A², A⁴, …, each computed once."""

    def __init__(self, matrix: _Matrix) -> None:
        self._squares = [matrix]

    def factors(self, power: int) -> list[_Matrix]:
        """Those whose product is this power of A."""
        while len(self._squares) < power.bit_length():
            self._squares.append(self._squares[-1] * self._squares[-1])
        return [square for bit, square in enumerate(self._squares) if power >> bit & 1]


def factors_of(phases: Phases, squares: Mapping[int, Squares[_Matrix]]) -> list[_Matrix]:
    """Matrices whose product takes P back over these phases. `squares` has those of each variant."""
    return [factor for variant, length in phases for factor in squares[variant].factors(length)]


def product_of(*factors: _Matrix) -> _Matrix:
    """From the right, which is cheap if the last is a column."""
    *earlier, found = factors
    for factor in reversed(earlier):
        found = factor * found
    return found
