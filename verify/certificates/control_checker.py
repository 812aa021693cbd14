"""Verify a certificate of `tdverify control`: python -I -S control_checker.py FILE [--fingerprint HEX]

Keep checker.py in the same folder. docs/proofs/certificates.md has the format, and the lemma behind each check.

Φ has the features of the pairs of a state and an action, K their discounted transitions to states, r their rewards
and D their shares of the visits. Points are in coordinates x = Rθ, where the rows of R span the features. Where the
policy π is greedy, the mean update is Cx + b, with A = ΦᵀDΦ, B = ΦᵀDK, C = BΠΦ − A and b = ΦᵀDr. A method changes x
by N(Cx + b): as a flow with N = RRᵀ, or in whole steps with N = A⁻¹. That change is written Ex + e.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, Context
from fractions import Fraction
from functools import cached_property
from itertools import combinations, product
from math import gcd, prod
from operator import mul
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING or __package__:
    from . import checker as core
else:
    sys.path.append(os.path.dirname(os.path.abspath(__file__)))
    import checker as core

MAX_PAIRS, MAX_WIDTH, MAX_DENSE, MAX_POLICIES, MAX_ROUND, MAX_TIMED_EDGES = 20_000, 5000, 64, 20_000, 1000, 10**7
ZERO, ONE = core.ZERO, core.ONE
Vector = list[Fraction]
Wall = tuple[int, ...]
Policy = tuple[int, ...]
"""For each state, the first pair of the class that is taken. A class has the actions whose features are equal."""
EQUATIONS = {
    "q-learning": "θ′ = E[(r + γ max φ′ᵀθ − φᵀθ) φ]",
    "sarsa": "θ′ = E[(r + γ φ′ᵀθ − φᵀθ) φ], where the behaviour chooses the next action",
    "fitted-q": "θ⁺ solves E[(r + γ max φ′ᵀθ − φᵀθ⁺) φ] = 0",
    "lspi": "θ⁺ solves E[(r + γ φ′ᵀθ⁺ − φᵀθ⁺) φ] = 0, where the next action is greedy for θ",
}
CONVERGES, BOUNDED = "it converges to one point from every start", "it stays bounded from every start"


# Arithmetic.


def dot(left: Iterable[Any], right: Iterable[Any]) -> Any:
    return sum(map(mul, left, right))


def apply(matrix: Iterable[Sequence[Any]], vector: Sequence[Any]) -> list[Any]:
    return [dot(row, vector) for row in matrix]


def apply_sparse(matrix: Iterable[core.Sparse], vector: Sequence[Any]) -> list[Any]:
    return [sum(x * vector[j] for j, x in row.items()) for row in matrix]


def magnitudes(matrix: Iterable[core.Sparse]) -> list[core.Sparse]:
    return [{j: abs(x) for j, x in row.items()} for row in matrix]


def dense(matrix: Iterable[core.Sparse], width: int) -> core.Table:
    return [[row.get(j, ZERO) for j in range(width)] for row in matrix]


def identity(size: int) -> core.Table:
    return dense(({i: ONE} for i in range(size)), size)


def flipped(matrix: Iterable[Sequence[Any]]) -> list[list[Any]]:
    return [list(column) for column in zip(*matrix, strict=True)]


def plus(left: core.Table, right: core.Table, factor: Any = 1) -> core.Table:
    return [[x + factor * y for x, y in zip(*rows, strict=True)] for rows in zip(left, right, strict=True)]


def times(left: core.Table, right: core.Table) -> core.Table:
    a, b = core.as_array(left), core.as_array(right)
    return [[Fraction(x, a.over * b.over) for x in row] for row in core.product(a.rows, b.rows)]


def solved(matrix: core.Table, right: core.Table) -> core.Table | None:
    """X with matrix · X = right, or None if the matrix is singular. Each division of Bareiss's method is exact."""
    rows, last = [core.as_row([*x, *y]).entries for x, y in zip(matrix, right, strict=True)], 1
    for i in range(len(rows)):
        rows[i:] = sorted(rows[i:], key=lambda row: row[i] == 0)
        if (top := rows[i])[i] == 0:
            return None
        rows = [
            row if row is top else [(x * top[i] - y * row[i]) // last for x, y in zip(row, top, strict=True)]
            for row in rows
        ]
        last = top[i]
    return [[Fraction(x, last) for x in row[len(rows) :]] for row in rows]


def has_positive_minors(rows: core.Matrix) -> bool:
    """Sylvester's criterion. In Bareiss's method each pivot is the next leading minor."""
    last = 1
    while rows and (top := rows[0])[0] > 0:
        rows = [[(x * top[0] - y * row[0]) // last for x, y in zip(row[1:], top[1:], strict=True)] for row in rows[1:]]
        last = top[0]
    return not rows


def is_positive(form: core.Table) -> bool:
    """Whether zᵀ · form · z > 0 for every z ≠ 0. A short matrix that lies below the symmetric one is tried first."""
    rows, size = core.as_array(plus(form, flipped(form))).rows, len(form)
    shift = max(min(row[i] for i, row in enumerate(rows)).bit_length() - 40, 0)
    below = [[(x >> shift) - size * (i == j) for j, x in enumerate(row)] for i, row in enumerate(rows)]
    return has_positive_minors(below) or has_positive_minors(rows)


def primitive(entries: Iterable[int]) -> Wall:
    """The positive multiple whose entries are coprime."""
    entries = tuple(entries)
    divisor = gcd(*entries) or 1
    return tuple(x // divisor for x in entries)


@dataclass(frozen=True)
class Interval:
    """A number that is only known to lie between two fractions. A comparison is true if it holds throughout."""

    low: Fraction
    high: Fraction

    @classmethod
    def of(cls, value: Any) -> "Interval":
        return value if isinstance(value, Interval) else cls(Fraction(value), Fraction(value))

    def __add__(self, other: Any) -> "Interval":
        return Interval(self.low + Interval.of(other).low, self.high + Interval.of(other).high)

    def __mul__(self, other: Any) -> "Interval":
        ends = [x * y for x in (self.low, self.high) for y in {Interval.of(other).low, Interval.of(other).high}]
        return Interval(min(ends), max(ends))

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Any) -> "Interval":
        return self + -1 * other

    def __gt__(self, other: Any) -> bool:
        return self.low > Interval.of(other).high

    def __lt__(self, other: Any) -> bool:
        return self.high < Interval.of(other).low


def polynomial_at(coefficients: Sequence[Fraction], point: Any) -> Any:
    """The lowest power comes first."""
    total = 0 * point
    for coefficient in reversed(coefficients):
        total = total * point + coefficient
    return total


def is_multiple(polynomial: Vector, of: Vector) -> bool:
    """The last coefficient of the divisor is not 0."""
    while len(polynomial) >= len(of):
        factor, shift = polynomial[-1] / of[-1], len(polynomial) - len(of)
        polynomial = [x - factor * y for x, y in zip(polynomial, [ZERO] * shift + of, strict=True)][:-1]
    return not any(polynomial)


def by_routh(monic: list[Any]) -> str | None:
    """The stability of a polynomial with enclosed coefficients, highest power first, or None if they are too wide."""
    upper, lower = monic[0::2], monic[1::2]
    while lower and lower[0] > 0:
        ratio = upper[0] * Interval(1 / lower[0].high, 1 / lower[0].low)
        upper, lower = lower, [x - ratio * y for x, y in zip(upper[1:], [*lower[1:], ZERO], strict=False)]
    if not lower:
        return "stable"
    return "unstable" if lower[0] < 0 else None


def decimal(value: Any) -> str:
    """Six digits of a fraction, or of the middle of an interval."""
    middle, context = (Interval.of(value).low + Interval.of(value).high) / 2, Context(6, Emin=MIN_EMIN, Emax=MAX_EMAX)
    return f"{context.divide(middle.numerator, middle.denominator):g}"


def read_vector(node: core.Node, size: int) -> Vector:
    rows, over = node.array(size)
    return [Fraction(x, over) for (x,) in rows]


def read_table(node: core.Node, height: int, width: int) -> core.Table:
    rows, over = node.array(height, width)
    return [[Fraction(x, over) for x in row] for row in rows]


# The task.


class Outcome(NamedTuple):
    """What can follow a pair. If it `ends` the episode, the run goes on at the start, and otherwise at `reached`."""

    pair: int
    reached: int
    p: Fraction
    reward: Fraction
    gamma: Fraction
    ends: bool


class Task:
    """`features` are the rows of Φ in the coordinates x, and `basis` those of R."""

    def __init__(self, node: core.Node) -> None:
        self.node = node
        self.n = n = len([name.text(".*", "a string") for name in node["states"].items(1, core.MAX_STATES)])
        pairs = [row.items(4) for row in node["pairs"].items(1, MAX_PAIRS)]
        self.state = [state.index(n) for state, *_ in pairs]
        node.expect(self.state == sorted(self.state) and len(set(self.state)) == n, "pairs for each state in turn")
        self.actions = [name.text(".*", "a string") for _, name, *_ in pairs]
        self.behavior, self.width = [row[2].number() for row in pairs], node["width"].index(MAX_WIDTH + 1)
        self.given = [self.read_features(row[3]) for row in pairs]
        self.outcomes = [
            Outcome(pair.index(len(pairs)), to.index(n), p.number(), reward.number(), gamma.number(), ends.flag())
            for pair, to, p, reward, gamma, ends in (row.items(6) for row in node["outcomes"].items(1, core.MAX_EDGES))
        ]
        self.start = node["start"].numbers(n)
        self.weighting = None if node["weighting"].value is None else node["weighting"].numbers(len(pairs))
        longest = MAX_TIMED_EDGES // len(self.outcomes)
        self.limit = None if node["time_limit"].value is None else node["time_limit"].index(longest + 1)
        node.expect(self.limit != 0, "a positive time limit")
        self.pairs_of: list[list[int]] = [[] for _ in range(n)]
        for pair, state in enumerate(self.state):
            self.pairs_of[state].append(pair)
        firsts: dict[Any, int] = {}
        keys = zip(self.state, (frozenset(row.items()) for row in self.given), strict=True)
        self.leader = [firsts.setdefault(key, pair) for pair, key in enumerate(keys)]
        self.choices = [[pair for pair in own if self.leader[pair] == pair] for own in self.pairs_of]
        self.kernel: list[core.Sparse] = [defaultdict(Fraction) for _ in pairs]
        self.rewards = [ZERO] * len(pairs)
        for outcome in self.outcomes:
            self.rewards[outcome.pair] += outcome.p * outcome.reward
            if outcome.gamma:
                self.kernel[outcome.pair][outcome.reached] += outcome.p * outcome.gamma

    def read_features(self, node: core.Node) -> core.Sparse:
        row = {j.index(self.width): x.number() for j, x in (item.items(2) for item in node.items(0, MAX_WIDTH))}
        node.expect(len(row) == len(node.value) and all(row.values()), "no feature twice, and none that is 0")
        return row

    def check_assumptions(self) -> None:
        node, totals = self.node, core.summed((x.pair, x.p) for x in self.outcomes)
        node.require(all(x.p > 0 for x in self.outcomes), "every probability is positive")
        node.require(all(totals.get(pair) == 1 for pair in range(len(self.state))), "each pair's outcomes sum to 1")
        node.require(all(0 <= x.gamma <= 1 for x in self.outcomes), "every discount lies in [0, 1]")
        node.require(min(self.start) >= 0 and sum(self.start) == 1, "the start is a distribution")
        node.require(min(self.weighting or [ZERO]) >= 0, "no given weight is negative")
        if self.weighting is None and self.limit is None:
            back = core.reached([min(self.visited)], ((t, s) for s, t in self.arrows))
            forth = core.reached([min(self.visited)], self.arrows)
            node.require(self.visited <= back & forth, "every visited state leads to every other")

    @cached_property
    def arrows(self) -> set[tuple[int, int]]:
        """The moves of any behaviour that takes every action. An episode that ends passes through the extra state n."""
        moves = {(self.state[x.pair], self.n if x.ends else x.reached) for x in self.outcomes}
        return moves | {(self.n, s) for s, chance in enumerate(self.start) if chance}

    @cached_property
    def visited(self) -> set[int]:
        found = {s for s, chance in enumerate(self.start) if chance}
        if self.limit is None:
            return core.reached(found, self.arrows) - {self.n}
        for _ in range(min(self.limit - 1, self.n)):
            found |= {t for s, t in self.arrows if s in found and t != self.n}
        return found

    def take_coordinates(self, node: core.Node) -> None:
        """R is the one basis of the span of the features that is the identity on the given columns."""
        pivots = [item.index(self.width) for item in node.items(1, MAX_WIDTH)]
        place, basis = {column: i for i, column in enumerate(pivots)}, core.Echelon()
        updated = self.weighting or [Fraction(state in self.visited) for state in self.state]
        self.features = [{place[j]: x for j, x in row.items() if j in place} for row in self.given]
        # Echelon takes the first entry that is left as its pivot, so the chosen columns are put first.
        for row in {frozenset(row.items()) for row, weight in zip(self.given, updated, strict=True) if weight}:
            rest = core.sparse_sum([(ONE, dict(row)), *((-x, basis[j]) for j, x in row if j in basis)])
            basis.add(dict(sorted(rest.items(), key=lambda entry: entry[0] not in place)))
        node.require(sorted(basis) == sorted(pivots), "these columns are a basis for the pairs that are updated")
        self.basis, self.size = [basis[j] for j in pivots], len(pivots)
        rebuilt = (core.sparse_sum((x, self.basis[i]) for i, x in row.items()) for row in self.features)
        node.require(list(rebuilt) == self.given, "the pairs that are updated span all the features")

    @cached_property
    def metric(self) -> list[core.Sparse]:
        """RRᵀ."""
        columns: core.Columns = defaultdict(dict)
        for i, row in enumerate(self.basis):
            for j, x in row.items():
                columns[j][i] = x
        return [core.sparse_sum((x, columns[j]) for j, x in row.items()) for row in self.basis]

    @cached_property
    def whole_features(self) -> core.Matrix:
        """A positive multiple of Φ."""
        self.node.expect(self.size <= MAX_DENSE, f"at most {MAX_DENSE} independent features, for this proof")
        return core.as_array(dense(self.features, self.size)).rows

    def written(self, point: Sequence[Any]) -> str:
        """The first few entries of the θ in the span of the features that has these coordinates."""
        middle = [(Interval.of(x).low + Interval.of(x).high) / 2 for x in point]
        if all(len(row) == 1 for row in self.metric):
            shares = [x / row[i] for i, (x, row) in enumerate(zip(middle, self.metric, strict=True))]
        else:
            inverse = solved(dense(self.metric, self.size), identity(self.size)) or []
            shares = [x for (x,) in times(inverse, flipped([middle]))]
        theta = core.sparse_sum(zip(shares, self.basis, strict=True))
        entries = [decimal(theta.get(j, ZERO)) for j in range(min(self.width, 8))]
        return f"θ ≈ ({', '.join(entries)}{', …' if self.width > 8 else ''})"

    def read_policy(self, node: core.Node) -> Policy:
        policy = tuple(item.index(len(self.state)) for item in node.items(self.n))
        node.expect(all(pair in own for pair, own in zip(policy, self.choices, strict=True)), "a class of each state")
        return policy

    def chances(self, policy: Policy, epsilon: Fraction = ZERO) -> Vector:
        """The probability of each pair in its state, under the ε-greedy form of a policy."""
        found = []
        for taken, pairs in zip(policy, self.pairs_of, strict=True):
            members = [pair for pair in pairs if self.leader[pair] == taken]
            found += [epsilon / len(pairs) + (1 - epsilon) * (pair in members) / len(members) for pair in pairs]
        return found

    def greedy(self, point: Vector) -> list[list[int]]:
        """The classes of the largest value in each state."""
        values = apply_sparse(self.features, point)
        largest = [max(values[pair] for pair in own) for own in self.choices]
        return [[pair for pair in own if values[pair] == top] for own, top in zip(self.choices, largest, strict=True)]

    def wall(self, pair: int, rival: int) -> Wall:
        return primitive(x - y for x, y in zip(self.whole_features[pair], self.whole_features[rival], strict=True))

    def walls(self, policy: Policy) -> set[Wall]:
        """The rows of G. The policy is greedy on its cone Gx ≥ 0."""
        return {self.wall(x, y) for x, own in zip(policy, self.choices, strict=True) for y in own if y != x}

    @cached_property
    def policies(self) -> list[Policy]:
        """Every representable policy: one with Gx > 0 for some x."""
        cones = [((), Cone([tuple(map(int, row)) for row in identity(len(self.whole_features[0]))], {}, 0))]
        for own in self.choices:
            walls, parts = {x: [self.wall(x, y) for y in own if y != x] for x in own}, list[Any]()
            for (prefix, cone), pair in product(cones, own):
                if part := cone.within(walls[pair]):
                    parts.append(((*prefix, pair), part))
            self.node.expect(len(cones := parts) <= MAX_POLICIES, f"at most {MAX_POLICIES} policies, for this proof")
        return [policy for policy, _ in cones]

    def visits(self, chances: Vector, given: core.Node | None = None) -> Vector:
        """The diagonal of D, for a behaviour that takes every action. Its stationary law may be `given`."""
        n = self.n
        moves = core.summed(
            ((self.state[x.pair], n if x.ends else x.reached), chances[x.pair] * x.p) for x in self.outcomes
        )
        if self.limit is not None:
            law = self.visits_in_episode({key: p for key, p in moves.items() if key[1] != n})
        else:
            inflow: list[core.Sparse] = [{} for _ in range(n + 1)]
            for (s, t), p in moves.items():
                inflow[t][s] = p
            law = self.stationary(inflow) if given is None else read_vector(given, n)
            *arriving, ending = apply_sparse(inflow, law)
            balanced = law == [x + ending * share for x, share in zip(arriving, self.start, strict=True)]
            held = sum(law[s] for s in self.visited) == 1 and {s for s, x in enumerate(law) if x} <= self.visited
            (given or self.node).require(balanced and held, "this is the stationary law of the visited states")
        return [law[state] * chance for state, chance in zip(self.state, chances, strict=True)]

    def stationary(self, inflow: list[core.Sparse]) -> Vector:
        """Adding 1 to every entry of I − Pᵀ makes it regular on the visited states, and the right side is then 1."""
        states, ending = sorted(self.visited), inflow[self.n]
        rows = [
            [1 + (s == t) - inflow[t].get(s, ZERO) - self.start[t] * ending.get(s, 0) for s in states] for t in states
        ]
        law = dict(zip(states, solved(rows, [[ONE]] * len(states)) or [], strict=True))
        return [law.get(s, [ZERO])[0] for s in range(self.n)]

    def visits_in_episode(self, moves: dict[tuple[int, int], Fraction]) -> Vector:
        """The share of each state in an episode under the time limit. Each step multiplies the unit by `over`."""
        steps, over = core.as_row(list(moves.values()))
        totals = mass = core.as_row(self.start).entries
        for _ in range((self.limit or 0) - 1):
            earlier, mass = mass, [0] * self.n
            for (s, t), p in zip(moves, steps, strict=True):
                mass[t] += earlier[s] * p
            totals = [x * over + y for x, y in zip(totals, mass, strict=True)]
        return [Fraction(x, whole) for whole in [sum(totals)] for x in totals]

    def ending_states(self, pairs: Iterable[int]) -> tuple[set[int], set[int]]:
        """For a policy that takes these pairs: the states that it reaches, and those from which it can end."""
        taken = [(self.state[pair], self.kernel[pair]) for pair in pairs]
        arrows = [(s, t) for s, row in taken for t in row]
        reached = core.reached((s for s, chance in enumerate(self.start) if chance), arrows)
        return reached, core.reached((s for s, row in taken if sum(row.values()) < 1), ((t, s) for s, t in arrows))

    def return_of(self, policy: Policy, given: core.Node | None = None) -> Fraction | None:
        """The mean over the start of v = Π(r + Kv), which may be `given`. None if the policy may never end."""
        chances = self.chances(policy)
        reached, ending = self.ending_states(pair for pair, chance in enumerate(chances) if chance)
        if not reached <= ending:
            return None
        own = [[(chances[pair], pair) for pair in self.pairs_of[s] if s in reached] for s in range(self.n)]
        moves = [core.sparse_sum((x, self.kernel[pair]) for x, pair in row) for row in own]
        rewards = [sum((x * self.rewards[pair] for x, pair in row), ZERO) for row in own]
        if given is None:
            values = [x for (x,) in solved(plus(identity(self.n), dense(moves, self.n), -1), flipped([rewards])) or []]
        else:
            values = read_vector(given, self.n)
            given.require(plus([rewards], [apply_sparse(moves, values)]) == [values], "v = Π(r + Kv)")
        return dot(self.start, values)

    def optimal_return(self, node: core.Node) -> Fraction:
        """No policy that ends is worth more than v, and one that takes every pair with r + Kv = v is worth v."""
        values = read_vector(node, self.n)
        (worth,) = plus([self.rewards], [apply_sparse(self.kernel, values)])
        node.require(all(x <= values[s] for x, s in zip(worth, self.state, strict=True)), "r + Kv ≤ v")
        reached, ending = self.ending_states(pair for pair, s in enumerate(self.state) if worth[pair] == values[s])
        node.require(reached <= ending, "the pairs with r + Kv = v make a policy that ends")
        return dot(self.start, values)


class Cone(NamedTuple):
    """The span of the `lines` plus the sums of the extreme `rays`. Each ray has the numbers of the cuts on it."""

    lines: list[Wall]
    rays: dict[Wall, frozenset[int]]
    cuts: int

    def within(self, walls: Iterable[Wall]) -> "Cone | None":
        """The part on the positive side of the walls, or None if that has no interior."""
        cone = self
        for wall in walls:
            if crossing := [line for line in cone.lines if dot(wall, line)]:
                cone = cone.halved(wall, crossing[0])
            elif max(heights := apply(cone.rays, wall), default=0) <= 0:
                return None
            elif min(heights) < 0:
                cone = cone.clipped(wall, dict(zip(cone.rays, heights, strict=True)))
        return cone

    @staticmethod
    def meeting(wall: Wall, inside: Wall, other: Wall) -> Wall:
        """The sum of a positive multiple of `other` and a multiple of `inside` that lies on the wall."""
        ahead, behind = dot(wall, inside), dot(wall, other)
        return primitive(ahead * y - behind * x for x, y in zip(inside, other, strict=True))

    def halved(self, wall: Wall, line: Wall) -> "Cone":
        inside = line if dot(wall, line) > 0 else tuple(-x for x in line)
        rays = {self.meeting(wall, inside, ray): on | {self.cuts} for ray, on in self.rays.items()}
        lines = [self.meeting(wall, inside, other) for other in self.lines if other != line]
        return Cone(lines, rays | {inside: frozenset(range(self.cuts))}, self.cuts + 1)

    def clipped(self, wall: Wall, height: dict[Wall, int]) -> "Cone":
        """Two rays span a face if no third lies on all the cuts that both do. The wall meets that face in a new ray."""
        rays = {ray: on if height[ray] else on | {self.cuts} for ray, on in self.rays.items() if height[ray] >= 0}
        for inside, outside in product((x for x in height if height[x] > 0), (x for x in height if height[x] < 0)):
            both = self.rays[inside] & self.rays[outside]
            if sum(both <= on for on in self.rays.values()) == 2:
                rays[self.meeting(wall, inside, outside)] = both | {self.cuts}
        return Cone(self.lines, rays, self.cuts + 1)


# A method, and the proofs of its verdict.


class Method:
    """An affine map is a table [E e] with one more column than rows, which acts on (x, 1)."""

    def __init__(self, node: core.Node, task: Task) -> None:
        self.node, self.task, self.size = node, task, task.size
        self.name = node["method"].text("|".join(EQUATIONS))
        self.epsilon = None if node["epsilon"].value is None else node["epsilon"].number()
        self.is_flow, self.is_continuous = self.name in ("q-learning", "sarsa"), self.epsilon is None
        node.expect(self.name != "sarsa" if self.is_continuous else self.is_flow, "an epsilon that suits the method")
        self.label = self.name if self.is_continuous else f"{self.name}:epsilon={node['epsilon'].value}"
        self.equations: dict[Policy, core.Table] = {}
        if self.epsilon is not None:
            node.require(0 < self.epsilon <= 1 and task.weighting is None, "0 < ε ≤ 1, and no weighting is given")
        elif task.weighting is None:
            sums = (sum(task.behavior[pair] for pair in pairs) for pairs in task.pairs_of)
            node.require(min(task.behavior) > 0 and set(sums) == {1}, "the behaviour takes every action")
        self.given_law = None if node["stationary"].value is None else node["stationary"]
        if self.given_law is not None:
            node.expect(self.is_continuous and not task.weighting and not task.limit, "no stationary law here")
            _ = self.fixed_visits

    @cached_property
    def fixed_visits(self) -> Vector:
        return self.task.weighting or self.task.visits(self.task.behavior, self.given_law)

    def weighted(self, policy: Policy) -> list[core.Sparse]:
        """ΦᵀD, where this policy is greedy."""
        task = self.task
        visits = self.fixed_visits if self.epsilon is None else task.visits(task.chances(policy, self.epsilon))
        rows: list[core.Sparse] = [{} for _ in range(self.size)]
        for pair, (features, share) in enumerate(zip(task.features, visits, strict=True)):
            for i, x in features.items():
                rows[i][pair] = x * share
        return rows

    def moments_under(self, policy: Policy) -> tuple[list[core.Sparse], list[core.Sparse], Vector]:
        """A, B and b."""
        task, rows = self.task, self.weighted(policy)
        gram, onward = (
            [core.sparse_sum((x, table[pair]) for pair, x in row.items()) for row in rows]
            for table in (task.features, task.kernel)
        )
        return gram, onward, apply_sparse(rows, task.rewards)

    @cached_property
    def moments(self) -> tuple[list[core.Sparse], list[core.Sparse], Vector]:
        """Those of a fixed behaviour."""
        return self.moments_under(())

    def backed_up(self, policy: Policy) -> list[core.Sparse]:
        """ΠΦ."""
        task = self.task
        if self.name != "sarsa" or self.epsilon is None:
            return [task.features[pair] for pair in policy]
        chances = task.chances(policy, self.epsilon)
        return [core.sparse_sum((chances[pair], task.features[pair]) for pair in own) for own in task.pairs_of]

    def equation(self, policy: Policy) -> core.Table:
        """[C b]."""
        if policy not in self.equations:
            size = len(self.task.whole_features[0])
            gram, onward, offset = self.moments if self.is_continuous else self.moments_under(policy)
            ahead = times(dense(onward, self.task.n), dense(self.backed_up(policy), size))
            self.equations[policy] = [
                [*row, x] for row, x in zip(plus(ahead, dense(gram, size), -1), offset, strict=True)
            ]
        return self.equations[policy]

    @cached_property
    def gain(self) -> core.Table:
        """N. A is regular, because the pairs that are updated span the features."""
        size = len(self.task.whole_features[0])
        if self.is_flow:
            return dense(self.task.metric, size)
        return solved(dense(self.moments[0], size), identity(size)) or []

    def change(self, policy: Policy) -> core.Table:
        """[E e]."""
        return times(self.gain, self.equation(policy))

    def zero(self, policy: Policy) -> Vector | None:
        """The solution of Cx + b = 0, or None if C is singular."""
        rows = self.equation(policy)
        found = solved([row[:-1] for row in rows], [[-row[-1]] for row in rows])
        return None if found is None else [x for (x,) in found]

    def is_still(self, policy: Policy, point: Vector) -> bool:
        """Whether Cx + b = 0. Where every pair's error is 0, as in a table, D is not needed."""
        task = self.task
        ahead = apply_sparse(task.kernel, apply_sparse(self.backed_up(policy), point))
        errors = [r + x - y for r, x, y in zip(task.rewards, ahead, apply_sparse(task.features, point), strict=True)]
        return not any(errors) or not any(apply_sparse(self.weighted(policy), errors))

    def proved(self, node: core.Node) -> tuple[str, str]:
        """The verdict that a proof gives, and its sentence."""
        proofs = {"pairs": self.by_pairs, "cycle": self.by_cycle}
        if self.name == "lspi":
            proofs |= {"policy-graph": self.by_policy_graph}
        else:
            proofs |= {"ray": self.by_ray, "common": self.by_common, "bounded": self.by_bounded}
            proofs |= {"s-procedure": self.by_s_procedure}
            proofs |= {"flow": self.by_rows, "sector": self.by_sector} if self.is_continuous else {}
            proofs |= {"fit": self.by_rows} if self.name == "fitted-q" else {}
        if self.is_flow:
            del proofs["cycle"]
        return proofs[node["kind"].text("|".join(proofs))](node)

    def largest_values(self, node: core.Node) -> tuple[Vector, Vector]:
        """w, and for each state the most that an action value can be while |x| ≤ w."""
        weights = read_vector(node["weights"], self.size)
        node.require(min(weights) > 0, "w > 0")
        values = apply_sparse(magnitudes(self.task.features), weights)
        return weights, [max(values[pair] for pair in own) for own in self.task.pairs_of]

    def by_pairs(self, node: core.Node) -> tuple[str, str]:
        task, (weights, largest) = self.task, self.largest_values(node)
        node.require(all(len(row) <= 1 for row in task.features), "each pair has at most one feature")
        node.require(not self.is_flow or all(len(row) == 1 for row in task.metric), "RRᵀ is diagonal")
        sides = zip(apply_sparse(task.kernel, largest), apply_sparse(magnitudes(task.features), weights), strict=True)
        node.require(all(ahead < own for ahead, own in sides if own), "Kμ < |Φ|w for each pair that has a feature")
        is_table = self.size == len(task.state)
        if self.name == "lspi":
            node.require(
                is_table or all(x > 0 for row in task.features for x in row.values()), "no feature is negative"
            )
        return ("converges", CONVERGES) if self.is_continuous or is_table else ("bounded", BOUNDED)

    def by_rows(self, node: core.Node) -> tuple[str, str]:
        (weights, largest), (gram, onward, _) = self.largest_values(node), self.moments
        gain = self.task.metric if node["kind"].value == "flow" else list(map(core.as_sparse, self.gain))
        gram, onward = (
            [core.sparse_sum((x, table[j]) for j, x in row.items()) for row in gain] for table in (gram, onward)
        )
        (total,) = plus([apply_sparse(magnitudes(gram), weights)], [apply_sparse(magnitudes(onward), largest)])
        node.require(all(x < 2 * gram[i].get(i, 0) * weights[i] for i, x in enumerate(total)), "each row is dominant")
        return "converges", CONVERGES

    def read_lyapunov(self, node: core.Node) -> core.Table:
        matrix = read_table(node["matrix"], len(self.task.whole_features[0]), self.size)
        node.require(matrix == flipped(matrix) and is_positive(matrix), "P is symmetric and positive definite")
        return matrix

    def require_decrease(self, node: core.Node, matrix: core.Table, change: core.Table, products: list[Any]) -> None:
        """That yᵀPy falls, where y is the first part of z and changes by `change` · z.

        Each product is (u, v, τ), and (uᵀz)(vᵀz) is known not to be negative.
        """
        position = identity(len(change[0]))[: self.size]
        # The flow has V′ = 2yᵀPy′, and a step of Δ has V⁺ − V = (2y + Δ)ᵀPΔ.
        left = plus(position if self.is_flow else plus(position, change), position)
        form = times(flipped(left), times(matrix, change))
        node.require(all(multiplier >= 0 for *_, multiplier in products), "no multiplier is negative")
        if products:
            scaled = [[multiplier * x for x in u] for u, _, multiplier in products]
            form = plus(form, times(flipped(scaled), [[ONE * x for x in v] for _, v, _ in products]))
        node.require(is_positive([[-x for x in row] for row in form]), "the quadratic distance falls")

    def by_sector(self, node: core.Node) -> tuple[str, str]:
        """z has y, and then the difference between two paths in each partial maximum over the classes of a state."""
        task, (gram, onward, _), matrix = self.task, self.moments, self.read_lyapunov(node)
        states = sorted({s for row in onward for s in row})
        width = self.size + sum(len(task.choices[s]) - 1 for s in states)
        node.expect(width <= core.MAX_TRACES, f"at most {core.MAX_TRACES} variables")
        multipliers, variables = read_vector(node["multipliers"], width - self.size), identity(width)
        maxima, products = dense([{}] * task.n, width), list[Any]()
        for s in states:
            maxima[s], *others = dense((task.features[pair] for pair in task.choices[s]), width)
            for other in others:
                joint = variables[self.size + len(products)]
                products.append((*plus([joint, other], [maxima[s], joint], -1), multipliers[len(products)]))
                maxima[s] = joint
        change = times(self.gain, plus(times(dense(onward, task.n), maxima), dense(gram, width), -1))
        self.require_decrease(node, matrix, change, products)
        return "converges", CONVERGES

    def require_decreases(self, node: core.Node, policies: list[Policy], centre: Vector | None = None) -> None:
        """On each of these cones: that the distance from the centre falls, or without one, that V falls far from 0."""
        task, matrix = self.task, self.read_lyapunov(node)
        listed = (row.items(2) for row in node["products"].items(0, MAX_POLICIES))
        given = {task.read_policy(policy): rows.items(0, MAX_PAIRS) for policy, rows in listed}
        node.expect(len(given) == len(node["products"].value) and set(given) <= set(policies), "each cone at most once")
        point = centre or [ZERO] * self.size
        for policy in policies:
            rows, walls = self.change(policy), task.walls(policy) if centre or policy in given else set()
            speed, heights = apply(rows, [*point, ONE]), {wall: dot(wall, point) for wall in walls}
            factors: dict[Wall | None, Sequence[Any]]
            if min(heights.values(), default=0) >= 0:
                node.require(
                    centre is None or not any(speed), "the update is 0 at the centre, on each cone that has it"
                )
                change, factors = [row[:-1] for row in rows], {wall: wall for wall in walls if not heights[wall]}
            else:
                change = [[*row[:-1], x] for row, x in zip(rows, speed, strict=True)]
                factors = {wall: (*wall, heights[wall]) for wall in walls}
                factors[None] = (0,) * self.size + (1,)
            products = []
            for *sides, multiplier in (row.items(3) for row in given.get(policy, [])):
                u, v = (None if x.value is None else tuple(y for (y,) in x.integers(self.size)) for x in sides)
                node.require(u in factors and v in factors, "each factor is a wall of its cone")
                products.append((factors[u], factors[v], multiplier.number()))
            self.require_decrease(node, matrix, change, products)

    def by_common(self, node: core.Node) -> tuple[str, str]:
        node.expect(node["products"].value == [], "no products")
        self.require_decreases(node, self.task.policies)
        return ("converges", CONVERGES) if self.is_continuous else ("bounded", BOUNDED)

    def by_bounded(self, node: core.Node) -> tuple[str, str]:
        self.require_decreases(node, self.task.policies)
        return "bounded", BOUNDED

    def by_s_procedure(self, node: core.Node) -> tuple[str, str]:
        self.require_decreases(node, self.task.policies, read_vector(node["centre"], self.size))
        return "converges", CONVERGES

    def round_of(self, policies: Sequence[Policy]) -> tuple[list[core.Table], core.Table]:
        """The maps from the first point of a round to each of its points, and the change over the whole round."""
        *unchanged, last = identity(len(self.task.whole_features[0]) + 1)
        maps = [unchanged]
        for policy in policies:
            maps.append(plus(maps[-1], times(self.change(policy), [*maps[-1], last])))
        return maps[:-1], plus(maps[-1], unchanged, -1)

    def by_ray(self, node: core.Node) -> tuple[str, str]:
        task, size = self.task, self.size
        policies = [task.read_policy(item) for item in node["policies"].items(1, 1 if self.is_flow else MAX_ROUND)]
        (maps, change), centre = self.round_of(policies), [*read_vector(node["centre"], size), ONE]
        node.require(not any(apply(change, centre)), "Ec + e = 0")
        rate, direction = enclosed_eigenpair(node, [row[:-1] for row in change])
        node.require(rate > 0, "μ > 0")
        scale = node["scale"].number()
        start = [*(scale * v + c for v, c in zip(direction, centre[:-1], strict=True)), ONE]
        for policy, to in zip(policies, maps, strict=True):
            walls = task.walls(policy)
            node.require(all(x > 0 for x in apply(walls, apply(to, [*direction, 0]))), "v points into each cone")
            node.require(scale > 0 and all(x > 0 for x in apply(walls, apply(to, start))), "the start is in each cone")
        growth = f"like exp({decimal(rate)} t)" if self.is_flow else f"by the factor {decimal(1 + rate)} in each round"
        return "diverges", f"it diverges from a start {task.written(start[:-1])}, and grows {growth}"

    def by_cycle(self, node: core.Node) -> tuple[str, str]:
        points = [read_vector(item, self.size) for item in node["points"].items(2, MAX_ROUND)]
        greedy = [self.task.greedy(point) for point in points]
        node.require(all(len(own) == 1 for classes in greedy for own in classes), "no point of the cycle is on a tie")
        policies = [tuple(pair for (pair,) in classes) for classes in greedy]
        node.require(len(set(policies)) > 1, "the greedy policy changes")
        for policy, point, following in zip(policies, points, [*points[1:], points[0]], strict=True):
            if self.name == "lspi":
                image = self.zero(policy)
            else:
                (image,) = plus([point], [apply(self.change(policy), [*point, ONE])])
            node.require(image == following, "each point leads to the next")
        start = self.task.written(points[0])
        return "cycles", f"it cycles from {start}: it is back after {len(points)} steps, and the greedy policy changes"

    def tied_policies(self, node: core.Node, point: Vector) -> list[Policy]:
        """Every way to break the ties at a point."""
        greedy = self.task.greedy(point)
        node.expect(prod(map(len, greedy)) <= MAX_POLICIES, f"at most {MAX_POLICIES} ways to break a tie")
        return list(product(*greedy))

    def by_policy_graph(self, node: core.Node) -> tuple[str, str]:
        """The points that LSPI can be at after one step or more are followed until that set stops shrinking."""
        ahead: dict[tuple[Fraction, ...], list[Policy]] = {}
        ends: dict[Policy, tuple[Fraction, ...]] = {}
        waiting = list(self.task.policies)
        for policy in waiting:
            if policy not in ends:
                node.expect(len(ends) < MAX_POLICIES, f"at most {MAX_POLICIES} policies in the graph")
                point = self.zero(policy) or []
                node.require(bool(point), "every policy that is reached has a regular C")
                ends[policy] = tuple(point)
                if ends[policy] not in ahead:
                    ahead[ends[policy]] = self.tied_policies(node, point)
                    waiting += ahead[ends[policy]]
        left = set(ahead)
        while (later := {ends[policy] for point in left for policy in ahead[point]}) != left:
            left = later
        verdict, sentence = ("converges", CONVERGES) if len(left) == 1 else ("bounded", BOUNDED)
        return verdict, f"{sentence} at which no classes tie, whichever class is taken at a later tie"


def enclosed_eigenpair(node: core.Node, matrix: core.Table) -> tuple[Interval, list[Interval]]:
    """μ and v with Ev = μv, by Krawczyk's test. One entry of v is held, and the correction of μ takes its place."""
    size = len(matrix)
    rate, direction, radius = node["rate"].number(), read_vector(node["direction"], size), node["radius"].number()
    held, inverse = node["held"].index(size), read_table(node["inverse"], size, size)
    shifted = plus(matrix, identity(size), -rate)
    jacobian = [[-v if j == held else x for j, x in enumerate(row)] for row, v in zip(shifted, direction, strict=True)]
    errors, rest = apply(inverse, apply(shifted, direction)), plus(identity(size), times(inverse, jacobian), -1)
    images = (
        abs(error) + sum(map(abs, row)) * radius + sum(map(abs, own)) * radius**2
        for error, row, own in zip(errors, rest, inverse, strict=True)
    )
    node.require(radius > 0 and direction[held] != 0 and max(images) < radius, "an eigenpair lies within the radius")
    around = Interval(-radius, radius)
    return around + rate, [Interval.of(v) if j == held else around + v for j, v in enumerate(direction)]


# Fixed points.


class Point(NamedTuple):
    """A checked fixed point, with its stability if that is proved."""

    coordinates: list[Any]
    place: str
    stability: str | None


def interior_stability(node: core.Node, method: Method, policy: Policy) -> str:
    """That of E. For steps it is that of (E + 2I)⁻¹E, which moves the unit disc of I + E to the left half-plane."""
    size, matrix = method.size, [row[:-1] for row in method.change(policy)]
    if not method.is_flow:
        matrix = solved(plus(matrix, identity(size), 2), matrix) or []
        node.require(bool(matrix), "E + 2I is regular")
    unit = core.as_array(identity(size)).rows
    basis = {"denominator": "1", "numerators": [list(map(str, row)) for row in unit]}
    whole = core.Node({"pivots": list(range(size)), "basis": basis, "modulus": "2"}, "", {})
    return core.check_stability(node, core.as_array(matrix), core.Span(whole, unit, size))


def checked_point(node: core.Node, method: Method, policies: list[Policy]) -> Point:
    """A point at which the first of some greedy policies has Cx + b = 0."""
    task, point, proof = method.task, read_vector(node["point"], method.size), node["stability"]
    greedy, stability = task.greedy(point), None
    tied = any(len(own) > 1 for own in greedy)

    def is_greedy(policy: Policy) -> bool:
        return all(pair in own for pair, own in zip(policy, greedy, strict=True))

    node.require(all(map(is_greedy, policies)), "each policy is greedy at the point")
    node.require(method.is_still(policies[0], point), "Cx + b = 0")
    if tied and not method.is_continuous and method.size < len(task.state):
        node.require(policies[0] in task.policies, "the first policy is representable")
    if proof.value is not None and method.name == "lspi":
        stability = proof.text("stable")
        node.require(all(map(method.zero, method.tied_policies(node, point))), "each greedy policy has a regular C")
    elif proof.value is not None and tied:
        stability = "stable"
        method.require_decreases(proof, list(filter(is_greedy, task.policies)), point)
    elif proof.value is not None:
        stability = interior_stability(proof, method, policies[0])
    return Point(point, " on a tie" if tied else "", stability)


def checked_sliding_point(node: core.Node, method: Method, policies: list[Policy]) -> Point:
    """A point x(w) within a facet, where w times the first policy's update and 1 − w times the second's sum to 0."""
    task, size = method.task, method.size
    node.expect(not method.is_continuous and len(policies) == 2, "an ε-greedy behaviour, and two policies")
    polynomial, (low, high) = node["polynomial"].numbers(2, MAX_DENSE + 2), node["weight"].numbers(2)
    node.expect(polynomial[-1] != 0, "a last coefficient that is not 0")
    has_root = polynomial_at(polynomial, low) * polynomial_at(polynomial, high) <= 0
    node.require(0 < low <= high < 1 and has_root, "the polynomial has a root w in the interval, and 0 < w < 1")
    terms = len(polynomial) - 1
    coefficients, weight = read_table(node["point"], size, terms), Interval(low, high)
    point, normal = (
        [polynomial_at(row, weight) for row in coefficients],
        tuple(x for (x,) in node["normal"].integers(size)),
    )
    for policy, side in zip(policies, (normal, tuple(-x for x in normal)), strict=True):
        walls = task.walls(policy)
        inside = side in walls and all(dot(wall, point) > 0 for wall in walls - {side})
        node.require(inside, "h is a wall between the two cones, and the point is strictly within their others")
    first, second = map(method.change, policies)
    jump, extended = plus(first, second, -1), [*coefficients, identity(terms)[0]]
    base, slope = times(second, extended), times(jump, extended)
    blend = plus([[*row, ZERO] for row in base], [[ZERO, *row] for row in slope])
    vanishing = [*blend, apply(flipped(coefficients), normal)]
    node.require(all(is_multiple(row, polynomial) for row in vanishing), "the blend is 0 at the point, and hᵀx = 0")
    stability = None if node["stability"].value is None else node["stability"].text("stable|unstable")
    if stability is not None:
        push, matrix = apply(jump, [*point, ONE]), [row[:-1] for row in plus(second, jump, weight)]
        across, found = dot(normal, push), None
        if across > 0:
            found = "unstable"
        elif across < 0:
            # This is |hᵀg| times the derivative along the facet. It has one more eigenvalue, which is 0.
            along = plus([[g * x for x in apply(flipped(matrix), normal)] for g in push], matrix, -1 * across)
            found = by_routh(list(map(Interval.of, core.characteristic(along)[:-1])))
        node.require(found == stability, "the sliding point has this stability")
    return Point(point, " that slides on a tie", stability)


def require_all_listed(node: core.Node, method: Method, points: list[Point]) -> None:
    """Under a fixed behaviour, every fixed point solves Cx + b = 0 on the cone of a representable policy."""
    node.expect(method.is_continuous, "a fixed behaviour")
    listed = [point.coordinates for point in points]
    for policy in method.task.policies:
        if (point := method.zero(policy)) is None:
            rows = core.as_array(method.equation(policy)).rows
            node.require(core.rank_of(rows) > core.rank_of(row[:-1] for row in rows), "no singular C has a solution")
        else:
            outside = any(dot(wall, point) < 0 for wall in method.task.walls(policy))
            node.require(outside or point in listed, "every fixed point is listed")


class Certificate(core.Certificate):
    FORMAT, OLDER_FORMATS = "tdverify-control-certificate/1", []

    def read_problem(self) -> tuple[str, str]:
        self.task = task = Task(node := self.root["model"])
        node.expect(not node.unread[node.path], "no unknown key")
        marks = ["control", *(["a given weighting"] if task.weighting else [])]
        marks += [f"time limit {task.limit}"] if task.limit else []
        counts = f"states {task.n}, pairs {len(task.state)}, outcomes {len(task.outcomes)}, features {task.width}"
        return core.fingerprint_of(node.value), f"{', '.join(marks)}; {counts}"

    def check(self) -> None:
        self.task.check_assumptions()
        self.task.take_coordinates(self.root["pivots"])
        self.verified.append(f"the model meets the assumptions, and its features have rank {self.task.size}")
        self.check_returns()
        for node in self.root["methods"].items(0, core.MAX_METHODS):
            self.check_control(Method(node, self.task))
        self.uncertified.append("anything about sampled runs, since all of the above is about the mean update")

    def check_returns(self) -> None:
        root, task = self.root, self.task
        if root["policies"].value is None:
            self.uncertified.append("how many policies the features can represent")
        else:
            count = root["policies"].index(MAX_POLICIES + 1)
            root["policies"].require(count == len(task.policies), "this many policies are representable")
            self.verified.append(f"the number of policies that the features can represent is {count}")
        if root["optimal_values"].value is None:
            self.uncertified.append("the optimal return")
        else:
            optimal = task.optimal_return(root["optimal_values"])
            self.verified.append(f"the best return of any policy that ends is ≈ {decimal(optimal)}")
        if root["best_return"].value is None:
            self.uncertified.append("the best return of a representable policy")
        else:
            best, returns = root["best_return"].number(), set(map(task.return_of, task.policies))
            root["best_return"].require(
                best == max((x for x in returns if x is not None), default=None), "it is the best"
            )
            self.verified.append(f"the best return of a representable policy is ≈ {decimal(best)}")

    def check_control(self, method: Method) -> None:
        node, label = method.node, method.label
        behavior = "the model's behaviour" if method.is_continuous else "an ε-greedy behaviour, in Filippov's sense"
        self.rules.append(f"{label}, in the mean under {behavior}\n    {EQUATIONS[method.name]}")
        found = [self.check_point(item, method) for item in node["fixed_points"].items(0, MAX_POLICIES)]
        points = [point for point, _ in found]
        for first, second in combinations(points, 2):
            apart = any(x < y or x > y for x, y in zip(first.coordinates, second.coordinates, strict=True))
            node.require(apart, "the fixed points are distinct")
        verdict = self.check_verdict(method, points)
        self.verified += [f"{label}: {sentence}" for _, sentence in found]
        if node["complete"].flag():
            if verdict == "converges":
                node.require(len(points) == 1, "the limit is listed")
            else:
                require_all_listed(node, method, points)
            self.verified.append(f"{label}: there is no {'other ' if points else ''}fixed point")
        else:
            self.uncertified.append(f"{label}: any fixed point that is not listed above")
        if verdict != "converges" and any(point.stability is None for point in points):
            self.uncertified.append(f"{label}: the stability of a fixed point, where none is stated")

    def check_verdict(self, method: Method, points: list[Point]) -> str | None:
        node = method.node
        if node["verdict"].value is None:
            node["proof"].present(False)
            self.uncertified.append(f"{method.label}: the verdict")
            return None
        verdict = node["verdict"].text("diverges|cycles|several-limits|converges|bounded")
        if node["proof"].present(verdict != "several-limits"):
            proved, sentence = method.proved(node["proof"])
            node["proof"].require(proved == verdict, "the proof gives this verdict")
        else:
            stable = sum(point.stability == "stable" for point in points)
            node.require(stable > 1, "two fixed points are stable")
            sentence = f"it has several limits, because {stable} fixed points are stable"
        self.verified.append(f"{method.label}: {sentence}")
        return verdict

    def check_point(self, node: core.Node, method: Method) -> tuple[Point, str]:
        """The point, and a sentence about it and the returns of the policies that are listed with it."""
        task, listed = self.task, [row.items(2) for row in node["policies"].items(1, MAX_POLICIES)]
        policies = [task.read_policy(policy) for policy, _ in listed]
        checked = checked_sliding_point if node["sliding"].flag() else checked_point
        point, returns = checked(node, method, policies), []
        for policy, (_, values) in zip(policies, listed, strict=True):
            earned = task.return_of(policy, None if values.value is None else values)
            values.expect(earned is not None or values.value is None, "null for a policy that may never end")
            returns.append("none" if earned is None else f"≈ {decimal(earned)}")
        kind = {None: "a", "unstable": "an unstable"}.get(point.stability, f"a {point.stability}")
        whose = "a greedy policy has the return" if len(returns) == 1 else "some greedy policies have the returns"
        return (
            point,
            f"{task.written(point.coordinates)} is {kind} fixed point{point.place}, where {whose} {', '.join(returns)}",
        )


if __name__ == "__main__":
    sys.exit(core.main(kind=Certificate))
