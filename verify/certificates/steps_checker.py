"""Verify a certificate of `tdverify predict`: python -I -S steps_checker.py FILE [--fingerprint HEX]

Keep checker.py in the same folder. docs/proofs/certificates.md has the format and proofs. A step takes the weights to
x + B(α) (x, 1), where B = [H h] depends on the edge, on the phase of the time, and on the *situation*: the state with
what the rule remembers. Its entries are quotients of polynomials in the step size α.
"""

import os
import sys
from collections.abc import Hashable, Iterable
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import groupby
from math import gcd, inf, lcm, prod
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING or __package__:
    from . import checker as core
else:
    sys.path.append(os.path.dirname(os.path.abspath(__file__)))
    import checker as core

MAX_SITUATIONS, MAX_RANGES, MAX_ORDERS = 20_000, 1000, 1000
MAX_TRIPS, MAX_POLYNOMIAL_TRIPS, MAX_PIECES = 2**14, 2**40, 10_000
MAX_PERIOD, MAX_PHASES, MAX_BATCH, MAX_RANGE_DEGREE = 10**6, 1024, 10**9, 400
EXACT_PERIOD, BITS = 8, 256
"""For one step and a longer period than the first, the moments are bounded from above, to so many binary digits."""
Future = tuple[int, frozenset[tuple[tuple[int, int], Fraction]]]
"""A mode, and the chance of each pair of a kind of step and a next mode from one of its situations."""
Mixture = list[tuple[Any, core.Matrix]]
"""Σ factor · matrix, with factors that are whole numbers or fractions."""


class Situation(NamedTuple):
    """`time` counts the steps of the episode under a time limit. `past` is the edge before, or −1."""

    time: int
    state: int
    past: int
    traces: dict[str, core.Value]


def times(*factors: core.Polynomial) -> core.Polynomial:
    found = core.constant(1)
    for factor in factors:
        found = core.applied("*", [found, factor], {})
    return found


class AffineRule(core.Rule):
    """It may also read the time, divide by a polynomial in α, and have weights that start as `copies` of θ.

    The symbol "/j" stands for 1 over divisor number j.
    """

    FIELDS, ARITY = core.FIELDS | {"time"}, core.ARITY | {"%": 2}

    def __init__(self, node: core.Node) -> None:
        super().__init__(node)
        copies = node["copies"].items(1, core.MAX_WEIGHTS) if "copies" in node.value else []
        self.copies = list(dict.fromkeys(item.text(core.NAME, "a name") for item in copies))
        node.expect(all(x in self.weights[1:] and x in self.vectors for x in self.copies), "copies that are vectors")
        self.divisors: list[core.Polynomial] = []

    def equations(self) -> list[str]:
        return [*super().equations(), *(f"{name} starts as a copy of {self.weights[0]}" for name in self.copies)]

    def applied(self, operation: str, operands: list[core.Polynomial], unknown: core.Polynomial) -> core.Polynomial:
        if operation == "%":
            top, bottom = map(core.number_in, operands)
            return core.constant(top % bottom) if top is not None and bottom else unknown
        symbols = {x for key in operands[-1] for x in key}
        if operation != "/" or not symbols or not all(x == "α" or x[0] == "/" for x in symbols):
            return core.applied(operation, operands, unknown)
        (divisor,), cleared = self.cleared(operands[1:])
        if not divisor:
            return unknown
        leading = divisor[max(divisor)]
        if (monic := {key: x / leading for key, x in divisor.items()}) not in self.divisors:
            self.divisors.append(monic)
        return times(operands[0], cleared, {(f"/{self.divisors.index(monic)}",): 1 / leading})

    def cleared(self, entries: list[core.Polynomial]) -> tuple[list[core.Polynomial], core.Polynomial]:
        """The entries times a polynomial in α that rids them of every "/j"; and that polynomial."""
        keys = {key for entry in entries for key in entry}
        most = {x: max(key.count(x) for key in keys) for x in {x for key in keys for x in key if x[0] == "/"}}
        self.node.expect(sum(most.values()) <= core.MAX_DEGREE, "a shorter rule, once multiplied out")

        def missing(key: tuple[str, ...]) -> core.Polynomial:
            return times(*(self.divisors[int(x[1:])] for x, power in most.items() for _ in range(power - key.count(x))))

        if not most:
            return entries, core.constant(1)
        whole = {key: times({tuple(x for x in key if x not in most): core.ONE}, missing(key)) for key in keys}
        sums = (((own, x * y) for key, x in entry.items() for own, y in whole[key].items()) for entry in entries)
        return list(map(core.summed, sums)), missing(())


