"""Verify a tdverify certificate in exact arithmetic: python -I -S checker.py FILE [--fingerprint HEX]

Exit status: 0 true, 1 false, 2 malformed. docs/proofs/certificates.md gives the format and the lemma behind each rule.
`expect` guards the form of the file, and `require` states a condition of the proof. Long numbers stay integers
`over` one positive denominator, which is dropped wherever a positive factor changes nothing.

This is one file so that it can be copied and run alone. It has reading, arithmetic, the model, rules and their means,
the claims about a mean, the claims about traces, and the whole certificate, in that order. It needs no other file.
steps_checker.py, range_checker.py and control_checker.py build on it, for `predict`, `region` and `control`.
"""

import argparse
import copy
import hashlib
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import chain, count, groupby, islice
from math import gcd, lcm
from operator import lt
from typing import Any, NamedTuple

MAX_BYTES, MAX_DIGITS, MAX_STATES, MAX_FEATURES, MAX_EDGES, MAX_WALK = 500_000_000, 10**6, 1000, 100, 10**6, 10**5
MAX_METHODS, MAX_WEIGHTS, MAX_TRACES, MAX_TERMS, MAX_DEGREE, MAX_TIMED_EDGES = 100, 8, 300, 10**4, 100, 200_000
MAX_TRIAL_STEPS = 20_000
"""The steps that are spent on showing that the span of a certificate is W, where it does not say so itself."""
NOT_ON_W = ", on a span that may hold directions which no run enters, so its runs may behave otherwise"
NEVER_UPDATES = ", but only because it never updates"
OF_THE_MEAN = "the limit from θ₀, whether a marginal path stays bounded, and the fitted values and errors"
Matrix = list[list[int]]
Table = list[list[Fraction]]


class Array(NamedTuple):
    """A matrix of integers over one positive denominator. A vector is one column."""

    rows: Matrix
    over: int


class Row(NamedTuple):
    """A row of integers over one positive denominator."""

    entries: list[int]
    over: int


class Edge(NamedTuple):
    """A step from state s with probability p, ratio ρ, discount γ, and behaviour probability b for its action.

    It bootstraps from u, and the run goes on at t. Those two differ only if the edge `clears` the traces.
    """

    s: int
    t: int
    p: Fraction
    rho: Fraction
    reward: Fraction
    gamma: Fraction
    u: int
    clears: bool
    b: Fraction


ZERO, ONE, UNIT, RESTART = Fraction(0), Fraction(1), Row([1], 1), "restart"


# Reading.


class Malformed(Exception):
    """The file is outside the format, or past a limit."""


class Refuted(Exception):
    """A condition of the proof fails."""


class Node:
    """A JSON value, the path that names it, and a shared record of the keys that nothing has read."""

    def __init__(self, value: Any, path: str, unread: dict[str, set[str]]) -> None:
        self.value, self.path, self.unread = value, path, unread

    def expect(self, holds: object, form: str) -> None:
        """A condition on the form of the file."""
        if not holds:
            raise Malformed(f"{self.path or 'the file'}: expected {form}")

    def require(self, holds: bool, condition: str) -> None:
        """A condition of the proof."""
        if not holds:
            raise Refuted(f"{self.path}: it is not true that {condition}")

    def __getitem__(self, key: str) -> "Node":
        self.expect(type(self.value) is dict and key in self.value, f"an object with the key '{key}'")
        self.unread.setdefault(self.path, set(self.value)).discard(key)
        step = f".{key}" if re.fullmatch("[A-Za-z0-9_-]+", key) else f"[{key!r}]"  # repr escapes control characters
        return type(self)(self.value[key], (self.path + step).lstrip("."), self.unread)

    def members(self, least: int, most: int) -> dict[str, "Node"]:
        """The values of an object with that many keys."""
        named = type(self.value) is dict and all(type(key) is str for key in self.value)
        self.expect(named and least <= len(self.value) <= most, f"an object with {least} to {most} keys")
        return {key: self[key] for key in self.value}

    def present(self, applies: bool) -> bool:
        """Returns `applies`, and expects the value to be null exactly when that is false."""
        self.expect((self.value is not None) == applies, "a value for this model" if applies else "null for this model")
        return applies

    def items(self, least: int, most: int = 0) -> list["Node"]:
        """The items of a list of length `least`, or of any length from `least` to `most`."""
        form = f"a list of length {least}" + (f" to {most}" if most else "")
        self.expect(type(self.value) is list and least <= len(self.value) <= (most or least), form)
        return [type(self)(item, f"{self.path}[{j}]", self.unread) for j, item in enumerate(self.value)]

    def text(self, pattern: str, form: str = "") -> str:
        """A string that matches the whole pattern. `form` describes it in a complaint."""
        self.expect(type(self.value) is str and re.fullmatch(pattern, self.value, re.S), form or f"'{pattern}'")
        return self.value

    def flag(self) -> bool:
        self.expect(type(self.value) is bool, "true or false")
        return self.value

    def index(self, size: int) -> int:
        self.expect(type(self.value) is int and 0 <= self.value < size, f"an index below {size}")
        return self.value

    def integer(self, above: int | None = None) -> int:
        value = long_integer(self.text(f"-?[0-9]{{1,{MAX_DIGITS}}}", f"a string of 1 to {MAX_DIGITS} digits"))
        self.expect(above is None or value > above, f"an integer above {above}")
        return value

    def number(self) -> Fraction:
        top, *bottom = (Node(part, self.path, {}) for part in self.text(".*", "a number in a string").split("/", 1))
        return Fraction(top.integer(), bottom[0].integer(above=0) if bottom else 1)

    def numbers(self, least: int, most: int = 0) -> list[Fraction]:
        return [item.number() for item in self.items(least, most)]

    def integers(self, height: int, width: int | None = None) -> Matrix:
        """A matrix of integers. Without `width` it is written as a vector, and read as one column."""
        rows = ([row] if width is None else row.items(width) for row in self.items(height))
        return [[item.integer() for item in row] for row in rows]

    def array(self, height: int, width: int | None = None) -> Array:
        return Array(self["numerators"].integers(height, width), self["denominator"].integer(above=0))


def long_integer(text: str) -> int:
    if len(text) <= 600:  # `int` refuses long strings, and is slow on them
        return int(text)
    half = len(text) // 2
    return long_integer(text[:-half]) * 10**half + (-1 if text[0] == "-" else 1) * long_integer(text[-half:])


# Arithmetic.


