"""The claims of Yu (2010) for finite models.

The numbers are those of report C-2010-39, "Least squares temporal difference methods: an analysis under general
conditions".
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from flint import fmpq

from theorems.claims import reductions, step_conditions
from theorems.claims.claim import Claim, Conclusion, Hypothesis, MachineProof, Mode, Promise, Proposed, at_most, judge
from theorems.errors import ConsistencyError
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import Numbers, is_constant, nonzero, sum_by
from theorems.linalg.numbers.repeats import distinct
from theorems.linalg.spectra.definiteness import least_eigenvalue_bound
from theorems.mean.analysis import Analysis
from theorems.mean.dynamics import MeanDynamics
from theorems.methods.rule import Paper
from theorems.model.finite import FiniteModel
from theorems.model.schedule import Schedule
from theorems.traces.recursion import eligibility_trace

if TYPE_CHECKING:
    from theorems.mean.rest_points import RestPoint, RestPoints

_POINTS_NAMED, _ENTRIES_NAMED = 4, 8
_STABILITY = {
    "stable": "stable there",
    "unstable": "unstable there",
    "marginal": "marginal there",
    "undecided": "of undecided stability",
}
TRAJECTORY = "states are visited along an irreducible behaviour chain, not by a given weighting"
DRIFT_STATEMENT = "The trace contracts in expectation, so its expected norm stays bounded."
FORGETTING_STATEMENT = "Two traces that start apart on the same path come together almost surely."
ERGODICITY_STATEMENT = (
    "State and trace together have one invariant distribution, which their occupation measures approach."
)


def assumption_2_2(schedule: Schedule) -> Claim:
    return judge(
        "assumption-2.2",
        "Yu (2010), Assumption 2.2",
        "The steps lie in (0, 1], eventually stop increasing, sum to infinity, and have a finite sum of squares.",
        step_conditions.assumption_2_2(schedule),
        f"The steps {schedule} meet it.",
        computed=True,
    )


def key_of(name: str) -> str:
    """Lemma 3.1, for example, has the key `lemma-3.1`."""
    return name.lower().replace(" ", "-")


def lstd_promise(name: str, mode: Mode) -> Promise:
    return Promise(Paper.YU_2010, "least squares", mode, f"Yu 2010, {name.replace('Proposition', 'Prop.')}")


def least_squares_weights(singular: bool, mode: Mode) -> str:
    """The clause that says what becomes of θ, once the estimates of C and b converge in this mode.

    Those estimates read θ only through the fitted values Φθ. So where C is singular, and along a path on which they
    converge, the equation that θ solves still passes to any limit of Φθ (section 1).
    """
    if not singular:
        return f"and so its θ converges to the fixed point {mode}"
    if mode == "in probability":
        return "but C is singular, so that does not settle θ"
    return (
        "but C is singular, so that does not settle θ. Every limit point of the fitted values Φθ solves the projected "
        "equation"
    )


def lstd_converges(dynamics: MeanDynamics, mode: Mode) -> str:
    """The conclusion of a theorem on averages, for LSTD(λ)."""
    how = "in mean (L¹)" if mode == "in probability" else mode
    singular = dynamics.fixed_points.null_space.shape[1] > 0
    return f"LSTD(λ)'s estimates of C and b converge {how}, {least_squares_weights(singular, mode)}."


def ball_radius(dynamics: MeanDynamics) -> fmpq:
    """Returns ‖b‖₁/μ, where θᵀCθ ≤ −μ‖θ‖² on W. On any larger sphere the mean update points strictly inwards."""
    pivots = dynamics.space.pivots
    curvature = least_eigenvalue_bound(-(dynamics.matrix + dynamics.matrix.T)[np.ix_(pivots, pivots)]) / 2
    offset = dynamics.offset.rounded(64)
    return fmpq((abs(offset.numerators) + offset.radii).sum(), offset.denominator) / curvature


def _named(point: "RestPoint") -> str:
    first = (point.theta[at : at + 1] for at in range(min(len(point.theta), _ENTRIES_NAMED)))
    entries = ["0" if entry.may_be_zero() else f"{entry.floats()[0]:.4g}" for entry in first]
    theta = f"θ ≈ ({', '.join(entries)}{', …' if len(point.theta) > _ENTRIES_NAMED else ''})"
    if point.dimension:
        return f"a continuum of {'fixed' if point.fixed else 'rest'} points through {theta}"
    return f"the fixed point {theta}" if point.fixed else f"{theta} on the boundary"


def limit_set(found: "RestPoints", mode: Mode) -> str:
    """What Proposition 4.1 gives for one set. Unless the rest points attract, there may be other limit sets."""
    subject, count = f"TD(λ), kept within {found.within.words}, converges {mode} to", len(found.points)
    if found.gap is not None:
        goal = "a connected set of rest points" if found.attract else "a limit set"
        return f"{subject} {goal} of the projected mean equation. The rest points are not all listed: {found.gap}."
    if found.attract and count == 1:
        return f"{subject} {_named(found.points[0])}."
    points = sorted(found.points, key=lambda point: point.stability != "stable")
    names = [f"{_named(point)}, {_STABILITY[point.stability]}" for point in points[:_POINTS_NAMED]]
    listed = "; ".join([*names, f"and {count - len(names):,} more"] if count > len(names) else names)
    if found.attract:
        return f"{subject} one of these rest points: {listed}."
    return (
        f"{subject} a limit set of the projected mean equation. Its rest points are {listed}. Other limit sets, such "
        "as cycles, are not ruled out."
    )


def proposition_4_1(
    dynamics: MeanDynamics,
    hypotheses: Sequence[Hypothesis],
    resting: "RestPoints | None",
    model_reductions: Sequence[str] = (),
    mode: Mode = "almost surely",
) -> Claim:
    """Constrained TD(λ). The hypotheses differ between a finite model and one on an interval."""
    convergent = resting is None and dynamics.definite_on_space and dynamics.space.rank > 0

    def conclusion() -> Conclusion:
        if resting is not None:
            return limit_set(resting, mode)
        if not convergent:
            return (
                f"Constrained TD(λ) converges {mode} to a limit set of the projected mean equation. C is not "
                "negative definite, so the paper does not say that this is the fixed point."
            )
        start = "" if dynamics.space.full else " Started in W, it reaches the one of least norm."
        return (
            "TD(λ), constrained to a ball of any radius above ",
            Proposed(at_most(ball_radius(dynamics))),
            f" around 0, converges {mode} to the fixed point.{start} The paper leaves unconstrained TD(λ) open.",
        )

    on_the_span = [reductions.ON_THE_SPAN] if convergent and not dynamics.space.full else []
    return judge(
        "proposition-4.1",
        "Yu (2010), Proposition 4.1",
        "TD(λ) projected onto a compact convex set converges almost surely to a limit set of its mean equation; "
        "to the fixed point, if C is negative definite and the set is a large enough ball.",
        hypotheses,
        conclusion,
        reductions=[*model_reductions, *on_the_span],
    )


class Yu2010:
    """The report's claims about one finite model. `method` names the analysed method that is her TD(λ).

    Each numbered item is a method of this class. `setting` has the hypotheses that all of section 3 shares.
    """

    def __init__(
        self,
        analysis: Analysis,
        method: str,
        model: FiniteModel,
        schedule: Schedule,
        resting: "RestPoints | None" = None,
    ) -> None:
        self.analysis, self.model, self.schedule, self.resting = analysis, model, schedule, resting
        self.dynamics = analysis.methods[method]
        discounts = distinct(model.edges.discount)[0]
        self.discounted = is_constant(discounts) and bool(discounts[0] < 1)
        if model.truncates:
            self.trajectory = Hypothesis("no episode is truncated", False)
        else:
            self.trajectory = Hypothesis(TRAJECTORY, model.weighting is None)
        self.constant_lambda = Hypothesis("λ is the same in every state", is_constant(distinct(model.lambda_)[0]))
        self.setting = [self.trajectory, self.constant_lambda]
        self.reductions: list[str] = []
        if not self.discounted:
            self._read_as_linear_system()

    def _read_as_linear_system(self) -> None:
        """Without one discount below 1, section 3 applies only by way of section 5."""
        text = "no row of λ|K| sums to more than 1, and every state leads to a row that sums to less (section 5)"
        self.setting.append(Hypothesis(text, self._trace_fades()))
        if self.model.form != "linear system":
            self.reductions.append(reductions.AS_LINEAR_SYSTEM)
        if self.model.criterion == "average":
            self.reductions.append(reductions.CENTRED)
        if self.contraction == 1:
            self.reductions.append(reductions.RESCALED)

    @cached_property
    def _row_sums(self) -> Numbers:
        """The row sums of |KΛ|: from each state, the expected size of the factor that carries the trace on."""
        chain = self.analysis.finite_quantities.traced_chain
        return sum_by(chain.rows, abs(chain.values), chain.size)

    def _trace_fades(self) -> bool:
        """Whether no row of |KΛ| sums to more than 1, and every state leads to a row that sums to less."""
        if self.contraction != 1:
            return bool(self.contraction < 1)
        chain = self.analysis.finite_quantities.traced_chain
        backwards = Graph(chain.size, chain.columns, chain.rows, nonzero(chain.values))
        return bool(backwards.reachable(self._row_sums < 1).all())

    @cached_property
    def contraction(self) -> fmpq:
        """β, the largest expected size of the factor that carries the trace on."""
        return self._row_sums.max()

    def claims(self) -> list[Claim]:
        return [
            self.assumption_2_1(),
            assumption_2_2(self.schedule),
            self.older_condition(),
            self.lemma_3_1(),
            self.lemma_3_2(),
            self.proposition_3_1(),
            self.remark_3_1(),
            self.theorem_3_1(),
            self.lemma_3_4(),
            self.theorem_3_2(),
            self.remark_3_3(),
            self.remark_3_4(),
            self.proposition_3_2(),
            self.theorem_3_3(),
            self.remark_3_5(),
            self.proposition_4_1(),
        ]

    def promising_claims(self) -> list[Claim]:
        """Those that say an algorithm converges."""
        return [self.theorem_3_1(), self.theorem_3_3(), self.remark_3_5(), self.proposition_4_1()]

    def _cited(self, name: str, statement: str, conclusion: str) -> Claim:
        return judge(
            key_of(name), f"Yu (2010), {name}", statement, self.setting, conclusion, reductions=self.reductions
        )

    def _of_lstd(self, name: str, statement: str, mode: Mode, steps: Sequence[Hypothesis]) -> Claim:
        """A claim that makes LSTD(λ) converge in this mode."""
        return judge(
            key_of(name),
            f"Yu (2010), {name}",
            statement,
            [*self.setting, *steps],
            lstd_converges(self.dynamics, mode),
            reductions=self.reductions,
            promise=lstd_promise(name, mode),
            machine_checked=MachineProof("lipschitz_averages_converge"),
        )

    def assumption_2_1(self) -> Claim:
        linear = self.model.form == "linear system"
        # A model that breaks coverage, or irreducibility without a weighting, is refused when it is read.
        return judge(
            "assumption-2.1",
            "Yu (2010), Assumption 2.1" + (" and section 5" if linear else ""),
            "The behaviour chain is irreducible, and it can make every move that the target makes.",
            [self.trajectory],
            f"The {self.model.size:,} states form one class, and "
            + ("|A| ≺ P." if linear else "every ratio is finite."),
            computed=True,
        )

    def older_condition(self) -> Claim:
        traces = self.analysis.traces
        largest = (
            abs(eligibility_trace(self.model).gains).max() if traces is None else traces.eligibility.gains.sizes.max()
        )
        value = f" (it is {'' if str(largest) == at_most(largest) else 'about '}{at_most(largest)})"
        return judge(
            "older-condition",
            "Bertsekas and Yu (2009), as quoted in Yu (2010)",
            "If λ times the discount times the largest ratio is below 1, the trace is bounded.",
            [*self.setting, Hypothesis(f"the largest λγ|ρ| is below 1{value}", bool(largest < 1))],
            "Every step shrinks the carried trace, so the trace is bounded. Whether LSTD(λ) converges also depends on "
            "the steps: see Theorems 3.1 and 3.3.",
            computed=True,
            reductions=self.reductions,
        )

    def lemma_3_1(self) -> Claim:
        def conclusion() -> str:
            if self.contraction == 1:
                return "The rescaled trace contracts in expectation, so E‖Z‖ stays bounded."
            peak = self.analysis.finite_quantities.largest_feature
            return (
                f"E‖Z′‖ ≤ β‖Z‖ + c in the maximum norm, with β ≤ {at_most(self.contraction)} and c ≤ {at_most(peak)}. "
                f"So from Z₀ = φ, E‖Z‖ never exceeds {at_most(peak / (1 - self.contraction))}."
            )

        return judge(
            "lemma-3.1",
            "Yu (2010), Lemma 3.1",
            DRIFT_STATEMENT,
            self.setting,
            conclusion,
            computed=bool(self.contraction < 1),
            reductions=self.reductions,
        )

    def lemma_3_2(self) -> Claim:
        return self._cited("Lemma 3.2", FORGETTING_STATEMENT, "The initial trace is forgotten.")

    def proposition_3_1(self) -> Claim:
        traces = self.analysis.traces
        signs = Hypothesis(
            "no ratio is negative", self.model.form != "linear system" or bool((self.model.flow >= 0).all())
        )
        hypotheses = [*self.setting, signs]
        if traces is not None and signs.holds:
            cycle = traces.amplifying_cycle
            hypotheses.append(Hypothesis("some cycle has properties (a) to (c)", cycle is not None))
            if cycle is not None:
                hypotheses.append(Hypothesis("the trace keeps leaving a neighbourhood of ν", cycle.escape is not None))
                if cycle.escape is not None and traces.eligibility.bounded and self.model.time_limit is None:
                    raise ConsistencyError("Proposition 3.1 contradicts the decision that the trace is bounded")
        return judge(
            "proposition-3.1",
            "Yu (2010), Proposition 3.1",
            "A cycle of gain above 1, on which one feature keeps its sign and is not all zero, makes the trace almost "
            "surely unbounded, provided that the trace does not settle at the cycle's fixed point ν.",
            hypotheses,
            "The eligibility trace is almost surely unbounded; the cycle and a walk that leaves ν are given.",
            machine_checked=MachineProof("proposition_3_1"),
            computed=True,
            reductions=self.reductions,
        )

    def remark_3_1(self) -> Claim:
        def conclusion() -> str:
            if self._trace_is_bounded():
                return "The trace is almost surely bounded, so step × trace tends to 0."
            if self.schedule.harmonic:
                return "The trace is almost surely unbounded, and yet step × trace tends to 0 almost surely."
            return (
                "The trace is almost surely unbounded. Step × trace tends to 0 on almost every run, or on almost none."
            )

        return judge(
            "remark-3.1",
            "Yu (2010), Remark 3.1",
            "The trace is bounded with probability 1 or 0, and step × trace tends to 0 with probability 1 or 0.",
            [*self.setting, *step_conditions.assumption_2_2(self.schedule)],
            conclusion,
            reductions=self.reductions,
        )

    def _trace_is_bounded(self) -> bool:
        assert self.analysis.traces is not None, "the setting has a trajectory"
        return self.analysis.traces.eligibility.bounded

    def theorem_3_1(self) -> Claim:
        statement = "Running averages of a function that is Lipschitz in the trace converge in mean."
        return self._of_lstd("Theorem 3.1", statement, "in probability", step_conditions.assumption_2_2(self.schedule))

    def lemma_3_4(self) -> Claim:
        statement = "State and trace together form a weak Feller chain that is bounded in probability."
        return self._cited("Lemma 3.4", statement, "They have at least one invariant distribution.")

    def theorem_3_2(self) -> Claim:
        conclusion = "The trace has one stationary distribution, reached from any start."
        return self._cited("Theorem 3.2", ERGODICITY_STATEMENT, conclusion)

    def remark_3_3(self) -> Claim:
        def conclusion() -> str:
            if self._trace_is_bounded():
                return "That distribution lies in a bounded set, and the trace is almost surely bounded."
            return "That distribution lies in no bounded set, and the trace is almost surely unbounded."

        return judge(
            "remark-3.3",
            "Yu (2010), Remark 3.3",
            "If the stationary distribution of the trace lies in no bounded set, the trace is almost surely unbounded.",
            self.setting,
            conclusion,
            computed=True,
            reductions=self.reductions,
        )

    def remark_3_4(self) -> Claim:
        return judge(
            "remark-3.4",
            "Yu (2010), Remark 3.4",
            "Averages of terms that are clipped at ±K come as close to the limit as one likes, for a large enough K.",
            [*self.setting, step_conditions.running_mean(self.schedule)],
            "The clipped estimates of C and b converge almost surely, with a bias that tends to 0 as K grows. A "
            "simulation with a clip gives a bound on that bias.",
            reductions=self.reductions,
        )

    def proposition_3_2(self) -> Claim:
        statement = "Under that distribution, every function that is Lipschitz in the trace has a finite mean."
        return self._cited(
            "Proposition 3.2", statement, "The stationary trace has a finite mean, whatever its variance."
        )

    def theorem_3_3(self) -> Claim:
        statement = "With steps 1/(t + 1), the averages of Theorem 3.1 converge almost surely."
        return self._of_lstd("Theorem 3.3", statement, "almost surely", [step_conditions.running_mean(self.schedule)])

    def remark_3_5(self) -> Claim:
        statement = "Almost sure convergence extends to steps such as c₁/(c₂ + t). For slower steps it is left open."
        return self._of_lstd("Remark 3.5", statement, "almost surely", [step_conditions.harmonic(self.schedule)])

    def proposition_4_1(self) -> Claim:
        # Section 5 extends section 3 to linear systems, and is silent on this proposition.
        constant_discount = Hypothesis("the discount is one constant below 1, with no episodes", self.discounted)
        steps = step_conditions.harmonic(self.schedule)
        hypotheses = [self.trajectory, self.constant_lambda, constant_discount, steps]
        return proposition_4_1(self.dynamics, hypotheses, self.resting)
