"""Certificates of `predict`: real ones recheck, and each condition of their checker stops a forgery."""

import json
import random
from fractions import Fraction

import pytest
import sympy
from planted_certificates import array, bare, broken_conditions, conditions_of, edited, rule_of, span, strings
from random_models import varied_document

import verify
from theorems.methods.library import RULES
from verify.certificates import steps_checker
from verify.cli.main import main

HALF = "1/2"
COIN = [(0, 0, HALF, 2, HALF), (0, 0, HALF, 0, HALF)]


def planted(change, edges=COIN, traces=None, **further):
    """θ′ = θ + α · change · θ, with one feature that is 1."""
    size = 1 + max(edge[0] for edge in edges)
    certificate = bare(edges, stationary=array([1] * size, size), **further)
    del certificate["traces"]
    step = ("*", ("*", "step_size", change), ("*", ("@", "features", "theta"), "features"))
    moments = {"starts": [[0, s] for s in range(size)], "steps": [], "modes": [0] * size, "span": span([0], [[1]])}
    moments |= {"ignored": [], "stable": [], "unstable": [], "neutral": None}
    method = {"rule": rule_of({"theta": ("+", "theta", step)}, traces or {}), "lambda": None, "discount": None}
    methods = {"m": method | {"mean": None, "moments": moments, "cycles": []}}
    changes = {"format": steps_checker.Certificate.FORMAT, "methods": methods, "model.features": [["1"]] * size}
    return edited(certificate, changes)


def in_format_1(certificate):
    return certificate | {"format": "tdverify-steps-certificate/1"}


def claiming(certificate, **keys):
    return edited(certificate, {f"methods.m.moments.{key}": value for key, value in keys.items()})


def stable(low, high, *polynomial):
    return [{"low": str(low), "high": str(high), "matrices": strings([[[[p]]] for p in polynomial])}]


def unstable(step, p=-1, rate=1):
    return [{"step": str(step), "rate": str(rate), "matrix": strings([[[p]]]), "mode": 0, "vector": ["1"]}]


def cycling(certificate, **keys):
    """From F = 1, the first edge doubles F + 1 on each trip."""
    cycle = {"step": "1/10", "start": [0, 0], "lead": [0], "cycle": [0], "orders": [["1", 0], ["2", 0]]}
    cycle |= {"traces": [["-1", "2"]]} | keys
    return edited(certificate, {"methods.m.moments": None, "methods.m.cycles": [cycle]})


def batched(certificate, batch):
    certificate = edited(certificate, {"methods.m.batch": batch, "methods.m.moments.modes": [0]})
    for key in ("starts", "steps"):
        del certificate["methods"]["m"]["moments"][key]
    return certificate


def kicked(period, excess):
    """With α = 1/2, θ is halved on all steps but the last of a period. Over the period it gains 1 + excess/2^period."""
    return planted(("where", ("%", "time", period), -1, 2**period - 2 + excess))


# θ is multiplied by 1 − 2α or by 1, so its mean square by 1 − 2α + 2α². That is below 1 for 0 < α < 1.
FLIP = planted(("-", 0, "ratio"))
REMEMBERING = planted(("-", 0, "previous_ratio"))
DOUBLING = planted(("-", 0, "F"), traces={"F": ("+", ("*", "ratio", "F"), 1)})
IMPLICIT = planted(("/", ("-", 0, "ratio"), ("+", 1, ("*", "step_size", "ratio"))))
SWAP = [(0, 1, 1, 1, 1), (1, 0, 1, 1, 1)]


def averaged(change):
    """Two features. Both are 1 in one state, and only the first in the other. The second weight goes its own way."""
    change = ("*", ("*", "step_size", change), "features")
    return edited(
        planted(0, SWAP, criterion="average"),
        {
            "average_reward": {"value": "0", "law": array([1, 1], 2)},
            "model.features": [["1", "1"], ["1", "0"]],
            "methods.m.rule": rule_of({"theta": ("+", "theta", change)}, {}),
            "methods.m.moments.span": span([0, 1], [[1, 0], [0, 1]]),
        },
    )


