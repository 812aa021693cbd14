"""Methods that carry the trace on by a coefficient c in place of the ratio. They differ in little else."""

from theorems.methods.library.common import own_ratio, sampled_error, td_error
from theorems.methods.rule import Rule
from theorems.methods.step_fields import Scalar, Step
from theorems.methods.tracing import Memory


def carried_by(memory: Memory, step: Step, c: Scalar, error: Scalar) -> Memory:
    """e = γλc₋e + φ, where c₋ belongs to the action that led to this state or pair."""
    e = step.discount * step.lambda_ * c * memory["e"] + step.weight * step.features
    return {"e": e, "theta": memory["theta"] + step.step_size * error * e}


def retrace(memory: Memory, step: Step) -> Memory:
    """c = min(1, ρ), and θ += αρδe."""
    return carried_by(memory, step, min(1, step.previous_ratio), own_ratio(step) * td_error(step, memory["theta"]))


def tree_backup(memory: Memory, step: Step) -> Memory:
    """c = π, and θ += αρδe."""
    return carried_by(memory, step, step.previous_target_probability, own_ratio(step) * td_error(step, memory["theta"]))


def v_trace(memory: Memory, step: Step, c_bar: Scalar = 1, rho_bar: Scalar = 1) -> Memory:
    """c = min(c̄, ρ), and θ += α min(ρ̄, ρ) δe. With action values the clipped ratio weights the next value alone."""
    theta, clipped = memory["theta"], min(rho_bar, step.ratio)
    error = sampled_error(step, theta, clipped) if step.action_values else clipped * td_error(step, theta)
    return carried_by(memory, step, min(c_bar, step.previous_ratio), error)


RULES = (
    Rule.of(
        retrace,
        name="retrace",
        title="Retrace(λ)",
        summary="a trace carried by min(1, ρ)",
        source="Munos, Stepleton, Harutyunyan and Bellemare (2016)",
        weights={"theta": "vector"},
        traces={"e": "vector"},
    ),
    Rule.of(
        tree_backup,
        name="tree-backup",
        title="Tree-backup(λ)",
        summary="a trace carried by the target's probability",
        source="Precup, Sutton and Singh (2000)",
        weights={"theta": "vector"},
        traces={"e": "vector"},
    ),
    Rule.of(
        v_trace,
        name="v-trace",
        title="V-trace",
        summary="ratios clipped in the trace and in the error, which changes the policy that is evaluated",
        source="Espeholt et al. (2018)",
        weights={"theta": "vector"},
        traces={"e": "vector"},
        ranges={"c_bar": (0, None), "rho_bar": (0, None)},
    ),
)
