"""Files of the right form whose data is false. Only Coq can tell."""

from dataclasses import replace

import pytest
from coq_batches import rejected_theorems
from flint import fmpq
from space_reference import BIAS, centred, heavy_ball, sleeping

import verify
from verify.proofs.proof import Theorem
from verify.proofs.terms import GRAMMAR
from verify.proofs.writer import proof_of

pytestmark = pytest.mark.needs("coqc")

# θ → 2θ, with rewards, a trace, and a second feature that repeats the first.
DOCUMENT = {
    "transitions": [
        {"state": state, "action": action, "next": action, "reward": 1 + state + action}
        for state in (0, 1)
        for action in (0, 1)
    ],
    "behavior": [["3/4", "1/4"], ["1/2", "1/2"]],
    "target": [[0, 1], [0, 1]],
    "features": [[1, 2], [2, 4]],
    "discount": "9/10",
    "lambda": "1/10",
}


def proof_about(methods=None, **changes):
    return proof_of(verify.check(verify.from_dict(DOCUMENT | changes), methods=methods))


def only(proof, theorem):
    return replace(proof, theorems=[theorem])


def named(proof, name):
    (theorem,) = (theorem for theorem in proof.theorems if theorem.name == name)
    return theorem


def changed(term, path, new):
    if not path:
        return new
    place, *rest = path
    return type(term)([*term[:place], changed(term[place], rest, new), *term[place + 1 :]])


def restated(proof, name, path, new):
    claim, witness = named(proof, name)
    return only(proof, Theorem(changed(claim, path, new), witness))


def spoiled(term, many_serve=False):
    """The term with each of its matrices and lists of indices made wrong in turn, and the path to that."""
    if isinstance(term, tuple) and term[0] == "Integers":
        zero = not any(map(any, term[2]))
        if term[2]:
            yield (), ("Integers", 1, [[int(zero)] * len(row) for row in term[2]])
    elif isinstance(term, list) and term and isinstance(term[0], int):
        yield (), [999] * len(term) if many_serve else [0 if index else 1 for index in term]
    elif isinstance(term, tuple | list):
        # Other pivots of a memory, or another edge, can be a true witness too. So these are put out of range.
        many_serve = many_serve or term[:1] in (("MemorySpans",), ("Move",))
        for place, part in enumerate(term):
            for path, new in spoiled(part, many_serve):
                yield (place, *path), changed(term, [place], new)


def assert_all_rejected(forgeries):
    outcomes = rejected_theorems(list(forgeries.values()))
    assert [label for label, rejected in zip(forgeries, outcomes, strict=True) if not rejected] == []


@pytest.fixture(scope="module")
def proof():
    return proof_about(["td", "etd", "retrace"])


@pytest.fixture(scope="module")
def proofs(proof):
    found = [proof, proof_about(features=[[1], [2]]), proof_of(verify.check("kolter", methods=["td"]))]
    found.append(proof_about([heavy_ball, sleeping], features=[[1, 2], [3, 6]], target=[[1, 0], [1, 0]]))
    found.append(proof_about([heavy_ball]))
    assert rejected_theorems(found) == [[]] * 5
    return found


def test_each_part_of_each_witness_matters(proofs):
    forgeries, kinds = {}, set()
    for number, proof in enumerate(proofs):
        for theorem in proof.theorems:
            for path, witness in spoiled(theorem.witness):
                forgeries[number, theorem.name, path] = only(proof, Theorem(theorem.claim, witness))
                kinds.add(witness[0])
    proof = proofs[0]
    by_hand = {
        "TD_is_unstable": [([3], fmpq(-1)), ([3], fmpq(1000))],
        "eligibility_trace_is_bounded": [([2], [0, 0]), ([2], [4, 4]), ([1], [[9, 9], [9, 9]])],
        "follow_on_trace_is_unbounded": [([1], 1), ([4], []), ([5], fmpq(7))],
    }
    for name, edits in by_hand.items():
        claim, witness = named(proof, name)
        forgeries |= {(name, str(edit)): only(proof, Theorem(claim, changed(witness, *edit))) for edit in edits}
    assert kinds | {"Intervals", "NoWitness"} == set(GRAMMAR["witness"])
    assert_all_rejected(forgeries)


def test_each_solution_matters(proof):
    forgeries = {path: replace(proof, solutions=solutions) for path, solutions in spoiled(proof.solutions)}
    assert len(forgeries) == len(proof.solutions) - 1
    for name, means in proof.means.items():
        forgeries |= {(name, path): replace(proof, means={**proof.means, name: new}) for path, new in spoiled(means)}
    assert len(forgeries) == len(proof.solutions) - 1 + 3
    assert_all_rejected(forgeries)


def test_each_part_of_the_model_and_of_a_rule_matters(proof):
    edits = {
        "features": ([1, 0, 1], [1, 3]),
        "a feature too many": ([1, 1, 1], [2, 4, 0]),
        "lambda": ([1, 1, 2], fmpq(1, 2)),
        "interest": ([1, 0, 3], 2),
        "source": ([2, 1, 1], 1),
        "destination": ([2, 1, 2], 0),
        "a state that is not there": ([2, 0, 2], 2),
        "probability": ([2, 1, 3], fmpq(1, 3)),
        "ratio": ([2, 1, 4], 3),
        "reward": ([2, 1, 5], 0),
        "discount": ([2, 1, 6], fmpq(1, 2)),
        "an edge too few": ([2], proof.model[2][1:]),
        "weighting": ([3], ("Given", [1, 1])),
        "values": ([4], ("LinearSystem",)),
    }
    forgeries = {label: replace(proof, model=changed(proof.model, *edit)) for label, edit in edits.items()}
    (rule,) = proof.rules
    for label, edit in {
        "gain": ([3, 0, 2], ("Ratio",)),
        "input": ([3, 0, 3], []),
        "increment": ([4], rule[4][1:]),
    }.items():
        forgeries[label] = replace(proof, rules=[changed(rule, *edit)])
    backup = proof_about(["tree-backup"], target=[["1/2", "1/2"], ["1/3", "2/3"]])
    forgeries["action probability"] = replace(backup, model=changed(backup.model, [2, 1, 7], 1))
    assert_all_rejected(forgeries)


