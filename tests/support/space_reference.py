"""The directions that runs enter, by brute force, and the models and rules on which that is hard to get right."""

import random
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat
from rule_reference import fraction, step_of

import verify

BIAS = {
    "behavior_chain": [["1/2", "1/2"], ["1/2", "1/2"]],
    "target_chain": [["1/2", "1/2"], ["1/2", "1/2"]],
    "rewards": [1, 0],
    "features": [[1, 0, 1], [0, 1, 1]],
    "discount": "0.9",
}
ONE_STEP = {
    "states": ["a", "b"],
    "transitions": [{"state": "a", "next": "b", "reward": 1}, {"state": "b", "next": "b", "reward": 0}],
    "start": "a",
    "time_limit": 1,
    "features": "one-hot",
    "discount": "0.9",
}


def error(step, theta):
    return step.reward + step.next_discount * (step.next_features @ theta) - step.features @ theta


def heavy_ball_update(memory, step):
    theta, v = memory["theta"], memory["v"]
    return {
        "theta": theta + step.step_size * v,
        "v": v + step.step_size * (step.ratio * error(step, theta) * step.features - v),
    }


def centred_update(memory, step):
    change = step.step_size * step.ratio * (error(step, memory["theta"]) - memory["mean"])
    return {"theta": memory["theta"] + change * step.features, "mean": memory["mean"] + change}


def sleeping_update(memory, step, wake=0):
    """TD(0) beside a weight that would explode, but that stays at 0 unless `wake` lets the rewards in."""
    return {
        "theta": memory["theta"] + step.step_size * step.ratio * error(step, memory["theta"]) * step.features,
        "bomb": memory["bomb"] + step.step_size * (memory["bomb"] + wake * step.reward),
    }


def counting_update(memory, step):
    """TD(0) beside a running total of the rewards, which nothing reads."""
    return {
        "theta": memory["theta"] + step.step_size * step.ratio * error(step, memory["theta"]) * step.features,
        "total": memory["total"] + step.step_size * step.reward,
    }


heavy_ball = verify.rule(heavy_ball_update, name="heavy_ball", weights={"theta": "vector", "v": "vector"})
centred = verify.rule(centred_update, name="centred", weights={"theta": "vector", "mean": "scalar"})
sleeping = verify.rule(sleeping_update, name="sleeping", weights={"theta": "vector", "bomb": "scalar"})
counting = verify.rule(counting_update, name="counting", weights={"theta": "vector", "total": "scalar"})


def sparse_model(seed):
    """With few edges, and often more features than the updates can fill."""
    rng = random.Random(seed)
    while True:
        size, width, kind = (
            rng.randint(2, 3),
            rng.randint(2, 4),
            rng.choice(["plain", "terminal", "truncated", "timed"]),
        )
        rows = [
            {"state": state, "action": action, "next": rng.randrange(size), "reward": rng.choice([0, 0, 1, -2])}
            for state in range(size)
            for action in (0, 1)
        ]
        if kind in ("terminal", "truncated"):
            rng.choice(rows)[kind] = True
        behavior = [rng.choice([[1, 0], [1, 0], ["1/2", "1/2"]]) for _ in range(size)]
        document = {
            "transitions": rows,
            "behavior": behavior,
            "target": [own if own[1] == 0 else rng.choice([own, [0, 1]]) for own in behavior],
            "features": [[rng.choice([0, 0, 1, -1, 2]) for _ in range(width)] for _ in range(size)],
            "lambda": rng.choice([0, "1/2"]),
            "discount": rng.choice(["1/2", "0.9"]),
            "start": 0,
        }
        try:
            return verify.from_dict(document | ({"time_limit": rng.randint(1, 3)} if kind == "timed" else {}))
        except verify.InputError:
            continue


