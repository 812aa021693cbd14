"""Where a report goes: one file or a folder, in which format, and what may not be overwritten."""

import base64
import os
from collections.abc import Iterable
from pathlib import Path

from theorems.errors import InputError
from verify.render.formats.format import FileFormat
from verify.render.formats.html import Html
from verify.render.formats.latex import Latex
from verify.render.formats.markdown import Markdown
from verify.render.parts import SIGNATURE, Section, pictures_in
from verify.render.pictures.figures import painted
from verify.reports.sources import slug
from verify.support.spelling import option
from verify.support.writing import write_whole

FORMATS: dict[str, type[FileFormat]] = {"markdown": Markdown, "html": Html, "latex": Latex}
SUFFIXES = {name: f".{format.suffixes[0]}" for name, format in FORMATS.items()}
_NAMES = {alias: name for name, format in FORMATS.items() for alias in (name, *format.suffixes)}
"""A format answers to its name and to its suffixes."""


class Destination:
    """`inputs` are the model files, which are never written to."""

    def __init__(self, output: str | os.PathLike[str], format: str | None, inputs: Iterable[Path]) -> None:
        if not isinstance(output, str | os.PathLike) or not os.fspath(output):
            raise InputError("output: expected the name of a file or a folder.")
        if format is not None and format not in _NAMES:
            raise InputError(f"format: '{format}' is not one of {', '.join(SUFFIXES)}.")
        self.path = path = Path(output)
        self._inputs = {_identity(model) for model in inputs} - {None}
        self._protect(path)
        named_as_folder = os.fspath(output).endswith(("/", os.sep)) or not (path.suffix or os.path.exists(path))
        self.is_folder = os.path.isdir(path) or named_as_folder
        by_suffix = "markdown" if self.is_folder else _NAMES.get(path.suffix.lower().lstrip("."))
        if (chosen := _NAMES[format] if format else by_suffix) is None:
            raise InputError(
                f"{path}: end the name in .md, .html or .tex, give {option('format')}, or end it in / for a folder."
            )
        if not self.is_folder and by_suffix not in (None, chosen):
            raise InputError(f"{path}: the name says {by_suffix}, but the format is {chosen}.")
        self.format = chosen
        self.folder = path if self.is_folder else path.parent
        self.index = self.file(FORMATS[chosen].index)
        self._pictures = "pictures" if self.is_folder else f"{slug(path.stem)}-pictures"
        self._taken = {"readme", "index"}
        self._protect(self.index)
        nearest = next(folder for folder in (self.folder, *self.folder.absolute().parents) if os.path.exists(folder))
        if not nearest.is_dir():
            raise InputError(f"{path}: cannot be written: {nearest} is not a folder.")

    def file(self, name: str) -> Path:
        return self.folder / f"{name}{SUFFIXES[self.format]}" if self.is_folder else self.path

    def link(self, name: str) -> str:
        return self.file(name).name if self.is_folder else f"#{name}"

    def unused(self, wanted: str) -> str:
        """A name that no other report of this run has."""
        name, number = wanted, 1
        while name in self._taken:
            number += 1
            name = f"{wanted}-{number}"
        self._taken.add(name)
        return name

    def addresses(self, document: Section) -> dict[str, str]:
        """Where each picture is kept, relative to the document."""
        kind = FORMATS[self.format].picture_kind
        return {picture.name: f"{self._pictures}/{picture.name}.{kind}" for picture in pictures_in(document)}

    def write(self, document: Section, path: Path) -> list[Path]:
        """Everything is rendered before anything is written, and the document is written after its pictures."""
        format = FORMATS[self.format]
        drawn = {picture.name: painted(picture, format.picture_kind) for picture in pictures_in(document)}
        files: dict[Path, str | bytes] = {}
        if format.embeds_pictures:
            addresses = {
                name: f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}" for name, svg in drawn.items()
            }
        else:
            addresses = self.addresses(document)
            files |= {self.folder / addresses[name]: content for name, content in drawn.items()}
        files[path] = format(addresses).page(document)
        for file in files:
            self._protect(file)
        for file, content in files.items():
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"{file.parent}: the folder cannot be made: {error.strerror}.") from None
            write_whole(file, content)
        return list(files)

    def _protect(self, path: Path) -> None:
        if _identity(path) in self._inputs:
            raise InputError(f"{path} is a model file, and writing there would destroy it. Choose another name.")
        # The user named the folder and not this file, so it may be theirs: a project's README, say.
        if path != self.path and path.suffix in SUFFIXES.values() and os.path.isfile(path) and not _is_report(path):
            raise InputError(f"{path} is not a report, and writing there would destroy it. Choose another folder.")


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of one file."""
    if not os.path.isfile(path):
        return None
    status = path.stat()
    return status.st_dev, status.st_ino


def _is_report(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return SIGNATURE.encode() in file.read(200)
    except OSError:
        return False
