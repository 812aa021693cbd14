"""A short digest of a result's exact content, which sees the digits that a report rounds away."""

import hashlib

from verify.results.check import Result
from verify.results.control import Control
from verify.results.values import Array

_PRIME = 2**127 - 1
_OF_RESULT = ("stationary", "weighting", "true_values")
_OF_METHOD = (
    *("C", "b", "fixed_point", "null_space", "limit", "emphasis", "follow_on", "fixed_points", "rank"),
    *("negative_definite", "negative_semidefinite", "definite_on_span", "stability", "bounded"),
)
_OF_TRACE = ("bounded", "finite_variance", "degenerate")


def digest(result: Result) -> str:
    """Of the verdicts and, unless they are enclosures, the quantities. Nothing that floats propose is in it."""
    traces = [result.traces[name] for name in ("eligibility", "follow_on", "emphatic")] if result.traces else []
    values = [getattr(result, name) for name in _OF_RESULT]
    values += [getattr(method, name, None) for method in result.methods.values() for name in _OF_METHOD]
    values += [getattr(trace, name, None) for trace in traces for name in _OF_TRACE]
    values += [f"{claim.key}: {claim.status}" for claim in result.ledger]
    content = [_canonical(value, result.arithmetic == "exact") for value in values]
    return _hashed(content)


def control_digest(result: Control) -> str:
    """Of the verdicts, the returns and the kinds of the fixed points."""
    content: list[object] = [result.policies, str(result.optimal_return), str(result.best_return)]
    for key, method in result.methods.items():
        points = sorted((own.kind, own.stability, *map(str, own.returns)) for own in method.fixed_points)
        content += [key, method.verdict, method.complete, points]
    return _hashed(content)


def _hashed(content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:16]


def _canonical(value: object, exact: bool) -> str:
    """Fractions are taken modulo a prime, which is quick and does not depend on their being in lowest terms."""
    if not isinstance(value, Array):
        return str(value)
    if not exact:
        return "enclosed"
    inverse = pow(int(value.block.denominator), _PRIME - 2, _PRIME)
    return str([int(numerator) % _PRIME * inverse % _PRIME for numerator in value.block.numerators.flat])
