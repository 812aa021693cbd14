"""Reads typed numbers, and arithmetic on them, exactly. This grammar is all there is: no text is run as code.

sum     = product (("+" | "-") product)*
product = signed (("*" | "/") signed)*
signed  = ("+" | "-") signed | atom (("^" | "**") signed)?
atom    = decimal | name | "(" sum ")"
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NoReturn, TypeAlias

from flint import fmpq, fmpz

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import Number
from theorems.linalg.symbolic.functions import Symbolic
from verify.support import limits

_UNSIGNED = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
DECIMAL = re.compile(rf"[+-]?{_UNSIGNED}")
_PLAIN_DECIMAL = re.compile(r"(-?[0-9]{1,20})\.([0-9]{1,30})")
"""The commonest entry by far, which gets a short cut."""
_FRACTION = re.compile(r"(-?[0-9]+)/([0-9]+)")
NAME = re.compile(r"[^\W\d]\w*")
_TOKEN = re.compile(rf"{_UNSIGNED}|{NAME.pattern}|\*\*|\S")
_MISSING_COMMA = re.compile(r"[\w.)]\s+[-+−][0-9.]")
_TYPOGRAPHIC = str.maketrans({"−": "-", "×": "*", "·": "*", "⁄": "/"})
_NOT_FINITE = frozenset({"nan", "inf", "infinity"})
_BITS = limits.DIGITS * 10 // 3


@dataclass(frozen=True)
class Expression:
    """An entry that mentions parameters, and so has no value until they have."""

    text: str

    def value(self, parameters: Mapping[str, Number]) -> Number:
        return evaluate(self.text, parameters)


Entry: TypeAlias = fmpq | Expression
"""A number of a model once it has been read."""


def parse_entry(text: str) -> Entry:
    """The exact value of a typed number, or an `Expression` if it mentions a parameter."""
    if plain := _PLAIN_DECIMAL.fullmatch(text):
        return fmpq(int(plain[1] + plain[2]), 10 ** len(plain[2]))
    limits.require_at_most(2 * limits.DIGITS, len(text), "characters in a number")
    if DECIMAL.fullmatch(text):
        return _decimal(text)
    if (fraction := _FRACTION.fullmatch(text)) and fmpz(fraction[2]):
        return fmpq(fmpz(fraction[1]), fmpz(fraction[2]))
    if text.strip("+-. ").lower() in _NOT_FINITE:
        raise InputError(f"{text} is not a finite number.")
    if _MISSING_COMMA.search(text):
        raise InputError(f"{quoted(text)} could be two numbers. Add a comma, or a space after the sign.")
    if any(NAME.fullmatch(token) for token in _tokens(text)):
        return Expression(text)
    return evaluate(text, {})


def evaluate(text: str, parameters: Mapping[str, Number]) -> Number:
    try:
        return _Parser(text, parameters).whole()
    except ZeroDivisionError:
        raise InputError(f"{quoted(text)} divides by zero.") from None


def quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= 60 else f"'{text[:57]}...'"


def _tokens(text: str) -> list[str]:
    limits.require_at_most(limits.EXPRESSION_LENGTH, len(text), "characters in an expression")
    return _TOKEN.findall(text.translate(_TYPOGRAPHIC))


def _decimal(text: str) -> fmpq:
    mantissa, _, power = text.lower().lstrip("+").partition("e")
    whole, _, decimals = mantissa.partition(".")
    limits.require_at_most(limits.DIGITS, len(whole) + len(decimals), "digits in a number")
    if power and abs(fmpz(power.lstrip("+"))) > limits.EXPONENT:
        raise InputError(f"the exponent of {quoted(text)} is past the limit of ±{limits.EXPONENT:,}.")
    exponent = (int(fmpz(power.lstrip("+"))) if power else 0) - len(decimals)
    digits = fmpz(whole + decimals)
    return fmpq(digits * fmpz(10) ** exponent) if exponent >= 0 else fmpq(digits, fmpz(10) ** -exponent)


class _Parser:
    """Evaluates by recursive descent, with one method for each rule of the grammar."""

    def __init__(self, text: str, parameters: Mapping[str, Number]) -> None:
        self.text = text
        self.parameters = parameters
        self.remaining = ["", *reversed(_tokens(text))]
        self.depth = 0

    def whole(self) -> Number:
        value = self._sum()
        if self.remaining[-1]:
            self._refuse(self.remaining[-1])
        return value

    def _accept(self, *choices: str) -> str:
        return self.remaining.pop() if self.remaining[-1] in choices else ""

    def _sum(self) -> Number:
        value = self._product()
        while sign := self._accept("+", "-"):
            value = _bounded(value + self._product() if sign == "+" else value - self._product())
        return value

    def _product(self) -> Number:
        value = self._signed()
        while sign := self._accept("*", "/"):
            value = _bounded(value * self._signed() if sign == "*" else value / self._signed())
        return value

    def _signed(self) -> Number:
        self.depth += 1
        limits.require_at_most(limits.NESTING, self.depth, "levels of nesting in an expression")
        if sign := self._accept("+", "-"):
            value = self._signed() if sign == "+" else -self._signed()
        else:
            value = self._atom()
            if self._accept("^", "**"):
                value = self._power(value, self._signed())
        self.depth -= 1
        return value

    def _power(self, base: Number, exponent: Number) -> Number:
        if isinstance(exponent, Symbolic):
            raise LimitError(
                f"{quoted(self.text)}: a parameter that is used as a power cannot be varied or kept symbolic."
            )
        if not isinstance(exponent, fmpq) or exponent.q != 1 or abs(exponent) > limits.POWER:
            raise InputError(f"{quoted(self.text)}: a power must be a whole number within ±{limits.POWER:,}.")
        return _bounded(base, abs(int(exponent.p))) ** int(exponent.p)

    def _atom(self) -> Number:
        token = self.remaining.pop()
        if token == "(":
            value = self._sum()
            if not self._accept(")"):
                self._refuse(self.remaining[-1])
            return value
        if DECIMAL.fullmatch(token):
            return _decimal(token)
        if token in self.parameters:
            return self.parameters[token]
        if NAME.fullmatch(token):
            known = f" The parameters are {', '.join(self.parameters)}." if self.parameters else ""
            within = "" if token == self.text else f" in {quoted(self.text)}"
            raise InputError(f"{quoted(token)}{within} is neither a number nor a name under `parameters`.{known}")
        self._refuse(token)

    def _refuse(self, token: str) -> NoReturn:
        hints = {",": "Write decimals with a point, and lists in [brackets].", "%": "Write 50% as 0.5."}
        cause = f"{quoted(token)} is unexpected" if token else "it ends too soon"
        hint = hints.get(token, "Write numbers like 0.9, 1e-7 or 1/3, joined by + - * / ^ and brackets.")
        raise InputError(f"{quoted(self.text)} is not a number: {cause}. {hint}")


def _bounded(value: Number, power: int = 1) -> Number:
    """Return the value, unless it (or this power of it) is past the limit on digits."""
    if value.height_bits() * power > _BITS:
        # An invalid model is one thing, and one that is only too large to treat symbolically is another.
        if isinstance(value, Symbolic):
            raise LimitError("an expression's degree is too high for symbolic work.")
        raise InputError(f"an expression grows past the limit of {limits.DIGITS:,} digits.")
    return value
