"""Names stay text in every format, the page is self-contained, and the LaTeX compiles."""

import base64
import re
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import verify
from verify.render.formats.latex import PACKAGES
from verify.render.formats.markdown import Markdown
from verify.render.formats.tex_text import tex_text
from verify.render.parts import Paragraph, Verbatim
from verify.reports.sources import slug

NAME = r'50% of $\frac{a$ & <script>x</script> #1 ~^_ "q" -- Łódź 中文 😀 [a](b) a|b'
STATES = [r"$\nope{$", "<b>&|"]


@pytest.fixture
def awkward(two_states):
    description = "1. item\n\n\\end{document} \x1b[2J \u202e ``` " + "long" * 1000
    return verify.from_dict(two_states | {"name": NAME, "states": STATES, "description": description, "lambda": 1})


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.addresses, self.text, self.open = set(), [], "", []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]
        self.open += [tag] * (tag not in ("meta", "img", "col"))

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data


def test_the_page_is_self_contained_and_names_stay_text(awkward, tmp_path):
    verify.report(awkward, output=tmp_path / "a.html", steps=0)
    assert [file.name for file in tmp_path.iterdir()] == ["a.html"]
    page = Page(source := (tmp_path / "a.html").read_text(encoding="utf-8"))
    assert not page.open and {"math", "mtable", "img"} <= page.tags and not page.tags & {"script", "b", "link"}
    assert NAME in page.text and all(name in page.text for name in STATES)
    assert not re.search(r"url\(|@import|https?:|[\x1b\u202e]", source)
    assert len(page.addresses) == 7 and all(one.startswith("data:image/svg+xml;base64,") for one in page.addresses)
    for address in (page.addresses[0], page.addresses[-1]):
        picture = ElementTree.fromstring(base64.b64decode(address.partition(",")[2]))
        assert set(STATES) <= set(picture.itertext())


def test_a_notebook_shows_the_verdicts(awkward, two_states):
    page = Page(verify.check(awkward)._repr_html_())
    assert NAME in page.text and "Mean update" in page.text and not page.tags & {"script", "body", "img"}
    targets = {"right": two_states.pop("target_chain"), "same": two_states["behavior_chain"]}
    text = Page(verify.check(verify.from_dict(two_states | {"targets": targets}))._repr_html_()).text
    assert "target right" in text and "target same" in text


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("*a* _b_ `c` <d> [e](f) $g$ &amp; h|i \\", r"\*a\* \_b\_ \`c\` \<d> \[e\](f) \$g\$ \&amp; h\|i \\"),
        ("1. one\n# two", r"1\. one \# two"),
        ("- one", r"\- one"),
        ("> one", r"\> one"),
        ("1.5 stays: as it is", "1.5 stays: as it is"),
        ("http://a www.b.c :smile:", r"http\://a www\.b.c \:smile:"),
    ],
)
def test_markdown_escapes(text, written):
    assert Markdown({}).part(Paragraph(text), 1) == written


def test_a_command_cannot_close_its_fence():
    assert Markdown({}).part(Verbatim(["a\n```\nb"], "sh"), 1) == "````sh\na\n```\nb\n````"


def test_markdown_tables_keep_their_columns(awkward, tmp_path, blank_pictures):
    verify.report(awkward, "kolter", output=tmp_path / "a.md", steps=0)
    tables = re.findall(r"(?:^\|.*\n)+", (tmp_path / "a.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert len(tables) > 10
    for table in tables:
        assert len({re.sub(r"\\.", "", row).count("|") for row in table.splitlines()}) == 1


@pytest.mark.parametrize(
    ("text", "written"),
    [
        (r"\input{a} 5% $_", r"\textbackslash{}input\{a\} 5\% \$\_"),
        ("θ₀ ≤ -1", r"\ensuremath{\theta}\textsubscript{0} \ensuremath{\le} \ensuremath{-}1"),
        ("é e\u0301 ---", r"\'{e} \'{e} -{}-{}-"),
        ("中", r"{[}U+4E2D{]}\allowbreak{}"),
    ],
)
def test_latex_escapes(text, written):
    assert tex_text(text) == written


def test_file_names_are_safe():
    names = ["../../a b", "Baird's", "中文", "CON", "é" * 300]
    assert list(map(slug, names)) == ["a-b", "bairds", "model", "con-model", "e" * 60]


def test_the_pictures_of_many_methods_stay_on_the_page(tmp_path):
    verify.report("theta-2theta", methods=["td", "etd", "tdc"], sections=["pictures"], output=tmp_path / "a.tex")
    lines = re.findall(r"\\centerline\{(.*?)\}\}", (tmp_path / "a.tex").read_text(), re.DOTALL)
    widths = [list(map(float, re.findall(r"width=([.\d]+)", line))) for line in lines]
    # The graph, two pictures for each method, and two by state.
    assert sum(map(len, widths)) == 9 and max(map(sum, widths)) <= 1


@pytest.mark.needs("pdflatex")
def test_the_fragment_compiles_from_another_folder_in_two_columns(awkward, two_states, tmp_path):
    characters = " ".join(map(chr, [*range(0x20, 0x400), *range(0x2010, 0x2300)]))
    wide = verify.from_dict(two_states | {"description": characters, "features": [list(range(12)), [1] * 12]})
    verify.report(awkward, wide, output=tmp_path / "part" / "a.tex", steps=0)
    assert (tmp_path / "part" / "a.tex").read_bytes().isascii()
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass[twocolumn]{{article}}\usepackage{{{','.join(PACKAGES)}}}"
        r"\newcommand{\tdverifyfolder}{part/}\begin{document}\input{part/a}\end{document}"
    )
    arguments = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper.tex"]
    run = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
    assert "Missing character" not in (tmp_path / "paper.log").read_text(errors="replace")
