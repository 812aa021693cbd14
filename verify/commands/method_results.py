"""What an analysis found for one method, in public numbers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from theorems.claims.claim import Claim
from theorems.claims.coverage import coverage
from theorems.linalg.numbers.block import Block
from theorems.mean.analysis import Analysis
from theorems.mean.dynamics import FixedPoints, MeanDynamics
from theorems.mean.time_scale import LONG_FROM, TimeScale
from theorems.methods.rule import Paper
from theorems.traces.of_rule import held_by_time_limit
from verify.commands.trace_results import method_trace
from verify.models.methods import Choice
from verify.results.check import Divergence, EmphaticResult, MethodResult, SlowConvergence, Witness
from verify.results.deferred import later
from verify.results.traces import MethodTrace
from verify.results.values import Array, ByName, Exact, value_of
from verify.support.decimals import decimal


def optional_array(block: Block | None) -> Array | None:
    return None if block is None else Array(block)


def method_result(choice: Choice, analysis: Analysis, claims: Callable[[], Sequence[Claim]]) -> MethodResult:
    key, dynamics = choice.key, analysis.methods[choice.key]
    rule = analysis.rules[key]
    fields: dict[str, Any] = {
        "title": choice.title,
        "weights": tuple(rule.weights),
        "C": Array(dynamics.matrix),
        "b": Array(dynamics.offset),
        "negative_definite": dynamics.definiteness.definite,
        "negative_semidefinite": dynamics.definiteness.semidefinite,
        "witness": later(lambda: _witness(dynamics)),
        "rank": dynamics.space.rank,
        "definite_on_span": dynamics.definite_on_space,
        "stability": dynamics.stability.verdict,
        "stable_up_to_constant": analysis.stable_up_to_a_constant(key),
        "bounded": later(lambda: dynamics.bounded),
        "divergence": later(lambda: _divergence(dynamics)),
        "time_scale": later(lambda: _slow_convergence(analysis.time_scale(key))),
        "fixed_points": later(lambda: _how_many(dynamics.fixed_points)),
        "fixed_point": later(lambda: optional_array(dynamics.fixed_points.least_norm)),
        "null_space": later(lambda: Array(dynamics.fixed_points.null_space.T)),
        "limit": later(lambda: optional_array(dynamics.limit)),
        "traces": later(lambda: _traces(analysis, key)),
        "coverage": later(lambda: coverage(claims(), key, rule.theory)),
        "rule": rule,
        "choice": choice,
        "updating_traces": analysis.means[key].updating_traces,
        "held_trace": later(lambda: _held_trace(analysis, key)),
        "_fit": later(lambda: analysis.fit),
        "_features": analysis.quantities.features,
    }
    if rule.theory is not Paper.YU_2015:
        return MethodResult(**fields)
    mean, quantities = analysis.finite_mean(key), analysis.finite_quantities
    return EmphaticResult(
        **fields,
        follow_on=later(lambda: Array(mean.follow_on)),
        emphasis=Array(mean.emphasis),
        emphasized_states=tuple(analysis.problem.states[state] for state in np.flatnonzero(mean.emphasized).tolist()),
        interest_rank=quantities.span(quantities.interesting).rank,
    )


def _how_many(points: FixedPoints) -> str:
    return "none" if points.least_norm is None else "many" if points.null_space.shape[1] else "one"


def _held_trace(analysis: Analysis, key: str) -> tuple[str, Exact] | None:
    held = analysis.traces and held_by_time_limit(analysis.traces, analysis.finite_mean(key).linear)
    return (held[0], Exact.of(held[1])) if held else None


def _traces(analysis: Analysis, key: str) -> ByName[MethodTrace] | None:
    if (fates := analysis.trace_fates(key)) is None:
        return None
    return ByName((name, method_trace(fate)) for name, fate in fates.items())


def _witness(dynamics: MeanDynamics) -> Witness | None:
    if dynamics.definiteness.vector is None:
        return None
    vector = Block(dynamics.definiteness.vector)
    indefinite = dynamics.definiteness.semidefinite is False
    return Witness(Array(vector), value_of(vector.column.T @ (dynamics.matrix @ vector)) if indefinite else Exact(0))


def _slow_convergence(found: TimeScale | None) -> SlowConvergence | None:
    if found is None or found.steps < LONG_FROM:
        return None
    rate = None if found.slowest_rate is None else decimal(found.slowest_rate, 2)
    return SlowConvergence(float(f"{found.steps:.2g}"), rate is None, decimal(found.step_size, 2), rate)


def _divergence(dynamics: MeanDynamics) -> Divergence | None:
    if dynamics.stability.verdict != "unstable" or (modes := dynamics.modes) is None:
        return None
    direction = tuple(round(float(entry), 6) + 0.0 for entry in modes.direction.real)
    return Divergence(decimal(modes.growth, modes.digits), decimal(modes.frequency, modes.digits), direction)
