"""Off-policy TD(λ) in its two usual forms, which have one mean and different paths; and n-step TD."""

from typing import Any

from theorems.methods.library.common import corrected, eligibility, own_ratio, reward, td_error
from theorems.methods.rule import MARKOV_FORMS, Paper, Rule, Shapes
from theorems.methods.step_fields import Step
from theorems.methods.tracing import Memory


def yu(memory: Memory, step: Step) -> Memory:
    """The ratio multiplies the reward and the next value, and not the current one."""
    theta = memory["theta"]
    e = step.discount * step.lambda_ * step.previous_ratio * memory["e"] + step.weight * step.features
    error = (
        own_ratio(step) * reward(step) + (step.ratio * step.next_discount * step.next_features - step.features) @ theta
    )
    return {"e": e, "theta": theta + step.step_size * error * e}


def sutton(memory: Memory, step: Step) -> Memory:
    """The ratio multiplies the whole error. With action values this is Expected Sarsa(λ)."""
    theta, z = memory["theta"], eligibility(step, memory["z"])
    return {"z": z, "theta": theta + step.step_size * td_error(step, theta) * z}


def last_terms(n: int) -> Shapes:
    return {f"z{depth}": "vector" for depth in range(1, n + 1)}


def n_step(memory: Memory, step: Step, n: int = 4) -> Memory:
    """The trace for λ = 1, cut to its last n terms. zₖ has k of them."""
    theta = memory["theta"]
    shorter: list[Any] = [0, *(memory[name] for name in last_terms(n - 1))]
    traces = [corrected(step, step.discount * z, step.weight * step.features) for z in shorter]
    theta = theta + step.step_size * td_error(step, theta) * traces[-1]
    return {**dict(zip(last_terms(n), traces, strict=True)), "theta": theta}


RULES = (
    Rule.of(
        yu,
        name="td",
        title="TD(λ)",
        summary="Yu's form, with ρ on the reward and the next value alone",
        variant="Yu's form of TD(λ); td-sutton, the textbook's, has the same mean but other runs",
        source="Yu (2010), eq. 8 and section 4.1",
        weights={"theta": "vector"},
        traces={"e": "vector"},
        least_squares="lstd",
        theory=Paper.YU_2010,
        forms=(*MARKOV_FORMS, "linear system", "interval"),
    ),
    Rule.of(
        sutton,
        name="td-sutton",
        title="textbook TD(λ)",
        summary="the textbook's form, with ρ on the whole error",
        source="Sutton and Barto (2018), section 12.9",
        weights={"theta": "vector"},
        traces={"z": "vector"},
    ),
    Rule.of(
        n_step,
        name="n-step",
        title="n-step TD",
        summary="a trace of the last n steps, which has the mean of n-step TD; it ignores λ",
        source="Sutton and Barto (2018), sections 7.3 and 7.4",
        weights={"theta": "vector"},
        traces=last_terms,
        ranges={"n": (1, None)},
    ),
)
