"""Computes the tile coding of the points of a grid (Sutton and Barto 2018, section 9.5.4)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from theorems.linalg.numbers.arrays import Indices
from verify.models.importers.continuous.grids import Grid, counts_by_coordinate, whole_count
from verify.support import limits

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class TileCoding:
    """Overlapping tilings of a grid's box. Each tile that holds a point of the grid is a feature."""

    tilings: int
    tiles: int | Sequence[int]

    def active(self, grid: Grid) -> Indices:
        """For each point and tiling, the feature that is 1. Features are numbered by tiling, and then by tile."""
        limits.require_at_most(limits.TABLE_ENTRIES, len(grid) * self.tilings, "entries in the table of features")
        # In whole numbers, so that no rounding decides the tile of a point on a border.
        slices = self._slices(grid)
        places = np.minimum(grid.positions * slices // (np.array(grid.shape) - 1), slices - 1)
        columns, used = [], 0
        for tiling in range(self.tilings):
            shifts = tiling * (2 * np.arange(len(grid.shape)) + 1)
            tile = np.zeros(len(grid), dtype=np.int64)
            for along in ((places + shifts) // self.tilings).T:
                kinds, ranks = np.unique(along, return_inverse=True)
                tile = tile * len(kinds) + ranks
            columns.append(used + tile)
            used += int(tile.max()) + 1
        return np.column_stack(columns)

    def matrix(self, grid: Grid) -> "csr_array":
        """The features as a SciPy sparse array, with a row for each point."""
        from scipy.sparse import csr_array

        active = self.active(grid).ravel()
        return csr_array((np.ones(len(active), dtype=np.int64), active, np.arange(len(grid) + 1) * self.tilings))

    def notes(self, grid: Grid) -> list[str]:
        """On too coarse a grid the features can be as good as a table, and hide what they do in the task."""
        if (np.array(grid.shape) >= (slices := self._slices(grid))).all():
            return []
        return [
            f"The grid is coarser than the tile coding, which needs {' × '.join(map(str, slices))} points to be "
            "resolved. The features generalise less in this model than in the task, which can hide instability."
        ]

    def _slices(self, grid: Grid) -> Indices:
        """Into how many slices the borders of all the tilings can cut each coordinate."""
        tiles = counts_by_coordinate(self.tiles, "tiles", len(grid.shape))
        limits.require_at_most(limits.STATES, max(tiles), "tiles")
        return np.array(tiles) * self.tilings


def tile_coding(tilings: int, tiles: int | Sequence[int]) -> TileCoding:
    """Features for `from_simulator`, and for `from_log` with a grid.

    Args:
        tilings: The number of tilings, and so of features that are 1 in each state. Tiling t is shifted by
            t(2j + 1)/`tilings` of a tile along coordinate j, with t and j counted from 0.
        tiles: How many tiles span the box along each coordinate, or one number for all.

    Returns:
        A description of the features. Its `matrix(grid)` is their table, as a SciPy sparse array.

    Example:
        >>> import verify
        >>> verify.tile_coding(2, 2).active(verify.Grid(0, 1, 4)).tolist()
        [[0, 2], [0, 3], [1, 3], [1, 4]]
    """
    return TileCoding(whole_count(tilings, "tilings"), tiles)
