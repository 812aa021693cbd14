"""The equations that were read from a user's rule. They stand by every verdict on it, so a misreading is visible."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from theorems.methods.notation import RuleReading
from verify.render.parts import Group, Paragraph, Part, paragraphs
from verify.render.wording.verdicts import small_steps_warning, without_lambda_warning
from verify.support.text import one_line

if TYPE_CHECKING:
    from verify.models.varying import ParametricModel

_LONGEST = 600


def reading_parts(readings: Iterable[RuleReading]) -> list[Part]:
    parts: list[Part] = []
    for reading in readings:
        heading, *lines = reading_lines(reading)
        parts.append(Group([Paragraph(heading), Group([Paragraph(text, hanging=4) for text in lines], indented=True)]))
    return parts


def family_reading_parts(family: "ParametricModel", varied: Collection[str]) -> list[Part]:
    warnings = without_lambda_warning(family.without_lambda(varied)), small_steps_warning(family.ignores)
    return [*paragraphs(*warnings), *reading_parts(family.readings(varied))]


def reading_lines(reading: RuleReading) -> list[str]:
    """A heading, an equation for each trace and weight, and a warning if the rule has no λ."""
    lines = [f"{one_line(name, 40)} ← {one_line(text, _LONGEST)}" for name, text in reading.equations.items()]
    legend = ", where ⁺ marks a new value" if any("⁺" in text for text in lines) else ""
    lines += [f"{one_line(x, 40)} starts as a copy of {one_line(y, 40)}." for x, y in reading.starts.items()]
    if not reading.reads_lambda:
        lines.append("It never reads λ, so it is the same method at every λ.")
    return [f"The rule {one_line(reading.method, 120)} was read as this step{legend}:", *lines]
