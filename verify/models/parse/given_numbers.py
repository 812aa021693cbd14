"""Reading the numbers that a user passes to a function, exactly. Each reader's `name` is that of the argument."""

from typing import SupportsFloat, TypeAlias

import numpy as np

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import Floats, Number, Numbers, to_floats
from theorems.linalg.numbers.repeats import distinct
from verify.models.parse.entries import EntryReader, described, is_list, plain
from verify.models.parse.expressions import Expression
from verify.models.parse.raw import Raw

NumberLike: TypeAlias = str | SupportsFloat
"""A number of Python, NumPy or SymPy, or text such as "1/3"."""


def whole_number(raw: Raw, name: str, least: int, most: int | None = None) -> int:
    """An integer, which may be written as 1e6 or 1_000_000."""
    value = exact_number(raw.replace("_", "") if isinstance(raw, str) else raw, name, in_range=False)
    if value.q != 1 or value < least:
        raise InputError(f"{name}: must be a whole number, at least {least}.")
    if most is not None and value > most:
        raise LimitError(f"{name}: the limit is {most:,}.")
    return int(value.p)


def exact_numbers(raw: Raw, name: str, shape: tuple[int, ...], in_range: bool = True) -> Numbers:
    """A table of this shape. With `in_range`, float64 must be able to hold its entries."""
    table = np.array(plain(raw), dtype=object)
    if table.shape != shape:
        wanted = f"{' × '.join(map(str, shape))} numbers" if shape else "one number"
        found = f"{described(raw)} of {table.size}" if is_list(raw) else described(raw)
        raise InputError(f"{name}: expected {wanted}, found {found}.")
    values = EntryReader().numbers(table.ravel().tolist(), lambda _: name)
    if any(isinstance(value, Expression) for value in values):
        raise InputError(f"{name}: expected a number, not a name.")
    if in_range:
        checked_floats(values, name)
    return values.reshape(shape)


def exact_number(raw: Raw, name: str, in_range: bool = True) -> Number:
    return exact_numbers(raw, name, (), in_range)[()]


def positive_number(raw: Raw, name: str) -> Number:
    if (value := exact_number(raw, name)) <= 0:
        raise InputError(f"{name}: must be positive.")
    return value


def checked_floats(values: Numbers, what: str) -> Floats:
    """The values in float64. They are refused if one would overflow, or underflow to 0."""
    kinds, positions = distinct(values)
    floats = to_floats(kinds)
    if not np.isfinite(floats).all() or kinds[floats == 0].astype(bool).any():
        raise LimitError(f"simulation needs numbers within the range of float64, and {what} has one outside it.")
    return np.ascontiguousarray(floats[positions])