DIFFERENCES = averaged(("@", ("-", "next_features", "features"), "theta"))
DRIFTING = edited(
    averaged("reward"), {"model.edges.0.4": "1", "model.edges.1.4": "-1", "true_values": array([1, -1], 2)}
)
LISTED, FALLS = (
    "every situation that runs reach is listed",
    "the form falls on average, at every step size in the range",
)
GROWS, GOES_ON = "the form grows by at most the rate, on average", "the edge goes on from there, and keeps the traces"
LINEAR, NEUTRAL = "every step is defined, and linear in the weights", "no step changes this direction"
NEXT_TERM, NEVER_0 = "a trip takes each sequence to its next term", "no step has determinant 0"
DEFINED, WEIGHTED = "the rule is defined at that step", "some state has a positive weight"
PROPORTIONAL = "each step is α times an increment, and no trace holds α"
TRUTHS = [
    (claiming(FLIP, stable=stable(0, "99/100", 1), unstable=unstable(1)), "the largest step lies from 0.99 to 1"),
    (claiming(FLIP, stable=stable("1/3", "1/3", 5)), "the constant step 1/3 is mean-square stable"),
    (claiming(FLIP, stable=stable("1/4", HALF, 1, 3) + stable(0, "1/5", 1)), "step from 0.25 to 0.5 is mean-square"),
    (claiming(FLIP, unstable=unstable(2, rate=5)), "the constant step 2 is not mean-square stable"),
    (claiming(REMEMBERING, steps=[[0, 0], [0, 1]], modes=[0] * 3), None),
    (claiming(DIFFERENCES, ignored=[["1", "0"]], modes=[0, 1], unstable=[]), None),
    (claiming(DIFFERENCES, neutral={"side": "right", "vector": ["1", "0"]}), "leaves no constant step"),
    # In batches of B, FLIP multiplies the mean square by 1 − 2α + (1 + 1/B)α².
    (
        batched(claiming(FLIP, stable=stable(0, "149/100", 1), unstable=unstable("3/2")), 3),
        "with batches of 3, the largest step lies from 1.49 to 1.5",
    ),
    (claiming(IMPLICIT, stable=stable(0, 1, 1) + stable(1, "inf", 1)), "every constant step is mean-square stable"),
    (claiming(planted(("-", 0, "step_size")), stable=stable("1/9", "7/5", 1)), "step from 1/9 to 1.4 is mean-square"),
    *((claiming(kicked(n, -1), stable=stable(HALF, HALF, 1)), "0.5 is mean-square stable") for n in (3, 100)),
    *((claiming(kicked(n, 1), unstable=unstable(HALF)), "0.5 is not mean-square stable") for n in (3, 100)),
    (cycling(DOUBLING), "so the largest step is 0"),
]
FORGERIES = [
    (FALLS, claiming(FLIP, stable=stable(0, 1, 1))),
    (FALLS, claiming(FLIP, stable=stable(1, 1, 1))),
    (FALLS, claiming(FLIP, stable=stable("1/4", HALF, -1, 1))),
    (FALLS, batched(claiming(FLIP, stable=stable(0, "3/2", 1)), 3)),
    (FALLS, batched(claiming(FLIP, stable=stable(0, "149/100", 1)), 2)),
    (FALLS, claiming(FLIP, stable=stable(HALF, "inf", 1))),
    (FALLS, claiming(planted(("-", 0, "step_size")), stable=stable("1/9", "3/2", 1))),
    # θ is multiplied by 1 − α/(1 − α)², which is in order at both ends of the range and has a pole between them.
    (FALLS, claiming(planted(("/", -1, ("*", *[("-", 1, "step_size")] * 2))), stable=stable("1/10", 4, 1))),
    *((FALLS, claiming(kicked(n, 0), stable=stable(HALF, HALF, 1))) for n in (3, 100)),
    (FALLS, claiming(kicked(3, -1), stable=stable(0, HALF, 1))),
    *((GROWS, claiming(kicked(n, -1), unstable=unstable(HALF))) for n in (3, 100)),
    (GROWS, batched(claiming(FLIP, unstable=unstable("149/100")), 3)),
    (DEFINED, claiming(planted(("/", -1, ("-", 1, "step_size"))), unstable=unstable(1))),
    ("the rule needs no past", batched(REMEMBERING, 2)),
    (WEIGHTED, edited(batched(FLIP, 2), {"model.weighting": ["0"], "stationary": None})),
    (PROPORTIONAL, cycling(planted(("*", "step_size", "F"), traces={"F": ("+", ("*", "ratio", "F"), 1)}))),
    ("the last P is positive definite", claiming(FLIP, stable=stable(2, 3, -1))),
    (LISTED, claiming(REMEMBERING, stable=stable(1, 1, 1))),
    (
        LISTED,
        claiming(planted(-1, [(0, 1, 1, 1, 0), (1, 0, 1, 1, 0)]), starts=[[0, 0]], modes=[0], stable=stable(1, 1, 1)),
    ),
    (GROWS, claiming(FLIP, unstable=unstable("99/100"))),
    (GROWS, claiming(FLIP, unstable=unstable(2, rate="51/10"))),
    (GROWS, claiming(REMEMBERING, unstable=unstable(9))),
    ("the quadratic form is negative", claiming(FLIP, unstable=unstable(HALF, p=1))),
    ("the basis spans every row", claiming(FLIP, span=span([], []))),
    ("the pivot columns are independent", planted(0)),
    ("a run can start here", claiming(FLIP, starts=[[1, 0]])),
    (
        GOES_ON,
        claiming(
            planted(-1, [(0, 1, 1, 1, 0), (1, 0, 1, 1, 0)]), starts=[[0, 1]], steps=[[0, 1], [0, 0]], modes=[0] * 3
        ),
    ),
    (GOES_ON, claiming(planted("previous_ratio", cuts=[0, None], start=["1"]), steps=[[0, 0]], modes=[0, 0])),
    (LINEAR, planted(("@", "features", "theta"))),
    (LINEAR, planted(("/", 1, "ratio"))),
    (LINEAR, in_format_1(planted("step_size"))),
    (LINEAR, planted(("-", "F", 1), traces={"F": ("@", "features", "theta")})),
    (NEUTRAL, claiming(FLIP, neutral={"side": "right", "vector": ["1"]})),
    (NEUTRAL, claiming(DIFFERENCES, neutral={"side": "left", "vector": ["1", "0"]})),
    ("no step reads u", claiming(averaged(("@", "features", "theta")), ignored=[["1", "0"]])),
    ("u shifts all values alike, and no more", in_format_1(claiming(DRIFTING, ignored=["0", "1"]))),
    ("the error cannot drift along u", claiming(DRIFTING, ignored=[["0", "1"]])),
    ("the sequences begin where the lead leaves the traces", cycling(DOUBLING, traces=[["-1", "4"]])),
    (NEXT_TERM, cycling(DOUBLING, orders=[["1", 0], ["3", 0]])),
    (NEXT_TERM, cycling(DOUBLING, lead=[1])),
    (NEVER_0, cycling(DOUBLING, step="1/7")),
    ("the determinant of one trip grows without bound", cycling(DOUBLING, lead=[1], cycle=[1], traces=[["1", "0"]])),
]


