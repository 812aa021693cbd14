"""1/x for each entry of a positive vector, in any arithmetic."""

import numpy as np

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import ONE
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import UNIT_ROUNDOFF, UP, Doubles

_TOO_WIDE = "the size of a weight that its enclosure cannot tell from 0"


def reciprocals(block: Block) -> Block:
    """Where |x − m| ≤ r < m, |1/x − 1/m| is at most r / (m (m − r))."""
    if block.exact:
        return Block.of(ONE / block.values())
    if isinstance(block, Doubles):
        if not (2 * block.rad < block.mid).all():
            raise UndecidedError(_TOO_WIDE)
        radius = (block.rad / (block.mid - block.rad) + UNIT_ROUNDOFF) / block.mid * UP
        return Doubles(1 / block.mid, np.zeros(block.shape)).widened(radius)
    middles, radii = block.numerators, block.radii
    if not (2 * radii < middles).all():
        raise UndecidedError(_TOO_WIDE)
    unit = 1 << 2 * block.length
    top = unit * block.denominator
    return Block(top // middles, unit, top * radii // (middles * (middles - radii)) + 2)
