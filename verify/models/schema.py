"""Reads a document into a spec. It knows which keys exist, and which form of model they make."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from theorems.errors import InputError
from verify.models.forms.chains import Chains, LinearSystem
from verify.models.forms.interval import Interval
from verify.models.forms.process import DecisionProcess
from verify.models.parse import settings
from verify.models.parse.csv_files import with_tables_read
from verify.models.parse.entries import EntryReader, described, truths
from verify.models.parse.raw import Document, Raw
from verify.models.parse.shapes import Names, require_known_keys, required
from verify.models.parse.spec import FORMAT, Form, Spec

FORMS: tuple[type[Form], ...] = (DecisionProcess, Chains, LinearSystem, Interval)
_KEYS = tuple(dict.fromkeys(key for form in FORMS for key in form.KEYS))
_SPELLINGS = {
    "behaviour": "behavior",
    "behaviour_chain": "behavior_chain",
    "behaviour_density": "behavior_density",
    "lambda_": "lambda",
}
_ALWAYS_SAVED = ("format", "name", "states", "lambda")


def read_spec(raw: Raw, default_name: str = "model", folder: Path = Path()) -> Spec:
    """Read a document. `folder` is where to find the CSV files that it names."""
    document = with_standard_keys(raw)
    return spec_of(document, reader_for(document), default_name, folder)


def spec_of(document: dict[str, Raw], reader: EntryReader, default_name: str, folder: Path) -> Spec:
    """Read a document whose keys are in their standard spelling, with a reader that the caller has made."""
    for key in [key for key, value in document.items() if value is None]:
        if key not in ("name", "description"):
            raise InputError(f"`{key}` has no value. Give one, or remove the key.")
        del document[key]
    if not isinstance(version := document.get("format", FORMAT), str) or version != FORMAT:
        raise InputError(f"format: this release reads {FORMAT}, not {described(version)}.")
    kind = next((form for form in FORMS if form.MARK in document), None)
    if kind is None:
        raise InputError("`transitions` is missing. Give it, or `behavior_chain`, `matrix` or `interval`.")
    require_keys_of(kind, document)
    document = with_tables_read(document, folder)
    parameters = settings.read_parameters(document.get("parameters", {}), reader)
    states, form, features = kind.read(document, reader)
    given = dict.fromkeys(settings.KEYS) | {"name": default_name} | document
    fields = settings.read_settings(given, states, form, features, reader)
    if form.needs_discount and fields["criterion"] == "discounted":
        required(document, "discount", "Give a number from 0 to 1, or one for each state.")
    if form.actions is not None and form.actions.inferred:
        form = with_actions(form, replace(form.actions, inferred=False))
    return Spec(
        states=replace(states, inferred=False) if states.inferred else states,
        form=form,
        features=features,
        parameters=parameters,
        has_expressions=bool(reader.expressions),
        feature_rounding=reader.feature_rounding,
        changes=reader.changes.lines(),
        **fields,
    )


def with_actions(form: Form, actions: Names) -> Form:
    assert isinstance(form, DecisionProcess)
    return replace(form, actions=actions)


def reader_for(document: Document) -> EntryReader:
    """A reader of numbers that follows the document's switches, such as `rescale`."""

    def switch(key: str) -> bool:
        return document.get(key) is not None and bool(truths([document[key]], lambda _: key)[0])

    return EntryReader(
        rescale=switch("rescale"),
        exact_features=switch("exact_features") or document.get("feature_tolerance") is not None,
        maybe_saved=all(key in document for key in _ALWAYS_SAVED)
        and type(document.get("features", document.get("action_features"))) in (list, dict),
    )


def with_standard_keys(raw: Raw) -> dict[str, Raw]:
    """The document with each key in its standard spelling. Unknown keys are refused."""
    if not isinstance(raw, Mapping):
        raise InputError(f"a model is a mapping with keys such as `transitions` and `features`, not {described(raw)}.")
    document: dict[str, Raw] = {}
    for key, value in raw.items():
        standard = _SPELLINGS.get(key, str(key))
        if standard in document:
            raise InputError(f"the key `{standard}` is repeated under two spellings. Keep one.")
        document[standard] = value
    require_known_keys(document, _KEYS)
    return document


def require_keys_of(kind: type[Form], keys: Document) -> None:
    for key in keys:
        if key not in kind.KEYS:
            home = next(form for form in FORMS if key in form.KEYS)
            raise InputError(
                f"`{key}` belongs to a model with `{home.MARK}`, and this one has `{kind.MARK}`. Use one form."
            )
