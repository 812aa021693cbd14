"""Every command on awkward inputs, as a multiple of a plain certified check of 1,000 states in the same run.

Usage: python benchmarks/corners.py [WORD]    runs the rows whose description has that word
"""

import sys
import tempfile
from pathlib import Path

from measuring import header, row, tdverify, written_apart

CAP = 200
CORNERS = [
    ("300 features, 1,000 states", "sparse_mdp(1000, 300)", "check"),
    ("500 one-hot features on Taxi", "taxi().to_dict() | {'features': 'one-hot'}", "check"),
    ("100 features, 100 states", "sparse_mdp(100, 100)", "check"),
    ("Dense chains in 17-digit floats, 50 states", "dense_chains(50)", "check"),
    ("Dense chains in 17-digit floats, 500 states", "dense_chains(500)", "check"),
    ("17-digit probabilities, 100 states, exact", "sparse_mdp(100, distribution=dirichlet)", "check --exact"),
    ("17-digit probabilities, 10,000 states", "sparse_mdp(10_000, distribution=dirichlet)", "check"),
    ("A random graph of 3,000 states", "sparse_mdp(3000, 24)", "check"),
    ("Every method, 3,000 states", "sparse_mdp(3000, 24)", "check --method all"),
    ("Action values, 20,000 pairs", "action_values(10_000)", "check"),
    ("A YAML file, 10,000 states", "sparse_mdp(10_000)", "check", "yaml"),
    ("JSON output, 10,000 states", "sparse_mdp(10_000)", "check --json"),
    ("Every vector printed, 10,000 states", "sparse_mdp(10_000)", "check --full --theorems"),
    ("20 targets, 1,000 states", "many_targets(1000, 20)", "check"),
    ("Discount 1 − 10⁻¹², 10,000 states", "sparse_mdp(10_000)", "check --discount 0.999999999999"),
    ("Bounded traces near their threshold, 10,000 states", "sparse_mdp(10_000, grid=True)", "check --lambda 0.01"),
    ("A corridor of 100,000 states", "corridor(100_000)", "check"),
    ("The largest exact default, 600 states", "sparse_mdp(600, 14)", "check"),
    ("Moments, 300 states", "sparse_mdp(300)", "check --moments --lambda 0.1"),
    ("Cycles, 10,000 states", "sparse_mdp(10_000)", "cycles"),
    ("Regions in the discount, FrozenLake 8×8", "frozen_lake().to_dict()", "region --exact --vary discount"),
    ("Regions, 30 random states and 4 features", "sparse_mdp(30, 4)", "region --exact --vary lambda"),
    ("Regions of TDC, 12 states and 4 features", "sparse_mdp(12, 4)", "region --exact --method tdc --vary lambda"),
    ("A sampled map, FrozenLake 4×4", "frozen_lake(4).to_dict()", "region --vary discount,lambda"),
    ("Closed forms, FrozenLake 4×4", "frozen_lake(4).to_dict()", "formulas"),
    ("Simulation, 10,000 states", "sparse_mdp(10_000)", "simulate --method lstd --seed 0"),
    ("An HTML report, Taxi", "taxi().to_dict()", "report --output {folder}/report.html"),
]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        unit = tdverify("check", written_apart("sparse_mdp(1000)", folder / "plain.json"), repeats=3).seconds
        header("Input", "Seconds", "MB", f"Times the plain check ({unit:.2f} s)")
        for description, expression, command, *suffix in CORNERS:
            if all(word in description for word in sys.argv[1:]):
                path = written_apart(expression, folder / f"model.{suffix[0] if suffix else 'json'}")
                found = tdverify(*command.format(folder=folder).split(), path, cap=CAP)
                at_least = "" if found.finished else "> "
                row(
                    description,
                    f"{at_least}{found.seconds:.1f}",
                    f"{found.megabytes:.0f}",
                    f"{at_least}{found.seconds / unit:.1f}",
                )
