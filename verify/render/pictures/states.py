"""Emphasis beside visit frequency, and fitted values beside true ones."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from theorems.linalg.numbers.arrays import Floats, to_float
from theorems.model.interval import CompactModel
from verify.render.parts import Figure, Paragraph, Picture
from verify.render.pictures.figures import FAINT, INK, PALETTE, colours, legend_above
from verify.results.check import Result
from verify.results.values import Array
from verify.support.text import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAMED_STATES, _STATES_IN_ORDER, _SAMPLE = 16, 100, 500
_MOST_METHODS = 5
_FLOAT_RANGE = 900
"""Numbers above 2 to this power are not drawn."""
# A marker, its size and a line's width. Each series is finer than the last, so that equal values stay visible.
_MARKS = {INK: ("o", 12, 4.5), PALETTE[0]: ("s", 6.5, 2.4), PALETTE[1]: ("D", 4, 1.2)}
Series = dict[str, tuple[Floats, str]]
"""The values and the colour for each label."""


def states_figures(result: Result) -> list[Figure | Paragraph]:
    weighting = result.stationary if result.weighting is None else result.weighting
    assert weighting is not None
    arrays = _value_arrays(result)
    if any(array.block.magnitude > _FLOAT_RANGE for array in (weighting, *(array for array, _ in arrays.values()))):
        return [Paragraph("The values are not drawn, because they are beyond the range of floats.")]
    values = {label: (array.to_numpy(), colour) for label, (array, colour) in arrays.items()}
    about_values = _about_values(result)
    if isinstance(interval := result.problem, CompactModel):
        points = np.linspace(to_float(interval.low), to_float(interval.high), 101)
        density = {"invariant density ξ": (weighting.to_numpy(), PALETTE[0])}
        draws = [partial(draw_polynomials, points, *pair) for pair in ((density, "density"), (values, "value"))]
        return [_figure(draws, f"The density with which the behaviour visits the interval. {about_values}")]
    return [_by_state(result, weighting, values, about_values)]


def _value_arrays(result: Result) -> dict[str, tuple[Array, str]]:
    """The true values and each method's fitted ones, with their colours, by label."""
    arrays = {"true": (result.true_values, INK)}
    for key, colour in colours(list(result.methods)[:_MOST_METHODS]).items():
        method = result.methods[key]
        label = f"{one_line(key, 24)} (not reached)" if method.limit is None else one_line(key, 24)
        arrays[label] = (method.short_fitted_values, colour)
    return {label: (array, colour) for label, (array, colour) in arrays.items() if array is not None}


def _about_values(result: Result) -> str:
    sentences = ["The fitted values Φθ beside the true ones."]
    sentences += [f"{one_line(key, 24)} has no fixed point." for key, x in result.methods.items() if not x.fixed_point]
    if len(result.methods) > _MOST_METHODS:
        sentences.append(f"The first {_MOST_METHODS} methods are drawn.")
    return " ".join(sentences)


def _by_state(result: Result, weighting: Array, values: Series, about_values: str) -> Figure:
    """A few states keep their order and names. Many are sorted, and very many are sampled."""
    size, visits = result.problem.size, "visit frequency" if result.weighting is None else "given weighting"
    shares = {visits: (_shares(weighting), PALETTE[0])}
    about_shares = f"The {visits}, by which the states are sampled."
    if (etd := result.methods.emphatic) is not None:
        shares["emphasis"] = (_shares(etd.emphasis), PALETTE[1])
        about_shares = f"The emphasis, as a share of its total, beside the {visits}."
    if size <= _STATES_IN_ORDER:
        names = [one_line(name, 10) for name in result.states]
        draws = [partial(draw_shares, names, shares), partial(draw_values, names, values)]
        return _figure(draws, f"{about_shares} {about_values}")
    draws = [
        partial(draw_ranked, _sampled(shares, size), "share"),
        partial(draw_ranked, _sampled(values, size), "value"),
    ]
    which = "the states" if size <= _SAMPLE else f"{_SAMPLE} evenly spaced states, and those with an extreme,"
    return _figure(draws, f"{about_shares} {about_values} Each sorts {which} by its first series.")


