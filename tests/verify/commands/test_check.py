"""What `check` says must not mislead."""

import json
import os
import pickle
import subprocess
import sys

import pytest
from two_states import two_states

import verify
from verify.render.wording.pieces import plain
from verify.render.wording.verdicts import headline, tables
from verify.results import check as check_results


def row(result, label):
    return next([plain(cell) for cell in cells] for first, *cells in tables(result)[0] if first == label)


def test_the_headline_speaks_of_the_mean_update_and_of_infinite_variance():
    # The follow-on trace has gain 2γ with probability 1/2, so its variance is finite iff 2γ² < 1.
    heavy, light = (headline(verify.check("theta-2theta", discount=discount)) for discount in ("0.9", "0.7"))
    assert heavy.startswith("The mean update is unstable for TD(λ) and stable for emphatic TD(λ). A trace of")
    assert "infinite variance" in heavy and "of emphatic TD(λ) has" in heavy and "real run" in heavy
    assert "A trace of each of TD(λ) and emphatic TD(λ) has" in headline(verify.check("yu-appendix"))
    assert light == "The mean update is stable for TD(λ) and emphatic TD(λ)."


def test_a_method_without_a_limit_has_no_error():
    # Baird's true values are 0, which the fixed point θ = 0 fits exactly.
    result = verify.check("baird")
    methods = result.to_dict()["methods"]
    assert (methods["td"]["error"], methods["td"]["fixed_point_error"], methods["etd"]["error"]) == (None, "0", "0")
    assert row(result, "Squared error") == ["none; the fixed point has 0", "0"]


def test_a_constant_step_gets_no_reassurance():
    result = verify.check("collision", step_sizes=1)
    assert all(cell.startswith("not mean-square stable with step 1") for cell in row(result, "Sampled runs"))
    assert not verify.check("baird", step_sizes=1).methods["td"].coverage.needs_other_steps


def test_a_constant_step_is_answered_on_one_screen(tdverify):
    output = tdverify("check", "theta-2theta", "--step-sizes", "0.1")[1]
    assert "mean-square" in output and len(output.splitlines()) <= 24
    assert "Theorem 3.3" in tdverify("check", "theta-2theta", "--step-sizes", "0.1", "--theorems")[1]


def test_a_method_that_never_updates_is_not_expected_stable(tdverify, tmp_path):
    # Only the high state is emphasized, since the target never leaves it, and its feature is 0.
    (tmp_path / "idle.json").write_text(json.dumps(two_states(features=[[1], [0]], interest=[0, 1])))
    status, output, errors = tdverify("check", tmp_path / "idle.json", "--expect", "etd=stable")
    assert status == 1 and "never updated" in errors and "zero for emphatic TD(λ)" in output
    assert tdverify("check", tmp_path / "idle.json", "--expect", "td=stable")[0] == 0


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("errors_too", [False, True])
def test_a_full_disk_is_not_a_failed_expectation(errors_too):
    command = [sys.executable, "-m", "verify", "check", "baird", "--expect", "td=stable"]
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, stderr=full if errors_too else subprocess.PIPE, env=buffered)
    assert done.returncode == 2
    assert errors_too or done.stderr.startswith(b"tdverify: standard output: cannot be written")
    assert errors_too or done.stderr.count(b"\n") == 1


def test_what_is_not_read_is_not_computed_and_a_copy_has_it_all(monkeypatch):
    decided = []
    original = check_results.TracesResult
    monkeypatch.setattr(check_results, "TracesResult", lambda *given: decided.append(1) or original(*given))
    result = verify.check("theta-2theta")
    assert result.methods.td.stability == "unstable" and not decided
    copy = pickle.loads(pickle.dumps(result))
    assert not result["traces"].follow_on.bounded and decided == [1]
    assert copy == result and copy.to_dict() == verify.check("theta-2theta", progress=[].append).to_dict()
    with pytest.raises(AttributeError, match="no attribute 'trace'"):
        _ = result.trace
