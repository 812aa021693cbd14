"""The stationary distribution d = Pᵀd of a chain P.

Fix an *anchor* state. Then d is in proportion to the expected visits to each state between two visits to the anchor.
Those solve x = e + Qᵀx, where e marks the anchor and Q is P without the moves into it.
"""

from contextlib import suppress

import numpy as np

from theorems.errors import UndecidedError
from theorems.linalg.arithmetic import EXACT, Arithmetic
from theorems.linalg.numbers.arrays import ONE, Mask, Numbers, filled, nonzero, power_of_two, to_floats
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.floating import FloatSolver
from theorems.linalg.solve.sparse import Sparse

_MIXING_STEPS = 40
_RARE = 2.0**-24


def stationary_on(chain: Sparse, recurrent: Mask, arithmetic: Arithmetic = EXACT, anchor: int | None = None) -> Block:
    """d on the closed class `recurrent`. If the anchor turns out too rare for the arithmetic, a better one is found."""
    anchor = often_visited(chain, recurrent) if anchor is None else anchor
    if arithmetic.fears_ill_conditioning:
        with suppress(UndecidedError):
            found = _from_anchor(chain, recurrent, arithmetic, anchor)
            if not arithmetic.fixed_precision or found.floats()[anchor] > _RARE * found.floats().max():
                return found
        anchor = _most_visited(chain, recurrent)
    return _from_anchor(chain, recurrent, arithmetic, anchor)


def stationary_with_restarts(
    within: Sparse, ending: Numbers, start: Numbers, recurrent: Mask, arithmetic: Arithmetic
) -> Block:
    """d for a chain that moves by `within`, or ends with chance `ending` and starts again from `start`.

    One extra state stands between every end and the start. It keeps the chain sparse, and is left out of the answer.
    """
    size, ends, starts = within.size, np.flatnonzero(nonzero(ending)), np.flatnonzero(nonzero(start))
    chain = Sparse.summing(
        size + 1,
        np.concatenate([within.rows, ends, np.full(len(starts), size)]),
        np.concatenate([within.columns, np.full(len(ends), size), starts]),
        np.concatenate([within.values, ending[ends], start[starts]]),
    )
    return stationary_on(chain, np.append(recurrent, True), arithmetic, anchor=size)[:size].normalized().reduced()


def _from_anchor(chain: Sparse, recurrent: Mask, arithmetic: Arithmetic, anchor: int) -> Block:
    """The visits between two visits to the anchor, normalised."""
    kept = recurrent[chain.rows] & (chain.columns != anchor)
    # The first step is taken here, which keeps an anchor with many successors out of the system.
    first, leaving = filled(chain.size), kept & (chain.rows == anchor)
    first[chain.columns[leaving]], first[anchor] = chain.values[leaving], ONE
    visits = arithmetic.resolvent(chain.only(kept & ~leaving)).solve(arithmetic.right_side(first), transposed=True)
    return visits.normalized().reduced()


def _most_visited(chain: Sparse, recurrent: Mask) -> int:
    """The state that a very long run visits most, by a float solve. Slow mixing can mislead `often_visited`."""
    system = chain.identity_minus(filled(chain.size, 1 + power_of_two(-36)))
    solver = FloatSolver(system.with_values(to_floats(system.values)), many=False)
    visits = solver.solve(recurrent.astype(float)[:, None], transposed=True)[:, 0]
    return int(np.where(recurrent, visits, -np.inf).argmax())


def often_visited(chain: Sparse, recurrent: Mask) -> int:
    """A good anchor, from a few steps of the chain. Any is correct, but a rare one makes the system ill-conditioned."""
    if chain.symbolic:
        return int(recurrent.argmax())
    probabilities, mass = to_floats(chain.values), recurrent.astype(float)
    for _ in range(_MIXING_STEPS):
        mass += np.bincount(chain.columns, probabilities * mass[chain.rows], chain.size)
    return int(mass.argmax())
