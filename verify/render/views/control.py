"""What `control` shows: for each method its verdict and proof, its fixed points, and how good their policies are."""

from collections.abc import Sequence
from os import PathLike

from verify.render.parts import Fields, Group, Paragraph, Part, Section, line, notes
from verify.render.views.view import View
from verify.render.wording import control as words
from verify.render.wording.control_simulation import suggestion
from verify.results.control import Control, ControlMethodResult
from verify.support.spelling import option

_POINTS_SHOWN = 3
_LABEL_WIDTH = 14


class ControlView(View[Control], of=Control):
    def parts(self, full: bool = False) -> list[Part]:
        hint = line(f"{option('full', True)} gives every fixed point, weight and greedy action.")
        return self.findings(full, [] if full else [hint])

    def findings(self, full: bool, hints: Sequence[Part] = ()) -> list[Part]:
        result = self.result
        opening = [Paragraph(words.headline(result), lead=True), Paragraph(words.setting(result))]
        return [
            Group([*opening, Paragraph(words.benchmarks(result))]),
            *(self._method(method, full) for method in result.methods.values()),
            Group([*notes(words.remarks(result)), *hints]),
        ]

    def plot(self, path: str | PathLike[str]) -> None:
        from verify.render.pictures.control import draw_planes

        draw_planes(self.result, path)

    def _method(self, method: ControlMethodResult, full: bool) -> Section:
        rows = [("verdict", words.verdict(method, full))]
        if method.sampled:
            rows.append(("sampled runs", suggestion(method)))
        steps = method.cycle or ()
        for number, step in enumerate(steps if full else steps[:_POINTS_SHOWN], 1):
            greedy = words.policy(self.result, step.policy, step.return_, full)
            rows.append((f"  step {number}", f"{words.weights(step.theta, full)}. Greedy: {greedy}"))
        rows.append(("fixed points", words.extent(method)))
        points = method.fixed_points if full else method.fixed_points[:_POINTS_SHOWN]
        for number, point in enumerate(points, 1):
            rows.append((f"  {number}" if len(points) > 1 else "", words.point(point, full)))
            rows += [("", text) for text in words.policies_at(self.result, point, full)]
        if more := len(method.fixed_points) - len(points):
            rows.append(("", f"… and {more:,} more."))
        return Section(words.heading(method.finding.method), [Fields(rows, _LABEL_WIDTH)])
