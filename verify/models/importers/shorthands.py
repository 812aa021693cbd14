"""Writes out the policies and features that are described and not listed: functions, greedy policies, indicators."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import ZERO
from theorems.model.control import optimal_actions
from verify.models.parse.entries import EntryReader, as_vector, is_list, located, plain
from verify.models.parse.expressions import Expression
from verify.models.parse.raw import Document, Raw
from verify.models.parse.shapes import Names
from verify.models.parse.spec import DEFAULT_TARGET
from verify.models.schema import read_spec
from verify.support import limits

GREEDY_STATES = 5000
_WHEN_SOLVED = "at the discount first given"
_TIE_RULES = {"first": "go to the first action", "last": "go to the last action", "split": "are split evenly"}


@dataclass(frozen=True)
class Greedy:
    """The exactly optimal policy, which with probability `epsilon` takes a uniformly random action instead.

    Args:
        epsilon: The probability of a random action, from 0 to 1.
        ties: Among actions of equal value, the policy takes the "first" (as `argmax` does), the "last", or an even
            "split".

    Example:
        >>> import verify
        >>> model = verify.load("theta-2theta", behavior=verify.Greedy(epsilon=0.2, ties="last"))
        >>> model.behavior.astype(float).tolist()
        [[0.1, 0.9], [0.1, 0.9]]
    """

    epsilon: float | Fraction | str = 0
    ties: Literal["first", "last", "split"] = "first"


@dataclass(frozen=True)
class Indicators:
    """Features that are 0 or 1. `labels` gives each state one label for each factor; each label gets a feature."""

    labels: Raw
    """A function from the number of a state to its labels, or else one label for each state, in any container."""

    def _labels_of(self, states: Names) -> Iterable[Raw]:
        if callable(self.labels):
            return map(self.labels, range(len(states)))
        with located("aggregation"):
            groups = states.row(as_vector(list(self.labels) if isinstance(self.labels, str) else self.labels))
            for state, group in enumerate(groups):
                if group is None or group != group:
                    raise InputError(f"{states.at(state)} has no group. Give one for each state.")
        return ([group] for group in groups)

    def table(self, states: Names) -> NDArray[np.int8]:
        given = self._labels_of(states)
        rows = [tuple(row) if isinstance(row, Iterable) and not isinstance(row, str) else (row,) for row in given]
        if len(set(map(len, rows))) > 1:
            raise InputError("one_hot: every state must have the same number of factors.")
        factors = list(zip(*rows, strict=True))
        kinds = [_in_order(set(factor)) for factor in factors]
        limits.require_at_most(limits.FEATURES, sum(map(len, kinds)), "features")
        positions = ({label: position for position, label in enumerate(labels)} for labels in kinds)
        return np.hstack(
            [
                np.eye(len(at), dtype=np.int8)[[at[label] for label in factor]]
                for at, factor in zip(positions, factors, strict=True)
            ]
        )


def _in_order(labels: set[Raw]) -> list[Raw]:
    try:
        return sorted(labels)
    except TypeError:
        return sorted(labels, key=repr)


def aggregation(groups: Sequence[Hashable] | Mapping[Raw, Hashable] | Callable[[int], Hashable]) -> Indicators:
    """Describe features that have one indicator for each group of states, in the sorted order of the groups.

    Args:
        groups: The group of each state, in order or by name; or a function from the number of a state to its group.

    Returns:
        A value for `features` or `action_features`.

    Example:
        >>> import verify
        >>> model = verify.load("collision", features=verify.aggregation(lambda state: state // 4))
        >>> model.features[3:5].astype(int).tolist()
        [[1, 0], [0, 1]]
    """
    return Indicators((lambda state: [groups(state)]) if callable(groups) else groups)


def one_hot(factors: Callable[[int], Sequence[Hashable]] | None = None) -> Indicators:
    """Describe features that have one indicator for each state, or for each value of each factor of a state.

    Args:
        factors: A function from the number of a state to its factors, such as Taxi's `decode`. By default the state is
            its own only factor.

    Returns:
        A value for `features` or `action_features`.

    Example:
        >>> import verify
        >>> model = verify.load("collision", features=verify.one_hot(lambda state: divmod(state, 4)))
        >>> model.features[5].astype(int).tolist()
        [0, 1, 0, 1, 0, 0]
    """
    return Indicators(factors or (lambda state: [state]))


def tabulated(document: Document, names: Names, actions: int) -> dict[str, Raw]:
    """The document with its functions of the state called on every state's number."""
    document, states = dict(document), len(names)
    for key in ("features", "lambda", "interest", "discount", "weighting", "start"):
        if isinstance(value := document.get(key), Indicators):
            document[key] = value.table(names)
        elif callable(value):
            document[key] = [plain(value(state)) for state in range(states)]
    if isinstance(by_state := document.get("action_features"), Indicators):
        # Each action gets its own copy of the state's features.
        table = by_state.table(names)
        limits.require_at_most(limits.TABLE_ENTRIES, table.size * actions * actions, "entries in the table of features")
        document["action_features"] = np.einsum("sk,ab->sakb", table, np.eye(actions, dtype=np.int8)).reshape(
            states, actions, -1
        )
    elif callable(of_pair := document.get("action_features")):
        document["action_features"] = [[of_pair(state, action) for action in range(actions)] for state in range(states)]
    return document


def spelled_out(document: Document, states: int, actions: int) -> dict[str, Raw]:
    """The document with its functions called, those for policies too, and its greedy policies solved for."""
    document = {key: value for key, value in document.items() if value is not None}
    document = tabulated(document, Names.read("state", document.get("states"), states), actions)
    action_names = Names.read("action", document.get("actions"), actions)
    solver = _GreedySolver(document, states)

    def policy(raw: Raw, key: str) -> Raw:
        if isinstance(raw, str) and raw == "optimal" and raw not in action_names.labels:
            raw = Greedy()
        if isinstance(raw, Greedy):
            return solver.rows(raw, key)
        return [policy_row(raw(state)) for state in range(states)] if callable(raw) else raw

    for key in {"behavior", "target"} & set(document):
        document[key] = policy(document[key], key)
    if isinstance(document.get("targets"), Mapping):
        document["targets"] = {name: policy(raw, f"target {name}") for name, raw in document["targets"].items()}
    notes = document.get("notes", [])
    return document | {"notes": [*(notes if is_list(notes) else [notes]), *sorted(solver.notes)]}


def notes_that_outlast(notes: Sequence[str], changes: Document) -> tuple[str, ...]:
    """All but those that call a policy greedy, if it or what it was solved for is among the changed keys."""
    policies = ("behavior", "target") if "transitions" in changes else tuple(changes)
    outdated = tuple(f"The {key.removesuffix('s')} " for key in policies)
    return tuple(note for note in notes if not (note.startswith(outdated) and _WHEN_SOLVED in note))


def is_called_greedy(notes: Sequence[str], target: str) -> bool:
    """Whether the notes say that this target was solved for. They are all that a saved model keeps of that."""
    subjects = ("The target is ", f"The target {target} is ")
    return any(note.startswith(subjects) and _WHEN_SOLVED in note for note in notes)


def policy_row(choice: Raw) -> Raw:
    """An action index becomes a mapping, so that a list of them cannot be taken for one row of probabilities."""
    choice = plain(choice)
    return {choice: 1} if isinstance(choice, int | np.integer) else choice


class _GreedySolver:
    """Solves a document's decision process once, for all its greedy policies, and notes how ties were broken."""

    def __init__(self, document: Document, states: int) -> None:
        self.document, self.states = document, states
        self.notes: list[str] = []
        self.solved: tuple[list[list[str]], list[list[str]]] | None = None

    def _solve(self) -> tuple[list[list[str]], list[list[str]]]:
        """The available and the optimal actions of each state."""
        if self.states > GREEDY_STATES:
            raise LimitError(
                f"an exact optimal policy is limited to {GREEDY_STATES:,} states. Give the policy as an array."
            )
        if isinstance(criterion := self.document.get("criterion"), str) and criterion == "average":
            raise InputError("that needs a discount. With `criterion: average`, give the policy's actions.")
        keys = ("states", "actions", "transitions", "discount", "parameters", "rescale")
        shared = {key: self.document[key] for key in keys if key in self.document}
        uniform = dict.fromkeys(("behavior", "target", "weighting"), "uniform")
        spec = read_spec({**shared, **uniform, "features": np.ones(self.states, dtype=int)})
        model = spec.form.problem(spec, DEFAULT_TARGET).require_finite()
        # Truncation does not change what an action is worth.
        model = replace(model, edges=replace(model.edges, destination=model.edges.reached))
        available: list[list[str]] = [[] for _ in range(self.states)]
        optimal: list[list[str]] = [[] for _ in range(self.states)]
        for state, action in sorted(set(zip(model.edges.source.tolist(), model.edges.action.tolist(), strict=True))):
            available[model.origin[state]].append(model.actions[action])
        for state, action in zip(*optimal_actions(model), strict=True):
            optimal[model.origin[state]].append(model.actions[action])
        return available, optimal

    def rows(self, greedy: Greedy, key: str) -> list[dict[str, Raw]]:
        epsilon = EntryReader().numbers([greedy.epsilon], lambda _: f"{key}: epsilon")[0]
        if isinstance(epsilon, Expression) or not 0 <= epsilon <= 1 or greedy.ties not in _TIE_RULES:
            raise InputError(
                f"{key}: epsilon must lie between 0 and 1, and ties must be one of {', '.join(_TIE_RULES)}."
            )
        with located(f"{key}: solving for the optimal policy"):
            self.solved = self.solved or self._solve()
        rows = []
        for available, optimal in zip(*self.solved, strict=True):
            chosen = {"first": optimal[:1], "last": optimal[-1:], "split": optimal}[greedy.ties]
            rows.append(
                {
                    name: epsilon / len(available) + ((1 - epsilon) / len(chosen) if name in chosen else ZERO)
                    for name in available
                }
            )
        kind = f"ε-greedy with ε = {epsilon}" if epsilon else "exactly optimal"
        self.notes.append(
            f"The {key} is {kind} {_WHEN_SOLVED}. Ties {_TIE_RULES[greedy.ties]}; another rule may change the verdict."
        )
        return rows
