"""The largest step against the size of the batch, with a line for each method."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np

from theorems.errors import LimitError
from verify.render.pictures.figures import INK, PALETTE, add_notes, figure_file, label_plainly
from verify.render.wording import runs
from verify.render.wording.verdicts import listed
from verify.results.prediction import MethodPrediction, Prediction
from verify.results.values import Enclosure
from verify.support.text import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TICKS = 14


def draw_batches(found: Prediction, path: str | PathLike[str]) -> None:
    """Where small steps fail and larger ones do not, the stable steps are a band between two lines."""
    lines: dict[str, list[MethodPrediction]] = {}
    for method in sorted(found.methods.values(), key=lambda method: method.batch or 0):
        if method.batch is not None:
            lines.setdefault(method.method, []).append(method)
    drawn = {key: own for key, own in lines.items() if any(_ends(method) or _endless(method) for method in own)}
    if not drawn:
        raise LimitError("nothing is drawn, because no step was found to be stable with any of these batches.")
    with figure_file(path, 7.5, 4) as figure:
        axes = figure.subplots()
        axes.set(yscale="log", xlabel="batch size", ylabel="largest mean-square stable step", title=runs.title(found))
        axes.set_xscale("log", base=2)
        for (key, own), colour in zip(drawn.items(), cycle(PALETTE), strict=False):
            _draw_line(axes, own, one_line(key, 30), colour)
        methods = [method for own in drawn.values() for method in own]
        if any(_ends(method) and not _proved(method) for method in methods):
            axes.plot([], [], "o", color=INK, markerfacecolor="white", markersize=4, label="proved only at its ends")
        if any(map(_endless, methods)):
            axes.plot([], [], "^", color=INK, markersize=5, label="every step is stable")
        batches = sorted({method.batch or 1 for method in methods})
        label_plainly(axes.yaxis)
        ticks = batches[:: len(batches) // _MOST_TICKS + 1]
        axes.set_xticks(ticks, list(map(str, ticks)))
        axes.grid(alpha=0.25)
        figure.legend(loc="outside right center")
        add_notes(figure, _notes(found, lines))


def _ends(method: MethodPrediction) -> tuple[float, float] | None:
    """Of the first stretch of stable steps, if that has an upper end."""
    if isinstance(method.largest_step, Enclosure):
        return 0, float(method.largest_step)
    stretch = method.estimated_range or next(((x.low, x.high) for x in method.stable_ranges), None)
    return (float(stretch[0]), float(stretch[1])) if stretch and stretch[1] < np.inf else None


def _proved(method: MethodPrediction) -> bool:
    return method.estimated_range is None


def _endless(method: MethodPrediction) -> bool:
    return method.largest_step == np.inf


def _draw_line(axes: "Axes", methods: Sequence[MethodPrediction], label: str, colour: str) -> None:
    batches = np.array([method.batch for method in methods])
    low, high = np.array([_ends(method) or (np.nan, np.nan) for method in methods]).T
    proved, low = np.array(list(map(_proved, methods))), np.where(low > 0, low, np.nan)
    axes.plot(batches, high, color=colour, linewidth=1.3, label=label)
    for kept, face in ((proved, colour), (~proved, "white")):
        axes.plot(batches[kept], high[kept], "o", color=colour, markerfacecolor=face, markersize=4)
    axes.plot(batches, low, "--", color=colour, linewidth=1)
    axes.fill_between(batches, low, high, color=colour, alpha=0.12, linewidth=0)
    if endless := [method.batch or 1 for method in methods if _endless(method)]:
        on_top = axes.get_xaxis_transform()
        axes.plot(endless, [1] * len(endless), "^", color=colour, markersize=5, transform=on_top, clip_on=False)


def _notes(found: Prediction, lines: dict[str, list[MethodPrediction]]) -> Iterator[str]:
    for key, methods in lines.items():
        name = one_line(key, 40)
        if any((ends := _ends(method)) and ends[0] for method in methods):
            yield f"With {name}, the steps below the dashed line are unstable too."
        missing = [f"{method.batch:,}" for method in methods if not (_ends(method) or _endless(method))]
        if missing:
            which = "any of these batches" if len(missing) == len(methods) else f"batches of {listed(missing)}"
            yield f"For {name}, no largest step was found with {which}."
    yield from (f"Not drawn: {one_line(key, 40)} ({one_line(why)})." for key, why in found.unavailable.items())
