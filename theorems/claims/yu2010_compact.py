"""Yu (2010), section 4.2: the claims for a compact state space."""

from theorems.claims import step_conditions
from theorems.claims.claim import Claim, Hypothesis, judge
from theorems.claims.yu2010 import assumption_2_2, lstd_promise
from theorems.model.interval import CompactModel
from theorems.model.schedule import Schedule


def compact_claims(model: CompactModel, schedule: Schedule) -> list[Claim]:
    # A density that is shown to be negative, or a second invariant distribution, is refused when the model is read.
    densities = None if "undecided" in (model.behavior_sign, model.target_sign) else True
    kernel = [
        Hypothesis("both densities are non-negative", densities),
        Hypothesis("the target has a continuous density ζ with respect to the behaviour", model.continuous_ratio),
    ]
    return [
        judge(
            "assumption-4.1",
            "Yu (2010), Assumption 4.1",
            "The behaviour chain is weak Feller with one invariant distribution ξ, and the target has a continuous "
            "density with respect to it.",
            kernel,
            "A polynomial kernel is weak Feller, and its equation for ξ has exactly one solution.",
            computed=True,
        ),
        judge(
            "assumption-4.2",
            "Yu (2010), Assumption 4.2",
            "The cost and the features are continuous.",
            [],
            "They are polynomials.",
            computed=True,
        ),
        assumption_2_2(schedule),
        judge(
            "proposition-4.2",
            "Yu (2010), Proposition 4.2",
            "On a compact space too, running averages of a function that is Lipschitz in the trace converge in mean.",
            [*kernel, *step_conditions.assumption_2_2(schedule)],
            "LSTD(λ)'s estimates of C and b converge to them in mean (L¹).",
            promise=lstd_promise("Proposition 4.2", "in probability"),
        ),
        judge(
            "proposition-4.3",
            "Yu (2010), Proposition 4.3",
            "State and trace together have one invariant distribution, which their occupation measures approach.",
            kernel,
            "The trace has one stationary distribution, reached from any start.",
        ),
        judge(
            "proposition-4.4",
            "Yu (2010), Proposition 4.4",
            "With steps 1/(t + 1), the averages converge almost surely from almost every initial state.",
            [*kernel, step_conditions.running_mean(schedule)],
            "LSTD(λ)'s estimates of C and b converge almost surely, from ξ-almost every initial state.",
            promise=lstd_promise("Proposition 4.4", "almost surely from almost every start"),
        ),
    ]
