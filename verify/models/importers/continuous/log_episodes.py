"""Keeps the real steps of a log, by finding out how it passes from one episode to the next.

Gymnasium names three ways, and `autoreset` takes its names:

- "disabled": `next` is the state that a step reached, and the following row starts an episode.
- "next-step": the following row is a reset. It leads from the final state to a start, with reward 0, and is no step.
- "same-step": `next` already holds the following episode's start, so the final state is lost. A log that has no column
  `next` loses it too.

A terminal step does not need its final state. A truncated one bootstraps from it, so without it the step is left out,
as D4RL's `qlearning_dataset` leaves it out, and the episode is truncated one step sooner.
"""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Indices, Mask
from verify.models.importers.continuous.log_columns import LoggedSteps
from verify.models.importers.tensors import is_not_zero
from verify.models.parse.entries import described
from verify.models.parse.raw import RawArray
from verify.support.text import counted

_MODES = {"disabled": "disabled", "nextstep": "next-step", "samestep": "same-step"}
_MOST_ENVIRONMENTS = 4096
_COINCIDENCE = 0.05
"""Truncated steps that all end where the next episode starts are believed, if that is at least this likely."""
_ASK = (
    "Pass autoreset='next-step' if they are the resets of a Gymnasium vector environment, 'same-step' if `next` holds "
    "the following episode's start, or 'disabled' if every row is a real step."
)


def read_autoreset(raw: object) -> str | None:
    """One of the three names, from text or from Gymnasium's `AutoresetMode`."""
    if raw is None:
        return None
    name = "".join(filter(str.isalpha, str(getattr(raw, "value", raw)).lower()))
    if name not in _MODES:
        raise InputError(f"autoreset: expected 'next-step', 'same-step' or 'disabled', found {described(raw)}.")
    return _MODES[name]


def real_steps(steps: LoggedSteps, autoreset: str | None, may_hold_resets: bool) -> tuple[LoggedSteps, list[str]]:
    """The steps that were really taken and whose outcome is known, and notes on the rows that were left out."""
    links = _Links(steps)
    if not links.in_order and (by_environment := links.sorted_by_environment()) is not None:
        links = _Links(steps := by_environment)
    resets = np.zeros(len(steps.row), dtype=bool)
    if autoreset == "next-step":
        links.require_resets()
    if autoreset == "next-step" or (autoreset is None and may_hold_resets and links.has_resets()):
        resets = links.after_end
    lost = ~steps.has_next
    if autoreset == "same-step" or (autoreset is None and not resets.any() and links.next_holds_starts()):
        lost = lost | (links.cut & ~(steps.last & links.streams_keep_final_states))
    lost &= ~steps.terminal & ~resets
    if (unexplained := lost & ~links.cut & ~steps.last).any():
        raise InputError(f"log: row {steps.row[unexplained][0]} ends no episode, and has no next state.")
    if (lost | resets).all():
        raise InputError("log: it has no step whose next state is known.")
    if links.in_order:
        # The very last row is left as it is: whether a run ends there depends on the weighting.
        ends_stream = np.append(steps.last[:-1], False)
        steps = replace(steps, truncated=steps.truncated | ends_stream | np.append(lost[1:], False))
    return steps.select(~lost & ~resets), _notes(int(resets.sum()), int(lost.sum()))


def _notes(resets: int, lost: int) -> list[str]:
    notes = []
    if resets:
        notes.append(
            f"Left out of the log: {counted(resets, 'row')} in which the environment was reset, and took no step. "
            "If they are real steps, pass autoreset='disabled'."
        )
    if lost:
        notes.append(
            f"Left out of the log: {counted(lost, 'step')} at which an episode was cut off, since the state that was "
            "reached is missing, or has been replaced by the following start."
        )
    return notes


