"""Yu (2015), "On convergence of emphatic temporal-difference learning"."""

from theorems.claims import step_conditions
from theorems.claims.claim import Claim, Hypothesis, MachineProof, Mode, Promise, judge
from theorems.claims.yu2010 import ON_THE_SPAN, TRAJECTORY
from theorems.linalg.numbers.arrays import filled
from theorems.mean.analysis import EmphasisTheorem
from theorems.methods.rule import Paper
from theorems.model.finite import FiniteModel
from theorems.model.schedule import Schedule

_SPLIT_BY_DISCOUNT = "The discount depends on the transition, so each state is split by the discount that enters it."


class Yu2015:
    """`theorem` exists only if its two sides agreed and C was found semidefinite."""

    def __init__(self, theorem: EmphasisTheorem, model: FiniteModel, schedule: Schedule) -> None:
        self.theorem, self.schedule, self.width = theorem, schedule, model.feature_count
        on_arrival = filled(model.size)
        on_arrival[model.edges.destination] = model.edges.discount
        self.reductions = (
            [] if (on_arrival[model.edges.destination] == model.edges.discount).all() else [_SPLIT_BY_DISCOUNT]
        )
        self.reductions += [] if theorem.negative_definite else [ON_THE_SPAN]
        self.setting = [
            Hypothesis(TRAJECTORY, model.weighting is None),
            Hypothesis("C is negative definite, at least on the span of the emphasized features", theorem.rank > 0),
            step_conditions.diminishing(schedule),
        ]

    def claims(self) -> list[Claim]:
        return [self.semidefiniteness(), self.stability(), self.sufficient_condition(), self.elstd(), self.etd()]

    def semidefiniteness(self) -> Claim:
        statement = "With emphatic weighting, C is always negative semidefinite."
        source = "Yu (2015), after Sutton, Mahmood and White (2015)"
        return judge(
            "semidefiniteness",
            source,
            statement,
            [],
            "C + Cᵀ has no positive eigenvalue.",
            computed=True,
            machine_checked=MachineProof("etd_semidefinite"),
        )

    def stability(self) -> Claim:
        theorem = self.theorem
        return judge(
            "stability-theorem",
            "Yu (2015), stability theorem",
            "C is negative definite exactly when the features of the emphasized states have full rank.",
            [],
            f"The emphasized states ({int(theorem.emphasized.sum()):,} of {len(theorem.emphasized):,}) have features "
            f"of rank {theorem.rank} of {self.width}, and C is {'' if theorem.negative_definite else 'not '}negative "
            "definite. The two sides agree.",
            computed=True,
            machine_checked=MachineProof("etd_definite_iff_full_rank"),
        )

    def sufficient_condition(self) -> Claim:
        rank = self.theorem.interest_rank
        return judge(
            "sufficient-condition",
            "Yu (2015), sufficient condition",
            "C is negative definite if the features of the states with positive interest have full rank.",
            [
                Hypothesis(
                    f"the features of the states of interest have full rank (it is {rank} of {self.width})",
                    rank == self.width,
                )
            ],
            "C is negative definite.",
            computed=True,
            machine_checked=MachineProof("etd_interest_suffices"),
        )

    def elstd(self) -> Claim:
        strong = self.schedule.running_mean
        mode: Mode = "almost surely" if strong else "in probability"
        weights = f"and θ {mode}" if self.theorem.negative_definite else "but C is singular, so that does not settle θ"
        return judge(
            "elstd-convergence",
            "Yu (2015), convergence of ELSTD(λ)",
            "ELSTD(λ)'s estimates of C and b converge in mean, and almost surely with steps 1/(t + 1).",
            self.setting,
            f"The estimates of C and b converge in mean (L¹){' and almost surely' * strong}, {weights}.",
            promise=Promise(Paper.YU_2015, "least squares", mode, "Yu 2015"),
            reductions=self.reductions,
        )

    def etd(self) -> Claim:
        return judge(
            "etd-convergence",
            "Yu (2015), convergence of ETD(λ)",
            "With steps such as c₁/(c₂ + t), ETD(λ) converges almost surely to its fixed point from any start.",
            [*self.setting, step_conditions.harmonic(self.schedule)],
            "Unconstrained ETD(λ) converges almost surely to the limit of its mean path.",
            reductions=self.reductions,
            promise=Promise(Paper.YU_2015, "sampled runs", "almost surely", "Yu 2015"),
        )
