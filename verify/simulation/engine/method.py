"""A rule in the form in which it is run, and the recipe for one step of it.

The iterative form is the rule's own program. The least-squares form of a linear rule keeps the same traces, and in
place of x′ = x + α(Hx + h) it averages [C b] = (1 − α)[C b] + α[H h]. For the rule of Yu (2010) that is eqs. 9 and 10.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

from theorems.linalg.numbers.arrays import ZERO, Number
from theorems.methods.expression import STEP_SIZE, Node, Operation, attribute, constant
from theorems.methods.library.variants import whole_ratio_form
from theorems.methods.linear import linear_rule
from theorems.methods.rule import Rule, ratio_looks_ahead
from theorems.methods.tracing import Program
from theorems.methods.variants import ratio_outside, rewriter, rewritten, vector_traces, with_trace_renamed
from theorems.model.constraint import Ball, Box, Constraint

BOUND, BATCH = Node("parameter", value=("bound",)), Node("parameter", value=("batch",))
LOWER_BOUND = Node("parameter", value=("lower bound",))
FORGETS = Node("parameter", value=("forgets",))
"""1, or 0 where [C b] is only summed. It is a number so that both forms share one compiled loop."""
GRAM = ("gram",)
"""The key of the square block that averages φφᵀ."""
ELIGIBILITY = "e"
"""What Yu calls the vector trace, and so its key for the rules of her papers."""


@dataclass(frozen=True, eq=False)
class Recipe:
    """The new value of everything in memory, under the leaf that stands for its old value."""

    traces: Mapping[Node, Node]
    estimates: Mapping[Node, Node]
    shown: Mapping[Node, Node] = field(default_factory=dict)
    """What a step works out and no later step reads, such as the emphasis."""
    squares: Mapping[Hashable, list[tuple[Node | None, Node]]] = field(default_factory=dict)
    """Square blocks of C, each averaging a sum of outer products. With no first factor, a multiple of the identity."""
    clipped: bool = False
    """Whether each entry of an increment of [C b] is held between −BOUND and BOUND."""
    projected: Node | None = None
    """The weight that is projected onto the ball of radius BOUND after each step."""
    given: tuple[Node, ...] = ()
    """Traces that a step with no past leaves as they are."""
    sums: Mapping[Node, Node] = field(default_factory=dict)
    """For a batch: what each of its transitions does to the sums of the changes, which the estimates then read."""

    @property
    def roots(self) -> list[Node]:
        factors = [node for pairs in self.squares.values() for pair in pairs for node in pair if node is not None]
        return [*self.traces.values(), *self.estimates.values(), *self.shown.values(), *self.sums.values(), *factors]

    def changed(self, changes: Mapping[Node, Node]) -> "Recipe":
        new = rewriter(self.roots, changes)
        traces, estimates, shown = (
            {leaf: new(node) for leaf, node in part.items()} for part in (self.traces, self.estimates, self.shown)
        )
        squares = {key: [(x and new(x), new(y)) for x, y in pairs] for key, pairs in self.squares.items()}
        return replace(self, traces=traces, estimates=estimates, shown=shown, squares=squares)

    def with_given(self, traces: list[Node]) -> "Recipe":
        """For a first step on which some traces are not computed, but stand in memory."""
        return replace(self.changed({self.traces[leaf]: leaf for leaf in traces}), given=tuple(traces))


@dataclass(frozen=True, eq=False)
class Method:
    """A rule's program, and what is changed about the way in which it is run."""

    rule: Rule
    program: Program
    least_squares: bool = False
    depth: int | None = None
    """Traces keep only what entered them in this many earlier steps (Yu 2010, eq. 26)."""
    clip: Number | None = None
    """For least squares, a bound on each entry of [H h] (her Remark 3.4)."""
    within: Constraint | None = None
    """For the iterative form, the set onto which θ is projected (her eq. 38)."""
    batch: int | None = None
    """For the iterative form, how many independent transitions each step averages its change over."""
    fitted: bool = False
    """For least squares, whether θ follows LSPE(λ), for which the Gram matrix of the features is averaged too."""
    summed: bool = False
    """For least squares, whether a step is [C b] += α[H h]. With α = 1/n, that gives the plain average of n steps."""

    @property
    def draws(self) -> int:
        """The transitions in one step."""
        return self.batch or 1

    def widths(self, features: int) -> dict[str, int]:
        """The number of entries of each weight."""
        return {name: features if self.program.shapes[name] == "vector" else 1 for name in self.program.weights}

    def size(self, features: int) -> int:
        """The number of weights."""
        return sum(self.widths(features).values())

    def work(self, features: int) -> int:
        """About the multiplications in one step."""
        traces = features * max(len(self.program.traces), 1) * (1 + (self.depth or 0))
        return self.draws * (traces + self.size(features) * (self.size(features) if self.least_squares else 3))

    @cached_property
    def recipe(self) -> Recipe:
        program = self.program
        traces = {program.before(name): node for name, node in program.traces.items()}
        shown = {Node("updated", value=name, vector=node.vector): node for name, node in program.shown.items()}
        if self.least_squares:
            return self._averaging(Recipe(traces, {}, clipped=self.clip is not None))
        weights = {program.before(name): node for name, node in program.weights.items()}
        theta = next(iter(weights))
        recipe = Recipe(traces, weights, shown, projected=theta if isinstance(self.within, Ball) else None)
        recipe = recipe if self.batch is None else _in_batches(recipe)
        if isinstance(self.within, Box):
            held = Node("minimum", (Node("maximum", (recipe.estimates[theta], LOWER_BOUND)), BOUND))
            return replace(recipe, estimates={**recipe.estimates, theta: held})
        return recipe

    def bound(self, leaf: Node) -> Number:
        """The value of BOUND or LOWER_BOUND."""
        if isinstance(self.within, Box):
            return self.within.high if leaf is BOUND else self.within.low
        return self.within.radius if self.within else self.clip or ZERO

    def _averaging(self, recipe: Recipe) -> Recipe:
        """Adds [C b] = (1 − α)[C b] + α[H h]. A block has the key (row, column), with the column None for b."""
        rule, estimates = linear_rule(self.program), {}
        squares: dict[Hashable, list[tuple[Node | None, Node]]] = {}
        readings: dict[Hashable, dict[Node | None, list[Node]]] = defaultdict(lambda: defaultdict(list))
        for term in rule.increments:
            factors = [node for node in (term.coefficient.node, term.scale, term.reading) if node is not None]
            readings[term.row, term.column][term.direction].append(_joined("multiply", factors))
        for row, tall in rule.weights.items():
            for column, wide in [*rule.weights.items(), (None, False)]:
                pairs = [(direction, _joined("add", terms)) for direction, terms in readings[row, column].items()]
                if tall and wide:
                    squares[row, column] = pairs
                    continue
                total = _joined("add", [Node("multiply", (x or constant(1), y)) for x, y in pairs] or [constant(0)])
                if recipe.clipped:
                    total = Node("minimum", (Node("maximum", (total, Node("subtract", (constant(0), BOUND)))), BOUND))
                old = Node("weight", value=(row, column), vector=tall or wide)
                kept = Node("multiply", (Node("subtract", (constant(1), Node("multiply", (FORGETS, STEP_SIZE)))), old))
                estimates[old] = Node("add", (kept, Node("multiply", (STEP_SIZE, total))))
        if self.fitted:
            features = attribute("features")
            weighted = Node("multiply", (attribute("interest"), features)) if self.rule.by_interest else features
            squares[GRAM] = [(weighted, features)]
        updated = {Node("updated", value=x.value, vector=x.vector): node for x, node in recipe.traces.items()}
        return replace(recipe, estimates=estimates, squares=squares).changed(updated)


