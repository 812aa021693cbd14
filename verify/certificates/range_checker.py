"""Verify a certificate of `tdverify region`: python -I -S range_checker.py FILE [--fingerprint HEX]

Keep checker.py in the same folder. docs/proofs/certificates.md has the format and proofs. The numbers of the model and
the rule are rational functions of t, and checker.py derives C and b from them as it does from fractions. Whenever it
asks for a sign, that must be the same throughout the current *cell*: a point, or the open interval between two.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from decimal import Context
from fractions import Fraction
from functools import lru_cache, partial
from itertools import groupby, pairwise, zip_longest
from math import gcd
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING or __package__:
    from . import checker as core
else:
    sys.path.append(os.path.dirname(os.path.abspath(__file__)))
    import checker as core

MAX_POINTS, MAX_DEGREE, MAX_HALVINGS = 3000, 5000, 4096
Polynomial = tuple[int, ...]
"""The lowest power first, and no 0 last."""
Number = Any
"""A Fraction or an integer, or a Function of t. checker.py computes with all of them alike."""


class Point(NamedTuple):
    """The one root of a polynomial between two fractions; or a fraction, if those two are equal."""

    polynomial: Polynomial
    low: Fraction
    high: Fraction


class Cell(NamedTuple):
    """`sign` gives the sign that a polynomial has throughout the cell."""

    sign: Callable[[Polynomial], int]
    is_point: bool


CELL: ContextVar[Cell] = ContextVar("cell")


# Polynomials with whole coefficients. To multiply and divide, they are packed into one integer: t = 2ᵇⁱᵗˢ.


def size(f: Polynomial) -> int:
    """More bits than any coefficient has, its sign included."""
    return sum(map(abs, f)).bit_length() + 1


def packed(f: Polynomial, bits: int) -> int:
    """f(2ᵇⁱᵗˢ)."""
    return sum(x << bits * power for power, x in enumerate(f))


def unpacked(number: int, bits: int) -> Polynomial:
    """The polynomial that `packed` would give this number for."""
    digits, half = [], 1 << bits - 1
    while number:
        digits.append(((number + half) & (2 * half - 1)) - half)
        number = (number + half) >> bits
    return tuple(digits)


def plus(f: Polynomial, g: Polynomial) -> Polynomial:
    total = [x + y for x, y in zip_longest(f, g, fillvalue=0)]
    while total and not total[-1]:
        total.pop()
    return tuple(total)


def times(f: Polynomial, g: Polynomial) -> Polynomial:
    if len(g) == 1:
        return tuple(x * g[0] for x in f)
    if len(f) + len(g) > MAX_DEGREE:
        raise core.Malformed(f"the file: expected polynomials of degree below {MAX_DEGREE}, once multiplied out")
    return unpacked(packed(f, bits := size(f) + size(g)) * packed(g, bits), bits)


def quotient(f: Polynomial, g: Polynomial) -> Polynomial | None:
    """f / g, if that is seen to be a polynomial."""
    whole, rest = divmod(packed(f, bits := max(size(f), size(g)) + len(f) + 1), packed(g, bits))
    return None if rest or times(found := unpacked(whole, bits), g) != f else found


def sign_at(f: Polynomial, t: Fraction) -> int:
    """The sign of f(t): −1, 0 or 1."""
    value, scale = 0, 1
    for x in reversed(f):
        value, scale = value * t.numerator + x * scale, scale * t.denominator
    return (value > 0) - (value < 0)


def most_roots(f: Polynomial, low: Fraction | None, high: Fraction | None) -> int:
    """Descartes' bound for an open interval, which is exact if it is 0 or 1. One end may be None, for no end."""
    a, b = (-1, 0) if low is None else low.as_integer_ratio()
    c, d = (1, 0) if high is None else high.as_integer_ratio()
    total, scale = [f[-1]], [1]
    for coefficient in reversed(f[:-1]):  # f at t = (a + cx) / (b + dx), cleared of its denominator
        scale = [b * x + d * y for x, y in zip([*scale, 0], [0, *scale], strict=True)]
        total = [a * x + c * y + coefficient * z for x, y, z in zip([*total, 0], [0, *total], scale, strict=True)]
    return sum(x != y for x, y in pairwise(x > 0 for x in total if x))


