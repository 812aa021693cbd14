"""One-step TD as it is used in training: with a target network, momentum, an implicit step or a ridge.

With δ(u) = r + γ′φ′ᵀu − φᵀθ, each is built on ρδ(u)φ. None of them reads λ.
"""

from theorems.methods.library.common import own_ratio, reward
from theorems.methods.rule import Rule
from theorems.methods.step_fields import Scalar, Step, Vector
from theorems.methods.tracing import Memory


def semi_gradient(step: Step, theta: Vector, target: Vector) -> Vector:
    """ρδ(target)φ, with an expected backup for action values."""
    error = reward(step) + step.next_discount * (step.expected_next_features @ target) - step.features @ theta
    return step.weight * own_ratio(step) * error * step.features


def hard_target(memory: Memory, step: Step, period: int = 100) -> Memory:
    """θ += αρδ(θ̄)φ, and then θ̄ = θ if the period divides the time."""
    theta = memory["theta"] + step.step_size * semi_gradient(step, memory["theta"], memory["target"])
    return {"theta": theta, "target": theta if step.time % period == 0 else memory["target"]}


def soft_target(memory: Memory, step: Step, tau: Scalar = 0.01) -> Memory:
    """θ += αρδ(θ̄)φ, and then θ̄ += τ(θ − θ̄)."""
    theta = memory["theta"] + step.step_size * semi_gradient(step, memory["theta"], memory["target"])
    return {"theta": theta, "target": memory["target"] + tau * (theta - memory["target"])}


def momentum(memory: Memory, step: Step, beta: Scalar = 0.9) -> Memory:
    """v = βv + ρδ(θ)φ, and then θ += αv."""
    velocity = beta * memory["v"] + semi_gradient(step, memory["theta"], memory["theta"])
    return {"theta": memory["theta"] + step.step_size * velocity, "v": velocity}


def implicit(memory: Memory, step: Step) -> Memory:
    """θ += αρδ(θ)φ / (1 + αρφᵀφ), which is the step that uses the new θ for the value of this state."""
    theta, length = memory["theta"], step.weight * own_ratio(step) * (step.features @ step.features)
    return {"theta": theta + step.step_size / (1 + step.step_size * length) * semi_gradient(step, theta, theta)}


def ridge(memory: Memory, step: Step, eta: Scalar = 0.01) -> Memory:
    """θ += α(ρδ(θ)φ − ηθ)."""
    theta = memory["theta"]
    return {"theta": theta + step.step_size * (semi_gradient(step, theta, theta) - eta * theta)}


RULES = (
    Rule.of(
        hard_target,
        name="td-target",
        title="TD(0) with a target network",
        summary="bootstraps from a copy of θ that is renewed after every `period` steps; it ignores λ",
        source="Mnih et al. (2015)",
        device="the target network",
        weights={"theta": "vector", "target": "vector"},
        starts={"target": "theta"},
    ),
    Rule.of(
        soft_target,
        name="td-polyak",
        title="TD(0) with a Polyak target",
        summary="bootstraps from a copy that moves a share tau of the way to θ after each step; it ignores λ",
        source="Lillicrap et al. (2016)",
        device="the target network",
        weights={"theta": "vector", "target": "vector"},
        starts={"target": "theta"},
        ranges={"tau": (0, 1)},
    ),
    Rule.of(
        momentum,
        name="td-momentum",
        title="TD(0) with momentum",
        summary="steps along a velocity that gathers the increments and decays by beta; it ignores λ",
        source="Polyak (1964)",
        device="the momentum",
        weights={"theta": "vector", "v": "vector"},
        ranges={"beta": (0, 1)},
    ),
    Rule.of(
        implicit,
        name="implicit-td",
        title="implicit TD(0)",
        summary="takes the value of the current state at the new θ, which damps large steps; it ignores λ",
        source="Tamar, Toulis, Mannor and Airoldi (2014)",
        device="the implicit step",
        weights={"theta": "vector"},
    ),
    Rule.of(
        ridge,
        name="td-ridge",
        title="TD(0) with a ridge",
        summary="also shrinks θ by the step size times eta, as weight decay does; it ignores λ",
        source="Manek and Kolter (2022)",
        weights={"theta": "vector"},
        ranges={"eta": (0, None)},
    ),
)
