"""A proposition about a small model, and the numbers of its proof by hand."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from verify.results.expectations import Comparison, Expectation
from verify.results.values import Array

Argument = Literal["no weights", "sign", "trace and determinant", "coefficient", "routh", "factors"]


@dataclass(frozen=True)
class MethodProof:
    """The quantities that lead from one method's updates to its C, and the argument about the roots of C."""

    updates: Mapping[str, str]
    """The new value of each trace and weight, in symbols."""
    lambdas: Array
    returns: Array | None
    """(I − KΛ)⁻¹(K − I), for the two rules whose C the papers give as a product of matrices."""
    discounted: Array
    """K, with the method's own discount."""
    discounts: Array | None
    """That discount on each transition, if it is not the model's."""
    probabilities: Mapping[str, Array]
    """π and μ on each transition, if the rule reads them."""
    traces: Mapping[str, Array]
    """For any other rule: the mean of each trace on each transition."""
    basis: Array | None
    """Rows that span W, unless that is everything."""
    restricted: Array
    argument: Argument
    polynomial: Array
    routh: Array
    decaying: Array | None
    neutral: Array | None
    true_values: Array | None
    """Only if a claim is about its error."""


@dataclass(frozen=True)
class HandProof:
    claims: tuple[Expectation | Comparison, ...]
    behavior: Array | None
    """The behaviour chain, unless the weighting is given."""
    discounted: Array
    """K, with the model's discount."""
    rewards: Array
    interest: Array
    methods: Mapping[str, MethodProof]
