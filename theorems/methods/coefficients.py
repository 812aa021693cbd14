"""The coefficients of a linear rule: polynomials in the numbers of a step.

Their variables are called *atoms*. An atom is a field, a parameter, or whatever else is not a polynomial, such as
min(1, ρ) or the truth of a condition. So γλ min(1, ρ₋) is one term with three atoms.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from operator import attrgetter

from flint import fmpq

from theorems.errors import LimitError
from theorems.methods.expression import Node, attribute, constant, moved, substituted
from theorems.methods.step_fields import NO_PAST

Monomial = tuple[Node, ...]
MAX_TERMS = 5000
OF_THE_EDGE = frozenset({"edge", "next"})


class Coefficient:
    """Σ factor · Π atoms. `terms` maps each product of atoms, in a fixed order, to its factor, which is never 0."""

    def __init__(self, terms: Iterable[tuple[Monomial, fmpq]] = ()) -> None:
        totals: dict[Monomial, fmpq] = defaultdict(fmpq)
        for atoms, factor in terms:
            # A truth value is its own square.
            truths = {atom for atom in atoms if atom.operation in ("less", "equal")}
            kept = [*truths, *(atom for atom in atoms if atom not in truths)]
            totals[tuple(sorted(kept, key=attrgetter("serial")))] += factor
        self.terms = {atoms: factor for atoms, factor in totals.items() if factor}
        if len(self.terms) > MAX_TERMS:
            raise LimitError(f"a coefficient has more than {MAX_TERMS:,} terms")
        self._hash = hash(frozenset(self.terms))

    def __reduce__(self) -> tuple[type["Coefficient"], tuple[list[tuple[Monomial, fmpq]]]]:
        return Coefficient, (list(self.terms.items()),)

    @classmethod
    def of(cls, *atoms: Node) -> "Coefficient":
        """The product of some atoms and constants."""
        factor = fmpq(1)
        for atom in atoms:
            factor *= atom.value if atom.operation == "constant" else 1
        return cls([(tuple(atom for atom in atoms if atom.operation != "constant"), factor)])

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Coefficient) and self.terms == other.terms

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: "Coefficient") -> "Coefficient":
        return Coefficient([*self.terms.items(), *other.terms.items()])

    def __neg__(self) -> "Coefficient":
        return Coefficient((atoms, -factor) for atoms, factor in self.terms.items())

    def __sub__(self, other: "Coefficient") -> "Coefficient":
        return self + -other

    def __mul__(self, other: "Coefficient") -> "Coefficient":
        if self is UNIT or other is UNIT:
            return other if self is UNIT else self
        return Coefficient((a + b, x * y) for a, x in self.terms.items() for b, y in other.terms.items())

    def __repr__(self) -> str:
        return repr(self.node)

    @cached_property
    def node(self) -> Node:
        """The same polynomial as an expression."""
        total = None
        for atoms, factor in self.terms.items():
            term, *rest = atoms if factor == 1 and atoms else (constant(factor), *atoms)
            for atom in rest:
                term = Node("multiply", (term, atom))
            total = term if total is None else Node("add", (total, term))
        return constant(0) if total is None else total

    @cached_property
    def reads(self) -> frozenset[str]:
        """The kinds of leaf that it depends on, as in `Node.reads`."""
        return frozenset(kind for atoms in self.terms for atom in atoms for kind in atom.reads)

    def changed(self, change: Callable[[Node], Node]) -> "Coefficient":
        """The coefficient with `change` applied to each leaf of each atom."""
        made = {atom: substituted(atom, change) for atoms in self.terms for atom in atoms}
        if all(atom is new for atom, new in made.items()):
            return self
        parts = (
            Coefficient.of(constant(factor), *map(made.__getitem__, atoms)) for atoms, factor in self.terms.items()
        )
        return Coefficient(term for part in parts for term in part.terms.items())

    @cached_property
    def one_step_early(self) -> "Coefficient":
        """A coefficient of the past and the state, as a function of the edge that leads to that state.

        So γρ₋λ becomes γ′ρλ′.
        """
        return self.changed(moved({"previous": "edge", "state": "next"}))

    @cached_property
    def without_past(self) -> "Coefficient":
        """Its value on the first step of a run, where γ = 0 and ρ₋ = 1."""
        return self.changed(lambda leaf: constant(NO_PAST[leaf.value[0]]) if "previous" in leaf.reads else leaf)

    def collected(self, chosen: Callable[[Node], bool]) -> dict[Monomial, "Coefficient"]:
        """As a polynomial in the chosen atoms, with coefficients in the others."""
        groups = defaultdict(list)
        for atoms, factor in self.terms.items():
            groups[tuple(filter(chosen, atoms))].append((tuple(atom for atom in atoms if not chosen(atom)), factor))
        return {atoms: Coefficient(terms) for atoms, terms in groups.items()}

    @cached_property
    def separated(self) -> list[tuple["Coefficient", "Coefficient"]] | None:
        """As Σ before · edge, where `before` is known on entering the state. None if an atom mixes past and edge."""
        if any("previous" in atom.reads and atom.reads & OF_THE_EDGE for atoms in self.terms for atom in atoms):
            return None
        pairs: dict[Coefficient, Coefficient] = defaultdict(Coefficient)
        for atoms, edge in self.collected(lambda atom: not atom.reads & OF_THE_EDGE).items():
            scale = edge.terms[min(edge.terms, key=lambda atoms: [atom.serial for atom in atoms])]
            pairs[edge * Coefficient.of(constant(1 / scale))] += Coefficient([(atoms, scale)])
        return [(before, edge) for edge, before in pairs.items()]


def product_of(*attributes: str) -> Coefficient:
    """The product of some attributes of a step."""
    return Coefficient.of(*map(attribute, attributes))


NOTHING, UNIT = Coefficient(), Coefficient.of()
