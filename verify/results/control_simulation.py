"""What `simulate` returns for a method of control."""

from dataclasses import dataclass
from typing import Literal

from verify.results.control import ControlMethodResult, ControlRun
from verify.results.display import Plotted
from verify.results.records import Record
from verify.results.simulation import Verdict

FORMAT = "tdverify-control-simulation/1"


@dataclass(frozen=True)
class UpdateCheck(Record):
    """Whether the sampled updates at one frozen θ average to the exact mean update."""

    verdict: Verdict | Literal["skipped"]
    reason: str
    within: float | None = None
    """If it agrees, the difference plus six standard errors, as a share of the largest entry of the mean update."""


@dataclass(frozen=True, repr=False)
class ControlSimulation(Plotted, Record):
    """Sampled runs of a method of control, held against what `control` proves."""

    format: str
    model: str
    method: str
    verdict: Verdict
    reason: str
    steps: int
    """Of each run. For a batch method, that is the size of its data."""
    seed: int
    step_sizes: str | None
    """None for a batch method."""
    notes: tuple[str, ...]
    prediction: ControlMethodResult
    runs: tuple[ControlRun, ...]
    update_check: UpdateCheck
