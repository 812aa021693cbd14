"""Each built-in method on one step worked by hand, and reduced to another method."""

from fractions import Fraction as F

import pytest
from flint import fmpq

import verify
from theorems.linalg.numbers.arrays import vector
from theorems.mean.analysis import Analysis
from theorems.methods.evaluation import evaluate
from theorems.methods.expression import attribute_name
from theorems.methods.library import RULES
from verify.models.methods import read_methods
from verify.results.values import Array

# One feature: φ = 2, φ′ = 3, Σπφ′ = 5, θ = 1, r = 4, γ = 1/2, γ′ = 1/3, λ = 1/4, λ′ = 1/5, i = 3, ρ = 2, ρ₋ = 3/2,
# π₋ = 3/4 and α = 1. Every trace starts at 8, w at 7 and R at 1. So δ = 4 + 1 − 2 = 3 and γλ · 8 = 1.
STEP = {
    "features": 2, "next_features": 3, "expected_next_features": 5, "reward": 4, "discount": F(1, 2),
    "next_discount": F(1, 3), "lambda_": F(1, 4), "next_lambda": F(1, 5), "interest": 3, "ratio": 2,
    "previous_ratio": F(3, 2), "previous_target_probability": F(3, 4), "average_reward": 0,
}  # fmt: skip
WEIGHTS = {"theta": 1, "w": 7, "R": 1, "target": 6, "v": 10}

STATE_VALUES = {
    # e = 3/2 + 2, and the error is 2·4 + 2·1 − 2 = 8.
    "td": {"e": F(7, 2), "theta": 29},
    # z = 2(1 + 2).
    "td-sutton": {"z": 6, "theta": 19},
    # F = (3/4)8 + 3, M = 3/4 + (3/4)9 and z = 2(1 + 15).
    "etd": {"F": 9, "z": 32, "theta": 97},
    # F = (1/4)(3/2)8 + 3, M = 21/4 and z = 2(1 + 21/2).
    "etd-beta:beta=1/4": {"F": 6, "z": 23, "theta": 70},
    # With no earlier terms F = M = 3, and z = 2(1 + 6).
    "truncated-etd:n=0": {"F0": 3, "z": 14, "theta": 43},
    "truncated-etd:n=1": {"F0": 3, "F1": 9, "z": 32, "theta": 97},
    # (wᵀφ)φ = 28, δz = 18, and the correction is (1/3)(4/5)(42)(3) = 168/5.
    "gtd2:eta=1/2": {"z": 6, "theta": 29 - F(168, 5), "w": 2},
    "tdc:eta=1/2": {"z": 6, "theta": 19 - F(168, 5), "w": 2},
    "tdrc:eta=1/2,beta=2": {"z": 6, "theta": 19 - F(168, 5), "w": -5},
    # u = 3 and φ − γ′φ′ = 1, so θ gains 18 + 21, and w gains (18 − 21)/2.
    "htd:eta=1/2": {"z": 6, "u": 3, "theta": 40, "w": F(11, 2)},
    "retrace": {"e": 3, "theta": 19},
    "tree-backup": {"e": F(11, 4), "theta": F(35, 2)},
    "v-trace:c_bar=5/4,rho_bar=3/2": {"e": F(13, 4), "theta": 1 + F(117, 8)},
    # z₂ = 2(4 + 2).
    "n-step:n=2": {"z1": 4, "z2": 12, "theta": 37},
    "residual-gradient": {"theta": 7},
    # δ loses R and is 2.
    "differential-td:eta=1/2": {"z": 6, "theta": 13, "R": 3},
    # With the target at 6 the error is 4 + 6 − 2 = 8, and ρδφ = 32. The time is 1.
    "td-target:period=1": {"theta": 33, "target": 33},
    "td-target:period=2": {"theta": 33, "target": 6},
    "td-polyak:tau=1/3": {"theta": 33, "target": 15},
    # ρδφ = 12, and v starts at 10.
    "td-momentum:beta=1/2": {"v": 17, "theta": 18},
    "implicit-td": {"theta": 1 + F(12, 9)},
    "td-ridge:eta=1/4": {"theta": 13 - F(1, 4)},
}
# The expected error is 4 + 5/3 − 2 = 11/3, the sampled one is 4 + 2·1 − 2 = 4, and z = 3/2 + 2.
ACTION_VALUES = {
    "td": {"e": F(7, 2), "theta": 15},
    "td-sutton": {"z": F(7, 2), "theta": 1 + F(77, 6)},
    "etd": {"F": 9, "z": F(33, 2), "theta": 67},
    "etd-beta:beta=1/4": {"F": 6, "z": 12, "theta": 49},
    "truncated-etd:n=0": {"F0": 3, "z": F(15, 2), "theta": 31},
    # The correction is (1/3)(4/5)(49/2)(5) = 98/3.
    "gtd2": {"z": F(7, 2), "theta": 29 - F(98, 3), "w": F(77, 6) - 21},
    "tdc": {"z": F(7, 2), "theta": 1 + F(77, 6) - F(98, 3), "w": F(77, 6) - 21},
    "tdrc": {"z": F(7, 2), "theta": 1 + F(77, 6) - F(98, 3), "w": F(77, 6) - 28},
    "htd": {"z": F(7, 2), "u": 3, "theta": 1 + F(77, 6) + F(49, 6) - 21, "w": F(77, 6) - 14},
    "retrace": {"e": 3, "theta": 12},
    "tree-backup": {"e": F(11, 4), "theta": 1 + F(121, 12)},
    "v-trace": {"e": 3, "theta": 10},
    "n-step:n=2": {"z1": 2, "z2": 8, "theta": 1 + F(88, 3)},
    "residual-gradient": {"theta": 1 + F(11, 9)},
    "differential-td": {"z": F(7, 2), "theta": 1 + F(28, 3), "R": F(11, 3)},
    # With the target at 6 the expected error is 4 + 10 − 2 = 12.
    "td-target:period=1": {"theta": 25, "target": 25},
    "td-polyak:tau=1/19": {"theta": 25, "target": 7},
    "td-momentum:beta=1/2": {"v": 5 + F(22, 3), "theta": 6 + F(22, 3)},
    "implicit-td": {"theta": 1 + F(22, 15)},
    "td-ridge:eta=1/4": {"theta": F(3, 4) + F(22, 3)},
}


