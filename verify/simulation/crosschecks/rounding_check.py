"""The second cross-check: float64 beside long floats on the same path.

The digits that survive are −log₁₀(largest error / largest entry), for the worst of C, b and the weights.
"""

from math import log10

import numpy as np

from theorems.linalg.numbers.arrays import Floats, Numbers
from verify.results.simulation import RoundingCheck
from verify.simulation.engine.arithmetic import LongFloats
from verify.simulation.engine.learner import Learner

DEFAULT_DIGITS = 50
_ALL_DIGITS = 16.0
_MULTIPLICATIONS = 400_000


def affordable_steps(steps: int, work: int) -> int:
    """How much of a float64 run to repeat in long floats when the user did not ask for them."""
    fitting = max(_MULTIPLICATIONS // (work + 16), 2)
    return min(steps, int(float(f"{fitting:.1g}")))


def rounding_check(short: Learner, long: Learner) -> RoundingCheck:
    """Compare two learners that have followed the same path, one in float64 and one in long floats."""
    arithmetic = long.arithmetic
    assert isinstance(arithmetic, LongFloats)
    if short.diverged_at is not None:
        reason = f"float64 overflows at step {short.diverged_at:,}, where {arithmetic.digits}-digit floats go on."
        return RoundingCheck(long.taken, arithmetic.digits, 0.0, reason)
    # The last column of a least-squares form is b, whose scale is not that of C.
    parts = (np.s_[:, :-1], np.s_[:, -1]) if short.method.least_squares else (np.s_[:],)
    surviving = round(min(_surviving_digits(short.estimate[x], long.estimate[x], arithmetic) for x in parts), 1)
    reason = (
        f"float64 keeps {surviving:g} digits over {long.taken:,} steps, against {arithmetic.digits} digits on the "
        "same path."
    )
    if abs(short.floats()).max() < 1e-300 and surviving < 10:
        reason += " The values have shrunk below its range."
    return RoundingCheck(long.taken, arithmetic.digits, surviving, reason)


def _surviving_digits(rounded: Floats, precise: Numbers, arithmetic: LongFloats) -> float:
    with arithmetic.context():
        pairs = list(zip(map(arithmetic.number, rounded.flat), precise.flat, strict=True))
        error = max(abs(one - other) for one, other in pairs)
        share = float(error / max(max(map(abs, pair)) for pair in pairs)) if error else 0
    return min(_ALL_DIGITS, max(0.0, -log10(share))) if share else _ALL_DIGITS
