"""The base of the views, and finding the view of a result.

To show a new result, add a file here with the name of the result's own file. In it, subclass `View` and write `parts`.
"""

from abc import ABC, abstractmethod
from importlib import import_module
from os import PathLike
from typing import Any, Generic, TypeVar

from verify.render.formats.terminal import terminal_text
from verify.render.parts import Part, Section

Shown = TypeVar("Shown")
_VIEWS: dict[type, type["View[Any]"]] = {}


class View(ABC, Generic[Shown]):
    """A subclass names the class that it shows: `class SweepView(View[Sweep], of=Sweep)`."""

    def __init_subclass__(cls, of: type) -> None:
        super().__init_subclass__()
        _VIEWS[of] = cls

    def __init__(self, result: Shown) -> None:
        self.result = result

    @abstractmethod
    def parts(self) -> list[Part]:
        """What the command shows. A subclass may add a keyword, with a default, for each option that shows more."""

    def text(self, **options: bool) -> str:
        return terminal_text(self.parts(**options))

    def details(self) -> str:
        return self.text(details=True)

    def prompt(self) -> str:
        """What Python's prompt shows, where there is no standard error to complain on."""
        return self.text()

    def html(self) -> str | None:
        """What a notebook shows. With None, it shows `prompt`."""
        from verify.render.formats.html import Html

        return Html({}).fragment(self.notebook_parts())

    def notebook_parts(self) -> list[Part]:
        return self.parts()

    def latex(self) -> str:
        from verify.render.formats.latex import Latex

        return Latex({}).page(self.section())

    def section(self) -> Section:
        """The result under a heading, as a document has it."""
        return Section(type(self.result).__name__, self.parts())

    def plot(self, path: str | PathLike[str]) -> None:
        raise TypeError(f"a {type(self.result).__name__} has no picture.")


def view_of(result: Shown) -> View[Shown]:
    """A view's file is imported on first use, so that a check does not pay for SymPy."""
    kind = type(result)
    if kind not in _VIEWS:
        import_module(f"{__package__}.{kind.__module__.rpartition('.')[2]}")
    return _VIEWS[kind](result)
