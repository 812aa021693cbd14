"""The projected operator of each method that has one, and where constrained weights can rest."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from verify.render.parts import Group, Paragraph, Part, Section, Table, method_table, paragraphs
from verify.render.wording.methods import heading
from verify.render.wording.numbers import decimals_only, shown, shown_list
from verify.results.check import Result
from verify.results.values import Enclosure
from verify.support.spelling import spelled

if TYPE_CHECKING:
    from verify.results.projection import ConstraintResult, ProjectionResult, RestPointResult

_POINTS_SHOWN, _ENTRIES_SHOWN, _CELL_WIDTH = 8, 8, 46
_NAMES = {"modulus": "modulus", "radius": "radius", "worst_ratio": "worst ratio"}
_MEANING = (
    "The modulus is the norm of ΠT^(λ). The radius is the rate of fitted value iteration, or LSPE(λ). The worst "
    "ratio is the most that the fixed point's squared error can be, for any rewards, over the least possible."
)


def projection_parts(result: Result) -> list[Part]:
    """The answers of `check --projection` and `check --within`, if they were asked."""
    return [*_operator_parts(result), *_constraint_parts(result)]


def _operator_parts(result: Result) -> list[Part]:
    found = [(heading(x), x.projection) for x in result.methods.values() if x.projection is not None]
    if not found:
        return []
    labels = ("Contraction", "Fitted iteration", "Worst ratio")
    rows = zip(labels, *(_cells(own) for _, own in found), strict=True)
    reasons = [f"{name} has no {_NAMES[key]}: {why}." for name, own in found for key, why in own.reasons.items()]
    table = method_table(["", *(name for name, _ in found)], *rows)
    return [Section("The projected operator", [table, *paragraphs(" ".join([_MEANING, *reasons]))])]


def _cells(found: "ProjectionResult") -> tuple[str, str, str]:
    contraction = {True: "yes", False: "no", None: "undecided"}[found.contracts]
    iteration = {True: "converges", False: "need not converge", None: "undecided"}[found.fitted_stable]
    if found.radius is not None and found.radius.low > 1:
        iteration = "diverges"
    return (
        _with_figure(contraction, "modulus", found.modulus),
        _with_figure(iteration, "radius", found.radius),
        "–" if found.worst_ratio is None else _number(found.worst_ratio),
    )


def _with_figure(verdict: str, name: str, value: Enclosure | None) -> str:
    if value is None:
        return "–" if verdict == "undecided" else verdict
    return f"{verdict}, {name} {_number(value)}"


def _number(value: Enclosure) -> str:
    """As a decimal, which is easier to hold against 1 than a fraction."""
    with decimals_only():
        return shown(value.low if value.low == value.high else value)


def _constraint_parts(result: Result) -> list[Part]:
    sets = [method.within.words for method in result.methods.values() if method.within is not None]
    if not sets:
        return []
    parts: list[Part] = []
    for method in result.methods.values():
        if method.within is None or method.rest_points is None:
            parts.append(Paragraph(f"{heading(method)} has weights besides θ, so its rest points are not sought."))
        else:
            parts.append(Paragraph(f"{heading(method)}: {_about_rest_points(method.within, method.rest_points)}"))
            parts += [Group(_listed(method.rest_points), indented=True)] if method.rest_points else []
    if any(point.dimension for method in result.methods.values() for point in method.rest_points or ()):
        parts.append(Paragraph("For a continuum, the stability and the error are those at the θ that is shown."))
    return [Section(f"With θ kept within {sets[0]}", parts)]


def _about_rest_points(within: "ConstraintResult", points: "Sequence[RestPointResult]") -> str:
    if not within.complete:
        count = f"the list of rest points may be incomplete, because {within.reason}."
    else:
        count = f"{'these are all the rest points' if len(points) > 1 or points[0].dimension else 'one rest point'}."
    if within.attracting:
        return f"{count} Every mean path tends to {'it' if count == 'one rest point.' else 'the rest points'}."
    return f"{count} Mean paths that never settle are not ruled out."


def _listed(points: "Sequence[RestPointResult]") -> list[Part]:
    """The stable ones come first."""
    rows, ordered = [], sorted(points, key=lambda point: point.stability != "stable")
    with decimals_only():
        for point in ordered[:_POINTS_SHOWN]:
            kind = "fixed point" if point.fixed_point else "held"
            theta = shown_list(point.theta, _ENTRIES_SHOWN)
            if point.dimension:
                theta += f", in a continuum of dimension {point.dimension}"
            rows.append([kind, point.stability, theta, "" if point.error is None else shown(point.error)])
    table = Table(["Kind", "Stability", "θ", "Error"], rows, labels=3, wrap_at=_CELL_WIDTH)
    if not (hidden := ordered[_POINTS_SHOWN:]):
        return [table]
    stable = sum(point.stability == "stable" for point in hidden)
    whole = spelled("--json", "`rest_points`")
    return [table, Paragraph(f"… and {len(hidden):,} more, {stable:,} of them stable; {whole} has them all.")]
