"""Coq derives d, C and b for itself, so each proof that it accepts is an independent check of `check`."""

import json
import random
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from coq_batches import rejected_theorems
from random_models import random_documents, varied_document
from space_reference import BIAS, centred, error, heavy_ball, random_rule, sleeping, sparse_model

import verify
from verify.proofs.writer import proof_of

pytestmark = pytest.mark.needs("coqc")

FINITE = [name for name in verify.examples() if verify.load(name).problem().form != "interval"]
NOT_COVERED = {"td-target", "td-polyak", "td-momentum", "implicit-td"}
"""These are not linear rules as they stand, so a proof for `all` leaves them out."""
TWO_STATES = {
    "transitions": [
        {"state": state, "action": action, "next": action, "reward": state - 2 * action}
        for state in (0, 1)
        for action in (0, 1)
    ],
    "behavior": [["1/3", "2/3"], ["1/2", "1/2"]],
    "target": [["1/5", "4/5"], [0, 1]],
    "features": [[1, 0], [2, 1]],
    "discount": "9/10",
    "lambda": ["1/2", "1/4"],
    "interest": [1, 2],
}


def proved(results):
    """The names of each result's theorems, all of which Coq must accept, and which must state its verdicts."""
    proofs = list(map(proof_of, results))
    assert rejected_theorems(proofs) == [[]] * len(proofs)
    for result, proof in zip(results, proofs, strict=True):
        covered = [method for key, method in result.methods.items() if key not in NOT_COVERED]
        for name, method in zip(proof.means, covered, strict=True):
            stated = {theorem.claim[2][0] for theorem in proof.theorems if theorem.method == name}
            expected = {method.stability.title()} - {"Marginal"} if method.rank else set()
            assert stated & {"Stable", "Unstable"} == expected
            assert ("NegativeDefinite" in stated) == method.negative_definite
            sampled = proof.model[3] == ("Stationary",)
            assert ("Converges" in stated) == (sampled and "Stable" in stated)
            assert bool(stated & {"EstimatesConverge", "LeastSquaresConverges"}) == (sampled and name in ("TD", "ETD"))
    return [{theorem.name for theorem in proof.theorems} for proof in proofs]


def limit_stated(result):
    """The limit of the runs of the result's one method, or the low ends of its enclosure."""
    ((_, _, limit),) = (x.statement for x in proof_of(result).theorems if x.statement[0] == "Converges")
    return [Fraction(str(value)) for _, value, *_ in limit]


def test_every_finite_example_is_proved_with_its_published_verdicts():
    names = dict(zip(FINITE, proved([verify.check(name) for name in FINITE]), strict=True))
    assert len(names) >= 12
    assert {"TD_is_unstable", "ETD_is_stable", "ETD_is_only_semidefinite"} <= names["baird"]
    assert {"TD_is_unstable", "ETD_is_negative_definite", "follow_on_trace_is_unbounded"} <= names["theta-2theta"]
    assert {"TD_is_stable", "eligibility_trace_is_unbounded"} <= names["yu-appendix"]
    assert "TD_has_no_fixed_point" in names["kolter"]
    assert "TD_is_unstable" in names["tsitsiklis-van-roy"] & names["yu-variable-lambda"]
    assert {"ETD_converges_almost_surely", "ELSTD_estimates_converge_almost_surely"} <= names["baird"]
    assert {"LSTD_converges_almost_surely", "follow_on_trace_is_unbounded_almost_surely"} <= names["theta-2theta"]
    assert {"TD_converges_almost_surely", "eligibility_trace_is_unbounded_almost_surely"} <= names["yu-appendix"]


def test_on_baird_runs_keep_the_part_of_their_start_that_no_feature_sees():
    """The true values are 0, so the limit is θ₀ projected on the null space of Φ."""
    model = verify.load("baird").problem()
    features, start = (np.asarray(x).astype(float) for x in (model.features, model.initial_weights))
    expected = start - np.linalg.pinv(features) @ features @ start
    assert expected.any() and limit_stated(verify.check("baird", methods=["etd"])) == pytest.approx(expected)


