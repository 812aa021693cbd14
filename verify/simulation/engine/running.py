"""Driving learners along a path in constant memory, and spreading independent runs over the cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from theorems.linalg.numbers.arrays import Floats
from verify.simulation.engine.arithmetic import Float64
from verify.simulation.engine.learner import Algorithm, Learner
from verify.simulation.engine.paths import Sampler, Start, Stretch, generator

Outcome = TypeVar("Outcome")
_LONGEST_STRETCH, _AHEAD_FROM, _STRETCHES_AHEAD = 1 << 17, 1 << 22, 3
_THREADS_FROM, _WEIGHTS_STREAM = 20_000, 2
_COMPILED_WORK, _INTERPRETED_WORK = 1 << 27, 1 << 17
"""Multiplications in one stretch: few enough that progress is shown and an interruption is prompt."""


class Crew:
    """The threads of one simulation. They count their steps together, to report progress, and stop together."""

    def __init__(self, workers: int | None = None, progress: Callable[[str], None] | None = None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.workers, self.progress = workers or cores, progress
        self._spare_cores = False
        self._stopped, self._lock = threading.Event(), threading.Lock()
        self._stage, self._done, self._total, self._shown = "", 0, 1, -1

    def announce(self, stage: str, steps: int = 0) -> None:
        """Begin a stage that will take so many steps in all."""
        self._stage, self._done, self._total, self._shown = stage, 0, max(steps, 1), 0
        if self.progress:
            self.progress(stage)

    def map(self, job: Callable[[int], Outcome], count: int) -> list[Outcome]:
        """[job(0), job(1), ...], worked out on the threads. If one fails, the others stop at their next stretch."""
        self._spare_cores = self.workers >= 2 * count
        with ThreadPoolExecutor(min(self.workers, count)) as pool:
            try:
                return list(pool.map(job, range(count)))
            except BaseException:
                self._stopped.set()
                raise

    def count(self, steps: int) -> None:
        """Record steps that were taken. It raises if another thread has failed."""
        if self._stopped.is_set():
            raise CancelledError
        with self._lock:
            self._done += steps
            if self.progress and (percent := 100 * self._done // self._total) > self._shown:
                self._shown = percent
                self.progress(f"{self._stage}: {percent}%")

    def drive(
        self,
        sampler: Sampler,
        random: np.random.Generator,
        learners: Sequence[Learner],
        stops: Sequence[int],
        start: Start = None,
    ) -> Iterator[int]:
        """Move all the learners along one path, pausing after each number of steps in `stops`, which ascend."""
        past = 1 + max(learner.method.depth or 0 for learner in learners)
        work = max(learner.method.work(learner.algorithm.width) for learner in learners)
        fast = all(isinstance(learner.arithmetic, Float64) for learner in learners)
        length = (_COMPILED_WORK if fast else _INTERPRETED_WORK) // (work + 8)
        draws = learners[0].method.draws
        length = max(min(length, _LONGEST_STRETCH // draws, stops[-1]), 1)
        stretches = sampler.stretches(random, start, length * draws, past)
        if fast and self._spare_cores and stops[-1] >= _AHEAD_FROM:
            stretches = _ahead(stretches)
        stretch, used, taken = next(stretches), 0, 0
        for stop in stops:
            while taken < stop:
                if used == length:
                    stretch, used = next(stretches), 0
                count = min(stop - taken, length - used)
                for learner in learners:
                    learner.follow(stretch, stretch.first + used * draws, count)
                used, taken = used + count, taken + count
                self.count(count)
                if all(learner.diverged_at is not None for learner in learners):
                    return
            yield stop


def weights_at(
    sampler: Sampler, algorithm: Algorithm, stops: Sequence[int], runs: int, seed: int, crew: Crew, start: Start = None
) -> Floats:
    """The weights of independent runs in float64, by run, stop and weight. They are infinite after an overflow."""
    root = Learner(algorithm, Float64(runs * stops[-1]))

    def run(index: int) -> Floats:
        learner, found = root.branch(), np.full((len(stops), algorithm.estimate.size), np.inf)
        for at, _ in enumerate(crew.drive(sampler, generator(seed, _WEIGHTS_STREAM, index), [learner], stops, start)):
            found[at] = learner.floats()[0]
        return found

    # Short runs hold the interpreter for most of their time, so threads would only take turns.
    is_long = stops[-1] * algorithm.method.draws >= _THREADS_FROM
    return np.array(crew.map(run, runs) if is_long else list(map(run, range(runs))))


def _ahead(stretches: Iterator[Stretch]) -> Iterator[Stretch]:
    """Sample stretches on another core. With several in hand, neither thread has to wait for the other to wake."""
    with ThreadPoolExecutor(1) as pool:
        coming = deque(pool.submit(next, stretches) for _ in range(_STRETCHES_AHEAD))
        while True:
            yield coming.popleft().result()
            coming.append(pool.submit(next, stretches))
