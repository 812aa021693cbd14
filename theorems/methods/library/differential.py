"""Differential TD, which learns the average reward R beside the values."""

from theorems.methods.library.common import difference, eligibility, own_ratio
from theorems.methods.rule import Rule
from theorems.methods.step_fields import Scalar, Step
from theorems.methods.tracing import Memory


def differential_td(memory: Memory, step: Step, eta: Scalar = 1) -> Memory:
    """With δ = r − R + φ′ᵀθ − φᵀθ, θ += αδz and R += αηρδ."""
    theta, average, z = memory["theta"], memory["R"], eligibility(step, memory["z"])
    error = step.reward - average - difference(step) @ theta
    return {
        "z": z,
        "theta": theta + step.step_size * error * z,
        "R": average + step.step_size * eta * step.weight * own_ratio(step) * error,
    }


RULES = (
    Rule.of(
        differential_td,
        name="differential-td",
        title="differential TD(λ)",
        summary="TD(λ) that also learns the average reward",
        source="Wan, Naik and Sutton (2021)",
        weights={"theta": "vector", "R": "scalar"},
        traces={"z": "vector"},
        ranges={"eta": (0, None)},
        criteria=("average",),
    ),
)