def traced_heavy_ball(memory, step, sign=1):
    theta, v = memory["theta"], memory["v"]
    z = step.ratio * (step.discount * step.lambda_ * memory["z"] + step.features)
    return {"z": z, "theta": theta + step.step_size * v, "v": v + step.step_size * (sign * error(step, theta) * z - v)}


traced = verify.rule(traced_heavy_ball, weights={"theta": "vector", "v": "vector"}, traces={"z": "vector"})


def test_a_method_that_is_stable_only_where_its_runs_go_is_proved_to_converge():
    # The true values are (11/2, 9/2), and this θ is the shortest that gives them.
    shortest, bias = ["13/6", "7/6", "10/3"], verify.from_dict(BIAS)
    limits = [
        (verify.check(bias, methods=[heavy_ball]), [*shortest, 0, 0, 0]),
        (verify.check(bias, methods=[traced], lambda_="1/2"), [*shortest, 0, 0, 0]),
        (verify.check(bias, methods=[sleeping]), [*shortest, 0]),
        # Every increment is a multiple of (φ, 1). The mean equals θ₃, and the values are the true ones less 10 θ₃.
        (verify.check(bias, methods=[centred]), ["33/46", "-13/46", "10/23", "10/23"]),
    ]
    for result, limit in limits:
        assert limit_stated(result) == list(map(Fraction, limit))
        assert "WhereRunsEnter" in {theorem.claim[0] for theorem in proof_of(result).theorems}
    weighted = verify.check(verify.from_dict(BIAS | {"weighting": ["1/3", "2/3"]}), methods=[heavy_ball])
    proved([weighted, *(result for result, _ in limits)])


def noisy_bomb(memory, step):
    """The mean path never moves the second weight, but a reward of ±1 does."""
    return {
        "theta": (1 - step.step_size) * memory["theta"],
        "bomb": memory["bomb"] + step.step_size * (memory["bomb"] + step.reward),
    }


def test_an_instability_is_proved_only_along_steps_that_reach_it():
    bomb = verify.rule(noisy_bomb, weights={"theta": "vector", "bomb": "scalar"})
    results = [
        verify.check(verify.from_dict(BIAS | {"rewards": [1, -1]}), methods=[bomb]),
        # TD's growth of 1/5 is entered, and the sleeping weight's growth of 1 is not.
        verify.check("theta-2theta", methods=[sleeping, heavy_ball]),
    ]
    proved(results)
    claims = [x.claim[0] for result in results for x in proof_of(result).theorems if x.statement == ("Unstable",)]
    assert claims == ["WhereRunsEnter"] * 3


def test_random_rules_are_proved_on_the_directions_that_their_runs_enter():
    results, uphill = [], traced.with_parameters({"sign": -traced.parameters["sign"]})
    for seed in range(20):
        model = sparse_model(seed)
        if not model.problem().truncates:
            results += [verify.check(model, methods=[x]) for x in (traced, uphill, centred, random_rule(seed))]
    results = [result for result in results if not result.unavailable]
    proved(results)
    stated = [x.statement for y in results for x in proof_of(y).theorems if x.claim[0] == "WhereRunsEnter"]
    assert stated.count(("Stable",)) > 5 and stated.count(("Unstable",)) > 5


def test_every_method_is_proved_on_baird_and_on_collision():
    baird, _ = proved([verify.check("baird", methods="all"), verify.check("collision", methods="all", lambda_="1/2")])
    assert any(name.endswith("_tdc_is_stable") for name in baird)
    assert "- anything about td-target," in verify.coq_proof(verify.check("theta-2theta", methods="all"))


def test_random_models_are_proved():
    documents = list(random_documents(60, seed=14))
    names = proved(
        [verify.check(x, methods=None if at % 6 else "all") for at, x in enumerate(map(verify.from_dict, documents))]
    )
    assert any("weighting" in document for document in documents)
    endings = (
        "is_unstable",
        "is_stable",
        "is_only_semidefinite",
        "has_many_fixed_points",
        "is_bounded",
        "is_unbounded",
    )
    for ending in endings:
        assert any(name.endswith(ending) for each in names for name in each), ending


