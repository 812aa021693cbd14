"""The mean of every built-in rule, and of awkward ones, against brute force."""

import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import rule_reference
from random_models import distribution, per_state

import verify
from theorems.errors import LimitError
from theorems.linalg.arithmetic import BALLS, DOUBLES, EXACT, LongIntegers
from theorems.mean.analysis import Analysis
from theorems.methods.library import RULES
from theorems.model import restarts
from verify.models.methods import read_methods
from verify.results.values import Array


def td_error(step, theta):
    return step.reward + step.next_discount * (step.next_features @ theta) - step.features @ theta


def entangled(memory, step):
    z = step.discount * min(1, step.previous_ratio * step.ratio) * memory["z"] + step.features
    return {"z": z, "theta": memory["theta"] + step.step_size * td_error(step, memory["theta"]) * z}


def two_gains(memory, step):
    z = (step.discount * step.target_probability + step.previous_target_probability) / 3 * memory["z"] + step.features
    return {"z": z, "theta": memory["theta"] + step.step_size * td_error(step, memory["theta"]) * z}


def old_traces(memory, step):
    """It updates before the trace does, and feeds the trace with the next features and the past."""
    theta = memory["theta"] + step.step_size * td_error(step, memory["theta"]) * memory["z"] * step.previous_ratio
    z = (
        step.lambda_ * step.ratio / 2 * memory["z"]
        + step.previous_ratio * step.features
        - step.reward * step.next_features
    )
    return {"z": z, "theta": theta}


def chained(memory, step):
    """Vector traces that feed each other, a past factor on a new trace, a scalar weight, and inner products."""
    F = (step.discount / 2 if step.previous_ratio > 1 else 0) * memory["F"] + step.features @ step.next_features
    z = step.discount * step.lambda_ * step.previous_ratio * memory["z"] + step.features
    y = step.next_discount / 3 * memory["y"] + step.discount * z + F * step.next_features + step.interest * z
    theta, bias, scale = memory["theta"], memory["bias"], step.step_size / (1 + step.features @ step.features)
    return {
        "F": F,
        "z": z,
        "y": y,
        "theta": theta + scale * ((td_error(step, theta) - bias) * y + (z @ theta) * step.next_features - F * theta),
        "bias": bias + step.step_size * (y @ theta - F * bias + abs(step.reward) + step.next_features @ theta),
    }


AWKWARD = [
    *(verify.rule(update, traces={"z": "vector"}) for update in (entangled, two_gains, old_traces)),
    verify.rule(
        chained, weights={"theta": "vector", "bias": "scalar"}, traces={"y": "vector", "z": "vector", "F": "scalar"}
    ),
]
SETTINGS = ["truncated-etd:n=2", "n-step:n=2", "tdrc:eta=1/3,beta=2,interest=yes", "v-trace:c_bar=3/2,rho_bar=2"]
# test_small_steps.py has the rules that are linear only once they are reduced.
LINEAR = [name for name, rule in RULES.items() if rule.linear(False) is not None]
METHODS = [*(name for name in LINEAR if name not in ("truncated-etd", "n-step")), *SETTINGS, *AWKWARD]
KINDS = ["plain", "episodes", "truncated", "time limit", "average"]


def small_model(kind, action_values, seed):
    rng, size = random.Random(f"{kind} {action_values} {seed}"), 2 if action_values or kind == "time limit" else 3
    rows = [
        {"state": state, "action": action, "next": rng.randrange(size) if action else (state + 1) % size}
        for state in range(size)
        for action in (0, 1)
    ]
    for row in rows:
        row["reward"] = rng.randint(-2, 2)
    if kind in ("episodes", "truncated", "time limit"):
        rows[-1]["truncated" if kind == "truncated" else "terminal"] = True

    def table():
        return [[rng.randint(-2, 3) for _ in range(2)] for _ in range(size)]

    document = {
        "transitions": rows,
        "behavior": [distribution(rng, 2, allow_zeros=False) for _ in range(size)],
        "target": [distribution(rng, 2, allow_zeros=kind != "average") for _ in range(size)],
        "lambda": per_state(rng, size, ["1/3", "3/4"]) if seed else [0, *["1/2"] * (size - 1)],
        "interest": per_state(rng, size, [1, 2, 3]),
        "start": 0 if action_values else distribution(rng, size),
        **({"action_features": [table()[:2] for _ in range(size)]} if action_values else {"features": table()}),
        **({"criterion": "average"} if kind == "average" else {"discount": per_state(rng, size, ["1/2", "0.9"])}),
    }
    return verify.from_dict(document | ({"time_limit": 3} if kind == "time limit" else {})).problem()


