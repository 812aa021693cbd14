"""Verdicts at chosen values of a parameter, in words. None of them may read as a claim about a whole interval."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from verify.render.wording.regions import CellWording, subjects
from verify.results.sampled_region import Bracket, SampledRegions, Samples, TriedValue
from verify.results.values import Exact, as_flint
from verify.support.decimals import decimal
from verify.support.text import one_line

_CHANGES = {
    "stability": "stability",
    "negative_definite": "definiteness",
    "negative_semidefinite": "definiteness",
    "fixed_points": "the number of fixed points",
    "bounded": "boundedness",
    "finite_variance": "whether the variance is finite",
    "holds": "its truth",
    "defined": "whether there is a verdict",
}
_MOST_DIGITS = 30


def value_text(value: Exact) -> str:
    """Exactly: as a decimal if it is one."""
    text = decimal(as_flint(value), _MOST_DIGITS)
    if Exact.parse(text) != value:
        return str(value)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def _runs(samples: Samples) -> Iterator[list[TriedValue]]:
    """The longest runs of neighbouring values that have one answer."""
    return (list(run) for _, run in groupby(samples.points, lambda point: (point.verdict, point.undecided)))


def _run_text(run: list[TriedValue], letter: str) -> str:
    first, last = value_text(run[0].value), value_text(run[-1].value)
    if len(run) > 2:
        return f"{len(run)} values from {first} to {last}"
    return f"{letter} = {first}" if len(run) == 1 else f"{letter} = {first} and {last}"


def _run_cells(point: TriedValue, cells: CellWording) -> list[str]:
    if point.verdict is None:
        return ["undecided" if point.undecided else "no verdict", "", ""]
    return cells(point.verdict)


def rows(found: SampledRegions) -> list[list[str]]:
    return [
        ["" if position else title, _run_text(run, found.letter), *_run_cells(run[0], cells)]
        for title, samples, cells in subjects(found.family, found.claims, found.methods, found.traces)
        for position, run in enumerate(_runs(samples))
    ]


def opening(found: SampledRegions) -> str:
    if found.claims is None:
        return f"the verdicts at chosen values of {found.letter}. Each is proved, and no interval is."
    claim, points = one_line(" and ".join(found.where), 300), found.claims.points
    held = sum(getattr(point.verdict, "holds", False) for point in points)
    undecided = sum(point.undecided for point in points)
    rest = f", and is undecided at {undecided}" if undecided else ""
    return f"{claim} holds at {held} of the {len(points)} values of {found.letter} tried{rest}. No interval is proved."


def _bracket_text(bracket: Bracket, letter: str) -> str:
    *others, last = dict.fromkeys(_CHANGES[name] for name in bracket.changes)
    what = f"{', '.join(others)} and {last} change" if others else f"{last} changes"
    return f"{what} between {letter} = {value_text(bracket.low)} and {value_text(bracket.high)}."


def bracket_notes(found: SampledRegions) -> list[str]:
    """A sentence for each change that is proved."""
    return [
        f"{title}: {_bracket_text(bracket, found.letter)}"
        for title, samples, _ in subjects(found.family, found.claims, found.methods, found.traces)
        for bracket in samples.brackets
        # A reason that stands beside the table says this better.
        if bracket.changes != ("defined",)
    ]


def gap_notes(found: SampledRegions) -> list[tuple[str, str]]:
    """Labelled sentences on the values that have no verdict. Each reason is given once."""
    notes: dict[tuple[str, str], None] = {}
    for _, samples, _ in subjects(found.family, found.claims, found.methods, found.traces):
        for point, *_ in _runs(samples):
            if point.reason is not None:
                text = f"At {found.letter} = {value_text(point.value)}: {one_line(point.reason, 500).rstrip('.')}."
                notes["Undecided" if point.undecided else "No verdict", text] = None
    return list(notes)


def caution(found: SampledRegions) -> str:
    """What might lie between the values."""
    widest = max(
        second.value - first.value
        for _, samples, _ in subjects(found.family, found.claims, found.methods, found.traces)
        for first, second in pairwise(samples.points)
    )
    gap = value_text(Exact.parse(decimal(as_flint(widest), 2)))
    return (
        f"The values tried are up to about {gap} apart. Between two of them a verdict may change and "
        "change back unseen, and where it is shown to change, it may do so more than once."
    )
