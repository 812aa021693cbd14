"""What `search` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from theorems.methods.notation import RuleReading
from verify.models.model import Model
from verify.results.check import Result
from verify.results.display import Displayed
from verify.results.records import Json, Record, fields_to_json

if TYPE_CHECKING:
    from verify.results.control import Control

FORMAT = "tdverify-search/1"


@dataclass(frozen=True)
class Covered(Record):
    """The work done on the models of one size."""

    states: int
    actions: int
    features: int
    screened: int
    """Random draws that went through the float screen. Some may be the same model."""
    checked: int
    exhaustive: bool
    """Whether exact arithmetic ruled out every model of this size that can be made of the search's numbers."""


@dataclass(frozen=True, repr=False)
class Search(Displayed, Record):
    """What a search found and how much it covered. It is true if it found a model."""

    format: str
    claims: tuple[str, ...]
    family: str
    """The models that were searched, in words."""
    varied: tuple[str, ...]
    """For a fixed model, the keys that were searched."""
    seed: int
    found: bool
    finished: bool
    """False if the time ran out first. Only a finished search is sure to repeat with its seed."""
    exhaustive: bool
    """Whether none was found, and every size was exhausted."""
    covered: tuple[Covered, ...]
    model: Model | None = field(compare=False)
    result: "Result | Control | None" = field(compare=False)
    """The check of `model`, for the methods of the claims. For claims about control, the result of `control`."""
    readings: tuple[RuleReading, ...] = field(default=(), kw_only=True)
    """The equations that were read from any rules of your own."""
    ignores: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    """For each method whose mean update holds only for small steps, what that leaves out of account."""

    def __bool__(self) -> bool:
        return self.found

    def to_json(self) -> dict[str, Json]:
        return fields_to_json(self) | {"model": None if self.model is None else self.model.to_dict()}
