"""Verify a tdverify certificate in exact arithmetic: python -I -S checker.py FILE [--fingerprint HEX]

Exit status: 0 true, 1 false, 2 malformed. docs/certificates.md gives the format and the lemma behind each rule.
`expect` guards the form of the file, and `require` states a condition of the proof. Long numbers stay integers
`over` one positive denominator, which is dropped wherever a positive factor changes nothing.
"""

import argparse
import hashlib
import json
import re
import sys
from collections import defaultdict, namedtuple
from collections.abc import Iterable, Iterator
from fractions import Fraction
from math import gcd, lcm
from typing import Any

MAX_BYTES, MAX_DIGITS, MAX_STATES, MAX_FEATURES, MAX_EDGES, MAX_WALK = 500_000_000, 10**6, 1000, 100, 10**6, 10**5
UNCERTIFIED = ["the limit from θ₀, whether a marginal path stays bounded, and the fitted values and errors"]
UNCERTIFIED += ["the traces' tail indices, moments and gain per step, ETD's own trace, and the ledger"]
Matrix = list[list[int]]
Table = list[list[Fraction]]
Array = namedtuple("Array", "rows over")  # a Matrix over a denominator; a vector is one column
Edge = namedtuple("Edge", "s t p rho reward gamma")  # t stands for s′


class Malformed(Exception): ...


class Refuted(Exception): ...


class Node:
    """A JSON value, the path that names it, and a shared record of the keys that nothing has read."""

    def __init__(self, value: Any, path: str, unread: dict[str, set[str]]) -> None:
        self.value, self.path, self.unread = value, path, unread

    def expect(self, holds: object, form: str) -> None:
        if not holds:
            raise Malformed(f"{self.path or 'the file'}: expected {form}")

    def require(self, holds: bool, condition: str) -> None:
        if not holds:
            raise Refuted(f"{self.path}: it is not true that {condition}")

    def __getitem__(self, key: str) -> "Node":
        self.expect(type(self.value) is dict and key in self.value, f"an object with the key '{key}'")
        self.unread.setdefault(self.path, set(self.value)).discard(key)
        return Node(self.value[key], f"{self.path}.{key}".lstrip("."), self.unread)

    def present(self, applies: bool) -> bool:
        self.expect((self.value is not None) == applies, "a value for this model" if applies else "null for this model")
        return applies

    def items(self, least: int, most: int = 0) -> list["Node"]:
        form = f"a list of length {least}" + (f" to {most}" if most else "")
        self.expect(type(self.value) is list and least <= len(self.value) <= (most or least), form)
        return [Node(item, f"{self.path}[{position}]", self.unread) for position, item in enumerate(self.value)]

    def text(self, pattern: str, form: str = "") -> str:
        self.expect(type(self.value) is str and re.fullmatch(pattern, self.value, re.S), form or f"'{pattern}'")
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
        rows = ([row] if width is None else row.items(width) for row in self.items(height))
        return [[item.integer() for item in row] for row in rows]

    def array(self, height: int, width: int | None = None) -> Array:
        return Array(self["numerators"].integers(height, width), self["denominator"].integer(above=0))


def long_integer(text: str) -> int:
    if len(text) <= 600:  # `int` refuses long strings, and is slow on them
        return int(text)
    half = len(text) // 2
    return long_integer(text[:-half]) * 10**half + (-1 if text[0] == "-" else 1) * long_integer(text[-half:])


