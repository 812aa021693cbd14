"""Reading `ball:R` and `box:LOW:HIGH`."""

from theorems.errors import InputError, LimitError
from theorems.model.constraint import Ball, Box, Constraint
from verify.models.parse.entries import described
from verify.models.parse.given_numbers import exact_number, positive_number
from verify.models.parse.raw import Raw


def read_constraint(raw: Raw) -> Constraint:
    kind, *numbers = (part.strip() for part in raw.split(":")) if isinstance(raw, str) else [""]
    try:
        if (kind.lower(), len(numbers)) == ("ball", 1):
            return Ball(positive_number(numbers[0], "within: the radius"))
        if (kind.lower(), len(numbers)) == ("box", 2):
            low, high = (exact_number(number, "within") for number in numbers)
            if low >= high:
                raise InputError("within: the lower end of a box comes first, and the two must differ.")
            return Box(low, high)
    except LimitError:
        raise LimitError("within: its numbers must be short, and within the range of float64.") from None
    raise InputError(f"within: write ball:R or box:LOW:HIGH, such as ball:10, and not {described(raw)}.")
