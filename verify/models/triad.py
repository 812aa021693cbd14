"""Removes a leg of the deadly triad from a model (Sutton and Barto 2018, section 11.3).

The legs are off-policy data, function approximation and bootstrapping. The third goes with λ = 1, and needs no code.
"""

from dataclasses import replace

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import ZERO, nonzero
from verify.models.importers.shorthands import notes_that_outlast
from verify.models.parse.entries import described, located
from verify.models.parse.spec import Spec


def without_legs(spec: Spec, on_policy: bool, tabular: bool) -> Spec:
    """The spec with either leg removed, or both. Its name says so, since every verdict is headed by it."""
    for key, switch, remove in (("on_policy", on_policy, _on_policy), ("tabular", tabular, _tabular)):
        if not isinstance(switch, bool | np.bool_):
            raise InputError(f"{key}: expected True or False, found {described(switch)}.")
        if switch:
            with located(word := key.replace("_", "-")):
                spec = remove(spec)
            if word not in spec.name.split(", ")[1:]:
                spec = replace(spec, name=f"{spec.name}, {word}")
    return spec


def _on_policy(spec: Spec) -> Spec:
    """The target becomes the behaviour, and states are weighted as the behaviour visits them.

    A given weighting is off-policy data too: Kolter's example diverges through nothing else.
    """
    spec = replace(spec, form=spec.form.on_policy(), notes=notes_that_outlast(spec.notes, {"target": None}))
    if spec.weighting is None:
        return spec
    note = "The model's weighting is set aside, and states are weighted as the behaviour visits them."
    if spec.start is None and spec.form.has_episodes:
        weights = spec.form.evaluated(spec, spec.weighting).reshape(len(spec.states), -1).sum(axis=1)
        if not nonzero(weights).any():
            raise InputError("weighting: every weight is 0. Give some state a positive weight.")
        spec = replace(spec, start=weights / weights.sum())
        note += " The model has no start, so episodes start from that weighting."
    return replace(spec, weighting=None, notes=(*spec.notes, note))


def _tabular(spec: Spec) -> Spec:
    """Each state, or each pair of a state and an action, gets a weight of its own. That starts at its old value Φθ₀."""
    features = spec.form.one_hot(spec)
    weights = np.full(features.shape[-1], ZERO, dtype=object)
    if nonzero(old_weights := spec.form.evaluated(spec, spec.initial_weights)).any():
        rows = np.asarray(spec.form.evaluated(spec, spec.features)).reshape(len(weights), -1)
        # A pair that the model lacks has no row.
        given = np.array([entry is not None for entry in rows[:, 0]])
        weights[given] = rows[given] @ old_weights
    changes = tuple(line for line in spec.changes if not line.startswith(f"{spec.features_key}:"))
    return replace(
        spec, features=features, initial_weights=weights, feature_rounding=None, feature_tolerance=None, changes=changes
    )
