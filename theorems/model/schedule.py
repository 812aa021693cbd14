"""Step sizes c₁ / (c₂ + t)^x for t = 1, 2, ..., and the conditions that the theorems put on them."""

from dataclasses import dataclass

from flint import arb, fmpq

from theorems.errors import InputError, UndecidedError
from theorems.linalg.numbers.arrays import ONE, ZERO
from theorems.linalg.numbers.balls import precision


@dataclass(frozen=True)
class Schedule:
    """The step at time t is scale / (delay + t)^exponent. The default, 1/(1 + t), makes LSTD a running mean."""

    scale: fmpq = ONE
    delay: fmpq = ONE
    exponent: fmpq = ONE

    def __post_init__(self) -> None:
        if self.scale <= 0 or self.delay < 0 or not 0 <= self.exponent <= 100:
            raise InputError("step sizes c1/(c2+t)^x need c1 > 0, c2 ≥ 0 and 0 ≤ x ≤ 100.")

    @classmethod
    def constant(cls, step: fmpq) -> "Schedule":
        return cls(step, ZERO, ZERO)

    def __str__(self) -> str:
        scale, delay, exponent = (
            f"({part})" if part.q != 1 else str(part) for part in (self.scale, self.delay, self.exponent)
        )
        if not self.exponent:
            return str(self.scale)
        return f"{scale}/{f'({delay}+t)' if self.delay else 't'}{'' if self.exponent == 1 else f'^{exponent}'}"

    @property
    def at_most_one(self) -> bool:
        """Whether the first step, which is the largest, is at most 1."""
        base, top, bottom = self.delay + 1, int(self.exponent.p), int(self.exponent.q)
        # scale ≤ base^(top/bottom) is decided in whole powers where those are short, and otherwise by logarithms.
        if top * base.height_bits() + bottom * self.scale.height_bits() < 1_000_000:
            return bool(self.scale**bottom <= base**top)
        if self.scale <= 1 or base == 1:
            return bool(self.scale <= 1)
        with precision(4096):
            excess = arb(self.scale).log() - arb(base).log() * self.exponent
            if not (excess < 0 or excess > 0):
                raise UndecidedError("undecided: whether the first step size is at most 1")
            return bool(excess < 0)

    @property
    def square_summable_only(self) -> bool:
        """The steps sum to infinity and their squares do not."""
        return bool(fmpq(1, 2) < self.exponent <= 1)

    @property
    def harmonic(self) -> bool:
        """The steps are O(1/t), and so is their relative decrease; and they sum to infinity."""
        return bool(self.exponent == 1)

    @property
    def running_mean(self) -> bool:
        """Whether the steps are 1/(1 + t)."""
        return self == Schedule()
