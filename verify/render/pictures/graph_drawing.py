"""Drawing a small directed graph, with its states clockwise round a circle. Points of the plane are complex numbers."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

from theorems.linalg.numbers.arrays import Floats
from verify.render.pictures.figures import ALARM, FAINT, INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_Points: TypeAlias = NDArray[np.complex128]
_ALL_NAMED = 24
"""With more states than this, only every fifth is named."""
_ASPECT = 1.31
"""A report's picture is this much wider than it is tall."""


class Arrow(IntEnum):
    """The kinds of arrow, from the least notable to the most."""

    UNUSED = 0
    RESTART = 1
    FOLLOWED = 2
    AMPLIFYING = 3


_STYLES = {
    Arrow.UNUSED: (FAINT, 0.6, "solid"),
    Arrow.RESTART: (FAINT, 0.7, "dashed"),
    Arrow.FOLLOWED: (INK, 0.9, "solid"),
    Arrow.AMPLIFYING: (ALARM, 2.2, "solid"),
}


@dataclass(frozen=True)
class GraphDrawing:
    """An arrow or a label is keyed by the positions in `names` of its tail and its head."""

    names: list[str]
    arrows: dict[tuple[int, int], Arrow]
    labels: dict[tuple[int, int], str]

    @property
    def height(self) -> float:
        """As a share of the usual height. One or two states lie on a line."""
        return 1 if len(self.names) > 2 else 0.35


class _Layout:
    """Where the states and the arrows go."""

    def __init__(self, names: list[str]) -> None:
        self.count, self.longest = len(names), max(map(len, names))
        self.outward: _Points = -np.exp(-2j * np.pi * np.arange(self.count) / self.count)
        self.places = self.outward * (1 if self.count > 2 else 0.7 * (self.count - 1))
        self.names_inside = self.count <= 12 and self.longest <= (7 if self.count <= 7 else 3)

    @cached_property
    def radius(self) -> float:
        """Of a state's circle."""
        if not self.names_inside:
            return min(0.09, 1.7 / self.count)
        return 0.27 if self.longest > 3 or self.count < 4 else 0.17

    @property
    def loop_radius(self) -> float:
        return max(0.6 * self.radius, 0.05)

    def curve(self, tail: int, head: int) -> _Points:
        """The points of an arrow that lie outside the circles at its ends."""
        start, end, share = self.places[tail], self.places[head], np.linspace(0, 1, 200)
        if tail == head:
            distance = self.radius + self.loop_radius * (0.6 - np.exp(2j * np.pi * share))
            points = start + self.outward[tail] * distance
        else:
            # A quadratic Bézier curve, bent to one side so that it keeps off the arrow back.
            bend = (start + end) / 2 + 0.12j * (end - start)
            if self.count > 5 and 1 < abs(tail - head) < self.count - 1:
                # In a crowd it is bent inwards too, off the states that it passes.
                bend *= 1 - min(0.6 * abs(end - start), 0.3)
            points = (1 - share) ** 2 * start + 2 * share * (1 - share) * bend + share**2 * end
        return points[(np.abs(points - start) > self.radius) & (np.abs(points - end) > self.radius)]


def draw_graph(graph: GraphDrawing, axes: "Axes") -> None:
    layout = _Layout(graph.names)
    _draw_arrows(graph, layout, axes)
    _draw_labels(graph, layout, axes)
    _draw_states(graph, layout, axes)
    reach = _reach(graph, layout)
    axes.set(xlim=(-_ASPECT * reach, _ASPECT * reach), ylim=(-graph.height * reach, graph.height * reach))
    axes.set_aspect("equal")
    axes.set_axis_off()


def _draw_arrows(graph: GraphDrawing, layout: _Layout, axes: "Axes") -> None:
    from matplotlib.collections import LineCollection, PolyCollection

    for kind, (colour, width, dashes) in _STYLES.items():
        curves = [layout.curve(*ends) for ends, own in graph.arrows.items() if own == kind]
        head_size = min(0.07 + 0.025 * width, 3 / layout.count)
        shafts = [_planar(curve[np.abs(curve - curve[-1]) > head_size / 2]) for curve in curves]
        axes.add_collection(LineCollection(shafts, colors=colour, linewidths=width, linestyles=dashes))
        axes.add_collection(PolyCollection([_head(curve, head_size) for curve in curves], color=colour, linewidths=0))


def _draw_labels(graph: GraphDrawing, layout: _Layout, axes: "Axes") -> None:
    """Each label stands beside the middle of its arrow, on the outside of the bend."""
    for (tail, head), label in graph.labels.items():
        curve = layout.curve(tail, head)
        away = layout.outward[tail] if tail == head else 1j * (layout.places[head] - layout.places[tail])
        away /= abs(away)
        spot = curve[len(curve) // 2] + 0.04 * away
        across, up = _anchor(away.real, 0.4, "left", "right"), _anchor(away.imag, 0.4, "bottom", "top")
        axes.text(spot.real, spot.imag, label, ha=across, va=up, fontsize=6.5, zorder=4)


def _draw_states(graph: GraphDrawing, layout: _Layout, axes: "Axes") -> None:
    from matplotlib.patches import Circle

    marked = {tail for (tail, _), kind in graph.arrows.items() if kind == Arrow.AMPLIFYING}
    for state, (place, away, name) in enumerate(zip(layout.places, layout.outward, graph.names, strict=True)):
        colour = ALARM if state in marked else INK
        axes.add_patch(Circle((place.real, place.imag), layout.radius, facecolor="white", edgecolor=colour, zorder=3))
        if layout.names_inside:
            axes.text(place.real, place.imag, name, ha="center", va="center", fontsize=7.5 if layout.longest > 3 else 9)
        elif layout.count <= _ALL_NAMED or state % 5 == 0:
            loop = 2 * layout.loop_radius if (state, state) in graph.arrows else 0
            spot = place + away * (layout.radius + 0.06 + loop)
            across = _anchor(away.real, 0.1, "left", "right")
            axes.text(spot.real, spot.imag + 0.05 * away.imag, name, ha=across, va="center", fontsize=7)


def _reach(graph: GraphDrawing, layout: _Layout) -> float:
    """How far from the centre anything is drawn."""
    reach = 1.06 + layout.radius
    if any(tail == head for tail, head in graph.arrows):
        reach += 1.7 * layout.loop_radius
    if not layout.names_inside:
        reach += 0.15 + 0.012 * layout.longest
    if graph.labels:
        reach += 0.3
    return reach


def _anchor(direction: float, least: float, positive: str, negative: str) -> str:
    """The side by which to place a text so that it runs off in a direction."""
    if abs(direction) < least:
        return "center"
    return positive if direction > 0 else negative


def _head(curve: _Points, size: float) -> Floats:
    """A triangle at the end of a curve, which points along the last `size` of it."""
    offsets = curve[len(curve) // 2 :] - curve[-1]
    back = offsets[np.abs(np.abs(offsets) - size).argmin()]
    return _planar(curve[-1] + size * back / abs(back) * np.array([0, 1 + 0.38j, 1 - 0.38j]))


def _planar(points: _Points) -> Floats:
    return np.column_stack([points.real, points.imag])
