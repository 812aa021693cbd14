"""The files in `stored/` were written by version 0.2.0. They must recheck for ever, in words that stay true."""

from pathlib import Path

import pytest

import verify
from verify.proofs.proof import FORMAT

STORED = Path(__file__).parent / "stored"


@pytest.mark.needs("coqc")
@pytest.mark.parametrize(("name", "model"), [("theta-2theta", "theta-2theta"), ("action-values", None)])
def test_every_theorem_of_a_stored_proof_holds_and_none_is_about_runs(name, model):
    found = verify.recheck(path := STORED / f"{name}.v", model=model)
    assert found and len(found.verified) == path.read_text("utf-8").count("\nTheorem ")
    assert not any("almost surely" in line for line in found.verified)
    assert {"ETD: what its sampled runs do", "ELSTD: what its sampled runs do"} <= set(found.uncertified)


@pytest.mark.needs("coqc")
def test_a_stored_instability_that_no_run_enters_is_not_called_unstable():
    """The rule is TD(0) beside a weight that would explode, but that stays at 0."""
    found = verify.recheck(STORED / "sleeping.v")
    (line,) = (line for line in found.verified if line.startswith("rule1_own_sleeping_is_unstable"))
    assert "does not show that the method is unstable" in line and "the mean update is unstable" not in line
    assert "the file's own rule sleeping: its stability" in found.uncertified


def test_a_later_format_is_not_called_false(tmp_path):
    text = verify.coq_proof(verify.check("theta-2theta"))
    (path := tmp_path / "later.v").write_text(text.replace(FORMAT, "tdverify-coq-proof/3"), "utf-8")
    with pytest.raises(verify.InputError, match="has the format tdverify-coq-proof/3"):
        verify.recheck(path)
