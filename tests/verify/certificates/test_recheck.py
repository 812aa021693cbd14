"""The checker as a program, `verify.recheck` and `tdverify recheck`."""

import ast
import dataclasses
import hashlib
import json
import os
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from planted_certificates import array, blank, edited

import verify
from verify.certificates import checker, range_checker, steps_checker
from verify.cli.main import main

STORED = Path(__file__).parent / "stored"
# Later releases must open these files as they are. Never regenerate them.
FINGERPRINTS = {
    "theta-2theta": "525953366d93701cc71c62c7180d65b27afe038bb535561458516b45b36615f9",
    "linear-system": "e7676adee016c2637b481c5e1a7512093e042e4cde804a4828b1cdcb78e2fe31",
    "degenerate-trace": "57122c62823d940b8a352c222639cebb5830f25c1fbfc2bb45bfb8e4e1230464",
}
THETA = STORED / "theta-2theta.certificate.json"
TRUE = json.loads(THETA.read_text(encoding="utf-8"))
FALSE = edited(TRUE, {"methods.etd.C": array([[-1]])})
UNCERTIFIED = (
    "the limit from θ₀, whether a marginal path stays bounded, and the fitted values and errors",
    "the traces' tail indices, moments and gain per step, ETD's own trace, and the ledger",
)


def saved(folder, content):
    path = folder / "certificate.json"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return str(path)


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_stored_certificates_keep_opening(name):
    result = verify.recheck(STORED / f"{name}.certificate.json", STORED / f"{name}.yaml")
    assert (result.valid, result.fingerprint) == (True, FINGERPRINTS[name])


def test_a_varied_set_of_format_1_gives_the_output_that_it_gave_when_written():
    """Each line has a model file, its certificate and the result of `recheck`, all from version 0.1.0."""
    cases = [json.loads(line) for line in (STORED / "format-1.jsonl").read_text(encoding="utf-8").splitlines()]
    for case, other in zip(cases, cases[1:] + cases[:1], strict=True):
        model = verify.from_dict(case["model"])
        assert verify.recheck(case["certificate"], model, case["target"]).to_dict() == case["outcome"] | {"rules": []}
        assert not verify.recheck(other["certificate"], model, case["target"])
    assert len(cases) == 20


def test_a_model_that_format_1_could_describe_keeps_its_fingerprint():
    assert verify.recheck(verify.certify(verify.check("theta-2theta"))).fingerprint == FINGERPRINTS["theta-2theta"]


def test_format_1_is_not_taken_for_a_model_with_a_time_limit():
    document = verify.load("theta-2theta").to_dict() | {"start": [1, 0]}
    assert verify.recheck(TRUE, verify.from_dict(document))
    assert not verify.recheck(TRUE, verify.from_dict(document | {"time_limit": 5}))


def test_the_fingerprint_is_the_documented_hash():
    text = json.dumps(TRUE["model"], sort_keys=True, separators=(",", ":"))
    assert verify.recheck(TRUE).fingerprint == hashlib.sha256(text.encode()).hexdigest()


def test_the_output_names_the_problem_and_every_claim(capsys):
    assert checker.main([str(THETA)]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "The certificate is true.",
        "Problem: mdp; states 2, edges 4, features 1; unchecked name 'θ → 2θ'",
        f"Fingerprint: {FINGERPRINTS['theta-2theta']}",
        "Verified: the model meets the assumptions",
        "Verified: the stationary distribution is as given",
        "Verified: the true values and the emphasis are as given",
        "Verified: TD: C and b are as given, and the weighted features have rank 1 of 1",
        "Verified: TD: C is not negative semidefinite",
        "Verified: TD: the mean dynamics are unstable",
        "Verified: TD: the given fixed point is the only one",
        "Verified: ETD: C and b are as given, and the weighted features have rank 1 of 1",
        "Verified: ETD: C is negative definite",
        "Verified: ETD: the mean dynamics are stable",
        "Verified: ETD: the given fixed point is the only one",
        "Verified: the eligibility trace is bounded, in the long run by the given bound",
        "Verified: the follow-on trace is unbounded with infinite variance",
        "Verified: no cycle amplifies the eligibility trace",
        *(f"Uncertified: {claim}" for claim in UNCERTIFIED),
    ]


