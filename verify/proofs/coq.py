"""Running Coq: building the library once into a cache, and checking a proof against it."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from graphlib import TopologicalSorter
from importlib import resources
from itertools import accumulate
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from theorems.errors import ConsistencyError, InputError, LimitError
from theorems.mean.analysis import Progress, silent
from verify.proofs.proof import IMPORTS, Proof
from verify.support.text import one_line
from verify.support.writing import unwritable

INSTALL = (
    "The library is tested with Coq 8.16 and MathComp 1.15, as in Debian 12, and with Coq 8.20 and MathComp 2.3, as "
    "in Debian 13. On either: apt-get install --no-install-recommends coq libcoq-mathcomp-algebra "
    "libcoq-mathcomp-real-closed libcoq-mathcomp-algebra-tactics libcoq-mathcomp-zify libcoq-bignums"
)
MOST_SECONDS = 1800
_OLDEST_VERSION = (8, 16)
_MOST_MEMORY = 8 << 30
_STACK = 100 << 20
_MOST_AT_ONCE = 4
"""Each run of Coq needs up to 1 GB, and the library has few more files that do not wait for one another."""
_AUDIT = b"Print Assumptions"
_HARMLESS = re.compile(r"Closed under the global context$|Axioms:$|(PrimInt63|Uint63|Uint63Axioms)\.\w+( |$)|\s")
_REQUIRE = re.compile(r"From TDVerify Require (?:Import |Export )?([\w\s]+)\.")


def _compiler() -> list[str]:
    """The command that compiles a file. From version 9, Coq is called Rocq."""
    for name, *arguments in (["coqc"], ["rocq", "compile"]):
        if program := shutil.which(name):
            return [program, *arguments]
    raise InputError(f"rechecking a proof runs coqc or rocq, and neither is on the PATH. {INSTALL}")


def _supported_version() -> str:
    """The name and version of the installed Coq. One that is new enough is tried, even if it is not a tested one."""
    command = [*_compiler(), "-print-version"]
    said = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False).stdout
    if (found := re.match(r"(\d+)\.(\d+)\S*", said)) is None:
        raise InputError(f"{command[0]} does not say which version of Coq it is. {INSTALL}")
    version = (int(found[1]), int(found[2]))
    title = f"{'Rocq' if version >= (9, 0) else 'Coq'} {found[0]}"
    if version < _OLDEST_VERSION:
        raise InputError(f"{title} is too old to recheck a proof. {INSTALL}")
    return title


def _compile(file: Path, library: Path) -> subprocess.CompletedProcess[str]:
    command = [*_compiler(), "-q", "-noglob", "-w", "none", "-Q", str(library), "TDVerify", file.name]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=file.parent, stdout=pipe, stderr=pipe, encoding="utf-8", errors="replace"
    ) as run:
        try:
            _limit(run.pid)
            output, errors = run.communicate(timeout=MOST_SECONDS)
        except subprocess.TimeoutExpired:
            raise LimitError(f"Coq did not finish in {MOST_SECONDS // 60} minutes.") from None
        finally:
            run.kill()
    return subprocess.CompletedProcess(command, run.returncode, output, errors)


def _limit(process: int) -> None:
    """Long lists need a deep stack, and no file may take all the memory. Only Linux can set either from outside."""
    with suppress(ImportError, AttributeError, OSError):
        import resource

        for kind, wanted in ((resource.RLIMIT_STACK, _STACK), (resource.RLIMIT_DATA, _MOST_MEMORY)):
            hard = resource.prlimit(process, kind)[1]
            resource.prlimit(process, kind, (wanted if hard < 0 else min(wanted, hard), hard))


def sources() -> dict[str, bytes]:
    """The library's files, each after those that it needs."""
    folder = resources.files("theorems.coq")
    names = re.findall(r"^\w+\.v$", (folder / "_CoqProject").read_text(), re.MULTILINE)
    return {name: (folder / name).read_bytes() for name in names}


def _required(text: str) -> list[str]:
    """The files of the library that the text names."""
    return [f"{module}.v" for modules in _REQUIRE.findall(text) for module in modules.split()]


def _with_requirements(names: Iterable[str], files: Mapping[str, bytes]) -> dict[str, bytes]:
    needed = set(names)
    for name in reversed(list(files)):
        if name in needed:
            needed.update(_required(files[name].decode()))
    return {name: text for name, text in files.items() if name in needed}


