"""`predict` against sampling, in CPU time: python benchmarks/predict_speed.py [sweep] [lake] [taxi]

The default is sweep and lake. The sweep is that of the manual. Its baseline is timed on a few points, and scaled
to all of them. It shares no code with tdverify, so it is also a cross-check of the curves.
"""

import math
import os
import sys
import time

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from measuring import header, row
from models import frozen_lake, taxi

import verify

METHODS = ("td-sutton", "etd", "etd-beta", "gtd2", "tdc", "tdrc", "htd", "retrace", "tree-backup", "v-trace")
LAMBDAS, STEP_SIZES, STEPS, RUNS = (0, 0.9), 19, 20_000, 50
SAMPLED = (("td-sutton", 0, 2**-6), ("etd", 0.9, 2**-9), ("tdc", 0.9, 2**-8))
FEATURES = np.array(
    [
        list(map(float, text))
        for text in ("001011", "111000", "011001", "101100", "110010", "011100", "110001", "101001")
    ]
)
DISCOUNT = 0.9
VISITS = np.array([2, 4, 6, 8, 8, 4, 2, 1]) / 35
VALUES = DISCOUNT ** np.arange(7, -1, -1)


def one_run(method, lambda_, size, random):
    """The loop that one would write first: a step of the Collision task, and then the update."""
    theta, w, z, follow_on, ratio, discount = np.zeros(6), np.zeros(6), np.zeros(6), 0.0, 0.0, 0.0
    state = random.choice(8, p=VISITS)
    for coin in random.random(STEPS).tolist():
        forward = state < 4 or coin < 0.5
        goes_on = forward and state < 7
        after, next_discount = (state + 1, DISCOUNT) if goes_on else (random.integers(4), 0.0)
        features, next_features = FEATURES[state], FEATURES[after]
        error = (forward and state == 7) + next_discount * (next_features @ theta) - features @ theta
        follow_on = discount * ratio * follow_on + 1
        ratio = forward * (1.0 if state < 4 else 2.0)
        emphasis = lambda_ + (1 - lambda_) * follow_on if method == "etd" else 1.0
        z = ratio * (discount * lambda_ * z + emphasis * features)
        theta = theta + size * error * z
        if method == "tdc":
            theta = theta - size * next_discount * (1 - lambda_) * (z @ w) * next_features
            w = w + size * (error * z - (w @ features) * features)
        state, discount = after, next_discount
    return VISITS @ (FEATURES @ theta - VALUES) ** 2


def timed(job):
    began = time.process_time()
    return job(), time.process_time() - began


def sweep():
    methods = [f"{method}:lambda={lambda_}" for lambda_ in LAMBDAS for method in METHODS]
    found, seconds = timed(lambda: verify.predict("collision", methods=methods, step_sizes="2^-18:1", steps=STEPS))
    random, costs = np.random.default_rng(0), []
    header("Point", "Predicted error", f"Mean of {RUNS} runs", "CPU time of the runs")
    for method, lambda_, size in SAMPLED:
        errors, cost = timed(lambda: [one_run(method, lambda_, size, random) for _ in range(RUNS)])  # noqa: B023
        (trial,) = (x for x in found.methods[f"{method}:lambda={lambda_}"].trials if x.step == size)
        sampled = f"{np.mean(errors):.4f} ± {np.std(errors, ddof=1) / math.sqrt(RUNS):.4f}"
        row(f"{method}, λ = {lambda_}, step {trial.step}", f"{trial.final_error:.4f}", sampled, f"{cost:.1f} s")
        costs.append(cost)
    points = len(methods) * STEP_SIZES
    baseline = min(costs) * points
    print()
    header("Job", "predict", "NumPy loop, scaled from its cheapest point", "Ratio")
    row(f"Collision, {points} points", f"{seconds:.1f} s", f"{baseline:,.0f} s", f"{baseline / seconds:.0f}x")


def largest_step(label, model):
    found, seconds = timed(lambda: verify.predict(model, methods=["td"]).methods.td)
    row(label, f"{found.modes:,}", f"{found.largest_step:.6g} ({found.ground})", f"{seconds:.1f} s")


if __name__ == "__main__":
    jobs = sys.argv[1:] or ["sweep", "lake"]
    if "sweep" in jobs:
        sweep()
        print()
    if {"lake", "taxi"} & set(jobs):
        header("TD(0) on", "Modes", "Largest step", "CPU time")
    if "lake" in jobs:
        largest_step("FrozenLake 8×8, 3 features", frozen_lake())
        largest_step("The same with discount 0.9", frozen_lake().replace(discount="0.9"))
    if "taxi" in jobs:
        largest_step("Taxi, 19 features", taxi())
