"""The manual's examples are run: Python blocks, `$ tdverify` lines with their output, and model files."""

import re
import shlex
from pathlib import Path

import pytest

import verify

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_console_block(block, tdverify):
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        program, *arguments = shlex.split(command)
        assert program == "tdverify", command
        redirect = arguments[-1] if arguments[-2:-1] == [">"] else None
        status, output, errors = tdverify(*(arguments[:-2] if redirect else arguments))
        assert status == 0 or "tdverify:" in shown, f"{command}\n{errors}"
        if redirect:
            Path(redirect).write_text(output, encoding="utf-8")
        remaining = iter((output + errors).splitlines())
        for line in shown.splitlines():
            assert line in ("...", "") or line.rstrip() in remaining, (
                f"{command} does not print:\n{line}\nbut:\n{output}{errors}"
            )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_run_and_links_resolve(page, tdverify, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "example"}
    for language, block in BLOCK.findall(text):
        if language == "python":
            exec(compile(block, page.name, "exec"), namespace)
            if named := re.match(r"# (\S+\.py)\n", block):
                Path(named[1]).write_text(block, encoding="utf-8")
        elif language == "csv" and (named := re.match(r"# (\S+\.csv)\n", block)):
            Path(named[1]).write_text(block, encoding="utf-8")
        elif language == "console":
            run_console_block(block, tdverify)
        elif language == "yaml" and (named := re.match(r"# (\S+\.yaml)\n", block)):
            Path(named[1]).write_text(block, encoding="utf-8")
            verify.check(named[1])
    for link in re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", BLOCK.sub("", text)):
        # CI tests the wheel from a folder without the packages, so a link into one is followed where it is installed.
        target = (page.parent / link).resolve().relative_to(ROOT.resolve())
        folder = Path(verify.__file__).parent.parent if target.parts[0] in ("verify", "theorems") else ROOT
        assert (folder / target).exists(), link
