"""Verify a certificate of `tdverify predict`: python -I -S steps_checker.py FILE [--fingerprint HEX]

Keep checker.py in the same folder. docs/proofs/certificates.md has the format and proofs. A step takes the weights to
x + α B (x, 1), where B = [H h] depends on the edge and on the *situation*: the state with what the rule remembers.
"""

import os
import sys
from collections.abc import Hashable, Iterator
from decimal import Decimal
from fractions import Fraction
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING or __package__:
    from . import checker as core
else:
    sys.path.append(os.path.dirname(os.path.abspath(__file__)))
    import checker as core

MAX_SITUATIONS, MAX_RANGES, MAX_ORDERS = 20_000, 1000, 1000
MAX_TRIPS, MAX_POLYNOMIAL_TRIPS, MAX_PIECES = 2**14, 2**40, 10_000
Future = tuple[int, frozenset[tuple[tuple[int, int], Fraction]]]
"""A mode, and the chance of each pair of a matrix and a next mode from one of its situations."""
Mixture = list[tuple[Any, core.Matrix]]
"""Σ factor · matrix, with factors that are whole numbers or fractions."""


class Situation(NamedTuple):
    """`time` counts the steps of the episode under a time limit. `past` is the edge before, or −1."""

    time: int
    state: int
    past: int
    traces: dict[str, core.Value]


