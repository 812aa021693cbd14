"""What `region` shows where it tried chosen values of one parameter."""

from os import PathLike

from verify.render.parts import Group, Paragraph, Part, Section, Table, labelled, line
from verify.render.sections.rules import family_reading_parts
from verify.render.views.view import View
from verify.render.wording import sampled_regions as wording
from verify.results.sampled_region import SampledRegions
from verify.support.text import one_line


class SampledRegionsView(View[SampledRegions], of=SampledRegions):
    def parts(self) -> list[Part]:
        found = self.result
        return [
            Paragraph(f"{one_line(found.name)}: {wording.opening(found)}", lead=True),
            *self._body(),
            *family_reading_parts(found.family, [found.parameter]),
        ]

    def section(self) -> Section:
        opening = wording.opening(self.result)
        # A claim is quoted as it was typed.
        sentence = opening if self.result.claims else opening[0].upper() + opening[1:]
        return Section(f"At chosen values of {self.result.letter}", [Paragraph(sentence), *self._body()])

    def plot(self, path: str | PathLike[str]) -> None:
        from verify.render.pictures.regions import draw

        draw(self.result, path)

    def _body(self) -> list[Part]:
        found, header = self.result, ["Subject", "Values tried", "Verdict", "", ""]
        why = [labelled("Why sampled", found.why_sampled)] if found.why_sampled else []
        return [
            Table(header, wording.rows(found), widths=(20, 30, 14, 18, 18), needs_header=False),
            Group([line(note) for note in wording.bracket_notes(found)]),
            Group([labelled(label, text) for label, text in wording.gap_notes(found)]),
            Group([labelled("Not proved", wording.caution(found)), *why]),
        ]
