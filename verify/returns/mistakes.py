"""Known mistakes in computing returns, each as a change to the correct backward loop.

A mistake has one entry for each way in which it is made.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from theorems.linalg.numbers.arrays import Mask, Number
from verify.returns.batch import Batch
from verify.returns.definitions import KINDS, Kind, steps_left, with_state_values
from verify.returns.probes import LARGEST_N
from verify.returns.recursion import correct_loop, following, preceding

Changes: TypeAlias = dict[str, Number]
"""New values for some fields of a `BackwardLoop`."""
Mistakes: TypeAlias = Iterator[tuple[str, Changes]]


def mistakes(kind: Kind, batch: Batch) -> Mistakes:
    """Each mistake's name and the fields of the loop that it changes. They come in the same order for every batch."""
    for group in (_ends, _late_flags, _bootstraps, _settings, _ratios, _policy_gradient):
        for name, changes in group(kind, batch):
            yield name, changes
            # Summing TD errors and mixing returns are the same only while the code is right.
            if "baseline" not in changes:
                yield name, changes | {"baseline": None}


def _ends(kind: Kind, batch: Batch) -> Mistakes:
    terminated, truncated = batch.terminated, batch.truncated
    never = np.zeros_like(terminated)
    yield (
        "truncation is treated as termination, so a truncated step does not bootstrap",
        {"stops_bootstrap": batch.done},
    )
    yield "the trace survives a truncation, so the next episode leaks into this one", {"stops_trace": terminated}
    yield "the trace survives a termination, so the next episode leaks into this one", {"stops_trace": truncated}
    yield "the trace survives both termination and truncation", {"stops_trace": never}
    yield "a terminated step bootstraps", {"stops_bootstrap": never}
    yield "a step that is both terminated and truncated bootstraps", {"stops_bootstrap": terminated & ~truncated}
    yield "the ends of episodes are ignored", {"stops_bootstrap": never, "stops_trace": never}
    for last in (_last_step(batch), _last_step(batch) & ~truncated):
        yield "the last step of the batch does not bootstrap", {"stops_bootstrap": terminated | last}


def _late_flags(kind: Kind, batch: Batch) -> Mistakes:
    for shift, source in ((preceding, "t − 1"), (following, "t + 1")):
        name = f"the done flag is read one step late: step t uses that of step {source}"
        edge = 0 if shift is preceding else -1
        # The step with no neighbour to read from gets no flag, or its own, or that of the batch's other end.
        for filler in (None, edge, -1 - edge):
            terminated, truncated = (
                shift(flags, filler is not None and flags[filler]) for flags in (batch.terminated, batch.truncated)
            )
            yield name, {"stops_bootstrap": terminated, "stops_trace": terminated | truncated}
            yield name, {"stops_bootstrap": terminated, "stops_trace": terminated | batch.truncated}
            yield name, {"stops_trace": terminated | truncated}


def _bootstraps(kind: Kind, batch: Batch) -> Mistakes:
    next_row = following(batch.values, batch.next_values[-1])
    after_reset = np.where(batch.done, next_row, batch.next_values)
    name = "a truncated step bootstraps from the next episode's first state"
    yield name, {"bootstrap": after_reset}
    yield (
        f"truncation is ignored: {name}, and the trace survives",
        {
            "bootstrap": after_reset,
            "stops_trace": batch.terminated,
        },
    )

    name = "the bootstrap is counted twice"
    bootstraps = batch.discount * batch.next_values * ~batch.terminated
    last = _last_step(batch)
    for twice in (batch.truncated, last, last & ~batch.done, last | batch.truncated, np.ones_like(last)):
        yield name, {"rewards": batch.rewards + bootstraps * twice}
        yield name, {"rewards": batch.rewards + bootstraps * twice * batch.lambda_}
    yield name, {"rewards": batch.rewards + batch.discount * batch.next_values * batch.truncated}
    yield name, {"baseline": np.zeros(len(batch))}

    name = "it bootstraps from the current state, not the next"
    yield name, {"bootstrap": batch.values}
    if kind.action_values:
        yield name, {"bootstrap": preceding(batch.next_values, batch.values[0])}
        sampled = np.where(batch.done, batch.next_values, next_row)
        yield "it bootstraps from the next action taken, not from the target's expectation", {"bootstrap": sampled}
        yield "the correction subtracts the expected next value, not that of the action taken", {"baseline": None}


