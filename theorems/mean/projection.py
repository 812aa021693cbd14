"""The projected operator ΠT^(λ) of TD(λ) and emphatic TD(λ), as in Yu (2010), sections 1 and 4.1.

Let D be the weights with which each state's features enter the eligibility trace, and let Z have the mass of that trace
in each state for rows. With X = (I − K)ᵀZ and the Gram matrix A = ΦᵀDΦ, the method has C = −XᵀΦ and b = Xᵀv. The linear
part of ΠT^(λ) is ΦA⁻¹Yᵀ, with Y = DΦ − X. Then, with E for the weights of the errors and G = ΦᵀEΦ:

    modulus²       the largest eigenvalue of A⁻¹YᵀD⁻¹Y           the norm of ΠT^(λ), squared
    radius         the spectral radius of A⁻¹YᵀΦ = I + A⁻¹C      the rate of fitted value iteration
    worst ratio    the largest eigenvalue of GC⁻¹XᵀE⁻¹XC⁻ᵀ       the fixed point's error over the least, at its worst

All is on the span of the features that have weight. docs/proofs/projection.md has the arguments.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import arb, fmpq

from theorems.errors import LimitError, UndecidedError
from theorems.linalg.arithmetic import BALLS, DOUBLES, EXACT, Arithmetic
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import ONE, Mask
from theorems.linalg.numbers.balls import ends, precision
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.reciprocals import reciprocals
from theorems.linalg.numbers.tables import DENSE_ENTRIES
from theorems.linalg.solve import dense
from theorems.linalg.solve.spaces import row_space
from theorems.linalg.spectra.pencils import Bounds, Pencil
from theorems.mean.analysis import PRECISIONS, Analysis, clock_passes, exact_bits
from theorems.mean.method import MethodMean
from theorems.mean.quantities import Quantities
from theorems.methods.coefficients import product_of
from theorems.methods.rule import Rule
from theorems.model.finite import FiniteModel

MOST_FEATURES = 3000
_QUICK_EXACT_WORK, _MOST_EXACT_WORK = 2e5, 2e8
"""In states × features² × the length of C's entries, which the time for exact polynomials follows."""
_SHARP = fmpq(1, 10_000)
"""An enclosure that is wider than this share of its size is worth trying again with more digits."""
_FAIRLY_SHARP, _FAIRLY_SHARP_FROM, _ANY_WIDTH_FROM = fmpq(1, 1000), 1e5, 1.2e7
"""Where more digits take long, less will do. The work is in passes × edges × independent features."""
_LONG_FLOATS_UP_TO = 150
"""The most features for which more digits than floats have are tried."""

NO_FEATURES = "no state with weight has a feature, so nothing is fitted"
READS_UNWEIGHTED = "it is infinite, because the operator reads values in states that have no weight"
ON_AN_INTERVAL = "on an interval it needs the integral of a rational function, and is not computed"
_NO_ERRORS = "no error is defined, for want of true values or of a visited state with interest"
_UP_TO_A_CONSTANT = "with average reward the values matter only up to a constant, and it is not computed"
_SINGULAR = "C is singular on the span of the features, so for some rewards there is no single fixed point"
_MANY_VALUES = "C reads features that the states with weight do not determine, so the fixed point is not unique"
_READS_UNINTERESTING = (
    "it is infinite, because the fixed point depends on values in states whose errors do not count, and so can be "
    "wrong where an exact fit exists"
)


def has_projected_operator(rule: Rule) -> bool:
    """Whether the rule is the TD(λ) or the emphatic TD(λ) of Yu's papers, perhaps weighted by interest."""
    return bool(rule.least_squares)


@dataclass(frozen=True, eq=False)
class OperatorNorm:
    """The squared norm of v ↦ ΦA⁻¹Uᵀv is the largest eigenvalue of `pencil`, if U is 0 in the states without weight."""

    pencil: Pencil
    unweighted: Block | None
    """The rows of U for those states, unless the graph shows them all to be 0."""

    @property
    def finite(self) -> bool:
        """Raises UndecidedError if enclosures cannot tell."""
        if self.unweighted is None or not self.unweighted.may_be_zero():
            return self.unweighted is None
        if not self.unweighted.exact:
            raise UndecidedError("whether an operator reads the states without weight")
        return True


