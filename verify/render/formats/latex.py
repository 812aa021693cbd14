"""LaTeX that compiles alone, and is also a fragment for `\\input` in a paper of one column or two."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from verify.render.formats.format import FileFormat
from verify.render.formats.tex_math import formula_tex, inline_tex
from verify.render.formats.tex_text import tex_text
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

PACKAGES = ("amsmath", "array", "booktabs", "graphicx")
_OPENING = rf"""% {SIGNATURE}
% Compile this file as it is, or \input it into a paper that has \usepackage{{{",".join(PACKAGES)}}}.
% From another folder, first say where this file is: \newcommand{{\tdverifyfolder}}{{path/}}.
\expandafter\ifx\csname @nodocument\endcsname\relax\def\tdverifyopen{{}}\def\tdverifyclose{{}}\else
\def\tdverifyopen{{\documentclass{{article}}\usepackage[margin=1in]{{geometry}}
\usepackage{{{",".join(PACKAGES)}}}\begin{{document}}}}
\def\tdverifyclose{{\end{{document}}}}\fi
\tdverifyopen
\begingroup
\providecommand{{\tdverifyfolder}}{{}}
\def\tdverifyfit#1{{\sbox0{{#1}}\ifdim\wd0>\linewidth\resizebox{{\linewidth}}{{!}}{{\usebox0}}\else\usebox0\fi}}
\setlength{{\parindent}}{{0pt}}\setlength{{\parskip}}{{0.5\baselineskip}}
\setlength{{\emergencystretch}}{{3em}}\setlength{{\tabcolsep}}{{4pt}}"""
_HEADINGS = ("section", "subsection", "subsubsection", "paragraph")
# A tabular cannot break across pages, and longtable refuses two columns, so long tables are set in pieces.
_SHORT_ROWS, _PROSE_ROWS = 32, 13


class Latex(FileFormat):
    suffixes = ("tex",)
    picture_kind = "pdf"

    def page(self, document: Section) -> str:
        return f"{_OPENING}\n\n{self.part(document, 0)}\n\n\\endgroup\n\\tdverifyclose\n"

    def parts(self, parts: Iterable[Part], level: int) -> str:
        return "\n\n".join(filter(None, (self.part(part, level) for part in parts)))

    def part(self, part: Part, level: int) -> str:
        match part:
            case Section():
                level = 0 if part.anchor else level
                heading = f"\\{_HEADINGS[min(level, 3)]}*{{{_text(part.title)}}}"
                return "\n\n".join([heading, self.parts(part.parts, level + 1)])
            case Paragraph():
                return f"\\textbf{{{_text(part.text)}}}" if part.lead else _text(part.text)
            case Table():
                most = _PROSE_ROWS if part.widths else _SHORT_ROWS
                return "\n\n".join(_table(part, part.rows[at : at + most]) for at in range(0, len(part.rows), most))
            case Fields():
                return self.part(part.table, level)
            case Group():
                return self.parts(part.parts, level)
            case Entries():
                return "\n\n".join(
                    "{\\small\\hangindent=1.2em\\relax\n"
                    + "\\\\*\n".join(map(_text, [entry.term, *entry.lines]))
                    + "\\par}"
                    for entry in part.entries
                )
            case Formula():
                return f"\\tdverifyfit{{$\\displaystyle {formula_tex(part)}$}}"
            case Figure():
                images = [
                    f"\\includegraphics[width=0.495\\linewidth]{{\\tdverifyfolder {self.pictures[picture.name]}}}"
                    for picture in part.pictures
                ]
                # Two fill a line. A page may break between lines, but not before the caption.
                pairs = ("\\hfil\n".join(images[first : first + 2]) for first in range(0, len(images), 2))
                *earlier, last = (f"\\centerline{{{pair}}}" for pair in pairs)
                caption = f"{{\\small {_text(part.caption)}\\par}}"
                return "\n\n".join(
                    [*earlier, f"\\begin{{minipage}}{{\\linewidth}}\n{last}\n{caption}\n\\end{{minipage}}"]
                )
            case Verbatim():
                lines = "\\\\\n".join(_typed(printable(line)) for line in part.lines)
                return f"{{\\small\\ttfamily\\raggedright\n{lines}\\par}}"


def _table(table: Table, rows: Sequence[Sequence[Text]]) -> str:
    columns = "l" * table.labels + "r" * (table.columns - table.labels)
    if table.widths:
        shares = (f"{width / sum(table.widths) - 0.0005:.3f}" for width in table.widths)
        columns = "".join(
            rf">{{\raggedright\arraybackslash}}p{{\dimexpr{share}\linewidth-2\tabcolsep}}" for share in shares
        )
    header, *lines = (" & ".join(map(_text, row)) + r" \\" for row in (table.header, *rows))
    body = (" \\addlinespace[2pt]\n" if table.widths else "\n").join(lines)
    head = f"{header}\n\\midrule\n" if table.header else ""
    tabular = f"\\begin{{tabular}}{{{columns}}}\n\\toprule\n{head}{body}\n\\bottomrule\n\\end{{tabular}}"
    # In a narrow column, prose is set wider and then shrunk, or its words would not fit their cells.
    least = f"{19 + 9 * table.columns // 2}em"
    widened = f"\\ifdim\\linewidth<{least}\\setlength{{\\linewidth}}{{{least}}}\\fi" if table.widths else ""
    return f"\\tdverifyfit{{\\small{widened}{tabular}}}"


def _typed(text: str) -> str:
    """In a typewriter font, where a quote must stay straight for the shell to read it."""
    typed = "\\textquotesingle{}".join(map(tex_text, text.split("'")))
    # TeX drops spaces at the start of a line, and merges a run of them.
    return re.sub(r"^ +| {2,}", lambda run: "\\mbox{}" + "~" * len(run[0]), typed) or "\\mbox{}"


def _text(text: Text) -> str:
    written = []
    for span in spans(text):
        command = {"plain": "", "code": "texttt", "quiet": "emph"}.get(span.style, "textbf")
        if span.style == "math":
            written.append(f"${inline_tex(span.text)}$")
            continue
        written.append(f"\\{command}{{{tex_text(span.text)}}}" if command else tex_text(span.text))
    # TeX refuses very long lines.
    lines = "".join(written).strip().split("\n")
    return "\n".join(textwrap.fill(line, 1000, break_long_words=False, break_on_hyphens=False) for line in lines)
