"""The means of a rule's traces, z′ = gain · z + Σ inputs.

Given the state, what came before it and the edge that leaves it are independent. So the mean of a trace on an edge is a
sum of parts, each a mass in the state times a coefficient of the edge (`flows` defines a mass). In the long run one
sparse system, y = x + Aᵀy, settles each trace. Under a time limit the recursion is run for that many steps instead.

The same lines run on masks in place of masses, and then say where each mean can be other than 0.
"""

import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, TypeVar

from theorems.mean.flows import of_next_state
from theorems.methods.coefficients import UNIT, Coefficient
from theorems.methods.expression import Node
from theorems.methods.linear import Input, LinearRule, Trace
from theorems.methods.step_coefficients import StepCoefficients

Factor = tuple[Node | None, Coefficient]
"""A trace, or None for 1, times a coefficient that is known on entering the state."""


class _Summable(Protocol):
    def __add__(self, other: Any, /) -> Any: ...


Mass = TypeVar("Mass", bound=_Summable)
"""A block, or a mask of the states where it can be other than 0."""


class MassOperations(Protocol[Mass]):
    """What `Flows` does to masses, and `Reach` to masks. `Flows` explains each."""

    steps: StepCoefficients

    @property
    def visits(self) -> Mass: ...
    @property
    def start(self) -> Mass: ...
    @property
    def restarting(self) -> Mass | None: ...
    def per_step(self, total: Mass) -> Mass: ...
    def scaled(self, mass: Mass, factor: Coefficient) -> Mass: ...
    def widened(self, mass: Mass, vector: Node | None) -> Mass: ...
    def carried(self, mass: Mass, coefficient: Coefficient) -> Mass: ...
    def settled(self, mass: Mass, gain: Coefficient) -> Mass: ...


@dataclass(frozen=True, eq=False)
class Part(Generic[Mass]):
    """On an edge e from s: p(e) · edge(e) · mass(s) · vector(e).

    With `gain`, mass · vector has yet to be settled by it. That solve is left to the other side of the product in which
    the part ends up, where the numbers are shorter and several methods can share it.
    """

    edge: Coefficient
    mass: Mass
    vector: Node | None = None
    gain: Coefficient | None = None


_EPISODES: weakref.WeakKeyDictionary[object, dict[tuple[Trace, ...], Any]] = weakref.WeakKeyDictionary()
"""The sums over an episode that each `Flows` has found. Several methods have the same traces."""


def factors(trace: Node | None, coefficient: Coefficient) -> list[tuple[Factor, Coefficient]]:
    """coefficient · trace as a sum of factors, each times a coefficient of the edge."""
    if "previous" not in coefficient.reads:
        return [((trace, UNIT), coefficient)]
    return [((trace, before), edge) for before, edge in coefficient.separated or ()]


def mean_parts(
    flows: MassOperations[Mass], rule: LinearRule, wanted: Iterable[Factor]
) -> dict[Factor, list[Part[Mass]]]:
    """The mean of each factor in the long run, or over all the steps of an episode of limited length."""
    wanted, limit = list(dict.fromkeys(wanted)), flows.steps.model.time_limit
    if limit is None:
        stationary = _MeansAtStep(flows, rule, flows.visits, flows.restarting, None, stationary=True)
        return {factor: stationary.parts(*factor) for factor in wanted}
    first = _MeansAtStep(flows, rule, flows.start, flows.start, None)
    second = _MeansAtStep(flows, rule, flows.visits, None, first)
    timeless = {factor: second.parts(*factor) for factor in wanted}
    if not second.looked_back:
        # As with λ = 0, each step's means are the same linear function of its visits, and so their sum is that of d.
        return timeless
    known = _EPISODES.setdefault(flows, {})
    if rule.traces not in known:
        known[rule.traces] = _whole_episode(weakref.proxy(flows), rule, limit)
    sums = known[rule.traces]
    return {factor: [replace(x, mass=flows.per_step(x.mass)) for x in sums.parts(*factor)] for factor in wanted}


def _whole_episode(flows: MassOperations[Mass], rule: LinearRule, limit: int) -> "_MeansAtStep[Mass]":
    """The sum of the means over an episode.

    The recursion is linear and the same at every step. So when it is given the visits so far in place of those of one
    step, it gives the sum of the means so far. Traces that have no gain recall only the last few steps.
    """
    moment = _MeansAtStep(flows, rule, flows.start, flows.start, None)
    has_gain = any(trace.gain and flows.steps.support(trace.carried_gain).any() for trace in rule.traces)
    first, visits = 0 if has_gain else limit - len(rule.traces) - 2, flows.start
    for step in range(1, limit):
        visits = flows.start + flows.carried(visits, UNIT)
        if step >= first:
            # Only the last step is needed, and the earlier ones would fill the memory.
            moment.previous = None
            moment = _MeansAtStep(flows, rule, visits, flows.start, moment)
    return moment


