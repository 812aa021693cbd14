"""What `examples` returns."""

from verify.models.model import from_dict
from verify.models.parse.files import parse_yaml
from verify.results.records import Json
from verify.support.text import table


class ExampleList(dict[str, str]):
    """The description of each built-in model, by name."""

    def __str__(self) -> str:
        return table(list(self.items()), widest=78)

    def to_dict(self) -> dict[str, str]:
        return dict(self)


class ExampleFile(str):
    """The text of a built-in model's file."""

    __slots__ = ()

    def to_dict(self) -> dict[str, Json]:
        """The model, in the schema of model files."""
        return from_dict(parse_yaml(self.encode())).to_dict()
