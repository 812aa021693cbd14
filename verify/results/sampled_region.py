"""What `region` returns for one parameter where it tries chosen values. Field names are the keys of its JSON.

No key here has the name of one that speaks of whole intervals in `Regions`, so neither can be read as the other.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction

from theorems.errors import InputError
from theorems.mean.regions import TraceVerdict
from theorems.mean.sampled_regions import PointVerdict
from verify.models.varying import ParametricModel
from verify.results.display import Plotted
from verify.results.records import ByName, Json, Record, to_json
from verify.results.region import ClaimVerdict, ErrorCurves, OfFamily
from verify.results.values import Exact

FORMAT = "tdverify-sampled-region/1"
PROVED = (
    "The verdict at each value tried is proved, and so is a change within each bracket. Between the values nothing "
    "else is: a verdict may change and change back, and a bracket may hold several changes."
)
Verdict = PointVerdict | TraceVerdict | ClaimVerdict


@dataclass(frozen=True)
class TriedValue(Record):
    """A value and the verdict that is proved at it, or else the reason why it has none."""

    value: Exact
    verdict: Verdict | None
    reason: str | None = None
    undecided: bool = False

    def to_json(self) -> dict[str, Json]:
        if self.verdict is None:
            return {"value": to_json(self.value), "reason": self.reason, "undecided": self.undecided}
        return {"value": to_json(self.value), **to_json(self.verdict)}


@dataclass(frozen=True)
class Bracket(Record):
    """Two values tried, whose verdicts differ in the keys `changes`. With `defined`, only one of them has a verdict."""

    low: Exact
    high: Exact
    changes: tuple[str, ...]


@dataclass(frozen=True)
class Samples(Record):
    """The values that were tried for one method, trace or claim, and the brackets among them, both ascending."""

    points: tuple[TriedValue, ...]
    brackets: tuple[Bracket, ...]

    def at(self, value: Fraction | int) -> Verdict | None:
        """The verdict at a value that was tried, or None if it has none there."""
        for point in self.points:
            if point.value == value:
                return point.verdict
        raise InputError(
            f"{value} was not tried, and nothing is proved between the values that were. Run `check` there."
        )


@dataclass(frozen=True)
class SampledRegions(Plotted, OfFamily):
    """The verdicts at chosen values of one parameter, and brackets within which they change."""

    format: str
    name: str
    target: str
    sampled: bool
    proved: str
    why_sampled: str | None
    """What stood in the way of exact regions. None if values were asked for."""
    parameter: str
    low: Exact
    high: Exact
    methods: ByName[Samples]
    traces: ByName[Samples]
    where: tuple[str, ...]
    claims: Samples | None
    """Whether all the claims in `where` hold."""
    family: ParametricModel = field(compare=False, repr=False)
    find_error_curves: Callable[[], ErrorCurves] = field(compare=False, repr=False)
    """The further work that only a picture needs."""

    @property
    def letter(self) -> str:
        return self.family.label(self.parameter)

    def latex(self) -> str:
        """A table for a paper."""
        return self._view.latex()

    @property
    def _varied(self) -> list[str]:
        return [self.parameter]
