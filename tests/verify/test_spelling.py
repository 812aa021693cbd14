"""Messages name flags on the command line, and keywords in Python."""

import re
from pathlib import Path

import pytest

import theorems
import verify
from theorems.errors import LimitError
from verify.support.spelling import naming_flags, option


@pytest.mark.parametrize(
    ("given", "flag", "keyword"),
    [
        (("step_sizes",), "--step-sizes", "`step_sizes`"),
        (("methods",), "--method", "`methods`"),
        (("full", True), "--full", "full=True"),
        (("lambda_", 1), "--lambda 1", "lambda_=1"),
        (("time_limit", None), "--time-limit none", "time_limit=None"),
    ],
)
def test_an_option_is_named_as_its_reader_would_type_it(given, flag, keyword):
    with naming_flags():
        assert option(*given) == flag
    assert option(*given) == keyword


def test_a_limit_in_the_mathematics_gets_the_advice_that_fits_the_reader(monkeypatch):
    monkeypatch.setattr("theorems.mean.flows.MAX_TIMED_WORK", 1)
    with pytest.raises(LimitError, match=r"passes 1\. Drop the limit with time_limit=None\.$"):
        verify.check("random-walk", time_limit=5, exact=False)
    with naming_flags(), pytest.raises(LimitError, match=r"passes 1\. Drop the limit with --time-limit none\.$"):
        verify.check("random-walk", time_limit=5, exact=False)


def test_fractions_are_offered_where_enclosures_fail_and_they_are_within_reach(monkeypatch):
    monkeypatch.setattr("theorems.mean.analysis._EXACT_FALLBACK_BYTES", 0)
    monkeypatch.setattr("theorems.mean.analysis.PRECISIONS", ())
    # At this discount C is exactly 0, which no enclosure can show.
    with pytest.raises(LimitError, match=r"Ask with exact=True\.$"):
        verify.check("theta-2theta", discount="5/6", exact=False)


def test_the_mathematics_names_no_flag():
    sources = Path(theorems.__file__).parent.rglob("*.py")
    assert not [path.name for path in sources if re.search(r"--[a-z]{3}", path.read_text(encoding="utf-8"))]
