"""What `simulate` shows: the runs beside the exact answer, and then each cross-check."""

from collections.abc import Iterator, Sequence
from os import PathLike
from typing import Any

from verify.render.parts import Fields, Group, Paragraph, Part, Table, line, paragraphs
from verify.render.sections.rules import reading_parts
from verify.render.views.view import View
from verify.render.wording.numbers import elision, rounded_towards, shown_list
from verify.render.wording.simulation import headline
from verify.results.simulation import FALSE_ALARM, ExactMean, LongRunCheck, MeanComparison, Run, Simulation
from verify.results.values import as_flint
from verify.support.decimals import percent
from verify.support.spelling import spelled
from verify.support.text import WIDTH, counted

_RUNS_SHOWN = _WEIGHTS_SHOWN = 4
_LABEL_WIDTH, _CELL_WIDTH = 12, 52


class SimulationView(View[Simulation], of=Simulation):
    def parts(self) -> list[Part]:
        found = self.result
        estimates = Group([_estimates(found), *map(line, _about_estimates(found))], indented=True)
        return [
            Group([line(headline(found), lead=True), Paragraph(found.reason)]),
            Group([*paragraphs(_settings(found), *found.notes), estimates]),
            Group(_checks(found)),
            *reading_parts(found.readings),
        ]

    def plot(self, path: str | PathLike[str]) -> None:
        from verify.render.pictures.runs import draw_simulation

        draw_simulation(self.result, path)


def _checks(found: Simulation) -> list[Part]:
    exact, long_run = found.exact_check, found.long_run_check
    findings = [
        ("Exact", f"{exact.outcome.capitalize()}. {exact.reason}"),
        ("Rounding", found.rounding_check.reason),
        ("Long run", _long_run_summary(long_run)),
    ]
    parts: list[Part] = [Fields(findings, _LABEL_WIDTH)]
    if long_run.comparisons:
        parts.append(Group([_comparisons(long_run.comparisons)], indented=True))
    if weights := found.weights_check:
        reason = "See above." if weights.reason == found.reason else weights.reason
        parts.append(Fields([("Weights", f"{weights.verdict.capitalize()}. {reason}")], _LABEL_WIDTH))
    return parts


def _settings(found: Simulation) -> str:
    settings = [
        f"{counted(len(found.runs), 'run')} of {counted(found.steps, 'step')}",
        f"step sizes {found.step_sizes}",
        "float64" if found.digits is None else f"{found.digits} digits",
    ]
    if found.batch is not None:
        settings.append(f"batches of {found.batch:,}")
    if found.truncate is not None:
        settings.append(f"trace truncated at depth {found.truncate}")
    if found.clip is not None:
        settings.append(f"increments clipped at ±{found.clip:g}")
    if found.radius is not None:
        settings.append(f"θ kept within radius {found.radius:g}")
    elif found.within is not None:
        settings.append(f"θ kept within {found.within}")
    return f"{', '.join(settings)}, seed {found.seed}."


def _number(value: Any, digits: int = 4) -> str:
    """A float, or one of mpmath's numbers from a run with many digits."""
    return f"{value + 0.0:.{digits}g}" if isinstance(value, float) else value.context.nstr(value, digits)


def _vector(values: Sequence[Any], most: int) -> str:
    entries = ", ".join(map(_number, values[:most]))
    return entries if len(values) == 1 else f"({entries}{elision(values, most, _number)})"


def _estimates(found: Simulation) -> Table:
    """A row for the exact answer and for each of the first runs. A column that nothing fills is left out."""
    exact = found.prediction
    if found.psi is not None:
        return _averages(found)
    # With one feature, C and b are numbers, and there is room for them.
    single = exact is not None and found.least_squares and len(exact.b) == 1
    error = "error in C, b" if found.least_squares else "error in θ"
    rows = [["", "C", "b", "θ", error, "value error", "trace peak"]]
    if exact is not None:
        missing = _why_no_theta(found, exact)
        system = [shown_list(exact.C[0]), shown_list(exact.b)] if single else ["", ""]
        theta = missing if exact.theta is None else shown_list(exact.theta, _WEIGHTS_SHOWN)
        rows.append(["exact", *system, theta, "", "" if exact.value_error is None else _number(exact.value_error), ""])
    rows += [[f"run {number}", *_run_cells(run, single)] for number, run in enumerate(found.runs[:_RUNS_SHOWN], 1)]
    header, *body = zip(*(column for column in zip(*rows, strict=True) if any(column[1:])), strict=True)
    return Table(header, body, wrap_at=_CELL_WIDTH)


