"""What `methods` returns."""

from collections.abc import Mapping
from dataclasses import dataclass

from verify.results.display import Displayed
from verify.results.records import ByName, Record
from verify.results.values import Exact


@dataclass(frozen=True)
class MethodSummary(Record):
    title: str
    summary: str
    parameters: Mapping[str, Exact]
    """With their defaults."""
    takes_interest: bool
    """Whether `interest=yes` can weight its updates."""
    criteria: tuple[str, ...]
    source: str


class MethodList(Displayed, ByName[MethodSummary]):
    """The built-in methods, by name."""
