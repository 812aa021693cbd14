"""What `recheck` returns."""

from dataclasses import dataclass, field
from typing import ClassVar

from verify.results.display import Displayed
from verify.results.records import Json, Record, fields_to_json

FORMAT = "tdverify-recheck/1"


@dataclass(frozen=True)
class Recheck(Displayed, Record):
    """The checker's verdict. A false certificate has a `reason`, and none of its claims counts as verified."""

    format: ClassVar[str] = FORMAT
    valid: bool
    reason: str | None
    fingerprint: str
    problem: str
    rules: tuple[str, ...]
    """For each method a heading, and then its equations, one to a line."""
    verified: tuple[str, ...]
    uncertified: tuple[str, ...]
    of_another_model: bool = field(default=False, compare=False, repr=False)

    def __bool__(self) -> bool:
        """So that `assert recheck(...)` cannot pass a false certificate."""
        return self.valid

    def to_json(self) -> dict[str, Json]:
        return {"format": FORMAT, **fields_to_json(self)}


@dataclass(frozen=True, repr=False)
class ProofRecheck(Recheck):
    """Coq's verdict. Each line of `verified` begins with its theorem's name, and `rules` are the file's own."""
