"""The float screen against the exact check, on the same candidates."""

import numpy as np
import pytest

import verify
from theorems.methods.library import RULES
from verify.models.methods import read_methods
from verify.results.expectations import read_expectations
from verify.searching.families import CandidateFamily, Limits, Shape, Variations
from verify.searching.screen import screen_for
from verify.searching.trials import listed

DISCOUNTED = [name for name, rule in RULES.items() if "discounted" in rule.criteria]


def compared(family, text, methods=(), each=4):
    """The exact answers for some candidates that pass the screen, and for some that do not."""
    (claim,) = read_expectations([text])
    choices = read_methods(list(methods) or claim.methods or None)
    screen = screen_for(family, [claim], {choice.key: choice for choice in choices})
    drawn = family.drawn(np.random.default_rng(1), 4000)
    passed = screen.passed(drawn[screen.slots])

    def holds(candidate):
        try:
            result = verify.check(verify.from_dict(family.document(candidate)), methods=choices)
        except verify.InputError:
            return False
        return bool(result.finite.features.any()) and claim.failure(result) is None

    return [[holds(candidate) for candidate in listed(drawn[:, mask][:, :each])] for mask in (passed, ~passed)]


def assert_agrees(*arguments, **keywords):
    passing, failing = compared(*arguments, **keywords)
    assert passing and all(passing)
    assert failing and not any(failing)


@pytest.mark.parametrize("action_values", [False, True])
@pytest.mark.parametrize("method", DISCOUNTED)
def test_every_method_has_its_errors_screened(method, action_values):
    family = CandidateFamily(Shape(2, 2, 1), Limits(action_values=action_values, state_lambda=True))
    assert_agrees(family, f"error({method}) > 1/2", each=3)


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("td=unstable", (3, 2, 1)),
        ("td:lambda=1/2=unstable", (3, 2, 2)),
        ("td=unstable", (3, 2, 3)),
        ("td=unstable", (2, 2, 3)),
        ("tdrc=unstable", (3, 2, 2)),
        ("tdrc=unstable", (3, 2, 3)),
        ("v-trace:c_bar=2,rho_bar=3/2=unstable", (2, 2, 1)),
        ("td=definite", (3, 2, 2)),
        ("td=not-definite", (3, 2, 2)),
        ("error(etd) > error(td)", (3, 2, 2)),
        ("follow-on=finite-variance", (2, 2, 1)),
        ("follow-on=unbounded", (2, 2, 1)),
    ],
)
def test_each_kind_of_claim(text, shape):
    assert_agrees(CandidateFamily(Shape(*shape), Limits()), text)


def test_theorems_leave_nothing_to_check():
    # Yu (2015) for the first, and Tsitsiklis and Van Roy (1997) for the second.
    assert compared(CandidateFamily(Shape(3, 2, 2), Limits()), "etd=unstable", each=1)[0] == []
    assert compared(CandidateFamily(Shape(3, 2, 2), Limits(on_policy=True)), "td=unstable", each=1)[0] == []


def test_average_reward():
    family = CandidateFamily(Shape(3, 2, 1), Limits(fixed={"criterion": "average"}))
    passing, _ = compared(family, "differential-td:lambda=1/2=unstable")
    assert passing and all(passing)


def branching(memory, step):
    theta = memory["theta"]
    error = step.reward + (step.next_discount * step.next_features - step.features) @ theta
    weight = max(step.ratio, 1 / 2) * (step.ratio > 1 / 4) * min(2, step.ratio * step.previous_ratio)
    return {"theta": theta + step.step_size * weight * error * step.features / (step.features @ step.features)}


def test_a_rule_that_branches_divides_and_recalls():
    passing, failing = compared(
        CandidateFamily(Shape(2, 2, 1), Limits()), "branching=unstable", [verify.rule(branching)], 12
    )
    # A feature of 0 makes the rule divide by 0, which only the exact check refuses.
    assert sum(passing) >= 6 and not any(failing)


@pytest.mark.parametrize(
    ("name", "shape", "key", "text"),
    [
        ("collision", (8, 2, 1), "features", "error(td) > error(etd)"),
        ("baird", (7, 2, 8), "behavior", "td=unstable"),
        ("theta-2theta", (2, 2, 1), "target", "td=stable"),
    ],
)
def test_variations_of_a_model(name, shape, key, text):
    assert_agrees(Variations(Shape(*shape), Limits(), verify.load(name).to_dict(), frozenset([key])), text, each=2)
