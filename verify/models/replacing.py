"""Gives some keys of a spec anew.

Most keys can be read alone. For the others, the spec is written out as a document, changed, and read again.
"""

from dataclasses import replace
from pathlib import Path

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import filled
from theorems.linalg.numbers.repeats import distinct
from verify.models.importers.shorthands import notes_that_outlast, spelled_out, tabulated
from verify.models.parse import settings
from verify.models.parse.csv_files import with_tables_read
from verify.models.parse.entries import EntryReader
from verify.models.parse.expressions import NAME, Entry
from verify.models.parse.raw import Document, Raw
from verify.models.parse.shapes import Names
from verify.models.parse.spec import Spec
from verify.models.saving import document_of
from verify.models.schema import reader_for, require_keys_of, spec_of, with_actions, with_standard_keys

SAME_EDGES = frozenset({
    "features", "action_features", "exact_features", "feature_tolerance", "lambda", "initial_weights", "name",
    "description", "notes",
})  # fmt: skip
"""The keys that leave a problem's edges as they are."""
_ALONE = (SAME_EDGES | set(settings.KEYS) | {"parameters", "rescale"}) - {"criterion"}
"""The keys that can be read without the rest of the document."""
_ALTERNATIVES = (("features", "action_features"), ("target", "target_chain", "targets"))


def changes_in(keywords: Document) -> dict[str, Raw]:
    """The changes that keywords ask for. None removes a key, except those that a model cannot do without."""
    changes = with_standard_keys(keywords)
    for key in ("discount", "lambda", "parameters"):
        if changes.get(key) is None or (key == "parameters" and type(changes[key]) is dict and not changes[key]):
            changes.pop(key, None)
    return changes


def keeps_kind_of_features(spec: Spec, changes: Document) -> bool:
    """Whether a model of state values stays one, and likewise a model of action values."""
    return all(key == spec.features_key and changes[key] is not None for key in _ALTERNATIVES[0] if key in changes)


def replaced(spec: Spec, changes: Document) -> Spec:
    if not changes:
        return spec
    if "discount" in changes and "discount" not in spec.form.KEYS:
        spec.form.with_discount(spec, filled(0))
    changes = {key: raw for key, raw in changes.items() if raw is not None or key in spec.form.KEYS}
    require_keys_of(type(spec.form), changes)
    reader = reader_for(changes)
    parameters = settings.read_parameters(changes.pop("parameters", {}), reader)
    old, spec = spec, replace(spec, parameters={**spec.parameters, **parameters})
    changes = with_tables_read(changes, Path())
    alone = set(changes) <= _ALONE and keeps_kind_of_features(spec, changes)
    spec = _with_keys(spec, changes, reader) if alone else _read_again(spec, changes, reader)
    if "discount" in changes and "transitions" not in changes:
        assert spec.discount is not None
        spec = spec.form.with_discount(spec, spec.discount)
    _require_used(set(parameters) - set(old.parameters), old, reader)
    outdated = tuple(f"{key}:" for key in changes)
    return replace(
        spec,
        has_expressions=old.has_expressions or bool(reader.expressions),
        changes=(*(line for line in old.changes if not line.startswith(outdated)), *reader.changes.lines()),
    )


def _require_used(new_names: set[str], old: Spec, reader: EntryReader) -> None:
    """Refuse a new parameter that nothing mentions, as it is probably misspelt."""
    for name in sorted(new_names):
        if not any(name in NAME.findall(expression.text) for expression in reader.expressions):
            known = f"Its parameters are {', '.join(old.parameters)}." if old.parameters else "It has none."
            raise InputError(f"the model has no parameter '{name}'. {known}")


def _with_keys(spec: Spec, changes: dict[str, Raw], reader: EntryReader) -> Spec:
    """Apply changes that can each be read alone."""
    states, form = spec.states, spec.form
    changes = tabulated(changes, states, len(form.actions or ()))
    if spec.features_key in changes:
        features = form.features_in(changes, states, form.actions, reader)
        spec = replace(spec, features=features, feature_rounding=reader.feature_rounding)
        if "initial_weights" not in changes and features.shape[-1] != len(spec.initial_weights):
            spec = replace(spec, initial_weights=filled(features.shape[-1], _common_weight(spec)))
    elif reader.exact_features:
        spec = replace(spec, feature_rounding=None)
    return replace(spec, **settings.read_settings(changes, states, form, spec.features, reader))


def _common_weight(spec: Spec) -> Entry:
    """The one value that all the initial weights have, which then serves for any number of features."""
    first, *others = distinct(spec.initial_weights)[0]
    if any(other != first for other in others):
        raise InputError(
            f"initial_weights: the model has {len(spec.initial_weights)}, which do not fit the new features. Give new "
            "ones too, such as initial_weights=0."
        )
    return first


def _read_again(spec: Spec, changes: dict[str, Raw], reader: EntryReader) -> Spec:
    """Apply any changes, by way of the whole document."""
    spec = _renamed(spec, changes)
    document = document_of(replace(spec, notes=notes_that_outlast(spec.notes, changes)))
    for keys in _ALTERNATIVES:
        if any(changes.get(key) is not None for key in keys):
            document = {key: raw for key, raw in document.items() if key not in keys}
    if isinstance(criterion := changes.get("criterion"), str) and criterion == "average":
        document.pop("discount", None)
    document = {key: raw for key, raw in (document | changes).items() if raw is not None}
    if spec.form.actions is not None:
        states, actions = (Names.read(kind, document.get(f"{kind}s"), 1) for kind in ("state", "action"))
        document = spelled_out(document, len(states), len(actions))
    else:
        document = tabulated(document, spec.states, 0)
    same_features = not any(key in changes for key in _ALTERNATIVES[0])
    rounding = None if reader.exact_features else spec.feature_rounding
    reader.exact_features |= same_features
    again = spec_of(document, reader, spec.name, Path())
    again = replace(again, feature_tolerance=again.feature_tolerance or spec.feature_tolerance)
    return replace(again, feature_rounding=rounding) if same_features else again


def _renamed(spec: Spec, changes: Document) -> Spec:
    spec = replace(spec, states=_new_names(spec.states, changes.get("states")))
    if spec.form.actions is None:
        return spec
    return replace(spec, form=with_actions(spec.form, _new_names(spec.form.actions, changes.get("actions"))))


def _new_names(old: Names, raw: Raw) -> Names:
    """As many new names as old ones rename the states or actions, in order."""
    if raw is None or len(new := Names.read(old.kind, raw, 0)) != len(old):
        return old
    if set(new.labels) == set(old.labels) and list(new.labels) != list(old.labels):
        raise InputError(
            f"{old.kind}s: these are the model's own names in another order, which could reorder the {old.kind}s or "
            "swap their names. `replace` only renames: give new names."
        )
    return new
