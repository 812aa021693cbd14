"""The ledger: every claim that concerns a model, each with its hypotheses checked."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from theorems.claims import reductions
from theorems.claims.claim import Claim, Hypothesis
from theorems.claims.stable_rules import StableRuleClaims
from theorems.claims.yu2010 import Yu2010
from theorems.claims.yu2010_interval import interval_claims
from theorems.claims.yu2015 import Yu2015
from theorems.mean.analysis import Analysis
from theorems.methods.rule import Paper, ratio_looks_ahead
from theorems.model.finite import FiniteModel
from theorems.model.schedule import Schedule

if TYPE_CHECKING:
    from theorems.mean.rest_points import RestPoints


def ledger(
    analysis: Analysis, schedule: Schedule, whole: bool = True, resting: Mapping[str, "RestPoints"] | None = None
) -> list[Claim]:
    """Unless `whole`, costly claims that promise nothing about runs may be left out.

    `resting` has the rest points of each method, if θ is kept within a given set.
    """
    td = analysis.described_by(Paper.YU_2010)
    of_td = resting.get(td) if resting and td else None
    if not isinstance(analysis.problem, FiniteModel):
        return interval_claims(analysis.problem, analysis.methods, schedule, of_td)
    model = analysis.problem.compact
    claims: list[Claim] = []
    if td is not None:
        report = Yu2010(analysis, td, model, schedule, of_td)
        claims += report.claims() if whole else report.promising_claims()
    if analysis.emphasis_theorem is not None:
        claims += Yu2015(analysis.emphasis_theorem, model, schedule).claims()
    return claims + _of_stable_rules(analysis, model, schedule)


def _of_its_form(analysis: Analysis, name: str) -> list[Hypothesis]:
    """The theorem is about linear rules. It says nothing of a rule that only follows one when its steps are small."""
    rule, action_values = analysis.rules[name], ratio_looks_ahead(analysis.problem.form)
    if rule.linear(action_values) is not None:
        return []
    statement = f"{name} changes its weights by the step size times an increment that is free of it and of the time"
    return [Hypothesis(statement, rule.affine(action_values).increments is not None)]


def _of_stable_rules(analysis: Analysis, model: FiniteModel, schedule: Schedule) -> list[Claim]:
    along_the_chain = Hypothesis(
        "states are visited along the behaviour chain, not by a given weighting", model.weighting is None
    )
    clock = [] if model.time_limit is None else [reductions.WITH_THE_CLOCK]
    rules = [
        StableRuleClaims(name, dynamics, schedule, [along_the_chain, *_of_its_form(analysis, name)], clock)
        for name, dynamics in analysis.methods.items()
    ]
    claims = [rule.with_harmonic_steps() for rule in rules]
    if schedule.square_summable_only and not schedule.harmonic:
        claims += [rule.with_bounded_traces(analysis.trace_fates(rule.method)) for rule in rules]
    return claims