class ProjectedOperator:
    """The matrices of one method on a finite model, in the arithmetic of its quantities, computed on first use."""

    def __init__(self, quantities: Quantities, mean: MethodMean) -> None:
        self.quantities, self.mean, self.space = quantities, mean, mean.product_space

    def _on_span(self, table: Block) -> Block:
        """A table with a column for each feature, in coordinates on the span W of the features that have weight.

        If C ignores the rest, the pivots of W will do. Otherwise θ must move within W, as the fit of least norm does.
        """
        if self.space.full:
            return table
        return table[:, self.space.pivots] if self.mean.confined else table @ self.space.basis.T

    @cached_property
    def features(self) -> Block:
        """Φ."""
        return self._on_span(self.quantities.features)

    @cached_property
    def _weighted(self) -> Block:
        """DΦ."""
        return self.mean.emphasis.column * self.features

    @cached_property
    def _tests(self) -> Block:
        """X. The fixed point is the fit whose error is orthogonal to its columns."""
        traces, own = self._on_span(self.mean.eligibility), self.quantities
        return (traces - own.arithmetic.repeatable_product(own.discounted_chain.T, traces)).reduced()

    @cached_property
    def _gram(self) -> Block:
        """A."""
        return self._weighted.T @ self.features

    @cached_property
    def _read(self) -> Mask:
        """Outside these states, the rows of X and Y are 0."""
        model, chain, weighted = self.quantities.model, self.quantities.discounted_chain, self.mean.emphasized
        reached = Graph(chain.size, chain.rows, chain.columns).reachable(weighted)
        # Where λ is 1, a return goes on without reading the state's value, unless the episode is cut short there.
        return weighted | (reached if model.truncates or chain.symbolic else reached & (model.lambda_ != 1))

    def _norm(self, table: Block, weights: Block, support: Mask, gram: Block) -> OperatorNorm:
        """For U = table, between two norms with these weights, which are positive on `support`."""
        outside = ~support if table.exact or support.all() else self._read & ~support
        rows = table if support.all() else table[np.flatnonzero(support)]
        square = (reciprocals(weights[support]).column * rows).T @ rows
        return OperatorNorm(Pencil(square, gram, True), table[np.flatnonzero(outside)] if outside.any() else None)

    @cached_property
    def norm(self) -> OperatorNorm:
        """That of ΠT^(λ), weighted by D."""
        return self._norm(self._weighted - self._tests, self.mean.emphasis, self.mean.emphasized, self._gram)

    @cached_property
    def iteration(self) -> Pencil:
        """I + A⁻¹C."""
        return Pencil((self._weighted - self._tests).T @ self.features, self._gram, False)

    @cached_property
    def oblique_norm(self) -> OperatorNorm:
        """That of the map from the true values to the fixed point's, weighted by E. C must be invertible on W."""
        own = self.quantities
        errors, kept = own.flows.scaled(own.weighting, product_of("interest")), self._independent_in_errors
        gram = (errors.column * self.features).T @ self.features[:, kept]
        solved = dense.solve(self.features.T @ self._tests, gram)
        assert solved is not None
        return self._norm(self._tests @ solved, errors, own.interesting, gram[kept])

    @cached_property
    def _independent_in_errors(self) -> list[int]:
        """Some columns of Φ that span all of them on the states whose errors count."""
        own = self.quantities
        return row_space(self._on_span(own.span(own.interesting).basis)).pivots


def iteration_of(analysis: Analysis, key: str) -> Pencil:
    """I + A⁻¹C, in the arithmetic of the analysis. On an interval, A is the Gram matrix that errors use too."""
    if analysis.problem.finite is not None:
        return ProjectedOperator(analysis.finite_quantities, analysis.finite_mean(key)).iteration
    fit = analysis.fit
    assert fit is not None
    gram, matrix = (part[np.ix_(fit.pivots, fit.pivots)] for part in (fit.gram, analysis.methods[key].matrix))
    return Pencil(gram + matrix, gram, False)


@dataclass(frozen=True)
class DecidedNumber:
    """One of the three numbers. It has bounds, or a clause that says why not. `below_one` is None if undecided."""

    bounds: Bounds | None
    below_one: bool | None = None
    reason: str | None = None


