"""The verdicts of a check, which a terminal, a notebook and a report all show."""

import re

from verify.render.parts import Fields, Group, Paragraph, Part, Section, method_table, notes, paragraphs
from verify.render.sections.projection import projection_parts
from verify.render.sections.rules import reading_parts
from verify.render.wording import verdicts
from verify.render.wording.forms import setting
from verify.render.wording.methods import heading
from verify.render.wording.pieces import Text
from verify.render.wording.traces import trace_lines
from verify.results.check import AnyFeaturesResult, Result
from verify.results.values import Array
from verify.support.spelling import spelled
from verify.support.text import one_line

_DESCRIPTION_LENGTH = 5000
_STATES_SHOWN = 24


def opening(result: Result) -> list[Part]:
    """What stands under a report's title: the headline, the model's own description, and its size."""
    description = result.model.description
    if len(description) > _DESCRIPTION_LENGTH:
        description = description[:_DESCRIPTION_LENGTH] + "…"
    texts = (" ".join(text.split()) for text in re.split(r"\n\s*\n", description))
    return [Paragraph(verdicts.headline(result), lead=True), *paragraphs(*texts, setting(result))]


def summary(result: Result) -> Section:
    return Section(verdicts.title(result), [*opening(result), *verdict_parts(result)])


def verdict_parts(result: Result) -> list[Part]:
    return [*finding_parts(result), *any_features_parts(result), *projection_parts(result), *note_parts(result)]


def finding_parts(result: Result, briefly: bool = False) -> list[Part]:
    """The tables of the methods, what was found of the model itself, and the equations of any rule of the user's."""
    findings: list[tuple[str, Text]] = [*verdicts.context(result, briefly)]
    if result.traces and not briefly:
        findings += trace_lines(result.traces)
    tables = [method_table(*rows) for rows in verdicts.tables(result, briefly)]
    return [*tables, Fields(findings), *reading_parts(result.readings)]


def note_parts(result: Result) -> list[Part]:
    return [*notes(verdicts.remarks(result)), *paragraphs(verdicts.forms(result.methods.values()))]


def any_features_parts(result: Result) -> list[Part]:
    """The answers of `check --any-features`, if it was asked."""
    parts: list[Part] = []
    for method in result.methods.values():
        if (found := method.any_features) is not None:
            feature = "" if found.feature is None else _feature(result, found.feature)
            reasons = paragraphs(f"{found.reason[0].upper()}{found.reason[1:]}.", feature)
            parts += [Paragraph(f"{heading(method)}: {_any_features_verdict(found)}."), Group(reasons, indented=True)]
    return [Section("With any features on this model:", parts)] if parts else []


def _any_features_verdict(found: AnyFeaturesResult) -> str:
    if found.stable:
        return "stable for every choice"
    if found.can_diverge:
        return "unstable for some"
    if found.stable is None:
        return "undecided" if found.can_diverge is None else "never unstable, and undecided whether ever marginal"
    if found.feature is None:
        return "never stable"
    if found.can_diverge is None:
        return "marginal for some, and undecided whether ever unstable"
    return "marginal for some, and never unstable"


def _feature(result: Result, feature: Array) -> str:
    entries = [f"{one_line(state, 30)}: {x}" for state, x in zip(result.states, feature, strict=True) if x]
    whole = spelled("--json", "`any_features.feature`")
    rest = f", and {len(entries) - _STATES_SHOWN:,} more (see {whole})" if len(entries) > _STATES_SHOWN else ""
    zeros = "; 0 elsewhere" if len(entries) < len(result.states) else ""
    return f"The feature, by state: {', '.join(entries[:_STATES_SHOWN])}{rest}{zeros}."
