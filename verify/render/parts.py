"""The parts that every result and report is composed of, in no particular format.

A view or a report lists its parts once, and each file of `formats/` lays all of them out in its own way. Every string
in a part is plain text, which a format must escape. A field that begins "On a terminal" is a hint that others ignore.
Parts are named tuples, which are quicker to define than dataclasses: every command imports them as it starts.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from verify.render.wording.pieces import Span, Text, pieces, plain
from verify.support.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIGNATURE = "Written by tdverify report."
"""Each file carries this in a comment, which is how a report is told from a file that must not be replaced."""
LABEL_WIDTH = 19
_METHOD_WIDTH = 39


def spans(text: Text) -> list[Span]:
    """The spans of a text, on one line and without control characters."""
    parts = (Span(part) if isinstance(part, str) else part for part in pieces(text))
    return [Span(printable(part.text).replace("\n", " "), part.style, part.link, part.varies) for part in parts]


class Paragraph(NamedTuple):
    text: Text
    lead: bool = False
    """Whether it is the headline."""
    wraps: bool = True
    """On a terminal, a line that is meant to be copied or searched for is left whole."""
    hanging: int = 0
    """On a terminal, how far the lines after the first are indented."""


class Table(NamedTuple):
    header: Sequence[str]
    """Empty for a table without one, such as a matrix."""
    rows: Sequence[Sequence[Text]]
    widths: Sequence[int] = ()
    """The shares of the columns in a table of prose. Without them the cells are short and never wrap."""
    labels: int = 1
    """In a table of short cells, the columns after this many hold numbers."""
    wrap_at: int | None = None
    """On a terminal, the width at which cells wrap."""
    label_width: int = 0
    """On a terminal, how far from the margin the second column starts, at the least."""
    needs_header: bool = True
    """On a terminal, a table whose rows explain themselves has no header."""

    @property
    def columns(self) -> int:
        return len(self.header or self.rows[0])


class Fields(NamedTuple):
    """Findings, each after a short label."""

    rows: Sequence[tuple[str, Text]]
    label_width: int = LABEL_WIDTH
    """On a terminal, how far from the margin the findings start."""

    @property
    def table(self) -> Table:
        return Table(["Subject", "Finding"], self.rows, widths=(2, 8))


class Entry(NamedTuple):
    term: Text
    lines: Sequence[Text]


class Entries(NamedTuple):
    entries: Sequence[Entry]


class Equation(NamedTuple):
    """A named matrix. A cell is a fraction, a decimal or an enclosure as `shown` writes them, or dots."""

    symbol: str
    rows: Sequence[Sequence[str]]
    exact: bool
    subscript: str = ""
    transposed: bool = False


class Formula(NamedTuple):
    equations: Sequence[Equation]
    side_by_side: bool = False


class Picture(NamedTuple):
    name: str
    """Unique in its document, and safe in a file name."""
    description: str
    draw: Callable[["Axes"], None]
    height: float = 1
    """As a share of the usual height."""
    framed: bool = True
    """Whether it needs margins for ticks and labels."""


class Figure(NamedTuple):
    pictures: Sequence[Picture]
    caption: Text


class Verbatim(NamedTuple):
    """Lines whose spacing matters, in a fixed-width font."""

    lines: Sequence[str]
    language: str = "text"
    """This is "sh" for commands to type."""


class Group(NamedTuple):
    """Parts that belong together. A terminal leaves no blank line between them."""

    parts: Sequence["Part"]
    indented: bool = False


class Section(NamedTuple):
    """A whole document is a section too."""

    title: str
    parts: Sequence["Part"]
    anchor: str = ""


Part: TypeAlias = Paragraph | Table | Fields | Entries | Formula | Figure | Verbatim | Group | Section


def line(text: Text, lead: bool = False) -> Paragraph:
    """A paragraph that a terminal leaves on one line."""
    return Paragraph(text, lead, wraps=False)


def paragraphs(*texts: Text) -> list[Part]:
    """One for each text that is not empty."""
    return [Paragraph(text) for text in texts if plain(text)]


def labelled(label: str, text: Text, hanging: int = 2) -> Paragraph:
    return Paragraph(pieces(Span(f"{label}:", "strong"), " ", text), hanging=hanging)


def notes(remarks: Iterable[str]) -> list[Part]:
    return [labelled("Note", remark, hanging=len("Note: ")) for remark in remarks]


def method_table(header: Sequence[Text], *rows: Sequence[Text]) -> Table:
    """A table of methods. If the header begins with a blank, one or two stand side by side; else each has a row."""
    titles, count = list(map(plain, header)), len(header) - 1
    table = Table(titles, rows, widths=(2, *[8 // count] * count))
    return table if titles[0] else table._replace(wrap_at=2 * _METHOD_WIDTH // count, label_width=LABEL_WIDTH)


def pictures_in(section: Section | Group) -> Iterator[Picture]:
    for part in section.parts:
        if isinstance(part, Section | Group):
            yield from pictures_in(part)
        elif isinstance(part, Figure):
            yield from part.pictures
