"""What `formulas` shows: each quantity in closed form, as text or as displayed equations."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from sympy import ImmutableMatrix

from verify.render.formats.tex_text import tex_text
from verify.render.parts import Group, Part, Section, Table, Verbatim, line
from verify.render.sections.rules import family_reading_parts
from verify.render.views.view import View
from verify.render.wording.methods import heading
from verify.results.formulas import Formulas
from verify.support.expressions import expression_latex, expression_text
from verify.support.text import WIDTH, one_line, table

_ROOM = WIDTH - len("  [  ]")
"""The width that the entries of a matrix have."""


class _Quantity(NamedTuple):
    title: str
    latex_name: str
    matrix: ImmutableMatrix | None
    by_state: bool = False


class FormulasView(View[Formulas], of=Formulas):
    def parts(self) -> list[Part]:
        found = self.result
        symbols = ", ".join(symbol.name for symbol in found.symbols.values())
        opening = [line(f"{one_line(found.name)}, for generic {symbols}", lead=True)]
        opening += map(line, _cautions(found))
        return [
            Group(opening),
            *map(self._part, _quantities(found)),
            *family_reading_parts(found.family, found.symbols),
        ]

    def _part(self, quantity: _Quantity) -> Part:
        title, matrix = quantity.title, quantity.matrix
        if matrix is None or len(matrix) == 1:
            return line(f"{title}: {'none' if matrix is None else expression_text(matrix[0])}")
        if quantity.by_state:
            rows = [
                [one_line(name, 40), expression_text(x)] for name, x in zip(self.result.states, matrix, strict=True)
            ]
            return Section(title, [Table([], rows, labels=2)])
        return Section(title, [_bracketed(matrix)])

    def latex(self) -> str:
        """Bare equations, to paste into a paper, and not a page."""
        found = self.result
        lines = [f"% {caution}" for caution in _cautions(found)]
        for _, name, matrix, _ in _quantities(found):
            if matrix is not None:
                value = expression_latex(matrix[0] if len(matrix) == 1 else matrix, found.symbols.values())
                lines.append(rf"\[ {name} = {value} \]")
        return "\n".join(lines)


def _quantities(found: Formulas) -> Iterator[_Quantity]:
    yield _Quantity("Weighting d", "d", found.stationary, by_state=True)
    yield _Quantity("True values", "v", found.true_values, by_state=True)
    if found.best_error is not None:
        yield _Quantity("Least possible squared error", r"E_{\min}", ImmutableMatrix([found.best_error]))
    for key, method in found.methods.items():
        title, index = heading(found.family.choice(key)), rf"_{{\text{{{tex_text(one_line(key, 40))}}}}}"
        if method.emphasis is not None:
            yield _Quantity("Emphasis, the diagonal of M̄", r"\operatorname{diag}\bar M", method.emphasis, by_state=True)
        yield _Quantity(f"{title}, C", f"C{index}", method.C)
        yield _Quantity(f"{title}, b", f"b{index}", method.b)
        yield _Quantity(f"{title}, fixed point", rf"\theta^*{index}", method.fixed_point)
        if method.fixed_point_error is not None:
            yield _Quantity(f"{title}, squared error there", f"E{index}", ImmutableMatrix([method.fixed_point_error]))


def _cautions(found: Formulas) -> Iterator[str]:
    if found.near:
        yield _locality(found)
    for key, method in found.methods.items():
        if not method.updates:
            yield f"{heading(found.family.choice(key))} never updates: its weights stay wherever they start."


def _locality(found: Formulas) -> str:
    values = ", ".join(f"{found.symbols[name].name} = {value}" for name, value in (found.near or {}).items())
    return f"A method's rule or its mean depends on a comparison, so these hold near and above {values}."


def _bracketed(matrix: ImmutableMatrix) -> Verbatim:
    """Entries too long for their column are given a name in it, and spelled out below."""
    texts, spelled = [[expression_text(entry) for entry in row] for row in matrix.tolist()], []
    if matrix.cols > 1 and max(map(len, table(texts).splitlines())) > _ROOM:
        for row, column in product(range(matrix.rows), range(matrix.cols)):
            if len(texts[row][column]) > _ROOM // matrix.cols - 3:
                spelled.append(f"c{row},{column} = {texts[row][column]}")
                texts[row][column] = f"c{row},{column}"
    lines = table(texts).splitlines()
    width = min(max(map(len, lines)), WIDTH)
    return Verbatim([*(f"[ {text.ljust(width)} ]" for text in lines), *spelled])
