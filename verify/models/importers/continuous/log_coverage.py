"""Deals with what a log does not cover: actions that it never takes in a state, and states that it never leaves."""

from collections.abc import Mapping

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import ZERO, Indices, Mask, Numbers, filled, nonzero
from verify.models.importers.continuous.documents import shares
from verify.models.importers.continuous.grids import Grid, shown
from verify.models.importers.continuous.log_names import NumberedLog
from verify.models.parse.entries import described
from verify.models.parse.expressions import Expression
from verify.models.parse.policies import read_policy
from verify.models.parse.raw import Document, Raw
from verify.models.schema import reader_for
from verify.support.text import counted


class LogCoverage:
    """`uncovered` is "refuse", or "restrict" to keep the model to what was logged."""

    def __init__(self, log: NumberedLog, counts: Indices, grid: Grid | None, uncovered: object) -> None:
        if not isinstance(uncovered, str) or uncovered not in ("refuse", "restrict"):
            raise InputError(f"uncovered: expected 'refuse' or 'restrict', found {described(uncovered)}.")
        self.log, self.grid, self.restrict = log, grid, uncovered == "restrict"
        self.visits = counts.sum(axis=1)
        self.never_left = np.setdiff1d(log.next, log.state)
        # A state that is never left gets one step by each action, which ends the episode.
        self.counts = counts.copy()
        self.counts[self.never_left] = 1
        totals = np.maximum(self.counts.sum(axis=1), 1)
        self.frequencies = shares(self.counts.ravel(), np.repeat(totals, counts.shape[1])).reshape(counts.shape)
        self.notes: list[str] = []
        if len(self.never_left):
            found = f"The log enters {counted(len(self.never_left), 'state')} that it never leaves"
            self._note(found, self._at(self.never_left[0]), "episodes end there, with reward 0")

    def rows(self) -> dict[str, Raw]:
        """The log's rows, and those of the states that it never leaves."""
        log, actions = self.log, np.arange(len(self.log.actions))
        state = np.repeat(self.never_left, len(actions))
        zero = "0" if log.reward.dtype.kind == "U" else 0
        added = {"state": state, "action": np.tile(actions, len(self.never_left)), "next": state}
        added |= {"reward": np.full(len(state), zero, log.reward.dtype), "terminal": state >= 0, "truncated": state < 0}
        return {key: np.concatenate([getattr(log, key), column]) for key, column in added.items()}

    def closed(self, document: Document) -> dict[str, Raw]:
        """The document with its policies kept to logged actions."""
        document = dict(document)

        def kept(raw: Raw, key: str, fallback: Numbers) -> tuple[Raw, Numbers]:
            policy = self._read(raw, key, document)
            strays = (nonzero(policy) & (self.counts == 0)).any(axis=1) & (self.visits > 0)
            if not strays.any():
                return raw, policy
            policy = self._restricted(policy, strays, key, fallback)
            return policy, policy

        document["behavior"], behavior = kept(document["behavior"], "behavior", self.frequencies)
        if "target" in document:
            document["target"], _ = kept(document["target"], "target", behavior)
        if isinstance(targets := document.get("targets"), Mapping):
            document["targets"] = {name: kept(raw, f"target {name}", behavior)[0] for name, raw in targets.items()}
        return document | {"notes": [*document["notes"], *self.notes]}

    def _read(self, raw: Raw, key: str, document: Document) -> Numbers:
        # Over every action, so that `uniform` does not quietly mean the logged ones.
        everything = np.arange(self.counts.size)
        entries = read_policy(raw, key, self.log.states, self.log.actions, everything, reader_for(document))
        policy = filled(self.counts.shape, ZERO)
        policy[entries.rows, entries.columns] = entries.values
        return policy

    def _restricted(self, policy: Numbers, strays: Mask, key: str, fallback: Numbers) -> Numbers:
        """The policy with its rows in the `strays` states renormalised over the logged actions."""
        state = int(strays.argmax())
        action = int((nonzero(policy[state]) & (self.counts[state] == 0)).argmax())
        place = f"{self.log.actions.at(action)} in {self._at(state)}"
        for row in policy[strays]:
            if any(isinstance(entry, Expression) for entry in row):
                raise InputError(f"{key}: it has parameters, and takes actions that are not logged, such as {place}.")
            if sum(row) != 1 or min(row) < 0:
                raise InputError(f"{key}: each of its rows must be probabilities that sum to 1.")
        found = (
            f"The {key} takes an action that is not logged in {counted(int(strays.sum()), 'state')}, with "
            f"{self.visits[strays].sum():,} of the {self.visits.sum():,} logged steps"
        )
        other = "the log's frequencies" if key == "behavior" else "the behaviour"
        self._note(found, place, f"it keeps to the logged actions there, and follows {other} if it takes none of them")
        for state in np.flatnonzero(strays).tolist():
            row = policy[state].copy()
            row[self.counts[state] == 0] = ZERO
            policy[state] = row / sum(row) if sum(row) else fallback[state]
        return policy

    def _note(self, found: str, example: str, remedy: str) -> None:
        """Refuse the gap that was found or, if the user asked to restrict the model, note how it is closed."""
        if not self.restrict:
            raise InputError(
                f"{found}, such as {example}. Log more steps, or pass uncovered='restrict', so that {remedy}."
            )
        self.notes.append(f"{found}. In this model {remedy}.")

    def _at(self, state: int) -> str:
        return self.log.states.at(state) + ("" if self.grid is None else f" at {shown(self.grid.points[state])}")
