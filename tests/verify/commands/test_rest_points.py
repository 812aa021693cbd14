"""Rest points within a ball or a box, against cases worked by hand and loops that share no code with tdverify."""

import json
from fractions import Fraction

import numpy as np
import pytest
from random_models import random_models
from two_states import two_states

import verify
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.spaces import row_space
from theorems.mean.dynamics import MeanDynamics
from theorems.mean.rest_points import rest_points
from verify.models.parse.constraints import read_constraint


def projected(theta, within):
    kind, *numbers = within.split(":")
    numbers = [float(Fraction(number)) for number in numbers]
    if kind == "box":
        return np.clip(theta, *numbers)
    return theta / np.maximum(np.linalg.norm(theta, axis=-1, keepdims=True) / numbers[0], 1)


def of_equation(matrix, offset, within):
    matrix, offset = (Block(np.array(part, dtype=object)) for part in (matrix, offset))
    whole = row_space(Block.identity(len(offset)))
    return rest_points(MeanDynamics(matrix, offset, whole, offset, False), read_constraint(within))


def summary(found):
    return sorted((np.round(x.theta.floats(), 6).tolist(), x.stability, x.dimension) for x in found.points)


def baird_runs(within, runs=12, steps=40_000):
    """Off-policy TD(0) on Baird's star. Only the solid action, taken with probability 1/7, has a ratio."""
    rng, phi = np.random.default_rng(0), np.zeros((7, 8))
    phi[range(6), range(6)], phi[:6, 7], phi[6, 6:] = 2, 1, (1, 2)
    theta, state = projected(rng.normal(0, 8, (runs, 8)), within), rng.integers(7, size=runs)
    for step in range(steps):
        solid = rng.random(runs) < 1 / 7
        error = 7 * solid * ((0.99 * phi[6] - phi[state]) * theta).sum(axis=1)
        theta = projected(theta + 20 / (2000 + step) * error[:, None] * phi[state], within)
        state = np.where(solid, 6, rng.integers(6, size=runs))
    return theta


def test_long_runs_on_baird_end_at_the_stable_rest_points_of_a_ball():
    td = verify.check("baird", within="ball:10").methods.td
    stable = np.array([point.theta.to_numpy() for point in td.rest_points if point.stability == "stable"])
    distances = np.linalg.norm(baird_runs("ball:10")[:, None] - stable, axis=2)
    assert distances.min(axis=1).max() < 0.5 and set(distances.argmin(axis=1)) == {0, 1}
    assert td.within.complete and not td.within.attracting
    assert [point.dimension for point in td.rest_points if point.fixed_point] == [1, 0, 0]


def test_in_a_box_baird_rests_only_on_its_line_of_fixed_points_whose_ends_are_listed():
    td = verify.check("baird", within="box:-10:10").methods.td
    ends = sorted(point.theta.tolist() for point in td.rest_points if not point.dimension)
    # Φθ = 0 along (1, …, 1, 4, −2).
    assert ends == [[sign * Fraction(x, 2) for x in (5, 5, 5, 5, 5, 5, 20, -10)] for sign in (-1, 1)]
    assert all(point.fixed_point for point in td.rest_points) and td.within.complete


@pytest.mark.parametrize("within", ["ball:3/2", "box:-1:1/2"])
def test_mean_paths_settle_only_at_listed_points_and_at_every_stable_one(within):
    rng, held = np.random.default_rng(1), 0
    for model in random_models(40, seed=3, largest=4):
        method = verify.check(model, methods="td", within=within).methods.td
        matrix, offset, points = method.C.to_numpy(), method.b.to_numpy(), method.rest_points
        size = 0.2 / max(np.linalg.norm(matrix, 2), 1e-9)

        def step(theta, matrix=matrix, offset=offset, size=size):
            return projected(theta + size * (theta @ matrix.T + offset), within)

        listed = np.array([point.theta.to_numpy() for point in points])
        assert method.within.complete and np.abs(step(listed) - listed).max() < 1e-9
        theta = np.vstack([listed + rng.normal(0, 1e-4, listed.shape), rng.normal(0, 2, (20, len(offset)))])
        for _ in range(1500):
            theta = step(theta)
        for point, start, end in zip(points, listed, theta, strict=False):
            held += not point.fixed_point
            assert point.stability != "stable" or np.abs(end - start).max() < 1e-2
        for end in theta[np.abs(step(theta) - theta).max(axis=1) < 1e-12]:
            near = np.abs(listed - end).max(axis=1) < 1e-6
            fixed = np.abs(matrix @ end + offset).max() < 1e-8
            assert near.any() or any(point.dimension and point.fixed_point == fixed for point in points)
    assert held > 15


