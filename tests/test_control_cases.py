"""The models in tests/cases/control, whose expected values were computed apart from tdverify."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

import verify

FOLDER = Path(__file__).parent / "cases" / "control"


def case(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def agrees(found, expected):
    """A plain number is rounded, and text is exact."""
    if isinstance(expected, float):
        return all(abs(Fraction(found[end]) - Fraction(expected)) < 1e-10 for end in ("low", "high"))
    return found == expected


def is_the_point(found, expected):
    return (
        (found["kind"], found["stability"]) == (expected["kind"], expected["stability"])
        and all(agrees(*pair) for pair in zip(found["theta"], expected["theta"], strict=True))
        and sorted(found["returns"]) == sorted(expected.get("returns", found["returns"]))
    )


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.json")))
def test_the_command_line_gives_the_expected_values(name, tdverify, tmp_path):
    expected = case(name)["expected"]
    (tmp_path / "model.json").write_text(json.dumps(case(name)["model"]))
    methods = [f"--method={method}" for method in expected["methods"]]
    status, output, _ = tdverify("control", tmp_path / "model.json", "--json", *methods)
    found = json.loads(output)
    assert status == 0
    for key in ("policies", "optimal_return", "best_return"):
        assert found[key] == expected[key]
    for method, wanted in expected["methods"].items():
        own = found["methods"][method]
        assert own["verdict"] == wanted["verdict"]
        if "fixed_points" in wanted:
            assert (own["complete"], len(own["fixed_points"])) == (wanted["complete"], len(wanted["fixed_points"]))
            for point in wanted["fixed_points"]:
                assert any(is_the_point(other, point) for other in own["fixed_points"])


@pytest.mark.parametrize(("name", "rate"), [("baird", 0.0341786), ("no-fixed-point", 0.0527377)])
def test_the_rates_of_divergence(name, rate):
    found = verify.control(verify.from_dict(case(name)["model"])).methods["q-learning"].divergence
    assert float(found.rate) == pytest.approx(rate, abs=1e-7)


def test_the_cycle_of_fitted_q_iteration():
    found = verify.control(verify.from_dict(case("fitted-cycle")["model"]), methods="fitted-q").methods["fitted-q"]
    assert sorted(step["theta"] for step in found.to_dict()["cycle"]) == [["195/94", "125/94"], ["255/94", "-80/47"]]


def test_gordons_equilibria_are_a_segment():
    found = verify.control("gordon", methods="sarsa:epsilon=0.2").methods["sarsa:epsilon=1/5"]
    ends = sorted(point.theta for point in found.fixed_points if point.kind == "tie")
    assert ends == [(Fraction(-19, 10),) * 3, (Fraction(-11, 10),) * 3]
    (middle,) = (point.theta for point in found.fixed_points if point.kind == "set")
    assert ends[0] < middle < ends[1] and len(set(middle)) == 1


@pytest.mark.parametrize(("example", "name"), [("baird-q", "baird"), ("gordon", "gordon")])
def test_the_built_in_examples_are_the_cases(example, name):
    methods = list(case(name)["expected"]["methods"])
    own, expected = (verify.control(x, methods=methods) for x in (example, verify.from_dict(case(name)["model"])))
    assert own.to_dict() == expected.to_dict()


def test_the_shared_tie_is_pointed_out():
    result = verify.control(verify.from_dict(case("shared-tie")["model"]), methods="q-learning:epsilon=1/5")
    assert "Several states share the tie" in str(result)
    assert "share the tie" not in str(verify.control("gordon", methods="sarsa:epsilon=1/5"))
