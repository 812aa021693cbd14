"""A chain on an interval with polynomial densities: section 4.2 of Yu (2010).

The kernel maps every function to a polynomial of bounded degree. So in the basis 1, x, x², ... the projected equation
is the finite one, with K acting on coefficients and diag(d) replaced by the moment matrix of the invariant density ξ.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

import numpy as np
from flint import fmpq_mpoly, fmpq_mpoly_ctx

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import ONE, Number, Numbers, filled, nonzero, vector
from theorems.linalg.numbers.integers import all_rational
from theorems.linalg.solve.spaces import row_space
from theorems.linalg.symbolic.bivariate import Bivariate, Sign, power_integrals


@dataclass(frozen=True, eq=False)
class CompactModel:
    """From x the next state y has density `behavior(x, y)`, and the step costs `cost(x, y)`.

    It is named for its compact space of states, and has nothing to do with `FiniteModel.compact`.
    """

    low: Number
    high: Number
    behavior: Bivariate
    target: Bivariate
    cost: Bivariate
    features: tuple[Bivariate, ...]
    discount: Number
    lambda_: Number
    initial_weights: Numbers

    # These answer what code that takes either kind of model asks of a `FiniteModel`.
    form = "interval"
    criterion = "discounted"
    weighting = time_limit = None
    markov = truncates = partial_target = False
    dropped = ()
    finite = None

    def require_finite(self, need: str = "this needs a finite model") -> NoReturn:
        raise InputError(f"{need}, and this one is on an interval.")

    @property
    def has_rewards(self) -> bool:
        return bool(self.cost.terms)

    @property
    def feature_count(self) -> int:
        return len(self.features)

    @cached_property
    def size(self) -> int:
        """The number of basis polynomials."""
        degrees = [*self.behavior.degrees, *self.target.degrees, *(feature.degrees[0] for feature in self.features)]
        return 1 + max(
            *degrees, *(own + cost for own, cost in zip(self.target.degrees, self.cost.degrees, strict=True))
        )

    @property
    def states(self) -> list[str]:
        """What the entries of a vector stand for."""
        return [f"x^{power}" for power in range(self.size)]

    @cached_property
    def integrals(self) -> Numbers:
        """∫ xⁿ dx over the interval, for n = 0, 1, ..."""
        return power_integrals(3 * self.size, self.low, self.high)

    def moment_matrix(self, density: Numbers) -> Numbers:
        """∫ density(x) xⁱ xʲ dx."""
        moments = vector(self.integrals[power : power + len(density)] @ density for power in range(2 * self.size - 1))
        return moments[np.add.outer(np.arange(self.size), np.arange(self.size))]

    @cached_property
    def plain_moments(self) -> Numbers:
        """∫ xⁱ xʲ dx."""
        return self.moment_matrix(filled(1, ONE))

    @cached_property
    def invariant_density(self) -> Numbers:
        """The coefficients of ξ, which solves ξ(y) = ∫ ξ(x) p(x, y) dx and has integral 1.

        Every invariant measure has a polynomial density, because the kernel has.
        """
        balance = self.behavior.table(self.size).T @ self.plain_moments - np.eye(self.size, dtype=np.int64).astype(
            object
        )
        kernel = row_space(balance).kernel.values()
        if kernel.shape[1] != 1:
            raise InputError("behavior_density: the chain has no single invariant distribution.")
        return kernel[:, 0] / (self.integrals[: self.size] @ kernel[:, 0])

    @cached_property
    def behavior_sign(self) -> Sign:
        return _sign(self.behavior, self)

    @cached_property
    def target_sign(self) -> Sign:
        return _sign(self.target, self)

    @property
    def doubts(self) -> tuple[str, ...]:
        """A sentence for each assumption that could be neither proved nor refuted."""
        return tuple(
            f"It is undecided whether the {name} density is non-negative. If it is not, this is no Markov chain."
            for name, sign in (("behaviour", self.behavior_sign), ("target", self.target_sign))
            if sign == "undecided"
        )

    @cached_property
    def continuous_ratio(self) -> bool | None:
        """Whether ζ = q/p extends continuously to the whole square. None if that is undecided."""
        if self.behavior_sign == "positive":
            return True
        behavior, target = _as_flint(self.behavior), _as_flint(self.target)
        if behavior is None or target is None:
            return None
        remaining = Bivariate(dict((behavior / behavior.gcd(target)).terms()))
        if any(side.sign_on(self.low, self.high) == "positive" for side in (remaining, -remaining)):
            return True
        return None

    def require_assumptions(self) -> None:
        """Each density must integrate to 1 over y for every x, and must not be negative."""
        for key, density, sign in (
            ("behavior", self.behavior, self.behavior_sign),
            ("target", self.target, self.target_sign),
        ):
            totals = density.table(self.size) @ self.integrals[: self.size]
            if totals[0] != 1 or nonzero(totals[1:]).any():
                raise InputError(f"{key}_density: its integral over y must be 1 for every x. It is never rescaled.")
            if sign == "negative somewhere":
                raise InputError(f"{key}_density: it is negative somewhere on the interval.")


def _as_flint(polynomial: Bivariate) -> fmpq_mpoly | None:
    """None if a coefficient is not a plain fraction, as when a parameter is being varied."""
    if not all_rational(vector(polynomial.terms.values())):
        return None
    return fmpq_mpoly_ctx.get(("x", "y")).from_dict(polynomial.terms)


def _sign(polynomial: Bivariate, model: CompactModel) -> Sign:
    """The sign of a polynomial on the square of pairs (x, y).

    A squared factor touches 0 along a curve, which subdivision never settles, so such factors are divided out if need
    be.
    """
    sign = polynomial.sign_on(model.low, model.high)
    if sign != "undecided" or (converted := _as_flint(polynomial)) is None:
        return sign
    constant, factors = converted.factor_squarefree()
    odd = Bivariate.of(constant)
    for factor, multiplicity in factors:
        odd *= Bivariate(dict(factor.terms())) if multiplicity % 2 else 1
    return "non-negative" if odd.sign_on(model.low, model.high) in ("positive", "non-negative") else "undecided"
