"""Formulas in TeX's notation, within what LaTeX, MathJax and KaTeX all understand."""

import re

from verify.render.formats.tex_text import MATH
from verify.render.parts import Equation, Formula

_SIGNS = {
    "θ": r"\theta",
    "Φ": r"\Phi",
    "∞": r"\infty",
    "∗": r"\ast",
    "±": r"\pm",
    "⋯": r"\cdots",
    "⋮": r"\vdots",
    "⋱": r"\ddots",
}
_IN_A_LINE = {
    " ": r"\,", "⁻¹": "^{-1}", "²": "^2", "⁺": "^{+}", "₋": "_{-}", "₀": "_0", "ᵀ": r"{}^{\top}", "′": "'",
    "Σ": r"\textstyle\sum ", "<": "<", ">": ">", "_": r"\_",
}  # fmt: skip
_OPERATORS = ("diag", "tr", "det", "min", "max", "abs", "if")
_TOKEN = re.compile(r"((?<![A-Za-z])[a-z]{2,})|(\d+/\d+)|(⁻¹|.)")
_IN_TEX = str.maketrans(_SIGNS)


def inline_tex(text: str) -> str:
    """A formula that is written in Unicode. A name in it is set as letters, and nothing in it is obeyed."""
    written = []
    for word, fraction, mark in _TOKEN.findall(re.sub(r" ?([-+−=<>·]) ?", r"\1", text)):
        if word:
            written.append(rf"\operatorname{{{word}}}" if word in _OPERATORS else rf"\mathit{{{word}}}")
        elif mark == "\N{COMBINING MACRON}" and written:
            written[-1] = rf"\bar{{{written[-1]}}}"
        elif mark:
            plain = mark if mark.isascii() and (mark.isalnum() or mark in "+-=()[],/.") else "?"
            written.append(_IN_A_LINE.get(mark) or (f"{MATH[mark]} " if mark in MATH else plain))
        else:
            written.append(fraction)
    return "".join(written).strip()


def formula_tex(formula: Formula) -> str:
    if formula.side_by_side:
        return " \\qquad\n".join(_equation(equation).replace("&=", "=", 1) for equation in formula.equations)
    return "\\begin{aligned}\n" + " \\\\[6pt]\n".join(map(_equation, formula.equations)) + "\n\\end{aligned}"


def _equation(equation: Equation) -> str:
    name = equation.symbol + (f"_{{{equation.subscript}}}" if equation.subscript else "")
    name = name.translate(_IN_TEX) + (r"^{\top}" if equation.transposed else "")
    rows = [" & ".join(map(_cell, row)) for row in equation.rows]
    width = len(equation.rows[0])
    body = rows[0]
    if len(rows) > 1 or width > 1:
        # Not `bmatrix`, which stops at ten columns.
        body = f"\\left[\\begin{{array}}{{{'r' * width}}}\n" + " \\\\[3pt]\n".join(rows) + "\n\\end{array}\\right]"
    relation = "=" if equation.exact else r"\approx"
    return f"{name} &{relation} {body}"


def _cell(text: str) -> str:
    text = re.sub(r"(\d+)/(\d+)", r"\\frac{\1}{\2}", text)
    text = re.sub(r"e(-?\d+)", r" \\cdot 10^{\1}", text)
    return text.replace(" to ", r" \text{ to } ").translate(_IN_TEX)
