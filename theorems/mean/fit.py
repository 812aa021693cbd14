"""The squared error ‖Φθ − v‖² of value estimates, in the norm of D, which is diag(d∘i) normalised.

It is θᵀGθ − 2θᵀc + vᵀDv, with the Gram matrix G = ΦᵀDΦ and the correlation c = ΦᵀDv. So once those three are known, the
error of any θ needs nothing of the size of the states.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from theorems.errors import UndecidedError
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import Doubles
from theorems.linalg.numbers.entrywise import Entrywise
from theorems.linalg.solve import dense
from theorems.linalg.solve.spaces import RowSpace

_QUICK_ERROR_BITS = 10_000
_SHOWN_BITS = 256


@dataclass(frozen=True, eq=False)
class Fit:
    """G, c and vᵀDv. `pivots` are some independent features that span all the others."""

    gram: Block
    correlation: Block
    square: Block
    pivots: list[int]

    @classmethod
    def on(cls, space: RowSpace, gram: Block, correlation: Block, square: Block) -> "Fit":
        """`space` is the row space of G. Where each entry has its own error, the rarest features become the pivots."""
        if isinstance(gram, Doubles):
            space = space.by_size(gram.mid.diagonal())
        elif isinstance(gram, Entrywise):
            space = space.by_size(gram.row_lengths)
        return cls(gram, correlation, square, space.pivots)

    def error(self, weights: Block) -> Block:
        """θᵀ(Gθ − 2c) + vᵀDv, as a block with one entry."""
        return weights.column.T @ (self.gram @ weights - self.correlation - self.correlation) + self.square

    @cached_property
    def best_error(self) -> Block:
        """The least error of any θ, which is vᵀDv − cᵀG⁻¹c on the pivots."""
        correlation = self.correlation[self.pivots]
        projection = dense.solve(self.gram[np.ix_(self.pivots, self.pivots)], correlation)
        assert projection is not None
        return self.square - correlation.column.T @ projection

    def enough_to_show(self, weights: Block | None) -> Block:
        """The error of θ, or the best error: exact if that is quick, or if an enclosure cannot tell it from 0."""
        if self.gram.exact and len(self.pivots) * self.gram.length > _QUICK_ERROR_BITS:
            gram, correlation, square = (
                part.rounded(_SHOWN_BITS) for part in (self.gram, self.correlation, self.square)
            )
            short = Fit(gram, correlation, square, self.pivots)
            with suppress(UndecidedError):
                found = short.best_error if weights is None else short.error(weights.rounded(_SHOWN_BITS))
                if found.numerators[0] > found.radii[0] << 40:
                    return found
        return self.best_error if weights is None else self.error(weights)
