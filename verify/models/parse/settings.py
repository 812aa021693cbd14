"""Reads the keys that the forms of a model share, such as `discount` and `start`. Each can be read alone."""

from collections.abc import Callable, Mapping
from typing import get_args

import numpy as np
from flint import fmpq

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import ONE, ZERO, Mask, Numbers, filled
from theorems.model.finite import Criterion
from verify.models.parse.entries import EntryReader, as_vector, described, has_rows, is_list, is_row, located, plain
from verify.models.parse.expressions import NAME, Entry, Expression
from verify.models.parse.probabilities import read_probabilities
from verify.models.parse.raw import Document, Raw
from verify.models.parse.shapes import Names, per_state
from verify.models.parse.spec import Form
from verify.support import limits

RESERVED_NAMES = ("discount", "lambda")
DEFAULTS = {"description": "", "notes": (), "lambda": 0, "interest": 1, "initial_weights": 0, "criterion": "discounted"}
OPTIONAL = ("discount", "start", "weighting", "time_limit", "feature_tolerance")
KEYS = ("name", *DEFAULTS, *OPTIONAL)


def read_settings(
    document: Document, states: Names, form: Form, features: Numbers, reader: EntryReader
) -> dict[str, Raw]:
    """The fields of a spec, for those of `KEYS` that the document has. None stands for a key that is left out."""
    actions = form.actions if features.ndim == 3 else None
    readers: dict[str, Callable[[Raw], Raw]] = {
        "name": lambda raw: _text(raw, "name"),
        "description": lambda raw: _text(raw, "description"),
        "notes": lambda raw: tuple(_text(note, "notes") for note in (raw if is_list(raw) else [raw])),
        "criterion": _criterion,
        "time_limit": _time_limit,
        "feature_tolerance": _feature_tolerance,
        "discount": lambda raw: per_state(raw, "discount", states, reader),
        "lambda": lambda raw: _per_state_or_pair(raw, "lambda", states, actions, reader),
        "interest": lambda raw: _per_state_or_pair(raw, "interest", states, actions, reader),
        "start": lambda raw: _start(raw, states, form, reader),
        "weighting": lambda raw: _weighting(raw, states, form, actions, reader),
        "initial_weights": lambda raw: _initial_weights(raw, features.shape[-1], reader),
    }
    given = {key: DEFAULTS.get(key) if document[key] is None else document[key] for key in KEYS if key in document}
    return {
        "lambda_" if key == "lambda" else key: None if raw is None and key in OPTIONAL else readers[key](raw)
        for key, raw in given.items()
    }


def read_parameters(raw: Raw, reader: EntryReader) -> dict[str, Entry]:
    if not isinstance(raw := plain(raw), Mapping):
        raise InputError(f"parameters: expected a mapping from names to numbers, found {described(raw)}.")
    names = list(raw)
    for name in names:
        if not isinstance(name, str) or not NAME.fullmatch(name) or name in RESERVED_NAMES:
            raise InputError(
                f"parameters: {described(name)} cannot be a name. Use letters, digits and _, "
                "and neither `discount` nor `lambda`."
            )
    return dict(zip(names, reader.numbers(list(raw.values()), lambda at: f"parameters: {names[at]}"), strict=True))


def _text(raw: Raw, key: str) -> str:
    if not isinstance(raw, str | int | float):
        raise InputError(f"{key}: expected text, found {described(raw)}. Put it in quotes.")
    return str(raw).strip()


def _criterion(raw: Raw) -> str:
    if not isinstance(raw, str) or raw not in get_args(Criterion):
        raise InputError(f"criterion: expected `discounted` or `average`, found {described(raw)}.")
    return str(raw)


def _time_limit(raw: Raw) -> int:
    steps = EntryReader().numbers([plain(raw)], lambda _: "time_limit")[0]
    if isinstance(steps, Expression) or steps.q != 1 or steps < 1:
        raise InputError("time_limit: expected a whole number of steps, at least 1.")
    if steps > limits.TIME_LIMIT:
        raise InputError(f"time_limit: it is past the limit of {limits.TIME_LIMIT:,} steps.")
    return int(steps.p)


def _feature_tolerance(raw: Raw) -> fmpq:
    tolerance = EntryReader().numbers([plain(raw)], lambda _: "feature_tolerance")[0]
    if isinstance(tolerance, Expression) or not fmpq(1, 10**13) <= tolerance <= fmpq(1, 10):
        raise InputError("feature_tolerance: expected a number from 1e-13 to 0.1, such as 1e-5.")
    return tolerance


def _per_state_or_pair(
    raw: Raw, key: str, states: Names, actions: Names | None, reader: EntryReader, default: Raw = None
) -> Numbers:
    """Read one number, one for each state or, if `actions` is given, one for each state and action."""
    with located(key):
        table = actions.without_lone_column(plain(raw)) if actions else None
        rows = states.row(table, default) if has_rows(table) else None
    if actions is None or rows is None:
        return per_state(raw, key, states, reader, default)
    return np.array(
        [per_state(row, f"{key}: {states.at(at)}", actions, reader, default) for at, row in enumerate(rows)]
    )


def _uniform(among: Mask) -> Numbers:
    shares = filled(len(among), ZERO)
    shares[among] = ONE / int(among.sum())
    return shares


def _start(raw: Raw, states: Names, form: Form, reader: EntryReader) -> Numbers:
    with located("start"):
        raw = as_vector(raw)
        if isinstance(raw, str) and raw == "uniform" and raw not in states.positions:
            return _uniform(form.live_states(states))
        row = states.row(raw if is_row(raw) else {states.labels[states.index(raw)]: 1}, default=0)
    one_row = np.zeros(len(states), dtype=np.int64)
    return read_probabilities(reader, row, one_row, len(row), lambda at: f"start: {states.at(at)}", lambda _: "start")


def _weighting(raw: Raw, states: Names, form: Form, actions: Names | None, reader: EntryReader) -> Numbers:
    if isinstance(raw, str) and raw == "uniform":
        return _uniform(form.live_states(states))
    return _per_state_or_pair(raw, "weighting", states, actions, reader, default=0)


def _initial_weights(raw: Raw, count: int, reader: EntryReader) -> Numbers:
    labels = reader.feature_names or [str(index) for index in range(count)]
    return per_state(raw, "initial_weights", Names("feature", labels), reader, default=0)
