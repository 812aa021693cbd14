"""Markdown as git hosts read it: pipe tables and ```math blocks."""

import re
from collections.abc import Iterable, Mapping

from verify.render.formats.format import FileFormat
from verify.render.formats.tex_math import formula_tex, inline_tex
from verify.render.parts import (
    SIGNATURE,
    Entries,
    Fields,
    Figure,
    Formula,
    Group,
    Paragraph,
    Part,
    Section,
    Table,
    Verbatim,
    spans,
)
from verify.render.wording.pieces import Text
from verify.support.text import printable

# Markup anywhere, then what hosts turn into links and emoji.
_SPECIAL = re.compile(r"[\\`*_\[\]<|#$&~{@]|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_OPENS_BLOCK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+>=]))")


class Markdown(FileFormat):
    """`mask`, if given, replaces whatever may vary between machines."""

    suffixes = ("md",)
    index = "README"

    def __init__(self, pictures: Mapping[str, str], mask: str | None = None) -> None:
        super().__init__(pictures)
        self.mask = mask

    def page(self, document: Section) -> str:
        return f"<!-- {SIGNATURE} -->\n\n{self.part(document, 1)}\n"

    def parts(self, parts: Iterable[Part], level: int) -> str:
        return "\n\n".join(filter(None, (self.part(part, level) for part in parts)))

    def part(self, part: Part, level: int) -> str:
        match part:
            case Section():
                anchor = [f'<a id="{part.anchor}"></a>'] if part.anchor else []
                heading = f"{'#' * min(level, 6)} {self.text(part.title)}"
                return "\n\n".join([*anchor, heading, self.parts(part.parts, level + 1)])
            case Paragraph():
                return f"**{self.text(part.text)}**" if part.lead else self.line(part.text)
            case Table():
                rules = ["--:" if not part.widths and at >= part.labels else "---" for at in range(part.columns)]
                titles = part.header or [""] * part.columns
                header, *rows = ([self.text(cell) for cell in row] for row in (titles, *part.rows))
                return "\n".join(f"| {' | '.join(row)} |" for row in (header, rules, *rows))
            case Fields():
                return self.part(part.table, level)
            case Group():
                return self.parts(part.parts, level)
            case Entries():
                return "\n".join(
                    "\n  - ".join([f"- {self.line(entry.term)}", *map(self.line, entry.lines)])
                    for entry in part.entries
                )
            case Formula():
                return f"```math\n{formula_tex(part)}\n```"
            case Figure():
                images = (f"![{self.text(one.description)}]({self.pictures[one.name]})" for one in part.pictures)
                return "\n".join(images) + f"\n\n{self.line(part.caption)}"
            case Verbatim():
                lines = "\n".join(map(printable, part.lines))
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", lines))])
                return f"{fence}{part.language}\n{lines}\n{fence}"

    def line(self, text: Text) -> str:
        """A text at the start of a line, where more characters have a meaning."""
        return _OPENS_BLOCK.sub(r"\1\\", self.text(text))

    def text(self, text: Text) -> str:
        written = []
        for span in spans(text):
            piece = f"`{span.text}`" if span.style == "code" else _SPECIAL.sub(r"\\\g<0>", span.text)
            if span.style == "math":
                piece = f"$`{inline_tex(span.text)}`$"
            if span.style in ("strong", "good", "bad", "doubtful"):
                piece = f"**{piece}**"
            if span.link:
                piece = f"[{piece}]({span.link})"
            written.append(self.mask if span.varies and self.mask else piece)
        return "".join(written).strip()
