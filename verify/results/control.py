"""What `control` returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from theorems.control.analysis import ControlAnalysis, ControlVerdict, Finding
from theorems.control.fixed_points import PointKind, PointStability
from theorems.control.task import ControlTask
from theorems.linalg.numbers.arrays import Floats
from verify.models.model import Model
from verify.results.display import Plotted
from verify.results.records import ByName, Record
from verify.results.values import Exact, Value

FORMAT = "tdverify-control/1"

ProofKind: TypeAlias = Literal[
    "max-norm", "sector", "common", "s-procedure", "bounded", "ray", "cycle", "policy-graph", "stable-points"
]
RunEnding: TypeAlias = Literal["fixed-point", "grows", "proved-cycle", "cycle", "elsewhere"]
Weights: TypeAlias = tuple[Value, ...]
"""θ, within the span of the features. An entry is enclosed if it is irrational, or if the model is large."""
NamedPolicy: TypeAlias = tuple[str, ...]
"""The action in each state. Actions with equal features are taken equally often, and are joined by " or "."""


@dataclass(frozen=True)
class ControlPoint(Record):
    """A fixed point of the mean update, or one member of a set of them."""

    kind: PointKind
    theta: Weights
    stability: PointStability
    policy_count: int | None
    """How many representable policies meet there. None on a tie, if policies were not listed."""
    policies: tuple[NamedPolicy, ...]
    """Those policies, or the first few hundred. If they were not listed, one of them."""
    returns: tuple[Exact | None, ...]
    """The return of each of `policies`. None for a policy that may never end, with a discount of 1."""
    shared_tie: bool
    """Whether it slides on a tie that several states share, where one trajectory can settle elsewhere."""
    chatters: bool = field(compare=False, repr=False)
    """Whether only a blend of several policies' updates is 0 there, so that the greedy policy keeps changing."""


@dataclass(frozen=True)
class ControlDivergence(Record):
    """From `start` the weights grow without bound along `direction`, while `policies` are greedy in turn."""

    start: Weights
    direction: Weights
    rate: Value
    """μ. The flow grows like exp(μt), and fitted steps by the factor 1 + μ in each round of the policies."""
    policies: tuple[NamedPolicy, ...]
    fastest: bool
    """Whether floats show this to be the fastest mode there, so that a rounded start diverges too."""


@dataclass(frozen=True)
class CycleStep(Record):
    """A point of a batch method's cycle, with its greedy policy."""

    theta: Weights
    policy: NamedPolicy
    return_: Exact | None


@dataclass(frozen=True)
class ControlRun(Record):
    """One sampled run, in floats. It proves nothing."""

    start: tuple[float, ...]
    steps: int
    """Fewer than were asked for, if it overflowed. For a batch method, its iterations."""
    theta: tuple[float, ...]
    average: tuple[float, ...]
    """Of θ over the second half of the run. For a batch method it is the last θ."""
    ending: RunEnding
    nearest: int | None
    """The index of the listed fixed point that `average` is nearest to. None if there is none, or if the run grows."""
    distance: float | None
    """From that point: the largest difference in an action value, as a share of its largest value or reward."""
    times: tuple[int, ...] = field(compare=False, repr=False)
    path: Floats = field(compare=False, repr=False)
    """θ at each of the `times`."""


@dataclass(frozen=True)
class GreedyRegion:
    """With two weights, the angles of θ between which a policy is greedy."""

    low: float
    high: float
    policy: NamedPolicy
    return_: Exact | None


@dataclass(frozen=True, eq=False)
class Plane:
    """What the picture of one method is drawn from. It covers the square within `reach` of `centre`."""

    centre: Floats
    reach: float
    regions: Sequence[GreedyRegion]
    grid: Floats
    motion: Floats
    """How θ moves at each point of the `grid`."""
    run: ControlRun


@dataclass(frozen=True)
class ControlMethodResult(Record):
    """What is proved about one method."""

    verdict: ControlVerdict
    proof: ProofKind | None
    complete: bool
    """Whether every fixed point is listed, or lies in a listed set."""
    fixed_points: tuple[ControlPoint, ...]
    divergence: ControlDivergence | None
    cycle: tuple[CycleStep, ...] | None
    finding: Finding = field(compare=False, repr=False)
    """The method and the witnesses, in the coordinates of the span."""
    sampled: tuple[ControlRun, ...] = ()
    """If the verdict is undecided, a few runs from random starts."""

    def meets(self, wanted: str) -> bool:
        return meets(self.verdict, wanted)


def meets(verdict: str, wanted: str) -> bool:
    """Whether a claimed verdict is proved. Weights that converge are bounded too."""
    return wanted == verdict or (wanted, verdict) == ("bounded", "converges")


def has_plane(task: ControlTask) -> bool:
    """Whether there are two weights, with independent features."""
    return task.given_features.shape[1] == task.dimension == 2


@dataclass(frozen=True, repr=False)
class Control(Plotted, Record):
    """The verdict and the fixed points of each method, with the returns to hold them against."""

    format: str
    name: str
    states: tuple[str, ...]
    """Those that some policy reaches, in the order of each policy's actions."""
    rank: int
    """The number of independent features."""
    policies: int | None
    """How many policies the features can represent, or None if they were too many to list."""
    optimal_return: Exact | None
    """None if, with a discount of 1, an endless loop earns more and more."""
    best_return: Exact | None
    """That of the best policy that the features can represent, if it is known."""
    methods: ByName[ControlMethodResult]
    notes: tuple[str, ...]
    model: Model = field(compare=False)
    task: ControlTask = field(compare=False)
    analysis: ControlAnalysis = field(compare=False)
    plane_of: Callable[["Control", ControlMethodResult], Plane] = field(compare=False)
    """Works out a method's picture when one is wanted, since a renderer runs no analysis."""
