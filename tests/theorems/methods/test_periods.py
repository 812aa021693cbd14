"""The phases of a rule that reads the time, against its own function at every time of a period."""

import numpy as np
import pytest

import verify
from theorems.errors import LimitError
from theorems.methods.periods import NotPeriodicError


def timed(share):
    def update(memory, step):
        return {"theta": memory["theta"] + step.step_size * share(step.time) * step.features}

    return verify.rule(update)


@pytest.mark.parametrize(
    ("share", "period", "count"),
    [
        (lambda t: t % 10 == 0, 10, 2),
        (lambda t: (t + 1) % 10 == 0, 10, 3),
        (lambda t: (t - 1) % 10 == 0, 10, 2),
        (lambda t: (3 + t) % 10 != 4, 10, 2),
        (lambda t: t % 10 == 9, 10, 3),
        (lambda t: 1 if not t % 10 else 2, 10, 2),
        (lambda t: 1 if t > 0 and t % 10 == 0 else 2, 10, 2),
        (lambda t: np.where(np.mod(t, 10), 2, 1), 10, 2),
        (lambda t: t % 10 < 3.5, 10, 3),
        (lambda t: t % 10 >= 4, 10, 3),
        (lambda t: (t % 4 == 0) + 2 * (t % 6 == 0), 12, 8),
        (lambda t: (t % 5) / 5, 5, 5),
        (lambda t: t % 1 == 0, 1, 1),
        (lambda t: 1 + (t % 7 == 8), 1, 1),
    ],
)
def test_the_update_is_the_same_throughout_each_phase(share, period, count):
    phases = timed(share).phases(False)
    assert len(phases) == count
    predicted = [share(phase.time) for phase in phases for _ in range(phase.length)]
    assert predicted * 3 == [share(time) for time in range(1, 3 * period + 1)]


def test_a_long_period_has_no_more_phases():
    assert timed(lambda t: t % 10**9 == 0).phases(False) == ((1, 10**9 - 1), (10**9, 1))


@pytest.mark.parametrize(
    ("share", "kind", "message"),
    [
        (lambda t: t > 100, NotPeriodicError, "does not repeat with a period"),
        (lambda t: 1 / t, verify.InputError, "does not repeat with a period"),
        (lambda t: t % 2.5 == 0, verify.InputError, "5/2 must be a whole number"),
        (lambda t: (t + 0.5) % 2 == 0, verify.InputError, "only a whole number may be added"),
        (lambda t: (2 * t) % 3 == 0, verify.InputError, "Only step.time"),
        (lambda t: (t % 5000) / 5000, LimitError, "more than 1,024 times"),
    ],
)
def test_other_uses_of_the_time_are_refused(share, kind, message):
    with pytest.raises(kind, match=message):
        timed(share).phases(False)


@pytest.mark.parametrize("period", ["0", "2.5", "-3", "1e10"])
def test_a_period_must_be_a_whole_number(period):
    with pytest.raises(verify.InputError, match="period must be a whole number between 1 and"):
        verify.check("baird", methods=f"td-target:period={period}")
