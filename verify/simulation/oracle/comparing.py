"""Whether the numbers that an update returns are right, allowing for what rounding can do and no more.

An answer is right if no entry is off by more than tolerance × scale. The scale is the largest expected entry, or 1 if
that is more, because what cancels to 0 in fractions leaves a rounding error in floats.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction

import numpy as np

from theorems.errors import LimitError
from theorems.linalg.numbers.arrays import Floats, Number, to_float, to_floats
from verify.results.values import Exact
from verify.simulation.engine.arithmetic import Fractions, LoopArithmetic
from verify.simulation.oracle.outcomes import FLOAT32_TOLERANCE
from verify.simulation.oracle.reference import JITTER, JitteredFloats, Reference, ShortenedFractions
from verify.simulation.oracle.transitions import PathStep

_FLOAT64_TOLERANCE = 1e-9
_JITTERED_RUNS = 3
_JITTERS_IN_A_TOLERANCE = 1 / 4
"""An error is put down to rounding if inputs that are off by this share of the tolerance would cause it."""


class Tolerance:
    """The error that is allowed. If none is `stated` it suits float64, until the function proves to work in float32."""

    def __init__(self, stated: float | None) -> None:
        self.share, self._adapts = _FLOAT64_TOLERANCE if stated is None else stated, stated is None
        self.terms_are_large = False
        """Whether every term of the update is far above float32's rounding, so that a small error can only be that."""

    @property
    def arithmetic(self) -> LoopArithmetic:
        """That of the references."""
        return ShortenedFractions() if self.share else Fractions()

    def given(self, exact: Number) -> Number:
        """An exact number or array, in the form in which the function gets it."""
        return in_floats(exact) if self.share else _as_fractions(exact)

    def notice_types(self, values: Iterable[object]) -> None:
        if self._adapts and any(str(getattr(value, "dtype", "")).endswith("float32") for value in values):
            self.share = FLOAT32_TOLERANCE

    def accepts(self, value: object, exact: Number) -> bool:
        if not self.share:
            given = _shaped_like(value, exact, object)
            return given is not None and bool(np.all(given == _as_fractions(exact)))
        error = relative_error(value, exact)
        # float32 may arrive as a list, or mixed with float64. A wrong float64 is almost never a float32 as well.
        near = self._adapts and self.share < error <= FLOAT32_TOLERANCE
        if near and (self.terms_are_large or _is_float32(value)):
            self.share = FLOAT32_TOLERANCE
        return error <= self.share


def relative_error(value: object, exact: Number) -> float:
    """The largest error of an entry, over the scale. It is infinite for anything but numbers in the right shape."""
    given, wanted = _shaped_like(value, exact, float), in_floats(exact)
    if given is None:
        return np.inf
    finite, largest = np.isfinite(given).all(), np.abs(wanted).max()
    if not np.isfinite(largest) or (not finite and largest > np.finfo(np.float32).max):
        raise LimitError("the exact values pass the range of floats. Use smaller steps, or tolerance=0.")
    return float(np.abs(given - wanted).max() / max(largest, 1)) if finite else np.inf


class Magnification:
    """How much one path magnifies rounding errors, measured by running a reference along it in jittered floats.

    With large numbers, or after many steps, terms may cancel, and then right code misses the plain tolerance.
    """

    def __init__(self, reference: Reference) -> None:
        self._runs = [reference.restarted(JitteredFloats(seed)) for seed in range(_JITTERED_RUNS)]
        self._taken = 0

    def of(self, name: str, exact: Number, path: Sequence[PathStep]) -> float:
        """The factor by which the tolerance on a quantity must grow at the end of the path, which may only lengthen."""
        for step in path[self._taken :]:
            self._runs = [run.after(step) for run in self._runs]
        self._taken = len(path)
        strayed = max(relative_error((run.traces | run.estimates)[name], exact) for run in self._runs)
        return _JITTERS_IN_A_TOLERANCE * strayed / JITTER


def in_floats(value: Number) -> Floats | float:
    return to_floats(value) if isinstance(value, np.ndarray) else to_float(value)


def _as_fractions(value: Number) -> Number:
    return np.frompyfunc(lambda entry: Fraction(Exact.of(entry)), 1, 1)(value)


def _shaped_like(value: object, exact: Number, kind: type) -> Number | None:
    """The value as an array of the expected shape. A row or a column will do for a vector."""
    try:
        given: Number = np.asarray(value, dtype=kind)
    except (TypeError, ValueError):
        return None
    shape = np.shape(exact)
    return given.reshape(shape) if given.squeeze().shape == tuple(size for size in shape if size != 1) else None


def _is_float32(value: object) -> bool:
    numbers = np.asarray(value, dtype=float)
    with np.errstate(over="ignore"):
        return bool((numbers.astype(np.float32) == numbers).all())
