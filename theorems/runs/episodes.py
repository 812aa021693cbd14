"""Decides one step under a time limit by whole episodes, so that the clock does not multiply the modes.

Episodes are independent, and each multiplies the weights by a matrix M. With Ψ(X) = E[MᵀXM], a step is mean-square
stable if some X ≻ 0 has X ≻ Ψ(X), and it is not if some X with a negative direction has that. Ψ is found by going back
one step for each tick of the limit, on modes that have no clock. Only the latest tick is ever held.
"""

from functools import cached_property

import numpy as np
from flint import fmpq

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Floats, Indices, nonzero, sum_by, to_float, to_floats
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve import krylov
from theorems.linalg.solve.threads import one_blas_thread
from theorems.linalg.spectra.definiteness import definiteness
from theorems.runs.effort import USUAL_BUDGET, Effort
from theorems.runs.float_witnesses import FloatChecker, WholeFloats
from theorems.runs.frames import Frame, space_entered_by
from theorems.runs.mean_equation import MeanEquation
from theorems.runs.modes import Modes, edges_taken, kinds_of, require_room
from theorems.runs.moment_map import MomentMap
from theorems.runs.moment_steps import Map
from theorems.runs.stepping import Stepper
from theorems.runs.unfolding import MAX_MODES, FirstSteps, TooManyModesError, unfold

_FEWEST_SWEEPS = 4
"""One round of the solver, its residual, and the check, which counts twice."""
_RESIDUAL = 0.5
"""Of X − Ψ(X) = I. Anything below 1 leaves the difference definite."""


def _episode_modes(stepper: Stepper, most: int) -> Modes | None:
    """Those of the start come first, and the last stands for the next episode. Raises TooManyModesError.

    None if there are more than `most`, or if the way an episode ends says anything of how the next begins.
    """
    model = stepper.model
    assert model.start is not None
    starts = np.flatnonzero(nonzero(model.start))
    first = FirstSteps(starts, np.zeros_like(starts), to_floats(model.start[starts]))
    found = unfold(stepper, first, stepper.remembered, most + 1, with_clock=False)
    if (count := len(found.time)) > most:
        return None
    matrices, form, kind = kinds_of(stepper, found.situations[found.source], found.edge)
    going_on = model.carries[found.edge]
    ending = np.flatnonzero(~going_on)
    ways, way = np.unique(found.source[ending] * len(matrices) + kind[ending], return_inverse=True)
    if (found.destination[ending] >= len(starts)).any():
        return None
    onward = sum_by(way * len(starts) + found.destination[ending], found.probability[ending], len(ways) * len(starts))
    chances = (onward := onward.reshape(-1, len(starts))).sum(axis=1)
    if (onward != chances[:, None] * model.start[starts]).any():
        return None

    def moves(of_those_going_on: Indices, of_the_ways_to_end: Indices) -> Indices:
        return np.append(of_those_going_on[going_on], of_the_ways_to_end)

    return Modes(
        start=np.append(found.start, 0),
        source=moves(found.source, ways // len(matrices)),
        destination=moves(found.destination, np.full(len(ways), count)),
        probability=moves(found.probability, chances),
        kind=moves(kind, ways % len(matrices)),
        matrices=matrices,
        form=form,
        time=np.zeros(count + 1, dtype=np.int64),
    )


class Episodes:
    """`modes` are those of `_episode_modes`, in a frame, and `mean` is the stable C there. The rule is proportional."""

    def __init__(self, modes: Modes, limit: int, mean: Floats) -> None:
        self.map, self.limit, self.effort = MomentMap(modes, modes.matrices), limit, Effort(USUAL_BUDGET)
        self._mean, self._checker = MeanEquation(mean), FloatChecker(self.map)
        self.sweep_work = limit * self.map.step_work // 2
        """Of going back over one episode. Its steps are cheaper than a solver's, which packs each result."""

    @classmethod
    def of(cls, stepper: Stepper, frame: Frame, mean: Block, most_unknowns: int) -> "Episodes | None":
        """None where episodes cannot be followed apart, or only past the limits. `frame` is that of the mean update."""
        model, size = stepper.model, frame.size
        if model.time_limit is None or len(stepper.places) > 1:
            return None
        try:
            require_room(stepper, edges_taken(model))
            modes = _episode_modes(stepper, min(2 * most_unknowns // (size * (size + 1)), MAX_MODES))
        except (TooManyModesError, InputError):
            # Without the clock, a rule may meet steps that no run takes, and divide by 0 there.
            return None
        # With θ alone, W holds the columns of a stable C, and so the frame. It is the frame if it is no larger.
        if modes is None or space_entered_by(modes.matrices, stepper.starting).rank != size:
            return None
        found = cls(modes.within(frame), model.time_limit, mean.floats())
        return found if _FEWEST_SWEEPS * found.sweep_work <= found.effort.budget else None

    @cached_property
    def _visits(self) -> Floats:
        """The expected number in one episode, for each mode."""
        total, here = np.zeros(self.map.count), self.map.modes.start
        for _ in range(self.limit):
            total += here
            here = np.append((self.map.arriving @ here[self.map.source])[:-1], 0)
        return total

    @property
    def first_guess(self) -> float:
        return self.map.typical_step(self._visits)

    def _beginnings(self, back: Map, after: Floats) -> Floats:
        """For each mode, E[MᵀXM] over an episode that begins there, where X is `after`."""
        self.effort.add(self.sweep_work)
        costs = np.tile(after, (self.map.count, 1, 1))
        for _ in range(self.limit):
            costs = back(costs)
            costs[-1] = after
        return costs

    @np.errstate(all="ignore")
    @one_blas_thread()
    def decide(self, step: fmpq) -> bool | None:
        """Whether the step is stable. None if floats prove neither, or not within the effort."""
        own, size, back = self.map, to_float(step), self.map.back(to_float(step))

        def apply(entries: Floats) -> Floats:
            images = self._beginnings(back, own.unpacked(entries)[0])
            return entries - own.packed(np.tensordot(own.modes.start, images, 1)[None])

        def precondition(entries: Floats) -> Floats:
            """For small steps, X − Ψ(X) is −α (CᵀX + XC) times the length of an episode."""
            summed = self._mean.solve(own.unpacked(entries)[0]) / (size * self._visits.sum())
            return entries + own.packed(summed[None])

        rounds = int(
            min((self.effort.budget - self.effort.spent) / self.sweep_work - _FEWEST_SWEEPS + 1, krylov.MOST_ROUNDS)
        )
        entries, residual = krylov.solve(apply, precondition, own.packed(np.eye(own.size)[None]), _RESIDUAL, rounds)
        if not (residual < 2 * _RESIDUAL and (above := self._checker.back_from_above(size))):
            return None
        whole = WholeFloats.near(own.unpacked(entries)[None])
        self.effort.add(self.sweep_work)
        if not self._checker.exceeds_their_mean(whole.floats[0, 0], self._beginnings(above, whole.floats[0, 0])):
            return None
        sign = definiteness(Block(whole[0][0]))
        return True if sign.definite else None if sign.semidefinite else False
