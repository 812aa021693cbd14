"""Every command, with its default options, on the kinds of model that people bring.

    python benchmarks/tour.py [--models NAME...] [--commands NAME...] [--through shell|python]

Each run is a whole process, and should answer within 10 s and 500 MB. The shell reads the model from a file, and Python
makes it from Gymnasium, calls the function and prints the result. The exit status is 1 if any run falls short.
"""

import argparse
import contextlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measuring import FOLDER, attempt, header, row, run

SECONDS, MEGABYTES = 10, 500
SETS = {
    "first": ["lake", "lake-actions", "lake8", "lake8-network", "cliff-traces", "taxi", "car"],
    # Models of the same kinds, with other sizes, time limits, targets and features.
    "second": [
        "lake6-traces",
        "lake10-quadratic",
        "lake8-actions",
        "cliff-actions",
        "cliff-network",
        "taxi-network",
        "taxi-actions",
        "car-fine",
    ],
    "third": [
        "lake7-factors",
        "lake5-actions",
        "lake11-network",
        "cliff-slippery",
        "cliff-limit-traces",
        "taxi-rainy",
        "car-limit",
    ],
}
PREAMBLE = "import sys, verify; sys.path.insert(0, sys.argv[1]); import models; model = models.ordinary(sys.argv[2])"


@dataclass(frozen=True)
class Command:
    function: str
    flags: str = ""
    keywords: str = ""

    def suits(self, model):
        """Control needs action values, and a batch of independent transitions has no traces."""
        if self.function == "control":
            return model.endswith("-actions")
        return "--batch" not in self.flags or not (model.endswith("-traces") or model == "car-fine")


COMMANDS = {
    "check": Command("check"),
    "check-all": Command("check", "--method all", "methods='all'"),
    "check-step": Command("check", "--step-sizes 0.01", "step_sizes=0.01"),
    "projection": Command("check", "--projection", "projection=True"),
    "predict": Command("predict"),
    "predict-curve": Command("predict", "--method td --step-sizes 0.01", "methods='td', step_sizes=0.01"),
    "predict-batch": Command("predict", "--method td --batch 32", "methods='td', batch=32"),
    "simulate": Command("simulate", "--method td", "method='td'"),
    "simulate-batch": Command("simulate", "--method td --batch 32", "method='td', batch=32"),
    "region": Command("region", "--vary discount", "vary='discount'"),
    "report": Command("report", "--output report.html", "output='report.html'"),
    "control": Command("control"),
}


def measured(model, command, route, cap):
    """One run, in the current folder."""
    if route == "python":
        call = f"print(verify.{command.function}(model, {command.keywords}))"
        return attempt("-c", f"{PREAMBLE}; {call}", FOLDER, model, cap=cap)
    if not (file := Path(f"{model}.json")).exists():
        run("-c", f"{PREAMBLE}; model.save(sys.argv[3])", FOLDER, model, file)
    return attempt("-m", "verify", command.function, file, *command.flags.split(), cap=cap)


def shortfall(found):
    """What is wrong with a run, or nothing."""
    if not found.finished:
        return "stopped"
    if found.status:
        last_line = found.errors.strip().rpartition("\n")[2]
        return f"status {found.status}: {last_line[:160]}"
    excesses = {"slow": found.seconds > SECONDS, "large": found.megabytes > MEGABYTES}
    return ", ".join(word for word, holds in excesses.items() if holds)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    known = [*SETS, *(name for names in SETS.values() for name in names)]
    parser.add_argument("--models", nargs="+", choices=known, default=list(SETS), metavar="NAME", help=" ".join(known))
    parser.add_argument(
        "--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS), metavar="NAME", help=" ".join(COMMANDS)
    )
    parser.add_argument("--through", nargs="+", choices=["shell", "python"], default=["shell", "python"])
    parser.add_argument("--cap", type=int, default=40, metavar="SECONDS", help="stop a run after this long")
    options = parser.parse_args()

    models = [model for name in options.models for model in SETS.get(name, [name])]
    runs = [(model, name) for model in models for name in options.commands if COMMANDS[name].suits(model)]
    failures = 0
    header("Model", "Command", "Through", "Seconds", "CPU seconds", "MB", "Falls short")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for model, name in runs:
            for route in options.through:
                found = measured(model, COMMANDS[name], route, options.cap)
                failures += bool(fault := shortfall(found))
                figures = f"{found.seconds:.1f}", f"{found.cpu_seconds:.1f}", f"{found.megabytes:.0f}"
                row(model, name, route, *figures, fault)
    total = len(runs) * len(options.through)
    print(f"\n{total - failures} of {total} runs answered within {SECONDS} s and {MEGABYTES} MB.")
    return bool(failures)


if __name__ == "__main__":
    raise SystemExit(main())
