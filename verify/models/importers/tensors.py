"""Reads arrays over states, actions and next states, in any container, as one entry for each possible transition."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Indices, Mask, filled, vector
from verify.models.parse.entries import as_vector, described, is_list, is_row, is_sparse, located, plain
from verify.models.parse.expressions import parse_entry
from verify.models.parse.raw import Document, Raw, RawArray
from verify.models.parse.shapes import Names, value_of_name
from verify.support import limits

AXES = {"SAS": (0, 1, 2), "ASS": (1, 0, 2), "SSA": (0, 2, 1)}
"""Where the state, the action and the next state stand in each layout."""


@dataclass(frozen=True, eq=False)
class TransitionArrays:
    """The transitions that have a probability. `layout` or `pairs` says how the user's arrays hold them."""

    states: Names
    actions: Names
    layout: str
    pairs: Indices | None
    """In QuantEcon's state-action form, state * len(actions) + action for each row of the arrays."""
    state: Indices
    action: Indices
    next: Indices
    probability: RawArray

    @classmethod
    def in_layout(cls, raw: Raw, layout: str, names: Document) -> "TransitionArrays":
        with located("transitions"):
            shape = _three_way_shape(raw, layout)
        axes = AXES[layout]
        states, actions = read_names("state", names, shape[axes[0]]), read_names("action", names, shape[axes[1]])
        with located("transitions"):
            if None not in (shape[axes[2]], shape[axes[0]]) and shape[axes[2]] != len(states):
                raise InputError(f"shape {shape} does not fit the layout {layout}, whose two S must be equal.")
            return cls._present(states, actions, layout, None, *_three_way(raw, layout, states, actions, default=0))

    @classmethod
    def of_pairs(cls, raw: Raw, pair_states: Raw, pair_actions: Raw, names: Document) -> "TransitionArrays":
        with located("transitions"):
            if len(shape := shape_of(raw)) != 2 or shape[0] is None:
                raise InputError(
                    "with `s_indices` and `a_indices`, give a row for each pair and a column for each state."
                )
        states, rows = read_names("state", names, shape[1]), Names.read("pair", None, shape[0])
        state = _indices(pair_states, "s_indices", rows, states)
        actions = read_names("action", names, None if "actions" in names else limits.ACTIONS)
        action = _indices(pair_actions, "a_indices", rows, actions)
        if "actions" not in names:
            actions = Names.read("action", None, int(action.max()) + 1)
        pairs = state * len(actions) + action
        if len(np.unique(pairs)) < len(pairs):
            raise InputError("s_indices, a_indices: a pair is repeated. List each once.")
        with located("transitions"):
            (row, following), values = _entries(raw, [rows, states], default=0)
        return cls._present(states, actions, "SAS", pairs, (state[row], action[row], following), values)

    @classmethod
    def _present(
        cls,
        states: Names,
        actions: Names,
        layout: str,
        pairs: Indices | None,
        where: Sequence[Indices],
        values: RawArray,
    ) -> "TransitionArrays":
        """The transitions, without the rows that are None throughout. Each of those is an action that a state lacks."""
        moves = cls(states, actions, layout, pairs, where[0], where[1], where[2], values)
        if values.dtype != object:
            return moves
        blank = np.array([entry is None for entry in values], dtype=bool)
        return moves.select(np.bincount(moves.pair, weights=blank)[moves.pair] < len(states))

    @property
    def pair(self) -> Indices:
        return self.state * len(self.actions) + self.action

    @property
    def places(self) -> Indices:
        """A number for each transition that sorts it by state, action and next state."""
        return self.pair * len(self.states) + self.next

    def at(self, position: int) -> str:
        return f"{self.states.at(self.state[position])}, {self.actions.at(self.action[position])}"

    def select(self, chosen: Mask | Indices) -> "TransitionArrays":
        keys = ("state", "action", "next", "probability")
        return replace(self, **{key: getattr(self, key)[chosen] for key in keys})

    def with_loops(self, states: Indices) -> "TransitionArrays":
        """With a transition from each of these states to itself, for every action."""
        state, action = np.repeat(states, len(self.actions)), np.tile(np.arange(len(self.actions)), len(states))
        return replace(
            self,
            state=np.append(self.state, state),
            action=np.append(self.action, action),
            next=np.append(self.next, state),
            probability=np.append(self.probability, np.ones(len(state), dtype=self.probability.dtype)),
        )

    def axes_of(self, raw: Raw) -> tuple[Raw, int]:
        """An array, and whether it has one entry for all (0), or one for each state (1), pair (2) or transition (3)."""
        if _is_sparse_stack(raw):
            return raw, 3
        if not is_sparse(raw):
            raw = self.actions.without_lone_column(plain(raw))
        elif 1 in raw.shape and raw.shape != (len(self.states), len(self.actions)):
            raw = as_vector(raw)
        shape = shape_of(raw)
        if len(shape) == 2 and self.pairs is not None and shape == (len(self.pairs), len(self.states)):
            return raw, 3
        if is_sparse(raw) and len(shape) == 2 and shape != (len(self.states), len(self.actions)):
            return raw, 3
        return raw, len(shape)

    def entries_of(self, raw: Raw, axes: int, default: Raw = None) -> RawArray:
        """The array's entry for each transition. `default` is for what a mapping leaves out."""
        if axes == 0:
            return filled(len(self.state), raw)
        if axes < 3:
            return dense(raw, [self.states, self.actions][:axes], default)[(self.state, self.action)[:axes]]
        if self.pairs is None:
            (state, action, following), values = _three_way(raw, self.layout, self.states, self.actions, default)
            pair = state * len(self.actions) + action
        else:
            (row, following), values = _entries(raw, [Names.read("pair", None, len(self.pairs)), self.states], default)
            pair = self.pairs[row]
        return _gathered(values, pair * len(self.states) + following, self.places)

    def entries_by_pair(self, raw: Raw) -> RawArray:
        assert self.pairs is not None
        return _gathered(dense(as_vector(raw), [Names.read("pair", None, len(self.pairs))], 0), self.pairs, self.pair)


