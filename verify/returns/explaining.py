"""The message of a failure: the step, both numbers, the batch, and the known mistake that fits best."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from theorems.linalg.numbers.arrays import Mask, Number
from verify.returns.batch import PER_STEP, in_floats
from verify.returns.comparing import BatchTrial
from verify.returns.definitions import Kind
from verify.returns.mistakes import mistakes
from verify.returns.recursion import correct_loop, run
from verify.simulation.oracle.outcomes import ONLY_CONVENTION, ROUNDING
from verify.support.text import counted, paragraph, table

_MOST_ROWS = 12
_FLOAT_NOISE = 1e-9
_CHANCE_AGREEMENTS = 0.05
"""Of the numbers that a mistake makes wrong, the share that a second mistake may put right again by chance."""


class _Diagnosis(NamedTuple):
    """`complete` says that the mistake gives every number that the function returned."""

    mistake: str
    complete: bool


def last_wrong_step(failure: BatchTrial) -> int:
    """Returns are computed backwards, so the last wrong step is the cause of those before it."""
    return int(np.flatnonzero(failure.wrong)[-1])


def explanation(kind: Kind, failure: BatchTrial, others: Sequence[BatchTrial], hint: str) -> str:
    """`others` are trials on other batches, and `hint` is that of the probe that failed."""
    batch, step = failure.batch, last_wrong_step(failure)
    where = f"a batch of {counted(len(batch), 'step')}"
    if not failure.well_shaped:
        return f"{kind.name}: expected one number for each step of {where}, and got shape {failure.returned.shape}"
    returned, expected = _shown(failure.returned[step]), _shown(failure.expected[step])
    others = [trial for trial in others if trial.well_shaped]
    remarks = _causes(kind, failure, others, hint) + _without_truncation(kind, failure, others)
    if kind.convention != ONLY_CONVENTION:
        remarks.append(("assuming", f"the convention {kind.convention}"))
    lines = [
        f"{kind.name} is wrong at index {step} of {where}",
        f"  returned  {returned}",
        f"  expected  {failure.expected[step] if returned == expected else expected}",
        *(paragraph(text, f"  {label:10}") for label, text in remarks),
        f"  given     {', '.join(f'{name}={_shown(getattr(batch, name))}' for name in _settings(kind))}",
        "",
        _rows(kind, failure, step),
    ]
    return "\n".join(lines)


def _settings(kind: Kind) -> list[str]:
    if kind.windowed:
        return ["discount", "lambda_", "n"]
    return ["discount", "lambda_", "rho_bar", "c_bar"] if kind.clipped else ["discount", "lambda_"]


def _rows(kind: Kind, failure: BatchTrial, step: int) -> str:
    names = PER_STEP if kind.off_policy else PER_STEP[:-1]
    columns = [*(getattr(failure.batch, name) for name in names), failure.returned, failure.expected]
    # A return depends on the steps after it.
    first = max(0, min(step - 1, len(failure.batch) - _MOST_ROWS))
    steps = range(len(failure.batch))[first : first + _MOST_ROWS]
    rows = [[f"{'>' if row == step else ' '} {row}", *(_shown(column[row]) for column in columns)] for row in steps]
    return table([["", *names, "returned", "expected"], *rows], indent="  ")


def _shown(value: Number) -> str:
    return str(value) if isinstance(value, np.bool_) else f"{float(value):.8g}"


def _causes(kind: Kind, failure: BatchTrial, others: Sequence[BatchTrial], hint: str) -> list[tuple[str, str]]:
    """Remarks on what may have caused the failure, each with its label."""
    notes = [("note", hint)] if hint else []
    if all(np.all(trial.errors < ROUNDING) for trial in [failure, *others]):
        return [*notes, ("note", "every difference is small, and may be rounding. If so, raise `tolerance`.")]
    diagnosis = _diagnosis(kind, failure, others)
    if diagnosis is None:
        return notes
    if diagnosis.complete:
        return [("mistake", f"{diagnosis.mistake}.")]
    return [("perhaps", f"{diagnosis.mistake}. That gives this number, but not all that the function returns."), *notes]


def _without_truncation(kind: Kind, failure: BatchTrial, others: Sequence[BatchTrial]) -> list[tuple[str, str]]:
    """Code with one done flag fails first at a truncation, which must not hide what else is wrong with it."""
    untruncated = [trial for trial in others if not trial.batch.truncated.any()]
    other_failure = next((trial for trial in untruncated if trial.wrong.any()), None)
    if other_failure is None or not failure.batch.truncated.any():
        return []
    diagnosis = _diagnosis(kind, other_failure, untruncated)
    cause = f": {diagnosis.mistake}" if diagnosis and diagnosis.complete else ""
    return [("also", f"it is wrong where nothing is truncated{cause}. To see that, pass truncation=False.")]


def _diagnosis(kind: Kind, failure: BatchTrial, others: Sequence[BatchTrial]) -> _Diagnosis | None:
    """Of the mistakes that give the wrong number of the failure, the one that gives most of the function's numbers.

    One number can fit by chance. So a mistake is ruled out if it would spoil numbers that the function has right.
    """
    trials, names = [failure, *others], [name for name, _ in mistakes(kind, in_floats(failure.batch))]
    candidates = np.flatnonzero(_fits(kind, failure, range(len(names)))[:, last_wrong_step(failure)]).tolist()
    if not candidates:
        return None
    fits = np.hstack([_fits(kind, trial, candidates) for trial in trials])
    wrong = np.concatenate([trial.wrong for trial in trials])
    explained, spoiled = (fits & wrong).sum(axis=1), (~fits & ~wrong).sum(axis=1)
    plausible = spoiled <= _CHANCE_AGREEMENTS * explained
    if not plausible.any():
        return None
    best = (fits.sum(axis=1) * plausible).argmax()
    return _Diagnosis(names[candidates[best]], bool(fits[best].all()))


def _fits(kind: Kind, trial: BatchTrial, candidates: Sequence[int]) -> Mask:
    """For each candidate among the mistakes and each step, whether it gives what the function returned."""
    batch = in_floats(trial.batch)
    loop, changes = correct_loop(kind, batch), [changes for _, changes in mistakes(kind, batch)]
    mistaken = np.array([run(replace(loop, **changes[candidate]), batch) for candidate in candidates])
    scale = np.maximum(np.abs(mistaken).max(axis=1, keepdims=True), trial.scale)
    return np.abs(mistaken - trial.returned.astype(float)) <= max(trial.tolerance, _FLOAT_NOISE) * scale