def _why_no_theta(found: Simulation, exact: ExactMean) -> str:
    if found.method.lower().startswith("lspe"):
        return "no limit"
    if found.least_squares:
        return "no fixed point"
    if stable := sum(point.stability == "stable" and not point.dimension for point in exact.rest_points or ()):
        return counted(stable, "stable rest point")
    return f"no limit ({'constrained' if found.within else exact.stability})"


def _averages(found: Simulation) -> Table:
    """The same for the G of a given ψ."""
    rows = [] if found.prediction is None else [["exact", shown_list(found.prediction.b, _WEIGHTS_SHOWN), ""]]
    for number, run in enumerate(found.runs[:_RUNS_SHOWN], 1):
        average = f"diverged at step {run.diverged_at:,}" if run.diverged_at else _vector(run.b or (), _WEIGHTS_SHOWN)
        rows.append([f"run {number}", average, _number(run.peak_trace)])
    return Table(["", "G", "trace peak"], rows, wrap_at=_CELL_WIDTH)


def _clip_bias(found: Simulation) -> str:
    if found.clip_bias is None:
        return "A bound on the bias of the clip is computed only for the trace of TD(λ), in a finite model."
    bounds = {"G": found.clip_bias.b} if found.psi else {"C": found.clip_bias.C, "b": found.clip_bias.b}
    known = {name: as_flint(bound) for name, bound in bounds.items() if bound is not None}
    if len(known) < len(bounds):
        return "No bound on the bias of the clip was found."
    if not any(known.values()):
        return "The clip causes no bias."
    sizes = (f"{rounded_towards(bound, up=True) if bound else 0} in {name}" for name, bound in known.items())
    return f"The clip moves the limit of each entry by at most {' and '.join(sizes)}."


def _run_cells(run: Run, single: bool) -> list[str]:
    if run.diverged_at:
        cells = ["", "", f"diverged at step {run.diverged_at:,}", ""]
    else:
        system = [_number(run.C[0][0]), _number(run.b[0])] if single and run.C and run.b else ["", ""]
        error = "" if run.error is None else percent(run.error) if run.error < 10 else f"{run.error:.2g}×"
        cells = [*system, _vector(run.theta, _WEIGHTS_SHOWN), error]
    squared = "" if run.value_error is None else _number(run.value_error)
    return [*cells, squared, _number(run.peak_trace) if run.peak_trace else ""]


def _about_estimates(found: Simulation) -> Iterator[str]:
    if hidden := found.runs[_RUNS_SHOWN:]:
        diverged = sum(run.diverged_at is not None for run in hidden)
        of_which = f", of which {diverged:,} diverged" if diverged else ""
        yield f"… and {len(hidden):,} more{of_which}; {spelled('--json', '`runs`')} has them all."
    if found.clip is not None:
        yield _clip_bias(found)
    if (curve := found.curve) and curve.expected is not None:
        average = f", and the runs average {_number(curve.sampled[-1])}" if len(found.runs) > 1 else ""
        yield f"The expected value error at the last step is {_number(curve.expected)}{average}."
    if found.digits is not None and not found.runs[0].diverged_at:
        digits = min(found.digits, WIDTH - 20)
        name, values = ("G", found.runs[0].b or ()) if found.psi else ("θ", found.runs[0].theta)
        for index, value in enumerate(values[:_WEIGHTS_SHOWN]):
            yield f"{name}[{index}] = {_number(value, min(digits, 15) if isinstance(value, float) else digits)}"


def _long_run_summary(found: LongRunCheck) -> str:
    if not found.comparisons:
        return f"{found.verdict.capitalize()}. {found.reason} {found.tails}"
    return (
        f"{found.verdict.capitalize()}. {found.runs} more runs of {found.steps:,} steps from a stationary start, with "
        f"intervals that all hold with probability {100 * (1 - FALSE_ALARM):g}%. {found.tails}"
    )


def _comparisons(comparisons: Sequence[MeanComparison]) -> Table:
    rows = []
    for found in comparisons:
        entry = found.telling
        rows.append(
            [
                "full" if found.depth is None else f"depth {found.depth}",
                found.verdict,
                percent(found.resolution) if found.resolution <= 1 else "> 100%",
                entry.name,
                _number(entry.exact),
                _number(entry.estimate),
                f"[{_number(entry.low)}, {_number(entry.high)}]",
            ]
        )
    return Table(["trace", "verdict", "within", "worst entry", "exact", "estimate", "interval"], rows, labels=2)