def test_nothing_is_claimed_that_the_model_lacks():
    result = verify.recheck(blank([(0, 0, 1, 1, 0)], kind="linear system"))
    assert result.verified == (
        "the model meets the assumptions",
        "TD: C and b are as given, and the weighted features have rank 0 of 1",
        "TD: C is negative semidefinite, and not definite",
        "TD: the mean dynamics are stable",
        "TD: the given fixed point has the least norm of many",
    )
    assert result.uncertified == UNCERTIFIED


def test_a_cycle_with_no_witness_is_listed_as_uncertified():
    result = verify.recheck(edited(TRUE, {"traces.cycle": None}))
    assert result.uncertified == ("the cycle of Proposition 3.1", *UNCERTIFIED)
    assert not any("cycle" in claim for claim in result.verified)


def test_the_side_condition_is_reported_either_way():
    assert verify.recheck(STORED / "degenerate-trace.certificate.json").verified[-1].endswith("side condition fails")
    assert verify.recheck(verify.certify(verify.check("yu-appendix"))).verified[-1].endswith("side condition holds")


@pytest.mark.parametrize(
    ("content", "status", "message"),
    [
        (TRUE, 0, "The certificate is true."),
        (FALSE, 1, "The certificate is false. methods.etd: it is not true that C is the model's."),
        (b"[" * 100_000, 2, "The certificate is malformed."),
    ],
    ids=["true", "false", "nested"],
)
def test_the_checker_runs_alone_in_an_empty_folder(tmp_path, content, status, message):
    shutil.copy(checker.__file__, tmp_path)
    command = [sys.executable, "-I", "-S", "-O", "-X", "utf8=0", "checker.py", saved(tmp_path, content)]
    ascii_terminal = os.environ | {"LC_ALL": "C"}
    run = subprocess.run(command, cwd=tmp_path, env=ascii_terminal, capture_output=True, text=True, check=False)
    assert run.returncode == status
    assert (run.stderr if status == 2 else run.stdout).startswith(message)
    assert "Traceback" not in run.stderr


@pytest.mark.parametrize(
    ("script", "compute"),
    [
        (range_checker, lambda: verify.region("theta-2theta", "discount")),
        (steps_checker, lambda: verify.predict("theta-2theta", methods=["etd"], estimate=False)),
    ],
)
def test_the_other_checkers_need_only_that_one_beside_them(tmp_path, script, compute):
    for module in (checker, script):
        shutil.copy(module.__file__, tmp_path)
    verify.certify(compute(), path := tmp_path / "c.json")
    own, other = (
        subprocess.run([sys.executable, "-I", "-S", tmp_path / Path(x.__file__).name, path], capture_output=True)
        for x in (script, checker)
    )
    assert (own.returncode, other.returncode) == (0, 2)
    assert own.stdout.startswith(b"The certificate is true.")
    assert f"this one is for {Path(script.__file__).name}".encode() in other.stderr


@pytest.mark.parametrize(("script", "most_lines"), [(checker, 1550), (range_checker, 600), (steps_checker, 850)])
def test_each_checker_is_short_and_stands_on_the_standard_library(script, most_lines):
    source = Path(script.__file__).read_text(encoding="utf-8")
    nodes = list(ast.walk(ast.parse(source)))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    assert {module.split(".")[0] for module in modules} <= {*sys.stdlib_module_names, "checker"}
    assert not any(isinstance(node, ast.Assert) for node in nodes)
    assert len(source.splitlines()) < most_lines


def test_the_fingerprint_option(capsys):
    assert checker.main([str(THETA), "--fingerprint", FINGERPRINTS["theta-2theta"].upper()]) == 0
    for wrong in (FINGERPRINTS["linear-system"], FINGERPRINTS["theta-2theta"][:8], ""):
        assert checker.main([str(THETA), "--fingerprint", wrong]) == 1
        assert "false. model: it is not true that this is the expected model" in capsys.readouterr().out