def _settings(kind: Kind, batch: Batch) -> Mistakes:
    if kind.result == "advantage":
        yield f"it returns targets, and `{kind.name}` expects advantages: subtract `values`", {"offset": 0}
    if kind.result == "target":
        yield f"it returns advantages, and `{kind.name}` expects targets: add `values`", {"offset": batch.values}
    without_lambda = correct_loop(kind, replace(batch, lambda_=1))
    yield "λ is ignored. If the function is meant to have none, pass lambda_=1", {"trace": without_lambda.trace}
    if kind.windowed:
        for n in sorted({*range(1, 11), batch.n - 1, batch.n + 1} - {0, batch.n, LARGEST_N + 1}):
            yield f"it computes the {n}-step return, and n is {batch.n}. If that is meant, pass n={n}", {"n": n}
        taken = np.minimum(steps_left(batch), batch.n)
        bootstraps = (batch.next_values * ~batch.terminated)[np.arange(len(batch)) + taken - 1]
        for power, name in (
            (batch.n, "the bootstrap is discounted by γⁿ even where fewer than n steps were taken"),
            (taken - 1, "the bootstrap is discounted once too little"),
            (1, "the bootstrap is discounted by γ, however many steps were taken"),
        ):
            yield name, {"offset": (batch.discount**taken - batch.discount**power) * bootstraps}


def _ratios(kind: Kind, batch: Batch) -> Mistakes:
    def like(other: Kind, **settings: Number) -> Changes:
        loop = correct_loop(other, replace(batch, **settings))
        changes = {"trace": loop.trace, "weight": loop.weight}
        return changes | {"gradient_weight": loop.weight} if kind.result == "policy gradient" else changes

    for ratios in (batch.ratios, np.minimum(batch.ratios, batch.rho_bar)):
        yield "ρ multiplies the reward alone", {"rewards": ratios * batch.rewards, "weight": 1}
    unclipped = like(KINDS["v-trace"], rho_bar=np.inf, c_bar=np.inf)
    if not kind.off_policy:
        yield f"it weights by the ratios, and `{kind.name}` is on-policy", unclipped
        return
    yield "the ratios and the target's probabilities are ignored", like(KINDS["lambda-return"])
    if kind.action_values:
        trace = batch.lambda_ * kind.trace(batch)
        yield "the trace takes the coefficient of step t, and action values need that of step t + 1", {"trace": trace}
        yield "ρ weights the TD error, which with action values it must not", {"weight": batch.ratios}
        yield "the trace takes the ratio, not clipped", like(replace(kind, trace=lambda batch: batch.ratios))
        yield "it is the form for state values. If that is meant, pass state_values=True", like(with_state_values(kind))
        for other in KINDS.values():
            if other.action_values and other is not kind:
                yield f"the trace is that of `{other.name}`", like(other)
        return
    yield (
        "the trace takes the coefficient of step t + 1, and state values need that of step t",
        like(replace(kind, action_values=True)),
    )
    yield "the TD error is not weighted by ρ", {"weight": 1}
    yield (
        "the ratio of step t is used twice: it weights the whole sum, and is in the trace too",
        {"weight": 1, "outer_weight": kind.weight(batch)},
    )
    yield "the ratio of step t weights the TD error twice", {"outer_weight": kind.weight(batch)}
    if not kind.clipped:
        return
    yield "the ratios are not clipped", unclipped
    yield "the ratio on the TD error is not clipped", like(kind, rho_bar=np.inf)
    yield "the ratio in the trace is not clipped", like(kind, c_bar=np.inf)
    yield "the two clips are swapped", like(kind, rho_bar=batch.c_bar, c_bar=batch.rho_bar)
    yield "the trace is not clipped at c_bar", like(kind, c_bar=1)
    yield "the TD error is not clipped at rho_bar", like(kind, rho_bar=1)
    yield "both ratios are clipped at 1, whatever rho_bar and c_bar are", like(kind, rho_bar=1, c_bar=1)


def _policy_gradient(kind: Kind, batch: Batch) -> Mistakes:
    if kind.result != "policy gradient":
        return
    yield (
        "the advantage of a truncated step bootstraps from the next episode's first target",
        {"stops_next_target": batch.terminated},
    )
    yield (
        "the advantage of a truncated step bootstraps from the value of the next episode's first state",
        {"gradient_bootstrap": following(batch.values, batch.next_values[-1])},
    )
    yield "the advantage bootstraps from the next value, not from its V-trace target", {"next_target_share": 0}
    yield "the advantage is not weighted by ρ", {"gradient_weight": 1}
    yield "the ratio on the advantage is not clipped", {"gradient_weight": batch.ratios}
    yield "it returns the targets, which are the kind `v-trace`", {"gradient_weight": None}
    yield "it returns the targets less the values", {"gradient_weight": None, "offset": batch.values}


def _last_step(batch: Batch) -> Mask:
    return np.arange(len(batch)) == len(batch) - 1
