"""Krylov methods in floats, for a linear map A that can only be applied. They propose and draw; they never decide.

They are written out because SciPy's GMRES is many times slower on the small systems that come here.
"""

from collections.abc import Callable, Iterator

import numpy as np

from theorems.linalg.numbers.arrays import Floats

Map = Callable[[Floats], Floats]
_BASIS_ENTRIES = 14_000_000
RESTART = 400
MOST_ROUNDS = 6 * RESTART
_ROUNDING = 2.0**-52


def arnoldi(apply: Map, start: Floats, most: int) -> Iterator[tuple[Floats, Floats]]:
    """Orthonormal rows V that span start, A start, ..., and H with A Vᵀ = [Vᵀ v] H, for one more row each time.

    The last row of H is 0 if the span is invariant.
    """
    most = max(min(most, len(start), _BASIS_ENTRIES // len(start)), 1)
    basis, small = np.empty((most + 1, len(start))), np.zeros((most + 1, most))
    basis[0] = start / np.linalg.norm(start)
    for count in range(1, most + 1):
        image = apply(basis[count - 1])
        length = np.linalg.norm(image)
        if not np.isfinite(length):
            return
        # The newest rows hold most of the image. With them out first, one pass over the rest seldom cancels much.
        rest = length
        for first in (max(count - 3, 0), 0, 0):
            shares = basis[first:count] @ image
            image = image - shares @ basis[first:count]
            small[first:count, count - 1] += shares
            before, rest = rest, np.linalg.norm(image)
            if not first and rest > before / 2:
                break
        invariant = rest <= _ROUNDING * length or count == len(start)
        small[count, count - 1] = 0 if invariant else rest
        yield basis[:count], small[: count + 1, :count]
        if invariant:
            return
        basis[count] = image / rest


def solve(
    apply: Map, precondition: Map, right: Floats, tolerance: float, most: int = MOST_ROUNDS
) -> tuple[Floats, float]:
    """By restarted GMRES: x, and the length of A x − right, which is below `tolerance` if `most` rounds reach that."""
    solution, residual = np.zeros(len(right)), right
    length = float(np.linalg.norm(residual))
    best = solution, length
    for attempt in range(6):
        if length <= tolerance or most <= 0:
            break
        # This vector spans the left kernel of H, and its length says how far the residual can be cut.
        kernel, found = np.ones(1), None
        for found in arnoldi(lambda x: apply(precondition(x)), residual, min(most, RESTART)):
            column = found[1][:, -1]
            if column[-1]:
                kernel = np.append(kernel, -(kernel @ column[:-1]) / column[-1])
            if np.linalg.norm(kernel) * max(tolerance / length / 2, 1e-11) >= 1:
                break
        if found is None:
            break
        basis, small = found
        most -= len(basis)
        shares = np.linalg.lstsq(small, length * np.eye(len(small))[0], rcond=1e-300)[0]
        solution, before = solution + precondition(shares @ basis), length
        residual = right - apply(solution)
        length = float(np.linalg.norm(residual))
        if length < best[1]:
            best = solution, length
        # Rounding in a nearly singular first solve can leave a long residual, which the next pass removes.
        converged = len(basis) < RESTART and np.isfinite(length)
        if not length <= before / 2 and (attempt or not converged):
            break
    return best
