"""A program as a linear rule, or the term that shows it is not one.

    m′ = A m + c            x′ = x + α (H(m) x + h(m))

Here m holds the traces, x the weights and α the step size. A is triangular, H and h are affine in m, and all their
coefficients may depend on the step. The program is multiplied out, so linearity is established for every step, whatever
its numbers. small_steps.py reduces to this form the other rules that are affine in their weights.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import product
from operator import attrgetter
from typing import NoReturn, TypeVar

from theorems.errors import InputError
from theorems.methods.coefficients import NOTHING, UNIT, Coefficient
from theorems.methods.expression import STEP_SIZE, Node, constant, describe, in_order
from theorems.methods.tracing import Program

TRACES = frozenset({"trace", "updated"})
MEMORY = TRACES | {"weight"}
_ENTRY_BY_ENTRY = "works on a vector entry by entry, where only sums and inner products are followed"

_Key = tuple[Node | None, tuple[Node, ...]]
"""A vector, or None in a scalar; and the scalar factors that read the memory."""
_Sum = dict[_Key, Coefficient]
"""An expression multiplied out, as Σ coefficient · vector · Π factors."""


class NotLinearError(InputError):
    """The update is outside the linear rules."""


class NotProportionalError(NotLinearError):
    """It reads the time, or its change is not α times an increment that is free of α. It may still be affine."""


@dataclass(frozen=True)
class Input:
    """coefficient · trace · vector. `trace` is another trace, old or updated. Either factor may be absent."""

    coefficient: Coefficient
    trace: Node | None
    vector: Node | None


@dataclass(frozen=True)
class Trace:
    """m′ = gain · m + Σ inputs."""

    name: str
    vector: bool
    gain: Coefficient
    inputs: tuple[Input, ...]

    @cached_property
    def separated_gain(self) -> tuple[Coefficient, Coefficient]:
        """For a separable rule, the gain as before · edge."""
        pairs = self.gain.separated or []
        return pairs[0] if len(pairs) == 1 else (UNIT, self.gain)

    @cached_property
    def carried_gain(self) -> Coefficient:
        """What carries the trace along an edge, from entering one state to entering the next."""
        before, edge = self.separated_gain
        return edge * before.one_step_early


@dataclass(frozen=True)
class Increment:
    """A term of the change in weight `row`, over α: coefficient · scale · direction · (readingᵀ weight `column`).

    `scale` is a scalar trace. `direction` and `reading` are vectors of the step or traces, or None for a scalar weight.
    At most one of the three is a trace. With no `column` the term belongs to h. A vector `row` with no `direction`
    takes a multiple of the vector `column` itself.
    """

    row: str
    column: str | None
    coefficient: Coefficient
    scale: Node | None
    direction: Node | None
    reading: Node | None

    @property
    def trace(self) -> Node | None:
        return next((x for x in (self.scale, self.direction, self.reading) if x is not None and x.reads & TRACES), None)


_Term = TypeVar("_Term", Input, Increment)


@dataclass(frozen=True)
class LinearRule:
    """The recursion of each trace, and the terms of the change in each weight."""

    weights: Mapping[str, bool]
    """Whether each is a vector."""
    traces: tuple[Trace, ...]
    """Each after those that feed it."""
    increments: tuple[Increment, ...]
    undefined: Coefficient
    """Not 0 on a step where the update divides by 0."""

    @property
    def terms(self) -> list[Increment | Input]:
        return [*self.increments, *(term for trace in self.traces for term in trace.inputs)]

    @property
    def coefficients(self) -> list[Coefficient]:
        return [self.undefined, *(term.coefficient for term in self.terms), *(trace.gain for trace in self.traces)]

    @property
    def factors_out(self) -> bool:
        """Whether no coefficient reads the features, so that C = ΦᵀNΦ for an N that does not depend on them."""
        return not any(leaf.vector for coefficient in self.coefficients for leaf in coefficient.node.leaves)

    @cached_property
    def separable(self) -> bool:
        """Whether the past and the edge meet only in products, and in each gain in just one."""
        return all(coefficient.separated is not None for coefficient in self.coefficients) and all(
            len(trace.gain.separated or ()) == 1 for trace in self.traces if "previous" in trace.gain.reads
        )

    def changed(self, change: Callable[[Node], Node]) -> "LinearRule":
        """With each leaf of its coefficients changed, and without the terms that this makes 0."""

        def kept(terms: Iterable[_Term]) -> tuple[_Term, ...]:
            return tuple(replace(term, coefficient=new) for term in terms if (new := term.coefficient.changed(change)))

        traces = tuple(replace(x, gain=x.gain.changed(change), inputs=kept(x.inputs)) for x in self.traces)
        return LinearRule(self.weights, traces, kept(self.increments), self.undefined.changed(change))


def linear_rule(program: Program) -> LinearRule:
    """The rule whose increments are the terms of (x′ − x)/α."""
    rule = None if program.needs_the_run else over_step_size(linear_changes(program))
    if rule is None:
        raise NotProportionalError(
            "its change is not the step size times an increment that is free of it and of the time"
        )
    return rule


def over_step_size(changes: LinearRule) -> LinearRule | None:
    """With each term divided by α. None unless that leaves them all free of α."""
    increments = []
    for term in changes.increments:
        by_size = term.coefficient.collected(lambda atom: "step_size" in atom.reads)
        if list(by_size) != [(STEP_SIZE,)]:
            return None
        increments.append(replace(term, coefficient=by_size[STEP_SIZE,]))
    return replace(changes, increments=tuple(increments))


def linear_changes(program: Program) -> LinearRule:
    """The rule whose increments are the terms of x′ − x. No trace of the program may read a weight.

    Terms are kept in the updated traces, as papers write them, if the function reuses those and that works.
    """
    updated = {
        node: Node("updated", value=name, vector=node.vector)
        for name, node in program.traces.items()
        if node.arguments and "trace" in node.reads and node.vector == (program.shapes[name] == "vector")
    }
    try:
        return _Expansion(program, updated).rule()
    except NotLinearError as complaint:
        try:
            return _Expansion(program, {}).rule()
        except NotLinearError:
            raise complaint from None


def _total(terms: Iterable[tuple[_Key, Coefficient]]) -> _Sum:
    """Adds up like terms, and drops those that cancel."""
    totals: _Sum = defaultdict(Coefficient)
    for key, coefficient in terms:
        totals[key] += coefficient
    return {key: coefficient for key, coefficient in totals.items() if coefficient}


def _times(terms: _Sum, factor: Coefficient) -> list[tuple[_Key, Coefficient]]:
    return [(key, coefficient * factor) for key, coefficient in terms.items()]


def _truth(condition: Node) -> Coefficient:
    """1 where a condition holds or a number is not 0, and otherwise 0."""
    if condition.operation in ("less", "equal"):
        return Coefficient.of(condition)
    return UNIT - Coefficient.of(Node("equal", (condition, constant(0))))


def _parts(key: _Key) -> list[Node]:
    """The vectors and scalars that a term multiplies together."""
    direction, factors = key
    return [*([direction] if direction else []), *(part for factor in factors for part in factor.arguments or [factor])]


class _Expansion:
    """Multiplies a program out. `updated` maps the expression for a trace's new value to the leaf for it."""

    def __init__(self, program: Program, updated: Mapping[Node, Node]) -> None:
        self.program, self.updated = program, updated
        self.sums: dict[Node, _Sum] = {}
        self.roots = [*program.traces.values(), *program.weights.values()]

    def refuse(self, node: Node, why: str) -> NoReturn:
        names = {part: leaf.value for part, leaf in self.updated.items() if part is not node}
        raise NotLinearError(f"the term {describe(node, names)} {why}")

    def rule(self) -> LinearRule:
        program = self.program
        for node in in_order(self.roots):
            self.sums[node] = self._expanded(node)
        traces = {name: self._trace(name, node) for name, node in program.traces.items()}
        feeders = {name: [x.trace.value for x in trace.inputs if x.trace] for name, trace in traces.items()}
        try:
            ordered = tuple(traces[name] for name in TopologicalSorter(feeders).static_order())
        except CycleError as error:
            raise NotLinearError(f"the traces {' and '.join(dict.fromkeys(error.args[1]))} feed each other") from None
        increments = tuple(term for name in program.weights for term in self._increments(name))
        weights = {name: program.shapes[name] == "vector" for name in program.weights}
        return LinearRule(weights, ordered, increments, self._undefined())

    def _operand(self, node: Node) -> _Sum:
        return self._expanded(self.updated[node]) if node in self.updated else self.sums[node]

    def _expanded(self, node: Node) -> _Sum:
        """One node multiplied out, given that its arguments already are."""
        operation = node.operation
        if not node.arguments:
            if node.vector:
                return {(node, ()): UNIT}
            return {(None, (node,)): UNIT} if operation in MEMORY else _total([((None, ()), Coefficient.of(node))])
        first, *rest = operands = [self._operand(argument) for argument in node.arguments]
        if operation in ("add", "subtract"):
            return _total([*first.items(), *_times(rest[0], UNIT if operation == "add" else -UNIT)])
        if operation in ("multiply", "dot"):
            return self._product(node, first, rest[0])
        # A condition, a divisor, and all that enters min, max, abs or a comparison must be free of the memory.
        settled = {"where": node.arguments[:1], "divide": node.arguments[1:]}.get(operation, node.arguments)
        if any(part.reads & MEMORY for part in settled):
            self.refuse(node, "is not linear in the traces and weights")
        if any(part.vector for part in settled):
            self.refuse(node, _ENTRY_BY_ENTRY)
        if operation == "where":
            holds = _truth(settled[0])
            return _total([*_times(operands[1], holds), *_times(operands[2], UNIT - holds)])
        if operation == "divide":
            plain = settled[0].operation == "constant" and settled[0].value
            inverse = constant(1 / settled[0].value) if plain else Node("divide", (constant(1), settled[0]))
            return _total(_times(first, Coefficient.of(inverse)))
        return {(None, ()): Coefficient.of(node)}

    def _product(self, node: Node, left: _Sum, right: _Sum) -> _Sum:
        """The product or inner product of two sums. No term of it may have two traces or two weights."""
        terms = []
        for ((u, own), a), ((v, theirs), b) in product(left.items(), right.items()):
            factors, coefficient = [*own, *theirs], a * b
            if node.operation == "dot" and u and v:
                inner = Node("dot", tuple(sorted((u, v), key=attrgetter("serial"))))
                if inner.reads & MEMORY:
                    factors.append(inner)
                else:
                    coefficient *= Coefficient.of(inner)
                u = v = None
            elif (
                node.operation == "dot"
                or (u and v)
                or any(x.vector and not y for x, y in zip(node.arguments, (u, v), strict=True))
            ):
                self.refuse(node, _ENTRY_BY_ENTRY)
            terms.append(((u or v, tuple(sorted(factors, key=attrgetter("serial")))), coefficient))
        total = _total(terms)
        for kinds, noun in ((TRACES, "traces"), ({"weight"}, "weights")):
            if any(sum(part.operation in kinds for part in _parts(key)) > 1 for key in total):
                self.refuse(node, f"multiplies {noun} together, so it is not linear")
        return total

    def _settled(self, terms: _Sum) -> _Sum:
        """An updated trace already depends on the past, so beside a coefficient that does too it is written out."""
        for key, coefficient in terms.items():
            leaf = next((part for part in _parts(key) if part.operation == "updated"), None)
            if leaf is not None and "previous" in coefficient.reads:
                rest = {other: value for other, value in terms.items() if other != key}
                return self._settled(_total([*rest.items(), *_times(self._written_out(key, leaf), coefficient)]))
        return terms

    def _written_out(self, key: _Key, leaf: Node) -> _Sum:
        """A term with the updated trace `leaf` replaced by its recursion."""

        def value(node: Node) -> _Sum:
            if node.arguments:
                return self._product(node, *map(value, node.arguments))
            return self.sums[self.program.traces[leaf.value]] if node is leaf else self._expanded(node)

        total: _Sum = {(None, ()): UNIT} if key[0] is None else value(key[0])
        for factor in key[1]:
            total = self._product(Node("multiply", (factor, factor)), total, value(factor))
        return total

    def _trace(self, name: str, node: Node) -> Trace:
        """Reads m′ = gain · m + Σ inputs off the new value of a trace."""
        own, gain, inputs = self.program.before(name), NOTHING, []
        for key, coefficient in self._settled(self.sums[node]).items():
            direction, factors = key
            if factors and factors[0].arguments:
                self.refuse(factors[0], f"mixes the entries of a trace, and in {name} each entry must evolve alone")
            if own.vector and direction is None:
                raise NotLinearError(f"the vector {name} has a number added to it")
            trace = next((part for part in _parts(key) if part.operation in TRACES), None)
            if trace is own and _parts(key) == [own]:
                gain = coefficient
            else:
                inputs.append(Input(coefficient, trace, None if direction is trace else direction))
        return Trace(name, own.vector, gain, tuple(inputs))

    def _increments(self, name: str) -> Iterator[Increment]:
        """The terms of x′ − x for one weight x."""
        own = self.program.before(name)
        change = _total(
            [*self.sums[self.program.weights[name]].items(), *_times(self.sums.get(own) or self._expanded(own), -UNIT)]
        )
        for key, coefficient in self._settled(change).items():
            direction, factors = key
            if own.vector and direction is None:
                raise NotLinearError(f"the vector {name} has a number added to it")
            column = next((part for part in _parts(key) if part.operation == "weight"), None)
            scale = reading = None
            for factor in factors:
                if factor.arguments and column not in factor.arguments:
                    self.refuse(factor, "takes the inner product of a trace with something other than a weight")
                if factor.arguments:
                    reading = next(part for part in factor.arguments if part is not column)
                elif factor is not column:
                    scale = factor
            direction = None if direction is column else direction
            yield Increment(name, None if column is None else column.value, coefficient, scale, direction, reading)

    def _undefined(self) -> Coefficient:
        """A coefficient that is not 0 just on the steps where a branch that is taken divides by 0."""
        found: dict[Node, Coefficient] = {}
        for node in in_order(self.roots):
            parts = [found[argument] for argument in node.arguments]
            if node.operation == "where" and (parts[1] or parts[2]):
                holds = _truth(node.arguments[0])
                parts = [parts[0], holds * parts[1], (UNIT - holds) * parts[2]]
            elif node.operation == "divide" and not (
                node.arguments[1].operation == "constant" and node.arguments[1].value
            ):
                parts.append(UNIT - _truth(node.arguments[1]))
            found[node] = sum(dict.fromkeys(filter(None, parts)), NOTHING)
        return sum(dict.fromkeys(found[root] for root in self.roots), NOTHING)
