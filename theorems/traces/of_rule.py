"""The fate of each trace of a linear rule.

A trace that no other feeds is decided outright. One that is fed is bounded from above by its feeders and its own gains,
and from below by any one feeder; where those do not meet, the answer is None. docs/proofs/traces.md has the arguments.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from flint import fmpq

from theorems.errors import LimitError
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import ONE, ZERO, Mask, Numbers, filled, nonzero
from theorems.linalg.numbers.tables import nonzero_rows
from theorems.methods.coefficients import OF_THE_EDGE, UNIT, Coefficient, product_of
from theorems.methods.expression import attribute
from theorems.methods.library import RULES
from theorems.methods.linear import Input, LinearRule, Trace
from theorems.methods.previous_edge_model import leaving
from theorems.methods.rule import Paper
from theorems.methods.step_coefficients import StepCoefficients
from theorems.traces.fate import Fate, Traces
from theorems.traces.recursion import Recursion, recursion_on
from theorems.traces.tails import Tail

_FOLLOW_ON = product_of("ratio", "next_discount")
_ELIGIBILITY = _FOLLOW_ON * product_of("next_lambda")


@dataclass(frozen=True)
class TraceFate:
    """The verdicts on one trace of a rule, with a clause that gives the reason. None means undecided."""

    bounded: bool | None
    finite_variance: bool | None
    tail: Tail | None
    reason: str
    degenerate: bool = False
    """Whether a cycle amplifies it, so that it is bounded only because it tends to a function of the state."""

    @property
    def tail_index(self) -> tuple[fmpq, fmpq] | None:
        """None if every moment is finite, or if that is undecided."""
        return None if self.tail is None else self.tail.index


def trace_fates(traces: Traces, steps: StepCoefficients, rule: LinearRule) -> dict[str, TraceFate]:
    """The fate of each trace of a rule, by name. `traces` are the model's own two, which most rules share."""
    judge = _TraceJudge(traces if traces.model is steps.model else Traces(steps.model), steps)
    for trace in rule.traces:
        judge.rules[trace.name], judge.found[trace.name] = trace, judge.decide(trace)
    return judge.found


def usual_traces(traces: Traces, rule: LinearRule) -> dict[str, Fate]:
    """Those of the model's two traces that the rule carries, by name."""
    gains = [trace.carried_gain for trace in rule.traces]
    named = (("follow_on", _FOLLOW_ON), ("eligibility", _ELIGIBILITY))
    return {name: getattr(traces, name) for name, gain in named if gain in gains}


def held_by_time_limit(traces: Traces, rule: LinearRule) -> tuple[str, fmpq] | None:
    """The name and bound of one of the model's two traces that the rule carries, and that only the time limit holds."""
    if traces.model.time_limit is None:
        return None
    for name, fate in usual_traces(traces, rule).items():
        if fate.gains.amplifying and fate.bound:
            return name, fate.bound
    return None


def emphatic_trace(traces: Traces) -> TraceFate | None:
    """The vector trace of Yu's (2015) rule, where that has a mean."""
    model = traces.model
    if not model.markov or model.criterion == "average":
        return None
    rule = next(rule for rule in RULES.values() if rule.theory is Paper.YU_2015).bound(model.form, model.criterion)
    return trace_fates(traces, StepCoefficients(model, lambda: ZERO), rule)[rule.traces[-1].name]


