"""Regions at chosen values, against published thresholds and against the symbolic answer."""

import json
from fractions import Fraction

import pytest
from flint import fmpq
from random_models import random_documents
from two_states import two_states

import verify
from theorems.mean.regions import TraceVerdict
from theorems.mean.sampled_regions import Bisection, NoAnswer, short_decimal_between


def copies(count):
    """θ → 2θ so many times over, in a ring. Each copy has its own feature, so TD is stable for γ < 5/6 alone."""
    size = 2 * count
    behavior = [{state | 1: "1/2", (state | 1) + 1 - size * ((state | 1) + 1 == size): "1/2"} for state in range(size)]
    features = [[(1 + state % 2) * (state // 2 == copy) for copy in range(count)] for state in range(size)]
    target = [{state | 1: 1} for state in range(size)]
    return {"behavior_chain": behavior, "target_chain": target, "features": features, "discount": "9/10", "rewards": 1}


def of_stability(samples):
    return [bracket for bracket in samples.brackets if "stability" in bracket.changes]


def assert_agrees(samples, partition):
    for point in samples.points:
        assert not point.undecided
        exact = partition.at(point.value)
        assert (point.verdict is None) == (exact is None)
        for name, value in vars(point.verdict).items() if exact else ():
            assert value == getattr(exact, name) or (value is None and name == "negative_semidefinite")
    for bracket in samples.brackets:
        low, high = partition.at(bracket.low), partition.at(bracket.high)
        if bracket.changes == ("defined",):
            assert (low is None) != (high is None)
        else:
            assert all(getattr(low, name) != getattr(high, name) for name in bracket.changes)


def assert_both_agree(model, name, **options):
    sampled, exact = verify.region(model, name, points=7, **options), verify.region(model, name, **options)
    assert isinstance(exact, verify.Regions)
    assert (list(sampled.methods), list(sampled.traces)) == (list(exact.methods), list(exact.traces))
    for key in exact.methods:
        assert_agrees(sampled.methods[key], exact.methods[key])
    for key in exact.traces:
        assert_agrees(sampled.traces[key], exact.traces[key])
    if exact.claims:
        assert_agrees(sampled.claims, exact.claims)
    return sampled


@pytest.mark.parametrize(
    ("model", "name", "method", "threshold"),
    [
        ("baird", "discount", "td", Fraction(15, 17)),
        ("theta-2theta", "lambda", "td", Fraction(4, 9)),
        ("baird", "beta", "etd-beta", Fraction(183, 218)),
    ],
)
def test_a_bracket_holds_each_known_threshold(model, name, method, threshold):
    (bracket,) = of_stability(assert_both_agree(model, name, methods=[method]).methods[method])
    assert bracket.low < threshold < bracket.high <= bracket.low + Fraction(1, 10**5)


def test_random_models_agree_with_their_exact_regions():
    for number, document in enumerate(random_documents(4, seed=26)):
        assert_both_agree(verify.from_dict(document), "lambda" if number % 2 else "discount")


@pytest.mark.parametrize(
    ("model", "name", "claim"),
    [
        ("kolter", "p", "error(td) > 1"),
        ("theta-2theta", "lambda", "td=contracts"),
        ("theta-2theta", "discount", "td=fitted-stable"),
        ("theta-2theta", "discount", "follow-on=bounded"),
    ],
)
def test_claims_agree_with_their_exact_regions(model, name, claim):
    found = assert_both_agree(model, name, where=claim, methods=["td"])
    assert {True, False} <= {point.verdict.holds for point in found.claims.points if point.verdict}


def test_a_large_model_is_sampled_and_says_so(tdverify, tmp_path):
    (file := tmp_path / "copies.json").write_text(json.dumps(copies(13)))
    command = ("region", file, "--vary", "discount", "--method", "td", "--range", "0.8:0.85")
    status, output, _ = tdverify(*command, "--json", "--plot", tmp_path / "copies.png")
    found = json.loads(output)
    assert status == 0 and found["sampled"] and "12 features" in found["why_sampled"]
    assert set(found["methods"]["td"]) == {"points", "brackets"}
    (bracket,) = [x for x in found["methods"]["td"]["brackets"] if "stability" in x["changes"]]
    assert Fraction(bracket["low"]) < Fraction(5, 6) < Fraction(bracket["high"])
    assert (tmp_path / "copies.png").read_bytes().startswith(b"\x89PNG")

    for options in (("--exact",), ("--certificate", tmp_path / "range.json")):
        status, _, error = tdverify(*command, *options)
        assert status == 3 and "is for exact regions" in error
    assert not (tmp_path / "range.json").exists()

    verify.report(file, output=tmp_path / "report.md", vary="discount", methods=["td"], sections="regions")
    assert "no interval is" in (tmp_path / "report.md").read_text()


def test_a_window_between_the_values_is_missed_and_not_denied():
    model = verify.from_dict(two_states(discount="(5/6 + 1e-40)/(1 + (p - 1/3)^2)", parameters={"p": 0}))
    found = verify.region(model, "p", points=9)
    assert not found.methods["td"].brackets
    with pytest.raises(verify.InputError, match="was not tried"):
        found.methods["td"].at(Fraction(1, 3))
    for text in (str(found), found.latex().partition("begin{document}")[2]):
        assert "may change and change back" in " ".join(text.split())
        assert not any(sign in text for sign in (" < ", "{<}", "≤", "\\le}", "exact"))
    with pytest.raises(verify.InputError, match="needs exact regions"):
        verify.certify(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"points": 1}, "at least 2"),
        ({"points": 5, "exact": True}, "Drop one"),
        ({"points": 5, "ranges": {"discount": (2, 3)}}, "invalid at every discount that was tried"),
        ({"points": 5, "vary": ["discount", "lambda"]}, "for one parameter"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(verify.InputError, match=message):
        verify.region("theta-2theta", **({"vary": "discount"} | options))


def test_a_claim_on_traces_that_are_left_out_is_refused_and_not_called_false():
    with pytest.raises(verify.InputError, match="under a time limit"):
        verify.region("random-walk", "discount", where="eligibility=bounded", time_limit=5)


def test_a_bracket_passes_over_undecided_values():
    def ask(value):
        undecided = abs(value - fmpq(1, 2)) < fmpq(1, 100)
        return NoAnswer("too close", undecided=True) if undecided else TraceVerdict(value < fmpq(1, 2), True), 1

    search = Bisection(ask)
    search.try_at(fmpq(0))
    search.try_at(fmpq(1))
    search.narrow(60, lambda value: None)
    assert list(search.brackets()) == [(fmpq(49, 100), fmpq(51, 100), ("bounded",))]


def test_values_are_short_decimals():
    assert short_decimal_between(fmpq(0), fmpq(1)) == fmpq(1, 2)
    assert short_decimal_between(fmpq(1, 3), fmpq(3, 7)) == fmpq(2, 5)
    assert short_decimal_between(fmpq(-7000), fmpq(-1000)) == -4000
