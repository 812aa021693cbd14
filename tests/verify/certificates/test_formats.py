"""Certificates of version 0.2.0 recheck without misleading, and today's are about the directions that runs enter."""

import json
from pathlib import Path

import pytest
from planted_certificates import edited
from space_reference import BIAS, ONE_STEP, centred, error, heavy_ball, random_rule, sleeping, sparse_model

import verify
from verify.certificates import checker

# Each line has a model file, its certificate and what `recheck` then verified. Never regenerate them.
LINES = (Path(__file__).parent / "stored" / "release-0.2.0.jsonl").read_text(encoding="utf-8").splitlines()
STORED = {case["name"]: case for case in map(json.loads, LINES)}
DOUBTED = "may hold directions which no run enters"
MISLEADING = {
    "check heavy ball": ("are marginal", DOUBTED),
    "check sleeping": ("are unstable", DOUBTED),
    "check one step": ("are marginal", DOUBTED),
    "steps heavy ball": ("no constant step", DOUBTED),
    "steps counting": ("no constant step", "so runs may settle"),
    "steps bombing": ("the largest step is 0", DOUBTED),
    "range one step": ("are marginal", DOUBTED),
}


def rechecked(name):
    outcome = verify.recheck(STORED[name]["certificate"], verify.from_dict(STORED[name]["model"]))
    assert outcome.valid, outcome.reason
    assert len(outcome.verified) == len(STORED[name]["verified"])
    return outcome


def test_every_format_of_that_release_is_stored():
    formats = {case["certificate"]["format"] for case in STORED.values()}
    assert formats == {"tdverify-certificate/2", "tdverify-steps-certificate/1", "tdverify-range-certificate/1"}


@pytest.mark.parametrize("name", sorted(STORED.keys() - MISLEADING.keys() - {"range misnamed"}))
def test_a_stored_claim_that_holds_of_runs_is_verified_as_it_was(name):
    renamed = "the directions of its updates", "the vectors that its updates are built from"
    assert list(rechecked(name).verified) == [line.replace(*renamed) for line in STORED[name]["verified"]]


@pytest.mark.parametrize("name", MISLEADING)
def test_a_stored_claim_about_too_large_a_space_says_so(name):
    claim, doubt = MISLEADING[name]
    lines = [line for line in rechecked(name).verified if claim in line]
    assert lines and all(doubt in line for line in lines)


def test_a_parameter_that_varies_is_not_named_with_a_value():
    outcome = rechecked("range misnamed")
    assert "beta=0" not in str(outcome)
    assert all(line.startswith("ETD-BETA:beta=t, for") for line in outcome.verified[1:])


@pytest.mark.parametrize(
    ("document", "method", "ranks"),
    [
        (BIAS, heavy_ball, "4 of 6"),
        (BIAS, centred, "2 of 4"),
        (BIAS, sleeping, "2 of 4"),
        (ONE_STEP, "residual-gradient", "1 of 2"),
    ],
)
def test_a_converging_run_is_certified_stable(document, method, ranks):
    model = verify.from_dict(document)
    verified = "\n".join(verify.recheck(verify.certify(verify.check(model, methods=[method])), model).verified)
    assert f"the directions that its runs can enter have rank {ranks}\n" in verified
    assert "the mean dynamics are stable\n" in verified
    verified = "\n".join(verify.recheck(verify.certify(verify.region(model, "discount", methods=[method]))).verified)
    assert "are stable" in verified and DOUBTED not in verified


def test_a_weight_that_runs_do_move_cannot_be_left_out_of_w():
    certificate = verify.certify(verify.check(verify.from_dict(BIAS), methods=[sleeping]))
    terms = certificate["methods"]["sleeping"]["rule"]["terms"]
    (place,) = (at for at, term in enumerate(terms) if term == ["*", "0", "reward"])
    # The mean of r − 1/2 is 0, so C and b stay as they are, but single steps now wake the weight.
    forged = edited(certificate, {f"methods.sleeping.rule.terms.{place}": ["-", "reward", "1/2"]})
    assert verify.recheck(forged).reason.endswith("it is not true that the basis spans every row")


def test_a_cycle_that_amplifies_only_an_unmoved_weight_proves_nothing():
    def bombing(memory, step):
        follow_on = step.discount * step.previous_ratio * memory["F"] + step.interest
        theta = memory["theta"] + step.step_size * error(step, memory["theta"]) * step.features
        return {"F": follow_on, "theta": theta, "bomb": memory["bomb"] + step.step_size * follow_on * memory["bomb"]}

    rule = verify.rule(bombing, weights={"theta": "vector", "bomb": "scalar"}, traces={"F": "scalar"})
    assert verify.predict("theta-2theta", methods=[rule]).methods["bombing"].largest_step is None
    old = STORED["steps bombing"]["certificate"]
    forged = edited(old, {"format": "tdverify-steps-certificate/2", "methods.bombing.mean": None})
    assert verify.recheck(forged).reason.endswith("the determinant of one trip grows without bound")


def test_the_checker_finds_the_same_w_as_the_library():
    for seed in range(40):
        model = sparse_model(seed)
        result = verify.check(model, methods=[random_rule(seed), ["td", "etd", "tdc", "htd"][seed % 4]])
        certificate = verify.certify(result)
        assert verify.recheck(certificate, model).valid, seed
        read = checker.Certificate(certificate)
        read.check_model()
        for key, node in read.root["methods"].members(1, 2).items():
            mean = checker.Mean(checker.Rule(node["rule"]), read.model)
            assert len(mean.entered(mean.size)) == result.methods[key].rank, (seed, key)


def test_a_range_is_certified_where_the_search_for_w_divides_by_the_parameter():
    assert verify.recheck(verify.certify(verify.region(sparse_model(349), "discount", methods=["tdc"]))).valid


@pytest.mark.parametrize("method", ["td", "tdrc"])
def test_a_method_that_never_updates_is_not_verified_as_plainly_stable(method):
    """With no features TDRC still has the term −βw, but w stays at 0."""
    model = verify.from_dict(BIAS | {"features": [[0], [0]]})
    regions = verify.region(model, "discount", methods=[method])
    assert {x.verdict.stability for x in regions.methods[method].regions} == {"never updated"}
    for result in (verify.check(model, methods=[method]), regions):
        (line,) = (line for line in verify.recheck(verify.certify(result)).verified if "are stable" in line)
        assert "are stable, but only because it never updates" in line
