"""Numbers, arrays and the model as a certificate writes them. docs/proofs/certificates.md specifies the format."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from flint import fmpq, fmpz, fmpz_poly

from theorems.linalg.numbers.arrays import Indices, Number, Numbers, filled, nonzero
from theorems.linalg.numbers.block import Block
from theorems.linalg.symbolic.functions import Symbolic, univariate
from theorems.model.finite import FiniteModel
from verify.certificates.checker import RESTART
from verify.results.records import Json

JsonObject = dict[str, Json]
"""A certificate, or a part of one that has keys."""

_WORTH_A_RESTART = 100
_SPARSE_FROM_WIDTH = 16


def text_of(value: Number) -> str:
    """A fraction or integer at any length, or a rational function of t."""
    if not isinstance(value, Symbolic):
        return str(fmpq(value))
    top, bottom = univariate(value.top), univariate(value.bottom)
    above, below = top.numer() * bottom.denom(), bottom.numer() * top.denom()
    return _in_t(above) if below == 1 else f"{_in_t(above)}/{_in_t(below)}"


def _in_t(polynomial: fmpz_poly) -> str:
    """A polynomial as the format writes it, such as "(1 - 2*t^3)"."""

    def term(coefficient: fmpz, power: int) -> str:
        if not power:
            return str(coefficient)
        factor = {"1": "", "-1": "-"}.get(str(coefficient), f"{coefficient}*")
        return f"{factor}t^{power}" if power > 1 else f"{factor}t"

    return f"({' + '.join(term(x, power) for power, x in enumerate(polynomial.coeffs()) if x)})".replace("+ -", "- ")


def written(values: Numbers | list[Json]) -> Json:
    """Nested lists of the same shape, with each number as text."""
    return np.frompyfunc(text_of, 1, 1)(np.asarray(values, dtype=object)).tolist()


def array(block: Block) -> JsonObject:
    """An exact block, as numerators over one denominator."""
    block = block.reduced()
    return {"denominator": str(fmpq(block.denominator)), "numerators": written(block.numerators)}


class Encoding:
    """A model's rows of edges. Where many edges are copies for the states of the start, one row stands for each set.

    Format 1, which has no rules, has neither such rows, nor sparse features, nor pairs.
    """

    def __init__(self, model: FiniteModel, has_rules: bool = True) -> None:
        self.model, self.has_rules = model, has_rules

    @cached_property
    def _starts(self) -> Indices:
        return np.flatnonzero([] if self.model.start is None else nonzero(self.model.start))

    @cached_property
    def _copies(self) -> list[list[int]]:
        """Sets of ending edges that share out one chance as the start does, each in the order of the start."""
        edges, start, width = self.model.edges, self.model.start, len(self._starts)
        ending = np.flatnonzero(edges.ending)
        if not self.has_rules or start is None or len(ending) * (width - 1) < _WORTH_A_RESTART * max(width, 1):
            return []
        ending = ending[nonzero(start)[edges.destination[ending]]]
        ending = ending[np.argsort(edges.destination[ending], kind="stable")]
        whole = edges.probability[ending] / start[edges.destination[ending]]
        numbers = (map(str, x) for x in (whole, edges.reward[ending], edges.discount[ending]))
        marks = (x[ending].tolist() for x in (edges.source, edges.cut_at, edges.destination))
        found, seen = defaultdict(list), Counter[tuple[object, ...]]()
        for edge, key in zip(ending.tolist(), zip(*numbers, *marks, strict=True), strict=True):
            seen[key] += 1
            found[key[:-1], seen[key]].append(edge)
        return [copies for copies in found.values() if len(copies) == width]

    @cached_property
    def _restart(self) -> tuple[list[list[str]], dict[int, tuple[list[int], list[str]]]]:
        """ρ and b for each state of the start. And under the first edge of each row that restarts, its edges, ρ and b.

        With action values the two belong to the pair that comes next.
        """
        edges, rows = self.model.edges, {}
        table: list[list[str]] = []
        for copies in self._copies:
            own = [written(x[copies]) for x in (edges.ratio, edges.behavior_probability)]
            if all(len(set(column)) == 1 for column in own):
                rows[min(copies)] = copies, [column[0] for column in own]
            elif own == (table := table or own):
                rows[min(copies)] = copies, [RESTART] * 2
        return table or [["1"] * len(self._starts)] * 2, rows

    @cached_property
    def _rows(self) -> Indices:
        """The first edge of each row that is written."""
        kept = np.ones(len(self.model.edges), dtype=bool)
        for first, (copies, _) in self._restart[1].items():
            kept[copies], kept[first] = False, True
        return np.flatnonzero(kept)

    @cached_property
    def _numbers(self) -> Indices:
        """The number that the checker gives to each edge of the model, once it has written the restarts out."""
        restarts = self._restart[1]
        return np.argsort([x for row in self._rows.tolist() for x in (restarts[row][0] if row in restarts else [row])])

    def walk(self, edges: Iterable[int]) -> list[int]:
        """The numbers that the checker gives to these edges of the model."""
        return self._numbers[list(edges)].tolist()

    def discount(self, changed: FiniteModel, value: fmpq) -> JsonObject:
        """For the model with this discount, which terminal edges and those with their own ignore."""
        return {"value": str(value), "kept": np.flatnonzero(changed.edges.discount[self._rows] != value).tolist()}

    def encoded(self, behavior: bool = False) -> JsonObject:
        """`behavior` says that a rule reads the probabilities of actions.

        A key is left out unless it is needed, so that most models have one fingerprint in both formats.
        """
        model, (table, restarts) = self.model, self._restart
        edges = model.edges.select(self._rows)
        numbers = map(written, (edges.probability, edges.ratio, edges.reward, edges.discount))
        rows = [list(row) for row in zip(edges.source.tolist(), edges.destination.tolist(), *numbers, strict=True)]
        chances = written(edges.behavior_probability)
        cuts: list[Json] = np.where(model.carries[self._rows], None, edges.reached).tolist()  # type: ignore[call-overload]
        for j in np.searchsorted(self._rows, list(restarts)).tolist():
            copies, (ratio, chances[j]) = restarts[self._rows[j]]
            rows[j][1:4] = RESTART, text_of(model.edges.probability[copies].sum()), ratio
            cuts[j] = cuts[j] if cuts[j] is None or edges.truncated[j] else RESTART
        encoded = {
            "kind": "linear system" if model.form == "linear system" else "mdp",
            "states": list(model.states),
            "edges": rows,
            **self.features(),
            "lambda": written(model.lambda_),
            "interest": written(model.interest),
            "weighting": None if model.weighting is None else written(model.weighting),
        }
        start = [] if model.start is None else written(model.start)
        starts = self._starts.tolist()
        further = {
            "restart": restarts and [[s, start[s], *rest] for s, *rest in zip(starts, *table, strict=True)],
            "behavior": behavior and chances,
            "pairs": self.has_rules and model.form == "action values" and self._pairs(),
            "partial_target": bool(model.partial_target),
            "criterion": model.criterion == "average" and "average",
            "cuts": model.truncates and cuts,
            "start": model.truncates and model.weighting is None and start,
            "time_limit": model.time_limit,
        }
        return encoded | {key: value for key, value in further.items() if value}

    def features(self) -> JsonObject:
        """Φ under its keys: as pairs of an index and an entry if it is wide and mostly 0, and otherwise in full."""
        rows, width = written(self.model.features), self.model.feature_count
        sparse = [[[j, x] for j, x in enumerate(row) if x != "0"] for row in rows]
        if self.has_rules and width >= _SPARSE_FROM_WIDTH and 4 * sum(map(len, sparse)) <= len(rows) * width:
            return {"features": sparse, "width": width}
        return {"features": rows}

    def _pairs(self) -> list[list[Json]]:
        """For action values: the state of each pair, and the target's probability of its action."""
        model, chances = self.model, filled(self.model.size)
        chances[model.edges.reached] = model.edges.ratio * model.edges.behavior_probability
        states = np.unique(model.origin // len(model.actions), return_inverse=True)[1]
        return [list(pair) for pair in zip(states.tolist(), written(chances), strict=True)]
