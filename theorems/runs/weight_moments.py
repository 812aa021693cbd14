"""The mean and variance of each weight after some steps of a sampled run, from the second moments of its modes."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from theorems.linalg.numbers.arrays import Floats, filled
from theorems.linalg.numbers.block import Block
from theorems.runs.modes import Modes
from theorems.runs.moment_map import MomentMap
from theorems.runs.step_form import variants_in_turn

_ROUNDING = 1e-11
"""A share of the weights' size that exceeds the rounding errors of a run of a million steps, added together."""


class WeightMoments(NamedTuple):
    """A row for each time. Past an overflow, entries are not finite."""

    change: Floats
    """The mean of x − x₀."""
    variance: Floats
    rounding: Floats
    """The square of how far floats may have strayed. A run that rests at an unstable point shows nothing else."""


def weight_moments(modes: Modes, start: Block, step_sizes: Floats, times: Sequence[int]) -> WeightMoments:
    """With ỹ = (x − x₀, 1), the last column of E ỹỹᵀ is the mean. `times` ascend."""
    size = len(start)
    identity, last = Block.identity(size), Block(np.append(filled(size, 0), 1))
    placing = Block.beside([Block.beside([identity, start]).T, last]).T
    moves = MomentMap(modes, modes.matrices.times(Block.beside([identity, Block(filled(size, 0))]).T, placing))
    certain = last.floats()
    # The second is a small error in x₀, which the run amplifies as it does its own.
    both = [modes.start[:, None, None] * np.diag(part) for part in (certain, 1 - certain)]
    found, taken = [], 0
    forward_map, variants = lru_cache(maxsize=8)(moves.forward), variants_in_turn(moves.phases)
    for time in times:
        for step in range(taken, time):
            forward = forward_map(step_sizes[step], next(variants))
            both = [forward(moments) for moments in both]
        (moments, disturbed), taken = (part.sum(axis=0) for part in both), time
        found.append([moments[:size, size], moments.diagonal()[:size], disturbed.diagonal()[:size]])
    change, square, growth = np.array(found).swapaxes(0, 1)
    scale = np.maximum.accumulate(square.max(axis=1, keepdims=True)) + np.abs(start.floats()).max() ** 2
    # The mean square loses digits when the squared mean is taken from it.
    variance = np.maximum(square - change**2, 0) + _ROUNDING * square
    return WeightMoments(change, variance, _ROUNDING**2 * scale * np.maximum(growth, 1))
