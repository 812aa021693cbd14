"""A result's summary in a notebook."""

from collections.abc import Iterable

from verify.reports.formats.html import html_fragment
from verify.reports.verdicts import summary
from verify.results import Result


def summary_html(results: Iterable[Result]) -> str:
    return html_fragment([summary(result) for result in results])