@pytest.mark.parametrize(
    ("method", "action_values", "expected"),
    [
        (method, flag, new)
        for flag, table in ((False, STATE_VALUES), (True, ACTION_VALUES))
        for method, new in table.items()
    ],
)
def test_one_step_by_hand(method, action_values, expected):
    rule = read_methods(method)[0].rule
    program = rule.program(action_values)

    def leaf(node):
        if node.operation == "parameter":
            return rule.parameters[node.value]
        if node.operation == "field":
            value = F(STEP[attribute_name(node)])
        else:
            value = F(WEIGHTS[node.value] if node.operation == "weight" else 8 if node.operation == "trace" else 1)
        number = fmpq(value.numerator, value.denominator)
        return vector([number]) if node.vector else number

    outputs = {**program.traces, **program.weights}
    found = dict(zip(outputs, evaluate(outputs.values(), leaf), strict=True))
    assert {name: str(value[0] if outputs[name].vector else value) for name, value in found.items()} == {
        name: str(value) for name, value in expected.items()
    }


def test_every_method_has_its_steps():
    assert (
        {key.partition(":")[0] for key in STATE_VALUES}
        == {key.partition(":")[0] for key in ACTION_VALUES}
        == set(RULES)
    )


def equation(method, **changes):
    document = verify.load("collision", lambda_="1/2").to_dict() | changes
    model = verify.from_dict({key: value for key, value in document.items() if value is not None})
    dynamics = Analysis(model.problem(), rules={method: read_methods(method)[0].rule}).methods[method]
    return dynamics.matrix, dynamics.offset


ON_POLICY = {"target": verify.load("collision").to_dict()["behavior"]}


@pytest.mark.parametrize(
    ("method", "other", "changes"),
    [
        ("td-sutton", "td", {}),
        ("etd", "td", {"lambda": 1}),
        ("etd", "td:interest=yes", {"lambda": 1, "interest": [1, 2, 0, 1, 3, 1, 0, 1]}),
        ("etd-beta:beta=0", "td", {}),
        *((name, "td", {"lambda": 0}) for name in ("td-target", "td-polyak", "implicit-td", "td-ridge:eta=0")),
        ("etd-beta:beta=0.9", "etd", {}),
        ("truncated-etd:n=0", "td", {}),
        ("truncated-etd:n=8", "etd", {}),
        ("tdrc:beta=0", "tdc", {}),
        ("retrace", "td", ON_POLICY),
        ("tree-backup", "td", {"lambda": 0}),
        ("v-trace:c_bar=2,rho_bar=2", "td", {}),
        ("v-trace:rho_bar=2", "retrace", {}),
        ("n-step:n=1", "td", {"lambda": 0}),
        ("n-step:n=8", "td", {"lambda": 1}),
        ("residual-gradient", "td", {"discount": 0}),
    ],
)
def test_one_method_reduces_to_another(method, other, changes):
    assert list(map(Array, equation(method, **changes))) == list(map(Array, equation(other, **changes)))


def test_the_gradient_methods_are_built_from_tds_matrix():
    (td, offset), gtd2, tdc = equation("td"), equation("gtd2")[0], equation("tdc")[0]
    assert Array(gtd2[:6, 6:]) == Array(-td.T) and Array(gtd2[6:, :6]) == Array(tdc[:6, :6]) == Array(td)
    assert Array(tdc[:6, 6:]) == Array(gtd2[:6, 6:] + gtd2[6:, 6:])
    hybrid = equation("htd", **ON_POLICY)[0]
    assert hybrid[:6, 6:].may_be_zero() and Array(hybrid[:6, :6]) == Array(equation("td", **ON_POLICY)[0])
    assert Array(equation("tdc")[1][:6]) == Array(offset)


def test_differential_td_is_td_once_it_knows_the_average_reward():
    average = {"criterion": "average", "discount": None}
    (matrix, offset), (td, centred) = equation("differential-td", **average), equation("td", **average)
    # The target walks the eight states in turn, and is paid 1 at the end. It starts in one of the first four.
    gain = F(1) / (8 - F(3, 2))
    assert Array(matrix[:6, :6]) == Array(td)
    assert [b + c * gain for b, c in zip(Array(offset[:6]), Array(matrix[:6, 6]), strict=True)] == Array(centred)
