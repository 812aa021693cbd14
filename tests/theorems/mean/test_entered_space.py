"""W against the increments along every short path, and the verdicts that turn on it."""

from fractions import Fraction

import pytest
import space_reference
from rule_reference import fractions
from space_reference import BIAS, ONE_STEP, centred, heavy_ball, random_rule, sleeping, sparse_model

import verify
from theorems.linalg.arithmetic import DOUBLES, LongIntegers
from theorems.mean import entered_space
from theorems.mean.analysis import Analysis
from verify.models.methods import read_methods

BUILT_IN = ["td", "etd", "gtd2", "tdc", "tdrc", "htd", "residual-gradient", "n-step:n=2"]


def test_w_is_spanned_by_the_increments_along_enumerated_paths():
    smaller = checked = 0
    for seed in range(40):
        model = sparse_model(seed).problem()
        methods = [BUILT_IN[seed % len(BUILT_IN)], [heavy_ball, centred][seed % 2], random_rule(seed)]
        analysis = Analysis(model, rules={choice.key: choice.rule for choice in read_methods(methods)})
        for key, mean in analysis.means.items():
            found = [list(fractions(row)) for row in mean.dynamics.space.basis.values()]
            assert found == space_reference.entered_space(model, mean.rule), (seed, key)
            checked, smaller = checked + 1, smaller + (len(found) < mean.product_space.rank)
    assert checked > 100 and smaller > 40


@pytest.mark.parametrize(
    ("document", "method", "rank", "limit"),
    [
        # θ and v each stay in the span of the features, where the least-norm θ has the true values (11/2, 9/2).
        (BIAS, heavy_ball, 4, ["13/6", "7/6", "10/3"]),
        # Every increment is a multiple of (φ, 1). The mean equals θ₃, and the values are the true ones less 10 θ₃.
        (BIAS, centred, 2, ["33/46", "-13/46", "10/23"]),
        # Every increment is a multiple of (1, −0.9), and δ = 1 − θ₁ + 0.9 θ₂ is driven to 0.
        (ONE_STEP, "residual-gradient", 1, ["100/181", "-90/181"]),
        (BIAS, sleeping, 2, ["13/6", "7/6", "10/3"]),
    ],
)
def test_a_run_that_converges_is_stable(document, method, rank, limit):
    (found,) = verify.check(verify.from_dict(document), methods=[method]).methods.values()
    assert (found.stability, found.rank) == ("stable", rank)
    assert list(found.limit)[: len(limit)] == list(map(Fraction, limit))


@pytest.mark.parametrize("arithmetic", [LongIntegers(80), DOUBLES])
@pytest.mark.parametrize(("wake", "verdict"), [(0, "stable"), (1, "unstable")])
def test_enclosures_call_a_weight_unstable_only_if_runs_move_it(arithmetic, wake, verdict):
    rule = sleeping.with_parameters({"wake": sleeping.parameters["wake"] + wake})
    analysis = Analysis(verify.from_dict(BIAS).problem(), arithmetic, rules={"": rule})
    assert analysis.methods[""].stability.verdict == verdict


def test_a_region_finds_the_one_value_at_which_w_is_smaller():
    regions = verify.region(verify.from_dict(BIAS), "wake", methods=[sleeping]).methods["sleeping"].regions
    assert [(x.is_point, x.verdict.stability) for x in regions] == [
        (False, "unstable"),
        (True, "stable"),
        (False, "unstable"),
    ]


def test_a_sweep_gives_the_verdict_on_w():
    tables = [[[1, 0, size], [0, 1, 1]] for size in range(1, 6)]
    swept = verify.sweep(verify.from_dict(BIAS), features=tables, methods=[heavy_ball, centred, sleeping])
    assert set(swept.to_pandas()["stability"]) == {"stable"}


def test_past_the_limit_of_work_there_is_no_verdict_in_place_of_a_wrong_one(monkeypatch):
    monkeypatch.setattr(entered_space, "MAX_WORK", 0)
    with pytest.raises(verify.LimitError, match="which directions runs can enter"):
        verify.check(verify.from_dict(BIAS), methods=[centred]).to_dict()