def as_array(table: Table) -> Array:
    over, most_bits = 1, 4 * min(MAX_DIGITS, MAX_BYTES // sum(map(len, table)))
    for denominator in {x.denominator for row in table for x in row}:
        if (over := lcm(over, denominator)).bit_length() > most_bits:
            raise Malformed("the file: expected fractions with a shorter common denominator")
    return Array([[x.numerator * (over // x.denominator) for x in row] for row in table], over)


def equal(left: Any, left_over: int, right: Any, right_over: int) -> bool:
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
    return [[-x - matrix[j][i] for j, x in enumerate(row)] for i, row in enumerate(matrix)]


def evaluated(polynomial: list[Fraction], matrix: Array) -> Matrix:
    """A positive multiple of the polynomial at a square matrix, by Horner's rule."""
    value = [[0] * len(row) for row in matrix.rows]
    for step, coefficient in enumerate(as_array([polynomial]).rows[0]):
        value, term = product(value, matrix.rows), coefficient * matrix.over**step
        value = [[x + term * (i == j) for j, x in enumerate(row)] for i, row in enumerate(value)]
    return value


def passes_routh(monic: list[Fraction]) -> bool:
    upper, lower = monic[0::2], monic[1::2]
    while lower and lower[0] > 0:
        ratio = upper[0] / lower[0]
        upper, lower = lower, [x - ratio * y for x, y in zip(upper[1:], [*lower[1:], Fraction(0)], strict=False)]
    return not lower


def reached(starts: Iterable[int], arrows: set[tuple[int, int]]) -> set[int]:
    successors, seen = defaultdict(list), (frontier := set(starts))
    for s, t in arrows:
        successors[s].append(t)
    while frontier := {t for s in frontier for t in successors[s]} - seen:
        seen = seen | frontier
    return seen


class Model:
    def __init__(self, node: Node) -> None:
        self.is_mdp = node["kind"].text("mdp|linear system") == "mdp"
        self.n = n = len([name.text(".*", "a string") for name in node["states"].items(1, MAX_STATES)])
        self.k = len(node["features"].items(n)[0].items(1, MAX_FEATURES))
        rows = (row.items(6) for row in node["edges"].items(0, MAX_EDGES))
        self.edges = [Edge(s.index(n), t.index(n), *map(Node.number, numbers)) for s, t, *numbers in rows]
        self.features = [row.numbers(self.k) for row in node["features"].items(n)]
        self.phi, self.lam = as_array(self.features), node["lambda"].numbers(n)
        self.interest = node["interest"].numbers(n)
        self.weighting = [] if node["weighting"].value is None else node["weighting"].numbers(n)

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
        edges, states = self.edges, set(range(self.n))
        node.require(all(e.p > 0 for e in edges), "every probability is positive")
        node.require(set(self.sums(e.p for e in edges)) == {1}, "the probabilities from each state sum to 1")
        node.require(all(0 <= x <= 1 for x in self.lam), "every λ lies in [0, 1]")
        node.require(all(0 <= e.gamma <= 1 for e in edges), "every discount lies in [0, 1]")
        node.require(all(x >= 0 for x in self.interest), "no interest is negative")
        node.require(all(x >= 0 for x in self.weighting), "no given weight is negative")
        if self.is_mdp:
            node.require(all(e.rho >= 0 for e in edges), "no ratio is negative")
            node.require(set(self.sums(e.p * e.rho for e in edges)) == {1}, "the behaviour covers the target")
            ending = reached((e.s for e in edges if e.rho and e.gamma < 1), {(e.t, e.s) for e in edges if e.rho})
            node.require(ending == states, "from each state the target meets a discount below 1")
        else:
            sums = self.sums(e.p * abs(e.rho) * e.gamma * self.lam[e.t] for e in edges)
            node.require(max(sums) < 1, "Σ p|ρ|γλ is below 1 from each state")
        connected = reached([0], {(e.s, e.t) for e in edges}) & reached([0], {(e.t, e.s) for e in edges})
        node.require(bool(self.weighting) or connected == states, "every state reaches every other")

    def checked_solutions(self, root: Node) -> tuple[Array, Array | None, Array]:
        """Multiply each solution back, and return d, m and X."""
        n, phi, kernel = self.n, self.phi, [(e.s, e.t, e.p * e.rho * e.gamma) for e in self.edges]
        rewards = [[r] for r in self.sums(e.p * (e.rho if self.is_mdp else 1) * e.reward for e in self.edges)]
        if (node := root["stationary"]).present(not self.weighting):
            d = node.array(n)
            node.require(sum(x for (x,) in d.rows) == d.over, "Σ d = 1")
            node.require(self.residual(((e.t, e.s, e.p) for e in self.edges), d.rows) == [[0]] * n, "d is stationary")
        else:
            d = as_array([[weight] for weight in self.weighting])
        returns = root["returns"].array(n, self.k + 1)
        left = self.residual(((s, t, value * self.lam[t]) for s, t, value in kernel), returns.rows)
        right = [[-x / phi.over for x in row] + rewards[s] for s, row in enumerate(self.residual(kernel, phi.rows))]
        root["returns"].require(equal(left, returns.over, right, 1), "X − KΛX = [KΦ − Φ, r̄]")
        nodes = [root[key] for key in ("true_values", "follow_on", "emphasis") if root[key].present(self.is_mdp)]
        if not nodes:
            return d, None, returns
        v, f, m = (node.array(n) for node in nodes)
        nodes[0].require(equal(self.residual(kernel, v.rows), v.over, rewards, 1), "v − Kv = r̄")
        source = [[x * self.interest[s]] for s, (x,) in enumerate(d.rows)]
        left = self.residual(((t, s, value) for s, t, value in kernel), f.rows)
        nodes[1].require(equal(left, f.over, source, d.over), "f − Kᵀf = d∘i")
        mixed = [[lam * source[s][0] * f.over + (1 - lam) * f.rows[s][0] * d.over] for s, lam in enumerate(self.lam)]
        nodes[2].require(equal(m.rows, m.over, mixed, d.over * f.over), "m = λ∘d∘i + (1 − λ)∘f")
        return d, m, returns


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
        combined = product([[row[j] for j in self.pivots] for row in matrix], self.basis.rows)
        return equal(combined, self.basis.over, matrix, 1) if self.pivots else is_zero(matrix)


def check_congruence(node: Node, symmetric: Matrix) -> None:
    change = node.integers(len(symmetric), len(symmetric))
    rows = product(transpose(change), symmetric, change)
    node.require(all(2 * row[i] > sum(map(abs, row)) for i, row in enumerate(rows)), "TᵀST is diagonally dominant")


def check_negative_direction(node: Node, symmetric: Matrix) -> None:
    x = node.integers(len(symmetric))
    node.require(any(value < 0 for (value,) in product(transpose(x), symmetric, x)), "the quadratic form is negative")


def check_definiteness(node: Node, c: Array) -> str:
    claim, s = node["claim"].text("definite|semidefinite|not semidefinite"), minus_symmetrized(c.rows)
    if claim == "not semidefinite":
        check_negative_direction(node["vector"], s)
        return "C is not negative semidefinite"
    pivots = range(len(s)) if claim == "definite" else Span(node["span"], s, len(s)).pivots
    node.require(claim == "definite" or len(pivots) < len(s), "C + Cᵀ is singular")
    check_congruence(node["congruence"], [[s[i][j] for j in pivots] for i in pivots])
    return "C is negative definite" if claim == "definite" else "C is negative semidefinite, and not definite"


def check_stability(node: Node, c: Array, span: Span) -> str:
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
    return f"the mean dynamics are {claim}"


def check_fixed_point(node: Node, c: Array, b: Array) -> str:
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


def check_method(node: Node, model: Model, w: Array, returns: Array) -> list[str]:
    k, phi, c, b = model.k, model.phi, node["C"].array(model.k, model.k), node["b"].array(model.k)
    rebuilt = product(transpose(phi.rows), [[w.rows[s][0] * x for x in row] for s, row in enumerate(returns.rows)])
    node.require(equal([row[:k] for row in rebuilt], phi.over * w.over * returns.over, *c), "C is the model's")
    node.require(equal([row[k:] for row in rebuilt], phi.over * w.over * returns.over, *b), "b is the model's")
    span = Span(node["span"], [row for s, row in enumerate(phi.rows) if w.rows[s][0] > 0], k)
    claims = [f"C and b are as given, and the weighted features have rank {span.rank} of {k}"]
    claims += [check_definiteness(node["definiteness"], c), check_stability(node["stability"], c, span)]
    return [*claims, check_fixed_point(node["fixed_point"], c, b)]


class Trace:
    """z′ = a z + c(t) along each step (s, t, a)."""

    def __init__(self, model: Model, decay: list[Fraction], inputs: Table) -> None:
        self.model, self.n, self.c = model, model.n, inputs
        self.steps = [(e.s, e.t, decay[e.t] * e.gamma * e.rho) for e in model.edges]

    def closed_walk(self, node: Node, component: int) -> tuple[list[int], Fraction, Fraction]:
        steps = [self.steps[item.index(len(self.steps))] for item in node.items(1, MAX_WALK)]
        states, gain, offset = [s for s, _, _ in steps], Fraction(1), Fraction(0)
        node.require([t for _, t, _ in steps] == states[1:] + states[:1], "the edges form a closed walk")
        for _, t, a in steps:
            gain, offset = a * gain, a * offset + self.c[t][component]
        return states, gain, offset

    def check_escape(self, node: Node, component: int, start: int, nu: Fraction) -> None:
        states, gain, offset = self.closed_walk(node, component)
        node.require(states[0] == start, "the escape starts where the cycle does")
        node.require(gain * nu + offset != nu, "the escape moves the trace off ν")

    def pinned_states(self, node: Node, c: Table) -> set[int]:
        pairs = [item.items(2) for item in node.items(0, self.n)]
        z = {state.index(self.n): values.numbers(len(c[0])) for state, values in pairs}
        node.expect(len(z) == len(pairs), "distinct states")
        node.require(all(s in z for s, t, a in self.steps if t in z and a), "only pinned states feed a pinned state")
        # Where s is not pinned, a is 0, so any values serve in place of z[s].
        arrivals = ((t, [a * z.get(s, z[t])[j] + x for j, x in enumerate(c[t])]) for s, t, a in self.steps if t in z)
        node.require(all(z[t] == value for t, value in arrivals), "every edge keeps the pinned values")
        return set(z)

    def check_bounded(self, node: Node) -> str:
        centres, radii, bound = node["centres"], node["radii"].numbers(self.n), node["bound"].number()
        z = [[Fraction(0)] * len(row) for row in self.c]
        z = z if centres.value is None else [row.numbers(len(z[0])) for row in centres.items(self.n)]
        node.expect(min(radii) >= 0, "no negative radius")
        for s, t, a in self.steps:
            drift = max(abs(a * x + self.c[t][j] - z[t][j]) for j, x in enumerate(z[s]))
            node.require(drift + abs(a) * radii[s] <= radii[t], "no step leaves the intervals")
        node.require(all(abs(x) + r <= bound for s, r in enumerate(radii) for x in z[s]), "the bound is enough")
        return "bounded, in the long run by the given bound"

    def check(self, node: Node) -> str:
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
        terms = zip(self.model.edges, self.steps, strict=True)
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


def verified_claims(root: Node, model: Model) -> Iterator[str]:
    model.check_assumptions(root["model"])
    d, m, returns = model.checked_solutions(root)
    yield "the model meets the assumptions"
    if not model.weighting:
        yield "the stationary distribution is as given"
    if model.is_mdp:
        yield "the true values and the emphasis are as given"
    for name, w in (("td", d), ("etd", m)):
        if root["methods"][name].present(w is not None) and w:
            yield from (f"{name.upper()}: {claim}" for claim in check_method(root["methods"][name], model, w, returns))
    if (traces := root["traces"]).present(not model.weighting):
        eligibility = Trace(model, model.lam, model.features)
        yield f"the eligibility trace is {eligibility.check(traces['eligibility'])}"
        if traces["follow_on"].present(model.is_mdp):
            follow_on = Trace(model, [Fraction(1)] * model.n, [[x] for x in model.interest])
            yield f"the follow-on trace is {follow_on.check(traces['follow_on'])}"
        if traces["cycle"].value is not None:
            yield eligibility.check_cycle(traces["cycle"])


def fingerprint_of(model: Any) -> str:
    return hashlib.sha256(json.dumps(model, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def check(data: Any, expected_fingerprint: str | None = None) -> dict[str, Any]:
    """Judge parsed JSON, or raise Malformed."""
    root = Node(data, "", {})
    root["format"].text("tdverify-certificate/1")
    name, model = root["name"].text(".*", "a string"), Model(root["model"])
    root["model"].expect(not root.unread["model"], "no unknown key")
    sizes = f"states {model.n}, edges {len(model.edges)}, features {model.k}"
    problem = f"{data['model']['kind']}; {sizes}; unchecked name {name[:80]!r}"  # repr escapes control characters
    echo = {"fingerprint": fingerprint_of(data["model"]), "problem": problem}
    try:
        root["model"].require(expected_fingerprint in (None, echo["fingerprint"]), "this is the expected model")
        verified = list(verified_claims(root, model))
    except Refuted as failure:
        return {"valid": False, "reason": str(failure), **echo, "verified": [], "uncertified": []}
    for path, keys in root.unread.items():
        Node(keys, path, {}).expect(not keys, "no unknown key")
    cycle = ["the cycle of Proposition 3.1"] if data["traces"] and data["traces"]["cycle"] is None else []
    return {"valid": True, "reason": None, **echo, "verified": verified, "uncertified": cycle + UNCERTIFIED}


def summary(outcome: dict[str, Any]) -> str:
    lines = ["The certificate is true." if outcome["valid"] else f"The certificate is false. {outcome['reason']}."]
    lines += [f"Problem: {outcome['problem']}", f"Fingerprint: {outcome['fingerprint']}"]
    lines += [f"{key.title()}: {claim}" for key in ("verified", "uncertified") for claim in outcome[key]]
    return "\n".join(lines)


def read(path: Any) -> Any:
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


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Verify a tdverify certificate. Exit 0: true, 1: false, 2: malformed.")
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--fingerprint", metavar="HEX", type=str.lower, help="require the model to have this one")
    options, encoding = parser.parse_args(arguments), sys.stdout.encoding
    try:
        outcome = check(read(options.file), options.fingerprint)
    except (Malformed, MemoryError) as error:
        print(f"The certificate is malformed. {str(error) or 'It does not fit in memory'}.", file=sys.stderr)
        return 2
    print(summary(outcome).encode(encoding, "backslashreplace").decode(encoding))
    return 0 if outcome["valid"] else 1


if __name__ == "__main__":
    sys.exit(main())