class Runs(core.Steps):
    """The steps of a rule that is affine in its weights, whatever its traces do."""

    def __init__(self, rule: core.Rule, model: core.Model) -> None:
        super().__init__(rule, model)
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
        self.columns = {key: j for j, key in enumerate([*entries, ()])}
        self.is_affine = isinstance(rule, AffineRule)
        """Otherwise every B must be α times a matrix."""
        copies = rule.copies if isinstance(rule, AffineRule) else []
        self.copies = [(self.columns[key], j) for x in copies for j, (key,) in enumerate(self.symbols[x])]
        """Pairs of an entry of x and the entry of θ at which it starts."""
        self.phases = self.phases_of_time(roots)
        self.size = len(entries)
        self.starts = {(time, s) for time, s, *_ in model.arrivals} if model.limit else {(0, s) for s in model.visited}

    def phases_of_time(self, roots: list[core.Operand]) -> list[tuple[int, int]]:
        """The first time and the length of each stretch of the period on which the rule stays the same."""
        rule, period = self.rule, 1
        clock = [j for j in self.used if rule.reads[j] <= {"time"}] if self.is_affine else []
        if not self.is_affine or not any("time" in rule.reads[x] for x in roots):
            return [(1, 1)]
        untimed = not any("time" in rule.reads[rule.new[name]] for name in self.traces)
        rule.node.expect(untimed, "traces that do not read the time")

        def values(time: int) -> dict[Any, core.Value]:
            return rule.evaluate({"time": [core.constant(time)]}, None, clock)

        # The time, plus or minus a constant, may go only into a remainder. Then the rule repeats itself.
        running: set[core.Operand] = {"time"}
        for j in self.used:
            operation, operands = rule.terms[j]
            if running.isdisjoint(operands):
                continue
            shifts = operation in ("+", "-") and not all(rule.reads[x] for x in operands)
            running |= {j} if shifts else set()
            if not shifts:
                rule.node.expect(operation == "%" and not rule.reads[operands[1]], "the time only in remainders")
                divisor = core.number_in(values(1)[operands[1]][0]) or core.ZERO
                rule.node.expect(divisor > 0 and divisor.denominator == 1, "a whole divisor of the time")
                period = lcm(period, int(divisor))
        rule.node.expect(running.isdisjoint(roots) and period <= MAX_PERIOD, f"a period of at most {MAX_PERIOD}")
        handed_on = {*roots, *(x for j in set(self.used) - set(clock) for x in rule.terms[j][1])}.intersection(clock)
        alike = groupby(range(1, period + 1), lambda time: list(map(values(time).get, handed_on)))
        firsts = [next(group) for _, group in alike]
        rule.node.expect(len(firsts) <= MAX_PHASES, f"at most {MAX_PHASES} phases")
        ends = [*firsts[1:], period + 1 if firsts[1:] else 2]
        return [(first, end - first) for first, end in zip(firsts, ends, strict=True)]

    def on_start(self, row: list[int]) -> list[int]:
        """A row of B with the column of each copy added to that of θ, so that θ's columns give what it does to x₀."""
        row = list(row)
        for copy, original in self.copies:
            row[original] += row[copy]
        return row

    def entered(self, matrices: list[core.Matrix]) -> core.Matrix:
        """Rows that span W. It is found with each copy measured from θ, as all other weights then start at 0."""
        measured = [list(map(self.on_start, matrix)) for matrix in matrices]
        for matrix in measured:
            for copy, original in self.copies:
                matrix[copy] = [x - y for x, y in zip(matrix[copy], matrix[original], strict=True)]
        by_column = (dict(enumerate(map(core.as_sparse, zip(*x, strict=True)))) for x in measured)
        rows = core.entered_directions(by_column, self.model.k, self.size, self.size).rows(self.size)
        for row in rows:
            for copy, original in self.copies:
                row[copy] += row[original]
        return rows

    def without_past(self, time: int, state: int) -> Situation:
        return Situation(time, state, -1, {name: [{}] * self.widths[name] for name in self.traces})

    def values(self, at: Situation, edge: int | None, time: int = 1) -> dict[Any, core.Value]:
        """On an edge; or before one is taken, and then only the terms that are settled."""

        def dot(left: core.Value, right: core.Value) -> core.Polynomial:
            products = (core.applied("*", list(pair), {}) for pair in zip(left, right, strict=True))
            return core.summed(term for polynomial in products for term in polynomial.items())

        known = core.given(self.pasts[at.past] + (self.states[at.state] if edge is None else self.edges[edge]))
        known |= at.traces | {"features": list(map(core.constant, self.model.features[at.state]))}
        if edge is None:
            return self.rule.evaluate(known, dot, self.early)
        known |= {name: list(map(core.constant, self.vector(name, edge))) for name in core.VECTORS[1:]}
        known |= {"time": [core.constant(time)]} if self.is_affine else {}
        return self.rule.evaluate(known | self.symbols | {"step_size": [core.symbol("α")]}, dot, self.used)

    def key(self, at: Situation) -> Hashable:
        """Situations with one key have one future."""
        values = self.values(at, None)
        return at.time, at.state, tuple(frozenset(entry.items()) for x in self.remembered for entry in values[x])

    def step(self, at: Situation, edge: int, time: int = 1) -> tuple[list[list[core.Polynomial]], Situation]:
        """B, and the situation that follows if the traces are kept. Only α, "/j" and sequences "~j" may remain."""
        values, rule = self.values(at, edge, time), self.rule
        new = {x: (values[rule.new[x]] * self.widths[x])[: self.widths[x]] for x in (*rule.weights, *self.traces)}
        free = "~α/" if self.is_affine else "~"
        fits = all(x[0] in free for name in self.traces for entry in new[name] for key in entry for x in key)
        rows: list[list[core.Polynomial]] = []
        for pair in (pair for name in rule.weights for pair in zip(new[name], self.symbols[name], strict=True)):
            rows.append([{} for _ in self.columns])
            for key, number in core.applied("-", list(pair), {}).items():
                column = self.columns.get(tuple(x for x in key if x[0] not in "~α/"))
                fits = fits and column is not None and (self.is_affine or key.count("α") == 1)
                rows[-1][column or 0][tuple(x for x in key if x[0] in "~α/")] = number
        rule.node.require(fits, "every step is defined, and linear in the weights")
        clock = at.time + 1 if self.model.limit else 0
        return rows, Situation(clock, self.model.edges[edge].t, edge, {name: new[name] for name in self.traces})

    def quotient(self, b: list[list[core.Polynomial]]) -> "Quotient":
        """The same B over one divisor."""
        entries, divisor = [x for row in b for x in row], core.constant(1)
        if isinstance(self.rule, AffineRule):
            entries, divisor = self.rule.cleared(entries)
        powers = sorted({len(key) for entry in entries for key in entry} or {1})
        terms = tuple((power, tuple(entry.get(("α",) * power, 0) for entry in entries)) for power in powers)
        return Quotient(tuple(divisor.get(("α",) * power, 0) for power in range(len(max(divisor)) + 1)), terms)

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


