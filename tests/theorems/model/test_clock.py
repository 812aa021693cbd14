"""The clock of a time limit, for one step and for arrays."""

import numpy as np

from theorems.model.clock import successor

# (clock, carries, limit), and (the next clock, whether the next step has a past, whether the limit strikes).
CASES = {
    (0, True, 0): (0, True, False),
    (0, False, 0): (0, False, False),
    (0, True, 1): (0, False, True),
    (1, True, 3): (2, True, False),
    (1, False, 3): (0, False, False),
    (2, True, 3): (0, False, True),
    (2, False, 3): (0, False, False),
}


def test_the_limit_strikes_only_an_episode_that_would_go_on():
    for (clock, carries, limit), expected in CASES.items():
        assert successor(clock, carries, limit) == expected
        assert tuple(part[0] for part in successor(np.array([clock]), np.array([carries]), limit)) == expected
