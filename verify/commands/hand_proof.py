"""The proof by hand that a short report gives."""

from collections.abc import Sequence

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import ONE, vector
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve import dense
from theorems.linalg.solve.sparse import Sparse
from theorems.mean.by_hand import Roots, roots, traces_on_edges
from theorems.methods.notation import mean_equations
from theorems.model.finite import FiniteModel
from verify.results.check import Result
from verify.results.expectations import OF_THE_MEAN, Comparison, Expectation, is_of_the_operator
from verify.results.proof import Argument, HandProof, MethodProof
from verify.results.values import Array, optional_array
from verify.support.spelling import option

MOST_STATES, MOST_EDGES, MOST_WEIGHTS = 8, 64, 12


def hand_proof(result: Result, claims: Sequence[Expectation | Comparison]) -> HandProof:
    """The numbers that prove the claims. With no claims, it proves each method's verdict on stability."""
    model = _small_model(result)
    for claim in claims:
        if not (isinstance(claim, Comparison) or (claim.methods and claim.wanted in OF_THE_MEAN[:3])):
            rest = "`check` decides this claim." if is_of_the_operator(claim) else "A certificate covers the rest."
            raise InputError(f"{option('prove')} {claim}: a short proof covers stability and errors. {rest}")
        if failure := claim.failure(result):
            raise InputError(f"there is nothing to prove: {failure}.")
    claims = tuple(claims) or tuple(Expectation(key, x.stability) for key, x in result.methods.items())
    keys = {
        name: next(k for k, x in result.methods.items() if x is result.methods[name])
        for c in claims
        for name in c.methods
    }
    with_errors = {keys[name] for claim in claims if isinstance(claim, Comparison) for name in claim.methods}
    edges = model.edges
    behavior = _matrix(Sparse.summing(model.size, edges.source, edges.destination, edges.probability))
    return HandProof(
        claims,
        None if model.weighting is not None else Array(behavior),
        Array(_matrix(Sparse.summing(model.size, edges.source, edges.destination, model.flow))),
        Array(Block.of(model.expected_reward)),
        Array(Block.of(model.interest)),
        {name: _method_proof(result, key, key in with_errors) for name, key in keys.items()},
    )


def _small_model(result: Result) -> FiniteModel:
    model, advice = result.finite, "Write the full report, or a certificate."
    if model is None or model.truncates or model.criterion == "average" or not model.markov:
        raise InputError(f"a short proof is for a finite discounted MDP or chain, with no truncation. {advice}")
    widest = max((len(method.b) for method in result.methods.values()), default=0)
    if (
        model.size > MOST_STATES
        or len(model.edges) > MOST_EDGES
        or widest > MOST_WEIGHTS
        or result.arithmetic != "exact"
    ):
        raise LimitError(
            f"a short proof is limited to {MOST_STATES} states, {MOST_EDGES} transitions and {MOST_WEIGHTS} weights, "
            f"in exact arithmetic. {advice}"
        )
    return model


def _matrix(sparse: Sparse) -> Block:
    return Block.of(sparse.dense() * ONE)


def _method_proof(result: Result, key: str, with_error: bool) -> MethodProof:
    analysis = result.analyses[key]
    mean, quantities, dynamics = analysis.finite_mean(key), analysis.finite_quantities, analysis.methods[key]
    model, identity = quantities.model, Block.identity(quantities.model.size)
    discounted, published = _matrix(quantities.discounted_chain), mean.rule.theory is not None
    if not published and (mean.flows is not quantities.flows or model.weighting is not None):
        raise InputError(
            f"a short proof for {key} needs a trajectory, and a rule whose coefficients keep past and present apart."
        )
    returns = dense.solve(identity - _matrix(quantities.traced_chain), discounted - identity) if published else None
    found = roots(dynamics)
    updates, discounts = mean_equations(mean.rule, model), model.edges.discount
    assert result.finite is not None
    return MethodProof(
        updates=updates,
        lambdas=Array(Block.of(model.lambda_)),
        returns=None if returns is None else Array(returns),
        discounted=Array(discounted),
        discounts=None if (discounts == result.finite.edges.discount).all() else Array(Block.of(discounts)),
        probabilities={
            symbol: Array(Block.of(mean.flows.steps.by_edge(quantity)))
            for symbol, quantity in (("π", "target_probability"), ("μ", "behavior_probability"))
            if symbol in "".join(updates.values())
        },
        traces={} if published else {name: Array(Block.of(rows)) for name, rows in traces_on_edges(mean).items()},
        basis=None if dynamics.space.full else Array(dynamics.space.basis),
        restricted=Array(dynamics.restricted),
        argument=_argument(found, key),
        polynomial=Array(Block.of(vector(found.polynomial))),
        routh=Array(Block.of(vector(found.routh))),
        decaying=None if found.decaying is None else Array(Block.of(vector(found.decaying))),
        neutral=None if found.neutral is None else Array(Block.of(vector(found.neutral))),
        true_values=optional_array(quantities.true_values) if with_error else None,
    )


def _argument(found: Roots, key: str) -> Argument:
    """The shortest that settles the verdict."""
    if (degree := len(found.polynomial) - 1) <= 2:
        return "no weights" if degree == 0 else "sign" if degree == 1 else "trace and determinant"
    if found.neutral is not None:
        return "factors"
    if any(coefficient < 0 for coefficient in found.polynomial):
        return "coefficient"
    if not all(found.routh):
        raise LimitError(f"Routh's table for {key} has a zero, so there is no short proof. Write a certificate.")
    return "routh"
