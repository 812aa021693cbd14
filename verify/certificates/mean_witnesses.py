"""The solutions that let the checker derive a rule's mean by multiplying back.

The checker states the systems, and they are solved here. C and b come from `theorems`, by another route.
"""

from fractions import Fraction

import numpy as np
from flint import fmpq

from theorems.errors import InputError
from theorems.linalg.arithmetic import EXACT
from theorems.linalg.numbers.arrays import vector
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.spaces import row_space
from theorems.linalg.solve.sparse import Sparse
from theorems.linalg.spectra.radius import contracts
from theorems.mean.dynamics import MeanDynamics
from theorems.mean.method import MethodMean
from theorems.mean.witnesses import contracted_weights
from verify.certificates import checker
from verify.certificates.encoding import JsonObject, array, written
from verify.certificates.method_witnesses import method_witnesses


def mean_witnesses(
    method: JsonObject, read: checker.Model, found: MethodMean, solutions: list[JsonObject]
) -> JsonObject:
    """All that a certificate says of one method's mean. What it needs is added to the shared `solutions`."""
    node = checker.Node(method, "method", {})
    mean = checker.Mean(checker.Rule(node["rule"]), read.for_method(node)[0])
    verdict, rows = found.dynamics.stability.verdict, mean.directions()
    directions, dynamics = _on_span_of(rows, found)
    # The checker needs no search for W if the span that it reads off the rule has the same verdict, and settles it.
    # But only W can show that a method never updates.
    entered = not (dynamics.stability.verdict == verdict and mean.settles(verdict))
    entered = entered or (found.dynamics.space.rank == 0 and dynamics.space.rank > 0)
    if entered:
        directions, dynamics = _on_span_of(mean.entered(dynamics.space.rank), found)
    if dynamics.stability.verdict != verdict:
        raise InputError(f"it is {verdict}, but {dynamics.stability.verdict} on the directions that the checker finds")
    return {"solutions": _solved(mean, solutions), "entered": entered, **method_witnesses(dynamics, directions)}


def _on_span_of(rows: checker.Matrix, found: MethodMean) -> tuple[Block, MeanDynamics]:
    """The rows as a block, and the mean update on their span."""
    directions = Block(np.array(rows, dtype=object).reshape(-1, len(found.dynamics.offset)))
    space = row_space(directions)
    for known in (found.dynamics, found.on_product_space):
        if known.space.pivots == space.pivots and (known.space.basis - space.basis).may_be_zero():
            return directions, known
    return directions, found.on_product_space.on(space)


def _solved(mean: checker.Mean, solutions: list[JsonObject]) -> list[int | None]:
    """The index of each trace's solution. One that is not yet among the `solutions` is added to them."""
    indices: list[int | None] = [None] * len(mean.rule.traces)

    def solve(trace: int, inner: list[dict[int, Fraction]], rows: list[checker.Row]) -> list[checker.Row]:
        places = np.array([(i, j) for i, row in enumerate(inner) for j in row])
        entries = vector(fmpq(x.numerator, x.denominator) for row in inner for x in row.values())
        matrix = Sparse.summing(len(rows), places[:, 0], places[:, 1], entries)
        sizes = matrix.with_values(abs(matrix.values))
        if not contracts(sizes):
            raise InputError(f"the checker cannot show that its trace {mean.rule.traces[trace]} shrinks on average")
        right = Block.beside([Block(vector(row.entries), row.over) for row in rows]).T.reduced()
        values = EXACT.resolvent(matrix).solve(right).reduced()
        solution = {"values": array(values), "heights": written(Block.of(contracted_weights(sizes)).numerators)}
        if solution not in solutions:
            solutions.append(solution)
        indices[trace] = solutions.index(solution)
        return [checker.Row([int(x) for x in row], int(values.denominator)) for row in values.numerators]

    mean.settle(solve)
    return indices
