"""FLINT has one precision for the whole process, which checks in several threads must share."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from flint import ctx

import verify
from theorems.linalg.numbers.balls import precision

NAMES = ["baird", "theta-2theta", "random-walk"]


def answers(name):
    result = verify.check(name, exact=False)
    return result.to_dict()


@pytest.fixture
def restless():
    """Python switches threads as often as it can."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(before)


def test_a_second_thread_cannot_change_the_precision_under_the_first():
    before, entered, finish = ctx.prec, threading.Event(), threading.Event()

    def second():
        with precision(20):
            entered.set()
            finish.wait()

    thread = threading.Thread(target=second)
    with precision(300):
        thread.start()
        entered.wait(0.1)
        seen = ctx.prec
    finish.set()
    thread.join()
    assert (seen, ctx.prec) == (300, before)


def test_concurrent_checks_agree_with_single_ones_and_leave_the_precision_alone(restless):
    before, alone = ctx.prec, [answers(name) for name in NAMES]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answers, NAMES * 4)) == alone * 4
    assert ctx.prec == before


@pytest.mark.parametrize("name", NAMES)
def test_no_answer_depends_on_the_precision_that_another_thread_has_set(name):
    expected = answers(name)
    with precision(2):
        assert answers(name) == expected
