"""Messages name flags on the command line, and keywords in Python."""

import pytest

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