def test_false_claims_fail_with_true_witnesses(proofs):
    proof, single, *_ = proofs
    (_, point), (_, error) = (named(single, f"TD_{x}").claim[2] for x in ("has_one_fixed_point", "fixed_point_error"))
    given = proof_about(weighting=["1/2", "1/2"])
    assert_all_rejected(
        {
            "another method's stability": restated(proof, "ETD_is_stable", [1], ("TD",)),
            "another method's instability": restated(proof, "TD_is_unstable", [1], ("ETD",)),
            "another method's definiteness": restated(single, "ETD_is_negative_definite", [1], ("TD",)),
            "the opposite": restated(proof, "TD_is_unstable", [2], ("Stable",)),
            "one of many": restated(proof, "TD_has_many_fixed_points", [2, 0], "OneFixedPoint"),
            "many of one": restated(single, "TD_has_one_fixed_point", [2, 0], "ManyFixedPoints"),
            "another point": restated(single, "TD_has_one_fixed_point", [2, 1, 0, 1], point[0][1] + fmpq(1, 10**40)),
            "no coordinates": restated(single, "TD_has_one_fixed_point", [2, 1], []),
            "a smaller error": restated(single, "TD_fixed_point_error", [2, 1], ("Between", 0, error[1] * 99 / 100)),
            "a smaller bound": restated(proof, "eligibility_trace_is_bounded", [2, 1], 4),
            "the other trace's bound": restated(proof, "eligibility_trace_is_bounded", [1], ("FollowOn",)),
            "the other trace's growth": restated(proof, "follow_on_trace_is_unbounded", [1], ("Eligibility",)),
            "a given weighting": only(given, named(proof, "stationary_distribution_is_unique")),
        }
    )


def test_false_claims_about_sampled_runs_fail(proofs):
    proof, single, *_ = proofs
    converges, tiny = "ETD_converges_almost_surely", fmpq(1, 10**40)
    (_, _, limit), (_, point) = (
        named(proof, converges).statement,
        named(single, "LSTD_converges_almost_surely").statement,
    )
    # The features are multiples of (1, 2), so this is a fixed point too.
    elsewhere = [("Exactly", entry + change) for (_, entry), change in zip(limit, (2, -1), strict=True)]
    _, _, near = named(single, converges).witness
    unstable = Theorem(
        ("OfRuns", ("TD",), ("Converges", [0], point)), ("Approaches", named(single, "TD_is_unstable").witness, near)
    )
    given = proof_about(weighting=["1/2", "1/2"])
    assert_all_rejected(
        {
            "a wrong limit": restated(proof, converges, [2, 2, 0, 1], limit[0][1] + tiny),
            "a fixed point that runs do not reach": restated(proof, converges, [2, 2], elsewhere),
            "the limit of another start": restated(proof, converges, [2, 1], [2, -1]),
            "an unstable method": only(single, unstable),
            "another method's convergence": restated(single, converges, [1], ("TD",)),
            "a wrong limit of LSTD": restated(single, "LSTD_converges_almost_surely", [2, 1, 0, 1], point[0][1] + tiny),
            "LSTD with a singular C": only(
                proof,
                Theorem(
                    (
                        "OfRuns",
                        ("TD",),
                        ("LeastSquaresConverges", named(proof, "TD_has_many_fixed_points").statement[1]),
                    ),
                    named(proof, "TD_has_many_fixed_points").witness,
                ),
            ),
            "least squares for a rule": restated(
                proof, "LSTD_estimates_converge_almost_surely", [1], ("rule1_retrace",)
            ),
            "a bounded trace": restated(proof, "follow_on_trace_is_unbounded_almost_surely", [1], ("Eligibility",)),
            "runs under a given weighting": only(given, named(proof, "LSTD_estimates_converge_almost_surely")),
        }
    )


def test_a_direction_counts_only_if_runs_enter_it():
    """With `wake`, the rewards move a weight that explodes. Without it, that weight stays at 0."""
    model, awake = verify.from_dict(BIAS), sleeping.with_parameters({"wake": sleeping.parameters["wake"] + 1})
    stable, unstable, centring = (proof_of(verify.check(model, methods=[x])) for x in (sleeping, awake, centred))

    def about(proof, other, verdict):
        """The other proof's theorem with its witness, said of this proof's rule."""
        (theorem,) = (x for x in other.theorems if x.statement[0] == verdict)
        return only(proof, Theorem(changed(theorem.claim, [1], tuple(proof.named_rules)), theorem.witness))

    # Rewards of mean 0 leave C and b as they are without `wake`, so only the sampled steps tell the two apart.
    balanced = verify.from_dict(BIAS | {"rewards": [1, -1]})
    quiet, noisy = (proof_of(verify.check(balanced, methods=[x])) for x in (sleeping, awake))
    assert_all_rejected(
        {
            "a converging method": about(stable, unstable, "Unstable"),
            "a diverging method": about(unstable, stable, "Stable"),
            "its runs": about(unstable, stable, "Converges"),
            "a method that only noise upsets": about(noisy, quiet, "Stable"),
            "the runs of that": about(noisy, quiet, "Converges"),
            "another rule's directions": about(centring, stable, "Stable"),
        }
    )
