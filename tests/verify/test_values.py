"""The numbers in results, and how they are shown."""

import copy
import dataclasses
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import fmpq

import verify
from verify.render.wording.numbers import rounded_towards, shown, shown_list
from verify.support.decimals import decimal

RESULT = verify.check("five-state-chain")


def test_exact_values_are_fractions_and_convert_in_one_call():
    point = RESULT.methods.td.fixed_point
    expected = [Fraction(63, 29), Fraction(-12, 29), Fraction(37, 29)]
    assert point == expected == list(point)
    assert expected == point != expected[:2]
    assert Fraction(63, 29) == point[0] == point[-3]
    assert hash(point[0]) == hash(Fraction(63, 29))
    assert point.to_numpy().tolist() == np.asarray(point).tolist() == [63 / 29, -12 / 29, 37 / 29]
    assert RESULT.methods.td.C.to_sympy() * point.to_sympy() + RESULT["methods"]["td"].b.to_sympy() == sympy.zeros(3, 1)
    assert RESULT.methods.td.C[0, 1] == RESULT.methods.td.C[0][1] == Fraction(16, 31)
    assert pickle.loads(pickle.dumps(point[0])) == copy.deepcopy(point[0]) == point[0]


def test_powers_and_sizes_are_floats():
    point = RESULT.methods.td.fixed_point
    assert abs(point).tolist() == [63 / 29, 12 / 29, 37 / 29]
    assert (point**2).sum() == pytest.approx((63**2 + 12**2 + 37**2) / 29**2)


def test_a_missing_method_names_those_that_were_checked():
    with pytest.raises(AttributeError, match="'td-sutton'"):
        _ = verify.check("theta-2theta", methods="td-sutton").methods.td_sutton


def test_results_are_frozen_and_can_cross_between_processes():
    with pytest.raises(dataclasses.FrozenInstanceError):
        RESULT.methods.td.stability = "unstable"
    others = [verify.check(name, exact=False) for name in ("baird", "unit-interval", "yu-appendix")]
    for result in (RESULT, *others, verify.region("baird", "discount"), verify.formulas("theta-2theta")):
        again = pickle.loads(pickle.dumps(result))
        assert (again.to_dict(), str(again)) == (result.to_dict(), str(result))
        assert again.methods.td is again.methods["td"]


def test_printed_enclosures_and_bounds_are_rounded_outwards():
    rng = random.Random(0)
    for _ in range(300):
        low = fmpq(rng.randint(-(10**30), 10**30), 7) * fmpq(10) ** rng.randint(-500, 500)
        enclosure = verify.Enclosure.of(low, low + abs(low) / rng.randint(1, 10 ** rng.randint(1, 30)))
        written = {key: Fraction(text) for key, text in enclosure.to_json().items()}
        assert written["low"] <= enclosure.low < enclosure.high <= written["high"]
        assert (
            written["high"] - written["low"] < 2 * (enclosure.high - enclosure.low) or written["low"].denominator == 1
        )
        assert (
            Fraction(rounded_towards(abs(low), up=False))
            <= abs(enclosure.low)
            <= Fraction(rounded_towards(abs(low), up=True))
        )
        assert abs(Fraction(decimal(low)) / enclosure.low - 1) < Fraction(1, 1999)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("-17/5", "-3.4"),
        ("15/17", "15/17"),
        ("0.9999999", "0.9999999"),
        ("123456789/987654323", "0.1250"),
        ("1e-400", "1e-400"),
        ("1000", "1000"),
    ],
)
def test_short_forms(value, text):
    assert shown(Fraction(value)) == text


@pytest.mark.parametrize("exact", [True, False])
def test_arrays_do_arithmetic_as_numpy_does(exact):
    result = verify.check("collision", lambda_="1/3", exact=exact)
    td = result.methods.td
    C, b, theta = (array.to_numpy() for array in (td.C, td.b, td.fixed_point))
    pairs = [
        (-td.C, -C),
        (td.C + td.C.T, C + C.T),
        (td.b @ td.C, b @ C),
        (td.C @ td.C, C @ C),
        (td.C * td.b, C * b),
        (1 - 2 * td.b / 3, 1 - 2 * b / 3),
        (td.C @ [1, 0, 0, 0, 0, Fraction(1, 2)], C[:, 0] + C[:, 5] / 2),
    ]
    assert all(isinstance(found, verify.Array) and np.allclose(found, expected) for found, expected in pairs)
    residual = td.C @ td.fixed_point + td.b
    assert residual == [0] * 6 if exact else all(0 in entry for entry in residual)
    assert float(td.b @ td.fixed_point) == pytest.approx(b @ theta)
    assert (
        isinstance(td.C @ theta, np.ndarray) and np.allclose(td.C @ theta, -b) and np.allclose(C @ td.fixed_point, -b)
    )
    assert np.sqrt(td.error) == pytest.approx(float(td.error) ** 0.5)
    with pytest.raises(ValueError, match="matmul"):
        td.C @ [1, 2]


def test_results_go_into_pandas_as_floats():
    import pandas

    result = verify.check("baird")
    by_hand = pandas.DataFrame({"d": result.stationary, "emphasis": result.methods.etd.emphasis})
    frames = [
        result.to_pandas(),
        by_hand,
        pandas.Series(result.stationary).to_frame(),
        pandas.DataFrame(result.methods.td.C),
    ]
    assert all(set(frame.dtypes) == {np.dtype(float)} for frame in frames)
    assert frames[0].loc[result.states[0], "stationary"] == 1 / 7
    errors = result.methods.to_pandas()["error"]
    assert list(result.methods) == list(errors.index) == ["td", "etd"] and np.isnan(errors["td"]) and errors["etd"] == 0


def test_one_notation_serves_a_whole_vector(tdverify):
    assert shown_list([Fraction(41, 4), 0, Fraction(6441, 1885)]) == "(41/4, 0, 6441/1885)"
    assert shown_list([Fraction(41, 4), 0, Fraction(1, 8)]) == "(10.25, 0, 0.125)"
    assert shown_list([Fraction(1, 4), Fraction(1, 3), Fraction(123456, 654321)]) == "(0.2500, 0.3333, 0.1887)"
    assert "22/13" in tdverify("check", "baird")[1]
    assert "1.692" in (decimals := tdverify("check", "baird", "--decimal", "--full")[1]) and "22/13" not in decimals


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [
        ("0.00001", "0.042", "0.00001000 to 0.04200"),
        ("1.0008", "1.0212", "1.000 to 1.022"),
        ("-1.0212", "-1.0008", "-1.022 to -1.000"),
    ],
)
def test_the_ends_of_a_wide_enclosure_are_rounded_outwards_and_keep_their_sign(low, high, text):
    assert shown(verify.Enclosure(verify.Exact(low), verify.Exact(high))) == text