def read_names(kind: str, given: Document, count: int | None) -> Names:
    """Read the names of the states or actions of arrays. No name may look like another's index."""
    if count is None and f"{kind}s" not in given:
        raise InputError(f"`{kind}s` is missing. Labelled arrays need it: give the names in order, or their count.")
    names = Names.read(kind, given.get(f"{kind}s"), count or 0)
    values = () if names.by_position else enumerate(map(value_of_name, names.labels))
    if any(value is not None and value >= 0 and value == int(value) and value != at for at, value in values):
        raise InputError(f"{kind}s: a name that is a number could be taken for an index. Use words, or no names.")
    if count is not None and len(names) != count:
        raise InputError(f"{kind}s: there are {len(names)} names, but the transitions have {count} {kind}s.")
    return names


def shape_of(raw: Raw) -> tuple[Raw, ...]:
    """The length of each axis, going by the first entries that are given. That of a mapping is None."""
    if is_sparse(raw) or (isinstance(raw := plain(raw), np.ndarray) and raw.dtype != object):
        return tuple(raw.shape)
    if not is_row(raw):
        return ()
    inner: tuple[Raw, ...] = ()
    for part in raw.values() if isinstance(raw, Mapping) else raw:
        inner = max(inner, shape_of(part), key=len)
        if part is not None and not (is_list(part) and all(entry is None for entry in part)):
            break
    return (len(raw) if is_list(raw) or getattr(raw, "counted", False) else None, *inner)


