"""The options that several commands take, and the kinds of value that options accept."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, TypeAlias, TypedDict

from theorems.errors import InputError
from verify.commands.declaring import Option, Switch
from verify.models.methods import MethodSources
from verify.models.model import Model, ModelSource, load
from verify.models.parse.given_numbers import NumberLike as NumberLike
from verify.models.parse.given_numbers import whole_number
from verify.models.parse.raw import Raw
from verify.support.spelling import option
from verify.support.text import one_or_many

MOST_BATCH = 10**9
SWITCHES = ("on_policy", "tabular")

NumbersLike: TypeAlias = NumberLike | Iterable[NumberLike]
Count: TypeAlias = int | float | str
"""A whole number, which may be written as 1e6."""
FilePath: TypeAlias = str | os.PathLike[str]
Texts: TypeAlias = str | Iterable[str]


def split_at_commas(texts: Texts) -> list[str]:
    return [part for text in one_or_many(texts) for part in text.split(",")]


def read_assignments(texts: Iterable[str]) -> dict[str, str]:
    """The NAME=VALUE pairs of a flag that may be repeated."""
    values: dict[str, str] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals or name in values:
            raise InputError(f"write NAME=VALUE, once for each name, and not {text}.")
        values[name] = value
    return values


def read_batch(batch: Count | None) -> int | None:
    """None stands for one trajectory."""
    if batch is None or (isinstance(batch, str) and batch.strip().lower() == "none"):
        return None
    return whole_number(batch, "batch", 1, MOST_BATCH)


def read_batches(given: Count | Iterable[Count | None] | None) -> list[int | None]:
    """Each once, in the order given. `LOW:HIGH` stands for LOW, 2·LOW, … up to HIGH."""
    found: list[int | None] = []
    entries = given.split(",") if isinstance(given, str) else given
    for entry in entries if isinstance(entries, Iterable) else [entries]:
        if isinstance(entry, str) and ":" in entry:
            low, high = (whole_number(end, "batch", 1, MOST_BATCH) for end in entry.split(":", 1))
            if low > high:
                raise InputError(f"{option('batch')}: in the range {low}:{high}, write the smaller end first.")
            found += [low << doublings for doublings in range((high // low).bit_length())]
        else:
            found.append(read_batch(entry))
    if not found:
        raise InputError(f"{option('batch')}: give at least one size.")
    return list(dict.fromkeys(found))


def _read_time_limit(text: str) -> str | None:
    return None if text.lower() == "none" else text


ModelArgument: TypeAlias = Annotated[
    ModelSource,
    Option(
        "A YAML, JSON or .npz file, or the name of a built-in example.",
        "MODEL",
        given_by="position",
        in_python="It may also be a `Model`.",
    ),
]
TargetOption: TypeAlias = Annotated[str | None, Option("Which of the model's `targets` to use.", "NAME")]
MethodsOption: TypeAlias = Annotated[
    MethodSources,
    Option(
        "A built-in method with any settings, such as `tdc:eta=1/8`; `all`; or `FILE.py:NAME` for a rule of your own. "
        "By default the methods are td and etd.",
        "M",
        several="repeated",
        in_python="Give one or a list, in which a `verify.rule` may stand too.",
    ),
]
ExactOption: TypeAlias = Annotated[
    bool | None,
    Option(
        "The arithmetic, which by default depends on the model's size.",
        given_by="switches",
        switches=(
            Switch("--exact", True, "Use fractions at any size."),
            Switch("--certified", False, "Start with enclosures at any size."),
        ),
        in_python="True uses fractions at any size, and False starts with enclosures at any size.",
    ),
]
ScheduleOption: TypeAlias = Annotated[
    NumberLike | None,
    Option(
        "A schedule `c1/(c2+t)^x`, to hold against each theorem; or a constant, to decide mean-square stability.",
        "STEPS",
    ),
]
_BATCH = "Average this many independent transitions in each step, as an ideal replay buffer does."
BatchOption: TypeAlias = Annotated[Count | None, Option(_BATCH, "B")]
BatchesOption: TypeAlias = Annotated[
    Count | Iterable[Count | None] | None,
    Option(f"{_BATCH} Commas separate several, `LOW:HIGH` doubles, and `none` is one trajectory.", "B"),
]
SeedOption: TypeAlias = Annotated[int, Option("The same seed gives the same result.", "S", read=int)]
WorkersOption: TypeAlias = Annotated[
    int | None, Option("How many cores to use. By default it is all of them.", "N", read=int)
]
CertificateOption: TypeAlias = Annotated[
    FilePath | None, Option("Write a certificate to this file, for `recheck` to verify.", "FILE")
]
PlotOption: TypeAlias = Annotated[FilePath | None, Option("Draw the result in this .png, .svg or .pdf file.", "FILE")]
LatexOption: TypeAlias = Annotated[bool, Option("Print the result as LaTeX.")]
DecimalOption: TypeAlias = Annotated[bool, Option("Print decimals, and no fractions.")]
ProgressOption: TypeAlias = Annotated[
    Callable[[str], None], Option("A function that is told the name of each stage.", given_by="python")
]
ParametersOption: TypeAlias = Annotated[
    Mapping[str, NumberLike] | None,
    Option(
        "Give a parameter of the model a value.",
        "NAME=VALUE",
        read=read_assignments,
        several="repeated",
        in_python="It maps names to values.",
    ),
]
TimeLimitOption: TypeAlias = Annotated[
    Count | None,
    Option(
        "Truncate episodes after this many steps, in place of the model's limit.",
        "T|none",
        read=_read_time_limit,
        in_python="None drops the limit.",
    ),
]


class ModelStructure(TypedDict, total=False):
    """The changes to a model that `sweep` takes as they are. Each is a keyword of `load`."""

    time_limit: TimeLimitOption
    on_policy: Annotated[bool, Option("Evaluate the behaviour itself, with states weighted as it visits them.")]
    tabular: Annotated[bool, Option("Make the features one-hot, for state or action values.")]


class ModelSettings(ModelStructure, total=False):
    """The changes to a model that every command takes, as `**settings`. Each is a keyword of `load`."""

    discount: Annotated[
        NumbersLike | None,
        Option("Use this discount in every state.", "NUMBER", in_python="A list gives one for each state."),
    ]
    lambda_: Annotated[
        NumbersLike | None, Option("Use this λ in every state.", "NUMBER", in_python="A list gives one for each state.")
    ]
    parameters: ParametersOption


def given_settings(settings: Mapping[str, object]) -> dict[str, Raw]:
    """The settings that change something, as keywords of `load`. Only for the time limit is None a change."""
    given: dict[str, Raw] = {
        name: value
        for name, value in settings.items()
        if value is not ...
        and (value is not None or name == "time_limit")
        and not (value is False and name in SWITCHES)
    }
    if isinstance(parameters := given.get("parameters"), Mapping):
        # `--set discount=0.9` means `--discount 0.9`.
        parameters = dict(parameters)
        for name, keyword in (("discount", "discount"), ("lambda", "lambda_")):
            if name in parameters and keyword not in given:
                given[keyword] = parameters.pop(name)
        given["parameters"] = parameters
        if not parameters:
            del given["parameters"]
    return given


def load_with(source: ModelSource, settings: Mapping[str, object]) -> Model:
    """The model of a command that evaluates a target."""
    return load(source, **given_settings(settings)).require_target()
