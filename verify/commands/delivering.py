"""What commands do with a result before they return it: choose how it prints, write files, and test expectations.

A file that could not be written is refused before the work, which may be long.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from theorems.errors import ExpectationError, InputError, TdverifyError
from verify.commands.options import FilePath
from verify.models.model import Problem
from verify.results.display import Displayed, Plotted
from verify.support.writing import require_place_for

if TYPE_CHECKING:
    from verify.results.check import Result
    from verify.results.control import Control
    from verify.results.prediction import Prediction
    from verify.results.region import Regions

Shown = TypeVar("Shown", bound=Displayed)


def printing(result: Shown, *, decimal: bool = False, latex: bool = False, **layout: bool) -> Shown:
    """The result, which from now on prints as these options ask. `layout` holds keywords of its view's `text`."""
    layout = {name: True for name, asked in layout.items() if asked}
    if decimal or latex or layout:
        result.print_with(partial(_text, decimal=decimal, latex=latex, layout=layout))
    return result


def _text(result: Displayed, *, decimal: bool, latex: bool, layout: dict[str, bool]) -> str:
    from verify.render.views.view import view_of
    from verify.render.wording.numbers import decimals_only

    view = view_of(result)
    with decimals_only(decimal):
        return view.latex() if latex else view.text(**layout)


@contextmanager
def keeping(result: Displayed) -> Iterator[None]:
    """An error raised within this carries the result, so that the work is not lost with a file."""
    try:
        yield
    except TdverifyError as error:
        error.result = result
        raise


def require_output(path: FilePath | None, *sources: object) -> None:
    """Refuse a file that cannot be written, or that is among the `sources` that the command reads."""
    if path is None:
        return
    files = (source for source in sources if isinstance(source, str | os.PathLike) and os.path.isfile(source))
    if os.path.exists(path) and any(os.path.samefile(file, path) for file in files):
        raise InputError(f"{path} is the model file, and writing there would destroy it. Choose another name.")
    require_place_for(Path(path))


def prepare_certificate(path: FilePath, source: object, problem: Problem) -> None:
    from verify.certificates.opening import require_certifiable

    require_output(path, source)
    require_certifiable(problem)


def write_certificate(
    result: "Result | Prediction | Regions | Control", path: FilePath, progress: Callable[[str], None]
) -> None:
    from verify.certificates.writer import certify

    progress("Writing the certificate")
    certify(result, path)


def prepare_plot(path: FilePath | None) -> None:
    if path is not None:
        from verify.render.pictures.figures import picture_format

        picture_format(path)


def write_plot(result: Plotted, path: FilePath | None, progress: Callable[[str], None]) -> None:
    if path is not None:
        progress("Drawing")
        with keeping(result):
            result.plot(path)


def require_met(result: Displayed, failures: Iterable[str]) -> None:
    """Raise ExpectationError, with the result, if any claim in `expect` failed."""
    if lines := list(failures):
        with keeping(result):
            raise ExpectationError("\n".join(lines))
