"""Writes a spec as a model file, with every number exact."""

import json
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

from flint import fmpz

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Numbers, vector
from theorems.linalg.numbers.repeats import distinct
from theorems.linalg.numbers.tables import SparseTable
from verify.models.parse.expressions import Entry, Expression
from verify.models.parse.raw import Document, Raw
from verify.models.parse.shapes import Names, Triples
from verify.models.parse.spec import DEFAULT_TARGET, FORMAT, Spec
from verify.support import limits
from verify.support.writing import write_whole

_DENSE_UP_TO = 12
_TYPED_DIGITS = 12


def save_document(document: Document, path: Path) -> None:
    if path.suffix.lower() == ".npz":
        raise InputError(f"{path}: models are saved as YAML or JSON, which hold fractions exactly.")
    if path.suffix.lower() == ".json":
        write_whole(path, json.dumps(document) + "\n")
    else:
        import yaml

        dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
        write_whole(
            path,
            yaml.dump(document, Dumper=dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120),
        )


def document_of(spec: Spec) -> dict[str, Raw]:
    document: dict[str, Raw] = {"format": FORMAT, "name": spec.name}
    optional = {
        "description": spec.description,
        "notes": list(spec.notes),
        "parameters": {name: entry(value) for name, value in spec.parameters.items()},
    }
    document |= {key: value for key, value in optional.items() if value}
    document |= spec.form.document(spec.states)
    if spec.features.ndim == 3 and spec.features.shape[-1] > limits.FEATURES:
        # No other features of actions can be so many.
        document["action_features"] = "one-hot"
    elif spec.features.ndim == 3:
        document["action_features"] = [
            [None if row[0] is None else row for row in rows] for rows in entries(spec.features)
        ]
    elif isinstance(spec.features, SparseTable):
        document["features"] = _sparse_rows(spec.features)
    else:
        document["features"] = entries(spec.features)
    if spec.criterion != "discounted":
        document["criterion"] = spec.criterion
    if spec.time_limit is not None:
        document["time_limit"] = spec.time_limit
    settings = {
        "discount": spec.discount,
        "lambda": spec.lambda_,
        "interest": spec.interest,
        "initial_weights": spec.initial_weights,
    }
    for key, values in settings.items():
        if values is not None and (written := _collapsed(values)) != {"interest": 1, "initial_weights": 0}.get(key):
            document[key] = written
    document |= {
        key: entries(values)
        for key, values in (("start", spec.start), ("weighting", spec.weighting))
        if values is not None
    }
    return document


def entry(value: Entry | None) -> int | str | None:
    """A number as a file has it. A long one is written as a fraction, so that it is never taken for a float."""
    if value is None or isinstance(value, Expression):
        return None if value is None else value.text
    if value.q == 1 and value.height_bits() < 40:
        return int(value.p)
    scaled = value * fmpz(10) ** _TYPED_DIGITS
    if (
        scaled.q == 1
        and abs(value) < 10
        and len(digits := str(abs(scaled.p)).rjust(_TYPED_DIGITS + 1, "0").rstrip("0")) <= _TYPED_DIGITS
    ):
        return f"{'-' if value < 0 else ''}{digits[0]}.{digits[1:]}"
    return f"{value.p}/{value.q}"


def entries(values: Numbers) -> Raw:
    """An array as nested lists of what `entry` gives."""
    kinds, positions = distinct(values)
    return vector(map(entry, kinds))[positions].tolist()


def _sparse_rows(features: SparseTable) -> dict[str, Raw]:
    codes = features.codes
    columns, values = list(map(str, codes.indices.tolist())), entries(features.kinds[codes.data])
    spans = pairwise(codes.indptr.tolist())
    rows = [dict(zip(columns[first:last], values[first:last], strict=True)) for first, last in spans]
    return {"width": features.shape[1], "sparse_rows": rows}


def _collapsed(values: Numbers) -> Raw:
    """The entries, or just one of them if all are equal."""
    written = entries(values)
    return written[0] if values.ndim == 1 and len(set(written)) == 1 else written


def names(given: Names) -> int | list[str]:
    """The value of the key `states` or `actions`."""
    return len(given) if given.numbered else list(given.labels)


def references(given: Names) -> list[int | str]:
    """How the rows of a file refer to each state or action."""
    return list(range(len(given)) if given.numbered else given.labels)


def table(given: Triples, rows: Names, columns: Names) -> list[Raw]:
    """A list of rows. They are lists if the table is narrow, and otherwise mappings without the zeros."""
    dense = len(columns) <= _DENSE_UP_TO
    written: list[Raw] = [[0] * len(columns) if dense else {} for _ in range(len(rows))]
    for row, column, value in zip(given.rows.tolist(), given.columns.tolist(), entries(given.values), strict=True):
        written[row][column if dense else columns.labels[column]] = value
    return written


def targets(key: str, given: Mapping[str, Triples], rows: Names, columns: Names) -> dict[str, Raw]:
    tables = {name: table(policy, rows, columns) for name, policy in given.items()}
    if not tables:
        return {}
    return {key: tables[DEFAULT_TARGET]} if list(tables) == [DEFAULT_TARGET] else {"targets": tables}
