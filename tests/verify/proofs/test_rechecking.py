"""`check --coq` and `recheck FILE.v` as a user meets them. What is refused before Coq starts needs no Coq."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import verify
from verify.proofs import coq

needs_coq = pytest.mark.needs("coqc")
THEOREM = "Theorem TD_is_unstable : holds model (OfMethod TD Unstable)."
PROOF = "Proof. by_method solutions shared means_TD study_TD witness_TD_is_unstable. Qed."


@pytest.fixture(scope="module")
def text():
    return verify.coq_proof(verify.check("theta-2theta", methods=["td", "etd", "tdc:eta=1/8"]))


@pytest.fixture
def file(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "proof.v").write_text(text, encoding="utf-8")
    return path


def edit(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new, 1), encoding="utf-8")


def flat(output):
    return " ".join(output.split())


@needs_coq
def test_the_manuals_session(tdverify, tmp_path, monkeypatch):
    page = (Path(__file__).parents[3] / "docs/proofs/coq.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"^\$ tdverify (.*)\n((?:(?!\$ |```).*\n)*)", page, re.MULTILINE)
    assert [command.split()[0] for command, _ in commands] == ["check", "recheck"]
    for command, shown in commands:
        status, output, _ = tdverify(*command.split())
        assert status == 0 and set(shown.splitlines()) - {"..."} <= set(output.splitlines())
    (excerpt,) = re.findall(r"```coq\n(.*?)```", page, re.DOTALL)
    assert set(excerpt.splitlines()) - {"(* ... *)"} <= set(next(tmp_path.glob("*.v")).read_text("utf-8").splitlines())


@needs_coq
def test_the_file_compiles_by_hand_whatever_its_names_are(tmp_path):
    name = 'x *) Axiom a : False. (* " (*) \x1b[2J'
    document = {"name": name, "states": [name, "*)"], "behavior_chain": [[0, 1], [1, 0]], "rewards": 1}
    document |= {"target_chain": [[0, 1], [1, 0]], "features": [[1], [2]], "discount": "1/2"}
    rule = verify.rule(lambda memory, step: {"theta": (1 - step.step_size) * memory["theta"]}, name=name)
    text = verify.coq_proof(verify.check(verify.from_dict(document), methods=["td", rule]), tmp_path / "named.v")
    command = ["coqc", "-Q", coq.built_library(), "TDVerify", "named.v"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    found = verify.recheck(tmp_path / "named.v")
    assert found and "\x1b" not in text and "the file's own rule x_" in flat(str(found))
    assert "AddWeight 0" in str(found)


@needs_coq
def test_what_a_file_drops_is_listed_as_unproved(file, tdverify):
    file.write_text(re.sub(r"(?s)Definition witness_TD_is_unstable.*?\.\n", "", file.read_text("utf-8")), "utf-8")
    edit(file, f"{THEOREM}\n{PROOF}", "(* TD is stable. *)")
    status, output, _ = tdverify("recheck", file, "--model", "theta-2theta", "--json")
    found = json.loads(output)
    assert status == 0 and "TD: its stability" in found["uncertified"]
    assert not any(line.startswith(("TD_is_stable", "TD_is_unstable")) for line in found["verified"])
    assert any("tdc:eta=1/8: the mean update is stable" in line for line in found["verified"])


@needs_coq
def test_a_false_theorem_is_named_and_nothing_counts_as_proved(file, tdverify):
    file.write_text(
        file.read_text("utf-8").replace("_is_unstable", "_is_stable").replace(" Unstable", " Stable"), "utf-8"
    )
    status, output, _ = tdverify("recheck", file)
    assert status == 1 and "Coq does not accept TD_is_stable" in output and "Proved" not in output


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (PROOF, "Proof. Admitted.", "leaves a proof unfinished"),
        (THEOREM, f"Axiom cheat : False.\n{THEOREM}", "adds an axiom"),
        (THEOREM, f"Definition holds (p : problem) (c : claim) := True.\n{THEOREM}", "has `Definition`"),
        (THEOREM, f"Notation Unstable := NotSemidefinite.\n{THEOREM}", "has `Notation`"),
        (THEOREM, f"Definition model := Problem [::] [::] Stationary StateValues.\n{THEOREM}", "where a proof that"),
        (THEOREM, "Theorem TD_is_unstable : True.", "has `True`"),
        ("(OfMethod TD Unstable).", "(OfMethod TD Unstable) \\/ True.", "has `\\`"),
        ("(OfMethod TD Unstable).", "(OfMethod TD NotSemidefinite).", "what it states is TD_is_not_semidefinite"),
        (PROOF, "Proof. exact I. Qed.", "has `exact`"),
        (THEOREM, f'Redirect "written" Check model.\n{THEOREM}', "has `Redirect`"),
        ("Import Vocabulary.", 'Import Vocabulary. Load "other".', "has `Load`"),
        ("From TDVerify", "From Elsewhere", "has `Elsewhere`"),
        (THEOREM, f'(* " *) {THEOREM} (* " *)', "has `(`"),
        (THEOREM, f"(* (* *) {THEOREM}", "has `(`"),
        ("Step 0 0", "Step 0 99999999999", "a number up to 100,000"),
        ("(1/2)", "(1/0)", "a fraction"),
        ("(1/2)", "(" * 500 + "1/2" + ")" * 500, "nested less deeply"),
        ("(Const (1/8))", "(Const (1/9))", "tdc:eta=1/8 is not the built-in method"),
        ("Definition solutions", "Definition others", "does not define `solutions`"),
    ],
)
def test_anything_but_the_expected_text_is_refused_without_running_it(file, tdverify, monkeypatch, old, new, reason):
    monkeypatch.setenv("PATH", "")
    edit(file, old, new)
    status, output, _ = tdverify("recheck", file)
    assert status == 1 and reason in flat(output)
    assert list(file.parent.iterdir()) == [file]


@needs_coq
def test_two_commands_prove_that_emphatic_td_converges_on_baird(tdverify, tmp_path):
    assert tdverify("check", "baird", "--coq", tmp_path / "baird.v")[0] == 0
    status, output, _ = tdverify("recheck", tmp_path / "baird.v", "--model", "baird")
    proved, _, unproved = flat(output).partition("Not proved:")
    assert status == 0 and re.search("ETD: with steps [^:]* sampled runs converge almost surely", proved)
    assert " TD: what its sampled runs do" in unproved and "ETD" not in unproved and "LSTD" not in unproved


def test_a_label_never_runs_a_file(file, tdverify):
    Path("rules.py").write_text("open('ran', 'w')")
    file.write_text(
        file.read_text("utf-8").replace("tdc:eta=1/8", "rules.py:x").replace("tdc_eta_1_8", "rules_py_x"), "utf-8"
    )
    assert "not the built-in method" in flat(tdverify("recheck", file)[1]) and not Path("ran").exists()


def test_every_start_of_a_proof_that_stops_inside_a_statement_is_refused(file, text):
    ends = [match.end() for match in re.finditer(r"Definition|Theorem \w+|holds|\[::|Proof\.", text)]
    for end in [0, *ends[::3]]:
        file.write_text(text[:end], encoding="utf-8")
        assert not verify.recheck(file)


@pytest.mark.parametrize("other", [["baird"], ["theta-2theta", "--discount", "0.5"], ["theta-2theta", "--lambda", "1"]])
def test_another_model_is_refused(file, tdverify, other):
    status, output, _ = tdverify("recheck", file, "--model", *other)
    assert status == 1 and "a different model" in output


def test_without_coq_it_says_what_to_install(file, tdverify, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, _, errors = tdverify("recheck", file)
    assert status == 2 and "apt-get install" in errors and "libcoq-bignums" in errors


def test_a_rule_has_the_same_form_in_a_process_that_met_others_first():
    script = "import verify; print(ascii(verify.coq_proof(verify.check('theta-2theta', methods={}))))"
    names = ["htd", "v-trace", "truncated-etd:n=2", "tdc", "etd-beta"]

    def rules(order):
        root = Path(verify.__file__).parents[1]
        done = subprocess.run([sys.executable, "-c", script.format(order)], cwd=root, capture_output=True, check=True)
        return set(re.findall(rb"Linear \(Rule .*?\)\.", done.stdout))

    found = rules(names)
    assert len(found) == len(names) and found == rules(names[::-1])


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["unit-interval", "--coq", "a.v"], "on an interval"),
        (["boyan", "--time-limit", "5", "--coq", "a.v"], "--time-limit none"),
        (["baird", "--coq", "a.json"], "must end in .v"),
        (["baird", "--certified", "--coq", "a.v"], "exact fractions"),
        (["baird", "--method", "td-momentum", "--coq", "a.v"], "proportional to the step size"),
        (["baird", "--method", "td-target", "--coq", "a.v"], "proportional to the step size"),
        (["baird", "--method", "td:lambda=1/2", "--coq", "a.v"], "Give that to the whole model"),
    ],
)
def test_what_cannot_be_proved_is_refused_and_nothing_is_written(tdverify, tmp_path, monkeypatch, arguments, complaint):
    monkeypatch.chdir(tmp_path)
    status, _, errors = tdverify("check", *arguments)
    assert status == 2 and complaint in flat(errors) and not list(tmp_path.iterdir())


def test_a_rule_that_mixes_two_steps_is_refused():
    def update(memory, step):
        return {"theta": (1 - step.step_size * min(1, step.previous_ratio * step.ratio)) * memory["theta"]}

    with pytest.raises(verify.InputError, match="mixes the previous step"):
        verify.coq_proof(verify.check("theta-2theta", methods=[verify.rule(update)]))
