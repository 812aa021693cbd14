"""Every command that judges the mean update says when that is for small steps, and certifies only what it proves."""

import json
from fractions import Fraction

import pytest
from training_rules import RULES

import verify

WARNING = "is for small steps, and so ignores the target network"


@pytest.mark.parametrize(
    "command",
    [
        "check theta-2theta",
        "region theta-2theta --vary discount",
        "formulas theta-2theta",
        "sweep theta-2theta",
        "search --where td-target=unstable --states 2 --actions 2 --features 1",
    ],
)
def test_each_command_says_what_it_ignores_and_what_to_run(command, tdverify):
    _, output, errors = tdverify(*command.split(), *([] if "td-target" in command else ["--method", "td-target"]))
    printed = " ".join((output + errors).split())
    assert WARNING in printed and "run tdverify predict with --step-sizes" in printed


def test_a_rule_of_the_users_is_told_by_its_fast_weights():
    printed = " ".join(str(verify.check("baird", methods=[RULES["copy_first"]])).split())
    assert "ignores the lag in u" in printed and "u starts as a copy of θ" in printed and "(t + 1) mod 3" in printed
    assert "small steps" not in str(verify.check("baird", methods=["td", "td-ridge"]))


def test_regions_over_a_parameter_of_the_fast_part():
    # On θ → 2θ, C = (3γ − 5/2)/(1 − β), and the velocity forgets only for β < 1.
    found = verify.region("theta-2theta", "beta", methods="td-momentum", discount="1/2").methods["td-momentum"]
    assert [region.verdict.stability for region in found.regions] == ["stable"] and len(found.undefined) == 1
    found = verify.region("theta-2theta", "tau", methods="td-polyak").methods["td-polyak"]
    assert [region.verdict.stability for region in found.regions] == ["stable", "unstable"]
    formulas = verify.formulas("theta-2theta", ["beta"], methods="td-momentum", discount="1/2")
    assert formulas.methods["td-momentum"].C[0].subs(formulas.symbols["beta"], Fraction(3, 4)) == -4
    with pytest.raises(verify.InputError, match="period is a whole number"):
        verify.region("theta-2theta", "period", methods="td-target")


def test_any_features_are_judged_as_for_td():
    methods = verify.check("theta-2theta", methods=["td", "td-target", "td-momentum"], any_features=True).methods
    assert [method.any_features.can_diverge for method in methods.values()] == [True] * 3


def test_a_certificate_is_about_the_reduced_rule_and_says_so(tmp_path):
    path = tmp_path / "certificate.json"
    verify.check("theta-2theta", methods=["td-momentum", RULES["true_online"], RULES["slow_target"]], certificate=path)
    data, found = json.loads(path.read_text()), verify.recheck(path)
    assert list(data["methods"]) == [f"small-steps-of-{x}" for x in ("td-momentum", "true_online", "slow_target")]
    assert found.valid and "that a method follows, for small steps" in found.uncertified[0]
    # The reduced rule may not pass for the method itself, nor for that of another.
    for name in ("td-momentum", "small-steps-of-td-target"):
        assert not verify.recheck(data | {"methods": {name: data["methods"]["small-steps-of-td-momentum"]}}).valid


def test_a_range_is_certified_unless_it_is_of_the_rules_own_parameter(tmp_path):
    path = tmp_path / "certificate.json"
    verify.region("theta-2theta", "discount", methods="td-polyak", certificate=path)
    assert any("SMALL-STEPS-OF-TD-POLYAK, for 0 ≤ t < 5/6" in claim for claim in verify.recheck(path).verified)
    with pytest.raises(verify.InputError, match="cannot be certified over a range of tau"):
        verify.region("theta-2theta", "tau", methods="td-polyak", certificate=path)


def test_a_report_cross_checks_the_methods_that_have_a_least_squares_form(tmp_path):
    verify.report("theta-2theta", methods=["td-target", "td"], output=tmp_path / "report.md", steps=2000)
    text = " ".join((tmp_path / "report.md").read_text().split())
    assert WARNING in text and "no least-squares form of td-target" in text and "--method lstd" in text


def test_a_target_that_never_moves_is_not_said_to_be_ignored():
    """It is the very reason for the verdict: TD(0) is unstable here, and regression on a frozen target is not."""
    result = verify.check("theta-2theta", methods=["td-polyak:tau=0"])
    assert result.methods["td-polyak:tau=0"].stability == "stable" and "target network" not in str(result)


@pytest.mark.parametrize(
    ("methods", "lambda_", "said"),
    [(["td-target", "td"], 0.9, True), (["td-momentum:lambda=0.9"], 0, True), (["td-target", "td:lambda=1"], 0, False)],
)
def test_a_lambda_that_a_method_leaves_out_is_pointed_out(methods, lambda_, said):
    text = str(verify.check("theta-2theta", methods=methods, lambda_=lambda_))
    assert ("λ plays no part in" in text) == said


@pytest.mark.parametrize(("lambda_", "said"), [("1/4", True), (0, False)])
def test_a_prediction_points_that_out_too(lambda_, said):
    text = str(verify.predict("theta-2theta", methods=["td-ridge"], lambda_=lambda_))
    assert ("λ plays no part in" in text) == said
