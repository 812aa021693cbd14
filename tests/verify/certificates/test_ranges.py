"""Certificates of `region`: real ones recheck, and each condition of their checker stops a forgery."""

import json
import random
from fractions import Fraction

import pytest
import sympy
from planted_certificates import bare, conditions_of, edited, rule_of
from random_models import varied_document

import verify
from theorems.methods.library import RULES
from verify.certificates import checker, range_checker
from verify.cli.main import main

STABLE = {"model": 0, "stability": "stable", "definiteness": "definite", "fixed_points": "one"}
MARGINAL = {"model": 0, "stability": "marginal", "definiteness": "semidefinite", "fixed_points": "many"}
UNSTABLE = {"model": 0, "stability": "unstable", "definiteness": "not semidefinite", "fixed_points": "one"}
ROOT = {"polynomial": ["1", "0", "-2"], "low": "1", "high": "2"}
OTHER_ROOT = ROOT | {"low": "-2", "high": "-1"}


def planted(c, points, cells, edges=((0, 0, 1, 1, 0),), traces=None, **further):
    """One feature that is 1, and θ′ = θ + α c θ."""
    model = bare(edges, stationary=True, **further)["model"]
    change = ("*", ("*", "step_size", c), ("*", ("@", "features", "theta"), "features"))
    rule = rule_of({"theta": ("+", "theta", change)}, traces or {})
    return {
        "format": range_checker.Certificate.FORMAT,
        "name": "planted",
        "parameter": "p",
        "models": [model | {"features": [["1"]] * len(model["states"])}],
        "methods": {"m": {"rule": rule, "lambda": None, "discount": None, "points": points, "cells": cells}},
    }


def between(c, low, high, claim, **keys):
    return planted(c, [low, high], [None, None, claim, None, None], **keys)


# Half of the steps have c = 2 + 2t² and half have −6, so C = t² − 2.
PARABOLA = planted(
    ("where", "ratio", "(2 + 2*t^2)", "-6"),
    [OTHER_ROOT, ROOT],
    [UNSTABLE, MARGINAL, STABLE, MARGINAL, UNSTABLE],
    [(0, 0, "1/2", 2, 0), (0, 0, "1/2", 0, 0)],
)
SAME = "every sign that is needed stays the same between neighbouring points"
VERDICT = "this is the verdict throughout the cell"
ONE_ROOT = "the polynomial has one root from low to high"
COUNTING = {"traces": {"F": ("+", ("*", "(t)", "F"), 1)}}
APART = [(0, 0, "1/2", 2, 1), (0, 1, "1/2", 0, 1), (1, 1, "1/2", 2, 1), (1, 0, "1/2", 0, 1)]
FORGERIES = [
    (VERDICT, edited(PARABOLA, {"methods.m.cells.2.stability": "unstable"})),
    (VERDICT, edited(PARABOLA, {"methods.m.cells.1.definiteness": "definite"})),
    (VERDICT, edited(PARABOLA, {"methods.m.cells.3.fixed_points": "one"})),
    (VERDICT, edited(PARABOLA, {"methods.m.rule.terms.0.2": "(-2 - 2*t^2)"})),
    (SAME, between("(-2 + t^2)", "0", "14143/10000", STABLE)),
    (SAME, between("(-1 + 2*t - t^2)", "0", "3", STABLE)),  # it touches 0 at 1, and keeps its sign
    (SAME, between("(-2 + t^2)", "-9", ROOT, STABLE)),  # the other root of the end's own polynomial
    (SAME, between("(-141421 + 100000*t)", "0", ROOT, STABLE)),  # a root just inside the end
    (SAME, planted("(-1000000 + t)", ["0"], [None, None, STABLE])),
    (SAME, planted("(-1000000 - t)", ["0"], [STABLE, None, None])),
    (SAME, between("(-1)/(1 - 2*t + t^2)", "0", "3", STABLE)),
    (SAME, between("-1", "0", "2", STABLE, edges=[(0, 0, 1, 1, "(t)")])),
    ("the denominator is not 0", planted("(-1)/(-2 + t^2)", [ROOT], [None, STABLE, None])),
    (ONE_ROOT, planted("-1", [ROOT | {"low": "-2"}], [STABLE] * 3)),
    (ONE_ROOT, planted("-1", [ROOT | {"low": "3/2"}], [STABLE] * 3)),
    (ONE_ROOT, planted("-1", [ROOT | {"polynomial": ["1", "0", "-4", "1"], "low": "-9", "high": "9"}], [STABLE] * 3)),
    ("the points ascend", between("-1", "1", "0", STABLE)),
    ("the points ascend", between("-1", "3/2", ROOT, STABLE)),
    ("each trace shrinks on average", between(("-", 0, "F"), "-3", "-2", STABLE, **COUNTING)),
    ("the target has one closed class", planted("-1", [], [STABLE], edges=APART, criterion="average")),
    ("every discount lies in [0, 1]", between("-1", "2", "3", STABLE, edges=[(0, 0, 1, 1, "(t)")])),
    ("the probabilities from each state sum to 1", between("-1", "0", "1", STABLE, edges=[(0, 0, "(t)", 1, 0)])),
]


