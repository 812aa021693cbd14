"""Sentences as typed pieces, so that a format can treat a piece apart without parsing the sentence."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Style = Literal["plain", "strong", "code", "good", "bad", "doubtful", "quiet", "math"]


@dataclass(frozen=True)
class Span:
    """A stretch of text in one style."""

    text: str
    style: Style = "plain"
    link: str = ""
    """A file name or an #anchor, made of safe characters."""
    varies: bool = False
    """Whether another machine may rightly print something else, because floats proposed it."""


Text: TypeAlias = str | Span | tuple[str | Span, ...]


def proposed(text: str) -> Span:
    """A figure that floats proposed."""
    return Span(text, varies=True)


def pieces(*texts: Text) -> tuple[str | Span, ...]:
    """The texts, one after another."""
    return tuple(piece for text in texts for piece in (text if isinstance(text, tuple) else [text]))


def plain(text: Text) -> str:
    return "".join(piece if isinstance(piece, str) else piece.text for piece in pieces(text))
