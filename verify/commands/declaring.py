"""How a command declares its options: once, in the signature of its function.

    @command(examples=EXAMPLES)
    def cycles(
        model: ModelArgument,
        *,
        cap: Annotated[int, Option("The most cycles to list.", "N", read=int)] = 20,
        **settings: Unpack[ModelSettings],
    ) -> Cycles:

That one line gives the keyword `cap`, its entry under Args in `help(verify.cycles)`, the flag `--cap N` with its help
and its default, and its row in docs/reference/options.md. Options that several commands take are in `options.py`.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import wraps
from importlib import import_module
from typing import Annotated, Any, Literal, NamedTuple, ParamSpec, TypeVar, get_args, get_origin

from theorems.errors import LimitError
from verify.commands.status import Complaint
from verify.support.spelling import add_advice, flag_of
from verify.support.text import paragraph

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
Parameter = inspect.Parameter


class Switch(NamedTuple):
    """A flag that takes no value, and gives its keyword this one."""

    flag: str
    value: object
    help: str


@dataclass(frozen=True)
class Option:
    """What a parameter of a command means, and how it is typed on the command line.

    The flag is named after the keyword. It takes a value if `placeholder` is given, and otherwise sets the keyword
    to True.
    """

    help: str
    """Whole sentences that hold for both the flag and the keyword."""
    placeholder: str = ""
    """What stands for the value in the help, such as FILE."""
    read: Callable[[Any], object] | None = None
    """Turns what was typed into the keyword's value. Without it, the function gets the text, or the list of texts."""
    several: Literal["repeated", "listed"] | None = None
    """Whether several values are given by repeating the flag, or as a list after it."""
    given_by: Literal["flag", "position", "switches", "python"] = "flag"
    """With "switches" those are its only flags, and with "python" the command line lacks it."""
    switches: tuple[Switch, ...] = ()
    aliases: tuple[str, ...] = ()
    in_python: str = ""
    """More sentences, on what only the keyword takes."""


class DeclaredOption(NamedTuple):
    """An option as one command has it. The parameter gives its keyword, its type and its default."""

    parameter: Parameter
    option: Option

    @property
    def keyword(self) -> str:
        return self.parameter.name

    @property
    def flag(self) -> str:
        return flag_of(self.keyword)

    @property
    def required(self) -> bool:
        return self.parameter.default is Parameter.empty and self.parameter.kind is not Parameter.VAR_POSITIONAL

    @property
    def help(self) -> str:
        """The option's help, with its default if that is a number or a text."""
        default = self.parameter.default
        if self.option.placeholder and type(default) in (int, float, str):
            return f"{self.option.help} The default is {default}."
        return self.option.help


@dataclass(frozen=True)
class Command:
    """A function with all that the command line needs to know of it."""

    function: Callable[..., object]
    options: tuple[DeclaredOption, ...]
    examples: str
    notes: str
    complaints: Callable[[Any], Iterable[Complaint]] | None
    standard_output: Callable[[Any, Mapping[str, object]], str] | None


_DECLARED: dict[str, Command] = {}


def command_named(name: str) -> Command:
    import_module(f"verify.commands.{name}")
    return _DECLARED[name]


def command(
    *,
    examples: str,
    notes: str = "",
    complaints: Callable[[Any], Iterable[Complaint]] | None = None,
    standard_output: Callable[[Any, Mapping[str, object]], str] | None = None,
) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """Declare a function as a command. It gets a signature and a docstring that list every option.

    Args:
        examples: Command lines for its help, one to a line.
        notes: Text to follow them.
        complaints: What is amiss in a result, which decides the exit status.
        standard_output: The text for a result and the keywords that were given, if that is not `str(result)`.
    """

    def declare(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        signature = inspect.signature(function)
        options = tuple(_options_of(signature))
        keywords = {own.keyword for own in options}

        @wraps(function)
        def checked(*arguments: Arguments.args, **given: Arguments.kwargs) -> Returned:
            # Python itself would let a misspelt keyword pass into **settings.
            if unknown := given.keys() - keywords:
                raise TypeError(f"{function.__name__}() got an unexpected keyword argument '{min(unknown)}'")
            try:
                return function(*arguments, **given)
            except LimitError as error:
                add_advice(error, keywords)
                raise

        checked.__doc__ = _with_arguments(inspect.cleandoc(function.__doc__ or ""), options)
        vars(checked)["__signature__"] = signature.replace(parameters=[own.parameter for own in options])
        _DECLARED[function.__name__] = Command(checked, options, examples, notes, complaints, standard_output)
        return checked

    return declare


def _options_of(signature: inspect.Signature) -> Iterator[DeclaredOption]:
    for parameter in signature.parameters.values():
        if parameter.kind is not Parameter.VAR_KEYWORD:
            yield _declared(parameter)
            continue
        # `**settings: Unpack[Group]` stands for each key of that TypedDict. Its default, ..., means "not given".
        (group,) = get_args(parameter.annotation)
        for name, annotation in group.__annotations__.items():
            yield _declared(Parameter(name, Parameter.KEYWORD_ONLY, default=..., annotation=annotation))


def _declared(parameter: Parameter) -> DeclaredOption:
    if get_origin(parameter.annotation) is not Annotated:
        raise TypeError(f"declare the parameter {parameter.name} as Annotated[its type, Option(...)]")
    accepted, option = get_args(parameter.annotation)
    return DeclaredOption(parameter.replace(annotation=accepted), option)


def _with_arguments(docstring: str, options: Iterable[DeclaredOption]) -> str:
    """The docstring, with a section Args before its Returns."""
    entries = []
    for own in options:
        star = "*" if own.parameter.kind is Parameter.VAR_POSITIONAL else ""
        entries.append(paragraph(f"{star}{own.keyword}: {own.option.help} {own.option.in_python}", " " * 4, " " * 8))
    opening, returns, rest = docstring.partition("\n\nReturns:")
    return "\n".join([opening, "", "Args:", *entries]) + returns + rest
