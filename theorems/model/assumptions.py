"""The standing assumptions, checked once before anything is computed.

Coverage (the target takes no action that the behaviour never takes) is checked where the ratios are formed.
"""

from collections.abc import Sequence

import numpy as np

from theorems.errors import InputError
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import Indices, Mask, equal, nonzero, sum_by
from theorems.model.finite import FiniteModel

RESTART_ADVICE = (
    "If the episode ends there, give `start` and mark the rows of `transitions` that enter it `terminal: true` "
    "(with arrays, list the state under `terminal`)."
)
NAMES_SHOWN = 5


def reached_states(model: FiniteModel) -> Mask:
    """The states that a run from `start` enters or bootstraps from, and all that they lead to.

    A state with a given weight counts as reached. Without `start`, so does any state that has transitions.
    """
    if model.start is not None:
        roots = nonzero(model.start)
    else:
        roots = np.bincount(model.edges.source, minlength=model.size) > 0
        if roots.all() or model.weighting is None:
            return np.ones(model.size, dtype=bool)
    if model.weighting is not None:
        roots |= nonzero(model.weighting).reshape(model.size, -1).any(axis=1)
    edges = model.edges
    if not edges.truncated.any():
        return model.graph.reachable(roots)
    return Graph(model.size, np.tile(edges.source, 2), np.append(edges.destination, edges.reached)).reachable(roots)


def reachable_part(model: FiniteModel) -> FiniteModel:
    """The model without the states that no run reaches."""
    return model.restricted_to(reached_states(model))


def require_assumptions(model: FiniteModel) -> None:
    """Raises InputError unless the behaviour has one stationary distribution and the target's values are defined."""
    require_no_dead_end(model.states, np.bincount(model.edges.source, minlength=model.size) == 0)
    if model.weighting is None and model.time_limit is None:
        _require_irreducible(model)
    if model.form == "linear system":
        _require_contracting_rows(model)
    elif model.criterion == "average":
        _require_one_closed_class(model)
    else:
        _require_termination(model)


def _bootstrap_graph(model: FiniteModel) -> Graph:
    """The graph on which values are defined: a truncated edge leads to the state that it really reached."""
    edges = model.edges
    return Graph(model.size, edges.source, edges.reached) if edges.truncated.any() else model.graph


def _listed(names: Sequence[str], states: Indices) -> str:
    shown = ", ".join(names[state] for state in states[:NAMES_SHOWN])
    return shown + (f" and {len(states) - NAMES_SHOWN} more" if len(states) > NAMES_SHOWN else "")


def require_no_dead_end(names: Sequence[str], stuck: Mask) -> None:
    """`stuck` marks the states that have no transitions."""
    if stuck.any():
        state = int(stuck.argmax())
        raise InputError(f"transitions: state {names[state]} has none, so a run cannot go on from it. {RESTART_ADVICE}")


def _require_irreducible(model: FiniteModel) -> None:
    """Every visited state must lead to every other. The message names the simplest way in which that fails."""
    graph, visited = model.graph, model.visited
    if np.ptp(graph.components[visited]) == 0:
        return
    closed = [states for states in graph.closed_classes() if visited[states[0]]]
    closed.sort(key=lambda states: (len(states), states[0]))
    if len(closed[0]) == 1:
        raise InputError(
            f"behavior: state {model.states[closed[0][0]]} is absorbing, so in the long run no other state is "
            f"visited and any verdict would be empty. {RESTART_ADVICE} Otherwise give a `weighting`."
        )
    if len(closed) > 1:
        raise InputError(
            f"behavior: the chain has {len(closed)} closed classes, such as {{{_listed(model.states, closed[0])}}} and "
            f"{{{_listed(model.states, closed[1])}}}, so it has no single stationary distribution. "
            "Give a `start` inside one class, join the classes, or give `weighting`."
        )
    transient = np.setdiff1d(np.flatnonzero(visited), closed[0])
    raise InputError(
        f"behavior: the chain is not irreducible: once in {{{_listed(model.states, closed[0])}}} it never returns to "
        f"{{{_listed(model.states, transient)}}}. Give a `start` inside the first set, end episodes with "
        "`terminal: true` and `start`, or give `weighting`."
    )


def _require_termination(model: FiniteModel) -> None:
    """K is substochastic, so I − K is invertible iff the target can reach a discount below 1 from every state."""
    taken = nonzero(model.edges.ratio)
    # Where the target is undefined it takes nothing, and that row of K is 0.
    leaking = np.bincount(model.edges.source[taken], minlength=model.size) == 0
    leaking[model.edges.source[taken & ~equal(model.edges.discount, 1)]] = True
    if model.partial_target and model.form == "action values":
        leaking[model.edges.source[_undefined_pairs(model)[model.edges.reached]]] = True
    if leaking.all():
        return
    endless = np.flatnonzero(~_bootstrap_graph(model).only(taken).reversed().reachable(leaking))
    if len(endless):
        # A model for control may have no target, and then every edge is taken.
        is_target_at_fault = not taken.all() and not equal(model.edges.discount, 1).all()
        who, remedy = ("the target", "a target that reaches") if is_target_at_fault else ("a run", "add a way to reach")
        raise InputError(
            f"discount: it is 1 and {who} never ends from {'states' if len(endless) > 1 else 'state'} "
            f"{_listed(model.states, endless)}, so values are not defined. "
            f"Use a discount below 1, or {remedy} a `terminal: true` transition."
        )


def _undefined_pairs(model: FiniteModel) -> Mask:
    """With action values, the pairs of the states in which the target takes no action."""
    state_of = model.origin // len(model.actions)
    return ~np.isin(state_of, state_of[model.edges.reached[nonzero(model.edges.ratio)]])


def _require_one_closed_class(model: FiniteModel) -> None:
    """Otherwise the target's average reward would depend on where it starts."""
    closed = _bootstrap_graph(model).only(nonzero(model.edges.ratio)).closed_classes()
    if len(closed) > 1:
        first, second = (_listed(model.states, states) for states in sorted(closed, key=min)[:2])
        raise InputError(
            f"target: its chain has {len(closed)} closed classes, such as {{{first}}} and {{{second}}}, so it has no "
            "single average reward. Join the classes, or use a `discount` in place of `criterion: average`."
        )


def _require_contracting_rows(model: FiniteModel) -> None:
    """No row of λ|A| sums to more than 1, and each leads to one that sums to less (Yu 2010, section 5)."""
    sizes = abs(model.flow) * model.lambda_[model.edges.destination]
    totals = sum_by(model.edges.source, sizes, model.size)
    if (leaking := totals < 1).all():
        return
    if (too_large := totals > 1).any():
        state, fault = int(too_large.argmax()), "no row may sum to more than 1"
    elif (endless := ~model.graph.only(nonzero(sizes)).reversed().reachable(leaking)).any():
        state, fault = int(endless.argmax()), "it leads to no row that sums to less, so the trace would never fade"
    else:
        return
    raise InputError(
        f"lambda: row {model.states[state]} of λ|A| sums to {totals[state]}, and {fault}. Use a smaller `lambda`."
    )
