"""What was found for one method, in words."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from theorems.methods.rule import Rule
from verify.render.wording.forms import VALUES_SHOWN, values_text
from verify.render.wording.numbers import Notation, leading, notation_of, shown, shown_list
from verify.render.wording.pieces import Span, Style, Text, proposed
from verify.results.check import MethodResult, Result
from verify.results.traces import MethodTrace
from verify.results.values import Array, Exact, as_flint
from verify.support.decimals import decimal
from verify.support.spelling import option
from verify.support.text import counted, one_line

_STYLES: dict[str, Style] = {"stable": "good", "marginal": "doubtful", "unstable": "bad"}
_TRACES_NAMED = 3
_LEADING = 100
"""Enough entries for the start of a list, and for every coefficient of a polynomial."""


class TitledMethod(Protocol):
    """A method as it was chosen, or any result for one."""

    @property
    def title(self) -> str: ...
    @property
    def rule(self) -> Rule: ...


class TraceAnswers(Protocol):
    """None is undecided."""

    @property
    def bounded(self) -> bool | None: ...
    @property
    def finite_variance(self) -> bool | None: ...


def name(method: TitledMethod) -> str:
    """For use inside a sentence."""
    return one_line(method.title, 60)


def heading(method: TitledMethod) -> str:
    """For use at the head of a column. A user's own name for a rule is left as it is."""
    text = name(method)
    return text[0].upper() + text[1:] if method.rule.title else text


def outcome(method: MethodResult) -> str:
    """What the mean path does."""
    if method.stability == "marginal":
        if method.limit is not None:
            return "settles from θ₀" + (
                ", but is only marginally stable" if method.bounded else ", but drifts from other starts"
            )
        return "stays bounded without converging" if method.bounded else "drifts without bound"
    return "diverges" if method.stability == "unstable" else "converges"


def stability_badge(method: MethodResult) -> Span:
    if method.stable_up_to_constant:
        return Span("stable up to a constant", "good")
    return Span(method.stability, _STYLES[method.stability]) if method.rank else Span("never updates", "doubtful")


def reason(method: MethodResult) -> str:
    if not method.rank:
        return "no weighted state has a non-zero feature"
    if method.stable_up_to_constant:
        return "one eigenvalue is 0, and its mode only shifts all the values alike"
    if method.stability == "unstable":
        return "an eigenvalue has a positive real part"
    if method.stability == "marginal":
        return "an eigenvalue lies on the imaginary axis"
    if method.definite_on_span:
        return "C is negative definite" + ("" if method.negative_definite else " on the span of the weighted features")
    return "every eigenvalue has a negative real part, though C is not definite"


def definiteness(method: MethodResult) -> Text:
    if method.witness is None:
        return "yes"
    kind = "only semidefinite" if method.negative_semidefinite else "no"
    vector = method.witness.vector
    place = f"x = {shown_list(vector)}" if len(vector) <= 8 else f"the witness x (see {option('full', True)})"
    # Floats choose the direction that shows C indefinite. A null vector is exact.
    return f"{kind}: ", Span(
        f"xᵀCx = {shown(method.witness.value)} at {place}", varies=not method.negative_semidefinite
    )


def _shared(vectors: Sequence[Array | None], most: int = 8) -> Notation:
    """The one notation for a row whose cells are meant to be compared."""
    return notation_of([entry for vector in vectors if vector is not None for entry in leading(vector, most)])


def limits(methods: Sequence[MethodResult], briefly: bool = False) -> list[Text]:
    thetas = [method.theta(method.limit) for method in methods]
    most = VALUES_SHOWN if briefly else 8
    notation = _shared(thetas, most)
    return [
        _divergence(method, briefly) if theta is None else shown_list(theta, most, notation=notation)
        for method, theta in zip(methods, thetas, strict=True)
    ]


def _divergence(method: MethodResult, briefly: bool) -> Text:
    if method.divergence is None:
        return f"none: the mean path {outcome(method)}"
    rate, frequency = (
        decimal(as_flint(Exact.parse(text))) for text in (method.divergence.rate, method.divergence.frequency)
    )
    growth = f"{'θ grows' if len(method.weights) == 1 else 'the weights grow'} like exp({rate} Σα)"
    if briefly:
        return "none: ", proposed(growth)
    spiral = "" if frequency == "0" else f", spiralling at frequency {frequency}"
    direction = shown_list([round(entry, 3) for entry in method.divergence.direction])
    return "none: ", proposed(f"from almost any start {growth} along {direction}{spiral}")


