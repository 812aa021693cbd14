"""Certificates in a weighted maximum norm ‖x‖ = max |xᵢ| / wᵢ. They need no list of policies.

Where ‖x‖ ≤ 1, no action value of state s is larger in size than μₛ(w) = maxₐ |φ(s, a)| · w. Each certificate says that
some monotone map T has T(w) < w. Floats propose w by iterating w ← 1 + T(w), and fractions check it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from theorems.control.fields import Dynamics
from theorems.control.sparse_matrix import SparseMatrix
from theorems.control.task import ControlTask
from theorems.linalg.numbers.arrays import Floats, nonzero, vector
from theorems.linalg.numbers.block import Block

_ROUNDS = 3000
_MOST_DENSE_WORK = 20_000_000


@dataclass(frozen=True, eq=False)
class MaxNorm:
    """Weights w > 0 that pass one of three tests.

    flow    Σ_{j≠i} |Aᵢⱼ| wⱼ + (|B| μ(w))ᵢ < Aᵢᵢ wᵢ, with A and B multiplied by the task's metric
    fit     the same for I and A⁻¹B
    pairs   each pair p has at most one feature i, and then (K μ(w))ₚ < |φₚᵢ| wᵢ
    """

    test: Literal["flow", "fit", "pairs"]
    weights: Block


def by_pairs(task: ControlTask) -> MaxNorm | None:
    """For tables and aggregation. It holds for any weights D, but for the flow only if the metric is diagonal."""
    if task.features.row_counts.max() > 1:
        return None
    own, moves = abs(task.features), task.transitions
    sizes, find_largest, spread = own.entries.floats(), _in_floats(own), _in_floats(moves)

    def gain(weights: Floats) -> Floats:
        needed = np.zeros(task.dimension)
        np.maximum.at(needed, own.columns, spread(task.maxima(find_largest(weights)))[own.rows] / sizes)
        return needed

    if (weights := _proposal(gain, task.dimension)) is None:
        return None
    slack = own @ weights - moves @ _largest_values(task, weights)
    return MaxNorm("pairs", weights) if (slack.numerators[own.rows] > 0).all() else None


def by_rows(dynamics: Dynamics) -> MaxNorm | None:
    """For a fixed behaviour. A test that the flow passes serves the fitted steps too."""
    task, (gram, onward, _) = dynamics.task, dynamics.field.moments
    if task.metric is None:
        weights = _dominant_weights(task, gram, onward)
    elif task.dimension**2 * task.state_count <= _MOST_DENSE_WORK:
        weights = _dominant_weights(task, task.metric @ gram, _sparse(task.metric @ onward.dense))
    else:
        weights = None
    if weights is not None:
        return MaxNorm("flow", weights)
    if dynamics.discrete and dynamics.is_small:
        weights = _dominant_weights(task, Block.identity(len(gram)), _sparse(dynamics.scaled(onward.dense)))
    return None if weights is None else MaxNorm("fit", weights)


def _dominant_weights(task: ControlTask, gram: Block, onward: SparseMatrix) -> Block | None:
    diagonal = Block(gram.numerators.diagonal().copy(), gram.denominator)
    if not (diagonal.numerators > 0).all():
        return None
    others = _sparse(Block(abs(gram.numerators - np.diag(diagonal.numerators)), gram.denominator))
    onward, sizes = abs(onward), diagonal.floats()
    within, spread, find_largest = _in_floats(others), _in_floats(onward), _in_floats(abs(task.features))
    weights = _proposal(lambda w: (within(w) + spread(task.maxima(find_largest(w)))) / sizes, task.dimension)
    if weights is None:
        return None
    slack = diagonal * weights - others @ weights - onward @ _largest_values(task, weights)
    return weights if (slack.numerators > 0).all() else None


def _largest_values(task: ControlTask, weights: Block) -> Block:
    """μ(w)."""
    values = abs(task.features) @ weights
    return Block(task.maxima(values.numerators), values.denominator)


def _proposal(gain: Callable[[Floats], Floats], size: int) -> Block | None:
    """Positive whole numbers w that seem to have T(w) < w. They are all 1 if that will do."""
    weights = np.ones(size)
    with np.errstate(all="ignore"):
        for _ in range(_ROUNDS):
            image = gain(weights)
            if (image < weights * (1 - 1e-10)).all():
                whole = np.rint(np.ldexp(weights, 40)) if (weights > 1).any() else weights
                return Block(vector(map(int, whole)))
            if (image >= weights).all() or not image.max() < 1e15:
                return None
            weights = 1 + image
    return None


def _sparse(matrix: Block) -> SparseMatrix:
    rows, columns = np.nonzero(nonzero(matrix.numerators))
    return SparseMatrix((len(matrix), matrix.shape[1]), rows, columns, matrix[rows, columns])


def _in_floats(matrix: SparseMatrix) -> Callable[[Floats], Floats]:
    """The product with a vector of floats. SciPy's would take longer to import than a small model takes to decide."""
    entries = matrix.entries.floats()
    return lambda floats: np.bincount(matrix.rows, entries * floats[matrix.columns], matrix.shape[0]).astype(float)
