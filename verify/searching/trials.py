"""Trying candidates of one family: in floats, many at a time, and exactly, each at most once."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from theorems.search.replay import Choices
from verify.searching.executors import exact_work
from verify.searching.families import Candidate, CandidateFamily, Document
from verify.searching.screen import Screen

Judge = Callable[[Document], bool | None]
"""The exact check of a model file. None is undecided."""


def listed(choices: Choices) -> list[Candidate]:
    """The candidates that are the columns of an array."""
    return list(map(tuple, choices.T.tolist()))


@dataclass
class Trials:
    """`answers` keeps the exact verdict on each candidate that has been tried."""

    family: CandidateFamily
    screen: Screen | None
    judge: Judge
    answers: dict[Candidate, bool | None] = field(default_factory=dict)

    def promising(self, choices: Choices) -> Choices:
        """The candidates that pass the screen."""
        return choices if self.screen is None else choices[:, self.screen.passed(choices[self.screen.slots])]

    def first(self, candidates: Iterable[Candidate]) -> Candidate | None:
        """The first of the candidates for which the claims hold exactly."""
        for candidate in candidates:
            if candidate not in self.answers:
                with exact_work():
                    self.answers[candidate] = self.judge(self.family.document(candidate))
            if self.answers[candidate]:
                return candidate
        return None
