"""What a function under test is told about a step, and the making of that from a move of a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from flint import fmpq

from theorems.linalg.numbers.arrays import ONE, ZERO, Number, Numbers
from theorems.mean.quantities import Quantities
from theorems.methods.expression import attribute
from theorems.methods.step_fields import Step, all_fields
from theorems.methods.step_table import NO_EDGE, StepTable, exact_table
from theorems.model.finite import NO_ACTION, FiniteModel
from theorems.runs.moves import Moves
from verify.models.model import Model
from verify.simulation.engine.source import FRESH

_STEPS_AT_EACH_END = 3


@dataclass(frozen=True, kw_only=True)
class Transition(Step):
    """The step from Sₜ to Sₜ₊₁. It has the attributes of a rule's `step`, and also names and the ends of episodes.

    At the first step of a path, and after a truncation, `discount` is 0 and `previous_ratio` is 1. With action values
    a state is a pair of a state and an action, and `action` and `ratio` are those of the next pair.
    """

    state: str
    action: str | None
    next_state: str
    """The state that is bootstrapped from, even if the episode is then truncated."""
    terminated: bool
    truncated: bool
    action_features: Numbers | None = None
    """With action values, φ(Sₜ, a) in a row for each action that the state has."""
    next_action_features: Numbers | None = None
    """The same for Sₜ₊₁."""
    action_index: int | None = None
    """The row of Aₜ in `action_features`."""
    next_action_index: int | None = None
    """The row of Aₜ₊₁ in `next_action_features`."""

    def converted(self, convert: Callable[[Number], Number]) -> "Transition":
        """Return a copy in which every number and array has been converted.

        :meta private:
        """
        exact = {name: value for name, value in vars(self).items() if isinstance(value, fmpq | np.ndarray)}
        return replace(self, **{name: convert(value) for name, value in exact.items()})


class PathStep(NamedTuple):
    """The last step of a path: as the engine reads it, from the path's marked `edges`, and as an exact `transition`."""

    tables: StepTable
    edges: Sequence[int]
    transition: Transition


def tables_of(model: FiniteModel) -> StepTable:
    return exact_table(model, Quantities(model).exact_average_reward if model.criterion == "average" else ZERO)


class StepMaker:
    """Makes the exact steps of one target of a model."""

    by_interest = False
    """Whether a step's `weight` is the interest, and not 1."""

    def __init__(self, model: Model, target: str | None) -> None:
        self.problem = model.problem(target).require_finite("exact trajectories need a finite model")
        self.moves, self.tables = Moves(self.problem), tables_of(self.problem)
        self._transitions: dict[tuple[int, int, bool], Transition] = {}
        self.action_values = self.problem.form == "action values"
        if self.action_values:
            # The problem lacks the actions that the behaviour never takes, and a maximum needs those too.
            self._action_features = model.spec.form.evaluated(model.spec, model.spec.features)
            self._available = np.not_equal(model.rewards, np.array(None))

    def last_step(self, path: Sequence[int], step_size: Number, carries: bool) -> PathStep:
        """FRESH marks the edges of the path that have no past. `carries` says that the next step has one."""
        key = path[-1] % FRESH, NO_EDGE if path[-1] >= FRESH else path[-2] % FRESH, carries
        if key not in self._transitions:
            self._transitions[key] = self._transition(*key)
        return PathStep(self.tables, path, replace(self._transitions[key], step_size=step_size, time=len(path)))

    def _transition(self, edge: int, previous: int, carries: bool) -> Transition:
        """With a step size of 0. `previous` is the edge before, or NO_EDGE."""
        model, edges = self.problem, self.problem.edges

        def read(name: str) -> object:
            column = self.tables.read(attribute(name), np.array([edge]), np.array([previous]))
            return column[0] if np.ndim(column) else column

        values = all_fields(
            read, step_size=ZERO, time=1, one=ONE, by_interest=self.by_interest, action_values=self.action_values
        )
        if self.action_values:
            values["action_features"], values["action_index"] = self._actions(edges.source[edge])
            values["next_action_features"], values["next_action_index"] = self._actions(edges.reached[edge])
        return Transition(
            state=model.states[edges.source[edge]],
            action=None if edges.action[edge] == NO_ACTION else model.actions[edges.action[edge]],
            next_state=model.states[edges.reached[edge]],
            terminated=bool(edges.terminal[edge]),
            truncated=not (carries or edges.terminal[edge]),
            **values,
        )

    def _actions(self, pair: int) -> tuple[Numbers, int]:
        """The features of all the actions in the state of a pair, and the row of the pair's own action."""
        state, action = divmod(int(self.problem.origin[pair]), len(self.problem.actions))
        available = self._available[state]
        return np.asarray(self._action_features[state])[available], int(available[:action].sum())


def path_text(path: Sequence[Transition]) -> str:
    """Such as "A –left→ B –right→ C". Of a long path it has the two ends."""
    if len(path) > 3 * _STEPS_AT_EACH_END:
        return f"{path_text(path[:_STEPS_AT_EACH_END])} … {path_text(path[-_STEPS_AT_EACH_END:])}"
    text = path[0].state
    for step, following in zip(path, [*path[1:], None], strict=True):
        text += f" –{step.action}→ " if step.action and not step.action_values else " → "
        text += f"(terminated) {step.next_state}" if step.terminated else step.next_state
        if step.truncated:
            text += " (truncated)" + (f" {following.state}" if following else "")
    return text
