"""A trace as a random affine recursion on the edges of a model, and what a walk does to it.

On a step to the state s′ a trace z becomes z′ = a z + c(s′). The *gain* a belongs to the edge, and the *input* c to the
state. A whole walk then takes z to gain · z + offset, where its gain is the product of those of its edges.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import ONE, Number, Numbers, filled, multiplied, nonzero
from theorems.model.finite import FiniteModel

Walk = Sequence[int]
"""Edge numbers, each edge starting where the one before it ends."""


@dataclass(frozen=True, eq=False)
class Recursion:
    """Along edge e the trace becomes gains[e] · z + inputs[destination of e]. `inputs` has a column per component."""

    graph: Graph
    probability: Numbers
    gains: Numbers
    inputs: Numbers

    @cached_property
    def carrying(self) -> Graph:
        """The edges that carry some of the trace on."""
        return self.graph.only(nonzero(self.gains))

    def component(self, index: int) -> "Recursion":
        """The recursion of one entry of a vector trace."""
        return Recursion(self.graph, self.probability, self.gains, self.inputs[:, index : index + 1])

    def along(self, walk: Walk) -> tuple[Number, Numbers]:
        """The gain and offset of a walk, which takes z to gain · z + offset. Halving keeps long walks fast."""
        if not len(walk):
            return ONE, filled(self.inputs.shape[1])
        if len(walk) == 1:
            return self.gains[walk[0]], self.inputs[self.graph.destination[walk[0]]]
        (first_gain, first), (second_gain, second) = (
            self.along(walk[: len(walk) // 2]),
            self.along(walk[len(walk) // 2 :]),
        )
        return first_gain * second_gain, first * second_gain + second

    def fixed_point(self, cycle: Walk) -> Numbers:
        """ν = offset / (1 − gain), the one value that a cycle of gain other than 1 leaves unchanged."""
        gain, offset = self.along(cycle)
        return offset / (1 - gain)

    def moved_components(self, walk: Walk, value: Numbers) -> list[int]:
        """The components of a trace at this value that the walk changes."""
        gain, offset = self.along(walk)
        return np.flatnonzero(nonzero(value * gain + offset - value)).tolist()


def product(values: Numbers) -> Number:
    """Of all the entries. Halving keeps the factors of one length, which is much quicker for long fractions."""
    return math.prod(values, start=ONE) if len(values) < 16 else product(values[::2]) * product(values[1::2])


def recursion_on(model: FiniteModel, gains: Numbers, inputs: Numbers) -> Recursion:
    """The recursion with these gains and inputs, over the edges that runs take. A truncated edge has gain 0.

    Under a time limit only the edges on cycles are kept, and `peak` bounds the trace.
    """
    if not model.truncates:
        return Recursion(model.graph, model.edges.probability, gains, inputs)
    taken = model.visited[model.edges.source]
    graph = model.graph.only(taken) if model.time_limit is None else model.graph.only(taken).on_cycles()
    return Recursion(graph, model.edges.probability, np.where(taken & model.carries, gains, filled(1)), inputs)


def eligibility_trace(model: FiniteModel) -> Recursion:
    """Z′ = λ(s′) γ ρ Z + φ(s′): Yu (2010), eq. 8."""
    gains = multiplied(model.lambda_[model.edges.destination], model.discounted_ratio)
    return recursion_on(model, gains, model.features)


def follow_on_trace(model: FiniteModel) -> Recursion:
    """F′ = γ ρ F + i(s′): Yu (2015)."""
    return recursion_on(model, model.discounted_ratio, model.interest[:, None])
