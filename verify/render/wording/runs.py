"""What was predicted of sampled runs, in words, for the terminal and for reports alike."""

import math
from collections.abc import Callable, Sequence
from itertools import groupby

from verify.render.wording.methods import heading
from verify.render.wording.numbers import rounded_towards, shortened, shortest, shown
from verify.render.wording.pieces import Span, Text, proposed
from verify.render.wording.traces import walk_text
from verify.render.wording.verdicts import listed, without_lambda_warning
from verify.results.prediction import MethodPrediction, ParameterThreshold, Prediction, StableSteps, Trial
from verify.results.values import Enclosure, Exact, as_flint
from verify.support.spelling import option, spelled
from verify.support.text import counted, one_line

MEANING = (
    "A constant step is safe if it is mean-square stable. Errors are expected squared value errors, computed without "
    "sampling."
)
_MEANING_IF_SAMPLED = (
    "A constant step is safe if it is mean-square stable. Errors are expected squared value errors, computed unless "
    "they are marked as sampled."
)
_STABILITY = {True: Span("stable", "good"), False: Span("unstable", "bad"), None: Span("undecided", "doubtful")}
_LARGER_STEPS = {
    "none stable": "; with batches, so is every larger step",
    "none found": "; no larger step that was tried in floats is stable either",
    "not examined": "; larger steps were not searched",
}
_MOST_VALUES = 24


def with_batches(found: Prediction) -> str:
    """For a title, where all the methods have one size of batch."""
    return f", in batches of {found.batches[0]:,}" if len(found.batches) == 1 and found.batches[0] else ""


def meaning(found: Prediction) -> str:
    text = _MEANING_IF_SAMPLED if any(method.sampled_runs for method in found.methods.values()) else MEANING
    if not any(found.batches):
        return text
    size = f"{found.batches[0]:,}" if len(found.batches) == 1 else "B"
    return f"{text} With a batch of {size}, each step averages that many independent transitions."


def title(found: Prediction) -> str:
    return one_line(found.name + (f", target {found.target}" if len(found.model.targets) > 1 else ""))


def error(value: float | None) -> str:
    return "not known" if value is None else "overflows" if value == math.inf else shown(value)


def final_error(trial: Trial | None) -> str:
    if trial is None or trial.standard_error is None:
        return error(trial.final_error if trial else None)
    if trial.final_error == math.inf:
        return "a sampled run overflows"
    spread = "" if trial.standard_error == math.inf else f" ± {shown(trial.standard_error, 2)}"
    return f"{error(trial.final_error)}{spread}, sampled"


def step_sizes(trial: Trial) -> str:
    if trial.step is None:
        return trial.step_sizes
    return shortest(trial.step)


def chosen(method: MethodPrediction) -> Trial | None:
    """The trial of the step sizes that were given, or of the best of several."""
    return next((trial for trial in method.trials if trial.step_sizes == method.step_sizes), None)


def largest_step(method: MethodPrediction) -> Span:
    """Short enough for a table."""
    if isinstance(method.largest_step, Enclosure):
        return proposed(shown(method.largest_step, 6))
    if method.largest_step == math.inf:
        return Span("unlimited", "good")
    if method.larger_steps == "some stable":
        return proposed(f"small steps fail; {_first_stretch(method)}")
    if method.largest_step is not None:
        unsure = method.slow_mean and method.larger_steps != "none stable"
        return Span(f"{'small steps fail' if unsure else 'none'} ({method.ground})", "bad")
    if method.estimated_range and method.single_steps:
        ends = shown(method.estimated_range[1]), shown(float(method.unstable_at or 0))
        return proposed("not proved; it seems to lie between {} and {}".format(*ends))
    if method.estimated_range:
        return proposed(f"not proved; {_first_stretch(method)}")
    if method.ground == "no learning":
        return Span("any: it learns nothing", "doubtful")
    estimate = "" if method.estimated_step is None else f"; simulation suggests {shown(method.estimated_step)}"
    ceiling = "" if method.unstable_at is None else f", at most {rounded_towards(as_flint(method.unstable_at), True)}"
    proved = method.stable_up_to
    floor = f"at least {shown(float(shortened(as_flint(proved), up=False)))}" if proved else "undecided"
    return proposed(f"{floor}{estimate or ceiling}")


def _stretch(steps: StableSteps) -> str:
    low = shown(steps.low, 9)
    if steps.high == math.inf:
        return f"every step from {low}" if steps.low else "every step"
    if steps.high == steps.low:
        return low
    return f"every step {f'from {low}' if steps.low else 'up'} to {shown(steps.high, 9)}"