class Quotient(NamedTuple):
    """Σ αʲ M / divisor(α). The divisor has its coefficients from the constant up, and each term is a pair (j, M)."""

    divisor: tuple[Fraction | int, ...]
    terms: tuple[tuple[int, Any], ...]


class Listing:
    """Situations that runs are shown to reach, and their `moves`: (chance, kind of step, the situation or None).

    With batches there is one situation, whose moves are the transitions that can be drawn.
    """

    def __init__(self, node: core.Node, runs: Runs, batch: int | None = None) -> None:
        self.runs = runs
        self._kinds: dict[tuple[Quotient, ...], int] = {}
        self.moves: list[list[tuple[Fraction, int, int | None]]] = []
        self.complete = self._draw(node) if batch else self._follow(node)
        width, flat = runs.size + 1, [entries for kind in self._kinds for b in kind for _, entries in b.terms]
        rows, self.over = core.as_array([list(x[j : j + width]) for x in flat for j in range(0, len(x), width)])
        self.matrices = [rows[j : j + runs.size] for j in range(0, len(rows), runs.size)]
        """Those of all the terms."""
        places = iter(range(len(flat)))
        self.kinds = [
            [Quotient(b.divisor, tuple((power, next(places)) for power, _ in b.terms)) for b in kind]
            for kind in self._kinds
        ]
        """For each kind of step and each phase, B with the places of its terms among the `matrices`."""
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
            self.entered = runs.entered(self.matrices)

    def _kind(self, at: Situation, edge: int) -> tuple[int, Situation]:
        steps = [self.runs.step(at, edge, time) for time, _ in self.runs.phases]
        return self._kinds.setdefault(tuple(self.runs.quotient(b) for b, _ in steps), len(self._kinds)), steps[0][1]

    def _follow(self, node: core.Node) -> bool:
        """List the moves along a trajectory, and say whether the situations are all that runs reach."""
        runs = self.runs
        node.expect(not runs.model.weighting, "a model without a weighting")
        listed = [runs.started(item) for item in node["starts"].items(1, MAX_SITUATIONS)]
        begun = {at[:2] for at in listed}
        for earlier, edge in (item.items(2) for item in node["steps"].items(0, MAX_SITUATIONS)):
            listed.append(runs.followed(listed[earlier.index(len(listed))], edge)[1])
        places = {runs.key(at): j for j, at in enumerate(listed)}
        node.expect(len(places) == len(listed), "situations that differ")
        for at in listed:
            self.moves.append(moves := [])
            for taken in runs.model.leaving[at.state]:
                (kind, after), chance = self._kind(at, taken), runs.model.edges[taken].p
                moves += [(chance * share, kind, places.get(runs.key(x))) for share, x in runs.outcomes(after)]
        return begun == runs.starts and all(j is not None for moves in self.moves for *_, j in moves)

    def _draw(self, node: core.Node) -> bool:
        """List the transitions from d, or from the weighting. They are always all."""
        runs, visits = self.runs, [x for (x,) in self.runs.model.d.rows]
        node.require((total := sum(visits)) > 0, "some state has a positive weight")
        self.moves.append(moves := [])
        for number, edge in enumerate(runs.model.edges):
            if visits[edge.s]:
                kind, after = self._kind(runs.without_past(0, edge.s), number)
                fresh = runs.key(after) == runs.key(runs.without_past(after.time, after.state))
                node.require(fresh or edge.clears or runs.model.limit == 1, "the rule needs no past")
                moves.append((edge.p * visits[edge.s] / total, kind, 0))
        return True


