"""What `check` finds about traces. Field names are the keys of its JSON; docs/reference/traces.md describes each."""

from dataclasses import dataclass

from verify.results.deferred import Deferring
from verify.results.values import Array, Enclosure, Exact, Subscriptable, Value


@dataclass(frozen=True)
class MethodTrace(Subscriptable, Deferring):
    """The fate of one of a method's own traces. None is undecided, or for the tail index that there may be none."""

    bounded: bool | None
    finite_variance: bool | None
    tail_index: Enclosure | None
    reason: str


@dataclass(frozen=True)
class Walk:
    """It starts at states[0] and takes actions[i] to reach states[i + 1]. Chains have no actions."""

    states: tuple[str, ...]
    actions: tuple[str, ...]
    edges: tuple[int, ...]


@dataclass(frozen=True)
class Growth:
    """Repeating `cycle` makes one component grow, once `escape` has moved it off the cycle's fixed point."""

    component: int
    cycle: Walk
    gain: Exact
    escape: Walk | None


@dataclass(frozen=True)
class BestCycle:
    """The largest gain per step, and a cycle that has it (or, unless `proved_best`, comes within the enclosure)."""

    per_step: Value
    cycle: Walk
    gain: Exact
    proved_best: bool


@dataclass(frozen=True)
class TraceResult(Subscriptable, Deferring):
    bounded: bool
    finite_variance: bool
    tail_index: Enclosure | None
    bound: Exact | None
    held_by_time_limit: bool
    """Whether some cycle amplifies it until the time limit clears it. `bound` then says how far it can grow."""
    degenerate: bool
    """Whether some cycle amplifies and yet the trace settles to a function of the state there."""
    witness: Growth | None
    best_cycle: BestCycle | None
    mean: Array | None
    variance: tuple[Value | None, ...] | None
    """With `moments=True`, one for each component; None where it is infinite."""


@dataclass(frozen=True)
class CycleResult(Subscriptable):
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


@dataclass(frozen=True)
class TracesResult(Subscriptable, Deferring):
    eligibility: TraceResult
    follow_on: TraceResult | None
    emphatic: MethodTrace | None
    amplifying_cycle: CycleResult | None
    largest_safe_lambda: Value