def _merged(parts: Iterable[Part[Mass]]) -> list[Part[Mass]]:
    """With the masses added up wherever parts agree in all else."""
    totals: dict[tuple[Coefficient, Node | None, Coefficient | None], Part[Mass]] = {}
    for part in parts:
        key = (part.edge, part.vector, part.gain)
        totals[key] = replace(part, mass=totals[key].mass + part.mass) if key in totals else part
    return list(totals.values())


class _MeansAtStep(Generic[Mass]):
    """The means of the traces summed over the first steps of an episode, or in the long run if `stationary`.

    `visits` is the mass of the state, `fresh` is the part of it that has no past, and `previous` is the same for one
    step fewer.
    """

    def __init__(
        self,
        flows: MassOperations[Mass],
        rule: LinearRule,
        visits: Mass,
        fresh: Mass | None,
        previous: "_MeansAtStep[Mass] | None",
        stationary: bool = False,
    ) -> None:
        self.flows: MassOperations[Mass] = flows
        self.visits: Mass = visits
        self.fresh: Mass | None = fresh
        self.previous: _MeansAtStep[Mass] | None = previous
        self.stationary = stationary
        self.looked_back = False
        """Whether anything that was asked for so far depends on the step before."""
        self.means: dict[str, list[Part[Mass]]] = {}
        for trace in rule.traces:
            self.means[trace.name] = self._mean(trace)

    def _mean(self, trace: Trace) -> list[Part[Mass]]:
        """E[z′] = E[Σ inputs] + E[gain · z], where z is of the step before. In the long run both have one mean."""
        parts = _merged(part for term in trace.inputs for part in self._entering(term))
        (before, edge), gain = trace.separated_gain, trace.carried_gain
        if not trace.gain or not any(self.flows.steps.support(x.edge * before.one_step_early).any() for x in parts):
            return parts
        if not self.stationary:
            return _merged([*parts, *(Part(edge, mass) for mass in self._arriving(self._earlier(trace.name), before))])
        if len(parts) == 1 and parts[0].edge == edge and not of_next_state(parts[0].vector):
            part = self._plain(parts[0]) if parts[0].gain is not None else parts[0]
            if part.vector is not None:
                return [replace(part, gain=gain)]
            return [replace(part, mass=self.flows.settled(part.mass, gain))]
        return _merged(
            [*parts, *(Part(edge, self.flows.settled(mass, gain)) for mass in self._arriving(parts, before))]
        )

    def _entering(self, term: Input) -> Iterator[Part[Mass]]:
        """The parts of the mean of one input, coefficient · (earlier trace) · vector."""
        for before, edge in term.coefficient.separated or ():
            if self.flows.steps.support(edge).any() and self._possible(before):
                for part in self.parts(term.trace, before):
                    yield Part(edge * part.edge, part.mass, part.vector or term.vector, part.gain)

    def _possible(self, before: Coefficient) -> bool:
        """False only if a coefficient of the state is 0 everywhere."""
        return "previous" in before.reads or bool(self.flows.steps.support(before).any())

    def parts(self, trace: Node | None, before: Coefficient) -> list[Part[Mass]]:
        """The mean of before · trace. The trace may be as it was before this step's update, or after it."""
        if trace is not None and trace.operation == "trace":
            return [Part(UNIT, mass) for mass in self._arriving(self._earlier(trace.value), before)]
        if "previous" in before.reads:
            self.looked_back = True
            earlier = self if self.stationary else self.previous
            masses = self._arriving([] if earlier is None else [Part(UNIT, earlier.visits)], before)
            if self.fresh is not None:
                masses.append(self.flows.scaled(self.fresh, before.without_past))
            return _merged(Part(UNIT, mass) for mass in masses)
        parts = [Part(UNIT, self.visits)] if trace is None else self.means[trace.value]
        if before == UNIT:
            return parts
        plain = (part if part.gain is None else self._plain(part) for part in parts)
        return [replace(part, mass=self.flows.scaled(part.mass, before)) for part in plain]

    def _earlier(self, name: str) -> list[Part[Mass]]:
        """The mean of a trace on the step before."""
        earlier = self if self.stationary else self.previous
        return [] if earlier is None else earlier.means.get(name, [])

    def _plain(self, part: Part[Mass]) -> Part[Mass]:
        """With its vector, which is that of the state, and its gain worked into the mass."""
        mass = part.mass if part.vector is None else self.flows.widened(part.mass, part.vector)
        return Part(part.edge, mass if part.gain is None else self.flows.settled(mass, part.gain))

    def _arriving(self, parts: Iterable[Part[Mass]], before: Coefficient) -> list[Mass]:
        """The mass that parts of the previous step bring to each state, if they bring any."""
        masses, leaving = [], []
        for part in parts:
            carrier = part.edge * before.one_step_early
            if not self.flows.steps.support(carrier).any():
                continue
            self.looked_back = True
            if of_next_state(part.vector):
                masses.append(self.flows.widened(self.flows.carried(part.mass, carrier), part.vector))
            else:
                leaving.append(Part(carrier, self._plain(part).mass))
        masses += [self.flows.carried(part.mass, part.edge) for part in _merged(leaving)]
        return [sum(masses[1:], masses[0])] if masses else []
