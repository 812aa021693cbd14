"""What `check` finds about traces. Attributes are named as in its JSON, which docs/reference/traces.md describes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from theorems.linalg.numbers.block import Block
from theorems.model.finite import NO_ACTION, FiniteModel
from theorems.traces.fate import Fate, Traces
from theorems.traces.of_rule import TraceFate, emphatic_trace
from theorems.traces.recursion import product
from verify.results.records import LazyRecord, Record, entry, kept
from verify.results.values import Array, Enclosure, Exact, Value, value_between, value_of

if TYPE_CHECKING:
    from theorems.traces.cycles import OneSignedCycle


@dataclass(frozen=True)
class Walk(Record):
    """It starts at states[0] and takes actions[i] to reach states[i + 1]. Chains have no actions."""

    states: tuple[str, ...]
    actions: tuple[str, ...]
    edges: tuple[int, ...]

    @classmethod
    def of(cls, model: FiniteModel, walk: Sequence[int]) -> "Walk":
        """From the numbers of its edges."""
        edges = model.edges.select(np.array(walk, dtype=np.intp))
        states = [model.states[state] for state in (edges.source[0], *edges.destination)]
        # Between pairs the action is part of the state's name, and a lone action says nothing.
        named = model.form == "state values" and len(model.actions) > 1
        actions = [model.actions[action] for action in edges.action if named and action != NO_ACTION]
        return cls(tuple(states), tuple(actions), tuple(map(int, walk)))


@dataclass(frozen=True)
class Growth(Record):
    """Repeating `cycle` makes one component grow, once `escape` has moved it off the cycle's fixed point."""

    component: int
    cycle: Walk
    gain: Exact
    escape: Walk | None


@dataclass(frozen=True)
class BestCycle(Record):
    """The largest gain per step, and a cycle that has it (or, unless `proved_best`, comes within the enclosure)."""

    per_step: Value
    cycle: Walk
    gain: Exact
    proved_best: bool


@dataclass(frozen=True)
class CycleResult(Record):
    """A cycle with properties (a) to (c) of Proposition 3.1: `loop`, `repeats` times, and then `detour` if any."""

    loop: Walk
    repeats: Exact
    detour: Walk | None
    feature: int
    gain: Exact | None
    epsilon: Exact
    nu: Exact | None
    side_condition: bool
    escape: Walk | None

    @classmethod
    def of(cls, model: FiniteModel, cycle: "OneSignedCycle") -> "CycleResult":
        return cls(
            loop=Walk.of(model, cycle.loop),
            repeats=Exact(cycle.repeats),
            detour=Walk.of(model, cycle.detour) if cycle.detour else None,
            feature=cycle.feature,
            gain=None if cycle.gain is None else Exact.of(cycle.gain),
            epsilon=Exact.of(cycle.epsilon),
            nu=None if cycle.nu is None else Exact.of(cycle.nu),
            side_condition=cycle.escape is not None,
            escape=None if cycle.escape is None else Walk.of(model, cycle.escape),
        )


def _tail_index(fate: Fate | TraceFate) -> Enclosure | None:
    return None if fate.tail_index is None else Enclosure.of(*fate.tail_index)


class MethodTrace(LazyRecord[TraceFate]):
    """The fate of one of a method's own traces. None is undecided, or for the tail index that there may be none."""

    @entry
    def bounded(self) -> bool | None:
        return self._source.bounded

    @entry
    def finite_variance(self) -> bool | None:
        return self._source.finite_variance

    @entry
    def tail_index(self) -> Enclosure | None:
        return _tail_index(self._source)

    @entry
    def reason(self) -> str:
        return self._source.reason


class _OneTrace(NamedTuple):
    model: FiniteModel
    fate: Fate
    stationary: Block | None
    """The exact stationary distribution, if the moments are wanted."""


class TraceResult(LazyRecord[_OneTrace]):
    """The fate of the model's eligibility trace, or of its follow-on trace."""

    @entry
    def bounded(self) -> bool:
        return self._source.fate.bounded

    @entry
    def finite_variance(self) -> bool:
        return self._source.fate.finite_variance

    @entry
    def tail_index(self) -> Enclosure | None:
        """The order from which its moments are infinite. None if every moment is finite."""
        return _tail_index(self._source.fate)

    @entry
    def bound(self) -> Exact | None:
        bound = self._source.fate.bound
        return None if bound is None else Exact.of(bound)

    @entry
    def held_by_time_limit(self) -> bool:
        """Whether some cycle amplifies it until the time limit clears it. `bound` then says how far it can grow."""
        return self._source.model.time_limit is not None and bool(self._source.fate.gains.amplifying)

    @entry
    def degenerate(self) -> bool:
        """Whether some cycle amplifies and yet the trace settles to a function of the state there."""
        return self._source.model.time_limit is None and bool(self._source.fate.boundedness.degenerate)

    @entry
    def witness(self) -> Growth | None:
        model, fate, _ = self._source
        if not (growth := fate.growth):
            return None
        gain = Exact.of(product(fate.recursion.gains[list(growth.cycle)]))
        escape = None if growth.escape is None else Walk.of(model, growth.escape)
        return Growth(growth.component, Walk.of(model, growth.cycle), gain, escape)

    @entry
    def best_cycle(self) -> BestCycle | None:
        if not (best := self._source.fate.gains.best_per_step):
            return None
        cycle = Walk.of(self._source.model, best.cycle)
        return BestCycle(value_between(best.low, best.high), cycle, Exact.of(best.gain), best.proved)

    @entry
    def mean(self) -> Array | None:
        """None unless the moments were asked for."""
        return self._moments[0]

    @entry
    def variance(self) -> tuple[Value | None, ...] | None:
        """With the moments, one for each component, which is None where it is infinite."""
        return self._moments[1]

    @kept
    def _moments(self) -> tuple[Array | None, tuple[Value | None, ...] | None]:
        if self._source.stationary is None:
            return None, None
        means, variances = self._source.fate.moments(self._source.stationary)
        return Array(means), tuple(None if variance is None else value_of(variance) for variance in variances)


class TracesResult(LazyRecord[Traces]):
    """The traces of the model, which do not depend on the methods that were checked."""

    def __init__(self, traces: Traces, stationary: Block | None = None) -> None:
        """With the exact stationary distribution, the moments are included."""
        super().__init__(traces)
        vars(self)["_stationary"] = stationary

    _stationary: Block | None

    @entry
    def eligibility(self) -> TraceResult:
        return TraceResult(_OneTrace(self._source.model, self._source.eligibility, self._stationary))

    @entry
    def follow_on(self) -> TraceResult | None:
        """None where emphatic TD is not defined."""
        model = self._source.model
        if not model.markov or model.criterion != "discounted":
            return None
        return TraceResult(_OneTrace(model, self._source.follow_on, self._stationary))

    @entry
    def emphatic(self) -> MethodTrace | None:
        """The eligibility trace of emphatic TD."""
        fate = emphatic_trace(self._source)
        return MethodTrace(fate) if fate else None

    @entry
    def amplifying_cycle(self) -> CycleResult | None:
        cycle = self._source.amplifying_cycle
        return None if cycle is None else CycleResult.of(self._source.model, cycle)

    @entry
    def largest_safe_lambda(self) -> Value:
        return value_between(*self._source.safe_lambda)
