"""Going through families, simplest first, for a candidate that passes the screen and then the exact check.

The families take turns, a batch each. Once one has yielded a model, only simpler ones go on, for a fixed number of
batches. So the answer depends on the seed, and on the clock only if the time runs out.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from theorems.search.replay import Choices
from verify.searching.executors import exact_work, in_order
from verify.searching.families import Candidate, CandidateFamily, tickets
from verify.searching.screen import Screen
from verify.searching.shrinking import shrunk
from verify.searching.trials import Judge, Trials, listed

EXHAUSTIVE_UP_TO = 1000
PATIENCE = 16
"""The batches that each simpler family gets, at least, before a model counts as the simplest found."""
_BATCH_WORK = 60_000_000
_LARGEST_BATCH = 1 << 17
_MOST_HITS = 1 << 12
_EXACT_IN_A_BATCH = 8
_LISTED_IN_A_BATCH = 25


@dataclass(frozen=True)
class CandidateBatch:
    """One task for a worker. Its seed and number settle which candidates of the family it tries."""

    family: CandidateFamily
    screen: Screen | None
    judge: Judge
    seed: int
    number: int


@dataclass
class Tally:
    """How many candidates of one family were screened in floats, and how many were checked exactly."""

    screened: int = 0
    checked: int = 0
    refuted: int = 0
    """Candidates from the family's full list that the exact check has ruled out."""


def examined(batch: CandidateBatch) -> tuple[Tally, Candidate | None]:
    """Runs a batch. Returns the work done, and a candidate for which the claims hold if there is one.

    A small family is listed in full, after one batch of random draws.
    """
    family, screen = batch.family, batch.screen
    trials = Trials(family, screen, batch.judge)
    if family.size <= EXHAUSTIVE_UP_TO and batch.number:
        first = (batch.number - 1) * _LISTED_IN_A_BATCH
        found = trials.first(listed(family.numbered(first, first + _LISTED_IN_A_BATCH)))
        return Tally(0, len(trials.answers), list(trials.answers.values()).count(False)), found
    generator = np.random.default_rng([batch.seed, *family.shape, batch.number])
    if screen is None:
        draws, hits = 0, family.drawn(generator, family.unscreened_draws)
    else:
        draws = min(_BATCH_WORK // screen.work + 1, _LARGEST_BATCH)
        hits = _hits(family, screen, generator, draws)
    # The simplest are often the degenerate ones, so others get a turn too.
    half = _EXACT_IN_A_BATCH // 2
    found = trials.first(
        [*listed(hits[:, np.argsort(family.costs(hits), kind="stable")[:half]]), *listed(hits[:, :half])]
    )
    return Tally(draws, len(trials.answers)), found


def _hits(family: CandidateFamily, screen: Screen, generator: np.random.Generator, draws: int) -> Choices:
    """The random candidates that pass the screen. The slots that it does not read are drawn only for those."""
    pools, drawn = family.pools(generator)[screen.slots], tickets(generator, len(screen.slots), draws)
    passed = np.flatnonzero(screen.passed(drawn, pools))[:_MOST_HITS]
    hits = family.drawn(generator, len(passed))
    hits[screen.slots] = np.take_along_axis(pools, drawn[:, passed], axis=1)
    return hits


@dataclass
class Hunt:
    """The state of one search. After `run`, `best` has the simplest model that was found, if any was."""

    families: Sequence[CandidateFamily]
    screen_for: Callable[[CandidateFamily], Screen | None]
    judge: Judge
    seed: int
    seconds: float
    progress: Callable[["Hunt"], None]
    tallies: dict[CandidateFamily, Tally] = field(default_factory=dict)
    best: tuple[CandidateFamily, Candidate] | None = None
    finished: bool = False
    """Whether it ended before the deadline."""
    deadline: float = float("inf")
    _screens: dict[CandidateFamily, Screen | None] = field(default_factory=dict)
    _last_batch: float = float("inf")

    def run(self, executor: Executor) -> None:
        # The clock starts once the screen's loop is loaded, as the first run on a machine has to compile it.
        if (screen := self._screen(self.families[0])) is not None:
            screen.passed(self.families[0].numbered(0, 1)[screen.slots])
        self.deadline = time.monotonic() + self.seconds
        with closing(in_order(executor, examined, self._batches(), deadline=self.deadline)) as results:
            for batch, future in results:
                # Batches are sent ahead, so some turn out not to be needed.
                if not self._wanted(batch.family, batch.number):
                    continue
                own, found = future.result()
                total = self.tallies.setdefault(batch.family, Tally())
                total.screened += own.screened
                total.checked += own.checked
                total.refuted += own.refuted
                if found is not None:
                    self._last_batch = max(PATIENCE, 2 * batch.number)
                    self._adopt(batch.family, found)
                self.progress(self)
                if self.best is not None and self.best[0] is self.families[0]:
                    break
        self.finished = time.monotonic() < self.deadline

    def _wanted(self, family: CandidateFamily, number: int) -> bool:
        """Whether a batch could still improve on the best model."""
        if family.size <= EXHAUSTIVE_UP_TO and (number - 1) * _LISTED_IN_A_BATCH >= family.size:
            return False
        return self.best is None or (family.shape < self.best[0].shape and number < self._last_batch)

    def _batches(self) -> Iterator[CandidateBatch]:
        for number in count():
            if not any(self._wanted(family, number) for family in self.families):
                return
            for family in self.families:
                if self._wanted(family, number) and time.monotonic() < self.deadline:
                    yield CandidateBatch(family, self._screen(family), self.judge, self.seed, number)
            if time.monotonic() >= self.deadline:
                return

    def _screen(self, family: CandidateFamily) -> Screen | None:
        if family not in self._screens:
            with exact_work():
                self._screens[family] = self.screen_for(family)
        return self._screens[family]

    def _adopt(self, family: CandidateFamily, candidate: Candidate) -> None:
        """Drop a state, an action or a feature while the claims survive it, and then make the numbers smaller."""
        for smaller in self.families:
            if (found := Trials(smaller, None, self.judge).first(smaller.parts_of(family, candidate))) is not None:
                return self._adopt(smaller, found)
        self.best = family, candidate
        self.progress(self)
        trials = Trials(family, self._screen(family), self.judge)
        self.best = family, shrunk(trials, candidate, np.random.default_rng(self.seed), self.deadline)
        self.tallies.setdefault(family, Tally()).checked += len(trials.answers)
