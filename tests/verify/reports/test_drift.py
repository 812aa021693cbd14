"""reports/ is held to the built-in examples, and the comparison sees exact changes and nothing else."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from flint import fmpq

import verify
from theorems.linalg.numbers.arrays import vector
from theorems.linalg.numbers.block import Block
from verify.results.check import Divergence, Witness

REPORTS = Path(__file__).parents[3] / "reports"
REGENERATE = "If that is intended, run: tdverify report --examples --output reports"


def test_the_stored_reports_have_not_drifted():
    found = verify.report(examples=True, output=REPORTS, compare=True)
    assert not found.failures and not found.files
    assert not found.drift, "\n".join([*found.drift, REGENERATE])


def test_nothing_else_is_stored():
    pages = {page.name: page.read_text(encoding="utf-8") for page in REPORTS.glob("*.md")}
    assert set(pages) == {"README.md", *(f"{name}.md" for name in verify.examples())}
    text = "".join(pages.values())
    assert set(re.findall(r"\(pictures/(\S+)\)", text)) == {file.name for file in (REPORTS / "pictures").iterdir()}
    assert "**disagrees**" not in text and "simulation was turned off" not in text


@pytest.fixture
def drift(tmp_path, blank_pictures):
    def between(stored, fresh):
        verify.report(stored, output=tmp_path / "a.md", steps=0)
        return verify.report(fresh, output=tmp_path / "a.md", compare=True).drift

    return between


def with_td(result, **changes):
    return result.changed(
        methods=result.methods.changed({**result.methods, "td": result.methods.td.changed(**changes)})
    )


def test_what_floats_propose_may_differ(drift):
    result = verify.check("baird")
    other = with_td(
        result,
        witness=Witness(verify.Array(Block(vector(range(8)))), verify.Exact(3)),
        divergence=Divergence("0.24", "0.001", (1.0,) * 8),
    )
    trace = result.traces.follow_on.changed(tail_index=verify.Enclosure.of(fmpq(1007, 1000), fmpq(1008, 1000)))
    other = other.changed(traces=result.traces.changed(follow_on=trace))
    assert str(other) != str(result)
    assert drift(result, other) == ()


def test_the_radius_of_the_ball_may_differ(drift):
    result = verify.check("yu-appendix")
    ledger = tuple(replace(one, conclusion=re.sub(r"above \d", "above 99", one.conclusion)) for one in result.ledger)
    assert ledger != result.ledger
    assert drift(result, result.changed(ledger=ledger)) == ()


@pytest.mark.parametrize(
    "change",
    [{"stability": "marginal"}, {"negative_semidefinite": True}, {"bounded": True}, {"rank": 6}],
)
def test_a_changed_verdict_is_drift(drift, change):
    result = verify.check("baird")
    assert "has drifted" in drift(result, with_td(result, **change))[0]


def test_a_change_past_the_digits_shown_is_drift(drift, two_states):
    stored, fresh = (verify.from_dict(two_states | {"discount": f"{10**30 + last}/{7 * 10**30}"}) for last in (1, 2))
    (difference,) = drift(stored, fresh)
    assert "on every machine" in difference


def test_the_command_sees_edits_and_missing_files(command, blank_pictures):
    arguments = ["kolter", "linear-system", "-o", "out", "--steps", "1000"]
    assert command(*arguments, "--compare")[0] == 1 and not Path("out").exists()
    assert command(*arguments)[0] == command(*arguments, "--compare", "--seed", "1")[0] == 0
    page = Path("out/linear-system.md")
    page.write_text(edited := page.read_text(encoding="utf-8").replace("374/2371", "375/2371", 1), encoding="utf-8")
    Path("out/pictures/kolter_graph.svg").unlink()
    status, _, errors = command(*arguments, "--compare")
    assert status == 1 and "375/2371" in errors and "374/2371" in errors and "kolter_graph.svg" in errors
    assert page.read_text(encoding="utf-8") == edited
