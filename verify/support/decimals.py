"""Writes numbers of any magnitude as short decimals."""

from flint import fmpq

from theorems.linalg.numbers.arrays import magnitude

DIGITS = 4


def decimal(value: fmpq, digits: int = DIGITS) -> str:
    """Round to significant digits as the `g` format does, but with no float to overflow."""
    if not value:
        return "0"
    exponent = magnitude(value) * 30103 // 100000 - 1
    while (leading := int((abs(value) / fmpq(10) ** (exponent - digits + 1) + fmpq(1, 2)).floor())) >= 10**digits:
        exponent += 1
    while leading < 10 ** (digits - 1):
        exponent -= 1
        leading = int((abs(value) / fmpq(10) ** (exponent - digits + 1) + fmpq(1, 2)).floor())
    sign, text = "-" if value < 0 else "", str(leading)
    if not -5 <= exponent < max(digits, 6):
        return f"{sign}{text[0]}.{text[1:]}".rstrip("0").rstrip(".") + f"e{exponent}"
    if exponent >= digits - 1:
        return sign + str((abs(value) + fmpq(1, 2)).floor())
    text = "0" * -exponent + text
    point = max(exponent, 0) + 1
    return f"{sign}{text[:point]}.{text[point:]}"


def percent(share: float) -> str:
    return f"{float(f'{100 * share:.2g}'):g}%"
