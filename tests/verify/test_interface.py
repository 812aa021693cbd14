"""The conventions that every command keeps, on the command line and in Python."""

import argparse
import ast
import inspect
import json
import math
import pickle
import re
import typing
from importlib import import_module
from pathlib import Path

import pytest

import verify
from verify.cli.manual import REGENERATE, options_page
from verify.cli.running import add_options
from verify.commands import COMMANDS
from verify.commands.declaring import command_named
from verify.commands.options import ModelSettings
from verify.results.records import ByName, Record, to_json
from verify.support.spelling import naming_flags

ROOT = Path(__file__).parents[2]
check_module = import_module("verify.commands.check")
SMALL = "theta-2theta"
# The same small job for each command: what is typed, and the function's arguments and keywords.
JOBS = {
    "check": (SMALL, [SMALL], {}),
    "examples": ("", [], {}),
    "methods": ("", [], {}),
    "predict": (f"{SMALL} --step-sizes 0.1 --steps 20", [SMALL], {"step_sizes": "0.1", "steps": 20}),
    "simulate": (f"{SMALL} --method td --steps 200 --workers 1", [SMALL, "td"], {"steps": 200, "workers": 1}),
    "region": (f"{SMALL} --vary lambda", [SMALL, "lambda"], {}),
    "formulas": (SMALL, [SMALL], {}),
    "control": ("gordon", ["gordon"], {}),
    "cycles": (f"{SMALL} --lambda 1", [SMALL], {"lambda_": 1}),
    "search": ("--where td=stable --states 1 --actions 1", ["td=stable"], {"states": 1, "actions": 1}),
    "sweep": (f"{SMALL} --lambda 0,1", [SMALL], {"lambda_": [0, 1]}),
    "report": (f"{SMALL} --output r.md --short", [SMALL], {"output": "r.md", "short": True}),
    "recheck": ("c.json", ["c.json"], {}),
}


def keywords(name):
    return inspect.signature(getattr(verify, name)).parameters


ON_A_MODEL = [name for name in COMMANDS if {"model", "models"} & set(keywords(name))]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_manual_has_todays_options():
    page = (ROOT / "docs/reference/options.md").read_text(encoding="utf-8")
    assert page == options_page(), f"The page is stale. Regenerate it with: {REGENERATE}"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_flag_is_a_typed_and_explained_keyword(name):
    parser = argparse.ArgumentParser(add_help=False)
    add_options(parser, command_named(name))
    flags = {action.dest for action in parser._actions} - {"json"}
    assert flags <= set(keywords(name))
    assert set(keywords(name)) - flags <= {"progress", "executor", "methods"}
    for keyword, parameter in keywords(name).items():
        assert parameter.annotation not in (typing.Any, parameter.empty)
        assert re.search(rf"^    \*?{keyword}: [A-Z0-9]", getattr(verify, name).__doc__, re.MULTILINE)
    with pytest.raises(TypeError, match="unexpected keyword argument 'discuont'"):
        getattr(verify, name)(*JOBS[name][1], discuont=1)


@pytest.mark.parametrize("name", ON_A_MODEL)
def test_every_command_on_a_model_takes_all_its_settings(name):
    assert {"discount", "lambda_", "parameters", "time_limit", *ModelSettings.__annotations__} <= set(keywords(name))
    assert ("target" in keywords(name)) == (name != "control")


@pytest.mark.parametrize("name", ON_A_MODEL)
@pytest.mark.parametrize(
    ("setting", "complaint"),
    [({"time_limit": -1}, "time_limit"), ({"parameters": {"nowhere": 1}}, "nowhere"), ({"discount": 2}, "discount")],
)
def test_the_settings_reach_the_model(name, setting, complaint):
    _, arguments, others = JOBS[name]
    if name in ("search", "recheck"):
        others = {"model": SMALL}
    with pytest.raises(verify.InputError, match=complaint):
        # A sweep keeps a bad value's failure in its cell, unless there is nothing else to write.
        getattr(verify, name)(*arguments, **others | setting | ({"output": "t.csv"} if name == "sweep" else {}))


def test_type_checkers_are_told_every_keyword_of_check():
    told = set(check_module._Keywords.__annotations__) | {"model", "target"}
    assert told == set(keywords("check")), "List the keyword in _Keywords too, in verify/commands/check.py."


def test_type_checkers_see_every_public_name():
    tree = ast.parse(Path(verify.__file__).read_text(encoding="utf-8"))
    seen = {alias.asname for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) for alias in node.names}
    assert set(verify.__all__) - {"__version__"} <= seen


def test_every_returned_class_is_exported():
    missing = []
    for name in verify.__all__:
        if inspect.isfunction(function := getattr(verify, name)):
            returned = inspect.signature(function).return_annotation
            for kind in typing.get_args(returned) or [returned]:
                ours = inspect.isclass(kind) and kind.__module__.startswith(("verify", "theorems"))
                if ours and getattr(verify, kind.__name__, None) is not kind:
                    missing.append(kind)
    assert not missing


def assert_subscripts_as(result, data):
    """Every key of the JSON is a subscript of the result, as deep as the objects are tdverify's own results."""
    if isinstance(data, dict) and isinstance(result, Record | ByName | dict):
        for key, value in data.items():
            assert_subscripts_as(result[key], value)
    elif isinstance(data, list) and isinstance(result, tuple):
        for part, value in zip(result, data, strict=True):
            assert_subscripts_as(part, value)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_function_and_the_command_give_the_same(name, tdverify):
    typed, arguments, given = JOBS[name]
    if name == "recheck":
        verify.check(SMALL, certificate="c.json")
    result = getattr(verify, name)(*arguments, **given)
    assert getattr(verify, type(result).__name__) is type(result)
    data = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    status, output, errors = tdverify(name, *typed.split(), "--json")
    assert (status, json.loads(output), errors) == (0, data, "")
    with naming_flags():
        text = result.to_csv() if name == "sweep" else f"{result}\n"
    assert tdverify(name, *typed.split())[1] == text
    assert not re.search(r"(?<![\w-])--[a-z]{3}", str(result))
    if not isinstance(result, str):
        assert_subscripts_as(result, data)
    assert hasattr(result, "plot") == ("plot" in keywords(name))
    assert ("executor" in keywords(name)) <= ("workers" in keywords(name))


