"""`tdverify check` and `region` beside the scripts that a user could run instead, as whole processes."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from measuring import FOLDER, header, row, run, tdverify, written_apart

SYMPY_CAP = 120
FROM_CHECKOUT = (
    "import runpy, sys; sys.path.insert(0, sys.argv.pop(1)); runpy.run_module('verify', run_name='__main__')"
)


def compared(job, ours, name, theirs):
    at_most = "" if theirs.finished else "< "
    row(
        job,
        f"{ours.seconds:.2f} s, {ours.megabytes:.0f} MB",
        f"{name}: {'' if theirs.finished else '> '}{theirs.seconds:.2f} s, {theirs.megabytes:.0f} MB",
        f"{at_most}{ours.seconds / theirs.seconds:.3g}",
        f"{at_most}{ours.cpu_seconds / theirs.cpu_seconds:.3g}",
    )


def require_same_answers(ours, theirs):
    """A ratio means nothing unless both sides solved the same problem."""
    for name, expected in json.loads(theirs.output).items():
        found = json.loads(ours.output)["methods"][name]
        point = [float(entry["low"]) for entry in found["fixed_point"]]
        if found["negative_definite"] != expected["definite"] or not np.allclose(
            point, expected["fixed_point"], atol=1e-6
        ):
            raise SystemExit(f"the answers for {name} differ")


def exact(folder, states):
    path = written_apart(f"sparse_mdp({states}, seed=7)", folder / "model.json")
    baseline = run(FOLDER / "baseline_flint.py", path)
    require_same_answers(tdverify("check", path, "--certified", "--json"), baseline)
    compared(
        f"`check --exact --json`, {states} states", tdverify("check", path, "--exact", "--json"), "FLINT", baseline
    )


def large(folder, states):
    for kind, how in (("grid", "direct"), ("random graph", "iterative")):
        path = written_apart(f"sparse_mdp({states}, seed=7, grid={kind == 'grid'})", folder / "model.json")
        baseline = run(FOLDER / "baseline_scipy.py", path, how, repeats=2)
        if states <= 10_000:
            require_same_answers(tdverify("check", path, "--json"), baseline)
        compared(f"`check`, {kind}, {states:,} states", tdverify("check", path, repeats=2), "SciPy", baseline)


def beside_sympy(folder):
    path = written_apart("frozen_lake().to_dict()", folder / "lake.json")
    baseline = run(FOLDER / "baseline_sympy.py", path, "--vary-lambda", cap=SYMPY_CAP)
    ours = tdverify("region", path, "--vary", "lambda", "--exact")
    compared("`region --vary lambda`, FrozenLake 8×8", ours, "SymPy", baseline)


def beside_checkout(folder, checkout):
    models = {"`check baird`": "baird"}
    for states in (200, 1000, 10_000):
        models[f"`check`, {states:,} states"] = written_apart(f"sparse_mdp({states})", folder / f"{states}.json")
    for job, model in models.items():
        ours, theirs = (
            run("-c", FROM_CHECKOUT, source, "check", model, repeats=10 if model == "baird" else 2)
            for source in (FOLDER.parent, checkout)
        )
        compared(job, ours, "the other checkout", theirs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="add 500 states in fractions, and 100,000 states")
    parser.add_argument("--sympy", action="store_true", help="add a region beside SymPy, which takes two minutes")
    parser.add_argument("--against", metavar="DIR", help="add the default check beside that of another checkout")
    options = parser.parse_args()
    header("Job", "tdverify", "Baseline", "Times its time", "Times its CPU time")
    with tempfile.TemporaryDirectory() as temporary:
        for fewer, more in [(200, 10_000), (500, 100_489)][: 1 + options.full]:
            exact(Path(temporary), fewer)
            large(Path(temporary), more)
        if options.sympy:
            beside_sympy(Path(temporary))
        if options.against:
            beside_checkout(Path(temporary), options.against)
