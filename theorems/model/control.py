"""The optimal actions of an MDP, by policy iteration in exact arithmetic, so that a tie is a tie.

Each round solves for the values v of the current policy, and then makes it greedy for q(s, a) = E[r + γ v(s′) | s, a].
"""

from dataclasses import replace

import numpy as np

from theorems.linalg.arithmetic import EXACT
from theorems.linalg.numbers.arrays import ONE, ZERO, Indices, Mask, Numbers, filled, sum_by
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.sparse import Sparse
from theorems.model.assumptions import require_assumptions
from theorems.model.finite import FiniteModel


def optimal_actions(model: FiniteModel) -> tuple[Indices, Indices]:
    """The optimal pairs of state and action. The behaviour must take every action; the target is the first guess."""
    edges, width = model.edges, len(model.actions)
    # A pair of a state and an action is numbered state · width + action. `pair` has each edge's place in `pairs`.
    pairs, pair = np.unique(edges.source * width + edges.action, return_inverse=True)
    state, chance = pairs // width, sum_by(pair, edges.probability, len(pairs))
    starts = np.flatnonzero(np.diff(state, prepend=-1))
    while True:
        values = _values_of_target(model)
        action_values = (
            sum_by(pair, edges.probability * (edges.reward + edges.discount * values[edges.reached]), len(pairs))
            / chance
        )
        best = np.maximum.reduceat(action_values, starts)
        optimal: Mask = action_values == best[state]
        # Only strict gains change the policy, which keeps it terminating when the discount is 1.
        improving = best > values
        if not improving.any():
            return state[optimal], pairs[optimal] % width
        first = np.flatnonzero(optimal)[np.diff(state[optimal], prepend=-1) > 0]
        greedy = filled(len(pairs), ZERO)
        greedy[first] = ONE / chance[first]
        model = replace(
            model, edges=replace(edges, ratio=np.where(improving[edges.source], greedy[pair], model.edges.ratio))
        )
        require_assumptions(model)


def _values_of_target(model: FiniteModel) -> Numbers:
    """Solves v = r̄ + Kv."""
    edges = model.edges
    chance = edges.probability * edges.ratio
    chain = Sparse.summing(model.size, edges.source, edges.reached, chance * edges.discount)
    return EXACT.resolvent(chain).solve(Block.of(sum_by(edges.source, chance * edges.reward, model.size))).values()
