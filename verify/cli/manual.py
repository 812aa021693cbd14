"""The manual's page of options, made from the commands' declarations.

python -m verify.cli.manual docs/reference/options.md
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from verify.cli.main import sentence
from verify.commands import COMMANDS
from verify.commands.declaring import DeclaredOption, Parameter, command_named
from verify.commands.status import MEANINGS, Status
from verify.support.writing import write_whole

REGENERATE = "python -m verify.cli.manual docs/reference/options.md"
_OPENING = f"""\
# Commands and options

<!-- This page is made from the signatures in verify/commands/. After changing one, run: {REGENERATE} -->

Each command is also a Python function of the same name, and each option is one of its keywords.
`tdverify COMMAND --help` and `help(verify.COMMAND)` show what this page does. Every command also takes `--json`, which
prints what the result's `to_dict()` returns. In JSON an exact number is a string such as `"-17/5"`, and a float that is
infinite is `"inf"` or `"-inf"`.

A result prints as its command does, and `result["key"]` is the attribute of that name. Errors, and progress on a
terminal, go to standard error. In Python, an error that is raised after the work is done, such as a failed expectation
or a picture that cannot be written, has the result as its attribute `result`.
"""
_IN_PYTHON = {
    Status.DONE: "",
    Status.FAILED: "`verify.ExpectationError` for an expectation. Otherwise the result says so.",
    Status.BAD_INPUT: "`verify.InputError`",
    Status.LIMIT_REACHED: "`verify.LimitError`",
    Status.INTERNAL_ERROR: "`verify.ConsistencyError`, or any exception that is not tdverify's own",
}


def options_page() -> str:
    lines = [_OPENING, _row("Exit status", "Meaning", "In Python"), "|---|---|---|"]
    lines += [_row(f"{status:d}", sentence(meaning), _IN_PYTHON[status]) for status, meaning in MEANINGS.items()]
    for name, summary in COMMANDS.items():
        command = command_named(name)
        lines += ["", f"## {name}", "", " ".join([sentence(summary), *command.notes.split()]), ""]
        lines += [_row("Option", "Keyword", "Meaning"), "|---|---|---|"]
        lines += [row for own in command.options for row in _rows(own)]
    return "\n".join(lines) + "\n"


def _rows(own: DeclaredOption) -> Iterator[str]:
    option = own.option
    keyword = f"`*{own.keyword}`" if own.parameter.kind is Parameter.VAR_POSITIONAL else f"`{own.keyword}`"
    meaning = [own.help]
    if option.several == "repeated":
        meaning.append("Repeat the flag for several.")
    if option.in_python:
        meaning.append(f"In Python: {option.in_python}")
    if option.given_by == "python":
        yield _row("", keyword, own.help)
    elif option.given_by == "position":
        yield _row(f"`{option.placeholder}`", keyword, " ".join(meaning))
    elif option.given_by == "flag":
        typed = f"{own.flag} {option.placeholder}{' ...' if option.several == 'listed' else ''}".strip()
        flags = ", ".join(f"`{flag}`" for flag in (typed, *option.aliases))
        yield _row(flags, keyword if option.placeholder else f"`{own.keyword}=True`", " ".join(meaning))
    for switch in option.switches:
        yield _row(f"`{switch.flag}`", f"`{own.keyword}={switch.value!r}`", switch.help)


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


if __name__ == "__main__":
    write_whole(Path(sys.argv[1]), options_page())
