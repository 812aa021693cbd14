"""The mean update x′ = Cx + b where C is enclosed in floats, and some features may be far rarer than others.

With tile coding C is sparse, and it is kept so: a dense copy lives only as long as the question that needs it.

Everything is done in a basis of W, the space of the updates, in which each rare feature has a coordinate of its own.
Let B have that basis for rows. It is I at its pivots, and F at the other columns that are not 0. With A the part of C
at the pivots, a C that is confined to W is BᵀAB, and on W it acts as A · BBᵀ, where BBᵀ = I + FFᵀ.
"""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from theorems.errors import ScaleError
from theorems.linalg.numbers.arrays import Floats, nonzero
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import FLOOR, Doubles
from theorems.linalg.solve.error_bounds import solve_dense
from theorems.linalg.solve.spaces import RowSpace
from theorems.linalg.spectra.float_stability import GradedSystem
from theorems.linalg.spectra.stability import Eigenmodes, Stability
from theorems.mean.dynamics import MeanDynamics

_LEAST_SIZE = FLOOR * 2.0**70


class FloatDynamics(MeanDynamics):
    """The same questions as `MeanDynamics`, answered so that the rows of rare features keep their digits."""

    matrix: Doubles

    @cached_property
    def _sizes(self) -> Floats:
        """For each weight, the largest entry in its row or its column of C."""
        return np.maximum(self.matrix.largest(axis=0), self.matrix.largest(axis=1))

    @cached_property
    def frame(self) -> RowSpace:
        frame = self.space.by_size(self._sizes)
        if self._sizes[frame.pivots].min(initial=1) < _LEAST_SIZE:
            raise ScaleError("the part of C for features too rare for floats")
        return frame

    @cached_property
    def _dependent(self) -> tuple[list[int], Doubles]:
        """The columns of B that are neither pivots nor 0, and F."""
        frame = self.frame
        used = np.flatnonzero(nonzero(frame.rest.numerators).any(axis=0))
        return [frame.free[column] for column in used], Doubles.enclosing(frame.rest[:, used])

    @cached_property
    def _core(self) -> Doubles:
        """A, or where C is not confined, its whole action on W."""
        pivots, (columns, entries) = self.frame.pivots, self._dependent
        core = Doubles.enclosing(self.matrix[np.ix_(pivots, pivots)])
        return core + self.matrix[np.ix_(pivots, columns)] @ entries.T if columns and not self.confined else core

    @cached_property
    def _system(self) -> GradedSystem:
        gram = partial(_gram, self.frame.rest, self._dependent[1]) if self._dependent[0] and self.confined else None
        return GradedSystem(self._core, gram, self._sizes[self.frame.pivots])

    def approximate_action(self) -> tuple[Floats, int]:
        """A(I + FFᵀ), which costs little because F has few columns."""
        core, (columns, entries) = self._core.dense.mid, self._dependent
        if columns and self.confined:
            core = core + (core @ entries.mid) @ entries.mid.T
        exponent = int(np.frexp(self._sizes.max())[1])
        return np.ldexp(core, -exponent), exponent

    def _spread(self, at_pivots: Doubles, at_dependent: Block) -> Doubles:
        """A column over all the weights, from its entries at the pivots and at the dependent columns."""
        mid, rad = np.zeros((2, len(self.offset), 1))
        for places, part in ((self.frame.pivots, at_pivots), (self._dependent[0], Doubles.enclosing(at_dependent))):
            mid[places], rad[places] = part.mid, part.rad
        return Doubles(mid, rad)

    def _moved_to(self, image: Block) -> Block:
        columns, entries = self._dependent
        if not self.space.rank:
            return image
        found = solve_dense(self._core, Doubles.enclosing(image[self.frame.pivots].column))
        if columns and self.confined:
            # That is Bx, and (I + FFᵀ)⁻¹ = I − F(I + FᵀF)⁻¹Fᵀ for the few dependent columns F.
            # The matrices are multiplied first, or the errors of `found` would add up where they should cancel.
            shares = solve_dense(Doubles.near(np.eye(len(columns))) + entries.T @ entries, entries.T)
            return self._spread(found - (entries @ shares) @ found, shares @ found)[:, 0]
        return self._spread(found, entries.T @ found)[:, 0]

    @cached_property
    def stability(self) -> Stability:
        return Stability("stable") if not self.frame.rank or self.definite_on_space else self._system.stability

    @cached_property
    def modes(self) -> Eigenmodes | None:
        if not self.space.rank:
            return None
        found, (columns, entries) = self._system.modes, self._dependent
        direction = np.zeros(len(self.offset), dtype=complex)
        direction[self.frame.pivots], direction[columns] = found.direction, entries.mid.T @ found.direction
        return replace(found, direction=direction / direction[np.abs(direction).argmax()])


def _gram(exact: Block, entries: Doubles) -> Doubles:
    """I + FFᵀ, where `entries` encloses F and `exact` has its fractions.

    With tile coding they are short integers. Then every partial sum is an integer below 2⁵³, and nothing is rounded.
    """
    identity = np.eye(len(entries))
    if exact.denominator == 1 and 2 * exact.length + entries.shape[1].bit_length() < 53:
        return Doubles.near(identity + entries.mid @ entries.mid.T)
    return Doubles.near(identity) + entries @ entries.T
