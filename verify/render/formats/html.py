"""One HTML page that needs no network and runs no script: MathML, and pictures inside the file."""

import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from verify.render.formats.format import FileFormat
from verify.render.parts import SIGNATURE, Part, Section, spans
from verify.support.text import printable

if TYPE_CHECKING:
    from jinja2 import Environment

_NUMBER = re.compile(r"(?P<sign>-?)(?P<top>[\d.]+)(?:/(?P<bottom>\d+))?(?:e(?P<exponent>-?\d+))?")


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("verify.render.formats")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters.update(spans=spans, printable=printable, number=_NUMBER.fullmatch, kind=_kind)
    return templates


def _kind(part: object) -> str:
    return type(part).__name__


class Html(FileFormat):
    suffixes = ("html", "htm")
    embeds_pictures = True

    def page(self, document: Section) -> str:
        template = _templates().get_template("page.html")
        return template.render(document=document, pictures=self.pictures, signature=SIGNATURE)

    def fragment(self, parts: Iterable[Part]) -> str:
        """To sit inside a page that is not ours, such as a notebook."""
        return _templates().get_template("fragment.html").render(parts=parts, pictures=self.pictures)
