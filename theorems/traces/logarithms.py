"""The cycles on which the mean of log |a| is greatest, in integer arithmetic on rigorously rounded logarithms.

This settles every component whose best gain is clearly above or below 1, and leaves few edges for exact products.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from flint import arb, fmpq

from theorems.errors import UndecidedError
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import Floats, Indices, Numbers, magnitude, occurring, vector
from theorems.linalg.numbers.balls import precision
from theorems.linalg.numbers.doubles import Doubles
from theorems.linalg.numbers.integers import integer_parts, peak_bits

DEFAULT_BITS = 34
FLOAT_ERROR = 2.0**-41
FLOATS_FROM = 1000


@dataclass(frozen=True, eq=False)
class Logarithms:
    """log values[e] for the chosen entries e, which must be positive fractions.

    `multiple_of` says that the values are another's times a factor, so that one more logarithm gives them all.
    """

    values: Numbers
    chosen: Indices
    bits: int = 128
    multiple_of: "tuple[Logarithms, fmpq] | None" = None

    def scaled(self, factor: fmpq) -> "Logarithms":
        return replace(self, multiple_of=(self, factor))

    @cached_property
    def balls(self) -> tuple[Numbers, Indices]:
        """The distinct logarithms, and the place among them of each entry of the array."""
        with precision(self.bits):
            if self.multiple_of is not None:
                kinds, positions = self.multiple_of[0].balls
                return kinds + arb(self.multiple_of[1]).log(), positions
            tops, bottoms = integer_parts(self.values[self.chosen])
            keys = tops << peak_bits(bottoms) | bottoms
            _, first, found = np.unique(
                keys.astype(np.int64) if peak_bits(keys) < 63 else keys, return_index=True, return_inverse=True
            )
            positions = np.zeros(len(self.values), dtype=np.int64)
            positions[self.chosen] = found
            return vector(arb(value).log() for value in self.values[self.chosen[first]]), positions

    @cached_property
    def floats(self) -> Floats | None:
        """For each entry of the array, a float within FLOAT_ERROR of the logarithm. None unless that is quick."""
        if self.multiple_of is not None:
            plain, factor = self.multiple_of[0].floats, self.multiple_of[1]
            with precision(self.bits):
                return None if plain is None or abs(magnitude(factor)) > 100 else plain + float(arb(factor).log())
        if len(self.chosen) >= FLOATS_FROM:
            with suppress(UndecidedError), np.errstate(all="ignore"):
                sizes, found = Doubles.enclosing(self.values[self.chosen]), np.zeros(len(self.values))
                found[self.chosen] = guess = np.log(sizes.mid)
                # That leaves room for one factor, and holds only for logarithms of size below 100.
                if ((Doubles.near(guess).exp() - sizes).sizes < sizes.mid * (FLOAT_ERROR / 4)).all():
                    return found
        return None

    def in_units(self, entries: Indices, bits: int) -> Numbers:
        """Integers within just over 1 of the logarithms times 2^bits."""
        if bits <= DEFAULT_BITS and self.floats is not None:
            return np.floor(np.ldexp(self.floats[entries], bits)).astype(np.int64)
        kinds, positions = self.balls
        return vector(in_units(ball, bits) for ball in kinds)[positions[entries]]


def in_units(ball: arb, bits: int) -> int:
    """An integer within just over 1 of ball × 2^bits."""
    mantissa, exponent = ball.mid().man_exp()
    shift = int(exponent) + bits
    return int(mantissa << shift if shift >= 0 else mantissa >> -shift)


@dataclass(frozen=True, eq=False)
class MeanCycles:
    """The best cycle and its mean logarithm in each component, with the proof, all in units of 2^−bits.

    On each edge, slack = potential[s] − potential[s′] + mean − round(log |a|) is never negative. So no cycle of a
    component has a mean logarithm above mean + 3, and its cycle in `cycles` has one above mean − 2.
    """

    bits: int
    means: dict[int, int]
    cycles: dict[int, list[int]]
    potentials: Numbers
    slack: Numbers
    """For each edge of `graph.edges`."""

    def scaled(self, factor: fmpq) -> "MeanCycles":
        """Multiplying every gain by one factor moves every mean alike, at the price of a second rounding."""
        with precision(self.bits + 64):
            shift = in_units(arb(factor).log(), self.bits)
        return replace(self, means={label: mean + shift for label, mean in self.means.items()})


def mean_cycles(graph: Graph, logarithms: Logarithms, bits: int = DEFAULT_BITS) -> MeanCycles:
    """Howard's policy iteration, with optional stopping. Every edge of the graph must lie on a cycle.

    A policy picks one edge out of each state. Each round raises a component's mean μ to that of the policy's best
    cycle, and finds the values V(s) = max(0, log |a| − μ + V(s′)) along the policy. It ends when no edge would raise a
    value.
    """
    edges, logs = graph.edges, logarithms.in_units(graph.edges, bits)
    weights = logs.astype(np.int64 if peak_bits(logs) + graph.size.bit_length() < 60 else object)
    states, tails, heads = graph.renumbered()
    starts = np.flatnonzero(np.diff(tails, prepend=-1))
    labels, component = np.unique(graph.components[states], return_inverse=True)

    means = np.full(len(labels), weights.min() - 1, dtype=weights.dtype)
    chosen_cycles = np.zeros(len(states), dtype=np.int64)
    anchors = np.zeros(len(labels), dtype=np.int64)
    policy = _best_edges(weights, starts, tails)
    while True:
        roots, found = _cycle_means(heads[policy], weights[policy])
        before = means.copy()
        np.maximum.at(means, component[roots], found)
        winners = roots[(found == means[component[roots]]) & (found > before[component[roots]])]
        anchors[component[winners]] = winners
        improved = (means > before)[component]
        chosen_cycles[improved] = policy[improved]
        reduced = weights - means[component[tails]]
        values = _best_prefixes(heads[policy], reduced[policy])
        worth = reduced + values[heads]
        if (worth <= values[tails]).all():
            break
        best = _best_edges(worth, starts, tails)
        policy = np.where(worth[best] > worth[policy], best, policy)

    cycles = {}
    following, numbers = heads[chosen_cycles].tolist(), edges[chosen_cycles].tolist()
    for label, anchor in zip(labels.tolist(), anchors.tolist(), strict=True):
        cycles[label], state = [numbers[anchor]], following[anchor]
        while state != anchor:
            cycles[label].append(numbers[state])
            state = following[state]
    potentials = np.zeros(graph.size, dtype=weights.dtype)
    potentials[states] = values
    return MeanCycles(
        bits, dict(zip(labels.tolist(), means.tolist(), strict=True)), cycles, potentials, values[tails] - worth
    )


def _best_edges(worth: Numbers, starts: Indices, tails: Indices) -> Indices:
    """For each state, the first of its edges with the greatest worth. Its edges begin at `starts`."""
    winners = np.flatnonzero(worth == np.maximum.reduceat(worth, starts)[tails])
    return winners[np.diff(tails[winners], prepend=-1) > 0]


def _cycle_means(successor: Indices, weights: Numbers) -> tuple[Indices, Numbers]:
    """The first state of each cycle of a map, and its mean weight rounded up. Short cycles come last."""
    jump = successor
    for _ in range(len(successor).bit_length()):
        jump = jump[jump]
    on_cycle = least = occurring(jump)
    jump = np.searchsorted(on_cycle, successor[on_cycle])
    for _ in range(len(on_cycle).bit_length()):
        jump, least = jump[jump], np.minimum(least, least[jump])
    roots, cycle, lengths = np.unique(least, return_inverse=True, return_counts=True)
    totals = np.zeros(len(roots), dtype=weights.dtype)
    np.add.at(totals, cycle, weights[on_cycle])
    order = np.lexsort((-roots, -lengths))
    return roots[order], -(-totals // lengths.astype(weights.dtype))[order]


def _best_prefixes(successor: Indices, weights: Numbers) -> Numbers:
    """The most that can be collected by following a map from each state and stopping at will."""
    jump, total, best = successor, weights, np.maximum(weights, 0)
    for _ in range(len(successor).bit_length()):
        # If going twice as far gains nothing anywhere, then by induction no longer walk does.
        if ((further := total + best[jump]) <= best).all():
            break
        jump, total, best = jump[jump], total + total[jump], np.maximum(best, further)
    return best
