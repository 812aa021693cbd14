"""Tile coding, wide starts, rare states and a user's rule, each beside a baseline.

Each side runs in a process of its own. It is timed from a document in memory to its answer, without the imports.
"""

import argparse
import json
import time
from functools import partial
from importlib import import_module

from baseline_tiles import growth_rates
from measuring import header, row, run
from models import sparse_mdp
from structured import mountain_car, queue, restarts

import verify


def checked(document, methods=None):
    result = verify.check(verify.from_dict(document), methods=methods)
    str(result)
    return ", ".join(method.stability for method in result.methods.values())


def in_floats(document):
    return ", ".join(f"{rate:.0e}" for rate in growth_rates(document))


def emphatic(memory, step):
    theta = memory["theta"]
    follow_on = step.discount * step.previous_ratio * memory["F"] + step.interest
    emphasis = step.lambda_ * step.interest + (1 - step.lambda_) * follow_on
    trace = step.lambda_ * step.discount * step.previous_ratio * memory["e"] + emphasis * step.features
    error = step.reward + (step.next_discount * step.next_features - step.features) @ theta
    return {"F": follow_on, "e": trace, "theta": theta + step.step_size * step.ratio * error * trace}


def with_own_rule(document):
    return checked(document, [verify.rule(emphatic, traces={"F": "scalar", "e": "vector"})])


def car(side, tilings, tiles, start):
    made = partial(mountain_car, side, tilings, tiles, start)
    job = f"Mountain Car, {side**2:,} states, {tilings * tiles**2:,} tiles, {start} start"
    return job, (checked, made), "floats", (in_floats, made)


def wide_start(size):
    job = f"Every one of {size:,} states ends and starts episodes"
    return job, (checked, partial(restarts, size)), "one start", (checked, partial(restarts, size, start=0))


def rare(size, wells):
    job = f"A queue of {size:,} states" + " with two wells" * wells
    return job, (checked, partial(queue, size, wells)), "a random graph", (checked, partial(sparse_mdp, size))


def own_rule(size):
    made, built_in = partial(sparse_mdp, size), partial(checked, methods="etd")
    return f"Emphatic TD as a user's rule, {size:,} states", (with_own_rule, made), "built in", (built_in, made)


JOBS = [
    car(100, 4, 8, "valley"),
    car(100, 8, 8, "valley"),
    car(100, 8, 8, "uniform"),
    car(110, 6, 10, "uniform"),
    wide_start(5000),
    wide_start(100_000),
    rare(10_000, wells=False),
    rare(5000, wells=True),
    own_rule(10_000),
    car(316, 16, 16, "uniform"),
]


def measure(solve, made):
    for module in ("scipy.linalg", "scipy.sparse.csgraph", "verify.commands.check", "verify.render.views.check"):
        import_module(module)
    document = made()
    began, cpu_began = time.perf_counter(), time.process_time()
    answer = solve(document)
    print(json.dumps([time.perf_counter() - began, time.process_time() - cpu_began, answer]))


def compare(number):
    sides = [run(__file__, "--side", number, side) for side in (1, 3)]
    ours, theirs = (json.loads(side.output) for side in sides)
    cells = [f"{x[0]:.2f} s, {side.megabytes:,.0f} MB ({x[2]})" for x, side in zip((ours, theirs), sides, strict=True)]
    job, _, baseline, _ = JOBS[number]
    row(job, cells[0], f"{baseline}: {cells[1]}", f"{ours[0] / theirs[0]:.1f}", f"{ours[1] / theirs[1]:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="add 4,096 tiles, which takes minutes and about 2.5 GB")
    parser.add_argument("--side", nargs=2, type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.side:
        measure(*JOBS[options.side[0]][options.side[1]])
    else:
        header("Model", "tdverify", "Baseline", "Times its time", "Times its CPU time")
        for number in range(len(JOBS) - (not options.full)):
            compare(number)
