"""Guessing the solution of P − back(P) = costs for a new step size, from the solutions for others.

For a proportional rule the equation is quadratic in the step, and its solution is a rational function of it. So a few
dozen solutions span all the others closely, and the best combination of them often needs no iteration at all.
"""

import numpy as np

from theorems.linalg.numbers.arrays import Floats
from theorems.runs.moment_map import MomentMap

_MOST, _MOST_ENTRIES = 40, 14_000_000
"""Past so many solutions, or so many floats in all, it forgets them and begins again."""


class _Basis:
    """Orthonormal rows, which are added one at a time."""

    def __init__(self, most: int, length: int) -> None:
        self._room, self.count = np.empty((most, length)), 0

    @property
    def rows(self) -> Floats:
        return self._room[: self.count]

    def extend(self, vectors: Floats) -> Floats:
        """Adds a row for each vector, and gives their coordinates."""
        coordinates = np.zeros((len(vectors), len(self._room)))
        # The second pass removes what rounding has left.
        for _ in range(2):
            shares = vectors @ self.rows.T
            vectors = vectors - shares @ self.rows
            coordinates[:, : self.count] += shares
        new, triangle = np.linalg.qr(vectors.T)
        places = slice(self.count, self.count + len(vectors))
        self._room[places], coordinates[:, places], self.count = new.T, triangle.T, places.stop
        return coordinates


class EarlierSolutions:
    """All vectors are packed entries."""

    def __init__(self, moments: MomentMap) -> None:
        self.map, self._most = moments, min(_MOST, _MOST_ENTRIES // (4 * moments.unknowns))
        self._usual = moments.packed(moments.identity)
        self._forget()

    def _forget(self) -> None:
        self._solutions = _Basis(self._most, self.map.unknowns)
        self._images = _Basis(3 * self._most + 1, self.map.unknowns)
        self._usual_coordinates = self._images.extend(self._usual[None])[0]
        self._coefficients: list[Floats] = []
        """For each solution V, the coordinates of the coefficients of 1, α and α² in V − back(V)."""

    def add(self, solution: Floats) -> None:
        if self._solutions.count == self._most:
            self._forget()
        self._solutions.extend(solution[None])
        unit = self._solutions.rows[-1]
        plain, once, twice = map(self.map.packed, self.map.powers(self.map.unpacked(unit)))
        self._coefficients.append(self._images.extend(np.array([unit - plain, -once, -twice])))
        if not np.isfinite(self._coefficients[-1]).all():
            self._forget()

    def guess(self, step: float, right: Floats) -> Floats:
        """The combination with the least residual."""
        if not self._coefficients:
            return np.zeros_like(right)
        images = (np.array([1, step, step * step]) @ np.array(self._coefficients))[:, : self._images.count]
        usual = np.array_equal(right, self._usual)
        wanted = self._usual_coordinates[: self._images.count] if usual else self._images.rows @ right
        return np.linalg.lstsq(images.T, wanted, rcond=1e-15)[0] @ self._solutions.rows

    def pole(self, low: float) -> float | None:
        """The least step above `low` at which some combination V seems to have V = back(V), if there is one.

        That equation is projected on the images at `low`. It is then (I + sA + s²B) y = 0, for the step low · (1 + s).
        """
        if len(self._coefficients) < 2:
            return None
        plain, once, twice = np.array(self._coefficients).transpose(1, 2, 0)
        changes = np.hstack([low * once + 2 * low**2 * twice, low**2 * twice])
        first_row = -np.linalg.lstsq(plain + low * once + low**2 * twice, changes, rcond=1e-15)[0]
        # The eigenvalues of this companion matrix are 1/s.
        values = np.linalg.eigvals(np.vstack([first_row, np.eye(*first_row.shape)]))
        greatest = values.real[values.imag == 0].max(initial=0)
        return low * (1 + 1 / float(greatest)) if greatest else None
