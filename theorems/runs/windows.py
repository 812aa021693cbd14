"""The stable steps of a rule that is not proportional, or whose small steps fail.

They need not begin at 0: a target network can tame a step that is large enough to fit the target before it is renewed.
Nor need they end: an implicit step may be stable at any size. So floats scan a grid of steps for the first *window* of
stable ones, and then as much of it is proved as is affordable.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from flint import fmpq

from theorems.runs.mean_square import MeanSquare
from theorems.runs.step_proofs import rounded_step
from theorems.runs.witnesses import Contraction, Expansion

_BELOW, _ABOVE, _FURTHEST = 10, 6, 30
"""The grid halves the first guess this often, and more with a period. It doubles it this often, and then goes on while
steps stay stable. Neither end is sought further than `_FURTHEST` halvings or doublings from there."""
_SLACK = 1e-6
_DIGITS = 3
"""Of the ends of a window that is not proved throughout."""


@dataclass(frozen=True, eq=False)
class Window:
    """In floats the steps from `low` to `high` are stable. They may be 0 and None, for no end."""

    low: float
    high: float | None
    stable: tuple[Contraction, ...]
    """Ranges that cover the window if they could be proved, and otherwise its two ends."""
    below: Expansion | None
    beyond: Expansion | None

    @property
    def proved(self) -> bool:
        """Whether its ranges join up from one end to the other."""
        if not self.stable or any(one.high != other.low for one, other in pairwise(self.stable)):
            return False
        low, high = float(self.stable[0].low), self.stable[-1].high
        reaches = high is None if self.high is None else high is not None and float(high) >= self.high * (1 - _SLACK)
        return reaches and low <= self.low * (1 + _SLACK)


def first_window(moments: MeanSquare, small_steps_stable: bool | None) -> Window | None:
    """None if no stable step is found. `small_steps_stable` is the verdict of the mean, if it is known."""
    if (ends := _ends(moments, small_steps_stable)) is None:
        return None
    if moments.can_prove_ranges:
        low, high = (bracket and moments.boundary(*bracket) for bracket in ends)
        ranges, high = moments.ranges(low or 0, high)
        below, beyond = low and moments.beyond(low, downwards=True), high and moments.beyond(high)
        if ranges:
            return Window(low or 0, high, ranges, below or None, beyond or None)
    (first, below), (last, beyond) = (_proved_end(moments, bracket) for bracket in ends)
    if not any(ends):
        # A window with no ends still needs one step that is proved.
        middle = moments.verdict(rounded_step(moments.first_guess, 1))
        return Window(0, None, (middle,), None, None) if isinstance(middle, Contraction) else None
    if not (stable := tuple(filter(None, (first, last)))):
        return None
    lower, upper = ends
    return Window(
        0 if lower is None else float(first.low if first else lower[0]),
        None if upper is None else float(last.low if last else upper[0]),
        stable,
        below,
        beyond,
    )


_Bracket = tuple[float, float]
"""A step that seems stable, and a neighbour on the grid that does not."""


def _ends(moments: MeanSquare, small_steps_stable: bool | None) -> tuple[_Bracket | None, _Bracket | None] | None:
    """The brackets of the lower and upper ends of the first window. None stands for an end that was not met."""
    guess = moments.first_guess
    powers = range(-_BELOW - (moments.period - 1).bit_length(), _ABOVE + 1)
    if small_steps_stable and not moments.seems_stable(guess * 2.0 ** powers[0]):
        powers = range(powers[0], powers[0] - _FURTHEST, -1)
    inside = next((step for power in powers if moments.seems_stable(step := guess * 2.0**power)), None)
    if inside is None:
        return None

    def end(ratio: float, most: int) -> _Bracket | None:
        steps = (inside * ratio**count for count in range(1, most))
        return next(((step / ratio, step) for step in steps if not moments.seems_stable(step)), None)

    from_zero = small_steps_stable is not False and (inside <= guess * 2.0 ** powers[0])
    lower = None if from_zero else end(0.5, _FURTHEST)
    if lower is None and small_steps_stable is False:
        lower = inside, inside
    return lower, end(2, len(powers) + _FURTHEST)


def narrowed(inside: fmpq, outside: fmpq, holds: Callable[[fmpq], bool], whole: bool = False) -> tuple[fmpq, fmpq]:
    """Neighbouring short decimals, or whole numbers, of which only the first `holds`. They are found by bisection."""
    for _ in range(_FURTHEST):
        middle = (inside + outside) / 2
        middle = fmpq(middle.floor()) if whole else rounded_step(float(middle), _DIGITS)
        if middle in (inside, outside):
            break
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside, outside


def _proved_end(moments: MeanSquare, bracket: _Bracket | None) -> tuple[Contraction | None, Expansion | None]:
    """Proofs for two short decimals, one on each side of an end."""
    if bracket is None:
        return None, None
    ends = (rounded_step(step, _DIGITS) for step in bracket)
    inside, outside = narrowed(next(ends), next(ends), lambda step: moments.seems_stable(float(step)))
    stable, unstable = moments.verdict(inside), moments.verdict(outside)
    return stable if isinstance(stable, Contraction) else None, unstable if isinstance(unstable, Expansion) else None
