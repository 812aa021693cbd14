"""The projected operator, against stored cases, dense formulas in floats, and boundaries worked by hand."""

import json
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from random_models import random_documents, varied_document
from reference import quantities
from two_states import two_states

import verify
from theorems.linalg.arithmetic import BALLS, DOUBLES, LongIntegers
from theorems.linalg.spectra import pencils
from theorems.mean import projection
from theorems.mean.projection import ProjectedOperator, ProjectionFacts

CASES = Path(__file__).parents[2] / "cases"
EXPECTED = json.loads((CASES / "training" / "projection.json").read_text())["projection"]


def assert_encloses(found, value, slack=1e-6):
    assert float(found.low) - slack * max(value, 1) <= value <= float(found.high) + slack * max(value, 1)


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("arithmetic", ["--exact", "--certified"])
def test_the_stored_cases(name, arithmetic, tdverify, tmp_path):
    (path := tmp_path / "model.json").write_text(json.dumps(json.loads((CASES / f"{name}.json").read_text())["model"]))
    methods = json.loads(tdverify("check", path, "--projection", "--json", arithmetic)[1])["methods"]
    for key, expected in EXPECTED[name].items():
        found = methods[key]["projection"]
        for figure, value in expected.items():
            ends = [float(Fraction(found[figure][end])) for end in ("low", "high")]
            assert ends == pytest.approx([value, value], abs=1e-6)
        assert (found["contracts"], found["fitted_stable"]) == (expected["modulus"] < 1, expected["radius"] < 1)


def norm_between(matrix, weights):
    """Weighted on both sides. It is infinite if a state without weight is read."""
    kept, roots = weights > 1e-12, np.sqrt(np.maximum(weights, 0))
    if np.abs(matrix[np.ix_(kept, ~kept)]).max(initial=0) > 1e-9:
        return np.inf
    return np.linalg.norm(roots[kept, None] * matrix[np.ix_(kept, kept)] / roots[kept], 2)


def by_dense_formulas(document, result, key):
    kept = list(map(int, result.states))
    own, tabular = (quantities(x, kept) for x in (document, document | {"features": np.eye(len(document["features"]))}))
    phi, weights = np.array(own["phi"], float), np.array(own[key][2], float).ravel()
    tests = -phi.T @ np.array(tabular[key][0], float)
    inverse = np.linalg.pinv(phi.T * weights @ phi, rcond=1e-10)
    span = inverse @ (phi.T * weights @ phi)
    interest = np.broadcast_to(np.array(document["interest"], float), len(document["features"]))[kept]
    return {
        "modulus": norm_between(phi @ inverse @ (phi.T * weights - tests), weights),
        "radius": np.abs(np.linalg.eigvals(span - inverse @ tests @ phi @ span)).max(),
        "oblique": phi @ np.linalg.pinv(tests @ phi, rcond=1e-10) @ tests,
        "errors": np.array(own["d"], float).ravel() * interest,
    }


@pytest.mark.parametrize("exact", [True, False])
def test_random_models_agree_with_dense_formulas(exact):
    seen = set()
    for document in random_documents(70, seed=5, largest=4):
        result = verify.check(verify.from_dict(document), projection=True, exact=exact)
        for key, method in result.methods.items():
            found = method.projection
            seen |= set(found.reasons.values())
            if not method.rank:
                assert (found.modulus, found.radius, found.worst_ratio, found.contracts) == (None,) * 4
                continue
            expected = by_dense_formulas(document, result, key)
            assert_encloses(found.radius, expected["radius"], 1e-4)
            if expected["modulus"] == np.inf:
                assert (found.modulus, found.contracts) == (None, False)
            else:
                assert_encloses(found.modulus, expected["modulus"])
            for verdict, figure in ((found.contracts, "modulus"), (found.fitted_stable, "radius")):
                assert verdict == (expected[figure] < 1 - 1e-9)
            assert not found.contracts or (found.fitted_stable and method.definite_on_span)
            if found.worst_ratio is not None:
                assert_encloses(found.worst_ratio, max(norm_between(expected["oblique"], expected["errors"]) ** 2, 1))
            elif "infinite" in found.reasons["worst_ratio"]:
                assert norm_between(expected["oblique"], expected["errors"]) == np.inf
    assert sum("infinite" in reason for reason in seen) == 2 and len(seen) >= 4


def test_with_truncation_and_action_values_the_operator_has_the_methods_matrix():
    rng, count = random.Random(2), 0
    while count < 60:
        try:
            result = verify.check(verify.from_dict(varied_document(rng)), methods=["td", "etd"], projection=True)
        except verify.InputError:
            continue
        enclosed = verify.check(result.model, methods=["td", "etd"], projection=True, exact=False)
        for key, method in result.methods.items():
            if method.rank:
                count += 1
                operator = ProjectedOperator(result.analysis.quantities, mean := result.analysis.means[key])
                matrix = operator._on_span(operator._on_span(mean.dynamics.matrix).T).T
                assert (operator.iteration.top - operator.iteration.bottom - matrix).may_be_zero()
                own, other = method.projection, enclosed.methods[key].projection
                assert (own.contracts, own.fitted_stable) == (other.contracts, other.fitted_stable)
                assert own.reasons == other.reasons


@pytest.mark.parametrize("arithmetic", [DOUBLES, LongIntegers(80), BALLS], ids=repr)
def test_each_kind_of_enclosure_gives_the_stored_numbers(arithmetic, monkeypatch):
    monkeypatch.setattr(ProjectionFacts, "_arithmetics", lambda *_: [arithmetic])
    for name in ("collision", "five-state-chain", "baird"):
        for key, method in verify.check(name, projection=True).methods.items():
            for figure, value in EXPECTED[name][key].items():
                assert float(method.projection[figure]) == pytest.approx(value, abs=2e-6)


