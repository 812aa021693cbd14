"""Learning curves, and the final error against the step size. A method that cannot be seen is named in a note."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import Floats
from verify.render.pictures.figures import INK, PALETTE, add_notes, figure_file, label_plainly, picture_format
from verify.render.wording import runs
from verify.render.wording.numbers import shown
from verify.render.wording.verdicts import listed
from verify.results.prediction import MethodPrediction, Prediction
from verify.support.spelling import option
from verify.support.text import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_Style: TypeAlias = dict[str, Any]
"""Matplotlib's keywords for a line."""
_Rows: TypeAlias = Mapping[str, Sequence[MethodPrediction]]
"""The methods that share a row of panels, under the λ and discount that they have of their own."""
_DASHES = ("-", "--", ":", "-.")
_MOST_ROWS = 6
_HEADROOM = 4
"""How far above the first error the axis goes, so that runs that diverge do not flatten the rest."""
_LEAST, _GREATEST = 1e-60, 1e60
"""Errors are clipped to these, so an error of 0 is drawn at the first."""
_SAME_CURVE = 0.01
"""Curves whose errors all differ by less than this share look like one."""


def draw_prediction(found: Prediction, path: str | PathLike[str]) -> None:
    """Each row has the learning curves, and on their left the final errors if several steps were tried."""
    picture_format(path)
    rows = _rows(found)
    methods = [method for row in rows.values() for method in row]
    styles = {
        label: {"color": PALETTE[at % len(PALETTE)], "linestyle": _DASHES[at // len(PALETTE) % len(_DASHES)]}
        for at, label in enumerate(dict.fromkeys(method.label for method in methods))
    }
    swept = any(sum(trial.step is not None for trial in method.trials) > 1 for method in methods)
    low, high = _error_range(methods)
    sampled = {method.label for method in methods if method.sampled_runs}
    with figure_file(path, 11 if swept else 7.5, 0.4 + 3.6 * len(rows)) as figure:
        grid = figure.subplots(len(rows), 2 if swept else 1, squeeze=False, sharey=True)
        grid[0, 0].set(yscale="log", ylim=(low, high))
        steps = f"steps of {found.step_sizes[0]}" if len(found.step_sizes) == 1 else "each at its best step"
        for panels, (setting, row) in zip(grid, rows.items(), strict=True):
            lead = f"{setting}: " if setting else ""
            for method in row:
                _draw_curve(panels[-1], method, styles[method.label])
                if swept:
                    _draw_sweep(panels[0], method, styles[method.label])
            panels[-1].set(xscale="log", xlabel="step", title=f"{lead}{steps}")
            if swept:
                panels[0].set(xscale="log", xlabel="step size", title=f"{lead}after {found.steps:,} steps")
            panels[0].set(ylabel="expected squared value error")
        for axes in grid.flat:
            axes.grid(alpha=0.25)
            label_plainly(axes.xaxis)
            label_plainly(axes.yaxis)
        if high <= _HEADROOM * _LEAST:
            grid[0, 0].set_yticks([_LEAST], ["0"])
            grid[0, 0].set_yticks([], minor=True)
        _legend(figure, styles, swept, sampled)
        alone = f": {one_line(next(iter(found.methods.values())).label, 30)}" if _compares_settings(found) else ""
        figure.suptitle(runs.title(found) + runs.with_batches(found) + alone)
        add_notes(figure, [*runs.sampling_caveat(found), *_left_out(found), *_unseen(rows, low, high)])


def _has_errors(method: MethodPrediction) -> bool:
    return any(trial.final_error is not None for trial in method.trials)


def _compares_settings(found: Prediction) -> bool:
    """Whether there is one method, with several values of λ or the discount. Those then share a row."""
    methods = list(found.methods.values())
    return len(methods) > 1 and all(x.setting and x.label == methods[0].label for x in methods)


def _rows(found: Prediction) -> _Rows:
    if found.steps is None:
        raise InputError("there are no curves to draw. Give `predict` steps or step_sizes.")
    rows: dict[str, list[MethodPrediction]] = {}
    for method in filter(_has_errors, found.methods.values()):
        setting = ", ".join(f"{name} = {shown(value)}" for name, value in method.setting.items())
        if _compares_settings(found):
            setting, method = "", replace(method, label=setting)
        rows.setdefault(setting, []).append(method)
    if not rows:
        hint = "" if found.step_sizes else f" Where no step is safe, choose one with {option('step_sizes')}."
        raise LimitError(f"nothing is drawn, because no method has a curve.{hint}")
    if len(rows) > _MOST_ROWS:
        raise LimitError(f"a picture is limited to {_MOST_ROWS} settings of λ and the discount.")
    return rows


def _left_out(found: Prediction) -> Iterator[str]:
    """A sentence for each reason that methods have no curve."""
    reasons = {key: runs.why_no_curve(x) for key, x in found.methods.items() if not _has_errors(x)}
    groups: dict[str, list[str]] = {}
    for key, reason in (reasons | dict(found.unavailable)).items():
        groups.setdefault(one_line(reason), []).append(one_line(key, 40))
    for reason, keys in groups.items():
        yield f"Not drawn: {listed(keys)} ({reason})."


def _unseen(rows: _Rows, low: float, high: float) -> Iterator[str]:
    """A sentence for each curve that is drawn, but lies off the scale or under another."""
    for setting, row in rows.items():
        where = f"With {setting}, the" if setting else "The"
        alike: list[tuple[Floats, list[str]]] = []
        for method in row:
            if method.curve is None:
                continue
            label, errors = one_line(method.label, 30), _visible(method.curve.errors[1:])
            if not ((low <= errors) & (errors <= high)).any():
                yield f"{where} curve of {label} is off the scale: its last error is {runs.error(method.final_error)}."
            elif twins := next((labels for other, labels in alike if _look_alike(errors, other)), None):
                twins.append(label)
            else:
                alike.append((errors, [label]))
        yield from (f"{where} curves of {listed(labels)} coincide." for _, labels in alike if len(labels) > 1)


def _look_alike(errors: Floats, other: Floats) -> bool:
    return errors.shape == other.shape and np.allclose(errors, other, rtol=_SAME_CURVE, atol=0)


def _visible(errors: Sequence[float | None]) -> Floats:
    """Far enough inside the range of floats for a logarithmic axis."""
    return np.clip(np.array(errors, dtype=float), _LEAST, _GREATEST)


def _draw_curve(axes: "Axes", method: MethodPrediction, style: _Style) -> None:
    if method.curve is not None:
        axes.plot(method.curve.times[1:], _visible(method.curve.errors[1:]), linewidth=1.3, **style)
        if method.curve.standard_errors is not None:
            low, high = _error_bars(method.curve.errors[1:], method.curve.standard_errors[1:])
            axes.fill_between(method.curve.times[1:], low, high, color=style["color"], alpha=0.25, linewidth=0)


def _error_bars(errors: Sequence[float | None], spreads: Sequence[float | None]) -> tuple[Floats, Floats]:
    """One standard error below and above each sampled error."""
    middle, spread = _visible(errors), _visible(spreads)
    return np.maximum(middle - spread, _LEAST), middle + spread


def _draw_sweep(axes: "Axes", method: MethodPrediction, style: _Style) -> None:
    trials = sorted((trial for trial in method.trials if trial.step is not None), key=lambda trial: trial.step or 0)
    steps, errors = np.array([trial.step for trial in trials], dtype=float), _visible([x.final_error for x in trials])
    safe = np.array([bool(trial.mean_square_stable) for trial in trials], dtype=bool)
    axes.plot(steps, errors, linewidth=1.3, **style)
    if method.sampled_runs:
        bottoms, tops = _error_bars([x.final_error for x in trials], [x.standard_error for x in trials])
        seen = errors <= axes.get_ylim()[1]
        axes.vlines(steps[seen], bottoms[seen], tops[seen], color=style["color"], linewidth=1)
    for kept, face in ((safe, style["color"]), (~safe, "white")):
        axes.plot(steps[kept], errors[kept], "o", color=style["color"], markerfacecolor=face, markersize=3.5)
    # Where the line leaves the panel, or would have been in it, an arrowhead stands on the edge.
    low, high = axes.get_ylim()
    for beyond, edge, marker in ((errors > high, high, "^"), (errors < low, low, "v")):
        if beyond.any():
            axes.plot(steps[beyond][0], edge, marker, color=style["color"], markersize=5, clip_on=False)


def _error_range(methods: Sequence[MethodPrediction]) -> tuple[float, float]:
    """The ends of the axis. They hold every curve that is not proved unstable, down to 16 decades."""
    curves = [_visible(method.curve.errors) for method in methods if method.curve]
    first = _visible([method.initial_error for method in methods])
    calm = [_visible(x.curve.errors).max() for x in methods if x.curve and x.mean_square_stable is not False]
    peak = max((curve.max() for curve in curves), default=_GREATEST)
    top = _HEADROOM * max(first.max(), *calm) if calm else min(_HEADROOM * peak, 1e12 * max(first.max(), 1))
    bottom = min(first.min(), *(curve.min() for curve in curves), top)
    return max(bottom / 1.5, top * 1e-16), top


def _legend(figure: "Figure", styles: Mapping[str, _Style], swept: bool, sampled: set[str]) -> None:
    from matplotlib.lines import Line2D

    lines = [
        (one_line(label, 30) + (", sampled" if label in sampled else ""), style) for label, style in styles.items()
    ]
    if swept:
        dot: _Style = {"linestyle": "", "marker": "o", "color": INK, "markersize": 4}
        lines += [("proved safe", dot), ("not proved safe", dot | {"markerfacecolor": "white"})]
        lines.append(("off the scale", dot | {"marker": "^"}))
    handles = [Line2D([], [], **style) for _, style in lines]
    figure.legend(handles, [label for label, _ in lines], loc="outside right center")