def _first_stretch(method: MethodPrediction) -> str:
    """The first stable steps, in few digits."""
    if method.estimated_range:
        low, high = method.estimated_range
        start = f"from {shown(low, 3)}" if low else "up"
        return "all seem stable" if (low, high) == (0, math.inf) else f"seems stable {start} to {shown(high, 3)}"
    first = method.stable_ranges[0]
    if first.low == first.high:
        return f"{shown(first.low)} is stable"
    end = "upwards" if isinstance(first.high, float) else f"to {rounded_towards(as_flint(first.high), False)}"
    return f"stable from {rounded_towards(as_flint(first.low), True)} {end}"


def _proved(method: MethodPrediction) -> str:
    """All the steps that are proved stable, and those just beyond that are proved not to be."""
    facts, ranges, unstable = [], method.stable_ranges, method.unstable_steps
    unstable = unstable[:1] if method.single_steps else unstable
    if ranges:
        # Of the single steps that the search went through, only the highest says much.
        tried = {trial.step for trial in method.trials}
        passed = {x.low for x in ranges[:-1] if x.low == x.high and x.low in method.single_steps} - tried
        ranges = tuple(x for x in ranges if x.low not in passed)
        stretches = list(map(_stretch, ranges))
        stretches = stretches if len(ranges) <= 4 else [*stretches[:2], f"{len(ranges) - 3} more", stretches[-1]]
        if method.single_steps and ranges[0].low != ranges[0].high:
            # "Every step up to 0.001 and 1.1" would seem to cover all up to 1.1.
            stretches = [*stretches[1:], stretches[0]]
        facts.append(f"{listed(stretches)} {'is' if len(ranges) == 1 else 'are'} mean-square stable")
    if unstable:
        verb = "is" if len(unstable) == 1 else "are"
        facts.append(f"{listed([shown(x, 9) for x in unstable])} {verb} not{'' if facts else ' mean-square stable'}")
    scanned = method.estimated_range and not method.single_steps
    rest = "; the other steps in that stretch are judged only in floats" if scanned else ""
    return f"proved: {', and '.join(facts)}{rest}" if facts else ""


def threshold_label(found: ParameterThreshold) -> str:
    return f"{found.sought.title()} {one_line(found.parameter, 20)}"


def threshold_value(method: MethodPrediction) -> Span:
    if (found := method.threshold) is None or found.value is None:
        return Span("none found", "bad")
    doubt = "" if found.complete else ", of those tried"
    return Span(_value(found.value, found) + doubt, "good")


def _value(value: Exact, found: ParameterThreshold) -> str:
    return str(value) if found.whole else shown(float(value), 6)


def _values(values: Sequence[Exact], found: ParameterThreshold) -> str:
    """Three or more whole numbers in a row are given by their ends."""
    texts = []
    for _, group in groupby(enumerate(values), lambda pair: pair[1] - pair[0] if found.whole else pair[0]):
        own = [_value(value, found) for _, value in group]
        texts += own if len(own) < 3 else [f"{own[0]} to {own[-1]}"]
    if len(texts) > _MOST_VALUES:
        texts = [*texts[:4], f"{len(texts) - 8} more", *texts[-4:]]
    return listed(texts)


def why_threshold(method: MethodPrediction) -> str:
    """What is proved of each value that was tried, and that nothing is known of the rest."""
    found = method.threshold
    assert found is not None
    name, facts = one_line(found.parameter, 20), []
    if found.value is not None:
        facts.append(f"the step is mean-square stable with {name} {_value(found.value, found)}")
    if found.unstable:
        start = "not with" if facts else f"the step is not mean-square stable with {name}"
        facts.append(f"{start} {_values(found.unstable, found)}")
    parts = [f"proved: {', and '.join(facts)}"] if facts else []
    if found.undecided:
        parts.append(f"undecided with {_values(found.undecided, found)}")
    if found.value is None:
        parts.append(f"no other value was tried. The rows below have {name} {method.rule.parameters[found.parameter]}")
    elif not found.complete:
        parts.append(f"no other {'smaller' if found.sought == 'least' else 'larger'} value was tried")
    return "; ".join(parts)


