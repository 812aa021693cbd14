"""Any text as ASCII that pdflatex typesets with its default fonts, and never obeys."""

import re
import unicodedata
from functools import cache


def _pairs(listing: str) -> dict[str, str]:
    return {entry[0]: entry[1:] for entry in listing.split()}


_TEXT = _pairs(r"""
    \\textbackslash{} {\{ }\} $\$ &\& #\# %\% _\_ ^\textasciicircum{} ~\textasciitilde{} <\textless{} >\textgreater{}
    |\textbar{} "\texttt{\char34} `\textasciigrave{} [{[} ]{]} *{*} …\dots{} –\textendash{} —\textemdash{}
    ‘{`} ’{'} “{``} ”{''} ─\textendash{}
    ß\ss{} æ\ae{} Æ\AE{} œ\oe{} Œ\OE{} ø\o{} Ø\O{} ł\l{} Ł\L{} ı\i{} §\S{} £\pounds{} ¿{?`} ¡{!`}
""")
MATH = _pairs(r"""
    α\alpha β\beta γ\gamma δ\delta ε\varepsilon ϵ\epsilon ζ\zeta η\eta θ\theta ι\iota κ\kappa λ\lambda μ\mu ν\nu ξ\xi
    οo π\pi ρ\rho σ\sigma ς\varsigma τ\tau υ\upsilon φ\phi ϕ\phi χ\chi ψ\psi ω\omega Γ\Gamma Δ\Delta Θ\Theta Λ\Lambda
    Ξ\Xi Π\Pi Σ\Sigma Υ\Upsilon Φ\Phi Ψ\Psi Ω\Omega →\to ←\gets ↑\uparrow ↓\downarrow ↔\leftrightarrow ⇒\Rightarrow
    ≤\le ≥\ge ≠\ne ≈\approx ±\pm ×\times ·\cdot −- ∞\infty ‖\| ∣\mid ∈\in ∘\circ ∗\ast ′{}' ≺\prec ⪯\preceq ≪\ll
    √\surd ∑\sum ∫\int ∂\partial ∇\nabla °{}^\circ ᵀ{}^\top ⋯\cdots ⋮\vdots ⋱\ddots
""")
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
_LONGEST_UNBROKEN = 24


def tex_text(text: str) -> str:
    """A character that those fonts lack is written as its code point, such as [U+4E2D]."""
    return " ".join(map(_word, unicodedata.normalize("NFC", text).split(" ")))


def _word(word: str) -> str:
    letters: list[str] = []
    for character in word:
        if character in _ACCENTS and letters:
            letters[-1] = f"\\{_ACCENTS[character]}{{{letters[-1]}}}"
        else:
            letters.append(_character(character))
    # A long word may break anywhere. The line end keeps within the length of line that TeX can read.
    written = ("\\allowbreak%\n{}" if len(letters) > _LONGEST_UNBROKEN else "").join(letters)
    return re.sub(r"^(\(?)-(?=\d)", r"\1\\ensuremath{-}", written).replace("--", "-{}-").replace("--", "-{}-")


@cache
def _character(character: str) -> str:
    if character in _TEXT:
        return _TEXT[character]
    if character in MATH:
        return f"\\ensuremath{{{MATH[character]}}}"
    if character.isascii():
        return character
    kind, plain = unicodedata.decomposition(character).partition(" ")[0], unicodedata.normalize("NFKD", character)
    if kind in ("<sub>", "<super>"):
        return f"\\text{kind.strip('<>')}script{{{_word(plain)}}}"
    if plain != character and all(part.isascii() or part in _ACCENTS or part in MATH for part in plain):
        base = _character(plain[0])
        for part in plain[1:]:
            base = f"\\{_ACCENTS[part]}{{{base}}}" if part in _ACCENTS else base + _character(part)
        return base
    return f"{{[}}U+{ord(character):04X}{{]}}\\allowbreak{{}}"
