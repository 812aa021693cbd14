"""The average G = (1 − α)G + αZψ of Yu (2010), eq. 11, as a rule, for a ψ that a user gives.

Its increment is Zψ − G. So its C is −I, and its b is the limit G* of her eq. 13.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import TypeAlias, cast

from flint import fmpq, fmpq_mpoly

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import ZERO
from theorems.linalg.symbolic.functions import FunctionField, Symbolic, Viewpoint
from theorems.methods.rule import MARKOV_FORMS, Rule
from theorems.methods.step_fields import Scalar, Step
from theorems.methods.tracing import Memory
from verify.models.parse.expressions import DECIMAL, NAME, evaluate, quoted
from verify.models.parse.given_numbers import NumberLike, exact_number

PsiSource: TypeAlias = NumberLike | Callable[[Step], Scalar]
FIELDS = (
    *("reward", "ratio", "target_probability", "behavior_probability"),
    *("next_discount", "lambda_", "next_lambda", "interest", "next_interest"),
)
"""The numbers of a step that depend on its move alone, and not on what came before."""
_Terms: TypeAlias = tuple[tuple[Fraction, tuple[int, ...]], ...]
"""A polynomial: each coefficient, with the power of each of the fields."""


def average_rule(source: PsiSource) -> Rule:
    psi = source if callable(source) else _read(source)

    def update(memory: Memory, step: Step) -> Memory:
        trace = step.discount * step.lambda_ * step.previous_ratio * memory["Z"] + step.features
        return {"Z": trace, "G": memory["G"] + step.step_size * (psi(step) * trace - memory["G"])}

    forms = (*MARKOV_FORMS, "linear system")
    return Rule.of(update, name="G", title="G", weights={"G": "vector"}, traces={"Z": "vector"}, forms=forms)


def _read(raw: NumberLike) -> Callable[[Step], Scalar]:
    """The text is read as a rational function of the fields, by the grammar of a model's entries."""
    field = FunctionField(len(FIELDS))
    if not isinstance(raw, str):
        value = exact_number(raw, "psi")
    else:
        if unknown := [name for name in NAME.findall(DECIMAL.sub(" ", raw)) if name not in FIELDS]:
            raise InputError(f"psi: {quoted(unknown[0])} is not one of {', '.join(FIELDS)}.")
        with field.seen_from(Viewpoint([ZERO] * len(FIELDS))):
            try:
                value = evaluate(raw, dict(zip(FIELDS, field.symbols, strict=True)))
            except InputError as error:
                raise InputError(f"psi: {error}") from None
    if not isinstance(value, Symbolic):
        constant = ((_fraction(value), (0,) * len(FIELDS)),)
        return lambda step: _at(step, constant)
    top, bottom = _terms(value.top), _terms(value.bottom)
    if value.bottom.is_one():
        return lambda step: _at(step, top)
    return lambda step: _at(step, top) / _at(step, bottom)


def _fraction(value: fmpq) -> Fraction:
    """Unlike FLINT's fractions, Python's can multiply the floats on which a rule is also tried."""
    return Fraction(int(value.p), int(value.q))


def _terms(polynomial: fmpq_mpoly) -> _Terms:
    return tuple((_fraction(coefficient), tuple(map(int, powers))) for powers, coefficient in polynomial.terms())


def _at(step: Step, terms: _Terms) -> Scalar:
    """Without a factor of 1 or a term of 0, which would show in the equation that is printed."""
    products = []
    for coefficient, powers in terms:
        factors = [getattr(step, name) for name, power in zip(FIELDS, powers, strict=True) for _ in range(power)]
        products.append(reduce(mul, factors if factors and coefficient == 1 else [coefficient, *factors]))
    return cast(Scalar, reduce(add, products))
