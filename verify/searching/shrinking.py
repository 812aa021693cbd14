"""Making the numbers of a model smaller while its claims still hold. Every step is confirmed exactly."""

import time

import numpy as np

from theorems.search.replay import Choices
from verify.searching.families import Candidate
from verify.searching.trials import Trials, listed

_MUTATION_WORK = 30_000_000
_MOST_MUTANTS = 1 << 16
_FRUITLESS_ROUNDS = 4
_TRIES = 6


def shrunk(trials: Trials, candidate: Candidate, generator: np.random.Generator, deadline: float) -> Candidate:
    """A candidate that is as simple as can be found, and for which the claims still hold.

    Changing several numbers at once gets out of corners, and changing one at a time finishes the job.
    """
    while True:
        before, fruitless = candidate, 0
        while fruitless < _FRUITLESS_ROUNDS and trials.screen is not None and time.monotonic() < deadline:
            found = _simplest(trials, _mutants(trials, candidate, generator), candidate)
            candidate, fruitless = (candidate, fruitless + 1) if found is None else (found, 0)
        for slot in range(len(candidate)):
            if candidate[slot] and time.monotonic() < deadline:
                simpler = _copies(candidate, candidate[slot])
                simpler[slot] = np.arange(candidate[slot])
                candidate = _simplest(trials, simpler, candidate) or candidate
        if candidate == before:
            return candidate


def _copies(candidate: Candidate, count: int) -> Choices:
    return np.repeat(np.array(candidate, dtype=np.uint16)[:, None], count, axis=1)


def _mutants(trials: Trials, candidate: Candidate, generator: np.random.Generator) -> Choices:
    """Copies of a candidate with a few or many slots drawn afresh. Of two draws the simpler is kept."""
    assert trials.screen is not None
    count = min(_MUTATION_WORK // trials.screen.work + 1, _MOST_MUTANTS)
    fresh = np.minimum(trials.family.drawn(generator, count), trials.family.drawn(generator, count))
    rates = np.geomspace(min(1.5 / len(candidate), 1), 1, count, dtype=np.float32)
    mutants = np.where(generator.random(fresh.shape, dtype=np.float32) < rates, fresh, _copies(candidate, 1))
    if trials.screen.complete:
        mutants[[slot for slot in range(len(candidate)) if slot not in trials.screen.slots]] = 0
    return mutants


def _simplest(trials: Trials, choices: Choices, candidate: Candidate) -> Candidate | None:
    """The first to hold among the few simplest of those that pass the screen and beat the candidate."""
    passed = trials.promising(choices)
    costs = trials.family.costs(passed)
    order = np.argsort(costs, kind="stable")[: (costs < trials.family.costs(_copies(candidate, 1))).sum()]
    return trials.first([x for x in dict.fromkeys(listed(passed[:, order[:200]])) if x not in trials.answers][:_TRIES])
