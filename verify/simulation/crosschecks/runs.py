"""The runs that the user asked for: their estimates, their errors, and the record that pictures are drawn from."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from theorems.linalg.numbers.arrays import Floats
from verify.results.simulation import History, RoundingCheck, Run, Vector
from verify.simulation.crosschecks.exact_side import ValueErrors
from verify.simulation.crosschecks.rounding_check import DEFAULT_DIGITS, affordable_steps, rounding_check
from verify.simulation.engine.arithmetic import Float64, LongFloats
from verify.simulation.engine.fitted import SINGULAR_BELOW, FittedIteration
from verify.simulation.engine.learner import Algorithm, Learner
from verify.simulation.engine.paths import Sampler, Start, generator
from verify.simulation.engine.running import Crew

ErrorMeasure = Callable[[Floats], float]
_STREAM, _POINTS, DRAWN_RUNS = 0, 200, 8
_LONG_SOLVE_UP_TO = 60


class Measures(NamedTuple):
    """How a run is judged. `error` takes an estimate. If it is not `relative` to an exact value, it is θ's size."""

    error: ErrorMeasure
    relative: bool
    value_error: ValueErrors | None
    curve_times: Sequence[int] = ()
    """When to note the value error of an iterative method."""


def spread_times(steps: int, count: int) -> set[int]:
    """About `count` times that lie evenly on a logarithmic axis, with the last step among them."""
    return {steps, *(int(time) for time in np.geomspace(steps, 1, count)[1:] if 1 <= time <= steps)}


