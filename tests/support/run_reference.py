"""Sampled runs by brute force: a rule's own function, run in fractions along every short path."""

import random
from fractions import Fraction
from itertools import product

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


def settings(rule):
    return {name: int(x) if name in rule.counts else fraction(x) for name, x in rule.parameters.items()}


def zeros(model, shapes):
    return {name: fractions(model.initial_weights) * 0 if x == "vector" else Fraction(0) for name, x in shapes.items()}


def first_weights(runs):
    rule, theta = runs.rule, fractions(runs.model.initial_weights)
    return zeros(runs.model, rule.weights) | dict.fromkeys([next(iter(rule.weights)), *rule.starts], theta)


def batches(runs, step_sizes):
    """After each step, a list of (chance, weights). A step averages the new weights that its transitions give."""
    model, edges, rule = runs.model, runs.model.edges, runs.rule
    visits = fractions(runs.analysis.quantities.weighting.values())
    chances = visits[edges.source] * fractions(edges.probability) / visits.sum()
    reward, layer = fraction(runs.analysis.quantities.exact_average_reward), [(1, first_weights(runs))]
    for count, size in enumerate(step_sizes, 1):
        steps = {edge: step_of(model, rule, None, edge, reward) for edge in np.flatnonzero(chances).tolist()}
        for step in steps.values():
            step.step_size, step.time = size, count
        before, layer = layer, []
        for chance, weights in before:
            memory = weights | zeros(model, rule.traces)
            new = {edge: memory | rule.update(dict(memory), step, **settings(rule)) for edge, step in steps.items()}
            for batch in product(steps, repeat=runs.batch):
                mean = {name: sum(new[edge][name] for edge in batch) / runs.batch for name in weights}
                layer.append((chance * chances[list(batch)].prod(), mean))
        yield layer


def paths(runs, step_sizes):
    """After each step, a list of (chance, memory)."""
    model, edges, rule = runs.model, runs.model.edges, runs.rule
    parameters = settings(rule)
    traces = rule.traces(**{name: parameters[name] for name in rule.counts}) if rule.counts else rule.traces
    reward = fraction(runs.analysis.quantities.exact_average_reward)
    cleared = zeros(model, traces)
    start = first_weights(runs) | cleared
    layer = [(p, state, time, None, start) for p, state, time in first_steps(runs)]
    for count, size in enumerate(step_sizes, 1):
        before, layer = layer, []
        for chance, state, time, previous, memory in before:
            for edge in np.flatnonzero(edges.source == state).tolist():
                step = step_of(model, rule, previous, edge, reward)
                step.step_size, step.time = size, count
                after = memory | rule.update(dict(memory), step, **parameters)
                p, goal = chance * fraction(edges.probability[edge]), int(edges.destination[edge])
                if edges.truncated[edge] or (model.time_limit and edges.terminal[edge]):
                    layer.append((p, goal, 0, None, after | cleared))
                elif time + 1 == model.time_limit:
                    restarts = enumerate(fractions(model.start))
                    layer += [(p * q, first, 0, None, after | cleared) for first, q in restarts if q]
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

    layers = batches(runs, step_sizes) if runs.batch else paths(runs, step_sizes)
    return [sum(p * error(memory[name]) for p, memory in layer) for layer in layers]


def radius_of_rule(runs, step, period):
    """Of the second moments over a period, from Kronecker products of what the rule's own function does.

    The rule must have no traces, and runs must enter every direction of its weights.
    """
    model, edges, rule = runs.model, runs.model.edges, runs.rule
    ends = np.cumsum([0, *(model.feature_count if shape == "vector" else 1 for shape in rule.weights.values())])
    size, chances = ends[-1], fractions(edges.probability).astype(float)

    def jump(edge, time):
        own = step_of(model, rule, None, edge)
        own.step_size, own.time = step, time

        def moved(x):
            parts = zip(rule.weights.items(), ends, ends[1:], strict=False)
            memory = {name: x[a:b] if shape == "vector" else x[a] for (name, shape), a, b in parts}
            memory |= rule.update(dict(memory), own, **settings(rule))
            return np.hstack([memory[name] for name in rule.weights]).astype(float)

        return np.column_stack([moved(x) - moved(0 * x) for x in np.eye(size)])

    def one_step(time):
        jumps = np.array([jump(edge, time) for edge in range(len(edges))])
        squares = np.array([np.kron(x, x) for x in jumps])
        if runs.batch:
            shares = runs.analysis.quantities.weighting.floats()[edges.source] * chances
            mean = np.tensordot(shares, jumps, 1)
            return (1 - 1 / runs.batch) * np.kron(mean, mean) + np.tensordot(shares, squares, 1) / runs.batch
        matrix = np.zeros((model.size, size**2, model.size, size**2))
        for source, goal, chance, square in zip(edges.source, edges.destination, chances, squares, strict=True):
            matrix[goal, :, source] += chance * square
        return matrix.reshape(model.size * size**2, -1)

    total = one_step(1)
    for time in range(2, period + 1):
        total = one_step(time) @ total
    return abs(np.linalg.eigvals(total)).max()


def radius(modes, step):
    """Of the second moments, from the Kronecker matrix itself."""
    size = modes.size**2
    matrix = np.zeros((modes.count, size, modes.count, size))
    jumps = np.eye(modes.size) + float(step) * modes.matrices.written_out.floats()
    for source, goal, p, kind in zip(modes.source, modes.destination, modes.probability, modes.kind, strict=True):
        matrix[goal, :, source] += float(p) * np.kron(jumps[kind], jumps[kind])
    return abs(np.linalg.eigvals(matrix.reshape(modes.count * size, -1))).max()
