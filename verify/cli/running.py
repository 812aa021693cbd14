"""Running one command: from its declared options to flags, from flags to keywords, and from its result to output."""

import argparse
from collections.abc import Mapping
from typing import Any

from theorems.errors import InputError, TdverifyError
from verify.cli.output import complain, write
from verify.cli.progress_line import progress_line
from verify.commands.declaring import Command, DeclaredOption, Parameter
from verify.commands.status import Status
from verify.support.text import printable

JSON_HELP = "Print the result as JSON."


def add_options(parser: argparse.ArgumentParser, command: Command) -> None:
    """An option that is not typed is not passed on, so the function's own default holds."""
    parser.argument_default = argparse.SUPPRESS
    for own in command.options:
        if own.option.given_by == "position":
            listed = own.parameter.kind is Parameter.VAR_POSITIONAL
            count = "*" if listed else None if own.required else "?"
            parser.add_argument(own.keyword, metavar=own.option.placeholder, nargs=count, help=_plain(own.help))
            continue
        group = parser.add_mutually_exclusive_group() if own.option.switches else parser
        if own.option.given_by == "flag":
            group.add_argument(own.flag, *own.option.aliases, dest=own.keyword, **_flag_settings(own))
        for flag, value, help in own.option.switches:
            group.add_argument(flag, dest=own.keyword, action="store_const", const=_Fixed(value), help=_plain(help))
    parser.add_argument("--json", action="store_true", default=False, help=JSON_HELP)
    examples = "".join(f"\n  {line}" for line in command.examples.splitlines())
    parser.epilog = f"examples:{examples}\n\n{command.notes}".rstrip()


class _Fixed:
    """The value of a switch, which needs no reading."""

    def __init__(self, value: object) -> None:
        self.value = value


def _flag_settings(own: DeclaredOption) -> dict[str, Any]:
    """The keywords of argparse's `add_argument`."""
    if not own.option.placeholder:
        return {"action": "store_true", "help": _plain(own.help)}
    repeated = own.option.several == "repeated"
    return {
        "metavar": own.option.placeholder,
        "action": "append" if repeated else "store",
        "nargs": "+" if own.option.several == "listed" else None,
        "required": own.required,
        "help": _plain(f"{own.help} Repeat it for several." if repeated else own.help),
    }


def _plain(help: str) -> str:
    """Without Markdown's marks for code, and with % kept from argparse's formatting."""
    return help.replace("`", "").replace("%", "%%")


def run_command(command: Command, typed: Mapping[str, Any]) -> Status:
    """Call the function with what was typed, and print its result. An error that carries a result prints that too."""
    arguments, keywords = [], {}
    for own in command.options:
        if own.parameter.kind is Parameter.VAR_POSITIONAL:
            arguments = typed.get(own.keyword, [])
        elif own.keyword in typed:
            keywords[own.keyword] = _value(own, typed[own.keyword])
    try:
        with progress_line() as progress:
            if any(own.keyword == "progress" for own in command.options):
                keywords["progress"] = progress
            result = command.function(*arguments, **keywords)
            progress("Laying out the answer")
            text = _text(command, result, keywords, typed["json"])
    except TdverifyError as error:
        if error.result is not None:
            write(_text(command, error.result, keywords, typed["json"]))
        raise
    write(text)
    complaints = command.complaints(result) if command.complaints else ()
    return max([complain(*complaint) for complaint in complaints], default=Status.DONE)


def _value(own: DeclaredOption, typed: object) -> object:
    if isinstance(typed, _Fixed):
        return typed.value
    try:
        return typed if own.option.read is None else own.option.read(typed)
    except InputError as error:
        raise InputError(f"{own.flag}: {error}") from None
    except ValueError:
        kind = "a whole number" if own.option.read is int else "a number"
        raise InputError(f"{own.flag}: {typed} is not {kind}.") from None


def _text(command: Command, result: Any, keywords: Mapping[str, object], as_json: bool) -> str:
    if as_json:
        import json

        return json.dumps(result.to_dict())
    text = command.standard_output(result, keywords) if command.standard_output else str(result)
    return printable(text).rstrip("\n")
