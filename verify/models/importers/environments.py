"""Turns a Gymnasium environment that has a table of transitions into a document. Gymnasium is never imported."""

import random
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np

from theorems.errors import InputError
from verify.models.importers.shorthands import spelled_out
from verify.models.importers.tensors import read_names
from verify.models.importers.wrappers import (
    innermost,
    name_of,
    require_harmless_wrappers,
    require_one_environment,
    time_limit_of,
    twin_of,
)
from verify.models.parse.raw import Document, Raw

_PROBE_STEPS = 2000
_TableRow: TypeAlias = tuple[int, int, Raw, int, Raw, bool]
"""The state, action, probability, next state and reward of a transition, and whether it terminates."""


def document_from_environment(environment: Raw, settings: Document) -> dict[str, Raw]:
    if isinstance(environment, str):
        raise InputError("give the environment itself, as `gymnasium.make` returns it, and not its name.")
    require_one_environment(environment)
    inner, name = innermost(environment), name_of(environment)
    if not isinstance(getattr(inner, "P", None), Mapping | list):
        raise InputError(
            f"{name} has no transition table `unwrapped.P`, so its dynamics are not known. Use `from_arrays`, or for a "
            "continuous task `from_simulator`."
        )
    rows = _rows(inner.P, name)
    require_harmless_wrappers(environment, range(len(inner.P)))
    start = getattr(inner, "initial_state_distrib", getattr(inner, "isd", None))
    _require_faithful_table(inner, rows, name, start if settings.get("start") is None else None)
    keys = ("state", "action", "probability", "next", "reward", "terminal")
    columns: dict[str, Raw] = {key: list(column) for key, column in zip(keys, zip(*rows, strict=True), strict=True)}
    states, actions = (
        1 + int(max(len(inner.P) - 1, *columns["state"], *columns["next"])),
        1 + int(max(columns["action"])),
    )
    names = {key: settings[key] for key in ("states", "actions") if settings.get(key) is not None}
    state_names, action_names = read_names("state", names, states), read_names("action", names, actions)
    for key, named in (("state", state_names), ("action", action_names), ("next", state_names)):
        columns[key] = named.references(np.array(columns[key]))
    document = {"name": name, "states": states, "actions": actions, "transitions": columns, "start": start}
    document |= {key: value for key, value in settings.items() if value is not None}
    # A weighting stands in for the runs, and so for the limit on their length.
    if "time_limit" not in settings and "weighting" not in document:
        document["time_limit"] = time_limit_of(environment)
    return spelled_out(document, states, actions)


def _items(table: Raw) -> Iterable[tuple[Raw, Raw]]:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def _rows(table: Raw, name: str) -> list[_TableRow]:
    try:
        rows = [
            (int(state), int(action), probability, int(following), reward, bool(terminated))
            for state, by_action in _items(table)
            for action, outcomes in _items(by_action)
            for probability, following, reward, terminated in outcomes
            if probability != 0
        ]
    except (TypeError, ValueError):
        rows = []
    if not rows:
        raise InputError(f"{name}: `P[state][action]` must list tuples (probability, next state, reward, terminated).")
    return rows


def _require_faithful_table(inner: Raw, rows: list[_TableRow], name: str, start: Raw) -> None:
    """Refuse the known case outright, and any other in which a short run on a copy leaves the table."""
    if getattr(inner, "fickle_passenger", False):
        raise InputError(
            f"{name}: with fickle_passenger=True the destination changes in a way that is not in the table."
        )
    if not (hasattr(inner, "reset") and hasattr(inner, "step")):
        return
    possible = {(state, action, following, float(reward), ends) for state, action, _, following, reward, ends in rows}
    available: dict[int, list[int]] = {}
    for state, action, *_ in rows:
        available.setdefault(state, []).append(action)
    choices = random.Random(0)
    try:
        twin = twin_of(inner, shared=[inner.P])
        state = twin.reset(seed=0)[0]
    except (TypeError, NotImplementedError):
        # It cannot be copied or run, so its table is all that there is to go by.
        return
    starting = True
    for _ in range(_PROBE_STEPS):
        if not isinstance(state, int | np.integer) or state not in available:
            return
        if starting and isinstance(start, np.ndarray) and not start[state]:
            raise InputError(
                f"{name}: it started in state {state}, which its `initial_state_distrib` rules out. Give `start`."
            )
        action = choices.choice(available[int(state)])
        following, reward, ends, truncated, _ = twin.step(action)
        if (state, action, following, float(reward), bool(ends)) not in possible:
            raise InputError(
                f"{name}: its table is not its dynamics. Action {action} in state {state} led to state {following} "
                f"with reward {reward}, which `P` does not list."
            )
        starting = ends or truncated
        state = twin.reset()[0] if starting else following
