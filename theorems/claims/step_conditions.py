"""The conditions on step sizes, each as its own theorem states it."""

from theorems.claims.claim import Hypothesis
from theorems.model.schedule import Schedule


def _condition(schedule: Schedule, text: str, holds: bool) -> Hypothesis:
    return Hypothesis(f"the steps {schedule} {text}", holds, on_steps=True)


def diminishing(schedule: Schedule) -> Hypothesis:
    return _condition(schedule, "sum to infinity and their squares do not", schedule.square_summable_only)


def assumption_2_2(schedule: Schedule) -> list[Hypothesis]:
    return [
        _condition(schedule, "lie in (0, 1] and never increase", schedule.at_most_one),
        diminishing(schedule),
    ]


def running_mean(schedule: Schedule) -> Hypothesis:
    return _condition(schedule, "are exactly 1/(t + 1)", schedule.running_mean)


def harmonic(schedule: Schedule) -> Hypothesis:
    return _condition(schedule, "are of order 1/t, and so is their relative decrease", schedule.harmonic)