def fixed_points(methods: Sequence[MethodResult]) -> list[Text]:
    notation = _shared([method.theta(point) for method in methods for point in (method.fixed_point, method.limit)])
    cells: list[Text] = []
    for method in methods:
        theta = method.theta(method.fixed_point)
        if theta is None:
            point = "none"
        else:
            point = "the limit" if method.ends_at_fixed_point else shown_list(theta, notation=notation)
        if method.fixed_points == "many":
            point = f"many ({counted(len(method.null_space), 'free direction')}); of least norm, {point}"
        cells.append(point)
    return cells


def fitted_values(result: Result, methods: Sequence[MethodResult]) -> list[Text]:
    starts = [method.leading_fitted_values(_LEADING) for method in methods]
    notation = _shared(starts, VALUES_SHOWN)
    cells: list[Text] = []
    for method, start in zip(methods, starts, strict=True):
        whole = method.enclosed_fitted_values() if len(result.states) > _LEADING else start
        cells.append(
            "none" if start is None else _unless_unreached(method, values_text(result, start, notation, whole))
        )
    return cells


def error_notation(result: Result) -> Notation:
    errors = [result.short_best_error, *(method.short_fitted_error for method in result.methods.values())]
    return notation_of([error for error in errors if error is not None])


def error(result: Result, method: MethodResult, briefly: bool = False) -> str:
    if method.short_fitted_error is None or (briefly and method.limit is None):
        return "none"
    return _unless_unreached(method, shown(method.short_fitted_error, notation=error_notation(result)))


def _unless_unreached(method: MethodResult, text: str) -> str:
    return text if method.limit is not None else f"none; the fixed point has {text}"


def sampled_runs(result: Result, method: MethodResult) -> str:
    if guarantee := method.coverage.sampled_runs:
        return f"converge {guarantee.mode} with steps {result.step_sizes} ({guarantee.citation})"
    if (found := method.mean_square) and method.rank:
        steps = f"step {result.step_sizes}" + (f" and batches of {found.batch:,}" if found.batch else "")
        if found.ground == "needs a past":
            return "cannot be made in batches: the method needs a past"
        if found.stable is None:
            return f"undecided whether mean-square stable with {steps}: see predict"
        cause = {"amplifying cycle": ": a cycle amplifies a trace", "neutral direction": ": a direction never shrinks"}
        verdict = f"{'' if found.stable else 'not '}mean-square stable with {steps}"
        if found.stable and found.neutral_directions:
            return f"{verdict}, apart from {counted(found.neutral_directions, 'neutral direction')}"
        return verdict + cause.get(found.ground, "")
    if method.coverage.needs_other_steps:
        return f"may diverge with steps {result.step_sizes}: the theorems need steps c₁/(c₂+t)"
    return "no theorem in the ledger covers them"


def least_squares(method: MethodResult) -> str:
    if (guarantee := method.coverage.least_squares) is None:
        return "no theorem in the ledger covers it"
    if method.fixed_points == "one":
        return f"converges to the fixed point {guarantee.mode} ({guarantee.citation})"
    return f"finds C and b {guarantee.mode}, but C is singular ({guarantee.citation})"


def fate(trace: TraceAnswers) -> str:
    if trace.bounded:
        return "bounded"
    variance = {True: "finite variance", False: "infinite variance", None: "variance undecided"}[trace.finite_variance]
    return f"{'boundedness undecided' if trace.bounded is None else 'unbounded'}, {variance}"


def traces(result: Result, method: MethodResult) -> str:
    """The traces that share a fate are named together."""
    if not method.traces:
        return "none"
    if (limit := result.problem.time_limit) is not None:
        return f"cleared every {counted(limit, 'step')} at most"
    groups: dict[str, list[str]] = {}
    for key, trace in method.traces.items():
        groups.setdefault(fate(trace), []).append(one_line(key, 20))
    if len(groups) == 1:
        return next(iter(groups))
    *rarer, (commonest, sharing) = sorted(groups.items(), key=lambda group: len(group[1]))
    named = [*rarer, (commonest, ["the others"])] if len(sharing) > _TRACES_NAMED else groups.items()
    return "; ".join(f"{', '.join(keys)} {text}" for text, keys in named)


def has_heavy_updates(method: MethodResult) -> bool:
    """Whether a trace that the increments are built from has infinite variance, or may have it from one that does."""
    own: Mapping[str, MethodTrace] = method.traces or {}
    heavy = any(trace.finite_variance is False for trace in own.values())
    return heavy and not all(own[key].finite_variance for key in method.updating_traces)
