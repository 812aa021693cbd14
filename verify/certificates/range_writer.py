"""The certificate for a result of `region`.

The claims are those of the result. The checker needs every sign that it asks for to stay the same within a cell, so it
is run here, on a viewpoint that notes its questions, and each region is cut at their roots.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache, partial
from itertools import count, pairwise
from typing import Any

from flint import fmpq_mpoly, fmpq_poly

from theorems.errors import ConsistencyError, LimitError
from theorems.linalg.numbers.arrays import round_down, round_up
from theorems.linalg.symbolic.algebraic import Algebraic
from theorems.linalg.symbolic.cells import AtPoint, Cell, at_point, split
from theorems.linalg.symbolic.functions import FunctionField, from_univariate
from theorems.mean.analysis import exact_bits
from theorems.mean.dynamics import NEVER_UPDATED
from theorems.mean.regions import MethodVerdict
from theorems.methods.rule import ratio_looks_ahead
from theorems.model.finite import FiniteModel
from verify.certificates import checker, opening, range_checker
from verify.certificates.encoding import Encoding, JsonObject, written
from verify.certificates.rules import encoded_mean, reads_behavior, reduced_name
from verify.models.methods import Choice
from verify.models.varying import ParametricModel
from verify.results.records import Json
from verify.results.region import Region, Regions

MAX_WORK = 5_000_000


def require_small(family: ParametricModel) -> FiniteModel:
    """The checker's polynomials are plain Python, so it is far slower than `region` itself."""
    model = opening.require_certifiable(family.model.problem(family.target))
    width = model.feature_count * max(list(x.rule.weights.values()).count("vector") for x in family.choices)
    if (work := (model.size + (model.time_limit or 0)) * width**3 * exact_bits(model)) > MAX_WORK:
        raise LimitError(
            f"a certificate for a range is limited to states × weights³ × bits in an entry of C of {MAX_WORK:,}, and "
            f"this has about {work:,}. A certificate of `check` covers chosen values."
        )
    return model


def range_certificate(result: Regions) -> JsonObject:
    model, family = require_small(result.family), result.family
    opening.require_few(result.methods)
    choices, looks_ahead = [family.choice(key) for key in result.methods], ratio_looks_ahead(model.form)
    rules = {x.key: encoded_mean(x.rule.suited_to(model), looks_ahead, result.parameter) for x in choices}
    behavior = any(map(reads_behavior, rules.values()))
    models: list[JsonObject] = []
    methods, field = {}, FunctionField()
    for choice in choices:
        with opening.certifying(choice.key):
            examined = partial(_examined, field, result, choice, rules[choice.key], behavior)
            regions = result.methods[choice.key].regions
            cells = [cell for region in regions for cell in _cells(field, region, partial(examined, region.verdict))]
            name, method = cells[0].answer[:2]
            if any(cell.answer[1] != method for cell in cells):
                raise checker.Refuted("its discount goes to different edges at different values")
        points = [end for cell in cells for end in (cell.low, cell.high) if end is not None]
        points = points[:1] + [end for earlier, end in pairwise(points) if earlier < end]
        claims: list[Json] = [None] * (2 * len(points) + 1)
        for cell in cells:
            *_, encoded, claim = cell.answer
            if encoded not in models:
                models.append(encoded)
            place = 0 if cell.low is None else 2 * points.index(cell.low) + 2 - cell.is_point
            claims[place] = {"model": models.index(encoded), **claim}
        methods[name] = method | {"points": _points(points), "cells": claims}
    head = {"format": range_checker.Certificate.FORMAT, "name": result.name, "parameter": result.parameter}
    return head | {"models": models, "methods": methods}


def _points(points: list[Algebraic]) -> list[Json]:
    """With intervals that are as short to write as keeps them apart, since long ends slow the checker."""
    polynomials = [tuple(map(int, x.polynomial.coeffs())) for x in points]
    for bits in (8 * 2**doublings for doublings in count()):
        ends = [(round_down(x.narrowed(bits).low, bits), round_up(x.high, bits)) for x in points]
        ends = [(x.low, x.high) if x.rational else pair for x, pair in zip(points, ends, strict=True)]
        plain = ([Fraction(int(end.p), int(end.q)) for end in pair] for pair in ends)
        alone = (a == b or range_checker.most_roots(f, a, b) == 1 for f, (a, b) in zip(polynomials, plain, strict=True))
        if all(a[1] < b[0] for a, b in pairwise(ends)) and all(alone):
            break
    return [
        str(low) if low == high else {"polynomial": written(list(f[::-1])), "low": str(low), "high": str(high)}
        for f, (low, high) in zip(polynomials, ends, strict=True)
    ]


def _cells(field: FunctionField, region: Region, compute: Callable[[], Any]) -> Iterator[Cell[Any]]:
    """A region, cut wherever a sign that `compute` asks for changes, with what it returns in each cell."""
    low, high = (None if end is None else end.number for end in (region.low, region.high))
    if low is not None and region.includes_low:
        yield at_point(field, low, compute)
    if not region.is_point:
        yield from split(field, Cell(low, high, None), compute)
        if high is not None and region.includes_high:
            yield at_point(field, high, compute)


def _examined(
    field: FunctionField, result: Regions, choice: Choice, rule: JsonObject, behavior: bool, verdict: MethodVerdict
) -> tuple[Any, ...]:
    """At the current viewpoint: the method's name and entry, the model, and the claim, which the checker agrees to."""
    viewpoint, analyses = field.viewpoint, result.family.analyses({result.parameter: field.symbols[0]})
    own = next(x.problem.require_finite() for x in analyses if choice.key in x.rules)
    encoding = Encoding(analyses[0].problem.require_finite())
    method, encoded = opening.method_entry(rule, encoding, own, choice.overrides), encoding.encoded(behavior)

    @lru_cache(None)
    def sign(f: range_checker.Polynomial) -> int:
        return viewpoint.sign(_monic(f)) * (1 if f[-1] > 0 else -1) if len(f) > 1 else range_checker.sign(f[0])

    range_checker.CELL.set(range_checker.Cell(sign, isinstance(viewpoint, AtPoint)))
    node, source = range_checker.Node(method, "method", {}), range_checker.Node(encoded, "model", {})
    range_checker.prepare(source, read := checker.Model(source, has_rules=True))
    found, _ = range_checker.verdicts(node, checker.Rule(node["rule"]), read.for_method(node)[0])
    definiteness = "semidefinite" if verdict.negative_semidefinite else "not semidefinite"
    claim = {
        # The format has three verdicts, and on a space that is a point the first holds for want of eigenvalues.
        "stability": "stable" if verdict.stability == NEVER_UPDATED else verdict.stability,
        "definiteness": "definite" if verdict.negative_definite else definiteness,
        "fixed_points": verdict.fixed_points,
    }
    if found != claim:
        raise ConsistencyError(f"method {choice.key}: `region` finds {claim}, and the checker {found}")
    name = reduced_name(choice.key, choice.rule, ratio_looks_ahead(own.form))
    return opening.stored_name(name, method, read, result.parameter), method, encoded, claim


@lru_cache(maxsize=4096)
def _monic(f: range_checker.Polynomial) -> fmpq_mpoly:
    return from_univariate(fmpq_poly(list(f)) / f[-1])
