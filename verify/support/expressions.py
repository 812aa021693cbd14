"""SymPy's expressions as plain text and as LaTeX. Importing this imports SymPy."""

from collections.abc import Iterable

import sympy
from flint import fmpq

_GREEK = {
    "α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "epsilon", "η": "eta", "λ": "lambda", "μ": "mu",
    "ρ": "rho",
}  # fmt: skip


class _Printer(sympy.printing.StrPrinter):
    """SymPy prints integers with `str`, which refuses long ones."""

    def _print_Rational(self, number: sympy.Rational) -> str:
        return str(fmpq(int(number.p), int(number.q)))

    _print_Integer = _print_Rational


def expression_text(expression: sympy.Basic) -> str:
    return _Printer().doprint(expression)


def expression_latex(expression: sympy.Basic, symbols: Iterable[sympy.Symbol]) -> str:
    names = {symbol: _latex_name(symbol.name) for symbol in symbols}
    return sympy.latex(expression, symbol_names=names, mat_str="pmatrix", mat_delim="")


def _latex_name(name: str) -> str:
    if _GREEK.get(name, name) in _GREEK.values():
        return "\\" + _GREEK.get(name, name)
    escaped = name.replace("_", r"\_")
    return name if len(name) == 1 and name.isalpha() else rf"\mathit{{{escaped}}}"
