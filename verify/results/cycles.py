"""What `cycles` returns."""

from dataclasses import dataclass

from verify.results.display import Displayed
from verify.results.records import Record
from verify.results.traces import CycleResult, Walk
from verify.results.values import Exact

FORMAT = "tdverify-cycles/1"


@dataclass(frozen=True)
class TestedCycle(Record):
    """Every cycle here has positive probability, which is property (a) of Proposition 3.1 in Yu (2010)."""

    walk: Walk
    gain: Exact
    amplifying: bool
    """Property (b): the gain is above 1."""
    features: tuple[int, ...]
    """Those with property (c): one sign on the cycle, and not all zero."""
    proposition: CycleResult | None
    """The proposition's constants and side condition, if it applies."""


@dataclass(frozen=True)
class Cycles(Displayed, Record):
    """The cycles that were listed or tested, each with its gain."""

    format: str
    name: str
    cycles: tuple[TestedCycle, ...]
    complete: bool
    """False if the list was cut short, by the cap or by the limit on the search."""
    summary: str
