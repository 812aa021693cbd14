"""Reads the CSV files that a model names in the place of a table. Cells stay as the text that was typed."""

import csv
import io
import os
import re
from pathlib import Path
from typing import NamedTuple

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import vector
from verify.models.parse.entries import located
from verify.models.parse.expressions import DECIMAL, quoted
from verify.models.parse.files import read_bytes
from verify.models.parse.raw import Document, Raw
from verify.models.parse.tables import HeadedTable

_SUFFIXES = (".csv", ".tsv")
_TEXT_KEYS = ("name", "description", "notes")
_DECIMAL_COMMA = re.compile(r"[+-]?[0-9]+,[0-9]+(?:[eE][+-]?[0-9]+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[,.][0-9]{3}")
_IN_BRACKETS = re.compile(r"\(\s*[0-9.,]+(?:[eE][+-]?[0-9]+)?\s*\)")
_COMMENTS = re.compile(r"(?:#[^,;\t\n]*\n)+(?=[^\n]*[,;\t])")
"""Lines that are too narrow to be the header of what follows them."""
_DECLARED_SEPARATOR = re.compile(r"sep=([,;\t|])(?=[\r\n])")


class _CsvLine(NamedTuple):
    number: int
    cells: list[str]


def with_tables_read(document: Document, folder: Path) -> dict[str, Raw]:
    """The document with a table wherever it names a CSV file, which is looked for in `folder`."""

    def entry(key: str, raw: Raw) -> Raw:
        if key == "targets" and type(raw) is dict:
            return {name: entry(f"targets: {name}", policy) for name, policy in raw.items()}
        if key in _TEXT_KEYS or not isinstance(raw, str | os.PathLike) or not str(raw).lower().endswith(_SUFFIXES):
            return raw
        with located(f"{key}: {raw}"):
            return read_csv(folder / raw, any_width=key.endswith("features"))

    return {key: entry(key, raw) for key, raw in document.items()}


def read_csv(path: Path, any_width: bool = False) -> HeadedTable:
    """Read a table, and refuse one that could be read in two ways.

    `any_width` is for features. Their number is free, so a saved index that was taken for data would go unnoticed.
    """
    text, separator = _text_and_separator(path)
    lines = _lines(text, separator)
    if not lines:
        raise InputError("is empty.")
    first, width = lines[0].cells, max(len(line.cells) for line in lines)
    has_header = _has_header(lines[0], width)
    _require_clear_cells(lines)
    rows = [line.cells + [""] * (width - len(line.cells)) for line in (lines[1:] if has_header else lines)]
    if not rows:
        raise InputError("has a header and no rows.")
    if any_width and not has_header:
        _require_no_saved_index(rows)
    if separator != ",":
        rows = _with_decimal_points(rows, separator)
    columns = [vector(cell or None for cell in column) for column in zip(*rows, strict=True)]
    # NumPy's `savetxt` writes its header as a comment.
    header = [first[0].lstrip("# "), *first[1:]] if has_header else range(width)
    used = [at for at, column in enumerate(columns) if header[at] != "" or any(column)]
    return HeadedTable.of([header[at] for at in used], [columns[at] for at in used], (), counted=not has_header)


def _text_and_separator(path: Path) -> tuple[str, str]:
    """The text without any leading comments or `sep=` line. Its lines keep their numbers."""
    if not os.path.isfile(path):
        raise InputError(f"there is no such file in {path.parent.absolute()}.")
    try:
        text = read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not valid UTF-8. Save the file as CSV in UTF-8.") from None
    if comments := _COMMENTS.match(text):
        text = "\n" * comments[0].count("\n") + text[comments.end() :]
    if declared := _DECLARED_SEPARATOR.match(text):
        return text[declared.end() :], declared[1]
    return text, _separator(text)


def _has_header(first: _CsvLine, width: int) -> bool:
    """The first line is a header unless all its cells are numbers."""
    if width == 1 and len(words := first.cells[0].split()) > 1 and all(map(_is_number, words)):
        raise InputError(
            f"line {first.number} has numbers that are separated by spaces. Separate them with commas; NumPy's "
            "`savetxt` takes delimiter=','."
        )
    if first.cells == [str(count) for count in range(width)]:
        raise InputError(
            f"line {first.number} could be a header or a row of numbers. Add a header, and a first column headed "
            "`state`."
        )
    return not all(cell and _is_number(cell) for cell in first.cells)


def _require_clear_cells(lines: list[_CsvLine]) -> None:
    """Refuse a line that is longer than the first, and an accountant's negative number."""
    first = lines[0]
    for number, cells in lines:
        if len(cells) > len(first.cells):
            advice = (
                "Write decimals with a point, and give every column a heading."
                if len(lines[1].cells) <= len(first.cells)
                else "The first line must give every column a heading: remove any title above it."
            )
            raise InputError(
                f"line {number} has {len(cells)} cells, but line {first.number} has {len(first.cells)}. {advice}"
            )
        if bracketed := next(filter(_IN_BRACKETS.fullmatch, cells), None):
            raise InputError(
                f"line {number}: a spreadsheet may mean a negative number by {quoted(bracketed)}. Write a minus sign, "
                "or remove the brackets."
            )


def _require_no_saved_index(rows: list[list[str]]) -> None:
    counts = ([str(start + at) for at in range(len(rows))] for start in (0, 1))
    if len(rows) > 1 and len(rows[0]) > 1 and [row[0] for row in rows] in counts:
        raise InputError(
            "its first column counts the rows, and could be a saved index or a feature. Add a header, in which that "
            "column is `state` or has a feature's name."
        )


def _separator(text: str) -> str:
    """Spreadsheets use a semicolon or a tab where the comma is the decimal sign, so either outranks a comma."""
    first = text.lstrip(" \r\n").partition("\n")[0]
    return next((sign for sign in "\t;" if sign in re.sub(r'"[^"]*"', "", first)), ",")


def _lines(text: str, separator: str) -> list[_CsvLine]:
    """The lines that are not blank, with their numbers, and without the blank cells at their ends."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    lines = []
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                lines.append(_CsvLine(reader.line_num, cells))
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} is not valid CSV: {error}.") from None
    return lines


def _is_number(cell: str) -> bool:
    return all(DECIMAL.fullmatch(part) for part in cell.replace(",", ".").replace("−", "-").split("/"))


def _with_decimal_points(rows: list[list[str]], separator: str) -> list[list[str]]:
    """Where decimals take a comma, 1.250 is a whole number. The other numbers of the file show which is meant."""
    cells = {cell for row in rows for cell in row}
    commas = set(filter(_DECIMAL_COMMA.fullmatch, cells))
    points = {cell for cell in cells if "." in cell and _is_number(cell)}
    marked = commas or (points if separator == ";" else set())
    if (commas and points) or (marked and all(map(_MAYBE_THOUSANDS.fullmatch, marked))):
        doubtful = min(commas | points, key=lambda cell: (not _MAYBE_THOUSANDS.fullmatch(cell), cell))
        raise InputError(
            f"the mark in {quoted(doubtful)} could be for decimals or thousands. Separate cells with commas, and write "
            "decimals with a point and thousands with no mark."
        )
    return [[cell.replace(",", ".") if cell in commas else cell for cell in row] for row in rows] if commas else rows
