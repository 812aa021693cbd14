"""A linear rule with no reference to the past, in terms of what it carries from one step to the next.

Each old trace is read together with a factor that is known on entering the state, such as γλρ₋ in γλρ₋e + φ. Call that
product y. Along an edge y′ = A y + c, the increment is affine in y, and all coefficients belong to that edge alone.
"""

from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import NamedTuple

from theorems.methods.coefficients import UNIT, Coefficient
from theorems.methods.expression import Node
from theorems.methods.linear import Increment, LinearRule


class Carried(NamedTuple):
    """y: an old trace, times a factor that is known on entering the state."""

    trace: str
    factor: Coefficient
    vector: bool


class CarriedTerm(NamedTuple):
    """coefficient · carried · vector, where either of the last two may be absent, and at most one is a vector."""

    coefficient: Coefficient
    carried: Carried | None
    vector: Node | None


@dataclass(frozen=True, eq=False)
class CarriedRule:
    """A rule in terms of the y that it carries. `weights` says whether each weight is a vector."""

    weights: dict[str, bool]
    updates: dict[Carried, list[CarriedTerm]]
    """The terms of each y′, after those that feed it."""
    increments: list[tuple[Increment, CarriedTerm]]
    """Each term stands for the increment's coefficient and trace."""


def needs_recall(rule: LinearRule) -> bool:
    """Whether it reads the past other than as a factor of a trace. Then the states must remember that past."""
    return not rule.separable or any(x.trace is None and "previous" in x.coefficient.reads for x in rule.terms)


def carried_rule(rule: LinearRule) -> CarriedRule:
    """The rule in that form. It must not need recall."""
    updated: dict[str, list[CarriedTerm]] = {}

    def terms(coefficient: Coefficient, trace: Node | None, vector: Node | None = None) -> list[CarriedTerm]:
        if trace is None:
            return [CarriedTerm(coefficient, None, vector)]
        if trace.operation == "updated":
            return [
                CarriedTerm(coefficient * x.coefficient, x.carried, x.vector or vector) for x in updated[trace.value]
            ]
        pairs = coefficient.separated if "previous" in coefficient.reads else [(UNIT, coefficient)]
        return [
            CarriedTerm(edge, Carried(trace.value, past, trace.vector), vector) for past, edge in pairs or () if edge
        ]

    for own in rule.traces:
        updated[own.name] = terms(own.gain, Node("trace", value=own.name, vector=own.vector))
        updated[own.name] += [term for x in own.inputs for term in terms(x.coefficient, x.trace, x.vector)]
    increments = [(x, term) for x in rule.increments for term in terms(x.coefficient, x.trace)]
    updates: dict[Carried, list[CarriedTerm]] = {}
    wanted = [term.carried for _, term in increments]
    for y in wanted:
        if y is not None and y not in updates:
            updates[y] = [x._replace(coefficient=x.coefficient * y.factor.one_step_early) for x in updated[y.trace]]
            wanted += [term.carried for term in updates[y]]
    feeders = {y: [x.carried for x in own if x.carried and x.carried != y] for y, own in updates.items()}
    return CarriedRule(
        dict(rule.weights), {y: updates[y] for y in TopologicalSorter(feeders).static_order()}, increments
    )
