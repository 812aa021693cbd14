from importlib import import_module

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from theorems.linalg.solve.threads import one_blas_thread


def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_the_callers_setting_comes_back_when_the_last_user_leaves():
    import_module("scipy.linalg")
    with threadpool_limits(2, "blas"):
        if threads() != {2}:
            pytest.skip("this BLAS has no pool of threads")
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        # Two threads need not leave in the order of a nesting.
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}
