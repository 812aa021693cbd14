"""The arithmetics in which the quantities of a model can be computed.

Every formula is written once, on blocks. An `Arithmetic` makes the blocks that go into a formula, and the solvers for
its sparse systems, and so decides what kind of number comes out:

    EXACT               fractions; rational functions of the parameters, if the model has those for entries
    DOUBLES             a float and a proved radius for each entry: the fastest on a large model
    LongIntegers(bits)  integers over one denominator, good to about `bits` binary digits of the largest entry
    BALLS               FLINT's balls, one for each entry: slow, but of any range and for any conditioning

All but the first give enclosures, which contain the true value. A question that an enclosure is too wide to answer
raises `UndecidedError`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from theorems.linalg.numbers.arrays import Numbers
from theorems.linalg.numbers.balls import Balls
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import Doubles
from theorems.linalg.solve.resolvent import (
    BallResolvent,
    ExactResolvent,
    FixedPointResolvent,
    FloatResolvent,
    Resolvent,
)
from theorems.linalg.solve.sparse import Sparse

_GUARD_BITS = 16
_BITS_SAVED_ON_WIDE_WORK = 42
"""At the first precision that is tried, this leaves as many bits as one float solve gives."""


class Arithmetic(ABC):
    """A way to compute with blocks. Two that are equal give the same results."""

    exact = False
    """Whether results are the true values, and not enclosures of them."""
    fears_ill_conditioning = False
    """Whether a solve may give up on an ill-conditioned system, so that it pays to pose a better one."""
    fixed_precision = False
    """Whether the digits that a solve loses are lost for good, because no more can be carried."""

    @abstractmethod
    def block(self, values: Numbers) -> Block:
        """An array of exact numbers as a block that contains them."""

    @abstractmethod
    def resolvent(self, matrix: Sparse, uneven: bool = False) -> Resolvent:
        """The solver of (I − matrix) x = y. `uneven` says that the smallest entries of x matter too."""

    def right_side(self, values: Numbers) -> Block:
        """The same as `block` for the y of a solve, which stays exact unless the solver would round it anyway."""
        return Block.of(values)

    def product(self, matrix: Sparse, block: Block) -> Block:
        """matrix @ block."""
        return matrix.times(block)

    def repeatable_product(self, matrix: Sparse, block: Block) -> Block:
        """matrix @ block, in a form whose numbers and radii do not swell when this is done many times over."""
        return matrix.times(block)

    def shortened(self, block: Block) -> Block:
        """The block without the digits that this arithmetic does not keep."""
        return block

    def for_wide_work(self) -> "Arithmetic":
        """The arithmetic for blocks with a column for each of very many features, where digits are dear."""
        return self


@dataclass(frozen=True)
class ExactArithmetic(Arithmetic):
    """Nothing is ever rounded."""

    exact = True

    def block(self, values: Numbers) -> Block:
        return Block.of(values)

    def resolvent(self, matrix: Sparse, uneven: bool = False) -> Resolvent:
        return ExactResolvent(matrix)

    def repeatable_product(self, matrix: Sparse, block: Block) -> Block:
        return matrix.times(block).reduced()


@dataclass(frozen=True)
class LongIntegers(Arithmetic):
    """Enclosures whose error is about 2^−bits of the largest entry of a block."""

    bits: int
    fears_ill_conditioning = True

    def block(self, values: Numbers) -> Block:
        return Block.of(values, self.bits)

    def resolvent(self, matrix: Sparse, uneven: bool = False) -> Resolvent:
        return FixedPointResolvent(matrix, self.bits)

    def product(self, matrix: Sparse, block: Block) -> Block:
        return matrix.times(block, self.bits)

    def repeatable_product(self, matrix: Sparse, block: Block) -> Block:
        return matrix.times_tightly(block, self.bits + _GUARD_BITS)

    def shortened(self, block: Block) -> Block:
        return block.rounded(self.bits + _GUARD_BITS)

    def for_wide_work(self) -> Arithmetic:
        return LongIntegers(self.bits - _BITS_SAVED_ON_WIDE_WORK)


@dataclass(frozen=True)
class DoubleArithmetic(Arithmetic):
    """Enclosures in machine floats."""

    fears_ill_conditioning = fixed_precision = True

    def block(self, values: Numbers) -> Block:
        return Doubles.enclosing(values)

    def resolvent(self, matrix: Sparse, uneven: bool = False) -> Resolvent:
        return FloatResolvent(matrix, uneven)

    def right_side(self, values: Numbers) -> Block:
        return self.block(values)

    def repeatable_product(self, matrix: Sparse, block: Block) -> Block:
        return matrix.times(Doubles.enclosing(block))


@dataclass(frozen=True)
class BallArithmetic(Arithmetic):
    """Enclosures in FLINT's balls."""

    def block(self, values: Numbers) -> Block:
        return Balls.enclosing(values)

    def resolvent(self, matrix: Sparse, uneven: bool = False) -> Resolvent:
        return BallResolvent(matrix)

    def repeatable_product(self, matrix: Sparse, block: Block) -> Block:
        return matrix.times(Balls.enclosing(block))


EXACT, DOUBLES, BALLS = ExactArithmetic(), DoubleArithmetic(), BallArithmetic()
