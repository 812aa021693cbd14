"""What `simulate` shows for a method of control: the runs beside the fixed points, and the check of the update."""

from os import PathLike

from verify.render.parts import Fields, Group, Paragraph, Part, Table, line, paragraphs
from verify.render.views.view import View
from verify.render.wording import control as exact_words
from verify.render.wording import control_simulation as words
from verify.results.control_simulation import ControlSimulation
from verify.support.spelling import spelled
from verify.support.text import counted

_RUNS_SHOWN, _POINTS_SHOWN, _LABEL_WIDTH, _CELL_WIDTH = 6, 3, 14, 44


class ControlSimulationView(View[ControlSimulation], of=ControlSimulation):
    def parts(self) -> list[Part]:
        found, check = self.result, self.result.update_check
        length = f"{counted(len(found.runs), 'run')} {'of' if found.step_sizes else 'on data of'}"
        sizes = f", step sizes {found.step_sizes}" if found.step_sizes else ""
        settings = f"{length} {counted(found.steps, 'step')}{sizes}, seed {found.seed}."
        return [
            Group([line(words.headline(found), lead=True), Paragraph(found.reason)]),
            Group([*paragraphs(settings, *found.notes), Group(self._runs(), indented=True)]),
            Fields([*self._exact(), ("Mean update", f"{check.verdict.capitalize()}. {check.reason}")], _LABEL_WIDTH),
        ]

    def _runs(self) -> list[Part]:
        found, rows = self.result, []
        for number, run in enumerate(found.runs[:_RUNS_SHOWN], 1):
            theta = run.theta if run.ending == "grows" else run.average
            rows.append(
                [f"run {number}", words.float_weights(theta), words.ending(found.prediction, run), words.distance(run)]
            )
        header = ["", "θ, late in the run" if found.step_sizes else "last θ", "outcome", "distance"]
        parts: list[Part] = [Table(header, rows, labels=3, wrap_at=_CELL_WIDTH)]
        if hidden := len(found.runs) - len(rows):
            parts.append(line(f"… and {hidden:,} more; {spelled('--json', '`runs`')} has them all."))
        return parts

    def _exact(self) -> list[tuple[str, str]]:
        """The first few fixed points, and any other that a run which is shown came nearest to."""
        method, runs = self.result.prediction, self.result.runs[:_RUNS_SHOWN]
        rows = [("Proved", exact_words.verdict(method, full=False)), ("Fixed points", exact_words.extent(method))]
        for index, point in enumerate(method.fixed_points):
            if index < _POINTS_SHOWN or any(run.nearest == index for run in runs):
                rows.append((f"  {index + 1}" if len(method.fixed_points) > 1 else "", exact_words.point(point, False)))
        return rows

    def plot(self, path: str | PathLike[str]) -> None:
        from verify.render.pictures.control import draw_runs

        draw_runs(self.result, path)
