"""Searches on a directed multigraph whose edges are numbered.

Large graphs go to SciPy. For small ones the searches are written out, because importing it takes longer than a whole
small check.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from theorems.linalg.numbers.arrays import Indices, Mask, stable_order

if TYPE_CHECKING:
    from scipy.sparse import csr_array

UNREACHED = -2
ROOT = -1
LARGE_FROM_EDGES = 30_000


class Graph:
    """A chosen subset of the edges source[e] → destination[e]. Results name edges by their original numbers."""

    def __init__(self, size: int, source: Indices, destination: Indices, chosen: Mask | None = None) -> None:
        self.size = size
        self.source = source
        self.destination = destination
        self.chosen = np.ones(len(source), dtype=bool) if chosen is None else chosen

    def only(self, chosen: Mask) -> "Graph":
        """The same states, with only those of the edges that the mask chooses."""
        if chosen[self.chosen].all():
            return self
        return Graph(self.size, self.source, self.destination, self.chosen & chosen)

    def reversed(self) -> "Graph":
        """With every edge turned round. The edges keep their numbers."""
        return self._reversed

    @cached_property
    def _reversed(self) -> "Graph":
        return Graph(self.size, self.destination, self.source, self.chosen)

    @cached_property
    def edges(self) -> Indices:
        """The chosen edges, sorted by source."""
        edges = np.flatnonzero(self.chosen)
        return edges[stable_order(self.source[edges])]

    @cached_property
    def _adjacency(self) -> tuple[list[int], list[int]]:
        """`_starts`, and the destination of each of `edges`, as lists for loops in Python."""
        return self._starts.tolist(), self.destination[self.edges].tolist()

    @cached_property
    def _starts(self) -> Indices:
        """The edges that leave state s are edges[starts[s] : starts[s + 1]]."""
        return np.append(0, np.bincount(self.source[self.edges], minlength=self.size).cumsum())

    def _compressed(self, roots: list[int]) -> "csr_array":
        """SciPy's form, with one more state that leads to the roots."""
        from scipy.sparse import csr_array

        heads = np.concatenate([self.destination[self.edges], np.array(roots, dtype=np.int64)]).astype(np.int32)
        starts = np.append(self._starts, len(heads)).astype(np.int32)
        return csr_array((np.ones(len(heads)), heads, starts), shape=(self.size + 1, self.size + 1))

    def search(self, roots: Iterable[int]) -> tuple[list[int], Indices]:
        """Breadth first: the states in the order found, and the edge that found each (or ROOT, or UNREACHED)."""
        order = [int(root) for root in roots]
        if len(self.edges) >= LARGE_FROM_EDGES:
            return self._search_in_scipy(order)
        starts, heads = self._adjacency
        found_by = [UNREACHED] * self.size
        for root in order:
            found_by[root] = ROOT
        for state in order:
            for position in range(starts[state], starts[state + 1]):
                head = heads[position]
                if found_by[head] == UNREACHED:
                    found_by[head] = position
                    order.append(head)
        tree = np.array(found_by, dtype=np.int64)
        tree[tree >= 0] = self.edges[tree[tree >= 0]]
        return order, tree

    def _search_in_scipy(self, roots: list[int]) -> tuple[list[int], Indices]:
        from scipy.sparse.csgraph import breadth_first_order

        order, parents = breadth_first_order(self._compressed(roots), self.size)
        finding = self.edges[parents[self.destination[self.edges]] == self.source[self.edges]]
        found, first = np.unique(self.destination[finding], return_index=True)
        tree = np.full(self.size, UNREACHED)
        tree[found], tree[roots] = finding[first], ROOT
        return order[1:].tolist(), tree

    def reachable(self, roots: Mask) -> Mask:
        """The states to which some walk leads from a root, the roots included."""
        return self.search(np.flatnonzero(roots).tolist())[1] != UNREACHED

    def distances(self, roots: Mask) -> Indices:
        """The fewest edges from a root to each state. Where there is no way, more than any walk could need."""
        order, tree = self.search(np.flatnonzero(roots).tolist())
        parents, found = tree.tolist(), [np.iinfo(np.int64).max] * self.size
        for state in order:
            found[state] = 0 if parents[state] == ROOT else found[self.source[parents[state]]] + 1
        return np.array(found, dtype=np.int64)

    def path_in(self, tree: Indices, goal: int) -> list[int]:
        """The edges from a root of a search tree to a state that it reached."""
        edges = []
        while tree[goal] != ROOT:
            edges.append(int(tree[goal]))
            goal = self.source[edges[-1]]
        return edges[::-1]

    def path(self, origin: int, goal: int) -> list[int]:
        """The edges of a shortest walk, which must exist."""
        return self.path_in(self.search([origin])[1], goal)

    @cached_property
    def components(self) -> Indices:
        """The strongly connected component of each state, by Tarjan's method. No edge leads to a higher number."""
        if len(self.edges) >= LARGE_FROM_EDGES and (labels := self._components_in_scipy()) is not None:
            return labels
        starts, heads = self._adjacency
        component = [-1] * self.size
        entered = [0] * self.size
        lowest = [0] * self.size
        cursor = starts[:-1]
        unfinished: list[int] = []
        clock = count = 0
        for root in range(self.size):
            path = [] if entered[root] else [root]
            while path:
                state = path[-1]
                if not entered[state]:
                    clock += 1
                    entered[state] = lowest[state] = clock
                    unfinished.append(state)
                for position in range(cursor[state], starts[state + 1]):
                    head = heads[position]
                    if not entered[head]:
                        cursor[state] = position
                        path.append(head)
                        break
                    if component[head] < 0 and lowest[head] < lowest[state]:
                        lowest[state] = lowest[head]
                else:
                    path.pop()
                    if lowest[state] == entered[state]:
                        while component[state] < 0:
                            component[unfinished.pop()] = count
                        count += 1
        return np.array(component, dtype=np.int64)

    def _components_in_scipy(self) -> Indices | None:
        """SciPy numbers them in the order that is wanted, but does not promise to."""
        from scipy.sparse.csgraph import connected_components

        matrix = self._compressed([])[:-1, :-1]
        matrix.sum_duplicates()
        labels = connected_components(matrix, connection="strong")[1].astype(np.int64)
        return labels if (labels[self.source[self.edges]] >= labels[self.destination[self.edges]]).all() else None

    def on_cycles(self) -> "Graph":
        """The edges that lie on a cycle."""
        inner = self.only(self.components[self.source] == self.components[self.destination])
        inner.components = self.components
        return inner

    def renumbered(self) -> tuple[Indices, Indices, Indices]:
        """The states that have an edge, and then each edge's source and destination as places in that list.

        Every edge must lie on a cycle.
        """
        used = np.diff(self._starts) > 0
        places = np.cumsum(used) - 1
        return np.flatnonzero(used), places[self.source[self.edges]], places[self.destination[self.edges]]

    def closed_classes(self) -> list[Indices]:
        """The states of each component that no edge leaves."""
        tails, heads = self.components[self.source[self.edges]], self.components[self.destination[self.edges]]
        closed = ~np.isin(self.components, tails[tails != heads])
        return split_by(self.components[closed], np.flatnonzero(closed))


def split_by(labels: Indices, items: Indices) -> list[Indices]:
    """The items that share each label, in order of label."""
    order = np.argsort(labels, kind="stable")
    return np.split(items[order], np.flatnonzero(np.diff(labels[order])) + 1) if len(items) else []
