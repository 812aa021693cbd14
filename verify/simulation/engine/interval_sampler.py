"""Sampling the continuous chain of an interval model. Each stretch becomes a small model whose states are its points.

Polynomials are rewritten exactly in Chebyshev form on [−1, 1], where floats evaluate them well at any degree.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.polynomial import chebyshev, legendre
from numpy.typing import NDArray

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import ONE, Floats, Number, Numbers, filled, to_float
from theorems.linalg.symbolic.bivariate import Bivariate
from theorems.methods.step_table import StepTable
from theorems.model.interval import CompactModel
from theorems.runs.float_chain import FloatChain
from verify.models.parse.given_numbers import checked_floats
from verify.simulation.engine.compiled import compiled
from verify.simulation.engine.paths import Start, Stretch
from verify.simulation.engine.source import FRESH

_NODES = 160
_QUADRATURE_TOLERANCE = 1e-3


class IntervalSampler:
    """A `Sampler`. Its densities, cost and features are Chebyshev series in u = (x − middle) / half."""

    listed = None

    def __init__(self, model: CompactModel) -> None:
        self.model, self.half = model, (model.high - model.low) / 2
        self.behavior, self.target = (self._series(density * self.half) for density in (model.behavior, model.target))
        self.cost = self._series(model.cost)
        self.features = [self._series(feature)[:, 0] for feature in model.features]
        self.invariant = checked_floats(self._powers @ model.invariant_density * self.half, "the invariant density")

    @property
    def plain_gain(self) -> float:
        return 2 * float(sum(np.abs(series).sum() ** 2 for series in self.features))

    @cached_property
    def _powers(self) -> Numbers:
        """Column k holds xᵏ, by 2u Tⱼ = Tⱼ₊₁ + T|ⱼ₋₁|."""
        size, middle = self.model.size, (self.model.low + self.model.high) / 2
        powers = filled((size, size))
        powers[0, 0] = ONE
        for k in range(1, size):
            for j, coefficient in enumerate(powers[:k, k - 1]):
                powers[j, k] += coefficient * middle
                powers[j + 1, k] += coefficient * self.half / 2
                powers[abs(j - 1), k] += coefficient * self.half / 2
        return powers

    def _series(self, polynomial: Bivariate) -> Floats:
        """Entry (j, k) is the coefficient of Tⱼ at this point times Tₖ at the next."""
        table = self._powers @ polynomial.table(self.model.size) @ self._powers.T
        return checked_floats(table[: polynomial.degrees[0] + 1, : polynomial.degrees[1] + 1], "a polynomial")

    def position(self, point: Number) -> float:
        """A point of the model's interval, on [−1, 1]."""
        return to_float((point - self.model.low) / self.half - 1)

    def _tables(
        self, points: Floats, source: NDArray[np.integer], destination: NDArray[np.integer]
    ) -> tuple[StepTable, Floats]:
        """The steps from points[source] to points[destination], and the behaviour's density on each."""
        here, there = points[source], points[destination]
        behavior, target, cost = (
            chebyshev.chebval2d(here, there, series) for series in (self.behavior, self.target, self.cost)
        )
        ratio = np.divide(target, behavior, out=np.zeros(len(here)), where=behavior > 0)
        features = np.column_stack([chebyshev.chebval(points, series) for series in self.features])
        discount, lambda_ = to_float(self.model.discount), to_float(self.model.lambda_)
        columns = {
            "source": source,
            "reached": destination,
            "ratio": ratio,
            "discount": np.full(len(here), discount),
            "reward": cost,
            "target_probability": target,
            "behavior_probability": behavior,
            "features": features,
            "expected_features": features,
            "lambda_": np.full(len(points), lambda_),
            "interest": np.ones(len(points)),
            "average_reward": np.zeros(1),
        }
        return StepTable(columns.__getitem__), behavior

    def stretches(self, random: np.random.Generator, start: Start, length: int, past: int) -> Iterator[Stretch]:
        walk, points = compiled(_walk), np.zeros(past + length + 1)
        walk(chebyshev.chebint(self.invariant[None], lbnd=-1, axis=1), random.random(1), points[-2:])
        if start is not None:
            points[-1] = self.position(start)
        distribution = np.ascontiguousarray(chebyshev.chebint(self.behavior, lbnd=-1, axis=1))
        edges = np.arange(past + length, dtype=np.uint32)
        path = edges + np.uint32(FRESH) * (edges == past)
        while True:
            points[: past + 1] = points[length:]
            walk(distribution, random.random(length), points[past:])
            tables = self._tables(points, edges, edges + np.uint32(1))[0]
            yield Stretch(path, past, tables, tables)
            path = edges + np.append(path[length:] & np.uint32(FRESH), np.zeros(length, dtype=np.uint32))

    def _on_nodes(self, count: int) -> FloatChain:
        """Gauss quadrature as a finite chain. It has the model's means exactly, for they integrate polynomials."""
        points, weights = legendre.leggauss(count)
        source, destination = np.divmod(np.arange(count * count), count)
        tables, density = self._tables(points, source, destination)
        stationary = np.maximum(chebyshev.chebval(points, self.invariant), 0) * weights
        probability, moves = np.maximum(density, 0) * weights[destination], np.arange(len(source))
        return FloatChain(tables, moves, source, destination, probability, np.ones(len(moves), bool), stationary)

    @cached_property
    def chain(self) -> FloatChain:
        """The second moments integrate q²/p, which is no polynomial, so a finer rule has to confirm them."""
        if not self.model.continuous_ratio:
            raise UndecidedError("the ratio of the densities is not known to be bounded")
        coarse, fine = self._on_nodes(_NODES), self._on_nodes(3 * _NODES + 1)
        squares = [c.mean(c.tables.ratio**2) @ c.stationary for c in (coarse, fine)]
        # The ratio at the ends and the middle too, where a density most often comes close to 0.
        marks = np.linspace(-1, 1, 241)
        peak = self._tables(marks, *np.divmod(np.arange(len(marks) ** 2), len(marks)))[0].ratio.max()
        if abs(squares[0] / squares[1] - 1) > _QUADRATURE_TOLERANCE or peak > 2 * coarse.tables.ratio.max():
            raise UndecidedError("the ratio of the densities has a peak too narrow to integrate")
        return coarse


def _walk(distribution: Floats, uniforms: Floats, points: Floats) -> None:
    """Invert the distribution function of each next point, by Newton's method kept inside a bracket.

    `distribution` is its Chebyshev series in this point and the next. points[0] is given, and the rest are filled in.
    """
    rows, columns = distribution.shape
    series = np.empty(columns)
    for step in range(len(uniforms)):
        here = points[step]
        series[:] = 0.0
        term, before = 1.0, here
        for row in range(rows):
            for column in range(columns):
                series[column] += term * distribution[row, column]
            term, before = 2 * here * term - before, term
        low, high, guess = -1.0, 1.0, 2 * uniforms[step] - 1
        for _ in range(100):
            excess, density = -uniforms[step], 0.0
            term, before, slope, slope_before = 1.0, guess, 0.0, 1.0
            for column in range(columns):
                excess += series[column] * term
                density += series[column] * slope
                slope, slope_before = 2 * term + 2 * guess * slope - slope_before, slope
                term, before = 2 * guess * term - before, term
            if abs(excess) < 1e-14 or high - low < 1e-15:
                break
            low, high = (low, guess) if excess > 0 else (guess, high)
            guess -= excess / density
            if not low < guess < high:
                guess = (low + high) / 2
        points[step + 1] = guess
