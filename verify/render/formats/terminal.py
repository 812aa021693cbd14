"""Plain text for a terminal, 100 columns wide."""

from collections.abc import Iterable

from verify.render.parts import (
    Entries,
    Equation,
    Fields,
    Figure,
    Formula,
    Group,
    Paragraph,
    Part,
    Section,
    Table,
    Verbatim,
)
from verify.render.wording.pieces import Text, plain
from verify.support.text import paragraph, printable, table

_STEP = "  "


def terminal_text(parts: Iterable[Part]) -> str:
    """A blank line separates these parts, and none separates the parts inside them."""
    return "\n\n".join(filter(None, (_part(part, "") for part in parts)))


def _adjacent(parts: Iterable[Part], indent: str) -> str:
    return "\n".join(filter(None, (_part(part, indent) for part in parts)))


def _part(part: Part, indent: str) -> str:
    match part:
        case Section():
            return f"{indent}{_text(part.title)}\n{_adjacent(part.parts, indent + _STEP)}".rstrip("\n")
        case Group():
            return _adjacent(part.parts, indent + _STEP if part.indented else indent)
        case Paragraph():
            text = _text(part.text)
            return paragraph(text, indent, indent + " " * part.hanging) if part.wraps else indent + text
        case Table():
            rows = [part.header, *part.rows] if part.header and part.needs_header else part.rows
            return table([list(map(_text, row)) for row in rows], part.wrap_at, indent, part.label_width)
        case Fields():
            return "\n".join(
                paragraph(_text(text), indent + _text(label).ljust(part.label_width)) for label, text in part.rows
            )
        case Entries():
            sections = (Section(plain(entry.term), list(map(Paragraph, entry.lines))) for entry in part.entries)
            return _adjacent(sections, indent)
        case Formula():
            return _adjacent(map(_equation, part.equations), indent)
        case Figure():
            return _part(Paragraph(f"[Picture] {plain(part.caption)}"), indent)
        case Verbatim():
            return "\n".join(indent + printable(line) for line in part.lines)


def _equation(equation: Equation) -> Section:
    name = equation.symbol + equation.subscript + ("ᵀ" if equation.transposed else "")
    return Section(f"{name} {'=' if equation.exact else '≈'}", [Table([], equation.rows, labels=0)])


def _text(text: Text) -> str:
    return printable(plain(text)).replace("\n", " ")
