"""Cycles with properties (a) to (c) of Proposition 3.1 in Yu (2010), and the proposition's side condition.

(a) the cycle has positive probability; (b) its gain is above 1; (c) one feature has one sign on it and is not all zero.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from flint import arb, fmpq

from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import Mask, Numbers, nonzero
from theorems.linalg.numbers.balls import ends, precision
from theorems.traces.boundedness import growth_on
from theorems.traces.gains import CycleGains
from theorems.traces.recursion import Recursion, Walk, product

_LONGEST_GAIN_BITS = 1_000_000


@dataclass(frozen=True)
class OneSignedCycle:
    """A closed walk with (a) to (c): `loop` taken `repeats` times, and then `detour`.

    The detour is needed only if the feature is 0 all round the loop. The walk takes that feature's trace z to gain · z
    + ε, and its fixed point is ν = ε / (1 − gain).
    """

    feature: int
    loop: Walk
    repeats: int
    detour: Walk
    gain: fmpq | None
    """None, like ν, if so many repeats are needed that it is too long to write down."""
    epsilon: fmpq
    nu: fmpq | None
    escape: Walk | None
    """A closed walk that moves the trace off ν. None if there is none, so that the side condition fails."""


def one_signed_features(recursion: Recursion, cycle: Walk) -> list[int]:
    """The features with property (c)."""
    values = np.asarray(recursion.inputs[recursion.graph.destination[list(cycle)]])
    return np.flatnonzero((values > 0).any(axis=0) != (values < 0).any(axis=0)).tolist()


def examine(recursion: Recursion, cycle: Walk) -> OneSignedCycle | None:
    """The proposition's constants for a cycle, or None if it lacks (b) or (c). Prefers a feature that escapes."""
    if product(recursion.gains[list(cycle)]) <= 1:
        return None
    found = None
    for feature in one_signed_features(recursion, cycle):
        single = recursion.component(feature)
        (gain, offset), growth = single.along(cycle), growth_on(single, cycle)
        if found is None or growth:
            found = OneSignedCycle(
                feature, cycle, 1, [], gain, offset[0], offset[0] / (1 - gain), growth.escape if growth else None
            )
        if growth:
            break
    return found


def find_amplifying_cycle(recursion: Recursion, gains: CycleGains) -> OneSignedCycle | None:
    """One whose side condition holds if the search meets one. None only if no closed walk has (a) to (c)."""
    first = None
    for candidate in _candidates(recursion, gains):
        if candidate is not None and candidate.escape is not None:
            return candidate
        first = first or candidate
    return first


def _candidates(recursion: Recursion, gains: CycleGains) -> Iterator[OneSignedCycle | None]:
    """The shortest amplifying cycle that is known, and then those that a search finds for each feature and sign.

    That search keeps only the states where the feature has the sign or is 0, so any cycle in it has one sign.
    """
    if not gains.amplifying:
        return
    yield examine(recursion, min(gains.amplifying.values(), key=len))
    graph = gains.graph
    amplifying = np.isin(graph.components, list(gains.amplifying))
    searched: dict[bytes, CycleGains] = {}
    for feature in range(recursion.inputs.shape[1]):
        column = recursion.component(feature).inputs[:, 0]
        for allowed in (amplifying & (column >= 0), amplifying & (column <= 0)):
            marked = allowed & nonzero(column)
            if not marked.any():
                continue
            if (key := allowed.tobytes()) not in searched:
                searched[key] = CycleGains(
                    graph.only(allowed[graph.source] & allowed[graph.destination]), recursion.gains
                )
            inside = searched[key]
            labels = set(inside.graph.components[marked].tolist()) & set(inside.amplifying)
            for label in sorted(labels, key=lambda label: len(inside.amplifying[label])):
                loop, wanted = inside.amplifying[label], marked & (inside.graph.components == label)
                if wanted[graph.source[loop]].any():
                    yield examine(recursion, loop)
                else:
                    yield _with_detour(recursion, feature, loop, inside.graph, wanted)


def _with_detour(recursion: Recursion, feature: int, loop: Walk, graph: Graph, wanted: Mask) -> OneSignedCycle:
    """Visit a state where the feature is not 0, and repeat the loop often enough to pay for the trip."""
    root = int(graph.source[loop[0]])
    order, tree = graph.search([root])
    goal = next(state for state in order if wanted[state])
    detour = graph.path_in(tree, goal) + graph.path(goal, root)
    loop_gain, (detour_gain, offset) = product(recursion.gains[list(loop)]), recursion.component(feature).along(detour)
    with precision(64 + 2 * loop_gain.height_bits()):
        repeats = max(int(ends(-arb(detour_gain).log() / arb(loop_gain).log())[1].floor()) + 1, 1)
    gain = loop_gain**repeats * detour_gain if repeats * loop_gain.height_bits() < _LONGEST_GAIN_BITS else None
    # The loop multiplies ν ≠ 0 by its gain and adds nothing, so the loop itself is the escape.
    return OneSignedCycle(
        feature, loop, repeats, detour, gain, offset[0], None if gain is None else offset[0] / (1 - gain), loop
    )


def short_cycles(graph: Graph, gains: Numbers, longest: int) -> Iterator[tuple[list[int], fmpq] | None]:
    """The simple cycles of gain above 1, shortest first. Yields None after each step, to let a caller stop."""
    leaving: dict[int, list[int]] = {}
    for edge in graph.edges.tolist():
        leaving.setdefault(int(graph.source[edge]), []).append(edge)
    heads = graph.destination.tolist()
    for length in range(1, min(longest, len(leaving)) + 1):
        for root in leaving:
            stack = [[edge] for edge in reversed(leaving[root])]
            while stack:
                walk = stack.pop()
                head = heads[walk[-1]]
                if len(walk) == length and head == root and (gain := product(gains[walk])) > 1:
                    yield walk, gain
                elif len(walk) < length and head > root and all(heads[edge] != head for edge in walk[:-1]):
                    stack.extend([*walk, edge] for edge in reversed(leaving[head]))
                yield None
