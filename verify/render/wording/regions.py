"""Regions of a parameter in words, for the terminal and for reports alike."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Protocol, TypeVar

from verify.models.varying import ParametricModel
from verify.render.wording.methods import TraceAnswers, heading
from verify.results.region import Boundary, ClaimVerdict, Curve, Partition, Region, Regions, Root
from verify.results.values import Exact
from verify.support.decimals import decimal
from verify.support.text import counted, one_line

_TRACE_NAMES = {"eligibility": "Eligibility trace", "follow_on": "Follow-on trace"}
_LONGEST_POLYNOMIAL = 70
_LONGEST_FRACTION = 24
Found = TypeVar("Found")
CellWording = Callable[[Any], list[str]]
"""From the verdict of a region, whose class depends on the partition, to three cells."""


class _MethodVerdict(Protocol):
    """What is read here of a method's verdict. Its class belongs to the analysis, which renderers do not import."""

    stability: str
    negative_definite: bool
    negative_semidefinite: bool | None
    fixed_points: str


class _Structure(Protocol):
    states: int
    edges: int
    ranks: tuple[int, ...]


def boundary_text(boundary: Boundary) -> str:
    """A short fraction as it is, and anything else as its first digits."""
    if not isinstance(boundary.exact, Root) and len(text := str(boundary.exact)) <= _LONGEST_FRACTION:
        return text
    return decimal(boundary.number.low, 10) + "…"


def interval_text(region: Region, letter: str) -> str:
    if region.low is not None and region.is_point:
        return f"{letter} = {boundary_text(region.low)}"
    before = "" if region.low is None else f"{boundary_text(region.low)} {'≤' if region.includes_low else '<'} "
    after = "" if region.high is None else f" {'≤' if region.includes_high else '<'} {boundary_text(region.high)}"
    return f"{before}{letter}{after}" if before or after else f"every {letter}"


def _method_cells(verdict: _MethodVerdict) -> list[str]:
    if verdict.negative_definite:
        kind = "negative definite"
    elif verdict.negative_semidefinite is None:
        kind = "not definite"
    else:
        kind = "semidefinite" if verdict.negative_semidefinite else "not semidefinite"
    points = {"none": "no fixed point", "one": "one fixed point", "many": "many fixed points"}[verdict.fixed_points]
    # A check at one value cannot tell a pole.
    return [verdict.stability, f"C {kind}", points + (" (a pole)" if getattr(verdict, "pole", False) else "")]


def _trace_cells(verdict: TraceAnswers) -> list[str]:
    return [
        "bounded" if verdict.bounded else "unbounded",
        f"{'' if verdict.finite_variance else 'in'}finite variance",
        "",
    ]


def _structure_cells(verdict: _Structure) -> list[str]:
    size = f"{counted(verdict.states, 'state')}, {counted(verdict.edges, 'edge')}" if verdict.states else ""
    return [size, f"rank {' and '.join(map(str, verdict.ranks))}" if verdict.ranks else "", ""]


def _claim_cells(verdict: ClaimVerdict) -> list[str]:
    return ["true" if verdict.holds else "false", "", ""]


def subjects(
    family: ParametricModel, claims: Found | None, methods: Mapping[str, Found], traces: Mapping[str, Found]
) -> list[tuple[str, Found, CellWording]]:
    """What was found for each subject, with its heading and the function that words its verdicts."""
    listed: list[tuple[str, Found, CellWording]] = [] if claims is None else [("The claim", claims, _claim_cells)]
    listed += [(heading(family.choice(key)), part, _method_cells) for key, part in methods.items()]
    return listed + [(_TRACE_NAMES[name], part, _trace_cells) for name, part in traces.items()]


def _partitions(found: Regions) -> list[tuple[str, Partition, CellWording]]:
    listed = subjects(found.family, found.claims, found.methods, found.traces)
    # Where a method merely has no mean, a note says so.
    shapes = {region.verdict for region in found.structure.regions if len(region.verdict.ranks) == len(found.methods)}
    if len(shapes) > 1:
        listed.append(("Structure", found.structure, _structure_cells))
    return listed


def region_rows(found: Regions) -> list[list[str]]:
    return [
        ["" if position else title, interval_text(region, found.letter), *cells(region.verdict)]
        for title, partition, cells in _partitions(found)
        for position, region in enumerate(partition.regions)
    ]


def opening(found: Regions) -> str:
    if found.claims is None:
        return f"the verdicts as {found.letter} varies. Every boundary is exact."
    ranges = [interval_text(region, found.letter) for region in found.claims.regions if region.verdict.holds]
    claim = one_line(" and ".join(found.where), 300)
    if not ranges:
        return f"{claim} holds for no {found.letter} in the range."
    return f"{claim} holds exactly for {', and for '.join(ranges)}."


def polynomial_text(terms: Sequence[tuple[Exact, str]], degree: int) -> str:
    """Each term is a coefficient and the text of its powers. A long polynomial is only described."""
    text = " + ".join(f"{value} {powers}".strip().removeprefix("1 ") for value, powers in terms if value)
    text = text.replace("+ -1 ", "- ").replace("+ -", "- ") if len(terms) < _LONGEST_POLYNOMIAL else ""
    return text if 0 < len(text) <= _LONGEST_POLYNOMIAL else f"a polynomial of degree {degree}, given in the JSON"


def _power(letter: str, power: int) -> str:
    return {0: "", 1: letter}.get(power, f"{letter}^{power}")


def curve_text(curve: Curve, across: str, up: str) -> str:
    terms = [(value, " ".join(filter(None, [_power(across, i), _power(up, j)]))) for value, i, j in curve.terms]
    return polynomial_text(terms, max(i + j for _, i, j in curve.terms))


def _exact_text(boundary: Boundary, letter: str) -> str:
    """A sentence that gives a fraction's digits, or the polynomial of which an irrational boundary is a root."""
    root = boundary.exact
    if not isinstance(root, Root):
        if len(str(root)) > _LONGEST_FRACTION:
            return f"{boundary_text(boundary)} is a fraction, given in the JSON"
        digits = decimal(boundary.number.low, 10)
        if Fraction(digits) == root and "e" not in digits:
            return f"{boundary_text(boundary)} = {digits.rstrip('0')}"
        return f"{boundary_text(boundary)} ≈ {digits}"
    degree = len(root.polynomial) - 1
    terms = [(value, _power(letter, degree - position)) for position, value in enumerate(root.polynomial)]
    return f"{boundary_text(boundary)} is a root of {polynomial_text(terms, degree)}"


def boundary_notes(found: Regions) -> list[str]:
    """What each boundary that is not a whole number is."""
    ends = (end for _, part, _ in _partitions(found) for region in part.regions for end in (region.low, region.high))
    inner = {end.decimal: end for end in ends if end and not (end.number.rational and end.number.low.q == 1)}
    return [_exact_text(end, found.letter) for end in sorted(inner.values(), key=lambda end: end.number)]


def gap_notes(found: Regions) -> list[tuple[str, str]]:
    """Labelled sentences on where the model is invalid, or a method has no mean."""
    gaps = [("Excluded", region) for region in found.excluded]
    gaps += [
        (f"No mean for {one_line(key, 40)}", region) for key, part in found.methods.items() for region in part.undefined
    ]
    return [
        (label, f"{interval_text(region, found.letter)}. {one_line(region.verdict, 500)}") for label, region in gaps
    ]
