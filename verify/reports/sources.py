"""What to report on: files, folders, examples, models and results, each with the way to name it in a command."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from theorems.errors import InputError
from verify.models.methods import Choice, read_methods
from verify.models.model import Model, example_files, from_dict, load
from verify.models.parse.files import parse_yaml
from verify.models.parse.raw import Raw
from verify.results.check import Result, TargetResults
from verify.results.report import Origin
from verify.support.spelling import flag_of

MODEL_SUFFIXES = (".yaml", ".yml", ".json", ".npz")
_CERTIFICATE_SUFFIX = ".certificate.json"
_SLUG_LENGTH = 60


@dataclass(frozen=True)
class Example:
    """A built-in example, even if a file here has the same name."""

    name: str


@dataclass(frozen=True)
class EmptyFolder:
    path: Path


Source = Path | str | Example | EmptyFolder | Model | Result


def gathered(given: Iterable[object]) -> Iterator[Source]:
    """Lists, folders and the results for several targets are opened up."""
    for item in given:
        if isinstance(item, TargetResults):
            yield from item.values()
        elif isinstance(item, list | tuple):
            yield from gathered(item)
        elif isinstance(item, Model | Result):
            yield item
        elif not isinstance(item, str | os.PathLike):
            raise InputError(f"expected a model, a result, a path or an example's name, not a {type(item).__name__}.")
        elif os.fspath(item) and os.path.isdir(item):
            yield from _models_in(Path(item))
        else:
            yield os.fspath(item)


def _models_in(folder: Path) -> list[Source]:
    try:
        files = sorted(path for path in folder.iterdir() if path.suffix.lower() in MODEL_SUFFIXES and not path.is_dir())
    except OSError as error:
        raise InputError(f"{folder}: cannot be read: {error.strerror}.") from None
    models = [path for path in files if not path.name.startswith(".") and not path.name.endswith(_CERTIFICATE_SUFFIX)]
    return [*models] or [EmptyFolder(folder)]


def loaded(source: Source, overrides: Mapping[str, Raw]) -> Model:
    if isinstance(source, EmptyFolder):
        raise InputError(f"{source.path}: this folder holds no {', '.join(MODEL_SUFFIXES)} file.")
    if isinstance(source, Example):
        source = from_dict(parse_yaml(example_files()[source.name].read_bytes()))
    return load(source.model if isinstance(source, Result) else source, **overrides)


def as_given(source: Source) -> str:
    if isinstance(source, Example | Model | Result):
        return source.name
    return str(source.path if isinstance(source, EmptyFolder) else source)


def label(source: Source) -> str:
    """An absolute path is cut to its last part, so that a report tells nothing of the machine that wrote it."""
    if isinstance(source, Example | Model | Result):
        return source.name
    path = Path(as_given(source))
    return path.name if path.is_absolute() else path.as_posix()


def stem(source: Source) -> str:
    return slug(source.name if isinstance(source, Example | Model | Result) else Path(label(source)).stem)


def slug(text: str) -> str:
    """A name that is safe in any file system, in a link and in LaTeX."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower().replace("'", "")
    name = "-".join(re.findall("[a-z0-9]+", letters))[:_SLUG_LENGTH].strip("-") or "model"
    return f"{name}-model" if re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", name) else name


def origin(
    source: Source, overrides: Mapping[str, object], exact: bool | None, methods: Sequence[Choice] | None = None
) -> Origin:
    """The argument and the options that give the same result on the command line."""
    keys = [choice.key for choice in methods or () if choice.named] if all(x.named for x in methods or ()) else ["all"]
    if isinstance(source, Result):
        defaults = {choice.key for choice in read_methods(None, source.problem.criterion)}
        keys = [] if {*source.methods, *source.unavailable} == defaults else list(source.methods)
        exact = source.arithmetic == "exact"
    arithmetic = () if exact is None else ("--exact" if exact else "--certified",)
    chosen = tuple(f"--method={key}" for key in keys)
    given = dict(_as_typed(overrides))
    if isinstance(source, Model | Result) or any(
        hasattr(v, "__len__") and not isinstance(v, str) for v in given.values()
    ):
        name = f"{stem(source)}.yaml"
        return Origin(name, (), arithmetic, f"The model came from Python, where its save method writes {name}.", chosen)
    argument = label(source)
    options = tuple(f"{option}{value}" for option, value in given.items())
    return Origin(f"./{argument}" if argument.startswith("-") else argument, options, arithmetic, methods=chosen)


def _as_typed(overrides: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """Each setting as the start of a flag, and the value that ends it. They go by name, with the switches last."""
    for keyword, value in sorted(overrides.items(), key=lambda setting: (setting[1] is True, setting[0])):
        flag = flag_of(keyword)
        if keyword == "parameters" and isinstance(value, Mapping):
            yield from ((f"{flag}={name}=", own) for name, own in value.items())
        elif value is True:
            yield flag, ""
        else:
            yield f"{flag}=", "none" if value is None else value
