"""A model as the `problem` of Problems.v, with the solutions that all its methods share and its own theorems.

K is the chain of γρ, Λ is the diagonal of λ, Φ has the features as its rows, and r̄ is the mean reward in each state.
"""

from collections.abc import Iterator

import numpy as np

from theorems.errors import InputError, LimitError
from theorems.linalg.arithmetic import EXACT
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import Numbers, filled, sum_by
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.spaces import RowSpace
from theorems.linalg.solve.sparse import Sparse
from theorems.linalg.spectra.radius import contracts
from theorems.mean.analysis import exact_bits
from theorems.mean.quantities import Quantities
from theorems.mean.witnesses import contracted_weights
from theorems.model.finite import FiniteModel
from theorems.traces.fate import Fate, Traces
from verify.models.model import Problem
from verify.proofs.proof import Theorem
from verify.proofs.terms import Term
from verify.support.spelling import option

MOST = {"states": 400, "features": 64, "edges": 20_000}
_MOST_DIGITS = 40_000_000
NO_INTEGERS: Term = ("Integers", 1, [])
NO_WITNESS: Term = ("NoWitness",)


def require_within_limits(states: int, features: int, edges: int) -> None:
    for (what, limit), amount in zip(MOST.items(), (states, features, edges), strict=True):
        if amount > limit:
            raise LimitError(f"Coq proofs are limited to {limit:,} {what}, and this model has {amount:,}.")


def require_provable(problem: Problem) -> FiniteModel:
    """The model, if a proof can cover it. This is quick, so that a refusal comes before any analysis."""
    problem = problem.require_finite("Coq proofs cover finite models")
    if problem.time_limit is not None:
        raise InputError(
            f"Coq proofs do not cover a time limit. Drop it with {option('time_limit', None)}, or "
            "write a certificate instead."
        )
    # First, because the edges of a large model are written out only when they are read.
    require_within_limits(problem.size, problem.feature_count, 0)
    if problem.truncates or problem.criterion == "average":
        raise InputError("Coq proofs do not cover truncated episodes or average reward. A certificate does.")
    require_within_limits(problem.size, problem.feature_count, len(problem.edges))
    if (digits := problem.size * (problem.feature_count + 4) * exact_bits(problem) * 3 // 20) > _MOST_DIGITS:
        raise LimitError(f"this Coq proof could need {digits:,} digits, past the limit of {_MOST_DIGITS:,}.")
    return problem


def problem_term(model: FiniteModel) -> Term:
    """All that Coq is told of the model."""
    edges = model.edges
    by_state = (np.asarray(model.features), model.lambda_, model.interest)
    by_edge = (edges.probability, edges.ratio, edges.reward, edges.discount, edges.behavior_probability)
    values: Term = ("StateValues",) if model.markov else ("LinearSystem",)
    if model.form == "action values":
        values = ("ActionValues", np.asarray(model.expected_features).tolist())
    return (
        "Problem",
        _rows("State", *by_state),
        _rows("Step", edges.source, edges.destination, *by_edge),
        ("Stationary",) if model.weighting is None else ("Given", model.weighting.tolist()),
        values,
    )


def _rows(constructor: str, *columns: Numbers) -> list[Term]:
    return [(constructor, *row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def integers(values: Block | Numbers | None) -> Term:
    """A matrix over one denominator. A vector is a column."""
    if values is None:
        return NO_INTEGERS
    block = (values if isinstance(values, Block) else Block(values)).reduced()
    return ("Integers", block.denominator, (block.column if len(block.shape) == 1 else block).numerators.tolist())


def span_term(space: RowSpace) -> Term:
    return ("Span", list(space.pivots), integers(space.basis))


def chain_of(model: FiniteModel, gains: Numbers) -> Sparse:
    """The matrix whose entry (s, s′) is Σ p · gain over the edges from s to s′."""
    edges = model.edges
    return Sparse.summing(model.size, edges.source, edges.destination, edges.probability * gains)


def shrinking_weights(model: FiniteModel, gains: Numbers) -> Block | None:
    """u > 0 that the chain of |gains| makes smaller, if there is one."""
    if (sum_by(model.edges.source, model.edges.probability * abs(gains), model.size) < 1).all():
        return Block(filled(model.size, 1))
    sizes = chain_of(model, abs(gains))
    return Block.of(contracted_weights(sizes)) if contracts(sizes) else None


def _eligibility_gains(model: FiniteModel) -> Numbers:
    return model.lambda_[model.edges.destination] * model.discounted_ratio


def solutions_term(quantities: Quantities, with_returns: bool) -> Term:
    """d, trees that join every state to state 0, the true values, and weights that show K and KΛ to shrink.

    TD and emphatic TD also need the returns, which solve X = (K − I)Φ + KΛX and x = r̄ + KΛx.
    """
    model, features = quantities.model, quantities.features
    returns = [NO_INTEGERS] * 3
    if with_returns:
        resolvent = EXACT.resolvent(quantities.traced_chain)
        returns = [
            integers(shrinking_weights(model, _eligibility_gains(model))),
            integers(resolvent.solve(quantities.discounted_chain.times(features) - features)),
            integers(resolvent.solve(Block.of(model.expected_reward))),
        ]
    stationary = model.weighting is None
    return (
        "Solutions",
        integers(quantities.weighting if stationary else None),
        *(_spanning_tree(graph) if stationary else [] for graph in (model.graph, model.graph.reversed())),
        integers(shrinking_weights(model, model.discounted_ratio)),
        integers(quantities.true_values),
        *returns,
    )


def _spanning_tree(graph: Graph) -> list[int]:
    """Edges that, taken in order, spread from state 0 to every state."""
    order, tree = graph.search([0])
    return tree[order[1:]].tolist()


def model_theorems(model: FiniteModel) -> Iterator[Theorem]:
    """Those of the standing assumptions that the model meets."""
    if model.markov and not model.partial_target:
        yield Theorem(("Valid",), NO_WITNESS)
    if model.weighting is None:
        yield Theorem(("UniqueStationary",), NO_WITNESS)


def trace_theorems(traces: Traces) -> Iterator[Theorem]:
    """Whether the model's eligibility and follow-on traces are bounded."""
    yield from _fate(("Eligibility",), traces.eligibility)
    if traces.model.markov:
        yield from _fate(("FollowOn",), traces.follow_on)


def _fate(trace: Term, fate: Fate) -> Iterator[Theorem]:
    """A cycle that makes the trace grow, or an interval in each state that it never leaves."""
    recursion, growth, envelope = fate.recursion, fate.growth, fate.envelope
    if growth is not None:
        cycle, escape = [int(edge) for edge in growth.cycle], [int(edge) for edge in growth.escape or ()]
        nu = 0 if growth.escape is None else recursion.fixed_point(cycle)[growth.component]
        witness = ("Growth", growth.component, int(recursion.graph.source[cycle[0]]), cycle, escape, nu)
        yield Theorem(("OfTrace", trace, ("Unbounded",)), witness)
        yield Theorem(("OfTrace", trace, ("AlmostSurelyUnbounded",)), witness)
        return
    assert envelope is not None
    centres, inputs = envelope.centres, np.asarray(recursion.inputs)
    starts_inside = (abs(inputs if centres is None else inputs - centres) <= envelope.radii[:, None]).all()
    yield Theorem(
        ("OfTrace", trace, ("Bounded" if starts_inside else "BoundedOnceSettled", envelope.bound)),
        ("Intervals", [] if centres is None else centres.tolist(), envelope.radii.tolist()),
    )