def test_a_parabola_is_stable_between_its_roots():
    lines = [line.split(", C is")[0] for line in verify.recheck(PARABOLA).verified[1:]]
    root = "1.41421356237…"
    assert lines == [
        f"rule 1, for t < -{root}: the mean dynamics are unstable",
        f"rule 1, for t = -{root}: the mean dynamics are marginal",
        f"rule 1, for -{root} < t < {root}: the mean dynamics are stable",
        f"rule 1, for t = {root}: the mean dynamics are marginal",
        f"rule 1, for {root} < t: the mean dynamics are unstable",
    ]
    assert "for every t:" in verify.recheck(planted("(-1 - t^2)", [], [STABLE])).verified[1]
    assert verify.recheck(between(("-", 0, "F"), "0", "1", STABLE, **COUNTING)).valid


def test_a_cell_with_no_claim_is_not_passed_over():
    outcome = verify.recheck(planted("-1", ["0"], [STABLE, None, STABLE]))
    assert [line.split(":")[0] for line in outcome.verified[1:]] == ["rule 1, for t < 0", "rule 1, for 0 < t"]


@pytest.mark.parametrize(("condition", "certificate"), FORGERIES)
def test_a_forgery_is_rejected_for_its_fault(condition, certificate):
    outcome = verify.recheck(certificate)
    assert outcome.reason.endswith(f"it is not true that {condition}")
    assert not outcome.verified


def test_no_condition_lacks_a_forgery():
    assert set(conditions_of(range_checker)) <= {condition for condition, _ in FORGERIES}


@pytest.mark.parametrize(
    "certificate",
    [
        *(planted(c, [], [STABLE]) for c in ("(t", "(2t)", "(t^-1)", "()", "(t)/2", "(t^1000)", "(__import__)")),
        planted("-1", [], [None]),
        planted("-1", ["0"], [STABLE]),
        planted("-1", ["(t)"], [STABLE] * 3),
        planted("-1", [], [STABLE | {"model": 1}]),
        planted("-1", [], [STABLE | {"extra": 1}]),
        planted("-1", [], [STABLE], traces={"t": "features"}),
        planted("-1", [], [STABLE], extra=None),
    ],
)
def test_a_certificate_outside_the_format_is_malformed(certificate):
    with pytest.raises(verify.InputError, match="well-formed"):
        verify.recheck(certificate)


