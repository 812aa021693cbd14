"""An amplifying cycle ruins every moment of the weights, however small the step. docs/proofs/runs.md has the argument.

A run that goes round a cycle k times has a chance that falls geometrically in k. It multiplies the weights by a matrix
whose determinant on W is a product of factors det(I + αH), one for each step. At each place on the cycle that factor is
Σ c kⁱ bᵏ on trip k, where each b is a product of gains of the traces. If the factors of one trip grow without bound and
none is ever 0, the determinant outgrows every geometric sequence. A gain above 1 can do that, and so can a gain of
exactly 1, with which a trace grows like k and the determinant like k!.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, combinations, islice

import numpy as np
from flint import fmpq, fmpq_mat

from theorems.errors import ConsistencyError
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import ONE, ZERO, Numbers, nonzero
from theorems.linalg.numbers.integers import integer_product, to_flint
from theorems.methods.linear import LinearRule
from theorems.runs.frames import space_entered_by
from theorems.runs.stepping import Situations, Stepper
from theorems.runs.term_matrices import TermMatrices
from theorems.traces.cycles import short_cycles
from theorems.traces.gains import CycleGains

_Order = tuple[fmpq, int]
"""(b, i), for the sequence kⁱ bᵏ."""
_MAX_WORK = 3_000_000
_MAX_ORDERS = 60
_MAX_TRIPS, _MAX_POLYNOMIAL_TRIPS, _MAX_PIECES = 2**14, 2**40, 10_000
_CYCLES_TRIED = 6


@dataclass(frozen=True, eq=False)
class Amplification:
    """Runs take the edges `lead` from a start with no past, and then go round `cycle`.

    `trace` gains a factor `gain` ≥ 1 on each trip. With the step `step` the determinant outgrows every geometric
    sequence, and then it does so for all steps but countably many.
    """

    lead: tuple[int, ...]
    cycle: tuple[int, ...]
    trace: str
    gain: fmpq
    step: fmpq


def amplification(stepper: Stepper, rule: LinearRule, step: fmpq) -> Amplification | None:
    """A cycle that ruins the moments with this step size. None proves nothing."""
    model, edges = stepper.model, stepper.model.edges
    if model.time_limit is not None or not rule.separable:
        return None
    gains = {x.name: stepper.steps.on_edges(x.carried_gain) for x in rule.traces if x.name in stepper.traces}
    taken = model.carries & model.visited[edges.source]
    for name, own in gains.items():
        graph = Graph(model.size, edges.source, edges.destination, taken & nonzero(own))
        for cycle in _cycles(CycleGains(graph, own)):
            # Twice round makes every gain positive.
            cycle = cycle * (1 + any(math.prod(x[cycle]) < 0 for x in gains.values()))
            trip = {trace: math.prod(x[cycle], start=ONE) for trace, x in gains.items()}
            # From the cycle's own first state the trace may happen to sit at the cycle's fixed point.
            entering = np.flatnonzero(taken & (edges.destination == edges.source[cycle[0]]))[:3].tolist()
            for lead in ([], *([edge] for edge in entering)):
                if _outgrows(stepper, rule, lead, cycle, list(trip.values()), step):
                    return Amplification(tuple(lead), tuple(cycle), name, trip[name], step)
    return None


def _cycles(gains: CycleGains) -> Iterator[list[int]]:
    """Some closed walks whose gain is at least 1. Every unbounded trace has one."""
    if gains.amplifying:
        short = (found[0] for found in islice(short_cycles(gains.graph, gains.sizes, 6), 20_000) if found)
        longer = sorted(gains.amplifying.values(), key=len)[:2]
        yield from islice(chain(islice(short, 2), longer, short), _CYCLES_TRIED)
    yield from islice(_walks_of_gain_one(gains.neutral), 2 * _CYCLES_TRIED)


def _walks_of_gain_one(neutral: Graph) -> Iterator[list[int]]:
    """Short cycles, and then two joined: round one alone a trace may grow in a direction that no TD error reads."""
    edges = neutral.edges[: 4 * _CYCLES_TRIED].tolist()
    closed = ([edge, *neutral.path(int(neutral.destination[edge]), int(neutral.source[edge]))] for edge in edges)
    cycles = sorted({frozenset(cycle): cycle for cycle in closed}.values(), key=len)[:_CYCLES_TRIED]
    yield from cycles
    for first, second in combinations(cycles, 2):
        if shared := np.argwhere(neutral.source[first][:, None] == neutral.source[second]).tolist():
            (here, there), *_ = shared
            yield first[:here] + second[there:] + second[:there] + first[here:]


def _orders(gains: list[fmpq], degree: int) -> list[_Order]:
    """The sequences kⁱ bᵏ in a polynomial of this degree in traces with these gains. Equal gains raise i."""
    single = {base: count - 1 for base, count in Counter([ONE, *filter(None, gains)]).items()}
    found = {ONE: 0}
    for _ in range(degree):
        for base, power in [(a * b, i + j) for a, i in found.items() for b, j in single.items()]:
            found[base] = max(found.get(base, 0), power)
        if len(found) > _MAX_ORDERS:
            break
    return sorted((base, power) for base, most in found.items() for power in range(most + 1))


def _outgrows(
    stepper: Stepper, rule: LinearRule, lead: list[int], cycle: list[int], gains: list[fmpq], step: fmpq
) -> bool:
    """Whether the determinant outgrows every geometric sequence. `gains` has each trace's gain over one trip."""
    # The determinant is a polynomial in the traces, of degree at most the rank of the terms that hold one.
    ranks = (1 if x.direction or not x.column else stepper.width_of(x.row) for x in rule.increments if x.trace)
    orders = _orders(gains, min(sum(ranks), stepper.width))
    # The first trip has another past, and what a trace of gain 0 brings is gone after one more for each such trace.
    skipped = 1 + gains.count(ZERO)
    walk = np.array(lead + cycle * (skipped + len(orders) + 1))
    if len(orders) > _MAX_ORDERS or len(walk) * stepper.entries > _MAX_WORK:
        return False
    visits = [stepper.without_past(stepper.model.edges.source[walk[:1]])]
    for at in range(len(walk) - 1):
        visits.append(stepper.advanced(visits[-1], walk[at : at + 1]))
    factors = _determinants(stepper.increments(Situations.joined(visits), walk), step, stepper.starting)
    if not all(factors):
        return False
    samples = fmpq_mat(len(orders) + 1, len(cycle), factors[len(lead) + skipped * len(cycle) :]).tolist()
    basis = [[base**k * k**power for base, power in orders] for k in range(len(orders) + 1)]
    shares = fmpq_mat(basis[:-1]).solve(fmpq_mat(samples[:-1]))
    if fmpq_mat(basis[-1:]) * shares != fmpq_mat(samples[-1:]):
        raise ConsistencyError("the determinants round a cycle do not follow the gains of the traces")
    places = [[(order, x) for order, x in zip(orders, row, strict=True) if x] for row in shares.transpose().tolist()]
    growth = math.prod(terms[-1][0][0] for terms in places), sum(terms[-1][0][1] for terms in places)
    return growth > (ONE, 0) and all(map(_never_zero, places))


