"""One step of any rule that is linear in its weights, in exact numbers, from many situations at once.

Whatever its traces do, such a rule has x′ = x + α B (x, 1), where B depends on the step and the traces.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import ONE, Indices, Mask, Number, Numbers, filled, nonzero
from theorems.linalg.numbers.block import Block
from theorems.methods.evaluation import Values, divides_by_zero, evaluate
from theorems.methods.expression import Node, attribute, describe, in_order
from theorems.methods.linear import LinearRule, NotLinearError, linear_rule
from theorems.methods.rule import Rule, ratio_looks_ahead
from theorems.methods.step_coefficients import StepCoefficients
from theorems.methods.step_table import NO_EDGE
from theorems.methods.tracing import Program

_LEARNED = frozenset({"weight", "step_size"})


@dataclass(frozen=True, eq=False)
class Situations:
    """What a step finds: the state, the edge that led there or NO_EDGE, and the traces. Each has a row for each."""

    state: Indices
    previous: Indices
    traces: Mapping[str, Numbers]

    def __len__(self) -> int:
        return len(self.state)

    def __getitem__(self, rows: Indices | Mask) -> "Situations":
        return Situations(self.state[rows], self.previous[rows], {name: x[rows] for name, x in self.traces.items()})

    @classmethod
    def joined(cls, parts: Sequence["Situations"]) -> "Situations":
        return cls(
            np.concatenate([part.state for part in parts]),
            np.concatenate([part.previous for part in parts]),
            {name: np.concatenate([part.traces[name] for part in parts]) for name in parts[0].traces},
        )


def outermost(roots: Iterable[Node], chosen: Callable[[Node], bool]) -> list[Node]:
    """The largest subexpressions that are chosen."""
    roots = list(roots)
    reached = set(roots)
    for node in reversed(order := in_order(roots)):
        if node in reached and not chosen(node):
            reached.update(node.arguments)
    return [node for node in order if node in reached and chosen(node)]


class Stepper:
    """A rule on a model. Traces that never reach the weights are left out."""

    def __init__(self, steps: StepCoefficients, rule: Rule) -> None:
        self.steps, self.model, self.rule = steps, steps.model, rule
        self.program = program = rule.program(ratio_looks_ahead(self.model.form))
        self.traces = program.live_traces
        for name, node in self.traces.items():
            if node.reads & _LEARNED:
                cause = "a weight" if "weight" in node.reads else "the step size"
                raise NotLinearError(f"method {rule.name} cannot be predicted: its trace {name} depends on {cause}.")
        self.held, self.linear = self._linear_in_the_weights()
        self.places: dict[str, slice] = {}
        """Where each weight lies in x."""
        self.width = 0
        """The number of entries in x."""
        for name in program.weights:
            self.places[name] = slice(self.width, self.width + self.width_of(name))
            self.width += self.width_of(name)

    def width_of(self, name: str) -> int:
        return self.model.feature_count if self.program.shapes[name] == "vector" else 1

    def _linear_in_the_weights(self) -> tuple[dict[Node, Node], LinearRule]:
        """The rule with a new leaf in place of each part that is free of the weights, and the part for each such leaf.

        Those parts then need not be linear in anything.
        """
        program = self.program
        parts = outermost(program.weights.values(), lambda node: not node.reads & _LEARNED)
        made = {
            part: Node("field", value=(describe(part, binding=2), "edge", part.serial), vector=part.vector)
            for part in parts
            if part.operation != "constant"
        }
        held = {leaf: part for part, leaf in made.items()}
        for node in in_order(program.weights.values()):
            if node not in made:
                made[node] = Node(node.operation, tuple(made[x] for x in node.arguments)) if node.arguments else node
        weights = {name: made[node] for name, node in program.weights.items()}
        try:
            return held, linear_rule(Program(weights, {}, program.shapes, {}, program.reads_weight))
        except NotLinearError as error:
            raise NotLinearError(f"method {self.rule.name} is not linear in its weights: {error}.") from None

    @cached_property
    def remembered(self) -> list[Node]:
        """All that a step takes from the past. Situations that agree on these and on the state are alike."""
        settled = outermost(
            [*self.traces.values(), *self.held.values()], lambda node: not node.reads & {"edge", "next"}
        )
        return [node for node in settled if node.reads & {"previous", "trace"}]

    def without_past(self, states: Indices) -> Situations:
        """Situations in these states, with no edge before them and traces of 0."""
        shapes = {name: (self.width_of(name),) * (self.program.shapes[name] == "vector") for name in self.traces}
        traces = {name: filled((len(states), *shape)) for name, shape in shapes.items()}
        return Situations(states, np.full(len(states), NO_EDGE), traces)

    def scalar(self, leaf: Node) -> Number | None:
        """The value of a leaf that is the same on every step, and otherwise None."""
        if leaf.operation == "parameter":
            return self.rule.parameters[leaf.value]
        return self.steps.average_reward() if leaf is attribute("average_reward") else None

    def values(self, nodes: Sequence[Node], at: Situations, edges: Indices | None = None) -> list[Numbers]:
        """The value of each expression, with a row for each situation and the edge that is taken from it."""

        def leaf(node: Node) -> Values:
            if node.operation == "trace":
                return at.traces[node.value]
            value = self.scalar(node)
            return self.steps.table.read(node, edges, at.previous, at.state) if value is None else value

        known: dict[Node, Values] = {}
        found = evaluate(nodes, leaf, known)
        if edges is not None and (fault := divides_by_zero(nodes)) is not None:
            undefined = np.broadcast_to(nonzero(np.asarray(evaluate([fault], leaf, known)[0], dtype=object)), len(at))
            if undefined.any():
                state = self.model.states[at.state[undefined.argmax()]]
                raise InputError(f"method {self.rule.name} divides by 0 on a step from state {state}.")
        return [x if isinstance(x, np.ndarray) and x.ndim else filled(len(at), ONE * x) for x in found]

    def advanced(self, at: Situations, edges: Indices) -> Situations:
        """The situations after the edges are taken, unless the time limit strikes."""
        after, carries = self.without_past(self.model.edges.destination[edges]), self.model.carries[edges]
        for name, new in zip(self.traces, self.values(list(self.traces.values()), at, edges), strict=True):
            after.traces[name][carries] = new[carries][:, None] if new.ndim < after.traces[name].ndim else new[carries]
        after.previous[carries] = edges[carries]
        return after

    def increments(self, at: Situations, edges: Indices) -> Block:
        """B = Σ coefficient · direction · readingᵀ for each step, along the first of three axes."""
        known = dict(zip(self.held, self.values(list(self.held.values()), at, edges), strict=True))
        count, terms = len(at), []
        for term in self.linear.increments:
            (factor,) = evaluate([term.coefficient.node], known.__getitem__, known)
            factor = factor if np.ndim(factor) else filled(count, factor)
            columns = slice(self.width, None) if term.column is None else self.places[term.column]
            reading = factor[:, None] if term.reading is None else factor[:, None] * known[term.reading]
            if term.direction is None:
                direction = Block.identity(self.width_of(term.row))
            else:
                direction = Block.of(known[term.direction][:, :, None])
            terms.append((self.places[term.row], columns, Block.of(reading[:, None, :]) * direction))
        common = math.lcm(*(block.denominator for *_, block in terms))
        total = filled((count, self.width, self.width + 1), 0)
        for rows, columns, block in terms:
            total[:, rows, columns] += block.numerators * (common // block.denominator)
        return Block(total, common)
