"""Regions against published thresholds, and against `check` at random points and beside every boundary."""

import json
import random
from fractions import Fraction

import pytest
import sympy
from random_models import random_documents
from two_states import two_states

import verify
from verify.results.expectations import read_expectations


def boundaries(*arguments, tdverify):
    status, output, _ = tdverify("region", *arguments, "--json")
    assert status == 0
    return json.loads(output)["methods"]["td"]["boundaries"]


def test_published_thresholds(tdverify):
    assert boundaries("theta-2theta", "--vary", "lambda", tdverify=tdverify) == [
        {"decimal": "0.44444444444444444444", "exact": "4/9"}
    ]
    assert [found["exact"] for found in boundaries("baird", "--vary", "discount", tdverify=tdverify)] == ["15/17"]
    for epsilon in (Fraction(1, 100), Fraction(1, 7)):
        setting = ("--set", f"epsilon={epsilon}")
        assert [
            found["exact"]
            for found in boundaries("tsitsiklis-van-roy", "--vary", "discount", *setting, tdverify=tdverify)
        ] == [str(5 / (6 - 4 * epsilon))]
        pole = (2961 + 45240 * epsilon + 40400 * epsilon**2) / (4141 + 84840 * epsilon + 40400 * epsilon**2)
        found = verify.region(verify.load("kolter", parameters={"epsilon": epsilon}), "p").methods["td"]
        assert [point.exact for point in found.poles] == [point.exact for point in found.boundaries] == [pole]


def test_an_irrational_boundary_is_a_polynomial_with_an_interval():
    (boundary,) = (
        verify.region(verify.from_dict(two_states(discount="p^2", parameters={"p": "1/2"})), "p", ranges={"p": (0, 2)})
        .methods["td"]
        .boundaries
    )
    assert boundary.exact.polynomial == (6, 0, -5)
    assert boundary.exact.low**2 < Fraction(5, 6) < boundary.exact.high**2
    assert abs(sympy.Rational(boundary.decimal) - sympy.sqrt(30) / 6) < 1e-19
    assert sympy.minimal_polynomial(boundary.exact.to_sympy() - sympy.sqrt(30) / 6).is_Symbol


def test_a_window_that_any_grid_would_miss():
    model = verify.from_dict(two_states(discount="(5/6 + 1e-40)/(1 + (p - 1/3)^2)", parameters={"p": 0}))
    found = verify.region(model, "p").methods["td"]
    assert len(found.boundaries) == 2
    assert (found.at(Fraction(1, 3)).stability, found.at(Fraction(1, 3) + Fraction(1, 10**19)).stability) == (
        "unstable",
        "stable",
    )


def test_a_rank_that_drops_at_an_irrational_point():
    found = verify.region(
        verify.from_dict(two_states(features=[[1, 1], [2, "p^2"]], parameters={"p": 1})), "p", ranges={"p": (1, 2)}
    )
    assert [region.verdict.ranks for region in found.structure.regions] == [(2, 2), (1, 1), (2, 2)]
    (drop,) = found.structure.boundaries
    assert drop.exact.polynomial == (1, 0, -2)
    # With one direction left, this is θ → 2θ again.
    (there,) = [part.verdict for part in found.methods["td"].regions if part.low == part.high == drop]
    assert (there.stability, there.fixed_points) == ("unstable", "many")


def test_invalid_values_are_excluded_with_their_reason():
    found = verify.region(verify.from_dict(two_states(behavior=[["1 - p", "p"]] * 2, parameters={"p": "1/2"})), "p")
    assert [
        value for value in (-1, 0, Fraction(1, 2), 1, 2) if not any(value in region for region in found.excluded)
    ] == [Fraction(1, 2)]
    assert "between 0 and 1" in found.excluded[0].verdict


def with_parameter(rng, document):
    """Put p into the policies, the features or the interest."""
    place = rng.choice(["target", "behavior", "features", "interest"])
    if place == "interest":
        return document | {"interest": ["p", *[0] * (len(document["features"]) - 1)], "parameters": {"p": "1/2"}}
    rows = [list(row) for row in document[place]]
    row = rng.choice(rows)
    row[:] = [f"p*{entry} + (1 - p)*{int(index == 0)}" for index, entry in enumerate(row)]
    return document | {place: rows, "parameters": {"p": 1}}


