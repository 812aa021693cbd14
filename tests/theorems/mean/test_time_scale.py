"""The time scale of a mean path, against chains whose eigenvalues are known in closed form."""

from fractions import Fraction

import numpy as np
import pytest

import verify
from theorems.linalg.arithmetic import DOUBLES, EXACT, LongIntegers
from theorems.mean.analysis import Analysis
from theorems.mean.time_scale import LONGEST
from theorems.methods.library import RULES


def ring(sizes, discount=0):
    """A cycle in which the one feature of state i has the length sizes[i]. With discount 0, C = −diag(sizes²) / n."""
    count = len(sizes)
    return verify.from_dict({
        "format": "tdverify-model/1",
        "states": count,
        "actions": 1,
        "transitions": [{"state": s, "action": 0, "next": (s + 1) % count, "reward": 1} for s in range(count)],
        "behavior": [[1]] * count,
        "target": [[1]] * count,
        "features": np.diag(np.array(sizes, dtype=object)).tolist(),
        "discount": discount,
    })  # fmt: skip


def scale_of(model, arithmetic=EXACT):
    return Analysis(model.problem(), arithmetic, rules={"td": RULES["td"]}).time_scale("td")


@pytest.mark.parametrize("arithmetic", [EXACT, DOUBLES, LongIntegers(80)])
@pytest.mark.parametrize("count", [3, 110])
@pytest.mark.parametrize("unit", [Fraction(1, 10**9), 1, 10**9])
def test_a_short_feature_sets_the_time_scale_whatever_the_unit(arithmetic, count, unit):
    sizes = [unit * Fraction(1, 1000), *[unit] * (count - 1)]
    found = scale_of(ring(sizes), arithmetic)
    rate, mean_square = sizes[0] ** 2 / count, Fraction(sum(size**2 for size in sizes), count)
    assert found.steps == pytest.approx(float(mean_square / rate), rel=1e-3)
    assert float(found.slowest_rate) == pytest.approx(float(rate), rel=1e-3, abs=0)
    assert float(found.step_size) == pytest.approx(float(1 / mean_square), rel=1e-3, abs=0)


def test_one_feature_can_be_slow_by_its_discount_alone():
    assert scale_of(ring([5], 1 - Fraction(1, 10**8))).steps == pytest.approx(1e8)


@pytest.mark.parametrize("count", [3, 110])
def test_a_rate_beyond_floats_is_not_given_as_a_number(count):
    found = scale_of(ring([Fraction(1, 10**200), *[1] * (count - 1)]))
    assert (found.steps, found.slowest_rate) == (LONGEST, None)


def test_a_path_that_diverges_or_never_moves_has_none():
    assert scale_of(verify.load("baird")) is None
    assert scale_of(ring([0, 0])) is None
