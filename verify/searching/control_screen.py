"""The float screen for claims about control, which tries every policy of many small candidates at once.

It looks only for what is plain to see: a growing mode within a cone, stable points off the ties, and short cycles. As
with any screen, a mistake can lose a model but never give a false one. The symbols are those of `theorems.control`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from theorems.control.methods import ControlMethod
from theorems.linalg.numbers.arrays import Floats, Indices, Mask
from theorems.search.replay import Choices
from verify.models.parse.given_numbers import exact_number
from verify.searching.control import ControlFamily
from verify.searching.families import CandidateFamily

_MOST_POLICIES, _WORK_PER_POLICY = 32, 5000
_CLEAR, _RIDGE = 1e-7, 1e-13
_ROUND, _ROUNDS = 12, 5
"""Fitted steps are compared a round apart, which shows every cycle whose length divides that."""


class _Tasks(NamedTuple):
    """Many candidates. The axes are the candidate, the state, the action, and the next state or the feature."""

    transitions: Floats
    reward: Floats
    features: Floats
    behavior: Floats
    discount: Floats


@dataclass(frozen=True, eq=False)
class ControlScreen:
    family: CandidateFamily
    claims: Sequence[tuple[ControlMethod, str]]
    complete: bool = True

    @property
    def slots(self) -> list[int]:
        return list(range(len(self.family.grids)))

    @property
    def work(self) -> int:
        return _WORK_PER_POLICY * self.family.shape.actions**self.family.shape.states

    def passed(self, choices: Choices, pools: Choices | None = None) -> Mask:
        options = choices if pools is None else np.take_along_axis(pools, choices, axis=1)
        passed = np.ones(options.shape[1], dtype=bool)
        with np.errstate(all="ignore"):
            for method, wanted in self.claims:
                passed[passed] = _seems(self._tasks(options[:, passed]), method, wanted)
        return passed

    def _tasks(self, options: Choices) -> _Tasks:
        (states, actions, width), count = self.family.shape, options.shape[1]
        pairs, discount = (count, states, actions), self.family.limits.fixed.get("discount", 0)
        tasks = _Tasks(
            transitions=np.zeros((*pairs, states)),
            reward=np.zeros(pairs),
            features=np.zeros((*pairs, width)),
            behavior=np.full(pairs, 1 / actions),
            discount=np.full(count, float(exact_number(discount, "discount"))),
        )
        for (slot, grid), row in zip(self.family.grids.items(), options, strict=True):
            part = getattr(tasks, slot.key)[(slice(None), *(at for _, at in slot.place))]
            part[...] = grid.floats[row].reshape(part.shape)
        return tasks


def control_screen(family: CandidateFamily, claims: Sequence[tuple[ControlMethod, str]]) -> ControlScreen | None:
    """None for the variations of a fixed model, and where the policies are many."""
    few = family.shape.actions**family.shape.states <= _MOST_POLICIES
    return ControlScreen(family, claims) if few and isinstance(family, ControlFamily) else None


def _solved(matrices: Floats, right: Floats) -> Floats:
    """One singular matrix must not stop the batch, so each is moved by a tiny amount that no fraction undoes."""
    size = matrices.shape[-1]
    nudge = _RIDGE * np.sqrt(np.arange(2, size + 2)) * (1 + np.abs(matrices).max(axis=(-1, -2), keepdims=True))
    return np.linalg.solve(matrices + nudge * np.eye(size), right)


def _seems(tasks: _Tasks, method: ControlMethod, wanted: str) -> Mask:
    """Which candidates seem to have the verdict. The second axis of each array here is the policy."""
    _, states, actions, width = tasks.features.shape
    policies = np.array(list(product(range(actions), repeat=states)))
    taken, epsilon = np.eye(actions)[policies], float(method.epsilon or 0)
    exploring = taken * (1 - epsilon) + epsilon / actions
    behavior = tasks.behavior[:, None] if method.epsilon is None else exploring[None]
    chain = (behavior[..., None] * tasks.transitions[:, None]).sum(axis=3).swapaxes(-1, -2)
    law = _solved(np.eye(states) - chain + 1, np.ones((*chain.shape[:-1], 1)))
    weighted = (law * behavior)[..., None] * tasks.features[:, None]
    gram = np.einsum("npsak,nsal->npkl", weighted, tasks.features)
    onward = np.einsum("npsak,nsat->npkt", weighted, tasks.transitions) * tasks.discount[:, None, None, None]
    offset = np.einsum("npsak,nsa->npk", weighted, tasks.reward)[..., None]
    matrix = onward @ np.einsum("psa,nsak->npsk", exploring if method.on_policy else taken, tasks.features) - gram
    valid = (law > _CLEAR).all(axis=(1, 2, 3)) & (np.linalg.det(gram[:, 0]) > _CLEAR**2)
    walls = np.einsum("psa,nsak->npsk", taken, tasks.features)[:, :, :, None] - tasks.features[:, None]
    walls = walls.reshape(*matrix.shape[:2], states * actions, width)

    def within(points: Floats) -> Mask:
        """Whether each column is strictly within its policy's cone. Equal features make no wall."""
        return ((walls @ points > _CLEAR) | ~walls.any(axis=-1, keepdims=True)).all(axis=2)

    points = _solved(matrix, -offset)
    stable, diverges = within(points)[..., 0], np.zeros(len(valid), dtype=bool)
    cycles = diverges
    if method.update == "solved":
        cycles = _has_cycle(_greedy(tasks, points[..., 0]))
    else:
        fitted = method.update == "fitted"
        rates, modes = np.linalg.eig(_solved(gram, matrix) if fitted else matrix)
        stable &= (np.abs(1 + rates) < 1 if fitted else rates.real < 0).all(axis=-1)
        growing = (rates.imag == 0) & (rates.real > _CLEAR)
        diverges = (growing & (within(modes.real) | within(-modes.real))).any(axis=(1, 2))
        if fitted:
            grows, cycles = _fitted_fates(tasks, _solved(gram, onward)[:, 0], _solved(gram, offset)[:, 0, :, 0])
            diverges = diverges | grows
    # Two policies that differ only between equal features have the same point.
    first = np.where(stable[..., None], points[..., 0], np.nan)
    several = (np.fmax.reduce(first, axis=1) - np.fmin.reduce(first, axis=1) > _CLEAR).any(axis=-1)
    for verdict, seen in (("diverges", diverges), ("cycles", cycles), ("several-limits", several)):
        if verdict == wanted:
            return valid & seen
        valid &= ~seen
    return valid


