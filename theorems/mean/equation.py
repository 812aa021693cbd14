"""The mean update x′ = Cx + b of any linear rule, where x is all of its weights.

A rule's increment is a sum of terms coefficient · direction · (readingᵀ weight), in which the direction or the reading
may be a trace. A term with no weight goes into b. Each other one adds E[coefficient · direction · readingᵀ] to the
block of C whose row is the weight that it writes, and whose column is the weight that it reads.

For TD(λ) this gives C = ΦᵀD(I − KΛ)⁻¹(K − I)Φ of Yu (2010), eq. 7, and for emphatic TD(λ) the same with M̄ for D.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from theorems.linalg.numbers.arrays import filled
from theorems.linalg.numbers.block import Block
from theorems.mean.flows import Flows, Term, of_next_state
from theorems.mean.trace_means import Factor, Part, factors
from theorems.methods.coefficients import Coefficient
from theorems.methods.expression import Node, attribute
from theorems.methods.linear import Increment, LinearRule

AVERAGE_REWARD = attribute("average_reward")


class _Product(NamedTuple):
    """What the terms that can share one matrix product have in common."""

    row: str
    column: str | None
    power: int
    """Of the average reward."""
    part: Part[Block]
    left: Node | None
    """The vector that goes with the part's mass."""
    transposed: bool
    """Whether that vector is the reading, and not the direction."""
    right: Node | None
    """The other vector if both are of the next state. Otherwise None, as the other vectors are summed first."""


def equation(
    flows: Flows, rule: LinearRule, means: Mapping[Factor, list[Part[Block]]], average_reward: Callable[[], Block]
) -> tuple[Block, Block]:
    """C and b, with the weights in the order declared. `means` has the mean of each factor that the terms use."""
    widths = {name: flows.model.feature_count if vector else 1 for name, vector in rule.weights.items()}
    blocks: dict[tuple[str, str | None], list[Block]] = defaultdict(list)
    for product, terms in _products(flows, rule, means).items():
        block, height = _expectation(flows, product, terms), widths[product.row]
        for _ in range(product.power):
            block = block * average_reward().column
        # A term with neither vector, such as a decay of the weights, is a multiple of the identity.
        blocks[product.row, product.column].append(block if len(block) == height else Block.identity(height) * block)

    def total(row: str, column: str | None) -> Block:
        found = blocks[row, column] or [Block(filled((widths[row], 1 if column is None else widths[column]), 0))]
        return sum(found[1:], found[0])

    matrix = _stacked(_beside(total(row, column) for column in widths) for row in widths)
    return matrix, _stacked(total(row, None) for row in widths)[:, 0]


def _products(flows: Flows, rule: LinearRule, means: Mapping[Factor, list[Part[Block]]]) -> dict[_Product, list[Term]]:
    """The rule's terms with each trace replaced by the parts of its mean, grouped by the product that they need."""
    products: dict[_Product, list[Term]] = defaultdict(list)
    for term in rule.increments:
        for factor, coefficient in factors(term.trace, term.coefficient):
            # The average reward may be an enclosure, so it is kept out of the coefficients.
            for powers, rest in coefficient.collected(lambda atom: atom is AVERAGE_REWARD).items():
                if not flows.steps.support(rest).any():
                    continue
                for part in means[factor]:
                    left, transposed, right = _oriented(term, part)
                    shared = right if of_next_state(left) else None
                    product = _Product(term.row, term.column, len(powers), part, left, transposed, shared)
                    products[product].append((part.edge * rest, right))
    return products


def _expectation(flows: Flows, product: _Product, terms: list[Term]) -> Block:
    """E[mass · left · (Σ coefficient · right)ᵀ] over the terms, or its transpose."""
    part = product.part
    if of_next_state(product.left):
        arriving = flows.carried(part.mass, sum((x for x, _ in terms), Coefficient()), carrying=False)
        block = flows.widened(arriving, product.left).T @ flows.table(product.right)
    elif len(part.mass.shape) > 1:
        block = part.mass.T @ flows.expected(terms, part.gain)
    else:
        block = flows.correlation(part.mass, product.left, flows.expected(terms, part.gain))
    return block.T if product.transposed else block


def _oriented(term: Increment, part: Part[Block]) -> tuple[Node | None, bool, Node | None]:
    """The vector that goes with the mass, whether that is the term's reading, and the other vector.

    The first is of the next state only if the other is too. A mass that already has a column for each feature needs
    none.
    """
    transposed = term.trace is not None and term.trace is term.reading
    left, right = (term.reading, term.direction) if transposed else (term.direction, term.reading)
    if term.trace is not None and term.trace.vector:
        left = part.vector
    if of_next_state(left) and not of_next_state(right):
        return right, not transposed, left
    return left, transposed, right


def _beside(blocks: Iterator[Block]) -> Block:
    parts = list(blocks)
    return parts[0] if len(parts) == 1 else Block.beside(parts)


def _stacked(blocks: Iterator[Block]) -> Block:
    parts = list(blocks)
    return parts[0] if len(parts) == 1 else Block.beside([part.T for part in parts]).T
