"""What `check` says of the projected operator, and of updates that are kept within a ball or a box."""

from collections.abc import Mapping
from dataclasses import dataclass

from theorems.mean.analysis import Analysis
from verify.results.records import Record
from verify.results.values import Enclosure


@dataclass(frozen=True)
class ProjectionResult(Record):
    """The projected operator ΠT^(λ) of one method. A verdict of None is undecided."""

    modulus: Enclosure | None
    """Its norm on all value functions, weighted as the method weights the states."""
    contracts: bool | None
    """Whether that is below 1."""
    radius: Enclosure | None
    """The spectral radius of I + A⁻¹C, where A is the Gram matrix of the features."""
    fitted_stable: bool | None
    """Whether that is below 1, so that fitted value iteration converges from every start and for all rewards."""
    worst_ratio: Enclosure | None
    """The most that the fixed point's squared error can be, for any rewards, as a multiple of the least possible."""
    reasons: Mapping[str, str]
    """For each of the three numbers that is None, a clause that says why."""

    def __hash__(self) -> int:
        return hash((self.modulus, self.radius, self.worst_ratio))

    @classmethod
    def of(cls, analysis: Analysis, key: str) -> "ProjectionResult":
        from theorems.mean.projection import ProjectionFacts

        facts = ProjectionFacts(analysis, key)
        figures = {"modulus": facts.modulus, "radius": facts.radius, "worst_ratio": facts.worst_ratio}
        modulus, radius, worst_ratio = (x.bounds and Enclosure.of(*x.bounds) for x in figures.values())
        reasons = {name: figure.reason for name, figure in figures.items() if figure.reason}
        return cls(modulus, facts.modulus.below_one, radius, facts.radius.below_one, worst_ratio, reasons)
