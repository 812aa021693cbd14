"""`verify.assert_returns`: a function that computes the returns of a batch, held against their definition."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import numpy as np

from theorems.errors import InputError
from verify.models.parse.entries import described
from verify.models.parse.given_numbers import NumberLike, exact_number, whole_number
from verify.results.values import Exact
from verify.returns.batch import in_floats
from verify.returns.comparing import BatchTrial, ReturnsFunction, Tester
from verify.returns.definitions import KINDS, Kind, conventions, exact_returns, steps_left, td_errors, with_state_values
from verify.returns.explaining import explanation, last_wrong_step
from verify.returns.probes import LARGEST_N, LONGEST_BATCH, BatchSettings, probes
from verify.simulation.oracle.outcomes import FLOAT32_TOLERANCE, Agreement, CoveredRanges, Mismatch

_USUAL_N = 4
_LARGEST_CLIP = 1000
_LOOSEST = Fraction(1, 20)
_BATCHES_TO_EXPLAIN = 60

_cached_probes = lru_cache(maxsize=16)(probes)


def assert_returns(
    function: ReturnsFunction,
    kind: str,
    *,
    discount: NumberLike | None = None,
    lambda_: NumberLike | None = None,
    n: int | None = None,
    rho_bar: NumberLike | None = None,
    c_bar: NumberLike | None = None,
    state_values: bool = False,
    truncation: bool = True,
    length: int | None = None,
    tolerance: NumberLike = FLOAT32_TOLERANCE,
) -> Agreement:
    """Call `function(batch)` on a few hundred batches, and raise `Mismatch` if any number is wrong.

    Args:
        function: It takes a `Batch`, and returns one number for each step in any form that NumPy can read.
        kind: One of "lambda-return", "gae", "n-step", "v-trace", "v-trace-advantage", "retrace" and "tree-backup".
            "gae" and "v-trace-advantage" expect advantages, and the others targets.
        discount: The one discount to try. By default it varies.
        lambda_: The one λ to try. By default it varies, but for "n-step" it is 1.
        n: The steps of "n-step", by default 4.
        rho_bar: V-trace's clip on the ratio of the TD error, by default 1. `math.inf` means none.
        c_bar: V-trace's clip on the ratios of the trace, by default 1.
        state_values: Whether "retrace" and "tree-backup" are for state values. By default they are for action values.
        truncation: Whether episodes are truncated, as well as terminated. Pass False for code with one done flag.
        length: The one length of batch to try. By default it varies.
        tolerance: The error allowed, as a share of the largest number in a batch or its returns. The default suits
            float32. With 0, the batch holds fractions and the answer must be exact.

    Returns:
        An `Agreement`, which says how much was compared and which ranges of numbers were `covered`.

    Example:
        >>> import verify
        >>> def one_step(batch):
        ...     return batch.rewards + batch.discount * batch.next_values * ~batch.terminated
        >>> verify.assert_returns(one_step, "n-step", n=1).kind
        'n-step'
    """
    __tracebackhide__ = True
    if not callable(function):
        raise InputError(f"function: expected a function of a batch, found {described(function)}.")
    chosen = _read_kind(kind, state_values)
    if n is not None and not chosen.windowed:
        raise InputError(f"n: it belongs to n-step, and {kind} has none.")
    if (rho_bar is not None or c_bar is not None) and not chosen.clipped:
        raise InputError(f"{'c_bar' if rho_bar is None else 'rho_bar'}: it belongs to v-trace, and {kind} has none.")
    if lambda_ is None and chosen.windowed:
        lambda_ = 1
    settings = BatchSettings(
        discount=None if discount is None else _read_number(discount, "discount", 1),
        lambda_=None if lambda_ is None else _read_number(lambda_, "lambda_", 1),
        length=None if length is None else whole_number(length, "length", 1, LONGEST_BATCH),
        n=_USUAL_N if n is None else whole_number(n, "n", 1, LARGEST_N),
        rho_bar=_read_clip(rho_bar, "rho_bar"),
        c_bar=_read_clip(c_bar, "c_bar"),
        truncation=bool(truncation),
    )
    return _tested(Tester(function, chosen, float(_read_number(tolerance, "tolerance", _LOOSEST))), settings)


def _read_kind(name: object, state_values: bool) -> Kind:
    if not isinstance(name, str) or name not in KINDS:
        raise InputError(f"kind: {described(name)} is not one of {', '.join(KINDS)}.")
    return with_state_values(KINDS[name]) if state_values and KINDS[name].action_values else KINDS[name]


def _read_number(raw: NumberLike, name: str, most: Fraction | int) -> Fraction:
    value = Fraction(Exact.of(exact_number(raw, name)))
    if not 0 <= value <= most:
        raise InputError(f"{name}: must lie between 0 and {float(most):g}.")
    return value


def _read_clip(raw: NumberLike | None, name: str) -> Fraction | float:
    if isinstance(raw, float | np.floating) and raw == math.inf:
        return math.inf
    return _read_number(1 if raw is None else raw, name, _LARGEST_CLIP)


def _tested(tester: Tester, settings: BatchSettings) -> Agreement:
    """The function must follow one convention on all the probes."""
    __tracebackhide__ = True
    all_probes = _cached_probes(tester.kind, settings)
    passed: dict[Kind, list[BatchTrial]] = {kind: [] for kind in conventions(tester.kind)}
    for probe in all_probes:
        first = tester.trial(probe.batch)
        trials = {kind: _held_against(kind, first) if kind != tester.kind else first for kind in passed}
        if all(trial.wrong.any() for trial in trials.values()):
            raise _mismatch(tester, trials, probe.hint, settings)
        passed = {kind: [*passed[kind], trial] for kind, trial in trials.items() if not trial.wrong.any()}
    kept = next(iter(passed.values()))
    errors, followed = np.concatenate([trial.errors for trial in kept]), tuple(kind.convention for kind in passed)
    return Agreement(tester.kind.name, len(kept), len(errors), float(errors.max()), followed, _coverage(kept))


def _held_against(kind: Kind, trial: BatchTrial) -> BatchTrial:
    return replace(trial, expected=exact_returns(kind, trial.batch))


def _mismatch(tester: Tester, failures: Mapping[Kind, BatchTrial], hint: str, settings: BatchSettings) -> Mismatch:
    """The failure is explained in the convention in which the function has most numbers right."""
    ordinary = [probe.batch for probe in _cached_probes(tester.kind, settings) if not probe.hint]
    sample = list(tester.trials_that_run(ordinary[:: max(1, len(ordinary) // _BATCHES_TO_EXPLAIN)]))
    others = {kind: [_held_against(kind, trial) for trial in sample] for kind in failures}
    kind = min(others, key=lambda kind: sum(trial.wrong.sum() for trial in others[kind]))
    failure = failures[kind] if settings.length else replace(tester, kind=kind).shortened(failures[kind])
    message = explanation(kind, failure, others[kind], hint)
    mismatch = Mismatch(message, step=last_wrong_step(failure), quantity=kind.name)
    mismatch.batch = in_floats(failure.batch)  # type: ignore[attr-defined]
    return mismatch


def _coverage(trials: Sequence[BatchTrial]) -> CoveredRanges:
    coverage = CoveredRanges()
    for trial in trials:
        batch = in_floats(trial.batch)
        numbers = {"ratio": batch.ratios, "reward": batch.rewards, "value": batch.values, "TD error": td_errors(batch)}
        coverage.include(numbers | {"result": trial.expected}, int(steps_left(batch).max()))
    return coverage
