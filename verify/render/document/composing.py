"""The order of a report's sections, and the index of several reports."""

import shlex
from collections.abc import Callable, Mapping, Sequence

from theorems.model.schedule import Schedule
from verify.render.document.control import COLUMN as CONTROL_COLUMN
from verify.render.document.control import control_section
from verify.render.document.cross_check import cross_check_section, verdict_badge
from verify.render.document.proof import proof_section
from verify.render.document.quantities import model_section, quantities_section
from verify.render.parts import Figure, Paragraph, Part, Section, Table, Verbatim
from verify.render.pictures.dynamics import dynamics_figures
from verify.render.pictures.graph import graph_figure
from verify.render.pictures.states import states_figures
from verify.render.sections.ledger import ledger_section
from verify.render.sections.verdicts import opening, verdict_parts
from verify.render.views.prediction import TITLE as RUNS_TITLE
from verify.render.views.prediction import PredictionView
from verify.render.views.view import view_of
from verify.render.wording.forms import size_text
from verify.render.wording.methods import fate, heading, stability_badge
from verify.render.wording.pieces import Span, Text
from verify.render.wording.verdicts import title
from verify.results.check import Result
from verify.results.prediction import Prediction
from verify.results.report import CrossCheck, Findings
from verify.support.text import counted
from verify.support.version import VERSION

_STANDING_COLUMNS = ("Eligibility trace", "Follow-on trace", "Simulation")


def document(found: Findings, name: str) -> Section:
    """`name` keeps the pictures apart from those of other reports."""
    result, origin = found.result, found.origin
    target = [f"--target={result.target}"] if len(result.model.targets) > 1 else []
    arguments = shlex.join([origin.argument, *origin.overrides, *target])
    sections: dict[str, Callable[[], Sequence[Part]]] = {
        "summary": lambda: opening(result),
        "verdicts": lambda: [Section("Verdicts", verdict_parts(result))],
        "runs": lambda: [_sampled_runs(found.runs, f"{arguments} {shlex.join(origin.methods)}")],
        "regions": lambda: [view_of(regions).section() for regions in found.regions],
        "control": lambda: _control(found, name),
        "theorems": lambda: [ledger_section(result)],
        "quantities": lambda: [quantities_section(result)],
        "pictures": lambda: [Section("Pictures", _pictures(found, name, graph_alone=False))],
        "graph": lambda: _pictures(found, name, graph_alone=True),
        "simulation": lambda: [cross_check_section(found.simulated, arguments)],
        "model": lambda: [model_section(result)],
        "proof": lambda: [] if found.proof is None else [proof_section(result, found.proof)],
        "reproduction": lambda: [_reproduction(found, arguments)],
    }
    return Section(title(result), [part for key in found.sections for part in sections[key]()])


def _sampled_runs(found: Prediction | str, arguments: str) -> Section:
    """A text in place of the prediction says why there is none."""
    if isinstance(found, str):
        return Section(RUNS_TITLE, [Paragraph(f"Not computed. {found}")])
    steps = [f"--step-sizes={text} --steps={found.steps}" for text in map(shlex.quote, found.step_sizes)]
    command = " ".join(["tdverify predict", arguments.strip(), *steps])
    return Section(RUNS_TITLE, [*PredictionView(found).section().parts, Verbatim([command], "sh")])


def _control(found: Findings, name: str) -> list[Part]:
    return [control_section(found.control, found.origin, name, "pictures" in found.sections)] if found.control else []


def _pictures(found: Findings, name: str, graph_alone: bool) -> list[Part]:
    result = found.result
    figures = [graph_figure(result, result.finite)] if result.finite else []
    if not graph_alone:
        figures += [*dynamics_figures(result, found.sketch), *states_figures(result)]
    return [_prefixed(part, name) if isinstance(part, Figure) else part for part in figures]


def _prefixed(figure: Figure, name: str) -> Figure:
    return figure._replace(pictures=[picture._replace(name=f"{name}_{picture.name}") for picture in figure.pictures])


def _reproduction(found: Findings, arguments: str) -> Section:
    result, origin = found.result, found.origin
    steps = [] if result.step_sizes == str(Schedule()) else [f"--step-sizes={result.step_sizes}"]
    options = shlex.join([*origin.methods, *origin.arithmetic, *steps])
    commands = [f"tdverify check {arguments} --theorems --full {options}".strip()]
    varied = shlex.join(f"--vary={regions.parameter}" for regions in found.regions)
    commands.append(" ".join(filter(None, [f"tdverify report {arguments} --output report.html", options, varied])))
    covered = "verdicts and exact quantities" if result.arithmetic == "exact" else "verdicts"
    about = (
        "Written by tdverify ",
        Span(VERSION, varies=True),
        f". The digest of the {covered}, which is the same on every machine, is ",
        Span(found.digest, "code"),
        f". {origin.advice}",
    )
    return Section("How to reproduce this", [Paragraph(about), Verbatim(commands, "sh")])


def index_row(result: Result, simulated: CrossCheck, link: Span) -> dict[str, Text]:
    problem, traces = result.problem, result.traces
    fates = [
        fate(trace) if trace else "–" for trace in ((traces.eligibility, traces.follow_on) if traces else (None, None))
    ]
    return {
        "Model": link,
        "States, features": f"{size_text(result)}, {problem.feature_count:,}",
        **{heading(method): stability_badge(method) for method in result.methods.values()},
        **dict(zip(_STANDING_COLUMNS, [*fates, verdict_badge(simulated.verdict)], strict=True)),
    }


def index(rows: Sequence[Mapping[str, Text]], failures: Sequence[tuple[str, str]]) -> Section:
    preface = (
        f"{counted(len(rows), 'report')}. Under each method is the stability of its mean update θ′ = Cθ + b. "
        "A dash marks what is not defined for that kind of model."
    )
    header = [*dict.fromkeys(name for row in rows for name in row if name not in _STANDING_COLUMNS), *_STANDING_COLUMNS]
    if CONTROL_COLUMN in header:
        preface += " A model with no target has a verdict on control instead."
    cells = [[row.get(name, "–") for name in header] for row in rows]
    parts: list[Part] = [
        Paragraph(preface),
        Table(header, cells, widths=(19, 11, *[12] * (len(header) - 5), 15, 15, 16)),
    ]
    if failures:
        parts.append(Section("Models without a report", [Table(["Model", "Why"], failures, widths=(3, 7))]))
    return Section("Theorem-check reports", parts)
