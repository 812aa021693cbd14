"""`examples`: the built-in models."""

from typing import Annotated, overload

from theorems.errors import InputError
from verify.commands.declaring import Option, command
from verify.models.model import example_files
from verify.models.parse.files import parse_yaml
from verify.models.parse.shapes import suggestion
from verify.results.examples import ExampleFile, ExampleList

EXAMPLES = """\
tdverify examples
tdverify examples baird > mine.yaml"""


@overload
def examples(name: None = None) -> ExampleList: ...
@overload
def examples(name: str) -> ExampleFile: ...
@command(examples=EXAMPLES)
def examples(
    name: Annotated[str | None, Option("The example whose model file to give.", "NAME", given_by="position")] = None,
) -> ExampleList | ExampleFile:
    """List the built-in models, or give one as a model file to start from.

    Returns:
        The description of each example by name. With a name, it is the text of that example's file.

    Example:
        >>> import verify
        >>> "baird" in verify.examples(), "discount: 0.99" in verify.examples("baird")
        (True, True)
    """
    files = example_files()
    if name is None:
        descriptions = {key: parse_yaml(file.read_bytes())["description"] for key, file in files.items()}
        return ExampleList({key: " ".join(text.split()) for key, text in descriptions.items()})
    if name not in files:
        raise InputError(f"there is no example '{name}'.{suggestion(name, files)} The examples are {', '.join(files)}.")
    return ExampleFile(files[name].read_text(encoding="utf-8"))
