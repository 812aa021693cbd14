"""Reads YAML or JSON into lists, mappings and text. Numbers stay as typed, so that none passes through a float."""

import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from theorems.errors import InputError
from verify.models.parse.expressions import DECIMAL
from verify.models.parse.raw import Raw
from verify.models.parse.spec import FORMAT
from verify.support import limits

_YAML_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_NO_KEY = object()


class Unquoted(str):
    """A decimal without quotes in a file that looks saved. `Model.save` quotes them, so it is from elsewhere."""


def read_bytes(path: Path) -> bytes:
    try:
        limits.require_at_most(limits.FILE_BYTES, path.stat().st_size, "size in bytes")
        with path.open("rb") as stream:
            return stream.read(limits.FILE_BYTES)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from None


def read_document(path: Path) -> Raw:
    content = read_bytes(path)
    return parse_json(content) if path.suffix.lower() == ".json" else parse_yaml(content)


def parse_json(content: bytes) -> Raw:
    import json

    decimal = Unquoted if FORMAT.encode() in content else sys.intern
    try:
        return json.loads(
            content, parse_float=decimal, parse_int=sys.intern, parse_constant=str, object_pairs_hook=_without_repeats
        )
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise InputError("is empty.") from None
        hint = _advice(error.doc[max(error.pos - 200, 0) : error.pos], error.doc[error.pos : error.pos + 200])
        raise InputError(f"not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}.{hint}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not valid {error.encoding} text. Save the file as UTF-8.") from None
    except RecursionError:
        raise InputError(f"nesting is past the limit of {limits.NESTING} levels.") from None


def _without_repeats(pairs: list[tuple[str, Raw]]) -> dict[str, Raw]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"the key `{repeated}` is repeated. Keep one.")
    return mapping


def parse_yaml(content: bytes) -> Raw:
    import yaml

    try:
        return _YamlBuilder().build(content)
    except yaml.reader.ReaderError as error:
        raise InputError(f"byte {error.position} is not text ({error.reason}). Save the file as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line, column = (error.problem_mark.line, error.problem_mark.column) if error.problem_mark else (0, 0)
        lines = [text.decode(errors="replace") for text in content.splitlines()[max(line - 1, 0) : line + 1]] or [""]
        hint = _advice("\n".join([*lines[:-1], lines[-1][:column]]), lines[-1][column:])
        raise InputError(f"not valid YAML at line {line + 1}, column {column + 1}: {error.problem}.{hint}") from None


def _advice(before: str, after: str) -> str:
    """The likely cause of a syntax error, from the text on either side of it."""
    causes = {
        "Remove the Markdown fence (```).": after.startswith("```"),
        "Indent with spaces, not tabs.": after.startswith("\t"),
        "Replace the no-break space near there with a plain one.": "\xa0" in before + after[:1],
        "Use straight quotes.": after[:1] in tuple("“”‘’'"),
        "JSON has no comments; YAML has.": after.startswith(("#", "/")),
        "Remove the comma before it.": bool(
            re.match(r",\s*[]}]", before.rstrip()[-1:] + after) or re.match(r",\s*[]}]", after)
        ),
    }
    return next((f" {advice}" for advice, applies in causes.items() if applies), "")


@dataclass(slots=True)
class _OpenContainer:
    """A list or mapping that is still being read."""

    content: Raw
    anchor: str | None
    values_before: int
    key: Raw = _NO_KEY


class _YamlBuilder:
    """Builds from the parser's events: the stock loaders accept repeated keys and do not bound aliases or depth."""

    def __init__(self) -> None:
        self.stack = [_OpenContainer([], None, 0)]
        self.anchors: dict[str, tuple[Raw, int]] = {}
        self.values = 0
        self.values_from_aliases = 0

    def build(self, content: bytes) -> Raw:
        import yaml

        event: Raw
        looks_saved = FORMAT.encode() in content
        for event in yaml.parse(content, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            kind = type(event)
            if kind is yaml.ScalarEvent:
                self.values += 1
                value = None if event.value in _YAML_NULLS and not event.style else event.value
                if looks_saved and value and "." in value and not event.style and DECIMAL.fullmatch(value):
                    value = Unquoted(value)
                self._add(value, event.anchor, 1, event)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                limits.require_at_most(limits.NESTING, len(self.stack), "levels of nesting")
                self.stack.append(
                    _OpenContainer({} if kind is yaml.MappingStartEvent else [], event.anchor, self.values)
                )
                self.values += 1
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                done = self.stack.pop()
                self._add(_merged(done.content), done.anchor, self.values - done.values_before, event)
            elif kind is yaml.AliasEvent:
                self._add(self._aliased(event), None, 0, event)
        documents = [document for document in self.stack[0].content if document is not None]
        if len(documents) != 1:
            raise InputError("holds several YAML documents. Keep one model in a file." if documents else "is empty.")
        return documents[0]

    def _aliased(self, event: Raw) -> Raw:
        if event.anchor not in self.anchors:
            raise InputError(f"line {event.start_mark.line + 1}: the alias *{event.anchor} has no finished anchor.")
        value, size = self.anchors[event.anchor]
        self.values += size
        self.values_from_aliases += size
        limits.require_at_most(limits.VALUES_FROM_ALIASES, self.values_from_aliases, "values repeated by aliases")
        return value

    def _add(self, value: Raw, anchor: str | None, size: int, event: Raw) -> None:
        """Put a finished value into the open container, as an item, a key or a key's value."""
        if anchor:
            self.anchors[anchor] = (value, size)
        parent = self.stack[-1]
        if type(parent.content) is list:
            parent.content.append(value)
        elif parent.key is not _NO_KEY:
            parent.content[parent.key] = value
            parent.key = _NO_KEY
        elif not isinstance(value, str):
            raise InputError(f"line {event.start_mark.line + 1}: a key must be plain text.")
        elif value in parent.content:
            raise InputError(f"line {event.start_mark.line + 1}: the key `{value}` is repeated. Keep one.")
        else:
            parent.key = value


def _merged(content: Raw) -> Raw:
    """Apply YAML's `<<` key, which copies another mapping's entries as defaults."""
    if type(content) is dict and "<<" in content:
        defaults = content.pop("<<")
        for mapping in defaults if isinstance(defaults, list) else [defaults]:
            if not isinstance(mapping, dict):
                raise InputError("`<<` must merge a mapping.")
            content = mapping | content
    return content
