"""Names the types of input that has not been validated yet. The readers of this folder turn it into exact numbers."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from theorems.linalg.numbers.arrays import Mask
from theorems.linalg.numbers.repeats import addresses

Raw: TypeAlias = Any
"""Whatever a file or a caller supplied: text, a number, or a container of any library.

Readers tell these apart by their attributes, since those libraries are never imported, and so no narrower type fits.
"""
RawArray: TypeAlias = NDArray[Raw]
"""An array of entries that are still to be read, in the width in which they came."""
Document: TypeAlias = Mapping[str, Raw]
"""The keys of a model file, with values that are still to be read."""


def as_array(entries: Raw) -> RawArray:
    """A list as a flat array of the very same objects, even if those are rows. A flat array is returned unchanged."""
    if isinstance(entries, np.ndarray) and entries.ndim == 1:
        return entries
    return np.fromiter(entries, dtype=object, count=len(entries))


def blanks_in(entries: Raw) -> Mask:
    """Where a list has None."""
    entries = as_array(entries)
    return addresses(entries) == id(None) if entries.dtype == object else np.zeros(len(entries), dtype=bool)
