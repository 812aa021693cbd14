"""Relatives of the built-in methods that code under test may follow instead."""

from collections.abc import Callable

from theorems.methods.library import td
from theorems.methods.library.common import corrected, own_ratio, sampled_error, td_error
from theorems.methods.rule import Rule
from theorems.methods.step_fields import Step
from theorems.methods.tracing import Memory

_YU, _TEXTBOOK = td.RULES[:2]


def whole_ratio_form(rule: Rule) -> Rule | None:
    """For a rule that leaves part of its error without the ratio, the rule with the same mean that does not."""
    if rule.update is not _YU.update:
        return None
    return _TEXTBOOK.weighted_by_interest() if rule.by_interest else _TEXTBOOK


def _true_online(scaled: bool, sampled: bool) -> Callable[[Memory, Step], Memory]:
    """True online TD(λ). On-policy, z = γλz + (1 − αγλ zᵀφ)φ and θ += α(δz + (φᵀθ − V)(z − φ)).

    V is the last step's next value. That is the form of van Seijen et al. (2016). In that of van Hasselt, Mahmood and
    Sutton (2014) the trace is `scaled` by the step size. `sampled` backs up the next action that was taken.
    """

    def update(memory: Memory, step: Step) -> Memory:
        theta, features = memory["theta"], step.features
        inside, outside = (step.step_size, 1) if scaled else (1, step.step_size)
        entering = own_ratio(step) * step.weight * features
        decayed = corrected(step, step.discount * step.lambda_ * memory["z"], 0 * features)
        z = decayed + (inside - step.step_size * (decayed @ features)) * entering
        error = sampled_error(step, theta, step.ratio) if sampled and step.action_values else td_error(step, theta)
        drift = (features @ theta - memory["V"]) * (z - inside * entering)
        return {"z": z, "V": step.next_features @ theta, "theta": theta + outside * (error * z + drift)}

    return update


def dutch_forms(rule: Rule) -> dict[str, Rule]:
    """True online TD(λ), with the step size outside its Dutch trace and inside it. Only TD(λ) has them."""
    if rule.update not in (_YU.update, _TEXTBOOK.update):
        return {}
    return {
        convention: Rule.of(
            _true_online(scaled, sampled=rule.update is _YU.update),
            name=rule.name,
            weights=rule.weights,
            traces={"z": "vector", "V": "scalar"},
            by_interest=rule.by_interest,
        )
        for convention, scaled in (("sutton", False), ("scaled", True))
    }
