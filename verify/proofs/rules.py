"""A linear rule as the data of the library's Rules.v, and the means of its traces, which Coq multiplies back.

Sums and products are put in the order of their text, so that one rule has one form in every process.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from theorems.errors import InputError
from theorems.linalg.arithmetic import EXACT
from theorems.linalg.numbers.arrays import ONE, Numbers, filled, sum_by
from theorems.linalg.numbers.block import Block
from theorems.mean.quantities import Quantities
from theorems.mean.trace_means import Factor
from theorems.methods.coefficients import UNIT, Coefficient, Monomial
from theorems.methods.expression import Node, attribute_name, constant
from theorems.methods.linear import Increment, LinearRule, Trace
from theorems.methods.rule import ratio_looks_ahead
from verify.certificates.rules import SMALL_STEPS, claimed_by
from verify.proofs.problems import NO_INTEGERS, chain_of, integers, shrinking_weights
from verify.proofs.terms import LABEL_CHARACTERS, LONGEST_LABEL, Term

OWN = "own:"
"""Begins the label of a rule that does not claim to be built in."""
_OPERATIONS = {
    "add": "Plus", "subtract": "Minus", "multiply": "Times", "divide": "Over", "dot": "Dot", "minimum": "Min",
    "maximum": "Max", "absolute": "Abs", "less": "Less", "equal": "Equal", "where": "Where",
}  # fmt: skip
_FORMS = {"StateValues": "state values", "ActionValues": "action values", "LinearSystem": "linear system"}


class _Summand(NamedTuple):
    """factor · before · trace · vector. `before` is known on entering the state, or None if no past is read."""

    factor: Coefficient
    before: Coefficient | None
    trace: Node | None
    vector: Node | None


def _expression(node: Node | None) -> Term:
    """A `coefficient` or a `vector`. None is the vector of ones."""
    if node is None:
        return ("Ones",)
    if node.operation == "constant":
        return ("Const", node.value)
    if node.operation == "field":
        return (attribute_name(node).title().replace("_", ""),)
    if node.operation == "dot" and any(part.arguments for part in node.arguments):
        raise InputError("it has the inner product of a compound vector inside a quotient, a comparison or a limit")
    parts = list(map(_expression, node.arguments))
    return (_OPERATIONS[node.operation], *(sorted(parts) if node.operation == "dot" else parts))


def _joined(operation: str, parts: Sequence[Term], unit: int) -> Term:
    """The sum or product of the parts, as a balanced tree, so that a long one is not deeply nested."""
    if len(parts) < 2:
        return parts[0] if parts else ("Const", unit)
    half = len(parts) // 2
    return (operation, _joined(operation, parts[:half], unit), _joined(operation, parts[half:], unit))


def _atoms(monomial: Monomial) -> list[Term]:
    return sorted(map(_expression, monomial))


def _polynomial(coefficient: Coefficient) -> Term:
    terms = sorted((_atoms(monomial), factor) for monomial, factor in coefficient.terms.items())
    products = [atoms if factor == 1 else [("Const", factor), *atoms] for atoms, factor in terms]
    return _joined("Plus", [_joined("Times", product, 1) for product in products], 0)


def _normalized(before: Coefficient, edge: Coefficient) -> tuple[Coefficient, Coefficient]:
    """The same product, with the first term of `edge` scaled to 1. A constant factor could go with either."""
    scale = edge.terms[min(edge.terms, key=_atoms)] if edge else ONE
    return before * Coefficient.of(constant(scale)), edge * Coefficient.of(constant(1 / scale))


def _summands(coefficient: Coefficient, trace: Node | None, vector: Node | None, split: bool) -> Iterator[_Summand]:
    """coefficient · trace · vector as a sum. Coq reads the product space off it, so it is split as `Supports` does."""
    old = trace is not None and trace.operation == "trace"
    if not split and "previous" not in coefficient.reads:
        yield _Summand(coefficient, UNIT if old else None, trace, vector)
        return
    for before, edge in (_normalized(*pair) for pair in coefficient.separated or ()):
        if old or "previous" in before.reads:
            yield _Summand(edge, before, trace, vector)
        else:
            yield _Summand(before * edge, None, trace, vector)


def _inputs(trace: Trace) -> list[_Summand]:
    return [part for x in trace.inputs for part in _summands(x.coefficient, x.trace, x.vector, split=True)]


def _increment_summands(x: Increment) -> Iterator[_Summand]:
    """The term of an increment. Its direction is part of that, unless the term's trace is what reads a weight."""
    vector = None if _reads_along_trace(x) or x.direction is x.trace else x.direction
    return _summands(x.coefficient, x.trace, vector, split=False)


def _reads_along_trace(x: Increment) -> bool:
    return x.trace is not None and x.trace is x.reading


def _memory(before: Coefficient | None, trace: Node | None, rule: LinearRule) -> Term:
    """What a term takes from the past."""
    if trace is None:
        return ("Now",) if before is None else ("Previous", _polynomial(before.one_step_early))
    number = [own.name for own in rule.traces].index(trace.value)
    return ("New", number) if before is None else ("Old", _polynomial(before.one_step_early), number)


