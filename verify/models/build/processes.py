"""Builds the edges of a decision process.

An outcome of action a in state s, with probability p, becomes an edge with probability μ(a|s)·p and ratio
π(a|s)/μ(a|s), where μ is the behaviour and π the target. An edge that ends an episode leads on to the start. With
action values, the states of the model are pairs of a state and an action.
"""

from dataclasses import replace

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import ONE, Indices, Number, Numbers, multiplied, nonzero
from theorems.model.assumptions import reached_states, require_no_dead_end
from theorems.model.finite import NOT_CUT, Edges, FiniteModel
from theorems.model.restarts import compacted, is_worth_compacting
from verify.models.build.binding import Binder, look_up, require_sums
from verify.models.parse.entries import Place, first_where
from verify.models.parse.shapes import Names, Triples
from verify.models.parse.transitions import Transitions
from verify.support import limits


def from_process(
    binder: Binder, rows: Transitions, actions: Names, behavior: Triples, target: Triples, key: str
) -> FiniteModel:
    """The model on all the states, for one target. `key` names the target in messages."""
    outcomes = _outcomes(binder, rows, actions)
    compact = _can_stay_compact(binder, outcomes)
    outcomes = outcomes if compact else _restarted(binder, outcomes)
    live = binder.spec.form.live_states(binder.states)
    behavior = _policy(binder, rows, actions, binder.stochastic(behavior, "behavior", actions, live), "behavior")
    target = _policy(binder, rows, actions, binder.target(target, key, actions, live), key)
    ratios = replace(behavior, values=binder.ratios(behavior, target, actions, key, "behavior"))
    taken = look_up(behavior, outcomes.source, outcomes.action)
    outcomes, taken = outcomes.select(possible := nonzero(taken)), taken[possible]
    ratio = look_up(ratios, outcomes.source, outcomes.action)
    probability = multiplied(taken, outcomes.probability)
    edges = replace(outcomes, probability=probability, ratio=ratio, behavior_probability=taken)
    model = binder.assembled("state values", actions, edges)
    model = binder.with_target_checked(compacted(model) if compact else model, key)
    return model if model.features.ndim == 2 else _over_pairs(binder, model, outcomes, behavior, ratios.values)


def _policy(binder: Binder, rows: Transitions, actions: Names, policy: Triples, key: str) -> Triples:
    """The policy in order of state and action. It may take only actions that have transitions."""
    offered = np.isin(policy.rows * len(actions) + policy.columns, rows.state * len(actions) + rows.action)
    if (at := first_where(~offered)) is not None:
        raise InputError(
            f"{key}: in {binder.states.at(policy.rows[at])} it takes {actions.at(policy.columns[at])}, which has no "
            "transitions there. Add them, or give the action probability 0."
        )
    order = np.lexsort((policy.columns, policy.rows))
    return Triples(policy.rows[order], policy.columns[order], policy.values[order])


def _outcomes(binder: Binder, rows: Transitions, actions: Names) -> Edges:
    """What can follow each state and action, with its probability given the action."""

    def place(key: str) -> Place:
        return lambda at: (
            f"transitions: row {at + 1} ({binder.states.at(rows.state[at])}, {actions.at(rows.action[at])}): {key}"
        )

    probability = binder.in_range(rows.probability, place("probability"))
    pairs, first, pair_of_row = np.unique(
        rows.state * len(actions) + rows.action, return_index=True, return_inverse=True
    )
    require_sums(
        pair_of_row,
        probability,
        np.ones(len(pairs), dtype=bool),
        lambda pair: (
            f"transitions: {binder.states.at(rows.state[first[pair]])}, {actions.at(rows.action[first[pair]])}"
        ),
    )
    own_discount = binder.in_range(rows.discount, place("discount"))
    if (at := first_where(rows.terminal & nonzero(own_discount))) is not None:
        raise InputError(f"{place('discount')(at)}: a terminal transition has discount 0. Remove one of the two keys.")
    discount = binder.discounts()[rows.next]
    if binder.spec.criterion == "average":
        if (at := first_where(rows.has_discount)) is not None:
            raise InputError(f"{place('discount')(at)}: a model with `criterion: average` has none. Remove it.")
    else:
        discount = np.where(rows.has_discount | rows.terminal, own_discount, discount)
    reward = binder.bound(rows.reward, place("reward"))
    edges = Edges.continuing(rows.state, rows.next, probability, probability, reward, discount, rows.action)
    edges = replace(edges, terminal=rows.terminal, cut_at=np.where(rows.truncated, rows.next, NOT_CUT))
    return edges.select(nonzero(probability))


