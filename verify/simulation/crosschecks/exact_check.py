"""The first cross-check: the update code, averaged over every path in fractions, against the exact expectation."""

from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

import numpy as np
from flint import fmpq

from theorems.linalg.numbers.arrays import ONE, Number, Numbers, filled, nonzero, vector
from theorems.methods.step_table import StepTable
from theorems.runs.finite_time import FiniteTime
from theorems.runs.moves import Moves, Place
from verify.results.simulation import ExactCheck
from verify.simulation.engine.arithmetic import Fractions
from verify.simulation.engine.learner import Algorithm, Learner
from verify.simulation.engine.method import Method
from verify.simulation.engine.source import FRESH

_MULTIPLICATIONS = 300_000
_STEP_OVERHEAD = 150
_PATIENCE, _MOST_RESTARTS = 5, 20
_LONGEST, _SHORTEST, _WANTED = 8, 2, 3


class _WeightedPath(NamedTuple):
    """A path with its probability and its learner. `mark` is FRESH if the next step has no past."""

    learner: Learner
    place: Place
    probability: Number
    edges: list[int]
    mark: int


def exact_check(moves: Moves, tables: StepTable, algorithm: Algorithm) -> ExactCheck:
    """Compare the two for a linear rule. Clipping and projection are left out, for they have no closed-form mean.

    The weights are correlated with the traces, so their mean is not a function of C and b. The update is therefore
    applied to the same fixed weights at every step, as in eq. 39 of Yu (2010).
    """
    model, method = moves.model, replace(algorithm.method, clip=None, within=None, fitted=False)
    starts, horizon, paths = _affordable(moves, replace(method, depth=None).work(model.feature_count))
    if horizon < _SHORTEST:
        return ExactCheck("skipped", f"Even {_SHORTEST} steps from one state are too much work in fractions.")
    probe = vector(fmpq(index + 2, 2 * index + 3) for index in range(method.size(model.feature_count)))
    first = algorithm.estimate if method.least_squares else probe[None]
    root = Learner(replace(algorithm, method=method, estimate=first, traces={}), Fractions())
    start = dict.fromkeys(starts, ONE / len(starts))
    expectation = FiniteTime(moves, tables, method.rule.bound(model.form, model.criterion))
    increments = expectation.increments(start, horizon, method.depth)
    sizes = root.arithmetic.step_sizes(algorithm.schedule, 0, horizon)

    expected = first
    walks = [_WeightedPath(root, place, chance, [], FRESH) for place, chance in start.items()]
    for step, (size, increment) in enumerate(zip(sizes, increments, strict=True), 1):
        walks, average = _one_step_longer(walks, moves, tables)
        if method.least_squares:
            expected = expected * (1 - size) + increment * size
        else:
            expected = first + increment @ vector([*probe, ONE]) * size
        if not (average == expected).all():
            reason = f"At step {step} the update code's mean over all paths differs from the exact expectation."
            return ExactCheck("different", reason, horizon, paths)
    return ExactCheck("equal", _reason(algorithm.method, starts, model.size, horizon, paths), horizon, paths)


def _one_step_longer(
    walks: list[_WeightedPath], moves: Moves, tables: StepTable
) -> tuple[list[_WeightedPath], Numbers]:
    """Every continuation of the paths, and the mean of the estimate after that step."""
    longer, average = [], filled(walks[0].learner.estimate.shape)
    for walk in walks:
        for move in moves.leaving(walk.place):
            learner, edges = walk.learner.branch(), [*walk.edges, move.edge + walk.mark]
            learner.step(tables, edges)
            probability = walk.probability * move.probability
            average += learner.estimate * probability
            if not learner.method.least_squares:
                learner.reset_estimate()
            longer.append(_WeightedPath(learner, move.place, probability, edges, 0 if move.carries else FRESH))
    return longer, average


def _reason(method: Method, starts: list[Place], states: int, horizon: int, paths: int) -> str:
    origin = "every state" if len(starts) == states else f"{len(starts):,} of the {states:,} states"
    if starts[0].clock:
        origin += " just before the time limit"
    what = "C and b" if method.least_squares else "the update of a fixed θ"
    plain = f", without the {'clipping' if method.clip else 'projection'}" if method.clip or method.within else ""
    return (
        f"Over all {paths:,} paths of {horizon} steps from {origin}, in fractions{plain}, the mean of {what} equals "
        "the finite-time expectation."
    )


def _affordable(moves: Moves, work: int) -> tuple[list[Place], int, int]:
    """As many start states as allow a useful horizon, that horizon, and the number of paths.

    The paths meet the time limit, unless the restarts there make them too many.
    """
    model, visited = moves.model, np.flatnonzero(moves.model.visited)
    lengths = [value.height_bits() for part in (model.flow, model.features[0]) for value in part.flat[:200]]
    budget = _MULTIPLICATIONS / ((work + _STEP_OVERHEAD) * (1 + max(lengths) / 500))
    counts = [min(len(visited), 64) >> halvings for halvings in range(min(len(visited), 64).bit_length())]
    restarts = int(nonzero(model.start).sum()) if model.time_limit and model.start is not None else 0
    for clock, count in product(dict.fromkeys([moves.late_clock if restarts <= _MOST_RESTARTS else 0, 0]), counts):
        states = visited[np.linspace(0, len(visited) - 1, count).astype(int)]
        starts, horizon, paths, steps = [Place(state, clock) for state in states.tolist()], 0, 0, 0
        for longer in islice(moves.path_counts(starts), _LONGEST):
            essential = count == 1 and horizon < _WANTED
            if (steps := steps + longer) > budget * (_PATIENCE if essential else 1):
                break
            horizon, paths = horizon + 1, longer
        if horizon >= _WANTED:
            break
    return starts, horizon, paths
