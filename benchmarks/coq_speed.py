"""The time to write a Coq proof and to recheck it, against Coq's time to load the library and do nothing.

python benchmarks/coq_speed.py [--large]

The library is built first if the cache lacks it, and that is not timed.
"""

import argparse
import tempfile
import time
from pathlib import Path

from measuring import header, row, tdverify, written_apart

from verify.proofs.coq import built_library, run_coq
from verify.proofs.proof import IMPORTS


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--large", action="store_true", help="add every method on Baird, and TDC on 200 states")
    large = parser.parse_args().large
    library, began = built_library(), time.perf_counter()
    run_coq(IMPORTS, library)
    loading = time.perf_counter() - began
    print(f"Loading the library takes {loading:.2f} s.\n")
    header("Model", "Theorems", "File", "check --coq", "recheck", "recheck / loading", "Memory")
    with tempfile.TemporaryDirectory() as name:
        proof = Path(name) / "proof.v"
        sparse = written_apart("sparse_mdp(200)", Path(name) / "sparse.json")
        cases = {"baird": ["baird"], "collision": ["collision"], "200 states, 16 features, λ = 1/2": [sparse]}
        if large:
            cases["baird, every method"] = ["baird", "--method", "all"]
            cases["200 states, 16 features, λ = 1/2, TDC"] = [sparse, "--method", "tdc"]
        for label, arguments in cases.items():
            writing = tdverify("check", *arguments, "--coq", proof)
            checking = tdverify("recheck", proof, "--model", arguments[0])
            row(
                label,
                str(proof.read_text(encoding="utf-8").count("\nTheorem ")),
                f"{proof.stat().st_size / 1e3:,.0f} kB",
                f"{writing.seconds:.1f} s",
                f"{checking.seconds:.1f} s",
                f"{checking.seconds / loading:.1f}",
                f"{checking.megabytes:,.0f} MB",
            )


if __name__ == "__main__":
    main()
