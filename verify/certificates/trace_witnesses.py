"""The witnesses for the fate of the traces."""

import numpy as np

from theorems.linalg.numbers.arrays import ONE, Mask, Numbers, filled, nonzero, vector
from theorems.linalg.solve.sparse import Sparse
from theorems.linalg.spectra.radius import contracts
from theorems.mean.witnesses import contracted_weights
from theorems.traces.boundedness import GrowthWitness, Upstream, growth_on
from theorems.traces.fate import Fate, Traces
from theorems.traces.gains import heights_or_cycle
from theorems.traces.recursion import Recursion, eligibility_trace, follow_on_trace
from verify.certificates.encoding import Encoding, JsonObject, written
from verify.results.records import Json

_LONGEST_WALK = 20_000


def trace_witnesses(traces: Traces, encoding: Encoding) -> JsonObject:
    """For the model's eligibility and follow-on traces, and for the cycle of Proposition 3.1 of Yu (2010).

    With average reward a trace may never forget its start, and then it has no stationary law to describe.
    """
    model = traces.model

    def fades(recursion: Recursion) -> bool:
        return model.criterion != "average" or contracts(_moments(recursion, 1, np.ones(model.size, dtype=bool)))

    return {
        "eligibility": _trace(traces.eligibility, encoding) if (described := fades(eligibility_trace(model))) else None,
        "follow_on": _trace(traces.follow_on, encoding) if model.markov and fades(follow_on_trace(model)) else None,
        "cycle": _cycle(traces, encoding) if described else None,
    }


def _growth(growth: GrowthWitness | None, encoding: Encoding) -> JsonObject:
    assert growth is not None
    return {
        "component": growth.component,
        "cycle": encoding.walk(growth.cycle),
        "escape": None if growth.escape is None else encoding.walk(growth.escape),
    }


def _pinning(values: dict[int, Numbers]) -> list[Json]:
    return [[state, written(value)] for state, value in sorted(values.items())]


def _trace(fate: Fate, encoding: Encoding) -> JsonObject:
    """Intervals that hold a bounded trace; or a growth, with weights that decide the variance."""
    found, size = fate.boundedness, fate.recursion.graph.size
    if (envelope := fate.envelope) is not None:
        centres = None if envelope.centres is None else written(envelope.centres)
        return {"claim": "bounded", "centres": centres, "radii": written(envelope.radii), "bound": str(envelope.bound)}
    if fate.tail is None or fate.finite_variance:
        free = ~np.isin(np.arange(size), list(found.degenerate))
        return {
            "claim": "unbounded with finite variance",
            "growth": _growth(found.growth, encoding),
            "pinning": _pinning(found.degenerate),
            "weights": written(contracted_weights(_moments(fate.recursion, 2, free))),
        }
    witness, components, weights = fate.tail.second_moment, fate.gains.graph.components, filled(size)
    weights[witness.states] = witness.fractions()
    label = int(components[np.argmax(nonzero(weights))])
    return {
        "claim": "unbounded with infinite variance",
        "growth": _growth(growth_on(fate.recursion, fate.gains.amplifying[label]), encoding),
        "weights": written(weights * (components == label).astype(np.int64).astype(object)),
    }


def _moments(recursion: Recursion, order: int, free: Mask) -> Sparse:
    """[Σ p aᵒʳᵈᵉʳ] among the free states."""
    graph = recursion.graph
    kept = free[graph.source] & free[graph.destination]
    terms = recursion.probability * recursion.gains**order
    return Sparse.summing(graph.size, graph.source[kept], graph.destination[kept], terms[kept])


def _cycle(traces: Traces, encoding: Encoding) -> JsonObject | None:
    """Heights that rule out an amplifying cycle, or one such cycle. None if neither can be given."""
    recursion = traces.eligibility.recursion
    if (traces.model.flow < 0).any():
        return None
    if not traces.eligibility.gains.amplifying:
        graph = recursion.carrying
        heights = heights_or_cycle(
            graph, graph.edges, lambda edge, height: recursion.gains[edge] * height, range(graph.size)
        )
        assert isinstance(heights, dict)
        return {"claim": "none", "heights": written([heights.get(state, ONE) for state in range(graph.size)])}
    cycle = traces.amplifying_cycle
    if cycle is None or cycle.gain is None or cycle.repeats * len(cycle.loop) > _LONGEST_WALK:
        return None
    walk = [*cycle.loop] * cycle.repeats + [*cycle.detour]
    shared = {
        "walk": encoding.walk(walk),
        "feature": cycle.feature,
        "gain": str(cycle.gain),
        "epsilon": str(cycle.epsilon),
        "nu": str(cycle.nu),
    }
    if cycle.escape is not None:
        return {"claim": "escapes", **shared, "escape": encoding.walk(cycle.escape)}
    upstream = Upstream(recursion.component(cycle.feature), recursion.graph)
    upstream.conflict(int(recursion.graph.source[walk[0]]), vector([cycle.nu]))
    return {"claim": "degenerate", **shared, "pinning": _pinning(upstream.solved)}