def dense(raw: Raw, axes: Sequence[Names], default: Raw) -> RawArray:
    """A full array, in the order of the names.

    It is built part by part, since NumPy's own conversion would turn a float32 beside a float into float64.
    """
    raw, shape = plain(raw), tuple(map(len, axes))
    if raw is None:
        return filled(shape, None)
    if isinstance(raw, np.ndarray) and raw.dtype != object:
        if raw.shape != shape:
            raise InputError(
                f"expected shape {shape}, for {' and '.join(f'{axis.kind}s' for axis in axes)}, not {raw.shape}."
            )
        return raw
    if len(axes) == 1:
        return vector(axes[0].row(raw, default))
    parts = []
    for position, part in enumerate(axes[0].row(raw, None if default is None else {})):
        with located(axes[0].at(position)):
            parts.append(dense(part, axes[1:], default))
    if len({part.dtype for part in parts}) > 1:
        parts = [vector(part.flat).reshape(part.shape) for part in parts]
    return np.stack(parts)


def is_not_zero(entry: Raw) -> bool:
    if is_row(entry):
        raise InputError(f"expected a number, found {described(entry)}.")
    return bool(parse_entry(entry) if isinstance(entry, str) else entry != 0)


def _is_sparse_stack(raw: Raw) -> bool:
    return is_list(raw) and len(raw) > 0 and all(is_sparse(part) and part.ndim == 2 for part in raw)


def _three_way_shape(raw: Raw, layout: str) -> tuple[Raw, ...]:
    shape = shape_of(raw)
    if is_sparse(raw) and len(shape) == 2:
        rows, states = shape
        if layout == "SSA" or rows % states:
            raise InputError("one sparse matrix must have S·A rows and S columns, in the layout SAS or ASS.")
        return (states, rows // states, states) if layout == "SAS" else (rows // states, states, states)
    if len(shape) != 3:
        raise InputError(
            f"expected three axes, in the layout {layout}. A row for each pair needs `s_indices` and `a_indices`, and "
            "a table with a row for each transition goes to `from_dict`."
        )
    return shape


def _three_way(
    raw: Raw, layout: str, states: Names, actions: Names, default: Raw
) -> tuple[Sequence[Indices], RawArray]:
    """The entries that are not 0, by state, action and next state."""
    axes = [(states, actions, states)[AXES[layout].index(axis)] for axis in range(3)]
    shape = tuple(map(len, axes))
    where: Sequence[Indices]
    if _is_sparse_stack(raw) or (is_sparse(raw) and raw.ndim == 2):
        from scipy.sparse import vstack

        if _three_way_shape(raw, layout) != shape or (is_list(raw) and len({part.shape for part in raw}) > 1):
            raise InputError(f"the sparse matrices do not make up the shape {shape}, in the layout {layout}.")
        (rows, columns), values = _sparse_entries(vstack(list(raw)) if is_list(raw) else raw)
        where = (*np.divmod(rows, shape[1]), columns)
    else:
        where, values = _entries(raw, axes, default)
    return tuple(where[axis] for axis in AXES[layout]), values


def _entries(raw: Raw, axes: Sequence[Names], default: Raw) -> tuple[Sequence[Indices], RawArray]:
    if is_sparse(raw) and raw.shape == tuple(map(len, axes)):
        return _sparse_entries(raw)
    array = dense(raw, axes, default)
    is_numeric = array.dtype.kind in "fiub"
    where = np.nonzero(array if is_numeric else np.asarray(np.frompyfunc(is_not_zero, 1, 1)(array), dtype=bool))
    return where, array[where]


def _sparse_entries(matrix: Raw) -> tuple[Sequence[Indices], RawArray]:
    table = matrix.tocoo(copy=True)
    table.sum_duplicates()
    table.eliminate_zeros()
    return [axis.astype(np.int64) for axis in table.coords], table.data


def _gathered(values: RawArray, places: Indices, wanted: Indices) -> RawArray:
    """The values at the wanted places, and 0 where there is none."""
    result = np.zeros(len(wanted), dtype=values.dtype if values.dtype.kind in "fiub" else object)
    order, given = np.argsort(places), np.isin(wanted, places)
    result[given] = values[order[np.searchsorted(places[order], wanted[given])]]
    return result


def _indices(raw: Raw, key: str, rows: Names, names: Names) -> Indices:
    with located(key):
        listed = rows.row(raw)
    return names.indices(listed, lambda _: key)
