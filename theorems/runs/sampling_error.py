"""How far the average of a linear rule's [H h] over n steps can stray from its mean, bounded from the model.

One step changes the weights x by α(Hx + h). The long-run mean of [H h] is G* = [C b], or G*_T if the traces are
truncated at depth T. These bounds are the error bars of `simulate`. They come from the model because a sample cannot
show the rare path that carries the variance, nor the part of a slow chain that it never reached.

In the form of `markov_form.py`, y is what a run carries from step to step, and y′ = A y + c. An entry of the increment
is g = G y + g₀. Let u(s) be the expected future sum of the increments that one unit of y causes from state s. Then
k = g₀ + u(s′)c is the worth of what is new on a move, and from y = 0

    Σ g = Σ δ y + Σ k − u(sₙ) yₙ,

where δ = G + u(s′)A − u(s) is the surprise in u. The first sum is a martingale. So is the second, up to w(s₀) − w(sₙ),
where w − Pw = E k − d·E k. Minkowski's inequality adds up the parts. The moments of y are bounded by those of the same
recursion with |A| and |c|, which grow with time towards their stationary values. Truncation at depth T replaces each
fixed point below by its T-th iterate. The chain starts from d, and the traces with no past.

The arithmetic is in floats. The residual of each signed solve is added to the bound.
"""

import weakref
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import count, product
from typing import NamedTuple

import numpy as np

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import Floats, Indices
from theorems.methods.expression import Node
from theorems.methods.linear import Increment, LinearRule
from theorems.runs.float_chain import FloatChain, Solver
from theorems.runs.markov_form import CarriedTerm, carried_rule

_ROUNDING = 1e-14
_BAND_ENTRIES = 1_000_000
_ALL = slice(None)
_MARGIN = 1.02
"""Covers the error of the float solves for the moments, and of quadrature on an interval."""
_ONE, _ROWS, _COLUMNS = 0, 1, 2
"""What is carried is numbered from 1, with the constant before it. A vector lies along the rows or the columns."""

_Part = tuple[int, int]
"""Something carried, and its axis in a block of [H h]."""
_Terms = list[tuple[Increment, CarriedTerm]]
_Moments = dict[tuple[int, int], Floats]
"""E[|y| |z|; s] for pairs of things carried, the greater first, with a column for each feature or only one."""


@dataclass(frozen=True, eq=False)
class Spread:
    """Bounds for each chosen entry of [C b], with the traces truncated at `depth` or (None) in full."""

    depth: int | None
    left_out: Floats
    """G* − G*_T."""
    left_out_size: Floats
    """The mean absolute value of what truncation leaves out of one increment."""
    trace_noise: Floats
    """The root mean square of δ y."""
    chain_noise: Floats
    """The same for one term of the martingale in Σ k."""
    chain_start: Floats
    """The same for w(s₀) − w(sₙ)."""
    chain_residual: Floats
    """The same for the residual of the solve for w."""
    chain_ceiling: Floats
    """The standard deviation of one k, which bounds that of their average however slowly the chain mixes."""
    held: Floats
    """The root mean square of u(sₙ) yₙ."""
    size: Floats
    """The mean absolute value of the terms of an increment, to which rounding errors are proportional."""
    solve_error: Floats
    """What the residual of the solve for u adds to the mean."""

    def deviation(self, steps: int) -> Floats:
        """A bound on the standard deviation of the average."""
        mixing = self.chain_noise / steps**0.5 + self.chain_start / steps + self.chain_residual
        return _MARGIN * (self.trace_noise / steps**0.5 + np.fmin(mixing, self.chain_ceiling) + self.held / steps)

    def bias(self, steps: int) -> Floats:
        """A bound on how far its mean lies from G*_T, rounding included."""
        return _MARGIN * self.held / steps + self.solve_error + (1e-10 + 1e-15 * steps) * self.size


class _Future(NamedTuple):
    """u, a bound on its square, and a bound on the variance of its surprise."""

    worth: Floats
    square: Floats
    variance: Floats