@pytest.mark.parametrize("name", ["discount", "lambda", "p"])
def test_regions_agree_with_check(name):
    rng, crossed = random.Random(name), 0
    for document in random_documents(30, seed=len(name), largest=4):
        model = verify.from_dict(with_parameter(rng, document) if name == "p" else document)
        found = verify.region(model, name)
        partitions = {**found.methods, **found.traces}
        points = {Fraction(rng.randint(0, 97), 97) for _ in range(3)} | {Fraction(0), Fraction(1)}
        for end in (
            end for part in partitions.values() for region in part.regions for end in (region.low, region.high) if end
        ):
            middle = end.exact if isinstance(end.exact, Fraction) else end.exact.low
            points |= {middle + Fraction(side, 10**15) for side in (-1, 0, 1)}
        crossed += sum(len(part.boundaries) for part in partitions.values())
        for point in points:
            try:
                result = verify.check(
                    model.replace(
                        **{
                            "discount": {"discount": point},
                            "lambda": {"lambda_": point},
                            "p": {"parameters": {"p": point}},
                        }[name]
                    )
                )
            except verify.InputError:
                assert found.methods["td"].at(point) is None
                continue
            for key, part in partitions.items():
                actual = result.methods[key] if key in found.methods else result.traces[key]
                found_there = {field: value for field, value in vars(part.at(point)).items() if field != "pole"}
                expected = {field: getattr(actual, field) for field in found_there}
                if key in found.methods and not actual.rank:
                    expected["stability"] = "never updated"
                assert found_there == expected, (document, point)
    assert crossed >= 5


def test_pictures_and_the_sampled_map(tmp_path):
    verify.region("kolter", "p", plot=tmp_path / "pole.svg")
    assert "sampled curve" in (tmp_path / "pole.svg").read_text()
    found = verify.region("theta-2theta", ["discount", "lambda"], plot=tmp_path / "map.png")
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
    assert "sampled" in str(found)
    for lambda_, row in zip(found.values[1], found.methods["td"], strict=True):
        margins = [5 - 6 * discount + discount * lambda_ for discount in found.values[0][:-1]]
        assert row == (*("stable" if margin > 0 else "unstable" if margin else "marginal" for margin in margins), None)


@pytest.mark.parametrize(
    "arguments",
    [
        "baird --vary gama",
        "baird --vary lambda --range 1:0",
        "baird --vary lambda --range 2:3",
        "baird --vary lambda --plot map.txt",
        "linear-system --vary discount",
    ],
)
def test_bad_requests(arguments, tdverify):
    assert tdverify("region", *arguments.split())[:2] == (2, "")


def test_a_model_past_the_size_limit_is_refused(tdverify, tmp_path):
    ring = [{(state + 1) % 500: 1} for state in range(500)]
    verify.from_dict({"behavior_chain": ring, "target_chain": ring, "features": [1] * 500, "discount": "0.9"}).save(
        tmp_path / "ring.json"
    )
    assert (
        tdverify("region", tmp_path / "ring.json", "--vary", "lambda", "--exact")[0]
        == tdverify("formulas", tmp_path / "ring.json")[0]
        == 3
    )


@pytest.mark.parametrize(
    "document",
    [
        two_states(discount="0.9^p"),
        two_states(discount="(p/3)^400"),
        verify.load("unit-interval").to_dict() | {"target_density": "1 + p*((y - 1/3)^2 - 1/9)"},
    ],
)
def test_what_cannot_be_isolated_is_refused_and_not_called_invalid(document):
    with pytest.raises(verify.LimitError):
        verify.region(verify.from_dict(document | {"parameters": {"p": 2}}), "p")


