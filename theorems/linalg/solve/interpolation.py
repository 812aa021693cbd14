"""Matrices in one parameter, worked on by evaluating at whole numbers and interpolating.

Elimination on rational functions takes a polynomial gcd at every step. This takes one for each entry of the answer.
"""

from collections.abc import Callable, Iterable
from math import factorial

import numpy as np
from flint import fmpq, fmpq_poly, fmpz, fmpz_poly

from theorems.linalg.numbers.arrays import ONE, Indices, Number, Numbers, vector
from theorems.linalg.numbers.integers import to_flint
from theorems.linalg.symbolic.functions import (
    FunctionField,
    Symbolic,
    common_denominator,
    field_of,
    univariate,
)

_STARTS = (2, 1009)
"""A matrix may happen to be singular at a whole number, so there is a second place to start."""


def has_one_parameter(values: Numbers) -> bool:
    """Whether some entries are rational functions, and of a single parameter."""
    return (field := field_of(values)) is not None and len(field.symbols) == 1


def _integer_polynomials(polynomials: Numbers) -> tuple[Numbers, fmpz]:
    """Polynomial entries times the least number that makes their coefficients whole, and that number."""
    entries = [
        univariate(entry.top) if isinstance(entry, Symbolic) else fmpq_poly([entry]) for entry in polynomials.flat
    ]
    scale = fmpz(1)
    for entry in entries:
        scale = scale.lcm(entry.denom())
    return vector((entry * scale).numer() for entry in entries).reshape(polynomials.shape), scale


def _degrees(table: Numbers) -> Indices:
    return np.array([entry.degree() for entry in table.flat]).reshape(table.shape)


def _interpolated(table: Numbers, compute: Callable[[Numbers], list[fmpz]], degree: int, start: int) -> Numbers:
    """The polynomials of at most this degree whose values `compute` gives from the table's, by Newton's differences."""
    varying = _degrees(table) > 0
    values = vector(entry[0] for entry in table.flat).reshape(table.shape)
    rows = []
    for point in range(start, start + degree + 1):
        values[varying] = vector(entry(point) for entry in table[varying])
        rows.append(vector(compute(values)))
    differences = np.array(rows)
    for order in range(1, degree + 1):
        differences[order:] -= differences[order - 1 : -1].copy()
    totals = [fmpz_poly() for _ in rows[0]]
    for order in reversed(range(degree + 1)):
        # A polynomial with whole coefficients has differences that divide by the factorials.
        factor, divisor = fmpz_poly([-(start + order), 1]), fmpz(factorial(order))
        totals = [
            total * factor + difference // divisor for total, difference in zip(totals, differences[order], strict=True)
        ]
    return vector(totals)


def _symbolic(polynomials: Iterable[fmpz_poly], like: Numbers) -> Numbers:
    """The polynomials in the field of the array that they came from. If it had none, they are constants."""
    field = field_of(like) or FunctionField()
    return vector(field.polynomial(fmpq_poly(polynomial)) for polynomial in polynomials)


def solve(system: Numbers) -> Numbers | None:
    """For rows [A, B], the X with AX = B, by Cramer's rule. None if A is, or may be, singular."""
    size = len(system)
    scale = common_denominator(system[:, size:])
    cleared = (np.append(row[:size], row[size:] * scale) * common_denominator(row[:size]) for row in system)
    table = np.array([_integer_polynomials(row)[0] for row in cleared])
    if (found := cramer(table)) is None:
        return None
    determinant, *numerators = _symbolic(found, system)
    if not determinant:
        # It is no zero polynomial, but the parameter stands at one of its roots.
        return None
    return vector(numerators).reshape(size, -1) * (ONE / (determinant * scale))


def cramer(table: Numbers) -> list[fmpz_poly] | None:
    """For rows [A, B] of whole polynomials: det A, and then the entries of det A · A⁻¹B. None as for `solve`."""
    size, degrees = len(table), _degrees(table)
    degree = int(np.maximum(degrees[:, :size].max(axis=1), 0).sum() + max(degrees[:, size:].max(), 0))

    def at_a_point(values: Numbers) -> list[fmpz]:
        matrix = to_flint(values[:, :size])
        determinant = matrix.det()
        return [determinant, *((entry * determinant).p for entry in matrix.solve(to_flint(values[:, size:])).entries())]

    for start in _STARTS:
        try:
            return list(_interpolated(table, at_a_point, degree, start))
        except ZeroDivisionError:
            continue
    return None


def characteristic(polynomials: Numbers) -> list[Number]:
    """det(xI − matrix) for polynomial entries, highest power first."""
    table, scale = _integer_polynomials(polynomials)
    degree = sum(max(0, *(entry.degree() for entry in row)) for row in table)
    coefficients = _interpolated(table, lambda values: to_flint(values).charpoly().coeffs()[::-1], degree, 0)
    return [
        coefficient * fmpq(1, scale**power) for power, coefficient in enumerate(_symbolic(coefficients, polynomials))
    ]
