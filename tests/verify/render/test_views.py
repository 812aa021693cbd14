"""Every result has a view, and every format lays out every part."""

import pkgutil
import typing
from importlib import import_module

import pytest

import verify
import verify.results
from verify.render import parts
from verify.render.formats.terminal import terminal_text
from verify.render.views import view
from verify.reports.destination import FORMATS
from verify.results.display import Displayed

SAMPLES = [
    parts.Paragraph("marker"),
    parts.Table(["a", "b"], [["c", "marker"]]),
    parts.Table([], [["1", "marker"]], labels=0),
    parts.Fields([("label", "marker")]),
    parts.Entries([parts.Entry("term", ["marker"])]),
    parts.Formula([parts.Equation("C", [["1", "marker"]], exact=True)]),
    parts.Figure([parts.Picture("name", "description", print)], "marker"),
    parts.Verbatim(["  marker"]),
    parts.Group([parts.Paragraph("marker")], indented=True),
    parts.Section("title", [parts.Paragraph("marker")]),
]


def test_the_samples_cover_every_part():
    assert {type(sample) for sample in SAMPLES} == set(typing.get_args(parts.Part))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: type(sample).__name__)
def test_every_format_shows_every_part(sample):
    assert "marker" in terminal_text([sample])
    for format in FORMATS.values():
        assert "marker" in format({"name": "address"}).page(parts.Section("title", [sample]))


def test_a_terminal_indents_what_is_nested_and_obeys_no_text():
    table = parts.Table(["a", "b"], [["\x1b[2J", "two\nlines"]])
    nested = parts.Section("Title", [parts.Paragraph("text"), parts.Group([table], indented=True)])
    assert terminal_text([nested, parts.Group([]), parts.line("end")]).splitlines() == [
        "Title",
        "  text",
        "    a         b",
        "    \\x1b[2J   two lines",
        "",
        "end",
    ]


def test_every_result_has_a_view_in_the_file_of_the_same_name():
    shown = []
    for module in pkgutil.iter_modules(verify.results.__path__):
        home = import_module(f"verify.results.{module.name}")
        own = [kind for kind in vars(home).values() if isinstance(kind, type) and kind.__module__ == home.__name__]
        shown += [kind for kind in own if issubclass(kind, Displayed) and module.name != "display"]
    assert len(shown) > 10
    for kind in shown:
        assert isinstance(view.view_of(kind.__new__(kind)), view.View)


@pytest.mark.parametrize(
    "command",
    [
        lambda model: verify.predict(model, methods=["td"]),
        lambda model: verify.region(model, "discount", methods=["td"]),
        lambda model: verify.formulas(model, methods=["td"]),
        lambda model: verify.sweep(model, discount=["0.5"]),
        verify.cycles,
    ],
)
def test_a_notebook_shows_a_result_with_its_name_as_text(command):
    model = verify.from_dict(verify.load("theta-2theta").to_dict() | {"name": "<b>mine</b>"})
    result = command(model)
    assert str(result).startswith("<b>mine</b>")
    assert "&lt;b&gt;mine&lt;/b&gt;" in result._repr_html_() and "<b>" not in result._repr_html_()


def test_a_report_has_its_pictures_before_its_ledger(tmp_path):
    verify.report("theta-2theta", output=tmp_path / "report.md", steps=0)
    text = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert text.index("## Verdicts") < text.index("## Pictures") < text.index("## Theorems")


def test_a_report_gives_the_value_of_a_parameter_that_depends_on_another(tmp_path):
    model = verify.from_dict(verify.load("theta-2theta").to_dict() | {"parameters": {"p": "1/2", "q": "p/2"}})
    verify.report(model, output=tmp_path / "report.md", sections="model")
    assert "Parameters: p = 0.5, q = 0.25." in (tmp_path / "report.md").read_text(encoding="utf-8")
