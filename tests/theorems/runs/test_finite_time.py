from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq

import verify
from theorems.linalg.numbers.arrays import ZERO
from theorems.mean.analysis import Analysis
from theorems.mean.quantities import Quantities
from theorems.methods.library import RULES
from theorems.methods.step_table import exact_table
from theorems.runs.finite_time import FiniteTime
from theorems.runs.moves import Moves, Place
from verify.simulation.oracle.probing import probing_model


def mean_increment(model, method, start, steps):
    rule = RULES[method].bound(model.form, model.criterion)
    start = {Place(state): chance for state, chance in start.items()}
    return FiniteTime(Moves(model), exact_table(model, ZERO), rule).increments(start, steps)[-1]


def limit(model, method):
    dynamics = Analysis(model, rules={method: RULES[method]}).methods[method]
    return np.column_stack([dynamics.matrix.floats(), dynamics.offset.floats()])


def test_truncated_mean_is_yus_partial_sum():
    """G*_T = Φᵀ Ξ Σ βᵐ Qᵐ Ψ. In her appendix Ψ = 1, so it is 35/23 times a geometric sum."""
    model = verify.load("yu-appendix").problem()
    for depth in (0, 1, 7):
        found = mean_increment(model, "td", dict(enumerate(Quantities(model).weighting.values())), depth + 1)[0, 1]
        expected = Fraction(35, 23) * sum(Fraction(49, 50) ** power for power in range(depth + 1))
        assert found == fmpq(expected.numerator, expected.denominator)


@pytest.mark.parametrize("method", ["td", "etd", "htd"])
@pytest.mark.parametrize("changes", [{}, {"time_limit": 3}])
def test_the_expectation_tends_to_c_and_b_from_any_start(method, changes):
    model = verify.from_dict(probing_model(action_values=not changes) | {"discount": "1/2"} | changes).problem()
    found = mean_increment(model, method, {1: fmpq(1)}, 200 if changes else 40).astype(float)
    assert found == pytest.approx(limit(model, method), abs=1e-6)
