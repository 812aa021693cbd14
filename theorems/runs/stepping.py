"""One step of any rule that is linear in its weights, in exact numbers, from many situations at once.

Whatever its traces do, such a rule has x′ = x + α B (x, 1), where B depends on the step and the traces.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import ONE, Indices, Numbers, filled, nonzero
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.spaces import RowSpace, row_space
from theorems.methods.evaluation import divides_by_zero, evaluate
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

    def __getitem__(self, rows: Any) -> "Situations":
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
        self.width = 0
        for name in program.weights:
            self.places[name] = slice(self.width, self.width + self.width_of(name))
            self.width += self.width_of(name)

    def width_of(self, name: str) -> int:
        return self.model.feature_count if self.program.shapes[name] == "vector" else 1

    def _linear_in_the_weights(self) -> tuple[dict[Node, Node], LinearRule]:
        """Each part that is free of the weights is held as a leaf, so that it need not be linear in anything."""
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
        shapes = {name: (self.width_of(name),) * (self.program.shapes[name] == "vector") for name in self.traces}
        traces = {name: filled((len(states), *shape)) for name, shape in shapes.items()}
        return Situations(states, np.full(len(states), NO_EDGE), traces)

    def scalar(self, leaf: Node) -> Any:
        """The value of a leaf that is the same on every step, and otherwise None."""
        if leaf.operation == "parameter":
            return self.rule.parameters[leaf.value]
        return self.steps.average_reward() if leaf is attribute("average_reward") else None

    def values(self, nodes: Sequence[Node], at: Situations, edges: Indices | None = None) -> list[Numbers]:
        """Each with a row for each situation, and the edge taken from it."""

        def leaf(node: Node) -> Any:
            if node.operation == "trace":
                return at.traces[node.value]
            value = self.scalar(node)
            return self.steps.table.read(node, edges, at.previous, at.state) if value is None else value

        known: dict[Node, Any] = {}
        found = evaluate(nodes, leaf, known)
        if edges is not None and (fault := divides_by_zero(nodes)) is not None:
            undefined = np.broadcast_to(nonzero(np.asarray(evaluate([fault], leaf, known)[0], dtype=object)), len(at))
            if undefined.any():
                state = self.model.states[at.state[undefined.argmax()]]
                raise InputError(f"method {self.rule.name} divides by 0 on a step from state {state}.")
        return [x if isinstance(x, np.ndarray) and x.ndim else filled(len(at), ONE * x) for x in found]

    def advanced(self, at: Situations, edges: Indices) -> Situations:
        """After the edges, unless the time limit strikes."""
        after, carries = self.without_past(self.model.edges.destination[edges]), self.model.carries[edges]
        for name, new in zip(self.traces, self.values(list(self.traces.values()), at, edges), strict=True):
            after.traces[name][carries] = new[carries][:, None] if new.ndim < after.traces[name].ndim else new[carries]
        after.previous[carries] = edges[carries]
        return after

    def increments(self, at: Situations, edges: Indices) -> tuple[Block, RowSpace]:
        """B for each step, and the product over the weights of the spans of the vectors that B is built from."""
        known = dict(zip(self.held, self.values(list(self.held.values()), at, edges), strict=True))
        count, terms = len(at), []
        directions = [filled((0, self.width))]
        for term in self.linear.increments:
            (factor,) = evaluate([term.coefficient.node], known.__getitem__, known)
            factor = factor if np.ndim(factor) else filled(count, factor)
            rows = self.places[term.row]
            columns = slice(self.width, None) if term.column is None else self.places[term.column]
            reading = factor[:, None] if term.reading is None else factor[:, None] * known[term.reading]
            if term.direction is None:
                identity = Block.identity(self.width_of(term.row))
                block = Block.of(reading[:, None, :]) * identity
                spanning = identity.values() if nonzero(factor).any() else identity.values()[:0]
            else:
                block = Block.of(known[term.direction][:, :, None]) * Block.of(reading[:, None, :])
                spanning = known[term.direction][nonzero(factor)]
            terms.append((rows, columns, block))
            directions.append(filled((len(spanning), self.width)))
            directions[-1][:, rows] = spanning
        common = int(np.lcm.reduce(np.array([1, *(block.denominator for *_, block in terms)], dtype=object)))
        total = filled((count, self.width, self.width + 1), 0)
        for rows, columns, block in terms:
            total[:, rows, columns] += block.numerators * (common // block.denominator)
        return Block(total, common), row_space(np.vstack(directions))