def test_fractions_too_long_for_a_polynomial_are_enclosed(monkeypatch):
    monkeypatch.setattr(pencils, "_MOST_POLYNOMIAL_BITS", 0)
    found = verify.check("five-state-chain", projection=True).methods.td.projection
    for figure, value in EXPECTED["five-state-chain"]["td"].items():
        assert float(found[figure]) == pytest.approx(value, abs=2e-6)


def test_the_worst_ratio_is_reached_by_some_rewards():
    # X is d∘φ − Kᵀ(d∘φ) = (1/2, −7/20), and the worst v lies along X/d less its fit. Both signs of a grid are tried.
    ratios = []
    for high in range(-40, 41):
        rewards = [row | {"reward": 10 if row["state"] == "low" else high} for row in two_states()["transitions"]]
        result = verify.check(verify.from_dict(two_states(transitions=rewards)))
        ratios += [result.methods.td.fixed_point_error / result.best_error] if result.best_error else []
    assert 46 < max(ratios) <= Fraction("46.5625")


@pytest.mark.parametrize("exact", [True, False])
def test_a_radius_of_exactly_one_is_not_stable(exact):
    # With λ = 0 the radius is 6γ/5.
    for discount, stable in (("5/6", False), (Fraction(5, 6) - Fraction(1, 10**40), True)):
        found = verify.check("theta-2theta", discount=discount, projection=True, exact=exact).methods.td.projection
        assert found.fitted_stable is stable
        assert (found.worst_ratio is None) == (not stable)


def test_a_modulus_of_exactly_one_does_not_contract():
    # One-hot features, d = (1/4, 3/4) and a target that always goes to the first state: the modulus is 2γ.
    for discount, contracts in (("1/2", False), (Fraction(1, 2) - Fraction(1, 10**40), True)):
        document = two_states(behavior=[["1/4", "3/4"]] * 2, target=[[1, 0]] * 2, discount=discount)
        for exact in (True, False):
            found = verify.check(verify.from_dict(document), tabular=True, projection=True, exact=exact)
            assert found.methods.td.projection.contracts is contracts


def test_an_eigenvalue_of_minus_one_is_not_stable():
    model = verify.from_dict(two_states(features=[[1], [-3]], weighting=[1, 0], discount="1/3"))
    found = verify.check(model, projection=True).methods.td
    assert (found.stability, found.projection.fitted_stable, found.projection.radius.low) == ("stable", False, 1)
    assert found.projection.reasons["modulus"] == projection.READS_UNWEIGHTED


def test_a_large_model_is_decided_in_enclosures():
    size, rng = 1500, np.random.default_rng(0)
    moves = [
        {"state": state, "action": action, "next": (state + step) % size, "reward": state % 3}
        for state in range(size)
        for action, step in enumerate((1, 38))
    ]
    phi = rng.integers(-3, 4, (size, 12))
    document = {"transitions": moves, "behavior": "uniform", "target": [[1, 0]] * size, "discount": "0.9"}
    result = verify.check(verify.from_dict(document | {"features": phi.tolist()}), projection=True, lambda_="1/2")
    # d is uniform and K is 0.9 times a shift.
    chain, basis = 0.9 * np.roll(np.eye(size), 1, axis=1), np.linalg.qr(phi)[0]
    rows = np.linalg.solve(np.eye(size) - chain.T / 2, chain.T / 2 @ basis).T
    assert result.arithmetic == "certified"
    for method in result.methods.values():
        assert float(method.projection.modulus) == pytest.approx(np.linalg.norm(rows, 2))
        assert float(method.projection.radius) == pytest.approx(np.abs(np.linalg.eigvals(rows @ basis)).max())
        oblique = np.linalg.solve((basis.T - rows) @ basis, basis.T - rows)
        assert float(method.projection.worst_ratio) == pytest.approx(np.linalg.norm(oblique, 2) ** 2)


def test_expectations():
    verify.check("baird", expect=["td=fitted-stable,td=not-contracting", "etd=contracts"])
    with pytest.raises(verify.ExpectationError, match="expected td=contracts, but it is not-contracting"):
        verify.check("baird", expect="td=contracts")
    with pytest.raises(verify.InputError, match="defined for td and etd"):
        verify.check("baird", expect="tdc=contracts")
    with pytest.raises(verify.InputError, match="neither is among the methods"):
        verify.check("baird", methods="tdc", projection=True)


def test_region_finds_the_lambda_from_which_the_operator_contracts():
    # P = 1·(0, c) with c = γ(1 − λ)/(1 − γλ), so the squared modulus is 9c²/5 and the radius is 6c/5.
    for claim, gain in (("td=contracts", 5**0.5 / 3), ("td=fitted-stable", 5 / 6)):
        regions = verify.region("theta-2theta", "lambda", where=claim).claims
        assert [float(end.number.narrowed(50).low) for end in regions.boundaries] == pytest.approx(
            [(0.9 - gain) / (0.9 * (1 - gain))]
        )
        assert [(region.verdict.holds, region.includes_high) for region in regions.regions] == [
            (False, True),
            (True, True),
        ]


def test_search_separates_the_claims():
    claims = ["td=stable", "td=not-fitted-stable", "etd=contracts"]
    found = verify.search(claims, states=2, seconds=60)
    method = verify.check(found.model, projection=True).methods.td
    assert method.stability == "stable" and method.projection.radius.low >= 1


def test_a_report_shows_all_three(tmp_path):
    verify.report("theta-2theta", output=tmp_path / "report.md", steps=0)
    assert all(figure in (tmp_path / "report.md").read_text() for figure in ("1.207", "radius 1.08", "46.5625"))
