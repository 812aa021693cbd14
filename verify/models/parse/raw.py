"""Names the types of input that has not been validated yet. The readers of this folder turn it into exact numbers."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from numpy.typing import NDArray

Raw: TypeAlias = Any
"""Whatever a file or a caller supplied: text, a number, or a container of any library.

Readers tell these apart by their attributes, since those libraries are never imported, and so no narrower type fits.
"""
RawArray: TypeAlias = NDArray[Raw]
"""An array of entries that are still to be read, in the width in which they came."""
Document: TypeAlias = Mapping[str, Raw]
"""The keys of a model file, with values that are still to be read."""
