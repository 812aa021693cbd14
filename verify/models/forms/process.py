"""Defines the form of a decision process, which has transitions, and policies over their actions."""

from dataclasses import dataclass, field, replace

import numpy as np

from theorems.errors import InputError
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import Mask, Numbers, nonzero, occurring, sum_by
from theorems.model.finite import FiniteModel
from verify.models import saving
from verify.models.build.binding import Binder
from verify.models.build.processes import from_process
from verify.models.forms.finite import FiniteForm
from verify.models.parse.entries import EntryReader
from verify.models.parse.features import features_given, is_one_hot, state_count
from verify.models.parse.policies import read_policy, read_targets
from verify.models.parse.raw import Document, Raw
from verify.models.parse.shapes import Names, Triples, required
from verify.models.parse.spec import POLICY_KEYS, Spec
from verify.models.parse.tables import as_table
from verify.models.parse.transitions import (
    NO_STATE,
    Transitions,
    columns_of,
    names_in,
    read_transitions,
    require_no_stray_state,
)


@dataclass(frozen=True, eq=False)
class DecisionProcess(FiniteForm):
    """A model that is given as transitions under actions, with policies."""

    MARK = "transitions"
    KEYS = (*POLICY_KEYS, "transitions", "actions", "behavior", "target", "action_features")

    transitions: Transitions
    actions: Names = field()

    @classmethod
    def read(cls, document: Document, reader: EntryReader) -> tuple[Names, "DecisionProcess", Numbers]:
        key, raw_features = features_given(document)
        columns = columns_of(document["transitions"])
        is_table = as_table(document["transitions"]) is not None
        # One-hot features do not say how many states there are, so the transitions must.
        gathered = is_table or is_one_hot(raw_features)
        states = names_in(
            "state", document, [columns["state"], columns["next"]], gathered, lambda: state_count(raw_features)
        )
        if gathered and not is_table and "states" not in document:
            require_no_stray_state(states, columns, document.get("start"))
        actions = names_in("action", document, [columns["action"]], is_table)
        try:
            transitions = read_transitions(columns, states, actions, reader)
        except InputError as error:
            if "states" in document or gathered or "there is no state" not in str(error):
                raise
            raise InputError(f"{error} (`{key}` has {len(states)} rows, one for each state.)") from None
        pairs = np.sort(transitions.state * len(actions) + transitions.action)
        available = pairs[np.diff(pairs, prepend=-1) > 0]

        def policy(raw: Raw, key: str) -> Triples:
            return read_policy(raw, key, states, actions, available, reader)

        if len(occurring(transitions.state)) == len(available):
            # With one action in each state there is only one policy.
            document = {"behavior": "uniform", **({} if "targets" in document else {"target": "uniform"}), **document}
        behavior = required(document, "behavior", "Give `uniform`, or a row of action probabilities for each state.")
        behavior = policy(behavior, "behavior")
        is_for_control = key == "action_features" and not {"target", "targets"} & set(document)
        targets = {} if is_for_control else read_targets(document, "target", policy)
        features = cls.features_in(document, states, actions, reader)
        return states, cls(behavior, targets, transitions, actions), features

    def edges(self, binder: Binder, target: Triples, key: str) -> FiniteModel:
        return from_process(binder, self.transitions, self.actions, self.behavior, target, key)

    @property
    def needs_discount(self) -> bool:
        return not (self.transitions.has_discount | self.transitions.terminal).all()

    @property
    def has_episodes(self) -> bool:
        return bool((self.transitions.terminal | self.transitions.truncated).any())

    def live_states(self, states: Names) -> Mask:
        return np.bincount(self.transitions.state, minlength=len(states)) > 0

    def with_discount(self, spec: Spec, discount: Numbers) -> Spec:
        """The spec with a new discount for each state.

        A row's own discount takes precedence. But if every row has the same one, or 0, that is taken to be the model's.
        """
        rows = self.transitions
        if not rows.has_discount.any() or not (continuing := self._continuing_rows(spec)).any():
            return replace(spec, discount=discount)
        if not rows.has_discount[continuing].all():
            return replace(spec, discount=discount)
        own = rows.discount[continuing & nonzero(rows.discount)]
        if len(own) and (own != own[0]).any():
            raise InputError(
                "discount: the rows of `transitions` have discounts of their own, which differ, so there is no one "
                "discount to change. Write them in terms of a name under `parameters`, and set or vary that."
            )
        kept = rows.has_discount & (rows.terminal | (rows.discount != (own[0] if len(own) else 0)))
        return replace(spec, discount=discount, form=replace(self, transitions=replace(rows, has_discount=kept)))

    def _continuing_rows(self, spec: Spec) -> Mask:
        """The rows that can happen and are not terminal. For state values, only those that some target takes."""
        rows, width = self.transitions, len(self.actions)

        def taken_by(policy: Triples) -> Mask:
            return np.isin(rows.state * width + rows.action, policy.rows * width + policy.columns)

        continuing = taken_by(self.behavior) & nonzero(rows.probability) & ~rows.terminal
        if spec.start is not None and spec.weighting is None:
            graph = Graph(len(spec.states), rows.state, rows.next, continuing)
            continuing = continuing & graph.reachable(nonzero(spec.start))[rows.state]
        if spec.features.ndim == 3:
            return continuing
        return continuing & np.any([taken_by(target) for target in self.targets.values()], axis=0)

    def policy_columns(self, spec: Spec) -> Names:
        return self.actions

    def rewards(self, spec: Spec) -> Numbers:
        """The expected reward of each state and action."""
        rows, shape = self.transitions, (len(spec.states), len(self.actions))
        pairs, pair_of_row = np.unique(rows.state * shape[1] + rows.action, return_inverse=True)
        shares = self.evaluated(spec, rows.probability) * self.evaluated(spec, rows.reward)
        return Triples(*np.divmod(pairs, shape[1]), sum_by(pair_of_row, shares, len(pairs))).dense(shape, blank=None)

    def document(self, states: Names) -> dict[str, Raw]:
        table, state_names, action_names = self.transitions, saving.references(states), saving.references(self.actions)
        rows = [
            {"state": state_names[state], "action": action_names[action]}
            for state, action in zip(table.state.tolist(), table.action.tolist(), strict=True)
        ]
        for position in np.flatnonzero(table.next != NO_STATE).tolist():
            rows[position]["next"] = state_names[table.next[position]]
        for key, default in (("probability", 1), ("reward", 0)):
            for row, value in zip(rows, saving.entries(getattr(table, key)), strict=True):
                if value != default:
                    row[key] = value
        for position in np.flatnonzero(table.has_discount).tolist():
            rows[position]["discount"] = saving.entry(table.discount[position])
        for key in ("terminal", "truncated"):
            for position in np.flatnonzero(getattr(table, key)).tolist():
                rows[position][key] = True
        return {
            "states": saving.names(states),
            "actions": saving.names(self.actions),
            "transitions": rows,
            "behavior": saving.table(self.behavior, states, self.actions),
            **saving.targets("target", self.targets, states, self.actions),
        }
