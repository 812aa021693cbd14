"""What sampled runs do in the cells of a sweep: the mean-square verdict and the final error, by batch and step."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from theorems.errors import LimitError
from theorems.mean.analysis import Analysis, analyze
from theorems.methods.rule import Rule
from theorems.model.schedule import Schedule
from theorems.runs.sampled import SampledRuns, require_runs
from verify.models.model import load
from verify.models.parse.raw import Raw
from verify.results.sweep import RunOutcome
from verify.searching.cells import Cells, failed
from verify.searching.executors import exact_work


@dataclass(frozen=True)
class RunGrid:
    """Runs of `steps` steps are followed with each batch, and for each of those with each choice of step sizes."""

    batches: Sequence[int | None]
    schedules: Sequence[Schedule]
    steps: int

    def __len__(self) -> int:
        return len(self.batches) * len(self.schedules)


def run_outcomes(cells: Cells, grid: RunGrid) -> list[tuple[RunOutcome, ...]]:
    """For each feature set, and within that for each method."""

    def of_one_set(features: Mapping[str, Raw]) -> Iterator[tuple[RunOutcome, ...]]:
        @cache
        def analysis() -> Analysis:
            return analyze(load(load(cells.model, **cells.changes), **features).problem(cells.target), rules={})

        for rule in cells.rules.values():
            yield tuple(outcome for batch in grid.batches for outcome in _with_batch(analysis, rule, batch, grid))

    with exact_work():
        return [outcomes for features in cells.feature_sets for outcomes in of_one_set(features)]


def _with_batch(analysis: Callable[[], Analysis], rule: Rule, batch: int | None, grid: RunGrid) -> list[RunOutcome]:
    try:
        require_runs(analysis().problem, batch)
        runs = SampledRuns(analysis(), rule, batch=batch)
        return [_outcome(runs, schedule, grid.steps) for schedule in grid.schedules]
    except Exception as error:
        return [RunOutcome(note=failed(error).note)] * len(grid.schedules)


def _outcome(runs: SampledRuns, schedule: Schedule, steps: int) -> RunOutcome:
    stable = None if schedule.exponent else runs.mean_square(schedule.scale).stable
    if runs.curves is None:
        return RunOutcome(stable, note=f"no curve: {runs.why_no_modes or 'the model defines no error'}.")
    try:
        return RunOutcome(stable, float(runs.curves.errors(schedule, [steps], quickly=True)[0]))
    except LimitError as error:
        return RunOutcome(stable, note=f"no curve: {error}")
