"""One simulation from beginning to end: the exact side, the user's runs, the four cross-checks and the verdict."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from flint import fmpq

from theorems.errors import LimitError
from theorems.linalg.numbers.arrays import ONE, ZERO, Floats, filled, nonzero, to_float
from theorems.mean.analysis import Analysis, Progress
from theorems.methods.linear import NotLinearError
from theorems.methods.notation import ignored_by_mean, readings
from theorems.methods.rule import ratio_looks_ahead
from theorems.model.constraint import Ball
from theorems.model.schedule import Schedule
from theorems.runs.float_chain import MOST_TIMED_MOVES
from verify.models.methods import Choice
from verify.models.model import Problem
from verify.models.parse.given_numbers import checked_floats
from verify.results.simulation import ExactCheck, ExactMean, LearningCurve, LongRunCheck, Run, Simulation, WeightsCheck
from verify.results.values import Exact, as_flint
from verify.simulation.crosschecks import exact_side
from verify.simulation.crosschecks.exact_check import exact_check
from verify.simulation.crosschecks.long_run import averages, long_run_check, under_shorter_limit
from verify.simulation.crosschecks.planning import USUAL_STEPS, Planner
from verify.simulation.crosschecks.runs import Measures, equation_error, requested_runs, spread_times, weights_error
from verify.simulation.crosschecks.verdict import (
    by_weights_alone,
    first_overflow,
    fitted_behaviour,
    overall,
    weights_behaviour,
)
from verify.simulation.crosschecks.weights_check import Forecast, Unpredictable, tested_times, weights_check
from verify.simulation.engine.fitted import steps_between_fits
from verify.simulation.engine.learner import Algorithm
from verify.simulation.engine.method import Method
from verify.simulation.engine.running import Crew
from verify.simulation.engine.settings import InitialCondition
from verify.support.spelling import add_advice

_COMPILED_WORK, _INTERPRETED_WORK = 2e9, 5e6
"""The multiplications in a run of the default length, which take a few seconds."""
_USUAL_TIMED_MOVES, _MOVES_PER_STEP = 800_000, 4
"""Error bars take 300 bytes for each edge at each time in an episode. These are how many of those are afforded."""
_CURVE_POINTS = 80
_FOLLOWED_STEPS, _FOLLOWED_DRAWS = 2000, 200_000
"""The default length of a run whose moments must be followed to its end, and the most transitions in it."""


@dataclass(frozen=True)
class SimulationRequest:
    """What the user asked for, validated. None leaves a choice to the simulation."""

    choice: Choice
    method: Method
    initial: InitialCondition
    steps: int | None
    runs: int
    seed: int
    digits: int | None
    schedule: Schedule | None
    resolution: float
    workers: int | None
    psi: str | None = None
    """If the method is the average of the trace times a given ψ, that ψ as it is shown."""


class Experiment:
    """`known` is an earlier analysis, which is used again if it is of this very problem."""

    def __init__(
        self, problem: Problem, request: SimulationRequest, known: Analysis | None, progress: Progress
    ) -> None:
        self.request, self.method, self.crew = request, request.method, Crew(request.workers, progress)
        self.unchecked = _why_no_mean_check(request.method, problem)
        """If only the weights can be checked, a sentence that says why."""
        self.steps, self.check_steps = _lengths(request, problem.feature_count, bool(self.unchecked))
        self.problem, self.notes = _with_first_weights(problem, request)
        if known is not None and known.problem is not self.problem:
            known = None
        self.analysis, self.mean, self.why_no_mean = exact_side.analysed(self.problem, self.method, known, progress)
        self.sampler = exact_side.sampler(self.analysis, self.method.rule, self.method.batch is not None)

    def result(self, model_name: str, target_name: str) -> Simulation:
        request, method, mean, initial = self.request, self.method, self.mean, self.request.initial
        long_run, gain = self._long_run_check()
        schedule = request.schedule or self._usual_schedule(gain)
        first = initial.estimate(method, self.problem.initial_weights)
        theta = checked_floats(self.problem.initial_weights, "θ₀")
        fitted_from = theta if method.fitted else None
        algorithm = Algorithm(method, self.problem.feature_count, schedule, first, initial.traces(method), fitted_from)

        measures, weights, predicted = self._measures(theta), None, tuple[float, ...]()
        if not method.least_squares:
            weights, times, predicted = self._weights_check(algorithm, measures)
            measures = measures._replace(curve_times=times)
        runs, rounding = requested_runs(
            self.sampler,
            algorithm,
            initial.state,
            self.steps,
            request.runs,
            request.seed,
            request.digits,
            measures,
            self.crew,
        )
        curve, exact = _learning_curve(runs, measures, predicted), self._exact_check(algorithm)

        if self.unchecked and weights is not None:
            verdict, reason, left_out = by_weights_alone(weights, runs, self.steps)
        else:
            ending = None
            if mean and not method.least_squares:
                ending = weights_behaviour(runs, mean, theta, not schedule.exponent, curve, request.resolution)
            elif mean and method.fitted:
                ending = fitted_behaviour(runs, mean, theta, request.resolution)
            verdict, reason, left_out = overall(exact, long_run, weights, runs, ending, self.steps)
        return Simulation(
            model=model_name,
            target=target_name,
            method=request.choice.key,
            title=_title(request.choice, method) if request.psi is None else f"G for ψ = {request.psi}",
            least_squares=method.least_squares,
            verdict=verdict,
            reason=reason,
            left_out=left_out,
            diverged_at=first_overflow(runs),
            steps=self.steps,
            batch=method.batch,
            seed=request.seed,
            step_sizes=str(schedule),
            digits=request.digits,
            truncate=method.depth,
            clip=None if method.clip is None else to_float(method.clip),
            clip_bias=mean.clip_bias(request.psi is not None) if mean else None,
            radius=to_float(method.within.radius) if isinstance(method.within, Ball) else None,
            within=None if method.within is None else str(method.within),
            psi=request.psi,
            notes=(*self._notes_on_method(), *self.notes),
            prediction=self._prediction(),
            runs=runs,
            exact_check=exact,
            rounding_check=rounding,
            long_run_check=long_run,
            weights_check=weights,
            curve=curve,
            readings=readings({request.choice.key: method.rule}, self.analysis.problem),
        )

    def _prediction(self) -> ExactMean | None:
        """An average of some other ψ estimates no values, and so has no value error."""
        if self.mean is None:
            return None
        return self.mean.prediction if self.request.psi is None else replace(self.mean.prediction, value_error=None)

    def _usual_schedule(self, gain: float) -> Schedule:
        """Target networks and batches are run with a constant step. For the rest the theorems want a falling one."""
        if self.method.least_squares:
            return Schedule()
        size = _gentle_step(gain)
        if self.unchecked:
            return Schedule(size, ZERO, ZERO)
        delay = fmpq(max(self.steps // 100, 1))
        return Schedule(size * delay, delay, ONE)

    def _notes_on_method(self) -> list[str]:
        rule = self.method.rule
        notes = [f"This is {rule.variant}."] if rule.variant and not self.method.least_squares else []
        if self.mean and (ignored := ignored_by_mean({rule.name: rule}, self.problem)):
            notes.append(f"The exact limit is that for small steps, and so ignores {ignored[rule.name]}.")
        if self.method.fitted and (gap := steps_between_fits(self.steps, self.problem.feature_count)) > 1:
            notes.append(f"The estimates follow every step, and θ is refitted every {gap:,} steps.")
        if self.request.psi is not None:
            notes.append("G is run as the b of a least-squares form whose C is −I, and the checks call it b.")
        return notes

    def _measures(self, first: Floats) -> Measures:
        """A run is judged by its distance from [C b] or from the limit of θ. With neither, it is by the size of θ."""
        mean = self.mean
        value_error = mean.value_errors if mean else exact_side.value_errors(self.analysis)
        if mean is not None and mean.method.least_squares:
            return Measures(equation_error(mean.equation), True, value_error if self.request.psi is None else None)
        if mean is None or mean.prediction.theta is None:
            return Measures(lambda estimate: float(np.abs(estimate[0, : len(first)]).max()), False, value_error)
        limit = mean.prediction.theta.to_numpy()
        return Measures(weights_error(limit, first, mean.neutral_directions), True, value_error)

    def _exact_check(self, algorithm: Algorithm) -> ExactCheck:
        self.crew.announce("Exact check")
        if self.unchecked:
            return ExactCheck("skipped", self.unchecked)
        if self.mean is None:
            return ExactCheck("skipped", "There is no mean update to compare with.")
        if (listed := self.sampler.listed) is None:
            return ExactCheck("skipped", "The paths of a continuous chain cannot be listed.")
        return exact_check(*listed, algorithm)

    def _long_run_check(self) -> tuple[LongRunCheck, float]:
        """The check, and about how much of itself θ changes by in a step of size 1."""
        if self.unchecked:
            # Momentum can make a step move θ much further than one of plain TD does.
            gain = float(np.abs(self.mean.equation[:, :-1]).sum(axis=1).max()) if self.mean else 0
            return LongRunCheck("inconclusive", self.unchecked), max(gain, self.sampler.plain_gain)
        if (mean := self.mean) is None:
            return LongRunCheck("inconclusive", self.why_no_mean), self.sampler.plain_gain
        self.crew.announce("Bounding the sampling error")
        (infinite_variance, tails), steps = mean.tails, self.request.steps
        most_moves = _USUAL_TIMED_MOVES if steps is None else min(_MOVES_PER_STEP * steps, MOST_TIMED_MOVES)
        # Overflow is looked for where it matters, and an infinite error bar is a valid one.
        with np.errstate(all="ignore"):
            try:
                tested = mean.shortened(most_moves) or mean
                sampler = self.sampler if tested is mean else exact_side.sampler(tested.analysis, self.method.rule)
                chain, rule = tested.chain(sampler)
                planner = Planner(chain, rule, self.method.depth, tested.equation, self.request.resolution, steps)
                plan = planner.plan(self.check_steps, infinite_variance, may_shorten=steps is None)
            except LimitError as error:
                add_advice(error, ["time_limit"])
                cause = str(error).removesuffix(".")
                reason = f"No error bar can be given, because floats cannot bound it here: {cause}."
                return LongRunCheck("inconclusive", reason, tails=tails), float(np.abs(mean.equation[:, :-1]).sum())
            samples = averages(sampler, self.method, planner, plan, self.request.seed, self.crew)
            found = long_run_check(planner, plan, samples, tails)
        if tested is not mean:
            enough = None if mean.shortened(MOST_TIMED_MOVES) else MOST_TIMED_MOVES // _MOVES_PER_STEP
            found = under_shorter_limit(found, tested.analysis.problem.time_limit or 0, enough)
        return found, planner.mean_gain

    def _weights_check(
        self, algorithm: Algorithm, measures: Measures
    ) -> tuple[WeightsCheck, list[int], tuple[float, ...]]:
        """The check of θ, the times of the learning curve, and its predicted values."""
        self.crew.announce("Predicting θ")
        request, times = self.request, spread_times(self.steps, _CURVE_POINTS)
        # A user who asks for several runs is ready to wait for a more thorough check.
        thorough = request.runs > 1 or bool(self.unchecked)
        with np.errstate(all="ignore"):
            try:
                forecast = Forecast(self.analysis, algorithm, request.initial.state)
            except Unpredictable as reason:
                return WeightsCheck("skipped", f"The moments of θ are not predicted here: {reason}."), sorted(times), ()
            assert measures.value_error is not None
            tested = tested_times(forecast.horizon(self.steps, thorough))
            errors = forecast.errors(all_times := sorted({*times, *tested}), tested[-1])
            found = weights_check(
                forecast,
                errors,
                measures.value_error,
                self.sampler,
                tested,
                request.resolution,
                thorough,
                request.seed,
                self.crew,
            )
        return found, all_times, tuple(errors.values())


def _why_no_mean_check(method: Method, problem: Problem) -> str:
    """Empty unless the rule is affine, and yet the checks of C and b are not about what is run."""
    if method.batch is not None:
        return "This check follows one trajectory, and here batches are drawn."
    with suppress(NotLinearError):
        if method.rule.linear(action_values := ratio_looks_ahead(problem.form)) is None:
            method.rule.affine(action_values)
            return "This check is for a linear rule, and C and b are those of a reduced form of this one."
    return ""


def _lengths(request: SimulationRequest, width: int, weights_alone: bool) -> tuple[int, int]:
    """The length of the user's runs, and the most that a run of the long-run check may take."""
    if request.steps is not None:
        return request.steps, request.steps
    method = request.method
    if weights_alone:
        steps = min(_FOLLOWED_STEPS, int(float(f"{max(_FOLLOWED_DRAWS / method.draws, 10):.1g}")))
        return steps, steps
    work = replace(method, least_squares=True, depth=method.depth and 4 * method.depth).work(width)
    longest, precise = (
        max(int(float(f"{most:.1g}")), 100) for most in (_COMPILED_WORK / (work + 100), _INTERPRETED_WORK / (work + 25))
    )
    return min(USUAL_STEPS, longest if request.digits is None else precise), longest


