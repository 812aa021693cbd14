"""Whether a Markdown report on disk still says what a fresh one would.

Every line must match, except for the spans that floats proposed and the simulation. Pictures must exist, and their
bytes are not compared.
"""

import re
from collections.abc import Mapping
from itertools import zip_longest
from pathlib import Path

from verify.render.document.cross_check import TITLE
from verify.render.formats.markdown import Markdown
from verify.render.parts import Section

# No report holds this character, because control characters in names are written out.
_ANYTHING = "\0"
_SIMULATION = re.compile(rf"^(#+) {TITLE}\n.*?(?=^\1 )", re.MULTILINE | re.DOTALL)
_ENCLOSED_ZERO = re.compile(r"0 (?:±|\\pm) [\d.]+(?:e-?\d+| \\cdot 10\^\{-?\d+\})?")
_CONTEXT = 60


def drift(document: Section, path: Path, pictures: Mapping[str, str]) -> str | None:
    """The first difference, if there is one."""
    try:
        stored = path.read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        return f"{path} cannot be read: {error.strerror}."
    fresh = Markdown(pictures, mask=_ANYTHING).page(document)
    for old, new in zip_longest(_lines(stored), _lines(fresh), fillvalue=""):
        if not re.fullmatch("[^|]*".join(map(re.escape, new.split(_ANYTHING))), old):
            same = next((at for at, (left, right) in enumerate(zip(old, new, strict=False)) if left != right), 0)
            old, new = (_excerpt(line.replace(_ANYTHING, "…"), same) for line in (old, new))
            return f"{path} has drifted.\n  stored: {old}\n  now:    {new}"
    missing = [address for address in pictures.values() if not (path.parent / address).is_file()]
    return f"{path} lacks its picture {missing[0]}." if missing else None


def _lines(text: str) -> list[str]:
    return [line for line in _ENCLOSED_ZERO.sub("0 ± …", _SIMULATION.sub("", text)).split("\n") if line]


def _excerpt(line: str, around: int) -> str:
    start, end = max(around - _CONTEXT, 0), around + 2 * _CONTEXT
    before, after = "…" if start > 0 else "", "…" if end < len(line) else ""
    return f"{before}{line[start:end]}{after}" or "(nothing)"
