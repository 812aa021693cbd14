"""Arrays as short cells of one kind: exact decimals, or else short fractions, or else rounded decimals."""

from collections.abc import Sequence

from verify.render.parts import Equation
from verify.render.wording.numbers import Real, notation_of, shown
from verify.results.values import Array, Value

DIGITS = 6
WHOLE_MATRIX, CORNER = 12, 6
_FRACTION_LENGTH = 19


def cells(values: Sequence[Real]) -> tuple[list[str], bool]:
    """The text of each number, and whether the texts are exact."""
    notation = notation_of(values, longest=_FRACTION_LENGTH)
    return [shown(value, DIGITS, notation) for value in values], notation != "rounded"


def entries(vector: Array) -> list[Value]:
    return [vector.for_display(index) for index in range(len(vector))]


def equation(symbol: str, array: Array, subscript: str = "") -> Equation:
    """A vector is set as a row. Only the corner of a large matrix is shown."""
    is_vector = len(array.shape) == 1
    table = Array(array.block.column.T) if is_vector else array
    height, width = (size if size <= WHOLE_MATRIX else CORNER for size in table.shape)
    texts, exact = cells([value for row in table[:height, :width] for value in entries(row)])
    wider, taller = width < table.shape[1], height < table.shape[0]
    rows = [texts[start : start + width] for start in range(0, len(texts), width)]
    if wider:
        rows = [[*row, "⋯"] for row in rows]
    if taller:
        rows.append(["⋮"] * width + (["⋱"] if wider else []))
    return Equation(symbol, rows, exact, subscript, transposed=is_vector and len(array) > 1)
