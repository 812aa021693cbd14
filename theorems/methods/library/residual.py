"""The residual gradient from one sample, which descends the mean squared TD error."""

from theorems.methods.library.common import difference, own_ratio, td_error
from theorems.methods.rule import Rule
from theorems.methods.step_fields import Step
from theorems.methods.tracing import Memory


def residual_gradient(memory: Memory, step: Step) -> Memory:
    theta = memory["theta"]
    return {"theta": theta + step.step_size * step.weight * own_ratio(step) * td_error(step, theta) * difference(step)}


RULES = (
    Rule.of(
        residual_gradient,
        name="residual-gradient",
        title="residual gradient",
        summary="the gradient of the squared TD error; it ignores λ",
        source="Baird (1995)",
        weights={"theta": "vector"},
    ),
)