class _Links:
    """How each row of a log joins the row after it. States are compared as they were logged, before any grid."""

    def __init__(self, steps: LoggedSteps) -> None:
        self.steps = steps
        numbers: dict[Hashable, int] = {}
        self.state = _codes(steps.state, numbers)
        self.next = np.where(steps.has_next, _codes(steps.next, numbers), -1)
        self.flagged = steps.terminal | steps.truncated
        self.cut = (steps.truncated | steps.label_changes) & ~steps.terminal
        self.chained = np.append(self.next[:-1] == self.state[1:], False) & ~steps.last
        self.in_order = bool((self.chained | self.cut | steps.terminal | steps.last).all())
        self.ends = self.flagged & ~steps.last
        self.after_end = np.roll(self.ends, 1)

    @property
    def streams_keep_final_states(self) -> bool:
        """Whether each stream is one episode, whose last `next` no following start can have replaced."""
        return not (self.cut | self.steps.terminal)[~self.steps.last].any()

    def sorted_by_environment(self) -> LoggedSteps | None:
        """Undo the interleaving of n environments that reset themselves, in which row i + n goes on from row i."""
        steps, length = self.steps, len(self.state)
        if steps.last.sum() > 1:
            return None
        for count in np.flatnonzero(self.state[: _MOST_ENVIRONMENTS + 1] == self.next[0]).tolist():
            if count > 1 and self.flagged[:-count].any() and (self.next[:-count] == self.state[count:]).all():
                rows = np.arange(length)
                return replace(steps, last=rows >= length - count).select(np.argsort(rows % count, kind="stable"))
        return None

    def require_resets(self) -> None:
        if not (self.in_order and self.chained[self.ends].all()) or self.flagged[self.after_end].any():
            raise InputError(
                "log: with autoreset='next-step', the rows must be in order of time, and each end of an episode must "
                "be followed by a row that starts from its final state and ends nothing."
            )

    def has_resets(self) -> bool:
        """Whether the rows after the ends are resets. If they could as well be first steps, the log is refused."""
        if not self.in_order:
            self._refuse_shuffled_resets()
            return False
        suspects = self.after_end
        if not suspects.any() or not self.chained[self.ends].all() or not self._could_be_resets(suspects):
            return False
        # A stream opens with a start. Resets arrive at starts, and first steps leave from them.
        starts = set(self.state[np.roll(self.steps.last, 1)].tolist())
        left, reached = set(self.state[suspects].tolist()), set(self.next[suspects].tolist()) - {-1}
        if _are_the_starts(left, reached, starts):
            return False
        others_pay = all(map(is_not_zero, set(self.steps.reward[~suspects].tolist())))
        if suspects.sum() > 1 and (others_pay or _are_the_starts(reached, left, starts)):
            return True
        raise InputError(
            f"log: each row after the end of an episode, such as row {self.steps.row[suspects][0]}, starts where that "
            f"episode ended and has reward 0. {_ASK}"
        )

    def next_holds_starts(self) -> bool:
        """Whether every truncated step leads to the following episode's start, and chance does not explain it."""
        cuts = self.cut & ~self.steps.last & self.steps.has_next
        ends = (cuts | self.ends) & self.steps.has_next
        if not (self.in_order and cuts.any() and self.chained[ends].all()):
            return False
        # The chance of each of those moves, going by the steps that end nothing. How often its next state is entered
        # at all counts as one more step, so that a rarely taken action proves nothing.
        action = _codes(self.steps.action, {})
        pair = np.unique(self.state * (action.max() + 1) + action, return_inverse=True)[1]
        move = pair * (self.next.max() + 2) + self.next + 1
        inner = self.chained & ~self.cut & ~self.steps.terminal
        entered = _occurrences(self.next[cuts], self.next[inner]) / max(inner.sum(), 1)
        chances = (_occurrences(move[cuts], move[inner]) + entered) / (_occurrences(pair[cuts], pair[inner]) + 1)
        return bool(chances.prod() < _COINCIDENCE)

    def _could_be_resets(self, rows: Mask) -> bool:
        return not self.flagged[rows].any() and not any(map(is_not_zero, set(self.steps.reward[rows].tolist())))

    def _refuse_shuffled_resets(self) -> None:
        """Out of order, resets show only as rows that leave the states which nothing but terminal steps enter."""
        final = np.setdiff1d(self.next[self.steps.terminal], self.next[~self.flagged])
        suspects = np.isin(self.state, final)
        if suspects.sum() > 1 and self._could_be_resets(suspects):
            raise InputError(
                f"log: some rows, such as row {self.steps.row[suspects][0]}, leave a state in which an episode "
                "terminated, with reward 0. If they are the resets of a Gymnasium vector environment, give the rows in "
                "order of time, so that all can be found. If they are real steps, pass autoreset='disabled'."
            )


def _are_the_starts(states: set[int], rivals: set[int], known: set[int]) -> bool:
    """Whether `states` fits the known starts, and `rivals` does not."""
    return known <= states and (not known & rivals or (states <= known and not rivals <= known))


def _occurrences(wanted: Indices, among: Indices) -> Indices:
    among = np.sort(among)
    return np.searchsorted(among, wanted, side="right") - np.searchsorted(among, wanted)


def _codes(column: RawArray, numbers: dict[Hashable, int]) -> Indices:
    """A number for each entry, which is the same for equal names, numbers or points."""
    entries = column.tolist()
    if column.ndim > 1 or column.dtype == object:
        entries = [tuple(np.ravel(entry).tolist()) if np.ndim(entry) else entry for entry in entries]
    return np.array([numbers.setdefault(entry, len(numbers)) for entry in entries], dtype=np.int64)
