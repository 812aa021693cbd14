"""What the mean update θ′ = Cθ + b does: definiteness, stability, fixed points and the limit, kept apart.

Updates never leave W, the directions that runs can enter. With B the echelon basis of W (as rows), a vector of W is
Bᵀy, where y is its entries at the pivots. So on W the matrix is M = (CBᵀ)[pivots], which is similar to (BBᵀ)⁻¹BCBᵀ and
has the same eigenvalues. The *mean path* solves the equation from the initial weights θ₀.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Final, Literal

import numpy as np

from theorems.errors import ConsistencyError, UndecidedError
from theorems.linalg.numbers.arrays import Floats, magnitude, nonzero
from theorems.linalg.numbers.block import Block, scalar
from theorems.linalg.solve import dense
from theorems.linalg.solve.spaces import RowSpace, row_space
from theorems.linalg.spectra.definiteness import Definiteness, definiteness
from theorems.linalg.spectra.polynomials import Verdict, applied
from theorems.linalg.spectra.stability import Eigenmodes, Stability, modes, stability

NEVER_UPDATED: Final = "never updated"
MeanVerdict = Literal[Verdict, "never updated"]


@dataclass(frozen=True, eq=False)
class FixedPoints:
    """The solutions of Cθ + b = 0: `least_norm` plus any combination of the columns of `null_space`."""

    least_norm: Block | None
    null_space: Block


class MeanDynamics:
    """Over all the weights, of which θ is the first `width`.

    `space` must hold every column of C and b; `on` then gives the update on a smaller one.
    `confined` says that C is already known to ignore every direction orthogonal to W.
    """

    def __init__(
        self,
        matrix: Block,
        offset: Block,
        space: RowSpace,
        initial_weights: Block,
        confined: bool,
        width: int | None = None,
    ) -> None:
        self.matrix, self.offset, self.space, self.initial_weights = matrix, offset, space, initial_weights
        self.width = len(offset) if width is None else width
        ignored = space.full or (matrix @ space.kernel).may_be_zero()
        if confined and not ignored:
            raise ConsistencyError("C acts on a direction that no feature it reads has")
        self.confined = ignored if matrix.exact else confined
        self._original: MeanDynamics | None = None

    def on(self, space: RowSpace) -> "MeanDynamics":
        """The same update on another space that C keeps, and that holds b and the columns of C for θ.

        That space need not hold the other columns of C, so definiteness and the fixed points are still found here.
        """
        if space is self.space:
            return self
        other = type(self)(self.matrix, self.offset, space, self.initial_weights, False, self.width)
        other._original = self._original or self
        return other

    @cached_property
    def restricted(self) -> Block:
        """M, which is C on W."""
        return self.matrix if self.space.full else self.matrix[self.space.pivots] @ self.space.basis.T

    def approximate_action(self) -> tuple[Floats, int]:
        """Floats that, times 2^exponent, have about the eigenvalues of C on W; and that exponent."""
        exponent = self.restricted.magnitude
        return self.restricted.floats(exponent), exponent

    def _embedded(self, coordinates: Block) -> Block:
        """Bᵀy, the vector of W with these coordinates."""
        return coordinates if self.space.full else self.space.basis.T @ coordinates

    @cached_property
    def frame(self) -> RowSpace:
        """W, in the basis that suits the arithmetic."""
        return self.space

    def _moved_to(self, image: Block) -> Block | None:
        """The x in W with Cx = image, for an image in W. None if M is singular."""
        coordinates = dense.solve(self.restricted, image[self.space.pivots])
        return None if coordinates is None else self._embedded(coordinates)

    @cached_property
    def definiteness(self) -> Definiteness:
        """Of −(C + Cᵀ), on the whole space."""
        if self._original is not None:
            return self._original.definiteness
        try:
            return definiteness(-(self.matrix + self.matrix.T), self.frame if self.confined else None)
        except UndecidedError:
            # A weight that its own increment does not read puts exact zeros on the diagonal, as in GTD2. Then no
            # enclosure can show C + Cᵀ semidefinite, and nothing else rests on that.
            diagonal = self.matrix[np.diag_indices(len(self.offset))]
            zeros = ~nonzero(diagonal.numerators) & ~nonzero(diagonal.radii)
            if self.width == len(self.offset) or not zeros.any():
                raise
            return Definiteness(False, None, Block.identity(len(zeros)).numerators[zeros.argmax()])

    @cached_property
    def definite_on_space(self) -> bool:
        """Whether xᵀCx < 0 for every x ≠ 0 in W, and C ignores the rest."""
        found = self.definiteness
        return found.definite or (self.confined and found.space is not None and found.space.rank == self.space.rank)

    @cached_property
    def stability(self) -> Stability:
        """Of M. Where C is negative definite on W, ‖x‖² is a Lyapunov function and no other is needed."""
        return Stability("stable") if self.definite_on_space else stability(self.restricted)

    @property
    def verdict(self) -> MeanVerdict:
        """The word for a reader. With no direction to move in, `stability` holds only for want of eigenvalues."""
        return self.stability.verdict if self.space.rank else NEVER_UPDATED

    @cached_property
    def modes(self) -> Eigenmodes | None:
        """Approximate eigenvalues on W, with the leading eigenvector in the coordinates of θ."""
        if not self.space.rank:
            return None
        bits = self.stability.bits
        found = modes(self.restricted, bits)
        if self.stability.verdict == "unstable" and magnitude(found.growth) < self.restricted.magnitude - bits + 30:
            # That precision showed the sign of the growth, but would not give six of its digits.
            found = modes(self.restricted, 2 * bits)
        direction = self.space.basis.floats(self.space.basis.magnitude).T @ found.direction
        return Eigenmodes(
            found.eigenvalues, found.growth, found.frequency, direction / direction[np.abs(direction).argmax()]
        )

    @cached_property
    def fixed_points(self) -> FixedPoints:
        """All the solutions of Cθ + b = 0. If C is confined to W and M is invertible, the least is −BᵀM⁻¹b[pivots]."""
        if self._original is not None:
            return self._original.fixed_points
        if self.confined and (point := self._moved_to(-self.offset)) is not None:
            return FixedPoints(point, self.space.kernel)
        # Every row of C and b is a combination of those at the pivots.
        rows, target = self.matrix[self.space.pivots], -self.offset[self.space.pivots]
        if not (rows.exact and target.exact):
            return self._enclosed_fixed_points(rows, target)
        equations = row_space(Block.beside([rows, target]))
        width, kernel = rows.shape[1], row_space(rows).kernel
        if width in equations.pivots:
            return FixedPoints(None, kernel)
        return FixedPoints(_least_norm(equations.basis[:, :width], equations.basis[:, width]), kernel)

    def _enclosed_fixed_points(self, rows: Block, target: Block) -> FixedPoints:
        """With M invertible the rows are independent, and each direction outside W extends to a null vector."""
        correction = dense.solve(self.restricted, rows @ self.space.kernel)
        if correction is None:
            raise UndecidedError("whether there is a fixed point")
        return FixedPoints(_least_norm(rows, target), self.space.kernel - self._embedded(correction))

    @cached_property
    def _first_velocity(self) -> Block:
        """Cθ₀ + b, in the coordinates of W."""
        return (self.matrix @ self.initial_weights + self.offset)[self.space.pivots]

    @cached_property
    def limit(self) -> Block | None:
        """Where the mean path ends: θ₀ − BᵀM⁻¹(Cθ₀ + b)[pivots]. None if it does not settle.

        An unstable model is given none, since any noise would destroy it.
        """
        found = self.stability
        if found.verdict == "unstable":
            return None
        if found.split is not None:
            # The path settles iff its first velocity has only decaying modes. There p(M) = 0 gives M⁻¹.
            if not self._first_velocity.exact:
                raise UndecidedError("whether a marginal mean path settles")
            decaying = found.split.decaying
            if not applied(decaying, self.restricted, self._first_velocity).may_be_zero():
                return None
            coordinates = applied(decaying[:-1], self.restricted, self._first_velocity) * scalar(1 / decaying[-1])
            return self.initial_weights + self._embedded(coordinates)
        return self.reachable_fixed_point

    @cached_property
    def reachable_fixed_point(self) -> Block | None:
        """The one in θ₀ + W, for an M that is known to be invertible."""
        if self.confined and (self.space.full or self.initial_weights.may_be_zero()):
            return self.fixed_points.least_norm
        travelled = self._moved_to(-(self.matrix @ self.initial_weights + self.offset))
        if travelled is None:
            raise ConsistencyError("a stable matrix is singular")
        return self.initial_weights + travelled

    @cached_property
    def bounded(self) -> bool:
        """Whether the mean path stays bounded from every start in θ₀ + W.

        If M is marginal, that needs a point of rest, and no Jordan block on the imaginary axis.
        """
        found = self.stability
        if found.split is None:
            return found.verdict == "stable"
        matrix, (decaying, neutral) = self.restricted, (found.split.decaying, found.split.neutral)
        on_axis = applied(decaying, matrix, Block.identity(len(matrix)))
        has_rest_point = row_space(Block.beside([matrix, self._first_velocity])).rank == row_space(matrix).rank
        return has_rest_point and applied(neutral, matrix, on_axis).may_be_zero()


def _least_norm(independent_rows: Block, target: Block) -> Block:
    """Aᵀ(AAᵀ)⁻¹y, the shortest x with Ax = y."""
    multipliers = dense.solve(independent_rows @ independent_rows.T, target)
    if multipliers is None:
        raise UndecidedError("the fixed point of least norm")
    return independent_rows.T @ multipliers
