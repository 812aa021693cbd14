"""The coefficients of a rule, worked out on all the states or all the edges of a model at once.

The numbers come from the table of steps. Whatever is worked out is kept, because the methods of one analysis share most
of their coefficients.
"""

from collections.abc import Callable, Mapping

import numpy as np

from theorems.linalg.numbers.arrays import ONE, Mask, Number, Numbers, filled, multiplied, nonzero
from theorems.linalg.numbers.repeats import distinct
from theorems.methods.coefficients import OF_THE_EDGE, Coefficient, Monomial
from theorems.methods.evaluation import ON_FRACTIONS, Operations, evaluate
from theorems.methods.expression import Node, attribute
from theorems.methods.step_table import EVERY_EDGE, StepTable
from theorems.model.finite import FiniteModel

RATIO, DISCOUNT = attribute("ratio"), attribute("next_discount")


class StepCoefficients:
    """The coefficients must not read the previous edge: shift them with `one_step_early`, or use
    previous_edge_model.py.

    `recalled` has any quantities of the previous edge that the states remember.
    """

    def __init__(
        self,
        model: FiniteModel,
        average_reward: Callable[[], Number],
        recalled: Mapping[str, Numbers] | None = None,
        operations: Operations = ON_FRACTIONS,
    ) -> None:
        self.model, self.average_reward, self.operations = model, average_reward, operations
        self.table = StepTable.of(model, average_reward, recalled)
        self._known: dict[bool, dict[Node, Number | Numbers]] = {False: {}, True: {}}
        self._products: dict[tuple[bool, Monomial], Number | Numbers] = {
            (False, ()): ONE,
            (True, ()): model.edges.probability,
        }
        self._masks: dict[Coefficient, Mask] = {}

    def by_state(self, quantity: str) -> Numbers:
        """The column of a quantity that has an entry for each state."""
        return self.table.by_state(quantity)

    def by_edge(self, quantity: str) -> Numbers:
        """The column of a quantity that has an entry for each edge."""
        return getattr(self.table, quantity)

    def values(self, node: Node, on_edges: bool) -> Number | Numbers:
        """An expression on each edge or in each state. One number stands for all where they are plainly the same."""

        def leaf(node: Node) -> Number | Numbers:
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
        """A coefficient that reads only the state, in each state."""
        return _spread(self.values(coefficient.node, on_edges=False), self.model.size)

    def on_edges(self, coefficient: Coefficient, times_probability: bool = False) -> Numbers:
        """A coefficient on each edge, times the behaviour's probability p of that edge if asked."""
        parts = []
        for atoms, factor in coefficient.terms.items():
            product = self._product(atoms, times_probability)
            parts.append(product if factor == 1 else multiplied(product, factor))
        return _spread(sum(parts[1:], parts[0]) if parts else 0 * ONE, len(self.model.edges))

    def _product(self, atoms: Monomial, times_probability: bool) -> Number | Numbers:
        """Products that begin alike share their work, and most begin with ργ."""
        atoms = tuple(sorted(atoms, key=lambda atom: (atom is not RATIO, atom is not DISCOUNT)))
        if atoms == (RATIO, DISCOUNT):
            return self.model.flow if times_probability else self.model.discounted_ratio
        if (key := (times_probability, atoms)) not in self._products:
            rest, last = self._product(atoms[:-1], times_probability), self.values(atoms[-1], on_edges=True)
            if rest is ONE:
                self._products[key] = last
            else:
                # An array must stand on the left, for NumPy to do the multiplying.
                self._products[key] = multiplied(rest, last) if np.ndim(rest) else multiplied(last, rest)
        return self._products[key]

    def support(self, coefficient: Coefficient) -> Mask:
        """The edges on which a coefficient is not 0. A product is not multiplied out for this."""
        if coefficient not in self._masks:
            edges, atoms = self.model.edges, next(iter(coefficient.terms), ())
            if not coefficient.reads & OF_THE_EDGE:
                mask = nonzero(self.on_states(coefficient))[edges.source]
            elif len(coefficient.terms) > 1:
                pairs = coefficient.separated or []
                if len(pairs) == 1 and pairs[0][0].reads:
                    mask = self.support(pairs[0][0]) & self.support(pairs[0][1])
                else:
                    mask = nonzero(self.on_edges(coefficient))
            elif len(atoms) > 1:
                mask = np.logical_and.reduce([self.support(Coefficient.of(atom)) for atom in atoms])
            else:
                mask = np.broadcast_to(nonzero(np.asarray(self.values(atoms[0], True), dtype=object)), len(edges))
            self._masks[coefficient] = mask
        return self._masks[coefficient]


def _spread(values: Number | Numbers, count: int) -> Numbers:
    return values if isinstance(values, np.ndarray) else filled(count, values)
