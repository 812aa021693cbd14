"""What `check` says of the projected operator, and of updates that are kept within a ball or a box."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from theorems.mean.analysis import Analysis
from theorems.mean.fit import Fit
from verify.results.records import Record
from verify.results.values import Array, Enclosure, Value, value_of

if TYPE_CHECKING:
    from theorems.mean.rest_points import LocalStability, RestPoint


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


@dataclass(frozen=True)
class RestPointResult(Record):
    """A point at which the constrained mean update rests. If `dimension` is above 0, it is one of a continuum."""

    theta: Array
    stability: "LocalStability"
    dimension: int
    fixed_point: bool
    """Whether it solves Cθ + b = 0. Otherwise only the constraint holds θ there."""
    error: Value | None
    """The weighted squared error of the values at `theta`."""

    @classmethod
    def of(cls, point: "RestPoint", fit: Fit | None) -> "RestPointResult":
        error = None if fit is None else value_of(fit.error(point.theta))
        return cls(Array(point.theta), point.stability, point.dimension, point.fixed, error)


@dataclass(frozen=True)
class ConstraintResult(Record):
    """What is known of a method's `rest_points` as a whole."""

    set: str
    """As `within` takes it."""
    complete: bool
    reason: str | None
    """A clause that says why the list is not complete."""
    attracting: bool
    """Whether every constrained mean path is proved to tend to the rest points."""
    words: str = field(compare=False, repr=False)