def _determinants(matrices: TermMatrices, step: fmpq, starting: Numbers) -> list[fmpq]:
    """det(I + αH) for each matrix [H h], on the directions that these steps enter. x₀ = starting · θ₀."""
    if not len(matrices.whole):
        # det(I + α u wᵀ) = 1 + α wᵀu
        products = matrices.directions * matrices.readings[:, :-1]
        return [1 + step * fmpq(total, products.denominator) for total in products.numerators.sum(axis=1)]
    linear, scale = matrices.whole.numerators[:, :, :-1], matrices.whole.denominator
    # With θ alone H maps everything into those directions, so the determinant is that on all the weights.
    if starting.shape[1] < len(starting) and not (space := space_entered_by(matrices, starting)).full:
        if not space.rank:
            return [ONE] * len(linear)
        linear = np.array([integer_product(x[space.pivots], space.basis.numerators.T) for x in linear])
        scale *= space.basis.denominator
    return [_determinant(x, step / scale) for x in linear]


def _determinant(matrix: Numbers, factor: fmpq) -> fmpq:
    """det(I + factor · matrix). A row or a column of zeros leaves it as it is, and sparse features make many."""
    present = nonzero(matrix)
    kept = np.flatnonzero(present.any(axis=0) & present.any(axis=1))
    identity = to_flint(np.eye(len(kept), dtype=np.int64)) * factor.q
    return fmpq((identity + to_flint(matrix[np.ix_(kept, kept)]) * factor.p).det(), factor.q ** len(kept))


def _never_zero(terms: list[tuple[_Order, fmpq]]) -> bool:
    """Whether Σ c kⁱ bᵏ is proved to be 0 for no k ≥ 0. The last term grows fastest, and settles it from some k on."""
    end, limit = 1, _MAX_POLYNOMIAL_TRIPS if all(b == 1 for (b, _), _ in terms) else _MAX_TRIPS
    while not _last_term_outweighs(terms, end):
        if (end := 2 * end) > limit:
            return False
    pending = [(0, end)]
    for _ in range(_MAX_PIECES):
        first, last = piece = pending.pop()
        # kⁱ and bᵏ are monotonic, so their values at the ends bound each term in between.
        ends = [[c * k**i * b**j for k in piece for j in piece] for (b, i), c in terms]
        if sum(map(min, ends)) <= 0 <= sum(map(max, ends)):
            if first == last:
                return False
            middle = (first + last) // 2
            pending += [(first, middle), (middle + 1, last)]
        if not pending:
            return True
    return False


def _last_term_outweighs(terms: list[tuple[_Order, fmpq]], k: int) -> bool:
    """Whether it outweighs the others at k, and each of them is falling beside it. Then that stays so."""
    *rest, ((base, power), _) = terms
    *others, last = (abs(c) * b**k * k**i for (b, i), c in terms)
    return sum(others) < last and all(b * fmpq(k + 1, k) ** max(i - power, 0) <= base for (b, i), _ in rest)
