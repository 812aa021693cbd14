"""The projected operator of each method that has one."""

from verify.render.parts import Part, Section, method_table, paragraphs
from verify.render.wording.methods import heading
from verify.render.wording.numbers import decimals_only, shown
from verify.results.check import Result
from verify.results.projection import ProjectionResult
from verify.results.values import Enclosure

_NAMES = {"modulus": "modulus", "radius": "radius", "worst_ratio": "worst ratio"}
_MEANING = (
    "The modulus is the norm of ΠT^(λ). The radius is the rate of fitted value iteration, or LSPE(λ). The worst "
    "ratio is the most that the fixed point's squared error can be, for any rewards, over the least possible."
)


def projection_parts(result: Result) -> list[Part]:
    """The answers of `check --projection`, if it was asked."""
    found = [(heading(x), x.projection) for x in result.methods.values() if x.projection is not None]
    if not found:
        return []
    labels = ("Contraction", "Fitted iteration", "Worst ratio")
    rows = zip(labels, *(_cells(own) for _, own in found), strict=True)
    reasons = [f"{name} has no {_NAMES[key]}: {why}." for name, own in found for key, why in own.reasons.items()]
    table = method_table(["", *(name for name, _ in found)], *rows)
    return [Section("The projected operator", [table, *paragraphs(" ".join([_MEANING, *reasons]))])]


def _cells(found: ProjectionResult) -> tuple[str, str, str]:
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
