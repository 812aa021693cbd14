"""`sweep`, against a separate `check` of each cell."""

import csv
import io
import json
import math
from concurrent.futures import Future, ThreadPoolExecutor
from fractions import Fraction

import pytest

import verify


def assert_cells_are_checks(name, table, **keys):
    for row in table:
        settings = {"lambda_": row["lambda"]} if "lambda" in row else {}
        model = verify.load(name, features=table.feature_sets[row["features"]], **settings, **keys)
        result = verify.check(model, methods=[row["method"]])
        found = result.methods[row["method"]]
        assert (row["stability"], row["error"], row["best_error"]) == (found.stability, found.error, result.best_error)


def test_the_model_may_follow_the_options(tdverify):
    status, output, _ = tdverify("sweep", "--method", "td", "--lambda", "0,1", "theta-2theta")
    assert status == 0 and [row["stability"] for row in csv.DictReader(output.splitlines())] == ["unstable", "stable"]


def test_every_method_on_random_features():
    table = verify.sweep("collision", methods="all", lambda_="1/2", random_features=4)
    assert len(table) == 19 * 4 and not table.failures
    assert all(sum(row) == 3 for features in table.feature_sets.values() for row in features)
    assert len({row["error"] for row in table if row["method"] == "td"}) > 1
    assert_cells_are_checks("collision", table)


@pytest.mark.parametrize("count", [1, 4])
def test_features_of_any_width_and_rank(count):
    # One set is analysed in full, and several through the part that is free of the features.
    sets = [[[1, 2], [2, 4]], [[1], [2]], [[1, 0, 1], [0, 1, 1]], [[3], [0]]][:count]
    table = verify.sweep("theta-2theta", methods=["td", "etd", "tdc", "tdrc", "htd"], lambda_=[0, "1/2"], features=sets)
    assert {row["stability"] for row in table} >= {"stable", "unstable"}
    assert_cells_are_checks("theta-2theta", table)


def test_new_features_need_not_fit_the_initial_weights():
    # A table of values is stable off-policy too.
    assert verify.sweep("baird", methods="td", features=["one-hot"])[0]["stability"] == "stable"


def test_discounts_on_both_sides_of_the_boundary():
    # C = 3γ − 5/2 at λ = 0.
    table = verify.sweep("theta-2theta", methods="td", discount=["0.8", "5/6", "0.9"])
    assert [row["stability"] for row in table] == ["stable", "marginal", "unstable"]
    assert table[1]["discount"] == Fraction(5, 6)
    frame = table.to_pandas()
    assert list(frame["discount"]) == [0.8, 5 / 6, 0.9] and math.isnan(frame["error"][2])


def test_a_method_keeps_its_own_lambda():
    table = verify.sweep("theta-2theta", methods=["td", "td:lambda=1"], lambda_=0)
    assert [(row["lambda"], row["stability"]) for row in table] == [(0, "unstable"), (1, "stable")]


def test_parameters_and_targets():
    document = verify.load("theta-2theta").to_dict()
    del document["target"]
    document |= {"targets": {"right": "right", "same": "uniform"}, "parameters": {"k": 2}, "features": [[1], ["k"]]}
    table = verify.sweep(verify.from_dict(document), methods="td", parameters={"k": [1, 2]})
    unstable = [(row["k"], row["target"]) for row in table if row["stability"] == "unstable"]
    assert len(table) == 4 and unstable == [(2, "right")]


def test_a_bad_cell_leaves_the_others():
    sets = {"short": [[1]], "good": [[1], [2]]}
    table = verify.sweep("theta-2theta", methods="td", discount=[2, "1/2"], features=sets)
    assert [row["stability"] for row in table] == [None, None, None, "stable"]
    assert "discount" in table[0]["note"] and "features" in table[2]["note"]


def test_a_lost_worker_takes_only_its_own_cells():
    class LosesTheFirst(ThreadPoolExecutor):
        lost = False

        def submit(self, *task):
            if self.lost:
                return super().submit(*task)
            self.lost, future = True, Future()
            future.set_exception(RuntimeError("the worker died"))
            return future

    with LosesTheFirst(2) as pool:
        table = verify.sweep("theta-2theta", methods="td", discount=["0.1", "0.2"], executor=pool)
    assert [(row["stability"], row["note"]) for row in table] == [
        (None, "RuntimeError: the worker died"),
        ("stable", ""),
    ]


def test_the_command(tdverify, tmp_path):
    sets, path = tmp_path / "sets.yaml", tmp_path / "table.csv"
    sets.write_text("same: [[1], [1]]\ndouble: [[1], [2]]\nshort: [[1]]\n")
    status, _, errors = tdverify("sweep", "theta-2theta", "--method", "td", "--features", sets, "--output", path)
    assert status == 0 and "1 of 3 cells failed" in errors
    rows = csv.DictReader(path.read_text().splitlines())
    assert {row["features"]: row["stability"] for row in rows} == {"same": "stable", "double": "unstable", "short": ""}
    assert (
        json.loads(tdverify("sweep", "theta-2theta", "--discount", "1/3", "--json")[1])["rows"][0]["discount"] == "1/3"
    )


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["--set", "p=1,2"], 2, "no parameter"),
        (["--method", "tdc", "--set", "eta=1,2"], 2, "METHOD:eta=VALUE"),
        (["--discount", "2,3"], 2, "every cell failed"),
        (["--lambda", "half"], 2, "lambda"),
        (["--random-features", 5], 2, "change nothing"),
        (["--random-features", 10**7], 3, "limited to"),
    ],
)
def test_bad_input_writes_nothing(tdverify, tmp_path, arguments, status, complaint):
    found, _, errors = tdverify("sweep", "theta-2theta", *arguments, "--output", tmp_path / "table.csv")
    assert found == status and complaint in errors and not list(tmp_path.iterdir())


def test_names_are_never_formulas_in_csv():
    names = ["=SUM(1)", "+1+1", "-A1", "@A1", " =A1", "x\r=A1", "plain"]
    sets = {name: [[1], [2]] for name in names}
    table = verify.sweep("kolter", methods="td", features=sets, parameters={"epsilon": "-1/2"})
    rows = list(csv.DictReader(io.StringIO(table.to_csv(), newline="")))
    assert [row["features"] for row in rows] == ["'=SUM(1)", "'+1+1", "'-A1", "'@A1", "' =A1", "x\\r=A1", "plain"]
    assert {row["epsilon"] for row in rows} == {"-0.5"} and [row["features"] for row in table] == names
