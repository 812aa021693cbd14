"""The section on the simulated runs."""

from collections.abc import Sequence

from verify.render.parts import Paragraph, Part, Section, Table, Verbatim, method_table, paragraphs
from verify.render.wording.numbers import shown_list
from verify.render.wording.pieces import Span, Style, Text
from verify.render.wording.verdicts import side_by_side
from verify.results.report import CrossCheck
from verify.results.simulation import Simulation

TITLE = "Simulation cross-check"
_STYLES: dict[str, Style] = {"agrees": "good", "inconclusive": "doubtful", "disagrees": "bad"}
_WEIGHTS_SHOWN = 4


def verdict_badge(verdict: str | None) -> Span:
    return Span(verdict, _STYLES[verdict], varies=True) if verdict else Span("not run", varies=True)


def cross_check_section(found: CrossCheck, model_arguments: str) -> Section:
    if not found.simulations:
        return Section(TITLE, [Paragraph(f"Not run. {found.excuse}")])
    first = found.simulations[0]
    preface = (
        "The least-squares methods estimate C and b from sampled transitions alone, and are held against the values "
        f"above. Runs have {first.steps:,} steps, from seed {first.seed}. The estimate is that of one run, so it "
        "carries that run's noise; the verdict rests on the error bars of several."
    )
    tables = map(_table, side_by_side(found.simulations))
    commands = [
        f"tdverify simulate {model_arguments} {method} --steps {one.steps} --seed {one.seed}"
        for one, method in zip(found.simulations, found.methods, strict=True)
        if method
    ]
    parts: list[Part] = [Paragraph(preface), *tables]
    if commands:
        parts.append(Verbatim(commands, "sh"))
    return Section(TITLE, [*parts, *paragraphs(found.excuse)])


def _table(simulations: Sequence[Simulation]) -> Table:
    columns = [_column(simulation) for simulation in simulations]
    rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
    return method_table(["", *(one.title for one in simulations)], *rows)


def _column(simulation: Simulation) -> dict[str, Text]:
    run, exact = simulation.runs[0], simulation.prediction.theta if simulation.prediction else None
    estimate = shown_list([float(weight) for weight in run.theta], _WEIGHTS_SHOWN)
    return {
        "Verdict": verdict_badge(simulation.verdict),
        "Why": f"{simulation.reason} {simulation.long_run_check.tails}",
        "Short paths": simulation.exact_check.reason,
        "Exact θ": "none" if exact is None else shown_list(exact.to_numpy().tolist(), _WEIGHTS_SHOWN),
        "Estimated θ": f"overflow at step {run.diverged_at:,}" if run.diverged_at else estimate,
    }
