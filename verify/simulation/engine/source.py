"""The Python source of a recipe's loop. It runs as it stands on fractions and long floats, and compiled on float64.

The source is written from the expressions alone. Nothing that a user typed goes into it: names become row numbers, and
numbers are passed in. So all the settings of one method share one compiled loop.

Memory is a table with a row for each vector or scalar, and as many rows as features for a square block of C.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass

from theorems.methods.evaluation import divides_by_zero
from theorems.methods.expression import STEP_SIZE, TIME, Node, constant, in_order
from theorems.methods.step_fields import NO_PAST, QUANTITIES
from theorems.methods.step_table import COLUMNS, ENDS
from verify.simulation.engine.method import BATCH, BOUND, FORGETS, Recipe

FRESH = 1 << 31
"""Added to an edge of a path if that step has no past."""
PEAK = 0
"""The row of the largest entry that a trace has had."""
_IN_REGISTERS_UP_TO = 4

_FORMULAS = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "divide": "{0} / {1} if {1} else zero",
    "minimum": "min({0}, {1})",
    "maximum": "max({0}, {1})",
    "absolute": "abs({0})",
    "less": "one if {0} < {1} else zero",
    "equal": "one if {0} == {1} else zero",
    "modulo": "one * (int({0}) % int({1}))",
    "where": "{1} if {0} else {2}",
}
_PLACES = {"edge": "edge", "state": "source[edge]", "next": "reached[edge]"}

Lines = list[str]


@dataclass(frozen=True, eq=False)
class Loop:
    """advance(path, first, count, step_sizes, taken, depth, numbers, memory, *columns) takes `count` steps along
    path[first], path[first + 1], ..., after `taken` earlier steps. It reads up to depth + 1 edges before those.
    It returns −1, or stops and returns the number of the step that divides by 0. A step of a batch takes many edges.
    """

    source: str
    numbers: list[Node]
    columns: list[str]


class Layout:
    """The row of each leaf, and the first row of each square block."""

    def __init__(self, recipe: Recipe, width: int) -> None:
        factors = [node for pairs in recipe.squares.values() for pair in pairs for node in pair if node is not None]
        self.factors = {Node("updated", value=(at,), vector=True): x for at, x in enumerate(factors)}
        """Room for the vectors of the outer products."""
        leaves = [*recipe.traces, *recipe.shown, *recipe.estimates, *recipe.sums, *self.factors]
        self.rows = {leaf: row for row, leaf in enumerate(leaves, PEAK + 1)}
        self.squares = {key: len(leaves) + 1 + at * width for at, key in enumerate(recipe.squares)}
        self.height = len(leaves) + 1 + len(self.squares) * width


def loop(recipe: Recipe, truncated: bool, width: int | None, harmonic: bool = False) -> Loop:
    """Given the `width`, a compiler can unroll the loops over features; a few features get a variable each.

    A `harmonic` loop takes the step sizes a/b, a/(b + 1), ..., and is given only a and b.
    """
    return _Writer(recipe, truncated, width, harmonic).loop()


def _column(field: Node) -> str:
    """The column of the step table that a field is read from."""
    return field.value[0]


def _indented(lines: Iterable[str]) -> Lines:
    return [f"    {line}" for line in lines]


class _Writer:
    """Writes the loop. Each node of the recipe has a variable, and row r of memory is `mr`, or `mr_i` when unrolled.

    A vector's variable holds one entry at a time, so a step allocates nothing.
    """

    def __init__(self, recipe: Recipe, truncated: bool, width: int | None, harmonic: bool) -> None:
        self.recipe, self.truncated, self.width, self.harmonic = recipe, truncated, width, harmonic
        self.layout = Layout(recipe, 0)
        self.unrolled = width is not None and width <= _IN_REGISTERS_UP_TO
        self.undefined = divides_by_zero(recipe.roots)
        self.names = {constant(0): "zero", constant(1): "one", STEP_SIZE: "step_size"}
        self.names |= {BOUND: "bound", FORGETS: "forgets"}
        nodes = in_order([*recipe.roots, *filter(None, [self.undefined])])
        self.names = {node: f"v{at}" for at, node in enumerate(nodes)} | self.names
        self.numbers = [node for node in self.names if node.operation in ("constant", "parameter")]
        self.fields = [node for node in nodes if node.operation == "field"]

    def each(self, index: str, body: Callable[[str], Lines]) -> Lines:
        """The lines of `body` for each feature, as a loop over `index` or written out."""
        if self.unrolled:
            return [line for at in range(self.width or 0) for line in body(str(at))]
        return [f"for {index} in range(width):", *_indented(body(index))]

    def entry(self, row: Hashable, index: str) -> str:
        """The code for one entry of a row of memory."""
        return f"m{row}_{index}" if self.unrolled else f"m{row}[{index}]"

    def cell(self, leaf: Node, index: str = "") -> str:
        """The code for a scalar in memory, or for one entry of a vector."""
        row = self.layout.rows[leaf]
        return self.entry(row, index) if leaf.vector else f"m{row}"

    def loop(self) -> Loop:
        rows = self.layout.rows
        read = {_column(field) for field in self.fields} | {*ENDS}
        columns = [name for name in COLUMNS if name in read]
        vectors = {str(row): str(row) for leaf, row in rows.items() if leaf.vector}
        stored = self._in_variables(vectors)
        body = [
            f"width = {self.width or 'len(memory[0])'}",
            *(f"{self.names[node]} = numbers[{at}]" for at, node in enumerate(self.numbers)),
            *(f"m{row} = memory[{row}]" for row in vectors if not self.unrolled),
            *(f"{variable} = {place}" for variable, place in stored),
            "for offset in range(count):",
            *_indented(self._step()),
            *(f"{place} = {variable}" for variable, place in stored),
            "return -1",
        ]
        head = f"def advance(path, first, count, step_sizes, taken, depth, numbers, memory, {', '.join(columns)}):"
        return Loop("\n".join([head, *_indented(body), ""]), self.numbers, columns)

    def _in_variables(self, vectors: Mapping[str, str]) -> list[tuple[str, str]]:
        """The parts of memory that live in variables while the loop runs, each with its place in memory."""
        rows = self.layout.rows
        stored = [("peak", f"memory[{PEAK}][0]")]
        stored += [(f"m{row}", f"memory[{row}][0]") for leaf, row in rows.items() if not leaf.vector]
        if self.unrolled:
            features, blocks = range(self.width or 0), range(len(self.recipe.squares))
            vectors = {**vectors, **{f"s{k}_{i}": self._square_row(k, str(i)) for k in blocks for i in features}}
            stored += [(self.entry(x, str(i)), f"memory[{row}][{i}]") for x, row in vectors.items() for i in features]
        return stored

    def _step(self) -> Lines:
        """The body of the loop. It takes step number taken + offset + 1 of the run."""
        recipe = self.recipe
        size = "step_sizes[0] / (step_sizes[1] + offset)" if self.harmonic else "step_sizes[offset]"
        step = ["position = first + offset", f"step_size = {size}"]
        if TIME in self.names:
            step.append(f"{self.names[TIME]} = one * (taken + offset + 1)")
        if recipe.sums:
            return [*step, *self._batch(), *self._projection()]
        if self.truncated and recipe.traces:
            # Eq. 26 of Yu (2010) is the same recursion, started afresh `depth` steps ago.
            again = [*self._arrival("moment"), *self._update(recipe.traces)]
            restart = [*self._cleared(), "for moment in range(position - depth, position):", *_indented(again)]
            step += ["if depth < taken + offset:", *_indented(restart)]
        outputs = {**recipe.traces, **recipe.shown, **recipe.estimates, **self.layout.factors}
        step += [*self._arrival("position"), *self._update(outputs, whole=True), *self._squares(), *self._projection()]
        return step

    def _batch(self) -> Lines:
        """Adds up the changes that the transitions of a batch would make, and then moves the weights."""
        recipe, size = self.recipe, f"int({self.names[BATCH]})"
        each = [*self._arrival("position"), *self._update({**recipe.traces, **recipe.shown, **recipe.sums}, whole=True)]
        return [
            f"for position in range(first + offset * {size}, first + (offset + 1) * {size}):",
            *_indented(each),
            *self._update({**recipe.estimates, **dict.fromkeys(recipe.sums, constant(0))}),
        ]

    def _cleared(self) -> Lines:
        """Sets the traces to 0."""
        traces = [leaf for leaf in self.recipe.traces if leaf not in self.recipe.given]
        vectors = [leaf for leaf in traces if leaf.vector]
        lines = [f"{self.cell(leaf)} = zero" for leaf in traces if not leaf.vector]
        return lines + (self.each("i", lambda i: [f"{self.cell(x, i)} = zero" for x in vectors]) if vectors else [])

    def _arrival(self, position: str) -> Lines:
        """Reads an edge of the path, and the fields of the one before. With no past, it clears the traces."""
        past = [field for field in self.fields if "previous" in field.reads]
        fresh = [f"{self.names[field]} = {self.names[constant(NO_PAST[field.value[0]])]}" for field in past]
        before = f"path[unsigned({position} - 1)] & {FRESH - 1}"
        usual = [f"{self.names[field]} = {_column(field)}[{before}]" for field in past]
        return [
            f"marked = path[unsigned({position})]",
            f"edge = marked & {FRESH - 1}",
            f"if marked >= {FRESH}:",
            *_indented([*self._cleared(), *fresh] or ["pass"]),
            *(["else:", *_indented(usual)] if usual else []),
        ]

    def _update(self, outputs: Mapping[Node, Node], whole: bool = False) -> Lines:
        """Computes the outputs, and stores them. A `whole` step also stops at a division by 0, and notes the peak.

        Inner products get a loop over the features for each depth of nesting. One last loop stores the vectors.
        """
        undefined = [self.undefined] if whole and self.undefined else []
        lines = self._scalars(in_order([*outputs.values(), *undefined]))
        if undefined:
            lines += [f"if {self.names[undefined[0]]}:", "    return offset"]
        return lines + self._stores(outputs, self.recipe.traces if whole else {})

    def _scalars(self, nodes: list[Node]) -> Lines:
        """Reads the fields among the nodes, and computes every scalar."""
        lines: Lines = []
        depths: dict[Node, int] = {}
        for node in nodes:
            depths[node] = max((depths[part] for part in node.arguments), default=0) + (node.operation == "dot")
            if node.operation == "field" and "previous" not in node.reads:
                place = 0 if QUANTITIES[_column(node)].per == "model" else _PLACES[node.value[1]]
                variable = f"{self.names[node]}_row" if node.vector else self.names[node]
                lines.append(f"{variable} = {_column(node)}[{place}]")
        for depth in range(max(depths.values()) + 1):
            scalars = [node for node in nodes if depths[node] == depth and not node.vector]
            if products := [node for node in scalars if node.operation == "dot"]:
                lines += self._inner_products(products)
            lines += [line for node in scalars if node.operation != "dot" for line in self._defined(node)]
        return lines

    def _stores(self, outputs: Mapping[Node, Node], traces: Mapping[Node, Node]) -> Lines:
        """Writes the outputs to memory. The peak is that of the vector `traces`, or of all if none is a vector."""
        lines: Lines = []
        watched = [leaf for leaf in traces if leaf.vector] or list(traces)

        def stores(vector: bool, index: str = "") -> Lines:
            own = {leaf: self.names[node] for leaf, node in outputs.items() if leaf.vector == vector}
            peaks = [f"peak = max(peak, abs({name}))" for leaf, name in own.items() if leaf in watched]
            return [*(f"{self.cell(leaf, index)} = {name}" for leaf, name in own.items()), *peaks]

        if vectors := [node for leaf, node in outputs.items() if leaf.vector]:
            lines += self.each("i", lambda i: [*self._entries(vectors, i), *stores(True, i)])
        return lines + stores(False)

    def _inner_products(self, products: list[Node]) -> Lines:
        factors = [part for node in products for part in node.arguments]
        sums = ["{0} = {0} + {1} * {2}".format(*(self.names[x] for x in (node, *node.arguments))) for node in products]
        zeros = [f"{self.names[node]} = zero" for node in products]
        return zeros + self.each("i", lambda i: [*self._entries(factors, i), *sums])

    def _entries(self, roots: list[Node], index: str) -> Lines:
        """One entry of some vectors. The scalars in them are already known."""
        nodes, needed = in_order(roots), set(roots)
        for node in reversed(nodes):
            needed.update(node.arguments if node.vector and node in needed else ())
        return [line for node in nodes if node.vector and node in needed for line in self._defined(node, index)]

    def _defined(self, node: Node, index: str = "") -> Lines:
        """Gives a node's variable its value, unless it has that already, as a number or a scalar field does."""
        name = self.names[node]
        if node.arguments:
            return [f"{name} = {_FORMULAS[node.operation].format(*(self.names[part] for part in node.arguments))}"]
        if node.operation in ("trace", "weight"):
            return [f"{name} = {self.cell(node, index)}"]
        return [f"{name} = {name}_row[{index}]"] if node.vector else []

    def _square_row(self, block: int, index: str) -> str:
        return f"{self.layout.height} + {block} * width + {index}"

    def _squares(self) -> Lines:
        """C = (1 − α)C + α Σ xyᵀ for each square block. A clip bounds each entry of the sum."""
        blocks = [line for block in enumerate(self.recipe.squares.values()) for line in self._square(*block)]
        return ["kept = one - forgets * step_size", *blocks] if blocks else []

    def _square(self, block: int, pairs: list[tuple[Node | None, Node]]) -> Lines:
        room, clipped = {node: leaf for leaf, node in self.layout.factors.items()}, self.recipe.clipped

        def entry(i: str, j: str) -> Lines:
            terms = [
                f"g{at} * {self.cell(room[y], j)}" if x else f"(g{at} if {i} == {j} else zero)"
                for at, (x, y) in enumerate(pairs)
            ]
            total, cell = " + ".join(terms) or "zero", self.entry(f"s{block}_{i}", j)
            if clipped:
                total = f"step_size * min(max({total}, -bound), bound)"
            return [f"{cell} = kept * {cell} + {total}"]

        def row(i: str) -> Lines:
            # Without a clip the step size can go into the row's factor, once.
            factor = "" if clipped else "step_size * "
            gains = [f"g{at} = {factor}{self.cell(room[x or y], i)}" for at, (x, y) in enumerate(pairs)]
            view = [] if self.unrolled else [f"ms{block}_{i} = memory[{self._square_row(block, i)}]"]
            lines = [*view, *self.each("j", lambda j: entry(i, j))]
            if not self.unrolled:
                # In a plain sum, sparse features leave most rows as they are.
                changes = " or ".join(["forgets", *(f"g{at}" for at in range(len(pairs)))])
                lines = [f"if {changes}:", *_indented(lines)]
            return [*gains, *lines]

        return self.each("i", row)

    def _projection(self) -> Lines:
        """θ = θ / max(1, |θ|/radius), the projection onto a ball (Yu 2010, eq. 38)."""
        if (theta := self.recipe.projected) is None:
            return []
        shrunk = self.each("i", lambda i: ["{0} = {0} / shrinking".format(self.cell(theta, i))])
        return [
            "square = zero",
            *self.each("i", lambda i: [f"square = square + ({self.cell(theta, i)} / bound) ** 2"]),
            "if square > one:",
            *_indented(["shrinking = square ** 0.5", *shrunk]),
        ]
