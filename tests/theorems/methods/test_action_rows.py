"""Rules that read `step.next_action_features`."""

from fractions import Fraction

import numpy as np
import pytest

import verify
from verify.simulation.oracle.probing import probing_model

DOCUMENT = probing_model(action_values=True)
MODEL = verify.from_dict(DOCUMENT)


def backing_up(value):
    def update(memory, step):
        theta = memory["theta"]
        error = step.reward + step.next_discount * value(step.next_action_features, theta) - step.features @ theta
        return {"theta": theta + step.step_size * error * step.features}

    return update


@pytest.mark.parametrize(
    "value",
    [
        lambda rows, theta: (rows @ theta).max(),
        lambda rows, theta: max(rows @ theta),
        lambda rows, theta: np.max(np.dot(rows, theta)),
        lambda rows, theta: max(row @ theta for row in rows),
        lambda rows, theta: rows[np.argmax(rows @ theta)] @ theta,
    ],
)
def test_every_spelling_of_q_learning_is_run_as_the_oracle_knows_it(value):
    known = backing_up(lambda rows, theta: max(rows @ theta))
    verify.assert_update(known, "q-learning", model=MODEL, horizon=2)
    verify.assert_update(known, verify.rule(backing_up(value)), model=MODEL, horizon=2)
    with pytest.raises(verify.InputError, match="is not linear"):
        verify.check(MODEL, methods=[verify.rule(backing_up(value))])


def test_q_learning_grows_on_bairds_example_at_the_rate_that_control_finds():
    start = np.array([0.6866] * 6 + [-0.02388, 2.012] + [2.62] * 7)
    rule = verify.rule(backing_up(lambda rows, theta: max(rows @ theta)))
    found = verify.simulate(
        "baird-q", rule, step_sizes=0.002, steps=100_000, initial={"theta": start.round(4).tolist()}
    )
    assert np.log(found.runs[0].theta[-1] / start[-1]) / 200 == pytest.approx(0.03418, rel=0.1)
    assert "φ′[1]" in str(found)


def test_the_mean_over_the_actions_is_the_backup_of_a_uniform_target():
    model = verify.from_dict(DOCUMENT | {"target": [[Fraction(1, 2)] * 2] * 3, "lambda": 0})
    rule = verify.rule(backing_up(lambda rows, theta: rows.mean(axis=0) @ theta), name="uniform")
    methods = verify.check(model, methods=[rule, "td-sutton"]).methods
    assert (methods["uniform"].C, methods["uniform"].b) == (methods["td-sutton"].C, methods["td-sutton"].b)


@pytest.mark.parametrize(
    ("model", "value", "message"),
    [
        ("baird", lambda rows, theta: rows[0] @ theta, "needs one model with action values"),
        (MODEL, lambda rows, theta: rows.max(), "within a row"),
        (MODEL, lambda rows, theta: np.median(rows @ theta), "calls np.median"),
        (
            verify.from_dict(DOCUMENT | {key: [*DOCUMENT["behavior"][:2], [1, 0]] for key in ("behavior", "target")}),
            lambda rows, theta: rows[0] @ theta,
            "must take every action in every state",
        ),
    ],
)
def test_what_cannot_be_followed_is_refused(model, value, message):
    with pytest.raises(verify.InputError, match=message):
        verify.simulate(model, verify.rule(backing_up(value)), steps=10)
