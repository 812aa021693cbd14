"""An estimate of the largest step from simulation, for traces that take too many values to list. It proves nothing.

The mean square is carried by rare runs, which independent runs would miss. So a population follows the difference
between two starts, and is resampled in proportion to its square. The mean of those squares is the growth.
"""

import numpy as np

from theorems.linalg.numbers.arrays import Floats, Indices, Mask, to_float, to_floats
from theorems.methods.evaluation import ON_FLOATS, Values, evaluate
from theorems.methods.expression import Node, in_order
from theorems.methods.step_table import ENDS, NO_EDGE
from theorems.model.clock import successor
from theorems.runs.stepping import Situations, Stepper
from theorems.runs.unfolding import FirstSteps

_RUNS, _STEPS, _WARM_UP, _RESAMPLED_EVERY = 400, 800, 200, 2
_FEWEST_RUNS, _ENTRIES_AT_ONCE = 50, 4000
"""With many weights and traces there are fewer runs, which hold about this many entries together."""
_GRID = 5
"""How many step sizes are tried at once."""
_GROWTH = 1.0
"""A step counts as unstable if the logarithm of the mean square rises by this much after the warm-up."""
MAX_ENTRIES = 400
"""In the weights and traces together."""


def estimated_step(stepper: Stepper, first: FirstSteps, basis: Floats) -> float | None:
    """To two digits, or to one with the fewest runs. None if no step seems stable, or past the limit.

    The columns of `basis` span the differences.
    """
    if (entries := stepper.width + sum(map(stepper.width_of, stepper.traces))) > MAX_ENTRIES:
        return None
    runs = min(max(_ENTRIES_AT_ONCE // entries, _FEWEST_RUNS), _RUNS)
    with np.errstate(all="ignore"):
        return _boundary(_Population(stepper, first, basis, runs), 1 if runs == _FEWEST_RUNS else 2)


def _boundary(population: "_Population", refinements: int) -> float | None:
    """Move a grid of steps, each 4 times the last, until it holds the boundary. Then refine it."""
    high = 16 / (to_floats(population.model.features) ** 2).sum(axis=1).mean()
    for _ in range(4):
        if not 0 < high < np.inf:
            return None
        steps = high * 4.0 ** np.arange(-_GRID, 0)
        stable = population.seem_stable(steps)
        if stable.any() and not stable[-1]:
            break
        high *= 4.0 ** (_GRID - 1 if stable[-1] else 1 - _GRID)
    else:
        return None
    low, ratio = steps[stable].max(), 4.0
    for _ in range(refinements):
        ratio **= 1 / (_GRID + 1)
        steps = low * ratio ** np.arange(1, _GRID + 1)
        low = steps[population.seem_stable(steps)].max(initial=low)
    return float(f"{low:.{refinements}g}")


class _Population:
    """Runs in floats, `runs` of them for each step size, which follow y′ = (I + αH) y."""

    def __init__(self, stepper: Stepper, first: FirstSteps, basis: Floats, runs: int) -> None:
        self.runs = runs
        self.stepper, self.model, self.first, self.basis = stepper, stepper.model, first, basis
        self.random = np.random.default_rng(0)
        self.table = stepper.steps.table.converted(lambda name, column: column if name in ENDS else to_floats(column))
        edges = self.model.edges
        self.order = np.argsort(edges.source, kind="stable")
        self.cumulative = np.cumsum(to_floats(edges.probability)[self.order])
        self.ends = np.cumsum(np.bincount(edges.source, minlength=self.model.size))
        self.before = np.append(0, self.cumulative)[np.append(0, self.ends[:-1])]
        self.starts = np.cumsum(to_floats(self.model.start))[:-1] if self.model.start is not None else np.zeros(0)
        self.nodes = [*stepper.traces.values(), *stepper.held.values()]
        self.terms = [term for term in stepper.linear.increments if term.column is not None]
        self.constants = self._constants([*self.nodes, *(term.coefficient.node for term in self.terms)])

    def _constants(self, roots: list[Node]) -> dict[Node, Values]:
        """The leaves that are the same on every step, in floats."""
        leaves = [node for node in in_order(roots) if not node.arguments]
        exact = {x: x.value if x.operation == "constant" else self.stepper.scalar(x) for x in leaves}
        return {leaf: to_float(value) for leaf, value in exact.items() if value is not None}

    def seem_stable(self, steps: Floats) -> Mask:
        """For each step size, whether the mean square of y seems not to grow."""
        count, sizes, growth = len(steps) * self.runs, steps.repeat(self.runs)[:, None], np.zeros(len(steps))
        states, times, chances = self.first
        chosen = self.random.choice(len(states), count, p=chances / chances.sum())
        at, times = self.stepper.without_past(states[chosen]), times[chosen]
        at = Situations(at.state, at.previous, {name: np.zeros(x.shape) for name, x in at.traces.items()})
        differences = self.random.standard_normal((count, self.basis.shape[1])) @ self.basis.T
        for step in range(1, _STEPS + 1):
            at, times, change = self._stepped(at, times, differences)
            differences = differences + sizes * change
            if step % _RESAMPLED_EVERY:
                continue
            squares = np.nan_to_num(np.einsum("ij,ij->i", differences, differences), nan=1e200).clip(1e-200, 1e200)
            totals = squares.reshape(-1, self.runs).sum(axis=1)
            if step > _WARM_UP:
                growth += np.log(totals / self.runs)
            # Systematic resampling: evenly spaced marks fall on the runs in proportion to their squares.
            marks = (np.arange(count) + self.random.random()) / self.runs
            kept = np.cumsum(squares / totals.repeat(self.runs)).searchsorted(marks).clip(max=count - 1)
            at, times, differences = at[kept], times[kept], (differences / np.sqrt(squares)[:, None])[kept]
        return growth < _GROWTH

    def _stepped(self, at: Situations, times: Indices, differences: Floats) -> tuple[Situations, Indices, Floats]:
        """The next situations and times, and H times the differences."""
        stepper, model = self.stepper, self.model
        places = self.cumulative.searchsorted(self.before[at.state] + self.random.random(len(at)), side="right")
        edges = self.order[np.minimum(places, self.ends[at.state] - 1)]

        def leaf(node: Node) -> Values:
            if node.operation == "trace":
                return at.traces[node.value]
            return self.table.read(node, edges, at.previous, at.state)

        values = evaluate(self.nodes, leaf, dict(self.constants), ON_FLOATS)
        held = dict(zip(stepper.held, values[len(stepper.traces) :], strict=True)) | self.constants
        change = np.zeros_like(differences)
        for term in self.terms:
            assert term.column is not None
            (factor,) = evaluate([term.coefficient.node], held.__getitem__, held, ON_FLOATS)
            read = differences[:, stepper.places[term.column]]
            read = read if term.reading is None else np.einsum("ij,ij->i", read, held[term.reading])[:, None]
            direction = 1 if term.direction is None else held[term.direction]
            change[:, stepper.places[term.row]] += np.reshape(factor, (-1, 1)) * read * direction
        states = model.edges.destination[edges]
        times, carries, struck = successor(times, model.carries[edges], model.time_limit or 0)
        if model.time_limit is not None:
            states[struck] = self.starts.searchsorted(self.random.random(struck.sum()), side="right")
        traces = {name: np.empty_like(old) for name, old in at.traces.items()}
        for own, new in zip(traces.values(), values, strict=False):
            own.T[...], own[~carries] = np.transpose(new), 0
        return Situations(states, np.where(carries, edges, NO_EDGE), traces), times, change
