"""Instability from one enclosed eigenpair of Az = λBz, which asks nothing of the other eigenvalues.

One entry of z is held fixed, and its place in a correction w goes to λ. The equation is then r + Jw = Δλ · BΔz. If
J⁻¹(Δλ · BΔz − r) lies in a box for every w in that box, Brouwer's theorem puts a solution there. A complex pair is
written as a real system of twice the size.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import Floats
from theorems.linalg.numbers.doubles import FLOOR, UP, Doubles
from theorems.linalg.solve.error_bounds import solve_dense

_NEWTON_STEPS = 3
_MOST_UNKNOWNS = 5000


class Eigenpair(NamedTuple):
    """Enclosures of λ and z. Along their first axis are the real part and, for a complex pair, the imaginary part."""

    value: Doubles
    vector: Doubles


def has_growing_mode(matrix: Doubles, weight: Doubles, value: complex, vector: NDArray[np.complexfloating]) -> bool:
    """Whether Az = λBz is proved to have an eigenvalue with a positive real part. False proves nothing."""
    return growing_eigenpair(matrix, weight, value, vector) is not None


def growing_eigenpair(
    matrix: Doubles, weight: Doubles, value: complex, vector: NDArray[np.complexfloating]
) -> Eigenpair | None:
    """A proved solution of Az = λBz in which λ has a positive real part. None proves nothing.

    A is `matrix` and B is `weight`. `value` and `vector` are an approximate eigenpair, which Newton's method improves.
    """
    size, fixed = len(vector), int(np.abs(vector).argmax())
    parts = 2 if value.imag else 1
    if parts * size > _MOST_UNKNOWNS:
        return None
    vector = vector / vector[fixed]
    point, scalars = np.array([vector.real, vector.imag][:parts]), np.array([value.real, value.imag][:parts])
    try:
        for _ in range(_NEWTON_STEPS):
            point, scalars = Doubles.near(point).mid, Doubles.near(scalars).mid
            jacobian, residual = _linearized(matrix, weight, point, scalars, fixed)
            step = solve_dense(jacobian, -residual)
            box = 4 * step.sizes.reshape(parts, size) + FLOOR
            if scalars[0] > box[0, fixed]:
                moves = Doubles.near(np.where(np.arange(size) == fixed, 0, box.sum(axis=0))[:, None])
                bend = Doubles.near(weight.sizes + FLOOR) @ moves * Doubles.near(box[:, fixed].sum(keepdims=True))
                image = solve_dense(jacobian, (-residual).widened(np.tile(bend.sizes, (parts, 1)) * UP))
                if (image.sizes.reshape(parts, size) <= box).all():
                    radii = np.where(np.arange(size) == fixed, 0, box)
                    return Eigenpair(Doubles.near(scalars).widened(box[:, fixed]), Doubles.near(point).widened(radii))
            change = step.mid.reshape(parts, size)
            scalars, change[:, fixed] = scalars + change[:, fixed], 0
            point = point + change
    except UndecidedError:
        pass
    return None


def _linearized(
    matrix: Doubles, weight: Doubles, point: Floats, scalars: Floats, fixed: int
) -> tuple[Doubles, Doubles]:
    """J and r. The rows of `point`, like the entries of `scalars`, are the real part and any imaginary part."""
    shifts = [weight * Doubles.near(np.array([[scalar]])) for scalar in scalars]
    shifted = _as_real([matrix - shifts[0], *(-shift for shift in shifts[1:])])
    residual = shifted @ Doubles.near(point.reshape(-1, 1))
    columns = _as_real([-(weight @ Doubles.near(part[:, None])) for part in point])
    places = fixed + len(matrix) * np.arange(len(point))
    shifted.mid[:, places], shifted.rad[:, places] = columns.mid, columns.rad
    return Doubles(shifted.mid, shifted.rad), residual


def _as_real(parts: list[Doubles]) -> Doubles:
    """How X + iY acts on a real part stacked on an imaginary one."""
    if len(parts) == 1:
        return parts[0]
    real, imaginary = parts
    return Doubles.joined([Doubles.joined([real.T, imaginary.T]).T, Doubles.joined([-imaginary.T, real.T]).T])