def as_array(table: Table) -> Array:
    """The fractions over their least common denominator."""
    over, most_bits = 1, 4 * min(MAX_DIGITS, MAX_BYTES // max(sum(map(len, table)), 1))
    for denominator in {x.denominator for row in table for x in row}:
        if (over := lcm(over, denominator)).bit_length() > most_bits:
            raise Malformed("the file: expected fractions with a shorter common denominator")
    return Array([[x.numerator * (over // x.denominator) for x in row] for row in table], over)


def as_row(numbers: list[Fraction]) -> Row:
    (entries,), over = as_array([numbers])
    return Row(entries, over)


def combined(terms: Iterable[tuple[Fraction | int, Row]], width: int) -> Row:
    """Σ factor · row, with no attempt at lowest terms."""
    kept = [(factor.numerator, factor.denominator * row.over, row) for factor, row in terms if factor != 0]
    total = [0] * width
    over = lcm(*{bottom for _, bottom, _ in kept})
    for top, bottom, row in kept:
        multiple = top * (over // bottom)
        total = [x + multiple * y if y != 0 else x for x, y in zip(total, row.entries, strict=True)]
    return Row(total, over)


def agree(left: Iterable[Row], right: Iterable[Row]) -> bool:
    """Whether two lists of rows hold the same fractions."""
    return all(equal([x.entries], x.over, [y.entries], y.over) for x, y in zip(left, right, strict=True))


def rows_of(array: Array) -> list[Row]:
    return [Row(row, array.over) for row in array.rows]


def equal(left: Any, left_over: int, right: Any, right_over: Any) -> bool:
    """Whether left / left_over = right / right_over, for two matrices."""
    return [[x * right_over for x in row] for row in left] == [[x * left_over for x in row] for row in right]


def transpose(matrix: Matrix) -> Matrix:
    return [list(column) for column in zip(*matrix, strict=True)]


def product(left: Matrix, *factors: Matrix) -> Matrix:
    for columns in map(transpose, factors):
        left = [[sum(x * y for x, y in zip(row, column, strict=True)) for column in columns] for row in left]
    return left


def is_zero(matrix: Matrix) -> bool:
    return not any(map(any, matrix))


def minus_symmetrized(matrix: Matrix) -> Matrix:
    """−(M + Mᵀ)."""
    return [[-x - matrix[j][i] for j, x in enumerate(row)] for i, row in enumerate(matrix)]


def evaluated(polynomial: list[Fraction], matrix: Array) -> Matrix:
    """A positive multiple of the polynomial at a square matrix, by Horner's rule."""
    value = [[0] * len(row) for row in matrix.rows]
    for step, coefficient in enumerate(as_array([polynomial]).rows[0]):
        value, term = product(value, matrix.rows), coefficient * matrix.over**step
        value = [[x + term * (i == j) for j, x in enumerate(row)] for i, row in enumerate(value)]
    return value


def characteristic(matrix: list[list[Any]]) -> list[Any]:
    """det(xI − matrix), highest power first. Berkowitz's method never divides, so the entries may be of any ring."""
    found: list[Any] = [1]
    for n, last in enumerate(matrix):
        corner, column, factor = [row[:n] for row in matrix[:n]], [[row[n]] for row in matrix[:n]], [1, -1 * last[n]]
        for _ in range(n):
            factor.append(-1 * product([last[:n]], column)[0][0])
            column = product(corner, column)
        found = [sum(x * factor[i - j] for j, x in enumerate(found[: i + 1])) for i in range(n + 2)]
    return found


def passes_routh(monic: list[Fraction]) -> bool:
    """Whether the first column of Routh's table is positive, so that every root has a negative real part."""
    upper, lower = monic[0::2], monic[1::2]
    while lower and lower[0] > 0:
        ratio = upper[0] / lower[0]
        upper, lower = lower, [x - ratio * y for x, y in zip(upper[1:], [*lower[1:], Fraction(0)], strict=False)]
    return not lower


def reached(starts: Iterable[Any], arrows: Iterable[tuple[Any, Any]]) -> set[Any]:
    """All that can be reached from the starts along the arrows, the starts included."""
    successors, seen = defaultdict(list), set(frontier := set(starts))
    for s, t in arrows:
        successors[s].append(t)
    while frontier := {t for s in frontier for t in successors[s]} - seen:
        seen |= frontier
    return seen


Sparse = dict[Any, Fraction]
"""A vector, with an entry under each index. Entries that are 0 may be left out."""
Columns = dict[int, Sparse]
"""A matrix, with a column under each index."""


def sparse_sum(terms: Iterable[tuple[Fraction, Sparse]]) -> Sparse:
    """Σ factor · vector."""
    total: Sparse = {}
    for factor, vector in terms:
        for index, x in vector.items():
            total[index] = total.get(index, ZERO) + factor * x
    return {index: x for index, x in total.items() if x != 0}


class Echelon(dict[Any, Sparse]):
    """A basis that grows. Under each pivot is a vector that is 1 there, and 0 at the other pivots."""

    def add(self, vector: Sparse) -> bool:
        """Include the vector, and say whether that made the span larger."""
        rest = sparse_sum([(ONE, vector), *((-x, self[index]) for index, x in vector.items() if index in self)])
        pivot = next((index for index, x in rest.items() if x), None)
        if pivot is None:
            return False
        new = sparse_sum([(ONE / rest[pivot], rest)])
        self.update({j: sparse_sum([(ONE, row), (-row[pivot], new)]) for j, row in self.items() if pivot in row})
        self[pivot] = new
        return True

    def rows(self, width: int) -> Matrix:
        return [as_row([row.get(j, ZERO) for j in range(width)]).entries for row in self.values()]


def as_sparse(numbers: Iterable[Fraction | int]) -> Sparse:
    return {j: ONE * x for j, x in enumerate(numbers) if x != 0}


def rank_of(rows: Iterable[list[int]]) -> int:
    basis = Echelon()
    for row in rows:
        if basis.add(as_sparse(row)) and len(basis) == len(row):
            break
    return len(basis)


def entered_directions(matrices: Iterable[Columns], k: int, size: int, most: int) -> Echelon:
    """A basis of W, for steps x′ = x + α B (x, 1) with these matrices B. W is known to have rank at most `most`.

    W is the least subspace that holds Bv for every B, and every v in V = span(θ's k coordinates, the last one) + W.
    """
    entered, held = Echelon(), Echelon({j: {j: ONE} for j in (*range(k), size)})
    unseen, seen, rank_of_held = iter(matrices), list[Columns](), 0
    while len(held) != rank_of_held:  # V has grown, so the matrices must be applied again
        rank_of_held, earlier, seen = len(held), seen, []
        for matrix in chain(earlier, unseen):
            if len(entered) == most:
                break
            seen.append(matrix)
            for vector in list(held.values()):
                if entered.add(image := sparse_sum((x, matrix[j]) for j, x in vector.items() if j in matrix)):
                    held.add(image)
    return entered


# The model.


class Model:
    """A finite model with n states and k features. `phi` is Φ, and `lam` has λ for each state."""

    def __init__(self, node: Node, has_rules: bool) -> None:
        self.is_mdp = node["kind"].text("mdp|linear system") == "mdp"
        self.n = n = len([name.text(".*", "a string") for name in node["states"].items(1, MAX_STATES)])
        # A further key that does not apply stays unread, which makes the file malformed.
        further = {key for key in node.value if has_rules and (self.is_mdp or key in ("behavior", "width"))}
        self.features = self.expected_features = self.read_features(node, "width" in further)
        self.k = len(self.features[0])
        self.phi, self.lam = as_array(self.features), node["lambda"].numbers(n)
        self.interest = node["interest"].numbers(n)
        self.weighting = [] if node["weighting"].value is None else node["weighting"].numbers(n)
        self.has_behavior, self.has_pairs = "behavior" in further, "pairs" in further
        self.partial = "partial_target" in further and node["partial_target"].value is True
        node.expect(self.partial == ("partial_target" in further), "partial_target to be true or absent")
        self.average = "criterion" in further and bool(node["criterion"].text("average"))
        self.start = node["start"].numbers(n) if "cuts" in further and not self.weighting else []
        self.limit = node["time_limit"].index(MAX_TIMED_EDGES + 1) if self.start and "time_limit" in further else None
        self.read_edges(node, further)
        if self.has_pairs:
            self.expected_features = self.read_expected_features(node)
        starts = [s for s in range(n) if not self.start or self.start[s]]
        self.visited = reached(starts, {(e.s, e.t) for e in self.edges})
        self.g = ZERO
        """The average reward, once it has been checked."""

    def read_expected_features(self, node: Node) -> Table:
        """For action values: Σ πφ over the pairs that share each pair's state."""
        n = self.n
        pairs = [(s.index(n), pi.number()) for s, pi in (row.items(2) for row in node["pairs"].items(n))]
        totals: dict[int, list[Fraction]] = defaultdict(lambda: [ZERO] * self.k)
        for (s, pi), row in zip(pairs, self.features, strict=True):
            totals[s] = [x + pi * y for x, y in zip(totals[s], row, strict=True)]
        return [totals[s] for s, _ in pairs]

    def read_features(self, node: Node, sparse: bool) -> Table:
        """Φ, from whole rows or from pairs of an index and an entry."""
        rows = node["features"].items(self.n)
        if not sparse:
            return [row.numbers(len(rows[0].items(1, MAX_FEATURES))) for row in rows]
        node.expect(k := node["width"].index(MAX_FEATURES + 1), "a positive width")
        given = [{j.index(k): x.number() for j, x in (pair.items(2) for pair in row.items(0, k))} for row in rows]
        node.expect(all(len(x) == len(row.value) for x, row in zip(given, rows, strict=True)), "no feature twice")
        return [[entries.get(j, ZERO) for j in range(k)] for entries in given]

    def read_edges(self, node: Node, further: set[str]) -> None:
        """A row that restarts stands for an edge to each state of `restart`. `row_of` gives the row of each edge."""
        rows, n = [row.items(6) for row in node["edges"].items(0, MAX_EDGES)], self.n
        listed = (row.items(4) for row in (node[RESTART].items(1, n) if RESTART in further else []))
        restart: list[Any] = [(t.index(n), *(x.number() for x in numbers)) for t, *numbers in listed]
        count = sum(len(restart) if row[1].value == RESTART else 1 for row in rows)
        short = count <= MAX_EDGES and (self.limit is None or 0 < self.limit * count <= MAX_TIMED_EDGES)
        node.expect(short, f"at most {MAX_EDGES} edges, and 1 to {MAX_TIMED_EDGES} times a time limit")
        cuts = node["cuts"].items(len(rows)) if "cuts" in further else [Node(None, "", {})] * len(rows)
        behavior = node["behavior"].items(len(rows)) if self.has_behavior else [Node("1", "", {})] * len(rows)
        self.edges: list[Edge] = []
        self.row_of: list[int] = []
        self.leaving: list[list[int]] = [[] for _ in range(n)]
        for j, (s, t, p, rho, *rest) in enumerate(rows):
            restarts, clears = bool(restart) and t.value == RESTART, cuts[j].value is not None
            ratio, b = (None if restarts and x.value == RESTART else x.number() for x in (rho, behavior[j]))
            u = None if not clears or (restarts and cuts[j].value == RESTART) else cuts[j].index(n)
            chance, reward, gamma = (x.number() for x in (p, *rest))
            for goal, share, *next_pair in restart if restarts else [(t.index(n), ONE, ONE, ONE)]:
                own_ratio, own_b = (y if x is None else x for x, y in zip((ratio, b), next_pair, strict=True))
                self.leaving[s.index(n)].append(len(self.edges))
                self.row_of.append(j)
                ending = (goal if u is None else u, clears, own_b)
                self.edges.append(Edge(s.value, goal, chance * share, own_ratio, reward, gamma, *ending))

    def description(self) -> str:
        marks = {"action values": self.has_pairs, "average reward": self.average, "partial target": self.partial}
        marks |= {f"time limit {self.limit}": True} if self.limit else {"truncated": any(e.clears for e in self.edges)}
        kind = ", ".join(["mdp" if self.is_mdp else "linear system", *filter(marks.get, marks)])
        return f"{kind}; states {self.n}, edges {len(self.edges)}, features {self.k}"

    def for_method(self, node: Node) -> tuple["Model", list[str]]:
        """With the method's own λ and discount, and what was changed."""
        own, changes = copy.copy(self), []
        if node["lambda"].value is not None:
            own.lam = [node["lambda"].number()] * self.n
            changes.append(f"with λ = {node['lambda'].value} in every state")
        if (discount := node["discount"]).value is not None:
            gamma, rows = discount["value"].number(), len(set(self.row_of))
            kept = {item.index(rows) for item in discount["kept"].items(0, rows)}
            pairs = zip(self.row_of, self.edges, strict=True)
            own.edges, count = [e if j in kept else e._replace(gamma=gamma) for j, e in pairs], len(self.edges)
            changed = sum(j not in kept for j in self.row_of)
            changes.append(f"with discount {discount['value'].value} on {changed} of the {count} edges")
        if changes:
            own.check_assumptions(node)
        return own, changes

    def sums(self, terms: Iterable[Fraction]) -> list[Fraction]:
        """Given one term for each edge, their sum over the edges from each state."""
        totals = [Fraction(0)] * self.n
        for edge, term in zip(self.edges, terms, strict=True):
            totals[edge.s] += term
        return totals

    def residual(self, entries: Iterable[tuple[int, int, Fraction]], x: Matrix) -> Table:
        """x − Ax, where A is the sum of the entries (row, column, value)."""
        rows = [defaultdict(Fraction, {s: Fraction(1)}) for s in range(self.n)]
        for s, t, value in entries:
            rows[s][t] -= value
        sparse = ((as_array([list(row.values())]), [x[t] for t in row]) for row in rows)
        return [[Fraction(y, a.over) for y in product(a.rows, chosen)[0]] for a, chosen in sparse]

    def check_assumptions(self, node: Node) -> None:
        """The five assumptions of the format, which make d, v and each solution unique."""
        edges, states = self.edges, set(range(self.n))
        node.require(all(e.p > 0 for e in edges), "every probability is positive")
        node.require(all(x == 1 for x in self.sums(e.p for e in edges)), "the probabilities from each state sum to 1")
        node.require(all(0 <= x <= 1 for x in self.lam), "every λ lies in [0, 1]")
        node.require(all(0 <= e.gamma <= 1 for e in edges), "every discount lies in [0, 1]")
        node.require(all(x >= 0 for x in self.interest), "no interest is negative")
        node.require(all(x >= 0 for x in self.weighting), "no given weight is negative")
        node.require(all(x >= 0 for x in self.start) and sum(self.start or [ONE]) == 1, "the start is a distribution")
        if self.limit:
            ends, restarts = self.sums(e.p * e.clears for e in edges), summed((e[:2], e.p) for e in edges if e.clears)
            shared_out = all(x == ends[s] * self.start[t] for (s, t), x in restarts.items())
            node.require(shared_out, "the edges that end an episode lead to the start")
        if self.is_mdp:
            covered, kept = self.sums(e.p * e.rho for e in edges), self.sums(e.p * e.rho * e.gamma for e in edges)
            node.require(all(e.rho >= 0 for e in edges), "no ratio is negative")
            node.require(all(x == 1 or (self.partial and x < 1) for x in covered), "the behaviour covers the target")
            ending = reached((s for s in states if kept[s] < 1), {(e.u, e.s) for e in edges if e.rho})
            node.require(self.average or ending == states, "from each state the target meets a discount below 1")
            node.require(not self.average or not ending, "with average reward the target is never discounted")
        else:
            sums = self.sums(e.p * abs(e.rho) * e.gamma * self.lam[e.t] for e in edges)
            carrying = {(e.t, e.s) for e in edges if e.rho * e.gamma * self.lam[e.t]}
            fades = all(x <= 1 for x in sums) and reached((s for s in states if sums[s] < 1), carrying) == states
            node.require(fades, "Σ p|ρ|γλ is at most 1 from each state, and each leads to one where it is less")
        first = sorted(self.visited)[:1]
        connected = reached(first, {(e.s, e.t) for e in edges}) & reached(first, {(e.t, e.s) for e in edges})
        node.require(bool(self.weighting or self.limit) or connected == self.visited, "every state reaches every other")

    def kernel(self) -> list[tuple[int, int, Fraction]]:
        """The entries (s, u, pργ) that add up to K."""
        return [(e.s, e.u, e.p * e.rho * e.gamma) for e in self.edges]

    def rewards(self) -> Table:
        """r̄, as one column."""
        corrected = self.is_mdp and not self.has_pairs
        return [[r] for r in self.sums(e.p * (e.rho if corrected else 1) * e.reward for e in self.edges)]

    def arrive(self, d: list[Row]) -> list[Fraction]:
        """Set the `arrivals` (step, state, the edge before or −1, share, mass), whose weights sum to `total`.

        A weighting or a time limit settles them without d. Under a limit, return the visits in one episode.
        """
        mass = visits = self.weighting or self.start
        self.arrivals = [(0, s, -1, x, UNIT) for s, x in enumerate(mass) if x]
        for time in range(1, self.limit or 0):
            earlier, mass = mass, [ZERO] * self.n
            for j, e in enumerate(self.edges):
                if earlier[e.s] and not e.clears:
                    self.arrivals.append((time, e.t, j, share := earlier[e.s] * e.p, UNIT))
                    mass[e.t] += share
            visits = [x + y for x, y in zip(visits, mass, strict=True)]
        self.total = sum(visits, ZERO) if self.limit else ONE
        if not self.weighting and not self.limit:
            taken = ((j, e) for j, e in enumerate(self.edges) if e.s in self.visited)
            self.arrivals = [(0, e.t, -1 if e.clears else j, e.p, d[e.s]) for j, e in taken]
        return visits

    def check_visits(self, node: Node) -> None:
        """Read d, and check that it is the stationary law, or the share of the visits under a time limit."""
        self.d = d = node.array(self.n) if node.present(not self.weighting) else as_array([[x] for x in self.weighting])
        visits = self.arrive(rows_of(d))
        if self.limit:
            node.require(equal(d.rows, d.over, [[x] for x in visits], self.total), "d is an episode's share of visits")
        elif not self.weighting:
            node.require(sum(x for (x,) in d.rows) == d.over, "Σ d = 1")
            inflow = ((e.t, e.s, e.p) for e in self.edges)
            node.require(self.residual(inflow, d.rows) == [[0]] * self.n, "d is stationary")
            node.require(
                all(s in self.visited for s, (x,) in enumerate(d.rows) if x), "d is 0 outside the visited states"
            )

    def check_values(self, node: Node, average: Node | None) -> None:
        """Check v − Kv = r̄ − g; and with average reward, g and the target's law μ."""
        v, kernel = node.array(self.n), self.kernel()
        if average:
            self.g, law = average["value"].number(), average["law"].array(self.n)
            first = [s for s, (x,) in enumerate(law.rows) if x][:1]
            average.require(sum(x for (x,) in law.rows) == law.over, "Σ μ = 1")
            average.require(self.residual(((u, s, x) for s, u, x in kernel), law.rows) == [[0]] * self.n, "Kᵀμ = μ")
            led = reached(first, {(u, s) for s, u, x in kernel if x})
            average.require(len(led) == self.n, "the target has one closed class")
            node.require(is_zero(product(transpose(law.rows), v.rows)), "μᵀv = 0")
        rewards = [[r - self.g] for (r,) in self.rewards()]
        node.require(equal(self.residual(kernel, v.rows), v.over, rewards, 1), "v − Kv = r̄ − g")


# Rules and their means.

PAST = ("discount", "previous_ratio", "previous_target_probability", "previous_behavior_probability")
OF_EDGE = ("next_discount", "ratio", "target_probability", "behavior_probability", "reward")
OF_STATE, OF_NEXT = ("lambda_", "interest", "average_reward"), ("next_lambda", "next_interest")
VECTORS = ("features", "next_features", "expected_next_features")
FIELDS = {*PAST, *OF_EDGE, *OF_STATE, *OF_NEXT, *VECTORS, "step_size"}
OF_BEHAVIOR = {name for name in FIELDS if name.endswith("probability")}
NAME = "[A-Za-z][A-Za-z0-9_]{0,39}"
ARITY = {"+": 2, "-": 2, "*": 2, "/": 2, "@": 2, "<": 2, "==": 2, "min": 2, "max": 2, "abs": 1, "where": 3}
ON_NUMBERS: dict[str, Any] = {"min": min, "max": max, "abs": abs, "<": lt, "==": lambda x, y: not x - y}
Polynomial = dict[tuple[str, ...], Fraction]
"""A symbol is a name, an inner product "a@b", "#term" for one that reads the past, or "?term" for what is unknown."""
Operand = str | int
"""A name or a number, or the index of an earlier term."""
Factor = Any
"""A function of the edge before: a sorted tuple of "#" symbols or, if a rule goes `by_past`, that edge's index."""
Value = list[Polynomial]
"""The entries of a vector; or one entry, for a scalar and for a vector that is written in symbols for vectors."""


def constant(number: Fraction | int) -> Polynomial:
    return {(): ONE * number} if number else {}


def symbol(name: str) -> Polynomial:
    return {(name,): ONE}


def number_in(polynomial: Polynomial) -> Fraction | None:
    """Its value if it is a constant, and otherwise None."""
    return None if any(polynomial) else polynomial.get((), ZERO)


def summed(terms: Iterable[tuple[Any, Fraction]]) -> dict[Any, Fraction]:
    """The total under each key, where that is not 0."""
    totals: dict[Any, Fraction] = {}
    for key, x in terms:
        totals[key] = totals[key] + x if key in totals else x
    return {key: x for key, x in totals.items() if x}


def applied(operation: str, operands: list[Polynomial], unknown: Polynomial) -> Polynomial:
    """One operation on polynomials. The result is `unknown` if it is not a polynomial."""
    first, last = operands[0], operands[-1]
    if operation in ("+", "-"):
        return summed([*first.items(), *((key, x if operation == "+" else -x) for key, x in last.items())])
    if operation == "*":
        return summed((tuple(sorted(a + b)), x * y) for a, x in first.items() for b, y in last.items())
    numbers = [number_in(operand) for operand in operands]
    if operation == "/":
        return {key: x / numbers[1] for key, x in first.items()} if numbers[1] else unknown
    if operation == "where":
        return unknown if numbers[0] is None else operands[1 if numbers[0] else 2]
    return unknown if None in numbers else constant(ON_NUMBERS[operation](*numbers))


class Rule:
    """One step of a method. An operand is a string, or the index of a term."""

    FIELDS, ARITY = FIELDS, ARITY

    def __init__(self, node: Node) -> None:
        self.node = node
        weights, traces = node["weights"].items(1, MAX_WEIGHTS), node["traces"].items(0, MAX_TRACES)
        memory = [row.items(3) for row in weights + traces]
        names = [name.text(NAME, "a name") for name, _, _ in memory]
        node.expect(
            len(set(names) - self.FIELDS - set(self.ARITY)) == len(names), "distinct names that mean nothing else"
        )
        self.weights, self.traces = names[: len(weights)], names[len(weights) :]
        shapes = {name.value: shape.text("vector|scalar") for name, shape, _ in memory}
        self.vectors: set[Operand] = {*VECTORS, *(name for name in names if shapes[name] == "vector")}
        self.reads: dict[Operand, set[str]] = {name: {name} for name in (*self.FIELDS, *names)}
        self.constants: dict[Any, Value] = {}
        self.terms: list[tuple[str, list[Operand]]] = []
        for index, term in enumerate(node["terms"].items(0, MAX_TERMS)):
            operation = term.items(2, 4)[0].text("|".join(map(re.escape, self.ARITY)), "an operation")
            operands = [self.operand(item) for item in term.items(1 + self.ARITY[operation])[1:]]
            term.expect(operation != "@" or self.vectors.issuperset(operands), "two vectors")
            self.vectors |= {index} if operation != "@" and self.vectors.intersection(operands) else set()
            self.reads[index] = set().union(*(self.reads[x] for x in operands))
            self.terms.append((operation, operands))
        self.new = {name.value: self.operand(value) for name, _, value in memory}
        scalars = [x for name, x in self.new.items() if name not in self.vectors]
        node.expect(
            names[0] in self.vectors and self.vectors.isdisjoint(scalars), "a vector first, and none in a scalar"
        )
        self.fields = set().union(*(self.reads[x] for x in [*range(len(self.terms)), *self.new.values()])) & FIELDS

    def operand(self, node: Node) -> Operand:
        if type(node.value) is not str:
            return node.index(len(self.terms))
        if node.value not in self.reads:
            self.constants[node.value], self.reads[node.value] = [constant(node.number())], set()
        return node.value

    def equations(self) -> list[str]:
        """The whole rule as text. A new value has a prime, and any other term that is used twice has a number."""
        uses = Counter([*self.new.values(), *(x for _, operands in self.terms for x in operands)])
        primed: dict[Operand, str] = {x: f"{name}′" for name, x in self.new.items() if type(x) is int}
        binding = {"<": 0, "==": 0, "+": 1, "-": 1, "*": 2, "/": 2, "@": 2, "%": 2}
        texts: dict[Any, tuple[str, int]] = {}
        lines = []

        def shown(x: Any, least: int) -> str:
            text, strength = texts[x] if type(x) is int else (x, 1 if "/" in x or "-" in x else 3)
            return text if strength >= least else f"({text})"

        for index, (operation, operands) in enumerate(self.terms):
            if (own := binding.get(operation, 3)) == 3:
                text = f"{operation}({', '.join(shown(x, 0) for x in operands)})"
            else:
                text = f"{shown(operands[0], max(own, 1))} {operation} {shown(operands[1], own + 1)}"
            texts[index] = text, own
            if index in primed or uses[index] > 1 or len(text) > 200:
                texts[index] = primed.get(index, f"[{index}]"), 3
                lines.append(f"{texts[index][0]} = {text}")
        lines += [f"{name}′ = {shown(x, 0)}" for name, x in self.new.items() if primed.get(x) != f"{name}′"]
        kinds = {"weights": self.weights, "traces": self.traces}
        shaped = {name: name if name in self.vectors else f"{name} (scalar)" for name in self.new}
        listed = {kind: [shaped[name] for name in names] for kind, names in kinds.items()}
        return ["; ".join(f"{kind} {', '.join(names)}" for kind, names in listed.items() if names), *lines]

    def applied(self, operation: str, operands: list[Polynomial], unknown: Polynomial) -> Polynomial:
        return applied(operation, operands, unknown)

    def evaluate(self, given: dict[Any, Value], dot: Any, indices: Iterable[int] | None = None) -> dict[Any, Value]:
        """The terms that are not given. `dot(a, b)` is an inner product, or None if that is unknown."""
        values = self.constants | given
        for index in range(len(self.terms)) if indices is None else indices:
            if index in values:
                continue
            operation, unknown = self.terms[index][0], symbol(f"?{index}")
            operands = [values[x] for x in self.terms[index][1]]
            if operation == "@":
                values[index] = [unknown if (inner := dot(*operands)) is None else inner]
            else:
                places = range(max(map(len, operands)))
                values[index] = [self.applied(operation, [x[j % len(x)] for x in operands], unknown) for j in places]
            for polynomial in values[index]:
                small = all(len(key) <= MAX_DEGREE and bits(x) <= 4 * MAX_DIGITS for key, x in polynomial.items())
                self.node.expect(small and len(polynomial) <= MAX_TERMS // 10, "a shorter rule, once multiplied out")
        return values


def bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


class Steps:
    """What a rule reads on the edges of a model. The edge −1 is no past."""

    def __init__(self, rule: Rule, model: Model) -> None:
        self.rule, self.model = rule, model
        rule.node.expect(model.has_behavior or not rule.fields & OF_BEHAVIOR, "a model with `behavior`")
        self.pasts = [self.read(PAST, e.gamma, e.rho, e.rho * e.b, e.b) for e in model.edges]
        self.pasts.append(self.read(PAST, ZERO, ONE, ONE, ONE))
        self.alike = first_alike(self.pasts, [-1, *range(len(model.edges))])
        self.states = [self.read(OF_STATE, lam, i, model.g) for lam, i in zip(model.lam, model.interest, strict=True)]
        self.edges = [
            self.states[e.s]
            + self.read(OF_EDGE, e.gamma, e.rho, e.rho * e.b, e.b, e.reward)
            + self.read(OF_NEXT, model.lam[e.u], model.interest[e.u])
            for e in model.edges
        ]

    def read(self, names: tuple[str, ...], *numbers: Fraction) -> tuple[tuple[str, Fraction], ...]:
        """The names with their numbers, for those that the rule reads."""
        return tuple(pair for pair in zip(names, numbers, strict=True) if pair[0] in self.rule.fields)

    def vector(self, name: str, edge: int) -> list[Fraction]:
        """The vector of the step that has this name, on an edge."""
        table = self.model.expected_features if name == VECTORS[2] else self.model.features
        return table[self.model.edges[edge].s if name == VECTORS[0] else self.model.edges[edge].u]


def first_alike(items: list[Any], order: Iterable[int]) -> dict[int, int]:
    """For each index, the first in that order with an equal item."""
    first: dict[Any, int] = {}
    return {j: first.setdefault(items[j], j) for j in order}


def given(numbers: Iterable[tuple[str, Fraction]]) -> dict[Any, Value]:
    """Numbers by name, as values for `Rule.evaluate`."""
    return {name: [constant(x)] for name, x in numbers}


class Term(NamedTuple):
    """A part of the new trace, or of the change in the weight, called `name`: number · direction · (readingᵀ column).

    `column` names a weight. `direction` and `reading` name vectors. Each is None where the term has no such factor.
    """

    name: str
    direction: Any
    column: Any
    reading: Any
    number: Fraction


class Variable(NamedTuple):
    """A carrier in a state, at a step of the episode. `trace` is an index, or −1 for the number 1."""

    time: int
    trace: int
    state: int
    factor: Factor


class Expansion(Steps):
    """A rule multiplied out on each edge. Edges that look the same to it share the work."""

    def __init__(self, rule: Rule, model: Model) -> None:
        super().__init__(rule, model)
        reads, terms = rule.reads, list(enumerate(rule.terms))
        self.early = [j for j, _ in terms if reads[j] <= {*PAST, *OF_STATE}]
        # A product needs no symbol of its own, and without one a factor of 0 is seen.
        whole = [j for j in self.early if rule.terms[j][0] != "*" and reads[j].intersection(PAST)]
        symbolic = {x: [symbol(f"#{x}")] for x in [*PAST, *whole]}
        # The operands that must be numbers, if the result is to be a polynomial.
        strict = {"+": slice(0), "-": slice(0), "*": slice(0), "@": slice(0), "/": slice(1, 2), "where": slice(1)}
        numeric = [x for j, (name, own) in terms if j not in symbolic for x in own[strict.get(name, slice(2))]]
        self.by_past = any(reads[x].intersection(PAST) for x in numeric)
        self.symbols: dict[Any, Value] = {name: [symbol(name)] for name in (*rule.new, *VECTORS, "step_size")}
        self.symbols |= {} if self.by_past else symbolic
        dots = any(name == "@" and all(reads[x].intersection(VECTORS) for x in own) for name, own in rule.terms)
        looks = [(x, e.p, dots and (e.s, e.u)) for x, e in zip(self.edges, model.edges, strict=True)]
        self.same_edge = first_alike(looks, range(len(looks)))
        self.same_state = first_alike(self.states, range(model.n))
        self.by_edge: dict[tuple[int, int | None], dict[tuple[int, Any], list[Term]]] = {}
        self.known: dict[Any, Any] = {}

    def terms(self, edge: int, past: int) -> dict[tuple[int, Any], list[Term]]:
        """By carrier, with the edge's probability in each number. `past` counts only if the rule goes `by_past`."""
        if (key := (self.same_edge[edge], past if self.by_past else None)) not in self.by_edge:
            numbers = given(self.edges[edge] + self.pasts[past]) | self.symbols
            values = self.rule.evaluate(numbers, lambda a, b: self.dot(a[0], b[0], edge))
            found: dict[tuple[int, Any], list[Term]] = defaultdict(list)
            self.by_edge[key] = found
            for name, operand in self.rule.new.items():
                change = applied("-", [values[operand][0], symbol(name) if name in self.rule.weights else {}], {})
                for symbols, number in change.items():
                    if parts := self.linear_parts(name, symbols):
                        factor = past if self.by_past else tuple(x for x in symbols if x[0] == "#")
                        term = Term._make([name, *parts[1:], number * self.model.edges[edge].p])
                        found[parts[0], factor].append(term)
        return self.by_edge[key]

    def dot(self, left: Polynomial, right: Polynomial, edge: int) -> Polynomial | None:
        """The inner product of two vectors in symbols. None unless each of their terms has exactly one vector."""
        terms = []
        for a, x, b, y in ((*one, *other) for one in left.items() for other in right.items()):
            vectors = [[name for name in side if name in self.rule.vectors] for side in (a, b)]
            if len(vectors[0]) != 1 or len(vectors[1]) != 1:
                return None
            (u,), (v,), rest = *vectors, [name for name in a + b if name not in self.rule.vectors]
            if u in VECTORS and v in VECTORS:
                x *= sum(i * j for i, j in zip(self.vector(u, edge), self.vector(v, edge), strict=True))
            else:
                rest.append("@".join(sorted((u, v))))
            terms.append((tuple(sorted(rest)), x * y))
        return summed(terms)

    def linear_parts(self, name: str, symbols: tuple[str, ...]) -> tuple[int, Any, Any, Any] | None:
        """The trace, direction, column and reading of a term."""
        rule, parts = self.rule, [part for x in symbols for part in x.split("@")]
        traces = [rule.traces.index(x) for x in parts if x in rule.traces]
        weights, vectors = [x for x in parts if x in rule.weights], [x for x in symbols if x in rule.vectors]
        dots = [x.split("@") for x in symbols if "@" in x]
        if name in rule.traces:
            fits = not (weights or dots or "step_size" in parts) and all(j <= rule.traces.index(name) for j in traces)
        else:
            fits = parts.count("step_size") == 1 and len(weights) <= 1 and all(set(x) & set(weights) for x in dots)
        known = not any(x[0] == "?" for x in parts)
        linear = known and fits and len(traces) <= 1 and len(vectors) == (name in rule.vectors)
        rule.node.require(linear, "the rule is defined and linear on every step")
        readings = [x for pair in dots for x in pair if x not in weights]
        return ([*traces, -1][0], [*vectors, None][0], [*weights, None][0], [*readings, None][0]) if linear else None

    def carriers(self, trace: int, state: int, past: int) -> list[tuple[Any, Fraction]]:
        """The factors that go with a trace in a state, and their values after an edge, where those are not 0."""
        past = self.alike[past]
        if self.by_past:
            return [(past, ONE)]
        if (key := ("carriers", trace, state, past)) not in self.known:
            if (early := ("early", self.same_state[state], past)) not in self.known:
                values = self.rule.evaluate(given(self.states[state] + self.pasts[past]), None, self.early)
                self.known[early] = {f"#{x}": value[0] for x, value in values.items()}
            self.known[key] = []
            for factor in {f for edge in self.model.leaving[state] for j, f in self.terms(edge, past) if j == trace}:
                value = constant(1)
                for name in factor:
                    value = applied("*", [value, self.known[early][name]], {})
                self.rule.node.require(number_in(value) is not None, "the rule is defined after every edge")
                self.known[key] += [(factor, number)] if (number := number_in(value)) else []
        return self.known[key]


Solve = Callable[[int, list[dict[int, Fraction]], list[Row]], list[Row]]
"""For a trace, the rows of A and of B give those of Y = AY + B."""


class Mean:
    """The live variables of a rule and their equations. A vector of the step is (its table, its row)."""

    def __init__(self, rule: Rule, model: Model) -> None:
        self.rule, self.model, self.expansion = rule, model, Expansion(rule, model)
        self.widths = {name: model.k if name in rule.vectors else 1 for name in rule.weights}
        self.offsets = {name: sum(list(self.widths.values())[:j]) for j, name in enumerate(rule.weights)}
        self.size = sum(self.widths.values())
        units = [[Fraction(i == j) for j in range(model.k)] for i in range(model.k)]
        self.tables = {"unit": units, "features": model.features, "expected": model.expected_features}
        self.sources: dict[Variable, list[tuple[Fraction, Any]]] = defaultdict(list)
        """Each variable is Σ number · item, where an item is a mass, a variable or a place in a row X."""
        self.brought: dict[tuple[Variable, Any], list[tuple[Fraction, Any]]] = defaultdict(list)
        """The same sum for the row X that goes with a scalar variable times a vector of the step."""
        self.arrows: set[tuple[Any, Any]] = set()
        """From a weight to the variables and vectors that its change is built from, and on from those variables."""
        self.find_live_variables()
        self.lay_out_blocks()

    def find_live_variables(self) -> None:
        """Follow each term that is not 0 from the steps of positive weight, and note the equations on the way."""
        model = self.model
        for time, state, past, share, mass in model.arrivals:
            for factor, value in self.expansion.carriers(-1, state, past):
                self.sources[Variable(time, -1, state, factor)].append((share * value, mass))
        self.live, pending = set(self.sources), list(self.sources)
        while pending:
            variable = pending.pop()
            for edge in model.leaving[variable.state]:
                terms = self.expansion.terms(edge, variable.factor if self.expansion.by_past else -1)
                for term in terms.get((variable.trace, variable.factor), ()):
                    if term.name in self.widths:
                        self.add_to_weight(variable, edge, term)
                    else:
                        pending += (found := set(self.add_to_trace(variable, edge, term)) - self.live)
                        self.live |= found

    def lay_out_blocks(self) -> None:
        """Where each block begins in a row X. A block is (whether it is a column of C, its weight)."""
        items = (item for terms in (*self.sources.values(), *self.brought.values()) for _, item in terms)
        self.blocks: dict[tuple[bool, str], int] = {}
        self.width = 0
        for block in sorted({x[0] for x in items if type(x) is tuple}, key=lambda x: (x[0], self.offsets[x[1]])):
            self.blocks[block], self.width = self.width, self.width + self.size + (not block[0])

    def vector(self, name: str | None, edge: int) -> tuple[str, int]:
        """A scalar stands for the first unit vector."""
        e = self.model.edges[edge]
        rows = {None: ("unit", 0), VECTORS[0]: ("features", e.s), VECTORS[1]: ("features", e.u)}
        return rows.get(name, ("expected", e.u))

    def add_to_trace(self, variable: Variable, edge: int, term: Term) -> Iterator[Variable]:
        """Note what a term carries along an edge into the next state's variables, and yield those."""
        e, trace = self.model.edges[edge], self.rule.traces.index(term.name)
        time = variable.time + 1 if self.model.limit else 0
        for factor, value in () if e.clears or time == self.model.limit else self.expansion.carriers(trace, e.t, edge):
            following, number = Variable(time, trace, e.t, factor), term.number * value
            if term.direction is None:
                self.sources[following].append((number, variable))
            elif term.direction in VECTORS:
                self.brought[variable, (vector := self.vector(term.direction, edge))].append((number, following))
                self.arrows.add((following, vector))
            else:
                self.sources[variable].append((number, following))
                self.arrows.add((following, variable))
            yield following

    def add_to_weight(self, variable: Variable, edge: int, term: Term) -> None:
        """A place in a row X is (its block, the weight there or None for b, the vector that is put there)."""
        name, direction, column, reading, number = term
        if direction in self.rule.traces:
            self.sources[variable].append((number, ((False, name), column, self.vector(reading, edge))))
            self.arrows.add((name, variable))
        elif reading in self.rule.traces:
            self.sources[variable].append((number, ((True, column), name, self.vector(direction, edge))))
            self.arrows.add((name, self.vector(direction, edge)))
        else:
            identity = [(("unit", j), ("unit", j)) for j in range(self.model.k)] if direction in self.widths else []
            for left, right in identity or [(self.vector(direction, edge), self.vector(reading, edge))]:
                self.brought[variable, left].append((number, ((False, name), column, right)))
                self.arrows.add((name, left))

    def placed(self, vector: tuple[str, int], weight: str | None, start: int, width: int) -> Row:
        """A row of this width, with the vector in the place of a weight (None for b) within the block at `start`."""
        entries, over = as_row(self.tables[vector[0]][vector[1]][: self.widths.get(weight or "", 1)])
        start += self.offsets.get(weight or "", self.size)
        return Row([0] * start + entries + [0] * (width - start - len(entries)), over)

    def directions(self) -> Matrix:
        """Rows that span the product, over the weights, of the spans of the vectors in their changes."""
        built = ((name, x) for name in self.widths for x in reached([name], self.arrows) if type(x) is tuple)
        return [self.placed(vector, name, 0, self.size).entries for name, vector in sorted(built)]

    def settles(self, verdict: str) -> bool:
        """Whether this verdict on the span of the `directions` is sure to be the verdict on W.

        What is stable on a space is stable on each part of it. With θ alone, W holds every column of C.
        """
        return (verdict == "stable" and self.holds_w()) or (verdict == "unstable" and len(self.widths) == 1)

    def holds_w(self) -> bool:
        """Whether the `directions` surely span W or more. A term that reads the past may differ on a first step."""
        return not any(
            trace == -1 and factor != () for terms in self.expansion.by_edge.values() for trace, factor in terms
        )

    def entered(self, rank: int, most_steps: int | None = None) -> Matrix:
        """A basis of W, where `rank` is that of the `directions`. With `most_steps` it may fall short of W."""
        matrices = islice(self.step_matrices(), most_steps)
        most = rank if self.holds_w() else self.size
        return entered_directions(matrices, self.model.k, self.size, most).rows(self.size)

    def step_matrices(self) -> Iterator[Columns]:
        """Matrices B that occur, and whose span holds every other.

        A step is linear in the *memory*, which has each entry of each carrier. So a memory is followed, breadth first,
        only if it lies outside the span of those that have reached its state already.
        """
        model, spans = self.model, defaultdict[int, Echelon](Echelon)
        fresh = defaultdict(set)  # for each time, the states in which a run can start then
        for time, state, *_ in model.arrivals:
            fresh[time].add(state)
        arriving: list[tuple[int, Sparse]] = []
        for time in range(model.limit) if model.limit else count():
            current, arriving = [(s, self.memory({}, ONE, s, -1)) for s in sorted(fresh[time])] + arriving, []
            if not current:
                return
            for state, memory in current:
                for edge in model.leaving[state] if spans[state].add(memory) else ():
                    matrix, traces = self.step(memory, edge)
                    yield matrix
                    if not (e := model.edges[edge]).clears:
                        # With a weighting, an update begins only in its own state, and only the traces go on.
                        arriving.append((e.t, self.memory(traces, ZERO if model.weighting else ONE, e.t, edge)))

    def memory(self, traces: dict[str, Sparse], one: Fraction, state: int, past: int) -> Sparse:
        """On entering a state. An index is (trace, factor, entry), and the number 1 itself has the factor None."""
        values = {-1: {0: one}} | {j: traces.get(name, {}) for j, name in enumerate(self.rule.traces)}
        memory: Sparse = {(-1, None, 0): one}
        for trace, entries in values.items():
            for factor, value in self.expansion.carriers(trace, state, past):
                memory |= {(trace, factor, j): value * x for j, x in entries.items()}
        return memory

    def step(self, memory: Sparse, edge: int) -> tuple[Columns, dict[str, Sparse]]:
        """B, and the new traces."""
        carriers: dict[tuple[int, Any], Sparse] = defaultdict(dict)
        for (trace, factor, j), x in memory.items():
            if factor is not None and x != 0:
                carriers[trace, factor][j] = x
        parts: dict[int | str, list[tuple[Fraction, Sparse]]] = defaultdict(list)  # by column of B, or by trace

        def entries(name: str | None, carrier: Sparse) -> Sparse:
            table, row = self.vector(name, edge)
            return carrier if name in self.rule.traces else as_sparse(self.tables[table][row])

        for (trace, factor), carrier in carriers.items():
            terms = self.expansion.terms(edge, factor if self.expansion.by_past else -1).get((trace, factor), ())
            for name, direction, column, reading, number in terms:
                is_vector = trace >= 0 and self.rule.traces[trace] in self.rule.vectors
                scale = number / self.model.edges[edge].p * (ONE if is_vector else carrier[0])
                if name in self.rule.traces:
                    parts[name].append((scale, entries(direction, carrier)))
                    continue
                first_row, first_column = self.offsets[name], self.offsets.get(column, self.size)
                if direction in self.widths:  # a multiple of a weight itself
                    for j in range(self.model.k):
                        parts[first_column + j].append((scale, {first_row + j: ONE}))
                    continue
                moved = {first_row + j: x for j, x in entries(direction, carrier).items()}
                for j, x in entries(reading, carrier).items():
                    parts[first_column + j].append((scale * x, moved))
        totals = {key: sparse_sum(terms) for key, terms in parts.items()}
        matrix = {key: x for key, x in totals.items() if isinstance(key, int)}
        return matrix, {key: x for key, x in totals.items() if isinstance(key, str)}

    def row(self, item: Any) -> Row:
        """The value of a mass, of a settled variable, or of a place in a row X."""
        if type(item) is tuple and item not in self.values:
            self.values[item] = self.placed(item[2], item[1], self.blocks[item[0]], self.width)
        return item if type(item) is Row else self.values[item]

    def settle(self, solve: Solve) -> None:
        """Scalars follow from the past and from earlier traces; vectors from the future and from later ones."""
        self.values: dict[Any, Row] = {}
        wide = {j for j, name in enumerate(self.rule.traces) if name in self.rule.vectors}
        groups = [list(group) for _, group in groupby(sorted(self.live), key=lambda x: x[:2])]
        for group in [x for x in groups if x[0].trace not in wide] + [x for x in groups[::-1] if x[0].trace in wide]:
            places, width = {x: j for j, x in enumerate(group)}, self.width if group[0].trace in wide else 1
            inner, rows = [], []
            for variable in group:
                own = [
                    (x, places.get(item) if type(item) is Variable else None, item)
                    for x, item in self.sources[variable]
                ]
                inner.append(summed((j, x) for x, j, _ in own if j is not None))
                rows.append(combined(((x, self.row(item)) for x, j, item in own if j is None), width))
            self.values.update(zip(group, solve(group[0].trace, inner, rows) if any(inner) else rows, strict=True))

    def equation(self) -> list[Row]:
        """The rows of [C b], once the variables are settled."""
        by_vector, size, share = defaultdict(list), self.size, 1 / self.model.total
        for (variable, vector), terms in self.brought.items():
            (y,), over = self.values[variable]
            row = combined(((x, self.row(item)) for x, item in terms), self.width)
            by_vector[vector].append((1, Row([y * x for x in row.entries], over * row.over)))
        uses = [(self.tables[table][j], combined(terms, self.width)) for (table, j), terms in by_vector.items()]
        parts: list[list[tuple[Fraction, Row]]] = [[] for _ in range(size)]
        for j in range(self.model.k):
            entries, over = combined(((vector[j], row) for vector, row in uses), self.width)
            for (transposed, name), start in self.blocks.items():
                at = self.offsets[name] + j
                if transposed:  # the block is column `at` of C
                    for i in range(size):
                        parts[i].append((share, Row([0] * at + [entries[start + i]] + [0] * (size - at), over)))
                elif j < self.widths[name]:  # it is row `at` of [C b]
                    parts[at].append((share, Row(entries[start : start + size + 1], over)))
        return [combined(terms, size + 1) for terms in parts]


def derived_mean(node: Node, rule: Rule, model: Model, solutions: list[Node]) -> Mean:
    """With its variables settled by the solutions that the certificate gives."""
    mean, chosen = Mean(rule, model), dict(enumerate(node["solutions"].items(len(rule.traces))))

    def solve(trace: int, inner: list[dict[int, Fraction]], rows: list[Row]) -> list[Row]:
        solution = solutions[chosen.pop(trace).index(len(solutions))]
        y = rows_of(solution["values"].array(len(rows), width := len(rows[0].entries)))
        h = [item.integer(above=0) for item in solution["heights"].items(len(rows))]
        shrinks = all(sum(abs(x) * h[j] for j, x in a.items()) < h[i] for i, a in enumerate(inner))
        solution.require(shrinks, "the trace shrinks on average")
        left = (combined([(1, y[i]), *((-x, y[j]) for j, x in a.items())], width) for i, a in enumerate(inner))
        solution.require(agree(left, rows), "Y − AY = B")
        return y

    mean.settle(solve)
    for unused in chosen.values():
        unused.present(False)
    return mean


def closed_forms(root: Node, model: Model) -> dict[str, tuple[list[Row], Matrix, bool] | None]:
    """For the two methods of format 1, which has no rules: [C b], the weighted features, and whether they span W."""
    n, d, phi, kernel, rewards = model.n, model.d, model.phi, model.kernel(), model.rewards()
    returns = root["returns"].array(n, model.k + 1)
    left = model.residual(((s, t, value * model.lam[t]) for s, t, value in kernel), returns.rows)
    right = [[-x / phi.over for x in row] + rewards[s] for s, row in enumerate(model.residual(kernel, phi.rows))]
    root["returns"].require(equal(left, returns.over, right, 1), "X − KΛX = [KΦ − Φ, r̄]")

    def mean(w: Array) -> tuple[list[Row], Matrix, bool]:
        rows = product(transpose(phi.rows), [[w.rows[s][0] * x for x in row] for s, row in enumerate(returns.rows)])
        weighted = [row for s, row in enumerate(phi.rows) if w.rows[s][0] > 0]
        # Runs enter a state's features if its TD error is not always 0.
        entered = all(any(right[s]) for s, row in enumerate(phi.rows) if w.rows[s][0] > 0 and any(row))
        return rows_of(Array(rows, phi.over * w.over * returns.over)), weighted, entered

    if not (nodes := [root[key] for key in ("follow_on", "emphasis") if root[key].present(model.is_mdp)]):
        return {"td": mean(d), "etd": None}
    f, m = (node.array(n) for node in nodes)
    source = [[x * model.interest[s]] for s, (x,) in enumerate(d.rows)]
    left = model.residual(((t, s, value) for s, t, value in kernel), f.rows)
    nodes[0].require(equal(left, f.over, source, d.over), "f − Kᵀf = d∘i")
    mixed = [[lam * source[s][0] * f.over + (1 - lam) * f.rows[s][0] * d.over] for s, lam in enumerate(model.lam)]
    nodes[1].require(equal(m.rows, m.over, mixed, d.over * f.over), "m = λ∘d∘i + (1 − λ)∘f")
    return {"td": mean(d), "etd": mean(m)}


# The claims about a mean.


class Span:
    """A checked basis of the row space of a matrix with k columns."""

    def __init__(self, node: Node, matrix: Matrix, k: int) -> None:
        self.pivots = [item.index(k) for item in node["pivots"].items(0, k)]
        self.rank, self.basis = len(self.pivots), node["basis"].array(len(self.pivots), k)
        modulus, columns = node["modulus"].integer(above=1), [[row[j] for j in self.pivots] for row in matrix]
        node.require(self.contains(matrix), "the basis spans every row")
        # A minor that is invertible modulo any number is not 0.
        rows, found = [[x // divisor % modulus for x in row] for row in columns if (divisor := gcd(*row))], 0
        while found < self.rank and (pivot := next((row for row in rows if gcd(row[found], modulus) == 1), None)):
            rows = [[(x * pivot[found] - pivot[j] * row[found]) % modulus for j, x in enumerate(row)] for row in rows]
            found += 1
        node.require(found == self.rank, "the pivot columns are independent")

    def contains(self, matrix: Matrix) -> bool:
        """Whether every row is the combination of the basis that its entries at the pivots give."""
        combined = product([[row[j] for j in self.pivots] for row in matrix], self.basis.rows)
        return equal(combined, self.basis.over, matrix, 1) if self.pivots else is_zero(matrix)


def check_congruence(node: Node, symmetric: Matrix) -> None:
    """S is positive definite, by Gershgorin's theorem for TᵀST."""
    change = node.integers(len(symmetric), len(symmetric))
    rows = product(transpose(change), symmetric, change)
    node.require(all(2 * row[i] > sum(map(abs, row)) for i, row in enumerate(rows)), "TᵀST is diagonally dominant")


def check_negative_direction(node: Node, symmetric: Matrix) -> None:
    """xᵀSx < 0."""
    x = node.integers(len(symmetric))
    node.require(any(value < 0 for (value,) in product(transpose(x), symmetric, x)), "the quadratic form is negative")


def check_definiteness(node: Node, c: Array) -> str:
    """The claim about S = −(C + Cᵀ), as a sentence."""
    claim, s = node["claim"].text("definite|semidefinite|not semidefinite"), minus_symmetrized(c.rows)
    if claim == "not semidefinite":
        check_negative_direction(node["vector"], s)
        return "C is not negative semidefinite"
    pivots = range(len(s)) if claim == "definite" else Span(node["span"], s, len(s)).pivots
    node.require(claim == "definite" or len(pivots) < len(s), "C + Cᵀ is singular")
    check_congruence(node["congruence"], [[s[i][j] for j in pivots] for i in pivots])
    return "C is negative definite" if claim == "definite" else "C is negative semidefinite, and not definite"


def check_stability(node: Node, c: Array, span: Span) -> str:
    """The verdict on M, which is C on the span: by a Lyapunov matrix P, or by two polynomials if it is marginal."""
    claim, r = node["claim"].text("stable|unstable|marginal"), span.rank
    m = Array(product([c.rows[i] for i in span.pivots], transpose(span.basis.rows)), c.over * span.basis.over)
    if claim == "marginal":
        p, g, x = node["decaying"].numbers(1, r + 1), node["neutral"].numbers(1, r + 1), node["vector"].integers(r)
        node.require(p[0] == g[0] == 1, "p and g have leading coefficient 1")
        node.require(not any(g[1::2]), "g has only even or only odd powers")
        node.require(passes_routh(p), "p passes Routh's test")
        g_plus_derivative = [g[0], *(g[i] + (len(g) - i) * g[i - 1] for i in range(1, len(g)))]
        node.require(passes_routh(g_plus_derivative), "g + g′ passes Routh's test")
        neutral, remainder = evaluated(g, m), evaluated(p, m)
        node.require(not is_zero(x), "x ≠ 0")
        node.require(is_zero(product(neutral, x)), "g(M)x = 0")
        for _ in range(r):
            remainder = product([row for row in remainder if any(row)], neutral)
        node.require(is_zero(remainder), "p(M) g(M)ʳ = 0")
    else:
        lyapunov, shift = node["lyapunov"].integers(r, r), Fraction(0) if claim == "stable" else node["shift"].number()
        node.require(lyapunov == transpose(lyapunov), "P is symmetric")
        node.require(shift >= 0, "the shift is not negative")
        check_congruence(node["decrease"], minus_symmetrized(product(lyapunov, evaluated([Fraction(1), -shift], m))))
        if claim == "stable":
            check_congruence(node["positive"], lyapunov)
        else:
            check_negative_direction(node["vector"], lyapunov)
    return claim


def check_fixed_point(node: Node, c: Array, b: Array) -> str:
    """The claim about the solutions of Cθ + b = 0, as a sentence."""
    claim, k = node["claim"].text("none|one|many"), len(c.rows)
    if claim == "none":
        y = transpose(node["vector"].integers(k))
        node.require(is_zero(product(y, c.rows)), "yᵀC = 0")
        node.require(not is_zero(product(y, b.rows)), "yᵀb ≠ 0")
        return "there is no fixed point"
    point, span = node["point"].array(k), Span(node["span"], c.rows, k)
    node.require(equal(product(c.rows, point.rows), c.over * point.over, b.rows, -b.over), "Cθ + b = 0")
    node.require((span.rank == k) == (claim == "one"), "C has full rank exactly when the claim is 'one'")
    node.require(span.contains(transpose(point.rows)), "θ has the least norm")
    return "the given fixed point " + ("is the only one" if claim == "one" else "has the least norm of many")


def check_mean(
    node: Node, equation: list[Row], span: Span, spanned_by: str, proviso: Callable[[str], str]
) -> list[str]:
    """The sentences that are verified of one method. `proviso` gives the words that must follow its verdict."""
    k = len(equation)
    c, b = node["C"].array(k, k), node["b"].array(k)
    node.require(agree((Row(row[:k], over) for row, over in equation), rows_of(c)), "C is the model's")
    node.require(agree((Row(row[k:], over) for row, over in equation), rows_of(b)), "b is the model's")
    definiteness, verdict = check_definiteness(node["definiteness"], c), check_stability(node["stability"], c, span)
    return [
        f"C and b are as given, and {spanned_by} have rank {span.rank} of {k}",
        definiteness,
        f"the mean dynamics are {verdict}{proviso(verdict)}",
        check_fixed_point(node["fixed_point"], c, b),
    ]


def check_closed_form(node: Node, equation: list[Row], weighted: Matrix, entered: bool) -> list[str]:
    span = Span(node["span"], weighted, len(equation))

    def proviso(verdict: str) -> str:
        return "" if entered or verdict != "marginal" else NOT_ON_W

    return check_mean(node, equation, span, "the weighted features", proviso)


def check_rule_mean(node: Node, mean: Mean, entered: bool) -> list[str]:
    """With `entered` the certificate's span is one of W, and otherwise one of the `directions`."""
    directions = mean.directions()
    span = Span(node["span"], mean.entered(rank_of(directions)) if entered else directions, mean.size)

    def proviso(verdict: str) -> str:
        if not (entered or mean.settles(verdict) or spans_w(mean, directions)):
            return NOT_ON_W
        return "" if span.rank else NEVER_UPDATES

    spanned_by = "the directions that its runs can enter" if entered else "the vectors that its updates are built from"
    return check_mean(node, mean.equation(), span, spanned_by, proviso)


def spans_w(mean: Mean, directions: Matrix) -> bool:
    """Whether the directions are seen to span exactly W. A certificate that does not claim so cannot fail here."""
    try:
        rank = rank_of(directions)
        found = mean.entered(rank, MAX_TRIAL_STEPS)
        return len(found) == rank and (mean.holds_w() or rank == mean.size)
    except (Refuted, Malformed):
        return False


# The claims about the model's two traces.


class Trace:
    """z′ = a z + c(t) along each step (s, t, a). `steps` are those of the edges that runs take."""

    def __init__(self, node: Node, model: Model, decay: list[Fraction], inputs: Table) -> None:
        self.model, self.n, self.c = model, model.n, inputs
        carried = [e.s in model.visited and not e.clears for e in model.edges]
        self.edges = [(e.s, e.t, decay[e.t] * e.gamma * e.rho * carried[j]) for j, e in enumerate(model.edges)]
        self.steps = [step for step in self.edges if step[0] in model.visited]
        # The assumptions keep these sums at or below 1.
        sums = model.sums(e.p * abs(a) for e, (_, _, a) in zip(model.edges, self.edges, strict=True))
        fading = reached((s for s, x in enumerate(sums) if x < 1), {(t, s) for s, t, a in self.steps if a})
        node.require(len(fading) == self.n, "the trace forgets its start")

    def closed_walk(self, node: Node, component: int) -> tuple[list[int], Fraction, Fraction]:
        """Its states, and the gain and offset with which it takes z to gain · z + offset."""
        steps = [self.edges[item.index(len(self.edges))] for item in node.items(1, MAX_WALK)]
        states, gain, offset = [s for s, _, _ in steps], Fraction(1), Fraction(0)
        node.require([t for _, t, _ in steps] == states[1:] + states[:1], "the edges form a closed walk")
        for _, t, a in steps:
            gain, offset = a * gain, a * offset + self.c[t][component]
        return states, gain, offset

    def check_escape(self, node: Node, component: int, start: int, nu: Fraction) -> None:
        """A closed walk from the same state moves the trace off the cycle's fixed point ν."""
        states, gain, offset = self.closed_walk(node, component)
        node.require(states[0] == start, "the escape starts where the cycle does")
        node.require(gain * nu + offset != nu, "the escape moves the trace off ν")

    def pinned_states(self, node: Node, c: Table) -> set[int]:
        """The states in which the trace has, in the long run, one given value."""
        pairs = [item.items(2) for item in node.items(0, self.n)]
        z = {state.index(self.n): values.numbers(len(c[0])) for state, values in pairs}
        node.expect(len(z) == len(pairs), "distinct states")
        node.require(all(s in z for s, t, a in self.steps if t in z and a), "only pinned states feed a pinned state")
        # Where s is not pinned, a is 0, so any values serve in place of z[s].
        arrivals = ((t, [a * z.get(s, z[t])[j] + x for j, x in enumerate(c[t])]) for s, t, a in self.steps if t in z)
        node.require(all(z[t] == value for t, value in arrivals), "every edge keeps the pinned values")
        return set(z)

    def check_bounded(self, node: Node) -> str:
        """|a z(s) + c(s′) − z(s′)| + |a| r(s) ≤ r(s′) on every step, for centres z and radii r."""
        centres, radii, bound = node["centres"], node["radii"].numbers(self.n), node["bound"].number()
        z = [[Fraction(0)] * len(row) for row in self.c]
        z = z if centres.value is None else [row.numbers(len(z[0])) for row in centres.items(self.n)]
        node.expect(min(radii) >= 0, "no negative radius")
        gaps = [[x - y for x, y in zip(*rows, strict=True)] for rows in zip(self.c, z, strict=True)]
        peaks = [max(map(abs, row)) for row in gaps]
        for s, t, a in self.steps:
            drift = max(abs(a * x + gaps[t][j]) for j, x in enumerate(z[s])) if a and any(z[s]) else peaks[t]
            node.require(drift + abs(a) * radii[s] <= radii[t], "no step leaves the intervals")
        node.require(all(abs(x) + r <= bound for s, r in enumerate(radii) for x in z[s]), "the bound is enough")
        return "bounded, in the long run by the given bound"

    def check(self, node: Node) -> str:
        """The claim about the trace's bound and variance, as a phrase."""
        claim = node["claim"].text("bounded|unbounded with finite variance|unbounded with infinite variance")
        if claim == "bounded":
            return self.check_bounded(node)
        growth, weights = node["growth"], node["weights"].numbers(self.n)
        component, escapes = growth["component"].index(len(self.c[0])), growth["escape"].value is not None
        states, gain, offset = self.closed_walk(growth["cycle"], component)
        if escapes:
            growth.require(abs(gain) > 1, "a cycle with an escape has |gain| > 1")
            self.check_escape(growth["escape"], component, states[0], offset / (1 - gain))
        else:
            growth.require(gain == 1, "a cycle with no escape has gain 1")
            growth.require(offset != 0, "a cycle with no escape has an offset")
        terms = zip(self.model.edges, self.edges, strict=True)
        moments = self.model.sums(e.p * a * a * weights[t] for e, (_, t, a) in terms)
        if claim == "unbounded with finite variance":
            pinned = self.pinned_states(node["pinning"], self.c)
            node.require(min(weights) > 0, "every weight is positive")
            node.require(all(s in pinned or x < weights[s] for s, x in enumerate(moments)), "second moments contract")
        else:
            node.require(escapes, "the growth has an escape")
            node.require(min(weights) >= 0, "no weight is negative")
            node.require(any(weights), "some weight is positive")
            node.require(all(x >= weights[s] for s, x in enumerate(moments)), "second moments do not contract")
            fed = reached(states[:1], {(s, t) for s, t, a in self.steps if a})
            node.require(all(s in fed for s, x in enumerate(weights) if x), "the cycle feeds every weighted state")
        return claim

    def check_cycle(self, node: Node) -> str:
        """The claim about Proposition 3.1 of Yu (2010), as a sentence."""
        claim = node["claim"].text("none|escapes|degenerate")
        node.require(all(a >= 0 for _, _, a in self.steps), "no edge has a negative gain")
        if claim == "none":
            heights = node["heights"].numbers(self.n)
            node.require(min(heights) > 0, "every height is positive")
            node.require(all(a * heights[s] <= heights[t] for s, t, a in self.steps), "a h(s) ≤ h(s′) on every edge")
            return "no cycle amplifies the eligibility trace"
        feature, nu = node["feature"].index(self.model.k), node["nu"].number()
        states, gain, offset = self.closed_walk(node["walk"], feature)
        node.require(node["gain"].number() == gain, "the gain is the walk's")
        node.require(gain > 1, "the gain is above 1")
        signs = {self.c[s][feature] > 0 for s in states if self.c[s][feature]}
        node.require(len(signs) == 1, "the feature has one sign on the walk, and is not all 0")
        node.require(node["epsilon"].number() == offset, "ε is the walk's offset")
        node.require(gain * nu + offset == nu, "ν is the walk's fixed point")
        if claim == "escapes":
            self.check_escape(node["escape"], feature, states[0], nu)
            return "the given cycle meets Proposition 3.1, and its side condition holds"
        pinned = self.pinned_states(node["pinning"], [[row[feature]] for row in self.c])
        node.require(states[0] in pinned, "the walk's first state is pinned")
        return "the given cycle has properties (a) to (c) of Proposition 3.1, but the side condition fails"


# The whole certificate.

Identify = Callable[[str, Any, Model], str | None]
"""Given the name of a method and its well-formed JSON and the model, the built-in method that it is, if any."""


class Certificate:
    """Its lists fill as the claims are checked."""

    FORMAT, OLDER_FORMATS, NODE = "tdverify-certificate/3", ["tdverify-certificate/1", "tdverify-certificate/2"], Node

    def __init__(self, data: Any) -> None:
        self.root = root = self.NODE(data, "", {})
        if type(data) is dict and (other := re.match("tdverify-(steps|range|control)-", str(data.get("format")))):
            root.expect(self.FORMAT.startswith(other[0]), f"another format: this one is for {other[1]}_checker.py")
        formats = [*self.OLDER_FORMATS, self.FORMAT]
        written_in = root["format"].text("|".join(formats), " or ".join(map(repr, formats)))
        self.has_rules, self.is_current = written_in != "tdverify-certificate/1", written_in == self.FORMAT
        self.name = root["name"].text(".*", "a string")
        self.fingerprint, self.subject = self.read_problem()
        self.rules: list[str] = []
        self.verified: list[str] = []
        self.uncertified: list[str] = []

    def read_problem(self) -> tuple[str, str]:
        """Its fingerprint and a description."""
        self.model = Model(node := self.root["model"], self.has_rules)
        node.expect(not node.unread[node.path], "no unknown key")
        return fingerprint_of(node.value), self.model.description()

    def judged(self, expected_fingerprint: str | None = None, identify: Identify = lambda *_: None) -> dict[str, Any]:
        """Check everything, and return the outcome as JSON data. Raises Malformed."""
        self.identify, problem = identify, f"{self.subject}; unchecked name {self.name[:80]!r}"
        echo = {"fingerprint": self.fingerprint, "problem": problem}
        try:
            whole = Node(None, "model", {})
            whole.require(expected_fingerprint in (None, self.fingerprint), "this is the expected model")
            self.check()
        except Refuted as failure:
            return {"valid": False, "reason": str(failure), **echo, "rules": [], "verified": [], "uncertified": []}
        for path, keys in self.root.unread.items():
            Node(keys, path, {}).expect(not keys, "no unknown key")
        lists = {"rules": self.rules, "verified": self.verified, "uncertified": self.uncertified}
        return {"valid": True, "reason": None, **echo, **lists}

    def check_model(self) -> None:
        root, model = self.root, self.model
        model.check_assumptions(root["model"])
        model.check_visits(root["stationary"])
        self.verified.append("the model meets the assumptions")
        if not model.weighting:
            self.verified.append("the stationary distribution is as given")
        average = root["average_reward"] if self.has_rules and root["average_reward"].present(model.average) else None
        if root["true_values"].present(model.is_mdp):
            model.check_values(root["true_values"], average)
            also = "" if self.has_rules else " and the emphasis"
            if average:
                also = " and the average reward"
            self.verified.append(f"the true values{also} are as given")

    def check(self) -> None:
        root, model = self.root, self.model
        self.check_model()
        if self.has_rules:
            self.check_methods()
        else:
            for name, mean in closed_forms(root, model).items():
                if root["methods"][name].present(mean is not None) and mean:
                    claims = check_closed_form(root["methods"][name], *mean)
                    self.verified += [f"{name.upper()}: {claim}" for claim in claims]
        if root["traces"].present(not model.weighting and not model.limit):
            self.check_traces(root["traces"])
        elif model.limit:
            self.uncertified.append("the bounds on the traces, and the cycle of Proposition 3.1")
        others = "each rule's own traces, the emphasis" if self.has_rules else "ETD's own trace"
        self.uncertified += [
            OF_THE_MEAN,
            f"the traces' tail indices, moments and gain per step, {others}, and the ledger",
        ]

    def read_rule(self, node: Node) -> Rule:
        return Rule(node)

    def described(self, number: int, name: str, node: Node) -> tuple[str, Rule, Model]:
        """Record a method's equations. Its name proves nothing, so its label is a number unless the caller knows it."""
        rule, (model, changes) = self.read_rule(node["rule"]), self.model.for_method(node)
        known = self.identify(name, node.value, self.model)
        if known:
            built_in, colon, settings = known.partition(":")
            label = built_in.upper() + colon + settings
            title = f"{label}, whose equations are those of the built-in method {known}"
        else:
            label = f"rule {number}"
            title = f"{label}, with the unchecked name {name[:80]!r}"
        heading = ", ".join([title, *changes])
        if (text := "\n    ".join([heading, *rule.equations()])) not in self.rules:
            self.rules.append(text)
        return label, rule, model

    def check_methods(self) -> None:
        solutions = self.root["solutions"].items(0, MAX_METHODS * MAX_TRACES)
        for number, (name, node) in enumerate(self.root["methods"].members(0, MAX_METHODS).items(), 1):
            label, rule, model = self.described(number, name, node)
            self.verified += [f"{label}: {claim}" for claim in self.check_method(node, rule, model, solutions)]
        for solution in solutions:
            solution.expect(solution.path in solution.unread, "a solution that some method uses")

    def check_method(self, node: Node, rule: Rule, model: Model, solutions: list[Node]) -> list[str]:
        entered = self.is_current and node["entered"].flag()
        return check_rule_mean(node, derived_mean(node, rule, model, solutions), entered)

    def check_traces(self, node: Node) -> None:
        model = self.model
        kinds = {
            "eligibility": (model.lam, model.features),
            "follow_on": ([ONE] * model.n, [[x] for x in model.interest]),
        }
        for key, recursion in kinds.items():
            applies, words = model.is_mdp or key == "eligibility", f"the {key.replace('_', '-')} trace"
            if applies and self.has_rules and node[key].value is None:
                self.uncertified.append(words)
            elif node[key].present(applies):
                self.verified.append(f"{words} is {Trace(node[key], model, *recursion).check(node[key])}")
        if node["cycle"].value is None:
            self.uncertified.append("the cycle of Proposition 3.1")
        else:
            self.verified.append(Trace(node["cycle"], model, *kinds["eligibility"]).check_cycle(node["cycle"]))


def fingerprint_of(model: Any) -> str:
    return hashlib.sha256(json.dumps(model, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def check(data: Any, expected_fingerprint: str | None = None) -> dict[str, Any]:
    """Judge parsed JSON, or raise Malformed."""
    return Certificate(data).judged(expected_fingerprint)


def summary(outcome: dict[str, Any]) -> str:
    """An outcome as text."""
    lines = ["The certificate is true." if outcome["valid"] else f"The certificate is false. {outcome['reason']}."]
    lines += [f"Problem: {outcome['problem']}", f"Fingerprint: {outcome['fingerprint']}"]
    lines += [f"Method: {rule}" for rule in outcome["rules"]]
    lines += [f"{key.title()}: {claim}" for key in ("verified", "uncertified") for claim in outcome[key]]
    return "\n".join(lines)


def read(path: Any) -> Any:
    """The JSON data of a file. Raises Malformed."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        Node(pairs, "", {}).expect(len(dict(pairs)) == len(pairs), "no repeated key")
        return dict(pairs)

    try:
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
        Node(content, "", {}).expect(len(content) <= MAX_BYTES, f"at most {MAX_BYTES} bytes")
        return json.loads(content, object_pairs_hook=without_repeats)
    except (OSError, ValueError, RecursionError) as error:
        raise Malformed(f"the file cannot be read as JSON: {error}") from None


def main(arguments: list[str] | None = None, kind: type[Certificate] = Certificate) -> int:
    parser = argparse.ArgumentParser(description="Verify a tdverify certificate. Exit 0: true, 1: false, 2: malformed.")
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--fingerprint", metavar="HEX", type=str.lower, help="require the model to have this one")
    options, encoding = parser.parse_args(arguments), sys.stdout.encoding
    try:
        outcome = kind(read(options.file)).judged(options.fingerprint)
    except (Malformed, MemoryError) as error:
        print(f"The certificate is malformed. {str(error) or 'It does not fit in memory'}.", file=sys.stderr)
        return 2
    print(summary(outcome).encode(encoding, "backslashreplace").decode(encoding))
    return 0 if outcome["valid"] else 1


if __name__ == "__main__":
    sys.exit(main())
