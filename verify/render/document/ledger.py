"""The ledger of theorems. Hypotheses and reductions serve many claims, so each is stated once and cited by number."""

from theorems.claims.claim import Claim, Hypothesis, Proposed
from verify.render.parts import Entries, Entry, Paragraph, Section, Table
from verify.render.wording.pieces import Span, Style, Text
from verify.results.check import Result

_STYLES: dict[str, Style] = {"verified": "good", "applies": "good", "does not apply": "quiet", "undecided": "doubtful"}
_MARKS = {True: Span("holds", "good"), False: Span("fails", "bad"), None: Span("undecided", "doubtful")}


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
        " if its hypotheses were checked and its conclusion is the paper's. Checking a model does not prove a theorem.",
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
    needs = ", ".join(
        labels[hypothesis] + ("" if hypothesis.holds else f" ({_MARKS[hypothesis.holds].text})")
        for hypothesis in labels
        if hypothesis in claim.hypotheses
    )
    uses = ", ".join(routes[reduction] for reduction in claim.reductions)
    lines: list[Text] = [claim.statement + f" Needs {needs}." * bool(needs) + f" Uses {uses}." * bool(uses)]
    if claim.machine_checked:
        lines.append((Span("Machine-checked", "strong"), f" in general, in Coq: {claim.machine_checked}."))
    if claim.status in ("verified", "applies"):
        lines.append(("Here: ", *(Span(piece, varies=isinstance(piece, Proposed)) for piece in claim.pieces)))
    return Entry((Span(f"{claim.source}:", "strong"), " ", Span(claim.status, _STYLES[claim.status])), lines)
