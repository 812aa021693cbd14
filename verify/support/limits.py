"""The stated limits on input. Each is far above real use, and past it the refusal is quick."""

from theorems.errors import InputError

FILE_BYTES = 1 << 30
NESTING = 32
VALUES_FROM_ALIASES = 2_000_000
DIGITS = 100_000
EXPONENT = 10_000
EXPRESSION_LENGTH = 10_000
POWER = 1_000
STATES = 2_000_000
ACTIONS = 10_000
EDGES = 20_000_000
FEATURES = 2_000
SPARSE_FEATURES = 5_000
TABLE_ENTRIES = 50_000_000
TARGETS = 1_000
ROLLOUTS = 10_000
TIME_LIMIT = 100_000


def require_at_most(limit: int, amount: int, what: str) -> None:
    if amount > limit:
        raise InputError(f"{what}: {amount:,} is past the limit of {limit:,}.")
