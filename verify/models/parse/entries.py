"""Turns entries of any kind (text, or numbers of Python, NumPy or SymPy) into arrays of exact numbers.

It also has the tests by which the other readers tell containers apart, and the helpers for their messages.
"""

import numbers
from collections.abc import Callable, Iterator, KeysView, Mapping, Sequence, ValuesView
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
from flint import fmpq, fmpz

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import ONE, ZERO, Mask, Numbers, filled, vector
from theorems.linalg.numbers.repeats import few_twice, once_each
from verify.models.parse.expressions import Entry, Expression, parse_entry, quoted
from verify.models.parse.floats import Changes, meant
from verify.models.parse.raw import Raw, as_array
from verify.models.parse.rounding import Rounding
from verify.models.parse.tables import Labelled, as_table, from_pandas, is_pandas

Place = Callable[[int], str]
"""Says where the entry at a flat position is, such as "features: state low". Called only for a message."""
_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put a place in front of any complaint about the input."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def first_where(mask: Mask) -> int | None:
    """The first position at which the mask is set, which is the one that a message names."""
    return int(mask.argmax()) if mask.any() else None


def is_list(raw: object) -> bool:
    return isinstance(raw, list | tuple | range) or (isinstance(raw, np.ndarray) and raw.ndim > 0)


def described(raw: object) -> str:
    """A short name for a value, to follow "found" in a message."""
    if raw is None:
        return "nothing"
    if isinstance(raw, bool):
        return str(raw).lower()
    if isinstance(raw, str):
        return quoted(raw)
    if isinstance(raw, float | np.floating):
        return str(raw)
    return "a list" if is_list(raw) else "a mapping" if isinstance(raw, Mapping) else f"a {type(raw).__name__}"


def is_row(raw: object) -> bool:
    """Whether it holds several entries, in order or by name."""
    return is_list(raw) or isinstance(raw, Mapping)


def has_rows(raw: Raw) -> bool:
    """Whether it is a table, with a row as one of its entries."""
    return is_row(raw) and any(is_row(plain(row)) for row in (raw.values() if isinstance(raw, Mapping) else raw))


def is_sparse(raw: object) -> bool:
    return hasattr(raw, "tocoo")


def plain(raw: Raw) -> Raw:
    """Convert a library's container: labelled data to a mapping, and the rest to a NumPy array.

    Anything else is returned unchanged.
    """
    if type(raw) in (str, list, dict, Labelled):
        return raw
    if isinstance(raw, KeysView | ValuesView):
        return list(raw)
    if not is_pandas(raw) and (table := as_table(raw)):
        return table.labelled()
    if is_pandas(raw):
        return from_pandas(raw)
    if hasattr(raw, "toarray"):
        return raw.toarray()
    if (hasattr(raw, "__array__") or hasattr(raw, "shape")) and not isinstance(raw, np.generic):
        array = np.asarray(raw)
        if isinstance(raw, np.ndarray) and np.any(mask := getattr(raw, "mask", False)):
            array = vector(array.flat).reshape(array.shape)
            array[mask] = None
        return array if array.ndim else array[()]
    return raw


def as_vector(raw: Raw) -> Raw:
    """Convert as `plain` does, and take a table or a sparse matrix with one column for that column."""
    if is_sparse(raw) and 1 in raw.shape:
        return raw.toarray().ravel()
    raw = plain(raw)
    return (raw.only_column or raw) if isinstance(raw, Labelled) else raw


def truths(column: Raw, place: Place) -> Mask:
    """Read a column of booleans, which may be written as true, yes, on or 1, and their opposites."""
    column = as_array(column)
    if column.dtype == bool or set(map(type, few_twice(column))) <= {bool, np.bool_}:
        return column.astype(bool)
    found = [_TRUTH.get(str(entry).lower().removesuffix(".0")) for entry in column]
    if None in found:
        row = found.index(None)
        raise InputError(f"{place(row)}: expected true or false, found {described(column[row])}.")
    return np.array(found, dtype=bool)


def one_number(raw: Raw) -> Entry:
    """Read any entry but a float. Floats are read by `meant`, together with the others of their array."""
    if isinstance(raw, str):
        return parse_entry(str(raw))
    if isinstance(raw, fmpq | Expression):
        return raw
    if isinstance(raw, numbers.Rational | fmpz) and not isinstance(raw, bool):
        return fmpq(int(raw.numerator), int(raw.denominator))
    # SymPy's floats and expressions print as text that the parser reads or refuses.
    if isinstance(raw, Decimal) or hasattr(raw, "free_symbols"):
        return parse_entry(str(raw))
    if isinstance(raw, np.bool_):
        return ONE if raw else ZERO
    raise InputError(f"expected a number, found {described(raw)}.")


@dataclass
class EntryReader:
    """Reads the numbers of one model, and remembers what it saw and what it changed."""

    rescale: bool = False
    exact_features: bool = False
    maybe_saved: bool = False
    """Whether the document has the keys that `Model.save` always writes."""
    changes: Changes = field(default_factory=Changes)
    expressions: set[Expression] = field(default_factory=set)
    feature_rounding: Rounding | None = None
    feature_names: Sequence[str] | None = None

    def numbers(self, raw: Sequence[Raw] | Numbers, place: Place) -> Numbers:
        """Read a flat list of entries. Equal entries share one object, which later steps use to save work."""
        if not len(raw):
            return filled(0)
        key = place(0).partition(":")[0]
        try:
            return once_each(lambda entries: self._numbers(entries, key), as_array(raw))
        except InputError:
            # Read them again one at a time, to find the place of the fault.
            for position, entry in enumerate(raw):
                with located(place(position)):
                    self._numbers([entry], "")
            raise

    def _numbers(self, raw: Sequence[Raw] | Numbers, key: str) -> Numbers:
        if isinstance(raw, np.ndarray) and raw.ndim == 1 and raw.dtype.kind in "fiub":
            if raw.dtype.kind == "f":
                return meant(raw, key, self.changes)
            values, positions = np.unique(raw, return_inverse=True)
            return vector(fmpq(int(value)) for value in values)[positions]
        kinds = set(map(type, raw))
        if len(kinds) > 1:
            entries, result = vector(raw), filled(len(raw))
            for kind in sorted(kinds, key=str):
                chosen = np.fromiter((type(entry) is kind for entry in raw), dtype=bool)
                result[chosen] = self._numbers(entries[chosen], key)
            return result
        kind = kinds.pop()
        if issubclass(kind, float | np.floating):
            return meant(np.array(raw, dtype=kind), key, self.changes)
        if kind is int or issubclass(kind, str):
            parsed = {entry: one_number(entry) for entry in set(raw)}
            self.expressions.update(entry for entry in parsed.values() if type(entry) is Expression)
            return vector(map(parsed.__getitem__, raw))
        result = vector(map(one_number, raw))
        self.expressions.update(entry for entry in result if type(entry) is Expression)
        return result