@pytest.mark.parametrize("action_values", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_the_mean_is_that_of_the_function_itself(kind, action_values):
    model = small_model(kind, action_values, seed=KINDS.index(kind) % 2)
    rules = {choice.key: choice.rule for choice in read_methods(METHODS)}
    exact, *enclosures = (Analysis(model, x, rules=rules) for x in (EXACT, LongIntegers(80), DOUBLES, BALLS))
    average = rule_reference.fraction(exact.quantities.exact_average_reward)
    assert set(exact.unavailable) == ({"etd"} if kind == "average" else {"differential-td"})
    for name, dynamics in exact.methods.items():
        matrix, offset = rule_reference.equation(model, rules[name], average)
        assert (Array(dynamics.matrix), Array(dynamics.offset)) == (matrix, offset), name
        for enclosed, part in product(enclosures, ("matrix", "offset")):
            (low, high), truth = getattr(enclosed.methods[name], part).bounds(), getattr(dynamics, part).values()
            assert (low <= truth).all() and (truth <= high).all(), name
            assert np.abs((high - low).astype(float)).max() < (
                1e-9 if enclosed.quantities.arithmetic == DOUBLES else 1e-12
            )
        # The product space holds every column of C.
        assert (exact.means[name].product_space.kernel.T @ dynamics.matrix).may_be_zero(), name


@pytest.mark.parametrize("method", ["n-step:n=2", "n-step:n=3", "truncated-etd:n=1"])
def test_traces_with_no_gain_under_a_time_limit_that_is_longer_than_they_recall(method):
    model = small_model("time limit", False, seed=0)
    model = replace(model, time_limit=8, lambda_=0 * model.lambda_)
    (rule,) = (choice.rule for choice in read_methods(method))
    dynamics = Analysis(model, rules={method: rule}).methods[method]
    assert (Array(dynamics.matrix), Array(dynamics.offset)) == rule_reference.equation(model, rule, 0)


def with_wide_start(kind, seed):
    """A ring with several ends of episodes: written out by hand, and in the form that defers that."""
    rng, size = random.Random(f"{kind} {seed}"), 4
    rows = [{"state": s, "action": a, "next": (s + 1 + a) % size, "reward": s - a} for s in range(size) for a in (0, 1)]
    for index, row in enumerate(rng.sample(rows[1::2], 3)):
        row["truncated" if kind == "truncated" and index else "terminal"] = True
    document = {
        "transitions": rows,
        "behavior": [distribution(rng, 2, allow_zeros=False) for _ in range(size)],
        "target": [distribution(rng, 2) for _ in range(size)],
        "features": [[rng.randint(-2, 3) for _ in range(2)] for _ in range(size)],
        "lambda": [rng.choice([0, "1/2", 1]) for _ in range(size)],
        "discount": "0.9",
        **({"time_limit": 4} if kind == "time limit" else {}),
    }
    start = rng.sample([0, "1/2", "1/3", "1/6"], size)
    plain, narrow = (verify.from_dict(document | {"start": x}).problem() for x in (start, 0))
    return plain, restarts.expanded(restarts.compacted(replace(narrow, start=plain.start)))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", ["episodes", "truncated", "time limit"])
def test_the_compact_form_of_restarts_changes_nothing(kind, seed):
    plain, deferred = with_wide_start(kind, seed)
    rules = {choice.key: choice.rule for choice in read_methods(METHODS)}
    expected, found = Analysis(plain, rules=rules), Analysis(deferred, rules=rules)
    assert len(deferred.compact.edges) < len(deferred.edges) == len(plain.edges)
    assert Array(found.quantities.weighting) == Array(expected.quantities.weighting)
    for name, dynamics in expected.methods.items():
        assert Array(found.methods[name].matrix) == Array(dynamics.matrix), name
        assert Array(found.methods[name].offset) == Array(dynamics.offset), name
        assert found.methods[name].space.pivots == dynamics.space.pivots, name
    for name in ("td", "etd", "tdc", "retrace", "etd-beta"):
        own, theirs = (
            [(x.bounded, x.finite_variance) for x in y.trace_fates(name).values()] for y in (found, expected)
        )
        assert own == theirs, name
    columns = ("source", "destination", "probability", "ratio", "reward", "cut_at")
    own, theirs = (sorted(zip(*(getattr(x.edges, key) for key in columns), strict=True)) for x in (deferred, plain))
    assert own == theirs
    assert (deferred.edges.destination[: len(deferred.compact.edges)] == deferred.compact.edges.destination).all()


def test_only_a_rule_that_looks_across_the_end_of_an_episode_writes_restarts_out(monkeypatch):
    _, deferred = with_wide_start("episodes", 0)
    monkeypatch.setattr(restarts, "MOST_EDGES", 0)
    assert len(Analysis(deferred, rules={x.key: x.rule for x in read_methods(["all"], "discounted")}).methods) > 10
    with pytest.raises(LimitError, match="each end of an episode"):
        _ = Analysis(deferred, rules={"old": AWKWARD[2]}).methods