def why(method: MethodPrediction) -> Text:
    """What the largest step rests on."""
    if found := method.amplifying_cycle:
        trace = f"the trace {one_line(found.trace, 20)}"
        growth = f"multiplies {trace} by {shown(found.gain)}"
        if found.gain == 1:
            growth = f"never discounts {trace}, and the traces grow with every trip"
        return (
            f"the cycle {walk_text(found.cycle)} {growth}. So the mean square of the weights is unbounded however "
            "small the step, even if almost every run converges"
        )
    if method.ground == "unstable mean":
        small = "the mean update is unstable, and so is every step that is small enough to follow it"
        if method.larger_steps == "some stable":
            return f"{small}; ", proposed(_proved(method))
        return small + (_LARGER_STEPS[method.larger_steps or ""] if method.slow_mean or method.batch else "")
    if method.ground == "marginal mean":
        return "the mean update is only marginal, and with the noise every small enough step is unstable"
    if method.ground == "neutral direction":
        return "the weights can move in a direction that no update shrinks. The curve shows whether the error drifts"
    if method.ground == "no learning":
        return "every update changes no value or, with average reward, only shifts all values alike"
    proved = _proved(method)
    if method.why_no_modes is None:
        if method.largest_step or method.estimated_range:
            return proposed(proved)
        return proposed(f"{proved}; floats found no other proof" if proved else "floats found no proof")
    return one_line(method.why_no_modes, 400), proposed(f"; {proved}" if proved else "")


def why_no_curve(method: MethodPrediction) -> str:
    if method.modes is None:
        sampling = (
            f"{_sampling()} samples one" if method.trials else f"one is sampled if you give {option('step_sizes')}"
        )
        return f"no curve can be computed, but {sampling}"
    if method.largest_step == 0:
        certain = method.larger_steps == "none stable" or method.ground == "amplifying cycle"
        which = "no step" if certain else "no small step"
        return f"{which} is safe: {method.ground}; choose one with {option('step_sizes')}"
    return f"no step was found to be safe; choose one with {option('step_sizes')}"


def mean_update(method: MethodPrediction) -> str:
    if method.ground == "no learning":
        return "none: it learns nothing"
    allowed = "" if method.mean_step is None else f"; alone it would allow steps up to {shown(method.mean_step, 3)}"
    small = " for small steps" if method.slow_mean and method.stability else ""
    return (method.stability or "not known") + small + _apart(method) + allowed


def _apart(method: MethodPrediction) -> str:
    return (
        f", apart from {counted(method.neutral_directions, 'neutral direction')}" if method.neutral_directions else ""
    )


def mean_square(method: MethodPrediction, trial: Trial | None) -> Text:
    if trial is None or trial.step is None:
        return ""
    if method.ground == "no learning":
        return Span("it learns nothing", "doubtful")
    if method.ground == "neutral direction" and trial.mean_square_stable is False:
        return Span("not stable", "doubtful")
    return _STABILITY[trial.mean_square_stable]


def steady_error(method: MethodPrediction) -> str:
    unbounded = method.mean_square_stable is False and method.ground != "neutral direction"
    return "none" if unbounded else error(method.steady_error)


def _no_rate(method: MethodPrediction) -> str:
    """A stable mean has a slowest rate, even if no enclosure of it was proved."""
    return "not known" if method.stability == "stable" else "none"


def rate(method: MethodPrediction) -> str:
    if method.slowest_rate is None or method.least_c1 is None:
        return _no_rate(method)
    return f"{shown(method.slowest_rate)}; steps c₁/(c₂+t) reach 1/√t only if c₁ > {shown(method.least_c1)}"


def noise(method: MethodPrediction, found: Prediction) -> str:
    if method.covariance is None:
        return f"not given: {method.why_no_covariance}"
    if method.value_variance is None:
        return f"finite (see {option('full', True)})"
    if not method.value_variance:
        return "0: at the fixed point there is no noise"
    return (
        f"a squared error of {shown(method.value_variance)}/t, so least squares needs about "
        f"{steps_needed(method)} steps to come within {shown(found.accuracy)} of its limit"
    )


def steps_needed(method: MethodPrediction) -> str:
    count = method.steps_for_accuracy
    if not count:
        return "no noise" if count == 0 else "not known"
    return f"{round(count, 2 - len(str(count))):,}" if count < 10**9 else shown(count, 2, "rounded")


