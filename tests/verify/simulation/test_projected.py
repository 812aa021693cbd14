"""LSPE(λ), weights kept within a set, averages of any ψ, and the bias of a clip."""

from fractions import Fraction

import numpy as np
import pytest
from two_states import two_states

import verify


def test_lspe_converges_on_baird_where_td_diverges():
    found = verify.simulate("baird", "lspe", steps=400_000)
    # θ₀ = (1, …, 1, 10, 1) keeps its part along the null vector (1, …, 1, 4, −2), which is 44/26 of it.
    limit = [Fraction(22, 13) * x for x in (1, 1, 1, 1, 1, 1, 4, -2)]
    assert (found.verdict, found.prediction.stability, found.prediction.theta) == ("agrees", "unstable", limit)
    assert found.runs[0].theta == pytest.approx(list(map(float, limit)), abs=1e-3)


def test_lspe_diverges_where_a_full_fit_overshoots_although_td_is_stable():
    # With d = (9/10, 1/10), I + A⁻¹C = 0.99 · (−2) · 0.7 / 1.3, which is below −1.
    model = verify.from_dict(two_states(features=[[1], [-2]], behavior=[["0.9", "0.1"]] * 2, discount="0.99"))
    found = verify.simulate(model, "lspe", initial={"theta": 1})
    assert (found.prediction.stability, found.prediction.theta) == ("stable", None)
    assert "θ diverges, as the radius 1.066" in found.reason


def test_each_step_of_a_short_lspe_run_is_a_full_fit():
    # The chain alternates, so the path is known: φ = 1, 2, 1, 2, … with a reward of 1 on every step.
    moves = [{"state": s, "action": 0, "next": 1 - s, "reward": 1} for s in (0, 1)]
    document = {"transitions": moves, "behavior": "uniform", "target": "uniform", "features": [[1], [2]]}
    model, theta, sums = verify.from_dict(document | {"discount": "1/2"}), 0.0, np.zeros(3)
    for feature in [1, 2] * 3:
        sums += (feature * feature, feature * ((3 - feature) / 2 - feature), feature)
        theta += (sums[1] * theta + sums[2]) / sums[0]
    assert verify.simulate(model, "lspe", steps=6, initial={"state": 0}).runs[0].theta == pytest.approx([theta])


def test_constrained_runs_end_at_a_stable_rest_point():
    for within, start, end in (("box:-3:5", -1, -3), ("ball:4", 1, 4)):
        found = verify.simulate("theta-2theta", "td", within=within, initial={"theta": start}, steps=400_000)
        assert found.runs[0].theta == pytest.approx([end], abs=0.1)
        assert found.verdict == "agrees" and "stable rest point" in found.reason


def test_a_radius_is_short_for_a_ball():
    runs = [verify.simulate("baird", "td", steps=500, **given).runs for given in ({"radius": 3}, {"within": "ball:3"})]
    assert runs[0] == runs[1]
    with pytest.raises(verify.InputError, match="not both"):
        verify.simulate("baird", "td", radius=3, within="ball:3")


def test_a_box_holds_batches_and_long_floats_too():
    for given in ({"batch": 4}, {"digits": 20}):
        theta = verify.simulate("baird", "td", within="box:-1/2:2", steps=50, **given).runs[0].theta
        assert min(theta) >= -0.5 and 1.5 < max(theta) <= 2


def test_the_limit_for_psi_equal_to_one_is_that_of_yus_appendix():
    assert verify.simulate("yu-appendix", psi=1, steps=1000).prediction.b == [Fraction(1750, 23)]


@pytest.mark.parametrize("psi", ["ratio^2/(1 + ratio) - 1e-1", lambda step: step.ratio**2 / (1 + step.ratio) - 0.1])
def test_the_average_of_a_given_psi(psi):
    # E[ψ | s] = 2/3 − 1/10, and the trace has the mean dᵀΦ/(1 − λγ) = (3/2)/(1 − 9/40).
    found = verify.simulate("theta-2theta", psi=psi, lambda_="1/4", steps=200_000)
    limit = (2 / 3 - 1 / 10) * 1.5 / (1 - 9 / 40)
    assert found.verdict == "agrees" and float(found.prediction.b[0]) == pytest.approx(limit)
    assert found.runs[0].b[0] == pytest.approx(limit, rel=0.02) and found.runs[0].value_error is None


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"psi": "exit()"}, "'exit' is not one of"),
        ({"psi": "ratio +"}, "ends too soon"),
        ({"psi": "previous_ratio"}, "is not one of"),
        ({"psi": 1, "method": "etd"}, "no other method"),
        ({"method": "lspe", "clip": 1}, "use lstd"),
        ({"method": "lspe", "within": "ball:1"}, "constrains θ"),
    ],
)
def test_refusals(given, cause):
    with pytest.raises(verify.InputError, match=cause):
        verify.simulate("theta-2theta", **given)


def true_bias(gain, clip):
    """For θ → 2θ and ψ = ρ. After k moves right from the low state the trace is zₖ, and the chance of that is 2⁻ᵏ⁻¹."""
    trace, bias = 1.0, 0.0
    for moves in range(400):
        bias += 2.0 ** -(moves + 1) * max(2 * trace - clip, 0) / 2
        trace = gain * trace + 2
    return bias


@pytest.mark.parametrize(("lambda_", "clip"), [("1/4", 3), ("2/3", 30), ("2/3", 3000), ("1", 100), ("1", 10**9)])
def test_the_bound_on_the_bias_of_a_clip_holds_and_is_not_idle(lambda_, clip):
    bound = verify.simulate("theta-2theta", psi="ratio", lambda_=lambda_, clip=clip, steps=100).clip_bias.b
    bias = true_bias(1.8 * float(Fraction(lambda_)), clip)
    assert 0 < bias <= bound <= 1e5 * bias


def test_a_clip_above_a_bounded_increment_causes_no_bias():
    found = verify.simulate("theta-2theta", clip=4, steps=100)
    assert found.clip_bias.b == 0 and found.clip_bias.C > 0
    assert "causes no bias" in str(verify.simulate("theta-2theta", clip=12, steps=100))
    assert verify.simulate("theta-2theta", "elstd", clip=4, steps=100).clip_bias is None


def test_a_psi_that_reads_the_past_gets_no_bound():
    found = verify.simulate("theta-2theta", psi=lambda step: step.previous_ratio, lambda_="1/2", clip=3, steps=100)
    assert found.clip_bias.b is None and "No bound" in str(found)
