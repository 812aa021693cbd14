"""A report's section on control, which is the whole report of a model that has no target."""

import shlex
from functools import partial

from verify.render.parts import Figure, Paragraph, Part, Picture, Section, Verbatim
from verify.render.pictures.control import PLANE_LEGEND, draw_small_plane
from verify.render.views.control import ControlView
from verify.render.wording import control as words
from verify.render.wording.pieces import Span, Text
from verify.results.control import Control, has_plane
from verify.results.report import Origin
from verify.support.text import one_line
from verify.support.version import VERSION

TITLE, COLUMN = "Control", "Control, by Q-learning"
_PREFACE = "These methods change their policy as they learn, so the target plays no part here."


def control_section(found: Control | str, origin: Origin, name: str, pictures: bool) -> Section:
    """A text in place of the result says why there is none."""
    if isinstance(found, str):
        return Section(TITLE, [Paragraph(f"Not decided. tdverify control says: {one_line(found, 1000)}")])
    return Section(TITLE, [Paragraph(_PREFACE), *_parts(found, name, pictures), _command(found, origin)])


def control_document(found: Control, origin: Origin, name: str, pictures: bool) -> Section:
    about = Paragraph(("Written by tdverify ", Span(VERSION, varies=True), f". {origin.advice}"))
    reproduction = Section("How to reproduce this", [about, _command(found, origin)])
    return Section(one_line(found.name), [*_parts(found, name, pictures), reproduction])


def control_index_row(found: Control, link: Span) -> dict[str, Text]:
    size = f"{len(found.states):,}, {found.task.given_features.shape[1]:,}"
    verdict = found.methods["q-learning"].verdict if "q-learning" in found.methods else "–"
    return {"Model": link, "States, features": size, COLUMN: verdict}


def _parts(found: Control, name: str, pictures: bool) -> list[Part]:
    parts = ControlView(found).findings(full=False)
    if pictures and has_plane(found.task):
        planes = [
            Picture(
                f"{name}_control-{number}",
                f"The plane of the weights for {words.method_name(method.finding.method)}",
                partial(draw_small_plane, method=method, plane=found.plane_of(found, method)),
                height=1.6,
            )
            for number, method in enumerate(found.methods.values(), 1)
        ]
        parts.append(Figure(planes, PLANE_LEGEND))
    return parts


def _command(found: Control, origin: Origin) -> Verbatim:
    methods = (f"--method={key}" for key in found.methods)
    return Verbatim([f"tdverify control {shlex.join([origin.argument, *origin.overrides, *methods])} --full"], "sh")
