"""NumPy's PCG64 generator (O'Neill 2014), for use inside a compiled loop. It gives the very same bits.

NumPy draws them one after another, and each waits for the last. A loop that follows several parts of the stream at once
gets them almost for nothing.
"""

from functools import cache
from typing import Any, TypeAlias

import numpy as np

Wide: TypeAlias = tuple[np.uint64, np.uint64]
"""The high and the low half of a number of 128 bits."""
_HIGH, _LOW = np.uint64(0x2360ED051FC65DA4), np.uint64(0x4385DF649FCCF645)
"""The halves of the multiplier."""


def quarters(random: np.random.Generator, count: int) -> tuple[Wide, ...]:
    """The increment, and the state before each quarter of the next `count` draws. The generator skips those draws."""
    _register()
    source = random.bit_generator
    assert isinstance(source, np.random.PCG64)
    numbers = [source.state["state"]["inc"]]
    for skipped in (count // 4, count // 4, count // 4, count // 4 + count % 4):
        numbers.append(source.state["state"]["state"])
        source.advance(skipped)
    return tuple((np.uint64(number >> 64), np.uint64(number % 2**64)) for number in numbers)


def draw(state: Wide, increment: Wide) -> tuple[np.uint64, Wide]:
    """64 random bits, and the next state."""
    high, low = _multiply_add(state, (_HIGH, _LOW), increment)
    mixed, turn = high ^ low, high >> np.uint64(58)
    return mixed >> turn | mixed << (-turn & np.uint64(63)), (high, low)


def _multiply_add(left: Wide, right: Wide, addend: Wide) -> Wide:
    """left × right + addend, modulo 2¹²⁸."""
    a, b, c = (int(high) << 64 | int(low) for high, low in (left, right, addend))
    high, low = divmod((a * b + c) % 2**128, 2**64)
    return np.uint64(high), np.uint64(low)


@cache
def _register() -> None:
    """Numba has no integers of 128 bits, so `_multiply_add` is given to it as instructions of LLVM."""
    from numba import types
    from numba.extending import lower_builtin, type_callable

    @type_callable(_multiply_add)
    def typing(context: Any) -> Any:
        return lambda left, right, addend: left

    @lower_builtin(_multiply_add, types.UniTuple, types.UniTuple, types.UniTuple)
    def lowering(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        half = arguments[0].type.element
        whole = type(half)(128)

        def joined(pair: Any) -> Any:
            high, low = (builder.zext(builder.extract_value(pair, at), whole) for at in (0, 1))
            return builder.or_(builder.shl(high, whole(64)), low)

        left, right, addend = map(joined, arguments)
        total = builder.add(builder.mul(left, right), addend)
        halves = [builder.trunc(part, half) for part in (builder.lshr(total, whole(64)), total)]
        return context.make_tuple(builder, signature.return_type, halves)