class SamplingError:
    """The bounds for the entries of [C b] among some `features`, row by row.

    Each feature is divided by its entry of `scales`, and b by `offset_scale`. Raises UndecidedError where floats cannot
    do the solving.
    """

    def __init__(
        self, chain: FloatChain, rule: LinearRule, features: Indices, scales: Floats, offset_scale: float = 1
    ) -> None:
        self.chain, self.features, self.scales, self.offset_scale = chain, features, scales, offset_scale
        form = carried_rule(rule)
        self.numbers = {None: _ONE} | {y: number for number, y in enumerate(form.updates, 1)}
        self.is_vector = [False, *(y.vector for y in form.updates)]
        self.updates: list[dict[int, Floats]] = [{_ONE: np.ones((len(chain.edge), 1))}]
        """For each y, the coefficient of each thing carried in y′, by move."""
        for terms in form.updates.values():
            totals: dict[int, Floats] = defaultdict(lambda: np.zeros((1, 1)))
            for term in terms:
                values = chain.on_moves(chain.coefficient(term.coefficient)[:, None] * self.vector(term.vector))
                values *= chain.carries[:, None]
                totals[self.numbers[term.carried]] = totals[self.numbers[term.carried]] + values
            self.updates.append({number: values for number, values in totals.items() if values.any()})
        self._solvers: dict[tuple[int, ...], Solver] = {}
        self.blocks = [
            [
                _Block(
                    self, [x for x in form.increments if (x[0].row, x[0].column) == (row, column)], (tall, wide), band
                )
                for column, wide in [*form.weights.items(), (None, False)]
            ]
            for row, tall in form.weights.items()
            for band in (self._bands() if tall else [slice(0, 1)])
        ]
        self.used = sorted({y for row in self.blocks for block in row for y, _ in block.parts})

    @property
    def remembers(self) -> bool:
        """Whether anything is carried for more than one step. If not, as with λ = 0, truncation changes nothing."""
        return any(feeder != _ONE for y in self.used for feeder in self.updates[y])

    def _bands(self) -> list[slice]:
        """The chosen features, a few at a time. Each row of [H h] is bounded alone, so this only saves memory."""
        width = len(self.features)
        height = max(_BAND_ENTRIES // (len(self.chain.edge) * width), 1)
        return [slice(first, min(first + height, width)) for first in range(0, width, height)]

    def vector(self, field: Node | None, band: slice = _ALL) -> Floats:
        """The chosen features of a vector of the step, or a band of them, by edge."""
        if field is None:
            return np.ones((1, 1))
        tables = self.chain.tables
        states = tables.reached if "next" in field.reads else tables.source
        return (tables.by_state(field.value[0])[:, self.features[band]] / self.scales[band])[states]

    def gain(self, *carried: int) -> Floats:
        """By move, what multiplies y in y′. For a pair, the size of what multiplies their product."""
        gains = [self.updates[y].get(y, np.zeros((1, 1)))[:, 0] for y in carried]
        return gains[0] if len(gains) == 1 else np.abs(gains[0] * gains[1])

    def solver(self, *carried: int) -> Solver:
        if carried not in self._solvers:
            self._solvers[carried] = self.chain.solver(self.gain(*carried))
        return self._solvers[carried]

    @cached_property
    def _pairs(self) -> list[tuple[int, int]]:
        """The pairs whose moments the squares depend on, each after the others that it needs."""
        found = [pair for y in self.used for pair in ((y, _ONE), (y, y))]
        known = {(_ONE, _ONE), *found}
        for y, z in found:
            needed = {(max(pair), min(pair)) for pair in product(self.updates[y], self.updates[z])} - known
            known |= needed
            found += needed
        return sorted(found)

    def _next_moment(self, pair: tuple[int, int], moments: _Moments) -> Floats:
        """The moment of a pair one step on. A moment that is missing counts as 0."""
        total = np.zeros((len(self.chain.edge), 1))
        for (y, a), (z, b) in product(*(self.updates[own].items() for own in pair)):
            if (earlier := moments.get((max(y, z), min(y, z)))) is not None:
                total = total + np.abs(a * b) * earlier.take(self.chain.source, axis=0)
        return self.chain.arriving(total)

    def _settled(self, pairs: list[tuple[int, int]], moments: _Moments) -> _Moments:
        """With the stationary moments of further pairs."""
        chain, moments = self.chain, dict(moments)
        for pair in pairs:
            moments[pair], gain = (rest := self._next_moment(pair, moments)), self.gain(*pair)
            if rest.any() and gain.any():
                solution = self.solver(*pair).solve(np.column_stack([np.ones(chain.size), rest]), transposed=True)
                carried = chain.arriving(gain[:, None] * np.maximum(solution, 0)[chain.source])
                # x > 0 with Bx < x shows that the series behind this solve converges.
                witness = solution[:, 0]
                if not ((witness > 0) & (witness < 1e12) & (witness - carried[:, 0] > 0.99)).all():
                    raise UndecidedError("a moment of the trace is infinite, or too large for floats")
                moments[pair] = rest + carried[:, 1:]
        return moments

    @cached_property
    def first_moments(self) -> _Moments:
        """E[|y|; s], for each y that an increment reads."""
        return self._settled([(y, _ONE) for y in self.used], {(_ONE, _ONE): self.chain.stationary[:, None]})

    @property
    def mean_gains(self) -> Floats:
        """For each feature, a bound on the mean size of its diagonal entries in the blocks of H."""
        total = np.zeros(len(self.features))
        for block in (block for row in self.blocks for block in row if all(block.vectors)):
            total[block.band] += block.size[:, block.band].diagonal()
        return total * self.scales**2

    def _spread(self, depth: int | None, futures: list[list[dict[_Part, _Future]]], moments: _Moments) -> Spread:
        found = [
            [block.bounds(future, moments) for block, future in zip(*rows, strict=True)]
            for rows in zip(self.blocks, futures, strict=True)
        ]
        names = [field.name for field in fields(Spread)[1:]]
        return Spread(depth, *(np.block([[x[name] for x in row] for row in found]).ravel() for name in names))

    def full(self) -> Spread:
        """The bounds for traces that are not truncated."""
        moments = self._settled([pair for pair in self._pairs if pair[1] != _ONE], self.first_moments)
        return self._spread(None, [[block.whole_future[0] for block in row] for row in self.blocks], moments)

    def truncated(self, depths: list[int]) -> Iterator[Spread]:
        """The bounds at each of some ascending depths."""
        certain = {(_ONE, _ONE): self.chain.stationary[:, None]}
        moments, nothing = certain | dict.fromkeys(self._pairs, np.zeros((self.chain.size, 1))), np.zeros((1, 1, 1))
        futures = [[dict.fromkeys(x.parts, _Future(*[nothing] * 3)) for x in row] for row in self.blocks]
        for depth in count():
            if depth in depths:
                yield self._spread(depth, futures, moments)
            if depth == depths[-1]:
                return
            moments = certain | {pair: self._next_moment(pair, moments) for pair in self._pairs}
            futures = [list(map(_Block.further, *rows)) for rows in zip(self.blocks, futures, strict=True)]


class _Block:
    """A `band` of rows of [H h] for one pair of weights. An array has an axis of length 1 where it does not vary."""

    def __init__(self, errors: SamplingError, terms: _Terms, vectors: tuple[bool, bool], band: slice) -> None:
        # A cycle of references would keep the arrays until the collector next runs.
        self.errors: SamplingError = weakref.proxy(errors)
        self.chain, self.vectors = errors.chain, vectors
        self.band, self.shape = band, (band.stop - band.start, len(errors.features) if vectors[1] else 1)
        self.terms = self._terms_by_part(terms)
        """The terms of the increment that each part multiplies."""
        self.feeds: dict[_Part, list[tuple[_Part, Floats]]] = defaultdict(list)
        """A and c: what each part feeds, and by how much."""
        found = [part for part in self.terms if part[0] != _ONE]
        for y, axis in found:
            for feeder, values in errors.updates[y].items():
                self.feeds[part := self._part(feeder, axis)].append(((y, axis), self._along(axis, values)))
                if feeder != _ONE and part not in found:
                    found.append(part)
        self.parts = sorted(found, reverse=True)

    def _along(self, axis: int, values: Floats) -> Floats:
        """Values by move and feature, laid along the rows or the columns."""
        if axis == _COLUMNS:
            return values[:, None, :]
        return (values[:, self.band] if values.shape[1] > 1 else values)[:, :, None]

    def _part(self, carried: int, axis: int) -> _Part:
        return carried, axis if self.errors.is_vector[carried] else _ROWS

    def _terms_by_part(self, terms: _Terms) -> dict[_Part, _Terms]:
        found = defaultdict(list)
        for increment, term in terms:
            if self.chain.on_moves(self.chain.coefficient(term.coefficient)).any():
                axis = _COLUMNS if increment.trace and increment.trace is increment.reading else _ROWS
                found[self._part(self.errors.numbers[term.carried], axis)].append((increment, term))
        return dict(found)

    def _direct(self, part: _Part, unsigned: bool = False) -> Floats:
        """G by move, or for the constant g₀. If `unsigned`, the sum of the sizes of its terms.

        These are the largest arrays of all, so they are made when needed and never kept.
        """
        errors, total = self.errors, np.zeros((len(self.chain.tables.source), 1, 1))
        for increment, term in self.terms.get(part, ()):
            values = self.chain.coefficient(term.coefficient, unsigned)[:, None, None]
            values = values / errors.offset_scale if increment.column is None else values
            for axis, side in ((_ROWS, increment.direction), (_COLUMNS, increment.reading)):
                if (field := term.vector if side and side is increment.trace else side) is not None:
                    vector = errors.vector(field, self.band if axis == _ROWS else _ALL)
                    values = values * (vector[:, :, None] if axis == _ROWS else vector[:, None, :])
            if increment.direction is None and self.vectors[0]:
                values = values * np.diag(errors.scales**-2.0)[self.band]
            total = total + (np.abs(values) if unsigned else values)
        return self.chain.on_moves(total)

    def _caused(self, part: _Part, worths: dict[_Part, Floats]) -> Floats:
        """G + u(s′)A by move, or for the constant k. A worth that is missing counts as 0."""
        total = self._direct(part)
        for fed, values in self.feeds[part]:
            if fed in worths and worths[fed].any():
                total = total + values * worths[fed].take(self.chain.destination, axis=0)
        return total

    def _one_step(self, worths: dict[_Part, Floats]) -> dict[_Part, _Future]:
        """u(s) = E[G + u(s′)A], from given values of u(s′)."""
        found = {part: self.chain.mean_and_variance(self._caused(part, worths)) for part in self.parts}
        return {part: _Future(worth, worth * worth, variance) for part, (worth, variance) in found.items()}

    def further(self, future: dict[_Part, _Future]) -> dict[_Part, _Future]:
        """One step longer. Parts of a trace of different ages look different distances ahead, so the worst counts."""
        latest = self._one_step({part: own.worth for part, own in future.items()})
        return {part: _Future(x.worth, *map(np.maximum, x[1:], future[part][1:])) for part, x in latest.items()}

    def _weighed(self, moments: _Moments, part: _Part, by_state: Floats, squared: bool = False) -> Floats:
        """Σ E[|y|; s] · by_state(s) over the states, or the same with y²."""
        y, axis = part
        return (self._along(axis, moments[y, y if squared else _ONE]) * by_state).sum(axis=0)

    @cached_property
    def whole_future(self) -> tuple[dict[_Part, _Future], Floats | float]:
        """The fixed point of `further`, and a bound on the error that its residual puts into the mean of k."""
        worths: dict[_Part, Floats] = {}
        for part in self.parts:
            worths[part] = rest = self.chain.mean(self._caused(part, worths))
            if self.errors.gain(part[0]).any():
                worths[part] = self.errors.solver(part[0]).solve(rest.reshape(len(rest), -1)).reshape(rest.shape)
        future, moments = self._one_step(worths), self.errors.first_moments
        residuals = {part: np.abs(future[part].worth - u) + _ROUNDING * np.abs(u) for part, u in worths.items()}
        return future, 2 * sum(self._weighed(moments, *residual) for residual in residuals.items())

    @cached_property
    def size(self) -> Floats:
        moments = self.errors.first_moments
        sizes = (self._weighed(moments, x, self.chain.mean(self._direct(x, unsigned=True))) for x in self.terms)
        return sum(sizes, np.zeros(self.shape))

    def _new_worth(self, future: dict[_Part, _Future]) -> Floats:
        """k = g₀ + u(s′)c, by move."""
        return self._caused((_ONE, _ROWS), {part: own.worth for part, own in future.items()})

    def _average(self, by_state: Floats) -> Floats:
        return np.tensordot(self.chain.stationary, by_state, 1)

    @cached_property
    def _whole_mean(self) -> Floats:
        return self._average(self.chain.mean(self._new_worth(self.whole_future[0])))

    def bounds(self, future: dict[_Part, _Future], moments: _Moments) -> dict[str, Floats]:
        """The fields of a Spread."""
        chain, average, first = self.chain, self._average, self.errors.first_moments

        def norm(by_state: Floats) -> Floats:
            return np.sqrt(average(by_state**2))

        worth, scatter = chain.mean_and_variance(new := self._new_worth(future))
        centred = worth - average(worth)
        try:
            potential = chain.excursions.solve(centred.reshape(chain.size, -1)).reshape(centred.shape)
        except UndecidedError:
            potential = np.zeros_like(centred)
        potential -= average(potential)
        expected, variance = chain.mean_and_variance(new + potential.take(chain.destination, axis=0))
        missing = {pair: np.maximum(values - moments[pair], 0) for pair, values in first.items()}
        cut = [(part, chain.mean(np.abs(self._direct(part)))) for part in self.terms if part[0] != _ONE]
        found = {
            "left_out": self._whole_mean - average(worth),
            "left_out_size": _MARGIN * sum(self._weighed(missing, *term) for term in cut),
            "trace_noise": sum(self._weighed(moments, part, x.variance, True) ** 0.5 for part, x in future.items()),
            "chain_noise": np.sqrt(average(variance)),
            "chain_start": 2 * norm(potential),
            "chain_residual": norm(potential - (expected - worth) - centred) + _ROUNDING * norm(potential),
            "chain_ceiling": np.sqrt(average(centred**2 + scatter)),
            "held": sum(self._weighed(moments, part, x.square, True) ** 0.5 for part, x in future.items()),
            "size": self.size,
            "solve_error": self.whole_future[1],
        }
        return {name: np.broadcast_to(values, self.shape) for name, values in found.items()}
