"""Every general claim of the Coq library has a theorem, whose assumptions are printed, and a row in the manual."""

import re
from importlib.resources import files
from pathlib import Path

import pytest

MANUAL = Path(__file__).parents[2] / "docs" / "proofs" / "coq.md"


@pytest.mark.parametrize(
    ("statements", "module", "theorems"),
    [
        ("Statements.v", "Claim", "Theorems.v"),
        ("RunStatements.v", "RunClaim", "RunTheorems.v"),
        ("RuleRuns.v", "RuleClaim", "RunTheorems.v"),
    ],
)
def test_each_claim_is_proved_audited_and_described(statements, module, theorems):
    stated, proofs = ((files("theorems.coq") / name).read_text() for name in (statements, theorems))
    claims = set(re.findall(r"^Definition (\w+)", stated.partition(f"Module {module}.")[2], re.MULTILINE))
    assert claims and claims == set(re.findall(rf"^Theorem (\w+) : {module}\.\1\.", proofs, re.MULTILINE))
    assert claims <= set(re.findall(r"\w+", proofs.partition("Definition all_theorems")[2]))
    assert "\nPrint Assumptions all_theorems." in proofs
    assert claims <= set(re.findall(r"`(\w+)`", MANUAL.read_text(encoding="utf-8")))
