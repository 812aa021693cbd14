"""What `region` shows: the ranges of one parameter with their verdicts, or a map of two."""

from collections.abc import Sequence
from os import PathLike

from verify.render.parts import Group, Paragraph, Part, Section, Table, Verbatim, labelled, line
from verify.render.sections.rules import family_reading_parts
from verify.render.views.view import View
from verify.render.wording import regions
from verify.render.wording.methods import heading
from verify.render.wording.numbers import notation_of, shown
from verify.results.region import Regions, SampledMap
from verify.support.text import one_line, table

_MAP_MARKS = {"stable": "·", "marginal": "o", "unstable": "#", "never updated": "-", None: " "}
_MAPS_ACROSS = 2
_LABEL_EVERY = 5


class RegionsView(View[Regions], of=Regions):
    def parts(self) -> list[Part]:
        return [
            Paragraph(f"{one_line(self.result.name)}: {regions.opening(self.result)}", lead=True),
            *self._body(),
            *family_reading_parts(self.result.family, [self.result.parameter]),
        ]

    def section(self) -> Section:
        opening = regions.opening(self.result)
        # A claim is quoted as it was typed.
        sentence = opening if self.result.claims else opening[0].upper() + opening[1:]
        return Section(f"As {self.result.letter} varies", [Paragraph(sentence), *self._body()])

    def plot(self, path: str | PathLike[str]) -> None:
        from verify.render.pictures.regions import draw

        draw(self.result, path)

    def _body(self) -> list[Part]:
        found, header = self.result, ["Subject", "Range", "Verdict", "", ""]
        return [
            Table(header, regions.region_rows(found), widths=(20, 30, 14, 18, 18), needs_header=False),
            Group([line(note) for note in regions.boundary_notes(found)]),
            Group([labelled(label, text) for label, text in regions.gap_notes(found)]),
        ]


class MapView(View[SampledMap], of=SampledMap):
    def parts(self) -> list[Part]:
        found = self.result
        across, up = map(found.family.label, found.parameters)
        first, keys = found.values[0], list(found.methods)
        headline = "stability, sampled on a grid. Each point is exact; nothing is claimed between them."
        idle = any("never updated" in row for grid in found.methods.values() for row in grid)
        key_to_marks = f"· stable, o marginal, # unstable, {'- never updated, ' if idle else ''}blank invalid."
        opening = [
            line(f"{one_line(found.name)}: {headline}", lead=True),
            line(f"{across} runs from {shown(first[0])} to {shown(first[-1])} across. {key_to_marks}"),
        ]
        curves = [
            line(f"{self._heading(key)}: stability changes at zeros of {regions.curve_text(curve, across, up)}.")
            for key, own in found.curves.items()
            for curve in own or ()
        ]
        maps = (self._maps(keys[at : at + _MAPS_ACROSS], up) for at in range(0, len(keys), _MAPS_ACROSS))
        return [Group(opening), *maps, Group(curves), *family_reading_parts(found.family, found.parameters)]

    def plot(self, path: str | PathLike[str]) -> None:
        from verify.render.pictures.regions import draw

        draw(self.result, path)

    def _heading(self, key: str) -> str:
        return heading(self.result.family.choice(key))

    def _maps(self, keys: Sequence[str], up: str) -> Verbatim:
        """The maps of some methods side by side, drawn in characters, with the second parameter rising."""
        values = self.result.values[1]
        notation = notation_of(values[::_LABEL_EVERY])
        rows = [[up, *map(self._heading, keys)]]
        for index in reversed(range(len(values))):
            marks = ("".join(_MAP_MARKS[verdict] for verdict in self.result.methods[key][index]) for key in keys)
            label = "" if index % _LABEL_EVERY else shown(values[index], notation=notation)
            rows.append([label, *(f"|{row}|" for row in marks)])
        return Verbatim(table(rows).splitlines())