def random_rule(seed):
    """θ, a second vector u and a scalar s, which a few random terms move. Some terms move two weights together."""
    rng = random.Random(seed)
    terms = [
        (rng.sample(["theta", "u", "s"], rng.randint(1, 2)), *(rng.randrange(count) for count in (6, 7, 6)))
        for _ in range(rng.randint(1, 3))
    ]
    copies = [(rng.choice(["theta", "u"]), rng.choice(["theta", "u", "u"])) for _ in range(rng.choice([0, 0, 1]))]
    terms, copies = tuple((tuple(rows), *rest) for rows, *rest in terms), tuple(copies)

    def update(memory, step):
        theta, u, s = memory["theta"], memory["u"], memory["s"]
        follow_on = step.discount * step.previous_ratio / 2 * memory["F"] + step.reward
        z = step.ratio * (step.discount * step.lambda_ * memory["z"] + step.features)
        change = step.features - step.next_discount * step.next_features
        gates = (1, step.ratio, step.reward, 1 - step.discount, step.next_discount == 0, step.previous_ratio - 1)
        # A rule must change every weight, so each starts with a term that the models make 0.
        nothing = step.step_size * (step.interest - 1)
        new = {"theta": theta + nothing * step.features, "u": u + nothing * step.features, "s": s + nothing}
        for rows, gate, reading, direction in terms:
            # At most one of the two holds a trace, which keeps the rule linear.
            readings = (error(step, theta), u @ step.features, s, change @ u - s, 1, z @ u, follow_on * s)
            directions = (step.features, change, step.next_features, z, memory["z"], follow_on * step.features)
            size = step.step_size * gates[gate] * readings[reading]
            for row in rows:
                new[row] = new[row] + (
                    size if row == "s" else size * directions[direction % 3 if reading > 4 else direction]
                )
        for row, column in copies:
            new[row] = new[row] - step.step_size * memory[column]
        return {**new, "F": follow_on, "z": z}

    weights = {"theta": "vector", "u": "vector", "s": "scalar"}
    return verify.rule(update, name=f"random{seed}", weights=weights, traces={"F": "scalar", "z": "vector"})


def echelon(rows):
    if not rows:
        return []
    reduced, rank = fmpq_mat([[fmpq(x.numerator, x.denominator) for x in row] for row in rows]).rref()
    return [[fraction(x) for x in row] for row in reduced.tolist()[:rank]]


def entered_space(model, rule, length=5):
    """The echelon basis of W, from the rule's own function, run in fractions along every path of this length."""
    edges, width = model.edges, model.feature_count
    parameters = {name: int(x) if name in rule.counts else fraction(x) for name, x in rule.parameters.items()}
    traces = rule.traces(**{name: parameters[name] for name in rule.counts}) if rule.counts else rule.traces
    shapes = {**rule.weights, **traces}
    sizes = {name: width if shape == "vector" else 1 for name, shape in shapes.items()}
    count = sum(sizes[name] for name in rule.weights)

    def run(step, weights, memory):
        flat, given = [*weights, *memory], {}
        for name, shape in shapes.items():
            own, flat = flat[: sizes[name]], flat[sizes[name] :]
            given[name] = np.array(own, dtype=object) if shape == "vector" else own[0]
        found = rule.update(given, step, **parameters)
        new = np.array([Fraction(x) for name in sizes for x in np.ravel(found[name])], dtype=object)
        return new[:count] - weights, tuple(new[count:])

    carries = ~edges.truncated & ~(edges.terminal & bool(model.time_limit))
    starts = {(state, 0) for state in np.flatnonzero(model.start.astype(bool) if model.time_limit else model.visited)}
    for time in range(1, model.time_limit or 0):
        earlier = [state for state, when in starts if when == time - 1]
        starts |= {(state, time) for state in edges.destination[carries & np.isin(edges.source, earlier)]}
    zero = np.full(count, Fraction(0))
    layer = {(state, time, None, (Fraction(0),) * (sum(sizes.values()) - count)) for state, time in starts}
    matrices = []
    for _ in range(length):
        layer, before = set(), layer
        for state, time, previous, memory in before:
            for edge in np.flatnonzero(edges.source == state).tolist():
                step = step_of(model, rule, previous, edge)
                offset, after = run(step, zero, memory)
                columns = [
                    run(step, zero + unit, memory)[0] - offset for unit in np.eye(count, dtype=int).astype(object)
                ]
                matrices.append([*np.ravel(columns), *offset])
                if carries[edge] and time + 1 != model.time_limit:
                    layer.add((edges.destination[edge], time + 1, edge, after))
        matrices = echelon(matrices)
    matrices = [np.array(flat, dtype=object).reshape(count + 1, count) for flat in matrices]
    basis = echelon([matrix[column] for matrix in matrices for column in (*range(width), count)])
    while (larger := echelon(basis + [np.array(x) @ matrix[:count] for matrix in matrices for x in basis])) != basis:
        basis = larger
    return basis