def _with_first_weights(problem: Problem, request: SimulationRequest) -> tuple[Problem, tuple[str, ...]]:
    """The problem with the θ₀ that the runs have, so that the exact side has it too, and any note on that."""
    if request.method.least_squares and not request.method.fitted:
        return problem, ()
    if (theta := request.initial.values.get(next(iter(request.method.program.weights)))) is not None:
        return replace(problem, initial_weights=theta), ()
    if problem.has_rewards or nonzero(problem.initial_weights).any():
        return problem, ()
    note = "θ starts at 1 in every entry: the model has no rewards, so from 0 it would never move."
    return replace(problem, initial_weights=filled(problem.feature_count, ONE)), (note,)


def _learning_curve(runs: tuple[Run, ...], measures: Measures, predicted: tuple[float, ...]) -> LearningCurve | None:
    """The value error averaged over the runs, if that was recorded."""
    if not runs[0].history.value_errors:
        return None
    by_time = zip(*(run.history.value_errors for run in runs), strict=True)
    return LearningCurve(tuple(measures.curve_times), tuple(sum(errors) / len(runs) for errors in by_time), predicted)


def _title(choice: Choice, method: Method) -> str:
    """What the method is called at the head of the result."""
    rule, title = choice.rule, choice.rule.label
    if method.fitted:
        title = "LSPE(λ)"
    elif method.least_squares:
        title = f"{rule.least_squares.upper()}(λ)" if rule.least_squares else f"Least-squares {title}"
    elif rule.title[:2].isalpha():
        title = title[0].upper() + title[1:]
    return replace(choice, rule=replace(rule, title=title)).title


def _gentle_step(gain: float) -> fmpq:
    """A step size that changes θ by a few percent."""
    return as_flint(Exact(f"{0.1 / gain:.0e}")) if 1e-290 < gain < 1e290 else fmpq(1, 100)
