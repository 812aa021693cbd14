"""Pictures of regions: the error along one parameter, or a map of two. What is sampled says so."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from theorems.linalg.numbers.arrays import Floats
from verify.render.pictures.figures import INK, figure_file, label_plainly
from verify.render.wording.methods import heading
from verify.results.region import ErrorCurves, Region, Regions, SampledMap
from verify.results.sampled_region import SampledRegions, TriedValue
from verify.support.text import one_line

_IDLE = "never updated"
_SHADES = {"stable": "#d7ebf7", "marginal": "#a3a3a3", "unstable": "#f9c9a8", _IDLE: "#cfc3e6", None: "#ececec"}
_STRIPES = _SHADES | {"stable": "#a9d3ee", "unstable": "#f3a269", None: "#dedede"}
"""Darker, since they are thin."""
_CURVE = "#12436d"
_COLUMNS = 3
_NAMED_SHARE = 0.18
"""An unstable zone that takes this share of the axis has room for its label."""
_Drawn = Regions | SampledRegions | SampledMap


def draw(found: _Drawn, path: str | PathLike[str]) -> None:
    if isinstance(found, SampledMap):
        with _panels(found, path, "stability", found.family.label(found.parameters[1])) as panels:
            _draw_map(found, panels)
    elif isinstance(found, SampledRegions):
        with _panels(found, path, "proved at the stripes, and not between them", "weighted squared error") as panels:
            _draw_samples(found, found.find_error_curves(), panels)
    else:
        with _panels(found, path, "exact regions, sampled curve", "weighted squared error") as panels:
            _draw_regions(found, found.find_error_curves(), panels)


@contextmanager
def _panels(found: _Drawn, path: str | PathLike[str], title: str, up: str) -> Iterator[dict[str, Axes]]:
    """A panel for each method. Once they are drawn on, they get their legend and are saved."""
    keys, columns = list(found.methods), min(len(found.methods), _COLUMNS)
    rows = -(-len(keys) // columns)
    with figure_file(path, max(1 + 4.5 * columns, 7.5), 0.9 + 3.3 * rows) as figure:
        grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
        panels = dict(zip(keys, grid.flat, strict=False))
        for axes in grid.flat[len(keys) :]:
            axes.remove()
        for key, axes in panels.items():
            axes.set_title(heading(found.family.choice(key)))
        for axes in grid[:, 0]:
            axes.set_ylabel(up)
        figure.suptitle(f"{one_line(found.name, 60)}: {title}")
        yield panels
        lines = {line.get_label(): line for axes in panels.values() for line in axes.get_legend_handles_labels()[0]}
        shades, no_verdict = (_STRIPES, "no verdict") if isinstance(found, SampledRegions) else (_SHADES, "invalid")
        patches = [
            Patch(color=colour, label=verdict or no_verdict)
            for verdict, colour in shades.items()
            if verdict != _IDLE or _has_idle(found)
        ]
        figure.legend(handles=[*lines.values(), *patches], loc="outside lower center", ncols=4 if len(lines) > 2 else 6)


def _has_idle(found: _Drawn) -> bool:
    """Whether some method never updates somewhere. That is rare, so the legend names it only then."""
    if isinstance(found, SampledMap):
        return any(_IDLE in row for grid in found.methods.values() for row in grid)
    if isinstance(found, SampledRegions):
        return any(_stability(point) == _IDLE for own in found.methods.values() for point in own.points)
    return any(region.verdict.stability == _IDLE for own in found.methods.values() for region in own.regions)


def _draw_map(found: SampledMap, panels: Mapping[str, Axes]) -> None:
    shadings = found.find_shadings()
    codes = {verdict: code for code, verdict in enumerate(_SHADES)}
    for key, axes in panels.items():
        shading = shadings[key]
        axes.pcolormesh(
            shading.across,
            shading.up,
            [[codes[verdict] for verdict in row] for row in shading.verdicts],
            cmap=ListedColormap(list(_SHADES.values())),
            vmin=0,
            vmax=len(_SHADES) - 1,
            rasterized=True,
        )
        for values in shading.curves:
            axes.contour(shading.across, shading.up, values, [0], colors=_SHADES["marginal"], linewidths=1.2)
        axes.set_xlabel(found.family.label(found.parameters[0]))
        if found.curves[key] is None:
            axes.set_title(f"{axes.get_title()}, sampled on a refined grid")


def _draw_regions(found: Regions, curves: ErrorCurves, panels: Mapping[str, Axes]) -> None:
    low, high = curves.places[0], curves.places[-1]
    drawn = []
    for key, axes in panels.items():
        partition = found.methods[key]
        gaps = [*found.excluded, *partition.undefined]
        for region in (*gaps, *partition.regions):
            _shade(axes, region, low, high)
        gaps += [region for region in partition.regions if region.verdict.stability == "unstable"]
        places, errors = _broken(curves, key, [_ends(region, low, high) for region in gaps])
        axes.plot(places, errors[:, 0], color=_CURVE, label="at the limit from θ₀")
        axes.plot(places, errors[:, 1], color=_CURVE, linestyle=":", label="best possible")
        axes.set(xlim=(low, high), xlabel=found.letter)
        drawn.append(errors)
    _scale_to(axes, np.concatenate(drawn))


def _stability(point: TriedValue) -> str | None:
    return getattr(point.verdict, "stability", None)


def _draw_samples(found: SampledRegions, curves: ErrorCurves, panels: Mapping[str, Axes]) -> None:
    """A stripe at each value tried, and dots. Nothing is shaded or joined, since nothing is known in between."""
    drawn = []
    for key, axes in panels.items():
        samples = found.methods[key]
        for point in samples.points:
            axes.axvline(float(point.value), color=_STRIPES[_stability(point)], linewidth=2.5, zorder=1)
        for bracket in samples.brackets:
            if "stability" in bracket.changes:
                for end in (bracket.low, bracket.high):
                    axes.axvline(float(end), color=INK, linewidth=0.8, linestyle="--", label="stability changes")
        places, errors = _broken(curves, key, [])
        axes.plot(places, errors[:, 0], "o", color=_CURVE, markersize=3.5, label="at the limit from θ₀")
        axes.plot(places, errors[:, 1], "_", color=_CURVE, markersize=6, label="best possible")
        axes.set_xlabel(found.letter)
        axes.grid(False)
        drawn.append(errors)
    _scale_to(axes, np.concatenate(drawn))


def _scale_to(axes: Axes, errors: Floats) -> None:
    """Fit the vertical axis, which the panels share, to all their errors."""
    positive = errors[(errors > 0) & (errors < np.inf)]
    if len(positive) and positive.max() > 100 * positive.min():
        axes.set_yscale("log", nonpositive="mask")
        label_plainly(axes.yaxis)
    else:
        # An error of 0 stands clear of the frame.
        top = 1.05 * positive.max() if len(positive) else 1
        axes.set_ylim(-0.05 * top, top)


def _broken(curves: ErrorCurves, key: str, gaps: list[tuple[float, float]]) -> tuple[Floats, Floats]:
    """The places, and a method's two errors at each. A NaN in every gap, however thin, breaks the line."""
    blank = (np.nan, np.nan)
    points = [
        (place, errors.get(key, blank))
        for place, errors in zip(curves.places, curves.errors, strict=True)
        if not any(start < place < end for start, end in gaps)
    ]
    points += [((start + end) / 2, blank) for start, end in gaps]
    points.sort(key=lambda point: point[0])
    return np.array([place for place, _ in points]), np.array([pair for _, pair in points])


def _ends(region: Region, low: float, high: float) -> tuple[float, float]:
    """An infinite end is replaced by that of the axis."""
    return low if region.low is None else float(region.low), high if region.high is None else float(region.high)


def _shade(axes: Axes, region: Region, low: float, high: float) -> None:
    stability = None if isinstance(region.verdict, str) else region.verdict.stability
    start, end = _ends(region, low, high)
    if start < end:
        axes.axvspan(start, end, color=_SHADES[stability], linewidth=0)
    elif stability in ("marginal", _IDLE):
        axes.axvline(start, color=_SHADES[stability], linewidth=1.5)
    if stability == "unstable" and end - start > _NAMED_SHARE * (high - low):
        axes.text((start + end) / 2, 0.5, "diverges", transform=axes.get_xaxis_transform(), ha="center", color=INK)
