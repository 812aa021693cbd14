"""The coefficients of a rule, worked out on the states or the edges of a model."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from theorems.linalg.numbers.arrays import ONE, Mask, Number, Numbers, distinct, filled, nonzero
from theorems.methods.coefficients import OF_THE_EDGE, Coefficient, Monomial
from theorems.methods.evaluation import ON_FRACTIONS, Operations, evaluate
from theorems.methods.expression import Node, attribute
from theorems.methods.step_table import EVERY_EDGE, StepTable
from theorems.model.finite import FiniteModel

RATIO, DISCOUNT = attribute("ratio"), attribute("next_discount")


class Steps:
    """Coefficients must not read the past. `recalled` has any quantities of the previous edge that states remember."""

    def __init__(
        self,
        model: FiniteModel,
        average_reward: Callable[[], Number],
        recalled: Mapping[str, Numbers] | None = None,
        operations: Operations = ON_FRACTIONS,
    ) -> None:
        self.model, self.average_reward, self.operations = model, average_reward, operations
        self.table = StepTable.of(model, average_reward, recalled)
        self._known: dict[bool, dict[Node, Any]] = {False: {}, True: {}}
        self._products: dict[tuple[bool, Monomial], Any] = {(False, ()): ONE, (True, ()): model.edges.probability}
        self._masks: dict[Coefficient, Mask] = {}

    def by_state(self, quantity: str) -> Numbers:
        return self.table.by_state(quantity)

    def by_edge(self, quantity: str) -> Numbers:
        return getattr(self.table, quantity)

    def values(self, node: Node, on_edges: bool) -> Any:
        """An array, or one number where that is plainly enough."""

        def leaf(node: Node) -> Any:
            if node.operation == "parameter":
                return node.value.number
            quantity, when = node.value
            if when == "edge":
                return self.by_edge(quantity)
            column = self.by_state(quantity)
            if not node.vector and (len(column) == 1 or len(distinct(column)[0]) == 1):
                return column[0]
            return self.table.read(node, EVERY_EDGE) if on_edges else column

        return evaluate([node], leaf, self._known[on_edges], self.operations)[0]

    def on_states(self, coefficient: Coefficient) -> Numbers:
        return _spread(self.values(coefficient.node, on_edges=False), self.model.size)

    def on_edges(self, coefficient: Coefficient, times_probability: bool = False) -> Numbers:
        parts = []
        for atoms, factor in coefficient.terms.items():
            product = self._product(atoms, times_probability)
            parts.append(product if factor == 1 else product * factor)
        return _spread(sum(parts[1:], parts[0]) if parts else 0 * ONE, len(self.model.edges))

    def _product(self, atoms: Monomial, times_probability: bool) -> Any:
        """Products that begin alike share their work, and most begin with ργ."""
        atoms = tuple(sorted(atoms, key=lambda atom: (atom is not RATIO, atom is not DISCOUNT)))
        if atoms == (RATIO, DISCOUNT):
            return self.model.flow if times_probability else self.model.discounted_ratio
        if (key := (times_probability, atoms)) not in self._products:
            rest, last = self._product(atoms[:-1], times_probability), self.values(atoms[-1], on_edges=True)
            self._products[key] = last if rest is ONE else rest * last if np.ndim(rest) else last * rest
        return self._products[key]

    def support(self, coefficient: Coefficient) -> Mask:
        """The edges on which it is not 0."""
        if coefficient not in self._masks:
            edges, (atoms, *others) = self.model.edges, coefficient.terms or [(), ()]
            if not coefficient.reads & OF_THE_EDGE:
                mask = nonzero(self.on_states(coefficient))[edges.source]
            elif others:
                mask = nonzero(self.on_edges(coefficient))
            elif len(atoms) > 1:
                mask = np.logical_and.reduce([self.support(Coefficient.of(atom)) for atom in atoms])
            else:
                mask = np.broadcast_to(nonzero(np.asarray(self.values(atoms[0], True), dtype=object)), len(edges))
            self._masks[coefficient] = mask
        return self._masks[coefficient]


def _spread(values: Any, count: int) -> Numbers:
    return values if isinstance(values, np.ndarray) else filled(count, values)