class _TraceJudge:
    """Decides a rule's traces in order. A *feeder* of a trace is an earlier trace that it takes in."""

    def __init__(self, traces: Traces, steps: StepCoefficients) -> None:
        self.traces, self.steps, self.model = traces, steps, steps.model
        self.rules: dict[str, Trace] = {}
        self.found: dict[str, TraceFate] = {}
        self.on_states: dict[str, Fate] = {}
        """For each trace that is a coefficient of the edge times a recursion on the states, that recursion's fate."""

    def decide(self, trace: Trace) -> TraceFate:
        if self.model.time_limit is not None:
            return TraceFate(True, True, None, "the time limit clears it")
        feeders = [x for x in trace.inputs if x.trace is not None and self._feeding(x, UNIT).any()]
        carried = self.steps.support(trace.carried_gain).any()
        if not feeders and not carried:
            return TraceFate(True, True, None, "nothing is carried on, so it takes finitely many values")
        if feeders:
            return self._fed(trace, feeders, bool(carried))
        if fate := self._outright(replace(trace, inputs=tuple(x for x in trace.inputs if x.trace is None))):
            degenerate = fate.bounded and bool(fate.boundedness.degenerate)
            return TraceFate(fate.bounded, fate.finite_variance, fate.tail, "it is decided from its cycles", degenerate)
        return TraceFate(
            *self._homogeneous(trace), None, "what enters it depends on the past, which bounds it from above alone"
        )

    def _outright(self, trace: Trace) -> Fate | None:
        """The fate of a trace that has no feeder, as that of a recursion z′ = a z + c. None if it is not one.

        The recursion is on the states if the gain and all the inputs share their factor of the edge, and otherwise on
        the edges.
        """
        edge = trace.separated_gain[1]
        pairs = [(x.coefficient.separated or [], x.vector) for x in trace.inputs]
        if any("previous" in x.coefficient.reads for x in trace.inputs):
            return None
        if all([own for _, own in terms] == [edge] and not (x and x.reads & OF_THE_EDGE) for terms, x in pairs):
            key = (trace.carried_gain, [(terms[0][0], vector) for terms, vector in pairs])
            if key == (_ELIGIBILITY, [(UNIT, attribute("features"))]):
                fate = self.traces.eligibility
            elif key == (_FOLLOW_ON, [(product_of("interest"), None)]):
                fate = self.traces.follow_on
            else:
                inputs = self._inputs(trace, [Input(factor, None, vector) for factor, vector in key[1]], on_edges=False)
                fate = Fate(recursion_on(self.model, self.steps.on_edges(key[0]), inputs))
            self.on_states[trace.name] = fate
            return fate
        with suppress(LimitError):
            return Fate(self._on_edges(trace))
        return None

    def _inputs(self, trace: Trace, terms: list[Input], on_edges: bool) -> Numbers:
        """c = Σ coefficient · vector over the terms, with a row for each state or for each edge."""
        count = len(self.model.edges) if on_edges else self.model.size
        total = filled((count, self.model.feature_count if trace.vector else 1))
        for term in terms:
            factors = (self.steps.on_edges if on_edges else self.steps.on_states)(term.coefficient)[:, None]
            total = total + (factors if term.vector is None else factors * self.steps.values(term.vector, on_edges))
        return total

    def _on_edges(self, trace: Trace) -> Recursion:
        """The recursion whose states are the model's edges, which needs no special form."""
        model, (before, edge) = self.model, trace.separated_gain
        first, second = leaving(model, model.edges.destination)
        visited = model.visited[model.edges.source[first]]
        gains = self.steps.on_edges(before.one_step_early)[first] * self.steps.on_edges(edge)[second]
        return Recursion(
            Graph(len(model.edges), first, second, visited),
            model.edges.probability[second],
            np.where(visited & model.carries[first], gains, filled(1)),
            self._inputs(trace, list(trace.inputs), on_edges=True),
        )

    def _homogeneous(self, trace: Trace) -> tuple[bool | None, bool | None]:
        """Whether the gains alone keep a bounded input bounded, and one of finite variance so. Never False."""
        sizes = abs(self.steps.on_edges(trace.carried_gain))
        probe = Fate(recursion_on(self.model, sizes, filled((self.model.size, 1), ONE)))
        return probe.bounded or None, probe.finite_variance or None

    def _fed(self, trace: Trace, feeders: list[Input], carried: bool) -> TraceFate:
        """The fate of a trace with feeders.

        It is bounded if they are and its own gains do not amplify. It is unbounded if just one of them is not bounded,
        and that one is unbounded where it is taken in.
        """
        names = [term.trace.value for term in feeders if term.trace]
        sources = " and ".join(dict.fromkeys(names))
        damped = (True, True) if not carried or self._dominated(trace, feeders) else self._homogeneous(trace)
        bounded = damped[0] and (all(self.found[name].bounded for name in names) or None)
        finite = damped[1] and (all(self.found[name].finite_variance for name in names) or None)
        if bounded:
            return TraceFate(True, True, None, f"it takes in {sources}, which is bounded, and does not amplify that")
        wild = [term for term, name in zip(feeders, names, strict=True) if not self.found[name].bounded]
        if len(wild) == 1 and wild[0].trace and (fate := self.on_states.get(name := wild[0].trace.value)):
            # The trace, less what it carries, is a multiple of the feeder and a bounded rest.
            feeding: Mask = np.zeros(self.model.size, dtype=bool)
            if len(wild[0].coefficient.separated or ()) == 1:
                feeding[self.model.edges.source[self._feeding(wild[0], self.rules[name].separated_gain[1])]] = True
            exposed = fate.recursion.carrying.reversed().reachable(feeding)
            finite = False if fate.infinite_variance_within(exposed) else finite
            if fate.unbounded_within(exposed):
                return TraceFate(False, finite, None, f"it takes in {name} where that is unbounded")
        return TraceFate(None, finite, None, f"what is known of {sources} and of its own gains does not settle it")

    def _feeding(self, term: Input, factor: Coefficient) -> Mask:
        """The edges on which factor · feeder is taken in, at once or on the next step."""
        model, support = self.model, self.steps.support
        live = np.zeros(len(model.edges), dtype=bool)
        for before, edge in term.coefficient.separated or ():
            taken = support(edge)
            if term.vector is not None:
                ends = model.edges.reached if "next" in term.vector.reads else model.edges.source
                taken = taken & nonzero_rows(self.steps.by_state(term.vector.value[0]))[ends]
            if term.trace is not None and term.trace.operation == "updated":
                live |= taken & support(before)
            else:
                takes = np.bincount(model.edges.source[taken], minlength=model.size) > 0
                live |= support(before.one_step_early) & model.carries & takes[model.edges.destination]
        return live & support(factor) & model.visited[model.edges.source]

    def _dominated(self, trace: Trace, feeders: list[Input]) -> bool:
        """Whether it is at most a multiple of the follow-on trace F, as the emphatic trace is.

        With gain λ times that of F, it may take in anything where the interest is positive, and F where λ < 1.
        """
        if trace.carried_gain != _ELIGIBILITY or not all(
            term.trace
            and term.trace.operation == "updated"
            and self.on_states.get(term.trace.value) is self.traces.follow_on
            for term in feeders
        ):
            return False
        source, edge = self.model.edges.source, trace.separated_gain[1]
        for term in (*feeders, *(term for term in trace.inputs if term.trace is None)):
            allowed = nonzero(self.model.interest if term.trace is None else 1 - self.model.lambda_)
            if "previous" in term.coefficient.reads or [own for _, own in term.coefficient.separated or ()] != [edge]:
                return False
            if (self.steps.support(term.coefficient) & ~allowed[source]).any():
                return False
        return all(self.rules[term.trace.value].separated_gain[1] == UNIT for term in feeders if term.trace)
