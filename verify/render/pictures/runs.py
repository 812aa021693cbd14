"""The picture of a simulation: the error of its runs over time, and the peaks of their traces."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from verify.render.pictures.figures import figure_file, label_plainly
from verify.render.wording.simulation import headline
from verify.results.simulation import LearningCurve, Run, Simulation

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _draw(axes: "Axes", times: ArrayLike, values: ArrayLike, **style: Any) -> None:
    """Powers of ten are drawn on a plain axis, because a logarithmic one overflows near the end of floats."""
    times, values = np.array(times), np.array(values, dtype=float)
    kept = (times > 0) & (values > 0) & np.isfinite(values)
    axes.plot(times[kept], np.log10(values[kept]), **style)


def _label_powers(axes: "Axes") -> None:
    from matplotlib.ticker import MaxNLocator

    low, high = axes.get_ylim()
    axes.set_ylim(np.floor(low), np.ceil(high))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(lambda power, _: f"{10**power:g}" if abs(power) < 4 else f"1e{power:.0f}")
    axes.grid(alpha=0.25)


def _draw_errors(axes: "Axes", drawn: Sequence[Run]) -> None:
    for index, run in enumerate(drawn):
        _draw(axes, run.history.times, run.history.errors, color=f"C{index}", linewidth=1)
    relative = "Relative error in C and b" if drawn[0].C else "Relative error in θ"
    axes.set_title("Largest entry of θ" if drawn[0].error is None else relative)


def _draw_curve(axes: "Axes", curve: LearningCurve, drawn: Sequence[Run], count: int) -> None:
    for index, run in enumerate(drawn if count > 1 else ()):
        label = None if index else "single runs"
        _draw(axes, curve.times, run.history.value_errors, color="0.8", linewidth=0.7, label=label)
    label = f"average of {count:,} runs" if count > 1 else "the run"
    _draw(axes, curve.times, curve.sampled, color="C0", linewidth=2, label=label)
    if known := len(curve.predicted):
        label = f"predicted, to step {curve.times[known - 1]:,}" if known < len(curve.times) else "predicted"
        _draw(axes, curve.times[:known], curve.predicted, color="black", linestyle="--", linewidth=1.2, label=label)
    axes.set_title("Squared value error")


def draw_simulation(found: Simulation, path: str | PathLike[str]) -> None:
    drawn = [run for run in found.runs if len(run.history.times) > 1] or found.runs[:1]
    with figure_file(path, 10, 3.8) as figure:
        errors, peaks = figure.subplots(1, 2)
        if found.curve is None:
            _draw_errors(errors, drawn)
        else:
            _draw_curve(errors, found.curve, drawn, len(found.runs))
        if step := found.diverged_at:
            errors.axvline(step, color="C3", linestyle=":", label=f"overflow at step {step:,}")
        if step or found.curve:
            errors.legend()
        errors.set(xscale="log", xlabel="step")
        label_plainly(errors.xaxis)
        _draw_peaks(peaks, drawn, found.steps)
        for axes in (errors, peaks):
            _label_powers(axes)
        figure.suptitle(headline(found))


def _draw_peaks(axes: "Axes", drawn: Sequence[Run], steps: int) -> None:
    for index, run in enumerate(drawn):
        _draw(axes, run.history.window_ends, run.history.peaks, color=f"C{index}", linestyle="", marker=".", ms=4)
    axes.set(xlabel="step", title=f"Largest entry of a trace in each {-(-steps // 200):,} steps")
    axes.locator_params(axis="x", nbins=5)
