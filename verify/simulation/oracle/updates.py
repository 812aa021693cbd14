"""`verify.assert_update`: a user's own update function, held against the exact one.

The function is run along every short path of a model. On the default model it then meets large numbers, which expose a
clip. Last come long paths, which expose a trace that is cut. A method with a period is also followed for two periods.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import numpy as np
from flint import fmpq

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import Number, to_float
from theorems.runs.moves import Move, Place
from verify.models.methods import MethodSource
from verify.models.model import ModelSource, from_dict, load
from verify.models.parse.entries import described
from verify.models.parse.given_numbers import NumberLike, exact_number, whole_number
from verify.models.parse.raw import Document
from verify.simulation.engine import settings
from verify.simulation.engine.arithmetic import Fractions
from verify.simulation.oracle import probing
from verify.simulation.oracle.comparing import Tolerance
from verify.simulation.oracle.conventions import without_needless_variants
from verify.simulation.oracle.expected_methods import ExpectedMethod, read_expected_method
from verify.simulation.oracle.outcomes import LONG, Match
from verify.simulation.oracle.trial import (
    Course,
    Route,
    TrialPath,
    Update,
    UpdateTrial,
    WrongStep,
    lasting_move,
    likeliest_move,
    starting_places,
)
from verify.support.text import paragraph

_STEPS_WITH_LARGE_NUMBERS = 3
_LARGE_STEP = fmpq(1, 100)
_PAST_WINDOW = 3
"""A trace of n terms must be seen to drop some, or code that keeps them all would pass."""
_PATHS_PAST_WINDOW = 6
_LONG_PATH_WORK = 200_000
"""The entries of the estimates times the steps, on a long path of a user's own model."""
_PERIODS, _LEAST_PERIODIC_PATH, _LONGEST_PERIOD = 2, 40, 10_000
"""Two periods tell a copy that comes late from a period that is too long, or from a copy that is made only once."""
_CLIP_HINT = "It is right on small numbers, and here {} large. Look for a clip."
_CUT_HINT = "It is right on short paths. Look for a trace that is cut, or for a clip."


def assert_update(
    update: Update,
    method: MethodSource = settings.DEFAULT_TESTED,
    *,
    model: ModelSource | None = None,
    discount: NumberLike | None = None,
    lambda_: NumberLike | None = None,
    action_values: bool = False,
    on_policy: bool = False,
    truncation: bool = True,
    trace: str = "accumulating",
    traces_only: bool = False,
    horizon: int = 4,
    step_sizes: NumberLike | None = None,
    convention: str | None = None,
    tolerance: NumberLike | None = None,
    target: str | None = None,
) -> Match:
    """Run your update along every short path and some long ones, and raise `Mismatch` at the first wrong step.

    Args:
        update: A function `update(memory, step)`. It returns its new values in a dictionary, or writes them into
            `memory`, which starts with the method's traces and its weights, or C and b. Other keys are its own.
        method: The method that it should be: a name with any settings, "lstd", "elstd", "q-learning", "watkins", or
            a rule.
        model: A finite model of your own. In the default one, ρ, γ, λ and the interest all vary.
        discount: The one discount to use, for code that has it built in.
        lambda_: The one λ to use, for code that has it built in.
        action_values: Whether the default model has features of actions, and not of states.
        on_policy: Whether every ratio of the default model is 1.
        truncation: Whether the default model truncates episodes, as well as terminating them.
        trace: "accumulating", "replacing" or "dutch".
        traces_only: Whether to leave out the weights, or C and b, which otherwise must all be right.
        horizon: The length up to which every path is tried.
        step_sizes: A constant, or "c1/(c2+t)^x". The default is "1/(4+t)", and for least squares "1/t".
        convention: The one way of writing the method to insist on. By default any will do.
        tolerance: The error allowed, as a share of the largest expected entry, or of 1 if that is more. By default it
            is 1e-9, or 1e-5 for a function that works in float32. With 0, all numbers are fractions and must match
            exactly.
        target: The name of one of the model's target policies.

    Returns:
        A `Match`, with the `quantities` that were compared, the `conventions` that the function follows, and the
        ranges of numbers that were `covered`.

    Example:
        >>> import verify
        >>> def update(memory, step):
        ...     theta = memory["theta"]
        ...     e = step.ratio * (step.discount * step.lambda_ * memory["e"] + step.features)
        ...     error = step.reward + (step.next_discount * step.next_features - step.features) @ theta
        ...     return {"e": e, "theta": theta + step.step_size * error * e}
        >>> verify.assert_update(update, "td").conventions
        ('sutton',)
    """
    __tracebackhide__ = True
    if not callable(update):
        raise InputError(f"update: expected a function update(memory, step), found {described(update)}.")
    allowed, horizon = _read_tolerance(tolerance), whole_number(horizon, "horizon", 1, 1000)
    expected = read_expected_method(method, trace, convention, step_sizes, allowed.arithmetic)
    fixed: Document = _fixed_numbers(expected.overrides, discount, lambda_)
    binary, document = trace == "replacing", None
    if model is None:
        pairs = action_values or expected.needs_action_values
        document = probing.probing_model(pairs, on_policy, truncation, binary, expected.needs_average_reward)
        model = from_dict(document)
    elif action_values or on_policy or not truncation:
        raise InputError("action_values, on_policy and truncation shape the default model. Leave them out with yours.")

    def course_on(other: ModelSource) -> Course:
        return expected.course(load(other, **fixed), target)

    course = course_on(model)
    trial = UpdateTrial(update, expected.names(course, traces_only), dict(course.meanings), allowed)
    period = expected.period(course)
    if period > _LONGEST_PERIOD:
        raise LimitError(f"method: a period is followed step by step, so it may be at most {_LONGEST_PERIOD:,} here.")
    sizes = Fractions().step_sizes(expected.schedule, 0, max(horizon, LONG, _PERIODS * period + 2))

    def try_periods(own_trial: UpdateTrial, own_course: Course) -> None:
        __tracebackhide__ = True
        if period > 1:
            own_trial.whole_periods(own_course, period, sizes[: max(_PERIODS * period + 2, _LEAST_PERIODIC_PATH)])

    try:
        allowed.terms_are_large = document is not None and sizes[0] >= _LARGE_STEP
        trial.every_path(course, sizes[:horizon])
        allowed.terms_are_large = False
        trial.require_a_real_test()
        try_periods(trial, course)
        if document is None:
            _try_long_paths(trial, course, expected.window, sizes)
        else:
            for large, enlarged in probing.with_large_numbers(document, binary):
                _try_each_move(trial, course_on(from_dict(enlarged)), sizes, _CLIP_HINT.format(large))
            for long in probing.with_long_episodes(document, binary, fixed.get("discount"), fixed.get("lambda_")):
                start = trial.start(course_on(from_dict(long)), Place(0))
                trial.one_path(start, likeliest_move, sizes[:LONG], _CUT_HINT)
    except WrongStep as fault:
        explained = fault.walk.maker is course.steps and (period > 1 or len(fault.walk.moves) <= horizon)
        cause = _cause(trial, expected, course, fault.walk, sizes[:horizon], try_periods) if explained else ""
        raise fault.mismatch(cause) from None
    return Match(
        tuple(trial.compared),
        without_needless_variants(list(trial.meanings)),
        trial.paths,
        allowed.share,
        trial.coverage,
    )


