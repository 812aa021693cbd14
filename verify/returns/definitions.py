"""Each kind of return, as the sum over later steps that defines it.

The TD error of step k is δₖ = rₖ + γV′ₖ − Vₖ, where the bootstrap V′ₖ is `next_values[k]`, or 0 if the step is
terminated. Every kind is built on the sum

    Sₜ = Σₖ (γλ)ᵏ⁻ᵗ cₜ ⋯ cₖ₋₁ wₖ δₖ,

which runs from k = t to the end of the episode or of the batch, whichever comes first. The kinds differ in the trace
coefficient c and the weight w. A target is Vₜ + Sₜ. With action values Aₜ is given, so the product is cₜ₊₁ ⋯ cₖ.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from theorems.linalg.numbers.arrays import Indices, Numbers
from verify.returns.batch import Batch
from verify.simulation.oracle.outcomes import ONLY_CONVENTION

Coefficients = Callable[[Batch], Numbers]


def _ones(batch: Batch) -> Numbers:
    return np.ones_like(batch.rewards)


def _ratios(batch: Batch) -> Numbers:
    return batch.ratios


@dataclass(frozen=True)
class Kind:
    """A kind of return, with c as its `trace` and w as its `weight`."""

    name: str
    trace: Coefficients = _ones
    weight: Coefficients = _ones
    off_policy: bool = False
    action_values: bool = False
    result: Literal["target", "advantage", "policy gradient"] = "target"
    """An advantage is Sₜ. For a policy gradient it is wₜ(δₜ + γSₜ₊₁), with Sₜ₊₁ = 0 where the sum of step t ends."""
    windowed: bool = False
    """Whether the sum stops after n steps."""
    clipped: bool = False
    """Whether it has the clips `rho_bar` and `c_bar`."""
    convention: str = ONLY_CONVENTION


_V_TRACE = Kind(
    "v-trace",
    trace=lambda batch: np.minimum(batch.ratios, batch.c_bar),
    weight=lambda batch: np.minimum(batch.ratios, batch.rho_bar),
    off_policy=True,
    clipped=True,
)
KINDS = {
    kind.name: kind
    for kind in (
        Kind("lambda-return"),
        Kind("gae", result="advantage"),
        Kind("n-step", windowed=True),
        _V_TRACE,
        replace(_V_TRACE, name="v-trace-advantage", result="policy gradient", convention="impala"),
        Kind("retrace", trace=lambda batch: np.minimum(batch.ratios, 1), off_policy=True, action_values=True),
        Kind("tree-backup", trace=lambda batch: batch.target_probabilities, off_policy=True, action_values=True),
    )
}
MIXED = "mixed"
"""The convention in which a policy gradient bootstraps from λvₜ₊₁ + (1 − λ)Vₜ₊₁, and not from the target vₜ₊₁."""


def conventions(kind: Kind) -> list[Kind]:
    """The kind in each way in which it is defined."""
    return [kind, replace(kind, convention=MIXED)] if kind.result == "policy gradient" else [kind]


def with_state_values(kind: Kind) -> Kind:
    """Retrace or Tree-backup for state values. The action is then no longer given, so ρ weights the TD error."""
    return replace(kind, action_values=False, weight=_ratios)


def td_errors(batch: Batch) -> Numbers:
    """δ = r + γV′ − V."""
    return batch.rewards + batch.discount * np.where(batch.terminated, 0, batch.next_values) - batch.values


def steps_left(batch: Batch) -> Indices:
    """For each step, the number of terms in its sum: the steps from it to the end of its episode or of the batch."""
    stops, steps = np.append(np.flatnonzero(batch.done) + 1, len(batch)), np.arange(len(batch))
    return stops[np.searchsorted(stops, steps, "right")] - steps


def exact_returns(kind: Kind, batch: Batch) -> Numbers:
    """One number for each step of a batch of fractions."""
    sums = _sums(kind, batch)
    if kind.result == "policy gradient":
        later = np.where(steps_left(batch) > 1, np.roll(sums, -1), 0)
        share = batch.lambda_ if kind.convention == MIXED else 1
        return kind.weight(batch) * (td_errors(batch) + batch.discount * share * later)
    return sums if kind.result == "advantage" else batch.values + sums


def _sums(kind: Kind, batch: Batch) -> Numbers:
    """Sₜ = wₜδₜ + γλcSₜ₊₁, by Horner's rule. A window of n steps takes away (γλ)ⁿSₜ₊ₙ."""
    sums, left = kind.weight(batch) * td_errors(batch), steps_left(batch)
    decay, traces = batch.discount * batch.lambda_, kind.trace(batch)
    for step in np.flatnonzero(left > 1)[::-1]:
        sums[step] += decay * traces[step + 1 if kind.action_values else step] * sums[step + 1]
    if kind.windowed:
        cut = np.flatnonzero(left > batch.n)
        sums[cut] -= decay**batch.n * sums[cut + batch.n]
    return sums
