"""Returns by the backward loop that libraries use, with a handle on every term that can be got wrong.

It works in floats, and only explains failures. What passes is decided by `definitions`.
"""

from dataclasses import dataclass

import numpy as np

from theorems.linalg.numbers.arrays import Floats, Mask, Numbers
from verify.returns.batch import Batch
from verify.returns.definitions import MIXED, Kind


@dataclass(frozen=True)
class BackwardLoop:
    """Gₜ = Vₜ + weightₜ (rewardₜ + γ bootstrapₜ − Vₜ) + γ traceₜ (Gₜ₊₁ − baselineₜ).

    The targets are Vₜ + outer_weightₜ (Gₜ − Vₜ), and the result is those less `offset`.
    """

    rewards: Floats
    weight: Floats | float
    bootstrap: Floats
    trace: Floats
    stops_bootstrap: Mask
    stops_trace: Mask
    offset: Floats | float
    n: int | None
    baseline: Floats | None
    """None stands for the bootstrap, as in Gₜ = r + γ((1 − λ)V′ + λGₜ₊₁)."""
    outer_weight: Floats | float = 1
    gradient_weight: Floats | float | None = None
    """If there is one, the result is that times r + γq − V, where q mixes the next target with the bootstrap."""
    next_target_share: float = 1
    stops_next_target: Mask | None = None
    """Where q is the bootstrap alone. None stands for where the trace stops."""
    gradient_bootstrap: Floats | None = None
    """The bootstrap in q, if it is not that of the targets."""


def following(array: Numbers, last: float) -> Numbers:
    """Entry t is that of step t + 1."""
    return np.append(array[1:], last)


def preceding(array: Numbers, first: float) -> Numbers:
    """Entry t is that of step t − 1."""
    return np.append(first, array[:-1])


def correct_loop(kind: Kind, batch: Batch) -> BackwardLoop:
    trace = batch.lambda_ * kind.trace(batch)
    return BackwardLoop(
        rewards=batch.rewards,
        weight=kind.weight(batch),
        bootstrap=batch.next_values,
        trace=following(trace, 0) if kind.action_values else trace,
        stops_bootstrap=batch.terminated,
        stops_trace=batch.done,
        offset=batch.values if kind.result == "advantage" else 0,
        n=batch.n if kind.windowed else None,
        baseline=following(batch.values, 0),
        gradient_weight=kind.weight(batch) if kind.result == "policy gradient" else None,
        next_target_share=batch.lambda_ if kind.convention == MIXED else 1,
    )


def run(loop: BackwardLoop, batch: Batch) -> Floats:
    errors = loop.rewards + batch.discount * loop.bootstrap * ~loop.stops_bootstrap - batch.values
    one_step = batch.values + loop.weight * errors
    carried = batch.discount * loop.trace * ~loop.stops_trace
    baseline = loop.bootstrap if loop.baseline is None else loop.baseline
    returns = one_step.copy()
    # Each pass lets every return look one step further.
    for _ in range(min(loop.n or len(batch), len(batch)) - 1):
        returns[:-1] = one_step[:-1] + carried[:-1] * (returns[1:] - baseline[:-1])
    targets = batch.values + loop.outer_weight * (returns - batch.values)
    if loop.gradient_weight is None:
        return targets - loop.offset
    stops = loop.stops_trace if loop.stops_next_target is None else loop.stops_next_target
    bootstrap = loop.bootstrap if loop.gradient_bootstrap is None else loop.gradient_bootstrap
    onward = bootstrap + loop.next_target_share * (following(targets, bootstrap[-1]) - bootstrap) * ~stops
    return loop.gradient_weight * (loop.rewards + batch.discount * onward * ~loop.stops_bootstrap - batch.values)
