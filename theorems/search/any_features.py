"""Whether a method is stable on a model whatever its features are. docs/reference/search.md has the proofs.

For one weight with C = ΦᵀNΦ this is decided from N + Nᵀ. For other rules a quadratic form that falls for every Φ can
prove it and a single feature can refute it, and where neither is found the answer is None.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product

import numpy as np
from flint import fmpq

from theorems.errors import ConsistencyError, UndecidedError
from theorems.linalg.arithmetic import EXACT, Arithmetic, LongIntegers
from theorems.linalg.numbers.arrays import ONE, Numbers, filled, is_constant, vector
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.spaces import row_space
from theorems.linalg.spectra.definiteness import definiteness
from theorems.linalg.spectra.polynomials import Verdict
from theorems.mean.analysis import Analysis, analyze
from theorems.mean.dynamics import MeanDynamics
from theorems.mean.quantities import Quantities
from theorems.methods.rule import Rule
from theorems.model.finite import FiniteModel
from theorems.search.feature_free import FeatureFree, Features, one_hot, with_features

MAX_STATES = 1000
_EXACT_FIRST_UP_TO = 40
_EXACT_UP_TO = 120
_PROBES, _SLOW_PROBES = 400, 40
_MOST_SCALINGS = 50
_SIZES = (ONE, fmpq(10), fmpq(1, 10), fmpq(10**6), fmpq(1, 10**6))


@dataclass(frozen=True, eq=False)
class AnyFeatures:
    """None is undecided. A Φ with which no weight ever moves does not count."""

    stable: bool | None
    """For every Φ."""
    can_diverge: bool | None
    """Whether it is unstable for some Φ."""
    reason: str
    feature: Numbers | None = None
    """A single feature with which it is not stable: unstable if `can_diverge`, and otherwise marginal."""


def any_features(model: FiniteModel, rule: Rule) -> AnyFeatures:
    """Picks the strongest of the three arguments that applies: by N + Nᵀ, by a quadratic form, or by trials."""
    rule = rule.suited_to(model)
    linear = rule.bound(model.form, model.criterion)
    plain = len(linear.weights) == 1 and all(term.direction is not None for term in linear.increments)
    if model.size > (limit := MAX_STATES if plain and linear.factors_out else _EXACT_UP_TO):
        return AnyFeatures(None, None, f"for this method the question is limited to {limit:,} states")
    if not linear.factors_out:
        return _probed(model, rule, None, "its coefficients depend on the features, so C is not ΦᵀNΦ")
    if not plain:
        return _bounded(model, rule, FeatureFree(Quantities(one_hot(model)).mean(rule)))
    attempts: list[Arithmetic] = []
    if model.size > _EXACT_FIRST_UP_TO and model.markov:
        attempts += [LongIntegers(80), LongIntegers(320)]
    if model.size <= _EXACT_UP_TO:
        attempts.append(EXACT)
    for arithmetic in attempts:
        with suppress(UndecidedError):
            return _decided(model, rule, Quantities(one_hot(model), arithmetic).mean(rule).dynamics)
    return AnyFeatures(
        None, None, f"enclosures do not settle whether N + Nᵀ is definite, and fractions stop at {_EXACT_UP_TO} states"
    )


def _decided(model: FiniteModel, rule: Rule, tabular: MeanDynamics) -> AnyFeatures:
    """For one weight, where C = ΦᵀNΦ. `tabular` is the mean update with one-hot features, whose matrix is N."""
    if not tabular.space.rank:
        return AnyFeatures(False, False, "it never updates, whatever the features")
    if tabular.definite_on_space:
        return AnyFeatures(True, False, "C = ΦᵀNΦ, and N + Nᵀ is negative definite on the states that it updates")
    if not tabular.definiteness.semidefinite:
        assert tabular.definiteness.vector is not None
        feature = _confirmed(model, rule, tabular.definiteness.vector[:-1] * ONE, "unstable")
        return AnyFeatures(False, True, "C = ΦᵀNΦ, and this feature has xᵀNx > 0", feature)
    # A feature of the states that are never updated is null too, but it moves nothing, so one is sought in W.
    basis = tabular.space.basis
    null = basis.T @ row_space(basis @ (tabular.matrix + tabular.matrix.T) @ basis.T).kernel
    feature = null.numerators[:-1, 0] // np.gcd.reduce(null.numerators[:-1, 0]) * ONE
    reason = "C = ΦᵀNΦ, N + Nᵀ is negative semidefinite, and this feature has xᵀNx = 0"
    if model.criterion == "average" and null.shape[1] == 1 and is_constant(feature):
        reason += ". It is a constant, which only shifts the values; features that cannot represent one are stable"
    if _with_one_feature(model, rule, feature).space.rank:
        return AnyFeatures(False, False, reason, _confirmed(model, rule, feature, "marginal"))
    # With that feature alone every increment is 0, which does not count.
    if tabular.stability.verdict == "marginal":
        return AnyFeatures(False, False, "C = ΦᵀNΦ, N + Nᵀ is negative semidefinite, and one-hot features are marginal")
    return AnyFeatures(None, False, "C = ΦᵀNΦ, and N + Nᵀ is negative semidefinite but not definite")


def _with_one_feature(model: FiniteModel, rule: Rule, feature: Numbers) -> MeanDynamics:
    return analyze(with_features(model, feature[:, None]), rules={"": rule}).methods[""]


def _confirmed(model: FiniteModel, rule: Rule, feature: Numbers, verdict: Verdict) -> Numbers:
    """Returns the feature, once the route that `check` takes, which knows nothing of N, has given the same verdict."""
    found = _with_one_feature(model, rule, feature)
    if found.stability.verdict != verdict or not found.space.rank:
        raise ConsistencyError("a feature that should break a method does not")
    return feature


def _bounded(model: FiniteModel, rule: Rule, free: FeatureFree) -> AnyFeatures:
    """Try Σ scale · ‖weight‖² as a Lyapunov function for all Φ at once."""
    widths, never_rises = free.widths(model.size + 1), False
    tried = [ONE, *(1 / x for x in rule.parameters.values() if x > 0), *(fmpq(4) ** x for x in (-1, 1, -2, 2, -4, 4))]
    for others in islice(product(dict.fromkeys(tried), repeat=len(widths) - 1), _MOST_SCALINGS):
        scales = vector([ONE, *others])
        own, each = Block.of(scales).column, Block.of(np.repeat(scales, widths)).column
        if all(definiteness(_falling(part)).semidefinite for part in (own * free.multiples, each * free.matrix)):
            never_rises = True
            if len(free.basis) and row_space(_falling(each * free.tabular)).rank == len(free.basis):
                return AnyFeatures(True, False, "one weighted sum of the squares of its weights falls for every Φ")
    if never_rises:
        reason = "one weighted sum of the squares of its weights never rises, for any Φ"
    else:
        reason = "it has several weights" if len(widths) > 1 else "its C is ΦᵀNΦ plus a multiple of I"
    return _probed(model, rule, free, reason, never_rises)


def _falling(matrix: Block) -> Block:
    """−(M + Mᵀ). Along ẋ = Mx, ‖x‖² falls at the rate of this quadratic form."""
    return -(matrix + matrix.T)


def _probed(
    model: FiniteModel, rule: Rule, free: FeatureFree | None, why: str, never_rises: bool = False
) -> AnyFeatures:
    """Tries single features, in the hope of one that is not stable. `why` says why nothing was proved."""
    marginal, count = None, _SLOW_PROBES if free is None else _PROBES
    for feature in islice(_probes(model.size, free), count):
        found = None if free is None else free.dynamics(Features(feature[:, None], filled(1)))
        if found is None:
            found = Analysis(with_features(model, feature[:, None]), rules={"": rule}).methods.get("")
        if found is None or not feature[model.visited].any() or not found.space.rank:
            continue
        if found.stability.verdict == "unstable":
            return AnyFeatures(False, True, "a trial found this feature", _confirmed(model, rule, feature, "unstable"))
        if found.stability.verdict == "marginal" and marginal is None:
            marginal = _confirmed(model, rule, feature, "marginal")
    reason = f"{why}, and {count} trials of a single feature found none that is "
    reason += "not stable" if marginal is None else "unstable"
    return AnyFeatures(
        None if marginal is None else False,
        False if never_rises else None,
        why if never_rises and marginal is not None else reason,
        marginal,
    )


def _probes(size: int, free: FeatureFree | None) -> Iterator[Numbers]:
    """A direction in which θ would feed itself, if there is one; a constant; and then seeded small numbers."""
    if free is not None and (own := definiteness(_falling(free.matrix[:size, :size])).vector) is not None:
        yield from (own * scale for scale in _SIZES)
    yield filled(size, ONE)
    generator = np.random.default_rng(0)
    while True:
        for reach, scale in product((1, 2, 4, 10), _SIZES[:3]):
            yield generator.integers(-reach * generator.integers(2), reach + 1, size).astype(object) * scale
