"""Draws both figures of the appendix of Yu (2010). Run it with `python docs/images/yu_figures.py [STEPS]`."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from flint import fmpq

from theorems.linalg.numbers.arrays import ONE, filled
from theorems.mean.analysis import Analysis
from theorems.model.schedule import Schedule
from verify.models.model import load
from verify.models.parse.given_numbers import whole_number
from verify.render.pictures import figures as plots
from verify.results.values import Exact
from verify.simulation.crosschecks import exact_side
from verify.simulation.engine.arithmetic import Float64
from verify.simulation.engine.learner import Algorithm, Learner
from verify.simulation.engine.paths import generator
from verify.simulation.engine.running import Crew
from verify.simulation.engine.settings import read_choice, read_method

EXPONENTS = (ONE, fmpq(19, 20), fmpq(9, 10), fmpq(4, 5), fmpq(7, 10))
WINDOWS = 200
_POINTS = 5000


@dataclass(frozen=True)
class Figures:
    """The peak of Z in each window, and G in the last window for each exponent. All follow one path."""

    exact: Exact
    window: int
    peaks: list[float]
    times: list[int]
    curves: list[list[float]]


def compute(steps: int, seed: int, crew: Crew) -> Figures:
    model = load("yu-appendix").problem()
    # Her ψ is 1 on every transition. The example's b has ρ·1 there: the same mean, but other paths.
    model = replace(model, edges=replace(model.edges, reward=1 / model.edges.ratio))
    analysis, method = Analysis(model), read_method(model, *read_choice("lstd"))
    sampler, window = exact_side.sampler(analysis, method.rule), steps // WINDOWS
    last = (WINDOWS - 1) * window
    times = sorted({-(-window * point // _POINTS) for point in range(1, _POINTS + 1)})
    stops = [*range(window, last + 1, window), *(last + time for time in times)]

    def run(index: int) -> tuple[list[float], list[float]]:
        algorithm = Algorithm(method, 1, Schedule(exponent=EXPONENTS[index]), filled((1, 2)))
        learner, peaks, curve = Learner(algorithm, Float64(steps)), [], []
        for taken in crew.drive(sampler, generator(seed), [learner], stops):
            if taken % window == 0:
                peaks.append(learner.take_peak())
            if taken > last:
                curve.append(float(learner.estimate[0, 1]))
        return peaks, curve

    crew.announce("Running", len(EXPONENTS) * stops[-1])
    outcomes = crew.map(run, len(EXPONENTS))
    exact = Exact.of(analysis.methods["td"].offset.values()[0])
    return Figures(exact, window, outcomes[0][0], times, [curve for _, curve in outcomes])


def draw(found: Figures, first: Path, second: Path) -> None:
    figure = plots.new_figure(8, 3.2)
    axes = figure.subplots()
    axes.vlines(np.arange(1, WINDOWS + 1), 0, found.peaks, linewidth=1.5)
    axes.set(
        xlabel="window k", ylabel="largest |Z|", title=f"The peaks of the trace in windows of {found.window:,} steps"
    )
    axes.set_ylim(bottom=0)
    plots.save(figure, first)

    figure = plots.new_figure(8, 6.4)
    panels = figure.subplots(len(EXPONENTS), 1, sharex=True, sharey=True)
    for axes, exponent, curve in zip(panels, EXPONENTS, found.curves, strict=True):
        axes.axhline(float(found.exact), color="black", linestyle="--", linewidth=1)
        axes.plot(found.times, curve, linewidth=1)
        axes.set_ylabel(f"x = {float(exponent):g}")
        axes.margins(y=0.1)
    panels[0].set_title(f"G with step sizes 1/(1+t)^x. Dashed: G* = {found.exact} ≈ {float(found.exact):.2f}")
    panels[-1].set_xlabel(f"t − {(WINDOWS - 1) * found.window:,}")
    figure.align_ylabels()
    plots.save(figure, second)


if __name__ == "__main__":
    length = whole_number(sys.argv[1] if sys.argv[1:] else "1e9", "steps", WINDOWS)
    draw(compute(length, 0, Crew()), *(Path(__file__).with_name(f"yu-figure-{number}.png") for number in (1, 2)))
