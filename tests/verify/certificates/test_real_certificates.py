"""What the writer emits rechecks, and what the checker then verifies is what `check` said."""

import json
import random
from fractions import Fraction
from pathlib import Path

import pytest
import sympy
from planted_certificates import system_with, system_with_gains
from random_models import distribution, random_models

import verify
from verify.models.model import example_files

CASES = sorted((Path(__file__).parents[2] / "cases").glob("*.json"))
FINITE, INFINITE = "unbounded with finite variance", "unbounded with infinite variance"


def rechecked_claims(model, target=None):
    """The kinds of claim in the model's certificate, once it is found true and in step with the verdicts."""
    result = verify.check(model, target=target)
    certificate, verdicts = verify.certify(result), result.to_dict()
    outcome = verify.recheck(certificate, model, target)
    assert outcome.valid, (outcome.reason, model.to_dict())
    claims = set()
    for name, method in certificate["methods"].items():
        if method:
            said, label = verdicts["methods"][name], name.upper()
            proviso = "" if said["rank"] else ", but only because it never updates"
            assert f"{label}: the mean dynamics are {said['stability']}{proviso}" in outcome.verified
            assert (f"{label}: C is negative definite" in outcome.verified) == said["negative_definite"]
            assert (f"{label}: C is not negative semidefinite" in outcome.verified) != said["negative_semidefinite"]
            assert (f"{label}: there is no fixed point" in outcome.verified) == (said["fixed_point"] is None)
            claims |= {(key, method[key]["claim"]) for key in ("definiteness", "stability", "fixed_point")}
    for name, trace in (certificate["traces"] or {}).items():
        if name == "cycle":
            assert ("the cycle of Proposition 3.1" in outcome.uncertified) == (trace is None)
            claims.add((name, trace and trace["claim"]))
        elif trace:
            said = verdicts["traces"][name]
            words = "bounded" if said["bounded"] else FINITE if said["finite_variance"] else INFINITE
            assert any(line.startswith(f"the {name.replace('_', '-')} trace is {words}") for line in outcome.verified)
            claims |= {(name, trace["claim"]), *((name, key) for key in ("pinning", "centres") if trace.get(key))}
    return claims


@pytest.mark.parametrize("name", sorted(set(example_files()) - {"unit-interval"}))
def test_every_finite_example_rechecks(name):
    model = verify.load(name)
    assert all(rechecked_claims(model, target) for target in model.targets)


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_every_case_rechecks(path):
    assert rechecked_claims(verify.from_dict(json.loads(path.read_text(encoding="utf-8"))["model"]))


def test_random_models_recheck():
    claims = set().union(*map(rechecked_claims, random_models(60, seed=6)))
    assert claims >= {
        *(("definiteness", claim) for claim in ("definite", "semidefinite", "not semidefinite")),
        *(("stability", claim) for claim in ("stable", "unstable")),
        *(("fixed_point", claim) for claim in ("one", "many")),
        *((trace, claim) for trace in ("eligibility", "follow_on") for claim in ("bounded", FINITE, INFINITE)),
        *(("cycle", claim) for claim in ("none", "escapes")),
    }


def planted_spectrum(rng):
    """A system whose C is similar to a few blocks, most of them on the imaginary axis, and its stability."""
    blocks = {
        "stable": [[[-1]], [[-2, 1], [0, -2]], [[-1, 3], [-3, -1]]],
        "marginal": [[[0]], [[0, 1], [0, 0]], [[0, 1], [-2, 0]], [[0, 3], [-1, 0]]],
        "unstable": [[[1]], [[Fraction(1, 1000), 1], [-1, 0]]],
    }
    kinds = rng.choices(list(blocks), weights=[2, 4, 1], k=rng.randint(1, 3))
    c = sympy.diag(*(sympy.Matrix(rng.choice(blocks[kind])) for kind in kinds))
    lower = sympy.Matrix(*c.shape, lambda i, j: rng.randint(-2, 2) if i > j else int(i == j))
    c = (lower * lower.T) * c * (lower * lower.T).inv() / rng.randint(1, 7)
    # With one state, C = 0 and b = 0, no step would move the weight.
    b = [rng.choice([0, 0, 1]) or int(c.rows == 1) for _ in range(c.rows)]
    model = system_with([[str(x) for x in row] for row in c.tolist()], b)
    return model, max(kinds, key=list(blocks).index)


def test_planted_spectra_recheck():
    rng, claims = random.Random(1), set()
    for _ in range(40):
        model, stability = planted_spectrum(rng)
        found = rechecked_claims(model)
        assert ("stability", stability) in found
        claims |= found
    assert claims >= {("stability", "marginal"), ("stability", "unstable"), ("fixed_point", "none")}


def planted_gains(rng):
    """Signed and neutral gains. Often states 0 and 1 hold a degenerate trace, which feeds the others."""
    n = rng.randint(2, 4)
    gains = [0, 0, Fraction(1, 2), 1, Fraction(3, 2), 2, 3, *rng.choice([[], [-1, -2, Fraction(-1, 2)]])]
    chain, matrix = [], []
    while len(chain) < n:
        p, a = distribution(rng, n, allow_zeros=False), rng.choices(gains, k=n)
        if sum(x * abs(y) for x, y in zip(p, a, strict=True)) < 1:
            chain.append(p)
            matrix.append(a)
    features = [[rng.randint(-1, 2), rng.choice([0, 1])] for _ in range(n)]
    if rng.random() < 0.5:
        for row in matrix:
            row[:2] = [0, 0]
        chain[0] = [Fraction(1, 4), *[Fraction(3, 4 * (n - 1))] * (n - 1)]
        matrix[0] = [3, *[0] * (n - 1)]
        # z(0) = 3 z(0) + φ(0) = a z(s) + φ(0) on every edge into 0, if the others are entered afresh with φ(s) = z(s).
        for s in range(1, n):
            chain[s] = chain[s] if s == 1 else [0, chain[s][0] + chain[s][1], *chain[s][2:]]
        matrix[1][0], features[1] = Fraction(1, 2), [-3 * x for x in features[0]]
        matrix[1][2:] = [Fraction(1, 2)] * (n - 2)
    return system_with_gains(chain, matrix, features)


def test_planted_gains_recheck():
    rng = random.Random(2)
    claims = set().union(*(rechecked_claims(planted_gains(rng)) for _ in range(60)))
    assert claims >= {
        *(("eligibility", claim) for claim in ("bounded", FINITE, INFINITE, "pinning", "centres")),
        *(("cycle", claim) for claim in ("none", "escapes", "degenerate", None)),
    }


def test_fractions_of_more_than_4300_digits_recheck():
    document = verify.load("theta-2theta").to_dict() | {"features": [[1], [-Fraction(7**1100, 3**1900 + 1)]]}
    model = verify.from_dict(document | {"discount": Fraction(11**1900, 11**1900 + 1), "lambda": Fraction(1, 13**800)})
    certificate = verify.certify(verify.check(model, exact=True))
    assert len(certificate["methods"]["etd"]["C"]["denominator"]) > 4300
    assert verify.recheck(certificate, model).valid
