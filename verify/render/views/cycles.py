"""What `cycles` shows: each cycle, its gain, and whether Proposition 3.1 of Yu (2010) applies to it."""

from verify.render.parts import Paragraph, Part, Section, line
from verify.render.views.view import View
from verify.render.wording.numbers import exact_and_decimal
from verify.render.wording.traces import constants_text, walk_text
from verify.results.cycles import Cycles
from verify.support.text import one_line

_STEPS_SHOWN = 40


class CyclesView(View[Cycles], of=Cycles):
    def parts(self) -> list[Part]:
        parts: list[Part] = [line(f"{one_line(self.result.name)}: {self.result.summary}", lead=True)]
        for cycle in self.result.cycles:
            if cycle.proposition:
                verdict = constants_text(cycle.proposition)
            elif cycle.amplifying:
                verdict = "No feature keeps one sign on it, so it lacks property (c)."
            else:
                verdict = "It does not amplify."
            title = f"{walk_text(cycle.walk, _STEPS_SHOWN)}: gain {exact_and_decimal(cycle.gain)}"
            parts.append(Section(title, [Paragraph(verdict)]))
        return parts
