"""Turns a decision process that is held as arrays, in memory or in an .npz file, into a document."""

import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Mask, vector
from verify.models.importers.shorthands import spelled_out
from verify.models.importers.tensors import AXES, TransitionArrays, is_not_zero
from verify.models.parse.entries import described, first_where, is_row, located, plain, truths
from verify.models.parse.raw import Document, Raw, RawArray
from verify.models.parse.shapes import Names
from verify.support import limits

_LAYOUT_ADVICE = (
    'Give "SAS" for (S, A, S′) as in QuantEcon, "ASS" for (A, S, S′) as in pymdptoolbox, or "SSA" for (S, S′, A). '
    "It is never guessed: with as many actions as states, a wrong guess would be silent."
)
_END_ADVICE = 'reward_on="visiting" if the end state pays its own in one last step, or "leaving" if it pays nothing.'
_REWARD_ADVICE = f'Give reward_on="entering" if each step pays the reward of the state that it enters, {_END_ADVICE}'


def document_from_arrays(arrays: Document) -> dict[str, Raw]:
    """The arguments of `from_arrays` that describe transitions are read here; the others are keys of model files."""
    rest = {key: value for key, value in arrays.items() if value is not None}
    moves = _moves(rest)
    states, reward_on = moves.states, rest.pop("reward_on", None)
    if reward_on is not None and not (isinstance(reward_on, str) and reward_on in ("entering", "visiting", "leaving")):
        raise InputError(f"reward_on: {described(reward_on)} is not understood. {_REWARD_ADVICE}")
    with located("terminal"):
        terminal, terminal_axes = moves.axes_of(_listed(rest.pop("terminal", [])))
        ends = _end_states(terminal if terminal_axes < 2 else [], states)
    # An end state's reward may be given though its row is not.
    moves = moves.with_loops(np.setdiff1d(np.flatnonzero(ends), moves.state))
    columns = {"probability": moves.probability, "reward": _rewards(rest.pop("rewards", 0), moves, ends, reward_on)}
    columns["terminal"] = ends[moves.state if reward_on == "visiting" else moves.next]
    if terminal_axes >= 2:
        columns["terminal"] = _marks(terminal, "terminal", moves)
    if "truncated" in rest:
        columns["truncated"] = _marks(rest.pop("truncated"), "truncated", moves)
    with located("discount"):
        discount, axes = moves.axes_of(rest.get("discount"))
        if axes >= 2:
            columns["discount"] = _discounts(moves.entries_of(discount, axes), columns["terminal"], moves)
            del rest["discount"]
    if reward_on == "visiting" and isinstance(rest.get("start"), str) and rest["start"] == "uniform":
        rest["start"] = {states.labels[state]: f"1/{(~ends).sum()}" for state in np.flatnonzero(~ends).tolist()}
    rest["transitions"] = _rows_kept(columns, moves, ~ends[moves.state] | (reward_on == "visiting"))
    rest = {"states": len(states), "actions": len(moves.actions), **rest}
    return spelled_out(rest, len(states), len(moves.actions))


def _rows_kept(columns: Document, moves: TransitionArrays, kept: Mask) -> dict[str, RawArray]:
    """The columns of `transitions`, in order of state and action, without the actions that are not available."""
    # QuantEcon marks an unavailable action by a reward of −∞, and leaves any numbers in its row.
    kept = kept & ~np.isin(moves.pair, moves.pair[columns["reward"] == -np.inf])
    for key, argument in (("probability", "transitions"), ("reward", "rewards")):
        if (at := first_where(kept & (columns[key] != columns[key]))) is not None:
            raise InputError(f"{argument}: {moves.at(at)}: nan is not a finite number.")
    order = np.flatnonzero(kept)[np.argsort(moves.places[kept], kind="stable")]
    names = {"state": moves.states, "action": moves.actions, "next": moves.states}
    references = {key: named.references(getattr(moves, key)) for key, named in names.items()}
    return {key: column[order] for key, column in {**columns, **references}.items()}


def _moves(rest: dict[str, Raw]) -> TransitionArrays:
    """Take the transitions, and the arguments that say how they are laid out, from `rest`."""
    if "transitions" not in rest:
        raise InputError("`transitions` is missing. Give the probabilities as an array with three axes.")
    raw, layout = rest.pop("transitions"), "".join(filter(str.isalpha, str(rest.pop("layout", "")).upper()))
    if "s_indices" in rest or "a_indices" in rest:
        if "s_indices" not in rest or "a_indices" not in rest or layout not in ("", "SAS"):
            raise InputError("a row for each pair needs both `s_indices` and `a_indices`, and no `layout`.")
        return TransitionArrays.of_pairs(raw, rest.pop("s_indices"), rest.pop("a_indices"), rest)
    if layout not in AXES:
        raise InputError(f"`layout` is {'not understood' if layout else 'missing'}. {_LAYOUT_ADVICE}")
    return TransitionArrays.in_layout(raw, layout, rest)