def test_a_parameter_of_the_method(tdverify):
    status, output, _ = tdverify("region", "baird", "--method", "etd-beta", "--vary", "beta", "--json")
    found = json.loads(output)["methods"]["etd-beta"]
    assert status == 0 and [boundary["exact"] for boundary in found["boundaries"]] == ["183/218"]
    assert "spectral radius" in found["undefined"][0]["reason"] and found["undefined"][0]["low"]["exact"] == "1"


def test_a_range_that_holds_the_point_where_a_trace_loses_its_mean():
    def update(memory, step, cap=1):
        F = step.discount * min(cap, step.previous_ratio) * memory["F"] + 1
        return {"F": F, "theta": memory["theta"] - step.step_size * F * step.features @ memory["theta"] * step.features}

    # Every ratio exceeds a negative cap, so F is carried by 0.9 cap, whose size is 1 at cap = −10/9.
    # Further down, I + 0.9 cap P is singular again, at P's other positive eigenvalue.
    behavior = [[0.75, 0.25, 0], [0.75, 0, 0.25], [0, 0.75, 0.25]]
    document = {"behavior_chain": behavior, "target_chain": [[0, 1, 0], [0, 0, 1], [0, 0, 1]], "features": [1, 2, 3]}
    rule = verify.rule(update, name="capped", traces={"F": "scalar"})
    found = verify.region(verify.from_dict(document | {"discount": 0.9}), "cap", methods=[rule]).methods["capped"]
    assert [(gap.low, gap.high.exact, gap.includes_high) for gap in found.undefined] == [(None, Fraction(-10, 9), True)]


def test_a_rule_that_branches_on_its_parameter():
    def update(memory, step, cap=1):
        F = step.discount * min(cap, step.previous_ratio) * memory["F"] + 1
        theta = memory["theta"]
        change = step.ratio * F * (step.next_discount * step.next_features - step.features) @ theta
        return {"F": F, "theta": theta + step.step_size * change * step.features}

    # With g = 0.45 cap, C = 2/5 − (1 + g)/(5(1 − g)), which is 0 at g = 1/3. Past cap = 2 nothing changes.
    rule = verify.rule(update, name="capped", traces={"F": "scalar"})
    found = verify.region("theta-2theta", "cap", methods=[rule], ranges={"cap": (0, 10)}).methods["capped"]
    assert [boundary.exact for boundary in found.boundaries] == [Fraction(20, 27)]
    assert found.at(9).stability == "stable" and not found.undefined
    assert verify.formulas("theta-2theta", "cap", methods=[rule]).near == {"cap": 1}
    assert verify.formulas("theta-2theta", "eta", methods="tdc").near is None


@pytest.mark.parametrize(
    ("model", "name", "claim"),
    [
        ("five-state-chain", "lambda", "error(etd) < error(td)"),
        ("kolter", "p", "error(td) > 1"),
        ("theta-2theta", "discount", "error(td:lambda=1/4) <= 0"),
        ("theta-2theta", "discount", "tdrc=unstable,follow-on=infinite-variance"),
    ],
)
def test_a_claim_holds_exactly_where_check_says(model, name, claim):
    found, claims = verify.region(model, name, where=claim), read_expectations([claim])
    rational = [end.exact for end in found.claims.boundaries if end.number.rational]
    outcomes = set()
    for value in [*rational, *(Fraction(step, 13) for step in range(14)), Fraction(2, 3)]:
        if (verdict := found.claims.at(value)) is not None:
            setting = {"lambda": {"lambda_": value}, "discount": {"discount": value}}.get(
                name, {"parameters": {name: value}}
            )
            result = verify.check(model, methods=list(found.methods), **setting)
            assert verdict.holds == all(one.failure(result) is None for one in claims), value
            outcomes.add(verdict.holds)
    assert outcomes == {True, False}


def test_the_boundary_curve_of_a_map():
    # TD's C on θ → 2θ is a positive multiple of 6γ − γλ − 5.
    (curve,) = verify.region("theta-2theta", ["discount", "lambda"], methods="td").curves["td"]
    assert {(i, j): value / curve.terms[0][0] for value, i, j in curve.terms} == {(1, 1): 1, (1, 0): -6, (0, 0): 5}
