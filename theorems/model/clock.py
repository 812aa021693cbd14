"""The clock of a time limit. Whatever follows a run step by step, exactly or by sampling, advances it here."""

from typing import TypeVar

from theorems.linalg.numbers.arrays import Indices, Mask

Clock = TypeVar("Clock", int, Indices)
Flag = TypeVar("Flag", bool, Mask)


def successor(clock: Clock, carries: Flag, limit: int) -> tuple[Clock, Flag, Flag]:
    """What follows an edge: the next clock, whether the next step has a past, and whether the limit strikes.

    `clock` counts the steps that the episode took before this one. `carries` is the edge's entry in `model.carries`,
    which is false if the edge itself ends the episode and clears the traces. `limit` is 0 for no limit, and then the
    clock stays at 0.

    When the limit strikes, the step still bootstraps from the state that it reached. The run then goes on from a fresh
    draw of the start, and not from the edge's destination.

    There is no branch here, so it serves for one step, for arrays of steps, and inside a compiled loop.
    """
    struck = carries & (clock + 1 == limit)
    has_past = carries ^ struck
    return (clock + 1) * (has_past & (limit > 0)), has_past, struck  # type: ignore[return-value]
