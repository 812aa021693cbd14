"""A result's verdicts in words, for the terminal and for reports alike."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from theorems.linalg.numbers.arrays import from_float
from verify.models.importers.shorthands import is_called_greedy
from verify.render.wording import methods
from verify.render.wording.forms import true_values_label, values_text
from verify.render.wording.numbers import rounded_towards, shown, shown_list
from verify.render.wording.pieces import Text
from verify.results.check import MethodResult, Result
from verify.results.values import as_flint
from verify.support.decimals import decimal
from verify.support.spelling import option, spelled
from verify.support.text import one_line

Method = TypeVar("Method")
_NAMES_SHOWN = 8
_NAMED_IN_HEADLINE = 4
SIDE_BY_SIDE = 2
"""More methods than this get a row each."""


def title(result: Result) -> str:
    return one_line(result.name + (f", target {result.target}" if len(result.model.targets) > 1 else ""))


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _some_methods(result: Result, chosen: Sequence[MethodResult]) -> str:
    if len(chosen) > _NAMED_IN_HEADLINE:
        return f"{'all' if len(chosen) == len(result.methods) else ''} {len(chosen)} methods".lstrip()
    return listed([methods.name(method) for method in chosen])


def stability_summary(result: Result) -> str:
    """A clause about the mean update alone. That the mean of θ converges would be another claim, and often false."""
    groups: dict[tuple[str, str], list[MethodResult]] = {}
    for method in result.methods.values():
        marginal = method.stability == "marginal" and not method.stable_up_to_constant
        verdict = (methods.stability_badge(method).text, f" (its path {methods.outcome(method)})" if marginal else "")
        groups.setdefault(verdict if method.rank else ("zero", " (θ is never updated)"), []).append(method)
    parts = [f"{word} for {_some_methods(result, chosen)}{aside}" for (word, aside), chosen in groups.items()]
    crowded = len(parts) > 2 or any(1 < len(chosen) <= _NAMED_IN_HEADLINE for chosen in groups.values())
    return f"mean update is {('; ' if crowded else ' and ').join(parts) or 'not defined for any of these methods'}"


def variance_warning(result: Result) -> str:
    """Empty unless rare, huge updates can occur."""
    if held := [method.held_trace for method in result.methods.values() if method.held_trace]:
        name, bound = max(held, key=lambda trace: trace[1])
        label, peak = name.replace("_", "-"), rounded_towards(as_flint(bound), up=True)
        return f"Only the time limit holds the {label} trace, which can reach about {peak} in a real run."
    if not (heavy := list(filter(methods.has_heavy_updates, result.methods.values()))):
        return ""
    owners = ("each of " if len(heavy) > 1 else "") + _some_methods(result, heavy).removeprefix("all ")
    return (
        f"A trace of {owners} has infinite variance: rare, huge updates can throw a real run far off, even with small "
        "steps."
    )


def slowness_warning(result: Result) -> str:
    """Empty unless a mean path converges too slowly for its limit to be seen in a run. Figures are of the slowest."""
    slow = [(method.time_scale, method) for method in result.methods.values() if method.time_scale is not None]
    if not slow:
        return ""
    scale, slowest = max(slow, key=lambda pair: pair[0].steps)
    owner = "its error" if len(slow) == 1 else f"the error of {methods.name(slowest)}"
    steps = f"{'over' if scale.at_least else 'about'} {decimal(from_float(scale.steps), 2)}"
    rate = "" if scale.slowest_rate is None else f"; its rate is {scale.slowest_rate}"
    return (
        f"Convergence is very slow for {_some_methods(result, [method for _, method in slow])}: at step size "
        f"{scale.step_size}, the slowest part of {owner} takes {steps} steps to shrink by a factor of e (an "
        f"estimate{rate})."
    )


def greedy_warning(result: Result) -> str:
    """Empty unless the target is optimal or greedy, which makes a check look like an answer about Q-learning."""
    if not is_called_greedy(result.model.spec.notes, result.target):
        return ""
    command = spelled("tdverify control", "verify.control")
    return f"This evaluates one fixed policy. Q-learning keeps changing its own, and may fare otherwise: see {command}."


def small_steps_warning(ignores: Mapping[str, str], weighted: bool = False) -> str:
    """Empty unless a verdict holds only for small steps. `ignores` has what each such verdict leaves out, by method."""
    if not ignores:
        return ""
    names = [one_line(key, 40) for key in ignores]
    subject = f"The verdict on {names[0]} is" if len(names) == 1 else f"The verdicts on {listed(names)} are"
    left_out = listed([one_line(text, 100) for text in dict.fromkeys(ignores.values())])
    # A given weighting has no trajectory, so only batches can be drawn from it.
    options = listed([option("step_sizes"), option("batch")] if weighted else [option("step_sizes")])
    command = spelled("tdverify predict", "verify.predict")
    return (
        f"{subject} for small steps, and so {'ignores' if len(names) == 1 else 'ignore'} {left_out}. A given step size "
        f"may fare otherwise: run {command} with {options}."
    )


def lambda_warning(result: Result) -> str:
    """Empty unless a method leaves out the λ that it was given, so that a comparison with it could mislead."""
    if not (ignoring := [method for method in result.methods.values() if method.ignores_lambda]):
        return ""
    return f"λ plays no part in {_some_methods(result, ignoring)}."


def without_lambda_warning(names: Iterable[str]) -> str:
    """A sentence that names the methods which never read λ, or nothing if there are none."""
    shown = list(dict.fromkeys(one_line(name, 40) for name in names))
    return f"λ plays no part in {listed(shown)}." if shown else ""


def warnings(result: Result) -> list[str]:
    """What a reader must know beside the verdict on the mean update."""
    ignores = {key: method.ignores for key, method in result.methods.items() if method.ignores}
    small_steps = small_steps_warning(ignores, weighted=result.weighting is not None)
    about_runs = [small_steps, slowness_warning(result), variance_warning(result)]
    return list(filter(None, [greedy_warning(result), lambda_warning(result), *about_runs]))


def headline(result: Result) -> str:
    return " ".join([f"The {stability_summary(result)}.", *warnings(result)])


def comparison(result: Result, chosen: Sequence[MethodResult], briefly: bool = False) -> list[list[Text]]:
    """A header and rows, with a column for each method."""

    def row(label: str, cell: Callable[[MethodResult], Text]) -> list[Text]:
        return [label, *map(cell, chosen)]

    details = not briefly
    rows = [row("", methods.heading)]
    if details and any(x.rule.summary for x in chosen):
        rows.append(row("Rule", lambda x: x.rule.summary or "your own"))
    rows.append(row("Mean update", methods.stability_badge))
    if details:
        rows.append(row("Why", methods.reason))
    rows.append(["Limit from θ₀", *methods.limits(chosen, briefly)])
    if details:
        rows.append(["Fixed point", *methods.fixed_points(chosen)])
        rows.append(["Fitted values", *methods.fitted_values(result, chosen)])
    rows.append(row("Squared error", lambda x: methods.error(result, x, briefly)))
    if details:
        rows.append(row("C definite", methods.definiteness))
    # A given weighting has no trajectory, and so no runs.
    if result.weighting is None:
        if result.finite is not None:
            rows.append(row("Traces", lambda x: methods.traces(result, x)))
        rows.append(row("Sampled runs", lambda x: methods.sampled_runs(result, x)))
        if details and any(x.rule.least_squares for x in chosen):
            rows.append(row("Least squares", methods.least_squares))
    return rows


def overview(result: Result) -> list[list[Text]]:
    """A header, and a row for each method."""
    rows: list[list[Text]] = [["Method", "Mean update", "Squared error", "Traces"]]
    for key, method in result.methods.items():
        cells = [methods.error(result, method, briefly=True), methods.traces(result, method)]
        rows.append([one_line(key, 40), methods.stability_badge(method), *cells])
    return rows if result.weighting is None else [row[:-1] for row in rows]


def side_by_side(found: Sequence[Method]) -> list[Sequence[Method]]:
    """The methods in groups that each fill one table."""
    return [found[at : at + SIDE_BY_SIDE] for at in range(0, len(found), SIDE_BY_SIDE)]


def tables(result: Result, briefly: bool = False) -> list[list[list[Text]]]:
    """Many methods get an overview, and then their comparisons only if details are wanted."""
    found = list(result.methods.values())
    many = len(found) > SIDE_BY_SIDE
    pairs = [] if many and briefly else [comparison(result, pair, briefly) for pair in side_by_side(found)]
    return [overview(result), *pairs] if many else pairs


def context(result: Result, briefly: bool = False) -> list[tuple[str, str]]:
    """Labelled lines about the values and the emphasis."""
    lines = [("True values", "none: I − A is singular")]
    if result.true_values is not None:
        text = values_text(result, result.true_values)
        if (least := result.short_best_error) is not None:
            text += f"; the least possible error is {shown(least, notation=methods.error_notation(result))}"
        lines = [(true_values_label(result), text)]
    if result.average_reward is not None:
        lines.insert(0, ("Average reward", f"{shown(result.average_reward)}. Values and errors ignore a constant."))
    if not briefly and (etd := result.methods.emphatic) is not None:
        verdict = "negative definite" if etd.negative_definite else "only semidefinite"
        theorem = (
            "Yu's theorem does not cover truncated episodes"
            if result.problem.truncates
            else f"C is {verdict}, as Yu's theorem says"
        )
        lines.append((
            "Emphasis",
            f"{shown_list(etd.emphasis, most=5)}. Positive in {len(etd.emphasized_states):,} of "
            f"{len(result.states):,}, with features of rank {etd.rank} of {len(etd.b)}. {theorem}.",
        ))  # fmt: skip
    return lines


def forms(found: Iterable[methods.TitledMethod]) -> str:
    """Which of its forms a method is, for those that have several."""
    told = {x.rule.name: x.rule.variant for x in found if x.rule.variant}
    return " ".join(f"{name} is {variant}." for name, variant in told.items())


def remarks(result: Result) -> list[str]:
    lines = [one_line(note, 500) for note in result.notes]
    for key, reason in result.unavailable.items():
        lines.append(f"{one_line(key, 40)} is left out: {one_line(reason)}.")
    if result.problem.partial_target:
        lines.append(
            "The target is undefined in some states, so the built-in methods weight their updates by interest."
        )
    if result.weighting is not None:
        lines.append("The weighting is given, so there is no trajectory: traces and sampled runs are not examined.")
    if dropped := result.dropped_states:
        more = f" and {len(dropped) - _NAMES_SHOWN:,} more" if len(dropped) > _NAMES_SHOWN else ""
        names = ", ".join(one_line(name, 40) for name in dropped[:_NAMES_SHOWN])
        lines.append(f"Dropped, being out of reach from the start or entered only as an episode ends: {names}{more}.")
    if changes := result.changes:
        more = "; and more, listed under `changes` in the JSON" if len(changes) > 3 else ""
        lines.append(f"Floats were read as the numbers meant. {'; '.join(map(one_line, changes[:3]))}{more}.")
    return lines
