"""What `methods` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from verify.results.display import Displayed
from verify.results.values import Exact, to_json


@dataclass(frozen=True)
class MethodSummary:
    title: str
    summary: str
    parameters: Mapping[str, Exact]
    """With their defaults."""
    takes_interest: bool
    """Whether `interest=yes` can weight its updates."""
    criteria: tuple[str, ...]
    source: str


class MethodList(Displayed, dict[str, MethodSummary]):
    """The built-in methods, by name."""

    def to_dict(self) -> dict[str, Any]:
        return to_json(self)
