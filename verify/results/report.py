"""What `report` returns, and what it finds for each document beyond the result of `check`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from theorems.linalg.numbers.arrays import Floats
from verify.results.check import Result
from verify.results.control import Control
from verify.results.display import Displayed
from verify.results.prediction import Prediction
from verify.results.proof import HandProof
from verify.results.records import Record
from verify.results.region import Regions
from verify.results.sampled_region import SampledRegions
from verify.results.simulation import Simulation

FORMAT = "tdverify-report/1"
FailureKind = Literal["input", "limit", "consistency"]

FULL = (
    "summary",
    "verdicts",
    "pictures",
    "runs",
    "regions",
    "control",
    "theorems",
    "quantities",
    "simulation",
    "model",
    "reproduction",
)
SHORT = ("model", "proof", "regions")
SECTIONS = (*FULL, "graph", "proof")


@dataclass(frozen=True)
class Origin(Record):
    """How a reader gets the same result from the command line."""

    argument: str
    overrides: tuple[str, ...]
    arithmetic: tuple[str, ...]
    advice: str = ""
    methods: tuple[str, ...] = ()


@dataclass(frozen=True)
class CrossCheck(Record):
    simulations: Sequence[Simulation] = ()
    methods: Sequence[str] = ()
    """The options that choose the method of each, or nothing for a rule that exists only in Python."""
    excuse: str = ""
    """Why there are none."""

    @property
    def verdict(self) -> str | None:
        """The worst."""
        found = {simulation.verdict for simulation in self.simulations}
        return next((verdict for verdict in ("disagrees", "inconclusive", "agrees") if verdict in found), None)


@dataclass(frozen=True, eq=False)
class Motion:
    """One method in floats: its eigenvalues on W, and some entries of θ at each time of its mean path."""

    eigenvalues: NDArray[np.complex128]
    times: Floats
    path: Floats
    entries: Sequence[int]
    """Which entry of θ each column of `path` is."""


@dataclass(frozen=True, eq=False)
class Sketch:
    motions: Mapping[str, Motion]
    """For the methods that update θ."""
    displaced: bool = False
    """Whether the paths start from θ₀ + 1, because they would stand still at θ₀."""
    excuse: str = ""
    """Why there are none."""


@dataclass(frozen=True)
class Findings(Record):
    """All that one document is composed from."""

    result: Result
    origin: Origin
    simulated: CrossCheck
    sketch: Sketch
    digest: str
    sections: Sequence[str] = FULL
    proof: HandProof | None = None
    regions: Sequence[Regions | SampledRegions] = ()
    runs: Prediction | str = ""
    """Or why there is no prediction."""
    control: Control | str = ""
    """Or why there is no result. It is empty for a model without action features."""


@dataclass(frozen=True)
class Reported(Record):
    """One model, with one target."""

    source: str
    title: str
    file: str
    headline: str
    digest: str
    simulation: str | None
    """The worst verdict of the cross-check. None if it was not run."""


@dataclass(frozen=True)
class Failure(Record):
    source: str
    kind: FailureKind
    message: str


@dataclass(frozen=True, repr=False)
class Report(Displayed, Record):
    """This is what `report` wrote, and which models failed."""

    format: str
    output: str
    """The file to open first: the index if there is one."""
    reports: tuple[Reported, ...]
    failures: tuple[Failure, ...]
    files: tuple[str, ...]
    """Every file that was written."""
    drift: tuple[str, ...] | None
    """With `compare=True`, the first difference in each file that has one."""