@pytest.mark.parametrize(("certificate", "claim"), TRUTHS)
def test_a_witness_worked_by_hand_passes(certificate, claim):
    outcome = verify.recheck(certificate)
    assert outcome.reason is None
    assert claim is None or any(claim in line for line in outcome.verified)


def test_a_shift_of_all_values_cannot_pass_for_instability():
    """Adding (1, 0) to θ adds 1 to both values. It is neutral in DIFFERENCES, while (1, −1) is in the other rule."""
    shift = claiming(DIFFERENCES, neutral={"side": "right", "vector": ["1", "0"]})
    assert verify.recheck(shift).verified[-1].endswith("is counted, though average reward ignores it")
    # The rewards keep the weights from coming to rest, so the error can drift along (1, −1).
    noisy = averaged(("+", ("@", ("+", ("*", 0, "features"), 1), "theta"), "reward"))
    summing = DRIFTING | {"methods": noisy["methods"]}
    real = claiming(summing, neutral={"side": "right", "vector": ["1", "-1"]})
    assert verify.recheck(real).verified[-1].endswith("no constant step mean-square stable")


@pytest.mark.parametrize(("condition", "certificate"), FORGERIES)
def test_a_forgery_is_rejected_for_its_fault(condition, certificate):
    outcome = verify.recheck(certificate)
    assert outcome.reason.endswith(f"it is not true that {condition}")
    assert not outcome.verified
    if condition not in (LINEAR, GOES_ON, DEFINED, WEIGHTED, PROPORTIONAL):  # past these, what follows has no meaning
        assert {text for _, text in broken_conditions(certificate, steps_checker)} == {condition}


def test_no_condition_lacks_a_forgery():
    assert set(conditions_of(steps_checker)) <= {condition for condition, _ in FORGERIES}


