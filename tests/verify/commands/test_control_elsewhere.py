"""Control in pictures, in reports and in searches."""

import json
import shlex
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from control_reference import Task

import verify

CASES = Path(__file__).parents[2] / "cases" / "control"


def document(name):
    return json.loads((CASES / f"{name}.json").read_text())["model"]


@pytest.mark.parametrize("epsilon", [None, 0.2])
def test_the_plane_has_the_reference_flow_and_greedy_policies(epsilon):
    task, key = Task.random(3, states=5, weights=2, actions=2), "q-learning:epsilon=1/5" if epsilon else "q-learning"
    result = verify.control(task.model(), methods=key)
    plane = result.plane_of(result, result.methods[key])
    assert plane.motion == pytest.approx(task.field(plane.grid, epsilon))
    assert sum(region.high - region.low for region in plane.regions) == pytest.approx(2 * np.pi)
    for region in plane.regions:
        angles = np.linspace(region.low, region.high, 50)[1:-1]
        policies = task.policies(np.column_stack([np.cos(angles), np.sin(angles)]), 0)
        assert task.returns(policies) == pytest.approx(float(region.return_))


def test_the_pictures_show_what_was_found(tmp_path):
    model = verify.from_dict(document("no-fixed-point"))
    verify.control(model, methods=["q-learning", "lspi"], plot=tmp_path / "plane.svg")
    drawn = (tmp_path / "plane.svg").read_text()
    assert all(text in drawn for text in ("proved to diverge", "proved cycle", "a sampled run", "move, move"))
    verify.simulate(model, "q-learning", steps=1000, plot=tmp_path / "run.svg")
    assert "θ[1]" in (tmp_path / "run.svg").read_text()


def test_only_two_weights_have_a_plane(tmp_path):
    with pytest.raises(verify.InputError, match="exactly two weights"):
        verify.control("gordon", plot=tmp_path / "plane.png")
    with pytest.raises(verify.InputError, match="exactly two weights"):
        verify.control("gordon").plot(tmp_path / "plane.png")
    assert not list(tmp_path.iterdir())


def test_a_model_with_no_target_gets_a_report_whose_command_runs(tdverify, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.json").write_text(json.dumps(document("fitted-cycle")))
    assert tdverify("report", "mine.json", "--output", "out", "--sections", "control")[0] == 0
    text = Path("out/mine.md").read_text()
    assert "fitted Q iteration can cycle" in text and "| converges |" in Path("out/README.md").read_text()
    (command,) = (line for line in text.splitlines() if line.startswith("tdverify control"))
    assert tdverify(*shlex.split(command)[1:])[0] == 0
    assert tdverify("report", "mine.json", "--output", "out", "--sections", "control", "--compare")[0] == 0
    assert tdverify("report", "mine.json", "--output", "one.html", "--method", "lspi")[0] == 0
    page = Path("one.html").read_text()
    assert "The plane of the weights for LSPI" in page and "SARSA" not in page
    status, _, errors = tdverify("report", "mine.json", "--output", "proof.md", "--prove", "td=stable")
    assert status == 2 and "target" in errors


@pytest.mark.parametrize(
    ("model", "settings", "expected"),
    [
        ("gordon", {}, "SARSA with ε = 0.1 stays bounded"),
        ("gordon", {"lambda_": 0.5}, "Not decided. tdverify control says: lambda"),
        ("theta-2theta", {}, None),
    ],
)
def test_the_section_is_for_action_features(model, settings, expected, tmp_path):
    verify.report(model, output=tmp_path / "report.md", sections="summary,control", **settings)
    text = (tmp_path / "report.md").read_text()
    assert expected in text if expected else "## Control" not in text


def test_the_simplest_divergence_of_q_learning_has_one_state_and_one_weight(tmp_path):
    found = verify.search("q-learning=diverges", seconds=600, certificate=tmp_path / "found.json")
    written = found.model.to_dict()
    features, chances = (
        np.abs(np.ravel(written["action_features"])),
        np.array([Fraction(x) for x in written["behavior"][0]]),
    )
    # With one state, C = Σ μ φ (γ max φ − φ).
    assert written["states"] == 1 and max(features) <= 3
    assert sum(chances * features * (Fraction(written["discount"]) * max(features) - features)) > 0
    assert verify.recheck(tmp_path / "found.json", found.model).valid
    assert "1 state, 2 actions and 1 feature" in str(found)


@pytest.mark.parametrize(
    "claims", [["q-learning=converges", "fitted-q=cycles"], ["lspi=cycles"], ["sarsa:epsilon=0.1=several-limits"]]
)
def test_other_claims_about_control_are_found(claims):
    verify.control(verify.search(claims, states=(1, 2), seconds=600).model, expect=claims)


def test_a_fixed_model_with_no_target_is_varied():
    model = verify.from_dict(document("no-fixed-point"))
    found = verify.search("q-learning=converges", model=model, vary="discount", seconds=600)
    assert found.model.to_dict()["action_features"] == model.to_dict()["action_features"]
    assert found.result.methods["q-learning"].verdict == "converges"


@pytest.mark.parametrize(
    ("where", "options", "message"),
    [
        (["q-learning=diverges", "td=stable"], {}, "only with others about control"),
        (["q-learning=diverges", bool], {}, "only with others about control"),
        ("q-learning=unstable", {}, "write METHOD=VERDICT"),
        ("q-learning=diverges", {"on_policy": True}, "has no target"),
        ("q-learning=diverges", {"model": "theta-2theta"}, "control"),
    ],
)
def test_a_search_that_makes_no_sense_is_refused(where, options, message):
    with pytest.raises(verify.InputError, match=message):
        verify.search(where, **options)
