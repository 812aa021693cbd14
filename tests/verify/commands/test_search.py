"""`search`, from its claims to its file."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
import reference

import verify
from verify.searching import hunting, shrinking
from verify.searching.families import CandidateFamily, Limits, Shape

SMALLEST = {"states": 2, "actions": 2, "features": 1}


@pytest.fixture(autouse=True)
def short_batches(monkeypatch):
    monkeypatch.setattr(hunting, "PATIENCE", 1)
    monkeypatch.setattr(hunting, "_LARGEST_BATCH", 1 << 14)
    monkeypatch.setattr(shrinking, "_MOST_MUTANTS", 1 << 12)


def search(where, **options):
    return verify.search(where, **{"seconds": 600} | options)


@pytest.mark.parametrize(
    ("claims", "options", "size"),
    [
        (["td=unstable"], [], (2, 2)),
        (["td=unstable"], ["--on-policy", "--state-lambda"], (2, 1)),
        (["td:lambda=0=stable", "td:lambda=1/2=unstable"], ["--features", 1], (3, 2)),
        (["error(etd) > error(td)"], [], (2, 2)),
        (["tdrc=unstable", "tdc=stable"], [], (2, 2)),
        (["tree-backup=unstable"], ["--action-values"], (2, 2)),
    ],
)
def test_the_known_counterexamples_are_found(tdverify, tmp_path, claims, options, size):
    path, where = tmp_path / "found.yaml", [part for claim in claims for part in ("--where", claim)]
    status, output, _ = tdverify("search", *where, *options, "--seconds", 600, "--output", path)
    assert status == 0 and "1 feature." in output
    model = verify.load(path)
    assert (model.to_dict()["states"], model.to_dict()["actions"]) == size
    assert all(claim in model.description for claim in claims)
    assert tdverify("check", path, *(part for claim in claims for part in ("--expect", claim)))[0] == 0


def test_a_certificate_of_the_model_is_true(tdverify, tmp_path):
    claims = ["--where", "tdrc=unstable", "--where", "tdc=stable", "--states", 2, "--features", 1]
    assert tdverify("search", *claims, "--seconds", 600, "--certificate", tmp_path / "found.json")[0] == 0
    status, output, _ = tdverify("recheck", tmp_path / "found.json")
    assert status == 0 and "dynamics are unstable" in output and "dynamics are stable" in output


def test_the_model_is_shrunk_and_diverges_by_an_independent_count():
    found = search("td=unstable", **SMALLEST)
    document = found.model.to_dict()
    assert all(row.keys() == {"state", "action", "next"} for row in document["transitions"])
    assert document["lambda"] == 0 and max(abs(Fraction(row[0])) for row in document["features"]) <= 3
    assert reference.quantities(document, [0, 1])["td"][0][0, 0] > 0


def test_a_seed_gives_one_model_on_any_executor_and_no_thread_is_left():
    before = threading.active_count()
    first = search("td=unstable", seed=3)
    assert threading.active_count() == before
    with ThreadPoolExecutor(5) as pool:
        assert search("td=unstable", seed=3, executor=pool).to_dict() == first.to_dict()


def test_limits_on_the_family_hold():
    found = search("td=unstable", deterministic_target=True, discount="0.99", lambda_="1/4", largest=3, **SMALLEST)
    document = found.model.to_dict()
    assert (Fraction(document["discount"]), Fraction(document["lambda"])) == (Fraction(99, 100), Fraction(1, 4))
    assert all(sorted(row) == [0, 1] for row in document["target"])
    assert all(Fraction(x).denominator <= 3 for row in document["behavior"] + document["features"] for x in row)


@pytest.mark.parametrize("key", ["features", "behavior"])
def test_a_fixed_model_changes_only_where_it_may(key):
    original = verify.load("theta-2theta").to_dict()
    document = search("td=stable", model="theta-2theta", vary=key).model.to_dict()
    assert {x for x in document if document[x] != original.get(x)} == {"name", "description", key}


def test_predicates_and_rules_of_ones_own():
    def update(memory, step):
        error = step.reward + (step.next_discount * step.next_features - step.features) @ memory["theta"]
        return {"theta": memory["theta"] + step.step_size * min(2, step.ratio) * error * step.features}

    def has_values(result):
        return result.true_values[0] > 1

    found = search(["mine=unstable", has_values], methods=[verify.rule(update, name="mine")], **SMALLEST)
    assert found.result.methods["mine"].stability == "unstable" and has_values(verify.check(found.model))
    assert found.claims == ("mine=unstable", "has_values holds")
    with pytest.raises(ZeroDivisionError):
        search(lambda result: 1 / 0, **SMALLEST)


def test_only_an_exact_and_complete_search_says_that_none_exists(tdverify, tmp_path):
    path, fixed = tmp_path / "none.yaml", ["--model", "theta-2theta", "--features", 1, "--largest", 1]
    status, output, _ = tdverify("search", "--where", "etd=unstable", *fixed, "--seconds", 600, "--output", path)
    assert status == 3 and "none exists among them" in output and not path.exists()
    status, output, _ = tdverify("search", "--where", "etd=unstable", "--seconds", 0.2, "--json")
    outcome = json.loads(output)
    assert status == 3 and not (outcome["found"] or outcome["exhaustive"] or outcome["finished"])
    assert "does not show that none exists" in str(verify.search("etd=unstable", seconds=0.01))


def test_the_full_list_finds_what_the_screen_cannot_see():
    # Every reward is 10⁻²⁰, so the errors are too small to stand out from rounding.
    document = verify.load("theta-2theta").to_dict()
    document["transitions"] = [row | {"reward": "1e-20"} for row in document["transitions"]]
    found = search("error(etd) > 0", model=verify.from_dict(document), features=1, largest=1)
    assert 0 < found.result.methods.etd.error < 1e-30


def test_a_state_can_be_left_out():
    small, large = CandidateFamily(Shape(2, 1, 1), Limits()), CandidateFamily(Shape(3, 1, 1), Limits())
    candidate = tuple(large.drawn(np.random.default_rng(0), 1)[:, 0])
    features = large.document(candidate)["features"]
    parts = [small.document(part)["features"] for part in small.parts_of(large, candidate)]
    assert parts == [features[:at] + features[at + 1 :] for at in range(3)]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--where", "td"], "METHOD=VERDICT"),
        (["--where", "tdd=stable"], "no method"),
        (["--where", "all=stable"], "one method"),
        (["--where", "differential-td=stable"], "criterion: average"),
        (["--where", "td:lambda=2=stable"], "between 0 and 1"),
        (["--states", "4:2"], "states: give"),
        (["--seconds", "nan"], "positive"),
        (["--seed", "-1"], "seed"),
        (["--vary", "features"], "--model"),
        (["--model", "baird", "--vary", "rewards"], "cannot be searched"),
        (["--model", "baird", "--action-values"], "stays fixed"),
        (["--model", "baird", "--on-policy", "--vary", "behavior"], "fixes the behavior"),
        (["--model", "unit-interval"], "finite"),
        (["--lambda", "0", "--state-lambda"], "both"),
        (["--output", "no/such/folder.yaml"], "no such folder"),
        (["--output", "."], "it is a folder"),
    ],
)
def test_bad_input_is_refused_before_the_search(tdverify, arguments, complaint):
    status, _, errors = tdverify("search", "--where", "td=unstable", *arguments)
    assert status == 2 and complaint in errors
