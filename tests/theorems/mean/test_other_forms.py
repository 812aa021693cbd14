"""Linear systems and chains on an interval, against SymPy."""

from fractions import Fraction

import pytest
import sympy

import verify

x, y = sympy.symbols("x y")


def interval(**changes):
    return verify.from_dict(verify.load("unit-interval").to_dict() | changes)


def test_a_signed_linear_system():
    document, result = verify.load("linear-system").to_dict(), verify.check("linear-system")
    matrix, chain, phi = (
        sympy.Matrix([[sympy.Rational(entry) for entry in row] for row in document[key]])
        for key in ("matrix", "sampling_chain", "features")
    )
    offset, identity = sympy.Matrix(document["offset"]), sympy.eye(3)
    (weights,) = (chain.T - identity).nullspace()
    left = phi.T * sympy.diag(*weights / sum(weights)) * (identity - matrix / 2).inv()
    assert result.methods.td.C.to_sympy() == left * (matrix - identity) * phi
    assert result.methods.td.b.to_sympy() == left * offset
    assert result.true_values.to_sympy() == (identity - matrix).solve(offset)
    assert result.methods.etd is result.traces.follow_on is result.traces.amplifying_cycle is None


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"matrix": [[2, 0, 0], [0, 0, 0], [0, 0, 0]]}, r"row 0 of λ\|A\| sums to 1"),
        ({"matrix": [[0, 0, 0], [0, "0.1", 0], [0, 0, 0]]}, "never does"),
    ],
)
def test_the_conditions_on_a_linear_system(changes, cause):
    with pytest.raises(verify.InputError, match=cause):
        verify.from_dict(verify.load("linear-system").to_dict() | changes)


def test_a_row_may_sum_to_one_if_it_leads_to_a_smaller_one(tmp_path):
    halves = ["1/2", "1/2"]
    system = {"matrix": [halves, ["1/4", "1/4"]], "offset": [1, 2], "sampling_chain": [halves] * 2, "lambda": 1}
    model = verify.from_dict(system | {"features": [[1], [3]]})
    result = verify.check(model, certificate=tmp_path / "system.json")
    # With λ = 1 the fixed point is the projection of the solution: (7 + 3·5)/(1 + 9).
    assert (result.true_values, result.methods.td.limit) == ([7, 5], [Fraction(11, 5)])
    assert result.claim("theorem-3.3").status == "applies"
    assert verify.recheck(tmp_path / "system.json", model=model).valid
    (whole,) = verify.region(model, "lambda").structure.regions
    assert whole.includes_high


def test_the_check_value_on_the_unit_interval():
    td = verify.check("unit-interval").methods.td
    assert [[Fraction(-2, 11), 0], [0, Fraction(-14, 51)]] == td.C
    assert (td.b, td.fixed_point) == ([Fraction(10, 11), Fraction(10, 51)], [5, Fraction(5, 7)])


def test_a_non_uniform_kernel_against_integration():
    behavior, target, features, cost = (
        (1 + (x - 2) * (y - 2) / 2 + (y - 2) / 4) / 2,
        3 * (y - 2) ** 2 / 2,
        [1, x**2],
        x * y,
    )
    texts = {"behavior_density": behavior, "target_density": target, "cost": cost, "features": features}
    result = verify.check(interval(interval=[1, 3], **texts, **{"lambda": 0}))
    density = sum(coefficient.to_sympy() * x**power for power, coefficient in enumerate(result.stationary))
    assert sympy.integrate(density, (x, 1, 3)) == 1
    assert sympy.expand(sympy.integrate(density * behavior, (x, 1, 3)) - density.subs(x, y)) == 0

    def mean(function):
        return sympy.integrate(sympy.expand(density * target * function), (x, 1, 3), (y, 1, 3))

    phi = sympy.Matrix(features)
    assert result.methods.td.C.to_sympy() == (phi * (phi.subs(x, y) * sympy.Rational(9, 10) - phi).T).applyfunc(mean)
    assert result.methods.td.b.to_sympy() == (phi * cost).applyfunc(mean)
    assert result.claim("assumption-4.1").status == "verified"


@pytest.mark.parametrize(
    ("behavior", "target", "status"),
    [("2*y", "3*y^2", "applies"), ("2*y", "1", "undecided"), ("1", "9*(y - 1/3)^2", "applies")],
)
def test_the_ratio_is_shown_continuous_or_left_undecided(behavior, target, status):
    assert (
        verify.check(interval(behavior_density=behavior, target_density=target)).claim("proposition-4.4").status
        == status
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"target_density": "x + y"}, "integral over y must be 1"),
        ({"target_density": "4*y - 1"}, "negative somewhere"),
        ({"features": ["1/x"]}, "not give a polynomial"),
        ({"features": ["y"]}, "features"),
        ({"cost": "x^1000"}, "degree"),
        ({"discount": 1}, "below 1"),
    ],
)
def test_bad_intervals(changes, cause):
    with pytest.raises(verify.InputError, match=cause):
        interval(**changes)


def test_an_undecided_density_is_flagged_in_the_summary():
    settings = {"parameters": {"e": "1e-8", "c": "(1/12 - e/2)/(1/9 - e)"}}
    result = verify.check(interval(target_density="((y - 1/3)^2 - e)/(1/9 - e)*(1 + x*(y - c))", **settings))
    assert "undecided whether the target density is non-negative" in str(result)
