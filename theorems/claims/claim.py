"""A claim of the ledger: a source, a statement, hypotheses that are checked, and what follows for one model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from flint import fmpq

from theorems.linalg.numbers.arrays import magnitude

Status = Literal["verified", "applies", "does not apply", "undecided"]
Algorithm = Literal["sampled runs", "least squares"]
Mode = Literal["almost surely", "almost surely from almost every start", "in probability"]
"""How θ converges, the strongest first."""
Conclusion = str | tuple[str, ...]
"""A sentence, or its pieces with each `Proposed` figure apart."""


class Proposed(str):
    """A figure in a conclusion that is proved, but that floats proposed: another machine may find another."""


@dataclass(frozen=True)
class Hypothesis:
    """One condition of a theorem, and whether the model meets it."""

    text: str
    holds: bool | None
    """None if it could not be decided."""
    on_steps: bool = field(default=False, compare=False, repr=False)
    """Whether it is a condition on the step sizes, which the user can meet by choosing others."""


@dataclass(frozen=True)
class Promise:
    """What a claim says, where it applies, of one method's sampled runs or of its least-squares form."""

    subject: str
    """The method's key, or the paper whose rule it is."""
    algorithm: Algorithm
    mode: Mode
    citation: str
    """The source, short enough for a table."""


@dataclass(frozen=True)
class MachineProof:
    """The theorem of Theorems.v or RunTheorems.v that proves a claim in general, whatever its status here."""

    name: str
    leaves_out: str | None = None
    """The part of the claim that it does not prove."""

    def __str__(self) -> str:
        return self.name + (f", except for {self.leaves_out}" if self.leaves_out else "")


@dataclass(frozen=True)
class Claim:
    """*verified*: the conclusion was computed here. *applies*: the hypotheses were, and the conclusion is cited."""

    key: str
    source: str
    statement: str
    hypotheses: tuple[Hypothesis, ...]
    status: Status
    conclusion: str
    reductions: tuple[str, ...] = ()
    """How the model was brought into the claim's setting."""
    pieces: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """The conclusion, with each `Proposed` figure apart."""
    promise: Promise | None = field(default=None, compare=False, repr=False)
    machine_checked: MachineProof | None = None


def judge(
    key: str,
    source: str,
    statement: str,
    hypotheses: Sequence[Hypothesis],
    conclusion: str | Callable[[], Conclusion],
    *,
    computed: bool = False,
    reductions: Sequence[str] = (),
    promise: Promise | None = None,
    machine_checked: MachineProof | None = None,
) -> Claim:
    """Makes a claim, with the status that its hypotheses give it.

    `computed` says that the conclusion is worked out for this model, and not only cited. A conclusion that is given as
    a function is called only if every hypothesis holds.
    """
    failed = [hypothesis.text for hypothesis in hypotheses if hypothesis.holds is False]
    unknown = [hypothesis.text for hypothesis in hypotheses if hypothesis.holds is None]
    status: Status
    text: Conclusion
    if failed:
        status, text, reductions = "does not apply", f"This hypothesis fails: {failed[0]}.", ()
    elif unknown:
        status, text = "undecided", f"This hypothesis is undecided: {unknown[0]}."
    else:
        status = "verified" if computed else "applies"
        text = conclusion if isinstance(conclusion, str) else conclusion()
    pieces = (text,) if isinstance(text, str) else text
    return Claim(
        key=key,
        source=source,
        statement=statement,
        hypotheses=tuple(hypotheses),
        status=status,
        conclusion="".join(pieces),
        reductions=tuple(reductions),
        pieces=pieces,
        promise=promise,
        machine_checked=machine_checked,
    )


def at_most(value: fmpq) -> str:
    """Writes a non-negative value exactly if that takes under ten characters, and otherwise rounds it up."""
    if value.height_bits() < 64 and len(str(value)) < 10:
        return str(value)
    # log₁₀ 2 is 0.30103, so this keeps about four digits.
    exponent = magnitude(value) * 30103 // 100000 - 3
    digits = (value / fmpq(10) ** exponent).ceil()
    return f"{float(digits * fmpq(10) ** exponent):.6g}" if abs(exponent) < 200 else f"{digits}e{exponent}"
