"""Runs that converge are not called unstable, whether a neutral direction is never entered, hidden or at rest."""

from fractions import Fraction

import pytest
import space_reference
from rule_reference import fractions
from run_reference import runs_of
from space_reference import BIAS, ONE_STEP, centred, counting, heavy_ball, random_rule, sleeping, sparse_model

import verify

ONE_HOT = BIAS | {"features": "one-hot"}


def predicted(document, method, step="0.01", **options):
    result = verify.predict(verify.from_dict(document), methods=[method], step_sizes=step, **options)
    outcome = verify.recheck(verify.certify(result), result.model)
    assert outcome.valid, outcome.reason
    (found,) = result.methods.values()
    return found, result, "\n".join(outcome.verified)


@pytest.mark.parametrize(
    ("document", "method"),
    [(BIAS, heavy_ball), (ONE_HOT, centred), (BIAS, sleeping), (ONE_STEP, "residual-gradient")],
)
def test_a_direction_that_no_run_enters_does_not_count(document, method):
    found, _, verified = predicted(document, method, steps=200_000)
    assert (found.stability, found.mean_square_stable, found.neutral_directions) == ("stable", True, 0)
    assert found.steady_error == pytest.approx(found.final_error, rel=1e-5)
    assert "the largest step lies from" in verified and "may" not in verified


def test_the_largest_step_of_one_step_is_that_of_its_one_direction():
    """δ is multiplied by 1 − α |φ − γφ′|² = 1 − 1.81 α."""
    found, _, _ = predicted(ONE_STEP, "residual-gradient")
    assert found.largest_step.low < Fraction(200, 181) < found.largest_step.high


def test_a_hidden_neutral_direction_leaves_the_steps_and_the_error_of_td():
    (found, result, verified), (plain, _, _) = predicted(BIAS, counting), predicted(BIAS, "td")
    assert (found.mean_square_stable, found.neutral_directions) == (True, 1)
    assert float(found.largest_step) == pytest.approx(float(plain.largest_step), rel=1e-6)
    assert found.steady_error == pytest.approx(plain.steady_error, rel=1e-9)
    assert "apart from 1 neutral direction" in " ".join(str(result).split())
    assert "is mean-square stable, apart from neutral directions" in verified
    checked = verify.check(verify.from_dict(BIAS), methods=[counting], step_sizes="0.01")
    assert checked.methods["counting"].mean_square.stable


def leaking(memory, step):
    """The weight of the next state decays, and on the way adds to that of this state or takes from it."""
    ahead = step.next_features
    return {
        "theta": memory["theta"] + step.step_size * (ahead @ memory["theta"]) * (step.reward * step.features - ahead)
    }


def test_the_error_at_rest_along_a_visible_neutral_direction():
    """From state a, with reward r = 3 or −1, s′ = (1 − α) s and n′ = n + α r s, where s = θ₂ and n = θ₁.

    From s = 1 and n = 0, the limit of n has mean E r = 1 and variance α² · 4 / (1 − (1 − α)²) = 4α / (2 − α). The true
    value of a is 1, so that variance is the error.
    """
    rows = [{"state": "a", "next": "b", "reward": reward, "probability": "1/2"} for reward in (3, -1)]
    document = ONE_STEP | {"transitions": [*rows, {"state": "b", "next": "b"}], "initial_weights": [0, 1]}
    found, _, verified = predicted(document, verify.rule(leaking), step="1/4", steps=500)
    assert (found.mean_square_stable, found.neutral_directions) == (True, 1)
    assert found.steady_error == pytest.approx(4 / 7, rel=1e-9) == found.final_error
    assert found.largest_step.low < 2 < found.largest_step.high
    assert "apart from neutral directions" in verified


def drifting(memory, step):
    return {"theta": memory["theta"] + step.step_size * (step.reward - Fraction(1, 2)) * step.features}


def test_noise_along_a_visible_neutral_direction_is_not_stable():
    found, _, verified = predicted(BIAS, verify.rule(drifting))
    assert (found.mean_square_stable, found.ground, found.steady_error) == (False, "neutral direction", None)
    assert verified.endswith("leaves no constant step mean-square stable")


def test_a_method_that_never_updates_is_not_called_stable():
    found, result, _ = predicted(BIAS | {"interest": [0, 1], "features": [[1], [0]], "lambda": 1, "discount": 0}, "etd")
    assert (found.ground, found.stability, found.mean_square_stable) == ("no learning", None, None)
    assert "stable" not in str(result).replace("safe if it is mean-square stable", "")


def test_random_rules_have_the_w_of_brute_force_and_settle_where_they_are_said_to():
    neutral = 0
    for seed in range(100, 125):
        model, rule = sparse_model(seed), random_rule(seed)
        model = verify.load(model, time_limit=3)
        listed = runs_of(model, rule).listing.space.basis.values()
        assert [list(fractions(row)) for row in listed] == space_reference.entered_space(model.problem(), rule), seed
        result = verify.predict(model, methods=[rule], step_sizes="1/8", steps=10**5, initial_weights=1, points=2)
        assert verify.recheck(verify.certify(result), model).valid, seed
        found = result.methods[rule.name]
        if found.mean_square_stable:
            assert found.steady_error == pytest.approx(found.final_error, rel=1e-4, abs=1e-9), seed
            neutral += bool(found.neutral_directions)
    assert neutral
