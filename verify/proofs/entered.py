"""The witnesses of CheckEntered.v, for stability on W, the directions that a rule's runs can enter.

For a stable verdict they bound W from above: a span, in each state, that holds the memories of every run. For an
unstable one they bound it from below: steps along actual paths, which lead to the vector of the Lyapunov witness.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from flint import fmpq

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import ONE, ZERO, Numbers, filled
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve import dense
from theorems.linalg.solve.growing_span import GrowingSpan, combination
from theorems.linalg.solve.spaces import RowSpace, row_space
from theorems.mean.dynamics import MeanDynamics
from theorems.mean.entered_space import Memory, RuleOnEdges, RuleStep, Vector, entered_by
from theorems.mean.method import MethodMean
from theorems.mean.trace_means import Factor
from theorems.mean.witnesses import MarginalWitness, StableWitness, stability_witness
from verify.proofs.problems import integers, span_term
from verify.proofs.rules import memories_of
from verify.proofs.terms import Term

MOST_WORK = 50_000_000
"""The steps that Coq must multiply out, times the rule's increments, times the square of its number of weights."""


class _RunsInCoq(RuleOnEdges):
    """Runs as RuleRuns.v has them. They begin in any state and follow the behaviour, even under a given weighting."""

    def __init__(self, mean: MethodMean, memories: Mapping[Term, Factor]) -> None:
        super().__init__(mean.flows.steps, mean.linear, also_remembered=memories.values())
        self.first_states, self.updates_go_on = list(range(self.model.size)), True

    def without_past(self, state: int) -> Memory:
        """Whatever reads the previous edge is 0 on the first step."""
        found = super().without_past(state)
        return {factor: {} if "previous" in factor[1].reads else value for factor, value in found.items()}


class _Route(NamedTuple):
    """`vector` is what these steps, listed from the last to the first, make of one coordinate of (x, 1)."""

    steps: tuple[RuleStep, ...]
    coordinate: int
    vector: Vector


def on_entered_space(mean: MethodMean) -> tuple[MeanDynamics, Term]:
    """The mean update on W, and the witness of its verdict. Raises InputError, with a clause, if Coq's differs."""
    memories, verdict = memories_of(mean.linear), mean.dynamics.verdict
    runs = _RunsInCoq(mean, memories)
    # Under a given weighting, Coq's runs also begin in the states that the product space leaves out.
    bound = mean.product_space if runs.model.weighting is None else row_space(Block.identity(runs.offsets[None]))
    dynamics = mean.on_product_space.on(entered_by(runs, bound))
    found = stability_witness(dynamics)
    if dynamics.verdict != verdict or isinstance(found, MarginalWitness):
        raise InputError(
            f"it is {verdict} on the directions that its runs can enter, but {dynamics.verdict} for runs that begin in "
            "any state and read 0 from the step before the first, as Coq's do. A certificate covers this case"
        )
    space, lyapunov, decrease = span_term(dynamics.space), integers(found.lyapunov), integers(found.decrease)
    if isinstance(found, StableWitness):
        spans = _memory_spans(runs, memories)
        return dynamics, ("EnteredLyapunov", space, spans, lyapunov, integers(found.positive), decrease)
    routes = _routes_to(found.vector, dynamics.space, runs)
    return dynamics, ("EnteredIndefinite", space, lyapunov, found.shift, decrease, routes)


def _memory_spans(runs: RuleOnEdges, memories: Mapping[Term, Factor]) -> Term:
    """In each state, the span of the memories with which runs arrive. A row has the memories end to end."""
    model, rows = runs.model, defaultdict[int, list[Numbers]](list)
    work_of_a_step, last = len(runs.rule.increments) * runs.offsets[None] ** 2, None
    for count, step in enumerate(runs.steps_taken(), 1):
        if count * work_of_a_step > MOST_WORK:
            raise LimitError(
                f"to show which directions its runs can enter, Coq would have to check more than {count - 1:,} steps "
                "of the rule. A certificate covers this case."
            )
        # The steps that leave a state with one memory come together.
        if step.memory is not last:
            last = step.memory
            parts = [_entries(last[factor], factor, model.feature_count) for factor in memories.values()]
            rows[int(model.edges.source[step.edge])].append(np.concatenate(parts))
    spans = [span_term(row_space(Block.of(np.array(rows[state])))) for state in range(model.size)]
    return ("MemorySpans", list(memories), spans)


def _entries(value: Vector, factor: Factor, width: int) -> Numbers:
    """Coq holds a scalar as a vector of equal entries."""
    trace, _ = factor
    if trace is None or not trace.vector:
        return filled(width, value.get(0, ZERO))
    return _dense(value, width)


def _dense(vector: Vector, size: int) -> Numbers:
    entries = filled(size)
    entries[list(vector)] = list(vector.values())
    return entries


def _routes_to(coordinates: Numbers, space: RowSpace, runs: RuleOnEdges) -> list[list[Term]]:
    """Routes whose vectors add up to the vector of W that has these coordinates."""
    routes = _spanning_routes(space.rank, runs)
    size, width = space.basis.shape[1], runs.model.feature_count
    vectors = Block.of(np.array([_dense(route.vector, size) for route in routes]))
    shares = dense.solve(vectors[:, space.pivots].T, Block(coordinates))
    assert shares is not None
    return [_moves(route, share, width) for route, share in zip(routes, shares.values(), strict=True) if share]


def _spanning_routes(rank: int, runs: RuleOnEdges) -> list[_Route]:
    """A basis of W, each vector of which is a step's matrix times a coordinate of θ, the 1, or an earlier vector."""
    starts = [_Route((), index, {index: ONE}) for index in (*range(runs.model.feature_count), runs.offsets[None])]
    routes, span = list[_Route](), GrowingSpan[int]()
    while True:
        for step in runs.steps_taken():
            for route in (*starts, *routes):
                image = combination((_dot(reading, route.vector), direction) for direction, reading in step.matrix)
                if span.add(image):
                    routes.append(_Route((step, *route.steps), route.coordinate, image))
                if span.rank == rank:
                    return routes


def _dot(left: Vector, right: Vector) -> fmpq:
    return sum((entry * left[index] for index, entry in right.items() if index in left), ZERO)


def _moves(route: _Route, share: fmpq, width: int) -> list[Term]:
    """The route as a list of Coq's moves, which begins with `share` times its coordinate."""
    *later, first = (list(_edges_back_from(step)) for step in route.steps)
    theta = [share if index == route.coordinate else ZERO for index in range(width)]
    constant = ZERO if route.coordinate < width else share
    return [*(("Move", path, [], ZERO) for path in later), ("Move", first, theta, constant)]


def _edges_back_from(step: RuleStep | None) -> Iterator[int]:
    while step is not None:
        yield step.edge
        step = step.previous