def _in_batches(recipe: Recipe) -> Recipe:
    """x′ = x + (1/B) Σ (x′ᵢ − x), where x′ᵢ is what transition i alone would make of the weights."""
    estimates, sums = {}, {}
    for weight, new in recipe.estimates.items():
        total = Node("weight", value=("sum", weight.value), vector=weight.vector)
        sums[total] = Node("add", (total, Node("subtract", (new, weight))))
        estimates[weight] = Node("add", (weight, Node("divide", (total, BATCH))))
    return replace(recipe, estimates=estimates, sums=sums)


def _joined(operation: Operation, nodes: Iterable[Node]) -> Node:
    return reduce(lambda left, right: Node(operation, (left, right)), nodes)


def program_for(rule: Rule, form: str, criterion: str, convention: str | None = None) -> Program:
    """The rule in a convention for ρ: "yu", "sutton" (inside the trace) or "outside".

    By default the rules of Yu's papers are written as she writes them, and the others as they stand.
    """
    convention = convention or ("yu" if rule.least_squares else None)
    written = (convention in ("sutton", "outside") and whole_ratio_form(rule)) or rule
    program = written.program(ratio_looks_ahead(form))
    program = rewritten(program, {} if criterion == "average" else {attribute("average_reward"): constant(0)})
    if convention in ("yu", "outside"):
        program = ratio_outside(program)
    return as_yu_names_it(program, rule)


def as_yu_names_it(program: Program, rule: Rule) -> Program:
    """For the rules of her papers, the program with its vector trace called e."""
    return with_trace_renamed(program, vector_traces(program)[0], ELIGIBILITY) if rule.least_squares else program