def test_routh_and_berkowitz_agree_with_planted_roots():
    rng, x = random.Random(0), sympy.Symbol("x")
    for _ in range(150):
        parts = [rng.choice([-3, -1, -1, 0, 0, 1]) for _ in range(rng.randint(1, 3))]
        blocks = [sympy.Matrix(rng.choice([[[a]], [[a, 1], [-rng.randint(1, 2), a]]])) for a in parts]
        matrix = sympy.diag(*blocks)
        change = sympy.Matrix(*matrix.shape, lambda i, j: rng.randint(-2, 2) if i > j else int(i == j))
        rows = [[Fraction(int(entry)) for entry in row] for row in (change * matrix * change.inv()).tolist()]
        monic = [Fraction(entry) for entry in checker.characteristic(rows)]
        assert monic == [int(entry) for entry in matrix.charpoly(x).all_coeffs()]
        expected = "unstable" if max(parts) > 0 else "stable" if max(parts) < 0 else "marginal"
        assert range_checker.stability(monic) == expected


def test_bairds_boundary_in_beta_is_certified(tmp_path, capsys):
    path = str(tmp_path / "range.json")
    assert main(["region", "baird", "--method", "etd-beta", "--vary", "beta", "--certificate", path]) == 0
    assert main(["recheck", path, "--model", "baird"]) == 0
    assert "ETD-BETA:beta=t, for 0 ≤ t < 183/218: the mean dynamics are unstable" in capsys.readouterr().out
    assert main(["recheck", path, "--model", "baird", "--discount", "1/2"]) == 1
    assert "for a different model" in capsys.readouterr().out
    assert main(["region", "baird", "--vary", "discount,lambda", "--certificate", path]) == 2


def test_a_range_is_held_to_its_model_its_parameter_and_its_names():
    certificate = verify.certify(verify.region("collision", "lambda", methods=["td", "td:discount=1/2"]))
    assert verify.recheck(certificate, "collision").valid
    assert verify.recheck(certificate | {"parameter": "discount"}, "collision").of_another_model
    assert verify.recheck(certificate, "boyan").of_another_model
    renamed = certificate | {"methods": {"etd": certificate["methods"]["td"]}}
    assert "is not the built-in method" in verify.recheck(renamed).reason
    certificate["methods"]["td:discount=1/2"]["discount"]["kept"].pop()
    assert "the wrong edges" in verify.recheck(certificate, "collision").reason


def test_a_model_whose_edges_change_with_the_parameter_has_several_forms():
    document = {"discount": "0.9"}
    document |= {"behavior_chain": [["p", "1 - p"], [1, 0]], "target_chain": [[0, 1], [1, 0]], "features": [[1], [2]]}
    model = verify.from_dict(document | {"parameters": {"p": "1/2"}})
    outcome = verify.recheck(verify.certify(verify.region(model, "p", methods=["td"])), model)
    assert outcome.verified[0].startswith("model 1 (mdp; states 2, edges 2")
    assert outcome.verified[1].startswith("model 2 (mdp; states 2, edges 3")
    assert outcome.verified[2].startswith("TD, for t = 0 in model 1:")


def test_what_region_finds_on_random_models_rechecks():
    rng, certified = random.Random(0), 0
    for _ in range(25):
        name = rng.choice([name for name in RULES if name != "truncated-etd"])
        try:
            model = verify.from_dict(varied_document(rng))
            result = verify.region(model, rng.choice(["discount", "lambda", *RULES[name].parameters]), methods=[name])
        except (verify.InputError, verify.LimitError):
            continue
        outcome = verify.recheck(json.loads(json.dumps(verify.certify(result))), model)
        assert outcome.valid, (outcome.reason, name, result.parameter, model.to_dict())
        said = {
            line.split("the mean dynamics are ")[1].split(",")[0] for line in outcome.verified if "dynamics" in line
        }
        # A certificate has three verdicts, and a method that never updates has the first.
        found = {region.verdict.stability for region in result.methods[name].regions}
        assert said == {"stable" if verdict == "never updated" else verdict for verdict in found}
        certified += 1
    assert certified >= 10
