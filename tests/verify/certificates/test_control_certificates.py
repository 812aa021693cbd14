"""Certificates of control: real ones recheck, stored ones still do, and each condition rejects some forgery."""

import json
import shutil
import subprocess
import sys
from fractions import Fraction
from itertools import product
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from control_reference import Task
from planted_certificates import array, conditions_of, edited

import verify
from verify.certificates import checker, control_checker

# Each line has a model file, its certificate and what `recheck` then verified. Never regenerate them.
LINES = (Path(__file__).parent / "stored" / "control-1.jsonl").read_text(encoding="utf-8").splitlines()
STORED = {case["name"]: case for case in map(json.loads, LINES)}
METHODS = ["q-learning", "fitted-q", "lspi", "q-learning:epsilon=1/5", "sarsa:epsilon=1/5"]


def stored(name, path=""):
    found = STORED[name]["certificate"]
    for key in filter(None, path.split(".")):
        found = found[int(key) if isinstance(found, list) else key]
    return found


@pytest.mark.parametrize("name", STORED)
def test_a_stored_certificate_verifies_what_it_did(name):
    outcome = verify.recheck(stored(name), verify.from_dict(STORED[name]["model"]))
    assert outcome.valid and list(outcome.verified) == STORED[name]["verified"]


def assert_all_is_certified(model, methods):
    result = verify.control(model, methods=methods)
    certificate = json.loads(json.dumps(verify.certify(result)))
    outcome = verify.recheck(certificate, model)
    assert outcome.valid, outcome.reason
    for entry, found in zip(certificate["methods"], result.methods.values(), strict=True):
        assert (entry["verdict"] or "undecided") == found.verdict
    (optimal,) = (line.rpartition(" ")[2] for line in outcome.verified if "any policy that ends" in line)
    assert float(optimal) == pytest.approx(float(result.optimal_return), rel=1e-5)
    return outcome


@pytest.mark.parametrize("seed", [0, 2, 3, 5, 6])
def test_every_verdict_on_a_random_model_is_certified(seed):
    assert_all_is_certified(Task.random(seed).model(), METHODS)


