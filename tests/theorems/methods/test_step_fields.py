"""A new field of a step is one edit to step_fields.py. Here that edit is made to a copy, in another process."""

import subprocess
import sys

import pytest

from theorems.methods.step_fields import QUANTITIES, stored

NEW_FIELDS = """
    difference: Vector = derived(lambda step: step.features - step.next_discount * step.next_features)
    twice: Scalar = stored(Quantity("twice", "edge", lambda model: 2 * model.edges.ratio, without_past=2), "edge", "t")
"""
SCRIPT = """
import importlib.util, sys
from fractions import Fraction

spec = importlib.util.find_spec("theorems.methods.step_fields")
module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
source = spec.loader.get_source(spec.name)
exec(source.replace("\\n    step_size: Scalar\\n", sys.argv[1] + "    step_size: Scalar\\n"), vars(module))

import verify

def update(memory, step):
    theta = memory["theta"]
    return {"theta": theta + step.step_size * step.ratio * (step.reward - step.difference @ theta) * step.features}

def with_column(memory, step):
    theta = memory["theta"]
    return {"theta": theta + step.step_size * step.twice / 2 * (step.reward - step.difference @ theta) * step.features}

# Both are the textbook's TD(0).
path, model = ["low", "high", "high"], verify.load("theta-2theta", discount="1/2")
for rule in map(verify.rule, (update, with_column)):
    assert verify.check("theta-2theta", methods=[rule]).methods[rule.name].C == [[Fraction(1, 5)]]
    found = verify.predict(model, methods=[rule, "td-sutton"], step_sizes="1/8", steps=5, initial_weights=[1])
    mine, known = found.methods.values()
    assert abs(mine.final_error / known.final_error - 1) < 1e-9
    run = verify.simulate(model, rule, steps=2000)
    assert run.exact_check.outcome == "equal" and run.verdict != "disagrees"
    # Steps of 1/8 multiply θ by 1 − (1/4)(1 − 1) and then by 1 − (1/4)(2 − 1)2.
    assert verify.replay(model, path, rule, step_sizes="1/8", initial={"theta": [1]})[-1].theta == [Fraction(1, 2)]
    verify.assert_update(update if rule.name == "update" else with_column, rule)

assert verify.recheck(verify.certify(verify.check(model, methods=[verify.rule(update)])))
try:
    verify.certify(verify.check(model, methods=[verify.rule(with_column)]))
except verify.InputError as error:
    print(error)
"""


def test_a_new_field_is_one_edit():
    done = subprocess.run([sys.executable, "-c", SCRIPT, NEW_FIELDS], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "no field called twice" in done.stdout


def test_a_field_of_the_previous_edge_needs_a_value_for_the_first_step():
    with pytest.raises(ValueError, match="reward needs a `without_past`"):
        stored(QUANTITIES["reward"], "previous", "r₋")