def _listed(raw: Raw) -> Raw:
    return list(raw) if isinstance(raw, set | frozenset) else raw


def _end_states(raw: Raw, states: Names) -> Mask:
    """Read a list of the end states, or a mark for each state."""
    raw = plain(raw)
    listed = list(raw.values() if isinstance(raw, Mapping) else raw) if is_row(raw) else [raw]
    if listed and all(isinstance(entry, bool | np.bool_) for entry in listed):
        return np.array(states.row(raw, default=False), dtype=bool)
    if isinstance(raw, Mapping) and not getattr(raw, "counted", False):
        raise InputError("with a label on each entry, the entries must be booleans. Or give a plain list of states.")
    if len(listed) == len(states) > 1 and {str(entry).removesuffix(".0") for entry in listed} <= {"0", "1"}:
        # As a list of states, that would repeat one; or, of two states, name both.
        if len(states) == 2 and listed[0] != listed[1]:
            raise InputError("0 and 1 could be states or marks. Give one boolean for each state.")
        return truths(listed, str)
    indices = [states.index(entry) for entry in listed]
    if len(set(indices)) < len(indices):
        raise InputError("a state is repeated. List each end state once, or give one boolean for each state.")
    return np.isin(np.arange(len(states)), indices)


def _marks(raw: Raw, key: str, moves: TransitionArrays) -> Mask:
    """Read a boolean for each state and action, or for each transition."""
    with located(key):
        raw, axes = moves.axes_of(raw)
        if axes < 2:
            raise InputError("give a boolean for each state and action, or for each transition.")
        entries = moves.entries_of(raw, axes, default=False)
    return truths(entries, lambda at: f"{key}: {moves.at(at)}")


def _discounts(entries: RawArray, terminal: Mask, moves: TransitionArrays) -> RawArray:
    discounts = vector(entries)
    if (at := first_where(~terminal & np.array([entry is None for entry in discounts]))) is not None:
        raise InputError(f"{moves.at(at)}: has no value.")
    discounts[terminal] = None
    return discounts


def _rewards(raw: Raw, moves: TransitionArrays, ends: Mask, reward_on: str | None) -> RawArray:
    """The reward of each transition."""
    with located("rewards"):
        raw, axes = moves.axes_of(raw)
        by_pair = axes == 1 and moves.pairs is not None
        if reward_on == "entering":
            if axes > 1 or by_pair:
                raise InputError('reward_on="entering" needs one reward for each state.')
            return replace(moves, state=moves.next).entries_of(raw, axes, default=0)
        rewards = moves.entries_by_pair(raw) if by_pair else moves.entries_of(raw, axes, default=0)
        if axes and reward_on is None:
            _require_unpaid_ends(rewards, moves, ends, axes, by_state=axes == 1 and not by_pair)
        blank = np.array([entry is None for entry in rewards], dtype=bool) if rewards.dtype == object else False
        if (at := first_where(blank & ~ends[moves.state])) is not None:
            raise InputError(f"{moves.at(at)}: has no value, but the transition can happen.")
    return rewards


def _require_unpaid_ends(rewards: RawArray, moves: TransitionArrays, ends: Mask, axes: int, by_state: bool) -> None:
    """Refuse a reward in an end state, since conventions differ on whether it is paid."""
    for at in np.flatnonzero(ends[moves.state]).tolist():
        reward, state = rewards[at], moves.state[at]
        if reward is None or reward != reward or reward == -np.inf or not is_not_zero(reward):
            continue
        # By transition, an end state's loop often just repeats what is paid on entering it.
        if axes == 3 and (rewards[~ends[moves.state] & (moves.next == state)] == reward).any():
            continue
        raise InputError(
            f"the end {moves.states.at(state)} has the reward {reward}, and conventions differ on whether it is paid. "
            + (_REWARD_ADVICE if by_state else f"Give {_END_ADVICE}")
        )


def read_npz(path: Path, other_keys: Document) -> dict[str, Raw]:
    try:
        with zipfile.ZipFile(path) as archive:
            limits.require_at_most(
                4 * limits.FILE_BYTES, sum(member.file_size for member in archive.infolist()), "unpacked size in bytes"
            )
        with np.load(path, allow_pickle=False) as stored:
            arrays = {key: np.asarray(stored[key]) for key in stored.files}
    except InputError:
        raise
    except (OSError, ValueError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error) as error:
        advice = " Save arrays of numbers or text: Python objects need pickle, which is never loaded."
        hint = advice if "pickle" in str(error) else ""
        raise InputError(f"cannot be read as an .npz file: {error}.{hint}") from None
    values = {key: array.tolist() if array.dtype.kind == "U" else plain(array) for key, array in arrays.items()}
    values |= other_keys
    # Two chains, or a linear system, have no layout to state and are model keys as they stand.
    return document_from_arrays(values) if "transitions" in values or "layout" in values else values
