"""What the methods share, in the form for state values and in that for action values.

With state values a step's ratio is that of its own action, and corrects the whole step. With action values the action
is given, so the ratio is that of the next action: it corrects only the future, and never the reward.
"""

from theorems.methods.step_fields import Scalar, Step, Vector


def own_ratio(step: Step) -> Scalar:
    """The ratio of the step's own action, where that needs correcting."""
    return 1 if step.action_values else step.ratio


def corrected(step: Step, carried: Vector, entering: Vector) -> Vector:
    """z = ρ(carried + entering), the trace of Sutton and Barto (2018), section 12.9."""
    return step.previous_ratio * carried + entering if step.action_values else step.ratio * (carried + entering)


def eligibility(step: Step, trace: Vector) -> Vector:
    """z = ρ(γλz + φ)."""
    return corrected(step, step.discount * step.lambda_ * trace, step.weight * step.features)


def reward(step: Step) -> Scalar:
    """r − r̄. The target's average reward r̄ is taken as known, and is 0 in a discounted model."""
    return step.reward - step.average_reward


def difference(step: Step) -> Vector:
    """φ − γ′φ′, with an expected backup for action values."""
    return step.features - step.next_discount * step.expected_next_features


def td_error(step: Step, theta: Vector) -> Scalar:
    """δ = r + γ′φ′ᵀθ − φᵀθ."""
    return reward(step) - difference(step).dot(theta)


def sampled_error(step: Step, theta: Vector, ratio: Scalar) -> Scalar:
    """δ = r + ratio · γ′φ′ᵀθ − φᵀθ, which for action values backs up the next action that was taken."""
    return reward(step) + ratio * step.next_discount * step.next_features.dot(theta) - step.features.dot(theta)