def _greedy(tasks: _Tasks, points: Floats) -> Indices:
    """The number of the policy that is greedy at each of a candidate's points."""
    _, states, actions, _ = tasks.features.shape
    best = np.einsum("nsak,npk->npsa", tasks.features, points).argmax(axis=-1)
    return best @ actions ** np.arange(states)[::-1]


def _has_cycle(successors: Indices) -> Mask:
    """After as many steps as there are policies, each path is on a cycle or at rest."""
    reached = successors
    for _ in range(successors.shape[1]):
        reached = np.take_along_axis(successors, reached, axis=1)
    return (np.take_along_axis(successors, reached, axis=1) != reached).any(axis=1)


def _fitted_fates(tasks: _Tasks, onward: Floats, offset: Floats) -> tuple[Mask, Mask]:
    """Whether x ← A⁻¹(b + Bm(x)) seems to grow from one of two starts, and whether it seems to cycle."""
    start = np.sqrt(np.arange(1, offset.shape[1] + 1))
    path = [np.broadcast_to([start, -start], (len(offset), 2, len(start)))]
    for _ in range(_ROUND * _ROUNDS):
        largest = np.einsum("nsak,npk->npsa", tasks.features, path[-1]).max(axis=-1)
        path.append(offset[:, None] + largest @ onward.swapaxes(1, 2))
    last, earlier, earliest = (path[-1 - rounds * _ROUND] for rounds in range(3))
    change, before, size = (np.abs(x).max(axis=-1) for x in (last - earlier, earlier - earliest, last))
    grows = (change > 1.1 * before) & (size > 100)
    cycles = (change < 0.01 * np.abs(last - path[-2]).max(axis=-1)) & (_greedy(tasks, last) != _greedy(tasks, path[-2]))
    return grows.any(axis=1), cycles.any(axis=1)
