"""What a format of files provides. To add one, subclass this here, and name it in `reports/destination.py`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Literal

from verify.render.parts import Section


class FileFormat(ABC):
    suffixes: ClassVar[tuple[str, ...]]
    """Those that a file's name may have, the usual one first."""
    index: ClassVar[str] = "index"
    """The name of the page that lists the reports in a folder."""
    picture_kind: ClassVar[Literal["svg", "pdf"]] = "svg"
    embeds_pictures: ClassVar[bool] = False
    """Whether pictures go inside the page, as data addresses, and not into files beside it."""

    def __init__(self, pictures: Mapping[str, str]) -> None:
        """`pictures` gives the address of each picture, by its name."""
        self.pictures = pictures

    @abstractmethod
    def page(self, document: Section) -> str:
        """A whole file, which begins with `SIGNATURE` in a comment."""