def _figure(draws: Sequence[Callable[["Axes"], None]], caption: str) -> Figure:
    shares, values = draws
    pictures = [
        Picture("weights", "The weight of each state", shares),
        Picture("values", "Fitted and true values", values),
    ]
    return Figure(pictures, caption)


def _shares(weights: Array) -> Floats:
    scaled = weights.block.floats(weights.block.magnitude)
    return scaled / (scaled.sum() or 1)


def _sampled(series: Series, size: int) -> Series:
    """Evenly spaced states, and those where a series is least or greatest, so that no lone peak is missed."""
    extremes = [at for values, _ in series.values() for at in (values.argmin(), values.argmax())]
    sample = np.unique([*np.linspace(0, size - 1, _SAMPLE).astype(int), *extremes])
    return {label: (values[sample], colour) for label, (values, colour) in series.items()}


def draw_shares(names: list[str], series: Series, axes: "Axes") -> None:
    places, width = np.arange(len(names)), 0.8 / len(series)
    for index, (label, (values, colour)) in enumerate(series.items()):
        if len(names) <= _NAMED_STATES:
            axes.bar(places + (index + 0.5) * width - 0.4, values, width, color=colour, label=label)
        else:
            axes.plot(places, values, color=colour, label=label, linewidth=3 - 1.5 * index)
    axes.set_ylim(0, 1.08 * max(values.max() for values, _ in series.values()))
    _label(axes, names, "share")


def draw_values(names: list[str], series: Series, axes: "Axes") -> None:
    few = len(names) <= _NAMED_STATES
    for label, (values, colour) in series.items():
        marker, size, width = _MARKS.get(colour, (".", 4, 0.8))
        style: dict[str, Any] = (
            {"marker": marker, "markersize": size, "linewidth": 0.5} if few else {"linewidth": width}
        )
        if colour == INK:
            style, colour = style | {"markerfacecolor": "white"}, colour if few else FAINT
        axes.plot(values, color=colour, label=label, **style)
    axes.margins(x=0.5 / len(names) + 0.02, y=0.1)
    _label(axes, names, "value")


def draw_ranked(series: Series, quantity: str, axes: "Axes") -> None:
    first = next(iter(series), "")
    for label, (values, colour) in series.items():
        style: dict[str, Any] = {"zorder": 3} if label == first else {"linestyle": "", "marker": ".", "markersize": 3}
        axes.plot(values[np.argsort(series[first][0], kind="stable")], color=colour, label=label, **style)
    axes.set(xlabel="states, sorted", xticks=[])
    _label(axes, [], quantity)


def draw_polynomials(points: Floats, series: Series, quantity: str, axes: "Axes") -> None:
    for index, (label, (coefficients, colour)) in enumerate(series.items()):
        colour, width = (FAINT, 4.5) if label == "true" else (colour, 1.6)
        axes.plot(
            points, np.polyval(coefficients[::-1], points), color=colour, label=label, linewidth=width, zorder=index + 2
        )
    if quantity == "density":
        axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
    axes.set_xlabel("x")
    _label(axes, [], quantity)


def _label(axes: "Axes", names: list[str], quantity: str) -> None:
    """Adds the legend and the axes' labels. Many names are thinned to ten, and crowded ones are slanted."""
    axes.set_ylabel(quantity)
    if axes.get_legend_handles_labels()[0]:
        legend_above(axes)
    if names:
        stride = 1 if len(names) <= _NAMED_STATES else -(-len(names) // 10)
        shown = names[::stride]
        crowded = len(shown) * (max(map(len, shown)) + 1) > 44
        style: dict[str, Any] = (
            {"rotation": 35, "ha": "right", "rotation_mode": "anchor", "fontsize": 7.5} if crowded else {}
        )
        axes.set_xticks(range(0, len(names), stride), shown, **style)
        axes.set_xlabel("" if crowded else "state")
