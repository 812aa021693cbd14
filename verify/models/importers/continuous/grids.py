"""Defines a regular grid on a box, and two ways to put a point on it: the nearest point, and interpolation."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Floats, Indices, Mask
from verify.models.parse.entries import described, first_where
from verify.models.parse.raw import Raw
from verify.support import limits

PARTS = 256
"""Interpolation weights are multiples of 1/PARTS, which keeps the model's fractions short."""
# A point may pass a bound by the rounding of float32.
_SLACK = 1e-6


class Grid:
    """Evenly spaced points in a box, its corners included. State i of a model on the grid is `points[i]`.

    Args:
        low: The least value of each coordinate.
        high: The greatest value of each coordinate.
        shape: The number of points along each coordinate, or one number for all.

    Example:
        >>> import verify
        >>> verify.Grid([0, -1], [1, 1], (2, 3)).points[:4].tolist()
        [[0.0, -1.0], [0.0, 0.0], [0.0, 1.0], [1.0, -1.0]]
    """

    def __init__(self, low: ArrayLike, high: ArrayLike, shape: int | Sequence[int]) -> None:
        self.low, self.high = _corner(low, "low"), _corner(high, "high")
        if self.low.shape != self.high.shape or not (self.low < self.high).all():
            raise InputError("grid: `low` and `high` must be equally long, and `low` the smaller in each coordinate.")
        self.shape = counts_by_coordinate(shape, "grid", len(self.low), least=2)
        limits.require_at_most(limits.STATES, math.prod(self.shape), "points of the grid")

    def __len__(self) -> int:
        return math.prod(self.shape)

    def __str__(self) -> str:
        return f"a grid of {' × '.join(map(str, self.shape))} points"

    def __repr__(self) -> str:
        return f"Grid({self.low.tolist()}, {self.high.tolist()}, {self.shape})"

    @cached_property
    def positions(self) -> Indices:
        """Each point's place along each coordinate. The last coordinate varies fastest."""
        return np.indices(self.shape).reshape(len(self.shape), -1).T

    @cached_property
    def points(self) -> Floats:
        """A row of coordinates for each state."""
        columns = []
        for low, high, count, places in zip(self.low, self.high, self.shape, self.positions.T, strict=True):
            # In fractions, so that a point meant to be 0 is 0, and a policy that tests its sign is not misled.
            first, last = Fraction(str(low)), Fraction(str(high))
            columns.append(np.array([float(first + (last - first) * at / (count - 1)) for at in range(count)])[places])
        points = np.column_stack(columns)
        points.flags.writeable = False
        return points

    def nearest(self, points: ArrayLike) -> Raw:
        """The state that is nearest to a point, or one for each row of points."""
        places = np.floor(self._places(points) + 0.5).astype(np.int64)
        states = places @ self._strides
        return int(states) if np.ndim(states) == 0 else states

    def outside(self, points: Floats) -> Mask:
        slack = _SLACK * (self.high - self.low)
        return np.asarray(((points < self.low - slack) | (points > self.high + slack)).any(axis=-1))

    def interpolated(self, points: Floats) -> tuple[Indices, Indices]:
        """For each row of points, d + 1 states and their weights, which sum to `PARTS` and average to the point.

        The states are the corners of a simplex in Kuhn's triangulation: from the lowest corner of the point's cell, one
        step along each coordinate, in falling order of how far the point lies along it.
        """
        places = np.rint(self._places(points) * PARTS).astype(np.int64)
        corner = np.minimum(places // PARTS, np.array(self.shape) - 2)
        along = places - corner * PARTS
        order = np.argsort(-along, axis=1, kind="stable")
        states = np.column_stack([corner @ self._strides, self._strides[order]]).cumsum(axis=1)
        return states, -np.diff(np.take_along_axis(along, order, axis=1), axis=1, prepend=PARTS, append=0)

    def read_points(self, raw: Raw, what: str) -> Floats:
        """A row for each point. On a line, a point may be a bare number."""
        try:
            points = np.array(raw, dtype=float, ndmin=1)
        except (TypeError, ValueError):
            raise InputError(f"{what}: expected points with one number for each coordinate of the grid.") from None
        points = points[:, None] if points.ndim == 1 and len(self.shape) == 1 else np.atleast_2d(points)
        if points.shape[1:] != self.low.shape or not len(points):
            raise InputError(f"{what}: the grid's points have shape {self.low.shape}, and these {points.shape[1:]}.")
        if (at := first_where(~np.isfinite(points).all(axis=1))) is not None:
            raise InputError(f"{what}: the point {shown(points[at])} is not finite.")
        return points

    @property
    def _strides(self) -> Indices:
        return np.array([math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape))])

    def _places(self, raw: Raw) -> Floats:
        """Coordinates in units of the spacing. A point outside the box is moved onto it."""
        points = self.read_points(raw, "grid")
        points = points[0] if len(points) == 1 and np.ndim(raw) < 2 else points
        return np.clip((points - self.low) / (self.high - self.low), 0, 1) * (np.array(self.shape) - 1)


def shown(point: Floats) -> str:
    return f"({', '.join(f'{coordinate:.6g}' for coordinate in point)})"


def whole_count(raw: object, what: str, least: int = 1) -> int:
    if isinstance(raw, bool) or not isinstance(raw, int | np.integer) or raw < least:
        raise InputError(f"{what}: expected a whole number, at least {least}.")
    return int(raw)


def counts_by_coordinate(raw: Raw, what: str, coordinates: int, least: int = 1) -> tuple[int, ...]:
    counts = [raw] * coordinates if np.ndim(raw) == 0 else list(raw)
    if len(counts) != coordinates:
        raise InputError(f"{what}: expected one count, or one for each of the {coordinates} coordinates.")
    return tuple(whole_count(count, what, least) for count in counts)


def _corner(raw: Raw, name: str) -> Floats:
    try:
        # By way of its digits, so that float32's 0.07 is 0.07.
        corner = np.array([float(str(entry)) for entry in np.atleast_1d(raw)])
    except ValueError:
        raise InputError(f"grid: `{name}` must have a number for each coordinate, not {described(raw)}.") from None
    # Older environments write the largest float32 for no bound.
    if not len(corner) or not (np.abs(corner) < 1e38).all():
        raise InputError(f"grid: `{name}` must be finite. Choose a box with `verify.Grid(low, high, shape)`.")
    return corner
