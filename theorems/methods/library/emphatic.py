"""Emphatic TD(λ), and two variants that tame its follow-on trace F."""

from theorems.methods.library.common import corrected, sampled_error, td_error
from theorems.methods.rule import Paper, Rule, Shapes
from theorems.methods.step_fields import Scalar, Step
from theorems.methods.tracing import Memory


def emphasized(memory: Memory, step: Step, follow_on: Scalar) -> Memory:
    """TD(λ) with the emphasis M = λi + (1 − λ)F in its trace: z = ρ(γλz + Mφ), and θ += αδz."""
    theta = memory["theta"]
    emphasis = step.lambda_ * step.interest + (1 - step.lambda_) * follow_on
    z = corrected(step, step.discount * step.lambda_ * memory["z"], emphasis * step.features)
    error = sampled_error(step, theta, step.ratio) if step.action_values else td_error(step, theta)
    return {"M": emphasis, "z": z, "theta": theta + step.step_size * error * z}


def etd(memory: Memory, step: Step) -> Memory:
    """F = γρ₋F + i."""
    F = step.discount * step.previous_ratio * memory["F"] + step.interest
    return {"F": F, **emphasized(memory, step, F)}


def etd_beta(memory: Memory, step: Step, beta: Scalar = 0.5) -> Memory:
    """F decays by β in place of the discount, and starts afresh with each episode."""
    F = (step.discount != 0) * beta * step.previous_ratio * memory["F"] + step.interest
    return {"F": F, **emphasized(memory, step, F)}


def last_terms(n: int) -> Shapes:
    return {**{f"F{depth}": "scalar" for depth in range(n + 1)}, "z": "vector"}


def truncated(memory: Memory, step: Step, n: int = 8) -> Memory:
    """Fₖ has the current interest and the k terms before it."""
    F = {"F0": step.interest}
    for k in range(n):
        F[f"F{k + 1}"] = step.discount * step.previous_ratio * memory[f"F{k}"] + step.interest
    return {**F, **emphasized(memory, step, F[f"F{n}"])}


RULES = (
    Rule.of(
        etd,
        name="etd",
        title="emphatic TD(λ)",
        summary="TD(λ) with updates weighted by the follow-on trace",
        source="Sutton, Mahmood and White (2016); Yu (2015)",
        weights={"theta": "vector"},
        traces={"F": "scalar", "z": "vector"},
        least_squares="elstd",
        theory=Paper.YU_2015,
    ),
    Rule.of(
        etd_beta,
        name="etd-beta",
        title="ETD(λ, β)",
        summary="a follow-on trace that decays by β",
        source="Hallak, Tamar, Munos and Mannor (2016)",
        weights={"theta": "vector"},
        traces={"F": "scalar", "z": "vector"},
        ranges={"beta": (0, 1)},
    ),
    Rule.of(
        truncated,
        name="truncated-etd",
        title="truncated ETD",
        summary="a follow-on trace of the last n + 1 steps",
        source="Zhang and Whiteson (2022)",
        weights={"theta": "vector"},
        traces=last_terms,
    ),
)
