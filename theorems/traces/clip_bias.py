"""A proved bound on the bias of clipped averages (Yu 2010, Remark 3.4), for TD(λ)'s trace z′ = a z + φ′.

An entry of an increment is h = zᵢψ, and clipping it at ±K moves its mean by at most E(|h| − K)₊. For any p > 1,

    E(|h| − K)₊  ≤  (p − 1)^(p − 1) / p^p · E|h|^p / K^(p − 1)
    E|h|^p       ≤  (max|φ| / (1 − β^(1/p)))^p · max u / min u · maxₛ E[|ψ|^p | s]

where u > 0 and Bu ≤ βu for β < 1, with B = [Σ probability · |a|^p]. Floats choose p and u, and balls prove the bound.
docs/proofs/projection.md has the argument.
"""

from dataclasses import dataclass

import numpy as np
from flint import arb, fmpq

from theorems.linalg.numbers.arrays import (
    ZERO,
    Floats,
    Numbers,
    filled,
    from_float,
    sum_by,
    to_floats,
    vector,
)
from theorems.linalg.numbers.balls import ends, precision
from theorems.linalg.numbers.repeats import distinct
from theorems.linalg.numbers.tables import largest_by_row
from theorems.methods.linear import LinearRule
from theorems.methods.step_coefficients import StepCoefficients
from theorems.model.finite import FiniteModel

_POWERS = (*(1 + 2.0**exponent for exponent in range(-14, 0)), 1.75, 2.0, 3.0, 4.0, 6.0, 8.0, 16.0, 32.0)
_SWEEPS = 200


def clip_biases(
    steps: StepCoefficients, rule: LinearRule, by_interest: bool, clip: fmpq, trace_bound: fmpq | None
) -> tuple[fmpq | None, fmpq | None]:
    """Bounds for every entry of C and of b. Of the rule's terms, only those that go with the trace are counted."""
    if any("previous" in term.coefficient.reads for term in rule.increments):
        # Such a ψ is not independent of the trace.
        return None, None
    model, edges = steps.model, steps.model.edges
    peaks = largest_by_row(model.features)
    sizes = {True: filled(len(edges)), False: filled(len(edges))}
    for term in rule.increments:
        if term.trace is not None:
            size = abs(steps.on_edges(term.coefficient))
            if term.reading is not None:
                size = size * peaks[edges.reached if "next" in term.reading.reads else edges.source]
            sizes[term.column is not None] += size
    entering = (peaks * model.interest if by_interest else peaks).max()
    matrix, offset = (ClippedTerms(model, entering, part, clip).bias(trace_bound) for part in sizes.values())
    return matrix, offset


@dataclass(frozen=True, eq=False)
class ClippedTerms:
    """`entering` bounds each entry of what enters the trace, and `sizes` bounds |ψ| on each edge."""

    model: FiniteModel
    entering: fmpq
    sizes: Numbers
    clip: fmpq

    def bias(self, trace_bound: fmpq | None = None) -> fmpq | None:
        """None if no moment above the first was shown finite. `trace_bound` is one on |z|, if that has any."""
        largest = self.sizes.max()
        if not (largest and self.entering) or (trace_bound is not None and trace_bound * largest <= self.clip):
            return ZERO
        with np.errstate(all="ignore"):
            choices = [choice for power in _POWERS for choice in self._choices(power)]
        if not choices:
            return None
        _, power, weights = min(choices, key=lambda choice: choice[0])
        return self._proved(from_float(power), vector(map(from_float, weights)))

    @property
    def _gains(self) -> Numbers:
        """|a| on each edge, which is 0 where the trace is cut."""
        model = self.model
        return abs(model.discounted_ratio) * model.lambda_[model.edges.reached] * model.carries.astype(object)

    def _choices(self, power: float) -> list[tuple[float, float, Floats]]:
        """The logarithm of the bound, in floats, with p and u. The candidates for u are 1 and Σ Bᵐ1."""
        edges, size = self.model.edges, self.model.size
        chances = to_floats(edges.probability)
        entries = chances * to_floats(self._gains) ** power
        moment = np.bincount(edges.source, chances * to_floats(self.sizes / self.sizes.max()) ** power).max()
        scale = np.log(float(self.entering * self.sizes.max() / self.clip))
        ones = np.ones(size)
        summed: Floats = ones
        for _ in range(_SWEEPS):
            summed = ones + np.bincount(edges.source, entries * summed[edges.reached], size)
        found = []
        for weights in (ones, summed):
            rate = (np.bincount(edges.source, entries * weights[edges.reached], size) / weights).max()
            norm = power * (scale - np.log1p(-(rate ** (1 / power))))
            bound = norm + np.log(moment * np.ptp(weights) / weights.min() + moment) + _log_factor(power)
            if rate < 1 - 1e-12 and np.isfinite(bound):
                found.append((float(bound), power, weights))
        return found

    def _proved(self, power: fmpq, weights: Numbers) -> fmpq | None:
        edges, size = self.model.edges, self.model.size
        grown = edges.probability * _powers(self._gains, power) * weights[edges.reached]
        rate = (sum_by(edges.source, grown, size) / weights).max()
        if rate >= 1:
            return None
        moment = sum_by(edges.source, edges.probability * _powers(self.sizes, power), size).max()
        with precision(64):
            exponent = arb(power)
            norm = self.entering / (1 - (arb(rate) ** (1 / exponent) if rate else arb(0)))
            factor = ((exponent - 1) / self.clip) ** (exponent - 1) / exponent**exponent
            return ends(factor * norm**exponent * moment * weights.max() / weights.min())[1]


def _log_factor(power: float) -> float:
    return float((power - 1) * np.log(power - 1) - power * np.log(power))


def _powers(values: Numbers, power: fmpq) -> Numbers:
    """Each non-negative value to a power, rounded up."""
    kinds, positions = distinct(values)
    with precision(64):
        return vector(ends(arb(value) ** arb(power))[1] if value else ZERO for value in kinds)[positions]