def _read_tolerance(raw: NumberLike | None) -> Tolerance:
    stated = None if raw is None else to_float(exact_number(raw, "tolerance"))
    if stated is not None and stated < 0:
        raise InputError("tolerance: must not be negative.")
    return Tolerance(stated)


def _fixed_numbers(
    overrides: Mapping[str, fmpq], discount: NumberLike | None, lambda_: NumberLike | None
) -> dict[str, fmpq]:
    """The keywords of `load` that fix γ and λ. A method's name may have them too, as in "td:lambda=0.9"."""
    fixed = dict(overrides)
    for name, raw in (("discount", discount), ("lambda_", lambda_)):
        if raw is not None:
            value = exact_number(raw, name)
            if fixed.setdefault(name, value) != value:
                raise InputError(f"{name}: the method's settings give another value. Give it once.")
    return fixed


def _try_each_move(trial: UpdateTrial, course: Course, sizes: Sequence[Number], hint: str) -> None:
    """One short path that begins with each move, which is enough for every large number to reach the weights."""
    __tracebackhide__ = True
    for place in starting_places(course.steps):
        for move in course.steps.moves.leaving(place):
            trial.one_path(trial.start(course, place), _beginning_with(move), sizes[:_STEPS_WITH_LARGE_NUMBERS], hint)


def _beginning_with(move: Move) -> Route:
    return lambda walk: lasting_move(walk) if walk.moves else move


def _try_long_paths(trial: UpdateTrial, course: Course, window: int | None, sizes: Sequence[Number]) -> None:
    """On a user's own model: a few paths that pass the method's window, and one that is as long as is affordable."""
    __tracebackhide__ = True
    starts = starting_places(course.steps)
    if window is not None:
        for place in starts[:_PATHS_PAST_WINDOW]:
            trial.one_path(trial.start(course, place), lasting_move, sizes[: window + _PAST_WINDOW], _CUT_HINT)
    entries = sum(map(np.size, next(iter(course.references.values())).estimates.values()))
    steps = min(LONG, _LONG_PATH_WORK // entries)
    trial.one_path(trial.start(course, starts[0]), lasting_move, sizes[:steps], _CUT_HINT)


def _cause(
    trial: UpdateTrial,
    expected: ExpectedMethod,
    course: Course,
    failed: TrialPath,
    sizes: Sequence[Number],
    try_periods: Callable[[UpdateTrial, Course], None],
) -> str:
    """A line that names a known mistake, if one gives the function's numbers on the path that failed."""
    suspects = []
    for mistake, mistaken in expected.mistakes(course):
        on_the_path, on_every_path = (
            UpdateTrial(trial.update, trial.names, dict(mistaken.meanings), trial.tolerance) for _ in range(2)
        )
        with suppress(WrongStep, InputError):
            on_the_path.retrace(mistaken, failed)
            suspects.append(mistake)
            on_every_path.every_path(mistaken, sizes)
            try_periods(on_every_path, mistaken)
            return paragraph(f"{mistake}.", "  mistake   ")
    if len(set(suspects)) != 1:
        return ""
    return paragraph(f"{suspects[0]}. That gives this number, but not all that the function returns.", "  perhaps   ")