class Recorder:
    """Watches one learner at its `stops`, and in the end makes a `Run` of it. Only a `detailed` one can be drawn.

    Its memory does not depend on the number of steps.
    """

    def __init__(self, learner: Learner, steps: int, measures: Measures, detailed: bool) -> None:
        self.learner, self.measures = learner, measures
        points = _POINTS if detailed else 1
        self.window_ends = {-(-steps * index // points) for index in range(1, points + 1)}
        first = learner.algorithm.fitted_from
        self.fitted = None if first is None else FittedIteration(first, steps)
        fits = self.fitted.times if self.fitted else ()
        self.noted = {*self.window_ends, *spread_times(steps, points), *measures.curve_times}
        self.stops = sorted({*self.noted, *fits})
        self.thetas = dict.fromkeys(measures.curve_times, np.full(learner.algorithm.width, np.inf))
        self.detailed = detailed
        self.errors: dict[int, float] = {}
        self.peaks: dict[int, float] = {}

    def look(self, closing: bool = False) -> None:
        taken, estimate = self.learner.taken, self.learner.floats()
        if self.fitted and not closing:
            self.fitted.refit(self.learner)
        if closing or (self.detailed and taken in self.noted):
            self.errors[taken] = self.measures.error(estimate)
        if taken in self.thetas:
            self.thetas[taken] = estimate[0, : self.learner.algorithm.width]
        if taken not in self.peaks and (closing or taken in self.window_ends):
            self.peaks[taken] = self.learner.take_peak()

    def run(self) -> Run:
        self.look(closing=True)
        learner, arithmetic = self.learner, self.learner.arithmetic
        number = arithmetic.to_mpmath if isinstance(arithmetic, LongFloats) else float
        rows = [tuple(map(number, row)) for row in learner.estimate]
        weights, matrix, offset = rows[0], None, None
        if learner.method.least_squares:
            matrix, offset = tuple(row[:-1] for row in rows), tuple(row[-1] for row in rows)
            weights = tuple(self.fitted.theta.tolist()) if self.fitted else _solution(learner, matrix, offset)
        diverged_at = (self.fitted.diverged_at if self.fitted else None) or learner.diverged_at
        theta, value_error = weights[: learner.algorithm.width], None
        if self.measures.value_error is not None and not diverged_at:
            value_error = float(self.measures.value_error(np.array(theta, dtype=float)))
        return Run(
            diverged_at=diverged_at,
            theta=theta,
            other_weights=weights[len(theta) :],
            C=matrix,
            b=offset,
            error=self.errors[learner.taken] if self.measures.relative else None,
            value_error=value_error,
            peak_trace=max(self.peaks.values()),
            history=self._history(),
        )

    def _history(self) -> History:
        measure, thetas = self.measures.value_error, list(self.thetas.values())
        return History(
            times=tuple(self.errors),
            errors=tuple(self.errors.values()),
            window_ends=tuple(self.peaks),
            peaks=tuple(self.peaks.values()),
            value_errors=tuple(measure(np.array(thetas)).tolist()) if measure and thetas else (),
        )


def _solution(learner: Learner, matrix: Sequence[Vector], offset: Vector) -> Vector:
    """−C⁻¹b, or the least-squares solution of least norm, in floats, where C is singular."""
    equation, width = learner.floats(), len(offset)
    if not np.isfinite(equation).all():
        return (np.nan,) * width
    # Balancing first keeps a feature on a small scale from being taken for a dependent one.
    rows = np.abs(equation[:, :width]).max(axis=1, keepdims=True)
    equation = equation / np.where(rows > 0, rows, 1)
    columns = np.abs(equation[:, :width]).max(axis=0)
    columns[columns == 0] = 1
    if not np.isfinite(equation).all():
        return (np.nan,) * width
    solution, _, rank, _ = np.linalg.lstsq(equation[:, :width] / columns, -equation[:, width], rcond=SINGULAR_BELOW)
    if rank < width:
        return tuple(np.linalg.lstsq(equation[:, :width], -equation[:, width], rcond=SINGULAR_BELOW)[0].tolist())
    if not isinstance(learner.arithmetic, LongFloats) or width > _LONG_SOLVE_UP_TO:
        return tuple((solution / columns).tolist())
    try:
        return _long_solution(matrix, offset, learner.arithmetic.bits)
    except ZeroDivisionError:
        return tuple((solution / columns).tolist())


def _long_solution(matrix: Sequence[Vector], offset: Vector, bits: int) -> Vector:
    """−C⁻¹b to so many bits. It is solved in a context of its own, because all threads share mpmath's usual one."""
    import mpmath

    private = mpmath.MPContext()
    private.prec = bits
    solution = -private.lu_solve(private.matrix(matrix), private.matrix(offset))
    return tuple(mpmath.mpf(entry, prec=bits) for entry in solution)


def equation_error(exact: Floats) -> ErrorMeasure:
    """The larger of the errors in C and in b, each as a share of its largest exact entry (or of 1, if it is 0)."""
    scales = np.full(exact.shape[1], np.abs(exact[:, :-1]).max() or 1.0)
    scales[-1] = np.abs(exact[:, -1]).max() or 1
    return lambda estimate: float((np.abs(estimate - exact) / scales).max())


def weights_error(limit: Floats, first: Floats, neutral: Floats) -> ErrorMeasure:
    """θ's distance to its limit, as a share of the largest entry (or θ₀'s, if it is 0).

    Noise leaves θ anywhere along the `neutral` directions, which are orthonormal columns, so they do not count.
    """
    width = len(first)
    scale = np.abs(limit).max() or np.abs(first).max() or 1

    def distance(estimate: Floats) -> float:
        error = estimate[0, :width] - limit
        return float(np.abs(error - neutral @ (error @ neutral)).max() / scale)

    return distance


def requested_runs(
    sampler: Sampler,
    algorithm: Algorithm,
    start: Start,
    steps: int,
    count: int,
    seed: int,
    digits: int | None,
    measures: Measures,
    crew: Crew,
) -> tuple[tuple[Run, ...], RoundingCheck]:
    """The user's runs, and the rounding check on the path of the first."""
    short = Learner(algorithm, Float64())
    long = Learner(algorithm, LongFloats(digits or DEFAULT_DIGITS))

    def run(index: int) -> Run:
        paired = digits is not None and index == 0
        learner = (
            long if paired else Learner(algorithm, Float64(count * steps) if digits is None else LongFloats(digits))
        )
        recorder = Recorder(learner, steps, measures, detailed=index < DRAWN_RUNS)
        learners = [learner, short] if paired else [learner]
        with np.errstate(all="ignore"):
            for _ in crew.drive(sampler, generator(seed, _STREAM, index), learners, recorder.stops, start):
                recorder.look()
            return recorder.run()

    crew.announce("Running", count * steps)
    # Long floats hold the interpreter, so more threads would only take turns.
    runs = tuple(crew.map(run, count) if digits is None else map(run, range(count)))
    if digits is None:
        finite_steps = max((runs[0].diverged_at or steps + 1) - 1, 1)
        repeated = affordable_steps(finite_steps, algorithm.method.work(algorithm.width))
        crew.announce("Rounding check", repeated)
        list(crew.drive(sampler, generator(seed, _STREAM, 0), [short, long], [repeated], start))
    return runs, rounding_check(short, long)
