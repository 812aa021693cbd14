"""The coordinates in which sampled runs are followed: those of W, less any harmless neutral direction.

A step changes the weights x by α (Hx + h). A direction u of W is *neutral* if Hu = 0 on every step. Nothing pulls the
weights back along it, so on W no step size is stable. But the rest of the weights do not depend on it, and it is
*harmless* if the error cannot drift along it. That is so in two cases:

- it is *hidden*: it changes no value or, with average reward, all values alike;
- the weights can come to *rest*: from every θ₀, x₀ + W has a point at which every increment is 0.

docs/proofs/runs.md has the arguments.
"""

from dataclasses import dataclass

import numpy as np

from theorems.linalg.numbers.arrays import Numbers, filled, nonzero
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.integers import integer_product
from theorems.linalg.solve import dense
from theorems.linalg.solve.spaces import RowSpace, row_space
from theorems.model.finite import FiniteModel
from theorems.runs.term_matrices import TermMatrices


@dataclass(frozen=True, eq=False)
class Frame:
    """Coordinates y = reading · (x − x₀), in which x = x₀ + basis · y but for any directions that are left out."""

    basis: Block
    reading: Block
    ignored: int = 0
    """The number of neutral directions that are left out."""
    visible: "Frame | None" = None
    """If the values show some of those: these coordinates, followed by one for each direction that is left out."""

    @classmethod
    def on(cls, space: RowSpace) -> "Frame":
        return cls(space.basis.T, Block.identity(space.basis.shape[1])[space.pivots])

    @property
    def size(self) -> int:
        return len(self.reading)

    def rest_point(self, matrix: Block, offset: Block, start: Block) -> Block | None:
        """The one x = start + basis · y at which these coordinates of matrix · x + offset are 0, if there is one."""
        if not self.size:
            return None
        change = dense.solve(self.reading @ matrix @ self.basis, -(self.reading @ (matrix @ start + offset)))
        return None if change is None else (start + self.basis @ change).reduced()

    def keeping(self, kept: RowSpace, hidden: bool = True) -> "Frame":
        """The rows of `kept` become the coordinates, so the directions that are orthogonal to them are left out."""
        if kept.full:
            return self
        basis, reading, visible = self.basis[:, kept.pivots], kept.basis @ self.reading, None
        if not hidden:
            whole_basis = Block.beside([basis, self.basis @ kept.kernel])
            visible = Frame(whole_basis, Block.beside([reading.T, self.reading[kept.free].T]).T)
        return Frame(basis, reading, self.size - kept.rank, visible)


def span_of(*tables: Numbers) -> RowSpace:
    """Of the rows of some arrays of integers, which run along the last axis."""
    width = tables[0].shape[-1]
    rows = np.vstack([table.reshape(-1, width) for table in tables])
    # Many steps share a direction or a reading, and elimination needs each only once.
    present = nonzero(rows)
    distinct = {(present[at].tobytes(), *rows[at, present[at]]): at for at in np.flatnonzero(present.any(axis=1))}
    rows = rows[list(distinct.values())]
    return row_space(Block(np.vstack([rows, filled((1, width), 0)])))


def space_entered_by(matrices: TermMatrices, starting: Numbers) -> RowSpace:
    """W, for steps whose terms have these matrices [H h]. Runs begin at x₀ = starting · θ₀, where θ comes first.

    W is the least subspace that holds every h and H x₀, and that every H maps into itself.
    """
    size, width = starting.shape
    space, rank = span_of(matrices.times(right=_from_start(starting)).columns()), 0
    while width < size and rank < space.rank < size:
        # Every x₀ has been counted, so a vector of W can bring more only by how it differs from the x₀ with its θ.
        basis = space.basis.numerators
        rank, others = space.rank, span_of(basis - basis[:, :width] @ starting.T).basis.numerators
        if len(others):
            images = matrices.times(right=Block(np.vstack([others.T, filled((1, len(others)), 0)])))
            space = span_of(basis, images.columns())
    return space


def _from_start(starting: Numbers) -> Block:
    """The matrix that takes (θ₀, 1) to (x₀, 1)."""
    found = filled((len(starting) + 1, starting.shape[1] + 1), 0)
    found[:-1, :-1], found[-1, -1] = starting, 1
    return Block(found)


def value_changes(model: FiniteModel, frame: Frame) -> Numbers:
    """Integers, with a row for each visited state: how each coordinate changes its value, as far as errors can tell."""
    features = model.features[model.visited]
    features = features - features[0] if model.criterion == "average" else features
    return (Block.of(features) @ frame.basis[: model.feature_count]).numerators


def without_harmless(model: FiniteModel, space: RowSpace, matrices: TermMatrices, starting: Numbers) -> Frame:
    """The frame on W, for steps whose terms have these matrices [H h], less the harmless neutral directions."""
    frame = Frame.on(space)
    if not space.rank:
        return frame
    rows = span_of(matrices.times(frame.reading).rows()).basis.numerators
    on_space = integer_product(rows[:, :-1], frame.basis.numerators)
    read = span_of(on_space)
    if read.full:
        return frame
    read_or_shown = span_of(read.basis.numerators, value_changes(model, frame))
    if read_or_shown.rank == read.rank:
        return frame.keeping(read)
    # H y + B (x₀, 1) = 0 can be solved on all steps at once, for every θ₀, iff those columns of B add no rank.
    can_rest = span_of(np.hstack([on_space, integer_product(rows, _from_start(starting).numerators)])).rank == read.rank
    return frame.keeping(read, hidden=False) if can_rest else frame.keeping(read_or_shown)