class Runs(core.Steps):
    """The steps of a rule that is linear in its weights, whatever its traces do."""

    def __init__(self, rule: core.Rule, model: core.Model) -> None:
        super().__init__(rule, model)
        rule.node.expect(not model.weighting, "a model without a weighting")
        needed = core.reached(rule.weights, ((name, x) for name, new in rule.new.items() for x in rule.reads[new]))
        self.traces = [name for name in rule.traces if name in needed]
        roots = [rule.new[name] for name in (*rule.weights, *self.traces)]
        used = core.reached(roots, ((j, x) for j, (_, operands) in enumerate(rule.terms) for x in operands))
        self.used = [j for j in range(len(rule.terms)) if j in used]
        memory = {*core.PAST, *self.traces}
        settled = {x for x in used if rule.reads[x] <= {*memory, *core.OF_STATE, "features"}}
        self.early = [j for j in self.used if j in settled]
        # The past reaches the rest of the rule through these operands alone.
        handed_on = [*roots, *(x for j in self.used if j not in settled for x in rule.terms[j][1])]
        self.remembered = [x for x in dict.fromkeys(handed_on) if x in settled and rule.reads[x] & memory]
        self.widths = {name: model.k if name in rule.vectors else 1 for name in rule.new}
        self.symbols = {name: [core.symbol(f"{name}[{j}]") for j in range(self.widths[name])] for name in rule.weights}
        entries = [key for name in rule.weights for (key,) in self.symbols[name]]
        self.columns = {(*key, "α"): j for j, key in enumerate([*entries, ()])}
        self.size = len(entries)
        self.starts = {(time, s) for time, s, *_ in model.arrivals} if model.limit else {(0, s) for s in model.visited}

    def without_past(self, time: int, state: int) -> Situation:
        return Situation(time, state, -1, {name: [{}] * self.widths[name] for name in self.traces})

    def values(self, at: Situation, edge: int | None) -> dict[Any, core.Value]:
        """On an edge; or before one is taken, and then only the terms that are settled."""

        def dot(left: core.Value, right: core.Value) -> core.Polynomial:
            products = (core.applied("*", list(pair), {}) for pair in zip(left, right, strict=True))
            return core.summed(term for polynomial in products for term in polynomial.items())

        known = core.given(self.pasts[at.past] + (self.states[at.state] if edge is None else self.edges[edge]))
        known |= at.traces | {"features": list(map(core.constant, self.model.features[at.state]))}
        if edge is None:
            return self.rule.evaluate(known, dot, self.early)
        known |= {name: list(map(core.constant, self.vector(name, edge))) for name in core.VECTORS[1:]}
        return self.rule.evaluate(known | self.symbols | {"step_size": [core.symbol("α")]}, dot, self.used)

    def key(self, at: Situation) -> Hashable:
        """Situations with one key have one future."""
        values = self.values(at, None)
        return at.time, at.state, tuple(frozenset(entry.items()) for x in self.remembered for entry in values[x])

    def step(self, at: Situation, edge: int) -> tuple[list[list[core.Polynomial]], Situation]:
        """B, and the situation that follows if the traces are kept. Only symbols for sequences, "~…", may remain."""
        values, rule = self.values(at, edge), self.rule
        new = {x: (values[rule.new[x]] * self.widths[x])[: self.widths[x]] for x in (*rule.weights, *self.traces)}
        fits = all(x[0] == "~" for name in self.traces for entry in new[name] for key in entry for x in key)
        rows: list[list[core.Polynomial]] = []
        for pair in (pair for name in rule.weights for pair in zip(new[name], self.symbols[name], strict=True)):
            rows.append([{} for _ in self.columns])
            for key, number in core.applied("-", list(pair), {}).items():
                column = self.columns.get(tuple(x for x in key if x[0] != "~"))
                fits = fits and column is not None
                rows[-1][column or 0][tuple(x for x in key if x[0] == "~")] = number
        rule.node.require(fits, "every step is defined, and linear in the weights")
        time = at.time + 1 if self.model.limit else 0
        return rows, Situation(time, self.model.edges[edge].t, edge, {name: new[name] for name in self.traces})

    def outcomes(self, after: Situation) -> list[tuple[Fraction, Situation]]:
        """Where the run goes on after a step, and with what chance."""
        model, clears = self.model, self.model.edges[after.past].clears
        if after.time == model.limit and not clears:
            return [(chance, self.without_past(0, s)) for s, chance in enumerate(model.start) if chance]
        return [(core.ONE, self.without_past(0, after.state) if clears else after)]

    def started(self, node: core.Node) -> Situation:
        """The situation that a pair [time, state] names, which must be one where a run can start."""
        time, state = (item.index(core.MAX_TIMED_EDGES) for item in node.items(2))
        node.require((time, state) in self.starts, "a run can start here")
        return self.without_past(time, state)

    def followed(self, at: Situation, node: core.Node) -> tuple[list[list[core.Polynomial]], Situation]:
        """`step`, along an edge that the certificate names."""
        edge = self.model.edges[node.index(len(self.model.edges))]
        goes_on = edge.s == at.state and not edge.clears and at.time + 1 != self.model.limit
        node.require(goes_on, "the edge goes on from there, and keeps the traces")
        return self.step(at, node.value)


class Listing:
    """Situations that runs are shown to reach, and their `moves`: (chance, which B, the situation or None)."""

    def __init__(self, node: core.Node, runs: Runs) -> None:
        listed = [runs.started(item) for item in node["starts"].items(1, MAX_SITUATIONS)]
        begun = {at[:2] for at in listed}
        for earlier, edge in (item.items(2) for item in node["steps"].items(0, MAX_SITUATIONS)):
            listed.append(runs.followed(listed[earlier.index(len(listed))], edge)[1])
        places = {runs.key(at): j for j, at in enumerate(listed)}
        node.expect(len(places) == len(listed), "situations that differ")
        kinds: dict[Any, int] = {}
        self.moves: list[list[tuple[Fraction, int, int | None]]] = [[] for _ in listed]
        for at, moves in zip(listed, self.moves, strict=True):
            for taken in runs.model.leaving[at.state]:
                b, after = runs.step(at, taken)
                kind = kinds.setdefault(tuple(tuple(x.get((), 0) for x in row) for row in b), len(kinds))
                chance = runs.model.edges[taken].p
                moves += [(chance * share, kind, places.get(runs.key(x))) for share, x in runs.outcomes(after)]
        self.complete = begun == runs.starts and all(j is not None for moves in self.moves for *_, j in moves)
        rows, self.over = core.as_array([list(row) for kind in kinds for row in kind])
        self.matrices = [rows[j : j + runs.size] for j in range(0, len(rows), runs.size)]
        directions, first = set(), 0
        for width in (runs.widths[name] for name in runs.rule.weights):
            columns = (x for matrix in self.matrices for x in zip(*matrix[first : first + width], strict=True))
            directions |= {(0,) * first + x + (0,) * (runs.size - first - width) for x in columns}
            first += width
        self.directions = sorted(map(list, directions))
        """Rows that span the product, over the weights, of the spans of the columns of each B."""
        self.entered = self.directions
        """Rows that span W, as far as the listed steps show it. With θ alone, those are the same."""
        if len(runs.rule.weights) > 1:
            by_column = (dict(enumerate(map(core.as_sparse, zip(*x, strict=True)))) for x in self.matrices)
            self.entered = core.entered_directions(by_column, runs.model.k, runs.size, runs.size).rows(runs.size)


