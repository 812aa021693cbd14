"""What floats can say of a verdict, written on recorded numbers.

Each condition is 1 in the models that are worth an exact check, and otherwise 0. A strict verdict must hold by a clear
margin, or the many small models that lie exactly on a boundary would swamp the exact checks.
"""

from dataclasses import dataclass, field, fields, replace
from itertools import combinations
from math import prod

import numpy as np
from flint import fmpq

from theorems.linalg.numbers.arrays import ONE, ZERO, Floats, Mask, Number, Numbers, filled
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve import dense
from theorems.linalg.solve.spaces import row_space
from theorems.linalg.spectra.pencils import Pencil
from theorems.mean.dynamics import MeanDynamics
from theorems.mean.flows import Flows
from theorems.mean.method import MethodMean
from theorems.mean.projection import OperatorNorm
from theorems.mean.quantities import Quantities
from theorems.methods.coefficients import NOTHING, Coefficient
from theorems.methods.linear import LinearRule
from theorems.methods.rule import Rule
from theorems.search.recording import larger, positive

_NOISE = fmpq(1, 1 << 44)
_CLEARLY = fmpq(1, 1 << 24)
_BY_MINORS_UP_TO = 4
"""Past this size the characteristic polynomial loses too many digits, and eigenvalues are computed."""


@dataclass(frozen=True)
class Spectrum:
    """A test on the eigenvalues of a matrix, made after the tape has run. `verdicts` are those that pass."""

    size: int
    verdicts: frozenset[str]

    def passed(self, entries: Floats) -> Mask:
        """`entries` has a row for each entry of the matrix, scaled to be at most 1."""
        matrices = np.nan_to_num(entries.T, posinf=0, neginf=0).reshape(-1, self.size, self.size)
        growth, noise = np.linalg.eigvals(matrices).real.max(axis=1), float(_NOISE)
        found = {"stable": growth < -noise, "unstable": growth > noise, "marginal": abs(growth) <= noise}
        return np.logical_or.reduce([found[verdict] for verdict in self.verdicts])


@dataclass
class Conditions:
    """All that a model must meet, gathered while recording."""

    met: Number = ONE
    spectra: list[Spectrum] = field(default_factory=list)
    entries: list[Number] = field(default_factory=list)
    """Of the matrices of `spectra`, in order."""

    def require(self, *conditions: Number) -> None:
        """Each condition is 1 or 0, so their product says that all are met."""
        self.met = prod(conditions, start=self.met)

    def require_valid(self, quantities: Quantities) -> None:
        """Where a probability is 0, the chain may no longer visit the states that it generally does."""
        visits = quantities.weighting.values()[quantities.model.visited]
        self.require(*(positive(share - _NOISE) for share in visits if not isinstance(share, fmpq)))
        self.require(positive(_size(quantities)))

    def require_roots(self, matrix: Numbers, unit: Number, verdicts: frozenset[str]) -> None:
        """Requires that the eigenvalues of a matrix give one of the verdicts.

        `unit` is the size of the terms that the entries were summed from, and so of their rounding errors.
        """
        size = sum(abs(matrix).flat, unit) if len(matrix) > 1 else unit
        if len(matrix) > _BY_MINORS_UP_TO:
            self.spectra.append(Spectrum(len(matrix), verdicts))
            self.entries += list((matrix / size).flat)
            return
        tests = [(value, _NOISE * size**degree) for value, degree in _hurwitz(matrix)]
        stable = prod((positive(value - noise) for value, noise in tests), start=ONE)
        unstable = 1 - prod((1 - positive(-value - noise) for value, noise in tests), start=ONE)
        found = {"stable": stable, "unstable": unstable, "marginal": 1 - stable - unstable}
        self.require(sum(found[verdict] for verdict in sorted(verdicts)))

    def require_stability(self, quantities: Quantities, dynamics: MeanDynamics, verdict: str) -> None:
        features = quantities.features
        if verdict == "marginal" and row_space(features).full:
            # Dependent features make C singular too, and there are far more of those.
            self.require_roots(-(features.T @ features).values(), _size(quantities), frozenset(["stable"]))
        self.require_roots(dynamics.restricted.values(), _size(quantities), frozenset([verdict]))

    def require_definiteness(self, quantities: Quantities, dynamics: MeanDynamics, definite: bool) -> None:
        """C is negative definite just when the symmetric matrix C + Cᵀ is stable."""
        verdicts = frozenset(["stable"] if definite else ["marginal", "unstable"])
        self.require_roots((dynamics.matrix + dynamics.matrix.T).values(), _size(quantities), verdicts)

    def require_contraction(self, quantities: Quantities, norm: OperatorNorm, contracts: bool) -> bool:
        """The norm is below 1 just when F − A is stable. Returns False if it may be infinite, which is not screened."""
        if norm.unweighted is not None:
            return False
        verdicts = frozenset(["stable"] if contracts else ["marginal", "unstable"])
        self.require_roots((norm.pencil.top - norm.pencil.bottom).values(), _size(quantities), verdicts)
        return True

    def require_radius(self, pencil: Pencil, below_one: bool) -> bool:
        """It is below 1 just when (F + A)⁻¹(F − A) is stable. Returns False if the family has no such matrix."""
        if (mapped := dense.solve(pencil.top + pencil.bottom, pencil.top - pencil.bottom)) is None:
            return False
        self.require_roots(mapped.values(), ONE, frozenset(["stable"] if below_one else ["marginal", "unstable"]))
        return True

    def error(self, quantities: Quantities, dynamics: MeanDynamics) -> Number | None:
        """The error at the limit, which requires stability. None if the family as a whole has no such limit."""
        space, start = dynamics.space, dynamics.initial_weights
        travelled = dense.solve(dynamics.restricted, -(dynamics.matrix @ start + dynamics.offset)[space.pivots])
        if travelled is None or quantities.fit is None:
            return None
        self.require_stability(quantities, dynamics, "stable")
        return quantities.fit.error((start + space.basis.T @ travelled)[: dynamics.width]).values()[0]

    def require_above(self, high: Number, low: Number, or_equal: bool = False) -> None:
        """Requires high > low by a clear margin, or with `or_equal` that high is not clearly below low."""
        slack = _CLEARLY * (abs(high) + abs(low)) + _NOISE
        self.require(positive(high - low + (slack if or_equal else -slack)))


