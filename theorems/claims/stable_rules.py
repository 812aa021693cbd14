"""Any linear rule whose mean update is stable converges almost surely. docs/proofs/convergence.md has the proof.

The traces must also fade in expectation. That is not listed as a hypothesis, because a rule whose traces do not fade
has no mean update, and so never gets this far.
"""

from collections.abc import Mapping, Sequence

from theorems.claims import reductions, step_conditions
from theorems.claims.claim import Claim, Hypothesis, MachineProof, Mode, Promise, judge
from theorems.mean.dynamics import MeanDynamics
from theorems.model.schedule import Schedule
from theorems.traces.of_rule import TraceFate

_CONCLUSION = (
    "Almost every run converges to the limit of the mean path. That bounds neither the time that it takes, nor "
    "how far it strays first, nor the expectation of θ."
)

_IN_COQ = MachineProof("stable_rule_converges")


class StableRuleClaims:
    """The claims about one method.

    `setting` has the hypotheses on the behaviour chain, and `model_reductions` says how the model came to meet them.
    """

    def __init__(
        self,
        method: str,
        dynamics: MeanDynamics,
        schedule: Schedule,
        setting: Sequence[Hypothesis],
        model_reductions: Sequence[str],
    ) -> None:
        self.method, self.schedule = method, schedule
        self.hypotheses = [
            *setting,
            Hypothesis(f"{method} updates its weights", dynamics.space.rank > 0),
            Hypothesis(f"the mean update of {method} is stable", dynamics.stability.verdict == "stable"),
        ]
        self.reductions = list(model_reductions)
        if not dynamics.space.full:
            self.reductions.append(reductions.ON_THE_SPAN)

    def with_harmonic_steps(self, mode: Mode = "almost surely") -> Claim:
        return judge(
            f"almost-sure-{self.method}",
            f"Stable linear rules, after Liu, Chen and Zhang (2025), for {self.method}",
            "With steps c₁/(c₂ + t), a linear rule whose mean update is stable converges almost surely, unconstrained.",
            [*self.hypotheses, step_conditions.harmonic(self.schedule)],
            _CONCLUSION,
            reductions=self.reductions,
            promise=Promise(self.method, "sampled runs", mode, "after Liu et al. 2025"),
            machine_checked=None if reductions.ON_AN_INTERVAL in self.reductions else _IN_COQ,
        )

    def with_bounded_traces(self, fates: Mapping[str, TraceFate] | None) -> Claim:
        """Bounded traces allow slower steps. There are no `fates` without a trajectory."""
        bounded = fates is not None and all(fate.bounded for fate in fates.values())
        degenerate = fates is not None and any(fate.degenerate for fate in fates.values())
        return judge(
            f"bounded-traces-{self.method}",
            f"Stable linear rules with bounded traces, for {self.method}",
            "With decreasing steps that sum to infinity while their squares do not, a linear rule whose mean update is "
            "stable and whose traces are bounded converges almost surely, unconstrained.",
            [
                *self.hypotheses,
                Hypothesis(f"the traces of {self.method} are proved bounded", bounded),
                step_conditions.diminishing(self.schedule),
            ],
            _CONCLUSION,
            reductions=[*self.reductions, reductions.DEGENERATE_TRACE] if degenerate else self.reductions,
            promise=Promise(self.method, "sampled runs", "almost surely", "as the traces are bounded"),
            machine_checked=_IN_COQ,
        )
