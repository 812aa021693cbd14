"""The naive residual gradient, which descends the mean squared TD error.

It uses one next state in both factors of its update. The algorithm of Baird (1995) draws two independently, and so
descends the mean squared Bellman error. The two agree only where the next state is determined.
"""

from theorems.methods.library.common import difference, own_ratio, td_error
from theorems.methods.rule import Rule
from theorems.methods.step_fields import Step
from theorems.methods.tracing import Memory


def residual_gradient(memory: Memory, step: Step) -> Memory:
    """θ′ = θ + αρδ(φ − γ′φ′), where φ − γ′φ′ is minus the gradient of δ."""
    theta = memory["theta"]
    return {"theta": theta + step.step_size * step.weight * own_ratio(step) * td_error(step, theta) * difference(step)}


RULES = (
    Rule.of(
        residual_gradient,
        name="residual-gradient",
        title="naive residual gradient",
        summary="the gradient of the squared TD error, with one next state where Baird's has two; it ignores λ",
        source="Sutton and Barto (2018), section 11.5",
        weights={"theta": "vector"},
    ),
)
