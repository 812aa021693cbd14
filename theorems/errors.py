"""The exceptions of both packages, under one root."""

from enum import Enum, auto


class TdverifyError(Exception):
    """The root of every error that tdverify raises on purpose."""

    result: object = None
    """What the command had found, if the error came after its work was done."""


class InputError(TdverifyError, ValueError):
    """The input is malformed or breaks an assumption. The message names the cause and the fix."""


class Remedy(Enum):
    """A change that may bring a job within a limit. The caller knows how its user would ask for it."""

    NO_TIME_LIMIT = auto()
    FRACTIONS = auto()


class LimitError(TdverifyError):
    """The job is past a stated limit, so no answer is given."""

    def __init__(self, *args: object, remedy: Remedy | None = None) -> None:
        super().__init__(*args)
        self.remedy = remedy


class ConsistencyError(TdverifyError):
    """Two independent computations disagree. This is a bug in tdverify, never a property of the model."""


class ExpectationError(TdverifyError, AssertionError):
    """A claim that was expected does not hold. The message has a line for each failure."""


class UndecidedError(LimitError):
    """The enclosures at hand are too wide to decide. More precision, or exact arithmetic, would."""


class ScaleError(UndecidedError):
    """The sizes of the numbers, or the condition of a system, are beyond floats. More digits alone would not help."""
