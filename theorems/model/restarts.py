"""Where a run goes on after an episode.

An ending edge stands once for each state of the start, which can make far too many edges. So a large model is built
and examined in a *compact* form. There every ending edge leads to one state of the start, and only one of them, which
that state reaches, is written out. The same states are then reachable from each other, every walk is a true one, and
whatever does not look across the end of an episode has its true mean. Only the stationary distribution needs the start.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from theorems.errors import LimitError
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import Indices, Numbers, multiplied, nonzero
from theorems.model.finite import Edges, FiniteModel

COMPACT_FROM_STATES = 601
COMPACT_FROM_COPIES = 5000
MOST_EDGES = 20_000_000


def is_worth_compacting(states: int, endings: int, starts: int) -> bool:
    """Whether an edge from each end of an episode to each state of the start would be too many to write out."""
    return states >= COMPACT_FROM_STATES and endings * (starts - 1) >= COMPACT_FROM_COPIES


def compacted(model: FiniteModel) -> FiniteModel:
    """The compact form of a discounted model of state values in which each ending edge stands once.

    The *hub* is the ending edge that is nearest to the start. Every ending edge is led to the state of the start from
    which the hub is reached, and the hub alone is written out to the others.
    """
    assert model.start is not None
    edges, starts = model.edges, np.flatnonzero(nonzero(model.start))
    if not edges.ending.any():
        return model
    within = Graph(model.size, edges.source, edges.destination, ~edges.ending)
    order, tree = within.search(starts.tolist())
    rank = np.full(model.size, model.size)
    rank[order] = np.arange(len(order))
    hub = np.flatnonzero(edges.ending)[rank[edges.source[edges.ending]].argmin()]
    path = within.path_in(tree, edges.source[hub]) if rank[edges.source[hub]] < model.size else None
    first = starts[0] if path is None else edges.source[[*path, hub][0]]
    edges = replace(edges, destination=np.where(edges.ending, first, edges.destination))
    return replace(model, edges=_written_out(edges, np.array([hub]), model.start), is_compact=True)


def expanded(model: FiniteModel) -> FiniteModel:
    """The true model, whose edges are written out if they are asked for. The compact form's keep their numbers."""
    if not model.is_compact or not model.edges.ending.any():
        return replace(model, is_compact=False) if model.is_compact else model
    assert model.start is not None
    edges, others = model.edges, int(nonzero(model.start).sum()) - 1
    # The copies of the one edge that is written out come last, and it is the first ending edge of their state.
    pending = np.flatnonzero(edges.ending[: len(edges) - others])
    pending = np.delete(pending, (edges.source[pending] == edges.source[-1]).argmax())
    count = len(edges) + len(pending) * others
    return replace(
        model, edges=Edges.deferred(edges, count, partial(_written_out, edges, pending, model.start)), is_compact=False
    )


def _written_out(edges: Edges, chosen: Indices, start: Numbers) -> Edges:
    """With a copy of each chosen edge for every state of the start but the one that they all lead to."""
    others = np.setdiff1d(np.flatnonzero(nonzero(start)), edges.destination[chosen])
    if (count := len(edges) + len(chosen) * len(others)) > MOST_EDGES:
        raise LimitError(
            f"this needs an edge from each end of an episode to each state of the start. That makes {count:,} edges, "
            f"past the limit of {MOST_EDGES:,}."
        )
    written = edges.select(np.append(np.arange(len(edges)), np.repeat(chosen, len(others))))
    written.destination[len(edges) :] = np.tile(others, len(chosen))
    shared = np.append(chosen, np.arange(len(edges), count))
    written.probability[shared] = multiplied(written.probability[shared], start[written.destination[shared]])
    return written
