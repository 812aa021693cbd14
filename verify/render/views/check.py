"""What `check` shows: one screen of verdicts, and on request the reasons, the ledger and every quantity."""

from verify.render.parts import Group, Paragraph, Part, Section, Table, line, paragraphs
from verify.render.sections.projection import projection_parts
from verify.render.sections.verdicts import any_features_parts, finding_parts, note_parts, summary
from verify.render.views.view import View
from verify.render.wording import verdicts
from verify.render.wording.forms import entry_noun, setting
from verify.render.wording.methods import heading
from verify.render.wording.numbers import leading, notation_of, shown_entries
from verify.results.check import MethodResult, Result, TargetResults
from verify.results.values import Array
from verify.support.spelling import option
from verify.support.text import one_line

_FULL_DIGITS = 8


class CheckView(View[Result], of=Result):
    def parts(self, details: bool = False, theorems: bool = False, full: bool = False) -> list[Part]:
        result = self.result
        headline = Paragraph(f"{verdicts.title(result)}: the {verdicts.stability_summary(result)}.", lead=True)
        parts: list[Part] = [
            Group([headline, *paragraphs(*verdicts.warnings(result), setting(result))]),
            *finding_parts(result, briefly=not details),
            *any_features_parts(result),
            *projection_parts(result),
            Group(note_parts(result) if details else [*note_parts(result), line(_more())]),
        ]
        if theorems:
            from verify.render.sections.ledger import ledger_claim_by_claim

            parts += ledger_claim_by_claim(result)
        if full:
            parts += _every_quantity(result)
        return parts

    def notebook_parts(self) -> list[Part]:
        return [summary(self.result)]


class TargetsView(View[TargetResults], of=TargetResults):
    def parts(self, **options: bool) -> list[Part]:
        return [part for result in self.result.values() for part in CheckView(result).parts(**options)]

    def notebook_parts(self) -> list[Part]:
        return [summary(result) for result in self.result.values()]


def _more() -> str:
    details, full = option("details", True), option("full", True)
    return f"{details} gives the reasons, fixed points and cycles, and {full} every vector and matrix."


def _every_quantity(result: Result) -> list[Part]:
    """Every entry of every vector and matrix. A report has only the corners of large ones."""
    columns = result.by_state()
    cells = (shown_entries(column, _FULL_DIGITS) for column in columns.values())
    rows = [[one_line(name, 40), *values] for name, *values in zip(result.states, *cells, strict=True)]
    header = [entry_noun(result), *(one_line(label, 60) for label in columns)]
    return [
        Table(header, rows),
        *(
            Section(f"{heading(method)}, {label}", [_matrix(array)])
            for method in result.methods.values()
            for label, array in _arrays(method).items()
            if array is not None
        ),
    ]


def _arrays(method: MethodResult) -> dict[str, Array | None]:
    return {
        "C (most papers write A = −C)": method.C,
        "b": method.b,
        "fixed point": method.fixed_point,
        "null space": method.null_space if len(method.null_space) else None,
        "limit": method.limit,
        "witness x": method.witness.vector if method.witness else None,
    }


def _matrix(array: Array) -> Table:
    rows = list(array) if len(array.shape) == 2 else [array]
    notation = notation_of((x for row in rows for x in leading(row, len(row))), _FULL_DIGITS) if array.exact else None
    return Table([], [shown_entries(row, _FULL_DIGITS, notation) for row in rows], labels=0)
