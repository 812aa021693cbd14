"""Enclosures in which each entry has a size and an error of its own, however small it is beside the others.

They are blocks, so every formula runs on them. An operation with an ordinary block gives one of these, and numerators
and radii are worked out only for code that asks for them.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Protocol, Self

from theorems.linalg.numbers.arrays import Numbers
from theorems.linalg.numbers.block import Block, Rearrangement, Selection


class SparseLike(Protocol):
    """What a block needs of a `Sparse` matrix of fractions, which is defined a layer above."""

    @property
    def values(self) -> Numbers: ...
    @property
    def doubles(self) -> Block: ...
    def with_values(self, values: Numbers) -> "SparseLike": ...
    def apply(self, table: Numbers) -> Numbers: ...


class Entrywise(Block, ABC):
    """What `Doubles` and `Balls` have in common."""

    @classmethod
    @abstractmethod
    def enclosing(cls, values: Numbers | Block) -> Self:
        """From fractions, or from any block that is not symbolic."""

    @classmethod
    @abstractmethod
    def joined(cls, columns: Sequence[Self]) -> Self:
        """Matrices side by side."""

    @abstractmethod
    def moved_by(self, matrix: SparseLike) -> Self:
        """matrix @ self, for a sparse matrix of fractions."""

    @abstractmethod
    def _rearranged(self, change: Rearrangement) -> Self: ...

    @property
    def T(self) -> Self:
        return self._rearranged(lambda part: part.T)

    @abstractmethod
    def _in_integers(self) -> Block:
        """Compute `integers`."""

    @cached_property
    def integers(self) -> Block:
        """An ordinary block that contains this one."""
        return self._in_integers()

    numerators = property(lambda self: self.integers.numerators)
    denominator = property(lambda self: self.integers.denominator)
    radius = property(lambda self: self.integers.radius)

    @property
    def exact(self) -> bool:
        return False

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Selection) -> Self:
        return self._rearranged(lambda part: part[index])

    @abstractmethod
    def __add__(self, other: Block) -> Self: ...

    def __sub__(self, other: Block) -> Self:
        return self + -other

    def __radd__(self, other: Block) -> Block:
        return self + other

    def __rmul__(self, other: Block) -> Block:
        return self * other

    def __rmatmul__(self, other: Block) -> Block:
        return self.enclosing(other) @ self

    def _beside(self, blocks: Sequence[Block]) -> Block:
        return self.joined([self.enclosing(block) for block in blocks])

    def rounded(self, bits: int) -> Self:
        return self

    def trimmed(self) -> Self:
        return self
