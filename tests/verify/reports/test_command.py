"""Which files `tdverify report` writes and refuses to write, and what its exit status says."""

import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

import verify
from verify.cli.main import main
from verify.commands import report as reporting
from verify.commands import simulate as simulating

pytestmark = pytest.mark.usefixtures("blank_pictures")
QUICK = "--no-simulation"


def save(path, document):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps(document))


def text_of(path):
    return Path(path).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "file", "mark"),
    [
        (["a.md"], "a.md", "# Kolter's pole"),
        (["a.HTML"], "a.HTML", "<h1>Kolter&#39;s pole</h1>"),
        (["new/a.tex"], "new/a.tex", r"\section*{Kolter's pole}"),
        (["a.txt", "--format", "latex"], "a.txt", r"\section*{Kolter's pole}"),
        (["out"], "out/README.md", "(kolter.md)"),
        (["v1.2/", "--format", "html"], "v1.2/index.html", 'href="kolter.html"'),
    ],
)
def test_the_name_chooses_the_format_and_layout(command, arguments, file, mark):
    status, output, _ = command("kolter", "--output", *arguments)
    assert status == 0 and f"Wrote {file}" in output
    assert mark in text_of(file)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["kolter", "-o", "a.pdf"], "end the name in .md, .html or .tex"),
        (["kolter", "-o", "a.md", "--format", "html"], "the name says markdown"),
        (["kolter", "-o", ""], "expected the name of a file"),
        (["-o", "a.md"], "nothing to report on"),
        (["bairdd", "-o", "a.md"], "no such file or built-in example"),
        ([".", "-o", "a.md"], "this folder holds no"),
        (["kolter", "-o", "a.md", "--steps", "2.5"], "steps: must be a whole number"),
        (["kolter", "-o", "a.html", "--compare"], "only Markdown"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(command, tmp_path, arguments, cause):
    status, _, errors = command(*arguments)
    assert status == 2 and cause in errors
    assert not list(tmp_path.iterdir())


def test_a_file_is_not_taken_for_a_folder(command):
    Path("plain").write_text("")
    status, _, errors = command("kolter", "-o", "plain/a.md")
    assert status == 2 and "plain is not a folder" in errors


@pytest.mark.parametrize("output", ["mine.json", "alias.md", "out"])
def test_a_model_is_never_overwritten(command, two_states, output):
    save("mine.json", two_states)
    Path("out").mkdir()
    Path("alias.md").symlink_to("mine.json")
    Path("out/mine.md").hardlink_to("mine.json")
    status, _, errors = command("mine.json", "-o", output, "--format", "markdown", QUICK)
    assert status == 2 and "is a model file" in errors
    assert json.loads(text_of("mine.json")) == two_states


def test_a_folder_keeps_the_users_readme_and_replaces_only_reports(command):
    Path("README.md").write_text("Mine")
    status, _, errors = command("kolter", "-o", ".")
    assert status == 2 and "not a report" in errors and text_of("README.md") == "Mine"
    assert command("kolter", "-o", "out")[0] == command("kolter", "-o", "out", "--discount", "1/2")[0] == 0
    assert "discount 0.5" in text_of("out/kolter.md")


def test_namesakes_do_not_overwrite_each_other(command, two_states):
    save("a/model.json", two_states)
    save("b/Model.json", two_states | {"discount": "1/2"})
    save("b/README.json", two_states | {"discount": "1/4"})
    assert command("a", "b", "-o", "out", QUICK)[0] == 0
    links = dict(re.findall(r"\[(.*?)\]\((.*?\.md)\)", text_of("out/README.md")))
    assert list(links) == ["Two states", "Two states (model-2)", "Two states (readme-2)"]
    pictures = set()
    for file, discount in zip(links.values(), ("0.9", "0.5", "0.25"), strict=True):
        text = text_of(f"out/{file}")
        assert f"discount {discount}," in text
        pictures |= set(re.findall(r"pictures/\S+\.svg", text))
    assert len(pictures) == 3 * 7


def test_one_bad_model_does_not_lose_the_others(command, tmp_path, two_states):
    save("models/bad.json", two_states | {"discount": 2})
    save("models/good.json", two_states)
    save("models/good.certificate.json", {})
    status, output, errors = command(tmp_path / "models", "-o", "all.md", "--json", QUICK)
    found, text = json.loads(output), text_of("all.md")
    assert status == 2 and "bad.json" in errors
    assert [one["source"] for one in found["reports"]] == ["good.json"]
    assert [(one["source"], one["kind"]) for one in found["failures"]] == [("bad.json", "input")]
    assert sorted(found["files"]) == sorted(str(p) for p in Path().rglob("*") if p.suffix in (".md", ".svg"))
    assert "[Two states](#good)" in text and '<a id="good"></a>' in text and "| bad.json | discount" in text
    assert str(tmp_path) not in text


def test_a_model_past_a_limit_gives_status_3(command, monkeypatch):
    def check(model, **settings):
        if "Baird" in model.name:
            raise verify.LimitError("too large.")
        return verify.check(model, **settings)

    monkeypatch.setattr(reporting, "check", check)
    assert command("baird", "kolter", "-o", "out")[::2] == (3, "tdverify: baird: too large.\n")
    assert Path("out/kolter.md").exists()


def test_each_target_gets_a_report(command, two_states):
    targets = {"right": two_states.pop("target_chain"), "same": two_states["behavior_chain"]}
    save("mine.json", two_states | {"targets": targets})
    assert command("mine.json", "-o", "out", QUICK)[0] == 0
    assert "unstable for TD(λ)" in text_of("out/mine-right.md") and "unstable for TD(λ)" not in text_of(
        "out/mine-same.md"
    )
    written = verify.report(verify.check("mine.json"), output="results", steps=0)
    assert [one.title for one in written.reports] == ["Two states, target right", "Two states, target same"]


def test_the_commands_in_a_report_reproduce_it(command, two_states):
    save("my model.json", two_states | {"parameters": {"p": 1}, "rewards": ["p", 2]})
    options = ["--lambda", "1/2", "--set", "p=-3", "--step-sizes", "1/(9+t)^0.8", "--steps", "2000"]
    assert command("my model.json", "-o", "a.md", "--vary", "discount", *options)[0] == 0
    lines = re.findall(r"^tdverify (.*)", text_of("a.md"), re.MULTILINE)
    assert [line.split()[0] for line in lines] == ["predict", "simulate", "simulate", "check", "report"]
    assert [main(shlex.split(line)) for line in lines] == [0] * 5
    digest = re.search("`([0-9a-f]{16})`", text_of("a.md"))[1]
    assert digest in text_of("report.html") and "As γ varies" in text_of("report.html")


def test_the_simulation_is_reported_and_a_disagreement_fails(command, monkeypatch):
    real = verify.simulate("linear-system", "lstd", steps=3000, seed=7)
    assert command("linear-system", "-o", "a.md", "--steps", "3e3", "--seed", "7")[0] == 0
    assert f"| Verdict | **{real.verdict}** |" in text_of("a.md") and f"{real.runs[0].theta[0]:.4g}" in text_of("a.md")
    monkeypatch.setattr(simulating, "simulate", lambda *_, **__: replace(real, verdict="disagrees"))
    status, _, errors = command("linear-system", "-o", "a.md")
    assert status == 1 and "disagrees" in errors and "**disagrees**" in text_of("a.md")


def test_a_model_that_cannot_be_simulated_says_why(command, two_states):
    save("huge.json", two_states | {"rewards": ["1e400", 1]})
    assert command("kolter", "huge.json", "-o", "out")[0] == 0
    assert "Not run. The weighting is given" in text_of("out/kolter.md")
    assert re.search("cannot be simulated: .*float", text_of("out/huge.md"))


def test_python_refuses_what_it_cannot_honour(tmp_path):
    with pytest.raises(verify.InputError, match="not a dict"):
        verify.report({}, output=tmp_path)
    with pytest.raises(verify.InputError, match="discount: a result is reported as it is"):
        verify.report(verify.check("kolter"), output=tmp_path, discount="1/2")
    with pytest.raises(verify.InputError, match="'pdf' is not one of"):
        verify.report("kolter", output=tmp_path, format="pdf")


@pytest.mark.parametrize("exact", [None, True])
def test_asking_for_fractions_asks_for_exact_regions(exact, tmp_path, monkeypatch):
    monkeypatch.setattr("verify.commands.region._QUICK_SYMBOLIC_WORK", 0)
    verify.report("theta-2theta", output=tmp_path / "out.md", vary="discount", exact=exact, steps=0)
    assert ("Exact regions could take" in (tmp_path / "out.md").read_text()) == (exact is None)