@pytest.mark.parametrize(
    "certificate",
    [
        claiming(FLIP, unstable=unstable(HALF, rate=HALF)),
        claiming(FLIP, unstable=unstable(0)),
        claiming(FLIP, stable=stable(HALF, 0, 1)),
        claiming(FLIP, stable=stable(-1, 0, 1)),
        claiming(FLIP, ignored=[["0"]]),
        claiming(FLIP, stable=stable(0, "inf", 1)),
        batched(FLIP, 0),
        edited(cycling(DOUBLING), {"methods.m.batch": 2}),
        in_format_1(kicked(3, 0)),
        planted(("/", -1, "time")),
        planted(("%", ("*", "time", "time"), 2)),
        planted(("%", "time", HALF)),
        edited(FLIP, {"methods.m.rule.copies": ["theta"]}),
        in_format_1(claiming(FLIP, ignored=["1"])),
        claiming(FLIP, neutral={"side": "left", "vector": ["0"]}),
        claiming(FLIP, steps=[[0, 0]], modes=[0, 0]),
        claiming(FLIP, extra=None),
        claiming(REMEMBERING, steps=[[0, 0]], modes=[1, 1], unstable=unstable(1)),
        claiming(DIFFERENCES, unstable=[unstable(1)[0] | {"matrix": strings([[[0, 1], [0, 0]]])}]),
        cycling(DOUBLING, orders=[["1", 0], ["-2", 0]]),
    ],
)
def test_a_witness_outside_the_format_is_malformed(certificate):
    with pytest.raises(verify.InputError, match="well-formed"):
        verify.recheck(certificate)


def test_definiteness_agrees_with_sympy():
    rng, seen = random.Random(0), set()
    for _ in range(150):
        size, rank = rng.randint(1, 4), rng.randint(1, 4)
        root = sympy.Matrix(size, rank, lambda *_: rng.randint(-2, 2))
        matrix = root * sympy.diag(*[rng.choice([1, 1, 1, -1]) for _ in range(rank)]) * root.T
        coefficients = (-matrix).charpoly().all_coeffs()
        expected = min(coefficients) > 0, min(coefficients) >= 0
        rows = [[int(x) for x in row] for row in matrix.tolist()]
        assert (steps_checker.is_positive(rows), steps_checker.is_positive(rows, False)) == expected
        seen.add(expected)
    assert len(seen) == 3


def test_collision_has_the_largest_step_of_the_reference(tmp_path, capsys):
    path = str(tmp_path / "steps.json")
    assert main(["predict", "collision", "--method", "etd", "--step-sizes", "1/32", "--certificate", path]) == 0
    assert main(["recheck", path, "--model", "collision"]) == 0
    out = capsys.readouterr().out
    assert "ETD: the constant step 0.03125 is not mean-square stable" in out
    assert "ETD: the largest step lies from 0.019893" in out
    assert main(["recheck", path, "--model", "collision", "--lambda", "1/3"]) == 1


def capped(memory, step):
    F = min(step.discount * step.previous_ratio * memory["F"] + step.interest, 3)
    error = step.reward + (step.next_discount * step.next_features - step.features) @ memory["theta"]
    return {"F": F, "theta": memory["theta"] + step.step_size * step.ratio * F * error * step.features}


def test_a_rule_with_no_linear_mean_is_certified():
    result = verify.predict("theta-2theta", methods=[verify.rule(capped, traces={"F": "scalar"})], step_sizes="9")
    outcome = verify.recheck(verify.certify(result), "theta-2theta")
    assert "min(" in outcome.rules[0]
    assert "rule 1: the constant step 9 is not mean-square stable" in outcome.verified


def test_a_method_keeps_its_own_settings_and_cannot_take_another_name():
    certificate = verify.certify(verify.predict("random-walk", methods=["td:lambda=0,discount=1/2"]))
    assert verify.recheck(certificate, "random-walk").valid
    certificate["methods"] = {"td": certificate["methods"].popitem()[1]}
    assert "is not the built-in method" in verify.recheck(certificate).reason


def test_what_predict_proves_on_random_models_rechecks(monkeypatch):
    monkeypatch.setattr("theorems.runs.unfolding.MAX_MODES", 60)
    monkeypatch.setattr("theorems.runs.sampled._SOME_ENTRIES", 1000)
    rng, grounds = random.Random(0), set()
    for name in [*RULES, *["etd"] * 8, *rng.choices(list(RULES), k=12)]:
        step = rng.choice(["0.01", "0.5", "4"])
        try:
            model = verify.from_dict(varied_document(rng) | rng.choice([{}, {"lambda": 0}]))
            result = verify.predict(model, methods=[name], step_sizes=step, steps=1, estimate=False)
        except (verify.InputError, verify.LimitError):
            continue
        found, outcome = result.methods[name], verify.recheck(json.loads(json.dumps(verify.certify(result))), model)
        assert outcome.valid, (outcome.reason, name, model.to_dict())
        said = "\n".join(outcome.verified)
        if found.ground != "no learning" and found.mean_square_stable is False:
            assert f"step {step} is not mean-square" in said or "no constant step" in said, (name, model.to_dict())
        if found.ground == "moments" and found.stable_up_to:
            assert Fraction(said.split("step up to ")[1].split()[0]) >= found.stable_up_to
        grounds.add(found.ground)
    assert grounds >= {"moments", "amplifying cycle", "unstable mean"}