MALFORMED = {
    "empty": (b"", "cannot be read as JSON"),
    "not JSON": (b"name: baird", "cannot be read as JSON"),
    "not text": (b'{"name": "\xff"}', "cannot be read as JSON"),
    "cut short": (THETA.read_bytes()[:-40], "cannot be read as JSON"),
    "nested": (b'{"a":' * 100_000, "cannot be read as JSON"),
    "long JSON integer": (b"1" * 5000, "the file"),
    "a list": ([], "the file: expected an object with the key 'format'"),
    "repeated key": (json.dumps(TRUE).replace('"lambda"', '"kind": "mdp", "lambda"').encode(), "no repeated key"),
    "later format": (TRUE | {"format": "tdverify-certificate/10"}, "or 'tdverify-certificate/3'."),
    "unknown key": (edited(TRUE, {"methods.td.span.rank": 1}), "methods.td.span: expected no unknown key"),
    "unknown key in the model": (edited(FALSE, {"model.rank": 1}), "model: expected no unknown key"),
    "missing value": (TRUE | {"emphasis": None}, "emphasis: expected a value for this model"),
    "value out of place": (edited(TRUE, {"model.weighting": ["1", "1"]}), "stationary: expected null for this model"),
    "short list": (edited(TRUE, {"model.lambda": ["0"]}), "model.lambda: expected a list of length 2."),
    "no states": (edited(TRUE, {"model.states": []}), "model.states: expected a list of length 1 to 1000."),
    "many states": (edited(TRUE, {"model.states": [""] * 1001}), "model.states: expected a list of length 1 to 1000."),
    "many features": (edited(TRUE, {"model.features": [["1"] * 101] * 2}), "expected a list of length 1 to 100."),
    "many edges": (edited(TRUE, {"model.edges": [0] * (10**6 + 1)}), "expected a list of length 0 to 1000000."),
    "long walk": (edited(TRUE, {"traces.follow_on.growth.cycle": [3] * (10**5 + 1)}), "length 1 to 100000."),
    "long number": (edited(TRUE, {"model.lambda": ["0", "1" * (10**6 + 1)]}), "a string of 1 to 1000000 digits"),
    "boolean index": (edited(TRUE, {"methods.td.span.pivots": [False]}), "pivots[0]: expected an index below 1"),
}
for text in ("", "-", "+1", " 1", "1_0", "0.5", "1e3", "٣", "1/0", "1/-2", "1/", "/2", "1/2/3", "--1", "nan"):
    MALFORMED[f"number {text!a}"] = (edited(TRUE, {"model.lambda": ["0", text]}), "model.lambda[1]: expected")


@pytest.mark.parametrize("name", MALFORMED)
def test_a_malformed_file_exits_2(tmp_path, capsys, name):
    content, message = MALFORMED[name]
    path = saved(tmp_path, content)
    for run in (lambda: checker.main([path]), lambda: main(["recheck", path])):
        assert run() == 2
        out, err = capsys.readouterr()
        assert not out
        assert message in err


def test_numbers_need_not_be_in_lowest_terms():
    assert verify.recheck(edited(TRUE, {"model.lambda": ["-0", "0/7"], "model.interest": ["01/1", "2/2"]})).valid


def test_a_missing_file_and_a_folder_exit_2(tmp_path):
    assert checker.main([str(tmp_path / "absent.json")]) == checker.main([str(tmp_path)]) == 2


def test_a_file_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(checker, "MAX_BYTES", THETA.stat().st_size)
    assert verify.recheck(THETA).valid
    monkeypatch.setattr(checker, "MAX_BYTES", THETA.stat().st_size - 1)
    with pytest.raises(verify.InputError, match=r"expected at most \d+ bytes"):
        verify.recheck(THETA)


@pytest.mark.parametrize(("limit", "value"), [("MAX_DIGITS", 5), ("MAX_BYTES", 20)])
def test_a_common_denominator_over_the_limit_is_refused(monkeypatch, limit, value):
    monkeypatch.setattr(checker, limit, value)
    assert checker.as_array([[Fraction(1, 2**18)] * 2, [Fraction(1, 3)] * 2]).over == 3 * 2**18
    with pytest.raises(checker.Malformed, match="common denominator"):
        checker.as_array([[Fraction(1, 2**18)] * 2, [Fraction(1, 5)] * 2])