# Signs throughout a cell.


def halved(point: Point, count: int) -> Point:
    """The same point, with its interval halved this many times."""
    f, low, high = point
    for _ in range(count):
        side = sign_at(f, middle := (low + high) / 2) * sign_at(f, low)
        low, high = (middle, high) if side > 0 else (low, middle) if side else ((low + middle) / 2, (middle + high) / 2)
    return Point(f, low, high)


def isolated(point: Point, f: Polynomial) -> Point | None:
    """With an interval in which f, its ends included, has no root but perhaps the point."""
    while point.low < point.high and (smaller := quotient(f, point.polynomial)):
        f = smaller
    for doubling in range(MAX_HALVINGS.bit_length()):
        low, high = point[1:]
        if low == high or (sign_at(f, low) and sign_at(f, high) and not most_roots(f, low, high)):
            return point
        point = halved(point, 2**doubling)
    return None


def sign_at_point(point: Point, f: Polynomial) -> int | None:
    """The sign of f there. None if that could not be shown."""
    if point.low < point.high and quotient(f, point.polynomial):
        return 0
    return None if (near := isolated(point, f)) is None else sign_at(f, near.low)


def sign_between(below: Point | None, above: Point | None, f: Polynomial) -> int | None:
    """None unless f is shown to have no root there."""
    first, last = (end and isolated(end, f) for end in (below, above))
    if (below and not first) or (above and not last):
        return None
    pending: list[tuple[Any, Any]] = [(first.high if first else None, last.low if last else None)]
    for _ in range(MAX_HALVINGS):
        low, high = ends = pending.pop()
        if None in ends:
            middle = low + abs(low) + 1 if low is not None else high - abs(high) - 1 if high is not None else core.ZERO
        else:
            middle = (low + high) / 2
        count = 2 if ends == (None, None) else most_roots(f, low, high)
        if count % 2 or not sign_at(f, middle):
            return None
        pending += [(low, middle), (middle, high)] if count else []
        if not pending:
            return sign_at(f, middle)
    return None


def read_point(node: core.Node) -> Point:
    if type(node.value) is str:
        return Point((), value := core.Node.number(node), value)
    f = tuple(item.integer() for item in reversed(node["polynomial"].items(2, MAX_DEGREE)))
    low, high = core.Node.number(node["low"]), core.Node.number(node["high"])
    node.expect(f[-1] and low < high, "a leading coefficient that is not 0, and low < high")
    alone = most_roots(f, low, high) == 1 and sign_at(f, low) * sign_at(f, high) < 0
    node.require(alone, "the polynomial has one root from low to high")
    return Point(f, low, high)


def written(point: Point) -> str:
    """As a fraction if it is a short one, and otherwise to twelve digits."""
    top, bottom = halved(point, 100).low.as_integer_ratio()
    if point.low == point.high and max(abs(top), bottom) < 10**30:
        return str(point.low)
    return f"{Context(prec=12).divide(top, bottom)}…"


# Rational functions.


