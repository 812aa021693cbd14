"""Any linear rule whose mean update is stable converges almost surely. docs/proofs/convergence.md has the proof."""

from collections.abc import Mapping

from theorems.claims import step_conditions
from theorems.claims.claim import Claim, Hypothesis, Promise, judge
from theorems.claims.yu2010 import ON_THE_SPAN
from theorems.mean.dynamics import MeanDynamics
from theorems.model.schedule import Schedule
from theorems.traces.of_rule import TraceFate

_CONCLUSION = (
    "Almost every run converges to the limit of the mean path. That bounds neither the time that it takes, nor "
    "how far it strays first, nor the expectation of θ."
)


def _stable(method: str, dynamics: MeanDynamics, has_trajectory: bool) -> list[Hypothesis]:
    return [
        Hypothesis("states are visited along the behaviour chain, not by a given weighting", has_trajectory),
        Hypothesis(f"{method} updates its weights", dynamics.space.rank > 0),
        Hypothesis(f"the mean update of {method} is stable", dynamics.stability.verdict == "stable"),
    ]


def stable_rule(method: str, dynamics: MeanDynamics, schedule: Schedule, *, has_trajectory: bool) -> Claim:
    """The traces must fade in expectation too, but a rule whose traces do not has no C, and so no `dynamics`."""
    return judge(
        f"almost-sure-{method}",
        f"Stable linear rules, after Liu, Chen and Zhang (2025), for {method}",
        "With steps c₁/(c₂ + t), a linear rule whose mean update is stable converges almost surely, unconstrained.",
        [*_stable(method, dynamics, has_trajectory), step_conditions.harmonic(schedule)],
        _CONCLUSION,
        reductions=[] if dynamics.space.full else [ON_THE_SPAN],
        promise=Promise(method, "sampled runs", "almost surely", "after Liu et al. 2025"),
    )


def bounded_rule(
    method: str, dynamics: MeanDynamics, schedule: Schedule, fates: Mapping[str, TraceFate] | None
) -> Claim:
    """Bounded traces allow slower steps. There are no `fates` without a trajectory."""
    bounded = fates is not None and all(fate.bounded for fate in fates.values())
    return judge(
        f"bounded-traces-{method}",
        f"Stable linear rules with bounded traces, for {method}",
        "With steps that sum to infinity while their squares do not, a linear rule whose mean update is stable and "
        "whose traces are bounded converges almost surely, unconstrained.",
        [
            *_stable(method, dynamics, fates is not None),
            Hypothesis(f"the traces of {method} are proved bounded", bounded),
            step_conditions.diminishing(schedule),
        ],
        _CONCLUSION,
        reductions=[] if dynamics.space.full else [ON_THE_SPAN],
        promise=Promise(method, "sampled runs", "almost surely", "as the traces are bounded"),
    )