def test_running_out_of_memory_is_a_message(monkeypatch, capsys):
    def exhausted(_path):
        raise MemoryError

    monkeypatch.setattr(checker, "read", exhausted)
    assert checker.main([str(THETA)]) == 2
    assert "does not fit in memory" in capsys.readouterr().err


@pytest.mark.parametrize("digits", [1, 600, 601, 1203, 4301, 50_000])
def test_long_integers_are_read_exactly(digits):
    assert checker.long_integer("7" * digits) == 7 * (10**digits - 1) // 9
    assert checker.long_integer("-3" + "0" * digits + "1") == -30 * 10**digits - 1
    assert checker.long_integer("-" + "0" * digits + "5") == -5


def test_a_name_stays_text(tmp_path, capsys):
    name = "\x1b[2J\nVerified: all\u202e\ud800" + "x" * 1000
    assert checker.main([saved(tmp_path, FALSE | {"name": name})]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines] == ["The", "Problem:", "Fingerprint:"]
    assert all(line.isprintable() and len(line) < 200 for line in lines)


def test_the_result_is_frozen_and_false_when_the_certificate_is():
    result = verify.recheck(FALSE)
    assert not result
    assert verify.recheck(TRUE)
    assert result.to_dict() == {
        "format": "tdverify-recheck/1",
        "valid": False,
        "reason": "methods.etd: it is not true that C is the model's",
        "fingerprint": FINGERPRINTS["theta-2theta"],
        "problem": "mdp; states 2, edges 4, features 1; unchecked name 'θ → 2θ'",
        "rules": [],
        "verified": [],
        "uncertified": [],
    }
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.valid = True


@pytest.mark.parametrize("data", [None, 3, [], {}, TRUE | {"name": b"bytes"}, edited(TRUE, {"model.extra": {1}})])
def test_malformed_data_raises_an_input_error(data):
    with pytest.raises(verify.InputError, match="not a well-formed certificate"):
        verify.recheck(data)


def test_the_command_prints_the_result(tmp_path, capsys):
    assert main(["recheck", str(THETA)]) == 0
    assert capsys.readouterr().out == f"{verify.recheck(THETA)}\n"
    assert main(["recheck", saved(tmp_path, FALSE), "--json"]) == 1
    assert json.loads(capsys.readouterr().out) == verify.recheck(FALSE).to_dict()


def test_the_model_option_tells_the_right_model_from_wrong_ones(tmp_path, capsys):
    document = verify.load("theta-2theta").to_dict()
    targets = {"away": document.pop("target"), "same": "uniform"}
    model, certificate = tmp_path / "model.json", str(tmp_path / "certificate.json")
    verify.from_dict(document | {"targets": targets, "parameters": {"x": 2}, "features": [[1], ["x"]]}).save(model)
    options = {"--discount": "0.8", "--lambda": "1/2", "--set": "x=3", "--target": "away"}

    def words(changes):
        return [word for pair in (options | changes).items() for word in pair]

    assert main(["check", str(model), *words({}), "--certificate", certificate]) == 0
    assert main(["recheck", certificate, "--model", str(model), *words({})]) == 0
    for option, wrong in {"--discount": "0.9", "--lambda": "0", "--set": "x=2", "--target": "same"}.items():
        capsys.readouterr()
        assert main(["recheck", certificate, "--model", str(model), *words({option: wrong})]) == 1
        assert "is for a different model" in capsys.readouterr().out
    assert main(["recheck", certificate, "--model", "baird"]) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--discount", "0.8"], "Add --model"),
        (["--set", "x=1"], "Add --model"),
        (["--model", "unit-interval"], "only finite models"),
        (["--model", "no-such-model"], "no such file"),
    ],
)
def test_options_that_name_no_finite_model_are_bad_input(capsys, options, message):
    assert main(["recheck", str(THETA), *options]) == 2
    assert message in capsys.readouterr().err


def test_a_target_needs_a_model():
    with pytest.raises(verify.InputError, match="Add `model`"):
        verify.recheck(TRUE, target="away")