def is_positive(matrix: core.Matrix, strictly: bool = True) -> bool:
    """Whether a symmetric matrix is definite, or semidefinite. Bareiss's pivots are its leading minors."""
    divisor, common = 1, gcd(*(x for row in matrix for x in row)) or 1
    matrix = [[x // common for x in row] for row in matrix]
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


def mixture(terms: Mixture) -> core.Array:
    """Σ factor · matrix."""
    factors, over = core.as_row([Fraction(factor) for factor, _ in terms])
    rows = zip(*(matrix for _, matrix in terms), strict=True)
    return core.Array([core.product([factors], list(same))[0] for same in rows], over)


def share_of(factor: Fraction | int, array: core.Array) -> tuple[Fraction, core.Matrix]:
    """As a term for `mixture`."""
    return Fraction(factor, array.over), array.rows


def plus_identity(matrix: core.Matrix, multiple: int) -> core.Matrix:
    return [[x + multiple * (i == j) for j, x in enumerate(row)] for i, row in enumerate(matrix)]


def value_of(coefficients: Iterable[Fraction | int], point: Fraction) -> Fraction:
    return sum((x * point**power for power, x in enumerate(coefficients)), core.ZERO)


@cache
def lagrange(count: int) -> core.Table:
    """For each j below `count`, the coefficients of the polynomial that is 1 at j, and 0 at the others."""
    found = []
    for j in range(count):
        top, others = [1], [i for i in range(count) if i != j]
        for i in others:
            top = [x - i * y for x, y in zip([0, *top], [*top, 0], strict=True)]
        bottom = prod(j - i for i in others)
        found.append([Fraction(x, bottom) for x in top])
    return found


class Ball(NamedTuple):
    """A matrix (rows + E) · 2^exponent, where the sizes of the entries in each row of E sum to at most `error`."""

    rows: core.Matrix
    error: int
    exponent: int

    def times(self, other: "Ball") -> "Ball":
        """An enclosure of the product, cut to `BITS` digits."""
        left, right = (max(sum(map(abs, row)) for row in x.rows) for x in (self, other))
        rows, error = core.product(self.rows, other.rows), left * other.error + self.error * (right + other.error)
        longest = max(error, *(abs(x) for row in rows for x in row)).bit_length()
        return Ball(rows, error, self.exponent + other.exponent).cut(max(longest - BITS, 0))

    def cut(self, digits: int) -> "Ball":
        """An enclosure without so many binary digits."""
        rows = [[x >> digits for x in row] for row in self.rows]
        return Ball(rows, (self.error >> digits) + 1 + len(rows[0]), self.exponent + digits)


def written(number: Fraction) -> str:
    """As a decimal if that is exact, and otherwise as a fraction."""
    top, bottom = Decimal(number.numerator), Decimal(number.denominator)
    return f"{top / bottom:g}" if Fraction(top / bottom) == number else f"{top}/{bottom}"


class Moments:
    """The second moments on W, in the coordinates of a span. A matrix P is the same for all situations of a *mode*."""

    def __init__(self, node: core.Node, runs: Runs, is_current: bool, batch: int | None = None) -> None:
        """Format 1 is not current. Its span is one of the `directions`, and it ignores only a shift of the values."""
        self.node, self.listing, self.model = node, Listing(node, runs, batch), runs.model
        self.batch, self.lengths = batch, [length for _, length in runs.phases]
        span = core.Span(node["span"], self.listing.entered if is_current else self.listing.directions, runs.size)
        self.basis, self.size = core.transpose(span.basis.rows), span.rank
        self.over = self.listing.over * span.basis.over
        self.matrices = [core.product([x[j][:-1] for j in span.pivots], self.basis) for x in self.listing.matrices]
        rows = (runs.on_start(x[j]) for x in self.listing.matrices for j in span.pivots)
        self.from_start = [row[: runs.model.k] + row[-1:] for row in rows]
        """What each term does to θ₀ and to the constant, with a row for each row of the `matrices`."""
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
        futures = [core.summed(((kind, modes[j]), p) for p, kind, j in x if j is not None) for x in self.listing.moves]
        if batch and batch > 1:
            # A batch has the moments of one transition with chance 1/B, and otherwise of the mean step, of kind −1.
            single = {move: chance / batch for move, chance in futures[0].items()}
            futures = [single | {(-1, 0): 1 - Fraction(1, batch)}]
        distinct = {(mode, frozenset(future.items())) for mode, future in zip(modes, futures, strict=True)}
        self.futures: list[Future] = sorted(distinct, key=lambda future: future[0])
        node.expect(sum(self.lengths) == 1 or len(self.futures) == self.count, "one future for each mode")

    def ignore(self, nodes: list[core.Node], is_current: bool) -> tuple[str, str]:
        """Go over to W modulo some harmless vectors u, and return the words that this adds to the claims.

        No step reads a harmless u. Either no value shows it, or there are weights at which every step is 0.
        """
        model, reads = self.model, [row for h in self.matrices for row in h]
        counted = [s for s in model.visited if not model.weighting or model.weighting[s]]
        values = core.product([model.phi.rows[s] for s in counted], self.basis[: model.k])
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

    def jumps(self, step: Fraction, phase: int) -> list[core.Array]:
        """T = I + H(α) for each kind of step. With batches, the last is their mean."""
        found = []
        for divisor, terms in (kind[phase] for kind in self.listing.kinds):
            self.node.require(bool(bottom := value_of(divisor, step) * self.over), "the rule is defined at that step")
            rows, over = mixture([(step**power / bottom, self.matrices[place]) for power, place in terms])
            found.append(core.Array(plus_identity(rows, over), over))
        if self.batch:
            found.append(mixture([share_of(chance, found[kind]) for chance, kind, _ in self.listing.moves[0]]))
        return found

    def back(self, p: list[core.Array], jumps: list[core.Array]) -> list[core.Array]:
        """Σ p Tᵀ P(mode′) T for each future."""
        found = []
        for mode, moves in self.futures:
            ahead: dict[int, Mixture] = {}
            for (kind, goal), chance in moves:
                ahead.setdefault(kind, []).append(share_of(chance, p[goal]))
            terms: Mixture = [(0, p[mode].rows)]
            for kind, own in ahead.items():
                total, (t, over) = mixture(own), jumps[kind]
                terms.append((Fraction(1, total.over * over**2), core.product(core.transpose(t), total.rows, t)))
            found.append(mixture(terms))
        return found

    def over_a_period(self, p: list[core.Matrix], step: Fraction, exactly: bool) -> list[core.Array]:
        """L(α) P, which is P taken back over a period; or else matrices just above it in the order ⪰.

        A step back keeps that order, and nI outweighs errors below 1 in the entries of an n × n matrix.
        """
        found, period = [core.Array(matrix, 1) for matrix in p], sum(self.lengths)
        exactly = exactly or period <= EXACT_PERIOD
        stepping = 2 * period * sum(len({kind for (kind, _), _ in moves}) for _, moves in self.futures) * self.size**3
        if not exactly and (self.count * self.size * (self.size + 1) // 2) ** 3 * period.bit_length() < stepping:
            return self.by_squaring(p, step)
        for phase, length in reversed(list(enumerate(self.lengths))):
            jumps = self.jumps(step, phase)
            for _ in range(length):
                found = self.back(found, jumps)
                if not exactly:
                    floors = ([[(x << BITS) // over for x in row] for row in rows] for rows, over in found)
                    found = [core.Array(plus_identity(rows, self.size), 1 << BITS) for rows in floors]
        return found

    def by_squaring(self, p: list[core.Matrix], step: Fraction) -> list[core.Array]:
        """The same upper bound, from powers of the matrix of `back` on the entries on and above the diagonals."""
        pairs = [(i, j) for i in range(self.size) for j in range(i, self.size)]
        column = Ball([[matrix[i][j]] for matrix in p for i, j in pairs], 0, 0)
        for phase, length in reversed(list(enumerate(self.lengths))):
            square = self.back_matrix(self.jumps(step, phase), pairs)
            while length:
                column = square.times(column) if length & 1 else column
                square = square.times(square) if (length := length >> 1) else square
        self.node.expect(column.exponent <= 4 * core.MAX_DIGITS, "a period over which the moments grow less")
        column = column.cut(max(-BITS - column.exponent, 0))
        entries, found = (x for (x,) in column.rows), []
        for _ in p:
            own = {pair: next(entries) for pair in pairs}
            rows = [[own[min(i, j), max(i, j)] for j in range(self.size)] for i in range(self.size)]
            found.append(mixture([(Fraction(2) ** column.exponent, plus_identity(rows, self.size * column.error))]))
        return found

    def back_matrix(self, jumps: list[core.Array], pairs: list[tuple[int, int]]) -> Ball:
        """Entry [a, b] of the result takes Σ p T[i, a] T[j, b] of P[i, j], and as much again of P[j, i]."""
        rows = []
        for _, moves in self.futures:
            factors, over = core.as_row([chance / jumps[kind].over ** 2 for (kind, _), chance in moves] or [core.ZERO])
            for a, b in pairs:
                row = [0] * (self.count * len(pairs))
                for ((kind, goal), _), factor in zip(moves, factors, strict=False):
                    t = jumps[kind].rows
                    for place, (i, j) in enumerate(pairs, goal * len(pairs)):
                        row[place] += factor * (t[i][a] * t[j][b] + (i != j) * t[j][a] * t[i][b])
                rows.append([(x << BITS) // over for x in row])
        return Ball(rows, len(rows), -BITS)

    def falls(
        self, p: list[core.Matrix], step: Fraction, rate: Fraction | int = 1, exactly: bool = False
    ) -> list[core.Array]:
        """G(α; P) + (rate − 1) P = rate · P − L(α) P for each future; unless `exactly`, perhaps a little less."""
        pairs = zip(self.futures, self.over_a_period(p, step, exactly), strict=True)
        return [mixture([(rate, p[mode]), share_of(-1, ahead)]) for (mode, _), ahead in pairs]

    def coefficients(
        self, polynomial: list[list[core.Matrix]], low: Fraction, high: Fraction | None
    ) -> list[list[core.Matrix]]:
        """For each future, those of (w^D q(α))^2K G(α; Σ uʳ Pᵣ) as a polynomial in u, from its values at 0, 1, …

        Here α = (low + u · high)/w with w = 1 + u; or α = low · (1 + u) and w = 1, if the range has no end. K is the
        period, q is the product of the divisors, and D is the greatest degree of q and qH.
        """
        quotients, twice = [b for kind in self.listing.kinds for b in kind], 2 * sum(self.lengths)
        divisors = {b.divisor for b in quotients}
        excess = max(0, *(power + 1 - len(b.divisor) for b in quotients for power, _ in b.terms))
        degree = sum(len(divisor) - 1 for divisor in divisors) + excess
        self.node.expect(twice * degree <= MAX_RANGE_DEGREE, f"a range of degree at most {MAX_RANGE_DEGREE}")
        count, scales, values = twice * degree + len(polynomial), [], []
        for u in range(count):
            step, w = (low * (1 + u), 1) if high is None else ((low + u * high) / (1 + u), 1 + u)
            p = [mixture([(u**r, x) for r, x in enumerate(own)]).rows for own in zip(*polynomial, strict=True)]
            scales.append((w**degree * prod(value_of(divisor, step) for divisor in divisors)) ** twice)
            values.append(self.falls(p, step, exactly=True))
        shares = [[row[r] * scale for row, scale in zip(lagrange(count), scales, strict=True)] for r in range(count)]
        return [[mixture(list(map(share_of, row, own))).rows for row in shares] for own in zip(*values, strict=True)]

    def check_stable(self, node: core.Node) -> tuple[Fraction, Fraction | float]:
        """The ends of a range of steps on which G(α; P(α)) ≻ 0 and P(α) ≻ 0, for a polynomial P."""
        endless = self.listing.runs.is_affine and node["high"].value == "inf"
        low, high = node["low"].number(), None if endless else node["high"].number()
        node.expect(low > 0 if high is None else 0 <= low <= high > 0, "0 ≤ low ≤ high, and an end that is a step")
        polynomial = [self.read(item) for item in node["matrices"].items(1, core.MAX_DEGREE)]
        node.require(self.listing.complete, "every situation that runs reach is listed")
        node.require(all(map(is_positive, polynomial[-1])), "the last P is positive definite")
        if low == high and len(polynomial) == 1:
            falling = all(is_positive(fall.rows) for fall in self.falls(polynomial[0], low))
        else:
            # A sum of semidefinite terms is definite if one is, and at an end only that end's term is left.
            ends = [place for place, end in ((0, low), (-1, high)) if end]
            falling = all(
                all(is_positive(x, strictly=False) for x in own) and all(is_positive(own[place]) for place in ends)
                for own in self.coefficients(polynomial, low, high)
            )
        node.require(falling, "the form falls on average, at every step size in the range")
        return low, inf if high is None else high

    def check_unstable(self, node: core.Node) -> Fraction:
        """A step with G(α; P) + (rate − 1) P ⪰ 0, although xᵀPx < 0 for some x."""
        step, rate, p = node["step"].number(), node["rate"].number(), self.read(node["matrix"])
        node.expect(step > 0 and rate >= 1, "a positive step, and a rate of at least 1")
        core.check_negative_direction(node["vector"], p[node["mode"].index(self.count)])
        holds = all(is_positive(fall.rows, strictly=False) for fall in self.falls(p, step, rate))
        node.require(holds, "the form grows by at most the rate, on average")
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
        joined: list[tuple[Fraction, Any]] = []
        for low, high in sorted(map(self.check_stable, node["stable"].items(0, MAX_RANGES))):
            earlier = joined.pop() if joined and low <= joined[-1][1] else (low, high)
            joined.append((earlier[0], max(earlier[1], high)))
        unstable = sorted(set(map(self.check_unstable, node["unstable"].items(0, MAX_RANGES))))
        stable = []
        for low, high in joined:
            steps = f"every constant step from {written(low)} to" if low else "every constant step up to"
            if high == inf:
                stable.append(f"every constant step{f' from {written(low)}' if low else ''} is mean-square stable")
            else:
                stable.append(f"{steps if low < high else 'the constant step'} {written(high)} is mean-square stable")
        not_stable = [f"the constant step {written(step)} is not mean-square stable" for step in unstable]
        if unstable and joined and not joined[0][0]:
            not_stable.append(f"the largest step lies from {written(joined[0][1])} to {written(unstable[0])}")
        if node["neutral"].value is not None:
            self.check_neutral(node["neutral"])
            not_stable.append("a neutral direction leaves no constant step mean-square stable")
        setting = f"with batches of {self.batch}, " if self.batch else ""
        sentences = [x + self.proviso for x in stable] + [x + self.proviso + self.doubt for x in not_stable]
        return [setting + sentence for sentence in sentences]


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
    node.expect(not (runs.model.weighting or runs.copies or runs.phases[1:]), "no weighting, copies or period")
    rows = [item.items(2) for item in node["orders"].items(1, MAX_ORDERS)]
    orders = {f"~{j}": (base.number(), power.index(core.MAX_DEGREE)) for j, (base, power) in enumerate(rows)}
    node.expect(all(base > 0 for base, _ in orders.values()), "positive bases")

    def sequence(polynomial: core.Polynomial, *factors: str) -> Any:
        """With the factors taken out of each term."""
        plain = all(tuple(x for x in key if x not in orders) == factors for key in polynomial)
        node.require(plain, "each step is α times an increment, and no trace holds α")
        terms = (prod((Sequence({orders[x]: 1}) for x in key if x in orders), start=c) for key, c in polynomial.items())
        return sum(terms, Sequence())

    def walk(at: Situation, edges: list[core.Node]) -> tuple[list[SequenceMatrix], Situation]:
        matrices = []
        for edge in edges:
            b, at = runs.followed(at, edge)
            matrices.append([[sequence(x, "α") for x in row] for row in b])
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

    def read_rule(self, node: core.Node) -> core.Rule:
        return AffineRule(node) if self.is_current else core.Rule(node)

    def check_method(self, node: core.Node, rule: core.Rule, model: core.Model, solutions: list[Any]) -> list[str]:
        runs, claims = Runs(rule, model), []
        batch = node["batch"].index(MAX_BATCH + 1) if self.is_current and "batch" in node.value else None
        node.expect(batch != 0, "a batch of at least 1")
        if node["mean"].value is not None:
            # The mean is that of a linear rule, which has neither the time nor copies.
            node.expect(not runs.copies, "no mean for a rule with copies")
            claims += super().check_method(node["mean"], core.Rule(node["rule"]), model, solutions)
        if node["moments"].value is not None:
            claims += Moments(node["moments"], runs, self.is_current, batch).check()
        cycles = node["cycles"].items(0, MAX_RANGES)
        node.expect(not (batch and cycles), "no cycles with batches")
        return claims + [check_amplification(item, runs, self.is_current) for item in cycles]


if __name__ == "__main__":
    sys.exit(core.main(kind=Certificate))
