"""The models that the benchmarks run on, as documents in the schema of model files."""

import json
import math
import random
from itertools import pairwise

import yaml


def thousandths(rng, count):
    """A distribution with three-digit probabilities."""
    cuts = [0, *sorted(rng.sample(range(1, 1000), count - 1)), 1000]
    return [(high - low) / 1000 for low, high in pairwise(cuts)]


def sparse_mdp(states, features=16, seed=0, grid=False, distribution=thousandths):
    """Two actions with three successors each. A ring, or the grid itself, keeps the chain irreducible."""
    rng = random.Random(seed)
    side = math.isqrt(states)
    states = side * side if grid else states
    transitions = []
    for state in range(states):
        row, column = divmod(state, side)
        for action in range(2):
            if grid:
                sign = 1 - 2 * action
                steps = [(sign, 0), (0, sign), (0, -sign)] if (row + column) % 2 else [(0, sign), (sign, 0), (-sign, 0)]
                successors = [
                    min(max(row + down, 0), side - 1) * side + min(max(column + right, 0), side - 1)
                    for down, right in steps
                ]
            else:
                successors = rng.sample(range(states), 3)
                successors[0] = successors[0] if action else (state + 1) % states
            transitions += [
                {
                    "state": state,
                    "action": action,
                    "next": following,
                    "probability": chance,
                    "reward": rng.randint(-5, 5),
                }
                for following, chance in zip(successors, distribution(rng, 3), strict=True)
            ]
    return {
        "transitions": transitions,
        "behavior": [distribution(rng, 2) for _ in range(states)],
        "target": [distribution(rng, 2) for _ in range(states)],
        "features": [[rng.randint(-9, 9) for _ in range(features)] for _ in range(states)],
        "discount": 0.9,
        "lambda": 0.5,
    }


def dirichlet(rng, count):
    """A distribution in 17-digit floats, which misses 1 by rounding."""
    weights = [rng.expovariate(1) for _ in range(count)]
    return [weight / sum(weights) for weight in weights]


def dense_chains(states, features=16, seed=0):
    rng = random.Random(seed)
    behavior, target = ([dirichlet(rng, states) for _ in range(states)] for _ in range(2))
    table = [[rng.gauss(0, 1) for _ in range(features)] for _ in range(states)]
    return {
        "behavior_chain": behavior,
        "target_chain": target,
        "rewards": 1,
        "features": table,
        "discount": 0.9,
        "lambda": 0.5,
    }


def action_values(states, features=16):
    document, other = sparse_mdp(states, features), sparse_mdp(states, features, seed=1)
    return (
        document
        | {"action_features": list(zip(document.pop("features"), other["features"], strict=True))}
        | {"features": None}
    )


def many_targets(states, count):
    document = sparse_mdp(states)
    del document["target"]
    return document | {"targets": {f"policy {seed}": sparse_mdp(states, seed=seed)["target"] for seed in range(count)}}


def corridor(states):
    """A long walk with a drift, whose far end is exponentially rare."""

    def chain(right):
        return [
            {max(state - 1, 0): f"{10 - right}/10", min(state + 1, states - 1): f"{right}/10"}
            for state in range(states)
        ]

    features = [[1, state % 7, state % 3] for state in range(states)]
    return {
        "behavior_chain": chain(4),
        "target_chain": chain(5),
        "rewards": 1,
        "features": features,
        "discount": 0.9,
        "lambda": 0.5,
    }


def saved(document, path):
    document = {key: value for key, value in document.items() if value is not None}
    as_yaml = path.suffix == ".yaml"
    path.write_text(
        yaml.dump(document, Dumper=yaml.CSafeDumper, default_flow_style=None) if as_yaml else json.dumps(document)
    )
    return path


def taxi():
    """Taxi with one-hot features for each of its four factors: 19 features of rank 16."""
    import gymnasium

    import verify

    env = gymnasium.make("Taxi-v4")
    features = verify.one_hot(env.unwrapped.decode)
    return verify.from_gymnasium(
        env, target="optimal", behavior="uniform", features=features, discount=0.99, time_limit=None
    )


def frozen_lake(size=8):
    """Slippery FrozenLake with the features (1, row, column)."""
    import gymnasium

    import verify

    env = gymnasium.make("FrozenLake-v1", map_name=f"{size}x{size}")
    return verify.from_gymnasium(
        env.unwrapped,
        target="optimal",
        behavior="uniform",
        features=lambda state: (1, *divmod(state, size)),
        discount=0.99,
    )


