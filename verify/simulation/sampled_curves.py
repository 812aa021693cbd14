"""Learning curves from the compiled simulator, for the methods whose curves `predict` cannot compute.

A curve is the mean squared value error of some independent runs, with its standard error. The runs begin as those of
`predict` do. The seed is fixed, so every step size meets the same paths, and the answers can be reproduced.
"""

from collections.abc import Sequence

import numpy as np

from theorems.linalg.numbers.arrays import Floats
from theorems.mean.analysis import Analysis
from theorems.methods.rule import Rule
from theorems.model.schedule import Schedule
from verify.simulation.crosschecks import exact_side
from verify.simulation.engine.learner import Algorithm
from verify.simulation.engine.method import Method, program_for
from verify.simulation.engine.running import Crew, weights_at
from verify.simulation.engine.settings import InitialCondition

SEED = 0
MOST_RUNS, FEWEST_RUNS = 100, 10
_USUAL_WORK, _MOST_WORK = 1e9, 2e10
"""In multiplications, for one step size. Past the first there are fewer runs, and past the second none."""


class SampledCurves:
    """`runs` is 0 if even a few runs of that many steps would take too long. The model must define an error."""

    def __init__(self, analysis: Analysis, rule: Rule, batch: int | None, steps: int) -> None:
        assert analysis.fit is not None
        self.problem, self.error = analysis.problem, exact_side.ValueErrors(analysis.fit)
        self.method = Method(rule, program_for(rule, self.problem.form, self.problem.criterion), batch=batch)
        self.sampler = exact_side.sampler(analysis, rule, batch is not None)
        work = steps * (self.method.work(self.problem.feature_count) + 20 * self.method.draws)
        self.runs = min(max(int(_USUAL_WORK / work), FEWEST_RUNS), MOST_RUNS) if FEWEST_RUNS * work <= _MOST_WORK else 0

    def errors(self, schedule: Schedule, times: Sequence[int]) -> tuple[Floats, Floats]:
        """The mean error after each of some ascending numbers of steps, and its standard error.

        Both are infinite once a run has overflowed.
        """
        width = self.problem.feature_count
        first = InitialCondition(None, {}).estimate(self.method, self.problem.initial_weights)
        algorithm = Algorithm(self.method, width, schedule, first)
        errors = self.error(weights_at(self.sampler, algorithm, times, self.runs, SEED, Crew())[:, :, :width])
        with np.errstate(all="ignore"):
            spread = errors.std(axis=0, ddof=1) / np.sqrt(self.runs)
            return errors.mean(axis=0), np.where(np.isfinite(spread), spread, np.inf)
