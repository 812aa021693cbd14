"""The eigenvalues of the mean update, and the path that it gives θ."""

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from verify.render.parts import Figure, Paragraph, Picture
from verify.render.pictures.figures import ALARM, FAINT, colours
from verify.render.wording.methods import heading, outcome
from verify.results.check import Result
from verify.results.report import Motion, Sketch

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COUNTED_EIGENVALUES, _STIFF = 10, 50


def dynamics_figures(result: Result, sketch: Sketch) -> list[Figure | Paragraph]:
    if sketch.excuse:
        return [Paragraph(f"The eigenvalues and the mean path of θ are not drawn, because {sketch.excuse}.")]
    origin = "from θ₀ + 1, because θ₀ is itself a fixed point" if sketch.displaced else "from θ₀"
    spectra, paths = [], []
    for number, (name, motion) in enumerate(sketch.motions.items(), start=1):
        title, method = heading(result.methods[name]), result.methods[name]
        # A key may hold anything, and these become the names of files.
        part = name if name == method.rule.name and method.rule.source else number
        draw = partial(
            draw_eigenvalues, motion.eigenvalues, f"{title}: {method.stability}", colours(result.methods)[name]
        )
        spectra.append(Picture(f"eigenvalues-{part}", f"The eigenvalues of {title}", draw))
        behaviour = "is marginal" if method.stability == "marginal" else outcome(method)
        draw = partial(draw_path, motion, f"{title}: the mean path {behaviour}")
        paths.append(Picture(f"path-{part}", f"The mean path of θ under {title}", draw))
    width, drawn = result.problem.feature_count, motion.path.shape[1]
    some = f" Of its {width:,} entries, the {drawn} that move most are drawn." if width > drawn else ""
    return [
        Figure(
            spectra,
            "The eigenvalues of C on the span of the weighted features, in floating point. One in the shaded half "
            "makes the mean update unstable.",
        ),
        Figure(paths, f"The mean path θ′ = Cθ + b {origin}. Time is the sum of the step sizes.{some}"),
    ]


def draw_path(motion: Motion, title: str, axes: "Axes") -> None:
    times, path = motion.times, motion.path
    # Entries that move as one share a curve and a name, or all but one would be hidden.
    together: dict[bytes, list[int]] = {}
    for column, curve in enumerate((path / (np.abs(path).max() or 1)).round(4).T + 0.0):
        together.setdefault(curve.tobytes(), []).append(column)
    for columns in together.values():
        names = [f"θ[{motion.entries[column]}]" for column in columns]
        label = ", ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} more"
        axes.plot(times, path[:, columns[0]], linewidth=1.4, label=label)
    # Time is logarithmic if the path has made a quarter of its way very early.
    moved = np.abs(path - path[0]).max(axis=1)
    begun = times[np.argmax(moved > moved.max() / 4)]
    axes.set(title=title, xlabel="time", ylabel="θ")
    axes.locator_params(nbins=6)
    if 0 < _STIFF * begun < times[-1]:
        axes.set(xscale="log", xlabel="time (logarithmic)", xlim=(max(begun / 30, times[1]), times[-1]))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    if len(together) > 1:
        low, high = axes.get_ylim()
        rows = -(-len(together) // 5)
        axes.set_ylim(low, high + (high - low) * 0.12 * rows)
        axes.legend(
            loc="upper left",
            ncols=-(-len(together) // rows),
            fontsize=7,
            handlelength=1,
            columnspacing=0.8,
            borderaxespad=0.1,
            handletextpad=0.4,
        )


def draw_eigenvalues(eigenvalues: NDArray[np.complex128], title: str, colour: str, axes: "Axes") -> None:
    size = np.abs(eigenvalues).max() or 1
    left, right = min(eigenvalues.real.min(), -0.25 * size), max(eigenvalues.real.max(), 0.15 * size)
    margin, height = 0.1 * (right - left), max(1.2 * np.abs(eigenvalues.imag).max(), 0.2 * size)
    axes.axvspan(0, right + margin, color=ALARM, alpha=0.09, linewidth=0)
    axes.axhline(0, color=FAINT, linewidth=0.6)
    axes.axvline(0, color=ALARM, linewidth=0.7)
    axes.plot(eigenvalues.real, eigenvalues.imag, "o", color=colour, markeredgecolor="white", markeredgewidth=0.5)
    repeated = Counter((eigenvalues / size).round(6).tolist())
    for value, count in repeated.items():
        if count > 1 and len(repeated) <= _COUNTED_EIGENVALUES:
            place = (value.real * size, value.imag * size)
            axes.annotate(f"×{count}", place, xytext=(0, 6), textcoords="offset points", ha="center", fontsize=8)
    largest = eigenvalues.real.max()
    note = f"real part (largest ≈ {0 if abs(largest) < 1e-13 * size else largest:.3g})".replace("-", "−")
    axes.set(xlim=(left - margin, right + margin), ylim=(-height, height))
    axes.set(title=title, xlabel=note, ylabel="imaginary part")
    axes.locator_params(nbins=6)
