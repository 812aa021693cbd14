"""Sampled runs as a Markov jump linear system, as in Hu and Syed (2019).

A *mode* is a state with its traces; those that have the same future are merged. Each *move* between two modes has a
probability and a matrix B, and changes the weights by x′ = x + α B (x, 1).
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from flint import fmpq

from theorems.linalg.arithmetic import Arithmetic
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import Floats, Indices, Mask, Numbers, filled, sum_by
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.sparse import Sparse
from theorems.mean.stationary import stationary_on
from theorems.runs.frames import Frame
from theorems.runs.stepping import Stepper
from theorems.runs.unfolding import Unfolding, too_many

MAX_ENTRIES = 20_000_000
"""In the matrices of all the moves together."""


@dataclass(frozen=True, eq=False)
class Modes:
    """The arrays from `source` to `kind` have an entry for each move, whose matrix is `matrices[kind]`."""

    start: Floats
    """The chance that a run begins in each mode."""
    source: Indices
    destination: Indices
    probability: Numbers
    kind: Indices
    matrices: Block
    """Exact, with three axes. Each is B = [H h], or H alone in the coordinates of a frame."""

    @property
    def count(self) -> int:
        return len(self.start)

    @property
    def size(self) -> int:
        """The number of weights, or of coordinates in a frame."""
        return self.matrices.shape[1]

    @cached_property
    def chain(self) -> Sparse:
        """The chance of going from each mode to each other."""
        return Sparse.summing(self.count, self.source, self.destination, self.probability)

    @cached_property
    def recurrent(self) -> Mask | None:
        """The modes that runs keep returning to, or None if that depends on the run."""
        first, *others = Graph(self.count, self.source, self.destination).closed_classes()
        return None if others else np.isin(np.arange(self.count), first)

    def mean(self, arithmetic: Arithmetic) -> Block:
        """[C b], the average of B in the long run."""
        assert self.recurrent is not None
        kinds = self.matrices.shape[0]
        shares = Sparse.summing(max(kinds, self.count), self.kind, self.source, self.probability)
        law = stationary_on(self.chain, self.recurrent, arithmetic)[np.minimum(np.arange(shares.size), self.count - 1)]
        total = arithmetic.product(shares, law.column)[:kinds].T @ _reshaped(self.matrices, kinds, -1)
        return Block.beside([total[0, row :: self.size + 1] for row in range(self.size + 1)])

    def times(self, left: Block, right: Block) -> Block:
        """left · B · right for each kind of move, with exact factors."""
        kinds, rows, columns = self.matrices.shape
        half = _reshaped(_reshaped(self.matrices, kinds * rows, columns) @ right, kinds, rows, right.shape[1])
        flat = Block(half.numerators.transpose(1, 0, 2).reshape(rows, -1), half.denominator)
        whole = _reshaped(left @ flat, len(left), kinds, right.shape[1])
        return Block(whole.numerators.transpose(1, 0, 2), whole.denominator)

    def within(self, frame: Frame) -> "Modes":
        """The linear part: y′ = (I + αH) y is what becomes of a difference between two starts."""
        below = Block(filled((frame.size, 1), 0))
        return replace(self, matrices=self.times(frame.reading, Block.beside([frame.basis.T, below]).T))


def _reshaped(block: Block, *shape: int) -> Block:
    return Block(block.numerators.reshape(shape), block.denominator)


def modes_of(stepper: Stepper, unfolding: Unfolding) -> tuple[Modes, Indices]:
    """The modes, and the mode of each situation. There must be at least one move."""
    pairs, pair_of = np.unique(np.column_stack([unfolding.source, unfolding.edge]), axis=0, return_inverse=True)
    if len(pairs) * stepper.width**2 > MAX_ENTRIES:
        raise too_many(
            stepper.model,
            f"{len(pairs):,} moves with {stepper.width:,} weights pass the limit of {MAX_ENTRIES:,} matrix entries",
        )
    matrices = stepper.increments(unfolding.situations[pairs[:, 0]], pairs[:, 1])
    kinds = _numbered(map(tuple, matrices.numerators.reshape(len(pairs), -1).tolist()))
    matrices, kind = matrices[np.unique(kinds, return_index=True)[1]], kinds[pair_of.ravel()]
    mode = _same_future(unfolding, kind)
    # The first situation of each mode speaks for it, and its moves that have become alike are added up.
    kept = np.isin(unfolding.source, np.unique(mode, return_index=True)[1])
    moves = np.column_stack([mode[unfolding.source], mode[unfolding.destination], kind])[kept]
    moves, group = np.unique(moves, axis=0, return_inverse=True)
    probability = sum_by(group.ravel(), unfolding.probability[kept], len(moves))
    start, (source, destination, kind) = np.bincount(mode, unfolding.start).astype(float), moves.T
    return Modes(start, source, destination, probability, kind, matrices), mode


def _numbered(keys: Iterable[Hashable]) -> Indices:
    """Equal keys get equal numbers, from 0 in the order in which they first come."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


def _same_future(unfolding: Unfolding, kind: Indices, rounds: int = 40) -> Indices:
    """The mode of each situation, by refining classes until their members have one future.

    That is the same chance of each matrix together with each next class. Merging only saves work, so if the classes
    have not settled after some rounds, nothing is merged.
    """
    classes = _numbered(unfolding.time.tolist())
    for _ in range(rounds):
        futures: list[dict[tuple[int, int], fmpq]] = [defaultdict(fmpq) for _ in classes]
        outcomes = zip(kind.tolist(), classes[unfolding.destination].tolist(), strict=True)
        for source, outcome, chance in zip(unfolding.source.tolist(), outcomes, unfolding.probability, strict=True):
            futures[source][outcome] += chance
        finer = _numbered([(own, str(sorted(x.items()))) for own, x in zip(classes.tolist(), futures, strict=True)])
        if finer.max() in (classes.max(), len(classes) - 1):
            return finer
        classes = finer
    return np.arange(len(classes))