def built_library(progress: Progress = silent) -> Path:
    """The folder of the compiled files that a proof about one model needs.

    It gets its name only when it is whole and its assumptions have passed.
    """
    files, program = _with_requirements(_required(IMPORTS), sources()), Path(_compiler()[0]).resolve()
    key = hashlib.sha256(repr((files, str(program), program.stat().st_size)).encode()).hexdigest()[:20]
    library = user_cache_path("tdverify") / "coq" / key
    if not library.is_dir():
        progress("Waiting for another run to build the Coq library")
        try:
            library.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{library}.lock"):
                if not library.is_dir():
                    _build(files, library, progress)
        except OSError as error:
            raise unwritable(library.parent, error) from None
    return library


def _build(files: dict[str, bytes], library: Path, progress: Progress) -> None:
    for interrupted in library.parent.glob(f"{library.name}.draft*"):
        shutil.rmtree(interrupted, ignore_errors=True)
    draft = Path(tempfile.mkdtemp(prefix=f"{library.name}.draft", dir=library.parent))
    try:
        compile_files(files, draft, progress)
        draft.rename(library)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def compile_files(files: Mapping[str, bytes], folder: Path, progress: Progress = silent) -> None:
    """Compiles files of the library in a folder that has any others that they need, several at a time."""
    version = _supported_version()
    order = TopologicalSorter({name: set(_required(text.decode())) & set(files) for name, text in files.items()})
    order.prepare()
    ready: list[str] = []
    running: dict[Future[None], str] = {}
    workers, started = min(os.cpu_count() or 1, _MOST_AT_ONCE), 0
    with ThreadPoolExecutor(workers) as pool:
        while order.is_active():
            ready += order.get_ready()
            while ready and len(running) < workers:
                name, started = ready.pop(0), started + 1
                progress(f"Building the Coq library, once only: file {started} of {len(files)}")
                running[pool.submit(_compile_and_audit, folder / name, files[name], version)] = name
            for finished in wait(running, return_when=FIRST_COMPLETED).done:
                finished.result()
                order.done(running.pop(finished))


def _compile_and_audit(file: Path, text: bytes, version: str) -> None:
    """A file that prints what its theorems assume must name only the machine integers."""
    file.write_bytes(text)
    done = _compile(file, file.parent)
    if done.returncode:
        raise InputError(f"{version} cannot build the library's {file.name}: {_complaint(done)} {INSTALL}")
    printed = done.stdout.splitlines()
    assumed = [line for line in printed if line and not _HARMLESS.match(line)]
    if _AUDIT in text and (assumed or not printed):
        raise ConsistencyError(f"the Coq library's {file.name} assumes {assumed[0] if assumed else 'the unknown'}")


def _complaint(done: subprocess.CompletedProcess[str]) -> str:
    return one_line(done.stderr.partition("Error:")[2] or done.stderr or f"it stopped with status {done.returncode}.")


def first_failure(proof: Proof, progress: Progress = silent) -> str | None:
    """The name of the first statement that Coq does not accept, or None if it accepts them all."""
    statements = list(proof.statements())
    library = built_library(progress)
    progress("Running Coq")
    done = run_coq(whole := "\n".join(text for _, text in statements), library)
    if done.returncode and run_coq(IMPORTS, library).returncode:
        # The cache is damaged, or MathComp has changed under it.
        with FileLock(f"{library}.lock"):
            if run_coq(IMPORTS, library).returncode:
                shutil.rmtree(library, ignore_errors=True)
        done = run_coq(whole, built_library(progress))
    if not done.returncode:
        return None
    place = re.search(r'^File "[^"]*", line (\d+)', done.stderr, re.MULTILINE)
    if place is None or re.search(r"Error:\s+(Out of memory|Stack overflow)", done.stderr):
        raise LimitError(f"Coq could not finish: {_complaint(done)}")
    ends = accumulate(text.count("\n") + 1 for _, text in statements)
    name = next(name for (name, _), end in zip(statements, ends, strict=True) if int(place[1]) <= end)
    if name == "imports":
        raise InputError(f"Coq cannot load the library in {library}: {_complaint(done)}")
    return name


def run_coq(text: str, library: Path) -> subprocess.CompletedProcess[str]:
    """Only for text that tdverify wrote."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "Verdict.v").write_text(text + "\n", encoding="ascii")
        return _compile(file, library)
