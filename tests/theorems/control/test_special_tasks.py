"""Ties, singular matrices, dependent features, episodes and given weights."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from control_reference import Task
from scipy.optimize import nnls

import verify
from theorems.control import analysis, quadratic
from theorems.control.fields import Piece
from theorems.linalg.numbers.block import Block

EVERY_METHOD = ["q-learning", "q-learning:epsilon=1/4", "sarsa:epsilon=1/4", "fitted-q", "lspi"]


def model_of(rows, features, **keys):
    """Each row is a state, an action, the next state (None ends the episode) and the reward."""
    transitions = [
        {"state": state, "action": action, "reward": reward, **({"terminal": True} if to is None else {"next": to})}
        for state, action, to, reward in rows
    ]
    return verify.from_dict({"transitions": transitions, "action_features": features, "behavior": "uniform", **keys})


def only(model, method="q-learning"):
    return verify.control(model, methods=method).methods[method]


def test_a_table_ends_at_the_optimal_values_or_for_sarsa_at_the_best_exploring_ones():
    model = model_of([(0, 0, 0, 1), (0, 1, 0, 0)], "one-hot", discount="1/2")
    # The value of the state is 2, and with a wrong action in one step of 8 it is 7/4.
    for key, found in verify.control(model, methods=EVERY_METHOD).methods.items():
        ahead = Fraction(7, 8) if key.startswith("sarsa") else 1
        assert (found.verdict, found.complete) == ("converges", True)
        assert [point.theta for point in found.fixed_points] == [(1 + ahead, ahead)]


def test_a_singular_matrix_gives_a_set_and_no_convergence():
    # Both pairs lead to the second, and C = (2γ − 1)/2 + 2(2γ − 2)/2 is 0 at γ = 5/6.
    model = model_of([(0, 0, 1, 0), (1, 0, 1, 0)], [[[1]], [[2]]], discount="5/6", weighting="uniform")
    for key in ("q-learning", "fitted-q", "lspi"):
        found = only(model, key)
        assert (found.verdict, [point.kind for point in found.fixed_points]) == ("undecided", ["set"])
    assert only(model.replace(discount="0.83")).verdict == "converges"
    assert only(model.replace(discount="0.84")).verdict == "diverges"


def test_equal_features_share_their_probability():
    model = model_of([(0, 0, 0, 4), (0, 1, 0, 0), (0, 2, 0, 1)], [[[1, 0], [1, 0], [0, 1]]], discount="1/2")
    result = verify.control(model)
    (point,) = result.methods["q-learning"].fixed_points
    assert (result.policies, result.optimal_return, result.best_return) == (2, 8, 4)
    assert (point.theta, point.policies, point.returns) == ((4, 3), (("0 or 1",),), (4,))


@pytest.mark.parametrize("seed", range(4))
def test_dependent_features_give_the_same_action_values_with_weights_in_their_span(seed):
    task = Task.random(seed, states=3, weights=2, actions=2)
    wider = replace(task, features=task.features @ np.array([[1, 0, 2], [0, 1, -1]]))
    plain, dependent = (only(own.model()).fixed_points for own in (task, wider))
    assert all(np.dot(point.theta, [2, -1, -1]) == 0 for point in dependent)
    values = [
        sorted((own.features.astype(object) @ np.array(point.theta)).ravel().tolist() for point in points)
        for own, points in ((task, plain), (wider, dependent))
    ]
    assert values[0] == values[1] != []


def test_bairds_features_are_a_table_to_the_batch_methods_but_not_to_the_flow():
    found = verify.control("baird-q", methods=["q-learning", "fitted-q", "lspi"]).methods
    assert [own.verdict for own in found.values()] == ["diverges", "converges", "converges"]


@pytest.mark.parametrize("time_limit", [None, 3])
@pytest.mark.parametrize("key", ["q-learning", "q-learning:epsilon=1/4", "sarsa:epsilon=1/4"])
def test_an_interior_point_of_an_episodic_task_is_that_of_td_for_its_policy(key, time_limit):
    rows = [(0, 0, 0, -1), (0, 1, 1, 0), (1, 0, 0, 1), (1, 1, 2, -1), (2, 0, 1, 0), (2, 1, None, 5)]
    features = [[[1, 0, 0], [0, 1, 1]], [[1, 1, 0], [0, 2, 1]], [[1, 0, 1], [0, 1, 3]]]
    model = model_of(rows, features, discount="0.9", start=0).replace(time_limit=time_limit)
    points = [point for point in only(model, key).fixed_points if point.kind == "interior"]
    assert points
    for point in points:
        greedy = np.eye(2, dtype=int)[list(map(int, point.policies[0]))].astype(object)
        exploring = greedy * Fraction(3, 4) + Fraction(1, 8)
        behavior, target = exploring if "epsilon" in key else "uniform", exploring if "sarsa" in key else greedy
        td = verify.check(model.replace(behavior=behavior, target=target), methods="td").methods.td
        assert (list(td.fixed_point), td.stability) == (list(point.theta), point.stability)


def test_with_two_weights_the_origin_can_be_an_equilibrium_that_lies_within_no_facet():
    task = Task.random(22, states=2, weights=2, actions=2)
    found = only(task.model(), "q-learning:epsilon=1/5")
    (origin,) = (point for point in found.fixed_points if point.theta == (0, 0))
    assert (origin.kind, origin.policy_count, found.complete) == ("sliding", 4, True)
    angles = np.linspace(0.01, 6.28, 100)
    fields = task.field(1e-12 * np.column_stack([np.cos(angles), np.sin(angles)]), epsilon=0.2)
    assert nnls(np.vstack([fields.T, np.ones(100)]), np.array([0, 0, 1.0]))[1] < 1e-9


def test_with_no_discount_a_policy_that_never_ends_has_no_return():
    model = model_of([(0, 0, 0, -1), (0, 1, None, -3)], [[[1], [2]]], discount=1, start=0)
    result = verify.control(model, full=True)
    assert (result.optimal_return, result.best_return) == (-3, -3)
    # With θ < 0 the loop is greedy, and the mean update is (−1 + 2(−3 − 2θ))/2.
    (point,) = result.methods["q-learning"].fixed_points
    assert (point.theta, point.returns) == ((Fraction(-7, 4),), (None,))
    assert "may never end" in str(result)


def test_an_endless_loop_that_earns_leaves_no_optimum_and_no_fixed_point():
    result = verify.control(model_of([(0, 0, 0, 1), (0, 1, None, 0)], "one-hot", discount=1, start=0))
    found = result.methods["q-learning"]
    assert (result.optimal_return, result.best_return, found.fixed_points) == (None, None, ())
    assert found.verdict in ("diverges", "undecided")


@pytest.mark.parametrize("seed", range(4))
def test_proposals_find_only_what_the_list_has(seed, monkeypatch):
    model = Task.random(seed, states=3, actions=2).model()
    listed = verify.control(model, methods=EVERY_METHOD).methods
    monkeypatch.setattr(analysis, "representable_policies", lambda task: None)
    for key, found in verify.control(model, methods=EVERY_METHOD).methods.items():
        assert {point.theta for point in found.fixed_points} <= {point.theta for point in listed[key].fixed_points}
        assert found.verdict in (listed[key].verdict, "undecided", "bounded")
        assert found.complete == (found.verdict == "converges")


def test_the_exact_check_rejects_a_spoilt_certificate():
    findings = (only(Task.random(seed).model()).finding for seed in range(40))
    sector = next(own.witness for own in findings if getattr(own.witness, "kind", None) == "sector")
    assert quadratic.holds(sector, discrete=False)
    assert not quadratic.holds(replace(sector, matrix=-sector.matrix), discrete=False)
    for factor in (0, -1, 10**9):
        multipliers = [Block(own.numerators * factor, own.denominator) for own in sector.multipliers]
        assert not quadratic.holds(replace(sector, multipliers=multipliers), discrete=False)


@pytest.mark.parametrize(("other_reward", "kinds"), [(1, ["tie"]), (1 + Fraction(1, 10**30), [])])
def test_an_enclosed_point_is_called_a_tie_only_if_it_is_one(other_reward, kinds, monkeypatch):
    monkeypatch.setattr(analysis, "representable_policies", lambda task: None)
    monkeypatch.setattr(Piece, "attempts", lambda piece: [piece.enclosed()])
    rows = [(0, 0, 1, 0), (0, 1, 1, 0), (1, 0, None, 1), (1, 1, None, other_reward)]
    model = model_of(rows, [[[1, 0, 0], [1, 0, 0]], [[0, 1, 0], [0, 0, 1]]], discount="1/3", start=0)
    points = only(model).fixed_points
    assert [point.kind for point in points] == kinds
    for point in points:
        assert all(value in weight for value, weight in zip([Fraction(1, 3), 1, 1], point.theta, strict=True))