def is_positive(matrix: core.Matrix, strictly: bool = True) -> bool:
    """Whether a symmetric matrix is definite, or semidefinite. Bareiss's pivots are its leading minors."""
    divisor = 1
    while matrix:
        (pivot, *first), *rest = matrix
        if pivot < 0 or (pivot == 0 and (strictly or any(first))):
            return False
        matrix = [
            [(pivot * x - row[0] * y) // divisor if pivot else x for x, y in zip(row[1:], first, strict=True)]
            for row in rest
        ]
        divisor = pivot or divisor
    return True


def mixture(terms: Mixture) -> core.Matrix:
    """A positive multiple of Σ factor · matrix, and the sum itself if the factors are whole."""
    factors = [core.as_row([Fraction(factor) for factor, _ in terms]).entries]
    return [core.product(factors, list(rows))[0] for rows in zip(*(matrix for _, matrix in terms), strict=True)]


def written(number: Fraction) -> str:
    """As a decimal if that is exact, and otherwise as a fraction."""
    top, bottom = Decimal(number.numerator), Decimal(number.denominator)
    return f"{top / bottom:g}" if Fraction(top / bottom) == number else f"{top}/{bottom}"


class Moments:
    """The second moments on W, in the coordinates of a span. A matrix P is the same for all situations of a *mode*."""

    def __init__(self, node: core.Node, runs: Runs, is_current: bool) -> None:
        """Format 1 is not current. Its span is one of the `directions`, and it ignores only a shift of the values."""
        self.node, self.listing, self.model = node, Listing(node, runs), runs.model
        span = core.Span(node["span"], self.listing.entered if is_current else self.listing.directions, runs.size)
        self.basis, self.size = core.transpose(span.basis.rows), span.rank
        self.over = self.listing.over * span.basis.over
        self.matrices = [core.product([x[j][:-1] for j in span.pivots], self.basis) for x in self.listing.matrices]
        self.from_start = [x[j][: runs.model.k] + x[j][-1:] for x in self.listing.matrices for j in span.pivots]
        """The columns of each B for θ and for the constant, with a row for each row of the `matrices`."""
        if is_current:
            ignored = node["ignored"].items(0, self.size)
        else:
            ignored = [] if node["ignored"].value is None else [node["ignored"]]
            node["ignored"].expect(runs.model.average or not ignored, "null without average reward")
        self.proviso, self.doubt = self.ignore(ignored, is_current)
        """What goes with every claim, and what goes with a claim that a step is not stable."""
        if len(runs.rule.weights) > 1 and len(self.listing.entered) < span.rank:
            self.doubt += core.NOT_ON_W
        modes = [item.index(len(self.listing.moves)) for item in node["modes"].items(len(self.listing.moves))]
        self.count = max(modes) + 1
        node.expect(len(set(modes)) == self.count, "a situation in each mode")
        futures = (core.summed(((kind, modes[j]), p) for p, kind, j in x if j is not None) for x in self.listing.moves)
        self.futures = {(mode, frozenset(future.items())) for mode, future in zip(modes, futures, strict=True)}

    def ignore(self, nodes: list[core.Node], is_current: bool) -> tuple[str, str]:
        """Go over to W modulo some harmless vectors u, and return the words that this adds to the claims.

        No step reads a harmless u. Either no value shows it, or there are weights at which every step is 0.
        """
        model, reads = self.model, [row for h in self.matrices for row in h]
        values = core.product([model.phi.rows[s] for s in model.visited], self.basis[: model.k])
        if model.average:
            values = [[x - y for x, y in zip(row, values[0], strict=True)] for row in values]
        shift_alone = values + self.basis[model.k :]
        rank = core.rank_of(reads)
        at_rest = rank < self.size and rank == core.rank_of(x + y for x, y in zip(reads, self.from_start, strict=True))
        harmless = self.size - (rank if at_rest else core.rank_of(reads + values))
        shifts = self.size - core.rank_of(reads + shift_alone) if model.average else 0

        vectors = [node.integers(self.size) for node in nodes]
        independent = core.rank_of([x for (x,) in u] for u in vectors) == len(vectors)
        self.node.expect(independent, "independent vectors to ignore")
        only_shifts = model.average and all(core.is_zero(core.product(shift_alone, u)) for u in vectors)
        for node, u in zip(nodes, vectors, strict=True):
            node.require(is_current or only_shifts, "u shifts all values alike, and no more")
            node.require(
                at_rest or core.is_zero(core.product(values, u)) or not is_current, "the error cannot drift along u"
            )
            node.require(core.is_zero(core.product(reads, u)), "no step reads u")
        self.reduce([[x for (x,) in u] for u in vectors])

        proviso = doubt = ""
        if vectors:
            harmless_ones = "neutral directions along which the error does not drift"
            proviso = f", apart from {'a shift of all values alike' if only_shifts else harmless_ones}"
        if shifts and not vectors:
            doubt = ", if a shift of all values alike is counted, though average reward ignores it"
        elif harmless > len(vectors):
            doubt = ", if a neutral direction is counted along which the error does not drift, so runs may settle"
        return proviso, doubt

    def reduce(self, vectors: core.Matrix) -> None:
        """For each u in turn, take from every vector the multiple of u that clears the last coordinate that u has."""
        while vectors:
            u, *vectors = vectors
            last = max(j for j, x in enumerate(u) if x)
            kept = [j for j in range(self.size) if j != last]
            self.matrices = [
                [[u[last] * h[i][j] - u[i] * h[last][j] for j in kept] for i in kept] for h in self.matrices
            ]
            vectors = [[u[last] * v[i] - u[i] * v[last] for i in kept] for v in vectors]
            self.size, self.over = len(kept), self.over * u[last]

    def read(self, node: core.Node) -> list[core.Matrix]:
        """A P: one symmetric matrix for each mode."""
        matrices = [item.integers(self.size, self.size) for item in node.items(self.count)]
        node.expect(all(x == core.transpose(x) for x in matrices), "symmetric matrices")
        return matrices

    def falls(self, p: list[core.Matrix], future: Future, a: Fraction, b: Fraction) -> Iterator[Mixture]:
        """G(a, a; P), 2 G(a, b; P) and G(b, b; P) in one situation, each as terms for `mixture`."""
        mode, moves = future
        chances = core.as_row([chance for _, chance in moves] or [core.ZERO])
        ahead: dict[int, Mixture] = {}
        for ((kind, goal), _), chance in zip(moves, chances.entries, strict=False):
            ahead.setdefault(kind, []).append((chance, p[goal]))
        parts = [[mixture([(0, p[mode])])] * 3]
        for kind, terms in ahead.items():
            right = core.product(total := mixture(terms), h := self.matrices[kind])
            parts.append([total, core.minus_symmetrized(right), core.product(core.transpose(h), right)])
        plain, once, twice = (mixture([(1, x) for x in column]) for column in zip(*parts, strict=True))
        a, b, share = a / self.over, b / self.over, Fraction(1, chances.over)
        for x, y, times in ((a, a, 1), (a, b, 2), (b, b, 1)):
            ahead_of: Mixture = [(-share, plain), (share * (x + y) / 2, once), (-share * x * y, twice)]
            yield [(times * factor, matrix) for factor, matrix in [(1, p[mode]), *ahead_of]]

    def check_stable(self, node: core.Node) -> tuple[Fraction, Fraction]:
        """The ends of a range of steps on which G(α, α; P(α)) ≻ 0 and P(α) ≻ 0, for a polynomial P."""
        low, high = node["low"].number(), node["high"].number()
        node.expect(0 <= low <= high > 0, "0 ≤ low ≤ high, and high > 0")
        polynomial = [self.read(item) for item in node["matrices"].items(1, core.MAX_DEGREE)]
        node.require(self.listing.complete, "every situation that runs reach is listed")
        node.require(all(map(is_positive, polynomial[-1])), "the last P is positive definite")
        for future in self.futures:
            sums: list[Mixture] = [[] for _ in range(len(polynomial) + 2)]
            for power, p in enumerate(polynomial):
                for offset, terms in enumerate(self.falls(p, future, low, high)):
                    sums[power + offset] += terms
            falling = all(is_positive(mixture(terms), bool(power or low)) for power, terms in enumerate(sums))
            node.require(falling, "the form falls on average, at every step size in the range")
        return low, high

    def check_unstable(self, node: core.Node) -> Fraction:
        """A step with G(α, α; P) + (rate − 1) P ⪰ 0, although xᵀPx < 0 for some x."""
        step, rate, p = node["step"].number(), node["rate"].number(), self.read(node["matrix"])
        node.expect(step > 0 and rate >= 1, "a positive step, and a rate of at least 1")
        core.check_negative_direction(node["vector"], p[node["mode"].index(self.count)])
        for future in self.futures:
            terms = [(rate - 1, p[future[0]]), *next(self.falls(p, future, step, step))]
            node.require(is_positive(mixture(terms), strictly=False), "the form grows by at most the rate, on average")
        return step

    def check_neutral(self, node: core.Node) -> None:
        """Hv = 0 on every step, or vᵀH = 0. Then 1 is an eigenvalue at every step size."""
        side, v = node["side"].text("left|right"), node["vector"].integers(self.size)
        node.expect(not core.is_zero(v), "a vector that is not 0")
        images = (core.product(h if side == "right" else core.transpose(h), v) for h in self.matrices)
        node.require(self.listing.complete and all(map(core.is_zero, images)), "no step changes this direction")

    def check(self) -> list[str]:
        """The sentences that are verified. Ranges that meet are joined."""
        node = self.node
        joined: list[tuple[Fraction, Fraction]] = []
        for low, high in sorted(map(self.check_stable, node["stable"].items(0, MAX_RANGES))):
            earlier = joined.pop() if joined and low <= joined[-1][1] else (low, high)
            joined.append((earlier[0], max(earlier[1], high)))
        unstable = sorted(set(map(self.check_unstable, node["unstable"].items(0, MAX_RANGES))))
        stable = []
        for low, high in joined:
            steps = f"every constant step from {written(low)} to" if low else "every constant step up to"
            stable.append(f"{steps if low < high else 'the constant step'} {written(high)} is mean-square stable")
        not_stable = [f"the constant step {written(step)} is not mean-square stable" for step in unstable]
        if unstable and joined and not joined[0][0]:
            not_stable.append(f"the largest step lies from {written(joined[0][1])} to {written(unstable[0])}")
        if node["neutral"].value is not None:
            self.check_neutral(node["neutral"])
            not_stable.append("a neutral direction leaves no constant step mean-square stable")
        return [x + self.proviso for x in stable] + [x + self.proviso + self.doubt for x in not_stable]


class Sequence(dict):
    """Σ c kⁱ bᵏ as a function of the trip k, with the coefficient c under the key (b, i). Every b is positive."""

    def __add__(self, other: Any) -> "Sequence":
        terms = other.items() if isinstance(other, dict) else [((core.ONE, 0), other)]
        return Sequence(core.summed([*self.items(), *terms]))

    def __mul__(self, other: Any) -> "Sequence":
        terms = (Sequence() + other).items()
        found = core.summed(((a * b, i + j), x * y) for (a, i), x in self.items() for (b, j), y in terms)
        core.Node(None, "", {}).expect(len(found) <= MAX_ORDERS, "a shorter sequence, once multiplied out")
        return Sequence(found)

    __radd__, __rmul__ = __add__, __mul__

    def terms_at(self, k: int) -> list[Fraction]:
        """The value of each term on trip k. The last is the one that grows fastest."""
        return [self[b, i] * b**k * k**i for b, i in sorted(self)]

    def shifted(self) -> Any:
        """The sequence whose value at k is this one's at k + 1."""
        following = Sequence({(core.ONE, 1): core.ONE}) + 1
        return sum((prod([following] * i, start=Sequence({(b, 0): c * b})) for (b, i), c in self.items()), Sequence())

    def never_zero(self) -> bool:
        """Whether it is shown to be 0 for no k ≥ 0: by its last term from some k on, and before that by bisection."""
        end, limit = 1, MAX_POLYNOMIAL_TRIPS if all(b == 1 for b, _ in self) else MAX_TRIPS
        while not self.last_term_outweighs(end):
            if (end := 2 * end) > limit:
                return False
        pending = [(0, end)]
        for _ in range(MAX_PIECES):
            first, last = pending.pop()
            if self.may_vanish(first, last):
                if first == last:
                    return False
                pending += [(first, middle := (first + last) // 2), (middle + 1, last)]
            if not pending:
                return True
        return False

    def last_term_outweighs(self, k: int) -> bool:
        """Whether it outweighs the others at k, and each of them is falling beside it. Then that stays so."""
        base, power = max(self, default=(0, 0))
        sizes = [abs(term) for term in self.terms_at(k)]
        falling = all(b * Fraction(k + 1, k) ** max(i - power, 0) <= base for b, i in self)
        return falling and bool(sizes) and sum(sizes[:-1]) < sizes[-1]

    def may_vanish(self, first: int, last: int) -> bool:
        """Whether 0 lies within the bounds that kⁱ and bᵏ give, each of which is monotonic from first to last."""
        ends = [[c * k**i * b**j for k in (first, last) for j in (first, last)] for (b, i), c in self.items()]
        return sum(map(min, ends)) <= 0 <= sum(map(max, ends))


SequenceMatrix = list[list[Sequence]]


def entered_by(matrices: list[SequenceMatrix], runs: Runs) -> core.Echelon:
    """The part of W that these steps show. Their matrices on all the trips span the same as their coefficients do."""
    coefficients = (
        {j: core.as_sparse(x.get(order, 0) for x in column) for j, column in enumerate(zip(*b, strict=True))}
        for b in matrices
        for order in sorted({order for row in b for x in row for order in x})
    )
    return core.entered_directions(coefficients, runs.model.k, runs.size, runs.size)


def determinant(b: SequenceMatrix, step: Fraction, space: core.Echelon) -> Sequence:
    """Of I + αH on a space that H keeps, up to its sign."""
    h = [[sum((b[i][j] * x for j, x in vector.items()), Sequence()) for vector in space.values()] for i in space]
    negated = [[-1 * (step * x + (i == j)) for j, x in enumerate(row)] for i, row in enumerate(h)]
    return Sequence() + core.characteristic(negated)[-1]


def grows(factors: list[Sequence]) -> bool:
    """Whether their product grows without bound."""
    bases, powers = zip(*(max(x, default=(1, 0)) for x in factors), strict=True)
    return (prod(bases), sum(powers)) > (1, 0)


def check_amplification(node: core.Node, runs: Runs, is_current: bool) -> str:
    """Round a cycle, the determinant of the run's matrix on W outgrows every geometric sequence.

    Format 1, which is not current, takes the determinant over all the weights.
    """
    step, at = node["step"].number(), runs.started(node["start"])
    node.expect(step > 0 and not runs.model.limit, "a positive step, and no time limit")
    rows = [item.items(2) for item in node["orders"].items(1, MAX_ORDERS)]
    orders = {f"~{j}": (base.number(), power.index(core.MAX_DEGREE)) for j, (base, power) in enumerate(rows)}
    node.expect(all(base > 0 for base, _ in orders.values()), "positive bases")

    def sequence(polynomial: core.Polynomial) -> Any:
        terms = (prod((Sequence({orders[x]: 1}) for x in key), start=c) for key, c in polynomial.items())
        return sum(terms, Sequence())

    def walk(at: Situation, edges: list[core.Node]) -> tuple[list[SequenceMatrix], Situation]:
        matrices = []
        for edge in edges:
            b, at = runs.followed(at, edge)
            matrices.append([[sequence(x) for x in row] for row in b])
        return matrices, at

    def entries(at: Situation) -> list[Sequence]:
        return [sequence(x) for name in runs.traces for x in at.traces[name]]

    leading, at = walk(at, node["lead"].items(1, core.MAX_WALK))
    table = iter(node["traces"].items(len(entries(at))))
    shares = (zip(((x,) for x in orders), row.numbers(len(orders)), strict=True) for row in table)
    trip = at._replace(traces={x: [core.summed(next(shares)) for _ in at.traces[x]] for x in runs.traces})
    first = [Sequence() + sum(x.terms_at(0)) for x in entries(trip)]
    node.require(first == entries(at), "the sequences begin where the lead leaves the traces")
    repeated, after = walk(trip, node["cycle"].items(1, core.MAX_WALK))
    repeats = after.past == trip.past and entries(after) == [x.shifted() for x in entries(trip)]
    node.require(repeats, "a trip takes each sequence to its next term")
    entered = entered_by(leading + repeated, runs)
    space = entered if is_current else core.Echelon({j: {j: core.ONE} for j in range(runs.size)})
    once, factors = ([determinant(b, step, space) for b in matrices] for matrices in (leading, repeated))
    node.require(all(x.never_zero() for x in once + factors), "no step has determinant 0")
    node.require(grows(factors), "the determinant of one trip grows without bound")
    on_w = len(entered) == len(space) or grows([determinant(b, step, entered) for b in repeated])
    return (
        f"by an amplifying cycle, the constant step {written(step)} is not mean-square stable; nor are all others but "
        f"countably many, so the largest step is 0{'' if on_w else core.NOT_ON_W}"
    )


class Certificate(core.Certificate):
    FORMAT, OLDER_FORMATS = "tdverify-steps-certificate/2", ["tdverify-steps-certificate/1"]

    def check(self) -> None:
        self.check_model()
        self.check_methods()
        self.uncertified.append(
            "whatever is not said above of the steps, and the learning curves, covariance and rates"
        )

    def check_method(self, node: core.Node, rule: core.Rule, model: core.Model, solutions: list[Any]) -> list[str]:
        runs = Runs(rule, model)
        claims = [] if node["mean"].value is None else super().check_method(node["mean"], rule, model, solutions)
        claims += [] if node["moments"].value is None else Moments(node["moments"], runs, self.is_current).check()
        return claims + [
            check_amplification(item, runs, self.is_current) for item in node["cycles"].items(0, MAX_RANGES)
        ]


if __name__ == "__main__":
    sys.exit(core.main(kind=Certificate))
