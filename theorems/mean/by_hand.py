"""The intermediate values that let a reader follow an exact verdict on a small model with pencil and paper."""

from dataclasses import dataclass

from theorems.errors import ConsistencyError
from theorems.linalg.numbers.arrays import Numbers, filled
from theorems.linalg.spectra.polynomials import Polynomial, characteristic, locate_roots, routh_column
from theorems.mean.dynamics import MeanDynamics
from theorems.mean.method import MethodMean
from theorems.mean.trace_means import mean_parts
from theorems.methods.coefficients import UNIT
from theorems.methods.expression import Node


def traces_on_edges(mean: MethodMean) -> dict[str, Numbers]:
    """E[trace | the step takes edge e], after that step's update, for each trace and with a row for each edge.

    For an edge from s it is Σ mass(s) · edge(e) · vector(e) / d(s), over the parts of the trace's mean.
    """
    flows, steps, edges = mean.flows, mean.flows.steps, mean.flows.model.edges
    wanted = {x.name: (Node("updated", value=x.name, vector=x.vector), UNIT) for x in mean.linear.traces}
    parts, visits = mean_parts(flows, mean.linear, wanted.values()), flows.visits.values()[edges.source]
    found = {}
    for trace in mean.linear.traces:
        total = filled((len(edges), flows.model.feature_count if trace.vector else 1))
        for part in parts[wanted[trace.name]]:
            mass, vector = part.mass, part.vector
            if part.gain is not None:
                mass, vector = flows.settled(flows.widened(mass, vector), part.gain), None
            term = mass.values().reshape(len(mass), -1)[edges.source] * (steps.on_edges(part.edge) / visits)[:, None]
            total = total + (term if vector is None else term * steps.values(vector, on_edges=True))
        found[trace.name] = total
    return found


@dataclass(frozen=True)
class Roots:
    """The characteristic polynomial on W, and the first column of Routh's table, which may stop early at a zero."""

    polynomial: Polynomial
    routh: Polynomial
    decaying: Polynomial | None
    """For a marginal verdict, the factor with the roots left of the axis."""
    neutral: Polynomial | None
    """And a polynomial with the roots on it, once each."""


def roots(dynamics: MeanDynamics) -> Roots:
    """Routh's test on the mean update, which must agree with the verdict that was found another way."""
    polynomial = characteristic(dynamics.restricted)
    verdict, split = locate_roots(polynomial)
    if verdict != dynamics.stability.verdict:
        raise ConsistencyError("Routh's test contradicts the verdict on stability")
    decaying, neutral = (split.decaying, split.neutral) if split else (None, None)
    return Roots(polynomial, routh_column(polynomial), decaying, neutral)
