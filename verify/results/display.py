"""How a result shows itself, although it knows no renderer.

This module says what a result needs of a view. The package's root, which stands above every layer, calls
`show_results_with` once to supply the views of `verify/render/views/`.
"""

from collections.abc import Callable
from os import PathLike
from typing import ClassVar, Protocol, Self


class ResultView(Protocol):
    """One result, ready to be shown."""

    def text(self) -> str: ...
    def details(self) -> str: ...
    def prompt(self) -> str: ...
    def html(self) -> str | None: ...
    def latex(self) -> str: ...
    def plot(self, path: str | PathLike[str]) -> None: ...


class Displayed:
    """Prints as its command does, and shows as HTML in a notebook.

    A dataclass needs `repr=False` to show the same at a prompt.
    """

    _view_of: ClassVar[Callable[["Displayed"], ResultView]]

    @property
    def _view(self) -> ResultView:
        return Displayed._view_of(self)

    def print_with(self, printer: Callable[[Self], str]) -> None:
        """From now on `str` gives this function's text. It is for options such as `details`, which change no data."""
        vars(self)["_printer"] = printer

    def __str__(self) -> str:
        printer = vars(self).get("_printer")
        return self._view.text() if printer is None else printer(self)

    def __repr__(self) -> str:
        return str(self) if "_printer" in vars(self) else self._view.prompt()

    def _repr_html_(self) -> str | None:
        return self._view.html()


class Plotted(Displayed):
    def plot(self, path: str | PathLike[str]) -> None:
        """Draw the result, as PNG, SVG or PDF."""
        self._view.plot(path)


def show_results_with(view_of: Callable[[Displayed], ResultView]) -> None:
    Displayed._view_of = view_of
