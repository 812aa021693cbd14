"""The theorems about one method: its mean update x′ = Cx + b, and its sampled runs.

Coq reads the product space off a rule by itself, so stability is stated there when that is enough. Otherwise it is
stated on the directions that runs enter, with the witnesses of `entered.py`.
"""

from collections.abc import Iterator

import numpy as np

from theorems.linalg.numbers.arrays import filled
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve import dense
from theorems.linalg.solve.spaces import row_space
from theorems.mean import witnesses
from theorems.mean.dynamics import MeanDynamics
from theorems.mean.method import MethodMean
from theorems.mean.quantities import Quantities
from verify.proofs.enclosures import approximation, error_range
from verify.proofs.entered import on_entered_space
from verify.proofs.problems import NO_INTEGERS, NO_WITNESS, integers, span_term
from verify.proofs.proof import PAPERS_METHODS, Theorem
from verify.proofs.terms import Term


def needs_entered_space(mean: MethodMean) -> bool:
    """Whether a theorem on the product space would not give the verdict of `check`."""
    if mean.dynamics.verdict == "stable":
        return mean.on_product_space.verdict != "stable"
    # With one weight, runs enter the direction of every eigenvalue other than 0.
    return mean.dynamics.verdict == "unstable" and len(mean.linear.weights) > 1


def method_theorems(name: str, mean: MethodMean, quantities: Quantities, with_error: bool) -> Iterator[Theorem]:
    """For the method that the file calls `name`. Raises InputError, with a clause, if its verdict cannot be stated."""
    method, dynamics, model = (name,), mean.on_product_space, quantities.model
    sampled = model.weighting is None
    yield _definiteness(method, dynamics)
    convergence = None
    # A method that never updates is stable only for want of eigenvalues, which would mislead as a theorem.
    if (verdict := mean.dynamics.verdict) in ("stable", "unstable"):
        if needs_entered_space(mean):
            claim, (on_space, witness) = "WhereRunsEnter", on_entered_space(mean)
        else:
            claim, on_space, witness = "OfMethod", dynamics, _product_stability(mean)
        yield Theorem((claim, method, (verdict.title(),)), witness)
        if verdict == "stable" and sampled:
            convergence = _convergence(method, on_space, witness, mean.dynamics)
    fixed_point, *errors = _fixed_point(method, dynamics, quantities if with_error else None)
    yield from (fixed_point, *errors)
    if convergence is not None:
        yield convergence
    if sampled and name in PAPERS_METHODS:
        yield _least_squares(method, fixed_point)


def _definiteness(method: Term, dynamics: MeanDynamics) -> Theorem:
    witness: Term
    match witnesses.definiteness_witness(dynamics):
        case witnesses.DefiniteWitness(congruence):
            verdict, witness = "NegativeDefinite", ("Congruence", integers(congruence))
        case witnesses.SemidefiniteWitness(space, congruence, null_vector):
            verdict = "OnlySemidefinite"
            witness = ("SingularCongruence", span_term(space), integers(congruence), integers(null_vector))
        case witnesses.NotSemidefiniteWitness(vector):
            verdict, witness = "NotSemidefinite", ("Direction", integers(vector))
    return Theorem(("OfMethod", method, (verdict,)), witness)


def _product_stability(mean: MethodMean) -> Term:
    found, basis = witnesses.stability_witness(mean.on_product_space), _basis(mean)
    assert not isinstance(found, witnesses.MarginalWitness)
    lyapunov, decrease = integers(found.lyapunov), integers(found.decrease)
    if isinstance(found, witnesses.StableWitness):
        return ("Lyapunov", basis, lyapunov, integers(found.positive), decrease)
    return ("IndefiniteLyapunov", basis, lyapunov, found.shift, decrease, integers(found.vector))


def _basis(mean: MethodMean) -> Term:
    """Coq finds rows that span the product space. These are some of them, and how they give its echelon basis."""
    space, steps, tables, start = mean.product_space, mean.flows.steps, [], 0
    if not space.rank:
        return ("Basis", span_term(space), NO_INTEGERS, NO_INTEGERS)
    for name, is_vector in mean.linear.weights.items():
        width, found = steps.model.feature_count if is_vector else 1, mean.supports.directions(name)
        if found is None:
            parts = [Block.identity(width).values()]
        else:
            parts = [np.asarray(steps.by_state(table))[states] for table, states in found.items()]
        for part in parts:
            tables.append(filled((len(part), space.basis.shape[1])))
            tables[-1][:, start : start + width] = part
        start += width
    rows = Block.of(np.vstack(tables))
    chosen = rows[row_space(rows.T).pivots]
    combination = dense.solve(chosen[:, space.pivots], Block.identity(space.rank))
    return ("Basis", span_term(space), integers(chosen), integers(combination))


def _fixed_point(method: Term, dynamics: MeanDynamics, quantities: Quantities | None) -> Iterator[Theorem]:
    """How many there are, with the one of least norm; and then its error, if the model's `quantities` are given."""
    points = dynamics.fixed_points
    if points.least_norm is None:
        direction = integers(witnesses.obstruction(dynamics)[None])
        yield Theorem(("OfMethod", method, ("NoFixedPoint",)), ("Direction", direction))
        return
    near, box = approximation(dynamics.matrix, dynamics.offset, points.least_norm)
    verdict = "ManyFixedPoints" if points.null_space.shape[1] else "OneFixedPoint"
    yield Theorem(("OfMethod", method, (verdict, box.ranges())), ("Near", near))
    if quantities is not None:
        yield Theorem(("OfMethod", method, ("FixedPointError", error_range(quantities, box))), ("Near", near))


def _convergence(method: Term, dynamics: MeanDynamics, stability: Term, checked: MeanDynamics) -> Theorem | None:
    """That runs from x₀ tend to x₀ + Bᵀy, where B is the basis of the space and My + (Cx₀ + b)[pivots] = 0.

    None if that is not the limit that `check` gave, which can happen only if a rule's first step differs in Coq.
    """
    start, space, limit = dynamics.initial_weights, dynamics.space, dynamics.limit
    assert limit is not None and checked.limit is not None
    if not (limit - checked.limit).may_be_zero():
        return None
    velocity = dynamics.matrix @ start + dynamics.offset
    near, box = approximation(dynamics.restricted, velocity[space.pivots], (limit - start)[space.pivots])
    outcome = ("Converges", start[: dynamics.width].values().tolist(), box.image(space.basis.T, start).ranges())
    return Theorem(("OfRuns", method, outcome), ("Approaches", stability, near))


def _least_squares(method: Term, fixed_point: Theorem) -> Theorem:
    """The estimates of C and b always converge. If there is one fixed point, so does the solution."""
    verdict, *point = fixed_point.statement
    if verdict == "OneFixedPoint":
        return Theorem(("OfRuns", method, ("LeastSquaresConverges", *point)), fixed_point.witness)
    return Theorem(("OfRuns", method, ("EstimatesConverge",)), NO_WITNESS)
