"""The claims that concern a model of each form."""

from typing import cast

from theorems.claims.claim import Claim
from theorems.claims.stable_rules import bounded_rule, stable_rule
from theorems.claims.yu2010 import Yu2010
from theorems.claims.yu2010_compact import compact_claims
from theorems.claims.yu2015 import Yu2015
from theorems.mean.analysis import Analysis
from theorems.methods.rule import Paper
from theorems.model.interval import CompactModel
from theorems.model.schedule import Schedule


def ledger(analysis: Analysis, schedule: Schedule, whole: bool = True) -> list[Claim]:
    """Unless `whole`, costly claims that promise nothing about runs may be left out."""
    if analysis.problem.form == "interval":
        return compact_claims(cast(CompactModel, analysis.problem), schedule)
    problem = analysis.problem.require_finite().compact
    emphasis = analysis.emphasis_theorem
    emphatic = [] if emphasis is None else Yu2015(emphasis, problem, schedule).claims()
    rules = [
        stable_rule(name, dynamics, schedule, has_trajectory=problem.weighting is None)
        for name, dynamics in analysis.methods.items()
    ]
    if schedule.square_summable_only and not schedule.harmonic:
        rules += [bounded_rule(name, x, schedule, analysis.trace_fates(name)) for name, x in analysis.methods.items()]
    plain = analysis.described_by(Paper.YU_2010)
    if plain is None:
        return emphatic + rules
    report = Yu2010(analysis, plain, problem, schedule)
    return (report.claims() if whole else report.promising_claims()) + emphatic + rules
