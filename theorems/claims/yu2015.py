"""Yu (2015), "On convergence of emphatic temporal-difference learning"."""

from theorems.claims import reductions, step_conditions
from theorems.claims.claim import Claim, Hypothesis, MachineProof, Mode, Promise, judge
from theorems.claims.yu2010 import TRAJECTORY, least_squares_weights
from theorems.linalg.numbers.arrays import equal, filled
from theorems.mean.analysis import EmphasisTheorem
from theorems.methods.rule import Paper
from theorems.model.finite import FiniteModel
from theorems.model.schedule import Schedule


def _discount_is_of_the_state(model: FiniteModel) -> bool:
    """Whether all the edges into a state have one discount, as the paper assumes."""
    on_arrival = filled(model.size)
    on_arrival[model.edges.destination] = model.edges.discount
    return bool(equal(on_arrival[model.edges.destination], model.edges.discount).all())


class Yu2015:
    """The paper's claims about one model. `theorem` exists only if its sides agreed and C was semidefinite."""

    def __init__(self, theorem: EmphasisTheorem, model: FiniteModel, schedule: Schedule) -> None:
        self.theorem, self.schedule, self.width = theorem, schedule, model.feature_count
        self.reductions: list[str] = []
        if not _discount_is_of_the_state(model):
            self.reductions.append(reductions.SPLIT_BY_DISCOUNT)
        if not theorem.negative_definite:
            self.reductions.append(reductions.ON_THE_SPAN)
        if model.form == "action values":
            self.reductions.append(reductions.EMPHATIC_ACTION_VALUES)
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
        mode: Mode = "almost surely" if self.schedule.harmonic else "in probability"
        how = "in mean (L¹) and almost surely" if self.schedule.harmonic else "in mean (L¹)"
        weights = least_squares_weights(not self.theorem.negative_definite, mode)
        # Yu counts from t = 0, so her 1/(t + 1) is 1/t here. Our 1/(1 + t) is the same sequence, begun one step later.
        other_steps = self.schedule.harmonic and not (self.schedule.scale == 1 and self.schedule.delay in (0, 1))
        return judge(
            "elstd-convergence",
            "Yu (2015), convergence of ELSTD(λ)",
            "ELSTD(λ)'s estimates of C and b converge in mean, and almost surely with steps 1/t.",
            self.setting,
            f"ELSTD(λ)'s estimates of C and b converge {how}, {weights}.",
            promise=Promise(Paper.YU_2015, "least squares", mode, "Yu 2015"),
            reductions=[*self.reductions, reductions.OTHER_HARMONIC_STEPS] if other_steps else self.reductions,
            machine_checked=MachineProof("elstd_converges"),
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
            machine_checked=MachineProof("etd_converges"),
        )
