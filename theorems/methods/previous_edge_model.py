"""A model whose states remember the edge that led to them.

On it, nothing that a rule reads lies in the past. That serves rules such as min(1, ρ₋ρ), in which the past and the
current edge cannot be told apart.
"""

from dataclasses import fields, replace

import numpy as np

from theorems.errors import LimitError
from theorems.linalg.numbers.arrays import ONE, Indices, filled
from theorems.linalg.numbers.repeats import distinct
from theorems.methods.expression import moved
from theorems.methods.linear import LinearRule
from theorems.methods.step_coefficients import StepCoefficients
from theorems.methods.step_fields import ACTION_ROWS, NO_PAST, QUANTITIES
from theorems.model.finite import NOT_CUT, FiniteModel

MAX_EDGES = 2_000_000


def without_past(steps: StepCoefficients, rule: LinearRule) -> tuple[StepCoefficients, LinearRule]:
    """The larger model, and the rule with each field of the previous edge read from the state instead.

    States are split by only as much of the previous edge as the rule reads.
    """
    leaves = {leaf for coefficient in rule.coefficients for leaf in coefficient.node.leaves or [coefficient.node]}
    columns = [steps.model.edges.destination]
    for quantity in sorted(leaf.value[0] for leaf in leaves if "previous" in leaf.reads):
        kinds, positions = distinct(steps.by_edge(quantity))
        columns.append(np.unique([repr(kind) for kind in kinds], return_inverse=True)[1][positions])
    arrival = np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel()
    return _recalling(steps, arrival), rule.changed(moved({"previous": "state"}))


def leaving(model: FiniteModel, states: Indices) -> tuple[Indices, Indices]:
    """Each edge out of each of the states: the position of its state in the list, and its own number."""
    counts = np.bincount(model.edges.source, minlength=model.size)
    if counts[states].sum() > MAX_EDGES:
        raise LimitError(f"the rule needs each pair of successive edges, and they pass the limit of {MAX_EDGES:,}.")
    position = np.repeat(np.arange(len(states)), counts[states])
    rank = np.arange(len(position)) - (np.cumsum(counts[states]) - counts[states])[position]
    return position, np.argsort(model.edges.source, kind="stable")[
        (np.cumsum(counts) - counts)[states][position] + rank
    ]


def _recalling(steps: StepCoefficients, arrival: Indices) -> StepCoefficients:
    """The model in which edge e leads to the new state arrival[e].

    A new state is a copy of an old one, its `base`, and has copies of that state's edges. Where runs are truncated, one
    more copy of each old state, with no past, follows those.
    """
    model, edges = steps.model, steps.model.edges
    example = np.unique(arrival, return_index=True)[1]
    fresh = np.arange(model.size if model.truncates else 0)
    base = np.append(edges.destination[example], fresh)
    source, original = leaving(model, base)
    copies = edges.select(original)
    destination = np.where(model.carries[original], arrival[original], len(example) + copies.destination)
    cut_at = np.where(copies.truncated, len(example) + copies.cut_at, NOT_CUT)
    larger = replace(
        model,
        states=[model.states[state] for state in base.tolist()],
        edges=replace(copies, source=source, destination=destination, cut_at=cut_at),
        features=model.features[base],
        lambda_=model.lambda_[base],
        interest=model.interest[base],
        origin=model.origin[base],
        start=np.append(filled(len(example)), model.start) if model.start is not None and len(fresh) else None,
    )
    recalled = {
        quantity: np.append(steps.by_edge(quantity)[example], filled(len(fresh), ONE * value))
        for quantity, value in NO_PAST.items()
    }
    # What the model works out from its edges, such as the expected features, would come out wrong on the copies.
    held = {*(own.name for own in fields(model)), *ACTION_ROWS}
    worked_out = [name for name, quantity in QUANTITIES.items() if quantity.per == "state" and name not in held]
    return StepCoefficients(
        larger,
        steps.average_reward,
        recalled | {name: steps.by_state(name)[base] for name in worked_out},
        steps.operations,
    )