def test_episodes_with_a_time_limit_a_table_and_dependent_features():
    blocks = verify.aggregation(lambda state: state // 8)
    lake = verify.from_gymnasium(gym.make("FrozenLake-v1"), behavior="uniform", action_features=blocks, discount=0.9)
    assert "time limit 100" in assert_all_is_certified(lake, METHODS[:3]).problem
    assert_all_is_certified(lake.replace(action_features="one-hot", time_limit=None), METHODS)
    assert "rank 14" in assert_all_is_certified("baird-q", METHODS[:2]).verified[0]


def test_a_given_weighting():
    document = STORED["common"]["model"] | {"weighting": [[1, 5], [2, 0]]}
    assert "a given weighting" in assert_all_is_certified(verify.from_dict(document), METHODS[:3]).problem


@pytest.mark.parametrize("seed", range(6))
def test_the_checkers_policies_are_those_that_a_linear_program_finds(seed):
    from scipy.optimize import linprog

    root = checker.Node(verify.certify(verify.control(Task.random(seed).model())), "", {})
    task = control_checker.Task(root["model"])
    rows = np.array(control_checker.dense(task.given, task.width), dtype=float)
    task.take_coordinates(root["pivots"])

    def is_representable(policy):
        behind = [rows[y] - rows[x] for x, own in zip(policy, task.choices, strict=True) for y in own if y != x]
        return linprog(np.zeros(task.width), behind, -np.ones(len(behind)), bounds=(None, None)).success

    assert sorted(task.policies) == sorted(filter(is_representable, product(*task.choices)))


def test_the_command_line_and_the_checker_alone(tdverify, tmp_path):
    file = tmp_path / "gordon.json"
    assert tdverify("control", "gordon", "--method", "sarsa:epsilon=0.2", "--certificate", file)[0] == 0
    status, output, _ = tdverify("recheck", file, "--model", "gordon")
    assert status == 0 and "it stays bounded" in output and "Uncertified: sarsa:epsilon=1/5: any fixed point" in output
    status, output, _ = tdverify("recheck", file, "--model", "gordon", "--discount", "0.5")
    assert status == 1 and "different model" in output
    assert tdverify("recheck", file, "--model", "gordon", "--target", "any")[0] == 2
    for module in (checker, control_checker):
        shutil.copy(module.__file__, tmp_path)
    statuses = [
        subprocess.run(
            [sys.executable, "-I", "-S", tmp_path / script, file], capture_output=True, check=False
        ).returncode
        for script in ("control_checker.py", "checker.py")
    ]
    assert statuses == [0, 2]


METHOD, PROOF, POINT = "methods.0", "methods.0.proof", "methods.0.fixed_points.0"
UNIT = array([[1, 0], [0, 1]])
PAIRS = {"kind": "pairs", "weights": array([1, 1])}
FALLS, CONE = "the quadratic distance falls", "each factor is a wall of its cone"
BLEND, LEADS = "the blend is 0 at the point, and hᵀx = 0", "each point leads to the next"
LAW = "this is the stationary law of the visited states"
BARE = {"optimal_values": None, "best_return": None, "policies": None, f"{METHOD}.stationary": None}


def claiming(verdict, proof):
    return {f"{METHOD}.verdict": verdict, PROOF: proof}


def one_state(*pairs, **method):
    """Edits that make a task of one state. Each pair is (features, reward, discount)."""
    model = {
        "states": ["s"],
        "pairs": [[0, "a", f"1/{len(pairs)}", [[j, str(x)] for j, x in enumerate(row) if x]] for row, *_ in pairs],
        "width": len(pairs[0][0]),
        "outcomes": [[pair, 0, "1", str(reward), str(gamma), False] for pair, (_, reward, gamma) in enumerate(pairs)],
        "start": ["1"],
        "time_limit": None,
        "weighting": None,
    }
    entry = {"method": "q-learning", "epsilon": None, "stationary": None, "verdict": None, "proof": None}
    return BARE | {"model": model, "pivots": [0], METHOD: entry | {"fixed_points": [], "complete": False} | method}


def point_at(coordinates, policy, stability=None):
    return {"sliding": False, "point": array(coordinates), "stability": stability, "policies": [[policy, None]]}


RAY = stored("ray", PROOF)
ONE_WEIGHT = {"kind": "pairs", "weights": array([1])}
# With the features 1 and 2 and the discount 5/6, the second action has C = (3 · 2 · 5/6 − 5)/2 = 0.
SINGULAR = ([1], 0, "5/6"), ([2], 0, "5/6")
DECAYING = {"kind": "ray", "policies": [[0]], "centre": array([0]), "scale": "1", "rate": "-1/2", "held": 0}
DECAYING |= {"direction": array([1]), "inverse": array([[-1]]), "radius": "1/100"}
FORGERIES = [
    ("pairs", {"model.outcomes.3.2": "0"}, "every probability is positive"),
    ("pairs", {"model.outcomes.3.2": "1/3"}, "each pair's outcomes sum to 1"),
    ("pairs", {"model.outcomes.0.4": "11/10"}, "every discount lies in [0, 1]"),
    ("pairs", {"model.start": ["3/2", "-1/2"]}, "the start is a distribution"),
    ("pairs", {"model.weighting": ["1", "1", "1", "-1"]}, "no given weight is negative"),
    ("pairs", {"model.outcomes.0.1": 0, "model.outcomes.1.1": 0}, "every visited state leads to every other"),
    ("pairs", {"pivots": [0]}, "these columns are a basis for the pairs that are updated"),
    (
        "pairs",
        {"pivots": [0], "model.weighting": ["1", "1", "1", "0"]},
        "the pairs that are updated span all the features",
    ),
    ("pairs", {f"{METHOD}.stationary": array([1, 1], 2)}, LAW),
    ("pairs", {f"{METHOD}.stationary": array([3, 4])}, LAW),
    ("pairs", {"model.pairs.0.2": "1", "model.pairs.1.2": "0"}, "the behaviour takes every action"),
    ("limits", {f"{METHOD}.epsilon": "0"}, "0 < ε ≤ 1, and no weighting is given"),
    # Returns.
    ("pairs", {f"{POINT}.policies.0.1": array([1, 0])}, "v = Π(r + Kv)"),
    ("pairs", {"optimal_values": array([1, 0])}, "r + Kv ≤ v"),
    ("pairs", {"optimal_values": array([9, 9])}, "the pairs with r + Kv = v make a policy that ends"),
    ("common", {"policies": 3}, "this many policies are representable"),
    ("common", {"best_return": "1"}, "it is the best"),
    # Maximum norms.
    ("pairs", {f"{PROOF}.weights": array([-1, -1])}, "w > 0"),
    ("pairs", {f"{PROOF}.weights": array([1, 2])}, "Kμ < |Φ|w for each pair that has a feature"),
    ("ray", claiming("converges", PAIRS), "each pair has at most one feature"),
    (
        "pairs",
        {"model.width": 3, **{f"model.pairs.{p}.3": [[p // 3, "1"], [2, "1"]] for p in range(4)}},
        "RRᵀ is diagonal",
    ),
    (
        "pairs",
        one_state(([1], 0, "1/2"), ([-1], 0, "1/2"), method="lspi", verdict="converges", proof=ONE_WEIGHT),
        "no feature is negative",
    ),
    ("ray", claiming("converges", PAIRS | {"kind": "flow"}), "each row is dominant"),
    ("ray fitted", claiming("converges", PAIRS | {"kind": "fit"}), "each row is dominant"),
    ("pairs bounded", {f"{METHOD}.verdict": "converges"}, "the proof gives this verdict"),
    # Quadratic distances.
    ("sliding", {f"{METHOD}.verdict": "converges"}, "the proof gives this verdict"),
    ("bounded", {f"{METHOD}.verdict": "converges"}, "the proof gives this verdict"),
    ("common", {f"{PROOF}.matrix": array([[1, 1], [0, 1]])}, "P is symmetric and positive definite"),
    ("common", {f"{PROOF}.matrix": array([[1, 1], [1, 1]])}, "P is symmetric and positive definite"),
    ("ray", claiming("converges", {"kind": "common", "matrix": UNIT, "products": []}), FALLS),
    ("cycle", claiming("converges", {"kind": "common", "matrix": UNIT, "products": []}), FALLS),
    ("sector", {f"{PROOF}.multipliers.denominator": "1"}, FALLS),
    ("bounded", {f"{PROOF}.products": [], f"{PROOF}.matrix": UNIT}, FALLS),
    ("s-procedure", {f"{PROOF}.products": []}, FALLS),
    ("bounded", {f"{PROOF}.products.0.1.0.2": "-1"}, "no multiplier is negative"),
    ("bounded", {f"{PROOF}.products.0.1.0.0": ["0", "1"]}, CONE),
    ("bounded", {f"{PROOF}.products.0.1.0.0": None}, CONE),
    (
        "pairs",
        one_state(([1], 1, 0), verdict="converges")
        | {PROOF: {"kind": "s-procedure", "matrix": array([[1]]), "products": [], "centre": array([2])}},
        "the update is 0 at the centre, on each cone that has it",
    ),
    # Rays and cycles.
    ("ray", {f"{PROOF}.centre": array([1, 1])}, "Ec + e = 0"),
    ("ray", {f"{PROOF}.rate": str(Fraction(RAY["rate"]) + Fraction(1, 10**30))}, "an eigenpair lies within the radius"),
    ("ray", {f"{PROOF}.inverse": array([[0, 0], [0, 0]])}, "an eigenpair lies within the radius"),
    ("pairs", one_state(([1], 0, "1/2"), verdict="diverges", proof=DECAYING), "μ > 0"),
    (
        "pairs",
        one_state(([1], 0, 1), ([2], 0, 1), verdict="diverges")
        | {PROOF: DECAYING | {"policies": [[1]], "rate": "1/2", "direction": array([-1]), "inverse": array([[1]])}},
        "v points into each cone",
    ),
    ("ray", {f"{PROOF}.scale": "1/1000"}, "the start is in each cone"),
    ("cycle", {f"{PROOF}.points.0": array([0, 0])}, "no point of the cycle is on a tie"),
    ("cycle", {f"{PROOF}.points.0": stored("cycle", f"{PROOF}.points.1")}, "the greedy policy changes"),
    ("cycle", {f"{PROOF}.points.0.denominator": "1"}, LEADS),
    ("cycle", {f"{METHOD}.method": "lspi", f"{METHOD}.fixed_points": []}, LEADS),
    ("cycle lspi", claiming("converges", {"kind": "policy-graph"}), "the proof gives this verdict"),
    ("limits lspi", claiming("converges", {"kind": "policy-graph"}), "the proof gives this verdict"),
    (
        "pairs",
        one_state(*SINGULAR, method="lspi", verdict="bounded", proof={"kind": "policy-graph"}),
        "every policy that is reached has a regular C",
    ),
    # Fixed points.
    ("common", {f"{POINT}.point": array([2, 2])}, "Cx + b = 0"),
    ("common", {f"{POINT}.policies.0.0": [1, 2]}, "each policy is greedy at the point"),
    (
        "pairs",
        one_state(*(([x], 0, 0) for x in (1, 2, 3)), epsilon="1/2", fixed_points=[point_at([0], [1])]),
        "the first policy is representable",
    ),
    (
        "pairs",
        one_state(*SINGULAR, method="lspi", fixed_points=[point_at([0], [0], "stable")]),
        "each greedy policy has a regular C",
    ),
    (
        "pairs",
        one_state(
            ([1], 0, 1), ([2], 0, 1), fixed_points=[point_at([0], [0], {"matrix": array([[1]]), "products": []})]
        ),
        FALLS,
    ),
    (
        # At x = 1 the second action is greedy, with A = 2, C = −4 and b = 4. So E = −2.
        "pairs",
        one_state(([-1], -4, 1), ([2], 0, 0), method="fitted-q")
        | {"model.weighting": ["1", "1/4"], f"{METHOD}.fixed_points": [point_at([1], [1], {})]},
        "E + 2I is regular",
    ),
    ("limits", {f"{METHOD}.fixed_points.1": stored("limits", POINT)}, "the fixed points are distinct"),
    ("limits", {f"{METHOD}.fixed_points.1.stability": None}, "two fixed points are stable"),
    ("common", {f"{METHOD}.fixed_points": []}, "the limit is listed"),
    ("undecided", {f"{METHOD}.fixed_points": [], f"{METHOD}.complete": True}, "every fixed point is listed"),
    (
        "pairs",
        one_state(*SINGULAR, fixed_points=[point_at([0], [0])], complete=True),
        "no singular C has a solution",
    ),
    ("sliding", {f"{POINT}.weight": ["1/2", "2/3"]}, "the polynomial has a root w in the interval, and 0 < w < 1"),
    (
        "sliding",
        {f"{POINT}.normal": ["-1", "0"]},
        "h is a wall between the two cones, and the point is strictly within their others",
    ),
    ("sliding", {f"{POINT}.point": array([[0, 0], [-60, 72]])}, BLEND),
    ("sliding", {f"{POINT}.stability": "unstable"}, "the sliding point has this stability"),
    ("limits", {f"{METHOD}.fixed_points.2.stability": "stable"}, "the sliding point has this stability"),
]


@pytest.mark.parametrize(("name", "changes", "condition"), FORGERIES, ids=[row[2] for row in FORGERIES])
def test_a_forgery_is_rejected_for_its_fault(name, changes, condition):
    outcome = verify.recheck(edited(stored(name), changes))
    assert not outcome.valid and outcome.reason.endswith(f"it is not true that {condition}")


def test_every_condition_has_a_forgery():
    assert set(conditions_of(control_checker)) == {condition for *_, condition in FORGERIES}


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("sliding", {PROOF: {"kind": "sector", "matrix": UNIT, "multipliers": array([1, 1])}}),  # the field jumps
        ("sliding", {PROOF: PAIRS | {"kind": "flow"}}),
        ("sliding", {f"{METHOD}.complete": True}),
        ("flow", {f"{PROOF}.kind": "fit"}),  # that test is of fitted steps only
        ("common", {f"{METHOD}.method": "lspi"}),
        ("common", {f"{METHOD}.method": "sarsa"}),
        ("cycle", {f"{METHOD}.method": "q-learning", f"{METHOD}.fixed_points": []}),
        ("bounded", {f"{PROOF}.kind": "common"}),
        ("ray", {f"{PROOF}.policies": RAY["policies"] * 2}),
        ("pairs", {f"{POINT}.policies.0.0": [1, 2]}),  # pair 1 is in the class of pair 0
        ("pairs", {f"{PROOF}.more": 1}),
    ],
)
def test_a_proof_that_does_not_suit_the_method_is_malformed(name, changes):
    with pytest.raises(verify.InputError, match="not a well-formed certificate"):
        verify.recheck(edited(stored(name), changes))
