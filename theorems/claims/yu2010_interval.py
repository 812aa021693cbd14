"""The claims of Yu (2010), section 4.2, for a chain on an interval. ξ is the behaviour's invariant distribution."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from theorems.claims import reductions, step_conditions, yu2010
from theorems.claims.claim import Claim, Hypothesis, Mode, Promise, judge
from theorems.claims.stable_rules import StableRuleClaims
from theorems.mean.dynamics import MeanDynamics
from theorems.model.interval import CompactModel
from theorems.model.schedule import Schedule

if TYPE_CHECKING:
    from theorems.mean.rest_points import RestPoints

_ALMOST_EVERY_START: Mode = "almost surely from almost every start"


def interval_claims(
    model: CompactModel, methods: Mapping[str, MeanDynamics], schedule: Schedule, resting: "RestPoints | None" = None
) -> list[Claim]:
    """`methods` are forms of Yu's TD(λ), since no other rule is defined on an interval."""
    # A density that is shown to be negative, or a second invariant distribution, is refused when the model is read.
    densities = None if "undecided" in (model.behavior_sign, model.target_sign) else True
    kernel = [
        Hypothesis("both densities are non-negative", densities),
        Hypothesis("the target has a continuous density ζ with respect to the behaviour", model.continuous_ratio),
    ]
    claims = [*_assumptions(kernel), yu2010.assumption_2_2(schedule), *_of_the_trace(kernel)]
    if methods:
        claims += _of_the_algorithms(next(iter(methods.values())), kernel, schedule, resting)
    for name, dynamics in methods.items():
        rule = StableRuleClaims(name, dynamics, schedule, kernel, [reductions.ON_AN_INTERVAL])
        claims.append(rule.with_harmonic_steps(_ALMOST_EVERY_START))
    return claims


def _claim(
    name: str,
    statement: str,
    hypotheses: Sequence[Hypothesis],
    conclusion: str,
    *,
    computed: bool = False,
    promise: Promise | None = None,
) -> Claim:
    source = f"Yu (2010), {name}" if " 4." in name else f"Yu (2010), {name} and section 4.2.2"
    return judge(yu2010.key_of(name), source, statement, hypotheses, conclusion, computed=computed, promise=promise)


def _assumptions(kernel: Sequence[Hypothesis]) -> list[Claim]:
    return [
        _claim(
            "Assumption 4.1",
            "The behaviour chain is weak Feller with one invariant distribution ξ, and the target has a continuous "
            "density with respect to it.",
            kernel,
            "A polynomial kernel is weak Feller, and its equation for ξ has exactly one solution.",
            computed=True,
        ),
        _claim(
            "Assumption 4.2", "The cost and the features are continuous.", [], "They are polynomials.", computed=True
        ),
    ]


def _of_the_trace(kernel: Sequence[Hypothesis]) -> list[Claim]:
    return [
        _claim("Lemma 3.1", yu2010.DRIFT_STATEMENT, kernel, "The features are bounded, so E‖Z‖ stays bounded."),
        _claim("Lemma 3.2", yu2010.FORGETTING_STATEMENT, kernel, "The initial trace is forgotten."),
        _claim(
            "Lemma 4.1",
            "State and trace together form a weak Feller chain.",
            kernel,
            "The expectation of a bounded continuous function of the next state and trace is continuous.",
        ),
        _claim(
            "Lemma 4.2",
            "If ξ gives the features a mean, state and trace have an invariant distribution with a finite mean.",
            kernel,
            "The stationary trace has a finite mean, whatever its variance.",
        ),
        _claim(
            "Proposition 4.3",
            yu2010.ERGODICITY_STATEMENT,
            kernel,
            "The trace has one stationary distribution, reached from any start.",
        ),
    ]


def _of_the_algorithms(
    dynamics: MeanDynamics, kernel: Sequence[Hypothesis], schedule: Schedule, resting: "RestPoints | None"
) -> list[Claim]:
    running_mean = [*kernel, step_conditions.running_mean(schedule)]
    harmonic = [*kernel, step_conditions.harmonic(schedule)]
    almost_surely = yu2010.lstd_converges(dynamics, _ALMOST_EVERY_START)
    return [
        _claim(
            "Proposition 4.2",
            "On a compact space too, running averages of a function that is Lipschitz in the trace converge in mean.",
            [*kernel, *step_conditions.assumption_2_2(schedule)],
            yu2010.lstd_converges(dynamics, "in probability"),
            promise=yu2010.lstd_promise("Proposition 4.2", "in probability"),
        ),
        _claim(
            "Proposition 4.4",
            "With steps 1/(t + 1), the averages converge almost surely from ξ-almost every initial state.",
            running_mean,
            almost_surely,
            promise=yu2010.lstd_promise("Proposition 4.4", _ALMOST_EVERY_START),
        ),
        _claim(
            "Remark 4.1",
            "From the remaining initial states, averages of clipped terms come as close to the limit as one likes.",
            running_mean,
            "From every initial state, the averages of clipped terms converge almost surely, and their limit tends to "
            "C and b as the clip grows.",
        ),
        judge(
            "remark-3.5",
            "Yu (2010), Remark 3.5",
            "Almost sure convergence extends to steps such as c₁/(c₂ + t).",
            harmonic,
            almost_surely,
            reductions=[reductions.ON_AN_INTERVAL],
            promise=yu2010.lstd_promise("Remark 3.5", _ALMOST_EVERY_START),
        ),
        yu2010.proposition_4_1(dynamics, harmonic, resting, [reductions.ON_AN_INTERVAL], _ALMOST_EVERY_START),
    ]
