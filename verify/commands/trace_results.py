"""The decisions about traces, in the user's names and public numbers."""

from collections.abc import Sequence

from theorems.linalg.numbers.block import Block
from theorems.model.finite import NO_ACTION, FiniteModel
from theorems.traces.cycles import OneSignedCycle
from theorems.traces.fate import Fate, Traces
from theorems.traces.of_rule import TraceFate, emphatic_trace
from theorems.traces.recursion import product
from verify.results.deferred import later
from verify.results.traces import BestCycle, CycleResult, Growth, MethodTrace, TraceResult, TracesResult, Walk
from verify.results.values import Array, Enclosure, Exact, value_between, value_of


def walk_result(model: FiniteModel, walk: Sequence[int]) -> Walk:
    edges = model.edges.select(list(walk))  # type: ignore[arg-type]
    states = [model.states[state] for state in (edges.source[0], *edges.destination)]
    # Between pairs the action is part of the state's name, and a lone action says nothing.
    named = model.form == "state values" and len(model.actions) > 1
    actions = [model.actions[action] for action in edges.action if named and action != NO_ACTION]
    return Walk(tuple(states), tuple(actions), tuple(map(int, walk)))


def cycle_result(model: FiniteModel, cycle: OneSignedCycle) -> CycleResult:
    return CycleResult(
        loop=walk_result(model, cycle.loop),
        repeats=Exact(cycle.repeats),
        detour=walk_result(model, cycle.detour) if cycle.detour else None,
        feature=cycle.feature,
        gain=None if cycle.gain is None else Exact.of(cycle.gain),
        epsilon=Exact.of(cycle.epsilon),
        nu=None if cycle.nu is None else Exact.of(cycle.nu),
        side_condition=cycle.escape is not None,
        escape=None if cycle.escape is None else walk_result(model, cycle.escape),
    )


def method_trace(fate: TraceFate) -> MethodTrace:
    return MethodTrace(fate.bounded, fate.finite_variance, _tail_index(fate), fate.reason)


def _tail_index(fate: Fate | TraceFate) -> Enclosure | None:
    return later(lambda: None if fate.tail_index is None else Enclosure.of(*fate.tail_index))


def traces_result(traces: Traces, stationary: Block | None = None) -> TracesResult:
    """With the exact stationary distribution, the moments are included."""
    model = traces.model
    emphatic = model.markov and model.criterion == "discounted"
    return TracesResult(
        eligibility=_trace_result(model, traces.eligibility, stationary),
        follow_on=_trace_result(model, traces.follow_on, stationary) if emphatic else None,
        emphatic=later(lambda: method_trace(fate) if (fate := emphatic_trace(traces)) else None),
        amplifying_cycle=later(
            lambda: None if (cycle := traces.amplifying_cycle) is None else cycle_result(model, cycle)
        ),
        largest_safe_lambda=later(lambda: value_between(*traces.safe_lambda)),
    )


def _best_cycle(model: FiniteModel, fate: Fate) -> BestCycle | None:
    if not (best := fate.gains.best_per_step):
        return None
    per_step = value_between(best.low, best.high)
    return BestCycle(per_step, walk_result(model, best.cycle), Exact.of(best.gain), best.proved)


def _trace_result(model: FiniteModel, fate: Fate, stationary: Block | None) -> TraceResult:
    witness = mean = variance = None
    if growth := fate.growth:
        gain = Exact.of(product(fate.recursion.gains[list(growth.cycle)]))
        escape = None if growth.escape is None else walk_result(model, growth.escape)
        witness = Growth(growth.component, walk_result(model, growth.cycle), gain, escape)
    if stationary is not None:
        means, variances = fate.moments(stationary)
        mean, variance = Array(means), tuple(None if entry is None else value_of(entry) for entry in variances)
    return TraceResult(
        bounded=fate.bounded,
        finite_variance=fate.finite_variance,
        tail_index=_tail_index(fate),
        bound=None if fate.bound is None else Exact.of(fate.bound),
        held_by_time_limit=model.time_limit is not None and bool(fate.gains.amplifying),
        degenerate=model.time_limit is None and bool(fate.boundedness.degenerate),
        witness=witness,
        best_cycle=later(lambda: _best_cycle(model, fate)),
        mean=mean,
        variance=variance,
    )