def comparison(found: Prediction, methods: Sequence[MethodPrediction]) -> list[list[Text]]:
    """A header and rows, with a column for each method."""

    def row(label: str, cell: Callable[[MethodPrediction], Text]) -> list[Text]:
        return [label, *map(cell, methods)]

    trials = [trial for trial in map(chosen, methods) if trial]
    constant = any(trial.step is not None for trial in trials)
    rows = [row("", heading)]
    if sought := methods[0].threshold:
        rows += [row(threshold_label(sought), threshold_value), row("Why", why_threshold)]
    rows += [row("Largest step", largest_step), row("Why", why), row("Mean update", mean_update)]
    if trials:
        rows.append(row(_step_label(found), _chosen_steps))
    if constant:
        rows.append(row("Mean square", lambda x: mean_square(x, chosen(x))))
    rows.append(row("Error at θ₀", lambda x: error(x.initial_error)))
    if trials:
        rows.append(row(f"  after {found.steps:,}", lambda x: final_error(chosen(x))))
    if constant:
        rows.append(row("  in the long run", steady_error))
    rows.append(row("  at fixed point", lambda x: error(x.fixed_point_error)))
    return [*rows, row("Slowest rate", rate), row("Covariance", lambda x: noise(x, found))]


def _step_label(found: Prediction) -> str:
    return "Step size" if len(found.step_sizes) == 1 else "Best step"


def _chosen_steps(method: MethodPrediction) -> str:
    return step_sizes(trial) if (trial := chosen(method)) else "none"


def overview(found: Prediction) -> list[list[Text]]:
    """A header, and a row for each method."""
    columns: dict[str, Callable[[MethodPrediction], Text]] = {"Largest step": largest_step}
    if sought := next(iter(found.methods.values())).threshold:
        columns = {threshold_label(sought): threshold_value} | columns
    if found.steps is None:
        columns["Slowest rate"] = lambda x: _no_rate(x) if x.slowest_rate is None else shown(x.slowest_rate)
        columns[f"Steps to within {shown(found.accuracy)}"] = steps_needed
    else:
        columns |= {_step_label(found): _chosen_steps, "Mean square": lambda x: mean_square(x, chosen(x))}
        columns[f"Error after {found.steps:,}"] = lambda x: final_error(chosen(x))
    rows = ([one_line(key, 40), *(cell(x) for cell in columns.values())] for key, x in found.methods.items())
    return [["Method", *columns], *rows]


def remarks(found: Prediction) -> list[str]:
    lines = [one_line(note, 500) for note in found.notes]
    lines += [f"{one_line(key, 40)} is left out: {one_line(reason)}." for key, reason in found.unavailable.items()]
    if ignoring := [method.title for method in found.methods.values() if method.ignores_lambda]:
        lines.append(without_lambda_warning(ignoring))
    return lines + caveats(found)


def caveats(found: Prediction) -> list[str]:
    methods, lines = list(found.methods.values()), []
    if any(method.neutral_directions and method.ground != "no learning" for method in methods):
        lines.append(
            "No update pulls the weights back along a neutral direction, so where they end along it depends on the "
            "run, if they end at all. With a safe step the error settles all the same."
        )
    if any(method.cut_short for method in methods):
        lines.append(
            f"The search for the largest step was cut short, to save time. {option('digits', 3)} lets it go on."
        )
    if any(method.single_steps for method in methods):
        lines.append(
            "With so many second moments, steps are decided one at a time. Nothing is proved of those in between, and "
            "a certificate does not cover them."
        )
    # Where single steps enclose the largest, the table shows neither an estimate nor a bound from norms.
    open_ended = [method for method in methods if not method.estimated_range]
    if any(method.estimated_step for method in open_ended):
        lines.append("What simulation suggests is an estimate, which can be too large. It is not proved.")
    if any(method.by_norms for method in open_ended):
        lines.append(
            "A step after “at least” is proved safe by bounds on norms, which are very cautious. Nothing is proved of "
            "the steps above it unless that is said, and a certificate does not cover it."
        )
    lines += sampling_caveat(found)
    without_curve = sum(method.modes is None and not method.sampled_runs for method in methods)
    if found.steps is not None and (count := without_curve):
        lines.append(
            f"No curve can be computed for {counted(count, 'method')}: there are too many states, weights or values of "
            f"the traces. {_sampling()} samples one."
        )
    if found.steps is not None and any(method.initial_error == 0 == method.final_error for method in methods):
        lines.append(f"The error is 0 because θ₀ is already right. Choose another with {option('initial_weights')}.")
    return lines


def sampling_caveat(found: Prediction) -> list[str]:
    """A sentence, if any error is sampled."""
    counts = sorted({method.sampled_runs for method in found.methods.values() if method.sampled_runs})
    if not counts:
        return []
    runs = f"{counts[0]}" if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
    return [
        f"A sampled error is the mean of {runs} seeded runs, ± one standard error. Where rare runs carry the mean, as "
        "with large traces or an unsafe step, both can be far too small."
    ]


def _sampling() -> str:
    return spelled("`tdverify simulate --plot`", "`verify.simulate`")
