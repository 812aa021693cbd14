"""Every verdict on a user's rule shows the equations that were read, and a rule without λ wins no search by that."""

import json

import pytest

import verify
from verify.cli.main import main

RULES = """
import verify

def update(memory, step, eta=0.1):
    theta = memory["theta"]
    error = step.reward + (step.next_discount * step.next_features - step.features) @ theta
    return {"theta": theta + step.step_size * (step.ratio * error * step.features - eta * theta)}

ridge = verify.rule(update, name="ridge")
"""
EQUATION = "θ ← θ + α (ρ (r + (γ′ φ′ − φ)ᵀθ) φ − (1/10) θ)"
NO_LAMBDA = "It never reads λ"


@pytest.fixture
def ridge(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.py").write_text(RULES)
    return "rules.py:ridge"


@pytest.mark.parametrize(
    "command",
    [
        "check theta-2theta",
        "predict theta-2theta",
        "region theta-2theta --vary discount",
        "formulas theta-2theta",
        "sweep theta-2theta",
        "simulate theta-2theta --steps 1000",
        "search --where rules.py:ridge=unstable --states 2 --actions 2 --features 1",
    ],
)
def test_each_command_shows_what_it_read(command, ridge, capsys):
    main(command.split() if ridge in command else [*command.split(), "--method", ridge])
    printed = "".join(capsys.readouterr())
    assert EQUATION in printed and NO_LAMBDA in printed


@pytest.mark.parametrize(
    "command",
    ["check", "region --vary discount", "region --vary discount --vary lambda", "formulas", "simulate --steps 1000"],
)
def test_the_json_has_what_was_read(command, ridge, capsys):
    name, *options = command.split()
    main([name, "theta-2theta", *options, "--method", ridge, "--json"])
    (reading,) = json.loads(capsys.readouterr().out)["readings"]
    assert reading == {"method": ridge, "equations": {"θ": EQUATION[4:]}, "reads_lambda": False, "starts": {}}


def test_a_report_shows_what_it_read(ridge, tmp_path):
    main(["report", "theta-2theta", "--method", ridge, "--output", "report.html"])
    assert EQUATION in (tmp_path / "report.html").read_text()


def test_a_parameter_that_is_varied_keeps_its_name(ridge):
    assert "− eta θ)" in str(verify.region("theta-2theta", "eta", methods=[ridge]))


def test_built_in_methods_need_no_reading():
    assert "was read as" not in str(verify.check("theta-2theta", methods="all"))


def test_a_search_cannot_win_by_a_lambda_that_one_method_ignores(ridge):
    # At λ = 0 the rule's C is TD's less I/10, so it is never the less stable. At λ = 1 TD is always stable.
    where, sizes = ["td=stable", "ridge=unstable"], {"states": 2, "actions": 2, "features": 1, "methods": [ridge]}
    found = verify.search(where, seconds=1, **sizes)
    assert not found and "λ is held at 0, because ridge never reads it" in found.family
    asked = verify.search(where, lambda_=1, **sizes)
    assert asked and NO_LAMBDA in str(asked)
    with pytest.raises(verify.InputError, match="ridge never reads λ"):
        verify.search(where, state_lambda=True, **sizes)


@pytest.mark.parametrize(
    ("arguments", "is_said"),
    [
        ("sweep theta-2theta --lambda 0,0.5", True),
        ("sweep theta-2theta --discount 0.5,0.9", False),
        ("region theta-2theta --vary lambda", True),
        ("region theta-2theta --vary lambda --points 3", True),
        ("region theta-2theta --vary discount --lambda 0.5", True),
        ("region theta-2theta --vary discount", False),
    ],
)
def test_a_built_in_method_that_ignores_lambda_says_so(arguments, is_said, capsys):
    assert main([*arguments.split(), "--method", "td", "--method", "n-step"]) == 0
    output = capsys.readouterr()
    assert ("λ plays no part in n-step." in output.out + output.err) == is_said
