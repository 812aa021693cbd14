"""`simulate` for the methods of control, whose runs are held against what `control` proves."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from theorems.control.analysis import ControlAnalysis, require_suited
from theorems.control.methods import ControlMethod
from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import Floats
from theorems.model.schedule import Schedule
from verify.commands.control_results import method_result
from verify.models.control import control_task
from verify.models.model import Model
from verify.models.parse.given_numbers import checked_floats
from verify.models.parse.raw import Raw
from verify.results.control_simulation import FORMAT, ControlSimulation
from verify.simulation.control_runs import MOST_BATCH_WEIGHTS, ControlRunner, usual_start
from verify.simulation.crosschecks.control_check import overall, update_check
from verify.simulation.engine.running import Crew
from verify.simulation.engine.settings import read_entries
from verify.support.spelling import option

_MOST_STORED_WEIGHTS = 100_000
"""The runs times the weights. Each run keeps a few hundred snapshots."""


class ControlRequest(NamedTuple):
    """What the user asked for. None leaves a choice to the simulation."""

    method: ControlMethod
    steps: int | None
    runs: int
    seed: int
    schedule: Schedule | None
    initial: Raw
    resolution: float


def simulate_control(model: Model, request: ControlRequest, crew: Crew) -> ControlSimulation:
    task, method = control_task(model), request.method
    require_suited(task, method)
    width, is_batch = task.given_features.shape[1], method.update != "incremental"
    if is_batch and request.schedule is not None:
        raise InputError(f"{option('step_sizes')}: {method.key} solves a least-squares problem, and takes no steps.")
    if is_batch and width > MOST_BATCH_WEIGHTS:
        raise LimitError(
            f"{method.key} is simulated with at most {MOST_BATCH_WEIGHTS:,} weights, and there are {width:,}."
        )
    if request.runs * width > _MOST_STORED_WEIGHTS:
        raise LimitError(f"runs: with {width:,} weights the limit is {_MOST_STORED_WEIGHTS // width:,}.")
    given = _read_start(request.initial, width)

    crew.announce(f"Deciding {method.key}")
    analysis = ControlAnalysis(task)
    found = method_result(analysis, analysis.decide(method))
    runner = ControlRunner(task, found, request.seed, crew)
    start, note = usual_start(task, found) if given is None else (given, "")
    steps = request.steps or runner.usual_steps
    schedule = request.schedule or runner.usual_schedule(steps)
    runs = runner.runs([start] * request.runs, steps, schedule, request.resolution)
    check = update_check(runner, steps, request.resolution)
    verdict, reason = overall(found, runs, check)
    notes = [note, "Each step draws its pair afresh, by the model's weighting." if task.weighting is not None else ""]
    if verdict == "agrees" and any(
        found.fixed_points[run.nearest].shared_tie for run in runs if run.nearest is not None
    ):
        notes.append(
            "Several states share the tie on which θ slides. One trajectory can then settle a little way off the "
            "point, however small its steps are."
        )
    return ControlSimulation(
        format=FORMAT,
        model=model.name,
        method=method.key,
        verdict=verdict,
        reason=reason,
        steps=steps,
        seed=request.seed,
        step_sizes=None if is_batch else str(schedule),
        notes=tuple(filter(None, notes)),
        prediction=found,
        runs=runs,
        update_check=check,
    )


def _read_start(initial: Raw, width: int) -> Floats | None:
    if initial is not None and (not isinstance(initial, Mapping) or set(initial) - {"theta"}):
        raise InputError("initial: a method of control has only theta to start. Give that, as in theta=1,0.")
    if not initial:
        return None
    return np.array(checked_floats(read_entries(initial["theta"], "initial theta", (width,)), "θ₀"))
