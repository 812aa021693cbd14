"""FLINT's ball arithmetic: its precision, conversions from and to blocks, and blocks of balls.

A ball (`arb`) is a midpoint and a radius, and every operation gives a ball that contains the true result. A ball around
0 is neither `> 0` nor `<= 0`, so a comparison proves something only when it is true.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpz

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import Numbers, filled, power_of_two, vector
from theorems.linalg.numbers.block import Block, Rearrangement
from theorems.linalg.numbers.entrywise import Entrywise, SparseLike
from theorems.linalg.numbers.repeats import distinct

BALL_BITS = 128
"""The precision of each entry of `Balls`."""
_LONGEST_BITS = 1024
_ALL_BITS = 1 << 28

_PRECISION_LOCK = threading.RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Round FLINT's balls to so many bits. All arithmetic on balls must be done inside this.

    FLINT has one precision for the whole process. So only one thread at a time may set it, and it is always put back.
    """
    with _PRECISION_LOCK:
        before = ctx.prec
        ctx.prec = bits
        try:
            yield
        finally:
            ctx.prec = before


def exact_value(point: arb) -> fmpq:
    """The midpoint of a ball."""
    mantissa, exponent = point.mid().man_exp()
    return mantissa * power_of_two(int(exponent))


def ends(ball: arb) -> tuple[fmpq, fmpq]:
    """The least and greatest numbers in a ball, as fractions."""
    if not ball.is_finite():
        raise UndecidedError("an enclosure is unbounded")
    return exact_value(ball) - exact_value(ball.rad()), exact_value(ball) + exact_value(ball.rad())


def to_balls(matrix: Block) -> arb_mat:
    """A matrix of balls that contains a block, at the current precision."""
    tops = [arb(fmpz(top), fmpz(radius)) for top, radius in zip(matrix.numerators.flat, matrix.radii.flat, strict=True)]
    return arb_mat(len(matrix), matrix.shape[1], tops) / arb(fmpz(matrix.denominator))


def from_balls(matrix: arb_mat) -> Block:
    """A block that contains a matrix of balls, with a few more digits than the current precision."""
    if not all(ball.is_finite() for ball in matrix.entries()):
        raise UndecidedError("an enclosure is unbounded")
    parts = [point.man_exp() for ball in matrix.entries() for point in (ball.mid(), ball.rad())]
    top = max((int(exponent) + mantissa.bit_length() for mantissa, exponent in parts if mantissa), default=0)
    shift = max(ctx.prec + 32 - top, 0)
    scaled = vector(int((mantissa * power_of_two(int(exponent) + shift)).floor()) for mantissa, exponent in parts)
    middles, radii = (scaled[first::2].reshape(matrix.nrows(), matrix.ncols()) for first in (0, 1))
    return Block(middles, 1 << shift, radii + 2)


class Balls(Entrywise):
    """An array of FLINT's balls. It is slower than floats, and its numbers can be of any size."""

    entries: Numbers

    def __init__(self, entries: Numbers) -> None:
        vars(self).update(entries=entries)

    @classmethod
    @precision(BALL_BITS)
    def enclosing(cls, values: Numbers | Block) -> Self:
        if isinstance(values, cls):
            return values
        if isinstance(values, Block):
            return cls(vector(to_balls(values.column).entries()).reshape(values.shape))
        kinds, positions = distinct(values)
        return cls(vector(map(arb, kinds))[positions])

    @classmethod
    def joined(cls, columns: Sequence[Self]) -> Self:
        return cls(np.hstack([block.entries for block in columns]))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.entries.shape

    def _rearranged(self, change: Rearrangement) -> Self:
        return type(self)(change(self.entries))

    @precision(BALL_BITS)
    def __neg__(self) -> Self:
        return type(self)(-self.entries)

    @precision(BALL_BITS)
    def __add__(self, other: Block) -> Self:
        return type(self)(self.entries + self.enclosing(other).entries)

    @precision(BALL_BITS)
    def __mul__(self, other: Block) -> Self:
        return type(self)(self.entries * self.enclosing(other).entries)

    @precision(BALL_BITS)
    def __matmul__(self, other: Block) -> Self:
        right = self.enclosing(other).entries
        product = filled((len(self), *right.shape[1:]), arb(0))
        for index, row in enumerate(self.entries):
            if len(used := np.flatnonzero(~_is_zero(row).astype(bool))):
                product[index] = row[used] @ right[used]
        return type(self)(product)

    @precision(BALL_BITS)
    def moved_by(self, matrix: SparseLike) -> Self:
        product = matrix.with_values(self.enclosing(matrix.values).entries).apply(self.entries)
        return type(self)(product + arb(0))

    def shifted(self, exponent: int) -> Self:
        return self * self.enclosing(vector([power_of_two(exponent)]))

    @precision(BALL_BITS)
    def normalized(self) -> Self:
        return type(self)(self.entries / self.entries.sum())

    def may_be_zero(self) -> bool:
        return all(ball.contains(0) for ball in self.entries.flat)

    def _in_integers(self) -> Block:
        if not all(ball.is_finite() for ball in self.entries.flat):
            raise UndecidedError("an enclosure is unbounded")
        parts = [tuple(map(int, point.man_exp())) for ball in self.entries.flat for point in (ball.mid(), ball.rad())]
        # An entry far below the others keeps its digits down to a depth that bounds the memory.
        depth = max(_LONGEST_BITS, _ALL_BITS // max(len(parts), 1))
        top = max((exponent for mantissa, exponent in parts if mantissa), default=0)
        shift = max(min(-min((exponent for mantissa, exponent in parts if mantissa), default=0), depth - top), 0)
        scaled = vector(
            mantissa << places if (places := exponent + shift) >= 0 else mantissa >> -places
            for mantissa, exponent in parts
        )
        inexact = vector(2 if mantissa and exponent + shift < 0 else 0 for mantissa, exponent in parts)
        radii = scaled[1::2] + inexact[0::2] + inexact[1::2]
        return Block(scaled[0::2].reshape(self.shape), 1 << shift, radii.reshape(self.shape))


_is_zero = np.frompyfunc(arb.is_zero, 1, 1)