@lru_cache(maxsize=10**5)
def ratio(top: Polynomial, bottom: Polynomial) -> Number:
    """A Function, or a Fraction if it is constant. A common factor is guessed from the packed integers, and tried."""
    if len(top) >= len(bottom) > 1 and (whole := quotient(top, bottom)):
        top, bottom = whole, (1,)
    if len(top) > 1 and len(bottom) > 1:
        guess = unpacked(gcd(packed(top, bits := max(size(top), size(bottom)) + 32), packed(bottom, bits)), bits)
        content = gcd(*guess)
        factor = tuple(x // content for x in guess)
        if len(factor) > 1 and (upper := quotient(top, factor)) and (lower := quotient(bottom, factor)):
            top, bottom = upper, lower
    if not top:
        return core.ZERO
    if len(top) == len(bottom) == 1:
        return Fraction(top[0], bottom[0])
    content = gcd(*top, *bottom) * (1 if bottom[-1] > 0 else -1)
    return Function(tuple(x // content for x in top), tuple(x // content for x in bottom))


def parts(x: Number) -> tuple[Polynomial, Polynomial]:
    """Its top and bottom, as polynomials."""
    return (x.top, x.bottom) if type(x) is Function else ((x.numerator,) if x else (), (x.denominator,))


def sign(x: Number) -> int:
    """Its sign throughout the current cell."""
    return CELL.get().sign(x.top) * CELL.get().sign(x.bottom) if type(x) is Function else (x > 0) - (x < 0)


class Function:
    """top / bottom, where the bottom has no root in the cell. To checker.py it is a whole number, over 1."""

    denominator, numerator = 1, property(lambda self: self)

    def __init__(self, top: Polynomial, bottom: Polynomial) -> None:
        self.top, self.bottom = top, bottom

    def bit_length(self) -> int:
        return max(size(self.top), size(self.bottom))

    def __hash__(self) -> int:
        return hash((self.top, self.bottom))

    def __add__(self, other: Number) -> Number:
        top, bottom = parts(other)
        if not top or bottom == self.bottom:
            return ratio(plus(self.top, top), self.bottom)
        return ratio(plus(times(self.top, bottom), times(top, self.bottom)), times(self.bottom, bottom))

    def __mul__(self, other: Number) -> Number:
        top, bottom = parts(other)
        return ratio(times(self.top, top), times(self.bottom, bottom)) if top else core.ZERO

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Number:
        return self * -1

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    def __truediv__(self, other: Number) -> Number:
        return self * (core.ONE / other)

    def __rtruediv__(self, other: Number) -> Number:
        if not self:
            raise ZeroDivisionError
        return ratio(self.bottom, self.top) * other

    def __abs__(self) -> Number:
        return self * sign(self)

    def __bool__(self) -> bool:
        return bool(sign(self))

    def __eq__(self, other: Number) -> bool:
        """Throughout the cell. So `!=` proves nothing, and serves only to save work."""
        if not isinstance(other, int | Fraction | Function):
            return False
        return not gap if type(gap := self - other) is not Function or CELL.get().is_point else False

    def __lt__(self, other: Number) -> bool:
        return sign(self - other) < 0

    def __gt__(self, other: Number) -> bool:
        return sign(self - other) > 0

    def __le__(self, other: Number) -> bool:
        return not self > other

    def __ge__(self, other: Number) -> bool:
        return not self < other


class Node(core.Node):
    """A number may also be "(polynomial)" or "(polynomial)/(polynomial)", such as "(1 - 2*t^3)/(5)"."""

    def number(self) -> Number:
        if not self.text(".*", "a number in a string").startswith("("):
            return super().number()
        top, *bottom = map(self.polynomial, self.text(r"\(.*\)")[1:-1].split(")/(", 1))
        self.require(all(x and CELL.get().sign(x) for x in bottom), "the denominator is not 0")
        return ratio(top, bottom[0] if bottom else (1,))

    def polynomial(self, text: str) -> Polynomial:
        total: Polynomial = ()
        for term in text.replace(" - ", " + -").split(" + "):
            core.Node(term, self.path, {}).text(r"-?([0-9]+|([0-9]+\*)?t(\^[0-9]{1,3})?)", "a polynomial in t")
            digits, t, power = term.replace("*", "").partition("t")
            coefficient = core.Node(f"{digits}1" if digits in ("", "-") else digits, self.path, {}).integer()
            total = plus(total, (0,) * int(power[1:] or len(t)) + (coefficient,))
        return total


# The verdicts, by linear algebra over the functions.


def solved(inner: list[dict[int, Number]], right: list[list[Number]]) -> list[list[Number]] | None:
    """Y = AY + B by elimination; None unless every pivot is positive. For A ≥ 0 that says its radius is below 1."""
    n = len(inner)
    rows = [row | {n + j: x for j, x in enumerate(b) if x != 0} for row, b in zip(inner, right, strict=True)]
    for i in range(n):
        if not (pivot := core.ONE - rows[i].pop(i, 0)) > 0:
            return None
        rows[i] = {j: x / pivot for j, x in rows[i].items()}
        for row in rows[i + 1 :]:
            if (factor := row.pop(i, 0)) != 0:
                row |= {j: row.get(j, 0) + factor * x for j, x in rows[i].items()}
    y = [[row.get(n + j, core.ZERO) for j in range(len(right[0]))] for row in rows]
    for i in reversed(range(n)):
        y[i] = [sum((a * y[j][k] for j, a in rows[i].items() if j < n), x) for k, x in enumerate(y[i])]
    return y


def law(n: int, flows: list[tuple[int, int, Number]], anchor: int) -> list[Number]:
    """The stationary law of a chain in which every state with a flow leads to the anchor."""
    inner = [core.summed((s, x) for s, u, x in flows if u == goal != anchor) for goal in range(n)]
    visits = [x for (x,) in solved(inner, [[Fraction(s == anchor)] for s in range(n)]) or []]
    total = sum(visits)
    return [x / total for x in visits]


def prepare(node: core.Node, model: core.Model) -> None:
    """Check the assumptions, and work out the visits and the average reward."""
    model.check_assumptions(node)
    flows = [(e.s, e.t, e.p) for e in model.edges if e.s in model.visited]
    d = [] if model.weighting or model.limit else law(model.n, flows, min(model.visited))
    model.arrive([core.as_row([x]) for x in d])
    if model.average:
        back = {(u, s) for s, u, x in model.kernel() if x}
        anchor = next((s for s in range(model.n) if len(core.reached([s], back)) == model.n), None)
        node.require(anchor is not None, "the target has one closed class")
        shares = law(model.n, model.kernel(), anchor or 0)
        model.g = sum((share * reward for share, (reward,) in zip(shares, model.rewards(), strict=True)), core.ZERO)


def numbers(row: core.Row) -> list[Number]:
    return [x * Fraction(1, row.over) for x in row.entries]


def basis_of(rows: list[list[Number]]) -> dict[int, list[Number]]:
    """A basis of the row space, under its pivots, where it is the identity."""
    basis: dict[int, list[Number]] = {}

    def without(row: list[Number], pivot: int, other: list[Number]) -> list[Number]:
        return [x - row[pivot] * y for x, y in zip(row, other, strict=True)] if row[pivot] != 0 else row

    for row in rows:
        for j, other in basis.items():
            row = without(row, j, other)
        if (pivot := next((j for j, x in enumerate(row) if x), None)) is not None:
            row = [core.ONE * x / row[pivot] for x in row]
            basis = {j: without(other, pivot, row) for j, other in basis.items()} | {pivot: row}
    return basis


def characteristic(matrix: list[list[Number]]) -> list[Number]:
    """Of a positive multiple of the matrix that has no denominators."""
    scale: Number = core.ONE
    for x in (x for row in matrix for x in row):
        scale = scale * ratio(parts(x * scale)[1], (1,))
    scale = abs(scale)
    return _characteristic(tuple(tuple(parts(x * scale) for x in row) for row in matrix))


@lru_cache(maxsize=64)
def _characteristic(matrix: tuple[tuple[tuple[Polynomial, Polynomial], ...], ...]) -> list[Number]:
    return [core.ONE * x for x in core.characteristic([[ratio(*x) for x in row] for row in matrix])]


def restricted(c: list[list[Number]], basis: dict[int, list[Number]]) -> list[Number]:
    """The characteristic polynomial of C on a space that it keeps."""
    return characteristic(core.product([c[j] for j in basis], core.transpose(list(basis.values()))))


def stability(monic: list[Number]) -> str:
    """Routh's table. A row of zeros shows roots on the axis or mirrored in it, and gives way to a derivative."""
    if any(x < 0 for x in reversed(monic)):
        return "unstable"
    upper, lower, verdict = monic[0::2], monic[1::2], "stable"
    divisor = core.ONE  # Number positive number would do. An earlier pivot leaves polynomials, and short ones.
    for degree in range(len(monic) - 1, 0, -1):
        if not any(lower):
            lower, verdict = [x * (degree - 2 * j) for j, x in enumerate(upper[: len(lower)])], "marginal"
        if not lower[0] > 0:
            return "unstable"
        pairs = zip(upper[1:], [*lower[1:], 0], strict=False)
        upper, lower, divisor = lower, [(lower[0] * x - upper[0] * y) / divisor for x, y in pairs], upper[0]
    return verdict


def verdicts(node: core.Node, rule: core.Rule, model: core.Model, on_w: bool = True) -> tuple[dict[str, str], str]:
    """The three verdicts throughout the current cell, and any words that must follow that on stability.

    Without `on_w`, as in format 1, stability is that on the span of the vectors that the updates are built from.
    """

    def solve(_: int, inner: list[dict[int, Number]], rows: list[core.Row]) -> list[core.Row]:
        sizes = [{j: abs(x) for j, x in row.items()} for row in inner]
        node.require(solved(sizes, [[]] * len(rows)) is not None, "each trace shrinks on average")
        return list(map(core.as_row, solved(inner, list(map(numbers, rows))) or map(numbers, rows)))

    mean = core.Mean(rule, model)
    mean.settle(solve)
    equation, directions = list(map(numbers, mean.equation())), mean.directions()
    basis = basis_of(directions)
    c = [row[:-1] for row in equation]
    on_span = restricted(c, basis)
    verdict = stability(on_span)
    settled, rank = mean.settles(verdict), len(basis)
    # If the mean does not move from any start, W may be a point, which is worth saying.
    still = all(x == 0 for row in equation for x in (*row[: model.k], row[-1]))
    if on_w and (still or not settled):
        entered = mean.entered(len(basis))
        if len(entered) != len(basis) or not mean.holds_w():
            verdict, rank = stability(restricted(c, basis_of(entered))), len(entered)
    # A symmetric matrix has real eigenvalues, so the signs of these coefficients tell their signs.
    symmetric = characteristic([[x + c[j][i] for j, x in enumerate(row)] for i, row in enumerate(c)])
    semidefinite = all(x >= 0 for x in reversed(symmetric))
    solvable = on_span[-1] or len(c) not in basis_of(equation)
    found = {
        "stability": verdict,
        "definiteness": ("definite" if symmetric[-1] else "semidefinite") if semidefinite else "not semidefinite",
        "fixed_points": ("one" if on_span[-1] and len(basis) == len(c) else "many") if solvable else "none",
    }
    if not (on_w or settled or core.spans_w(mean, directions)):
        return found, core.NOT_ON_W
    return found, "" if rank else core.NEVER_UPDATES


# The whole certificate.

CLAIMS = {
    "stability": {x: f"the mean dynamics are {x}" for x in ("stable", "marginal", "unstable")},
    "definiteness": {
        "definite": "C is negative definite",
        "semidefinite": "C is negative semidefinite and not definite",
        "not semidefinite": "C is not negative semidefinite",
    },
    "fixed_points": {
        "one": "there is one fixed point",
        "many": "there are many fixed points",
        "none": "there is no fixed point",
    },
}


def cells(node: core.Node, points: list[Point]) -> Iterator[Cell]:
    """Below the first point, at it, between it and the next, and so on."""

    def throughout(find: Callable[[Polynomial], int | None], f: Polynomial) -> int:
        found = find(f) if len(f) > 1 else sign(f[0])
        node.require(found is not None, "every sign that is needed stays the same between neighbouring points")
        return 1 if found is None else found

    for below, above in pairwise([None, *points, None]):
        yield Cell(partial(throughout, lru_cache(None)(partial(sign_between, below, above))), False)
        if above:
            yield Cell(partial(throughout, lru_cache(None)(partial(sign_at_point, above))), True)


def values_of_t(points: list[Point], first: int, last: int) -> str:
    """The values from one cell to another, as inequalities."""
    if first == last and first % 2:
        return f"t = {written(points[first // 2])}"
    low = f"{written(points[(first - 1) // 2])} {'<≤'[first % 2]} " if first else ""
    high = f" {'<≤'[last % 2]} {written(points[last // 2])}" if last < 2 * len(points) else ""
    return f"{low}t{high}" if low or high else "every t"


class Certificate(core.Certificate):
    FORMAT, OLDER_FORMATS, NODE = "tdverify-range-certificate/2", ["tdverify-range-certificate/1"], Node

    def read_problem(self) -> tuple[str, str]:
        self.models = self.root["models"].items(1, 2 * MAX_POINTS + 1)
        name = self.root["parameter"].text(".*", "a string")
        fingerprint = core.fingerprint_of(self.root["models"].value)
        return fingerprint, f"a family in t, which has the unchecked name {name[:80]!r}"

    def check(self) -> None:
        self.descriptions: dict[int, str] = {}
        for number, (name, node) in enumerate(self.root["methods"].members(1, core.MAX_METHODS).items(), 1):
            points = [read_point(item) for item in node["points"].items(0, MAX_POINTS)]
            node["points"].require(all(a.high < b.low for a, b in pairwise(points)), "the points ascend")
            claimed = zip(node["cells"].items(2 * len(points) + 1), cells(node["points"], points), strict=True)
            found = [x.value is not None and self.check_cell(x, cell, number, name, node) for x, cell in claimed]
            node["cells"].expect(any(found), "a claim")
            for claim, run in groupby(range(len(found)), found.__getitem__):
                if claim:
                    places = list(run)
                    self.verified.append(f"{claim[0]}, for {values_of_t(points, places[0], places[-1])}{claim[1]}")
        self.root["models"].expect(len(self.descriptions) == len(self.models), "only models that some cell uses")
        self.verified[:0] = [text for _, text in sorted(self.descriptions.items())]
        self.uncertified.append("any t that is not named above, poles, errors, the traces, and the claims of --where")

    def check_cell(self, claim: core.Node, cell: Cell, number: int, name: str, node: core.Node) -> tuple[str, str]:
        """The method's label, and the words that are verified of it in this cell."""
        CELL.set(cell)
        source = self.models[index := claim["model"].index(len(self.models))]
        self.model = core.Model(source, has_rules=True)
        prepare(source, self.model)
        title = f"model {index + 1}" if len(self.models) > 1 else "the model"
        self.descriptions[index] = (
            f"{title} ({self.model.description()}; {holders(source.value)}) meets the assumptions at each t named below"
        )
        label, rule, model = self.described(number, name, node)
        rule.node.expect("t" not in rule.new, "no weight or trace called t")
        (found, proviso), words = verdicts(claim, rule, model, self.is_current), []
        for key, choices in CLAIMS.items():
            words.append(choices[claim[key].text("|".join(choices))])
            claim[key].require(claim[key].value == found[key], "this is the verdict throughout the cell")
        where = f" in {title}" if len(self.models) > 1 else ""
        separator = ";" if proviso else ","
        return label, f"{where}: {words[0]}{proviso}{separator} {words[1]}, and {words[2]}"


def holders(model: dict[str, Any]) -> str:
    """The parts of a well-formed model that depend on t."""
    numbered = enumerate(("probabilities", "ratios", "rewards", "discounts"), 2)
    columns = {name: [row[j] for row in model["edges"]] for j, name in numbered} | model
    names = [key for key, x in columns.items() if key not in ("states", "edges") and "'(" in repr(x)]
    return f"t is in its {', '.join(names)}" if names else "free of t"


if __name__ == "__main__":
    sys.exit(core.main(kind=Certificate))
