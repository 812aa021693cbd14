"""A report's cross-check: short seeded runs of each method's least-squares form, or the reason that there are none."""

import shlex
from typing import cast

from theorems.errors import InputError, LimitError
from theorems.mean.analysis import Progress
from theorems.methods.rule import ratio_looks_ahead
from verify.models.methods import Choice
from verify.results.check import Result
from verify.results.report import CrossCheck
from verify.results.simulation import Simulation
from verify.support.text import one_line

DEFAULT_STEPS = 200_000
_DEFAULT_WORK = 20_000_000
"""Steps × features², which a step's cost follows."""
MOST_EDGES, MOST_FEATURES = 20_000, 32
"""Past these, the runs are made only if their length is given."""


def cross_check(result: Result, steps: int | None, seed: int, progress: Progress) -> CrossCheck:
    """With `steps` 0 nothing is run, and with None the default length is used if the model is small."""
    problem = result.problem
    if result.weighting is not None:
        return CrossCheck(excuse="The weighting is given, so no trajectory has this model's C and b.")
    if steps == 0:
        return CrossCheck(excuse="The simulation was turned off for this report.")
    if steps is None and (len(getattr(problem, "edges", ())) > MOST_EDGES or problem.feature_count > MOST_FEATURES):
        return CrossCheck(
            excuse=f"A model with more than {MOST_EDGES:,} transitions or {MOST_FEATURES} features is simulated only "
            "on request. Give the length of the runs with --steps."
        )
    from verify.commands.simulate import simulate

    length = steps or min(DEFAULT_STEPS, round(_DEFAULT_WORK // problem.feature_count**2, -4))
    reduced = [key for key, x in result.methods.items() if x.rule.linear(ratio_looks_ahead(problem.form)) is None]
    choices = [method.choice for key, method in result.methods.items() if key not in reduced]
    excuse = ""
    if reduced:
        excuse = (
            f"There is no least-squares form of {', '.join(one_line(key, 40) for key in reduced)}. `tdverify simulate` "
            "holds the runs of such a method against their predicted moments."
        )
    try:
        found = [simulate(result, x, least_squares=True, steps=length, seed=seed, progress=progress) for x in choices]
        return CrossCheck(cast(list[Simulation], found), [_options(choice) for choice in choices], excuse=excuse)
    except (InputError, LimitError) as error:
        return CrossCheck(excuse=f"This model cannot be simulated: {error}")


def _options(choice: Choice) -> str:
    if choice.rule.least_squares and choice.key == choice.rule.name:
        return f"--method {choice.rule.least_squares}"
    in_python_only = not choice.rule.source and choice.key == choice.rule.name
    return "" if in_python_only else shlex.join(["--method", choice.key, "--least-squares"])
