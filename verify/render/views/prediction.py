"""What `predict` shows: the largest safe step of each method, its errors and its noise."""

from os import PathLike

from verify.render.parts import Group, Paragraph, Part, Section, Table, line, method_table, notes, paragraphs
from verify.render.sections.rules import reading_parts
from verify.render.views.view import View
from verify.render.wording import runs, verdicts
from verify.render.wording.methods import heading
from verify.render.wording.numbers import shown, shown_entries
from verify.results.prediction import MethodPrediction, Prediction
from verify.support.spelling import option

TITLE = "Sampled runs"
_MORE = "gives the reasons, every step size tried, the eigenvalues and the covariance."


class PredictionView(View[Prediction], of=Prediction):
    def parts(self, full: bool = False) -> list[Part]:
        found, methods = self.result, list(self.result.methods.values())
        parts: list[Part] = [
            Group([Paragraph(f"{runs.title(found)}: what sampled runs do.", lead=True), Paragraph(runs.meaning(found))])
        ]
        if many := len(methods) > verdicts.SIDE_BY_SIDE:
            parts.append(method_table(*runs.overview(found)))
        if full or not many:
            parts += self._comparisons()
        parts += reading_parts(found.readings)
        closing = [*notes(runs.remarks(found)), *paragraphs(verdicts.forms(methods))]
        if full:
            parts += [section for method in methods for section in _in_full(found, method)]
        else:
            closing.append(line(f"{option('full', True)} {_MORE}"))
        return [*parts, Group(closing)]

    def section(self) -> Section:
        """For a report, whose verdicts already have the notes on the model."""
        return Section(TITLE, [Paragraph(runs.MEANING), *self._comparisons(), *notes(runs.caveats(self.result))])

    def _comparisons(self) -> list[Part]:
        pairs = verdicts.side_by_side(list(self.result.methods.values()))
        return [method_table(*runs.comparison(self.result, pair)) for pair in pairs]

    def plot(self, path: str | PathLike[str]) -> None:
        from verify.render.pictures.batches import draw_batches
        from verify.render.pictures.predictions import draw_prediction

        by_batch = self.result.steps is None and len(self.result.batches) > 1
        (draw_batches if by_batch else draw_prediction)(self.result, path)


def _in_full(found: Prediction, method: MethodPrediction) -> list[Part]:
    parts: dict[str, Part] = {}
    if len(method.trials) > 1:
        rows = [[runs.step_sizes(x), runs.mean_square(method, x), runs.final_error(x)] for x in method.trials]
        parts["step sizes"] = Table(["step", "mean square", f"error after {found.steps:,}"], rows, labels=2)
    if method.eigenvalues:
        upper = (value for value in method.eigenvalues if value.imag >= 0)
        pairs = [f"{shown(x.real)} ± {shown(x.imag)}i" if x.imag else shown(x.real) for x in upper]
        parts["eigenvalues of C"] = Paragraph(", ".join(pairs))
    if method.covariance is not None:
        parts["covariance"] = Table([], [shown_entries(row, 6, "rounded") for row in method.covariance], labels=0)
    return [Section(f"{heading(method)}, {label}", [part]) for label, part in parts.items()]