def memories_of(rule: LinearRule) -> dict[Term, Factor]:
    """Each memory that the rule's steps read, as Coq names it and as `entered_space` does."""
    parts = [part for trace in rule.traces for part in _inputs(trace)]
    parts += [part for x in rule.increments for part in _increment_summands(x)]
    factors: list[Factor] = [(part.trace, part.before) for part in parts if part.before is not None]
    for trace in rule.traces:
        before, _ = _normalized(*trace.separated_gain)
        factors.append((Node("trace", value=trace.name, vector=trace.vector), before))
    named = {_memory(before, trace, rule): (trace, before) for trace, before in factors}
    return {("Now",): (None, UNIT), **{memory: named[memory] for memory in sorted(named)}}


def rule_term(label: str, rule: LinearRule) -> Term:
    """Raises InputError, with a clause that says why, if Rules.v cannot express the rule."""
    if not rule.separable:
        raise InputError("it mixes the previous step with the current one other than in a product")
    weights = list(rule.weights)

    def term(part: _Summand) -> Term:
        return ("Term", _polynomial(part.factor), _memory(part.before, part.trace, rule), _expression(part.vector))

    def trace(own: Trace) -> Term:
        before, edge = _normalized(*own.separated_gain)
        return ("Trace", _polynomial(before.one_step_early), _polynomial(edge), sorted(map(term, _inputs(own))))

    def increments(x: Increment) -> Iterator[Term]:
        row = weights.index(x.row)
        for part in _increment_summands(x):
            if x.column is None:
                yield ("Add", row, term(part))
            elif x.direction is None and rule.weights[x.row]:
                yield ("AddWeight", row, term(part), weights.index(x.column))
            elif _reads_along_trace(x):
                yield ("AddVector", row, _expression(x.direction), term(part), weights.index(x.column))
            else:
                yield ("AddTerm", row, term(part), _expression(x.reading), weights.index(x.column))

    return (
        "Rule",
        label,
        [("Vector" if vector else "Scalar",) for vector in rule.weights.values()],
        list(map(trace, rule.traces)),
        sorted((part for x in rule.increments for part in increments(x)), key=lambda part: (part[1], part)),
    )


def is_built_in(rule: Term, problem: Term) -> bool:
    """Whether the rule is the built-in method that its label names."""
    label, form = rule[1], _FORMS[problem[4][0]]
    if (choice := claimed_by(label)) is None or choice.overrides or choice.rule.unfit(form, "discounted"):
        return False
    try:
        if label.startswith(SMALL_STEPS) or choice.rule.linear(ratio_looks_ahead(form)) is None:
            return False
        return rule == rule_term(label, choice.rule.bound(form, "discounted"))
    except InputError:
        return False


def labelled_rule(key: str, rule: LinearRule, problem: Term) -> Term:
    """Under the name of the built-in method that it is, or else marked as the user's own."""
    label = re.sub(f"[^{LABEL_CHARACTERS}]", "_", key.replace(" ", ""))
    by_interest = f"{label}{',' if ':' in label else ':'}interest=yes"
    for name in (label, by_interest):
        if len(name) <= LONGEST_LABEL and is_built_in(term := rule_term(name, rule), problem):
            return term
    return rule_term(OWN + label[len(OWN) - LONGEST_LABEL :], rule)


def trace_solutions(rule: LinearRule, quantities: Quantities) -> Term:
    """What each trace carries into each state, with weights that show its gains to shrink.

    This is `trace_mean` of Rules.v: carried = entering(fresh) + Aᵀ carried, where `fresh` is the mean of the trace's
    inputs and A is the chain of its gains. A mean has a row for each edge, weighted by d at the edge's source.
    """
    model, steps, edges = quantities.model, quantities.steps, quantities.model.edges
    visits = quantities.weighting.column[edges.source]
    means: dict[str, Block] = {}

    def times(values: Numbers, mean: Block) -> Block:
        return Block.of(values).column * mean

    def entering(before: Coefficient, mean: Block) -> Block:
        flows = times(steps.on_edges(before.one_step_early, times_probability=True), mean)
        return Block(sum_by(edges.destination, flows.numerators, model.size, 0), flows.denominator).reduced()

    def term_mean(part: _Summand) -> Block:
        mean = visits if part.trace is None else means[part.trace.value]
        mean = mean if part.before is None else entering(part.before, mean)[edges.source]
        if part.vector is not None:
            mean = mean * Block.of(np.asarray(steps.values(part.vector, on_edges=True)))
        return times(steps.on_edges(part.factor), mean)

    solutions = []
    for trace in rule.traces:
        nothing = Block(filled((len(edges), model.feature_count if trace.vector else 1), 0))
        fresh = sum(map(term_mean, _inputs(trace)), nothing)
        (before, edge), gains = _normalized(*trace.separated_gain), steps.on_edges(trace.carried_gain)
        carried = entering(before, fresh)
        if carries := gains.astype(bool).any():
            carried = EXACT.resolvent(chain_of(model, gains)).solve(carried, True)
        means[trace.name] = (fresh + times(steps.on_edges(edge), carried[edges.source])).reduced()
        if (weights := shrinking_weights(model, gains)) is None:
            raise InputError(f"the sizes of the gains of its trace {trace.name} do not shrink on average")
        solutions.append(("TraceSolution", integers(weights), integers(carried) if carries else NO_INTEGERS))
    return ("TraceSolutions", solutions)
