"""Reads policies and chains, which are tables of probabilities with a row for each state."""

from collections.abc import Callable, Mapping

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import ONE, Indices, Mask, vector
from verify.models.parse.entries import EntryReader, Place, described, is_list, is_row, is_sparse, located, plain
from verify.models.parse.probabilities import read_probabilities
from verify.models.parse.raw import Document, Raw
from verify.models.parse.shapes import Names, Triples, as_name, raw_triples, required, suggestion, triples_of_rows
from verify.models.parse.spec import DEFAULT_TARGET
from verify.models.parse.tables import Labelled
from verify.support import limits


def read_targets(document: Document, key: str, read: Callable[[Raw, str], Triples]) -> dict[str, Triples]:
    """Read the one target under `key`, or the several under `targets`, by name."""
    if "targets" not in document:
        return {
            DEFAULT_TARGET: read(required(document, key, "Give what is to be evaluated, or several `targets`."), key)
        }
    if key in document:
        raise InputError(f"`{key}` and `targets` are both given. Keep one.")
    named = document["targets"]
    if not isinstance(named, Mapping) or not named:
        raise InputError(f"targets: expected a mapping from names to policies, found {described(named)}.")
    limits.require_at_most(limits.TARGETS, len(named), "targets")
    return {as_name(name): read(raw, f"targets: {name}") for name, raw in named.items()}


def read_matrix(raw: Raw, key: str, states: Names, reader: EntryReader) -> Triples:
    """Read a square table of any numbers."""
    table = raw_triples(raw, key, states, states, blank_rows=False)
    values = reader.numbers(table.values, _place(table, key, states, states))
    return Triples(table.rows, table.columns, values).without_zeros()


def read_chain(raw: Raw, key: str, states: Names, reader: EntryReader) -> Triples:
    """Read a square table of probabilities. A row that is blank throughout is left out."""
    table = raw_triples(raw, key, states, states, blank_rows=True)
    return _stochastic(table.select(~_in_blank_rows(table)), key, states, states, reader)


def read_policy(raw: Raw, key: str, states: Names, actions: Names, available: Indices, reader: EntryReader) -> Triples:
    """Read a policy in any of its forms.

    `available` holds state * len(actions) + action for each pair that has transitions.
    """
    rows, columns = np.divmod(available, len(actions))
    counts = np.bincount(rows, minlength=len(states))
    if isinstance(raw, str) and raw == "uniform":
        shares = vector(ONE / max(count, 1) for count in range(counts.max() + 1))
        return Triples(rows, columns, shares[counts[rows]])
    with located(key):
        raw = raw if is_sparse(raw) else plain(raw)
    if is_sparse(raw) or (isinstance(raw, np.ndarray) and raw.ndim == 2):
        table = raw_triples(raw, key, states, actions, blank_rows=True)
    else:
        table = triples_of_rows(_policy_rows(raw, key, states, actions, available), key, states, actions)
    # Neither what a policy says about an end state, nor a blank for an action that a state lacks, is ever used.
    lacking = table.blanks & ~np.isin(table.rows * len(actions) + table.columns, available)
    unused = (counts[table.rows] == 0) | lacking | _in_blank_rows(table)
    return _stochastic(table.select(~unused), key, states, actions, reader)


def _in_blank_rows(table: Triples) -> Mask:
    return ~np.isin(table.rows, table.rows[~table.blanks]) if table.blanks.any() else table.blanks


def _place(table: Triples, key: str, rows: Names, columns: Names) -> Place:
    return lambda at: f"{key}: {rows.at(table.rows[at])}, {columns.at(table.columns[at])}"


def _stochastic(table: Triples, key: str, rows: Names, columns: Names, reader: EntryReader) -> Triples:
    place = _place(table, key, rows, columns)
    values = read_probabilities(
        reader, table.values, table.rows, len(columns), place, lambda row: f"{key}: {rows.at(row)}"
    )
    return Triples(table.rows, table.columns, values).without_zeros()


def _policy_rows(raw: Raw, key: str, states: Names, actions: Names, available: Indices) -> list[Raw]:
    """Expand the short forms: one action or one mapping for all states, and an action or `uniform` for one state."""
    if isinstance(raw, str) and raw == "optimal" and raw not in actions.positions:
        raise InputError(
            f"{key}: an optimal policy is solved for only by `from_arrays`, `from_gymnasium` and `Model.replace`. "
            "Give its actions."
        )
    with located(key):
        raw = states.without_count(actions.without_lone_column(raw))
        everywhere = not is_row(raw) or _is_one_row(raw, states, actions)
        if not everywhere:
            _require_rows_for_states(raw, key, states, actions)
        given = [raw] * len(states) if everywhere else states.row(raw, default={})
    if set(map(type, given)) == {list}:
        return list(given)
    rows: list[Raw] = [{} if row is None else plain(row) for row in given]
    for state, row in enumerate(rows):
        if isinstance(row, str) and row == "uniform" and row not in actions.positions:
            first, last = np.searchsorted(available, [state * len(actions), (state + 1) * len(actions)])
            rows[state] = {
                actions.labels[pair % len(actions)]: ONE / int(last - first) for pair in available[first:last]
            }
        elif not is_row(row):
            if isinstance(row, str) and row not in actions.positions and (hint := suggestion(row, ["uniform"])):
                raise InputError(f"{key}: {described(row)} is not a policy or an action.{hint}")
            with located(f"{key}: {states.at(state)}"):
                rows[state] = {actions.labels[actions.index(row)]: "1"}
    return rows


def _is_one_row(raw: Raw, states: Names, actions: Names) -> bool:
    """Whether this is one mapping from the names of actions, for all states."""
    if isinstance(raw, Labelled) and raw.kind:
        return raw.kind == "action"
    if not (isinstance(raw, Mapping) and raw and not actions.numbered and set(raw) <= set(actions.labels)):
        return False
    if any(states.find(name) is None for name in raw) or not (states.numbered or set(raw) <= set(states.labels)):
        return True
    if not all(is_row(plain(entry)) or entry in ("uniform", *actions.labels) for entry in raw.values()):
        raise InputError("its keys name both states and actions. Write a row, or an action's name, for each state.")
    return False


def _require_rows_for_states(raw: Raw, key: str, states: Names, actions: Names) -> None:
    """Refuse a policy that could be read in two ways, or that looks like several named policies."""
    if isinstance(raw, Mapping):
        if key == "target" and raw and all(names.find(name) is None for name in raw for names in (states, actions)):
            raise InputError(
                "its keys name neither states nor actions. List the names under `states`; several named policies go "
                "under `targets`."
            )
    elif is_list(raw) and len(raw) == len(actions) > 1 and not any(is_row(plain(entry)) for entry in raw):
        texts = sorted(map(str, raw))
        if (
            len(raw) != len(states)
            or texts == ["0"] * (len(raw) - 1) + ["1"]
            or any("." in text or "/" in text for text in texts)
        ):
            raise InputError(
                "a flat list could be one row of probabilities or one action for each state. "
                "Write a row for each state, such as [[0, 1], [0, 1]]."
            )
