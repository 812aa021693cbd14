"""`control` beside the usual way to ask, which is many sampled runs from many starts; and its time on real tasks.

python benchmarks/control_speed.py [--models 100] [--runs 32] [--steps 100000] [--only sampling|sizes|tasks]

The sampled side uses tdverify's own compiled loop on one core, once that is loaded. It sees none of the exact results.
"""

import argparse
import json
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

import gymnasium
import numpy as np
from measuring import header, row, tdverify
from models import saved

import verify
from verify.simulation.control_runs import ControlRunner
from verify.simulation.engine.running import Crew

CAP = 120


def random_task(seed, states=None, weights=None):
    """Two actions with up to two successors each, and small whole features. A ring keeps the chain irreducible."""
    rng = random.Random(seed)
    states, weights = states or rng.randint(2, 5), weights or rng.randint(2, 4)
    reach = 2 if states < 10 else 30
    transitions = []
    for state, action in np.ndindex(states, 2):
        first = rng.randrange(states) if action else (state + 1) % states
        successors, reward = sorted({first, rng.randrange(states)}), rng.randint(-2, 2)
        transitions += [
            {"state": state, "action": action, "next": to, "probability": f"1/{len(successors)}", "reward": reward}
            for to in successors
        ]
    features = [[[rng.randint(-reach // 2, reach) for _ in range(weights)] for _ in range(2)] for _ in range(states)]
    features[0][0][0] = 1
    discount = rng.choice(["1/2", "3/4", "9/10", "99/100"])
    return {"transitions": transitions, "behavior": "uniform", "action_features": features, "discount": discount}


def guess(runner, runs, steps):
    """What runs from starts near and far suggest: by any growth, and otherwise by how far apart they end."""
    starts = runner.random_weights(runs) * 10.0 ** (np.arange(runs) % 3)[:, None]
    schedule = runner.usual_schedule(steps)
    with np.errstate(all="ignore"):
        paths = [runner.agent(index).learn(start, steps, schedule).weights for index, start in enumerate(starts)]
        ends = np.array([runner.features @ path[-50:].mean(axis=0) for path in paths])
    if not np.abs(ends).max() < 100 * np.abs(runner.features @ starts.T).max():
        return "diverges"
    return "converges" if np.ptp(ends, axis=0).max() < 0.25 * max(np.abs(ends).max(), 1) else "several-limits"


def against_sampling(models, runs, steps):
    print(f"{models} random models of 2 to 5 states and 2 to 4 weights; {runs} runs of {steps:,} steps on each.\n")
    header(
        "Method", "Decided", "control, each", "Sampled runs, each", "The runs suggest the proved verdict", "Otherwise"
    )
    verify.simulate("gordon", "q-learning", steps=100)
    for method in ("q-learning", "q-learning:epsilon=1/5"):
        exact = sampled = 0.0
        outcomes = Counter()
        for seed in range(models):
            model, began = verify.from_dict(random_task(seed)), time.perf_counter()
            result = verify.control(model, methods=method)
            middle, found = time.perf_counter(), result.methods[method]
            guessed = guess(ControlRunner(result.task, found, seed, Crew(1)), runs, steps)
            exact, sampled = exact + middle - began, sampled + time.perf_counter() - middle
            outcomes[found.verdict, guessed] += 1
        decided = sum(count for (verdict, _), count in outcomes.items() if verdict != "undecided")
        sharp = {pair: count for pair, count in outcomes.items() if pair[0] not in ("undecided", "bounded")}
        others = [f"{count} {verdict}, seen as {seen}" for (verdict, seen), count in sharp.items() if verdict != seen]
        row(
            method,
            f"{decided} of {models}",
            f"{1000 * exact / models:.0f} ms",
            f"{1000 * sampled / models:.0f} ms",
            f"{sum(count for (verdict, seen), count in sharp.items() if verdict == seen)} of {sum(sharp.values())}",
            "; ".join(others) or "–",
        )
    print("\nA verdict of bounded is left out of that comparison, since runs cannot miss it.\n")


def timed(label, path):
    """The whole command, start-up included."""
    done = tdverify("control", path, "--json", cap=CAP)
    if not done.finished:
        return row(label, f"over {CAP} s", "–", "–")
    found = json.loads(done.output)["methods"]["q-learning"]
    stable = sum(point["stability"] == "stable" for point in found["fixed_points"])
    points = f"{len(found['fixed_points'])}, {stable} stable" + ("" if found["complete"] else "; there may be more")
    return row(label, f"{done.seconds:.2f} s", found["verdict"], points)


def by_size(folder):
    for states, weights, seeds in ((5, 4, 5), (64, 3, 3)):
        for seed in range(seeds):
            path = saved(random_task(seed, states, weights), folder / "random.json")
            timed(f"{states} states, {weights} weights, seed {seed}", path)


def real_tasks(folder):
    taxi = gymnasium.make("Taxi-v4").unwrapped
    tasks = {
        "FrozenLake-v1": (lambda state: (state // 8, state % 4 // 2), lambda state: divmod(state, 4)),
        "CliffWalking-v1": (lambda state: (state // 24, state % 12 // 3), lambda state: divmod(state, 12)),
        "Taxi-v4": (lambda state: tuple(taxi.decode(state))[:3], lambda state: tuple(taxi.decode(state))),
    }
    for name, (groups, factors) in tasks.items():
        kinds = {"one-hot": verify.one_hot(), "merged states": verify.aggregation(groups)}
        for kind, features in (kinds | {"one-hot factors": verify.one_hot(factors)}).items():
            environment = gymnasium.make(name)
            model = verify.from_gymnasium(environment, behavior="uniform", action_features=features, discount=0.9)
            model.save(folder / "task.json")
            timed(f"{name}, {kind}", folder / "task.json")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--models", type=int, default=100)
    parser.add_argument("--runs", type=int, default=32)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--only", choices=["sampling", "sizes", "tasks"])
    options = parser.parse_args()
    if options.only in (None, "sampling"):
        against_sampling(options.models, options.runs, options.steps)
    if options.only != "sampling":
        header("Model", "tdverify control", "Verdict", "Fixed points")
    with tempfile.TemporaryDirectory() as name:
        for part, measure in (("sizes", by_size), ("tasks", real_tasks)):
            if options.only in (None, part):
                measure(Path(name))


if __name__ == "__main__":
    main()
