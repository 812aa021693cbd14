"""Reading a benchmark model into dense tables, as each of the direct scripts would."""

import json
from fractions import Fraction


def dense_model(path, number):
    """P, K (without its discount), r̄, Φ, γ and λ, with `number` making each entry from a `Fraction`."""
    with open(path) as stream:
        model = json.load(stream, parse_float=str)
    cache = {}

    def read(entry):
        if entry not in cache:
            cache[entry] = number(Fraction(entry))
        return cache[entry]

    size = len(model["features"])
    behavior, target = ([[read(0)] * size for _ in range(size)] for _ in range(2))
    rewards = [read(0)] * size
    for row in model["transitions"]:
        state, action, chance = row["state"], row["action"], read(row.get("probability", 1))
        wanted = read(model["target"][state][action]) * chance
        rewards[state] += wanted * read(row.get("reward", 0))
        if row.get("terminal"):
            for start, share in enumerate(model["start"]):
                behavior[state][start] += read(model["behavior"][state][action]) * chance * read(share)
        else:
            behavior[state][row["next"]] += read(model["behavior"][state][action]) * chance
            target[state][row["next"]] += wanted
    features = [[read(entry) for entry in row] for row in model["features"]]
    return behavior, target, rewards, features, read(model["discount"]), read(model["lambda"])
