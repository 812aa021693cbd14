"""The ledger of theorems, in two arrangements.

Claim by claim, each has its hypotheses beneath it, which suits a screen that is searched and scrolled. In a report,
hypotheses and reductions are stated once and cited by number, because each serves many claims.
"""

from theorems.claims.claim import Claim, Hypothesis, Proposed
from verify.render.parts import Entries, Entry, Group, Paragraph, Part, Section, Table, labelled, line
from verify.render.wording.pieces import Span, Style, Text
from verify.results.check import Result

_STYLES: dict[str, Style] = {"verified": "good", "applies": "good", "does not apply": "quiet", "undecided": "doubtful"}
_MARKS = {True: Span("holds", "good"), False: Span("fails", "bad"), None: Span("undecided", "doubtful")}
_NO_PROOF = "Checking a model does not prove a theorem."


def ledger_claim_by_claim(result: Result) -> list[Part]:
    parts: list[Part] = [line(f"Theorems, for step sizes {result.step_sizes}. {_NO_PROOF}")]
    for claim in result.ledger:
        needs = [
            labelled("FAILS" if one.holds is False else _MARKS[one.holds].text, one.text) for one in claim.hypotheses
        ]
        needs += [labelled("reduction", reduction) for reduction in claim.reductions]
        body: list[Part] = [
            Paragraph(claim.statement),
            *(Paragraph(text, hanging=2) for text in _machine_checked(claim)),
            Group(needs, indented=True),
            *(Paragraph(text, hanging=2) for text in _conclusion(claim)),
        ]
        parts.append(Section(f"{claim.source}: {claim.status}", body))
    return parts


def ledger_section(result: Result) -> Section:
    hypotheses = dict.fromkeys(hypothesis for claim in result.ledger for hypothesis in claim.hypotheses)
    labels = {hypothesis: f"H{number}" for number, hypothesis in enumerate(hypotheses, 1)}
    rows: list[list[Text]] = [[label, (f"{one.text}: ", _MARKS[one.holds])] for one, label in labels.items()]
    reductions = dict.fromkeys(reduction for claim in result.ledger for reduction in claim.reductions)
    routes = {reduction: f"R{number}" for number, reduction in enumerate(reductions, 1)}
    preface = (
        f"For step sizes {result.step_sizes}. A claim is ",
        Span("verified", "strong"),
        " if its conclusion was computed for this model. It ",
        Span("applies", "strong"),
        f" if its hypotheses were checked and its conclusion is the paper's. {_NO_PROOF}",
    )
    return Section(
        "Theorems",
        [
            Paragraph(preface),
            Table(["", "Hypothesis"], rows, widths=(1, 8)),
            *(Paragraph((Span(f"Reduction {label}.", "strong"), f" {text}")) for text, label in routes.items()),
            Entries([_entry(claim, labels, routes) for claim in result.ledger]),
        ],
    )


def _entry(claim: Claim, labels: dict[Hypothesis, str], routes: dict[str, str]) -> Entry:
    needs = [
        label if hypothesis.holds else f"{label} ({_MARKS[hypothesis.holds].text})"
        for hypothesis, label in labels.items()
        if hypothesis in claim.hypotheses
    ]
    statement = claim.statement
    if needs:
        statement += f" Needs {', '.join(needs)}."
    if claim.reductions:
        statement += f" Uses {', '.join(routes[reduction] for reduction in claim.reductions)}."
    term = (Span(f"{claim.source}:", "strong"), " ", Span(claim.status, _STYLES[claim.status]))
    return Entry(term, [statement, *_machine_checked(claim), *_conclusion(claim)])


def _machine_checked(claim: Claim) -> list[Text]:
    if not claim.machine_checked:
        return []
    return [(Span("Machine-checked", "strong"), f" in general, in Coq: {claim.machine_checked}.")]


def _conclusion(claim: Claim) -> list[Text]:
    if claim.status not in ("verified", "applies"):
        return []
    return [("Here: ", *(Span(piece, varies=isinstance(piece, Proposed)) for piece in claim.pieces))]