class ProjectionFacts:
    """The three numbers for one method of an analysis, each in the cheapest arithmetic that decides it."""

    def __init__(self, analysis: Analysis, key: str) -> None:
        self.analysis, self.key, self.dynamics = analysis, key, analysis.methods[key]
        self.rank = analysis.means[key].product_space.rank
        self._operators: dict[Arithmetic, ProjectedOperator] = {}

    def _arithmetics(self, model: FiniteModel) -> list[Arithmetic]:
        work = model.size * self.rank**2 * exact_bits(model)
        if self.analysis.exact and work <= _QUICK_EXACT_WORK:
            return [EXACT]
        if model.form == "linear system":
            # The bound on the error of an enclosure needs K ≥ 0.
            return [EXACT] if work <= _MOST_EXACT_WORK else []
        own = self.analysis.quantities.arithmetic
        found = [DOUBLES if own.exact else own]
        if self.rank <= _LONG_FLOATS_UP_TO and model.features.size <= DENSE_ENTRIES:
            found += [PRECISIONS[1], BALLS]
        return list(dict.fromkeys([*found, EXACT] if work <= _MOST_EXACT_WORK else found))

    def _in_each_arithmetic(self) -> Iterator[ProjectedOperator]:
        analysis, model = self.analysis, self.analysis.problem.require_finite()
        for arithmetic in self._arithmetics(model) if self.rank <= MOST_FEATURES else ():
            if arithmetic not in self._operators:
                if arithmetic == analysis.quantities.arithmetic:
                    quantities, mean = analysis.finite_quantities, analysis.finite_mean(self.key)
                else:
                    quantities = Quantities(model, arithmetic)
                    mean = quantities.mean(analysis.rules[self.key])
                self._operators[arithmetic] = ProjectedOperator(quantities, mean)
            yield self._operators[arithmetic]

    @cached_property
    def _width(self) -> fmpq:
        """The share of its size that an enclosure may span."""
        model = self.analysis.problem.require_finite()
        work = max(clock_passes(model, 1), 1) * len(model.edges) * self.rank
        return ONE if work > _ANY_WIDTH_FROM else _FAIRLY_SHARP if work > _FAIRLY_SHARP_FROM else _SHARP

    def _figure(self, name: str, infinite: str = "", compared: bool = True) -> DecidedNumber:
        """From the attribute of an operator that has this name. Unless `compared`, it is not held against 1."""
        if not self.rank:
            return DecidedNumber(None, None, NO_FEATURES)
        best = DecidedNumber(
            None, None, "it is undecided: enclosures do not settle it, and fractions would take too long"
        )
        if self.rank > MOST_FEATURES:
            best = DecidedNumber(None, None, f"it is computed for up to {MOST_FEATURES:,} independent features")
        for operator in self._in_each_arithmetic():
            with suppress(LimitError):
                found = getattr(operator, name)
                if isinstance(found, OperatorNorm) and not found.finite:
                    return DecidedNumber(None, False, infinite)
                pencil = found.pencil if isinstance(found, OperatorNorm) else found
                low, high = pencil.bounds
                if best.bounds is not None:
                    low, high = max(low, best.bounds[0]), min(high, best.bounds[1])
                best = DecidedNumber((low, high), best.below_one if pencil.below_one is None else pencil.below_one)
                if (best.below_one is not None or not compared) and high - low <= self._width * max(high, _SHARP):
                    break
        return best

    @cached_property
    def modulus(self) -> DecidedNumber:
        if self.analysis.problem.finite is None and self.rank:
            return DecidedNumber(None, None, ON_AN_INTERVAL)
        square = self._figure("norm", READS_UNWEIGHTED)
        if square.bounds is None:
            return square
        return DecidedNumber((_root(square.bounds[0])[0], _root(square.bounds[1])[1]), square.below_one)

    @cached_property
    def radius(self) -> DecidedNumber:
        if self.analysis.problem.finite is None and self.rank:
            pencil = iteration_of(self.analysis, self.key)
            return DecidedNumber(pencil.bounds, pencil.below_one)
        return self._figure("iteration")

    @cached_property
    def worst_ratio(self) -> DecidedNumber:
        if reason := self._why_no_ratio():
            return DecidedNumber(None, None, reason)
        own = self.analysis.finite_quantities
        seen = own.span(own.interesting).rank
        if not seen:
            # Every fit has the values 0 wherever errors count.
            return DecidedNumber((ONE, ONE))
        if seen == own.model.size:
            # Every value function is represented, so both errors are 0.
            return DecidedNumber((ONE, ONE))
        found = self._figure("oblique_norm", _READS_UNINTERESTING, compared=False)
        return found if found.bounds is None else DecidedNumber((max(found.bounds[0], ONE), found.bounds[1]))

    def _why_no_ratio(self) -> str | None:
        problem, dynamics = self.analysis.problem, self.dynamics
        if not self.rank:
            return NO_FEATURES
        if problem.finite is None:
            return ON_AN_INTERVAL
        if problem.criterion == "average":
            return _UP_TO_A_CONSTANT
        if self.analysis.fit is None:
            return _NO_ERRORS
        if dynamics.fixed_points.null_space.shape[1] > problem.feature_count - self.rank:
            return _SINGULAR
        return None if self.analysis.finite_mean(self.key).on_product_space.confined else _MANY_VALUES


def _root(square: fmpq) -> Bounds:
    """Bounds on a square root, which are equal if it is a fraction."""
    if square.p.is_square() and square.q.is_square():
        return (root := fmpq(square.p.isqrt(), square.q.isqrt())), root
    with precision(80):
        return ends(arb(square).sqrt())
