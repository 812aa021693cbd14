"""The part of a mean update that is free of the features, computed once for many sets of them.

Unless a coefficient of the rule reads the features, as φᵀφ does, each block of C is ΦᵀNΦ + cI, each block of b is Φᵀn,
and each factor of the product space is Φᵀ times a fixed space. (A scalar weight has 1 for Φ.) One analysis finds all
of these: its features are one-hot, with a last column of zeros in which c stands alone.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from theorems.linalg.numbers.arrays import ONE, ZERO, Numbers, filled, vector
from theorems.linalg.numbers.balls import precision, to_balls
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.spaces import RowSpace, row_space
from theorems.linalg.spectra.polynomials import characteristic, is_hurwitz, locate_roots
from theorems.linalg.spectra.stability import Stability
from theorems.mean.dynamics import MeanDynamics
from theorems.mean.entered_space import rank_entered_by_mean
from theorems.mean.method import MethodMean
from theorems.model.finite import FiniteModel

_BY_POLYNOMIAL_UP_TO = 16
_BALL_BITS = 256


def with_features(model: FiniteModel, features: Numbers) -> FiniteModel:
    return replace(model, features=features, initial_weights=filled(features.shape[1]))


def one_hot(model: FiniteModel) -> FiniteModel:
    return with_features(model, vector([ZERO, ONE])[np.eye(model.size, model.size + 1, dtype=np.int8)])


class QuickDynamics(MeanDynamics):
    """The same verdicts without their witnesses, which cost more than all the rest of a small model."""

    @cached_property
    def stability(self) -> Stability:
        matrix = self.restricted
        if not matrix.exact or not 0 < len(matrix) <= _BY_POLYNOMIAL_UP_TO:
            return super().stability
        with precision(_BALL_BITS):
            # A ball is positive only if all of it is, so True is a proof.
            if is_hurwitz(to_balls(matrix).charpoly().coeffs()[::-1]):
                return Stability("stable")
        verdict, split = locate_roots(characteristic(matrix))
        return Stability(verdict, split=split)


class Features:
    """One Φ, with what all the methods share about it."""

    def __init__(self, table: Numbers, initial_weights: Numbers) -> None:
        self.width, self.initial_weights = table.shape[1], initial_weights
        self._padded = np.vstack([table, filled((1, self.width))])
        self.block = Block.of(self._padded)
        self._lifts: dict[tuple[bool, ...], tuple[Block, Block]] = {}
        self._spaces: dict[object, RowSpace] = {}

    def lift(self, vectors: tuple[bool, ...]) -> tuple[Block, Block]:
        """Φ for each vector weight and 1 for each scalar, down a diagonal; and where the weights start."""
        if vectors not in self._lifts:
            lift = _diagonal([self._padded if vector else filled((1, 1), ONE) for vector in vectors])
            start = np.append(self.initial_weights, filled(lift.shape[1] - self.width))
            self._lifts[vectors] = Block.of(lift), Block.of(start)
        return self._lifts[vectors]

    def space(self, free: "FeatureFree") -> RowSpace:
        if free.space_key not in self._spaces:
            lift = self.lift(free.vectors)[0]
            whole = Block.identity(lift.shape[1])[np.repeat(free.whole, free.widths(self.width))]
            self._spaces[free.space_key] = row_space(Block.beside([(free.basis @ lift).T, whole.T]).T)
        return self._spaces[free.space_key]


class FeatureFree:
    """From the exact mean of a rule that `factors_out`, on the `one_hot` model."""

    def __init__(self, mean: MethodMean) -> None:
        dynamics, self.vectors = mean.on_product_space, tuple(mean.linear.weights.values())
        self._first_step_differs = mean.supports.first_step_differs
        self._size = dynamics.width
        ends = np.cumsum(self.widths(self._size)) - 1
        self.multiples = dynamics.matrix[np.ix_(ends, ends)] * Block(
            np.outer(self.vectors, self.vectors) * filled(1, 1)
        )
        """c, for each pair of weights."""
        self.matrix, self.offset = (dynamics.matrix - self._identities(self._size)).reduced(), dynamics.offset.reduced()
        """N and n."""
        self.tabular, self.basis = dynamics.matrix, dynamics.space.basis
        self.whole = [vector and end in dynamics.space.pivots for vector, end in zip(self.vectors, ends, strict=True)]
        """Whether each weight moves in all directions, whatever Φ is."""
        self.space_key = (self.vectors, *_key(self.basis))
        self.key = (
            self._first_step_differs,
            self.space_key,
            *_key(self.matrix),
            *_key(self.offset),
            *_key(self.multiples.reduced()),
        )
        """Equal for two rules with the same mean."""

    def widths(self, width: int) -> list[int]:
        return [width if vector else 1 for vector in self.vectors]

    def _identities(self, width: int) -> Block:
        """All the terms cI."""
        weight = np.repeat(np.arange(len(self.vectors)), self.widths(width))
        place = np.concatenate([np.arange(own) for own in self.widths(width)])
        return Block(
            self.multiples.numerators[np.ix_(weight, weight)] * (place[:, None] == place), self.multiples.denominator
        )

    def dynamics(self, features: Features) -> MeanDynamics | None:
        """On the product space. None if W could be smaller, or larger: that takes a whole analysis with this Φ."""
        lift, start = features.lift(self.vectors)
        matrix = lift.T @ (self.matrix @ lift)
        if any(self.whole):
            matrix = matrix + self._identities(features.width)
        offset, space = lift.T @ self.offset, features.space(self)
        if self._first_step_differs and not space.full:
            return None
        found = QuickDynamics(matrix, offset, space, start, False, features.width)
        verdict = found.stability.verdict
        # Where the mean does not move from any start, W may be a point although the product space is stable.
        moves = not (matrix[:, : features.width].may_be_zero() and offset.may_be_zero())
        if (verdict == "stable" and moves) or (verdict == "unstable" and len(self.vectors) == 1):
            return found
        return found if rank_entered_by_mean(matrix, offset, features.width) == space.rank else None


def _key(block: Block) -> tuple[int, tuple[int, ...]]:
    return block.denominator, tuple(block.numerators.flat)


def _diagonal(parts: list[Numbers]) -> Numbers:
    return np.block(
        [[x if i == j else filled((len(x), y.shape[1])) for j, y in enumerate(parts)] for i, x in enumerate(parts)]
    )
