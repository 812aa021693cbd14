"""A sweep at a prompt: its first and last rows. The command prints them all, as CSV."""

from verify.render.parts import Part, Table, line, paragraphs
from verify.render.sections.rules import reading_parts
from verify.render.views.view import View
from verify.render.wording.verdicts import small_steps_warning, without_lambda_warning
from verify.results.sweep import ERRORS, Sweep
from verify.support.text import counted, one_line

_ENDS = 10
_CELL_WIDTH = 60


class SweepView(View[Sweep], of=Sweep):
    def parts(self) -> list[Part]:
        sweep = self.result
        shown = sweep.rows if len(sweep) <= 3 * _ENDS else (*sweep.rows[:_ENDS], None, *sweep.rows[-_ENDS:])
        columns = [key for key in sweep.columns if key != "note" or any(row and row["note"] for row in shown)]
        rows = [["…" if row is None else _cell(key, row[key]) for key in columns] for row in shown]
        table = Table([one_line(key) for key in columns], rows, labels=len(columns), wrap_at=_CELL_WIDTH)
        warnings = without_lambda_warning(sweep.without_lambda), small_steps_warning(sweep.ignores)
        remarks = [*paragraphs(*warnings), *reading_parts(sweep.readings)]
        return [line(sweep_summary(sweep), lead=True), table, *remarks]


def sweep_summary(sweep: Sweep) -> str:
    failures = f", of which {len(sweep.failures):,} failed" if sweep.failures else ""
    return f"{one_line(sweep.name)}: {counted(len(sweep), 'cell')}{failures}."


def _cell(column: str, entry: object) -> str:
    if entry is None:
        return ""
    return f"{entry:.6g}" if column in ERRORS else one_line(str(entry))
