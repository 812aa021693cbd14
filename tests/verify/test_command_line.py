"""The command line as users meet it."""

import json
import os
import signal
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from two_states import two_states

import verify
from verify.commands import COMMANDS
from verify.support.spelling import naming_flags

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", verify.examples())
def test_each_example_prints_as_a_file_and_checks_on_one_screen(name, tdverify, tmp_path):
    (tmp_path / "mine.yaml").write_text(tdverify("examples", name)[1], encoding="utf-8")
    status, output, errors = tdverify("check", tmp_path / "mine.yaml")
    assert (status, errors) == (0, "")
    with naming_flags():
        assert output == tdverify("check", name)[1] == f"{verify.check(name)}\n"
    assert len(output.splitlines()) <= 36
    assert max(map(len, output.splitlines())) <= 100
    assert json.loads(tdverify("check", name, "--json")[1]) == verify.check(name).to_dict()
    assert "A = −C" in tdverify("check", name, "--full", "--theorems", "--moments")[1]
    assert name in tdverify("examples")[1]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("baird --expect td=unstable --expect etd=stable", 0),
        ("baird --expect td=stable", 1),
        ("baird --expect td=marginal --discount 15/17", 0),
        ("baird --expect eligibility=bounded,follow_on=infinite-variance", 0),
        ("baird --expect etd=definite", 1),
        ("theta-2theta --lambda 0.45 --expect td=stable", 0),
        ("tsitsiklis-van-roy --set epsilon=1/2 --expect td=stable", 0),
        ("kolter --expect follow-on=bounded", 1),
        ("baird --expect td=stabel", 2),
        ("baird --expect stable", 2),
        ("baird --set p=1", 2),
        ("baird --lambda 2", 2),
        ("baird --step-sizes 1/sqrt(t)", 2),
        ("baird --target other", 2),
        ("baird --unknown", 2),
    ],
)
def test_exit_statuses(arguments, status, tdverify):
    found, _, errors = tdverify("check", *arguments.split())
    assert (found, bool(errors)) == (status, bool(status))


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(command, tdverify):
    status, output, _ = tdverify(command, "--help")
    assert status == 0
    assert f"  tdverify {command}" in output


def test_version(tdverify):
    assert tdverify("--version") == (0, f"tdverify {verify.__version__}\n", "")


def test_names_cannot_act_on_the_terminal(tdverify, tmp_path):
    text = json.dumps(two_states(name="\x1b[2Jx\nTD converges", lambda_=1)).replace(
        "high", "\\u001b]0;hi\\u0007\\u202e"
    )
    (tmp_path / "model.json").write_text(text)
    (tmp_path / "bad.json").write_text(text.replace('"0.9"', "1"))
    for arguments in (["check", "--full"], ["cycles"], ["formulas"], ["region", "--vary", "discount"]):
        for name in ("model.json", "bad.json"):
            printed = "".join(tdverify(*arguments, tmp_path / name)[1:])
            assert "\\x1b" in printed
            assert not {"\x1b", "\x07", "\u202e"} & set(printed)
            assert "\nTD converges" not in printed


def test_numbers_of_more_than_4300_digits(tdverify, tmp_path):
    (tmp_path / "long.json").write_text(json.dumps(two_states(discount="?")).replace('"?"', "0." + "7" * 5000))
    discount = Fraction(7 * (10**5000 - 1), 9 * 10**5000)
    assert "mean update is stable" in tdverify("check", tmp_path / "long.json", "--full", "--theorems")[1]
    text = json.loads(tdverify("check", tmp_path / "long.json", "--json")[1])["methods"]["td"]["C"][0][0]
    assert verify.Exact.parse(text) == (6 * discount - 5) / 2
    assert str(verify.Exact.parse(text)) == text


def test_a_certificate_never_replaces_its_model(tdverify, tmp_path):
    verify.load("baird").save(tmp_path / "model.json")
    assert tdverify("check", tmp_path / "model.json", "--certificate", tmp_path / "model.json")[0] == 2
    assert verify.load(tmp_path / "model.json") == verify.load("baird")


def test_output_survives_a_plain_locale():
    environment = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    done = subprocess.run(
        [sys.executable, "-m", "verify", "check", "theta-2theta"],
        capture_output=True,
        env=environment,
        cwd=ROOT,
        check=True,
    )
    assert "θ → 2θ" in done.stdout.decode()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_long_work_shows_progress_on_a_terminal_and_stops_at_an_interrupt(tmp_path):
    size = 900
    rows = [
        {(state + 1) % size: f"{state + 1}/1009", (state + 2 + state * state % 800) % size: f"{1008 - state}/1009"}
        for state in range(size)
    ]
    features = [[(state * index) % 97 for index in range(1, 31)] for state in range(size)]
    (tmp_path / "slow.json").write_text(
        json.dumps(
            {
                "behavior_chain": rows,
                "target_chain": rows,
                "rewards": 1,
                "features": features,
                "discount": 0.9,
                "lambda": 0.5,
            }
        )
    )
    terminal, attached = os.openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "verify", "check", tmp_path / "slow.json", "--exact"], stderr=attached, cwd=ROOT
    )
    os.close(attached)
    shown = b""
    while b"Building C and b" not in shown:
        shown += os.read(terminal, 1000)
    process.send_signal(signal.SIGINT)
    assert process.wait() == -signal.SIGINT
    os.close(terminal)
