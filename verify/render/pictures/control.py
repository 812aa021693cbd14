"""The pictures of control: the plane of two weights, and the weights of sampled runs over time."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np

from theorems.linalg.numbers.arrays import Floats
from verify.render.pictures.figures import ALARM, FAINT, INK, PALETTE, add_notes, figure_file, label_plainly
from verify.render.wording import control as words
from verify.render.wording.control_simulation import headline
from verify.render.wording.numbers import shown
from verify.results.control import Control, ControlMethodResult, GreedyRegion, Plane, Weights
from verify.results.control_simulation import ControlSimulation
from verify.support.text import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLANE_LEGEND = (
    "In each wedge one policy is greedy. The greener the wedge, the higher that policy's return, which is written in "
    "it. The arrows give the direction of the mean update, or of a batch method's next step."
)
_PANEL_INCHES, _PANELS_IN_A_ROW = 5.0, 3
_RUNS_DRAWN, _WEIGHTS_DRAWN, _LABELLED_ACTIONS = 4, len(PALETTE), 3
_MARKS = {
    "stable": ("o", INK, "stable point"),
    "unstable": ("o", "white", "unstable point"),
    "marginal": ("s", FAINT, "marginal point"),
    "undecided": ("D", FAINT, "point of undecided stability"),
}


def _floats(points: Iterable[Weights]) -> Floats:
    return np.array([[float(entry) for entry in theta] for theta in points]).reshape(-1, 2)


def draw_planes(result: Control, path: str | PathLike[str]) -> None:
    """A panel for each method."""
    planes = [(method, result.plane_of(result, method)) for method in result.methods.values()]
    columns = min(len(planes), _PANELS_IN_A_ROW) if len(planes) != 4 else 2
    rows = -(-len(planes) // columns)
    with figure_file(path, _PANEL_INCHES * columns, (_PANEL_INCHES + 0.8) * rows) as figure:
        for place, (method, plane) in enumerate(planes, 1):
            axes = figure.add_subplot(rows, columns, place)
            draw_plane(axes, method, plane)
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=3)
        figure.suptitle(one_line(result.name, 55 * columns))
        add_notes(figure, [PLANE_LEGEND])


def draw_small_plane(axes: "Axes", method: ControlMethodResult, plane: Plane) -> None:
    """For a report, whose pictures have fixed margins."""
    draw_plane(axes, method, plane)
    axes.title.set_fontsize(8)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=2, fontsize=7, labelspacing=0.2)


def draw_plane(axes: "Axes", method: ControlMethodResult, plane: Plane) -> None:
    low, high = plane.centre - plane.reach, plane.centre + plane.reach
    _draw_regions(axes, plane)
    lengths = np.hypot(*plane.motion.T)
    arrows = plane.motion[lengths > 0] / lengths[lengths > 0, None]
    axes.quiver(
        *plane.grid[lengths > 0].T,
        *arrows.T,
        color="#777777",
        angles="xy",
        pivot="mid",
        scale=28,
        width=0.003,
        headwidth=4,
    )
    # Far outside the picture a run that grows would overflow the renderer's coordinates.
    outside = np.flatnonzero(~(np.abs(plane.run.path - plane.centre).max(axis=1) < 1000 * plane.reach))
    run = plane.run.path[: outside[0] if len(outside) else None]
    axes.plot(*run.T, color=PALETTE[0], linewidth=1.1, marker="s", markevery=[0], markersize=4, label="a sampled run")
    if method.divergence is not None:
        start, direction = _floats([method.divergence.start, method.divergence.direction])
        ends = np.array([start, start + 4 * plane.reach * direction / np.hypot(*direction)])
        axes.plot(*ends.T, color=ALARM, linestyle="--", label="proved to diverge")
    if method.cycle is not None:
        corners = _floats(step.theta for step in (*method.cycle, method.cycle[0]))
        axes.plot(*corners.T, color=ALARM, linestyle="--", marker="o", markersize=5, label="proved cycle")
    for stability, (marker, fill, label) in _MARKS.items():
        if len(points := _floats(own.theta for own in method.fixed_points if own.stability == stability)):
            axes.plot(*points.T, marker, color=fill, markeredgecolor=INK, markersize=7, label=label, zorder=5)
    title = f"{words.method_name(method.finding.method)} {words.VERDICTS[method.verdict]}"
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xlabel="θ[0]", ylabel="θ[1]", title=title, aspect="equal")


def _draw_regions(axes: "Axes", plane: Plane) -> None:
    from matplotlib import colormaps
    from matplotlib.patches import Wedge

    returns = sorted({region.return_ for region in plane.regions if region.return_ is not None})
    for region in plane.regions:
        rank = 0 if region.return_ is None else (returns.index(region.return_) + 1) / len(returns)
        angles, colour = np.degrees([region.low, region.high]), colormaps["Greens"](0.35 * rank**2)
        edge = INK if len(plane.regions) > 1 else "none"
        axes.add_artist(Wedge((0, 0), 4 * plane.reach, *angles, facecolor=colour, edgecolor=edge, linewidth=0.5))
        _label(axes, plane, region)


def _label(axes: "Axes", plane: Plane, region: GreedyRegion) -> None:
    """On the middle line of the wedge, near the frame, unless the wedge is too narrow there."""
    middle = (region.low + region.high) / 2
    direction = np.array([np.cos(middle), np.sin(middle)])
    with np.errstate(divide="ignore"):
        distance = (np.abs(plane.centre + 0.82 * plane.reach * np.sign(direction)) / np.abs(direction)).min()
    if distance * (region.high - region.low) < 0.2 * plane.reach:
        return
    text = "never ends" if region.return_ is None else shown(float(region.return_), 3)
    if len(region.policy) <= _LABELLED_ACTIONS and region.return_ is not None:
        text = f"{', '.join(one_line(action, 10) for action in region.policy)}\n{text}"
    box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": "none", "alpha": 0.85}
    x, y = distance * direction
    axes.text(x, y, text, ha="center", va="center", fontsize=8, color=INK, bbox=box, clip_on=True)


def draw_runs(found: ControlSimulation, path: str | PathLike[str]) -> None:
    """The first few weights of the first few runs, with the fixed points that those runs came nearest to."""
    runs, points = found.runs[:_RUNS_DRAWN], found.prediction.fixed_points
    with figure_file(path, 8, 4) as figure:
        axes = figure.subplots()
        for entry, colour in enumerate(PALETTE[: min(len(runs[0].theta), _WEIGHTS_DRAWN)]):
            for number, run in enumerate(runs):
                kept = np.abs(run.path[:, entry]) < 1e30
                label = None if number else f"θ[{entry}]"
                axes.plot(np.array(run.times)[kept], run.path[kept, entry], color=colour, linewidth=1, label=label)
            for index in sorted({run.nearest for run in runs if run.nearest is not None}):
                axes.axhline(float(points[index].theta[entry]), color=colour, linestyle="--", linewidth=0.8)
        if any(run.ending == "grows" for run in runs):
            axes.set_yscale("symlog")
            axes.yaxis.set_major_formatter(lambda value, _: f"{value:g}")
        if found.step_sizes is not None:
            axes.set(xscale="log", xlim=(1, max(found.steps, 2)))
            label_plainly(axes.xaxis)
        axes.set(xlabel="iteration" if found.step_sizes is None else "step", title=headline(found))
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        if any(run.nearest is not None for run in runs):
            add_notes(figure, ["The dashed lines are the weights of the nearest fixed point."])