def network(inputs, width, seed):
    """The last layer of a small random network, in float32, with a row for each input."""
    import numpy as np

    normal = np.random.default_rng(seed).normal
    hidden = np.tanh(normal(size=(inputs, 4)) @ normal(size=(4, 32)))
    return np.tanh(hidden @ normal(size=(32, width)) / 4).astype(np.float32)


def ordinary(name):
    """A model of the tour, made as a user would make it."""
    import gymnasium

    import verify

    def toy(env, **settings):
        usual = {"target": verify.Greedy(0.1), "behavior": "uniform", "discount": 0.95}
        return verify.from_gymnasium(env, **(usual | settings))

    def lake(size=4, **settings):
        return toy(gymnasium.make("FrozenLake-v1" if size == 4 else "FrozenLake8x8-v1"), **settings)

    def cliff(**settings):
        return toy(gymnasium.make("CliffWalking-v1"), **settings)

    def cab(kind, **settings):
        env = gymnasium.make("Taxi-v4")
        return toy(env, **{kind: verify.one_hot(env.unwrapped.decode)}, **settings)

    def car(**settings):
        usual = {"behavior": "uniform", "target": lambda point: 2 if point[1] >= 0 else 0, "time_limit": None}
        return verify.from_simulator(gymnasium.make("MountainCar-v0"), **(usual | settings))

    def random_lake(size, **settings):
        from gymnasium.envs.toy_text.frozen_lake import generate_random_map

        return toy(gymnasium.make("FrozenLake-v1", desc=generate_random_map(size, seed=size)), **settings)

    def quadratic(state):
        row, column = divmod(state, 10)
        return 1, row / 10, column / 10, row * column / 100, row**2 / 100, column**2 / 100

    makers = {
        "lake": lambda: lake(features=verify.one_hot()),
        "lake-actions": lambda: lake(action_features=verify.one_hot(), time_limit=None),
        "lake8": lambda: lake(8, features=verify.one_hot(), time_limit=None),
        "lake8-network": lambda: lake(8, features=network(64, 16, 0), time_limit=None),
        "cliff-traces": lambda: cliff(features=lambda state: (1, *divmod(state, 12)), lambda_=0.9),
        "taxi": lambda: cab("features"),
        "car": lambda: car(grid=20, features=verify.tile_coding(4, 4), discount=0.99),
        "lake6-traces": lambda: random_lake(6, features=verify.one_hot(), lambda_=0.5),
        "lake10-quadratic": lambda: random_lake(10, features=quadratic, target="optimal", discount=0.99),
        "lake8-actions": lambda: lake(8, action_features=verify.one_hot(lambda state: divmod(state, 8))),
        "cliff-actions": lambda: cliff(action_features=verify.one_hot(), target=verify.Greedy(0.2)),
        "cliff-network": lambda: cliff(features=network(48, 24, 1), discount=0.9),
        "taxi-network": lambda: toy(gymnasium.make("Taxi-v4"), features=network(500, 32, 2), time_limit=None),
        "taxi-actions": lambda: cab("action_features", time_limit=None),
        "car-fine": lambda: car(grid=30, features=verify.tile_coding(5, 5), discount=0.98, lambda_=0.5),
        "lake7-factors": lambda: random_lake(7, features=verify.one_hot(lambda state: divmod(state, 7)), discount=0.9),
        "lake5-actions": lambda: random_lake(5, action_features=verify.one_hot(), target=verify.Greedy(0.25)),
        "lake11-network": lambda: random_lake(11, features=network(121, 20, 4), time_limit=None, discount=0.98),
        "cliff-slippery": lambda: toy(gymnasium.make("CliffWalking-v1", is_slippery=True), features=network(48, 12, 5)),
        "cliff-limit-traces": lambda: cliff(features=verify.one_hot(), lambda_=0.6, time_limit=150),
        "taxi-rainy": lambda: toy(gymnasium.make("Taxi-v4", is_rainy=True), features=network(500, 12, 6), discount=0.9),
        "car-limit": lambda: car(grid=24, features=verify.tile_coding(3, 6), discount=0.97, time_limit=200),
    }
    return makers[name]()