def stays_bounded(flows: Flows, gain: Coefficient, clearly: bool) -> Number:
    """1 if no cycle has a product of gains above 1, found by Floyd and Warshall's algorithm on products.

    That overlooks the traces that amplify and yet are degenerate. `clearly` asks for a margin below 1.
    """
    model, edges = flows.model, flows.model.edges
    best, gains = filled((model.size, model.size)), flows.steps.on_edges(gain)
    for at in np.flatnonzero(model.carries):
        place = edges.source[at], edges.reached[at]
        best[place] = larger(best[place], positive(edges.probability[at]) * abs(gains[at]))
    for middle in range(model.size):
        best = np.frompyfunc(larger, 2, 1)(best, np.outer(best[:, middle], best[middle]))
    limit = 1 - _CLEARLY if clearly else 1 + _CLEARLY
    return prod((positive(limit - own) for own in best.diagonal()), start=ONE)


def has_finite_variance(flows: Flows, gain: Coefficient) -> Number:
    """[Σ p a²] has spectral radius below 1 iff (I − [Σ p a²])u = 1 has a positive solution."""
    system = flows.chain(gain * gain).identity_minus()
    solution = dense.solve(Block.of(system.dense() * ONE), Block(filled(system.size, 1)))
    if solution is None or not solution.values().all():
        return ZERO
    return prod((positive(1 / entry - _CLEARLY) for entry in solution.values()), start=ONE)


def _size(quantities: Quantities) -> Number:
    """The sum of the squares of the features, which is the scale of C."""
    return (quantities.model.features * quantities.model.features).sum()


def _hurwitz(matrix: Numbers) -> list[tuple[Number, int]]:
    """Numbers with their degrees: all positive if it is stable, and none negative unless it is unstable.

    They are the coefficients of det(xI − M) and one Hurwitz determinant, which is enough up to degree 4.
    """
    size = len(matrix)
    a = [ONE] + [
        sum(_determinant(-matrix[np.ix_(kept, kept)]) for kept in combinations(range(size), degree))
        for degree in range(1, size + 1)
    ]
    tests = [(a[degree], degree) for degree in range(1, size + 1)]
    if size == 3:
        tests.append((a[1] * a[2] - a[3], 3))
    if size == 4:
        tests.append(((a[1] * a[2] - a[3]) * a[3] - a[1] * a[1] * a[4], 6))
    return tests


def _determinant(matrix: Numbers) -> Number:
    """By minors, which never divides. The tape keeps each minor once."""
    if len(matrix) == 1:
        return matrix[0, 0]
    return sum((-1) ** at * x * _determinant(np.delete(matrix[1:], at, axis=1)) for at, x in enumerate(matrix[0]))


class _Unguarded(Rule):
    def bound(self, form: str, criterion: str) -> LinearRule:
        return replace(super().bound(form, criterion), undefined=NOTHING)


def recorded_mean(quantities: Quantities, rule: Rule) -> MethodMean:
    """A division by 0 in some members of a family must not rule out the rest, so that is left to the exact check."""
    suited = rule.suited_to(quantities.model)
    return quantities.mean(_Unguarded(**{x.name: getattr(suited, x.name) for x in fields(suited)}))