def test_a_failed_expectation_raises_and_keeps_the_result():
    assert verify.check("baird", expect=["td=unstable", "tdc=stable"]).methods.tdc.stability == "stable"
    with pytest.raises(verify.ExpectationError, match="expected td=stable, but it is unstable") as caught:
        verify.check("baird", expect="td=stable")
    assert isinstance(caught.value, AssertionError) and caught.value.result.methods.td.stability == "unstable"
    with pytest.raises(verify.ExpectationError, match="it is mean-square-unstable with step"):
        verify.predict(SMALL, methods="td", step_sizes="0.1", steps=5, expect="td=mean-square-stable")


def test_messages_name_keywords_in_python_and_flags_on_the_command_line(tdverify):
    with pytest.raises(verify.InputError, match=r"Drop it with time_limit=None\.$"):
        verify.check("collision", time_limit=3, moments=True)
    assert "with --time-limit none." in tdverify("check", "collision", "--time-limit", 3, "--moments")[2]
    assert "details=True gives" in str(verify.check(SMALL)) and "--details gives" in tdverify("check", SMALL)[1]


@pytest.mark.parametrize("error", [ValueError("cannot reshape"), verify.ConsistencyError("cannot reshape")])
def test_an_internal_error_has_its_own_status_and_one_line(error, tdverify, monkeypatch):
    def crash(*_, **__):
        raise error

    monkeypatch.setattr(check_module, "analyze", crash)
    status, output, errors = tdverify("check", SMALL, "--expect", "td=stable")
    assert (status, output, errors.count("\n")) == (4, "", 1)
    assert "internal" in errors and "cannot reshape" in errors


def test_the_list_of_methods(tdverify):
    status, output, _ = tdverify("methods")
    assert status == 0 and all(re.search(rf"^{name}[ :]", output, re.MULTILINE) for name in verify.methods())
    assert "Sutton" in output and "eta" in output


def test_regions_as_latex(tdverify):
    # C = (6γ − 5)/2, which changes sign at 5/6.
    status, output, _ = tdverify("region", SMALL, "--vary", "discount", "--latex")
    assert status == 0 and r"\begin{" in output and re.search(r"5/6|\{5\}\{6\}", output)
    assert output.strip() == verify.region(SMALL, "discount").latex().strip()
    assert output.strip() == str(verify.region(SMALL, "discount", latex=True)).strip()


def test_a_prediction_in_full(tdverify):
    # At γ = 1/2, C = −1.
    short, full = (tdverify("predict", SMALL, "--discount", "1/2", *more)[1] for more in ([], ["--full"]))
    assert re.search(r"TD\(λ\), eigenvalues of C\s+-1\n", full) and "eigenvalues of C" not in short


def test_the_details_of_a_check(tdverify):
    result = verify.check("five-state-chain", lambda_=0)
    assert "63/29" in result.details() and "63/29" not in verify.check(SMALL).details()
    assert len(result.details()) > len(str(result))
    detailed = verify.check("five-state-chain", lambda_=0, details=True)
    assert str(detailed) == result.details() == str(pickle.loads(pickle.dumps(detailed)))
    with naming_flags():
        assert tdverify("check", "five-state-chain", "--lambda", 0, "--details")[1] == f"{result.details()}\n"


@pytest.mark.parametrize("vary", ["discount", ["discount", "lambda"]])
def test_regions_can_be_drawn_afterwards(vary):
    verify.region(SMALL, vary, methods="td").plot("regions.svg")
    assert "<svg" in Path("regions.svg").read_text(encoding="utf-8")


def test_predict_can_start_with_enclosures(tdverify):
    for flag, kind in (("--exact", str), ("--certified", dict)):
        found = json.loads(tdverify("predict", "five-state-chain", "--lambda", 0, "--method", "td", flag, "--json")[1])
        assert isinstance(found["methods"]["td"]["covariance"][0][0], kind)


def test_a_sweep_is_the_same_on_several_workers():
    def shrinking(memory, step):
        return {"theta": memory["theta"] - step.step_size * memory["theta"]}

    settings = {"methods": ["td", verify.rule(shrinking)], "discount": ["1/2", "9/10"], "time_limit": 3}
    assert verify.sweep("collision", workers=2, **settings).rows == verify.sweep("collision", **settings).rows


def test_json_has_one_way_to_write_infinity():
    assert to_json([math.inf, -math.inf, math.nan, 1.5]) == ["inf", "-inf", None, 1.5]
    overflowing = {"step_sizes": 10, "steps": 2000}
    predicted = verify.predict(SMALL, methods="td", initial_weights=1, **overflowing)
    assert predicted.to_dict()["methods"]["td"]["final_error"] == "inf"
    sampled = verify.simulate(SMALL, "td", **overflowing).to_dict()
    assert sampled["curve"]["sampled"][-1] == "inf" and json.dumps(sampled, allow_nan=False)


def test_results_are_frozen():
    result = verify.check(SMALL)
    for part, name in ((result, "name"), (result.methods.td, "stability"), (result.traces, "eligibility")):
        with pytest.raises(AttributeError):
            setattr(part, name, None)
    with pytest.raises(TypeError):
        result.methods["td"] = None
