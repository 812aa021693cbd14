"""The one look of the pictures, and how they become files. Matplotlib is imported only when something is drawn."""

import io
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from theorems.errors import InputError
from verify.render.parts import Picture
from verify.support.writing import write_whole

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")
# From Okabe and Ito's palette, which people with colour blindness can tell apart.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933")
INK, FAINT, ALARM = "#333333", "#b4b4b4", "#d5341c"
_WIDTH, _HEIGHT = 4.2, 3.2
"""Of a picture in a report, in inches."""
_NOTE_CHARACTERS_PER_INCH, _NOTE_LINE_HEIGHT = 16, 0.14
_SETTINGS: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-4, 5),
    "legend.frameon": False,
    "legend.fontsize": 8,
    # Names are text: a dollar sign starts no formula.
    "text.parse_math": False,
    # Left as text, an SVG is small and the browser supplies any script.
    "svg.fonttype": "none",
    "svg.hashsalt": "tdverify",
    "pdf.fonttype": 42,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
}
_UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}


@contextmanager
def house_style() -> Iterator[None]:
    """The user's own matplotlib settings are set aside, and restored afterwards."""
    import matplotlib.style

    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def picture_format(path: str | PathLike[str]) -> str:
    """The format that a file's name asks for. The folder is checked too, so that no long run is lost to a slip."""
    path = Path(path)
    if (kind := path.suffix.lower().lstrip(".")) not in FORMATS:
        raise InputError(f"{path}: a picture's name must end in .png, .svg or .pdf.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: cannot be written: there is no such folder.")
    return kind


def new_figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def save(figure: "Figure", path: str | PathLike[str]) -> None:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    content = io.BytesIO()
    figure.savefig(content, format=picture_format(path), dpi=100)
    write_whole(Path(path), content.getvalue())


@contextmanager
def figure_file(path: str | PathLike[str], width: float, height: float) -> Iterator["Figure"]:
    """A figure to draw on in the house style. It is saved whole when the block ends, unless that raises."""
    picture_format(path)
    with house_style():
        figure = new_figure(width, height)
        yield figure
        save(figure, path)


def painted(picture: Picture, kind: Literal["svg", "pdf"]) -> bytes:
    """A picture of a report, as the content of a file."""
    from matplotlib.figure import Figure

    content = io.BytesIO()
    with house_style():
        # Fixed margins, because a layout engine draws everything twice.
        figure = Figure(figsize=(_WIDTH, _HEIGHT * picture.height))
        picture.draw(figure.add_axes((0.17, 0.16, 0.8, 0.73) if picture.framed else (0, 0, 1, 1)))
        figure.savefig(content, format=kind, metadata=_UNDATED[kind])
    return content.getvalue()


def colours(keys: Iterable[str]) -> dict[str, str]:
    """A colour for each method, by its place among those asked for."""
    return dict(zip(keys, cycle(PALETTE), strict=False))


def legend_above(axes: "Axes") -> None:
    """Where it can cover no data."""
    axes.legend(loc="lower right", bbox_to_anchor=(1.02, 1.02), ncols=3, borderaxespad=0, columnspacing=1.2)


def label_plainly(axis: "Axis") -> None:
    """The usual labels of a logarithmic axis are formulas, which the house style turns off."""
    low, high = axis.get_view_interval()
    narrow = high < 100 * low
    axis.set_major_formatter(lambda value, _: f"{value:g}")
    axis.set_minor_formatter(lambda value, _: f"{value:g}" if narrow and f"{value:.0e}"[0] in "25" else "")


def add_notes(figure: "Figure", notes: Iterable[str]) -> None:
    """Sentences under the panels. The figure grows to hold them."""
    width = int(_NOTE_CHARACTERS_PER_INCH * figure.get_figwidth())
    if lines := [line for note in notes for line in textwrap.wrap(note, width, break_on_hyphens=False)]:
        figure.set_figheight(figure.get_figheight() + _NOTE_LINE_HEIGHT * len(lines))
        figure.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=8)
