"""Sampled runs by brute force: a rule's own function, run in fractions along every short path."""

import random
from fractions import Fraction

import numpy as np
from random_models import random_document
from rule_reference import fraction, fractions, step_of

import verify
from theorems.mean.analysis import analyze
from theorems.runs.sampled import SampledRuns
from verify.models.methods import read_methods


def runs_of(model, method, **options):
    return SampledRuns(analyze(model.problem(), rules={}), read_methods([method])[0].rule, **options)


def small_model(seed, kind):
    """With traces of finitely many values for every method, if it has a time limit."""
    rng = random.Random(seed)
    while True:
        document = random_document(rng, largest=2)
        document.pop("weighting", None)
        document |= {"time_limit": rng.choice([2, 3])} if kind in ("limit", "actions") else {"lambda": 0}
        if kind == "truncated":
            next(iter(document["transitions"]))["truncated"] = True
        if kind == "actions":
            rows = zip(document.pop("features"), document["behavior"], strict=True)
            document["action_features"] = [[[x + a for x in row] for a in range(len(own))] for row, own in rows]
        if kind == "average":
            for part in (document, *document["transitions"]):
                part.pop("discount", None)
            document["criterion"] = "average"
        try:
            model = verify.from_dict(document)
        except verify.InputError:
            continue
        problem = model.problem()
        if problem.size > 1 and 2 < len(problem.edges) < 10 and problem.interest[problem.visited].any():
            return model


def first_steps(runs):
    """(chance, state, time in the episode), stationary."""
    model, edges = runs.model, runs.model.edges
    if model.time_limit is None:
        return [(p, state, 0) for state, p in enumerate(fractions(runs.analysis.quantities.weighting.values())) if p]
    found, mass = [], fractions(model.start)
    for time in range(model.time_limit):
        found += [(p, state, time) for state, p in enumerate(mass) if p]
        mass, before = mass * 0, mass
        for edge in np.flatnonzero(~edges.terminal & ~edges.truncated):
            mass[edges.destination[edge]] += before[edges.source[edge]] * fraction(edges.probability[edge])
    total = sum(p for p, _, _ in found)
    return [(p / total, state, time) for p, state, time in found]


def paths(runs, step_sizes):
    """After each step, a list of (chance, memory)."""
    model, edges, rule = runs.model, runs.model.edges, runs.rule
    parameters = {name: int(x) if name in rule.counts else fraction(x) for name, x in rule.parameters.items()}
    traces = rule.traces(**{name: parameters[name] for name in rule.counts}) if rule.counts else rule.traces
    reward = fraction(runs.analysis.quantities.exact_average_reward)

    def zeros(shapes):
        return {
            name: fractions(model.initial_weights) * 0 if x == "vector" else Fraction(0) for name, x in shapes.items()
        }

    copies = dict.fromkeys([next(iter(rule.weights)), *rule.starts], fractions(model.initial_weights))
    start = zeros(rule.weights) | copies | zeros(traces)
    layer = [(p, state, time, None, start) for p, state, time in first_steps(runs)]
    for count, size in enumerate(step_sizes, 1):
        before, layer = layer, []
        for chance, state, time, previous, memory in before:
            for edge in np.flatnonzero(edges.source == state).tolist():
                step = step_of(model, rule, previous, edge, reward)
                step.step_size, step.time = size, count
                after = memory | rule.update(memory, step, **parameters)
                p, goal = chance * fraction(edges.probability[edge]), int(edges.destination[edge])
                if edges.truncated[edge] or (model.time_limit and edges.terminal[edge]):
                    layer.append((p, goal, 0, None, after | zeros(traces)))
                elif time + 1 == model.time_limit:
                    restarts = enumerate(fractions(model.start))
                    layer += [(p * q, first, 0, None, after | zeros(traces)) for first, q in restarts if q]
                else:
                    layer.append((p, goal, time + 1, edge, after))
        yield [(p, memory) for p, *_, memory in layer]


def expected_errors(runs, step_sizes):
    """Weighted by d∘i, and with average reward after the best shift."""
    model, name = runs.model, next(iter(runs.rule.weights))
    weights = fractions(runs.analysis.quantities.weighting.values()) * fractions(model.interest)
    weights, values = weights / weights.sum(), fractions(runs.analysis.true_values.values())
    features = np.array([fractions(row) for row in model.features])

    def error(theta):
        gaps = features @ theta - values
        return weights @ (gaps - (weights @ gaps if model.criterion == "average" else 0)) ** 2

    return [sum(p * error(memory[name]) for p, memory in layer) for layer in paths(runs, step_sizes)]


def radius(modes, step):
    """Of the second moments, from the Kronecker matrix itself."""
    size = modes.size**2
    matrix = np.zeros((modes.count, size, modes.count, size))
    jumps = np.eye(modes.size) + float(step) * modes.matrices.floats()
    for source, goal, p, kind in zip(modes.source, modes.destination, modes.probability, modes.kind, strict=True):
        matrix[goal, :, source] += float(p) * np.kron(jumps[kind], jumps[kind])
    return abs(np.linalg.eigvals(matrix.reshape(modes.count * size, -1))).max()
