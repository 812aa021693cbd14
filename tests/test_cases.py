"""The models in tests/cases, whose expected values were computed apart from tdverify; each `about` gives the source."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

import verify

FOLDER = Path(__file__).parent / "cases"
NAMES = sorted(path.stem for path in FOLDER.glob("*.json"))


def assert_matches(found, expected, key=""):
    if key == "tail_index" and expected is not None:
        assert Fraction(found["low"]) - 1e-6 <= expected <= Fraction(found["high"]) + 1e-6
        assert Fraction(found["high"]) - Fraction(found["low"]) < 1e-7
    elif isinstance(expected, dict):
        for name, value in expected.items():
            assert_matches(found[name], value, name)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_matches(*pair)
    elif isinstance(found, dict):
        assert Fraction(found["low"]) <= Fraction(expected) <= Fraction(found["high"])
    else:
        assert found == expected, key


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("suffix", ["json", "yaml"])
def test_the_command_line_gives_the_expected_values(name, suffix, tdverify, tmp_path):
    case = json.loads((FOLDER / f"{name}.json").read_text())
    (tmp_path / f"model.{suffix}").write_text(json.dumps(case["model"]))
    status, output, _ = tdverify("check", tmp_path / f"model.{suffix}", "--json")
    assert status == 0
    assert json.loads(output)["arithmetic"] == "exact"
    assert_matches(json.loads(output), case["expected"])


@pytest.mark.parametrize("name", NAMES)
def test_enclosures_contain_the_expected_values(name):
    case = json.loads((FOLDER / f"{name}.json").read_text())
    assert_matches(verify.check(verify.from_dict(case["model"]), exact=False).to_dict(), case["expected"])


@pytest.mark.parametrize("name", sorted({*NAMES, "kolter"} & set(verify.examples())))
def test_built_in_examples_are_the_published_models(name):
    case = json.loads((FOLDER / f"{name.replace('kolter', 'kolter-pole')}.json").read_text())
    assert_matches(verify.check(name).to_dict(), case["expected"])


def test_the_random_walk_has_its_textbook_values():
    result = verify.check("random-walk")
    assert result.true_values == result.methods.td.limit == [Fraction(step, 6) for step in range(1, 6)]
    assert result.stationary == [Fraction(visits, 9) for visits in (1, 2, 3, 2, 1)]
