"""The cache of the compiled library, tried on a library of one line, which builds in a moment."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from types import SimpleNamespace

import pytest

import verify
from verify.proofs import coq
from verify.proofs.proof import IMPORTS

pytestmark = pytest.mark.needs("coqc")
SOUND = b"Theorem sound : True. Proof. exact I. Qed. Print Assumptions sound. Module Vocabulary. End Vocabulary."


@pytest.fixture
def library(tmp_path, monkeypatch):
    sources = {"Checker.v": SOUND}
    monkeypatch.setattr(coq, "sources", lambda: sources)
    monkeypatch.setattr(coq, "user_cache_path", lambda name: tmp_path)
    return sources


def folders(tmp_path):
    return [path for path in (tmp_path / "coq").iterdir() if path.is_dir()]


def test_every_file_of_the_library_is_built():
    assert set(coq.sources()) == {file.name for file in files("theorems.coq").iterdir() if file.name.endswith(".v")}


def test_runs_that_start_together_build_once(library, tmp_path):
    stages = []
    with ThreadPoolExecutor(3) as pool:
        built = set(pool.map(lambda _: coq.built_library(stages.append), range(3)))
    assert sum(stage.startswith("Building") for stage in stages) == 1
    assert list(built) == folders(tmp_path)


def test_an_interrupted_build_leaves_nothing_that_is_used(library, tmp_path):
    def interrupt(stage):
        if stage.startswith("Building"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        coq.built_library(interrupt)
    assert not folders(tmp_path)
    # A process that is killed cannot tidy up.
    built = coq.built_library()
    shutil.move(built, f"{built}.draft1")
    assert [coq.built_library()] == folders(tmp_path) == [built]


def test_a_changed_library_is_built_afresh_and_a_damaged_one_again(library):
    first = coq.built_library()
    library["Checker.v"] += b"\n"
    second = coq.built_library()
    assert second != first
    (second / "Checker.vo").write_bytes(b"damaged")
    assert coq.first_failure(SimpleNamespace(statements=lambda: [("imports", IMPORTS)])) is None


def test_a_library_with_an_admitted_proof_is_never_used(library, tmp_path):
    library["Checker.v"] = SOUND.replace(b"exact I. Qed.", b"Admitted.")
    with pytest.raises(verify.ConsistencyError, match="assumes sound"):
        coq.built_library()
    assert not folders(tmp_path)


def test_only_what_a_proof_needs_is_built_and_in_order(library):
    library.clear()
    library["First.v"] = b"Definition one := 1."
    library["Second.v"] = b"From TDVerify Require Import First. Definition two := S one."
    library["Unused.v"] = b"not Coq at all"
    library["Checker.v"] = b"From TDVerify Require Second. " + SOUND
    assert {file.stem for file in coq.built_library().glob("*.vo")} == {"First", "Second", "Checker"}


def test_the_files_are_listed_after_those_that_they_need():
    listed = set()
    for name, text in coq.sources().items():
        assert set(coq._required(text.decode())) <= listed, name
        listed.add(name)


def test_what_a_proof_imports_prints_its_assumptions():
    roots = coq._required(IMPORTS)
    assert roots and all(b"\nPrint Assumptions " in coq.sources()[name] for name in roots)


def only_program(tmp_path, monkeypatch, name, script):
    (folder := tmp_path / "programs").mkdir()
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))


def test_rocq_is_used_where_there_is_no_coqc(library, tmp_path, monkeypatch):
    only_program(tmp_path, monkeypatch, "rocq", f'[ "$1" = compile ] && shift && PATH="{os.environ["PATH"]}" coqc "$@"')
    assert (coq.built_library() / "Checker.vo").is_file()


@pytest.mark.parametrize(
    ("version", "message"),
    [
        ("8.15.2 4.13.1", "Coq 8.15.2 is too old to recheck a proof"),
        ("9.2 5.4.1", "Rocq 9.2 cannot build the library's Checker.v: no MathComp"),
        ("", "does not say which version"),
    ],
)
def test_an_unsupported_version_is_named_with_the_tested_ones(library, tmp_path, monkeypatch, version, message):
    script = f'[ "$1" = -print-version ] && echo {version} && exit; echo Error: no MathComp. >&2; exit 1'
    only_program(tmp_path, monkeypatch, "coqc", script)
    with pytest.raises(verify.InputError, match=f"{message}.* tested with Coq 8.16 .* Coq 8.20 "):
        coq.built_library()
    assert not folders(tmp_path)
