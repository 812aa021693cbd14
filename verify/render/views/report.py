"""What `report` shows: a line for each model, and what was written. The documents are in `render/document/`."""

from verify.render.formats.terminal import terminal_text
from verify.render.parts import Group, Part, Table, Verbatim, line
from verify.render.views.view import View
from verify.results.report import Report
from verify.support.text import counted

_HEADLINE_WIDTH = 76


class ReportView(View[Report], of=Report):
    def parts(self, complaints: bool = False) -> list[Part]:
        """The command leaves out the complaints, because it prints them on standard error."""
        found = self.result
        rows = [
            [one.title, f"{one.headline} The simulation DISAGREES." if one.simulation == "disagrees" else one.headline]
            for one in found.reports
        ]
        rows += [[failure.source, "No report."] for failure in found.failures]
        table = Table(["Model", "Finding"], rows, widths=(3, 7), wrap_at=_HEADLINE_WIDTH, needs_header=False)
        parts: list[Part] = [table, line(self._ending())]
        if complaints:
            messages = [*(failure.message for failure in found.failures), *(found.drift or ())]
            parts += [Verbatim(message.split("\n")) for message in messages]
        return [Group(parts)]

    def _ending(self) -> str:
        found = self.result
        if found.drift is not None:
            return f"Out of date: {counted(len(found.drift), 'file')}." if found.drift else "Up to date."
        others = f" and {counted(len(found.files) - 1, 'more file')}" if len(found.files) > 1 else ""
        return f"Wrote {found.output}{others}."

    def notebook_parts(self) -> list[Part]:
        return self.parts(complaints=True)

    def prompt(self) -> str:
        return terminal_text(self.notebook_parts())