def _can_stay_compact(binder: Binder, edges: Edges) -> bool:
    """Whether the restarts can be left unwritten, as `theorems/model/restarts.py` describes."""
    spec = binder.spec
    if spec.start is None or spec.weighting is not None or spec.criterion == "average" or spec.features.ndim == 3:
        return False
    return is_worth_compacting(len(spec.states), int(edges.ending.sum()), int(nonzero(spec.start).sum()))


def _restarted(binder: Binder, edges: Edges) -> Edges:
    """Write each edge that ends an episode once for each state of the start, with that state's share."""
    spec, ends = binder.spec, edges.terminal | edges.truncated
    if not ends.any():
        return edges
    if spec.weighting is not None and not (spec.criterion == "average" and edges.terminal.any()):
        # No trajectory is followed, and nothing is carried over the end of an episode, so any destination will do.
        return replace(edges, destination=np.where(ends, edges.source, edges.destination))
    if spec.start is None:
        kind = "terminal" if edges.terminal.any() else "truncated"
        raise InputError(f"`start` is missing. A {kind} transition restarts from it: give a state or a distribution.")
    start = binder.start()
    starts = np.flatnonzero(nonzero(start))
    origin, copy = _fan_out(np.where(ends, len(starts), 1))
    edges, ending = edges.select(origin), ends[origin]
    edges.destination[ending] = starts[copy[ending]]
    edges.probability[ending] *= start[edges.destination[ending]]
    return edges


def _over_pairs(binder: Binder, model: FiniteModel, outcomes: Edges, behavior: Triples, ratios: Numbers) -> FiniteModel:
    """Example 2.1 of Yu (2010): states are the pairs that the behaviour takes, and ρ is that of the next action."""
    kept = reached_states(model)
    counts = np.bincount(behavior.rows, minlength=model.size)
    require_no_dead_end(model.states, kept & (counts == 0))
    first_pair = np.cumsum(counts) - counts
    origin, copy = _fan_out(counts[outcomes.reached])
    edges = outcomes.select(origin)
    following = first_pair[edges.reached] + copy
    # After a truncation the next action is drawn only to bootstrap from, and the run goes on with one at the start.
    origin, copy = _fan_out(np.where(edges.truncated, counts[edges.destination], 1))
    edges, following = edges.select(origin), following[origin]
    destination = np.where(edges.truncated, first_pair[edges.destination] + copy, following)
    probability = edges.probability * behavior.values[following]
    probability[edges.truncated] *= behavior.values[destination[edges.truncated]]
    width = len(model.actions)
    source = np.searchsorted(behavior.rows * width + behavior.columns, edges.source * width + edges.action)
    pairs = (behavior.rows, behavior.columns)
    labels = [f"({model.states[state]}, {model.actions[action]})" for state, action in zip(*pairs, strict=True)]
    features = model.features[pairs]
    for label, entry, state in zip(labels, features[:, 0], behavior.rows, strict=True):
        if entry is None and kept[state]:
            raise InputError(f"action_features: the behaviour takes the pair {label}, which has no row. Add one.")

    _require_weight_on_taken_pairs(model, pairs)

    def per_pair(values: Numbers, share: Number = ONE) -> Numbers:
        return values[pairs] if values.ndim == 2 else values[behavior.rows] * share

    return replace(
        model,
        form="action values",
        states=labels,
        edges=replace(
            edges,
            source=source,
            destination=destination,
            cut_at=np.where(edges.truncated, following, NOT_CUT),
            probability=probability,
            ratio=ratios[following],
            behavior_probability=behavior.values[following],
            action=behavior.columns[following],
        ),
        origin=behavior.rows * width + behavior.columns,
        features=features,
        lambda_=per_pair(model.lambda_),
        interest=per_pair(model.interest),
        start=None if model.start is None else per_pair(model.start, behavior.values),
        weighting=None if model.weighting is None else per_pair(model.weighting, behavior.values),
    )


def _require_weight_on_taken_pairs(model: FiniteModel, pairs: tuple[Indices, Indices]) -> None:
    if model.weighting is None:
        return
    taken = np.zeros(model.weighting.shape, dtype=bool)
    taken[pairs[: model.weighting.ndim]] = True
    if len(strays := np.argwhere(nonzero(model.weighting) & ~taken)):
        state, *action = strays[0].tolist()
        pair = ", ".join([model.states[state], *(model.actions[index] for index in action)])
        raise InputError(f"weighting: ({pair}) has weight, but the behaviour never takes it. Give it weight 0.")


def _fan_out(counts: Indices) -> tuple[Indices, Indices]:
    """For counts[i] copies of each item i: the item that each copy is of, and its number among those copies."""
    limits.require_at_most(limits.EDGES, int(counts.sum()), "edges, once restarts and next actions are written out")
    origin = np.repeat(np.arange(len(counts)), counts)
    return origin, np.arange(len(origin)) - (np.cumsum(counts) - counts)[origin]
