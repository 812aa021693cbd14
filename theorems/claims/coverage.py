"""Which claim of a ledger covers a method's sampled runs, and which its least-squares form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from theorems.claims.claim import Algorithm, Claim, Mode


@dataclass(frozen=True)
class Guarantee:
    """A claim that applies, and how it makes an algorithm converge."""

    claim: str
    """Its key in the ledger."""
    citation: str
    mode: Mode


@dataclass(frozen=True)
class Coverage:
    """For the ledger's step sizes. Where C is singular, `least_squares` is about the estimates of C and b alone."""

    sampled_runs: Guarantee | None
    least_squares: Guarantee | None
    needs_other_steps: bool
    """Whether only the step sizes keep the sampled runs from being covered."""


def coverage(ledger: Sequence[Claim], method: str, theory: str | None = None) -> Coverage:
    """Finds the strongest claims about a method, which they name by its key or by the paper whose rule it is."""
    promises = [
        (claim, claim.promise) for claim in ledger if claim.promise and claim.promise.subject in (method, theory)
    ]

    def strongest(algorithm: Algorithm) -> Guarantee | None:
        kept = (
            Guarantee(claim.key, promise.citation, promise.mode)
            for claim, promise in promises
            if promise.algorithm == algorithm and claim.status == "applies"
        )
        return min(kept, key=lambda guarantee: get_args(Mode).index(guarantee.mode), default=None)

    runs = strongest("sampled runs")
    but_for_steps = any(
        all(hypothesis.holds or hypothesis.on_steps for hypothesis in claim.hypotheses)
        for claim, promise in promises
        if promise.algorithm == "sampled runs"
    )
    return Coverage(runs, strongest("least squares"), runs is None and but_for_steps)
