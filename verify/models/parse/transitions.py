"""Reads the key `transitions`, which holds a list of rows, a mapping of columns or a table."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, repeat

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Indices, Mask, Numbers, filled, vector
from theorems.linalg.numbers.repeats import distinct
from verify.models.parse.entries import (
    EntryReader,
    Place,
    described,
    first_where,
    is_list,
    located,
    plain,
    truths,
)
from verify.models.parse.expressions import quoted
from verify.models.parse.probabilities import read_probabilities
from verify.models.parse.raw import Document, Raw, as_array, blanks_in
from verify.models.parse.shapes import Names, as_name, require_known_keys, value_of_name
from verify.models.parse.tables import HeadedTable, as_table
from verify.support import limits

TRANSITION_KEYS = ("state", "action", "next", "probability", "reward", "discount", "terminal", "truncated")
NO_STATE = -1


@dataclass(frozen=True, eq=False)
class Transitions:
    """The rows of `transitions`, as columns. `discount` is meaningful only where `has_discount`."""

    state: Indices
    action: Indices
    next: Indices
    probability: Numbers
    reward: Numbers
    discount: Numbers
    has_discount: Mask
    terminal: Mask
    truncated: Mask
    """Never set on a terminal row."""


def columns_of(raw: Raw) -> dict[str, Raw]:
    """`transitions` as columns, with None where a row leaves a key out."""
    with located("transitions"):
        table = as_table(raw)
        given = _given_columns(_by_heading(table) if table else raw) if table or isinstance(raw, Mapping) else None
    if given is not None:
        columns = _with_blank_columns(given)
    elif is_list(raw):
        columns = _columns_of_rows(raw)
    else:
        raise InputError(f"transitions: expected a list of rows, found {described(raw)}.")
    if not len(columns["state"]):
        raise InputError("transitions: there must be at least one.")
    limits.require_at_most(limits.EDGES, len(columns["state"]), "transitions")
    return columns


def _with_blank_columns(given: Document) -> dict[str, Raw]:
    for key in ("probability", "reward"):
        if (row := first_where(blanks_in(given.get(key, ())))) is not None:
            raise InputError(f"transitions: row {row + 1}: `{key}` has no value. Fill in every row of that column.")
    blank = filled(len(next(iter(given.values()))), None)
    return {key: as_array(given.get(key, blank)) for key in TRANSITION_KEYS}


def _columns_of_rows(rows: Sequence[Raw]) -> dict[str, Raw]:
    all_dicts = set(map(type, rows)) == {dict}
    used = set().union(*rows) if all_dicts else set(TRANSITION_KEYS)
    # Checking row by row is slow, so it is done only if something may be wrong.
    if not all_dicts or used - set(TRANSITION_KEYS):
        for number, row in enumerate(rows, start=1):
            with located(f"transitions: row {number}"):
                if not isinstance(row, Mapping):
                    raise InputError(f"expected {{state: ..., action: ..., next: ...}}, found {described(row)}.")
                require_known_keys(row, TRANSITION_KEYS)
        rows = list(map(dict, rows))
    blank = filled(len(rows), None)
    columns = {key: vector(map(dict.get, rows, repeat(key))) if key in used else blank for key in TRANSITION_KEYS}
    _refuse_blank_numbers(rows, columns)
    return columns


def _by_heading(table: HeadedTable) -> dict[str, Raw]:
    headings = [str(heading).lower() for heading in table.header]
    for heading, count in Counter(headings).most_common(1):
        if count > 1:
            raise InputError(f"the column `{heading}` is repeated. Keep one.")
    try:
        require_known_keys(headings, TRANSITION_KEYS)
    except InputError as error:
        raise InputError(f"{error} Rename that column, or remove it.") from None
    return dict(zip(headings, table.columns, strict=True))


def _given_columns(raw: Document) -> dict[str, Raw]:
    columns = {key: plain(column) for key, column in raw.items()}
    labelled = {key: column for key, column in columns.items() if isinstance(column, Mapping)}
    if len({tuple(column) for column in labelled.values()}) > 1:
        raise InputError("the columns differ in their index, so their rows may not match. Put them in one DataFrame.")
    columns |= {key: plain(column.values()) for key, column in labelled.items()}
    if not columns or not all(is_list(column) and getattr(column, "ndim", 1) == 1 for column in columns.values()):
        raise InputError("expected a list of rows, or a list for each column, found another mapping.")
    require_known_keys(columns, TRANSITION_KEYS)
    if len({len(column) for column in columns.values()}) > 1:
        raise InputError("the columns differ in length.")
    return columns


def _refuse_blank_numbers(rows: Raw, columns: Document) -> None:
    """`reward:` with nothing after it is an unfinished row, not a request for the default."""
    if sum(map(len, rows)) == sum((~blanks_in(column)).sum() for column in columns.values()):
        return
    for number, row in enumerate(rows, start=1):
        for key in ("probability", "reward"):
            if row.get(key, 0) is None:
                raise InputError(f"transitions: row {number}: `{key}` has no value. Give one, or remove the key.")


def _with_default(column: Raw, default: Raw) -> Raw:
    blanks = blanks_in(column)
    return np.where(blanks, filled(1, default), column) if blanks.any() else column


def names_in(
    kind: str,
    document: Document,
    columns: Sequence[Raw],
    gather: bool,
    count: Callable[[], int] | None = None,
) -> Names:
    """The states or the actions: as listed; else those that a table names; else numbered, up to `count` if given.

    Names are gathered only with `gather`. In rows that a person typed, a misspelt one would become a new state.
    """
    if f"{kind}s" in document:
        return Names.read(kind, document[f"{kind}s"], 0)
    if count and not gather:
        return Names.read(kind, None, count())
    found: dict[Decimal | str, str] = {}
    for text in dict.fromkeys(chain.from_iterable(map(_texts, columns))):
        found.setdefault(text if (value := value_of_name(text)) is None else value, text)
    whole = [int(key) for key in found if not isinstance(key, str) and 0 <= key < 2**62 and key == int(key)]
    if gather and found and (len(whole) < len(found) or sorted(whole) != list(range(len(whole)))):
        return Names(kind, Names.read(kind, list(found.values()), 0).labels, inferred=True)
    return Names.read(kind, None, 1 + max(whole, default=0))


def require_no_stray_state(states: Names, columns: Document, start: Raw) -> None:
    """Among names that were gathered from typed rows, a misspelt one shows as a state that is left and never entered.

    One that is entered and never left is refused later, as a dead end.
    """
    if not states.inferred:
        return
    start = plain(start)
    starts = list(start) if isinstance(start, Mapping) else [start]
    entered = {states.find(name) for name in [*columns["next"], *starts]}
    strays = [name for name in columns["state"] if name is not None and states.find(name) not in entered]
    if strays:
        raise InputError(
            f"transitions: no row leads to the state {quoted(str(strays[0]))}, so it could be misspelt. If it is "
            "meant, list all the names under `states`."
        )


def _texts(column: Raw) -> list[str]:
    if isinstance(column, np.ndarray) and column.dtype != object:
        # `tolist` would widen float32, and so change how it prints.
        column = dict.fromkeys(column if column.dtype.kind == "f" else column.tolist())
    else:
        column = distinct(as_array(column))[0]
    return [as_name(text) for text in dict.fromkeys(str(entry) for entry in column if entry is not None)]


def read_transitions(columns: Document, states: Names, actions: Names, reader: EntryReader) -> Transitions:
    """Resolve the names and read the numbers of the columns that `columns_of` gives."""

    def place(key: str) -> Place:
        return lambda row: f"transitions: row {row + 1}: {key}"

    def require(present: Mask, key: str, advice: str = "") -> None:
        if (row := first_where(~present)) is not None:
            raise InputError(f"transitions: row {row + 1}: `{key}` is missing.{advice}")

    terminal = truths(_with_default(columns["terminal"], False), place("terminal"))
    has_next, has_discount = ~blanks_in(columns["next"]), ~blanks_in(columns["discount"])
    require(~blanks_in(columns["state"]), "state")
    require(~blanks_in(columns["action"]) | (len(actions) == 1), "action")
    require(has_next | terminal, "next", " If the episode ends there, write `terminal: true`.")
    state = states.indices(columns["state"], place("state"))
    action = actions.indices(_with_default(columns["action"], actions.labels[0]), place("action"))
    following = states.indices(_with_default(columns["next"], states.labels[0]), place("next"))
    pairs, rows = np.unique(state * len(actions) + action, return_inverse=True)

    def pair_place(row: int) -> str:
        return f"transitions: {states.at(pairs[row] // len(actions))}, {actions.at(pairs[row] % len(actions))}"

    return Transitions(
        state=state,
        action=action,
        next=np.where(has_next, following, NO_STATE),
        probability=read_probabilities(
            reader, _with_default(columns["probability"], "1"), rows, len(states), place("probability"), pair_place
        ),
        reward=reader.numbers(_with_default(columns["reward"], "0"), place("reward")),
        discount=reader.numbers(_with_default(columns["discount"], "0"), place("discount")),
        has_discount=has_discount,
        terminal=terminal,
        truncated=truths(_with_default(columns["truncated"], False), place("truncated")) & ~terminal,
    )
