"""Batches and target networks, in CPU time: python benchmarks/batch_speed.py [picture] [costs]

`picture` draws the largest step against the batch size, beside sampling it. The baseline finds each point by bisection,
with 50 runs for each step size that it tries. It draws every transition of every batch, and updates all the runs at
once. It is timed on a few steps of each point, and scaled. It shares only the model with tdverify, so its errors are
also a cross-check.

`costs` times whole commands, with their certificates: a long period and a large batch beside small ones.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from measuring import header, row, tdverify

import verify

MODEL, METHODS, BATCHES = "five-state-chain", ("td-sutton", "td-momentum", "td-polyak"), [2**x for x in range(13)]
RUNS, STEPS, BISECTIONS, TIMED_STEPS = 50, 2000, 10, 20
BETA, TAU = 0.9, 0.01


class Sampler:
    def __init__(self):
        model = verify.load(MODEL).problem()
        edges, features = model.edges, np.array(model.features, dtype=float)
        chances, self.ratio, self.reward, discount = (
            np.array(x, dtype=float) for x in (edges.probability, edges.ratio, edges.reward, edges.discount)
        )
        chain, kernel = np.zeros((2, model.size, model.size))
        np.add.at(chain, (edges.source, edges.destination), chances)
        np.add.at(kernel, (edges.source, edges.destination), chances * self.ratio * discount)
        self.visits = np.linalg.matrix_power(chain, 1024)[0]
        rewards = np.bincount(edges.source, chances * self.ratio * self.reward)
        self.values, self.features = np.linalg.solve(np.eye(model.size) - kernel, rewards), features
        self.weights = self.visits * np.array(model.interest, dtype=float)
        self.cumulative = np.cumsum(self.visits[edges.source] * chances)
        self.here, self.there = features[edges.source], discount[:, None] * features[edges.destination]

    def errors(self, method, batch, size, steps, random):
        """The squared value error at the end of each run."""
        theta = np.ones((RUNS, self.features.shape[1]))
        target, velocity = theta.copy(), 0 * theta
        for _ in range(steps):
            drawn = self.cumulative[:-1].searchsorted(random.random((RUNS, batch)))
            here, bootstrap = self.here[drawn], target if method == "td-polyak" else theta
            error = self.reward[drawn] + (self.there[drawn] @ bootstrap[:, :, None] - here @ theta[:, :, None])[..., 0]
            gradient = ((self.ratio[drawn] * error)[:, None] @ here)[:, 0] / batch
            velocity = BETA * velocity + gradient if method == "td-momentum" else gradient
            theta = theta + size * velocity
            target += TAU * (theta - target)
        return (theta @ self.features.T - self.values) ** 2 @ self.weights / self.weights.sum()


def picture(folder):
    began = time.process_time()
    verify.predict(MODEL, methods=METHODS, batch=BATCHES, plot=folder / "batches.png")
    computed, sampler, random = time.process_time() - began, Sampler(), np.random.default_rng(0)
    began = time.process_time()
    for method in METHODS:
        for batch in BATCHES:
            sampler.errors(method, batch, 0.005, TIMED_STEPS, random)
    sampled = (time.process_time() - began) * BISECTIONS * STEPS / TIMED_STEPS
    header("Job", "predict", "NumPy, scaled", "Ratio")
    points = len(METHODS) * len(BATCHES)
    row(f"The largest step at {points} points", f"{computed:.1f} s", f"{sampled:,.0f} s", f"{sampled / computed:.0f}x")
    print()
    header("Error after 200 steps of 0.005, in batches of 8", "predict", "Sampled")
    exact = verify.predict(MODEL, methods=METHODS, batch=8, step_sizes="0.005", steps=200, initial_weights=1)
    for method in METHODS:
        errors = sampler.errors(method, 8, 0.005, 200, random)
        row(method, f"{exact.methods[method].final_error:.4g}", f"{errors.mean():.4g} ± {errors.std() / RUNS**0.5:.2g}")


def costs(folder):
    header("Baird, step 0.01", "CPU time")
    common = ("predict", "baird", "--step-sizes", "0.01", "--certificate", folder / "steps.json")
    for period, batch in ((100, 1), (10_000, 1), (100, 4096)):
        found = tdverify(*common, "--method", f"td-target:period={period}", "--batch", batch)
        row(f"Period {period:,}, batch {batch:,}", f"{found.cpu_seconds:.1f} s")
    found = tdverify(*common, "--method", "td-target", "--batch", 1, "--least", "period")
    row("The least period, batch 1", f"{found.cpu_seconds:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for job in sys.argv[1:] or ("picture", "costs"):
            {"picture": picture, "costs": costs}[job](Path(name))
            print()
