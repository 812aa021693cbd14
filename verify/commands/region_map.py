"""Stability over two parameters: exact on a grid, with the boundary curves where the symbolic work fits."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import numpy as np
from flint import fmpq, fmpq_mpoly

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import to_float
from theorems.linalg.symbolic.functions import FunctionField
from theorems.mean.analysis import Progress
from theorems.mean.regions import valid_cells
from theorems.mean.two_parameter_regions import StabilityPlane, planes
from verify.models.varying import Ends, ParametricModel, visible_range
from verify.results.region import FORMAT, Curve, SampledMap, Shading
from verify.results.values import Exact

MAP_STEPS = 30
_FINE_STEPS = 600
_REFINEMENTS, _MOST_POINTS = 3, 8000
_SPAN = MAP_STEPS << _REFINEMENTS

_Verdicts = Callable[[int, int], dict[str, str]]


class _Grid:
    """Each method's verdict at the points of a box. A point is two positions, each from 0 to `_SPAN`."""

    def __init__(self, family: ParametricModel, names: Sequence[str], box: Sequence[tuple[fmpq, fmpq]]) -> None:
        self.family, self.names, self.box = family, names, box
        self._known: dict[tuple[int, int], dict[str, str]] = {}

    def value(self, axis: int, share: fmpq) -> fmpq:
        low, high = self.box[axis]
        return low + (high - low) * share

    def verdicts(self, across: int, up: int) -> dict[str, str]:
        if (point := (across, up)) not in self._known:
            at = {name: self.value(axis, fmpq(point[axis], _SPAN)) for axis, name in enumerate(self.names)}
            self._known[point] = {
                key: dynamics.verdict
                for analysis in self.family.valid_analyses(at)
                for key, dynamics in analysis.methods.items()
            }
        return self._known[point]


def sampled_map(family: ParametricModel, names: Sequence[str], ends: Sequence[Ends], progress: Progress) -> SampledMap:
    grid = _Grid(family, names, [_visible(family, name, own) for name, own in zip(names, ends, strict=True)])
    value, verdicts = grid.value, grid.verdicts
    steps = range(0, _SPAN + 1, _SPAN // MAP_STEPS)
    rows: list[list[dict[str, str]]] = []
    for up in steps:
        progress(f"Sampling row {len(rows) + 1} of {len(steps)}")
        rows.append([verdicts(across, up) for across in steps])
    keys = [x.key for x in family.choices if any(x.key in point for row in rows for point in row)]
    if not keys:
        raise InputError("no point of the map has a valid model and a method with a mean update.")
    grids = {key: tuple(tuple(point.get(key) for point in row) for row in rows) for key in keys}

    progress("Finding the boundary curves")
    fine = [[value(axis, fmpq(2 * step + 1, 2 * _FINE_STEPS)) for step in range(_FINE_STEPS)] for axis in (0, 1)]
    try:
        found = planes(lambda values: family.analyses(dict(zip(names, values, strict=True))), *fine)
    except (InputError, LimitError):
        found = {}
    found = {key: plane for key, plane in found.items() if key in grids and _agrees(plane, grids[key])}
    shaded = {key: _from_plane(plane, fine) for key, plane in found.items()}
    first, second = (tuple(Exact.of(value(axis, fmpq(step, _SPAN))) for step in steps) for axis in (0, 1))
    curves = {key: tuple(map(_curve, found[key].polynomials)) if key in found else None for key in keys}
    return SampledMap(
        FORMAT,
        family.model.name,
        family.target,
        True,
        (names[0], names[1]),
        (first, second),
        grids,
        curves,
        family,
        partial(_shadings, grid, keys, shaded),
    )


def _shadings(grid: _Grid, keys: Sequence[str], from_curves: dict[str, Shading]) -> dict[str, Shading]:
    """For the picture. A method that has no curves gets a finer grid."""
    if not (rest := [key for key in keys if key not in from_curves]):
        return from_curves
    table = _refined(grid.verdicts)
    xs, ys = (np.linspace(to_float(low), to_float(high), _SPAN + 1) for low, high in grid.box)
    return from_curves | {
        key: Shading(xs, ys, [[point.get(key) for point in row] for row in table], ()) for key in rest
    }


def _visible(family: ParametricModel, name: str, ends: Ends) -> tuple[fmpq, fmpq]:
    if None in ends:
        valid = [
            cell
            for cell in valid_cells(FunctionField(), lambda value: family.analyses({name: value}), *ends)
            if cell.answer
        ]
        ends = valid[0].low, valid[-1].high
    return visible_range(ends)


def _curve(polynomial: fmpq_mpoly) -> Curve:
    return Curve(tuple((Exact.of(value), int(i), int(j)) for (i, j), value in polynomial.terms()))


def _agrees(plane: StabilityPlane, grid: Sequence[Sequence[str | None]]) -> bool:
    """Floats drew the plane, so it is used only if it fits each exact inner point."""
    stride = _FINE_STEPS // MAP_STEPS
    for up, across in product(range(1, MAP_STEPS), repeat=2):
        around = plane.stable[up * stride - 1 : up * stride + 1, across * stride - 1 : across * stride + 1]
        on_boundary = (around.any() and not around.all()) or (grid[up][across] == "marginal" and around.any())
        if grid[up][across] is None or not (
            on_boundary or grid[up][across] == ("stable" if around.all() else "unstable")
        ):
            return False
    return True


def _from_plane(plane: StabilityPlane, fine: Sequence[Sequence[fmpq]]) -> Shading:
    across, up = (np.array([to_float(value) for value in axis]) for axis in fine)
    return Shading(across, up, np.where(plane.stable, "stable", "unstable").tolist(), tuple(plane.curves.values()))


def _refined(verdicts: _Verdicts) -> list[list[dict[str, str]]]:
    """Each square whose corners differ is quartered, and so is a neighbour that a new point contradicts."""
    size, spent = _SPAN // MAP_STEPS, 0
    known = {point: verdicts(*point) for point in product(range(0, _SPAN + 1, size), repeat=2)}
    while size > 1:
        half, corners = size // 2, list(product((0, size), repeat=2))
        squares = list(product(range(0, _SPAN, size), repeat=2))
        pending = [(x, y) for x, y in squares if any(known[x + i, y + j] != known[x, y] for i, j in corners)]
        seen = set(pending)
        for x, y in pending:
            if spent > _MOST_POINTS:
                break
            for i, j in product((0, half, size), repeat=2):
                spent += (x + i, y + j) not in known
                known[x + i, y + j] = verdicts(x + i, y + j)
                beside = (x + (i - half) * 2, y + (j - half) * 2)
                inside = min(beside) >= 0 and max(beside) < _SPAN
                if inside and half in (i, j) and beside not in seen and known[x + i, y + j] != known[beside]:
                    seen.add(beside)
                    pending.append(beside)
        for x, y in product(range(0, _SPAN + 1, half), repeat=2):
            known.setdefault((x, y), known[x - x % size, y - y % size])
        size = half
    return [[known[x, y] for x in range(_SPAN + 1)] for y in range(_SPAN + 1)]
