"""Which moments of a trace are finite: the k-th is exactly when B(k) = [Σ p |a|^k] has spectral radius below 1.

Here p is the probability of an edge and a its gain. B(k) is taken over the edges inside the heavy components, which are
those that amplify and are not degenerate. The *tail index* is the k at which the radius reaches 1.

Two witnesses decide the radius: u > 0 with Bu < u puts it below 1, and x ≥ 0, x ≠ 0 with Bx ≥ x puts it at or above.
Solving (I − B)u = 1 gives one or the other. Floats do the solving, in a scaling that keeps them in range, and
enclosures check the witness.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import arb, fmpq

from theorems.errors import LimitError, UndecidedError
from theorems.linalg.numbers.arrays import (
    ONE,
    ZERO,
    Floats,
    Indices,
    Numbers,
    filled,
    from_float,
    magnitude,
    sum_by,
    vector,
)
from theorems.linalg.numbers.balls import ends, exact_value, precision
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import Doubles
from theorems.linalg.numbers.integers import all_rational
from theorems.linalg.solve import dense
from theorems.linalg.solve.floating import FloatSolver
from theorems.linalg.solve.spaces import row_space
from theorems.linalg.solve.sparse import Sparse
from theorems.traces.boundedness import Boundedness
from theorems.traces.logarithms import DEFAULT_BITS, FLOAT_ERROR, Logarithms, mean_cycles
from theorems.traces.recursion import product

_EXACT_UP_TO = 2000
_INVERTED_UP_TO, _LARGE_FROM = 400, 5000
_POWER_STEPS = 16
_BITS = 96
_PLAIN_EXTRA_BITS = 16


@dataclass(frozen=True, eq=False)
class RadiusWitness:
    """The u or the x that shows on which side of 1 the radius of B(k) lies."""

    below_one: bool
    states: Indices
    weights: Numbers
    """u or x on those states: fractions, or balls of radius 0."""

    def fractions(self) -> Numbers:
        return vector(exact_value(weight) if isinstance(weight, arb) else weight for weight in self.weights)


class Tail:
    """The moments of a trace with at least one heavy component. `tails` and `heads` are the ends of its edges."""

    def __init__(self, found: Boundedness) -> None:
        self.found = found
        self.graph = found.gains.graph.only(found.heavy_states[found.gains.graph.source])
        self.edges = self.graph.edges
        self.states, self.tails, self.heads = self.graph.renumbered()
        self.probability, self.sizes = found.recursion.probability[self.edges], found.gains.sizes[self.edges]
        self.rational = all_rational(self.probability) and all_rational(found.gains.sizes)

    @cached_property
    def _search(self) -> "_IndexSearch":
        return _IndexSearch(self)

    @cached_property
    def _cycles(self) -> list[tuple[int, fmpq, fmpq]]:
        """The length, gain and probability of an amplifying cycle in each heavy component."""
        gains, probability = self.found.gains, self.found.recursion.probability
        cycles = (gains.amplifying[label] for label in self.found.heavy)
        return [(len(cycle), product(gains.sizes[cycle]), product(probability[cycle])) for cycle in cycles]

    @cached_property
    def extra_bits(self) -> int:
        """The digits that a gain near 1 costs: the index is about 1 / log(gain), and multiplies every error by that."""
        return max(0, *(length.bit_length() - magnitude(gain - 1) for length, gain, _ in self._cycles))

    @cached_property
    def ceiling(self) -> fmpq:
        """A bound on the index: one cycle alone has radius 1 where its probability times gain^k is 1."""
        with precision(_BITS + 2 * self.extra_bits):
            return min(ends(-arb(chance).log() / arb(gain).log())[1] for _, gain, chance in self._cycles)

    @cached_property
    def index(self) -> tuple[fmpq, fmpq]:
        """An enclosure of the k > 1 at which the radius is 1."""
        low, high = self._search.bracket()
        if low <= 2 <= high:
            return (fmpq(2), high) if self.second_moment.below_one else (low, fmpq(2))
        return low, high

    @property
    def finite_variance(self) -> bool:
        """Whether the index is above 2, by the cheapest test that settles it."""
        if self.rational and self.ceiling < 2:
            return False
        if self.rational and len(self.states) > _LARGE_FROM and (found := self._search.above_two()) is not None:
            return found
        if self.rational and not self.index[0] <= 2 <= self.index[1]:
            return bool(self.index[0] > 2)
        return self.second_moment.below_one

    @cached_property
    def second_moment(self) -> RadiusWitness:
        """The witness for B(2): proposed by floats, or else exact."""
        witness = self._search.witness(fmpq(2)) if self.rational else None
        return self._exact_second_moment() if witness is None else witness

    @cached_property
    def _second_moment_system(self) -> Block:
        """I − B(2), as a dense exact block."""
        size = len(self.states)
        if size > _EXACT_UP_TO:
            raise LimitError(
                f"undecided: whether a trace has finite variance. Its tail index is too near 2 for enclosures, "
                f"and the exact test is limited to {_EXACT_UP_TO:,} states."
            )
        squares = Sparse.summing(size, self.tails, self.heads, self.probability * self.sizes * self.sizes)
        return Block.of(squares.identity_minus().dense() * ONE)

    def second_moment_sums(self) -> Block | None:
        """(I − B(2))⁻¹1 exactly, or None if 1 is an eigenvalue."""
        return dense.solve(self._second_moment_system, Block(filled(len(self.states), 1)))

    def _exact_second_moment(self) -> RadiusWitness:
        """From u = (I − B)⁻¹1. If u is not positive, its negative part is an x; if there is no u, a null vector is."""
        solution = self.second_moment_sums()
        if solution is None:
            return RadiusWitness(False, self.states, abs(row_space(self._second_moment_system).kernel[:, 0].values()))
        values = solution.values()
        if (values > 0).all():
            return RadiusWitness(True, self.states, values)
        return RadiusWitness(False, self.states, vector(max(-value, ZERO) for value in values))


class _IndexSearch:
    """Brackets the tail index between powers k at which a witness has been checked.

    The entries of B(k) can leave the range of floats. So it works on E⁻¹B(k)E, which has the same radius, for the
    diagonal E = exp(k · potential + scale). The potentials are those of `MeanCycles`, and `scale` follows the leading
    eigenvector.
    """

    def __init__(self, tail: Tail) -> None:
        self.tail, self.size = tail, len(tail.states)
        gains, extra = tail.found.gains, tail.extra_bits
        self.bits = _BITS + 2 * extra
        logarithms, means = gains.logarithms, gains.approximate
        if extra >= _PLAIN_EXTRA_BITS:
            logarithms = Logarithms(gains.sizes, tail.edges, self.bits + 32)
            means = mean_cycles(tail.graph, logarithms, DEFAULT_BITS + extra)
        self.logarithms, self.means, self.probability = logarithms, means, Doubles.enclosing(tail.probability)
        self.log_probability = np.log(np.maximum(self.probability.mid, 1e-300))
        self.log_sizes = None
        if extra < _PLAIN_EXTRA_BITS and logarithms.floats is not None:
            self.log_sizes = logarithms.floats[tail.edges]
            self.heights = np.ldexp(means.potentials[tail.states].astype(float), -means.bits)
            self.log_gain = self.log_sizes + (self.heights[tail.heads] - self.heights[tail.tails])
        else:
            with precision(self.bits):
                kinds, positions = logarithms.balls
                differences = self.potentials[tail.heads] - self.potentials[tail.tails]
                self.log_gain = (kinds[positions[tail.edges]] + differences).astype(float)
        self.scale, self.left = np.zeros(self.size), np.ones(self.size)
        self.solver: FloatSolver | None = None
        self.pattern = Sparse(self.size, tail.tails, tail.heads, None)

    @cached_property
    def potentials(self) -> Numbers:
        with precision(self.bits):
            return vector(map(arb, self.means.potentials[self.tail.states].tolist())) / arb(2) ** self.means.bits

    def _matrix(self, power: float) -> Sparse:
        """E⁻¹B(power)E in floats, with an entry for each edge."""
        logs = self.log_probability + power * self.log_gain + self.scale[self.tail.heads] - self.scale[self.tail.tails]
        return self.pattern.with_values(np.exp(np.clip(logs, -700, 200)))

    def _rescale(self, factors: Floats) -> None:
        """Multiply E by these factors, and keep the left eigenvector in step."""
        factors = np.maximum(np.abs(factors) / np.abs(factors).max(), 1e-100)
        self.scale += np.log(factors)
        self.left = np.maximum(self.left * factors / (self.left * factors).max(), 1e-200)

    def _newton_step(self, power: float) -> float:
        """Improve both eigenvectors, and give k − log(radius) / slope. The log of the radius is convex in k."""
        tails, heads, matrix = self.tail.tails, self.tail.heads, self._matrix(power)
        entries, right, left = matrix.values, np.ones(self.size), self.left
        operator = matrix.compressed if self.size > _LARGE_FROM else None
        for _ in range(_POWER_STEPS):
            if operator is None:
                image, coimage = np.bincount(tails, entries * right[heads]), np.bincount(heads, entries * left[tails])
            else:
                image, coimage = operator @ right, left @ operator
            # Keeping some of the old vector damps the rotation of a periodic graph.
            right, left = image / image.max() + right / 4, coimage / coimage.max() + left / 4
        flows = left[tails] * entries * right[heads]
        radius, slope = flows.sum() / (left * right).sum(), (flows * self.log_gain).sum() / flows.sum()
        self.left = left
        self._rescale(right)
        return power - np.log(radius) / slope if slope > 0 else 2 * power

    def _estimate(self, power: float, low: float, high: float, tolerance: float) -> tuple[float, float]:
        """A guess at the index within the bracket, and the size of the last correction. The tolerance is relative."""
        change = high - low
        for _ in range(12 if self.size > _LARGE_FROM else 40):
            guess = self._newton_step(power)
            guess = guess if low <= guess <= high else (power + (low if guess < low else high)) / 2
            change, power = abs(guess - power), guess
            if change < tolerance * power:
                break
        return power, change

    def above_two(self) -> bool | None:
        """Whether the index is above 2, or None. One witness between them is quicker to find than a tight bracket."""
        if magnitude(self.tail.ceiling) > 900:
            return None
        with np.errstate(all="ignore"):
            guess, _ = self._estimate(float(self.tail.ceiling), 1, float(self.tail.ceiling), tolerance=0.02)
            trial = from_float(np.clip(2, guess / 1.1, guess * 1.1))
            below = self._below_one(trial)
        return below if (trial >= 2 if below else trial <= 2) else None

    def bracket(self) -> tuple[fmpq, fmpq]:
        """Powers below and above the index. Each round tries both sides of an estimate, or the bracket's middle."""
        low, high = ONE, self.tail.ceiling
        if magnitude(high) > 900:
            return low, high
        large = self.size > _LARGE_FROM
        width = 1e-3 if large else 1e-9
        guess, margin = float(high), 0.0
        with np.errstate(all="ignore"):
            for attempt in range(6 if large else 60):
                guess, change = self._estimate(guess, float(low), float(high), 2e-5 if large else 1e-11)
                margin = max(margin * 8, width * guess / 4, 2 * change) if large else width * guess / 4
                trials = [guess - margin, guess + margin] if attempt % 2 == 0 or large else [float(low + high) / 2]
                for trial in map(from_float, trials):
                    if low < trial < high and (below := self._below_one(trial)) is not None:
                        low, high = (trial, high) if below else (low, trial)
                if high - low <= from_float(max(width * guess, 2.01 * margin if margin < guess / 50 else 0)):
                    break
                guess = min(max(guess, float(low)), float(high))
        return low, high

    @cached_property
    def _places(self) -> tuple[Sparse, Indices]:
        """The pattern of I − B, and the place in it of each edge and then of each diagonal entry."""
        diagonal = np.arange(self.size)
        places, groups = np.unique(
            np.append(self.tail.tails, diagonal) * self.size + np.append(self.tail.heads, diagonal), return_inverse=True
        )
        return Sparse(self.size, places // self.size, places % self.size, None), groups

    def _proposal(self, power: fmpq) -> Floats | None:
        """The float solution of (I − E⁻¹BE)u = 1, or None if floats find none."""
        pattern, groups = self._places
        entries = np.append(-self._matrix(float(power)).values, np.ones(self.size))
        system = pattern.with_values(np.bincount(groups, entries))
        # The inverse of a small system is quicker than importing SciPy.
        self.solver = FloatSolver(system, tolerance=1e-5, like=self.solver, many=self.size <= _INVERTED_UP_TO)
        try:
            return self.solver.solve(np.ones((self.size, 1)))[:, 0]
        except UndecidedError:
            return None

    def _below_one(self, power: fmpq) -> bool | None:
        """On which side of 1 the radius is, for a power that is a float. None if no witness is found."""
        if self.size <= _LARGE_FROM:
            # Where the chain mixes quickly, the eigenvector in `scale` is already a witness.
            with suppress(UndecidedError):
                for sign in (1, -1):
                    if self._holds_in_floats(float(power), np.full(self.size, float(sign))):
                        return sign > 0
        if (solution := self._proposal(power)) is None:
            return None
        with suppress(UndecidedError):
            if self._holds_in_floats(float(power), solution):
                self._rescale(np.abs(solution) + 1)
                return bool((solution > 0).all())
        witness = self._checked(power, solution)
        return None if witness is None else witness.below_one

    def _holds_in_floats(self, power: float, solution: Floats) -> bool:
        """The test of `_checked` in enclosed floats. The witness, E times the solution, is never formed."""
        if self.log_sizes is None:
            return False
        below, tails, heads = (solution > 0).all(), self.tail.tails, self.tail.heads
        weights = Doubles.near(np.maximum(solution if below else -solution, 0))
        offsets = Doubles.near(power * self.heights + self.scale)
        logs = Doubles(self.log_sizes, np.full(len(tails), FLOAT_ERROR))
        factors = (logs * Doubles.near(np.array([power])) + offsets[heads] - offsets[tails]).exp()
        excess = (factors * self.probability * weights[heads]).summed_by(tails, self.size) - weights
        support = weights.mid > 0
        if below:
            return bool((support & (-excess.mid > excess.rad)).all())
        return bool(support.any() and (excess.mid > excess.rad)[support].all())

    def witness(self, power: fmpq) -> RadiusWitness | None:
        solution = self._proposal(power)
        return None if solution is None else self._checked(power, solution)

    def _checked(self, power: fmpq, solution: Floats) -> RadiusWitness | None:
        """The witness E · u from a proposal, if balls show Bu < u, or Bx > x for its negative part x."""
        below = bool((solution > 0).all())
        with precision(self.bits):
            exponent = arb(power)
            conjugation = np.exp(self.potentials * exponent + vector(map(arb, self.scale.tolist())))
            weights = conjugation * vector(map(arb, np.maximum(solution if below else -solution, 0).tolist()))
        with precision(self.bits - 32):
            weights = vector((+weight).mid() for weight in weights)
        with precision(self.bits):
            used = np.flatnonzero((solution if below else -solution)[self.tail.heads] > 0)
            logs, positions = self.logarithms.balls
            kinds, kind = np.unique(positions[self.tail.edges[used]], return_inverse=True)
            terms = np.exp(logs[kinds] * exponent)[kind] * weights[self.tail.heads[used]] * self.tail.probability[used]
            image = sum_by(self.tail.tails[used], terms, self.size)
            support = weights > arb(0)
            strict = image < weights if below else image > weights
            holds = (support & strict).all() if below else support.any() and strict[support].all()
        if np.abs(solution).max() > 0:
            self._rescale(np.abs(solution) + 1)
        return RadiusWitness(below, self.tail.states, weights) if holds else None
