"""Plain-text tables and paragraphs, and keeping users' text from acting on a terminal."""

import textwrap
import unicodedata
from collections.abc import Iterable, Sequence

WIDTH = 100
_GAP = "   "


def one_or_many(texts: str | Iterable[str]) -> list[str]:
    """For an argument that takes either, since a lone text would otherwise be read letter by letter."""
    return [texts] if isinstance(texts, str) else list(texts)


def printable(text: str) -> str:
    """Control characters (but for line breaks) and direction overrides, written out as escapes."""
    if text.replace("\n", "").isprintable():
        return text
    return "".join(
        ascii(character)[1:-1]
        if character != "\n" and unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp")
        else character
        for character in text
    )


def one_line(text: str, most: int = 200) -> str:
    """A name, safe to put inside a line: it can neither add lines nor run on."""
    text = printable(" ".join(text.split()))
    return text if len(text) <= most else text[: most - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def paragraph(text: str, first: str = "", rest: str | None = None) -> str:
    rest = " " * len(first) if rest is None else rest
    return textwrap.fill(
        text, WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False, break_long_words=False
    )


def table(rows: Sequence[Sequence[str]], widest: int | None = None, indent: str = "", second_at: int = 0) -> str:
    """Left-aligned columns. Cells longer than `widest` wrap. The second column starts at `second_at` or later."""
    wrapped = [
        [textwrap.wrap(cell, widest, break_on_hyphens=False) or [""] if widest else [cell] for cell in row]
        for row in rows
    ]
    widths = [max(len(line) for cell in column for line in cell) for column in zip(*wrapped, strict=True)]
    if widths:
        widths[0] = max(widths[0], second_at - len(_GAP))
    lines = []
    for row in wrapped:
        for depth in range(max(map(len, row))):
            cells = (
                (cell[depth] if depth < len(cell) else "").ljust(width) for cell, width in zip(row, widths, strict=True)
            )
            lines.append((indent + _GAP.join(cells)).rstrip())
    return "\n".join(lines)