def test_long_runs_end_at_the_stable_rest_points_of_a_box():
    # TD(0) on θ → 2θ with a reward of 1: the mean update θ/5 + 3/2 repels from −15/2.
    rng, theta = np.random.default_rng(0), np.linspace(-20, 10, 16)
    feature = np.ones(16)
    for step in range(20_000):
        right = rng.random(16) < 1 / 2
        theta = np.clip(theta + 20 / (1000 + step) * 2 * right * (1 + 1.8 * theta - feature * theta) * feature, -20, 10)
        feature = 1.0 + right
    model = verify.from_dict(two_states(transitions=[row | {"reward": 1} for row in two_states()["transitions"]]))
    points = verify.check(model, within="box:-20:10").methods.td.rest_points
    assert {x.theta[0]: x.stability for x in points} == {-20: "stable", Fraction(-15, 2): "unstable", 10: "stable"}
    assert set(np.round(theta)) == {-20, 10}


def test_one_feature_has_three_rest_points_with_exact_errors(tdverify):
    td = json.loads(tdverify("check", "theta-2theta", "--within", "ball:10", "--json")[1])["methods"]["td"]
    found = sorted((point["theta"], point["stability"], point["error"]) for point in td["rest_points"])
    assert found == [(["-10"], "stable", "250"), (["0"], "unstable", "0"), (["10"], "stable", "250")]
    assert td["within"] == {"set": "ball:10", "complete": True, "reason": None, "attracting": True}


@pytest.mark.parametrize(
    ("matrix", "offset", "within", "expected"),
    [
        # Every direction grows alike, so the whole circle rests.
        ([[1, 0], [0, 1]], [0, 0], "ball:2", [([0, 0], "unstable", 0), ([2, 0], "marginal", 1)]),
        # At μ = 1 the solutions are the line (t, 3), and there is another at μ = 1/5.
        (
            [[1, 0], [0, -1]],
            [0, 6],
            "ball:5",
            [([-4, 3], "stable", 0), ([0, 5], "unstable", 0), ([4, 3], "stable", 0)],
        ),
        # That line only touches this circle.
        ([[1, 0], [0, -1]], [0, 6], "ball:3", [([0, 3], "marginal", 0)]),
        # A spiral outwards has a cycle on the circle, and no rest point there.
        ([[1, -1], [1, 1]], [0, 0], "ball:1", [([0, 0], "unstable", 0)]),
        # The fixed point lies on the circle.
        ([[-1, 0], [0, -1]], [3, 4], "ball:5", [([3, 4], "stable", 0)]),
        ([[-1, 0], [0, -1]], [1, 4], "box:0:1", [([1, 1], "stable", 0)]),
        # A constant drift makes a whole side rest, which is listed with its two corners.
        (
            [[0, 0], [0, 0]],
            [0, 1],
            "box:0:2",
            [([0, 2], "undecided", 0), ([1, 2], "marginal", 1), ([2, 2], "undecided", 0)],
        ),
    ],
)
def test_cases_worked_by_hand(matrix, offset, within, expected):
    found = of_equation(matrix, offset, within)
    assert summary(found) == expected and found.gap is None
    assert found.attract == (matrix[0][0] == -1)


def test_the_ledger_names_the_limit_set_and_claims_no_more():
    def conclusion(name, within):
        return verify.check(name, within=within).claim("proposition-4.1").conclusion

    assert "cycles, are not ruled out" in conclusion("baird", "ball:10")
    assert "to one of these rest points: θ ≈ (10) on the boundary" in conclusion("theta-2theta", "ball:10")
    assert conclusion("unit-interval", "box:0:9").endswith("to the fixed point θ ≈ (5, 0.7143).")
    assert verify.check("collision", within="ball:1").claim("proposition-4.1").status == "does not apply"


def test_a_list_that_may_lack_points_says_so():
    result = verify.check("baird", within="ball:10", exact=False)
    assert result.arithmetic == "certified" and "enclosures" in result.methods.td.within.reason
    assert not result.methods.td.within.complete and result.methods.etd.within.complete
    assert "may be incomplete" in str(result) and "not all listed" in result.claim("proposition-4.1").conclusion


@pytest.mark.parametrize("within", ["ball", "ball:0", "ball:r", "box:1:1", "box:1", "cube:1", 10])
def test_bad_sets_are_refused(within):
    with pytest.raises(verify.InputError, match="within"):
        verify.check(verify.from_dict(two_states()), within=within)