def test_partial_targets_are_proved_for_the_rule_that_check_examined():
    rng, results = random.Random(5), []
    while len(results) < 6:
        with suppress(verify.InputError):
            model = verify.from_dict(varied_document(rng))
            if model.problem().partial_target and not model.problem().truncates:
                results.append(verify.check(model, methods=["td", "etd", "tdc"]))
    assert all(any(name.startswith("rule1_td_interest_yes_") for name in names) for names in proved(results))


def test_a_marginal_verdict_is_left_out_and_a_degenerate_trace_is_not_called_bounded():
    cases = Path(__file__).parents[2] / "cases"
    documents = (json.loads((cases / f"{name}.json").read_bytes()) for name in ("baird-boundary", "trace-degenerate"))
    results = [verify.check(verify.from_dict(document["model"])) for document in documents]
    marginal, degenerate = proved(results)
    assert not marginal & {"TD_is_stable", "TD_is_unstable"} and "- TD: its stability" in verify.coq_proof(results[0])
    assert "eligibility_trace_is_bounded_once_settled" in degenerate


def test_a_method_that_never_updates_is_not_called_stable():
    (names,) = proved([verify.check(verify.from_dict(TWO_STATES | {"interest": 0}))])
    assert "TD_is_stable" in names and "ETD_is_stable" not in names


def test_action_values_are_proved():
    document = {key: value for key, value in TWO_STATES.items() if key != "features"}
    proved(
        [
            verify.check(
                verify.from_dict(document | {"action_features": [[[1, 0], [0, 1]], [[2, 1], [1, 3]]]}), methods="all"
            )
        ]
    )


def test_a_linear_system_with_a_row_of_gain_one_is_proved():
    halves = ["1/2", "1/2"]
    system = {"matrix": [halves, ["1/4", "1/4"]], "offset": [1, 2], "sampling_chain": [halves] * 2, "lambda": 1}
    result = verify.check(verify.from_dict(system | {"features": [[1], [3]]}))
    proved([result])
    # With λ = 1 the limit is the projection of the solution (7, 5), which is (7 + 3·5)/(1 + 9).
    assert limit_stated(result) == pytest.approx([2.2])


def test_a_rule_with_every_kind_of_term_is_proved():
    def update(memory, step):
        theta, w, g = memory["theta"], memory["w"], memory["g"]
        F = step.discount * min(2, step.previous_ratio) / 3 * memory["F"] + step.previous_ratio + step.interest
        z = step.lambda_ * step.ratio / 4 * memory["z"] + memory["F"] * step.features - step.next_features / 5
        size = 1 + step.features @ step.features
        error = step.reward - g + (step.next_discount * step.next_features - step.features) @ theta
        chance = max(step.target_probability, step.behavior_probability) * (step.ratio < 1) + abs(step.reward)
        return {
            "F": F,
            "z": z,
            "theta": theta + step.step_size * (error * z / size - chance * theta + w / 7),
            "w": w + step.step_size * (step.features * (z @ theta) - 3 * F * w),
            "g": g + step.step_size * error,
        }

    weights, traces = {"theta": "vector", "w": "vector", "g": "scalar"}, {"F": "scalar", "z": "vector"}
    rule = verify.rule(update, name="tdc", weights=weights, traces=traces)
    (names,) = proved([verify.check(verify.from_dict(TWO_STATES), methods=[rule])])
    assert "rule1_own_tdc_has_one_fixed_point" in names


def test_a_long_fixed_point_is_enclosed_tightly():
    document = TWO_STATES | {"discount": Fraction(9 * 10**60 + 7, 10**61 + 1), "features": [[1, 3], [2, 6]]}
    result = verify.check(verify.from_dict(document), methods=["td"])
    proved([result])
    point, error = (theorem.claim[2][1] for theorem in proof_of(result).theorems if "fixed_point" in theorem.name)
    values = [*result.methods.td.fixed_point, result.methods.td.fixed_point_error]
    for (kind, *ends), value in zip([*point, error], values, strict=True):
        low, high = (Fraction(str(end)) for end in ends)
        assert kind == "Between" and low <= value <= high and high - low < abs(value) / 10**12
