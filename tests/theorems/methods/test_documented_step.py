"""The manual's tables of a step's fields and of the built-in methods are whole."""

import re
from dataclasses import fields
from pathlib import Path

from theorems.methods.library import RULES
from theorems.methods.step_fields import Step

PAGE = (Path(__file__).parents[3] / "docs/reference/methods.md").read_text(encoding="utf-8")


def first_columns(heading):
    tables = re.findall(rf"^\| {re.escape(heading)} \|.*\n.*\n((?:\|.*\n)+)", PAGE, re.MULTILINE)
    return sorted(name for row in "".join(tables).splitlines() for name in re.findall("`(.+?)`", row.split("|")[1]))


def test_the_table_of_fields_is_that_of_step():
    assert first_columns("Attribute of `step`") == sorted(field.name for field in fields(Step))


def test_the_tables_of_methods_have_every_one():
    assert first_columns("Name") == sorted(RULES)
