"""`sweep` and `check` with step sizes and batches. The figures are those of cases/training/five-state-chain.json."""

import pytest

import verify
from verify.cli.main import main

CHAIN = verify.load("five-state-chain", initial_weights=1)


def test_a_sweep_has_a_row_for_each_method_batch_and_step():
    table = verify.sweep(CHAIN, methods=["td-sutton", "td-momentum"], step_sizes="1/64,1/2", batch="none,8", steps=200)
    rows = {(row["method"], row["batch"], str(row["step"])): row for row in table}
    assert len(table) == len(rows) == 8
    assert [key for key, row in rows.items() if row["mean_square_stable"]] == [
        ("td-sutton", None, "1/64"),
        ("td-sutton", 8, "1/64"),
        ("td-sutton", 8, "1/2"),
    ]
    assert rows["td-sutton", None, "1/64"]["final_error"] == pytest.approx(1.0040075)
    assert rows["td-momentum", 8, "1/64"]["final_error"] == pytest.approx(22.293545)
    assert table.to_pandas()["final_error"].dtype == float


def test_a_cell_without_runs_says_why_and_keeps_its_mean(capsys):
    assert main(["sweep", "theta-2theta", "--step-sizes", "0.1", "--batch", "2", "--steps", "5"]) == 0
    header, td, etd = capsys.readouterr().out.splitlines()
    assert header == "method,batch,step,stability,error,best_error,mean_square_stable,final_error,note"
    assert td.startswith("td,2,0.1,unstable,,0.0,False,")
    assert etd.startswith("etd,2,0.1,stable,") and "needs a past" in etd


def test_check_decides_a_step_with_batches():
    options = {"methods": "td-target:period=5", "step_sizes": 1}
    result = verify.check(CHAIN, batch=8, expect="td-target:period=5=mean-square-stable", **options)
    assert "stable with step 1 and batches of 8" in " ".join(str(result).split())
    assert verify.check(CHAIN, batch=1, **options).methods["td-target:period=5"].mean_square.stable is False


def test_check_with_batches_admits_a_weighting_and_no_past():
    """With no discount and only the first state drawn, every step multiplies θ by 1 − α."""
    model = verify.load("theta-2theta", discount=0, weighting=[1, 0], features=[[1], [2]])
    assert [
        verify.check(model, methods="td", step_sizes=x, batch=4).methods["td"].mean_square.stable for x in (1.9, 2)
    ] == [True, False]
    assert verify.check("theta-2theta", step_sizes="0.1", batch=2).methods["etd"].mean_square.ground == "needs a past"
    with pytest.raises(verify.InputError, match="needs a past"):
        verify.check("theta-2theta", methods="etd", step_sizes="0.1", batch=2)


@pytest.mark.parametrize("command", [verify.check, verify.sweep])
def test_a_batch_needs_a_step(command):
    with pytest.raises(verify.InputError, match="step_sizes"):
        command("theta-2theta", batch=2)
